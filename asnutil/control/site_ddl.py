"""Replays a site's DDL (a job, a db2look file or plain SQL) to find the control tables that it leaves."""

import re
from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import pairwise, takewhile

from asnutil.control import levels
from asnutil.control.levels import Level
from asnutil.db2 import statements as st
from asnutil.db2.altering import altered, with_index, without_index
from asnutil.db2.database import MAX_STATEMENT
from asnutil.db2.grammar import DdlError, parse
from asnutil.db2.model import Column, Key, Table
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
                self._replay(sql, given, words)
            except ValueError as error:
                raise self.error(line + getattr(error, "line", 1) - 1, error) from None
            self.lines |= {key: line for key in self.tables if key not in self.lines}

    def _replay(self, sql: str, given: list[Token], words: list[str]) -> None:
        # DDL anywhere in the statement counts: after a lost terminator, it is not at the start.
        has_ddl = any(verb in _VERBS and what in _OBJECTS for verb, what in pairwise(words))
        if not has_ddl and words[0] in ("INSERT", "UPDATE"):
            self.levels += [levels.parse(value) for value in _level_values(given)]
        elif has_ddl or not _DEFINES_NOTHING.match(" ".join(words[:4])):
            self._apply(parse(sql))

    def _apply(self, statement: st.Ddl) -> None:
        match statement:
            case st.CreateTablespace():
                self.tablespaces[statement.name] = statement.attributes
            case st.Routine(opening):
                raise ValueError(f"{opening} is not supported in a reference")
            case st.Drop("TABLE", key):
                self.tables.pop(key, None)
            case st.Drop("INDEX", (_, name)):
                self.tables = {key: without_index(table, name) for key, table in self.tables.items()}
            case st.RenameTable((schema, old), new) if old.startswith(PREFIX) or new.startswith(PREFIX):
                self.tables[schema, new] = self._table(schema, old)._replace(name=new)
                del self.tables[schema, old]
            case _:
                if table := self._defined_by(statement):
                    self.tables[table.key] = table
        self.levels += _default_levels(statement)

    def _defined_by(self, statement: st.Ddl) -> Table | None:
        """The control table as this statement leaves it."""
        match statement:
            case st.CreateTable(table) if table.name.startswith(PREFIX):
                return table
            case st.CreateTableLike(table, like) if table.name.startswith(PREFIX):
                return table._replace(columns=self._table(*like).columns)
            case st.CreateIndex(_, schema, name, index) if name.startswith(PREFIX) and index.columns:
                loose = index._replace(kind="index") if statement.nulls_distinct else index
                return with_index(self._table(schema, name), loose)
            case st.AlterTable(schema, name, alterations) if name.startswith(PREFIX) and alterations:
                return reduce(_altered, alterations, self._table(schema, name))
        return None

    def _table(self, schema: str, name: str) -> Table:
        if (schema, name) not in self.tables:
            raise ValueError(f"{name} is used before it is created, so this is not the whole definition")
        return self.tables[schema, name]


def _as_name(match: re.Match[str]) -> str:
    return UNFILLED + re.sub(r"\W", "", match["name"]).upper() if match["name"] else match[0]


def _altered(table: Table, alteration: st.Alteration) -> Table:
    if isinstance(alteration, st.RenameColumn | st.DropColumn):
        name = alteration.column
        if any(name in index.columns for index in table.indexes):
            raise ValueError(f"renaming or dropping {name}, which an index has, is not supported in a reference")
    return altered(table, alteration)


def _default_levels(statement: st.Ddl) -> Iterator[Level]:
    parts: Sequence[st.Alteration] = ()
    if isinstance(statement, st.CreateTable):
        parts = statement.definitions
    elif isinstance(statement, st.AlterTable):
        parts = statement.alterations
    for part in parts:
        match part:
            case st.AddColumn(Column(name=name, default=default)) | st.SetDefault(name, default):
                text = (default or "").strip("' ")
                if name == _LEVEL_COLUMN and text[:1].isdigit():
                    yield levels.parse(text)


def _level_values(given: list[Token]) -> Iterator[str]:
    """What an INSERT with a column list, or an UPDATE, puts into the level column."""
    words = [token.name for token in given]
    if _LEVEL_COLUMN not in words:
        return
    at = words.index(_LEVEL_COLUMN)
    values = words[at + 2 : at + 3] if "WHERE" not in words[:at] else []
    if words[0] == "INSERT":
        values = _inserted(words, position=words[:at].count(","))
    yield from (value.strip("' ") for value in values if re.match("' *[0-9]", value))


def _inserted(words: list[str], position: int) -> list[str]:
    """The words of one value, after VALUES or, as in our own scripts, after SELECT."""
    start = next((at for at, word in enumerate(words) if word in ("VALUES", "SELECT")), len(words))
    depth = int("SELECT" in words[start : start + 1])  # its list has no parentheses
    found = []
    for word in takewhile(lambda word: word != "FROM", words[start:]):
        depth += (word == "(") - (word == ")")
        if word == "," and depth == 1:
            position -= 1
        elif position == 0:
            found.append(word)
    return found
