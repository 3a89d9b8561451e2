"""Functions of dates and times, on their stored text."""

import re
from collections.abc import Callable

from asnutil.db2.model import DataType
from asnutil.sandbox.errors import unsupported
from asnutil.sandbox.sql.context import Context
from asnutil.sandbox.sql.typed_sql import DATE, INTEGER, TIME, TIMESTAMP, Expr
from asnutil.sandbox.sql.values import DATETIMES, Converter, converter, number

# Where each element of a format stands in a timestamp's text.
_ELEMENTS = {"YYYY": (0, 4), "MM": (5, 7), "DD": (8, 10), "HH24": (11, 13), "MI": (14, 16), "SS": (17, 19)}
_ELEMENTS |= {"YY": (2, 4), "FF3": (20, 23), "FF6": (20, 26), "NNNNNN": (20, 26)}
_ELEMENT = re.compile("|".join(_ELEMENTS), re.I)
_SECONDS = {2: 1, 4: 60, 8: 3600, 16: 86400}  # by TIMESTAMPDIFF's code


def _date(context: Context, value: Expr) -> Expr:
    return Expr(f"substr({value.sql}, 1, 10)", DATE) if value.type.name == "TIMESTAMP" else context.cast(value, DATE)


def _time(context: Context, value: Expr) -> Expr:
    return Expr(f"substr({value.sql}, 12, 8)", TIME) if value.type.name == "TIMESTAMP" else context.cast(value, TIME)


def _timestamp(context: Context, value: Expr, time: Expr | None = None) -> Expr:
    if time:
        return Expr(f"({_date(context, value).sql} || '-' || {_time(context, time).sql} || '.000000')", TIMESTAMP)
    return context.cast(value, TIMESTAMP)


def _field(whole: Callable[[Context, Expr], Expr], start: int, size: int) -> Callable[..., Expr]:
    return lambda context, value: Expr(
        f"CAST(substr({whole(context, value).sql}, {start}, {size}) AS INTEGER)", INTEGER
    )


def days(context: Context, value: Expr) -> Expr:
    return Expr(f"CAST(julianday({_date(context, value).sql}) - 1721424.5 AS INTEGER)", INTEGER)


def midnight_seconds(context: Context, value: Expr) -> Expr:
    hour, minute, second = (FUNCTIONS[name](context, value).sql for name in ("HOUR", "MINUTE", "SECOND"))
    return Expr(f"({hour} * 3600 + {minute} * 60 + {second})", INTEGER)


def timestampdiff(context: Context, code: Expr, duration: Expr) -> Expr:
    """Db2's estimate, in which a month has 30 days and a year 365."""
    if code.constant not in (1, *_SECONDS):
        raise unsupported(f"TIMESTAMPDIFF with the interval {code.sql}")
    unit, fit = _SECONDS.get(code.constant, 0) * 10**6 or 1, converter(INTEGER, context.platform)
    return context.call(_estimate, INTEGER, context.text(duration), given=(unit, fit))


def _estimate(unit: int, fit: Converter, text: str) -> object:
    duration = number(text)
    whole, fraction = divmod(int(abs(duration) * 10**6), 10**6)
    second, minute, hour, day, month = (whole // 100**place % 100 for place in range(5))
    seconds = (whole // 100**5 * 365 + month * 30 + day) * 86400 + hour * 3600 + minute * 60 + second
    return fit((seconds * 10**6 + fraction) // unit * (-1 if duration < 0 else 1))


def varchar_format(context: Context, value: Expr, form: Expr) -> Expr:
    if value.type.name not in DATETIMES:
        raise unsupported(f"VARCHAR_FORMAT of a {value.type.name}")
    return context.call(_formatted, DataType("VARCHAR", 255), _timestamp(context, value), context.text(form))


def _formatted(text: str, pattern: str) -> str:
    if _ELEMENT.sub("", pattern).strip("-./,':; "):
        raise unsupported(f"the format {pattern:.40}")
    return _ELEMENT.sub(lambda element: text[slice(*_ELEMENTS[element[0].upper()])], pattern)


def current(context: Context, register: str) -> Expr:
    """CURRENT TIMESTAMP, DATE, TIME or TIMEZONE."""
    if register == "TIMEZONE":
        return context.call(_zone, DataType("DECIMAL", 6), given=(context,))
    return FUNCTIONS[register](context, context.call(_now, TIMESTAMP, given=(context,)))


def _now(context: Context) -> str:
    return f"{context.now:%Y-%m-%d-%H.%M.%S.%f}"


def _zone(context: Context) -> str:
    return str(int(f"{context.now.astimezone():%z}".ljust(7, "0")))


FUNCTIONS: dict[str, Callable[..., Expr]] = {
    "DATE": _date,
    "TIME": _time,
    "TIMESTAMP": _timestamp,
    "YEAR": _field(_date, 1, 4),
    "MONTH": _field(_date, 6, 2),
    "DAY": _field(_date, 9, 2),
    "HOUR": _field(_time, 1, 2),
    "MINUTE": _field(_time, 4, 2),
    "SECOND": _field(_time, 7, 2),
    "MICROSECOND": _field(_timestamp, 21, 6),
    "DAYS": days,
    "TIMESTAMPDIFF": timestampdiff,
    "VARCHAR_FORMAT": varchar_format,
    "TO_CHAR": varchar_format,
    "MIDNIGHT_SECONDS": midnight_seconds,
}
