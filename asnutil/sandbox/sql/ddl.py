"""Runs one DDL statement."""

from collections.abc import Callable
from typing import Any

from asnutil.db2 import statements as st
from asnutil.db2.grammar import DdlError, DuplicateColumn, parse
from asnutil.sandbox.errors import Rejected, unsupported
from asnutil.sandbox.sql import alterations, creates, drops, spaces
from asnutil.sandbox.subsystem import Subsystem

_RUNNERS: dict[type, Callable[[Subsystem, Any], None]] = {
    st.CreateTable: creates.create_table,
    st.CreateTableLike: creates.create_table_like,
    st.CreateAuxiliaryTable: creates.create_auxiliary,
    st.CreateIndex: creates.create_index,
    st.CreateDatabase: creates.create_database,
    st.CreateView: creates.create_view,
    st.CreateAlias: creates.create_alias,
    st.CreateTrigger: creates.create_trigger,
    st.CreateSequence: creates.create_sequence,
    st.AlterSequence: creates.alter_sequence,
    st.Authorize: creates.authorize,
    st.CreateTablespace: spaces.create_tablespace,
    st.AlterTablespace: spaces.alter_tablespace,
    st.AlterTable: alterations.alter_table,
    st.RenameTable: alterations.rename_table,
    st.Drop: drops.drop,
}


def run(subsystem: Subsystem, sql: str) -> None:
    try:
        statement = parse(sql)
    except DdlError as error:
        code = -612 if isinstance(error, DuplicateColumn) else -104
        raise Rejected(code, f"line {error.line} of the statement: {error}") from None
    if isinstance(statement, st.Routine):
        raise unsupported(statement.opening)
    if not isinstance(statement, st.Inert):
        _RUNNERS[type(statement)](subsystem, statement)
