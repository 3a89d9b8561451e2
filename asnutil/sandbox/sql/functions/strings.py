"""Functions of strings."""

import operator
import struct
from collections.abc import Callable
from typing import Any

from asnutil.db2.model import INTEGERS, LOBS, DataType
from asnutil.sandbox.errors import Rejected, unsupported
from asnutil.sandbox.sql.arithmetic import concat
from asnutil.sandbox.sql.context import Context
from asnutil.sandbox.sql.typed_sql import INTEGER, TEXT, Expr
from asnutil.sandbox.sql.values import as_bytes, is_binary, is_string

_PACKED = {"SMALLINT": "h", "INTEGER": "i", "BIGINT": "q", "REAL": "f", "DOUBLE": "d"}


def _varying(type: DataType, length: int | None = None) -> DataType:
    name = type.name if type.name in LOBS else "VAR" + type.name.removeprefix("VAR")
    return type._replace(name=name, length=type.length if length is None else length)


def _native(context: Context, form: str, value: Expr, *others: Expr) -> Expr:
    """SQLite's string functions give text, even for bytes."""
    value = context.text(value)
    sql = form.format(value.sql, *(context.text(other).sql for other in others))
    return Expr(f"CAST({sql} AS BLOB)" if is_binary(value.type) else sql, _varying(value.type))


def _trim(name: str) -> Callable[..., Expr]:
    def trim(context: Context, value: Expr, characters: Expr | None = None) -> Expr:
        characters = characters or Expr("' '", TEXT)
        if not is_binary(value.type):
            return _native(context, name + "({}, {})", value, characters)
        strip = getattr(bytes, name.replace("trim", "strip"))  # SQLite would stop at a zero byte
        return context.call(_stripped, _varying(value.type), value, characters, given=(strip,))

    return trim


def _stripped(strip: Callable[[bytes, bytes], bytes], data: bytes, these: str | bytes) -> bytes:
    return strip(data, as_bytes(these))


def _case(change: Callable[[str], str]) -> Callable[..., Expr]:
    return lambda context, value: context.call(change, (text := context.text(value)).type, text)


def replace(context: Context, value: Expr, old: Expr, new: Expr) -> Expr:
    result = _native(context, "replace({}, {}, {})", value, old, new)
    return result._replace(type=_varying(result.type, result.type.length * max(1, new.type.length)))


def char(context: Context, value: Expr, length: Expr | None = None) -> Expr:
    text = context.text(value)
    return context.cast(text, DataType("CHAR", length.constant if length else text.type.length, 0, text.type.bit))


def varchar(context: Context, value: Expr, length: Expr | None = None) -> Expr:
    text = context.text(value)
    return context.cast(text, DataType("VARCHAR", length.constant if length else text.type.length, 0, text.type.bit))


def substr(context: Context, value: Expr, start: Expr, length: Expr | None = None) -> Expr:
    value = context.text(value)
    limit, pad = value.type.length, b" " if is_binary(value.type) else " "
    if value.type.name == "CHAR" and length and start.sql.isdigit() and length.sql.isdigit():
        _check_part(start.constant, length.constant, limit)
        return Expr(f"substr({value.sql}, {start.sql}, {length.sql})", value.type._replace(length=length.constant))
    numbers = [context.cast(number, INTEGER) for number in (start, length) if number]
    size = length.constant if length and length.sql.isdigit() else limit
    return context.call(_part, _varying(value.type, size), value, *numbers, given=(limit, pad))


def _part(limit: int, pad: Any, text: Any, first: int, size: int | None = None) -> Any:
    _check_part(first, size or 0, limit)
    return text[first - 1 :] if size is None else text[first - 1 : first - 1 + size].ljust(size, pad)


def _check_part(first: int, size: int, limit: int) -> None:
    if first < 1 or size < 0 or first + size > limit + 1:
        raise Rejected(-138, "the start or the length of a substring is out of range")


