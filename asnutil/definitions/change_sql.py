"""The SQL for a change of a definition.

A runner may go on after a failed guard, so each statement repeats the conditions that it depends on.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any

from asnutil.control.letters import STOPPED_STATES
from asnutil.control.model import ApplyHalf, CaptureHalf
from asnutil.control.rows import Layout
from asnutil.control.state import Control
from asnutil.db2.database import Record
from asnutil.db2.plan import Edit, Step, count_is, guard
from asnutil.db2.script import wrapped
from asnutil.db2.sql import identifier, literal, literals, where_clause
from asnutil.definitions import inserts
from asnutil.definitions.differences import INCIDENTAL, Change, altered
from asnutil.definitions.kinds import HALVES, QUEUES, HalfKind

IS_STOPPED = f"STATE IN ({literals(STOPPED_STATES)})"
_TAKES_EFFECT = "A running engine keeps the old values until the subscription or queue is reinitialised or restarted."
_WHICH_TABLES = ("SOURCE_OWNER", "SOURCE_NAME", "TARGET_OWNER", "TARGET_NAME")
_ROWS_IN_A_STATEMENT = 50  # each names SYSDUMMY1, and z/OS allows a statement 225 tables


class Statements:
    """Of one change, in the engine that meets the conditions `identity`."""

    def __init__(self, change: Change, identity: Sequence[str]) -> None:
        self.change, self.control, self.kind = change, change.control, change.kind
        self.identity = identity
        self.table = self.control.name(self.kind.layout.table)
        self.name = change.name[0]
        self.key = dict(zip(self.kind.key_columns, change.name, strict=True))
        self.its_rows = _matching(self.key)
        self.old = self._row(self.kind.layout, change.old) if change.old else {}
        self.new = self._row(self.kind.layout, change.new) if change.new else {}

    def _row(self, layout: Layout[Any], record: Any) -> Record:
        present = self.control.tables[layout.table].columns
        row = layout.to_row(record)
        for column in row.keys() - present.keys():
            del row[column]
        return row

    def _guard(self, *conditions: str) -> Step:
        return guard(self.control.db.server, conditions)

    def _where(self, *conditions: str) -> str:
        return where_clause(*conditions, *self.identity)

    def _has_row(self, *conditions: str) -> str:
        return f"EXISTS (SELECT 1 FROM {self.table}\n    WHERE " + _all([*self.its_rows, *conditions]) + ")"

    @property
    def _altered(self) -> Record:
        values = altered(self.kind.layout, self.change.old, self.change.new, ["STATE_TIME"])
        return {column: value for column, value in values.items() if column in self.new}

    @property
    def _row_as_planned(self) -> list[str]:
        """What the old row must still hold."""
        stopped = [IS_STOPPED] if self.change.dropped and isinstance(self.kind, HalfKind) else []
        if self.change.new:
            return [*stopped, *_matching({column: self.old.get(column) for column in self._altered})]
        # An undo deletes only the very definition that its script made.
        same = self.old.keys() - INCIDENTAL - self.key.keys() if self.change.undoes else _WHICH_TABLES
        return [*stopped, *_matching({column: value for column, value in self.old.items() if column in same})]

    def as_planned(self) -> str:
        """A condition: the change has not been made, and can be."""
        if not self.change.old:
            return count_is(self.table, 0, *self.its_rows)
        return self._has_row(*self._row_as_planned)

    def has_its_queue(self) -> str:
        """A condition for a half of a subscription."""
        return self._on_the_queue(QUEUES[self.control.side].layout, 1)

    def _on_the_queue(self, layout: Layout[Any], count: int) -> str:
        queue = self.kind.queue_of(self.change.new or self.change.old)
        return _count_on_queue(self.control.name(layout.table), self.control.side.queue, queue, count)

    def drop(self) -> Iterator[Step]:
        conditions = list(self.change.conditions)
        edit = Edit(self.table, self.name, self.old, None)
        if isinstance(self.kind, HalfKind):
            conditions.append(self.as_planned())
            yield self._delete_columns(self.kind, self.change.old.columns, conditions)
            # If it had columns, they have gone only if all the conditions held.
            no_columns = f"NOT EXISTS (SELECT 1 FROM {self.control.name(self.kind.columns.table)}\n    WHERE "
            held = [IS_STOPPED, no_columns + _all(self.its_rows) + ")"] if self.change.old.columns else conditions
            where = self._where(*self.its_rows, *held)
        else:
            unused = self._on_the_queue(HALVES[self.control.side].layout, 0)
            yield self._guard(self.as_planned(), unused)
            where = self._where(*self.its_rows, *self._row_as_planned, unused)
        sql = f"DELETE FROM {self.table}\n{where}"
        yield Step(sql, f"drop {self.kind.noun}", self.name, edits=[edit], must_change=True)

    def create(self) -> Iterator[Step]:
        conditions = list(self.change.conditions)
        if isinstance(self.kind, HalfKind):
            conditions.append(self.has_its_queue())
            if self.change.over_strays:
                yield self._delete_columns(self.kind, (), [self.as_planned()])
        insert = inserts.of_one(self.table, self.control.tables[self.kind.layout.table], self.new)
        sql = f"{insert}\n{self._where(*conditions)}"
        edit = Edit(self.table, self.name, None, self.new)
        yield Step(sql, f"create {self.kind.noun}", self._subject, self.change.hazards, [edit], must_change=True)

    def create_columns(self) -> Iterator[Step]:
        if isinstance(self.kind, HalfKind):
            ours = self._has_row(*_matching({column: self.new[column] for column in _WHICH_TABLES}))
            yield from self._insert_columns(self.kind, self.change.new.columns, 0, [ours])

    def alter(self) -> Iterator[Step]:
        """The columns come first, while the row still shows that the change has not been made."""
        conditions = [*self.change.conditions, self.as_planned()]
        yield self._guard(*conditions)
        if isinstance(self.kind, HalfKind):
            for n, step in enumerate(self._alter_columns(self.kind, conditions)):
                yield step if n else step._replace(action=f"replace {self.kind.columns_noun}", subject=self.name)
        if values := self._altered:
            where = self._where(*self.its_rows, *self._row_as_planned, *self.change.conditions)
            edit = Edit(self.table, self.name, self.old, values)
            subject, hazards = f"{self.name}: {', '.join(values)}", (_TAKES_EFFECT, *self.change.hazards)
            sql = f"{_update(self.table, values)}\n{where}"
            yield Step(sql, f"alter {self.kind.noun}", subject, hazards, [edit], must_change=True)

    def _alter_columns(self, kind: HalfKind, conditions: Sequence[str]) -> Iterator[Step]:
        table, named_by = self.control.name(kind.columns.table), kind.columns.column(kind.column_key)
        olds, news = kind.columns_by_name(self.change.old), kind.columns_by_name(self.change.new)
        for name, old in olds.items():
            old_row = self._row(kind.columns, old)
            if name not in news:
                one = _matching({named_by: name})
                yield self._delete_columns(kind, [old], [*one, *conditions])._replace(must_change=True)
            elif values := altered(kind.columns, old, news[name]):
                one = _matching({named_by: name, **{column: old_row.get(column) for column in values}})
                edit = Edit(table, f"{self.name} {name}", old_row, values)
                sql = f"{_update(table, values)}\n{self._where(*self.its_rows, *one, *conditions)}"
                yield Step(sql, edits=[edit], must_change=True)
        added = [column for name, column in news.items() if name not in olds]
        yield from self._insert_columns(kind, added, len(news) - len(added), conditions)

    def _delete_columns(self, kind: HalfKind, columns: Iterable[Any], conditions: Sequence[str]) -> Step:
        table = self.control.name(kind.columns.table)
        edits = (Edit(table, self.name, kind.columns.to_row(column), None) for column in columns)
        return Step(f"DELETE FROM {table}\n{self._where(*self.its_rows, *conditions)}", edits=edits)

    def _insert_columns(
        self, kind: HalfKind, columns: Sequence[Any], count: int, conditions: Sequence[str]
    ) -> Iterator[Step]:
        """`count` are there already."""
        table = self.control.name(kind.columns.table)
        for at in range(0, len(columns), _ROWS_IN_A_STATEMENT):
            chosen = columns[at : at + _ROWS_IN_A_STATEMENT]
            given = inserts.values_by_column(self.control.tables[kind.columns.table], kind.columns.to_columns(chosen))
            so_far = [count_is(table, count + at, *self.its_rows)] if count + at else []
            sql = f"{inserts.of_many(table, self.key, given)}\n{self._where(*conditions, *so_far)}"
            edits = (Edit(table, self.name, None, kind.columns.to_row(column)) for column in chosen)
            yield Step(sql, edits=edits, must_change=True)

    @property
    def _subject(self) -> str:
        if not isinstance(self.kind, HalfKind):
            return self.name
        half = self.change.new
        return f"{self.name}: " + " to ".join(f"{owner}.{name}" for owner, name in (half.source, half.target) if name)


def is_stopped(control: Control, half: CaptureHalf | ApplyHalf) -> str:
    """A condition for a change that a started subscription would not follow."""
    kind = HALVES[control.side]
    its_row = _matching(dict(zip(kind.key_columns, kind.name_of(half), strict=True)))
    return count_is(control.name(kind.layout.table), 1, *its_row, IS_STOPPED)


def _matching(values: Record) -> list[str]:
    return [_equals(column, value) for column, value in values.items()]


@lru_cache(2**10, typed=True)
def _equals(column: str, value: object) -> str:
    """The model reads an empty string as null, so null stands for both."""
    name = identifier(column)
    if value is None:
        return f"COALESCE(LENGTH({name}), 0) = 0"
    return f"{name} = {literal(value)}"


@lru_cache(256)
def _count_on_queue(table: str, column: str, queue: str, count: int) -> str:
    return in_short_lines(count_is(table, count, _equals(column, queue)))


def in_short_lines(condition: str) -> str:
    """One that many statements repeat is folded once, and not for each of them."""
    return "\n  ".join(wrapped(f"    AND {condition}", "luw")).removeprefix("    AND ").removesuffix(";")


def _all(conditions: Iterable[str]) -> str:
    return "\n    AND ".join(conditions)


def _update(table: str, values: Record) -> str:
    return f"UPDATE {table} SET " + ", ".join(f"{identifier(c)} = {literal(value)}" for c, value in values.items())
