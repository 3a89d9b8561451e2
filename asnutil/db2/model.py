"""Tables as plain data, the same whether they come from a catalog, DDL or a definition."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

Platform = Literal["zos", "luw"]
Key = tuple[str, str]  # schema, table
Name = tuple[str, str]  # as a statement gives it: the qualifier, or "", and the name
# The options that were given for a sequence or an identity column: start, increment, minimum, maximum, cycle, cache
# and restart. None stands for NO MINVALUE, NO MAXVALUE, and RESTART with no value.
Numbering = dict[str, int | None]
PLATFORM_NAMES = {"zos": "z/OS", "luw": "LUW"}

INTEGERS = {"SMALLINT": 5, "INTEGER": 10, "BIGINT": 19}  # and their decimal digits
NUMBERS = (*INTEGERS, "DECIMAL", "REAL", "DOUBLE", "DECFLOAT")
LOBS = ("CLOB", "BLOB", "DBCLOB")
STRINGS = ("CHAR", "VARCHAR", "GRAPHIC", "VARGRAPHIC", "BINARY", "VARBINARY")
ZONED = "TIMESTAMP WITH TIME ZONE"
_BYTES = {"SMALLINT": 2, "INTEGER": 4, "BIGINT": 8, "REAL": 4, "DOUBLE": 8, "DATE": 4, "TIME": 3}


def dotted(table: Key, column: str = "") -> str:
    """For people. In SQL it is sql.qualified()."""
    return ".".join(filter(None, (*table, column)))


class DataType(NamedTuple):
    name: str  # one spelling per type: CHAR, INTEGER, DECIMAL, DOUBLE
    length: int = 0  # a string's size, a DECIMAL's or DECFLOAT's precision, a TIMESTAMP's fraction digits
    scale: int = 0
    bit: bool = False  # FOR BIT DATA

    def __str__(self) -> str:
        if self.name == "DECIMAL":
            return f"DECIMAL({self.length}, {self.scale})"
        if self.name == ZONED:
            return f"{DataType('TIMESTAMP', self.length)} WITH TIME ZONE"
        sized = self.length != 6 if self.name == "TIMESTAMP" else self.length > 0
        return self.name + (f"({self.length})" if sized else "") + (" FOR BIT DATA" if self.bit else "")

    def holds(self, other: "DataType") -> bool:
        """Whether every value of the other type fits this one."""
        if self.name in INTEGERS and other.name in INTEGERS:
            return INTEGERS[self.name] >= INTEGERS[other.name]
        if self.name == "DECIMAL" and other.name in INTEGERS:
            return self.length - self.scale >= INTEGERS[other.name]
        same_kind = self.name.removeprefix("VAR") == other.name.removeprefix("VAR") and self.bit == other.bit
        return same_kind and self.scale >= other.scale and self.length - self.scale >= other.length - other.scale

    @property
    def implicit_default(self) -> str:
        """What a DEFAULT clause with no value means."""
        if self.name in ("DATE", "TIME", "TIMESTAMP", ZONED):
            return f"CURRENT {self.name.split()[0]}"
        return "0" if self.name in NUMBERS else "''"

    @property
    def row_bytes(self) -> int:
        if self.name == "DECIMAL":
            return self.length // 2 + 1
        if self.name in ("TIMESTAMP", ZONED):
            return (9 if self.name == ZONED else 7) + (self.length + 1) // 2
        if self.name in STRINGS:
            return self.length * (2 if "GRAPHIC" in self.name else 1) + 2 * self.name.startswith("VAR")
        return _BYTES.get(self.name, 6)  # a LOB leaves only its indicator in the row


class Column(NamedTuple):
    name: str
    type: DataType
    nullable: bool = True
    default: str | None = None  # SQL text: 0, 'N', X'00', CURRENT TIMESTAMP, USER. None for NULL too
    generated: Literal["", "ALWAYS", "BY DEFAULT"] = ""  # an identity, or another value that Db2 makes
    computed: bool = False  # generated from an expression, or a temporal or audit column. It never takes a value

    @property
    def identity(self) -> bool:
        return bool(self.generated) and not self.computed and self.type.name in NUMBERS


class Index(NamedTuple):
    name: str
    kind: Literal["primary", "unique", "index"]
    columns: tuple[str, ...]
    descending: tuple[str, ...] = ()

    @property
    def unique(self) -> bool:
        return self.kind != "index"


class Table(NamedTuple):
    schema: str
    name: str
    columns: Mapping[str, Column]  # in the table's order
    indexes: tuple[Index, ...] = ()
    kind: str = "T"  # the catalog's letter: T table, V view, A alias
    database: str = ""  # z/OS only
    tablespace: str = ""
    data_capture: bool = False
    incomplete: bool = False  # z/OS: lacks the index of its key or the objects of a LOB
    volatile: bool = False  # for new tables: Db2 is to use an index whatever the statistics say

    def __str__(self) -> str:
        return f"{self.schema}.{self.name}"

    @property
    def key(self) -> Key:
        """What a catalog knows it by."""
        return self.schema, self.name

    @property
    def row_bytes(self) -> int:
        return 8 + sum(column.type.row_bytes + column.nullable for column in self.columns.values())


class ForeignKey(NamedTuple):
    name: str
    child: Key
    parent: Key
    delete_rule: str  # the catalog's letter: A no action, R restrict, C cascade, N set null
    columns: tuple[str, ...] = ()  # empty where the catalog does not say
    parent_columns: tuple[str, ...] = ()
    enforced: bool = True


class Trigger(NamedTuple):
    schema: str
    name: str
    time: str  # the catalog's letter: B before, A after, I instead of
    event: str  # the catalog's letter: I insert, U update, D delete; on LUW, M for several

    def __str__(self) -> str:
        return f"{self.schema}.{self.name}"


class Counter(NamedTuple):
    """What gives out the values of a sequence or of an identity column."""

    schema: str
    name: str  # of the sequence, or of the column's table
    column: str  # "" for a sequence
    start: int
    increment: int
    minimum: int
    maximum: int
    cycle: bool
    cache: int
    reserved: int | None  # the last value that it has given out or holds in its cache; None if it has given none
    restart: int | None = None  # a RESTART WITH that no value has been drawn since. LUW's catalog does not show one

    def __str__(self) -> str:
        return dotted((self.schema, self.name), self.column)

    @property
    def next_value(self) -> int:
        """Where it goes on once its cache is used up. That may lie beyond its limit."""
        if self.restart is not None:
            return self.restart
        return self.start if self.reserved is None else self.reserved + self.increment


class Tablespace(NamedTuple):
    database: str
    name: str
    row_limit: int  # the longest row that its pages hold


class Grant(NamedTuple):
    kind: str  # as GRANT spells it: USER, GROUP, ROLE, or nothing
    grantee: str
    privileges: tuple[str, ...]
    grantable: bool


class Placement(NamedTuple):
    """Where a new table goes. Db2 chooses whatever is left empty."""

    database: str = ""
    tablespace: str = ""
    attributes: tuple[str, ...] | None = None  # z/OS: create the table space, with these clauses
