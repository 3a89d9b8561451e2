"""Makes the catalog's own tables: in a new subsystem, and again in one of format 1."""

import json
import os
from typing import Any

from asnutil.db2 import statements as st
from asnutil.db2.grammar import parse
from asnutil.db2.model import ZONED, Column, Name
from asnutil.sandbox import catalog, counters, storage
from asnutil.sandbox.errors import Rejected
from asnutil.sandbox.objects import Relation, StoredTrigger, relation_from
from asnutil.sandbox.sql import spaces
from asnutil.sandbox.sql.generated import initial_value
from asnutil.sandbox.sql.lookup import CATALOG_SCHEMAS
from asnutil.sandbox.sql.typed_sql import constant
from asnutil.sandbox.subsystem import Subsystem

_WRITABLE = ("SYSPLAN", "SYSPACKAGE", "SYSPACKLIST")  # there is no BIND, so a rehearsal inserts these rows
_DUMMIES = {"zos": ("SYSDUMMY1", "SYSDUMMYU"), "luw": ("SYSDUMMY1",)}


def create_catalog(subsystem: Subsystem) -> None:
    _create_missing_tables(subsystem)
    if subsystem.platform == "luw":
        spaces.save(subsystem, spaces.DEFAULT_SPACE)


def _create_missing_tables(subsystem: Subsystem) -> None:
    with open(os.path.join(catalog.__path__[0], f"{subsystem.platform}.sql"), encoding="ascii") as file:
        script = file.read().split(";")[:-1]
    for statement in map(parse, script):
        if isinstance(statement, st.CreateTable):
            if not subsystem.definition("TABLE", (statement.table.schema, statement.table.name)):
                _create_table(subsystem, statement)
        elif isinstance(statement, st.CreateIndex):
            table = subsystem.existing((statement.schema, statement.table)).table
            storage.create_index(subsystem.sqlite, table, statement.index_schema, statement.definition, False)
    rows = [(("SYSIBM", name), dict[str, object](IBMREQD="Y")) for name in _DUMMIES[subsystem.platform]]
    subsystem.define("ROW", ("", ""), "", rows)


def _create_table(subsystem: Subsystem, statement: st.CreateTable) -> None:
    relation = Relation(statement.table._replace(kind="T" if statement.table.name in _WRITABLE else "C"), stored=True)
    columns = [
        f"{storage.stored_name(column.name)} DEFAULT {constant(initial_value(subsystem, column))}"
        for column in relation.table.columns.values()
    ]
    storage.create_table(subsystem.sqlite, relation.key, [*columns, storage.OWNER])
    index, table = storage.table_name(relation.key, ".OWNER"), storage.table_name(relation.key)
    subsystem.sqlite.execute(f"CREATE INDEX {index} ON {table} ({storage.OWNER})")
    subsystem.define("TABLE", relation.key, relation)


# Format 1


def upgrade_format_1(subsystem: Subsystem) -> None:
    """The catalog is derived from the definitions, so it is made again in its new shape."""
    sqlite = subsystem.sqlite
    objects = sqlite.execute("SELECT kind, schema, name, definition FROM objects").fetchall()
    tables = {(schema, name): json.loads(text) for kind, schema, name, text in objects if kind == "TABLE"}
    for schema, name in tables:
        if schema in CATALOG_SCHEMAS and name not in _WRITABLE:
            subsystem.remove((schema, name))
    sqlite.execute("DELETE FROM links WHERE kind = 'ROWS'")
    subsystem.forget()
    _create_missing_tables(subsystem)
    for key, fields in tables.items():
        schema, name = key
        if schema not in CATALOG_SCHEMAS:
            subsystem.save(_upgraded(subsystem, key, fields))
        elif name in _WRITABLE:
            subsystem.define("TABLE", key, _upgraded(subsystem, key, fields))
    for kind, schema, name, _ in objects:
        if kind == "DATABASE":
            spaces.create_database(subsystem, name)
        elif kind == "TABLESPACE" and (space := subsystem.space((schema, name))):
            spaces.save(subsystem, space)
    sqlite.execute("DROP TABLE identities")


def _upgraded(subsystem: Subsystem, key: Name, fields: list[Any]) -> Relation:
    # Where the expressions are now, format 1 had the start and the increment of the identity column.
    place = Relation._fields.index("expressions")
    (start, increment), fields[place] = fields[place], {}
    relation = relation_from(json.dumps(fields))
    for column in relation.table.columns.values():
        if column.identity:
            try:
                _upgrade_identity(subsystem, key, column, start, increment)
            except Rejected:  # no identity after all: a copy could not tell it from a column with an expression
                relation = relation.with_column(column._replace(computed=True))
        elif column.type.name == ZONED:  # which had no precision
            relation = relation.with_column(column._replace(type=column.type._replace(length=6)))
    return relation._replace(triggers=tuple(map(_upgraded_trigger, relation.triggers)))


def _upgrade_identity(subsystem: Subsystem, key: Name, column: Column, start: int, increment: int) -> None:
    counters.create(subsystem, key, column.name, column.type, {"start": start, "increment": increment})
    for (last,) in subsystem.sqlite.execute("SELECT last FROM identities WHERE schema = ? AND name = ?", key):
        stored = counters.existing(subsystem, counters.IDENTITY, key)
        counters.save(subsystem, stored._replace(counter=stored.counter._replace(reserved=last)))


def _upgraded_trigger(trigger: StoredTrigger) -> StoredTrigger:
    try:
        statement = parse(trigger.text)
    except ValueError:  # it was copied by name only
        return trigger
    assert isinstance(statement, st.CreateTrigger)
    return trigger._replace(time=statement.time, event=statement.event)
