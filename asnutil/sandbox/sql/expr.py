"""A Db2 expression as SQLite text with a Db2 type. Python does only what SQLite would get wrong."""

import sqlite3
from collections.abc import Callable, Hashable, Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from asnutil.db2.model import INTEGERS, NUMBERS, ZONED, Column, DataType, Platform
from asnutil.sandbox.errors import Rejected, unsupported
from asnutil.sandbox.sql import values
from asnutil.sandbox.sql.values import DATETIMES, is_binary, is_string

SMALLINT, INTEGER, BIGINT, DOUBLE = map(DataType, ("SMALLINT", "INTEGER", "BIGINT", "DOUBLE"))
DATE, TIME, TIMESTAMP = DataType("DATE"), DataType("TIME"), DataType("TIMESTAMP", 6)
TEXT = DataType("VARCHAR", 32672)
UNTYPED = DataType("")  # NULL and ?, which take the type of what they meet
CONDITION = DataType("a condition")
ROW = DataType("a list of values")
USER = "SANDBOX"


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


class Context:
    """What expressions can see of a connection: its registers, and Python functions that SQLite may call."""

    def __init__(self, sqlite: sqlite3.Connection, platform: Platform, server: str) -> None:
        self.sqlite, self.platform, self.server = sqlite, platform, server
        self.schema = self.sqlid = USER
        self.now = datetime.min
        self.last_identity: int | None = None
        self.failure: Rejected | None = None  # SQLite reports only that a function failed
        self._names: dict[Hashable, str] = {}
        sqlite.create_collation("DECIMAL", values.compare_numbers)

    def tick(self, now: datetime) -> None:
        self.now = max(now, self.now + timedelta(microseconds=1))

    def call(self, function: Callable[..., Any], type: DataType, *args: Expr, volatile: bool = False) -> Expr:
        """The function of these arguments, or null if one of them is null. It may raise Rejected."""
        return self.call_on_nulls(function, type, *args, volatile=volatile, nulls=False)

    def call_on_nulls(
        self, function: Callable[..., Any], type: DataType, *args: Expr, volatile: bool = False, nulls: bool = True
    ) -> Expr:
        # Closures of one piece of code over the same values are one function, however often they are made.
        cells = getattr(function, "__closure__", None)
        same = (getattr(function, "__code__", function), *(cell.cell_contents for cell in cells or ()))
        if same not in self._names:

            def guarded(*given: Any) -> Any:
                try:
                    return function(*given) if nulls or None not in given else None
                except Exception as error:
                    self.failure = error if isinstance(error, Rejected) else unsupported(f"this value ({error})")
                    raise

            self._names[same] = f"f{len(self._names)}"
            self.sqlite.create_function(self._names[same], -1, guarded, deterministic=not volatile)
        return Expr(f"{self._names[same]}({', '.join(arg.sql for arg in args)})", type)

    def cast(self, value: Expr, to: DataType) -> Expr:
        _check_convertible(value.type, to, -461, "42846")
        if is_string(to) and value.type.name in ("TIMESTAMP", "DECIMAL", "REAL", "DOUBLE"):
            value = self.text(value)
        return self._converted(value, to, "")

    def assign(self, value: Expr, column: Column) -> Expr:
        _check_convertible(value.type, column.type, -408)
        if column.nullable:
            return self._converted(value, column.type, column.name)
        convert, name = values.converter(column.type, self.platform, column.name), column.name

        def required(given: Any) -> Any:
            if given is None:
                raise Rejected(-407, f"the column {name} cannot be null")
            return convert(given)

        if not value.nullable and _unchanged(value.type, column.type):
            return value
        return self.call_on_nulls(required, column.type, value)

    def _converted(self, value: Expr, to: DataType, target: str) -> Expr:
        if value.sql == "NULL" or _unchanged(value.type, to):
            return Expr(value.sql, to, nullable=value.nullable)
        return self.call(values.converter(to, self.platform, target), to, value)

    def text(self, value: Expr) -> Expr:
        """As the argument of a string function."""
        if value.type.name == "TIMESTAMP":
            return timestamp_text(value)
        if value.type.name in DATETIMES:
            return Expr(value.sql, DataType("CHAR", 10 if value.type == DATE else 8))
        if value.type.name in INTEGERS:
            return Expr(f"CAST({value.sql} AS TEXT)", DataType("VARCHAR", INTEGERS[value.type.name] + 1))
        if value.type.name == "DECIMAL":
            return self.call(_decimal_text, DataType("VARCHAR", value.type.length + 2), value)
        if value.type.name in ("REAL", "DOUBLE"):
            return self.call(_float_text, DataType("VARCHAR", 24), value)
        return (
            value
            if is_string(value.type)
            else self.cast(value, TEXT if value.type == UNTYPED else TEXT._replace(length=42))
        )

    def number(self, value: Expr) -> Expr:
        return value if value.type.name in NUMBERS else self.cast(value, DataType("DECFLOAT", 34))

    def unify(self, items: Sequence[Expr], compared: bool = False) -> list[Expr]:
        """All in their common type. Values that are only compared need no common scale or padding."""
        types = [item.type for item in items if item.type != UNTYPED] or [UNTYPED]
        to = types[0]
        for other in types:
            to = _common(to, other)
        if compared and to != UNTYPED:
            widest = {"DECIMAL": DataType("DECFLOAT", 34), "TIMESTAMP": DataType("TIMESTAMP", 12)}.get(to.name, to)
            return [self._comparable(item, widest, types) for item in items]
        return [self._converted(item, to, "")._replace(name=item.name) for item in items]

    def _comparable(self, item: Expr, to: DataType, types: Sequence[DataType]) -> Expr:
        if item.type.name == "DECIMAL" and to.name == "DECFLOAT":
            return item
        if item.type == UNTYPED and to.name in INTEGERS:
            return self.call(_plain_number, to, item)
        if is_string(to) and not is_binary(to):
            return item if item.type != UNTYPED else Expr(f"CAST({item.sql} AS TEXT)", TEXT)
        if is_binary(to) and not (
            item.type.name in ("CHAR", "BINARY") and item.type.length == to.length and is_binary(item.type)
        ):
            fixed = next((type for type in types if type.name in ("CHAR", "BINARY")), None)
            if fixed or not is_binary(item.type):
                size, pad = to.length if fixed else 0, b" " if to.bit else b"\0"
                return self.call(lambda value: values.as_bytes(value).ljust(size, pad), to, item)
        return self._converted(item, to, "")


