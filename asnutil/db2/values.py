"""Typed values: when two are equal, how one is fetched and written as SQL, and whether a column can hold it."""

import re
from array import array
from collections.abc import Callable
from decimal import Context, Decimal
from typing import Any, NamedTuple

from asnutil.db2.model import INTEGERS, Column, DataType, Platform
from asnutil.db2.sql import literal

Value = None | int | float | str  # in plain form: equal values are identical, and binary data is hexadecimal
Values = tuple[Value, ...]

MAX_DIGITS = 31
_CLOB_PIECE = 900  # characters, which are one VARCHAR in any code page
_DIGITS = Context(prec=80, traps=[])
_EXACT = ("integer", "decimal", "decfloat")  # two of these are compared as the later one
NUMBER_KINDS = (*_EXACT, "float")
_KINDS = {
    **dict.fromkeys(INTEGERS, "integer"),
    **dict.fromkeys(("REAL", "DOUBLE"), "float"),
    **dict.fromkeys(("CHAR", "VARCHAR", "CLOB", "GRAPHIC", "VARGRAPHIC", "DBCLOB"), "text"),
    **dict.fromkeys(("BINARY", "VARBINARY", "BLOB"), "binary"),
    **{name: name.lower() for name in ("DECIMAL", "DECFLOAT", "DATE", "TIME", "TIMESTAMP")},
}
_TYPED = {
    "integer": (r"[-+]?[0-9]{1,19}", "a whole number"),
    "decimal": (r"[-+]?[0-9]{1,31}(\.[0-9]{1,31})?", "a number"),
    "binary": (r"([0-9A-Fa-f]{2})+", "hexadecimal digits"),
    "date": (r"[0-9]{4}-[0-9]{2}-[0-9]{2}", "a date such as 2027-01-04"),
    "time": (r"[0-9]{2}([.:][0-9]{2}){2}", "a time such as 10.56.27"),
    "timestamp": (
        r"[0-9]{4}-[0-9]{2}-[0-9]{2}([- ][0-9]{2}([.:][0-9]{2}){2}(\.[0-9]{1,12})?)?",
        "a timestamp such as 2027-01-04-10.56.27",
    ),
    "text": (r"(?s).+", "text"),
}
RANGE_KINDS = tuple(_TYPED)


class Form(NamedTuple):
    """A type that holds every value of both columns, so that nothing is rounded before it is compared."""

    kind: str  # one of _KINDS, or other
    length: int = 0  # a string's size, a number's precision, a timestamp's fraction digits
    scale: int = 0
    padded: bool = False  # trailing blanks mean nothing


def kind_of(type: DataType | None) -> str:
    return "other" if type is None else "binary" if type.bit else _KINDS.get(type.name, "other")


def form_of(*types: DataType | None) -> Form:
    """ValueError if the types have no values in common."""
    known = [type for type in types if type]
    kinds = {kind_of(type) for type in known} or {"other"}
    if kinds <= set(NUMBER_KINDS):
        return _number_form(known, kinds if len(known) == len(types) else {*kinds, "decimal"})
    if len(kinds) > 1:
        raise ValueError(" and ".join(map(str, known)))
    kind = kinds.pop()
    padded = kind == "text" and any(type.name in ("CHAR", "GRAPHIC") for type in known)
    return Form(kind, max((type.length for type in known), default=0), 0, padded)


def _number_form(types: list[DataType], kinds: set[str]) -> Form:
    if "float" in kinds:  # a float would round the other column's digits
        return Form("float") if kinds == {"float"} else Form("decfloat", 34)
    scale = max(type.scale for type in types)
    whole = max(INTEGERS.get(type.name, type.length) - type.scale for type in types)
    return Form(max(kinds, key=_EXACT.index), whole + scale, scale)


def _number(value: Any) -> Value:
    """A float stands for the shortest decimal that gives it back, or for the very BIGINT that it is."""
    if value is None:
        return None
    if isinstance(value, float) and value.is_integer() and abs(value) <= 2**63:
        value = int(value)
    number = _DIGITS.create_decimal(str(value).replace(",", ".")).normalize(_DIGITS)
    return format(number, "f") if number else "0"


def _float(value: Any) -> Value:
    return value + 0.0 if isinstance(value, float) else value if value is None else float(str(_number(value)))


def _timestamp(value: Any) -> Value:
    return value[:19] + value[19:].rstrip("0").rstrip(".") if isinstance(value, str) else _any(value)


