"""Rows and indexes in SQLite. Its tables have no types, so a change of type or default rebuilds nothing."""

import re
import sqlite3
from collections.abc import Iterable, Sequence
from functools import cache

from asnutil.db2.model import Column, Index, Name, Table
from asnutil.sandbox.sql.typed_sql import Expr

ROW_ID = "_ROWID_"
OWNER = "OWNER_OBJECT"  # a hidden column of each catalog table: the object that a row describes


@cache
def stored_name(name: str) -> str:
    """SQLite ignores the case of names, and Db2 does not."""
    return '"' + re.sub(r"[a-z^]", r"^\g<0>", name).replace('"', '""') + '"'


def compared_name(column: Column) -> str:
    return Expr(stored_name(column.name), column.type).key


@cache
def table_name(name: Name, suffix: str = "") -> str:
    return stored_name(".".join(part.replace("\\", "\\\\").replace(".", "\\.") for part in name) + suffix)


def create_table(sqlite: sqlite3.Connection, key: Name, columns: Iterable[str]) -> None:
    sqlite.execute(f"CREATE TABLE {table_name(key)} ({', '.join(columns)})")


def insert(sqlite: sqlite3.Connection, key: Name, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> int:
    """Values that are already in their stored form."""
    names, markers = ", ".join(map(stored_name, columns)), ", ".join("?" * len(columns))
    return sqlite.executemany(f"INSERT INTO {table_name(key)} ({names}) VALUES ({markers})", rows).rowcount


def replace(sqlite: sqlite3.Connection, table: Table, rows: Sequence[Sequence[object]]) -> int:
    """Each row is a ROW_ID and the new value of every column."""
    key = table.schema, table.name
    sqlite.executemany(f"DELETE FROM {table_name(key)} WHERE {ROW_ID} = ?", (row[:1] for row in rows))
    return insert(sqlite, key, [ROW_ID, *table.columns], rows)


def create_index(sqlite: sqlite3.Connection, table: Table, schema: str, index: Index, nulls_distinct: bool) -> None:
    name, target = (schema, index.name), table_name((table.schema, table.name))
    columns = [table.columns[column] for column in index.columns]
    keys = (compared_name(c) + " DESC" * (c.name in index.descending) for c in columns)
    unique = "UNIQUE" if index.unique else ""
    sqlite.execute(f"CREATE {unique} INDEX {table_name(name, '.KEY')} ON {target} ({', '.join(keys)})")
    if index.unique and not nulls_distinct and any(column.nullable for column in columns):
        # In a unique key Db2 counts nulls as equal, and SQLite does not. No stored value is infinite.
        keys = (Expr(f"ifnull({stored_name(c.name)}, 9e999)", c.type).key for c in columns)
        nulls = " OR ".join(f"{stored_name(column.name)} IS NULL" for column in columns)
        sqlite.execute(
            f"CREATE UNIQUE INDEX {table_name(name, '.NULLS')} ON {target} ({', '.join(keys)}) WHERE {nulls}"
        )


def drop_index(sqlite: sqlite3.Connection, name: Name) -> None:
    for suffix in (".KEY", ".NULLS"):
        sqlite.execute(f"DROP INDEX IF EXISTS {table_name(name, suffix)}")
