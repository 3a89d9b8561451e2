"""Writes JCL: continuation, apostrophes, ampersands, the PARM limit and column 71. ValueError if it cannot."""

import re
import textwrap
from collections.abc import Sequence
from itertools import pairwise, product
from string import ascii_uppercase

from asnutil.zos.jcl import LAST_COLUMN, MAX_PARM, MAX_PARMDD, RESUME

PROC = "ASNUTIL"
PROC_STEP = "GO"  # not RUN, which is a keyword of IF
_PARMDD = "ASNPARM"
_UNBREAKABLE = re.compile(r"&&|&[A-Z0-9@#$]+\.?")


def quoted(text: str) -> str:
    """A value that reaches the program as it is."""
    return "'" + text.replace("'", "''").replace("&", "&&") + "'"


def comment(text: str, first: str = "", indent: int = 0) -> list[str]:
    lines = textwrap.wrap(
        text,
        LAST_COLUMN,
        initial_indent=f"//* {first:{indent}}",
        subsequent_indent="//* " + " " * indent,
        break_on_hyphens=False,
    )
    return lines or ["//*"]


def statement(name: str, operation: str, *operands: str) -> list[str]:
    """The cards of a statement whose operands are already in JCL's notation."""
    text = _printable(",".join(operands))
    cards = [f"//{name:8} {operation} "]
    for piece in re.findall(r"(?:'[^']*'|[^,])+,?|,", text):
        if len(cards[-1] + piece) < LAST_COLUMN:
            cards[-1] += piece
        elif cards[-1].endswith(","):
            cards += _continued(piece, ["//".ljust(column) for column in range(RESUME, 2, -1)])
        else:  # the first operand has to start on the first card
            head = f"//{name} {operation} "
            cards = _continued(piece, [head.ljust(column) for column in range(len(head), len(head) + RESUME)])
    return [card.rstrip() for card in cards]


def _continued(piece: str, margins: Sequence[str]) -> list[str]:
    """Text in apostrophes breaks exactly at column 71, so shift its start until every break is a legal one."""

    def awkwardness(margin: str) -> int:
        """Best is no break, then one after a word."""
        room = LAST_COLUMN - len(margin)
        return 0 if len(piece) < room else 1 if piece[room - 1] == " " else 2

    for margin in sorted(margins, key=awkwardness):
        breaks = range(LAST_COLUMN - len(margin), len(piece), LAST_COLUMN - RESUME)
        first, *rest = [piece[start:end] for start, end in pairwise([0, *breaks, len(piece)])]
        cards = [margin + first, *("//".ljust(RESUME) + chunk for chunk in rest)]
        if all(_may_break(piece, at) for at in breaks) and all(map(_is_legal, cards)):
            return cards
    raise ValueError(f"{piece[:40]}... cannot be continued within column {LAST_COLUMN}")


def _may_break(piece: str, at: int) -> bool:
    in_apostrophes = piece.count("'", 0, at) % 2 == 1
    return in_apostrophes and not any(word.start() < at < word.end() for word in _UNBREAKABLE.finditer(piece))


def _is_legal(card: str) -> bool:
    """It is no null statement, and has no apostrophe in column 71."""
    return bool(card[2:].strip()) and card[LAST_COLUMN - 1 :] != "'"


def data(name: str, lines: Sequence[str]) -> list[str]:
    """A DD with in-stream data, none of which can pass for JCL."""
    for line in lines:
        if len(_printable(line)) > LAST_COLUMN:
            raise ValueError(f"the line {line[:40]}... passes column {LAST_COLUMN}")
    starts = {line[:2] for line in lines}
    if starts.isdisjoint(("//", "/*")):
        return [*statement(name, "DD", "*"), *lines, "/*"]
    delimiter = min({a + b for a, b in product(ascii_uppercase, repeat=2)} - starts)
    return [*statement(name, "DD", "DATA", f"DLM={delimiter}"), *lines, delimiter]


def call(step: str, parm: str, *operands: str) -> list[str]:
    """A step that calls the PROC. The PARM starts with the program's name; if too long, it goes in a PARMDD."""
    _printable(parm)
    if len(parm) <= MAX_PARM:
        try:
            return statement(step, "EXEC", PROC, *operands, f"PARM={quoted(parm)}")
        except ValueError:
            pass
    # The system joins the records without their trailing blanks, so a blank has to start the next one.
    text = parm.replace("&", "&&")
    records = re.findall(r".{0,70}\S(?= |$)|.{0,69}[^\s&]| {0,60}(?:&&){1,5}", text)
    if "".join(records) != text or len(text) > MAX_PARMDD:
        raise ValueError(f"a PARM cannot end in a blank, hold a whole card of them, or pass {MAX_PARMDD} characters")
    return statement(step, "EXEC", PROC, *operands, f"PARMDD={_PARMDD}") + data(_PARMDD, records)


def _printable(text: str) -> str:
    if not text.isprintable():
        raise ValueError(f"{text[:40]!r} holds a character that is not printable")
    return text
