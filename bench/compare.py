"""ASNTDIFF beside reladiff on one PostgreSQL server, shape by shape. Then its memory, and many small tables.

Each hash has its own figures: HASH8 is what two LUW servers get, and MD5 what a site with z/OS gets.

Usage: python bench/compare.py [--rows N] [--times N] [--shapes a,b] [--hashes a,b] [rival] [memory] [small] [sandbox]
"""

import argparse
import asyncio
import json
import os
import re
import statistics
import sys
import tempfile
import threading
import time
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import psycopg2
from measure import Measure, asnutil, installed, process
from postgres import server

DIFFERENCES = 100
CHANGES = {"equal": "equal tables", "scattered": f"{DIFFERENCES} differences", "gap": "a gap", "all": "all rows differ"}
# Each column's type, and its value in row n.
USUAL = {
    "BRANCH": ("INTEGER", "n % 997"),
    "NAME": ("VARCHAR(40)", "'Customer ' || n"),
    "STATE": ("CHAR(2)", "'S' || n % 7"),
    "BALANCE": ("DECIMAL(15, 2)", "n % 100000 / 100.0"),
    "OPENED": ("DATE", "DATE '2000-01-01' + n % 9000"),
    "CHANGED": ("TIMESTAMP", "TIMESTAMP '2026-01-01' + n * INTERVAL '1.000001 second'"),
    "NOTE": ("VARCHAR(60)", "CASE WHEN n % 5 > 0 THEN MD5(n::text) END"),
}
WIDE = {f"{name}{copy or ''}": column for copy in range(17) for name, column in USUAL.items()}
NUMBER = {"ID": ("BIGINT", "n")}
TEXT = {"ID": ("VARCHAR(20)", "'K' || LPAD((n * 7)::text, 9, '0')")}


class Shape(NamedTuple):
    key: dict
    columns: dict = USUAL
    share: float = 1  # of --rows
    changes: tuple = ("equal", "scattered")
    delay: float = 0  # seconds for a round trip
    has_rival: bool = True  # reladiff refuses a timestamp as the key


SHAPES = {
    "dense": Shape(NUMBER),
    "composite": Shape({"REGION": ("INTEGER", "n / 20000"), "ID": ("BIGINT", "n % 20000")}),
    "bunched": Shape({"ID": ("BIGINT", "n / 10000 * 1000000000::bigint + n % 10000")}),
    "text": Shape(TEXT),
    "timestamp": Shape({"ID": ("TIMESTAMP", "TIMESTAMP '2020-01-01' + n * INTERVAL '0.731 second'")}, has_rival=False),
    "wide": Shape(NUMBER, WIDE, share=0.1),
    "different": Shape(NUMBER, share=0.25, changes=("all",)),
    "gap": Shape(NUMBER, changes=("gap",)),
    "textgap": Shape(TEXT, changes=("gap",)),
    "link": Shape(NUMBER, changes=("equal", "scattered", "gap"), delay=0.02),
}


class Run(NamedTuple):
    measure: Measure
    cpu: float  # the server's
    queries: int  # on both sides
    moved: int  # rows from both sides

    def line(self, rows):
        costs = f"{self.measure.seconds:7.2f} s {self.cpu:6.2f} s {self.queries:7} {self.moved / (2 * rows):7.1%}"
        return f"{costs} {self.measure.mib:4.0f}"


