"""The operators + - * / and CONCAT, with the result types that Db2 gives them."""

from typing import Any

from asnutil.db2.model import INTEGERS, LOBS, DataType
from asnutil.sandbox.errors import Rejected
from asnutil.sandbox.sql import durations, values
from asnutil.sandbox.sql.context import Context
from asnutil.sandbox.sql.type_rules import as_decimal
from asnutil.sandbox.sql.typed_sql import BIGINT, DOUBLE, INTEGER, UNTYPED, Expr
from asnutil.sandbox.sql.values import DATETIMES, EXACT, is_binary, number

_EXACT = {"+": EXACT.add, "-": EXACT.subtract, "*": EXACT.multiply, "/": EXACT.divide, "%": EXACT.remainder}


def operate(context: Context, left: Expr, sign: str, right: Expr) -> Expr:
    if {left.type.name, right.type.name} & {*DATETIMES, durations.DURATION}:
        return durations.operate(context, left, sign, right)
    left, right = _operand(context, left, right), _operand(context, right, left)
    names = {left.type.name, right.type.name}
    if sign in "/%" and not (right.sql.isdigit() and int(right.sql)):
        right = context.call(_divisor, right.type, right)
    if names <= set(INTEGERS):
        type = BIGINT if "BIGINT" in names else INTEGER
        result = Expr(f"({left.sql} {sign} {right.sql})", type)
        return in_range(context, result) if sign in "-*" else result  # a sum is checked once, when it is whole
    if names & {"REAL", "DOUBLE"} and sign != "%":
        return Expr(f"(CAST({left.sql} AS REAL) {sign} CAST({right.sql} AS REAL))", DOUBLE)
    type = _decimal_result(as_decimal(left.type), sign, as_decimal(right.type))
    convert = values.converter(type, context.platform)
    return context.call(_exactly, type, left, right, given=(sign, convert))


def _exactly(sign: str, convert: values.Converter, left: Any, right: Any) -> Any:
    return convert(_EXACT[sign](number(left), number(right)))


def in_range(context: Context, result: Expr) -> Expr:
    """SQLite's integers all have 64 bits, and become floats when they overflow."""
    limit = 2 ** (63 if result.type == BIGINT else 31)
    call = context.call(_checked, result.type, result, given=(result.type.name, limit))
    if len(result.sql) > 100:  # too long to repeat in order to spare a call for each row
        return call
    usual = f"{result.sql} BETWEEN {1 - limit} AND {limit - 1}"
    return call._replace(sql=f"CASE WHEN {usual} THEN {result.sql} ELSE {call.sql} END")


def _checked(name: str, limit: int, value: int | float) -> int:
    if isinstance(value, float) or not -limit <= value < limit:
        raise Rejected(-802, f"the result is out of the range of {name}")
    return value


def _operand(context: Context, value: Expr, other: Expr) -> Expr:
    """A null or a parameter marker takes the type of what it meets."""
    if value.type == UNTYPED and other.type != UNTYPED:
        value = context.cast(value, other.type)
    return context.number(value)


def _divisor(value: Any) -> Any:
    if not number(value):
        raise Rejected(-802, "division by zero", "22012")
    return value


def _decimal_result(a: DataType, sign: str, b: DataType) -> DataType:
    if a.name != b.name or a.name != "DECIMAL":
        return DataType("DECFLOAT", 34) if "DECFLOAT" in (a.name, b.name) else DOUBLE
    if sign == "*":
        return DataType("DECIMAL", min(31, a.length + b.length), min(31, a.scale + b.scale))
    if sign == "/":
        scale = 31 - a.length + a.scale - b.scale
        if scale < 0:
            raise Rejected(-419, "the decimal division would have a negative scale", "42911")
        return DataType("DECIMAL", 31, scale)
    scale = max(a.scale, b.scale)
    return DataType("DECIMAL", min(31, max(a.length - a.scale, b.length - b.scale) + scale + 1), scale)


def concat(context: Context, left: Expr, right: Expr) -> Expr:
    left, right = context.text(left), context.text(right)
    types, size, sql = (left.type, right.type), left.type.length + right.type.length, f"({left.sql} || {right.sql})"
    lob = any(type.name in LOBS for type in types)
    if not any(map(is_binary, types)):
        return Expr(sql, DataType("CLOB" if lob else "VARCHAR", size))
    bit = any(type.bit for type in types) and not lob
    return Expr(f"CAST({sql} AS BLOB)", DataType("BLOB" if lob else "VARCHAR" if bit else "VARBINARY", size, 0, bit))
