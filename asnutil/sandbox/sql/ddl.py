"""Runs one DDL statement, and those of the catalog itself."""

import os
import re

from asnutil.db2 import statements as st
from asnutil.db2.grammar import DdlError, DuplicateColumn, parse
from asnutil.db2.tokens import tokens
from asnutil.sandbox import catalog, storage
from asnutil.sandbox.errors import Rejected, unsupported
from asnutil.sandbox.objects import Relation
from asnutil.sandbox.sql import alterations, definitions, spaces
from asnutil.sandbox.sql.expr import constant
from asnutil.sandbox.subsystem import Subsystem

_COMPUTED = re.compile(r" GENERATED (ALWAYS )?AS \(")
_WRITABLE = ("SYSPLAN", "SYSPACKAGE", "SYSPACKLIST")  # there is no BIND, so a rehearsal inserts these rows


def run(subsystem: Subsystem, sql: str) -> None:
    try:
        statement = parse(sql)
    except DdlError as error:
        code = -612 if isinstance(error, DuplicateColumn) else -104
        raise Rejected(code, f"line {error.line} of the statement: {error}") from None
    if isinstance(statement, st.CreateTable | st.AlterTable) and _COMPUTED.search(
        " ".join(t.text for t in tokens(sql))
    ):
        raise unsupported("a column that is generated from an expression")
    match statement:
        case st.CreateTable(table, identity, foreign_keys):
            relation = definitions.create_table(subsystem, table, identity)
            if foreign_keys:
                subsystem.save(definitions.add_foreign_keys(subsystem, relation, foreign_keys))
        case st.CreateTableLike(query=query) if query:
            definitions.create_table_as(subsystem, statement)
        case st.CreateTableLike(table, like):
            model = subsystem.existing(definitions.full(subsystem, like)).table.columns
            columns = {name: column._replace(generated="") for name, column in model.items()}
            definitions.create_table(subsystem, table._replace(columns=columns))
        case st.CreateAuxiliaryTable():
            definitions.create_auxiliary(subsystem, statement)
        case st.CreateIndex():
            definitions.create_index(subsystem, statement)
        case st.CreateTablespace():
            spaces.create_tablespace(subsystem, statement)
        case st.CreateDatabase(name):
            definitions.create_database(subsystem, name)
        case st.CreateView():
            definitions.create_view(subsystem, statement)
        case st.CreateAlias():
            definitions.create_alias(subsystem, statement)
        case st.CreateTrigger():
            definitions.create_trigger(subsystem, statement)
        case st.AlterTable():
            alterations.alter_table(subsystem, statement)
        case st.RenameTable():
            alterations.rename_table(subsystem, statement)
        case st.Drop():
            definitions.drop(subsystem, statement)
        case st.Authorize():
            definitions.authorize(subsystem, statement)


def create_catalog(subsystem: Subsystem) -> None:
    with open(os.path.join(catalog.__path__[0], f"{subsystem.platform}.sql"), encoding="ascii") as file:
        script = file.read().split(";")[:-1]
    for statement in map(parse, script):
        if isinstance(statement, st.CreateTable):
            _create_catalog_table(subsystem, statement)
        elif isinstance(statement, st.CreateIndex):
            table = subsystem.existing((statement.schema, statement.table)).table
            storage.create_index(subsystem.sqlite, table, statement.index_schema, statement.definition, False)
    subsystem.define("ROW", ("", ""), "", [(("SYSIBM", "SYSDUMMY1"), {"IBMREQD": "Y"})])
    if subsystem.platform == "luw":
        spaces.save(subsystem, spaces.DEFAULT_SPACE)


def _create_catalog_table(subsystem: Subsystem, statement: st.CreateTable) -> None:
    relation = Relation(statement.table._replace(kind="T" if statement.table.name in _WRITABLE else "C"), stored=True)
    columns = [
        f"{storage.stored_name(column.name)} DEFAULT {constant(definitions.initial_value(subsystem, relation, column))}"
        for column in relation.table.columns.values()
    ]
    storage.create_table(subsystem.sqlite, relation.key, [*columns, storage.OWNER])
    index, table = storage.table_name(relation.key, ".OWNER"), storage.table_name(relation.key)
    subsystem.sqlite.execute(f"CREATE INDEX {index} ON {table} ({storage.OWNER})")
    subsystem.define("TABLE", relation.key, relation)
