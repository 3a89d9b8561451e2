"""A data type as SQL spells it, in the one form that the catalog readers give."""

from collections.abc import Sequence

from asnutil.db2.model import LOBS, STRINGS, ZONED, DataType

_SYNONYMS = {
    "INT": "INTEGER",
    "DEC": "DECIMAL",
    "NUM": "DECIMAL",
    "NUMERIC": "DECIMAL",
    "DOUBLE PRECISION": "DOUBLE",
    "CHAR VARYING": "VARCHAR",
    "BINARY VARYING": "VARBINARY",
    "CHAR LARGE OBJECT": "CLOB",
    "BINARY LARGE OBJECT": "BLOB",
}
_PLAIN = ("SMALLINT", "INTEGER", "BIGINT", "REAL", "DOUBLE", "DATE", "TIME", "ROWID", "XML", "BOOLEAN")
_LONG = {"LONG VARCHAR": 32700, "LONG VARGRAPHIC": 16350}
# The length if none is given, and the largest on either platform.
_SIZES = {
    **dict.fromkeys(("CHAR", "BINARY", "GRAPHIC"), (1, 255)),
    **dict.fromkeys(("VARCHAR", "VARBINARY", "VARGRAPHIC"), (0, 32704)),
    **dict.fromkeys(LOBS, (2**20, 2**31)),
    "DECIMAL": (5, 31),
    "DECFLOAT": (34, 34),
    "FLOAT": (53, 53),
    "TIMESTAMP": (6, 12),
}
_UNITS = {"K": 2**10, "M": 2**20, "G": 2**30, **dict.fromkeys(("OCTETS", "BYTE", "CODEUNITS16", "CODEUNITS32"), 1)}


def data_type(words: str, size: Sequence[str] = (), subtype: str = "") -> DataType:
    """From its name, the numbers and units in its parentheses, and what follows. ValueError if it is none."""
    name = words.replace("CHARACTER", "CHAR")
    name = _SYNONYMS.get(name, name)
    if name in _LONG and not size:
        return DataType(name.removeprefix("LONG "), _LONG[name], bit="BIT" in subtype)
    if name not in _SIZES and name not in _PLAIN:
        raise ValueError(f"{words} is not a built-in data type")
    found = _sized(name, size) if _takes(name, subtype) else None
    if not found:
        raise ValueError(f"{words} cannot have this length or these attributes")
    if subtype == "WITH TIME ZONE":
        return found._replace(name=ZONED)
    return found._replace(bit="BIT" in subtype and name.endswith("CHAR"))


def _takes(name: str, subtype: str) -> bool:
    if subtype.startswith("FOR"):
        return name in STRINGS or name in LOBS
    return not subtype or name == "TIMESTAMP"


def _sized(name: str, size: Sequence[str]) -> DataType | None:
    """None if the type cannot have this size."""
    if name in _PLAIN:
        return None if size else DataType(name)
    usual, largest = _SIZES[name]
    numbers = _numbers(size) if size else [usual]
    if not 0 < len(numbers) <= (2 if name == "DECIMAL" else 1):
        return None
    length, scale = numbers[0], sum(numbers[1:])
    smallest = 0 if name == "TIMESTAMP" else 1
    if not smallest <= length <= largest or scale > length:
        return None
    if name == "FLOAT":
        return DataType("REAL" if length <= 24 else "DOUBLE")
    return DataType(name, min(length, 2**31 - 1), scale)


def _numbers(size: Sequence[str]) -> list[int]:
    """Each times the units that follow it. None at all if anything else is there."""
    numbers: list[int] = []
    for part in size:
        if part in _UNITS and numbers:
            numbers[-1] *= _UNITS[part]
        elif part.isdecimal() and len(part) < 12:
            numbers.append(int(part))
        else:
            return []
    return numbers
