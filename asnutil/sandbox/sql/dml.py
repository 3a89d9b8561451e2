"""INSERT, UPDATE and DELETE, translated for SQLite. Every value goes through the checks of its column."""

import sqlite3
from collections.abc import Sequence
from typing import Literal, NamedTuple

from asnutil.db2.database import Record
from asnutil.db2.model import Column, DataType, Name
from asnutil.sandbox import log, storage
from asnutil.sandbox.errors import Rejected
from asnutil.sandbox.objects import Relation
from asnutil.sandbox.sql import integrity
from asnutil.sandbox.sql.generated import computed, default, on_update
from asnutil.sandbox.sql.queries import Queries, stored_columns
from asnutil.sandbox.sql.typed_sql import Expr
from asnutil.sandbox.storage import ROW_ID, stored_name, table_name
from asnutil.sandbox.subsystem import Subsystem

_DEFAULT = Expr("", DataType("DEFAULT"))


class TranslatedChange(NamedTuple):
    target: Name
    sql: str
    # What the SQL returns: the watched columns of each row that it changed, or whole rows to be put in place.
    returns: Literal["", "inserted", "deleted", "replacements"] = ""
    watched: Sequence[str] = ()  # the columns at either end of a foreign key


def complete(subsystem: Subsystem, change: TranslatedChange, cursor: sqlite3.Cursor) -> int:
    """Do what remains once the change's SQL has been started, and give the number of rows that it affected."""
    if not change.returns:
        return cursor.rowcount
    relation, rows = subsystem.existing(change.target), cursor.fetchall()
    if change.returns == "replacements":
        _replace(subsystem, relation, rows, change.watched)
        return len(rows)
    records = [dict(zip(change.watched, row, strict=True)) for row in rows]
    if change.returns == "inserted":
        integrity.inserted(subsystem, relation, records)
    else:
        with log.by_delete_rules(subsystem.sqlite):
            integrity.deleted(subsystem, relation, records)
    return len(rows)


def _replace(subsystem: Subsystem, relation: Relation, rows: list[tuple[object, ...]], watched: Sequence[str]) -> None:
    sqlite = subsystem.sqlite

    def watched_values() -> list[Record]:
        sql = f"SELECT {', '.join(map(stored_name, watched))} FROM {table_name(relation.key)} WHERE {ROW_ID} = ?"
        return [dict(zip(watched, sqlite.execute(sql, row[:1]).fetchall()[0], strict=True)) for row in rows]

    old = watched_values() if watched else []
    logged = log.newest(sqlite)
    storage.replace(sqlite, relation.table, rows)
    log.join_updates(sqlite, relation, logged)
    if watched:
        integrity.updated(subsystem, relation, old, watched_values())


