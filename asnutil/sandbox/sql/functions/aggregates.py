"""Aggregates and window functions. `over` writes a call of SQLite's with this one's DISTINCT and OVER clauses."""

from collections.abc import Callable
from decimal import Decimal

from asnutil.db2.model import INTEGERS, DataType
from asnutil.sandbox.sql.arithmetic import in_range, operate
from asnutil.sandbox.sql.context import Context
from asnutil.sandbox.sql.typed_sql import BIGINT, DOUBLE, INTEGER, Expr
from asnutil.sandbox.sql.values import EXACT

Over = Callable[[str, str], str]  # the function's name and its argument


class DecimalSum:
    def __init__(self) -> None:
        self.total, self.count = Decimal(0), 0

    def step(self, value: str | None) -> None:
        if value is not None:
            self.total, self.count = EXACT.add(self.total, Decimal(value)), self.count + 1

    def inverse(self, value: str | None) -> None:
        if value is not None:
            self.total, self.count = EXACT.subtract(self.total, Decimal(value)), self.count - 1

    def value(self) -> str | None:
        return format(self.total, "f") if self.count else None

    finalize = value


def count(context: Context, over: Over, value: Expr | None = None) -> Expr:
    return Expr(over("count", value.key if value else "*"), INTEGER)


def count_big(context: Context, over: Over, value: Expr | None = None) -> Expr:
    return context.cast(count(context, over, value), DataType("DECIMAL", 31))


def total(context: Context, over: Over, value: Expr) -> Expr:
    value = context.number(value)
    if value.type.name.startswith("DEC"):
        return Expr(over("decimal_total", value.key), value.type._replace(length=max(31, value.type.length)))
    if value.type.name in ("SMALLINT", "INTEGER"):
        return in_range(context, Expr(over("sum", value.sql), INTEGER))
    return Expr(over("sum", value.sql), BIGINT if value.type == BIGINT else DOUBLE)


def average(context: Context, over: Over, value: Expr) -> Expr:
    value = context.number(value)
    type, rows = value.type, Expr(f"nullif({over('count', value.key)}, 0)", INTEGER)
    if type.name in INTEGERS:  # Db2 drops the fraction
        return Expr(f"({over('sum', value.sql)} / {rows.sql})", BIGINT if type == BIGINT else INTEGER)
    if not type.name.startswith("DEC"):
        return Expr(over("avg", value.sql), DOUBLE)
    mean = operate(context, total(context, over, value)._replace(type=DataType("DECFLOAT", 34)), "/", rows)
    return (
        mean if type.name == "DECFLOAT" else context.cast(mean, DataType("DECIMAL", 31, 31 - type.length + type.scale))
    )


def _of_a_value(name: str) -> Callable[..., Expr]:
    return lambda context, over, value: Expr(over(name, value.key), value.type)


def _rank(name: str) -> Callable[..., Expr]:
    return lambda context, over: Expr(over(name, ""), BIGINT)


AGGREGATES: dict[str, Callable[..., Expr]] = {
    "COUNT": count,
    "COUNT_BIG": count_big,
    "SUM": total,
    "AVG": average,
    **{name: _of_a_value(name) for name in ("MIN", "MAX", "LAG", "LEAD", "FIRST_VALUE")},
    **{name: _rank(name) for name in ("ROW_NUMBER", "RANK", "DENSE_RANK")},
}
