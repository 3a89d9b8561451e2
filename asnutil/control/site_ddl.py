"""Replays a site's DDL (a job, a db2look file or plain SQL) to find the control tables that it leaves."""

import re
from collections.abc import Iterator
from itertools import pairwise

from asnutil.control import levels
from asnutil.control.levels import Level
from asnutil.db2 import statements as st
from asnutil.db2.database import MAX_STATEMENT
from asnutil.db2.grammar import DdlError, parse
from asnutil.db2.model import Column, Index, Key, Table
from asnutil.db2.script import Statement, Unclosed, statements
from asnutil.db2.tokens import Token, tokens
from asnutil.messages import AsnError
from asnutil.messages import control as msg
from asnutil.zos import jcl
from asnutil.zos.cards import cards

PREFIX = "IBMQREP_"
UNFILLED = "UNFILLED_"  # what a placeholder becomes, so that the grammar can take it for a name
_PLACEHOLDER = re.compile(r"'[^']*'|(?P<name>(?<![\w@#$])[\w@#$]*+!(?![=<>])[\w@#$!]*|&[\w@#$]+\.?)")
_UNFILLED_SETTING = re.compile(rf"\b(PRIQTY|SECQTY|SEGSIZE|MAXPARTITIONS|CCSID|LOCKSIZE)\s+{UNFILLED}\w*", re.I)
_VERBS, _OBJECTS = ("CREATE", "ALTER", "DROP", "RENAME"), ("TABLE", "INDEX", "UNIQUE")
_DEFINES_NOTHING = re.compile(
    r"(GRANT|REVOKE|COMMENT|LABEL|SELECT|WITH|VALUES|DELETE|MERGE|TRUNCATE|LOCK|CALL|SET|REORG|RUNSTATS|ECHO|TRANSFER"
    r"|(CREATE( OR REPLACE)?|DROP) (PUBLIC|VIEW|ALIAS|SYNONYM|TRIGGER))\b"
)
_LEVEL_COLUMN = "CONTROL_TABLES_LEVEL"


class SiteDdl:
    def __init__(self, name: str, text: str) -> None:
        self.name = name
        self.tables: dict[Key, Table] = {}  # in the order of their creation
        self.lines: dict[Key, int] = {}
        self.levels: list[Level] = []  # each that it gives CONTROL_TABLES_LEVEL
        self.tablespaces: dict[str, tuple[str, ...]] = {}
        self._unreadable: dict[str, AsnError] = {}
        for line, sql in self._statements(cards(text)):
            if len(sql) > MAX_STATEMENT:
                raise self.error(line, f"the statement is longer than Db2's limit of {MAX_STATEMENT >> 20} MiB")
            self._take(line, _PLACEHOLDER.sub(_as_name, sql))
        for table in self.tables.values():
            if table.tablespace in self._unreadable:
                raise self._unreadable[table.tablespace]

    def error(self, line: int, reason: object) -> AsnError:
        return msg.BAD_REFERENCE.error(reference=self.name, line=line, reason=reason)

    def _statements(self, lines: list[str]) -> Iterator[Statement]:
        blocks = [lines]
        if any(re.match(r"//\S* +(DD|EXEC|JOB) ", line, re.I) for line in lines):
            # Each DD on its own: TSO commands have no terminator, and a DD's last statement may lack one.
            blocks = [
                [""] * dd.end + list(dd.data) for dd in jcl.scan(lines) if dd.data and dd.name.upper() != "SYSTSIN"
            ]
        for block in blocks:
            try:
                yield from statements(block, "zos")
            except Unclosed as error:
                raise self.error(error.line, f"{error.what} is never closed") from None

    def _take(self, line: int, sql: str) -> None:
        given = tokens(sql)
        words = [token.text for token in given]
        sql = _UNFILLED_SETTING.sub(lambda clause: "\n" * clause[0].count("\n"), sql)
        if words[:2] == ["CREATE", "TABLESPACE"] and len(given) > 2:
            try:
                self._apply(parse(sql))
            except DdlError as error:  # which matters only if a control table is in it
                self._unreadable[given[2].name] = self.error(line + error.line - 1, error)
        elif any(PREFIX in token.name for token in given if token.kind != "STRING"):
            try:
                # DDL anywhere in the statement counts: after a lost terminator, it is not at the start.
                if any(verb in _VERBS and what in _OBJECTS for verb, what in pairwise(words)):
                    self._apply(parse(sql))
                elif words[0] in ("INSERT", "UPDATE"):
                    self.levels += [levels.parse(value) for value in _level_values(given)]
                elif not _DEFINES_NOTHING.match(" ".join(words[:4])):
                    self._apply(parse(sql))
            except ValueError as error:
                raise self.error(line + getattr(error, "line", 1) - 1, error) from None
            self.lines |= {key: line for key in self.tables if key not in self.lines}

    def _apply(self, statement: st.Ddl) -> None:
        match statement:
            case st.CreateTablespace():
                self.tablespaces[statement.name] = statement.attributes
            case st.CreateTable(table) if table.name.startswith(PREFIX):
                self.tables[table.schema, table.name] = table
            case st.CreateTableLike(table, like) if table.name.startswith(PREFIX):
                self.tables[table.schema, table.name] = table._replace(columns=self._table(*like).columns)
            case st.CreateIndex(_, schema, name, index) if name.startswith(PREFIX) and index.columns:
                loose = index._replace(kind="index") if statement.nulls_distinct else index
                self.tables[schema, name] = _with_index(self._table(schema, name), loose)
            case st.AlterTable(schema, name, alterations) if name.startswith(PREFIX):
                for alteration in alterations:
                    self.tables[schema, name] = _altered(self._table(schema, name), alteration)
            case st.RenameTable(old, name) if old[1].startswith(PREFIX) or name.startswith(PREFIX):
                self.tables[old[0], name] = self._table(*old)._replace(name=name)
                del self.tables[old]
            case st.Routine(opening):
                raise ValueError(f"{opening} is not supported in a reference")
            case st.Drop("TABLE", key):
                self.tables.pop(key, None)
            case st.Drop("INDEX", (_, name)):
                for key, table in self.tables.items():
                    self.tables[key] = table._replace(indexes=tuple(i for i in table.indexes if i.name != name))
        self.levels += _default_levels(statement)

    def _table(self, schema: str, name: str) -> Table:
        if (schema, name) not in self.tables:
            raise ValueError(f"{name} is used before it is created, so this is not the whole definition")
        return self.tables[schema, name]


