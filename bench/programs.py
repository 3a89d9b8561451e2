"""Every program, from the shell and through submit, on the demo's site at a usual size and at ten times that.

Each run has a fresh copy of the site, and must end with the code that is listed here.

Usage: python bench/programs.py [PROGRAM ...]
"""

import shutil
import sys
import tempfile
from contextlib import chdir, closing
from pathlib import Path
from typing import NamedTuple

import monitor_rows
from events import write_messages
from measure import asnutil, heading, row

from asnutil import programs
from asnutil.commands import demo
from asnutil.commands.demo.bank import BIND_MEMBER, LTMCFG, queue
from asnutil.control.levels import V1021
from asnutil.control.table_definitions import built_in
from asnutil.db2 import ddl, zos
from asnutil.db2.catalog import Catalog
from asnutil.db2.model import Placement
from asnutil.db2.sql import identifier
from asnutil.site import Site
from asnutil.zos import writer

SIZES = (1, 10)
QUICK = 0.2  # seconds, under which a job is run three times for a median
SOURCE, TARGET, QUEUE = "DB=DB2A SCHEMA=DEMO10", "DB=DB2B SCHEMA=DEMO10", queue("DB2A", "DB2B")
SUBSCRIBE = """ASNCLP SESSION SET TO Q REPLICATION;
SET SERVER CAPTURE TO DB DB2A; SET SERVER TARGET TO DB DB2B;
SET CAPTURE SCHEMA SOURCE DEMO10; SET APPLY SCHEMA DEMO10;
CREATE QSUB USING REPLQMAP DB2A_TO_DB2B (SRC OWNER LIKE "{}"
  TARGET TABLE OWNER SAME AS SOURCE TABLE NAME SAME AS SOURCE);
"""
LAYOUT = "(ID INTEGER NOT NULL PRIMARY KEY, BRANCH CHAR(4), BALANCE DECIMAL(13, 2), OPENED DATE)"


class Job(NamedTuple):
    program: str
    parm: str
    code: int
    state: str = "stopped"  # of the site: its engines are stopped; or they run, and it is "healthy" or "damaged"
    sysin: str = ""


