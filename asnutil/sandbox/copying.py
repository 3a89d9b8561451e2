"""Copies control tables from a real subsystem into the sandbox. The source gets nothing but queries."""

import os
import re
import sqlite3
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from typing import NamedTuple

from asnutil.db2 import catalog, ddl
from asnutil.db2.catalog import Selection
from asnutil.db2.database import Database, SqlError, read
from asnutil.db2.dialect import dialect
from asnutil.db2.model import Table
from asnutil.db2.sql import identifiers, literals
from asnutil.db2.statements import Name
from asnutil.messages import db2 as db2_msg
from asnutil.messages import sandbox as msg
from asnutil.sandbox import files, storage
from asnutil.sandbox.objects import Relation, Space, StoredIndex, Trigger
from asnutil.sandbox.sql import spaces
from asnutil.sandbox.subsystem import Subsystem

SHARED = Selection(["ASN"], ["IBMQREP_MCGPARMS", "IBMQREP_MCGSYNC"])
# Rows are copied only from the tables named here. Others can hold application data, which must not reach a laptop.
_CONFIGURATION = re.compile(
    """IBMQREP_(CAPPARMS|SENDQUEUES|SUBS|SRC_COLS|SRCH_COND|SCHEMASUBS|EXCLSCHEMA|SUBS_PROF|SUB_PARTS|IGNTRAN
        |TABVERSION|COLVERSION|PART_HIST|CAPENVINFO|FILE_SENDERS|APPLYPARMS|RECVQUEUES|TARGETS|TRG_COLS|TARGET_PARTS
        |TAB_PROF|SPILLQS|SAVERI|APPEVTDEFS|APPENVINFO|FILE_RECEIVERS|MCGPARMS|MCGSYNC)
    |IBMSNAP_(CAPPARMS|CAPSCHEMAS|REGISTER|PRUNCNTL|PRUNE_SET|APPPARMS|APPLEVEL|SUBS_SET|SUBS_MEMBR|SUBS_COLS
        |SUBS_STMTS|SUBS_EVENT|MONPARMS|MONSERVERS|CONDITIONS|CONTACTS|CONTACTGRP|GROUPS|TEMPLATES|SUSPENDS)""",
    re.X,
)
_HISTORY = re.compile(r"IBM(QREP|SNAP)_(\w*(MON|TRACE|TRAIL)|SIGNAL|IGNTRANTRC|APPEVENTS|ALERTS)")


class Copied(NamedTuple):
    rows: dict[Name, int | None]  # None where only the definition was copied
    kept: list[Name]  # shared tables that the sandbox already had


def copy(source: Database, sandbox: str, schemas: Collection[str], history: bool) -> Copied:
    """Whole or not at all."""
    own = list(_relations(source, Selection(schemas)))
    for schema in schemas:
        if not any(r.table.schema == schema and r.table.name.startswith(("IBMQREP_", "IBMSNAP_")) for r, _ in own):
            raise msg.NOTHING_TO_COPY.error(name=source.name, schema=schema)
    found = own + ([] if "ASN" in schemas else list(_relations(source, SHARED)))
    copied = Copied({}, [])
    with _target(source, sandbox) as (subsystem, path):
        for relation, _ in found:
            if not subsystem.relation(relation.key):
                continue
            if relation.table.schema not in SHARED.schemas or relation.table.name not in SHARED.names:
                raise msg.ALREADY_COPIED.error(name=source.name, problem=f"already has {relation.table}", path=path)
            copied.kept.append(relation.key)
        for relation, _ in found:
            if relation.key not in copied.kept:
                name = relation.table.name
                wanted = _CONFIGURATION.fullmatch(name) or (history and _HISTORY.fullmatch(name))
                readable = relation.table.kind == "T" and not relation.table.incomplete
                copied.rows[relation.key] = _fill(subsystem, source, relation) if wanted and readable else None
                if copied.rows[relation.key] is None:
                    subsystem.save(relation)
        for relation, views in found:
            _add_views(subsystem, relation.key, views)
        for space in _spaces(source, {relation.table.database for relation, _ in found}):
            spaces.save(subsystem, space)
    return copied


