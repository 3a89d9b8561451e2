"""The recovery log, as far as Q Capture needs it: committed changes to tables with DATA CAPTURE CHANGES.

SQLite's triggers write it, so it misses no way of changing a row, and a rollback takes its records away.
A position in the log is the moment of the record, as an LRSN is.
"""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from asnutil.db2.model import Name
from asnutil.sandbox.objects import Relation
from asnutil.sandbox.storage import stored_name, table_name

LAYOUT = """
CREATE TABLE log (number INTEGER PRIMARY KEY, schema, name, before, after, by_rule);
CREATE TABLE commits (position INTEGER PRIMARY KEY, began, first, last, authid, plan, origin);
"""
_IMAGES = {"INSERT": ("", "new"), "UPDATE": ("old", "new"), "DELETE": ("old", "")}
_COLUMNS_PER_CALL = 60  # a function of SQLite takes 127 arguments

Image = dict[str, Any]  # a row's values, by column


class Committer(NamedTuple):
    """Who made a transaction."""

    authid: str
    plan: str = ""
    origin: str = ""  # for Q Apply, the server that the changes came from


class Commit(NamedTuple):
    position: int
    began: int
    first: int  # the numbers of its changes
    last: int
    writer: Committer


class LoggedChange(NamedTuple):
    table: Name
    before: Image | None  # None for an insert
    after: Image | None  # None for a delete
    by_rule: bool = False  # a foreign key's delete rule made it
    columns: Sequence[str] = ()  # in the place of both, after an ALTER: those that the table has now


_encoder = json.JSONEncoder(separators=(",", ":"), default=lambda value: {"": value.hex()}, check_circular=False)
_decoder = json.JSONDecoder(object_hook=lambda found: bytes.fromhex(found[""]) if "" in found else found)
encode, decode = _encoder.encode, _decoder.decode  # JSON that can hold bytes


def attach(sqlite: sqlite3.Connection) -> None:
    sqlite.create_function("log_fields", -1, _fields, deterministic=True)


def _fields(*names_and_values: Any) -> str:
    return encode(dict(zip(names_and_values[::2], names_and_values[1::2], strict=True)))[1:-1]


# Writing


def watch(sqlite: sqlite3.Connection, relation: Relation) -> None:
    """From now on, log the table's changes if its definition says so."""
    unwatch(sqlite, relation.key)
    if not (relation.stored and relation.table.data_capture):
        return
    schema, name = map(_quoted, relation.key)
    for verb, (before, after) in _IMAGES.items():
        sqlite.execute(
            f"CREATE TRIGGER {table_name(relation.key, '.LOG.' + verb)} AFTER {verb} ON {table_name(relation.key)}"
            f" BEGIN INSERT INTO log (schema, name, before, after) VALUES ({schema}, {name},"
            f" {_image(relation, before)}, {_image(relation, after)}); END"
        )


def unwatch(sqlite: sqlite3.Connection, table: Name) -> None:
    for verb in _IMAGES:
        sqlite.execute(f"DROP TRIGGER IF EXISTS {table_name(table, '.LOG.' + verb)}")


def altered(sqlite: sqlite3.Connection, relation: Relation) -> None:
    if relation.table.data_capture:
        sqlite.execute(
            "INSERT INTO log (schema, name, after) VALUES (?, ?, ?)", (*relation.key, encode([*relation.table.columns]))
        )


def _quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def _image(relation: Relation, row: str) -> str:
    if not row:
        return "NULL"
    fields = [f"{_quoted(name)}, {row}.{stored_name(name)}" for name in relation.table.columns]
    groups = (fields[at : at + _COLUMNS_PER_CALL] for at in range(0, len(fields), _COLUMNS_PER_CALL))
    return "'{' || " + " || ',' || ".join(f"log_fields({', '.join(group)})" for group in groups) + " || '}'"


def newest(sqlite: sqlite3.Connection) -> int:
    return int(sqlite.execute("SELECT ifnull(max(number), 0) FROM log").fetchall()[0][0])


def join_updates(sqlite: sqlite3.Connection, relation: Relation, since: int) -> None:
    """An UPDATE that was done as deletes and then inserts is logged as updates.

    Where several rows change their keys, the two halves stay apart: row by row, K = K + 1 would meet the next key.
    """
    sql = "SELECT number, before, after FROM log WHERE number > ? AND schema = ? AND name = ?"
    records = sqlite.execute(sql, (since, *relation.key)).fetchall()
    deletes = [(number, before) for number, before, after in records if after is None]
    inserts = [(number, after) for number, before, after in records if before is None]
    keys = {name for each in relation.indexes if each.definition.unique for name in each.definition.columns}
    for (deleted, before), (inserted, after) in zip(deletes, inserts, strict=False):
        old, new = decode(before), decode(after)
        if len(deletes) == 1 or all(old[name] == new[name] for name in keys):
            sqlite.execute("UPDATE log SET before = ? WHERE number = ?", (before, inserted))
            sqlite.execute("DELETE FROM log WHERE number = ?", (deleted,))


@contextmanager
def by_delete_rules(sqlite: sqlite3.Connection) -> Iterator[None]:
    """Marks what the block logs, for IGNCASDEL and IGNSETNULL."""
    since = newest(sqlite)
    yield
    sqlite.execute("UPDATE log SET by_rule = 1 WHERE number > ?", (since,))


def commit(sqlite: sqlite3.Connection, began: int, now: int, writer: Committer) -> None:
    """Give the open transaction its commit record, if it has logged anything."""
    end, logged = _last_commit(sqlite)
    last = newest(sqlite)
    if last > logged:
        began = max(began, end + 1)
        record = (max(now, began + 1), began, logged + 1, last, *writer)
        sqlite.execute("INSERT INTO commits VALUES (?, ?, ?, ?, ?, ?, ?)", record)


def mark(sqlite: sqlite3.Connection, now: int) -> int:
    """An empty transaction. Every later commit lies beyond its position, even if the clock is set back."""
    end, last = _last_commit(sqlite)
    position = max(now, end + 1)
    sqlite.execute("INSERT INTO commits VALUES (?, ?, ?, ?, '', '', '')", (position, position, last + 1, last))
    return position


def _last_commit(sqlite: sqlite3.Connection) -> tuple[int, int]:
    """Its position, and the number of its last change."""
    found = sqlite.execute("SELECT position, last FROM commits ORDER BY position DESC LIMIT 1").fetchall()
    return found[0] if found else (0, 0)


# Reading


def end(sqlite: sqlite3.Connection) -> int:
    return int(sqlite.execute("SELECT ifnull(max(position), 0) FROM commits").fetchall()[0][0])


def commits(sqlite: sqlite3.Connection, after: int, limit: int) -> list[Commit]:
    rows = sqlite.execute("SELECT * FROM commits WHERE position > ? ORDER BY position LIMIT ?", (after, limit))
    return [Commit(position, began, first, last, Committer(*writer)) for position, began, first, last, *writer in rows]


def changes(sqlite: sqlite3.Connection, transaction: Commit) -> Iterator[LoggedChange]:
    sql = "SELECT schema, name, before, after, by_rule FROM log WHERE number BETWEEN ? AND ?"
    for schema, name, before, after, by_rule in sqlite.execute(sql, (transaction.first, transaction.last)):
        if after and after.startswith("["):
            yield LoggedChange((schema, name), None, None, columns=decode(after))
        else:
            yield LoggedChange((schema, name), before and decode(before), after and decode(after), bool(by_rule))
