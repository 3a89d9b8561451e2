"""The demo's site: two z/OS subsystems that replicate a few made-up tables to each other."""

from collections.abc import Iterator

from asnutil.control.levels import V1021
from asnutil.control.table_definitions import built_in
from asnutil.db2 import ddl, zos
from asnutil.db2.model import Placement
from asnutil.db2.sql import literals

SCHEMA = "DEMO10"
HLQ = "OEUSR01"
QUEUE_MANAGERS = {"DB2A": "MQA1", "DB2B": "MQB1"}
EVENT_QUEUE = "ASN.EVENTS"

_TABLES = {
    "ACCOUNT": "ID INTEGER NOT NULL PRIMARY KEY, BRANCH CHAR(4), BALANCE DECIMAL(13, 2), OPENED DATE",
    "BRANCH": "CODE CHAR(4) NOT NULL PRIMARY KEY, REGION VARCHAR(20)",
    "FX_RATE": "CURRENCY CHAR(3) NOT NULL PRIMARY KEY, RATE DECIMAL(9, 4)",
}
_ROWS: dict[str, dict[str, list[tuple[object, ...]]]] = {  # by the subsystem that is their source
    "DB2A": {
        "ACCOUNT": [(n, f"B{n % 7:03}", n * 137, f"20{n % 25:02}-03-01") for n in range(1, 101)],
        "BRANCH": [(f"B{n:03}", ("NORTH", "SOUTH")[n % 2]) for n in range(7)],
    },
    "DB2B": {"FX_RATE": [("EUR", 1.0), ("GBP", 0.85), ("JPY", 160.25)]},
}

# IBM's member is not public. This one has its form, with package names that are made up.
BIND_MEMBER = """\
//ASNQBNDL JOB (ACCT),'BIND',CLASS=A,MSGCLASS=H
//* A STAND-IN FOR THE DEMO. IT IS NOT IBM'S MEMBER.
//BIND     EXEC PGM=IKJEFT01
//SYSTSPRT DD SYSOUT=*
//SYSTSIN  DD *
  DSN SYSTEM(!DSN)
  BIND PACKAGE(DEMOCAP) MEMBER(DEMOPKG1)
  BIND PACKAGE(DEMOAPP) MEMBER(DEMOPKG2)
  BIND PLAN(ASNQCAP) PKLIST(DEMOCAP.*)
  BIND PLAN(ASNQAPP) PKLIST(DEMOAPP.*)
  END
/*"""
LTMCFG = """\
Communications_Protocol=IBMTCP
RS=PRS
RS_user=agent
RS_pw=example
RS_source_ds=mvsa
RS_source_db=DB2A"""


def queue(source: str, target: str) -> str:
    return f"ASN.{source}_TO_{target}.DATA"


def applications(db: str) -> Iterator[str]:
    """The replicated tables. Only their sources have rows."""
    yield from (f"CREATE TABLE BANK.{name} ({columns})" for name, columns in _TABLES.items())
    yield "COMMIT"
    for name, rows in _ROWS[db].items():
        yield from (f"INSERT INTO BANK.{name} VALUES ({literals(row)})" for row in rows)
    yield "COMMIT"


def neighbours() -> Iterator[str]:
    """What the other sample jobs work on: a table to subscribe, a Sybase agent's tables, and SQL Capture's."""
    yield "CREATE TABLE NEWAPP.NOTES (ID INTEGER NOT NULL PRIMARY KEY, NOTE VARCHAR(80))"
    yield "CREATE TABLE LTM.LTMOBJECTS (CREATOR CHAR(8), NAME CHAR(30), ERROR_CODE SMALLINT)"
    yield "CREATE TABLE LTM.ORDERS (ID INTEGER) DATA CAPTURE CHANGES"
    yield "INSERT INTO LTM.LTMOBJECTS VALUES ('LTM', 'ORDERS', 0)"
    for wanted in built_in("CAP", "zos", V1021).tables.values():
        table = wanted.table._replace(schema=wanted.table.schema or "CDCAP")
        yield from (step.sql for step in zos.create_table(table, Placement())[:1])
        yield from (ddl.create_index(table, index) for index in table.indexes if index.kind != "primary")
    yield "COMMIT"


def definitions(source: str, target: str) -> str:
    """The ASNCLP script for one direction."""
    name, data = f"{source}_TO_{target}", queue(source, target)
    commands = [
        "ASNCLP SESSION SET TO Q REPLICATION",
        f"SET SERVER CAPTURE TO DB {source}",
        f"SET SERVER TARGET TO DB {target}",
        f"SET CAPTURE SCHEMA SOURCE {SCHEMA}",
        f"SET APPLY SCHEMA {SCHEMA}",
        f'CREATE REPLQMAP {name} USING ADMINQ "ASN.{source}.ADMINQ" RECVQ "{data}" SENDQ "{data}"',
        *(
            f"CREATE QSUB USING REPLQMAP {name} (BANK.{table} EXIST TARGET NAME BANK.{table})"
            for table in _ROWS[source]
        ),
    ]
    if "ACCOUNT" in _ROWS[source]:
        commands += [
            f'CREATE PUBQMAP EVENTS USING SENDQ "{EVENT_QUEUE}" MESSAGE FORMAT DELIMITED HEARTBEAT INTERVAL 0',
            "CREATE PUB USING PUBQMAP EVENTS (PUBNAME ACCOUNT_EVENTS BANK.ACCOUNT OPTIONS CHANGED COLS ONLY N)",
        ]
    return "".join(f"{command};\n" for command in commands)
