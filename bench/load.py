"""ASNQLOAD beside a bare loop of the same driver calls, and beside sling, on one PostgreSQL server.

Usage: python bench/load.py [--rows N] [--times N] [--shapes a,b] [--cpu]

Each time is a whole command: ASNQLOAD's includes its handshake with a sandbox's engines. postgres_load.py says what the
adapter does. Nothing here shows how fast Db2 or ibm_db is. ASNQLOAD and the loop fill a logged table that has its
primary key. sling (full-refresh) makes its own table with no key, and fills it by COPY.
"""

import argparse
import importlib.resources
import os
import resource
import shutil
import socket
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import psycopg2
from compare import NUMBER, USUAL, WIDE
from measure import medians, process
from postgres import server

from asnutil import programs
from asnutil.site import Site

ADAPTER = [sys.executable, Path(__file__).with_name("postgres_load.py").resolve()]
LOBS = {"DOC": ("CLOB(16M)", "REPEAT(MD5(n::text), 500)"), "PICTURE": ("BLOB(1M)", "REPEAT(MD5(n::text), 500)::bytea")}
POSTGRES_TYPES = {"CLOB(16M)": "TEXT", "BLOB(1M)": "BYTEA"}


class Shape(NamedTuple):
    key: dict
    columns: dict = USUAL
    share: float = 0.1  # of --rows
    at_once: int = 100  # the rows in each of ASNQLOAD's INSERTs
    platform: str = "luw"
    fetch: int = 10_000
    by_copy: bool = False  # also through an adapter that uses COPY


SHAPES = {
    "usual": Shape(NUMBER, share=1, by_copy=True),
    "text key": Shape({"REGION": ("INTEGER", "n % 50"), "ID": ("VARCHAR(20)", "'K' || n * 7")}),
    "no key": Shape({}),
    "wide": Shape(NUMBER, WIDE, share=0.01, at_once=16, fetch=1000),
    "LOBs": Shape(NUMBER, LOBS, share=0.002, at_once=1, fetch=10),
    "z/OS": Shape(NUMBER, share=0.03, at_once=1, platform="zos"),
}


def _children_cpu():
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


