"""ASNQSTAT and ASNQCUT READY on many subscriptions, and on a tenth of them: the time, and the number of queries.

One Q Capture feeds 39 Q Applies, so the page that it leaves in FOLDER has 40 engines.

Usage: python bench/estate.py [SUBSCRIPTIONS [FOLDER]]
"""

import sys
import tempfile
from contextlib import closing
from pathlib import Path

from measure import asnutil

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
    for row in rows:
        sql = f"INSERT INTO {schema}.IBMQREP_{table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})"
        db.execute(sql, list(row.values()))


def report(db, schema, table, **values):
    now = stamp(server_time(db).now)
    columns = Survey(db, [schema]).tables[schema][f"IBMQREP_{table}"].columns.values()
    needed = {
        column.name: now if column.type.name == "TIMESTAMP" else bytes(16) if column.type.bit else 0
        for column in columns
        if not column.nullable and column.name not in values
    }
    db.execute(insert(f"{schema}.IBMQREP_{table}", {**needed, **values}))


def subscribe(source, target, schema, numbers):
    queue = f"SRC.TO.{schema}"
    ends = {"SENDQ": queue, "RECVQ": queue}
    add(source, "ASN", "SENDQUEUES", [{"PUBQMAPNAME": queue, **ends, "APPLY_ALIAS": "TGT", "APPLY_SCHEMA": schema}])
    origin = {"ADMINQ": "A", "CAPTURE_SERVER": "SRC", "CAPTURE_ALIAS": "SRC"}
    add(target, schema, "RECVQUEUES", [{"REPQMAPNAME": queue, **ends, **origin}])
    for number in numbers:
        name, table = f"S{number}", f"T{number % TABLES}"
        half = {"SUBNAME": name, "STATE": "A", "SOURCE_OWNER": "APP", "SOURCE_NAME": table}
        half |= {"TARGET_OWNER": "APP", "TARGET_NAME": table}
        add(source, "ASN", "SUBS", [{**half, "SENDQ": queue}])
        add(target, schema, "TARGETS", [{**half, "RECVQ": queue, "SOURCE_SERVER": "SRC", "SOURCE_ALIAS": "SRC"}])
        add(source, "ASN", "SRC_COLS", ({"SUBNAME": name, "SRC_COLNAME": c, "IS_KEY": int(c == "ID")} for c in COLUMNS))
        mappings = ({"SOURCE_COLNAME": c, "TARGET_COLNAME": c, "IS_KEY": "NY"[c == "ID"]} for c in COLUMNS)
        add(target, schema, "TRG_COLS", ({"SUBNAME": name, "RECVQ": queue, **mapping} for mapping in mappings))
    report(source, "ASN", "CAPQMON", SENDQ=queue)
    report(target, schema, "APPLYMON", RECVQ=queue)


def build(sandbox, count):
    site, schemas = Site({"ASNUTIL_SANDBOX": str(sandbox)}), [f"Q{number:02}" for number in range(TARGETS)]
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
            subscribe(source, target, schema, range(first, count, TARGETS))
        report(source, "ASN", "CAPMON")
        source.commit()
        target.commit()


def measure(folder, count):
    sandbox = folder / f"estate{count}"
    build(sandbox, count)
    jobs = {
        "ASNQSTAT": ("asnqstat", "DB=SRC", "SCHEMA=*", ALWAYS_FRESH, f"REPORT={folder / 'estate.html'}"),
        "ASNQCUT READY": ("asnqcut", "READY", "DB=SRC", "MAXLAG=9999", ALWAYS_FRESH),
    }
    for name, job in jobs.items():
        queries = asnutil(sandbox, *job, "DEBUG=Y", codes=(0,)).output.count(" SELECT ")
        print(f"{count:,} subscriptions, 40 engines: {name} {asnutil(sandbox, *job, codes=(0,))}, {queries} queries")


if __name__ == "__main__":
    size = int(sys.argv[1]) if sys.argv[1:] else 10_000
    with tempfile.TemporaryDirectory() as temporary:
        for part in (size // 10, size):
            measure(Path(sys.argv[2] if sys.argv[2:] else temporary), part)
