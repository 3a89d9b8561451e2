"""An order of fixes that the target's constraints accept, found by playing them against counts of its rows.

A fix that would break a rule waits until the slot of that rule changes. Fixes that wait for each other are freed by
taking one of them in two halves. No DELETE comes while its row has children, so nothing ever cascades.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from asnutil.repair import detours
from asnutil.repair.constraints import FEWER, MORE, Constraints, Effect, Rule, Slot
from asnutil.repair.fixes import Fix


class Order(NamedTuple):
    groups: list[list[Fix]]  # a row is half repaired only within a group, so none is split by a commit
    left: list[tuple[Fix, str]]  # each with its reason


def ordered(fixes: Sequence[Fix], constraints: Constraints) -> Order:
    fixes = sorted(fixes, key=lambda fix: fix.growth)  # deletes, updates, inserts: most then need not wait
    effects = [constraints.effect(fix) for fix in fixes]
    constraints.count(rule.slot for effect in effects for rule in effect.rules)
    never_split: set[int] = set()
    while True:
        play = _Play(fixes, effects, constraints, never_split)
        play.run()
        if not play.half_done:
            return Order(play.groups, [(fixes[n], play.reason(n)) for n in sorted(play.pending)])
        never_split |= play.half_done


class _Play:
    """A fix is known by its number."""

    def __init__(
        self, fixes: Sequence[Fix], effects: Sequence[Effect], constraints: Constraints, never_split: Collection[int]
    ) -> None:
        self._constraints, self._never_split = constraints, never_split
        self.pending: dict[int, tuple[Fix, Effect]] = {}
        self.half_done: set[int] = set()
        self.groups: list[list[Fix]] = []
        self._changed: Counter[Slot] = Counter()
        self._ready = deque(range(len(fixes)))
        self._waiting: dict[Slot, list[int]] = defaultdict(list)
        self._movers: dict[tuple[Slot, int], dict[int, None]] = defaultdict(dict)  # who will add or take rows there
        self._passed: set[Fix] = set()
        for n, (fix, effect) in enumerate(zip(fixes, effects, strict=True)):
            self._add(n, fix, effect)

    def run(self) -> None:
        self._go_on()
        while self._break_circles():
            pass

    def reason(self, n: int) -> str:
        _, effect = self.pending[n]
        rule = next(self._broken(effect))
        return self._constraints.unread.get(rule.slot.columns) or rule.reason

    def _broken(self, effect: Effect) -> Iterator[Rule]:
        for rule in effect.rules:
            rows = self._constraints.rows(rule.slot) + self._changed[rule.slot] + effect.changes.get(rule.slot, 0)
            if not rule.least <= rows <= rule.most or rule.slot.columns in self._constraints.unread:
                yield rule

    def _add(self, n: int, fix: Fix, effect: Effect) -> None:
        self.pending[n] = fix, effect
        for slot, rows in effect.changes.items():
            self._movers[slot, MORE if rows > 0 else FEWER][n] = None

    def _remove(self, n: int) -> None:
        _, effect = self.pending.pop(n)
        for slot, rows in effect.changes.items():
            del self._movers[slot, MORE if rows > 0 else FEWER][n]

    def _take(self, fix: Fix, effect: Effect) -> None:
        if not self.half_done:
            self.groups.append([])
        self.groups[-1].append(fix)
        self._changed.update(effect.changes)
        for slot in effect.changes:
            self._ready.extend(self._waiting.pop(slot, ()))

    def _go_on(self) -> None:
        while self._ready:
            n = self._ready.popleft()
            if n not in self.pending:
                continue
            fix, effect = self.pending[n]
            if rule := next(self._broken(effect), None):
                self._waiting[rule.slot].append(n)
            else:
                self._remove(n)
                self._take(fix, effect)
                self.half_done.discard(n)

    def _break_circles(self) -> bool:
        """Whether any was broken, which may have freed a fix that seemed stuck."""
        stuck: set[int] = set()
        broke = False
        for start in list(self.pending):
            while start in self.pending and start not in stuck:
                path, circle = self._follow(start, stuck)
                if any(self._split(n, awaited) for n, awaited in circle):
                    broke = True
                    self._go_on()
                else:
                    stuck.update(path)
        return broke

    def _follow(self, start: int, stuck: set[int]) -> tuple[list[int], list[tuple[int, Rule]]]:
        """The fixes that one waits for in turn. If they end in a circle, its members with what is awaited of each."""
        places = {start: 0}
        awaited: list[tuple[int, Rule]] = []
        n = start
        while True:
            _, effect = self.pending[n]
            helpers = [(self._helper(rule, n), rule) for rule in self._broken(effect)]
            if any(helper is None or helper in stuck for helper, _ in helpers):
                return list(places), []
            helper, rule = helpers[0]
            assert helper is not None
            awaited.append((helper, rule))
            if helper in places:
                return list(places), awaited[places[helper] :]
            n, places[helper] = helper, len(places)

    def _helper(self, rule: Rule, waiter: int) -> int | None:
        return next((n for n in self._movers.get((rule.slot, rule.needs), ()) if n != waiter), None)

    def _split(self, n: int, awaited: Rule) -> bool:
        if n in self._never_split:
            return False
        fix, effect = self.pending[n]
        for first, rest in detours.halves(fix, awaited, list(self._broken(effect))):
            early = self._constraints.effect(first)
            if rest not in self._passed and self._helps(early, awaited, effect):
                self._passed.add(rest)
                self._remove(n)
                self._add(n, rest, self._constraints.effect(rest))
                self._take(first, early)
                self.half_done.add(n)
                self._ready.append(n)
                return True
        return False

    def _helps(self, early: Effect, awaited: Rule, whole: Effect) -> bool:
        """Whether a first half can be taken now, does what is awaited, and borrows no value that a fix needs."""
        borrowed = [rule.slot for rule in early.rules if rule.is_unique and rule.slot not in whole.changes]
        if any(self._movers.get((slot, MORE)) for slot in borrowed):
            return False
        return early.changes.get(awaited.slot, 0) * awaited.needs > 0 and not any(self._broken(early))
