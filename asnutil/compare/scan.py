"""Finds the keys that seem to differ in one range: checksums per bucket first, then the rows of unequal buckets."""

import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from decimal import Decimal
from itertools import groupby
from json import loads
from operator import itemgetter

from asnutil.compare.pairs import (
    MOST_TERMS,
    ROWS,
    Condition,
    Pair,
    Side,
    all_of,
    any_of,
    batches,
    digest,
    encoded,
    where,
)
from asnutil.compare.ranges import Range
from asnutil.db2.database import Row
from asnutil.db2.values import Values
from asnutil.messages import compare as msg

Surplus = dict[bytes, int]  # by a row's digest, how many more copies the source has than the target

BUCKET_ROWS = 100  # a checksum row is fetched for each bucket, and a whole bucket for each difference
_MOST_BUCKETS = 50_000
_MOST_LISTED = 10_000


class Checksums:
    def __init__(self, pair: Pair, part: Range, scope: Condition) -> None:
        self._pair, self._part, self._scope = pair, part, scope
        self._key = f"C{pair.key[0]}"
        self.rows = [0, 0]

    def unequal(self) -> list[Condition]:
        """Conditions that between them select each row of every unequal bucket once."""
        if self._part.span:
            return self._by_value(*self._part.span)
        return self._by_hash(self._scope, self._part.rows)

    def _buckets(self, bucket: Condition, scope: Condition, ends: str = "") -> dict[object, list[Row]]:
        """The unequal buckets, each with a row from the sides that have it: count, checksum, lowest and highest key."""
        fields = [(f"C{n}", form) for n, form in enumerate(self._pair.forms)]

        def sums(side: Side) -> dict[object, Row]:
            engine = side.engine
            each = f"SELECT {bucket(side)} AS B, {engine.checksum(fields)} AS H, {self._key} AS K FROM {ROWS}"
            sql = f"SELECT B, COUNT(*), {engine.total('H')}{ends} FROM ({each}{where(scope(side))}) AS R GROUP BY B"
            return {row[0]: row[1:] for rows in side.select(sql) for row in rows}

        sides = source, target = self._pair.both(sums)
        if scope is self._scope:
            self.rows = [sum(row[0] for row in side.values()) for side in sides]
        return {
            b: [side[b] for side in sides if b in side]
            for b in source.keys() | target.keys()
            if b not in source or b not in target or source[b][:2] != target[b][:2] or source[b][1] is None
        }

    def _by_hash(self, scope: Condition, rows: int) -> list[Condition]:
        """Suits any key in any collation, but finding the rows of a bucket takes a second scan."""
        count = min(rows // BUCKET_ROWS, _MOST_BUCKETS) // 10 * 10 + 7  # no factor in common with decimal digits
        fields = [(f"C{n}", self._pair.forms[n]) for n in self._pair.key]

        def bucket(side: Side) -> str:
            return f"MOD({side.engine.checksum(fields)}, {count})"

        unequal = self._buckets(bucket, scope)
        if len(unequal) > min(count // 2, _MOST_LISTED) or None in unequal:
            return [scope]
        listed = ", ".join(sorted(map(str, unequal)))
        return [lambda side: all_of(scope(side), f"{bucket(side)} IN ({listed})")] if unequal else []

    def _by_value(self, low: int, high: int) -> list[Condition]:
        """Buckets of neighbouring numbers, whose rows an index finds."""
        key, form = self._key, self._pair.forms[self._pair.key[0]]
        width = min((high - low) // max(1, min(self._part.rows // BUCKET_ROWS, _MOST_BUCKETS)) or 1, 2**62)
        number = key if form.kind == "integer" else f"CAST({key} AS BIGINT)"
        # Keys outside the span share its first and last buckets, however many they are.
        bucket = f"(CASE WHEN {key} < {low} THEN {low} WHEN {key} > {high} THEN {high} ELSE {number} END) / {width}"
        unequal = self._buckets(lambda side: bucket, self._scope, ", MIN(K), MAX(K)")
        sizes = {b: max(row[0] for row in rows) for b, rows in unequal.items()}
        # Where keys are bunched, or the first column tells little, a bucket is cut again by hash.
        large = {b for b in unequal if sizes[b] > 2 * max(BUCKET_ROWS, self._part.rows // _MOST_BUCKETS)}
        if sum(sizes[b] for b in unequal if b not in large) > max(self.rows) // 2:
            return [self._scope]

        def within(buckets: Sequence[object]) -> Condition:
            terms = any_of(f"{key} IS NULL" if b is None else _between(key, unequal[b]) for b in buckets)
            return lambda side: all_of(self._scope(side), terms)

        found = [within(some) for some in batches(unequal.keys() - large, MOST_TERMS)]
        for some in batches(large, MOST_TERMS):
            found += self._by_hash(within(some), sum(sizes[b] for b in some))
        return found


def _between(key: str, rows: list[Row]) -> str:
    ends = [Decimal(str(end).replace(",", ".")) for row in rows for end in row[2:]]
    return f"{key} BETWEEN {min(ends):f} AND {max(ends):f}"


class Tally:
    """The keys and digests of fetched rows, in any order. SQLite sorts them, on disk once they are many."""

    def __init__(self, pair: Pair, conditions: Sequence[Condition]) -> None:
        self.conditions = conditions
        self.substituted = 0  # rows with a character that the driver could not convert
        self._lock = threading.Lock()
        self._db = sqlite3.connect("", check_same_thread=False)
        self._db.execute("CREATE TABLE seen (key, digest, copies)")

        def read(side: Side) -> int:
            copies, count = 1 if side is pair.source else -1, 0
            for condition in conditions:
                for rows in pair.rows(side, condition(side)):
                    texts = [encoded(row) for _, row in rows]
                    seen = [(encoded(key), digest(text), copies) for (key, _), text in zip(rows, texts, strict=True)]
                    with self._lock, _work_file():
                        self._db.executemany("INSERT INTO seen VALUES (?, ?, ?)", seen)
                        self.substituted += sum(map(is_substituted, texts))
                    count += len(rows)
            return count

        self.rows = list(pair.both(read))

    def suspects(self) -> Iterator[tuple[Values, Surplus]]:
        sql = "SELECT key, digest, SUM(copies) FROM seen GROUP BY key, digest HAVING SUM(copies) ORDER BY key, digest"
        with _work_file():
            for key, rows in groupby(self._db.execute(sql), itemgetter(0)):
                yield tuple(loads(key)), {row[1]: row[2] for row in rows}

    def close(self) -> None:
        self._db.close()


def is_substituted(row: str) -> bool:
    """Of an encoded row. Different characters may have become the same substitute on their way here."""
    return "\\u001a" in row or "\\ufffd" in row


@contextmanager
def _work_file() -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        raise msg.NO_WORK_FILE.error(reason=error) from None
