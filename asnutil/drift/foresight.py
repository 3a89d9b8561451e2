"""A server's catalog as a release's DDL would leave it. Nothing is run."""

import re
from collections.abc import Iterator, Sequence
from functools import reduce

from asnutil.control.findings import Finding, finding
from asnutil.db2 import statements as st
from asnutil.db2.altering import altered, with_index, without_index
from asnutil.db2.database import Database
from asnutil.db2.grammar import parse
from asnutil.db2.model import ForeignKey, Key, Name, Table, dotted
from asnutil.db2.script import Statement, Unterminated, statements
from asnutil.db2.tokens import tokens
from asnutil.definitions.planned_catalog import PlannedCatalog
from asnutil.messages import drift as msg
from asnutil.zos.cards import cards

# Changes of rows are logged, and so replicated like any others.
_CHANGES_NO_DEFINITION = re.compile(
    r"(COMMIT|SELECT|VALUES|INSERT|UPDATE|DELETE|MERGE|LOCK|SET|REORG|RUNSTATS)\b", re.I
)
_SETS_SCHEMA = re.compile(r"SET\s+(CURRENT[\s_]+)?(SCHEMA|SQLID)\b", re.I)
_HOLDS_DDL = re.compile(r"\b(ALTER|CREATE|DROP|RENAME) (TABLE|INDEX|UNIQUE|TRIGGER)\b")


