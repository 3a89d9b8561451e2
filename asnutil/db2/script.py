"""SQL scripts: statements out of text, and statements into columns 1 to 72."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from asnutil.db2.model import Platform
from asnutil.db2.tokens import COMMENT, QUOTED, STRING
from asnutil.messages import AsnError
from asnutil.messages import db2 as msg
from asnutil.zos.cards import WIDTH

# Our scripts announce their last line, so that one which was cut short between statements can be told.
END_MARK = "-- END OF ASNUTIL SCRIPT"
END_NOTICE = "-- This script is whole only if it ends with END OF ASNUTIL SCRIPT."

_IN_QUOTES = f"{STRING}|{QUOTED}"
_SET_TERMINATOR = re.compile(r"--#SET\s+TERMINATOR\s+(\S)", re.I)
_INDENT = "  "


class Statement(NamedTuple):
    line: int
    sql: str  # without comments or terminator; it keeps the line breaks of the script


class Unterminated(Statement):
    """A last statement that has no terminator, and so may have been cut short."""


class Unclosed(AsnError):
    def __init__(self, line: int, what: str) -> None:
        super().__init__(msg.UNCLOSED(line=line, what=what))
        self.line, self.what = line, what


def statements(lines: Sequence[str], platform: Platform, terminator: str = ";") -> Iterator[Statement]:
    card_images = platform == "zos" and all(len(line) <= WIDTH for line in lines)
    parts: list[str] = []
    first_line = 0
    for kind, text, line, column in _stretches("\n".join(lines) + "\n", terminator):
        if kind == "end":
            if first_line:
                yield Statement(first_line, "".join(parts).strip())
            parts, first_line = [], 0
        elif kind == "comment":
            parts.append(" " + "\n" * text.count("\n"))
        else:
            if not first_line and (words := text.lstrip()):
                first_line = line + text.count("\n", 0, len(text) - len(words))
            parts.append(_joined(text, column) if kind == "quoted" and card_images and "\n" in text else text)
    if first_line:
        yield Unterminated(first_line, "".join(parts).strip())


def _stretches(script: str, terminator: str) -> Iterator[tuple[str, str, int, int]]:
    """The kind (plain, quoted, comment or end), text, line and column of each. Far quicker than whole tokens."""
    marks = _marks(terminator)
    at, line, line_start = 0, 1, 0
    while at < len(script):
        mark = marks.match(script, at)
        assert mark and mark.lastgroup
        kind, text = mark.lastgroup, mark[0]
        if kind == "unclosed":
            raise Unclosed(line, "a comment" if text == "/*" else f"the quote {text}")
        yield kind, text, line, at - line_start
        if kind == "comment" and (change := _SET_TERMINATOR.match(text)):
            marks = _marks(change[1])
        if "\n" in text:
            line, line_start = line + text.count("\n"), at + text.rindex("\n") + 1
        at = mark.end()


def _marks(terminator: str) -> re.Pattern[str]:
    mark = re.escape(terminator)
    # A terminator such as # or @ may also be part of a name, so it counts only where a word ends.
    end = r";[;\s]*+" if terminator == ";" else rf"{mark}(?!\w)"
    plain = rf"""(?s:.)[^-/'"{mark}]*+"""
    kinds = {"comment": COMMENT, "quoted": _IN_QUOTES, "end": end, "unclosed": r"""['"]|/\*""", "plain": plain}
    return re.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in kinds.items()))


def _joined(token: str, column: int) -> str:
    """On z/OS, column 1 of a record follows column 72 of the one before."""
    *full, last = (" " * column + token).split("\n")
    return ("".join(part.ljust(WIDTH) for part in full) + last)[column:]


def lacks_its_end(lines: Sequence[str]) -> int:
    """The line of an END_NOTICE that no END_MARK answers, or 0. Scripts may stand one after another."""
    notice = 0
    for number, line in enumerate(lines, 1):
        if line.strip() == END_MARK:
            notice = 0
        elif line.endswith(END_NOTICE):
            if notice:
                break
            notice = number
    return notice


def wrapped(sql: str, platform: Platform) -> list[str]:
    """A statement and its terminator as lines that mean the same to DSNTEP2, SPUFI and LUW's command line."""
    given = f"{sql};".split("\n")
    if max(map(len, given)) < WIDTH and all(given):  # as it is for most, and looking for quotes is slow
        return given
    lines: list[str] = []
    for line in re.findall(rf"(?:{_IN_QUOTES}|[^\n])+", sql + ";"):
        lines += [line] if len(line) < WIDTH else _folded(line, platform)
    return lines


def _folded(long_line: str, platform: Platform) -> Iterator[str]:
    margin = long_line[: len(long_line) - len(long_line.lstrip())]
    line = margin
    for blank, piece in _pieces(long_line, WIDTH - len(margin + _INDENT)):
        if not line.strip():
            line += piece
        elif len(line + blank + piece) < WIDTH:
            line += blank + piece
        else:
            yield line
            line = margin + _INDENT + piece
        # Only z/OS can continue a token; on LUW the line has to be as long as the name.
        while len(line) > WIDTH and platform == "zos":
            yield line[:WIDTH]
            line = line[WIDTH:]
    yield line


def _pieces(line: str, room: int) -> Iterator[tuple[str, str]]:
    """What a line may be broken between, each with the blank before it: words, or the tokens of a long word."""
    for word in re.findall(rf"(?:{_IN_QUOTES}|\S)+", line):
        if len(word) < room:
            yield " ", word
        else:
            first, *rest = re.findall(rf"\w*(?:{_IN_QUOTES})|[\w@#$]+(?:\.\d\w*)?|[<>=|!]+|\S", word)
            yield " ", first
            yield from (("", piece) for piece in rest)


def comment(text: str) -> list[str]:
    """Without the quotes and semicolons that some SQL processors look for even in a comment."""
    words = re.findall(r"\S{1,68}", re.sub(r"['\"\x00-\x1f]", " ", text.replace(";", ",")))
    lines = ["--"]
    for word in words:
        if len(lines[-1]) + 1 + len(word) >= WIDTH:
            lines.append("--")
        lines[-1] += " " + word
    return lines
