"""Values in the one form in which each type is stored, and the checks on the way there.

Integers and floats are themselves, and binary values are bytes. A decimal is its digits, with the scale of its type.
Dates and times are Db2's text, which sorts as time does: a timestamp has at least six digits of fraction.
"""

import re
from array import array
from collections.abc import Callable
from datetime import datetime
from decimal import ROUND_DOWN, Context, Decimal
from functools import cache
from math import isfinite
from typing import Any

from asnutil.db2.model import LOBS, STRINGS, DataType, Platform
from asnutil.sandbox.errors import Rejected

Converter = Callable[[Any], Any]

EXACT = Context(prec=80, rounding=ROUND_DOWN)
DATETIMES = ("DATE", "TIME", "TIMESTAMP")
_BITS = {"SMALLINT": 15, "INTEGER": 31, "BIGINT": 63, "BOOLEAN": 1}
_NUMBER = re.compile(r" *[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([Ee][-+]?[0-9]{1,4})? *")
_MOMENT = re.compile(
    r" *(?:(?P<year>\d{4})-(\d\d?)-(\d\d?))?"
    r"(?:(?:^|[- T])(?P<hour>\d\d?)[.:](\d\d)(?:[.:](\d\d)(?:\.(\d{0,12}))?)?)? *",
    re.A,
)
_OTHER_FORMS = (  # USA, EUR, and digits alone
    (re.compile(r"^ *(\d\d?)/(\d\d?)/(\d{4}) *$"), r"\3-\1-\2"),
    (re.compile(r"^ *(\d\d?)\.(\d\d?)\.(\d{4}) *$"), r"\3-\2-\1"),
    (re.compile(r"^(\d{4})(\d\d)(\d\d)(\d\d)(\d\d)(\d\d)$"), r"\1-\2-\3-\4.\5.\6"),
)
_SURELY_STORED = re.compile(r"[12]\d{3}-(0[1-9]|1[0-2])-(?!00|29)[0-2]\d-([01]\d|2[0-3])(\.[0-5]\d){2}\.\d{6}", re.A)


def is_binary(type: DataType) -> bool:
    return type.bit or type.name in ("BINARY", "VARBINARY", "BLOB", "ROWID")


def is_string(type: DataType) -> bool:
    return type.name in STRINGS or type.name in LOBS


def number(value: Any) -> Decimal:
    if isinstance(value, int) or _NUMBER.fullmatch(str(value)):
        return Decimal(value if isinstance(value, int) else str(value))
    raise Rejected(-420, f"{value!r:.60} is not a number")


def compare_numbers(left: str, right: str) -> int:
    return int(Decimal(left).compare(Decimal(right)))


@cache
def converter(type: DataType, platform: Platform, target: str = "") -> Converter:
    """Takes a value that is not null to this type. A string that is too long is an error only for a target column."""
    out_of_range = f"the value is out of the range of {target or type}"
    if type.name in _BITS:
        return _integer(2 ** _BITS[type.name], out_of_range)
    if type.name == "DECIMAL":
        return _decimal(type, out_of_range)
    if type.name == "DECFLOAT":
        return lambda value: str(Context(prec=type.length).create_decimal(number(value)))
    if type.name in ("REAL", "DOUBLE"):
        return _float(type, out_of_range)
    if type.name in DATETIMES:
        return lambda value: moment(value, type.name, type.length)
    return _string(type, platform, target) if is_string(type) else lambda value: value


def _integer(limit: int, problem: str) -> Converter:
    def convert(value: Any) -> int:
        plain = isinstance(value, int) or (isinstance(value, str) and len(value) < 20 and value.isdecimal())
        whole = int(value if plain else number(value))
        if not -limit <= whole < limit:
            raise Rejected(-406, problem)
        return whole

    return convert


def _decimal(type: DataType, problem: str) -> Converter:
    limit, unit = 10 ** (type.length - type.scale), Decimal(1).scaleb(-type.scale)

    def convert(value: Any) -> str:
        if isinstance(value, int) and not type.scale and -limit < value < limit:
            return str(value)
        exact = value if isinstance(value, Decimal) else number(value)
        if not -limit < exact < limit:
            raise Rejected(-406, problem)
        exact = EXACT.quantize(exact, unit)
        return format(exact or abs(exact), "f")

    return convert


def _float(type: DataType, problem: str) -> Converter:
    def convert(value: Any) -> float:
        near = value if isinstance(value, float) else float(number(value))
        near = array("f", [near])[0] if type.name == "REAL" else near
        if not isfinite(near):
            raise Rejected(-406, problem)
        return near

    return convert


def moment(value: Any, kind: str = "TIMESTAMP", digits: int = 12) -> str:
    """A DATE, TIME or TIMESTAMP from any of Db2's forms."""
    if kind == "TIMESTAMP" and digits >= 6 and isinstance(value, str) and _SURELY_STORED.fullmatch(value):
        return value
    match = _MOMENT.fullmatch(value) if isinstance(value, str) else None
    if match and match["hour" if kind == "TIME" else "year"]:
        return _stored_moment(match, kind, digits)
    for form, usual in _OTHER_FORMS:
        if isinstance(value, str) and form.match(value):
            return moment(form.sub(usual, value), kind, digits)
    raise Rejected(-180, f"{value!r:.60} is not a {kind}")


def _stored_moment(match: re.Match[str], kind: str, digits: int) -> str:
    year, month, day, hour, minute, second, fraction = match.groups("")
    date, time = f"{year}-{month:0>2}-{day:0>2}", f"{hour:0>2}.{minute:0>2}.{second:0>2}"
    fraction = fraction[:digits].rstrip("0")
    try:
        clock = "00:00" if time == "24.00.00" and not fraction else time.replace(".", ":")
        datetime.fromisoformat(f"{date if year else '2000-01-01'}T{clock}")
    except ValueError:
        raise Rejected(-181, f"{match[0]!r} is out of the range of a {kind}", "22007") from None
    return {"DATE": date, "TIME": time}.get(kind) or f"{date}-{time}.{fraction:0<6}"


def as_bytes(value: Any) -> bytes:
    return value if isinstance(value, bytes) else str(value).encode()


def as_text(value: Any) -> str:
    try:
        return value.decode() if isinstance(value, bytes) else str(value)
    except UnicodeDecodeError:
        raise Rejected(-330, "the bytes are not UTF-8 text", "22021") from None


def _string(type: DataType, platform: Platform, target: str) -> Converter:
    limit, binary, fixed = type.length, is_binary(type), type.name in ("CHAR", "GRAPHIC", "BINARY")
    pad = b"\0" if type.name == "BINARY" else b" " if binary else " "
    in_bytes = platform == "luw" and type.name in ("CHAR", "VARCHAR", "CLOB") and not binary  # z/OS: single-byte
    read: Converter = as_bytes if binary else as_text

    def convert(value: Any) -> Any:
        value = read(value)
        size = len(value.encode()) if in_bytes and not value.isascii() else len(value)
        if size > limit:
            kept = value.encode()[:limit].decode(errors="ignore") if in_bytes else value[:limit]
            if target and value[len(kept) :].strip(pad):
                code = -404 if platform == "zos" else -433
                raise Rejected(code, f"a value of length {size} is too long for {target}, which is {type}")
            return convert(kept)
        return value + pad * (limit - size) if fixed else value

    return convert
