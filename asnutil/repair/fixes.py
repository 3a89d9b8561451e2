"""Plans the statements that make a target match its source, and those that undo them.

Each statement names every value that it expects, so it leaves alone a row that has changed since it was read,
and a second run does nothing. Rows are held as the target stores them, so that the undo brings back what was there.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property
from hashlib import md5
from typing import NamedTuple

from asnutil.compare import queries
from asnutil.compare.checksums import long_hash
from asnutil.compare.pairs import MOST_TERMS, Operand, Pair, all_of, batches, encoded, is_substituted
from asnutil.compare.recheck import Images, image
from asnutil.compare.requests import Place
from asnutil.db2 import ddl
from asnutil.db2.dialect import dialect
from asnutil.db2.model import LOBS, Column, Table
from asnutil.db2.plan import COMMIT, Step, count_is
from asnutil.db2.sql import identifier, identifiers
from asnutil.db2.values import Value, Values, constant, fits, form_of, kind_of, plain, stored, unpadded
from asnutil.messages import repair as msg

LONGEST_VALUE = 16_000  # bytes: its constant must be one VARCHAR, whatever the code page
_ORDER = ("delete", "update", "insert")  # which frees the values of other unique indexes before they are taken
_MOST_UNITED = 100
_SUBSTITUTED = "a value holds a substitution character, so its true content is not known"


class Fix(NamedTuple):
    """All that one key needs. It is never split between units of work."""

    key: Values
    steps: list[Step]
    undo: list[Step]


class _Refused(Exception):
    pass


class Repair:
    def __init__(self, pair: Pair) -> None:
        self.pair = pair
        self._stored, origin, self._columns = _repairable(pair)
        self._key = self._stored.schema, self._stored.name
        self._width = len(self._columns)  # those that are compared come first
        others = [column for column in self._stored.columns.values() if column not in self._columns]
        self.uncompared = [column.name for column in others]
        self.defaulted = [name for name in self.uncompared if name not in pair.request.constants]
        # The undo of a DELETE needs the whole row, but for what Db2 fills in by itself.
        needed = [column for column in others if column.generated != "ALWAYS"]
        self._columns += [column for column in needed if kind_of(column.type) != "other"]
        self._lost = [column.name for column in needed if kind_of(column.type) == "other"]
        self._forms = [form_of(column.type) for column in self._columns]
        self._table, self._names = ddl.name(self._stored), [identifier(column.name) for column in self._columns]
        self._filter = origin.condition and f"({origin.condition})"
        self._filtered_by = sorted(origin.condition_names.intersection(self.uncompared))
        self.fixes: list[Fix] = []
        self.left: dict[str, list[Values]] = {}  # by reason, the keys that stay different

    @cached_property
    def _whole(self) -> Pair:
        """The target against itself, which reads every column in its own form."""
        db, names = self.pair.target.db, [column.name for column in self._columns]
        query = queries.of_table(self._key, names, self._filter, [n + 1 for n in self.pair.key])
        place = Place(db.name, query, self._stored)
        return Pair(self.pair.request._replace(source=place, target=place), db, db)

    @cached_property
    def _cascades(self) -> list[str]:
        """The tables whose rows a DELETE from this one may delete or change."""
        keys = self.pair.target.db.catalog.foreign_keys
        return [key.child[1] for key in keys if key.parent == self._key and key.delete_rule not in ("A", "R")]

    def _compared(self, row: Values) -> Values:
        return tuple(plain(form)(value) for form, value in zip(self.pair.forms, row, strict=False))

    def _read(self, keys: list[Values]) -> tuple[dict[Values, list[Values]], dict[Values, list[Values]]]:
        pair, whole = self.pair, self._whole

        def read(side: Operand) -> dict[Values, list[Values]]:
            found = defaultdict(list)
            reader, there = (pair, side) if side is pair.source else (whole, whole.target)
            for rows in reader.rows(there, pair.key_in(keys)(side), committed=True):
                for _, row in rows:
                    compared = self._compared(row)
                    found[tuple(unpadded(compared[n]) for n in pair.key)].append(row)
            return found

        return pair.both(read)

    def plan(self, listed: Mapping[Values, Images]) -> None:
        """Read both sides again. `listed` has what the comparison saw under each key."""
        for keys in batches(listed, MOST_TERMS):
            source, held = self._read(keys)
            for key in keys:
                target = list(map(self._compared, held[key]))
                try:
                    if listed[key] == (image([]), image([])):
                        raise _Refused("the key cannot be looked up as it was read")
                    if Counter(source[key]) == Counter(target):
                        continue
                    if image(target) != listed[key][1]:
                        raise _Refused("the target has changed since the comparison")
                    self.fixes.append(self._fix(key, held[key], Counter(source[key])))
                except _Refused as reason:
                    self.left.setdefault(str(reason), []).append(key)
        self.fixes.sort(key=lambda fix: _ORDER.index(fix.steps[0].action))

    def _fix(self, key: Values, held: list[Values], missing: Counter[Values]) -> Fix:
        if len(held) > missing.total() and self.pair.request.keeps_rows:
            raise _Refused(f"nothing is deleted, because {self.pair.request.keeps_rows}")
        right, wrong = [], []
        for row in held:
            if missing[compared := self._compared(row)]:
                missing[compared] -= 1
                right.append(row)
            else:
                wrong.append(row)
        wanted = list(missing.elements())
        if is_substituted(encoded([wanted, *(row[: self._width] for row in held)])):
            raise _Refused(_SUBSTITUTED)
        added = [tuple(map(self._as_stored, row, self._columns)) for row in wanted]
        # Rows that the compared columns do not tell apart would all be hit by a statement that is meant for one.
        twins = set(map(self._compared, right)).intersection([*map(self._compared, wrong), *wanted])
        if len(wrong) == len(added) == 1 and not twins:
            return self._change(key, wrong[0][: self._width], wanted[0], added[0])
        if self.uncompared and (twins or (wrong and added)):
            lost = self.uncompared[0]
            raise _Refused(f"its duplicates cannot be replaced without losing {lost}, which is not compared")
        if added:
            self._check_insert()
        if wrong:
            self._check_delete(wrong)
        old, new = Counter(held), Counter(right + added)
        return Fix(key, self._steps(key, old, new), self._steps(key, new, old))

    def _change(self, key: Values, before: Values, wanted: Values, as_stored: Values) -> Fix:
        """A value that already counts as equal stays as it is stored."""
        columns = zip(before, self._compared(before), wanted, as_stored, strict=True)
        after = tuple(old if compared == source else new for old, compared, source, new in columns)
        return Fix(key, [self._update(before, after)], [self._update(after, before)])

    def _check_insert(self) -> None:
        if self._filtered_by:
            raise _Refused(f"a new row would lack {self._filtered_by[0]}, by which the target's rows are chosen")
        if ignored := self.pair.request.ignored:
            raise _Refused(f"a new row would lack {ignored[0]}, which is subscribed but named in IGNORE=")

    def _check_delete(self, rows: list[Values]) -> None:
        if self._lost:
            raise _Refused(f"the undo script could not bring back {self._lost[0]}")
        if self._cascades:
            raise _Refused(f"a DELETE might cascade to {self._cascades[0]}, whose rows the undo could not bring back")
        if is_substituted(encoded(rows)):
            raise _Refused(_SUBSTITUTED)

    def _as_stored(self, value: Value, column: Column) -> Value:
        if not fits(value, column, self.pair.target.db.platform):
            raise _Refused(f"{column.name}, {column.type}, cannot hold the source's value")
        return stored(value, column.type)

    def _update(self, before: Values, after: Values) -> Step:
        changed = [n for n, value in enumerate(after) if value != before[n]]
        self._check_generated(changed)
        values = ",\n  ".join(f"{self._names[n]} = {self._constant(n, after[n])}" for n in changed)
        return Step(f"UPDATE {self._table}\nSET {values}\nWHERE {self._is(before)}", "update", str(self._stored))

    def _steps(self, key: Values, old: Counter[Values], new: Counter[Values]) -> list[Step]:
        subject = str(self._stored)
        has_key = all_of(self.pair.key_is(self.pair.target, key, self._names), self._filter)
        # Identical rows can be deleted only together. Those that belong are then put back.
        steps, kept = [], old.copy()
        for row in old - new:
            same = self._is(row)
            counts = [count_is(self._table, kept.total(), has_key), count_is(self._table, old[row], same)]
            condition = "\n  AND ".join([same, *counts * (old.total() > 1)])
            steps.append(Step(f"DELETE FROM {self._table}\nWHERE {condition}", "delete", subject))
            del kept[row]
        there = kept.total()
        for rows in batches((new - kept).elements(), _MOST_UNITED):
            steps.append(Step(self._insert(rows, count_is(self._table, there, has_key)), "insert", subject))
            there += len(rows)
        return steps

    def _insert(self, rows: list[Values], condition: str) -> str:
        """A row from the source gets the subscription's constants. One that the undo brings back has its own."""
        names = [column.name for column in self._columns[: len(rows[0])]]
        self._check_generated(range(len(names)))
        constants = {name: sql for name, sql in self.pair.request.constants.items() if name not in names}
        selects = []
        for row in rows:
            values = ", ".join([self._constants(row), *constants.values()])
            dummy = "SYSIBM.SYSDUMMY1" if values.isascii() else dialect(self.pair.target.db.platform).UNICODE_DUMMY
            selects.append(f"SELECT {values}\nFROM {dummy}\nWHERE {condition}")
        return f"INSERT INTO {self._table} ({identifiers([*names, *constants])})\n" + "\nUNION ALL\n".join(selects)

    def _check_generated(self, assigned: Iterable[int]) -> None:
        for n in assigned:
            if self._columns[n].generated == "ALWAYS":
                raise _Refused(f"{self._columns[n].name} is GENERATED ALWAYS")

    def _constant(self, n: int, value: Value) -> str:
        if isinstance(value, str) and len(self._bytes(n, value)) > LONGEST_VALUE:
            raise _Refused(f"{self._columns[n].name} is longer than the {LONGEST_VALUE} bytes that a script can hold")
        return constant(value, self._forms[n], self._columns[n].type)

    def _constants(self, row: Values) -> str:
        # A select list takes no NULL without a type.
        return ", ".join(
            f"CAST(NULL AS {self._columns[n].type})" if value is None else self._constant(n, value)
            for n, value in enumerate(row)
        )

    def _bytes(self, n: int, value: str) -> bytes:
        return bytes.fromhex(value) if self._forms[n].kind == "binary" else value.encode()

    def _is(self, row: Values) -> str:
        terms = []
        for n, (value, name, form) in enumerate(zip(row, self._names, self._forms, strict=False)):
            type = self._columns[n].type
            if isinstance(value, str) and type.name in LOBS:  # which = does not take
                known = md5(self._bytes(n, value), usedforsecurity=False).hexdigest().upper()
                terms.append(f"{long_hash(self.pair.target.db.platform, name, form)} = '{known}'")
                continue
            terms.append(f"{name} IS NULL" if value is None else f"{name} = {self._constant(n, value)}")
            if isinstance(value, str) and form.kind == "text" and not form.padded:  # = ignores trailing blanks
                terms.append(f"LENGTH({name}) - LENGTH(RTRIM({name})) = {len(value) - len(value.rstrip(' '))}")
            if isinstance(value, str) and type.bit:  # and pads bit data with blanks
                terms.append(f"LENGTH({name}) = {len(value) // 2}")
        return "\n  AND ".join(filter(None, [*terms, self._filter]))


def _repairable(pair: Pair) -> tuple[Table, queries.Origin, list[Column]]:
    target, reason = pair.target, pair.request.no_repair
    columns = [column for column in target.columns if column]
    if not target.query.origin or not target.table or len(set(columns)) < len(target.names):
        raise msg.NO_REPAIR.error(pair=pair.name, reason="the target must be plain columns of one table or view")
    if odd := [column.name for column in columns if kind_of(column.type) == "other"]:
        reason = f"the type of {odd[0]} has no constants that a statement could check"
    if reason:
        raise msg.NO_REPAIR.error(pair=pair.name, reason=reason)
    return target.table, target.query.origin, columns


def in_units(work: Iterable[list[Step]], rows: int) -> list[Step]:
    """With a COMMIT after every so many keys."""
    return [step for unit in batches(work, rows) for steps in (*unit, [COMMIT]) for step in steps]
