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
    bit = "BIT" in subtype
    if name in _LONG and not size:
        return DataType(name.removeprefix("LONG "), _LONG[name], 0, bit)
    if name in _PLAIN and not size and not subtype:
        return DataType(name)
    if name not in _SIZES and name not in _PLAIN:
        raise ValueError(f"{words} is not a built-in data type")
    wrong = ValueError(f"{words} cannot have this length or these attributes")
    numbers = [part for part in size if part not in _UNITS]
    if name in _PLAIN or not all(number.isdigit() and len(number) < 12 for number in numbers):
        raise wrong
    usual, largest = _SIZES[name]
    length, scale = [*([int(number) for number in numbers] or [usual]), 0][:2]
    for unit in size:
        length *= _UNITS.get(unit, 1)
    if not (name != "TIMESTAMP") <= length <= largest or scale > length or (numbers[1:] and name != "DECIMAL"):
        raise wrong
    if subtype and name not in ((*STRINGS, *LOBS) if subtype.startswith("FOR") else ("TIMESTAMP",)):
        raise wrong
    if name == "FLOAT":
        return DataType("REAL" if length <= 24 else "DOUBLE")
    if subtype.startswith("WITH "):
        return DataType(ZONED, length)
    return DataType(name, min(length, 2**31 - 1), scale, bit and name.endswith("CHAR"))
