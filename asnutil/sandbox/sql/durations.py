"""The arithmetic of dates and times."""

from datetime import date, datetime, timedelta
from decimal import Decimal

from asnutil.db2.model import DataType
from asnutil.sandbox.errors import Rejected, unsupported
from asnutil.sandbox.sql.context import Context
from asnutil.sandbox.sql.typed_sql import BIGINT, DATE, TIME, Expr
from asnutil.sandbox.sql.values import DATETIMES, is_string, moment

DURATION = "a duration"  # the name of a type whose length is the place of its unit in UNITS
UNITS = ("YEAR", "MONTH", "DAY", "HOUR", "MINUTE", "SECOND", "MICROSECOND")
_MICROSECONDS = {"DAY": 86400 * 10**6, "HOUR": 3600 * 10**6, "MINUTE": 60 * 10**6, "SECOND": 10**6, "MICROSECOND": 1}
_SUITED = {"DATE": UNITS[:3], "TIME": UNITS[3:6], "TIMESTAMP": UNITS}
# Db2's decimal durations: yyyymmdd, hhmmss, and yyyymmddhhmmss.nnnnnn.
_DIFFERENCES = {
    "DATE": DataType("DECIMAL", 8),
    "TIME": DataType("DECIMAL", 6),
    "TIMESTAMP": DataType("DECIMAL", 20, 6),
}


def labeled(context: Context, count: Expr, unit: str) -> Expr:
    """Only SECONDS keeps a fraction."""
    count = context.cast(count, DataType("DECIMAL", 27, 6) if unit == "SECOND" else BIGINT)
    return Expr(count.sql, DataType(DURATION, UNITS.index(unit)))


def operate(context: Context, left: Expr, sign: str, right: Expr) -> Expr:
    if sign == "+" and right.type.name in DATETIMES:
        left, right = right, left
    if sign == "-" and all(side.type.name in DATETIMES or is_string(side.type) for side in (left, right)):
        left, right = context.unify([left, right])
        kind = left.type.name
        return context.call(_difference, _DIFFERENCES[kind], left, right, given=(kind,))
    return _moved(context, left, sign, right)


def _moved(context: Context, left: Expr, sign: str, right: Expr) -> Expr:
    if right.type == _DIFFERENCES["TIME"]:  # as CURRENT TIMEZONE is
        right = labeled(context, context.call(_seconds, BIGINT, right), "SECOND")
    if sign not in "+-" or left.type.name not in DATETIMES or right.type.name != DURATION:
        raise unsupported(f"{left.type.name or '?'} {sign} {right.type.name or '?'}")
    kind, unit, direction = left.type.name, UNITS[right.type.length], int(f"{sign}1")
    if unit not in _SUITED[kind]:
        raise Rejected(-182, f"a {kind} takes no duration in {unit}S", "42816")
    return context.call(_shifted, left.type, left, right, given=(kind, direction, unit))


def _seconds(hhmmss: str) -> int:
    hours, minutes, seconds = (abs(int(hhmmss)) // 100**place % 100 for place in (2, 1, 0))
    return (hours * 3600 + minutes * 60 + seconds) * (-1 if hhmmss.startswith("-") else 1)


def _whole(stored: str, kind: str) -> str:
    return moment(f"2000-01-01-{stored}" if kind == TIME.name else stored)


def _last_day(year: int, month: int) -> int:
    return 31 if month == 12 else (date(year, month + 1, 1) - timedelta(1)).day


def _shifted(kind: str, direction: int, unit: str, stored: str, amount: str | int) -> str:
    text, count = _whole(stored, kind), direction * Decimal(amount)
    try:
        start = datetime.fromisoformat(text[:26].replace(".", ":", 2))
        if unit in _MICROSECONDS:
            moved = start + timedelta(microseconds=int(count * _MICROSECONDS[unit]))
        else:
            year, month = divmod(start.year * 12 + start.month - 1 + int(count) * (12 if unit == "YEAR" else 1), 12)
            moved = start.replace(year, month + 1, min(start.day, _last_day(year, month + 1)))
    except (OverflowError, ValueError):
        raise Rejected(-183, f"the result is out of the range of a {kind}") from None
    return moment(moved.isoformat("-", "microseconds").replace(":", ".") + text[26:], kind)


def _difference(kind: str, left: str, right: str) -> str:
    """Field by field, borrowing as on paper. A borrowed month is as long as the earlier value's."""
    if left < right:
        return "-" + _difference(kind, right, left)
    late, early = ([int(n) for n in _whole(v, kind)[:26].replace(".", "-").split("-")] for v in (left, right))
    sizes = (0, 12, _last_day(early[0], early[1]), 24, 60, 60, 10**6)
    fields = [a - b for a, b in zip(late, early, strict=True)]
    for place in range(6, 0, -1):
        if fields[place] < 0:
            fields[place] += sizes[place]
            fields[place - 1] -= 1
    digits = "{:04}{:02}{:02}{:02}{:02}{:02}.{:06}".format(*fields)
    return format(Decimal(digits[:8] if kind == DATE.name else digits[:14] if kind == TIME.name else digits), "f")
