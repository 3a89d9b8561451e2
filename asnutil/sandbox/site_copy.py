"""Copies control tables from a real subsystem into the sandbox. The source gets nothing but queries."""

import os
import re
import sqlite3
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from typing import NamedTuple

from asnutil.db2 import ddl
from asnutil.db2.catalog import Selection, selection_of
from asnutil.db2.database import Database, SqlError, read
from asnutil.db2.model import Name
from asnutil.db2.sql import identifiers, qualified
from asnutil.messages import db2 as db2_msg
from asnutil.messages import sandbox as msg
from asnutil.sandbox import files, originals, storage
from asnutil.sandbox.errors import Rejected
from asnutil.sandbox.objects import Relation
from asnutil.sandbox.originals import Original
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
_REPLICATED = {"IBMQREP_SUBS": "SOURCE_OWNER, SOURCE_NAME", "IBMQREP_TARGETS": "TARGET_OWNER, TARGET_NAME"}


class Copied(NamedTuple):
    rows: dict[Name, int | None]  # None where only the definition was copied
    kept: list[Name]  # shared and replicated tables that the sandbox already had
    missing: list[Name]  # replicated tables that the source's catalog lacks


def copy(source: Database, sandbox: str, schemas: Collection[str], history: bool, tables: bool = False) -> Copied:
    """Whole or not at all."""
    control = _control_tables(source, schemas)
    wanted = _replicated(source, control) - set(control) if tables else set()
    replicated = originals.tables(source, selection_of(wanted), wanted) if wanted else {}
    found = control | replicated
    with _target(source, sandbox) as (subsystem, path):
        _check_absent(subsystem, control, source.name, path)
        kept = [key for key in found if subsystem.relation(key)]
        rows: dict[Name, int | None] = {key: None for key in found if key not in kept}
        for key in rows:
            originals.define(subsystem, found[key])
            if key in control and _brings_rows(found[key].relation, history):
                rows[key] = _fill(subsystem, source, found[key].relation)
        originals.define_surroundings(subsystem, source, found.values())
        if replicated:
            try:
                originals.define_foreign_keys(subsystem, source, rows)
            except Rejected as error:
                raise msg.CANNOT_CREATE.error(name=source.name, path=path, reason=error) from None
            originals.define_sequences(subsystem, source, {schema for schema, _ in replicated})
    return Copied(rows, kept, sorted(wanted - set(replicated)))


def _control_tables(source: Database, schemas: Collection[str]) -> dict[Name, Original]:
    """With whatever else lies in their schemas."""
    found = originals.tables(source, Selection(schemas))
    with_control_tables = {schema for schema, name in found if name.startswith(("IBMQREP_", "IBMSNAP_"))}
    for schema in schemas:
        if schema not in with_control_tables:
            raise msg.NOTHING_TO_COPY.error(name=source.name, schema=schema)
    return found if "ASN" in schemas else found | originals.tables(source, SHARED)


def _replicated(source: Database, control: Collection[Name]) -> set[Name]:
    """The sources of each Q Capture and the targets of each Q Apply."""
    found = set()
    for schema, name in control:
        if name in _REPLICATED:
            sql = f"SELECT DISTINCT {_REPLICATED[name]} FROM {qualified(schema, name)} FOR READ ONLY WITH UR"
            found |= {(owner.rstrip(), table.rstrip()) for owner, table in read(source, f"{schema}.{name}", sql)}
    return found


def _check_absent(subsystem: Subsystem, control: Collection[Name], db: str, path: str) -> None:
    for schema, name in control:
        shared = schema in SHARED.schemas and name in SHARED.names
        if not shared and subsystem.relation((schema, name)):
            raise msg.ALREADY_COPIED.error(name=db, problem=f"already has {schema}.{name}", path=path)


def _brings_rows(relation: Relation, history: bool) -> bool:
    table = relation.table
    wanted = _CONFIGURATION.fullmatch(table.name) or (history and _HISTORY.fullmatch(table.name))
    return bool(wanted) and table.kind == "T" and not table.incomplete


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
    subsystem.save(relation._replace(stored=True))
    return count
