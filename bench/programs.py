"""Every program, from the shell and through submit, on a usual site and on one ten times its size."""

import tempfile
from contextlib import chdir, closing
from pathlib import Path

import monitor_rows
from events import write_messages
from measure import asnutil, medians

from asnutil import programs
from asnutil.commands import demo
from asnutil.commands.demo.bank import BIND_MEMBER, queue
from asnutil.control.levels import V1021
from asnutil.control.table_definitions import built_in
from asnutil.db2 import catalog, ddl, zos
from asnutil.db2.model import Placement
from asnutil.db2.sql import identifier
from asnutil.site import Site
from asnutil.zos import writer

SESSION = """ASNCLP SESSION SET TO Q REPLICATION;
SET SERVER CAPTURE TO DB DB2A; SET SERVER TARGET TO DB DB2B;
SET CAPTURE SCHEMA SOURCE DEMO10; SET APPLY SCHEMA DEMO10;
CREATE QSUB USING REPLQMAP DB2A_TO_DB2B (SRC OWNER LIKE "{}"
  TARGET TABLE OWNER SAME AS SOURCE TABLE NAME SAME AS SOURCE);
"""
LTMCFG = "Communications_Protocol=IBMTCP\nRS=R\nRS_user=u\nRS_pw=p\nRS_source_ds=M\nRS_source_db=DB2A\n"


def build(folder, size):
    """For each unit of size: a schema, 50 subscriptions of 100 rows, a day of monitor rows and 10,000 events."""
    site = Site({"ASNUTIL_SANDBOX": str(folder / "sandbox")})
    demo.build(site)
    with closing(site.connect("DB2A")) as source, closing(site.connect("DB2B")) as target:
        data = queue("DB2A", "DB2B")
        monitor_rows.fill(source, "DEMO10", target, "DEMO10", data, data)
        source.commit()
        target.commit()

    def run(program, parm, sysin=""):
        report = programs.run(program, parm, sysin, site)
        assert report.rc <= 4, report.lines

    def sql(db, statements):
        run("ASNSQL", f"DB={db}", ";\n".join(statements) + ";")

    for n in range(size):
        for schema, level in ((f"OLD{n}", 1021), (f"NEW{n}", "LATEST")):
            run("ASNQCTLZ", f"QAPP DB=DB2A SCHEMA={schema} QMGR=Q CONTROL_TABLE_LEVEL={level} RUNNOW=Y")
        tables = [t.table for t in built_in("CAP", "zos", V1021).tables.values() if not t.table.schema]
        tables = [table._replace(schema=table.schema or f"SQL{n}") for table in tables]
        sql("DB2A", [zos.create_table(table, Placement())[0].sql for table in tables])
        sql("DB2A", [ddl.create_index(table, index) for table in tables for index in table.indexes])
    names = [f"T{n}" for n in range(50 * size)]
    layout = "(ID INTEGER NOT NULL PRIMARY KEY, BRANCH CHAR(4), BALANCE DECIMAL(13, 2), OPENED DATE)"
    sql("DB2A", [f"CREATE TABLE {owner}.{name} {layout}" for owner in ("APP", "MORE") for name in names])
    run("ASNCLP", "RUNNOW=Y", SESSION.format("APP"))
    for db, rest in (("DB2A", ""), ("DB2B", " WHERE ID > 1")):
        sql(db, [f"INSERT INTO APP.{name} SELECT * FROM BANK.ACCOUNT{rest}" for name in names])
    sql("DB2A", ["UPDATE DEMO10.IBMQREP_SUBS SET STATE = 'A'"])
    sql("DB2A", [f"INSERT INTO LTM.LTMOBJECTS VALUES ('MORE', '{name}', 0)" for name in names])
    sql("DB2B", ["UPDATE DEMO10.IBMQREP_TARGETS SET STATE = 'A'"])
    for name, table in (("DB2A", "CAPMON"), ("DB2A", "CAPQMON"), ("DB2B", "APPLYMON")):
        with closing(site.connect(name)) as db:
            [found] = catalog.tables(db, catalog.Selection(["DEMO10"], [f"IBMQREP_{table}"])).values()
        others = ", ".join(map(identifier, list(found.columns)[1:]))
        copy = f"INSERT INTO {found} SELECT MONITOR_TIME - {{}} HOURS, {others} FROM {found}"
        recent = " WHERE MONITOR_TIME > CURRENT TIMESTAMP - 25 HOURS"
        sql(name, ["COMMIT", *(copy.format(26 * n) + recent for n in range(1, size))])
    write_messages(folder / "events.del", 10_000 * size)
    (folder / "ltmcfg").write_text(LTMCFG)
    binds = "".join(f"  BIND PACKAGE(DEMOCAP) MEMBER(P{n})\n" for n in range(50 * size))
    (folder / "bind").write_text(BIND_MEMBER.replace("  END\n", binds + "  END\n"))