def _plain_number(value: Any) -> int | float:
    exact = values.number(value)
    return int(exact) if exact == int(exact) and abs(exact) < 2**63 else float(exact)


def _decimal_text(digits: str) -> str:
    """Db2 writes no zero before the point."""
    return digits.replace("0.", ".") if digits.startswith(("0.", "-0.")) else digits


def _float_text(value: float) -> str:
    mantissa, _, exponent = f"{values.number(value).normalize():E}".partition("E")
    return f"{mantissa if '.' in mantissa else mantissa + '.0'}E{int(exponent)}" if value else "0E0"


def timestamp_text(value: Expr) -> Expr:
    digits = value.type.length
    size = 19 + (digits and digits + 1)
    return Expr(value.sql if digits == 6 else f"substr({value.sql} || '000000', 1, {size})", DataType("CHAR", size))


def as_decimal(type: DataType) -> DataType:
    return DataType("DECIMAL", {"INTEGER": 11}.get(type.name, INTEGERS[type.name])) if type.name in INTEGERS else type


def _unchanged(source: DataType, to: DataType) -> bool:
    """Whether every stored value of one type is already a stored value of the other."""
    if to.name in ("CHAR", "GRAPHIC", "BINARY", "DECIMAL"):
        return source == to
    if is_string(source) and is_string(to):
        return is_binary(source) == is_binary(to) and source.length <= to.length
    return to.holds(source)


def _check_convertible(source: DataType, to: DataType, sqlcode: int, sqlstate: str = "") -> None:
    names = {source.name, to.name}
    if source not in (CONDITION, ROW) and (
        source == UNTYPED
        or len(names) == 1
        or names == {"TIMESTAMP", ZONED}
        or is_string(source)
        or is_string(to)
        or names <= {*NUMBERS, "BOOLEAN"}
        or (names <= set(DATETIMES) and "TIMESTAMP" in names and source != TIME)
    ):
        return
    raise Rejected(sqlcode, f"a value of type {source} cannot become {to}", sqlstate)


def _common(a: DataType, b: DataType) -> DataType:
    _check_convertible(a, b, -401)
    if a == b:
        return a
    if is_string(a) and is_string(b):
        order = ("CHAR", "GRAPHIC", "VARCHAR", "VARGRAPHIC", "CLOB", "DBCLOB", "BINARY", "VARBINARY", "BLOB")
        name = max(a.name, b.name, key=order.index)
        return DataType(name, max(a.length, b.length), 0, (a.bit or b.bit) and name.endswith("CHAR"))
    if is_string(a) or is_string(b):
        other = b if is_string(a) else a
        return DataType("DECFLOAT", 34) if other.name in NUMBERS else other
    for name in ("DECFLOAT", "TIMESTAMP"):
        if name in (a.name, b.name):
            return max((type for type in (a, b) if type.name == name), key=lambda type: type.length)
    if {a.name, b.name} & {"REAL", "DOUBLE"}:
        return DOUBLE
    if "DECIMAL" not in (a.name, b.name):
        return a if a.holds(b) else b
    a, b = as_decimal(a), as_decimal(b)
    scale = max(a.scale, b.scale)
    return DataType("DECIMAL", min(31, scale + max(a.length - a.scale, b.length - b.scale)), scale)
