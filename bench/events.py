"""ASNQEVT beside a csv.reader loop that writes the same named objects.

Usage: python bench/events.py [RECORDS]
"""

import json
import random
import sys
import tempfile
from pathlib import Path

from measure import asnutil, heading, medians, process, row

COLUMNS = {
    "ID": "INTEGER NOT NULL", "BRANCH": "SMALLINT", "NAME": "VARCHAR(40)", "CITY": "VARCHAR(40)", "STATE": "CHAR(1)",
    "BALANCE": "DECIMAL(15, 2)", "RATE": "DECIMAL(7, 4)", "OPENED": "DATE", "CHANGED": "TIMESTAMP",
    "NOTE": "VARCHAR(200)",
}  # fmt: skip
# It checks nothing, leaves numbers as strings, and cannot tell a null from an empty string.
BASELINE = f"""
import csv, json, sys
HEADER = '''type identifier date time table_owner table_name operation transaction_identifier commit_lsn commit_time
    plan_name segment_number'''.split()
NAMES = {list(COLUMNS)}
with open(sys.argv[1], newline="", encoding="utf-8") as source, open(sys.argv[2], "w") as output:
    for row in csv.reader(source):
        change = dict(zip(HEADER, row))
        change["before"] = None if row[6] == "ISRT" else dict(zip(NAMES, row[12:22]))
        change["after"] = None if row[6] == "DLET" else dict(zip(NAMES, row[22:]))
        output.write(json.dumps(change) + "\\n")
"""


def write_messages(path, count):
    chance, empty = random.Random(1), "," * (len(COLUMNS) - 1)

    def image(n):
        note = chance.choice(["", '""', '"says ""call me"", twice"', '"two\nlines"', '"caf\xe9 on the corner"'])
        return (
            f'{n},{chance.randrange(900)},"Customer {n}","Springfield","A",{chance.uniform(-1e4, 1e7):.2f},'
            f'{chance.random():.4f},"2020-05-17","2027-01-04-10.15.00.{n % 10**6:06}",{note}'
        )

    with path.open("w", encoding="utf-8") as file:
        for n in range(count):
            operation = chance.choice(["ISRT", "REPL", "REPL", "DLET"])
            file.write(
                f'10,"IBM","2027004","101500{n % 10**6:06}","BANK","ACCOUNT","{operation}","0000:0000:0388:{n:08x}",'
                f'"0000:0000:0000:0271:{n:08x}","2027-01-04-09.15.00.000123","PAYMENTS",0000,'
                f"{empty if operation == 'ISRT' else image(n)},{empty if operation == 'DLET' else image(n)}\n"
            )


def run_sql(sandbox, statements):
    script = sandbox.with_name("setup.sql")
    script.write_text(";\n".join(statements) + ";")
    asnutil(sandbox, "asnsql", "DB=DB2A", "--sysin", script)


def publish(sandbox):
    asnutil(sandbox, "asnqctlz", "QCAP DB=DB2A QMGR=QM1 RESTARTQ=R ADMINQ=A RUNNOW=Y")
    run_sql(
        sandbox,
        [
            f"CREATE TABLE BANK.ACCOUNT ({', '.join(map(' '.join, COLUMNS.items()))})",
            "INSERT INTO ASN.IBMQREP_SENDQUEUES (PUBQMAPNAME, SENDQ, MESSAGE_FORMAT) VALUES ('M', 'Q', 'D')",
            "INSERT INTO ASN.IBMQREP_SUBS (SUBNAME, SOURCE_OWNER, SOURCE_NAME, SENDQ, BEFORE_VALUES, "
            "CHANGED_COLS_ONLY, STATE, STATE_TIME) "
            "VALUES ('P', 'BANK', 'ACCOUNT', 'Q', 'Y', 'N', 'A', '2000-01-01-00.00.00')",
            *(f"INSERT INTO ASN.IBMQREP_SRC_COLS (SUBNAME, SRC_COLNAME) VALUES ('P', '{name}')" for name in COLUMNS),
        ],
    )


def names(path):
    with path.open() as file:
        return [[*each, *(each["before"] or ()), *(each["after"] or ())] for each in map(json.loads, file)]


def events(sandbox, count, compare):
    source, ours, theirs = (sandbox.with_name(name) for name in ("in.del", "ours.jsonl", "theirs.jsonl"))
    write_messages(source, count)
    program, loop = medians(
        lambda: asnutil(sandbox, "asnqevt", f"INPUT={source}", f"OUTPUT={ours}", "DB=DB2A", "SENDQ=Q", codes=[0]),
        lambda: process([sys.executable, "-c", BASELINE, source, theirs]),
        times=3,
    )
    if f"Converted {count} of {count} " not in program.output or (compare and names(ours) != names(theirs)):
        sys.exit("ASNQEVT and the loop wrote different objects")
    row(count, source.stat().st_size // 10**6, program, loop, f"{program.seconds / loop.seconds:.2f}")


def main(count=300_000):
    with tempfile.TemporaryDirectory() as folder:
        sandbox = Path(folder, "sandbox")
        asnutil(sandbox, "sandbox", "create", "DB2A", "--platform", "zos")
        publish(sandbox)
        heading("Records", "MB", "ASNQEVT", "The loop", "Times as long", words=0)
        events(sandbox, count // 10, compare=True)
        events(sandbox, count, compare=False)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
