"""The programs that read a whole estate, on many subscriptions and on a tenth of them: time, memory and queries.

One Q Capture feeds 39 Q Applies, so the page that it leaves in FOLDER has 40 engines. ASNQEXC and ASNQPARM look at one
engine, so they get a second site, where one Q Apply has every subscription and an exception for each.

Usage: python bench/estate.py [SUBSCRIPTIONS [FOLDER]]
"""

import sys
import tempfile
from contextlib import closing
from pathlib import Path

from measure import asnutil, heading, queries, row

from asnutil.control.state import Survey
from asnutil.db2.sql import insert
from asnutil.db2.times import server_time, stamp
from asnutil.programs import run
from asnutil.site import Site

TARGETS = 39
COLUMNS = ("ID", "NAME", "AMOUNT", "CHANGED")
TABLE = "(ID INTEGER NOT NULL PRIMARY KEY, NAME VARCHAR(30), AMOUNT DECIMAL(9, 2), CHANGED TIMESTAMP)"
TABLES = 200  # the sandbox makes tables slowly, so subscriptions share them
ALWAYS_FRESH = "SILENCE=9999"


def add(db, schema, table, rows):
    """With parameter markers, so that the statement is translated once."""
    for values in rows:
        sql = f"INSERT INTO {schema}.IBMQREP_{table} ({', '.join(values)}) VALUES ({', '.join('?' * len(values))})"
        db.execute(sql, list(values.values()))


def completed(db, schema, table, **values):
    """A row of these values, with something in every other column that takes no null."""
    now = stamp(server_time(db).now)
    columns = Survey(db, [schema]).tables[schema][f"IBMQREP_{table}"].columns.values()
    needed = {
        column.name: now if column.type.name == "TIMESTAMP" else bytes(16) if column.type.bit else 0
        for column in columns
        if not column.nullable and column.name not in values
    }
    return needed | values


def report(db, schema, table, **values):
    db.execute(insert(f"{schema}.IBMQREP_{table}", completed(db, schema, table, **values)))


def subscribe(source, target, schema, numbers):
    queue = f"SRC.TO.{schema}"
    ends = {"SENDQ": queue, "RECVQ": queue}
    add(source, "ASN", "SENDQUEUES", [{"PUBQMAPNAME": queue, **ends, "APPLY_ALIAS": "TGT", "APPLY_SCHEMA": schema}])
    origin = {"ADMINQ": "A", "CAPTURE_SERVER": "SRC", "CAPTURE_ALIAS": "SRC"}
    add(target, schema, "RECVQUEUES", [{"REPQMAPNAME": queue, **ends, **origin}])
    for number in numbers:
        name, table = f"S{number}", f"T{number % TABLES}"
        half = {"SUBNAME": name, "STATE": "A", "SOURCE_OWNER": "APP", "SOURCE_NAME": table}
        half |= {"TARGET_OWNER": "APP", "TARGET_NAME": table, "HAS_LOADPHASE": "I"}
        add(source, "ASN", "SUBS", [{**half, "SENDQ": queue, "TARGET_TYPE": 1}])
        add(target, schema, "TARGETS", [{**half, "RECVQ": queue, "SOURCE_SERVER": "SRC", "SOURCE_ALIAS": "SRC"}])
        key = {"SRC_COLNAME": "ID", "IS_KEY": 1, "COL_OPTIONS_FLAG": "YNNNNNNNNN"}
        sent = [key, *({"SRC_COLNAME": column} for column in COLUMNS[1:])]
        add(source, "ASN", "SRC_COLS", ({"SUBNAME": name, **column} for column in sent))
        mappings = ({"SOURCE_COLNAME": c, "TARGET_COLNAME": c, "IS_KEY": "NY"[c == "ID"]} for c in COLUMNS)
        add(target, schema, "TRG_COLS", ({"SUBNAME": name, "RECVQ": queue, **mapping} for mapping in mappings))
    report(source, "ASN", "CAPQMON", SENDQ=queue)
    report(target, schema, "APPLYMON", RECVQ=queue)


