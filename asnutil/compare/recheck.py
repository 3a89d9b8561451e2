"""Reads the keys that seem to differ again. Only what differs at the last look counts."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from contextlib import closing
from typing import NamedTuple

from asnutil.compare.pairs import Operand, Pair, digest, encoded
from asnutil.compare.patience import Patience
from asnutil.compare.ranges import Span, between, can_bound, in_order
from asnutil.compare.tally import Reading, Surplus, Tally
from asnutil.db2.values import RANGE_KINDS, Values

Images = tuple[bytes, bytes]  # digests of all that the source and the target held under a key
_Held = dict[Values, list[str]]  # the digests of one side's rows, by key

DENSE = 1000  # so many keys may be quicker to read as one span
_SPAN_ROWS_PER_KEY = 4
_MORE_WHILE_MOVING = 10


class Difference(NamedTuple):
    key: Values
    source_only: int  # these three count rows: a key need not be unique
    target_only: int
    changed: int
    persistence: str  # P it stood still, T it was still changing, U it was not watched
    images: Images = (b"", b"")  # only if they were asked for


class Watch:
    """Some keys of a pair, from their first reading until their last."""

    def __init__(
        self,
        pair: Pair,
        suspects: dict[Values, Surplus],
        patience: Patience,
        due: float,
        found_by: Reading | None = None,
    ) -> None:
        self.pair, self._patience, self._found_by = pair, patience, found_by
        self._by_checksums = found_by.by_checksums if found_by else False
        self.suspects = suspects
        self.due: float | None = due  # the clock's seconds at the next look; None after the last
        self.moved: set[Values] = set()  # those that ever looked otherwise
        self.cleared = 0
        self._moving: set[Values] = set()
        self._unreachable: set[Values] = set()
        self._looks = 0

    def look(self) -> None:
        """While any of them changes, replication is still delivering, so all the others get more time too."""
        before, patience = self.suspects, self._patience
        source, target = self._held()
        self._unreachable = self._still_there({key for key in before if key not in source and key not in target})
        self.suspects, self._moving = {}, set()
        for key, earlier in before.items():
            surplus = earlier if key in self._unreachable else _surplus(source.pop(key, []), target.pop(key, []))
            if surplus == earlier:
                surplus = earlier  # so that memory holds it once
            else:
                self._moving.add(key)
            if surplus:
                self.suspects[key] = surplus
        self.moved |= self._moving
        self.cleared += len(before) - len(self.suspects)
        self._looks += 1
        allowed = patience.rechecks + _MORE_WHILE_MOVING if self._moving and patience.rechecks else patience.rechecks
        is_last = not self.suspects or self._looks >= allowed
        self.due = None if is_last else patience.clock.seconds() + patience.seconds(self.pair)

    def _held(self) -> tuple[_Held, _Held]:
        """What each side holds now under these keys. Never uncommitted rows, which may yet be rolled back."""
        pair, suspects = self.pair, self.suspects
        source, target = self._by_span()
        if pair.has_one_order:
            rest = [key for key in suspects if key not in source and key not in target]
        else:  # the other side may sort its row out of the span
            rest = [key for key in suspects if key not in source or key not in target]

        def by_key(operand: Operand) -> None:
            held = source if operand is pair.source else target
            for keys in pair.key_lists(key for key in rest if key not in held):
                held.update(self._read(operand, pair.key_in(keys)(operand), set(keys)) or {})

        if rest:
            pair.both(by_key)
        return source, target

    def _by_span(self) -> tuple[_Held, _Held]:
        """From the lowest key to the highest, unless that brings many other rows too."""
        pair, suspects = self.pair, self.suspects
        if len(suspects) < DENSE or any(form.kind not in RANGE_KINDS for form in pair.key_forms):
            return {}, {}
        keys = {key for key in suspects if all(map(can_bound, key))}
        if not keys:
            return {}, {}
        ordered = sorted(keys, key=lambda key: in_order(key, pair.key_forms))
        span, most = Span(ordered[0], ordered[-1], with_high=True), _SPAN_ROWS_PER_KEY * len(keys)
        source, target = pair.both(lambda operand: self._read(operand, between(pair, operand, span), keys, most))
        return ({}, {}) if source is None or target is None else (source, target)

    def _read(self, operand: Operand, condition: str, keys: set[Values], most: int = 0) -> _Held | None:
        """None if there are `most` rows or more."""
        held: _Held = {}
        count = 0
        for digests in self.pair.digests(operand, condition, self._by_checksums, committed=True, most=most):
            count += len(digests)
            for key, each in digests:
                if key in keys:
                    held.setdefault(key, []).append(each)
        return None if 0 < most <= count else held

    def _still_there(self, gone: set[Values]) -> set[Values]:
        """A key that is on neither side was deleted, or else does not survive the trip to this program and back."""
        if not gone or not self._found_by:
            return set()
        with closing(Tally(self.pair, *self._found_by)) as again:
            return {key for key, _ in again.suspects() if key in gone}

    def differences(self) -> Iterable[Difference]:
        for key, surplus in self.suspects.items():
            more = fewer = 0
            for _, copies in surplus:
                more, fewer = (more + copies, fewer) if copies > 0 else (more, fewer - copies)
            changed = min(more, fewer)
            if not self._patience.rechecks or key in self._unreachable:
                persistence = "U"
            else:
                persistence = "T" if key in self._moving else "P"
            yield Difference(key, more - changed, fewer - changed, changed, persistence)


def due_now(watches: Collection[Watch], patience: Patience, *, wait: bool) -> list[Watch]:
    """Those whose next look is due. With `wait`, after waiting for the soonest."""
    times = [watch.due for watch in watches if watch.due is not None]
    now = patience.clock.seconds()
    if wait and times and min(times) > now:
        patience.clock.wait(min(times) - now)
        now = max(min(times), patience.clock.seconds())
    return [watch for watch in watches if watch.due is not None and watch.due <= now]


def _surplus(source: list[str], target: list[str]) -> Surplus:
    copies = dict.fromkeys(sorted(source + target), 0)
    for each in source:
        copies[each] += 1
    for each in target:
        copies[each] -= 1
    return tuple([(image, surplus) for image, surplus in copies.items() if surplus])


def image(rows: Iterable[Values]) -> bytes:
    """Of all the rows that one side holds under a key. Unlike a checksum, it is the same in every job."""
    return _of_digests([digest(encoded(row)) for row in rows])


def _of_digests(digests: list[bytes]) -> bytes:
    return digests[0] if len(digests) == 1 else digest(b"".join(sorted(digests)).hex())


def with_images(pair: Pair, differences: list[Difference]) -> list[Difference]:
    def images(operand: Operand) -> dict[Values, bytes]:
        found = {}
        for keys in pair.key_lists(each.key for each in differences):
            held = defaultdict(list)
            for rows in pair.rows(operand, pair.key_in(keys)(operand), committed=True):
                for key, row in rows:
                    held[key].append(digest(encoded(row)))
            found.update({key: _of_digests(held[key]) for key in keys})
        return found

    source, target = pair.both(images)
    return [each._replace(images=(source[each.key], target[each.key])) for each in differences]