class Bench:
    def __init__(self, address, folder, by_cpu):
        self.folder, self.by_cpu = Path(folder), by_cpu
        self.db = psycopg2.connect(address)
        self.db.autocommit = True
        self.sql("CREATE SCHEMA bench")

    def sql(self, sql):
        cursor = self.db.cursor()
        cursor.execute(sql)
        return cursor.fetchone() if cursor.description else None

    def create(self, shape, rows):
        self.shape, self.rows, self.columns = shape, rows, shape.key | shape.columns
        key = [f"PRIMARY KEY ({', '.join(shape.key)})"] if shape.key else []
        types = {name: type + " NOT NULL" * (name in shape.key) for name, (type, _) in self.columns.items()}
        self.definition = ", ".join([*(f"{name} {POSTGRES_TYPES.get(t, t)}" for name, t in types.items()), *key])
        values = ", ".join(value for _, value in self.columns.values())
        self.sql(f"DROP TABLE IF EXISTS bench.a; CREATE UNLOGGED TABLE bench.a ({self.definition})")
        self.sql(f"INSERT INTO bench.a SELECT {values} FROM generate_series(1, {rows}) AS n")
        self.sql("VACUUM ANALYZE bench.a")
        self.digest = self._digest("a")
        self._sandbox(", ".join([*(f"{name} {type}" for name, type in types.items()), *key]))
        os.environ["BENCH_FETCH"] = str(shape.fetch)

    def _digest(self, table):
        return self.sql(f"SELECT COUNT(*), SUM(HASHTEXT(t::text)) FROM bench.{table} AS t")

    def _sandbox(self, definition):
        """With a subscription that has the load phase E, and engines that run."""
        shutil.rmtree(self.folder / "site", ignore_errors=True)
        site = Site({"ASNUTIL_SANDBOX": str(self.folder / "site")})

        def run(program, parm, sysin=""):
            report = programs.run(program, f"{parm} ASNPATH={self.folder}", sysin, site)
            assert report.rc <= 4, report.lines

        for db, side in (("A", "QCAP RESTARTQ=R ADMINQ=A"), ("B", "QAPP")):
            self._command(site, f"sandbox create {db} --platform {self.shape.platform}")
            run("ASNQCTLZ", f"{side} DB={db} QMGR=QM RUNNOW=Y")
            columns = definition.replace(", ", ",\n")
            run("ASNSQL", f"DB={db}", f"CREATE TABLE BENCH.{db} ({columns}) DATA CAPTURE CHANGES;")
        script = """ASNCLP SESSION SET TO Q REPLICATION; SET RUN SCRIPT NOW STOP ON SQL ERROR ON;
            SET SERVER CAPTURE TO DB A; SET SERVER TARGET TO DB B;
            CREATE REPLQMAP M USING ADMINQ "A" RECVQ "Q" SENDQ "Q";
            CREATE QSUB USING REPLQMAP M (SUBNAME S BENCH.A OPTIONS HAS LOAD PHASE E EXIST TARGET NAME BENCH.B);"""
        run("ASNCLP", "", script)

    @staticmethod
    def _command(site, text):
        process([sys.executable, "-m", "asnutil", *text.split()], sandbox=site.sandbox)

    def _timed(self, command, *, is_exact=True, sandbox=None, cwd=None):
        self.sql(f"DROP TABLE IF EXISTS bench.b; CREATE TABLE bench.b ({self.definition})")
        self.sql("CHECKPOINT")
        before = _children_cpu()
        measure = process(command, sandbox=sandbox, cwd=cwd or self.folder, codes=(0,))
        if self.by_cpu:
            measure = measure._replace(seconds=_children_cpu() - before)
        if is_exact:
            assert self._digest("b") == self.digest, "the copy differs"
        else:
            assert self.sql("SELECT COUNT(*) FROM bench.b") == (self.rows,)
        return measure

    def asnqload(self):
        with tempfile.TemporaryDirectory(dir=self.folder) as work:
            site = Site({"ASNUTIL_SANDBOX": shutil.copytree(self.folder / "site", f"{work}/site")})
            self._command(site, "asnqcap capture_server=A")
            self._command(site, "asnqapp apply_server=B")
            # PARALLEL=2 makes a sandbox use the threads that a real site always has. One table takes one lane.
            command = [*ADAPTER, "asnqload", "DB=A", "SUBNAME=S", "PARALLEL=2", "RUNNOW=Y"]
            return self._timed(command, sandbox=site.sandbox, cwd=work)

    def bare(self):
        columns = ", ".join(self.columns)
        return self._timed([*ADAPTER, "bare", self.shape.at_once, columns, ", ".join(self.shape.key) or columns])

    def sling(self):
        program = importlib.resources.files("sling_linux_amd64") / "bin" / "sling-linux-amd64"
        ends = ["--src-conn", "PG", "--src-stream", "bench.a", "--tgt-conn", "PG", "--tgt-object", "bench.b"]
        return self._timed([program, "run", *ends, "--mode", "full-refresh"], is_exact=False)


def line(name, rows, ours, bare, sling):
    times = f"{ours.seconds:8.2f} {bare.seconds:6.2f} {sling.seconds:6.2f}"
    ratios = f"{ours.seconds / bare.seconds:9.2f} {sling.seconds / ours.seconds:10.2f}"
    print(f"{name:14} {rows:8} {times} {ratios} {ours.mib:8.0f} {sling.mib:9.0f}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--times", type=int, default=1)
    parser.add_argument("--shapes", default=",".join(SHAPES))
    parser.add_argument("--cpu", action="store_true", help="the commands' own CPU time, for a busy machine")
    options = parser.parse_args()
    with server() as address, tempfile.TemporaryDirectory() as folder, socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))  # as sling's proxy, so that its look for a new release leaves no machine
        proxy = f"http://127.0.0.1:{closed.getsockname()[1]}"
        os.environ.update(dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"), proxy))
        os.environ.update(NO_PROXY="", no_proxy="", SLING_DISABLE_TELEMETRY="true", SLING_HOME_DIR=folder)
        os.environ.update(BENCH_POSTGRES=address, PG=f"{address}?sslmode=disable")
        bench = Bench(address, folder, options.cpu)
        print("Seconds            rows ASNQLOAD   bare  sling ours/bare sling/ours  our MiB sling MiB")
        for name in options.shapes.split(","):
            shape = SHAPES[name]
            rows = max(1, int(options.rows * shape.share))
            bench.create(shape, rows)
            os.environ["BENCH_COPY"] = "0"
            ours, bare, sling = medians(bench.asnqload, bench.bare, bench.sling, times=options.times)
            line(name, rows, ours, bare, sling)
            if shape.by_copy:
                os.environ["BENCH_COPY"] = "1"
                line(f"{name}, COPY", rows, *medians(bench.asnqload, bench.bare, times=options.times), sling)


if __name__ == "__main__":
    main()
