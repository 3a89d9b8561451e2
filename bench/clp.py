"""ASNCLP under RUN SCRIPT LATER: one pattern over 1,000 and 10,000 tables of 20 columns, each with a new target.

Then the same script again: over its own unrun outputs, and at the smaller size once it has been run.

Usage: python bench/clp.py [TABLES]
ASNQDEF prints as many subscriptions.
"""

import sys
import tempfile
from pathlib import Path

from measure import asnutil, heading, queries, row

SESSION = "ASNCLP SESSION SET TO Q REPLICATION; SET SERVER CAPTURE TO DB DB2A; SET SERVER TARGET TO DB TARGET;\n"
SET_UP = """SET QMANAGER QM1 FOR CAPTURE SCHEMA; SET QMANAGER QM1 FOR APPLY SCHEMA; SET RUN SCRIPT NOW;
CREATE CONTROL TABLES FOR CAPTURE SERVER USING RESTARTQ "ASN.RESTARTQ" ADMINQ "ASN.ADMINQ";
CREATE CONTROL TABLES FOR APPLY SERVER;
CREATE REPLQMAP M USING ADMINQ "ASN.ADMINQ" RECVQ "ASN.DATAQ" SENDQ "ASN.DATAQ";
"""
SUBSCRIBE = """SET RUN SCRIPT LATER;
CREATE QSUB USING REPLQMAP M (SRC OWNER LIKE "APP" TARGET TABLE OWNER SAME AS SOURCE TABLE NAME SAME AS SOURCE);
"""
TYPES = ("INTEGER", "VARCHAR(40)", "DECIMAL(11, 2)", "TIMESTAMP")
COLUMNS = "FROM B.T A, (SELECT N, '_' || T AS C FROM B.T WHERE N < 20) C"
DEFINITIONS = {
    "DB2A": f"""INSERT INTO ASN.IBMQREP_SUBS
      (SUBNAME, SOURCE_OWNER, SOURCE_NAME, TARGET_OWNER, TARGET_NAME, TARGET_TYPE, SENDQ)
      SELECT T, 'APP', T, 'APP', T, 1, 'ASN.DATAQ' FROM B.T;
    INSERT INTO ASN.IBMQREP_SRC_COLS (SUBNAME, SRC_COLNAME, IS_KEY, COL_OPTIONS_FLAG)
      SELECT T, T || C, CASE C.N WHEN 0 THEN 1 ELSE 0 END, CASE C.N WHEN 0 THEN 'Y' ELSE 'N' END || 'NNNNNNNNN'
      {COLUMNS};""",
    "TARGET": f"""INSERT INTO ASN.IBMQREP_TARGETS
      (SUBNAME, RECVQ, SOURCE_SERVER, SOURCE_ALIAS, SOURCE_OWNER, SOURCE_NAME, TARGET_OWNER, TARGET_NAME, HAS_LOADPHASE)
      SELECT T, 'ASN.DATAQ', 'DB2A', 'DB2A', 'APP', T, 'APP', T, 'I' FROM B.T;
    INSERT INTO ASN.IBMQREP_TRG_COLS (SUBNAME, RECVQ, SOURCE_COLNAME, TARGET_COLNAME, TARGET_COLNO, IS_KEY)
      SELECT T, 'ASN.DATAQ', T || C, T || C, C.N, CASE C.N WHEN 0 THEN 'Y' ELSE 'N' END {COLUMNS};""",
}


def run(sandbox, program, text, *parameters):
    script = sandbox.with_name("sysin")
    script.write_text(text)
    return asnutil(sandbox, program, "--sysin", script, *parameters)


def site(home, count):
    sandbox = home / str(count) / "sandbox"
    sandbox.parent.mkdir()
    asnutil(sandbox, "sandbox", "create", "DB2A", "--platform", "zos")
    asnutil(sandbox, "sandbox", "create", "TARGET", "--platform", "luw")
    run(sandbox, "asnclp", SESSION + SET_UP)
    ddl = []
    for n in range(count):
        # No two tables share a column's name, so that nothing is saved by remembering one.
        columns = "".join(f", T{n}_C{c} {TYPES[c % len(TYPES)]}" for c in range(19))
        ddl.append(f"CREATE TABLE APP.T{n} (T{n}_ID INTEGER NOT NULL PRIMARY KEY{columns});\n")
    if ddl:
        run(sandbox, "asnsql", "".join(ddl), "DB=DB2A")
    return sandbox


def measure(home, count):
    sandbox = site(home, count)
    first = run(sandbox, "asnclp", SESSION + SUBSCRIBE, "DEBUG=Y")
    assert first.output.count("create subscription") == count
    row(count, queries(first), first, run(sandbox, "asnclp", SESSION + SUBSCRIBE))
    return sandbox, queries(first)


def main(count=10_000):
    heading("Tables", "Queries", "First run", "Again, over its own scripts", words=0)
    with tempfile.TemporaryDirectory() as home:
        (small, few), (_, many) = (measure(Path(home), part) for part in (count // 10, count))
        assert few == many, "the number of queries grows"
        applied = run(small, "asnclp", SESSION + SUBSCRIBE, "RUNNOW=Y")
        idle = run(small, "asnclp", SESSION + SUBSCRIBE)
    assert idle.output.count("nothing to do") == 2
    heading("Tables", "`RUNNOW=Y`, in the sandbox", "A rerun with nothing to do", words=0)
    row(count // 10, applied, idle)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
