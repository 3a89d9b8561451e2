"""A connection as expressions see it, and the conversion of values between types.

Python does only what SQLite would get wrong.
"""

import sqlite3
from collections.abc import Callable, Hashable, Sequence
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from asnutil.db2.model import INTEGERS, NUMBERS, Column, DataType, Platform
from asnutil.sandbox.errors import Rejected, unsupported
from asnutil.sandbox.sql import values
from asnutil.sandbox.sql.type_rules import DECFLOAT, check_convertible, common_type, stored_alike
from asnutil.sandbox.sql.typed_sql import DATE, TEXT, UNTYPED, Expr
from asnutil.sandbox.sql.values import DATETIMES, Converter, is_binary, is_string

USER = "SANDBOX"
_COMPARED_AS = {"DECIMAL": DECFLOAT, "TIMESTAMP": DataType("TIMESTAMP", 12)}  # which lose no digit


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

    def call(
        self,
        function: Callable[..., Any],
        type: DataType,
        *args: Expr,
        given: tuple[Hashable, ...] = (),
        volatile: bool = False,
        on_nulls: bool = False,
    ) -> Expr:
        """A call of function(*given, *args) for each row. It may raise Rejected.

        Unless `on_nulls`, a null argument gives null without a call. SQLite keeps each function that it is shown
        until the connection closes, so this should be one that is defined once, with its settings in `given`.
        """
        name = self._names.get((function, given))
        if not name:
            name = self._names[function, given] = f"f{len(self._names)}"
            guarded = self._guarded(partial(function, *given) if given else function, on_nulls)
            self.sqlite.create_function(name, -1, guarded, deterministic=not volatile)
        return Expr(f"{name}({', '.join([arg.sql for arg in args])})", type)

    def _guarded(self, function: Callable[..., Any], on_nulls: bool) -> Callable[..., Any]:
        def guarded(*args: Any) -> Any:
            try:
                return function(*args) if on_nulls or None not in args else None
            except Exception as error:
                self.failure = error if isinstance(error, Rejected) else unsupported(f"this value ({error})")
                raise

        return guarded

    def cast(self, value: Expr, to: DataType) -> Expr:
        check_convertible(value.type, to, -461, "42846")
        if is_string(to) and value.type.name in ("TIMESTAMP", "DECIMAL", "REAL", "DOUBLE"):
            value = self.text(value)
        return self._converted(value, to, "")

    def assign(self, value: Expr, column: Column) -> Expr:
        check_convertible(value.type, column.type, -408)
        if column.nullable:
            return self._converted(value, column.type, column.name)
        if not value.nullable and stored_alike(value.type, column.type):
            return value
        convert = values.converter(column.type, self.platform, column.name)
        return self.call(_required, column.type, value, given=(convert, column.name), on_nulls=True)

    def _converted(self, value: Expr, to: DataType, target: str) -> Expr:
        if value.sql == "NULL" or stored_alike(value.type, to):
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
        if is_string(value.type):
            return value
        return self.cast(value, TEXT if value.type == UNTYPED else TEXT._replace(length=42))

    def number(self, value: Expr) -> Expr:
        return value if value.type.name in NUMBERS else self.cast(value, DECFLOAT)

    def unify(self, items: Sequence[Expr], compared: bool = False) -> list[Expr]:
        """All in their common type. Values that are only compared need no common scale or padding."""
        types = [item.type for item in items if item.type != UNTYPED] or [UNTYPED]
        to = types[0]
        for other in types:
            to = common_type(to, other)
        if not compared or to == UNTYPED:
            return [self._converted(item, to, "")._replace(name=item.name) for item in items]
        if is_binary(to):
            fixed = any(type.name in ("CHAR", "BINARY") for type in types)
            return [self._comparable_bytes(item, to, fixed) for item in items]
        return [self._comparable(item, _COMPARED_AS.get(to.name, to)) for item in items]

    def _comparable(self, item: Expr, to: DataType) -> Expr:
        if is_string(to):
            return item if item.type != UNTYPED else Expr(f"CAST({item.sql} AS TEXT)", TEXT)
        if item.type.name == "DECIMAL" and to.name == "DECFLOAT":
            return item
        if item.type == UNTYPED and to.name in INTEGERS:
            return self.call(_plain_number, to, item)
        return self._converted(item, to, "")

    def _comparable_bytes(self, item: Expr, to: DataType, fixed: bool) -> Expr:
        """No collation of SQLite's ignores the padding of bytes, so beside a fixed length all are padded alike."""
        full_length = item.type.name in ("CHAR", "BINARY") and item.type.length == to.length
        if is_binary(item.type) and (full_length or not fixed):
            return self._converted(item, to, "")
        return self.call(_padded_bytes, to, item, given=(to.length if fixed else 0, b" " if to.bit else b"\0"))


def _required(convert: Converter, column: str, value: Any) -> Any:
    if value is None:
        raise Rejected(-407, f"the column {column} cannot be null")
    return convert(value)


def _padded_bytes(size: int, pad: bytes, value: Any) -> bytes:
    return values.as_bytes(value).ljust(size, pad)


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
