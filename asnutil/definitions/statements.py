"""The SQL for a change of a definition.

A runner may go on after a failed guard, so each statement repeats the conditions that it depends on.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any

from asnutil.control.letters import STOPPED_STATES
from asnutil.control.rows import Layout
from asnutil.db2.database import Record
from asnutil.db2.plan import Edit, Step, count_is, guard
from asnutil.db2.sql import identifier, literal, literals
from asnutil.definitions.differences import INCIDENTAL, Change, altered
from asnutil.definitions.kinds import HALVES, QUEUES, HalfKind
from asnutil.zos.cards import WIDTH

IS_STOPPED = f"STATE IN ({literals(STOPPED_STATES)})"
_TAKES_EFFECT = "A running engine keeps the old values until the subscription or queue is reinitialised or restarted."
_WHICH_TABLES = ("SOURCE_OWNER", "SOURCE_NAME", "TARGET_OWNER", "TARGET_NAME")
_ROWS_IN_A_STATEMENT = 50  # each names SYSDUMMY1, and z/OS allows a statement 225 tables
_literal = lru_cache(2**10, typed=True)(literal)
_identifier = lru_cache(2**10)(identifier)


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
        return {column: value for column, value in layout.to_row(record).items() if column in present}

    def _guard(self, *conditions: str) -> Step:
        return guard(self.control.db.server, conditions)

    def _where(self, *conditions: str) -> str:
        return "WHERE " + "\n  AND ".join([*conditions, *self.identity])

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
        return count_is(self.control.name(layout.table), count, *_matching({self.control.side.queue: queue}))

    def drop(self) -> Iterator[Step]:
        conditions = list(self.change.conditions)
        edit = Edit(self.table, self.name, self.old, None)
        if isinstance(self.kind, HalfKind):
            conditions.append(self.as_planned())
            yield self._guard(*conditions)
            yield self._delete_columns(self.kind, self.change.old.columns, conditions)
            # The columns have gone only if all the conditions held.
            no_columns = count_is(self.control.name(self.kind.columns.table), 0, *self.its_rows)
            where = self._where(*self.its_rows, IS_STOPPED, no_columns)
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
        given = self._to_insert(self.kind.layout, self.new)
        values = _filled("SELECT ", given.values())
        sql = f"{_insert_into(self.table, tuple(given))}\n{values}\nFROM SYSIBM.SYSDUMMY1\n{self._where(*conditions)}"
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
        edits = [Edit(table, self.name, kind.columns.to_row(column), None) for column in columns]
        return Step(f"DELETE FROM {table}\n{self._where(*self.its_rows, *conditions)}", edits=edits)

    def _insert_columns(
        self, kind: HalfKind, columns: Iterable[Any], count: int, conditions: Sequence[str]
    ) -> Iterator[Step]:
        """`count` are there already. The rows come from a UNION, because z/OS has no VALUES with several."""
        table = self.control.name(kind.columns.table)
        alike: dict[tuple[str, ...], list[tuple[Record, Record]]] = defaultdict(list)
        for row in map(kind.columns.to_row, columns):
            given = self._to_insert(kind.columns, row)
            alike[tuple(given)].append((row, given))
        for names, rows in alike.items():
            for at in range(0, len(rows), _ROWS_IN_A_STATEMENT):
                chosen = rows[at : at + _ROWS_IN_A_STATEMENT]
                values = [self._typed(kind.columns, chosen[0][1]), *(given.values() for _, given in chosen[1:])]
                selects = [f"  SELECT {', '.join(of_a_row)}\n    FROM SYSIBM.SYSDUMMY1" for of_a_row in values]
                lines = [
                    _insert_into(table, (*self.key, *names)),
                    f"SELECT {', '.join(map(_literal, self.key.values()))}, C.* FROM (",
                    " UNION ALL\n".join(selects),
                    _filled(") AS C (", map(_identifier, names)) + ")",
                    self._where(*conditions, *([count_is(table, count, *self.its_rows)] if count else [])),
                ]
                count += len(chosen)
                edits = [Edit(table, self.name, None, row) for row, _ in chosen]
                yield Step("\n".join(lines), edits=edits, must_change=True)

    def _typed(self, layout: Layout[Any], given: dict[str, str]) -> Iterable[str]:
        """For the first row of a UNION, so that no name is padded to the length of another."""
        present = self.control.tables[layout.table].columns
        for name, sql in given.items():
            room = present[name].type
            is_cast = room.name == "VARCHAR" and not room.bit and len(sql.encode()) <= room.length
            yield f"CAST({sql} AS {room})" if is_cast else sql

    def _to_insert(self, layout: Layout[Any], row: Record) -> dict[str, str]:
        """Each value as SQL. A null is named only where the column would get a default in its place."""
        present, given = self.control.tables[layout.table].columns, {}
        for name, value in row.items():
            column = present.get(name)
            if column is None:
                continue
            if value is not None:
                given[name] = _literal(value)
            elif column.nullable and column.default:
                given[name] = f"CAST(NULL AS {column.type})"
            elif not column.nullable and not column.default:
                given[name] = "''"
        return given

    @property
    def _subject(self) -> str:
        if not isinstance(self.kind, HalfKind):
            return self.name
        half = self.change.new
        return f"{self.name}: " + " to ".join(f"{owner}.{name}" for owner, name in (half.source, half.target) if name)


def _matching(values: Record) -> list[str]:
    return [_equals(column, value) for column, value in values.items()]


@lru_cache(2**10, typed=True)
def _equals(column: str, value: object) -> str:
    """The model reads an empty string as null, so null stands for both."""
    name = _identifier(column)
    if value is None:
        return f"COALESCE(LENGTH({name}), 0) = 0"
    return f"{name} = {_literal(value)}"


def _all(conditions: Iterable[str]) -> str:
    return "\n    AND ".join(conditions)


def _update(table: str, values: Record) -> str:
    return f"UPDATE {table} SET " + ", ".join(f"{identifier(c)} = {literal(value)}" for c, value in values.items())


@lru_cache(256)
def _insert_into(table: str, columns: tuple[str, ...]) -> str:
    return _filled(f"INSERT INTO {table} (", map(identifier, columns)) + ")"


def _filled(start: str, items: Iterable[str]) -> str:
    """A list in lines that fit a script, which then need no wrapping."""
    lines, line = [], start
    for item in items:
        if len(line) + len(item) >= WIDTH - 2:
            lines.append(line.rstrip())
            line = "  "
        line += item + ", "
    return "\n".join([*lines, line.removesuffix(", ")])
