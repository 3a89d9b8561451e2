"""Rewrites one step that runs an IBM program as a call of the PROC. ValueError if that would change its meaning."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from asnutil.zos import jcl, writer
from asnutil.zos.jcl import MAX_PARM, JclStatement
from asnutil.zos.members import WrittenStep
from asnutil.zos.steps import SYMBOL, replaced
from asnutil.zos.writer import PROC

_WORD = re.compile(r'(?:"[^"]*"|\S)+')
_REPLACED = re.compile(r"(?:PGM|PARM|PARMDD)=")
# IBM's programs ran in less storage than Python, so the PROC's REGION=0M stands.
_STORAGE_LIMIT = re.compile(r"(?:REGIONX|MEMLIMIT)=|REGION=(?!0+[KM])")
_DUMMY = re.compile(r"^DUMMY\b|\bDSN(?:AME)?=NULLFILE(?:,|$)")


class CardEdit(NamedTuple):
    """Cards in place of lines[start:end]."""

    start: int
    end: int
    cards: list[str]


def replacing(statement: JclStatement, cards: list[str]) -> CardEdit:
    return CardEdit(statement.line - 1, statement.end, cards)


def before(statement: JclStatement, cards: list[str]) -> CardEdit:
    return CardEdit(statement.line - 1, statement.line - 1, cards)


class IbmStep(NamedTuple):
    """A step to convert."""

    step: WrittenStep
    program: str
    sysin_takes_parameters: bool
    symbols: Mapping[str, str]
    in_proc: bool


def rewritten(target: IbmStep, operands: str) -> Iterator[CardEdit]:
    """`operands` are those of its EXEC, with references to other converted steps already changed."""
    head = target.step.head
    others = [operand for operand in jcl.split(operands) if _is_kept(operand, target.in_proc)]
    words = [target.program, *_WORD.findall(_written_parm(target.step))]
    moved: list[str] = []
    if any(SYMBOL.findall(" ".join(words))):
        cards = _call_with_symbols(head.name, " ".join(words), others, target.symbols)
    else:
        words = [word.replace("&&", "&") for word in words]
        if _sysin_has_room(target):
            words, moved = _split_for_sysin(words)
        cards = writer.call(head.name, " ".join(words), *others)
    sysin = target.step.concatenation("SYSIN")
    if moved and not sysin:
        cards += writer.data("SYSIN", moved)
    yield replacing(head, cards)
    if sysin:
        yield from _sysin_edits(sysin, moved)


def _sysin_edits(sysin: list[JclStatement], moved: list[str]) -> Iterator[CardEdit]:
    if _DUMMY.search(sysin[0].operands):  # it has no record format for the launcher, and hides what follows
        yield replacing(sysin[0], writer.data("SYSIN", moved))
        for hidden in sysin[1:]:
            if hidden.data is not None:
                raise ValueError(f"the data of line {hidden.line} follows a DUMMY and is never read; remove it")
            yield replacing(hidden, writer.comment(f"Not read after DUMMY: {hidden.operands}"))
    elif moved:
        yield CardEdit(sysin[0].end, sysin[0].end, moved)


def _is_kept(operand: str, in_proc: bool) -> bool:
    if _STORAGE_LIMIT.match(operand):
        return in_proc and "&" in operand  # a PROC's symbol that nothing uses is a JCL error
    return not _REPLACED.match(operand)


def _written_parm(step: WrittenStep) -> str:
    """With its ampersands as they stand in a PARM."""
    given = jcl.parameters(step.head.operands)
    if "" in given:
        raise ValueError(f"{given['']} is no keyword of EXEC")
    if "PARMDD" not in given:
        return ",".join(map(jcl.unquoted, jcl.items(given.get("PARM", ""))))
    dds = step.concatenation(given["PARMDD"])
    if len(dds) != 1 or dds[0].data is None or "SYMBOLS" in dds[0].operands:
        raise ValueError("its PARMDD is not plain in-stream data; move the parameters to SYSIN")
    return jcl.parmdd_text(dds[0].data).replace("&", "&&")


def _call_with_symbols(name: str, parm: str, others: list[str], symbols: Mapping[str, str]) -> list[str]:
    """Only a PARM has its symbols replaced, so none of it can move."""
    if len(replaced(parm, symbols).replace("&&", "&")) > MAX_PARM:
        raise ValueError(f"its PARM has symbols and would pass {MAX_PARM} characters; move some of it to SYSIN")
    return writer.statement(name, "EXEC", PROC, *others, "PARM='" + parm.replace("'", "''") + "'")


def _sysin_has_room(target: IbmStep) -> bool:
    if not target.sysin_takes_parameters:
        return False
    if any(statement.operation == "INCLUDE" for statement in target.step.rest):  # it may bring a SYSIN of its own
        return False
    sysin = target.step.concatenation("SYSIN")
    if not sysin or _DUMMY.search(sysin[0].operands):
        return True
    return sysin[0].data is not None and not re.search("DLM|SYMBOLS", sysin[0].operands)


def _split_for_sysin(words: list[str]) -> tuple[list[str], list[str]]:
    """The words that stay in the PARM, and the last KEYWORD=value ones, which make it too long."""
    kept = len(words)
    while len(" ".join(words[:kept])) > MAX_PARM and re.fullmatch(r"(?=\w+=).{,71}", words[kept - 1]):
        if re.fullmatch(r"[^/]*=", words[kept - 2]):
            break  # it is the value of the keyword before it
        kept -= 1
    return words[:kept], words[kept:]
