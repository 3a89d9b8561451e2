"""Reads one DDL statement, of either platform, into the types of statements.py.

A word is a keyword only where one can stand, since Db2 takes most of them as names too.
"""

from collections.abc import Callable

from asnutil.db2 import statements as st
from asnutil.db2.database import MAX_STATEMENT
from asnutil.db2.grammar import objects, tables
from asnutil.db2.grammar.reader import DdlError, DdlReader, DuplicateColumn

__all__ = ["DdlError", "DuplicateColumn", "parse"]

_SPACE_KINDS = ("", "LOB", "LARGE", "REGULAR", "TEMPORARY", "SYSTEM TEMPORARY", "USER TEMPORARY")
_INERT = ("STOGROUP", "BUFFERPOOL", "SCHEMA", "ROLE")
_ROUTINES = ("PROCEDURE", "FUNCTION", "SPECIFIC", "VARIABLE", "MODULE")

# By the words that a statement starts with. Of two that begin alike, the longer comes first.
_STATEMENTS: dict[str, Callable[[DdlReader], st.Ddl]] = {
    "CREATE TABLE": tables.create_table,
    "CREATE AUX TABLE": tables.create_auxiliary,
    "CREATE AUXILIARY TABLE": tables.create_auxiliary,
    "ALTER TABLE": tables.alter_table,
    "RENAME": tables.rename_table,
    **dict.fromkeys(("CREATE INDEX", "CREATE UNIQUE", "CREATE TYPE 1", "CREATE TYPE 2"), objects.create_index),
    "ALTER INDEX": objects.alter_index,
    **{f"CREATE {kind} TABLESPACE": objects.create_tablespace for kind in _SPACE_KINDS},
    "ALTER TABLESPACE": objects.alter_tablespace,
    "CREATE DATABASE": objects.create_database,
    "CREATE ALIAS": objects.create_alias,
    **dict.fromkeys(("CREATE VIEW", "CREATE OR REPLACE VIEW"), objects.create_view),
    **dict.fromkeys(("CREATE TRIGGER", "CREATE OR REPLACE TRIGGER"), objects.create_trigger),
    **dict.fromkeys(("CREATE SEQUENCE", "CREATE OR REPLACE SEQUENCE"), objects.create_sequence),
    "ALTER SEQUENCE": objects.alter_sequence,
    **dict.fromkeys(("GRANT", "REVOKE"), objects.authorize),
    **dict.fromkeys(("COMMENT ON", "LABEL ON", "ALTER DATABASE"), objects.inert),
    **{f"{verb} {kind}": objects.inert for verb in ("CREATE", "ALTER", "DROP") for kind in _INERT},
    **{
        f"{verb} {kind}": objects.routine
        for verb in ("CREATE", "CREATE OR REPLACE", "ALTER", "DROP")
        for kind in _ROUTINES
    },
    "DROP": objects.drop,
}


def parse(sql: str) -> st.Ddl:
    if len(sql) > MAX_STATEMENT:
        raise DdlError(f"the statement is longer than Db2's limit of {MAX_STATEMENT >> 20} MiB", 1)
    reader = DdlReader(sql)
    opening = reader.take(*_STATEMENTS)
    if not opening:
        reader.take("CREATE OR REPLACE", "CREATE", "ALTER")  # so that the error names the word that is unknown
        raise reader.unexpected()
    reader.opening = opening.split()
    statement = _STATEMENTS[opening](reader)
    reader.end()
    return statement