def jobs(size):
    """Each program's PARM, SYSIN and return code."""
    source, target = "DB=DB2A SCHEMA=DEMO10", "DB=DB2B SCHEMA=DEMO10"
    pairs = f"{source} WHERE=\"SOURCE_OWNER = 'APP'\" LIVE=N"
    subscriptions = ",".join(f"T{n}0001" for n in range(10))
    updates = "".join(f"UPDATE BANK.ACCOUNT SET BALANCE = {n} WHERE ID = {n % 100};\n" for n in range(500 * size))
    return {
        "ASNCATM": ("UPGRADE QAPP DB=DB2A SCHEMA=OLD*", "", 4),
        "ASNCLP": ("", SESSION.format("MORE"), 0),
        "ASNIVP": ("DB2 DB=DB2A", "", 0),
        "ASNLTM": ("CONFIG=ltmcfg DB=DB2A SCHEMA=LTM", "", 8),
        "ASNQ1140": ("DB=DB2A SCHEMA=OLD*", "", 4),
        "ASNQBNDL": ("DB=DB2A MEMBER=bind", "", 4),
        "ASNQCTLZ": ("QAPP DB=DB2A SCHEMA=FRESH QMGR=Q", "", 4),
        "ASNQCUT": (f"READY {target} RECVQ={queue('DB2A', 'DB2B')}", "", 8),
        "ASNQEVT": ("INPUT=events.del OUTPUT=events.jsonl", "", 0),
        "ASNQFALL": ("DB=DB2A SCHEMA=NEW*", "", 0),
        "ASNQLAT": (f"{target} REPORT=latency.html", "", 4),
        "ASNQSIG": (f"CAPSTOP {source} SUBNAME={subscriptions}", "", 0),
        "ASNQSTAT": (source, "", 8),
        "ASNSQL": ("DB=DB2A", updates + "ROLLBACK;\n", 0),
        "ASNTDIFF": (pairs, "", 8),
        "ASNTREP": (f"{pairs} ALLOW=STOPPED", "", 0),
        "ASNV1140": ("DB=DB2A SCHEMA=NEW*", "", 4),
        "ASNVSQL": ("CAP DB=DB2A SCHEMA=SQL*", "", 0),
    }


def timed(folder, name, parm, sysin, code):
    (folder / "sysin").write_text(sysin)
    cards = ["//BENCH JOB", *writer.call("STEP", f"{name} {parm}".strip()), *writer.data("SYSIN", sysin.splitlines())]
    (folder / "job").write_text("\n".join(cards))
    sandbox = folder / "sandbox"
    return medians(
        lambda: asnutil(sandbox, name, parm, "--sysin", "sysin", codes=[code]),
        lambda: asnutil(sandbox, "submit", "job", codes=[code]),
        times=3,
    )


if __name__ == "__main__":
    assert list(jobs(1)) == programs.names()
    with tempfile.TemporaryDirectory() as work:
        folders = {size: Path(work, str(size)) for size in (1, 10)}
        for size, folder in folders.items():
            folder.mkdir()
            with chdir(folder):
                build(folder, size)
        print("| Program | Shell | submit | Shell, 10 times | submit, 10 times | Peak MiB |\n|---|--:|--:|--:|--:|--:|")
        for name in programs.names():
            measures = [m for size, folder in folders.items() for m in timed(folder, name, *jobs(size)[name])]
            seconds = " | ".join(f"{m.seconds:.2f}" for m in measures)
            print(f"| {name} | {seconds} | {max(m.mib for m in measures):.0f} |", flush=True)
