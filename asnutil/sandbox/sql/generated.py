"""The values that Db2 gives a column: its default, the next of its identity, or that of its expression."""

import sqlite3

from asnutil.db2.model import Column
from asnutil.sandbox import counters
from asnutil.sandbox.errors import Rejected, unsupported
from asnutil.sandbox.objects import Relation
from asnutil.sandbox.sql.queries import Queries, stored_columns
from asnutil.sandbox.sql.typed_sql import NULL, Expr
from asnutil.sandbox.subsystem import Subsystem

# The columns of a temporal table. The sandbox keeps no history.
_TEMPORAL = {
    **dict.fromkeys(("ROW BEGIN", "ROW START", "TRANSACTION START ID"), "CURRENT TIMESTAMP - CURRENT TIMEZONE"),
    "ROW END": "'9999-12-30-00.00.00'",
}


def default(subsystem: Subsystem, relation: Relation, column: Column) -> Expr:
    if column.computed:
        raise unsupported(f"a change to {relation.table}, which was copied without the expression of {column.name},")
    if column.identity:
        return Queries(subsystem, "").next_value(counters.IDENTITY, relation.key)
    if column.generated and column.type.name == "ROWID":
        return Expr("randomblob(17)", column.type)
    if column.generated:  # a row change timestamp
        return Queries(subsystem, "CURRENT TIMESTAMP").value()
    return NULL if column.default is None else Queries(subsystem, column.default).value()


def on_update(relation: Relation) -> list[str]:
    """The columns that every UPDATE gives a new value."""
    columns = relation.table.columns.values()
    return [
        column.name for column in columns if column.computed or (column.generated and column.type.name == "TIMESTAMP")
    ]


def computed(subsystem: Subsystem, relation: Relation) -> dict[str, str]:
    """SQLite's text for each column that has an expression, in terms of the row t0."""
    found = {}
    for name, text in relation.expressions.items():
        reader = Queries(subsystem, _TEMPORAL.get(text, text))
        others = [column for column in stored_columns(relation) if column.name not in relation.expressions]
        reader.scopes.append([])
        reader.add_source(relation.key, others, "t0")
        found[name] = subsystem.context.assign(reader.value(), relation.table.columns[name]).sql
        reader.end()
    return found


def initial_value(subsystem: Subsystem, column: Column) -> object:
    """What existing rows get in a new column. Working it out also checks the default."""
    if column.default is None:
        return None
    try:
        sql = subsystem.context.assign(Queries(subsystem, column.default).value(), column).sql
        return subsystem.sqlite.execute(f"SELECT {sql}").fetchall()[0][0]
    except (Rejected, sqlite3.OperationalError):
        raise unsuitable_default(column) from None


def unsuitable_default(column: Column) -> Rejected:
    return Rejected(-574, f"the default {column.default:.40} does not suit {column.name}, which is {column.type}")
