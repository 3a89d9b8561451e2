"""ASNCLP under RUN SCRIPT LATER: one pattern over 1,000 and 10,000 tables of 20 columns, each with a new target.

Then the same script again: over its own unrun outputs, and at the smaller size once it has been run.
ASNQDEF prints as many subscriptions.
"""

import sys
import tempfile
from pathlib import Path

from measure import asnutil, medians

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


def subscribe(sandbox):
    for output in sandbox.parent.glob("*ASNCLP*"):
        output.unlink()
    return run(sandbox, "asnclp", SESSION + SUBSCRIBE, "DEBUG=Y")


def defined(home, count):
    """Only the rows, which are all that ASNQDEF reads of subscriptions in one direction."""
    sandbox = site(home, 0)
    sandbox = sandbox.parent.rename(home / f"defined{count}") / sandbox.name
    for db, inserts in DEFINITIONS.items():
        script = "CREATE TABLE B.T (T VARCHAR(9), N INTEGER);"
        script += "".join(f"INSERT INTO B.T VALUES ('T{n}', {n});\n" for n in range(count))
        run(sandbox, "asnsql", script + inserts, f"DB={db}")
    return sandbox


def print_definitions(home, *counts):
    parameters = ("asnqdef", "DB=DB2A", f"OUTPUT={home / 'definitions.clp'}", "DEBUG=Y")
    sites = [defined(home, count) for count in counts]
    measures = medians(*(lambda sandbox=sandbox: asnutil(sandbox, *parameters) for sandbox in sites), times=3)
    for count, measure in zip(counts, measures, strict=True):
        assert f"{count} Q subscriptions" in " ".join(measure.output.split())
        print(f"ASNQDEF, {count:,} subscriptions: {measure}, {measure.output.count('ASNU020I')} queries")
    few, many = measures
    if few.output.count("ASNU020I") != many.output.count("ASNU020I") or many.seconds > 12 * few.seconds:
        sys.exit("ASNQDEF missed its goal: a fixed number of queries, at most 12 times as long")


def main(small=1_000, large=10_000):
    with tempfile.TemporaryDirectory() as home:
        print_definitions(Path(home), small, large)
        sites = {count: site(Path(home), count) for count in (small, large)}
        few, many = medians(*(lambda sandbox=sandbox: subscribe(sandbox) for sandbox in sites.values()), times=3)
        again = run(sites[large], "asnclp", SESSION + SUBSCRIBE)
        applied = run(sites[small], "asnclp", SESSION + SUBSCRIBE, "RUNNOW=Y")
        idle = run(sites[small], "asnclp", SESSION + SUBSCRIBE)
    assert idle.output.count("nothing to do") == 2
    queries = [measure.output.count("ASNU020I") for measure in (few, many)]
    for count, measure, sent in zip(sites, (few, many), queries, strict=True):
        assert measure.output.count("create subscription") == count
        print(f"ASNCLP, {count:,} tables: {measure}, {sent} queries")
    print(f"ASNCLP, {large:,} tables, written again: {again}")
    print(f"ASNCLP, {small:,} tables, run in the sandbox: {applied}; a rerun with nothing to do: {idle}")
    ratio = many.seconds / few.seconds
    print(f"ASNCLP, ten times the tables: {ratio:.1f} times as long")
    if queries[0] != queries[1] or many.mib >= 220 or ratio > 12:
        sys.exit("ASNCLP missed its goal: a fixed number of queries, under 220 MiB, at most 12 times as long")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