def _sized(cut: Callable[..., str], padded: bool = False) -> Callable[..., Expr]:
    def checked(text: str, size: int, *pad: str) -> str:
        _check_part(1, size, TEXT.length)
        return cut(text, size, *pad)

    def sized(context: Context, value: Expr, size: Expr, pad: Expr | None = None) -> Expr:
        value, *pads = (context.text(each) for each in (value, pad) if each)
        if any(is_binary(each.type) for each in (value, *pads)) or (pads and not padded):
            raise unsupported("this form of LEFT, RIGHT, LPAD or RPAD")
        type = _varying(value.type, size.constant if size.sql.isdigit() else TEXT.length)
        return context.call(checked, type, value, context.cast(size, INTEGER), *pads)

    return sized


def locate(context: Context, wanted: Expr, value: Expr, start: Expr | None = None) -> Expr:
    texts = map(context.text, (wanted, value))
    wanted, value = context.unify([text._replace(type=_varying(text.type)) for text in texts])
    first = context.cast(start or Expr("1", INTEGER), INTEGER)
    return context.call(_position, INTEGER, wanted, value, first)


def _position(part: Any, text: Any, start: int) -> int:
    return int(text.find(part, max(start, 1) - 1)) + 1


def length(context: Context, value: Expr) -> Expr:
    if not is_string(value.type):
        return Expr(f"CASE WHEN {value.sql} IS NOT NULL THEN {value.type.row_bytes} END", INTEGER)
    if context.platform == "luw" and value.type.name in ("CHAR", "VARCHAR", "CLOB"):
        return Expr(f"length(CAST({value.sql} AS BLOB))", INTEGER)
    return context.call(len, INTEGER, value)


def hexadecimal(context: Context, value: Expr) -> Expr:
    if is_string(value.type):
        return context.call(_hex, TEXT._replace(length=2 * value.type.length), value)
    if value.type.name not in _PACKED:
        raise unsupported(f"HEX of a {value.type.name}")
    form = (">" if context.platform == "zos" else "<") + _PACKED[value.type.name]
    type = DataType("CHAR", 2 * struct.calcsize(form))
    return context.call(_packed_hex, type, value, given=(form,))


def _hex(data: str | bytes) -> str:
    return as_bytes(data).hex().upper()


def _packed_hex(form: str, number: float) -> str:
    return _hex(struct.pack(form, number))


def character(context: Context, code: Expr) -> Expr:
    if code.type.name not in INTEGERS:
        raise Rejected(-171, "CHR takes an integer")
    if context.platform == "luw":  # which gives a blank for 0
        return Expr(f"CASE {code.sql} WHEN 0 THEN ' ' ELSE char({code.sql}) END", DataType("CHAR", 1))
    return Expr(f"char({code.sql})", DataType("CHAR", 1))


def repeat(context: Context, value: Expr, count: Expr) -> Expr:
    value = context.text(value)
    type = _varying(value.type, value.type.length * count.constant)
    if type.length >= 2**30:
        raise Rejected(-171, "the result of REPEAT is too long")
    return context.call(operator.mul, type, value, count)


def _lob(name: str) -> Callable[..., Expr]:
    return lambda context, value: context.cast(value, DataType(name, context.text(value).type.length))


FUNCTIONS: dict[str, Callable[..., Expr]] = {
    "RTRIM": _trim("rtrim"),
    "LTRIM": _trim("ltrim"),
    "TRIM": _trim("trim"),
    "UPPER": _case(str.upper),
    "UCASE": _case(str.upper),
    "LOWER": _case(str.lower),
    "LCASE": _case(str.lower),
    "CONCAT": concat,
    "REPLACE": replace,
    "REPEAT": repeat,
    "CHAR": char,
    "VARCHAR": varchar,
    "CLOB": _lob("CLOB"),
    "BLOB": _lob("BLOB"),
    "SUBSTR": substr,
    "LEFT": _sized(lambda text, size: text[:size].ljust(size)),
    "RIGHT": _sized(lambda text, size: text[max(0, len(text) - size) :].ljust(size)),
    "LPAD": _sized(lambda text, size, pad=" ": ((pad * size)[: max(0, size - len(text))] + text)[:size], padded=True),
    "RPAD": _sized(lambda text, size, pad=" ": (text + pad * size)[:size], padded=True),
    "LOCATE": locate,
    "POSSTR": lambda context, value, wanted: locate(context, wanted, value),
    "LENGTH": length,
    "HEX": hexadecimal,
    "CHR": character,
}
