"""How a send queue writes its messages: the code page and the four delimiters."""

import codecs
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from asnutil.messages import events as msg

# By their names among a send queue's options, which are also the program's keywords.
CODEPAGE = "MESSAGE_CODEPAGE"
DELIMITERS = {"COLUMN_DELIMITER": ",", "STRING_DELIMITER": '"', "RECORD_DELIMITER": "\n", "DECIMAL_POINT": "."}
NAMED = {"NEWLINE": "\n", "TAB": "\t", "BLANK": " ", "QUOTE": '"'}
LINE_ENDS = "\n\r\x85"  # EBCDIC has two newlines, and a file transfer may bring a third

_UTF8 = 1208
# The CCSIDs that Python does not know as cpNNN. Its cp949 is Microsoft's page, not IBM's.
_CODECS = {
    367: "ascii", 813: "iso8859-7", 912: "iso8859-2", 915: "iso8859-5", 916: "iso8859-8", 920: "iso8859-9",
    923: "iso8859-15", 943: "cp932", 949: "none", 954: "euc-jp", 970: "euc-kr", 1200: "utf-16-be", 1202: "utf-16-le",
    _UTF8: "utf-8", 1363: "cp949", 1383: "gb2312", 1386: "gbk", 1392: "gb18030", 5348: "cp1252", 13488: "utf-16-be",
}  # fmt: skip


class Notation(NamedTuple):
    codepage: int
    column: str
    string: str
    record: str
    decimal: str

    def __str__(self) -> str:
        marks = (self.column, self.string, self.record, self.decimal)
        delimiters = (f"{name}={_shown(mark)}" for name, mark in zip(DELIMITERS, marks, strict=True))
        return " ".join([f"{CODEPAGE}={self.codepage}", *delimiters])


def codec(codepage: int) -> str:
    if codepage not in _CODECS:
        import ebcdic  # noqa: F401  (registers the code pages that Python lacks)
    try:
        return codecs.lookup(_CODECS.get(codepage, f"cp{codepage:03}")).name
    except LookupError:
        raise ValueError(f"code page {codepage} is not supported; convert the file and give {CODEPAGE}=1208") from None


def notation(settings: Mapping[str, Any]) -> Notation:
    """What is absent or null takes its default. A delimiter is a character, or a byte of the code page."""
    codepage = settings.get(CODEPAGE) or _UTF8
    marks: dict[str, str] = {}
    try:
        encoding = codec(codepage)
        for name, default in DELIMITERS.items():
            given = settings.get(name) or default
            mark = given.decode(encoding, "ignore") if isinstance(given, bytes) else given
            if len(mark) != 1 or mark.isalnum():
                raise ValueError(f"{name} must be one character of code page {codepage}, and no letter or digit")
            if mark in marks:
                raise ValueError(f"{marks[mark]} and {name} must differ, and both are ({_shown(mark)})")
            marks[mark] = name
    except ValueError as reason:
        raise msg.BAD_NOTATION.error(reason=reason) from None
    return Notation(codepage, *marks)


def delimiter(text: str) -> str | bytes:
    """As a user gives one."""
    if re.fullmatch("X'[0-9A-F]{2}'", text.upper()):
        return bytes.fromhex(text[2:4])
    if len(text) != 1 and text.upper() not in NAMED:
        raise ValueError(f"give one character, X'hh' or one of {', '.join(NAMED)}")
    return NAMED.get(text.upper(), text)


def _shown(mark: str) -> str:
    names = {character: name for name, character in NAMED.items()}
    return names.get(mark) or (mark if mark.isprintable() else f"U+{ord(mark):04X}")
