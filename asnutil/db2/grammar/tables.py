"""CREATE, ALTER and RENAME of tables."""

from collections.abc import Sequence
from typing import Literal

from asnutil.db2 import statements as st
from asnutil.db2.grammar import columns
from asnutil.db2.grammar.reader import Clause, DdlError, DdlReader, DuplicateColumn, joined
from asnutil.db2.model import Column, Index, Table
from asnutil.db2.token_reader import END

_CONSTRAINTS = ("PRIMARY KEY", "UNIQUE (", "FOREIGN KEY", "CHECK (")
_PERIODS = ("PERIOD SYSTEM_TIME", "PERIOD BUSINESS_TIME", "PERIOD FOR SYSTEM_TIME", "PERIOD FOR BUSINESS_TIME")
_DELETE_RULES = {"NO ACTION": "A", "RESTRICT": "R", "CASCADE": "C", "SET NULL": "N"}
_HINTS = ("TRUSTED", "NOT TRUSTED", "ENABLE QUERY OPTIMIZATION", "DISABLE QUERY OPTIMIZATION")
_HIDING = ("IMPLICITLY HIDDEN", "NOT HIDDEN")
# Options of a column and alterations of a table that change no value and no key. Some take one more token.
_COLUMN_FLAGS = ("NULL", "LOGGED", "NOT LOGGED", "COMPACT", "NOT COMPACT", "COMPRESS SYSTEM DEFAULT", *_HIDING)
_COLUMN_SETTINGS = ("CCSID", "INLINE LENGTH")
_TABLE_FLAGS = (
    *(f"{no} VOLATILE {of}" for no in ("", "NOT") for of in ("CARDINALITY", "")),
    *(f"{verb} RESTRICT ON DROP" for verb in ("ADD", "DROP")),
    *(f"DEACTIVATE {what} ACCESS CONTROL" for what in ("ROW", "COLUMN")),
    *(f"{verb} VALUE COMPRESSION" for verb in ("ACTIVATE", "DEACTIVATE")),
    *(f"COMPRESS YES {how}" for how in ("ADAPTIVE", "STATIC")),
    "DROP VERSIONING",
    "DROP SYSTEM VERSIONING",
)
_TABLE_SETTINGS = ("APPEND", "LOCKSIZE", "AUDIT", "COMPRESS", "PCTFREE")
_PARTITION_VERBS = ("ADD", "ALTER", "ROTATE", "ATTACH", "DETACH")


