"""DDL statements as plain data. db2/grammar/ reads them; the sandbox, REFERENCE= and DDL= act on them."""

from typing import Literal, NamedTuple

from asnutil.db2.model import Column, DataType, Grant, Index, Name, Numbering, Table


class ForeignKeyClause(NamedTuple):
    name: str  # "" unless it is named
    parent: Name
    delete_rule: str = "A"  # the catalog's letter: A no action, R restrict, C cascade, N set null
    columns: tuple[str, ...] = ()
    parent_columns: tuple[str, ...] = ()  # empty for the parent's primary key
    enforced: bool = True


class Generation(NamedTuple):
    when: Literal["ALWAYS", "BY DEFAULT"]
    identity: Numbering | None = None  # if it says AS IDENTITY
    expression: str = ""  # SQL text, or ROW BEGIN, ROW START, ROW END or TRANSACTION START ID


class AddColumn(NamedTuple):
    column: Column
    generation: Generation | None = None
    default_given: bool = False  # its DEFAULT clause has a value


class RangePartitions(NamedTuple):
    """PARTITION BY RANGE."""

    columns: tuple[str, ...]
    listed: int  # how many partitions it lists. On LUW, one that says EVERY stands for several


class CreateTable(NamedTuple):
    table: Table  # schema is "" if unqualified. Its indexes are its PRIMARY KEY and UNIQUE constraints
    definitions: tuple[AddColumn, ...] = ()  # of its columns, with what a Column does not hold
    foreign_keys: tuple[ForeignKeyClause, ...] = ()
    ranges: RangePartitions | None = None


class CreateTableLike(NamedTuple):
    table: Table  # without columns
    like: Name  # empty, if a query gives the columns
    query: str = ""
    with_data: bool = False


class CreateAuxiliaryTable(NamedTuple):
    table: Table  # without columns
    base: Name
    column: str


class CreateIndex(NamedTuple):
    index_schema: str
    schema: str
    table: str
    definition: Index  # no columns, if it is on an auxiliary table
    nulls_distinct: bool = False  # UNIQUE WHERE NOT NULL, EXCLUDE NULL KEYS


class CreateTablespace(NamedTuple):
    database: str
    name: str
    attributes: tuple[str, ...]  # each clause as normal SQL text: "SEGSIZE 4", "USING STOGROUP SYSDEFLT"
    lob: bool = False


class AlterTablespace(NamedTuple):
    database: str
    name: str
    words: tuple[str, ...]  # all that follow its name


class CreateSequence(NamedTuple):
    sequence: Name
    type: DataType
    numbering: Numbering
    replace: bool = False


class AlterSequence(NamedTuple):
    sequence: Name
    numbering: Numbering


class CreateDatabase(NamedTuple):
    name: str


class CreateView(NamedTuple):
    view: Name
    columns: tuple[str, ...]  # if it names them
    query: str
    replace: bool = False


class CreateAlias(NamedTuple):
    alias: Name
    table: Name


class CreateTrigger(NamedTuple):
    trigger: Name
    table: Name
    text: str  # the whole statement
    replace: bool = False
    time: str = "A"  # as model.Trigger has these two
    event: str = "I"


class Drop(NamedTuple):
    kind: str  # TABLE, VIEW, ALIAS, INDEX, TRIGGER, SEQUENCE, TABLESPACE or DATABASE
    name: Name
    if_exists: bool = False


class RenameTable(NamedTuple):
    table: Name
    new_name: str


class Authorize(NamedTuple):
    """GRANT or REVOKE on tables."""

    tables: tuple[Name, ...]
    grants: tuple[Grant, ...]
    revoke: bool = False


class Inert(NamedTuple):
    """DDL that changes no table: a comment, a storage group, a privilege on something else."""


class Routine(NamedTuple):
    """DDL of a procedure, function, variable or module, whose body is not read."""

    opening: str  # CREATE PROCEDURE


class AddKey(NamedTuple):
    key: Index


class DropKey(NamedTuple):
    name: str  # of any constraint; "" for the primary key


class SetType(NamedTuple):
    column: str
    type: DataType


class SetDefault(NamedTuple):
    column: str
    default: str | None  # "" for the type's own


class SetNullable(NamedTuple):
    column: str
    nullable: bool


class RenameColumn(NamedTuple):
    column: str
    new_name: str


class DropColumn(NamedTuple):
    column: str


class SetDataCapture(NamedTuple):
    on: bool


class SetGenerated(NamedTuple):
    column: str
    generation: Generation | None  # None makes it an ordinary column


class SetNumbering(NamedTuple):
    column: str
    numbering: Numbering


class SetEnforced(NamedTuple):
    name: str  # of a foreign key
    enforced: bool


class ChangePartitions(NamedTuple):
    verb: str  # ADD or ALTER; or ROTATE, ATTACH or DETACH, with which rows come or go


ColumnChange = SetType | SetDefault | SetNullable | SetGenerated | SetNumbering | RenameColumn | DropColumn
Alteration = ColumnChange | AddColumn | AddKey | DropKey | SetEnforced | SetDataCapture | ChangePartitions


class AlterTable(NamedTuple):
    schema: str
    table: str
    alterations: tuple[Alteration, ...]  # without those that change no column or key, such as VOLATILE
    foreign_keys: tuple[ForeignKeyClause, ...] = ()  # that it adds


Ddl = (
    CreateTable
    | CreateTableLike
    | CreateAuxiliaryTable
    | CreateIndex
    | CreateTablespace
    | AlterTablespace
    | CreateSequence
    | AlterSequence
    | CreateDatabase
    | CreateView
    | CreateAlias
    | CreateTrigger
    | AlterTable
    | RenameTable
    | Drop
    | Authorize
    | Inert
    | Routine
)
