"""INSERT, UPDATE and DELETE, translated for SQLite. Every value goes through the checks of its column."""

from collections.abc import Sequence

from asnutil.db2.model import Column, DataType
from asnutil.sandbox.errors import Rejected
from asnutil.sandbox.objects import Relation
from asnutil.sandbox.sql.expr import BIGINT, NULL, Expr
from asnutil.sandbox.sql.queries import Queries, stored_columns
from asnutil.sandbox.storage import ROW_ID, stored_name, table_name
from asnutil.sandbox.subsystem import Subsystem

_DEFAULT = Expr("", DataType("DEFAULT"))


class Changes(Queries):
    def change(self) -> tuple[Relation, str]:
        """The table that the statement changes, and SQLite's statement: a SELECT, if it gives rows to replace."""
        verb = self.expect("INSERT INTO", "UPDATE", "DELETE FROM")
        target = self.subsystem.ready_for_rows(self.relation(self.qualified()))
        if verb == "INSERT INTO":
            sql = f"INSERT INTO {table_name(target.key)} {self._insert(target)}"
        else:
            self.scopes.append([])
            self.expose(target.key, stored_columns(target), "t0")
            table = f"{table_name(target.key)} AS t0"
            sql = self._update(target, table) if verb == "UPDATE" else self._delete(table)
        self.finish()
        return target, sql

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
        if len(columns) != len(row):
            raise Rejected(-117, f"there are {len(row)} values for {len(columns)} columns")
        assigned = {}
        for column, value in zip(columns, row, strict=True):
            if value is _DEFAULT:
                value = default(self.subsystem, target, column)
            elif column.generated == "ALWAYS":
                raise Rejected(-798, f"the column {column.name} is GENERATED ALWAYS, and takes no value")
            assigned[stored_name(column.name)] = self.context.assign(value, column).sql
        return assigned

    def _insert(self, target: Relation) -> str:
        every = target.table.columns
        columns = self._columns(target, [] if self.at_query() else self.names()) or list(every.values())
        given = frozenset(column.name for column in columns)
        others = [column for column in every.values() if column.name not in given]
        known, key = self.subsystem.defaults, (target.key, given)
        if key not in known:
            known[key] = list(self._assigned(target, others, [_DEFAULT] * len(others)).values())

        def values(row: Sequence[Expr]) -> str:
            return ", ".join([*self._assigned(target, columns, row).values(), *known[key]])

        names = ", ".join(stored_name(column.name) for column in columns + others)
        if self.take("VALUES"):
            return f"({names}) VALUES " + ", ".join(f"({values(row)})" for row in self.listed(self._row))
        items, source = self.subquery()
        return f"({names}) SELECT {values(items)} {source}"

    def _has_subquery(self) -> bool:
        """SQLite goes row by row, so a subquery could see rows that the statement has changed."""
        return any(token.text == "SELECT" for token in self.tokens)

    def _delete(self, table: str) -> str:
        where = self.where()
        if self._has_subquery():
            where = f" WHERE {ROW_ID} IN (SELECT t0.{ROW_ID} FROM {table}{where})"
        return f"DELETE FROM {table}{where}"

    def _update(self, target: Relation, table: str) -> str:
        self.expect("SET")
        names: list[str] = []
        row: list[Expr] = []

        def assignment() -> None:
            these = self.names() or [self.qualified()[1]]
            self.expect("=")
            names.extend(these)
            row.extend(self._sum().parts if len(these) > 1 and self.at_query() else self._row())

        self.listed(assignment)
        every = target.table.columns
        stamps = [name for name, c in every.items() if c.generated and c.type.name == "TIMESTAMP" and name not in names]
        assigned = self._assigned(target, self._columns(target, names + stamps), row + [_DEFAULT] * len(stamps))
        keys = {name for each in target.indexes if each.definition.unique for name in each.definition.columns}
        if keys.isdisjoint(names) and not self._has_subquery():  # row by row, K = K + 1 would meet the next key
            return f"UPDATE {table} SET {', '.join(map(' = '.join, assigned.items()))}{self.where()}"
        values = (assigned.get(name, f"t0.{name}") for name in map(stored_name, every))
        return f"SELECT t0.{ROW_ID}, {', '.join(values)} FROM {table}{self.where()}"


def default(subsystem: Subsystem, relation: Relation, column: Column) -> Expr:
    context, key, identity = subsystem.context, relation.key, relation.identity
    if column.generated and column.type.name == "TIMESTAMP":  # a row change timestamp
        return Queries(subsystem, "CURRENT TIMESTAMP").value()
    if column.generated and column.type.name == "ROWID":
        return Expr("randomblob(17)", column.type)
    if column.generated:
        return context.call(lambda: subsystem.next_identity(key, *identity), BIGINT, volatile=True)
    return NULL if column.default is None else Queries(subsystem, column.default).value()
