"""The sandbox's engines: time and memory against the number of changes, and what they cost a job that needs none.

Usage: python bench/engines.py [CHANGES]
"""

import sys
import tempfile
from contextlib import chdir, closing
from functools import partial
from pathlib import Path

from measure import asnutil, heading, medians, row

from asnutil.commands import demo
from asnutil.site import Site

INSERT = "INSERT INTO BANK.ACCOUNT VALUES (?, 'B001', 1.50, '2027-01-04')"
UPDATE = "UPDATE BANK.ACCOUNT SET BALANCE = BALANCE + 1 WHERE ID = ?"
TOTALS = "SELECT COUNT(*), SUM(BALANCE) FROM BANK.ACCOUNT"


def stopped_site(folder):
    folder.mkdir()
    site = Site({"ASNUTIL_SANDBOX": str(folder / "sandbox")})
    with chdir(folder):
        demo.build(site)
    return site


def replicate(folder, changes, per_transaction):
    """Half are inserts and half updates. Each is applied at DB2B, and published too."""
    site = stopped_site(folder)
    asnutil(site.sandbox, "asnqapp", "apply_server=DB2B", "apply_schema=DEMO10")
    with closing(site.connect("DB2A")) as db:
        for n in range(changes):
            db.execute(UPDATE if n % 2 else INSERT, [1000 + n // 2])
            if (n + 1) % per_transaction == 0:
                db.commit()
        db.commit()
    measure = asnutil(site.sandbox, "asnqcap", "capture_server=DB2A", "capture_schema=DEMO10")
    with closing(site.connect("DB2A")) as source, closing(site.connect("DB2B")) as target:
        assert list(source.execute(TOTALS).rows) == list(target.execute(TOTALS).rows)
    return measure


def one_query(work):
    stopped, running = (stopped_site(work / name) for name in ("stopped", "running"))
    demo.start(running)
    sysin = work / "sysin"
    sysin.write_text(f"{TOTALS};")
    jobs = (partial(asnutil, site.sandbox, "asnsql", "DB=DB2A", "--sysin", sysin) for site in (stopped, running))
    heading("Job", "No engine runs", "Four engines run")
    row("One query by ASNSQL", *medians(*jobs))


if __name__ == "__main__":
    most = int(sys.argv[1]) if sys.argv[1:] else 100_000
    with tempfile.TemporaryDirectory() as work:
        heading("Changes", "A transaction for each", "One transaction", words=0)
        for changes in (most // 10, most):
            row(changes, *(replicate(Path(work, f"{changes}.{size}"), changes, size) for size in (1, changes)))
        one_query(Path(work))