class _Parts:
    """Gathers what a CREATE or an ALTER says about its table."""

    def __init__(self, reader: DdlReader) -> None:
        self.reader = reader
        self.alterations: list[st.Alteration] = []
        self.foreign_keys: list[st.ForeignKeyClause] = []

    # Columns and constraints

    def at_constraint(self) -> bool:
        reader = self.reader
        if reader.sees("CONSTRAINT"):
            return reader.ahead(2) in ("PRIMARY", "UNIQUE", "FOREIGN", "CHECK")
        return reader.sees(*_CONSTRAINTS)

    def element(self) -> None:
        if self.at_constraint():
            self.constraint()
        elif self.reader.take(*_PERIODS):
            self.reader.group()
        else:
            self.column()

    def column(self) -> None:
        reader, position = self.reader, len(self.alterations)
        added = st.AddColumn(Column(reader.name(), columns.column_type(reader)))
        while True:
            if changed := self._with_option(added):
                added = changed
            elif not self._column_constraint(added.column.name):
                break
        self.alterations.insert(position, added)  # before its keys

    def _with_option(self, added: st.AddColumn) -> st.AddColumn | None:
        """None if no option comes next."""
        reader, column = self.reader, added.column
        if reader.take("NOT NULL"):
            return added._replace(column=column._replace(nullable=False))
        if reader.take("WITH DEFAULT", "DEFAULT"):
            value = columns.default_value(reader)
            default = column.type.implicit_default if value == "" else value
            return added._replace(column=column._replace(default=default), default_given=bool(value))
        if reader.take("GENERATED") or reader.sees("AS (", "AS ROW"):
            generation = columns.generation(reader)
            nullable = column.nullable and generation.identity is None
            column = column._replace(nullable=nullable, generated=generation.when, computed=bool(generation.expression))
            return added._replace(column=column, generation=generation)
        if subtype := reader.take(*columns.SUBTYPES):
            bit = subtype == "FOR BIT DATA" and column.type.name in ("CHAR", "VARCHAR")
            return added._replace(column=column._replace(type=column.type._replace(bit=bit)))
        if reader.take(*_COLUMN_SETTINGS):
            reader.advance()
            return added
        return added if reader.take(*_COLUMN_FLAGS) else None

    def _column_constraint(self, column: str) -> bool:
        reader = self.reader
        if not reader.sees("CONSTRAINT", "PRIMARY KEY", "UNIQUE", "REFERENCES", "CHECK"):
            return False
        name = reader.name() if reader.take("CONSTRAINT") else ""
        self._constraint(name, reader.expect("PRIMARY KEY", "UNIQUE", "REFERENCES", "CHECK"), (column,))
        return True

    def constraint(self) -> None:
        reader = self.reader
        name = reader.name() if reader.take("CONSTRAINT") else ""
        kind = reader.expect("PRIMARY KEY", "UNIQUE", "FOREIGN KEY", "CHECK")
        if kind == "FOREIGN KEY" and reader.is_name():  # the older place of its name
            older = reader.name()
            name = name or older
        names = () if kind == "CHECK" else reader.column_list()
        self._constraint(name, reader.expect("REFERENCES") if kind == "FOREIGN KEY" else kind, names)

    def _constraint(self, name: str, kind: str, names: tuple[str, ...]) -> None:
        if kind == "REFERENCES":
            self._references(name, names)
            return
        if kind == "CHECK":
            self.reader.group()
        else:
            key_kind: Literal["primary", "unique"] = "primary" if kind == "PRIMARY KEY" else "unique"
            self.alterations.append(st.AddKey(Index(name, key_kind, names)))
        self._enforced()

    def _references(self, name: str, names: tuple[str, ...]) -> None:
        reader, delete_rule = self.reader, "A"
        parent, parent_columns = reader.qualified(), tuple(reader.names())
        while event := reader.take("ON DELETE", "ON UPDATE"):
            rule = reader.expect(*_DELETE_RULES)
            if event == "ON DELETE":
                delete_rule = _DELETE_RULES[rule]
        enforced = self._enforced() is not False
        self.foreign_keys.append(st.ForeignKeyClause(name, parent, delete_rule, names, parent_columns, enforced))

    def _enforced(self) -> bool | None:
        """None if the clauses that follow do not say."""
        enforced = None
        while clause := self.reader.take("ENFORCED", "NOT ENFORCED", *_HINTS):
            if clause not in _HINTS:
                enforced = clause == "ENFORCED"
        return enforced

    # Alterations

    def alteration(self) -> None:
        reader = self.reader
        if reader.take(*_TABLE_FLAGS):
            return
        if reader.take(*_TABLE_SETTINGS):
            reader.advance()
        elif reader.next.text in _PARTITION_VERBS and reader.ahead() == "PARTITION":
            self.alterations.append(st.ChangePartitions(reader.advance().text))
            reader.rest_of_one_statement()
        elif reader.take("DATA CAPTURE"):
            what = reader.expect("NONE", "CHANGES INCLUDE LONGVAR COLUMNS", "CHANGES")
            self.alterations.append(st.SetDataCapture(what != "NONE"))
        elif self.at_constraint():  # ADD may be left out
            self.constraint()
        else:
            verbs = {"ADD": self._add, "ALTER": self._alter, "DROP": self._drop, "RENAME COLUMN": self._rename}
            verbs[reader.expect(*verbs)]()

    def _add(self) -> None:
        reader = self.reader
        if reader.take("VERSIONING USE HISTORY TABLE", "SYSTEM VERSIONING USE HISTORY TABLE"):
            reader.qualified()
            reader.take("ON DELETE ADD EXTRA ROW")
        elif reader.take("COLUMN"):
            self.column()
        else:
            self.element()

    def _rename(self) -> None:
        old = self.reader.name()
        self.reader.expect("TO")
        self.alterations.append(st.RenameColumn(old, self.reader.name()))

    def _drop(self) -> None:
        reader = self.reader
        if reader.take("PRIMARY KEY"):
            self.alterations.append(st.DropKey(""))
        elif reader.take("CONSTRAINT", "UNIQUE", "CHECK", "FOREIGN KEY"):
            self.alterations.append(st.DropKey(reader.name()))
        else:
            reader.take("COLUMN")
            self.alterations.append(st.DropColumn(reader.name()))
            reader.take("RESTRICT", "CASCADE")

    def _alter(self) -> None:
        reader = self.reader
        if kind := reader.take("FOREIGN KEY", "CHECK"):
            name, enforced = reader.name(), self._enforced()
            if kind == "FOREIGN KEY" and enforced is not None:
                self.alterations.append(st.SetEnforced(name, enforced))
            return
        reader.take("COLUMN")
        column = reader.name()
        if not self._column_change(column):
            raise reader.unexpected()
        while self._column_change(column):
            pass

    def _column_change(self, column: str) -> bool:
        reader = self.reader
        change: st.Alteration
        if reader.take("SET DATA TYPE"):
            change = st.SetType(column, columns.column_type(reader))
        elif reader.take("SET DEFAULT", "SET WITH DEFAULT"):
            change = st.SetDefault(column, columns.default_value(reader))
        elif reader.take("DROP DEFAULT"):
            change = st.SetDefault(column, None)
        elif phrase := reader.take("SET NOT NULL", "DROP NOT NULL"):
            change = st.SetNullable(column, phrase == "DROP NOT NULL")
        elif reader.take("SET GENERATED"):
            change = st.SetGenerated(column, columns.generation(reader))
        elif reader.take("DROP IDENTITY", "DROP EXPRESSION", "DROP GENERATED"):
            change = st.SetGenerated(column, None)
        elif reader.take("SET INLINE LENGTH"):
            reader.integer()
            return True
        elif reader.take("COMPRESS SYSTEM DEFAULT", "COMPRESS OFF", *(f"SET {hiding}" for hiding in _HIDING)):
            return True
        elif reader.sees("RESTART") or reader.take("SET"):
            change = st.SetNumbering(column, columns.numbering_option(reader))
        else:
            return False
        self.alterations.append(change)
        return True


