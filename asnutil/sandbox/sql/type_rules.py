"""Which of Db2's types can become which, and in which type two values meet."""

from asnutil.db2.model import INTEGERS, NUMBERS, ZONED, DataType
from asnutil.sandbox.errors import Rejected
from asnutil.sandbox.sql.typed_sql import CONDITION, DOUBLE, ROW, UNTYPED
from asnutil.sandbox.sql.values import is_binary, is_string

DECFLOAT = DataType("DECFLOAT", 34)
_STRINGS_BY_RANK = ("CHAR", "GRAPHIC", "VARCHAR", "VARGRAPHIC", "CLOB", "DBCLOB", "BINARY", "VARBINARY", "BLOB")
_TIME_CONVERSIONS = {
    ("DATE", "TIMESTAMP"),
    ("TIMESTAMP", "DATE"),
    ("TIMESTAMP", "TIME"),
    ("TIMESTAMP", ZONED),
    (ZONED, "TIMESTAMP"),
}


def as_decimal(type: DataType) -> DataType:
    return DataType("DECIMAL", {"INTEGER": 11}.get(type.name, INTEGERS[type.name])) if type.name in INTEGERS else type


def stored_alike(source: DataType, to: DataType) -> bool:
    """Whether every stored value of one type is already a stored value of the other."""
    if to.name in ("CHAR", "GRAPHIC", "BINARY", "DECIMAL"):
        return source == to
    if is_string(source) and is_string(to):
        return is_binary(source) == is_binary(to) and source.length <= to.length
    return to.holds(source)


def check_convertible(source: DataType, to: DataType, sqlcode: int, sqlstate: str = "") -> None:
    if source in (CONDITION, ROW) or not _convertible(source, to):
        raise Rejected(sqlcode, f"a value of type {source} cannot become {to}", sqlstate)


def _convertible(source: DataType, to: DataType) -> bool:
    if source == UNTYPED or source.name == to.name or is_string(source) or is_string(to):
        return True
    return {source.name, to.name} <= {*NUMBERS, "BOOLEAN"} or (source.name, to.name) in _TIME_CONVERSIONS


def common_type(a: DataType, b: DataType) -> DataType:
    if a == b and a not in (CONDITION, ROW):
        return a
    check_convertible(a, b, -401)
    if is_string(a) and is_string(b):
        name = max(a.name, b.name, key=_STRINGS_BY_RANK.index)
        return DataType(name, max(a.length, b.length), bit=(a.bit or b.bit) and name.endswith("CHAR"))
    if is_string(a) or is_string(b):
        other = b if is_string(a) else a
        return DECFLOAT if other.name in NUMBERS else other
    return _common_number_or_time(a, b)


def _common_number_or_time(a: DataType, b: DataType) -> DataType:
    names = {a.name, b.name}
    for name in ("DECFLOAT", "TIMESTAMP"):
        if name in names:
            return max((type for type in (a, b) if type.name == name), key=lambda type: type.length)
    if names & {"REAL", "DOUBLE"}:
        return DOUBLE
    if "DECIMAL" not in names:
        return a if a.holds(b) else b
    a, b = as_decimal(a), as_decimal(b)
    scale = max(a.scale, b.scale)
    return DataType("DECIMAL", min(31, scale + max(a.length - a.scale, b.length - b.scale)), scale)
