"""The parts of a column's definition: its type, its default, and how Db2 generates it."""

from typing import Literal

from asnutil.db2 import statements as st
from asnutil.db2.datatypes import data_type
from asnutil.db2.grammar.reader import DdlReader, joined
from asnutil.db2.model import DataType, Numbering

SUBTYPES = ("FOR BIT DATA", "FOR SBCS DATA", "FOR MIXED DATA")
_LONG_NAMES = (
    "DOUBLE PRECISION",
    "LONG VARCHAR",
    "LONG VARGRAPHIC",
    *(f"{stem} {ending}" for stem in ("CHAR", "CHARACTER", "BINARY") for ending in ("VARYING", "LARGE OBJECT")),
)
# Each default that is a word, in the one spelling that the catalog readers give.
_WORDS = {
    **{word: word for word in ("TRUE", "FALSE", "USER", "SYSTEM_USER")},
    **{f"CURRENT_{word}": f"CURRENT {word}" for word in ("TIMESTAMP", "DATE", "TIME", "USER")},
    "SESSION_USER": "USER",
}
_NUMBERED = {
    "START WITH": "start",
    "RESTART WITH": "restart",
    "INCREMENT BY": "increment",
    "MINVALUE": "minimum",
    "MAXVALUE": "maximum",
    "CACHE": "cache",
}
_FIXED: dict[str, Numbering] = {
    "RESTART": {"restart": None},
    "CYCLE": {"cycle": True},
    **{no + "CYCLE": {"cycle": False} for no in ("NO ", "NO")},
    **{no + "CACHE": {"cache": 0} for no in ("NO ", "NO")},
    **{no + "MINVALUE": {"minimum": None} for no in ("NO ", "NO")},
    **{no + "MAXVALUE": {"maximum": None} for no in ("NO ", "NO")},
    **{order: {} for order in ("ORDER", "NO ORDER", "NOORDER")},
}
NUMBERING_OPTIONS = (*_NUMBERED, *_FIXED)


def column_type(reader: DdlReader) -> DataType:
    first = reader.next
    if first.kind != "WORD":
        raise reader.unexpected()
    words = reader.take(*_LONG_NAMES) or reader.advance().text
    size = reader.enclosed(lambda: _size(reader)) if reader.sees("(") else []
    subtype = reader.take(*SUBTYPES, "WITH TIME ZONE", "WITHOUT TIME ZONE")
    try:
        return data_type(words, size, subtype)
    except ValueError as error:
        raise reader.error(first, str(error)) from None


def _size(reader: DdlReader) -> list[str]:
    size = [str(reader.integer())]
    while reader.next.kind == "WORD":  # K, OCTETS
        size.append(reader.advance().text)
    if reader.take(","):
        size.append(str(reader.integer()))
    return size


def default_value(reader: DdlReader) -> str | None:
    """What follows DEFAULT, as SQL text: None for NULL, and "" for the type's own default."""
    if reader.take("NULL"):
        return None
    if word := reader.take(*_WORDS):
        return _WORDS[word]
    if reader.take("CURRENT"):
        register = reader.name()
        if reader.sees("("):  # a precision
            reader.group()
        return f"CURRENT {register}"
    if reader.take("EMPTY_CLOB ( )", "EMPTY_BLOB ( )", "EMPTY_DBCLOB ( )"):
        return ""
    if reader.sees("BLOB (", "CLOB (") or (reader.next.kind == "QUOTED" and reader.ahead() == "."):
        reader.qualified()  # a cast, as db2look writes it
        return reader.enclosed(lambda: _constant(reader, "STRING"))
    if sign := reader.take("-", "+"):
        return sign.strip("+") + _constant(reader, "NUMBER")
    return reader.advance().text if reader.next.kind in ("STRING", "NUMBER") else ""


def _constant(reader: DdlReader, kind: str) -> str:
    if reader.next.kind != kind:
        raise reader.unexpected()
    return reader.advance().text


def generation(reader: DdlReader) -> st.Generation:
    """What follows GENERATED."""
    when: Literal["ALWAYS", "BY DEFAULT"] = "ALWAYS"
    if reader.take("ALWAYS", "BY DEFAULT") == "BY DEFAULT":
        when = "BY DEFAULT"
    if reader.take("AS IDENTITY"):
        return st.Generation(when, identity=reader.enclosed(lambda: numbering(reader)) if reader.sees("(") else {})
    if reader.take("AS"):
        temporal = reader.take("ROW BEGIN", "ROW START", "ROW END", "TRANSACTION START ID")
        return st.Generation(when, expression=temporal or joined(reader.group()[1:-1]))
    reader.take("FOR EACH ROW ON UPDATE AS ROW CHANGE TIMESTAMP")
    return st.Generation(when)


def numbering(reader: DdlReader) -> Numbering:
    """The options of a sequence or an identity column, which commas may part."""
    options: Numbering = {}
    while reader.sees(*NUMBERING_OPTIONS):
        options |= numbering_option(reader)
        reader.take(",")
    return options


def numbering_option(reader: DdlReader) -> Numbering:
    phrase = reader.expect(*NUMBERING_OPTIONS)
    return {_NUMBERED[phrase]: reader.signed_integer()} if phrase in _NUMBERED else dict(_FIXED[phrase])