def alter_table(reader: DdlReader) -> st.AlterTable:
    name, parts = reader.qualified(), _Parts(reader)
    parts.alteration()
    while reader.take(",") or reader.next is not END:
        parts.alteration()
    return st.AlterTable(*name, tuple(parts.alterations), tuple(parts.foreign_keys))


def create_table(reader: DdlReader) -> st.CreateTable | st.CreateTableLike:
    table = Table(*reader.qualified(), {})
    if reader.take("LIKE"):
        like = reader.qualified()
        return st.CreateTableLike(_placed(table, reader.storage()), like)
    if reader.take("AS"):
        query = joined(reader.group())
        with_data = reader.expect("WITH DATA", "WITH NO DATA", "DEFINITION ONLY") == "WITH DATA"
        return st.CreateTableLike(_placed(table, reader.storage()), ("", ""), query, with_data)
    parts = _elements(reader)
    definitions = tuple(part for part in parts.alterations if isinstance(part, st.AddColumn))
    if not definitions:
        raise DdlError("the table has no columns", 1)
    table = table._replace(
        columns={definition.column.name: definition.column for definition in definitions},
        indexes=tuple(part.key for part in parts.alterations if isinstance(part, st.AddKey)),
    )
    storage = reader.storage()
    return st.CreateTable(_placed(table, storage), definitions, tuple(parts.foreign_keys), _ranges(storage))


def _elements(reader: DdlReader) -> _Parts:
    parts = _Parts(reader)
    names: set[str] = set()

    def element() -> None:
        first, count = reader.next, len(parts.alterations)
        parts.element()
        if any(isinstance(part, st.AddColumn) for part in parts.alterations[count:]):
            if first.name in names:
                raise DuplicateColumn(f"the column {first.name} is defined twice", reader.line(first))
            names.add(first.name)

    reader.enclosed(lambda: reader.listed(element))
    return parts


def _placed(table: Table, storage: Sequence[Clause]) -> Table:
    for clause in storage:
        match [token.text for token in clause]:
            case ["IN", "DATABASE", _]:
                table = table._replace(database=clause[2].name)
            case ["IN", _, ".", _]:
                table = table._replace(database=clause[1].name, tablespace=clause[3].name)
            case ["IN", _] | ["IN", _, "," | "CYCLE" | "NO", *_]:
                table = table._replace(tablespace=clause[1].name)
            case ["VOLATILE", *_]:
                table = table._replace(volatile=True)
            case ["DATA", "CAPTURE", what, *_]:
                table = table._replace(data_capture=what == "CHANGES")
    return table


def _ranges(storage: Sequence[Clause]) -> st.RangePartitions | None:
    for clause in storage:
        if joined(clause[:3]) in ("PARTITION BY RANGE", "PARTITION BY ("):
            reader = DdlReader(joined(clause))
            reader.expect("PARTITION BY RANGE", "PARTITION BY")
            keys = _first_words(reader)
            return st.RangePartitions(tuple(keys), len(_first_words(reader)) if reader.sees("(") else 0)
    return None


def _first_words(reader: DdlReader) -> list[str]:
    """Of each item of a list in parentheses."""

    def item() -> str:
        first = reader.next.name
        while not reader.sees(",", ")"):
            if reader.sees("("):
                reader.group()
            else:
                reader.advance()
        return first

    return reader.enclosed(lambda: reader.listed(item))


def create_auxiliary(reader: DdlReader) -> st.CreateAuxiliaryTable:
    name = reader.qualified()
    reader.expect("IN")
    database, tablespace = reader.qualified()
    reader.expect("STORES")
    base = reader.qualified()
    stored = [clause[1].name for clause in reader.storage() if clause[0].text == "COLUMN"]
    if not stored:
        raise DdlError("an auxiliary table needs a COLUMN clause", 1)
    table = Table(*name, {}, kind="X", database=database, tablespace=tablespace)
    return st.CreateAuxiliaryTable(table, base, stored[0])


def rename_table(reader: DdlReader) -> st.RenameTable:
    reader.take("TABLE")
    old = reader.qualified()
    reader.expect("TO")
    return st.RenameTable(old, reader.name())