@contextmanager
def _target(source: Database, sandbox: str) -> Iterator[tuple[Subsystem, str]]:
    """A new subsystem that answers to the source's CURRENT SERVER, or the one that an earlier copy made."""
    name, path = source.name, files.path_of(sandbox, source.name)
    if not os.path.exists(path):
        with files.creating(sandbox, name, source.platform, source.server, source.version) as subsystem:
            yield subsystem, path
        return
    context, _ = files.open_file(path, name)
    with closing(context.sqlite) as sqlite:
        if (context.platform, context.server) != (source.platform, source.server):
            raise msg.ALREADY_COPIED.error(name=name, problem=f"is no copy of the server {source.server}", path=path)
        try:
            sqlite.execute("BEGIN IMMEDIATE")
            yield Subsystem(context), path
            sqlite.commit()
        except sqlite3.Error as error:
            raise msg.CANNOT_CREATE.error(name=name, path=path, reason=error) from None


def _relations(source: Database, selection: Selection) -> Iterator[tuple[Relation, list[Name]]]:
    """Each with the views that stand on it."""
    speech = dialect(source.platform)
    grants, pending = catalog.grants(source, selection), catalog.reorg_pending(source, selection)
    index_rows = catalog.rows_by_table(source, speech.INDEXES, selection)
    dependents = [catalog.rows_by_table(source, query, selection) for query in speech.DEPENDENTS]
    for key, table in catalog.tables(source, selection).items():
        # The rule N is UNIQUE WHERE NOT NULL.
        details = {name.rstrip(): (schema.rstrip(), rule == "N") for schema, name, rule, *_ in index_rows[key]}
        # An index on an expression has keys that are no columns.
        indexes = [(i, *details[i.name]) for i in table.indexes if set(i.columns) <= set(table.columns)]
        users = sorted({(kind, s.rstrip(), n.rstrip()) for rows in dependents for kind, s, n in rows[key]})
        relation = Relation(
            table._replace(indexes=tuple(index for index in table.indexes if index.kind == "primary")),
            tuple(StoredIndex(schema, index, nulls_distinct) for index, schema, nulls_distinct in indexes),
            tuple(grant._replace(kind=grant.kind.replace("USER", "")) for grant in grants.get(key, ())),
            tuple(Trigger(schema, name, "") for kind, schema, name in users if kind == "TRIGGER"),
            reorg_pending=key in pending,
        )
        yield relation, [(schema, name) for kind, schema, name in users if kind == "VIEW"]


def _fill(subsystem: Subsystem, source: Database, relation: Relation) -> int:
    table = relation.table
    subsystem.ready_for_rows(relation._replace(reorg_pending=False))
    try:
        # WITH UR neither waits for a running engine nor holds it up.
        result = source.execute(f"SELECT {identifiers(table.columns)} FROM {ddl.name(table)} FOR READ ONLY WITH UR")
        count = storage.insert(subsystem.sqlite, relation.key, list(table.columns), result.rows)
    except SqlError as error:
        raise db2_msg.CANNOT_READ_TABLE.error(
            what=table, db=source.name, sqlcode=error.sqlcode, text=error.text
        ) from None
    for column in table.columns.values():
        if column.generated and column.type.name not in ("ROWID", "TIMESTAMP"):
            name, stored = storage.stored_name(column.name), storage.table_name(relation.key)
            [(highest,)] = subsystem.sqlite.execute(f"SELECT max(CAST({name} AS INTEGER)) FROM {stored}")
            relation = relation._replace(identity=((highest or 0) + 1, 1))
    subsystem.save(relation._replace(stored=True))
    return count


def _add_views(subsystem: Subsystem, base: Name, views: list[Name]) -> None:
    """By name only: what matters to a migration is that they are there."""
    for name in views:
        view = subsystem.relation(name) or Relation(Table(*name, {}, kind="V"))
        if base not in view.bases:
            subsystem.save(view._replace(bases=(*view.bases, base)))


def _spaces(source: Database, databases: set[str]) -> Iterator[Space]:
    """All of them on LUW. On z/OS those of these databases, whose names a new table space must avoid."""
    if source.platform == "luw":
        for name, size in read(source, "the catalog", dialect("luw").TABLESPACES):
            yield Space("", name.rstrip(), size // 1024)
        return
    columns = "DBNAME, NAME, PGSIZE, TYPE, IMPLICIT, PARTITIONS"
    sql = f"SELECT {columns} FROM SYSIBM.SYSTABLESPACE WHERE DBNAME IN ({literals(sorted(databases))})"
    for database, name, page, kind, implicit, partitions in read(source, "the catalog", sql):
        yield Space(database.rstrip(), name.rstrip(), page, kind, implicit == "Y", partitions)