class Bench:
    def __init__(self, address, folder):
        self.address, self.folder = address, folder
        self.db = psycopg2.connect(address)
        self.db.autocommit = True
        self.sql("CREATE EXTENSION pg_stat_statements")
        self.postmaster = self._process(self.db.get_backend_pid())[1]

    def sql(self, sql):
        cursor = self.db.cursor()
        cursor.execute(sql)
        return cursor.fetchone() if cursor.description else cursor.rowcount

    @staticmethod
    def _process(pid):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()

    def _cpu(self):
        """Of the sessions that have ended."""
        while self.sql("SELECT COUNT(*) FROM pg_stat_activity WHERE backend_type = 'client backend'") != (1,):
            time.sleep(0.01)
        time.sleep(0.05)  # until the server has reaped them
        return sum(map(int, self._process(self.postmaster)[13:15])) / os.sysconf("SC_CLK_TCK")

    def create(self, shape, rows):
        self.shape, self.rows, columns = shape, rows, shape.key | shape.columns
        types = ", ".join(f"{name} {type}" for name, (type, _) in columns.items())
        values = ", ".join(value for _, value in columns.values())
        self.sql(f"DROP TABLE IF EXISTS a, b; CREATE UNLOGGED TABLE a ({types})")
        self.sql(f"INSERT INTO a SELECT {values} FROM generate_series(1, {rows}) AS n")
        self.sql("CREATE UNLOGGED TABLE b AS TABLE a")
        for name in ("a", "b"):
            self.sql(f"ALTER TABLE {name} ADD PRIMARY KEY ({', '.join(shape.key)})")
            self.sql(f"VACUUM ANALYZE {name}")

    def change(self, kind):
        """Changes add up. Gives the number of keys that now differ."""
        key, rows = ", ".join(self.shape.key), self.rows
        keys = f"({key}) IN (SELECT {', '.join(value for _, value in self.shape.key.values())} FROM"
        # No two of the scattered keys are near each other, which is the costliest case.
        apart = ", ".join(f"({n * (rows // DIFFERENCES) + n * 37 % 90 + 1})" for n in range(DIFFERENCES))
        gap = f"generate_series({rows // 2}, {rows // 2 + min(40_000, rows // 4) - 1})"
        statements = {
            "scattered": f"UPDATE b SET BALANCE = BALANCE + 0.01 WHERE {keys} (VALUES {apart}) AS v (n))",
            "gap": f"DELETE FROM b WHERE {keys} {gap} AS n)",
            "all": "UPDATE b SET BRANCH = BRANCH + 1",
        }
        if kind == "equal":
            return 0
        self.sql(statements[kind])
        self.sql("VACUUM ANALYZE b")
        differs = "b.BALANCE IS DISTINCT FROM a.BALANCE OR b.BRANCH <> a.BRANCH"
        return self.sql(f"SELECT COUNT(*) FROM a LEFT JOIN b USING ({key}) WHERE {differs}")[0]

    def _run(self, command, codes):
        before = self._cpu()
        self.sql("SELECT pg_stat_statements_reset()")
        measure = process(command, cwd=self.folder, codes=codes)
        queries, moved = self.sql(
            "SELECT SUM(calls) FILTER (WHERE query !~* '^(BEGIN|ROLLBACK|COMMIT|FETCH|CLOSE|SET)'), SUM(rows) "
            "FROM pg_stat_statements WHERE query !~ 'pg_stat_'"
        )
        return Run(measure, self._cpu() - before, int(queries), int(moved))

    def ours(self, address, expected, hash, more="LIVE=N"):
        os.environ.update(BENCH_POSTGRES=address, BENCH_HASH=hash)
        parm = parameters("a", "b", ", ".join(self.shape.key), f"MAXDIFF=0 {more}")
        run = self._run([sys.executable, Path(__file__).with_name("postgres.py"), parm], (0, 8))
        check(run.measure, expected, hash)
        return run

    def reladiff(self, address, expected, threads):
        columns = [*(f"-k{name.lower()}" for name in self.shape.key), *(f"-c{c.lower()}" for c in self.shape.columns)]
        # Left to itself it would join two tables of one database, which two servers cannot do.
        command = [installed("reladiff"), address, "a", address, "b", *columns, "-a", "hashdiff", "-j", threads]
        if expected > DIFFERENCES:  # printing so many rows would take it longer than finding them
            run = self._run([*command, "--stats", "--json"], (0,))
            counts = json.loads(" ".join(run.measure.output.split()))
            found = counts["exclusive_A"] + counts["updated"]
        else:
            run = self._run(command, (0,))
            found = sum(line.startswith("-") for line in run.measure.output.splitlines())
        assert found == expected, run.measure.output[:3000]
        return run