def jobs(size):
    updates = "".join(f"UPDATE BANK.ACCOUNT SET BALANCE = {n} WHERE ID = {n % 100};\n" for n in range(500 * size))
    return {
        "ASNCATM UPGRADE": Job("ASNCATM", "UPGRADE QAPP DB=DB2A SCHEMA=OLD*", 4),
        "ASNCLP": Job("ASNCLP", "", 0, sysin=SUBSCRIBE.format("MORE")),
        "ASNIVP DB2": Job("ASNIVP", "DB2 DB=DB2A", 0),
        "ASNIVP SUITE": Job("ASNIVP", f"SUITE {SOURCE} SCRATCH=TRIAL", 0, "healthy"),
        "ASNLTM": Job("ASNLTM", "CONFIG=ltmcfg DB=DB2A SCHEMA=LTM", 8),
        "ASNQ1140": Job("ASNQ1140", "DB=DB2A SCHEMA=OLD*", 4),
        "ASNQBNDL": Job("ASNQBNDL", "DB=DB2A MEMBER=bind", 4),
        "ASNQCTLZ": Job("ASNQCTLZ", "QAPP DB=DB2A SCHEMA=FRESH QMGR=Q", 4),
        "ASNQCUT READY": Job("ASNQCUT", f"READY {TARGET} AFTER=NOW WAIT=600", 0, "healthy"),
        "ASNQCUT RESTART": Job("ASNQCUT", f"RESTART {SOURCE} RECVQ={QUEUE}", 0),
        "ASNQCUT SWITCH, run": Job("ASNQCUT", f"SWITCH {TARGET} RECVQ={QUEUE} RUNNOW=Y", 4, "healthy"),
        "ASNQCUT LOST": Job("ASNQCUT", f"LOST {TARGET}", 4, "healthy"),
        "ASNQDEF": Job("ASNQDEF", f"{SOURCE} OUTPUT=site.clp", 0),
        "ASNQDRFT": Job("ASNQDRFT", f"{SOURCE} TABLES=APP.*", 0, "healthy"),
        "ASNQEVT": Job("ASNQEVT", "INPUT=../events.del OUTPUT=events.jsonl", 0),
        "ASNQEXC": Job("ASNQEXC", TARGET, 8, "damaged"),
        "ASNQFALL": Job("ASNQFALL", "DB=DB2A SCHEMA=NEW*", 0),
        "ASNQLAT": Job("ASNQLAT", f"{TARGET} REPORT=latency.html", 4),
        "ASNQLOAD, run": Job("ASNQLOAD", f"{SOURCE} SUBNAME=T* ALLOW=DELETES RUNNOW=Y", 0, "healthy"),
        "ASNQPARM": Job("ASNQPARM", f"QAPP {TARGET} SET=MONITOR_INTERVAL:1000", 0),
        "ASNQSIG": Job("ASNQSIG", f"CAPSTOP {SOURCE} SUBNAME=T*", 0, "healthy"),
        "ASNQSTAT": Job("ASNQSTAT", f"HEALTH {SOURCE}", 0, "healthy"),
        "ASNQSTAT `SCHEMA=*`": Job("ASNQSTAT", "DB=DB2A SCHEMA=* REPORT=estate.html", 8, "damaged"),
        "ASNSQL": Job("ASNSQL", "DB=DB2A", 0, sysin=updates + "ROLLBACK;\n"),
        "ASNTDIFF": Job("ASNTDIFF", f"{SOURCE} SUBNAME=T*", 8, "damaged"),
        "ASNTREP, run": Job("ASNTREP", f"{SOURCE} SUBNAME=T* RUNNOW=Y", 0, "damaged"),
        "ASNV1140": Job("ASNV1140", "DB=DB2A SCHEMA=NEW*", 4),
        "ASNVSQL": Job("ASNVSQL", "CAP DB=DB2A SCHEMA=SQL*", 0),
    }


def run(site, program, parm, sysin=""):
    report = programs.run(program, parm, sysin, site)
    assert report.rc <= 4, report.lines


def sql(site, db, statements):
    run(site, "ASNSQL", f"DB={db}", ";\n".join(statements) + ";")


def add_schemas(site, count):
    """To upgrade, to fall back, and of SQL Capture."""
    for n in range(count):
        for schema, level in ((f"OLD{n}", 1021), (f"NEW{n}", "LATEST")):
            run(site, "ASNQCTLZ", f"QAPP DB=DB2A SCHEMA={schema} QMGR=Q CONTROL_TABLE_LEVEL={level} RUNNOW=Y")
        tables = [t.table for t in built_in("CAP", "zos", V1021).tables.values() if not t.table.schema]
        tables = [table._replace(schema=f"SQL{n}") for table in tables]
        sql(site, "DB2A", [zos.create_table(table, Placement())[0].sql for table in tables])
        sql(site, "DB2A", [ddl.create_index(table, index) for table in tables for index in table.indexes])


def add_tables(site, names):
    """Those of APP are subscribed, and those of MORE are left for ASNCLP and ASNLTM."""
    sql(site, "DB2A", [f"CREATE TABLE {owner}.{name} {LAYOUT}" for owner in ("APP", "MORE") for name in names])
    sql(site, "DB2A", [f"INSERT INTO APP.{name} SELECT * FROM BANK.ACCOUNT" for name in names])
    sql(site, "DB2A", [f"INSERT INTO LTM.LTMOBJECTS VALUES ('MORE', '{name}', 0)" for name in names])
    run(site, "ASNCLP", "RUNNOW=Y", SUBSCRIBE.format("APP"))


