"""The objects in one subsystem's file, and what the current unit of work has done to them."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import groupby
from typing import Any

from asnutil.db2.model import Name
from asnutil.sandbox import log, storage
from asnutil.sandbox.catalog import relation_rows
from asnutil.sandbox.errors import Rejected, unsupported
from asnutil.sandbox.objects import CatalogRow, Relation, Space, relation_from
from asnutil.sandbox.sql.context import Context
from asnutil.sandbox.storage import stored_name, table_name

LAYOUT = """
CREATE TABLE subsystem (platform, server, version, release);
CREATE TABLE objects (kind, schema, name, definition, PRIMARY KEY (kind, schema, name));
CREATE TABLE links (kind, schema, name, table_schema, table_name);
CREATE INDEX links_to ON links (kind, schema, name);
CREATE INDEX links_from ON links (table_schema, table_name);
"""


class Subsystem:
    def __init__(self, context: Context) -> None:
        self.context, self.sqlite, self.platform = context, context.sqlite, context.platform
        self._relations: dict[Name, Relation | None] = {}
        self.defaults: dict[tuple[Name, frozenset[str]], list[str]] = {}  # of an INSERT, which most scripts repeat
        self.redefined: set[Name] = set()  # by the current DDL statement
        self.drawn_from: dict[tuple[str, Name], Any] = {}  # the current statement's counters, before and now
        self.check_lock: Callable[[Name], None] = lambda table: None
        self.on_first_write: Callable[[], None] = lambda: None  # until then, queries read a table as empty
        log.attach(self.sqlite)
        self.end_unit()

    def forget(self) -> None:
        """The file's objects may have changed."""
        self._relations.clear()
        self.defaults.clear()

    def end_unit(self) -> None:
        self.altered: set[Name] = set()
        self.written: set[Name] = set()
        self.new_spaces: set[Name] = set()

    # Reading

    def definition(self, kind: str, name: Name) -> str | None:
        sql = "SELECT definition FROM objects WHERE kind = ? AND schema = ? AND name = ?"
        return next((str(row[0]) for row in self.sqlite.execute(sql, (kind, *name)).fetchall()), None)

    def relation(self, name: Name) -> Relation | None:
        if name not in self._relations:
            text = self.definition("TABLE", name)
            self._relations[name] = relation_from(text) if text else None
        return self._relations[name]

    def existing(self, name: Name) -> Relation:
        if relation := self.relation(name):
            return relation
        raise Rejected(-204, f"{'.'.join(name)} is an undefined name")

    def space(self, name: Name) -> Space | None:
        text = self.definition("TABLESPACE", name)
        return Space(*json.loads(text)) if text else None

    def spaces(self, database: str) -> list[Name]:
        sql = "SELECT schema, name FROM objects WHERE kind = 'TABLESPACE' AND schema = ?"
        return self.sqlite.execute(sql, (database,)).fetchall()

    def linked(self, kind: str, name: Name) -> list[Name]:
        """The tables that have this INDEX or TRIGGER, lie in this TABLESPACE, or have this BASE or PARENT."""
        sql = "SELECT table_schema, table_name FROM links WHERE kind = ? AND schema = ? AND name = ?"
        return self.sqlite.execute(sql, (kind, *name)).fetchall()

    # Writing

    def define(self, kind: str, name: Name, definition: object, rows: Iterable[CatalogRow] = ()) -> None:
        """Store an object, or with None remove it, and make its catalog rows these."""
        owner = json.dumps([kind, *name])
        self.sqlite.execute("DELETE FROM objects WHERE kind = ? AND schema = ? AND name = ?", (kind, *name))
        for table in self._catalog_tables(owner):
            self.sqlite.execute(f"DELETE FROM {table_name(table)} WHERE {storage.OWNER} = ?", (owner,))
        self.sqlite.execute("DELETE FROM links WHERE table_schema = '' AND table_name = ?", (owner,))
        if definition is not None:
            self.sqlite.execute("INSERT INTO objects VALUES (?, ?, ?, ?)", (kind, *name, json.dumps(definition)))
        for (table, columns), group in groupby(rows, lambda row: (row[0], tuple(row[1]))):
            storage.insert(self.sqlite, table, [storage.OWNER, *columns], [(owner, *row.values()) for _, row in group])
            self.sqlite.execute("INSERT INTO links VALUES ('ROWS', ?, ?, '', ?)", (*table, owner))

    def redefine(self, kind: str, name: Name, definition: object) -> None:
        """A change that the catalog does not show."""
        sql = "UPDATE objects SET definition = ? WHERE kind = ? AND schema = ? AND name = ?"
        self.sqlite.execute(sql, (json.dumps(definition), kind, *name))

    def _catalog_tables(self, owner: str) -> list[Name]:
        sql = "SELECT DISTINCT schema, name FROM links WHERE table_schema = '' AND table_name = ?"
        return self.sqlite.execute(sql, (owner,)).fetchall()

    def save(self, relation: Relation) -> Relation:
        self._unlink(relation.key)
        self.define("TABLE", relation.key, relation, relation_rows(self.platform, relation))
        links = [(kind, *name, *relation.key) for kind, name in _links(relation)]
        self.sqlite.executemany("INSERT INTO links VALUES (?, ?, ?, ?, ?)", links)
        self._relations[relation.key] = relation
        self.redefined.add(relation.key)
        return relation

    def remove(self, name: Name) -> None:
        self._unlink(name)
        self.define("TABLE", name, None)
        self.sqlite.execute(f"DROP TABLE IF EXISTS {table_name(name)}")
        self.define("IDENTITY", name, None)
        self._relations[name] = None

    def _unlink(self, name: Name) -> None:
        self.sqlite.execute("DELETE FROM links WHERE table_schema = ? AND table_name = ?", name)

    @contextmanager
    def redefining(self, table: Name | None) -> Iterator[None]:
        """Around DDL. What an ALTER does to stored rows is not logged, and the log then follows the new definition."""
        self.redefined = {table} if table else set()
        if table:
            log.unwatch(self.sqlite, table)
        yield
        for name in self.redefined:
            relation = self.relation(name)
            if relation and relation.stored:
                log.watch(self.sqlite, relation)
            if relation and name == table:
                log.altered(self.sqlite, relation)

    # Db2's rules for using a table

    def check_access(self, relation: Relation) -> None:
        self.check_lock(relation.key)
        if relation.key in self.altered:
            raise Rejected(-910, f"{relation.table} has an uncommitted ALTER; COMMIT comes between DDL and data")
        if relation.keys_pending or relation.table.incomplete:
            raise Rejected(-540, f"the definition of {relation.table} is incomplete: its key lacks a unique index")
        if relation.lobs_pending:
            raise Rejected(-747, f"{relation.table} lacks the auxiliary table or index of {relation.lobs_pending[0]}")

    def check_reorganised(self, relation: Relation) -> None:
        if relation.reorg_pending:
            raise Rejected(-668, f'the operation is not allowed on {relation.table}: reason code "7", it needs a REORG')

    def ready_for_rows(self, relation: Relation) -> Relation:
        if relation.table.kind == "C":
            raise Rejected(-607, f"{relation.table} is a catalog table, which only DDL changes")
        if relation.table.kind != "T":
            raise unsupported(f"a change through {relation.table}, which is no table,")
        self.check_reorganised(relation)
        if relation.stored:
            return relation
        storage.create_table(self.sqlite, relation.key, map(stored_name, relation.table.columns))
        for each in relation.indexes:
            storage.create_index(self.sqlite, relation.table, *each)
        relation = self.save(relation._replace(stored=True))
        log.watch(self.sqlite, relation)
        self.on_first_write()
        return relation


def _links(relation: Relation) -> Iterator[tuple[str, Name]]:
    yield from (("INDEX", (each.schema, each.definition.name)) for each in relation.indexes)
    yield from (("TRIGGER", (trigger.schema, trigger.name)) for trigger in relation.triggers)
    yield from (("BASE", base) for base in relation.bases)
    yield from (("PARENT", key.parent) for key in relation.foreign_keys)
    if relation.table.tablespace:
        yield "TABLESPACE", (relation.table.database, relation.table.tablespace)