def parameters(source, target, key, more):
    selects = [
        f'{side}_SELECT="SELECT * FROM {name} ORDER BY {key}"'
        for side, name in (("SOURCE", source), ("TARGET", target))
    ]
    return " ".join(["SOURCE_SERVER=DB2A TARGET_SERVER=DB2B FORMAT=JSON", *selects, more])


def check(measure, expected, hash):
    result = json.loads(measure.output)["result"]
    assert result["changed"] + result["source_only"] == expected and not result["target_only"], measure.output[:3000]
    assert result["pairs"][0]["hash"] == hash, measure.output[:3000]


def delayed(address, seconds):
    """The address of a relay on loopback that holds back all traffic to the server and from it."""
    port, loop = int(re.search(r":([0-9]+)/", address)[1]), asyncio.new_event_loop()

    async def forward(reader, writer):
        try:
            while data := await reader.read(2**16):
                loop.call_later(seconds / 2, writer.write, data)
        except ConnectionError:
            pass
        loop.call_later(seconds, writer.close)

    async def relay(from_client, to_client):
        from_server, to_server = await asyncio.open_connection("127.0.0.1", port)
        await asyncio.gather(forward(from_client, to_server), forward(from_server, to_client))

    listening = loop.run_until_complete(asyncio.start_server(relay, "127.0.0.1", 0))
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return address.replace(f":{port}/", f":{listening.sockets[0].getsockname()[1]}/")