class Changes(Queries):
    def change(self) -> TranslatedChange:
        verb = self.expect("INSERT INTO", "UPDATE", "DELETE FROM")
        target = self.subsystem.ready_for_rows(self.relation(self.qualified()))
        watched = integrity.watched_columns(self.subsystem, target)
        if verb == "INSERT INTO":
            change = self._insert(target, watched)
        else:
            self.scopes.append([])
            self.expose(target.key, stored_columns(target), "t0")
            change = self._update(target, watched) if verb == "UPDATE" else self._delete(target, watched)
        self.finish()
        return change

    def _columns(self, target: Relation, names: Sequence[str]) -> list[Column]:
        for name in names:
            if name not in target.table.columns:
                raise Rejected(-206, f"{name} is not a column of {target.table}")
        if len(set(names)) < len(names):
            raise Rejected(-121, "a column is assigned more than once", "42701")
        return [target.table.columns[name] for name in names]

    def _item(self) -> Expr:
        return _DEFAULT if self.take("DEFAULT") else self.value()

    def _row(self) -> list[Expr]:
        start = self.at
        if self.next.text == "(" and not self.at_query():
            row = self.enclosed(lambda: self.listed(self._item))
            if len(row) > 1:
                return row
            self.at = start  # the parentheses are those of an expression
            if row == [_DEFAULT]:
                return [self.enclosed(self._item)]
        return [self._item()]

    def _assigned(self, target: Relation, columns: Sequence[Column], row: Sequence[Expr]) -> dict[str, str]:
        """SQLite's text for the value of each column."""
        if len(columns) != len(row):
            raise Rejected(-117, f"there are {len(row)} values for {len(columns)} columns")
        assigned = {}
        for column, value in zip(columns, row, strict=True):
            if value is not _DEFAULT and column.generated == "ALWAYS":
                raise Rejected(-798, f"the column {column.name} is GENERATED ALWAYS, and takes no value")
            if column.name in target.expressions:
                assigned[column.name] = "NULL"  # until the row's other values are known
            else:
                given = default(self.subsystem, target, column) if value is _DEFAULT else value
                assigned[column.name] = self.context.assign(given, column).sql
        return assigned

    def _insert(self, target: Relation, watched: Sequence[str]) -> TranslatedChange:
        every = target.table.columns
        columns = self._columns(target, [] if self.at_query() else self.names()) or list(every.values())
        given = frozenset(column.name for column in columns)
        others = [column for column in every.values() if column.name not in given]
        known, key = self.subsystem.defaults, (target.key, given)
        if key not in known:
            known[key] = list(self._assigned(target, others, [_DEFAULT] * len(others)).values())

        def values(row: Sequence[Expr]) -> str:
            return ", ".join([*self._assigned(target, columns, row).values(), *known[key]])

        def next_row() -> str:
            self.drawn.clear()
            return f"({values(self._row())})"

        if self.take("VALUES"):
            rows = "VALUES " + ", ".join(self.listed(next_row))
        else:
            items, source = self.subquery()
            rows = f"SELECT {values(items)} {source}"
        names = [column.name for column in columns + others]
        into = f"INSERT INTO {table_name(target.key)} ({', '.join(map(stored_name, names))})"
        sql = f"{into} {self._with_computed(target, names, rows)}"
        if target.foreign_keys and watched:
            return TranslatedChange(target.key, sql + _returning(watched), "inserted", watched)
        return TranslatedChange(target.key, sql)

    def _with_computed(self, target: Relation, names: Sequence[str], rows: str) -> str:
        """The same rows, with the values of the columns that are generated from the others."""
        if not target.expressions:
            return rows
        values = computed(self.subsystem, target)
        items = ", ".join(values.get(name, f"t0.{stored_name(name)}") for name in names)
        # MATERIALIZED, so that a value is drawn once however many expressions use it.
        return f"WITH t0 ({', '.join(map(stored_name, names))}) AS MATERIALIZED ({rows}) SELECT {items} FROM t0"

    def _has_subquery(self) -> bool:
        """SQLite goes row by row, so a subquery could see rows that the statement has changed."""
        return "SELECT" in self.texts

    def _delete(self, target: Relation, watched: Sequence[str]) -> TranslatedChange:
        table, where = f"{table_name(target.key)} AS t0", self.where()
        if self._has_subquery():
            where = f" WHERE {ROW_ID} IN (SELECT t0.{ROW_ID} FROM {table}{where})"
        if watched:
            return TranslatedChange(target.key, f"DELETE FROM {table}{where}{_returning(watched)}", "deleted", watched)
        return TranslatedChange(target.key, f"DELETE FROM {table}{where}")

    def _assignments(self) -> tuple[list[str], list[Expr]]:
        names: list[str] = []
        row: list[Expr] = []

        def assignment() -> None:
            these = self.names() or [self.qualified()[1]]
            self.expect("=")
            names.extend(these)
            row.extend(self._sum().parts if len(these) > 1 and self.at_query() else self._row())

        self.expect("SET")
        self.listed(assignment)
        return names, row

    def _update(self, target: Relation, watched: Sequence[str]) -> TranslatedChange:
        names, row = self._assignments()
        stamps = [name for name in on_update(target) if name not in names]
        assigned = self._assigned(target, self._columns(target, names + stamps), row + [_DEFAULT] * len(stamps))
        table, where = f"{table_name(target.key)} AS t0", self.where()
        # Row by row, K = K + 1 would meet the next key. Foreign keys and expressions need whole rows.
        keys = {name for each in target.indexes if each.definition.unique for name in each.definition.columns}
        if keys.union(watched).isdisjoint(names) and not target.expressions and not self._has_subquery():
            settings = ", ".join(f"{stored_name(name)} = {value}" for name, value in assigned.items())
            return TranslatedChange(target.key, f"UPDATE {table} SET {settings}{where}")
        every = [ROW_ID, *target.table.columns]
        values = ", ".join(assigned.get(name, f"t0.{stored_name(name)}") for name in every)
        rows = self._with_computed(target, every, f"SELECT {values} FROM {table}{where}")
        return TranslatedChange(target.key, rows, "replacements", watched)


def _returning(names: Sequence[str]) -> str:
    return f" RETURNING {', '.join(map(stored_name, names))}"
