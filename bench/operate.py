"""ASNQLAT on many monitor rows and on a large log, each at a tenth of the size too.

The baseline for the rows fetches them all through the same connection and sums them in Python. That for the log
looks at each line for the message ids, and parses nothing.

Usage: python bench/operate.py [ROWS [MEGABYTES]]
"""

import json
import random
import sqlite3
import sys
import tempfile
from contextlib import closing
from datetime import datetime, timedelta
from pathlib import Path

from measure import asnutil, heading, medians, process, ratio, row
from monitor_rows import fill

from asnutil.db2.sql import insert
from asnutil.site import Site

FETCH_ALL = """
import os
from asnutil.site import Site
sql = "SELECT RECVQ, MONITOR_TIME, TRANS_APPLIED, END2END_LATENCY, CAPTURE_LATENCY, QLATENCY, APPLY_LATENCY, " \\
    "DBMS_TIME, DEPENDENCY_DELAY, WORKQ_WAIT_TIME, RETRY_TIME FROM ASN.IBMQREP_APPLYMON"
sums = {}
for recvq, time, count, *latencies in list(Site(os.environ).connect("DB2A").execute(sql).rows):
    own = sums.setdefault((recvq, time[:13]), [0] * 8)
    for n, latency in enumerate(latencies):
        own[n] += latency * count
"""
SCAN = """
import re, sys
wanted = re.compile("ASN0732I|ASN78[789]")
print(sum(1 for line in open(sys.argv[1]) if wanted.search(line)))
"""
DAY = 1440  # rows of one queue
WHO = '"Q Apply" : "ASN" : "BR00001" :'


def monitor_rows(sandbox, count):
    """The synthetic day, copied to 7 days and to as many queues as it takes. Returns the number of rows."""
    asnutil(sandbox, "sandbox", "create", "DB2A", "--platform", "zos")
    for side in ("QCAP RESTARTQ=R ADMINQ=A", "QAPP"):
        asnutil(sandbox, "asnqctlz", f"{side} DB=DB2A QMGR=QM1 RUNNOW=Y")
    queues = [f"Q{n}" for n in range(-(-count // (7 * DAY)))]
    with closing(Site({"ASNUTIL_SANDBOX": str(sandbox)}).connect("DB2A")) as db:
        for name in queues:
            ends = {"SENDQ": name, "RECVQ": name}
            source = {"CAPTURE_SERVER": "DB2A", "CAPTURE_ALIAS": "DB2A", "ADMINQ": "A"}
            db.execute(insert("ASN.IBMQREP_SENDQUEUES", {"PUBQMAPNAME": name, **ends, "APPLY_ALIAS": "DB2A"}))
            db.execute(insert("ASN.IBMQREP_RECVQUEUES", {"REPQMAPNAME": name, **ends, **source}))
        fill(db, "ASN", db, "ASN", "Q0", "Q0")
        db.commit()
    # Straight into the file, in order of time as Q Apply writes them: only the reading is measured.
    [path] = [path for path in sandbox.rglob("DB2A*") if path.is_file() and "-" not in path.name]
    with closing(sqlite3.connect(path)) as file, file:
        cursor = file.execute('SELECT * FROM "ASN.IBMQREP_APPLYMON" ORDER BY MONITOR_TIME')
        names, day = [column[0] for column in cursor.description], cursor.fetchall()
        assert names[:2] == ["MONITOR_TIME", "RECVQ"]
        file.execute('DELETE FROM "ASN.IBMQREP_APPLYMON"')
        rows = (
            (f"{datetime.fromisoformat(time[:10]) - timedelta(days=back):%Y-%m-%d}{time[10:]}", name, *rest)
            for back in reversed(range(7))
            for time, _, *rest in day
            for name in queues
        )
        marks = ", ".join("?" * len(names))
        return file.executemany(f'INSERT INTO "ASN.IBMQREP_APPLYMON" VALUES ({marks})', rows).rowcount


def write_log(path, size, others):
    """Wrapped at 132 columns, with so many other messages to a slow transaction. Returns the number of those."""
    chance, count = random.Random(1), 0
    other = f"2027-01-04-10.00.00.000000 ASN7606I {WHO} Subscription is active, and its constraints are restored.\n"
    exceeded = f"{WHO} A transaction exceeded the apply latency threshold set with the parameter WARNTXLATENCY."
    with path.open("w") as file:
        while file.tell() < size:
            count, latency = count + 1, chance.randrange(300, 9000)
            name = f'"0000:0007:{count >> 16:04x}:{count & 65535:04x}:0000"'
            for text in (
                f'ASN7878W {exceeded} Transaction ID: {name}. Authorization id: "USER1 ". Authorization token: "J". '
                f'Plan name: "PLAN{chance.randrange(200)}". Apply latency: "{latency}" milliseconds.',
                f'ASN7898W {exceeded} Transaction ID: {name}. Apply latency: "{latency}" milliseconds. '
                f'DBMS_TIME: "{latency}" milliseconds. DEPENDENCY_DELAY: "0" milliseconds. '
                'WORKQ_WAIT_TIME: "0" milliseconds. RETRY_TIME: "0" milliseconds.',
                f"ASN7899W {WHO} The transaction {name} that exceeds the apply latency threshold only includes data "
                f'changes for replication target table "APP.T{chance.randrange(5000)}".',
            ):
                line = f"2027-01-04-10.00.00.000000 {text}"
                file.writelines(f"{line[at : at + 132]}\n" for at in range(0, len(line), 132))
            file.write(other * others)
    return count


def rows(folder, wanted):
    sandbox = folder / f"rows{wanted}"
    count = monitor_rows(sandbox, wanted)
    ours, baseline = medians(
        lambda: asnutil(sandbox, "asnqlat", "DB=DB2A"),
        lambda: process([sys.executable, "-c", FETCH_ALL], sandbox=sandbox),
        times=1,
    )
    assert ours.output.count("slow target") >= count // (7 * DAY)
    row(f"{count:,} monitor rows", ours, baseline, ratio(ours, baseline))


def logs(folder, megabytes):
    for others in (7, 700):  # latency messages are half of the log, or a hundredth
        log(folder, megabytes, others)


def log(folder, megabytes, others):
    path = folder / "apply.log"
    count = write_log(path, megabytes * 10**6, others)
    ours, baseline = medians(
        lambda: asnutil(folder / "none", "asnqlat", f"JOBLOG={path}", "FORMAT=JSON"),
        lambda: process([sys.executable, "-c", SCAN, path]),
        times=1,
    )
    assert json.loads(ours.output)["result"]["joblog"]["described"] == count
    row(f"{megabytes} MB of log, {count:,} slow transactions", ours, baseline, ratio(ours, baseline))


if __name__ == "__main__":
    given = [int(arg) for arg in sys.argv[1:]]
    heading("Input", "ASNQLAT", "Baseline", "Times as long")
    for measure, size in zip((rows, logs), [*given, *(1_000_000, 300)[len(given) :]], strict=True):
        for part in (size // 10, size):
            with tempfile.TemporaryDirectory() as temporary:
                measure(Path(temporary), part)