def build(sandbox, count, targets):
    site, schemas = Site({"ASNUTIL_SANDBOX": str(sandbox)}), [f"Q{number:02}" for number in range(targets)]
    for name in ("SRC", "TGT"):
        asnutil(sandbox, "sandbox", "create", name, "--platform", "luw")
    engines = ["QCAP DB=SRC RESTARTQ=R ADMINQ=A", *(f"QAPP DB=TGT SCHEMA={schema}" for schema in schemas)]
    for engine in engines:
        assert run("ASNQCTLZ", f'{engine} QMGR=QM RUNNOW=Y ASNPATH="{sandbox.parent}"', "", site).rc <= 4
    with closing(site.connect("SRC")) as source, closing(site.connect("TGT")) as target:
        for number in range(TABLES):
            source.execute(f"CREATE TABLE APP.T{number} {TABLE} DATA CAPTURE CHANGES")
            target.execute(f"CREATE TABLE APP.T{number} {TABLE}")
        for first, schema in enumerate(schemas):
            subscribe(source, target, schema, range(first, count, targets))
        report(source, "ASN", "CAPMON")
        source.commit()
        target.commit()


def alter_all(sandbox, change):
    for name in ("SRC", "TGT"):
        with closing(Site({"ASNUTIL_SANDBOX": str(sandbox)}).connect(name)) as db:
            for number in range(TABLES):
                db.execute(f"ALTER TABLE APP.T{number} {change}")
            db.commit()


def add_exceptions(sandbox, count):
    with closing(Site({"ASNUTIL_SANDBOX": str(sandbox)}).connect("TGT")) as db:
        known = {"RECVQ": "SRC.TO.Q00", "REASON": "NOTFOUND", "OPERATION": "UPDATE", "IS_APPLIED": "N", "TEXT": "U"}
        exception = completed(db, "Q00", "EXCEPTIONS", **known)
        add(db, "Q00", "EXCEPTIONS", ({**exception, "SUBNAME": f"S{number}"} for number in range(count)))
        db.commit()


def measures(folder, count):
    """Each job's title and measure. DEBUG=Y counts its queries."""

    def job(sandbox, program, parm, code):
        return asnutil(sandbox, program, f"{parm} DEBUG=Y", codes=[code])

    wide, pair = folder / f"estate{count}", folder / f"pair{count}"
    build(wide, count, TARGETS)
    yield "ASNQSTAT `SCHEMA=*`", job(wide, "asnqstat", f"DB=SRC SCHEMA=* {ALWAYS_FRESH} REPORT=estate.html", 0)
    yield "ASNQCUT READY", job(wide, "asnqcut", f"READY DB=SRC MAXLAG=9999 {ALWAYS_FRESH}", 0)
    yield "ASNQDEF", job(wide, "asnqdef", f"DB=SRC OUTPUT=estate{count}.clp", 0)
    yield "ASNQDRFT, all agree", job(wide, "asnqdrft", "DB=SRC TABLES=APP.*", 0)
    alter_all(wide, "ADD COLUMN EXTRA INTEGER")
    yield "ASNQDRFT, a new column in each", job(wide, "asnqdrft", "DB=SRC TABLES=APP.*", 8)
    build(pair, count, 1)
    add_exceptions(pair, count)
    yield "ASNQEXC `COMPARE=N`", job(pair, "asnqexc", "DB=TGT SCHEMA=Q00 COMPARE=N", 4)
    yield "ASNQPARM `SET=`", job(pair, "asnqparm", "QAPP DB=TGT SCHEMA=Q00 SET=MONITOR_INTERVAL:1000", 0)


if __name__ == "__main__":
    size = int(sys.argv[1]) if sys.argv[1:] else 10_000
    heading("Job", f"{size // 10:,} subscriptions", "Queries", f"{size:,} subscriptions", "Queries")
    with tempfile.TemporaryDirectory() as temporary:
        home = Path(sys.argv[2] if sys.argv[2:] else temporary).absolute()
        for (title, few), (_, many) in zip(measures(home, size // 10), measures(home, size), strict=True):
            row(title, few, queries(few), many, queries(many))
            assert queries(few) == queries(many), "the number of queries grows"
