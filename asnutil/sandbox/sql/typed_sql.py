"""A piece of SQLite's text, with the type that it has in Db2."""

from typing import NamedTuple

from asnutil.db2.model import DataType
from asnutil.sandbox.errors import Rejected
from asnutil.sandbox.sql.values import is_string

SMALLINT, INTEGER, BIGINT, DOUBLE = map(DataType, ("SMALLINT", "INTEGER", "BIGINT", "DOUBLE"))
DATE, TIME, TIMESTAMP = DataType("DATE"), DataType("TIME"), DataType("TIMESTAMP", 6)
TEXT = DataType("VARCHAR", 32672)
UNTYPED = DataType("")  # NULL and ?, which take the type of what they meet
CONDITION = DataType("a condition")
ROW = DataType("a list of values")


class Expr(NamedTuple):
    sql: str
    type: DataType
    name: str = ""  # of a column
    nullable: bool = True
    parts: "tuple[Expr, ...]" = ()  # of a ROW

    @property
    def key(self) -> str:
        """To compare, sort or group by."""
        if self.type.name in ("DECIMAL", "DECFLOAT"):
            return f"{self.sql} COLLATE DECIMAL"
        return f"{self.sql} COLLATE {'RTRIM' if is_string(self.type) else 'BINARY'}"

    @property
    def constant(self) -> int:
        if not self.sql.isdigit():
            raise Rejected(-171, "a length, precision or scale must be an integer constant")
        return int(self.sql)


NULL = Expr("NULL", UNTYPED)


def constant(value: object) -> str:
    """A stored value as SQLite text."""
    if isinstance(value, bytes):
        return f"X'{value.hex()}'"
    if isinstance(value, str):
        return (
            "'" + value.replace("'", "''") + "'" if "\0" not in value else f"CAST({constant(value.encode())} AS TEXT)"
        )
    return "NULL" if value is None else repr(value)
