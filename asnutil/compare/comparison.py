"""Compares a pair range by range, and rechecks each difference before it counts."""

from collections import Counter
from collections.abc import Callable, Generator
from contextlib import closing
from itertools import chain, count, islice
from time import monotonic
from typing import NamedTuple

from asnutil.compare.pairs import Pair, batches, digest, encoded
from asnutil.compare.ranges import Range, Ranges, Scope
from asnutil.compare.scan import Checksums, Surplus, Tally
from asnutil.compare.trial import objection
from asnutil.compare.turns import Pause, Task, in_turn, pause
from asnutil.db2.database import SqlError
from asnutil.db2.values import Value, Values
from asnutil.messages import Message
from asnutil.messages import compare as msg

Images = tuple[bytes, bytes]  # digests of all that the source and the target held under a key

FEW_ROWS = 200  # to fetch them costs less than their checksums
_RECHECKED_AT_ONCE = 20_000
_RECHECKED_OUT_OF_TURN = 200
_MORE_WHILE_MOVING = 10


class Patience(NamedTuple):
    """How often a difference is read again, and how many seconds apart."""

    rechecks: int
    seconds: Callable[[], float]


class Difference(NamedTuple):
    key: Values
    source_only: int  # these three count rows: a key need not be unique
    target_only: int
    changed: int
    images: Images
    persistence: str  # P it stood still, T it was still changing, U it was not watched


class Progress(NamedTuple):
    """Everything before `resume` is compared, and its differences have been given."""

    done: int
    rows: int
    seconds: float
    resume: Value


def row_digest(row: Values) -> bytes:
    return digest(encoded(row))


def image(digests: list[bytes]) -> bytes:
    return digests[0] if len(digests) == 1 else digest(b"".join(sorted(digests)).hex())


def _surplus(source: list[bytes], target: list[bytes]) -> Surplus:
    copies = dict.fromkeys([*source, *target], 0)
    for rows, step in ((source, 1), (target, -1)):
        for row in rows:
            copies[row] += step
    return {row: n for row, n in copies.items() if n}


def recheck(
    pair: Pair,
    suspects: dict[Values, Surplus],
    patience: Patience,
    still_there: Callable[[set[Values]], set[Values]] = lambda keys: set(),
) -> Generator[Pause, None, list[tuple[Difference, bool]]]:
    """The suspects that go on differing, each with whether it ever looked otherwise. The first look is at once.

    While any of them changes, replication is still delivering, so all the others get more time too.
    """
    moved: set[Values] = set()
    for look in count(1):
        now = pair.look_up(list(suspects), row_digest)
        # A key that is on neither side was deleted, or else does not survive the trip to this program and back.
        gone = {key for key, (source, target) in now.items() if not source and not target}
        unreachable = still_there(gone) if gone else gone
        surplus = {key: suspects[key] if key in unreachable else _surplus(*rows) for key, rows in now.items()}
        moving = {key for key in now if surplus[key] != suspects[key]}
        moved |= moving
        suspects = {key: copies for key, copies in surplus.items() if copies}
        if not suspects or not patience.rechecks or look >= patience.rechecks + _MORE_WHILE_MOVING * bool(moving):
            break
        yield pause(patience.seconds())
    found = []
    for key, copies in suspects.items():
        more, fewer = sum(n for n in copies.values() if n > 0), -sum(n for n in copies.values() if n < 0)
        changed, images = min(more, fewer), (image(now[key][0]), image(now[key][1]))
        persistence = "U" if not patience.rechecks or key in unreachable else "T" if key in moving else "P"
        found.append((Difference(key, more - changed, fewer - changed, changed, images, persistence), key in moved))
    return found


class Comparison:
    def __init__(
        self, pair: Pair, scope: Scope, patience: Patience, limit: int, say: Callable[[Message], None]
    ) -> None:
        self._pair, self._patience, self._limit, self._say = pair, patience, limit, say
        self._strays: set[Values] = set()
        self._began = monotonic()
        self._ranges = Ranges(pair, scope)
        self.is_small = self._ranges.rows <= FEW_ROWS and not any(side.has_lobs for side in pair.sides)
        self.method = "rows"
        self.counts = Counter(dict.fromkeys(("source_rows", "target_rows", "source_only", "target_only", "changed"), 0))
        self.differences = self.cleared = self.substituted = self._done = 0
        self.truncated = False

    def run(self) -> Task[Difference | Progress]:
        if not self.is_small:
            self._try_checksums()
        parts = self._ranges.cut()
        if self._ranges.unlike_order:
            self._say(msg.UNLIKE_ORDER(pair=self._pair.name))
        with closing(in_turn(self._compare(part, last=part is parts[-1]) for part in parts)) as events:
            for event in events:
                if self.truncated:
                    return
                if event:
                    yield event

    def _try_checksums(self) -> None:
        self.method, self.is_small = "checksums", False
        if reason := objection(self._pair):
            self._stream(reason)

    def _stream(self, reason: str) -> None:
        self.method = "rows"
        self._say(msg.STREAMING(pair=self._pair.name, reason=reason))

    def _compare(self, part: Range, *, last: bool) -> Task[Difference | Progress | None]:
        """Gives None to wait until the earlier ranges are done."""
        tally, rows = self._scan(part)
        self.counts.update(source_rows=rows[0], target_rows=rows[1])
        self.substituted += tally.substituted
        with closing(tally):
            yield from self._settle(tally)
        yield None
        self._done += part.rows
        if not last:
            yield Progress(self._done, self._ranges.rows, monotonic() - self._began, part.stop)

    def _scan(self, part: Range) -> tuple[Tally, list[int]]:
        """The rows that may differ, and how many rows each side has in all."""
        conditions = [lambda side: self._ranges.condition(side, part.start, part.stop)]
        rows = None
        if self.method == "checksums":
            checksums = Checksums(self._pair, part, conditions[0])
            try:
                conditions, rows = checksums.unequal(), checksums.rows
            except SqlError as error:
                self._stream(f"their query gave SQLCODE {error.sqlcode}, {error.text.rstrip('.')}")
        tally = Tally(self._pair, conditions)
        if self.is_small and tally.substituted:  # only the servers can tell whether such rows are equal
            tally.close()
            self._try_checksums()
            return self._scan(part)
        return tally, rows or tally.rows

    def _settle(self, tally: Tally) -> Task[Difference | None]:
        def still_there(keys: set[Values]) -> set[Values]:
            with closing(Tally(self._pair, tally.conditions)) as again:
                return {key for key, _ in again.suspects() if key in keys}

        read, rest = pause(0), tally.suspects()
        first = list(islice(rest, _RECHECKED_OUT_OF_TURN))
        if first and self._patience.rechecks:
            yield Pause(read.until + self._patience.seconds())
        if len(first) == _RECHECKED_OUT_OF_TURN:  # so that one range at a time has many keys in memory
            yield None
        for suspects in batches(chain(first, rest), _RECHECKED_AT_ONCE):
            found = yield from recheck(self._pair, dict(suspects), self._patience, still_there)
            yield None
            self.cleared += len(suspects) - len(found)
            for difference, moved in found:
                # Where collations disagree, a key is in one range at the source and in another at the target.
                if difference.key in self._strays:
                    continue
                if moved:
                    self._strays.add(difference.key)
                if self._limit and self.differences >= self._limit:
                    self.truncated = True
                    return
                for kind in ("source_only", "target_only", "changed"):
                    self.counts[kind] += getattr(difference, kind)
                self.differences += difference.source_only + difference.target_only + difference.changed
                yield difference
