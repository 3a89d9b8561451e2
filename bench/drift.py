"""ASNQDRFT on many subscriptions, and on a tenth of them: when all agrees, and after a release that touches each.

The site is that of estate.py. Usage: python bench/drift.py [SUBSCRIPTIONS]
"""

import sys
import tempfile
from contextlib import closing
from pathlib import Path

from estate import TABLES, build
from measure import asnutil

from asnutil.site import Site


def alter_all(sandbox, db, change):
    with closing(Site({"ASNUTIL_SANDBOX": str(sandbox)}).connect(db)) as connection:
        for number in range(TABLES):
            connection.execute(f"ALTER TABLE APP.T{number} {change}")
        connection.commit()


def show(sandbox, count, case, code):
    job = ("asnqdrft", "DB=SRC", "TABLES=APP.*")
    queries = asnutil(sandbox, *job, "DEBUG=Y", codes=(code,)).output.count(" SELECT ")
    print(f"{count:,} subscriptions, 40 engines, {case}: {asnutil(sandbox, *job, codes=(code,))}, {queries} queries")


def measure(folder, count):
    sandbox = folder / f"drift{count}"
    build(sandbox, count)
    show(sandbox, count, "all agree", 0)
    for db in ("SRC", "TGT"):
        alter_all(sandbox, db, "ADD COLUMN EXTRA INTEGER")
    show(sandbox, count, "a signal for each", 8)


if __name__ == "__main__":
    size = int(sys.argv[1]) if sys.argv[1:] else 10_000
    with tempfile.TemporaryDirectory() as temporary:
        for part in (size // 10, size):
            measure(Path(temporary), part)