def add_monitor_rows(site, days):
    with closing(site.connect("DB2A")) as source, closing(site.connect("DB2B")) as target:
        monitor_rows.fill(source, "DEMO10", target, "DEMO10", QUEUE, QUEUE)
        for db, name in ((source, "CAPMON"), (source, "CAPQMON"), (target, "APPLYMON")):
            table = Catalog(db).table(("DEMO10", f"IBMQREP_{name}"))
            others = ", ".join(map(identifier, list(table.columns)[1:]))
            for earlier in range(1, days):
                db.execute(
                    f"INSERT INTO {table} SELECT MONITOR_TIME - {26 * earlier} HOURS, {others} FROM {table} "
                    "WHERE MONITOR_TIME > CURRENT TIMESTAMP - 25 HOURS"
                )
        source.commit()
        target.commit()


def build(folder, size):
    """For each unit of size: a schema, 50 subscriptions of 100 rows, a day of monitor rows and 10,000 events."""
    work, names = folder / "work", [f"T{n}" for n in range(50 * size)]
    work.mkdir(parents=True)
    write_messages(folder / "events.del", 10_000 * size)
    binds = "".join(f"  BIND PACKAGE(DEMOCAP) MEMBER(P{name})\n" for name in names)
    (work / "bind").write_text(BIND_MEMBER.replace("  END\n", binds + "  END\n"))
    (work / "ltmcfg").write_text(LTMCFG)
    site = Site({"ASNUTIL_SANDBOX": str(work / "sandbox")})
    with chdir(work):
        demo.build(site)
        add_schemas(site, size)
        add_tables(site, names)
        demo.start(site)
        site.clock.wait(120)
        shutil.copytree(work, folder / "healthy")
        shutil.copytree(work, folder / "damaged")
        demo.stop(site)
        add_monitor_rows(site, size)
        damaged = Site({"ASNUTIL_SANDBOX": str(folder / "damaged/sandbox")})
        sql(damaged, "DB2B", [f"DELETE FROM APP.{name} WHERE ID = 1" for name in names])
        sql(damaged, "DB2A", [f"UPDATE APP.{name} SET BALANCE = 0 WHERE ID = 1" for name in names])
    work.rename(folder / "stopped")


def timed(folder, job):
    """By shell and by submit."""
    call = writer.call("STEP", f"{job.program} {job.parm}".strip())
    cards = ["//BENCH JOB", *call, *writer.data("SYSIN", job.sysin.splitlines())]

    def on_a_copy(*args):
        work = shutil.copytree(folder / job.state, folder / "work")
        (work / "sysin").write_text(job.sysin)
        (work / "job").write_text("\n".join(cards))
        measure = asnutil(work / "sandbox", *args, codes=[job.code])
        shutil.rmtree(work)
        return measure

    ways = (lambda: on_a_copy(job.program, job.parm, "--sysin", "sysin"), lambda: on_a_copy("submit", "job"))
    runs = [[way()] for way in ways]
    for _ in range(2 if runs[0][0].seconds < QUICK else 0):
        for way, its_runs in zip(ways, runs, strict=True):
            its_runs.append(way())
    return [sorted(its_runs)[len(its_runs) // 2] for its_runs in runs]


if __name__ == "__main__":
    assert sorted({job.program for job in jobs(1).values()}) == programs.names(), "a program has no job here"
    with tempfile.TemporaryDirectory() as home:
        for size in SIZES:
            build(Path(home, str(size)), size)
        heading("Job", "Code", "Shell", "submit", "Shell, 10 times", "submit, 10 times", "Peak MiB")
        for title, job in jobs(1).items():
            if job.program in (sys.argv[1:] or programs.names()):
                measures = [each for size in SIZES for each in timed(Path(home, str(size)), jobs(size)[title])]
                seconds = (f"{measure.seconds:.2f}" for measure in measures)
                row(title, job.code, *seconds, round(max(measure.mib for measure in measures)))