def _as_name(match: re.Match[str]) -> str:
    return UNFILLED + re.sub(r"\W", "", match["name"]).upper() if match["name"] else match[0]


def _with_index(table: Table, index: Index) -> Table:
    """A key and the unique index that enforces it are one."""
    if missing := [column for column in index.columns if column not in table.columns]:
        raise ValueError(f"{table.name} has no column {missing[0]}")
    twin = next(
        (have for have in table.indexes if have.columns == index.columns and have.unique and index.unique), None
    )
    if twin:
        key, named = (twin, index) if twin.kind == "primary" else (index, twin)
        index = named._replace(kind=key.kind)
    return table._replace(indexes=(*(have for have in table.indexes if have is not twin), index))


def _altered(table: Table, alteration: st.Alteration) -> Table:
    match alteration:
        case st.AddColumn(column):
            return table._replace(columns={**table.columns, column.name: column})
        case st.AddKey(key):
            return _with_index(table, key)
        case st.DropKey(name):
            kept = (i for i in table.indexes if (i.name != name if name else i.kind != "primary"))
            return table._replace(indexes=tuple(kept))
        case st.SetDataCapture(on):
            return table._replace(data_capture=on)
        case st.SetEnforced() | st.SetNumbering() | st.ChangePartitions():
            return table
    if alteration.column not in table.columns:
        raise ValueError(f"{table.name} has no column {alteration.column}")
    old = table.columns[alteration.column]
    new: list[Column] = []
    match alteration:
        case st.SetType(_, data_type):
            new = [old._replace(type=data_type)]
        case st.SetDefault(_, default):
            new = [old._replace(default=old.type.implicit_default if default == "" else default)]
        case st.SetNullable(_, nullable):
            new = [old._replace(nullable=nullable)]
        case st.SetGenerated(_, generation):
            new = [old._replace(generated=generation.when if generation else "")]
        case st.RenameColumn(_, name):
            new = [old._replace(name=name)]
    if [c.name for c in new] != [old.name] and any(old.name in index.columns for index in table.indexes):
        raise ValueError(f"renaming or dropping {old.name}, which an index has, is not supported in a reference")
    columns = (c for have in table.columns.values() for c in (new if have is old else [have]))
    return table._replace(columns={column.name: column for column in columns})


def _default_levels(statement: st.Ddl) -> list[Level]:
    defaults: list[tuple[str, str | None]] = []
    if isinstance(statement, st.CreateTable):
        defaults = [(column.name, column.default) for column in statement.table.columns.values()]
    elif isinstance(statement, st.AlterTable):
        defaults = [(a.column.name, a.column.default) for a in statement.alterations if isinstance(a, st.AddColumn)]
        defaults += [(a.column, a.default) for a in statement.alterations if isinstance(a, st.SetDefault)]
    texts = [(default or "").strip("' ") for name, default in defaults if name == _LEVEL_COLUMN]
    return [levels.parse(text) for text in texts if text[:1].isdigit()]


def _level_values(given: list[Token]) -> Iterator[str]:
    """What an INSERT with a column list, or an UPDATE, puts into the level column."""
    words = [token.name for token in given]
    if _LEVEL_COLUMN not in words:
        return
    at = words.index(_LEVEL_COLUMN)
    values = words[at + 2 : at + 3] if "WHERE" not in words[:at] else []
    if words[0] == "INSERT":
        values, depth, position = [], 0, words[:at].count(",")
        for word in words[words.index("VALUES") :] if "VALUES" in words else []:
            depth += (word == "(") - (word == ")")
            position -= word == "," and depth == 1
            values += [word] * (position == 0)
    yield from (value.strip("' ") for value in values if re.match("' *[0-9]", value))
