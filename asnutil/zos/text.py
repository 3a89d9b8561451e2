"""Users' text out of a stream: whole, or a ValueError that gives the line and the remedy."""

import re
import sys
from collections.abc import Iterator
from typing import TextIO

from asnutil.zos.cards import END_OF_FILE, run_together, without_marks

MAX_INPUT = 64 * 2**20
MAX_LINES = 2_000_000
MAX_LINE = 2**20
# IBM's Python follows a file's tag, but only where no encoding is named.
ENCODING = None if str(sys.platform) == "zos" else "utf-8-sig"
KEEP_BYTES = "surrogateescape"  # so that a refusal can say in which line they are

_NO_TEXT = re.compile("[\udc80-\udcff]|\0(?=[^\0]\0)")  # in UTF-16 every other byte is a zero, which is valid UTF-8
_SAMPLE = 4096


def opened(path: str) -> TextIO:
    return open(path, encoding=ENCODING, errors=KEEP_BYTES)


def read_whole(stream: TextIO) -> str:
    text = stream.read(MAX_INPUT + 1)
    check_size(text)
    text = without_marks(text)
    if odd := _NO_TEXT.search(text):
        raise _not_text(text, odd.start())
    if (end := text.find("\n" + END_OF_FILE)) >= 0:
        raise ValueError(f"line {_line(text, end + 1)} has Ctrl-Z, which ends a file, but text follows. Remove one")
    _check_line_ends(text)
    return text


def read_lines(stream: TextIO) -> Iterator[str]:
    """A log of any size, as it is read. Logs quote users' data, so a few bytes that are no text do not stop it."""
    piece = stream.read(MAX_LINE)
    start = piece[:_SAMPLE]
    odd = _NO_TEXT.search(start)
    if odd and 2 * len(_NO_TEXT.findall(start)) > len(re.findall("[A-Za-z0-9]", start)):
        raise _not_text(start, odd.start())
    _check_line_ends(piece)
    rest = ""
    while piece:
        readable = piece.encode(errors=KEEP_BYTES).decode(errors="replace")
        *lines, rest = (rest + readable.replace("\x85", "\n")).split("\n")
        yield from lines
        if len(rest) >= MAX_LINE:
            yield rest
            rest = ""
        piece = stream.read(MAX_LINE)
    if rest := without_marks(rest):
        yield rest


def check_size(text: str) -> None:
    if len(text) > MAX_INPUT:
        raise ValueError(f"it is larger than the limit of {MAX_INPUT >> 20} MiB")
    if _line(text, len(text)) - 1 > MAX_LINES:
        raise ValueError(f"it has more than the limit of {MAX_LINES:,} lines")


def _check_line_ends(text: str) -> None:
    if run_together(text):
        raise ValueError(
            "line 1 is all of it, and looks like records that run together with no line ends. "
            "Transfer it as text, or split it with fold -w 80 (or the length of its records)"
        )


def _not_text(text: str, at: int) -> ValueError:
    return ValueError(
        f"it is not UTF-8 text (line {_line(text, at)}, byte X'{ord(text[at]) & 0xFF:02X}'). Save it as UTF-8, or "
        "convert it with iconv -t UTF-8 and -f UTF-16, -f IBM-1047 for EBCDIC or -f CP1252 for Windows"
    )


def _line(text: str, at: int) -> int:
    return text.count("\n", 0, at) + text.count("\x85", 0, at) + 1