def median(runs):
    return sorted(runs, key=lambda run: run.measure.seconds)[len(runs) // 2]


def rival(bench, options):
    print("ASNTDIFF has LIVE=N. CPU is the server's. The ratios are to reladiff.")
    print(f"{'shape':10} {'rows':>9} {'differ':>7} {'':8}      time      CPU queries   moved  MiB  as fast  as cheap")
    ratios = defaultdict(list)
    for name in options.shapes.split(","):
        shape = SHAPES[name]
        rows = int(options.rows * shape.share)
        address = delayed(bench.address, shape.delay) if shape.delay else bench.address
        bench.create(shape, rows)
        for kind in shape.changes:
            count = bench.change(kind)
            ours, theirs = _in_turns(bench, address, count, options)
            start = f"{name:10} {rows:9,} {count:7,}"
            print(f"{start} reladiff {theirs.line(rows) if theirs else ' cannot compare it'}")
            for hash, run in ours.items():
                line = f"{'':{len(start)}} {hash:8} {run.line(rows)}"
                if theirs:
                    ratios[hash, kind].append(theirs.measure.seconds / run.measure.seconds)
                    line += f" {ratios[hash, kind][-1]:8.1f} {theirs.cpu / run.cpu:9.1f}"
                print(line, flush=True)
    for (hash, kind), each in sorted(ratios.items()):
        spread = f"{min(each):.1f} to {max(each):.1f} times as fast"
        print(f"{hash}, {CHANGES[kind]}: {spread}, geometric mean {statistics.geometric_mean(each):.1f}")


def _in_turns(bench, address, count, options):
    """So that a busy moment hits all alike. Gives the median run with each hash, and reladiff's best if it has one."""
    ours, theirs = defaultdict(list), defaultdict(list)
    for _ in range(options.times):
        for hash in options.hashes.split(","):
            ours[hash].append(bench.ours(address, count, hash))
        for threads in options.threads.split(",") if bench.shape.has_rival else ():
            theirs[threads].append(bench.reladiff(address, count, threads))
    best = min(map(median, theirs.values()), key=lambda run: run.measure.seconds, default=None)
    return {hash: median(runs) for hash, runs in ours.items()}, best


def memory(bench, options):
    for kind, sizes in (("scattered", (options.rows, options.largest)), ("all", (options.rows // 4, options.rows))):
        for rows in sizes:
            bench.create(SHAPES["dense"], rows)
            count = bench.change(kind)
            for hash in options.hashes.split(","):
                measure = bench.ours(bench.address, count, hash, "").measure
                print(f"{rows:,} rows, {count:,} differ, {hash}, with rechecks: {measure}", flush=True)


def _run_script(box, program, script, *args):
    path = box.with_suffix(".in")
    path.write_text(script)
    asnutil(box, program, *args, "--sysin", path)


def _sandbox(box, source, target):
    for name, platform, sql in (("DB2A", "zos", source), ("DB2B", "luw", target)):
        asnutil(box, "sandbox", "create", name, "--platform", platform)
        _run_script(box, "asnsql", sql, f"DB={name}")


def _fill(table, rows):
    types = ", ".join(f"{name} {type}" for name, (type, _) in USUAL.items())
    row = "N, MOD(N, 997), 'Customer ' || VARCHAR(N), 'S1', MOD(N, 1000), '2026-01-01', '2026-01-01-10.00.00', NULL"
    numbers = f"WITH S (N) AS (SELECT 1 FROM SYSIBM.SYSDUMMY1 UNION ALL SELECT N + 1 FROM S WHERE N < {rows})"
    create = f"CREATE TABLE {table} (ID BIGINT NOT NULL PRIMARY KEY, {types});"
    return f"{create}\nINSERT INTO {table} {numbers} SELECT {row} FROM S;\n"


def small(folder, options):
    """In the sandbox, because subscriptions need control tables."""
    box, tables = Path(folder, "small"), "".join(_fill(f"APP.T{n}", 20) for n in range(500))
    _sandbox(box, tables, tables)
    for side, db, queues in (("QCAP", "DB2A", "RESTARTQ=R ADMINQ=A"), ("QAPP", "DB2B", "")):
        asnutil(box, "asnqctlz", f"{side} DB={db} QMGR=QM1 {queues} RUNNOW=Y")
    script = """ASNCLP SESSION SET TO Q REPLICATION; SET RUN SCRIPT NOW STOP ON SQL ERROR ON;
        SET SERVER CAPTURE TO DB DB2A; SET SERVER TARGET TO DB DB2B;
        CREATE REPLQMAP M USING ADMINQ "A" RECVQ "Q" SENDQ "Q";
        CREATE QSUB USING REPLQMAP M (SRC OWNER LIKE "APP" OPTIONS HAS LOAD PHASE N
          EXIST TARGET TABLE OWNER SAME AS SOURCE TABLE NAME SAME AS SOURCE);"""
    _run_script(box, "asnclp", script)
    measure = asnutil(box, "asntdiff", "DB=DB2A FORMAT=JSON DEBUG=Y", codes=(0,))
    report = json.loads(measure.output)
    assert report["result"]["equal"] and len(report["result"]["pairs"]) == 500
    queries = sum("SELECT" in message["text"] for message in report["messages"])
    print(f"Sandbox, 500 equal tables of 20 rows: {queries} queries in all, {measure}")


def sandbox(folder, options):
    box, rows = Path(folder, "large"), 100_000
    change = f"UPDATE APP.T SET BRANCH = -1 WHERE MOD(ID, {rows // DIFFERENCES}) = 0;"
    _sandbox(box, _fill("APP.T", rows), _fill("APP.T", rows) + change)
    measure = asnutil(box, "asntdiff", parameters("APP.T", "APP.T", "ID", "LIVE=N"), codes=(8,))
    check(measure, DIFFERENCES, "MD5")
    print(f"Sandbox, {rows:,} rows, {DIFFERENCES} differences: {measure}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["rival", "memory", "small", "sandbox"])
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--largest", type=int, default=400_000, help="the rows of the memory test")
    parser.add_argument("--times", type=int, default=1, help="take the median of so many runs")
    parser.add_argument("--threads", default="2", help="reladiff's; of several, such as 1,2, the best counts")
    parser.add_argument("--hashes", default="HASH8,MD5", help="ASNTDIFF's")
    parser.add_argument("--shapes", default=",".join(SHAPES))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if on_postgres := [part for part in (rival, memory) if part.__name__ in options.parts]:
            with server() as address:
                bench = Bench(address, folder)
                for part in on_postgres:
                    part(bench, options)
        for part in (small, sandbox):
            if part.__name__ in options.parts:
                part(folder, options)


if __name__ == "__main__":
    main()
