"""Splits delimited text into records, and a record into JSON values.

The csv module cannot do it: before Python 3.13 it reads a null and an empty string alike, it takes no other
record delimiter, and one lost quote makes it swallow the records that follow.
"""

import re
from collections.abc import Callable, Iterator
from json.encoder import encode_basestring_ascii
from typing import NamedTuple

from asnutil.events.notation import LINE_ENDS, Notation

NULL = "null"
MAX_RECORD = 64 * 2**20  # characters
MAX_FIELDS = 5000  # both images of Db2's widest table, 2048 columns, with room to spare
CHUNK = 2**18
_NOT_FINITE = re.compile(r"[+-]?(?:INF(?:INITY)?|S?NAN)", re.I)
_UNDECODED = re.compile("[\udc80-\udcff]")


class Broken(Exception):
    """A record cannot be converted, for this reason."""


class TooLong(Exception):
    """No record ends within MAX_RECORD of this place."""


class Record(NamedTuple):
    number: int
    line: int
    character: int
    text: str
    sound: bool = True  # its quotes and delimiters are in order
    ended: bool = True  # by a record delimiter

    @property
    def place(self) -> str:
        return f"record {self.number} (line {self.line}, character {self.character})"


class _Window:
    """The part of a stream that is in memory, and the place in it that reading has reached."""

    def __init__(self, read: Callable[[int], str]) -> None:
        self._read = read
        self.text, self.at = "", 0
        self._dropped = 0  # characters before the text
        self._number, self._line = 1, 1

    def skip_to(self, end: int) -> None:
        self._line += self.text.count("\n", self.at, end) + self.text.count("\x85", self.at, end)
        self.at = end

    def take(self, text: str, end: int, sound: bool = True, ended: bool = True) -> Record:
        record = Record(self._number, self._line, self._dropped + self.at + 1, text, sound, ended)
        self._number += 1
        self.skip_to(end)
        return record

    def extend(self) -> bool:
        """Whether there was more."""
        rest = self.text[self.at :]
        if len(rest) > MAX_RECORD:
            raise TooLong(self.take("", self.at).place)
        # Doubling keeps the cost of a long record in step with its length.
        piece = self._read(min(max(CHUNK, len(rest)), MAX_RECORD + 1 - len(rest)))
        self._dropped += self.at
        self.text, self.at = rest + piece, 0
        return bool(piece)


class RecordReader:
    def __init__(self, notation: Notation) -> None:
        self.notation = notation
        marks = {notation.column, notation.string, notation.decimal}
        self._ends = "".join(sorted({*LINE_ENDS} - marks)) if notation.record in LINE_ENDS else notation.record
        comma, quote, point, ends = map(re.escape, (notation.column, notation.string, notation.decimal, self._ends))
        pad = "" if " " in notation else " *+"
        # Between records: empty lines, padding, and the marks that editors and file transfers add.
        gap = re.escape("".join(sorted({*LINE_ENDS, *" \t\0\x1a\ufeff", notation.record} - marks)))
        string = f"(?:{quote}[^{quote}]*+{quote})++"  # a doubled quote looks like two strings side by side
        field = f"(?:{pad}{string}{pad}|[^{comma}{quote}{ends}]*+)"
        fields = f"{field}(?:{comma}{field}){{0,{MAX_FIELDS - 1}}}+"
        self._gap = re.compile(f"[{gap}]++")
        self._fields = re.compile(fields)
        self._record = re.compile(f"({fields})[{ends}][{gap}]*+")
        # Inside a string the quotes would be doubled, so this is a record's start wherever it is found.
        self._start = re.compile(f"(?<=[{ends}])[{gap}]{{0,9}}+[12]0{comma}{pad}{quote}IBM")
        # Most fields are JSON as they stand: a plain number, or a string with nothing to escape.
        as_json = "-?(?:0|[1-9][0-9]*+)" + (r"(?:\.[0-9]++)?" if notation.decimal == "." else "")
        if notation.string == '"':
            as_json = rf'"[ !#-\[\]-~]*+"|{as_json}'
        self._tokens = re.compile(f"(?:({as_json})|({pad}{string}{pad}|[^{comma}]*+)){comma}").findall
        self._number = re.compile(rf"(?:\+|(-))?(?={point}?[0-9])0*+([0-9]*+)(?:{point}([0-9]*+))?([Ee][+-]?[0-9]++)?")

    def records(self, read: Callable[[int], str]) -> Iterator[Record]:
        """Every stretch of the text but the gaps. Damage reaches to the next record that starts as it should."""
        window = _Window(read)
        while True:
            text, at = window.text, window.at
            if gap := self._gap.match(text, at):
                window.skip_to(gap.end())
            elif whole := self._record.match(text, at):
                yield window.take(whole[1], whole.end())
            elif following := self._start.search(text, at + 1):
                yield window.take(text[at : following.start()].rstrip(self._ends), following.start(), sound=False)
            elif not window.extend():
                break
        if rest := window.text:
            yield window.take(rest.rstrip(self._ends), len(rest), bool(self._fields.fullmatch(rest)), ended=False)

    def values(self, record: Record) -> list[str]:
        """Each field as JSON text. A number never passes through a float, so it keeps its digits."""
        text = record.text
        if not text.isascii() and (byte := _UNDECODED.search(text)):
            raise Broken(f"the byte X'{ord(byte[0]) & 0xFF:02X}' is not text in code page {self.notation.codepage}")
        if not record.sound:
            raise Broken(self._damage(text))
        tokens = self._tokens(text + self.notation.column)
        return [as_json or (self._json(other) if other else NULL) for as_json, other in tokens]

    def _json(self, field: str) -> str:
        quote = self.notation.string
        text = field if quote == " " else field.strip(" ")
        if text.startswith(quote):
            return encode_basestring_ascii(text[1:-1].replace(quote * 2, quote))
        if text.isascii() and text.isdigit():
            return text.lstrip("0") or "0"
        if parts := self._number.fullmatch(text):
            sign, whole, fraction, exponent = parts.groups("")
            return f"{sign}{whole or 0}{fraction and '.'}{fraction}{exponent}"
        if _NOT_FINITE.fullmatch(text):
            return f'"{text}"'
        if text:
            raise Broken(f"{text[:30]!a} is neither a number nor between string delimiters")
        return NULL

    def _damage(self, text: str) -> str:
        sound = self._fields.match(text)
        count = len(self._tokens((sound[0] if sound else "") + self.notation.column))
        if count == MAX_FIELDS:
            return f"it has more than the limit of {MAX_FIELDS} fields"
        return f"field {count} has a string that is not closed, or text beside one"
