"""A table that is repaired: its rows as it stores them, and the statements that change one.

Each statement names every value that it expects, so it leaves alone a row that has changed since it was read.
"""

from collections.abc import Iterable, Sequence
from functools import cached_property
from hashlib import md5

from asnutil.compare import queries
from asnutil.compare.checksums import long_hash
from asnutil.compare.pairs import Pair, all_of
from asnutil.compare.requests import QuerySide, Request
from asnutil.compare.workers import Worker
from asnutil.db2 import ddl
from asnutil.db2.dialect import dialect
from asnutil.db2.model import LOBS, Column, ForeignKey, Table
from asnutil.db2.plan import count_is
from asnutil.db2.sql import identifier, identifiers, qualified, where_clause
from asnutil.db2.values import Value, Values, constant, form_of, kind_of, plain
from asnutil.messages import repair as msg

LONGEST_VALUE = 16_000  # bytes: its constant must be one VARCHAR, whatever the code page


class Unrepairable(Exception):
    """One key is left as it is, for this reason."""


def reader(db: Worker, table: Table, names: Sequence[str], key: Sequence[int], condition: str = "") -> Pair:
    """A table against itself, which reads each column in its own form."""
    query = queries.of_table(table.key, names, condition, [n + 1 for n in key])
    place = QuerySide(db.name, query, table)
    return Pair(Request(str(table), place, place), db, db)


