"""What differs between the platforms. db2/zos.py and db2/luw.py each provide these names."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from asnutil.db2.database import Row
from asnutil.db2.model import Column, Grant, Placement, Platform, Table, Tablespace
from asnutil.db2.plan import Step


class Query(NamedTuple):
    """A catalog query whose rows start with the schema and name of a table."""

    schema: str
    name: str
    select: str  # the other columns
    source: str
    where: str = ""


class Dialect(Protocol):
    TABLES: Query  # kind, database, table space, data capture flag, incomplete flag
    CREATED: str  # in TABLES, the server's local time when the table was created
    COLUMNS: Query  # position, then what column() takes
    COLUMN_NAME: str  # in COLUMNS
    COLUMN_TYPE: str
    TYPE_NAMES: dict[str, str]  # ours, where the catalog has another
    INDEXES: Query  # index schema, index name, unique rule, position, column, order; a row per key column
    FOREIGN_KEYS: Query  # by child: the fields of catalog._ForeignKeyRow; a row per column
    TRIGGERS: Query  # the fields of a Trigger
    EXPRESSIONS: Query  # a computed column, and the text after GENERATED ALWAYS
    SEQUENCES: Query  # by sequence: the fields of a Counter, from its column on
    IDENTITIES: Query  # likewise, by table
    RESERVED: str  # in those two, Counter.reserved
    RESTART: str  # and Counter.restart. Empty if the catalog does not show one
    PENDING_CHANGES: Query | None  # the keyword of a pending change to the table's table space
    GRANTS: Query  # what grants() takes
    VIEWS: Query  # the schema and name of a view on the table
    REORG_PENDING: Query | None
    TABLESPACES: str  # what tablespace() takes
    PARTITIONING: str  # a table space's type and partitions, by database and name. Empty if there is no such query
    CAPTURE_CHANGES: str  # the clause of ALTER TABLE that logs whole rows
    USER: str  # the register that holds the id which a script's grants come from
    SESSION: Sequence[str]  # statements that a script starts with
    ROW_LIMIT_IS_FIRM: bool
    AS_UNICODE: str  # after a string type in a CAST
    UNICODE_DUMMY: str  # a table of one row, from which constants keep every character
    CONSTANTS_FOLLOW_TABLES: bool  # whether the tables that a statement names decide the encoding of its constants

    def md5(self, sql: str) -> str:
        """The MD5 of a string's stored bytes, as binary data."""

    def column(self, row: Row) -> Column: ...

    def grants(self, row: Row) -> list[Grant]: ...

    def tablespace(self, row: Row) -> Tablespace: ...

    def column_sql(self, column: Column) -> str: ...

    def create_table(self, table: Table, placement: Placement) -> list[Step]:
        """The table with its primary key, and whatever else makes it usable. Not its other indexes."""

    def add_primary_key(self, table: Table, name: str, columns: Sequence[str]) -> list[str]: ...

    def needs_reorg(self, old: Column, new: Column) -> bool:
        """Whether the table is unusable after this change of type until it is reorganised."""

    def reorg(self, table: Table) -> str: ...

    def hazards(self, table: Table, old: Column | None, new: Column) -> tuple[str, ...]:
        """What a DBA should know about adding or changing a column."""


def dialect(platform: Platform) -> Dialect:
    from asnutil.db2 import luw, zos

    return zos if platform == "zos" else luw