class Foreseen(PlannedCatalog):
    def __init__(self, db: Database, text: str, replicated: Sequence[Key]) -> None:
        """Only the indexes and triggers of `replicated` tables, and of those that the text names, can matter."""
        super().__init__(db)
        self.added_columns: dict[Key, list[str]] = {}
        self._dropped_tables: set[Key] = set()
        self._dropped_columns: dict[Key, set[str]] = {}
        self._unjudged: dict[Statement, str] = {}
        self._schema = self._sqlid = ""
        parsed = list(self._parsed(text))
        self.load([*replicated, *(_qualified(name, schema) for _, schema, ddl in parsed for name in _named(ddl))])
        self._indexed: dict[str, list[Key]] = {}  # the tables that have an index of this name
        for table in filter(None, self._tables.values()):
            self._note_indexes(table)
        for statement, self._schema, ddl in parsed:
            try:
                self._apply(ddl)
            except ValueError as reason:
                self._unjudged[statement] = str(reason)

    @property
    def unjudged(self) -> list[Finding]:
        return [
            finding(msg.NOT_JUDGED, f"line {line}", line=line, reason=reason, sql=_opening(sql))
            for (line, sql), reason in sorted(self._unjudged.items())
        ]

    @property
    def created(self) -> list[Key]:
        return sorted(key for key in self.planned if self.table(key))

    def replaced(self, key: Key, columns: Sequence[str]) -> list[str]:
        """The table, or those of these columns, that the release takes away and makes again under the same name."""
        table = self.table(key)
        if table and key in self._dropped_tables:
            return [str(table)]
        dropped = self._dropped_columns.get(key, ())
        return [f"{table}.{name}" for name in columns if table and name in dropped and name in table.columns]

    def drop(self, table: Table) -> None:
        super().drop(table)
        self._dropped_tables.add(table.key)

    def _note_indexes(self, table: Table) -> None:
        for index in table.indexes:
            self._indexed.setdefault(index.name, []).append(table.key)

    def _parsed(self, text: str) -> Iterator[tuple[Statement, str, st.Ddl]]:
        """Each with the schema of its unqualified names."""
        given = list(statements(cards(text), self.db.platform))
        if not given:
            raise msg.NO_DDL.error()
        for statement in given:
            try:
                if isinstance(statement, Unterminated) and statement.sql.upper() != "COMMIT":
                    raise ValueError("it has no terminator, and may be cut short")
                if not _CHANGES_NO_DEFINITION.match(statement.sql):
                    yield statement, self._schema or self._sqlid, parse(statement.sql)
                elif _HOLDS_DDL.search(" ".join(t.name for t in tokens(statement.sql) if t.kind != "STRING")):
                    raise ValueError("a terminator is missing before the DDL in it")
                elif setting := _SETS_SCHEMA.match(statement.sql):
                    self._set(setting[2].upper(), statement.sql)
            except ValueError as reason:
                self._unjudged[statement] = str(reason)

    def _set(self, register: str, sql: str) -> None:
        last = tokens(sql)[-1]
        name = last.text[1:-1].replace("''", "'").rstrip() if last.kind == "STRING" else last.name
        if register == "SQLID":
            self._sqlid = name
        else:
            self._schema = name

    def _key(self, name: Name) -> Key:
        schema, unqualified = _qualified(name, self._schema)
        if not schema:
            raise ValueError(f"{unqualified} has no qualifier, and no SET CURRENT SCHEMA comes before it")
        return schema, unqualified

    def _present(self, name: Name) -> Table:
        if table := self.table(self._key(name)):
            return table
        raise ValueError(f"{self.db.name} has no table {dotted(self._key(name))}")

    def _apply(self, ddl: st.Ddl) -> None:
        match ddl:
            case st.CreateTable(table):
                self._refer(self._create(table), ddl.foreign_keys)
            case st.CreateTableLike(table, like):
                if ddl.query:
                    raise ValueError("a query gives its columns")
                self._create(table._replace(columns=self._present(like).columns))
            case st.AlterTable():
                self._alter(ddl)
            case st.CreateIndex(_, schema, name, index) if index.columns:
                index = index._replace(kind="index") if ddl.nulls_distinct else index
                self.put(table := with_index(self._present((schema, name)), index))
                self._note_indexes(table)
            case st.CreateTrigger(trigger, name):
                self.triggers.setdefault(self._key(name), []).append(dotted(self._key(trigger)))
            case st.RenameTable(name, new_name):
                old = self._present(name)
                self._create(old._replace(name=new_name))
                self.drop(old)
            case st.Drop():
                self._drop(ddl)

    def _create(self, table: Table) -> Key:
        key = schema, _ = self._key(table.key)
        if self.table(key):
            raise ValueError(f"{self.db.name} has {dotted(key)} already")
        self.put(table._replace(schema=schema))
        return key

    def _refer(self, child: Key, keys: Sequence[st.ForeignKeyClause]) -> None:
        for key in keys:
            parent = _qualified(key.parent, self._schema or child[0])
            self.foreign_keys.append(ForeignKey(key.name, child, parent, key.delete_rule, enforced=key.enforced))

    def _alter(self, ddl: st.AlterTable) -> None:
        table = self._present((ddl.schema, ddl.table))
        for change in ddl.alterations:
            if isinstance(change, st.ChangePartitions) and change.verb not in ("ADD", "ALTER"):
                raise ValueError(f"{change.verb} takes rows in or out, which may not be replicated")
        added = [change.column.name for change in ddl.alterations if isinstance(change, st.AddColumn)]
        if there := [name for name in added if name in table.columns]:
            raise ValueError(f"{table} has the column {there[0]} already")
        changed = reduce(altered, ddl.alterations, table)
        self.put(changed)
        self._dropped_columns.setdefault(table.key, set()).update(table.columns.keys() - changed.columns.keys())
        self.added_columns.setdefault(table.key, []).extend(added)
        self._stop_enforcing(table.key, ddl.alterations)
        self._refer(table.key, ddl.foreign_keys)

    def _stop_enforcing(self, child: Key, changes: Sequence[st.Alteration]) -> None:
        names = {change.name for change in changes if isinstance(change, st.DropKey)}
        names |= {change.name for change in changes if isinstance(change, st.SetEnforced) and not change.enforced}
        if names:
            self.foreign_keys[:] = [key for key in self.foreign_keys if key.child != child or key.name not in names]

    def _drop(self, ddl: st.Drop) -> None:
        if ddl.kind == "TABLE":
            if not ddl.if_exists or self.table(self._key(ddl.name)):
                self.drop(self._present(ddl.name))
        elif ddl.kind == "INDEX":
            self._drop_index(*self._key(ddl.name))
        elif ddl.kind == "TRIGGER":
            dropped = dotted(self._key(ddl.name))
            for names in self.triggers.values():
                names[:] = [name for name in names if name != dropped]
        elif ddl.kind in ("TABLESPACE", "DATABASE"):
            raise ValueError("it drops tables that it does not name")

    def _drop_index(self, schema: str, name: str) -> None:
        """The model does not hold an index's schema, which is nearly always its table's."""
        keys = self._indexed.get(name, [])
        for key in [(owner, table_name) for owner, table_name in keys if owner == schema] or keys:
            if table := self.table(key):
                self.put(without_index(table, name))


def _qualified(name: Name, schema: str) -> Key:
    qualifier, unqualified = name
    return qualifier or schema, unqualified


def _named(ddl: st.Ddl) -> list[Name]:
    """The tables that a statement will look up."""
    match ddl:
        case st.CreateTable(table):
            return [table.key]
        case st.CreateTableLike(table, like):
            return [table.key, like]
        case st.AlterTable(schema, name) | st.CreateIndex(_, schema, name) | st.Drop("TABLE", (schema, name)):
            return [(schema, name)]
        case st.RenameTable((schema, name), new_name):
            return [(schema, name), (schema, new_name)]
    return []


def _opening(sql: str) -> str:
    """Up to its first constant, which may be data or a password."""
    words = " ".join(sql.partition("'")[0].split())
    return words if len(words) <= 60 else f"{words[:60]} ..."