def unpadded(value: Any) -> Value:
    return value.rstrip(" ") if isinstance(value, str) else _any(value)


def _any(value: Any) -> Value:
    return value.hex().upper() if isinstance(value, bytes) else value


def plain(form: Form) -> Callable[[Any], Value]:
    """The function that takes a fetched value to its plain form."""
    special = {"decimal": _number, "decfloat": _number, "float": _float, "timestamp": _timestamp}
    return unpadded if form.padded else special.get(form.kind, _any)


def typed(text: str, form: Form) -> Value:
    """A bound as a user gives it. ValueError says what it should be."""
    pattern, wanted = _TYPED.get(form.kind, ("(?!)", "no value, as a column of this type cannot bound a range"))
    if not re.fullmatch(pattern, text):
        raise ValueError(wanted)
    if form.kind in ("time", "timestamp"):
        text = text.replace(":", ".").replace(" ", "-") + "-00.00.00" * (len(text) == 10)
    return int(text) if form.kind == "integer" else plain(form)(text)


def constant(value: Value, form: Form, type: DataType | None) -> str:
    """A plain value as SQL, for a column of this type."""
    if value is None:
        return "NULL"
    if isinstance(value, float) or kind_of(type) == "float":
        return f"{float(value):.16E}"
    if form.kind == "decfloat":
        return f"CAST('{Decimal(value).normalize(_DIGITS)}' AS DECFLOAT(34))"
    if form.kind in NUMBER_KINDS:
        return str(value)
    if form.kind == "binary":
        digits = literal(bytes.fromhex(str(value)))
        return digits if type is None or type.bit else digits.replace("X'", "BX'")
    return literal(value)


def clob_constant(text: str) -> str:
    """Text of any length. A concatenation is limited to a VARCHAR's length unless it starts with a CLOB."""
    first, *rest = (literal(text[at : at + _CLOB_PIECE]) for at in range(0, len(text) or 1, _CLOB_PIECE))
    return " CONCAT ".join([f"CAST({first} AS CLOB({len(text.encode())}))", *rest]) if rest else first


def fetched(column: str, type: DataType | None) -> str:
    """The SQL that brings a column's value whole through the driver.

    That takes hour 24 for 0, cuts to microseconds and drops a time zone. It gives null for a ROWID, and before
    ibm_db 3.4 it fails on a long DECFLOAT.
    """
    name = type.name if type else ""
    if name == "TIME":
        return f"CHAR({column}, ISO)"
    if name == "ROWID":
        return f"HEX({column})"
    return f"VARCHAR({column})" if name.startswith("TIMESTAMP") or name == "DECFLOAT" else column


def stored(value: Value, type: DataType) -> Value:
    """A plain value that fits this type, in that type's own plain form."""
    if value is not None and type.name in INTEGERS:
        return int(Decimal(str(value)))
    return plain(form_of(type))(value)


def fits(value: Value, column: Column, platform: Platform) -> bool:
    """False where Db2 would round a plain value or cut it, mostly without a word."""
    type, kind = column.type, kind_of(column.type)
    if value is None:
        return column.nullable
    if kind in NUMBER_KINDS:
        return _number_fits(value, type)
    text = str(value)
    # LUW counts the bytes of UTF-8. On z/OS they depend on the table's code page, and are no fewer than the characters.
    in_bytes = platform == "luw" and type.name in ("CHAR", "VARCHAR", "CLOB")
    sizes = {"timestamp": len(text) - 20, "text": len(text.encode() if in_bytes else text), "binary": len(text) // 2}
    return sizes.get(kind, 0) <= type.length


def _number_fits(value: int | float | str, type: DataType) -> bool:
    if kind_of(type) == "float":
        nearest = array("f" if type.name == "REAL" else "d", [float(value)])[0]
        return _number(nearest) == _number(value)
    number = Decimal(str(value))
    if type.name == "DECFLOAT":
        return len("".join(map(str, number.as_tuple().digits)).rstrip("0")) <= type.length
    if not number.is_finite():
        return False
    if type.name in INTEGERS:
        limit = 2 ** (8 * type.row_bytes - 1)
        return number == int(number) and -limit <= number < limit
    whole, _, fraction = f"{number:f}".lstrip("-0").partition(".")
    return len(fraction.rstrip("0")) <= type.scale and len(whole) <= type.length - type.scale
