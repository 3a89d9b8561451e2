"""Cancels the fetched rows of one side against those of the other. SQLite sorts them, on disk once they are many."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import groupby
from typing import NamedTuple

from asnutil.compare.pairs import DOUBTFUL, Operand, Pair
from asnutil.compare.scan import Conditions
from asnutil.db2.values import Values
from asnutil.messages import compare as msg

# Each digest of which the source has more copies than the target, or fewer, with how many; in the digests' order.
Surplus = tuple[tuple[str, int], ...]


class Reading(NamedTuple):
    conditions: Conditions
    by_checksums: bool  # only digests of one kind can be compared, and a pair may lose its checksums midway


class Tally:
    def __init__(self, pair: Pair, conditions: Conditions, by_checksums: bool) -> None:
        self._pair, self.reading = pair, Reading(conditions, by_checksums)
        self.substituted = 0  # rows with a character that the driver could not convert
        self._key = [f"k{n}" for n in pair.key]
        self._lock = threading.Lock()
        self._db = sqlite3.connect("", check_same_thread=False)
        self._db.execute(f"CREATE TABLE seen ({', '.join(self._key)}, digest, copies)")
        try:
            pair.both(self._read)
        except BaseException:
            self.close()
            raise

    def _read(self, operand: Operand) -> None:
        copies = 1 if operand is self._pair.source else -1
        insert = f"INSERT INTO seen VALUES ({'?, ' * len(self._key)}?, {copies})"
        conditions, by_checksums = self.reading
        for condition in conditions[operand]:
            for digests in self._pair.digests(operand, condition, by_checksums):
                with self._lock, _work_file():
                    self._db.executemany(insert, [(*key, digest) for key, digest in digests])
                    if not by_checksums:
                        self.substituted += sum(digest.endswith(DOUBTFUL) for _, digest in digests)

    def suspects(self) -> Iterator[tuple[Values, Surplus]]:
        """The keys whose rows do not cancel, with neighbours together."""
        forms, width = self._pair.key_forms, len(self._key)
        places = (
            f"CAST({k} AS REAL), {k}" if f.kind == "decimal" else k for k, f in zip(self._key, forms, strict=True)
        )
        order = f"{', '.join(places)}, digest"
        items = f"{', '.join(self._key)}, digest, SUM(copies)"
        with _work_file():
            rows = self._db.execute(f"SELECT {items} FROM seen GROUP BY {order} HAVING SUM(copies) ORDER BY {order}")
            for key, same in groupby(rows, lambda row: row[:width]):
                yield key, tuple([row[width:] for row in same])

    def close(self) -> None:
        with self._lock:
            self._db.close()


@contextmanager
def _work_file() -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        raise msg.NO_WORK_FILE.error(reason=error) from None
