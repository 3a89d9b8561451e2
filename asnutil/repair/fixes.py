"""What each key of one table needs, or why it is left as it is."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from asnutil.compare.pairs import MOST_TERMS, Operand, batches, encoded, is_substituted
from asnutil.compare.recheck import Images, image
from asnutil.db2.model import Column, dotted
from asnutil.db2.plan import Step
from asnutil.db2.values import Value, Values, fits, stored, unpadded
from asnutil.repair.targets import RepairTarget, Unrepairable

_MOST_UNITED = 25  # each has its subqueries, and z/OS takes 225 tables in a statement
_SUBSTITUTED = "a value holds a substitution character, so its true content is not known"
RowsByKey = dict[Values, list[Values]]


class Fix(NamedTuple):
    """The rows of one key, as the target stores them. It is never split between units of work."""

    target: RepairTarget
    key: Values
    before: tuple[Values, ...]
    after: tuple[Values, ...]
    in_place: bool  # one row is updated. Else `before` and `after` are all the rows of the key

    @property
    def growth(self) -> int:
        return len(self.after) - len(self.before)

    def reversed(self) -> "Fix":
        return self._replace(before=self.after, after=self.before)

    def steps(self, conditions: Sequence[str] = ()) -> list[Step]:
        target, subject = self.target, str(self.target.table)
        if self.in_place:
            return [Step(target.update(self.before[0], self.after[0], conditions), "update", subject)]
        # Identical rows can be deleted only together. Those that belong are then put back.
        old, new = Counter(self.before), Counter(self.after)
        steps, kept = [], old.copy()
        for row in old - new:
            counts = []
            if old.total() > 1:
                counts = [target.has_under_key(self.key, kept.total()), target.has_copies(row, old[row])]
            steps.append(Step(target.delete(row, [*counts, *conditions]), "delete", subject))
            del kept[row]
        there = kept.total()
        for rows in batches((new - kept).elements(), _MOST_UNITED):
            sql = target.insert(rows, [target.has_under_key(self.key, there), *conditions])
            steps.append(Step(sql, "insert", subject))
            there += len(rows)
        return steps


class TableRepair:
    def __init__(self, target: RepairTarget) -> None:
        self.target, self.pair = target, target.pair
        self.fixes: list[Fix] = []
        self.left: dict[str, list[Values]] = defaultdict(list)  # by reason, the keys that stay different

    def plan(self, listed: Mapping[Values, Images]) -> None:
        """Read both sides again. `listed` has what the comparison saw under each key."""
        for keys in batches(listed, MOST_TERMS):
            source, held = self._read(keys)
            for key in keys:
                try:
                    self._plan_key(key, source[key], held[key], listed[key])
                except Unrepairable as reason:
                    self.left[str(reason)].append(key)

    def _read(self, keys: list[Values]) -> tuple[RowsByKey, RowsByKey]:
        pair, whole = self.pair, self.target.whole

        def read(side: Operand) -> RowsByKey:
            found = defaultdict(list)
            reader, there = (pair, side) if side is pair.source else (whole, whole.target)
            for rows in reader.rows(there, pair.key_in(keys)(side), committed=True):
                for _, row in rows:
                    compared = self.target.compared(row)
                    found[tuple(unpadded(compared[n]) for n in pair.key)].append(row)
            return found

        return pair.both(read)

    def _plan_key(self, key: Values, source: list[Values], held: list[Values], seen: Images) -> None:
        seen_at_source, seen_at_target = seen
        compared = list(map(self.target.compared, held))
        if seen_at_source == seen_at_target == image([]):
            raise Unrepairable("the key cannot be looked up as it was read")
        if Counter(source) == Counter(compared):
            return
        if image(compared) != seen_at_target:
            raise Unrepairable("the target has changed since the comparison")
        if len(held) > len(source) and self.pair.request.keeps_rows:
            raise Unrepairable(f"nothing is deleted, because {self.pair.request.keeps_rows}")
        fix = self._fix(key, held, source)
        for direction in (fix, fix.reversed()):  # a value that no statement can hold shows now
            direction.steps()
        self.fixes.append(fix)

    def _fix(self, key: Values, held: list[Values], source: list[Values]) -> Fix:
        target = self.target
        right, wrong, wanted = self._matched(held, source)
        if is_substituted(encoded([wanted, *(row[: target.width] for row in held)])):
            raise Unrepairable(_SUBSTITUTED)
        added = [tuple(map(self._as_stored, row, target.columns)) for row in wanted]
        # Rows that the compared columns do not tell apart would all be hit by a statement that is meant for one.
        twins = set(map(target.compared, right)).intersection([*map(target.compared, wrong), *wanted])
        if len(wrong) == len(added) == 1 and not twins:
            return Fix(target, key, (wrong[0],), (self._updated(wrong[0], wanted[0], added[0]),), in_place=True)
        if target.uncompared and (twins or (wrong and added)):
            lost = target.uncompared[0].name
            raise Unrepairable(f"its duplicates cannot be replaced without losing {lost}, which is not compared")
        if added:
            self._check_insert()
        if wrong:
            self._check_delete(wrong)
        return Fix(target, key, tuple(held), (*right, *added), in_place=False)

    def _matched(self, held: list[Values], source: list[Values]) -> tuple[list[Values], list[Values], list[Values]]:
        """The target's rows that are right, those that are wrong, and the source's that it lacks."""
        right, wrong, missing = [], [], Counter(source)
        for row in held:
            if missing[compared := self.target.compared(row)]:
                missing[compared] -= 1
                right.append(row)
            else:
                wrong.append(row)
        return right, wrong, list(missing.elements())

    def _updated(self, before: Values, wanted: Values, as_stored: Values) -> Values:
        """A value that already counts as equal stays as it is stored."""
        columns = zip(before, self.target.compared(before), wanted, as_stored, strict=False)
        changed = (old if compared == source else new for old, compared, source, new in columns)
        return (*changed, *before[self.target.width :])

    def _as_stored(self, value: Value, column: Column) -> Value:
        if not fits(value, column, self.target.db.platform):
            raise Unrepairable(f"{column.name}, {column.type}, cannot hold the source's value")
        return stored(value, column.type)

    def _check_insert(self) -> None:
        request = self.pair.request
        if request.ignored:
            raise Unrepairable(f"a new row would lack {request.ignored[0]}, which is subscribed but named in IGNORE=")
        for column in self.target.uncompared:
            if column.name in self.target.filtered_by:
                raise Unrepairable(f"a new row would lack {column.name}, by which the target's rows are chosen")
            is_filled = column.default is not None or column.generated or column.name in request.constants
            if not column.nullable and not is_filled and self.target.table.kind == "T":
                raise Unrepairable(f"a new row would lack {column.name}, which is NOT NULL and has no default")

    def _check_delete(self, rows: list[Values]) -> None:
        if self.target.lost:
            raise Unrepairable(f"the undo script could not bring back {self.target.lost[0].name}")
        for key in self.target.cascades:
            if not self.target.can_check(key):
                child = dotted(key.child)
                raise Unrepairable(f"a DELETE might cascade to {child}, whose rows the undo could not bring back")
        if is_substituted(encoded(rows)):
            raise Unrepairable(_SUBSTITUTED)
