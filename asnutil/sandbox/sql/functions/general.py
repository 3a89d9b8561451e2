"""Functions of nulls and numbers."""

from collections.abc import Callable
from decimal import ROUND_CEILING, ROUND_DOWN, ROUND_FLOOR, ROUND_HALF_UP, Decimal

from asnutil.db2.datatypes import data_type
from asnutil.db2.model import INTEGERS, DataType
from asnutil.sandbox.errors import Rejected
from asnutil.sandbox.sql.arithmetic import operate
from asnutil.sandbox.sql.context import Context
from asnutil.sandbox.sql.type_rules import as_decimal
from asnutil.sandbox.sql.typed_sql import BIGINT, DOUBLE, INTEGER, NULL, SMALLINT, UNTYPED, Expr
from asnutil.sandbox.sql.values import EXACT, Converter, converter, number


def coalesce(context: Context, first: Expr, second: Expr, *more: Expr) -> Expr:
    items = context.unify([first, second, *more])
    return Expr(f"coalesce({', '.join(item.sql for item in items)})", items[0].type)


def nullif(context: Context, value: Expr, other: Expr) -> Expr:
    left, right = context.unify([value, other], compared=True)
    return Expr(f"CASE WHEN {left.key} = {right.sql} THEN NULL ELSE {value.sql} END", value.type)


def decode(context: Context, value: Expr, first: Expr, result: Expr, *more: Expr) -> Expr:
    """Unlike in CASE, a null matches a null."""
    pairs = [first, result, *more]
    otherwise = pairs.pop() if len(pairs) % 2 else NULL
    value, *tests = context.unify([value, *pairs[::2]], compared=True)
    *results, otherwise = context.unify([*pairs[1::2], otherwise])
    whens = (f"WHEN {value.key} IS {test.sql} THEN {then.sql}" for test, then in zip(tests, results, strict=True))
    return Expr(f"CASE {' '.join(whens)} ELSE {otherwise.sql} END", otherwise.type)


def _rounding(how: str) -> Callable[..., Expr]:
    def rounded(context: Context, value: Expr, places: Expr | None = None) -> Expr:
        value = context.number(value)
        type = value.type
        if type.name == "DECIMAL":  # ROUND and TRUNCATE keep the scale
            scale = 0 if how in (ROUND_CEILING, ROUND_FLOOR) else type.scale
            type = DataType("DECIMAL", min(31, type.length + 1), scale)
        count = context.cast(places or Expr("0", INTEGER), SMALLINT)
        return context.call(_to_places, type, value, count, given=(how, converter(type, context.platform)))

    return rounded


def _to_places(how: str, convert: Converter, value: object, places: int) -> object:
    whole = EXACT.scaleb(number(value), places).to_integral_value(how)
    return convert(Decimal(format(EXACT.scaleb(whole, -places), "f")))


def decimal(context: Context, value: Expr, precision: Expr | None = None, scale: Expr | None = None) -> Expr:
    usual = as_decimal(value.type).length if value.type.name in INTEGERS else 15
    size = [str(precision.constant if precision else usual), str(scale.constant if scale else 0)]
    try:
        return context.cast(value, data_type("DECIMAL", size))
    except ValueError as error:
        raise Rejected(-171, str(error)) from None


def absolute(context: Context, value: Expr) -> Expr:
    value = context.number(value)
    return Expr(f"ltrim({value.sql}, '-')" if value.type.name.startswith("DEC") else f"abs({value.sql})", value.type)


def raise_error(context: Context, sqlstate: Expr, text: Expr) -> Expr:
    return context.call(_fail, UNTYPED, sqlstate, text, volatile=True)


def _fail(sqlstate: str, text: str) -> None:
    raise Rejected(-438, text, sqlstate)


def last_identity(context: Context) -> Expr:
    return context.call(_last_identity, DataType("DECIMAL", 31), given=(context,))


def _last_identity(context: Context) -> str | None:
    return None if context.last_identity is None else str(context.last_identity)


def _cast_to(type: DataType) -> Callable[..., Expr]:
    return lambda context, value: context.cast(value, type)


FUNCTIONS: dict[str, Callable[..., Expr]] = {
    "COALESCE": coalesce,
    "VALUE": coalesce,
    "IFNULL": coalesce,
    "NVL": coalesce,
    "DECODE": decode,
    "ROUND": _rounding(ROUND_HALF_UP),
    **dict.fromkeys(("TRUNCATE", "TRUNC"), _rounding(ROUND_DOWN)),
    **dict.fromkeys(("CEILING", "CEIL"), _rounding(ROUND_CEILING)),
    "FLOOR": _rounding(ROUND_FLOOR),
    "NULLIF": nullif,
    "SMALLINT": _cast_to(SMALLINT),
    "INTEGER": _cast_to(INTEGER),
    "INT": _cast_to(INTEGER),
    "BIGINT": _cast_to(BIGINT),
    "DOUBLE": _cast_to(DOUBLE),
    "FLOAT": _cast_to(DOUBLE),
    "DECFLOAT": _cast_to(DataType("DECFLOAT", 34)),
    "DECIMAL": decimal,
    "DEC": decimal,
    "ABS": absolute,
    "MOD": lambda context, value, divisor: operate(context, value, "%", divisor),
    "RAISE_ERROR": raise_error,
    "IDENTITY_VAL_LOCAL": last_identity,
}