class RepairTarget:
    """A stored row has all of `columns`. One that comes from the source has only the first `width`, the compared."""

    def __init__(self, pair: Pair) -> None:
        self.pair, self.db = pair, pair.target.db
        self.table, origin, compared = _repairable(pair)
        self.table_key = self.table.key
        self.width = len(compared)
        self.uncompared = [column for column in self.table.columns.values() if column not in compared]
        # The undo of a DELETE needs the whole row, but for what Db2 works out again. An identity would be another.
        needed = [column for column in self.uncompared if column.generated != "ALWAYS" or column.identity]
        self.lost = [column for column in needed if column.generated == "ALWAYS" or kind_of(column.type) == "other"]
        self.columns = compared + [column for column in needed if column not in self.lost]
        self.positions = {column.name: n for n, column in enumerate(self.columns)}
        self.filtered_by = origin.condition_names
        self._filter = origin.condition and f"({origin.condition})"
        self._forms = [form_of(column.type) for column in self.columns]
        self._name, self._names = ddl.name(self.table), [identifier(column.name) for column in self.columns]

    @property
    def may_repeat_rows(self) -> bool:
        return not any(index.unique for index in self.table.indexes)

    @cached_property
    def whole(self) -> Pair:
        return reader(self.db, self.table, list(self.positions), self.pair.key, self._filter)

    @cached_property
    def cascades(self) -> list[ForeignKey]:
        """Those by which a DELETE may delete or change other rows. Which table a view stands for is not known."""
        acting = [key for key in self.db.catalog.foreign_keys if key.enforced and key.delete_rule not in ("A", "R")]
        return [key for key in acting if key.parent == self.table_key or self.table.kind != "T"]

    def can_check(self, key: ForeignKey) -> bool:
        """Whether a row's values tell which children it has."""
        known = bool(key.parent_columns) and self.positions.keys() >= set(key.parent_columns)
        return known and key.parent == self.table_key

    def compared(self, row: Values) -> Values:
        return tuple(plain(form)(value) for form, value in zip(self.pair.forms, row, strict=False))

    # Statements

    def update(self, before: Values, after: Values, conditions: Iterable[str]) -> str:
        changed = [n for n in range(self.width) if after[n] != before[n]]
        self._check_generated(changed)
        values = ",\n  ".join(f"{self._names[n]} = {self._constant(n, after[n])}" for n in changed)
        return f"UPDATE {self._name}\nSET {values}\n{where_clause(self._is(before[: self.width]), *conditions)}"

    def delete(self, row: Values, conditions: Iterable[str]) -> str:
        childless = [self._has_no_children(row, key) for key in self.cascades if self.can_check(key)]
        return f"DELETE FROM {self._name}\n{where_clause(self._is(row), *childless, *conditions)}"

    def insert(self, rows: Sequence[Values], conditions: Sequence[str]) -> str:
        """A row from the source gets the subscription's constants. One that the undo brings back has its own."""
        names = [column.name for column in self.columns[: len(rows[0])]]
        self._check_generated(range(len(names)))
        constants = {name: sql for name, sql in self.pair.request.constants.items() if name not in names}
        selects = []
        for row in rows:
            values = ", ".join([*(self._selected(n, value) for n, value in enumerate(row)), *constants.values()])
            dummy = "SYSIBM.SYSDUMMY1" if values.isascii() else dialect(self.db.platform).UNICODE_DUMMY
            selects.append(f"SELECT {values}\nFROM {dummy}\n{where_clause(*conditions)}")
        return f"INSERT INTO {self._name} ({identifiers([*names, *constants])})\n" + "\nUNION ALL\n".join(selects)

    # Conditions

    def has_under_key(self, key: Values, count: int) -> str:
        return count_is(self._name, count, all_of(self.pair.key_is(self.pair.target, key, self._names), self._filter))

    def has_copies(self, row: Values, count: int) -> str:
        return count_is(self._name, count, self._is(row))

    def _has_no_children(self, row: Values, key: ForeignKey) -> str:
        """Not correlated: z/OS lets a DELETE read such a table only if that is done first (-536)."""
        parts = [self.positions[name] for name in key.parent_columns]
        if any(n >= len(row) or row[n] is None for n in parts):
            return ""
        values = [self._constant(n, row[n]) for n in parts]
        terms = [f"{identifier(name)} = {value}" for name, value in zip(key.columns, values, strict=True)]
        if key.child == key.parent:  # a row may be its own parent
            itself = [f"{self._names[n]} = {value}" for n, value in zip(parts, values, strict=True)]
            nulls = [f"{self._names[n]} IS NOT NULL" for n in parts if self.columns[n].nullable]
            terms.append(f"NOT ({all_of(*itself, *nulls)})")
        return count_is(qualified(*key.child), 0, *terms)

    def _is(self, row: Values) -> str:
        terms = [term for n, value in enumerate(row) for term in self._holds(n, value)]
        return "\n  AND ".join(filter(None, [*terms, self._filter]))

    def _holds(self, n: int, value: Value) -> list[str]:
        name, form, type = self._names[n], self._forms[n], self.columns[n].type
        if value is None:
            return [f"{name} IS NULL"]
        if isinstance(value, str) and type.name in LOBS:  # which = does not take
            known = md5(self._bytes(n, value), usedforsecurity=False).hexdigest().upper()
            return [f"{long_hash(self.db.platform, name, form)} = '{known}'"]
        terms = [f"{name} = {self._constant(n, value)}"]
        if isinstance(value, str) and form.kind == "text" and not form.padded:  # = ignores trailing blanks
            terms.append(f"LENGTH({name}) - LENGTH(RTRIM({name})) = {len(value) - len(value.rstrip(' '))}")
        if isinstance(value, str) and type.bit:  # and pads bit data with blanks
            terms.append(f"LENGTH({name}) = {len(value) // 2}")
        return terms

    # Values

    def _check_generated(self, assigned: Iterable[int]) -> None:
        for n in assigned:
            if self.columns[n].generated == "ALWAYS":
                raise Unrepairable(f"{self.columns[n].name} is GENERATED ALWAYS")

    def _constant(self, n: int, value: Value) -> str:
        column = self.columns[n]
        if isinstance(value, str) and len(self._bytes(n, value)) > LONGEST_VALUE:
            raise Unrepairable(f"{column.name} is longer than the {LONGEST_VALUE} bytes that a script can hold")
        return constant(value, self._forms[n], column.type)

    def _selected(self, n: int, value: Value) -> str:
        """A select list takes no NULL without a type."""
        return f"CAST(NULL AS {self.columns[n].type})" if value is None else self._constant(n, value)

    def _bytes(self, n: int, value: str) -> bytes:
        return bytes.fromhex(value) if self._forms[n].kind == "binary" else value.encode()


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
