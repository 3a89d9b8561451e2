"""Rewrites a member's IBM steps to call the PROC, with the references to them and each job's JCLLIB.

Every other line stays as it is, whether asnutil understands it or not.
"""

import re
import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from contextlib import contextmanager
from itertools import takewhile

from asnutil.messages import Message
from asnutil.messages import jcl as msg
from asnutil.zos import jcl, writer
from asnutil.zos.convert_step import CardEdit, IbmStep, before, replacing, rewritten
from asnutil.zos.jcl import LAST_COLUMN, NAME, JclStatement
from asnutil.zos.members import Deck, StepScope, WrittenStep, decks
from asnutil.zos.steps import replaced
from asnutil.zos.writer import PROC_STEP

MAX_LIBRARIES = 15  # in a JCLLIB

# Each matches the name of a step, where it is not followed by that of a PROC's step.
_IN_IF = re.compile(rf"(?<![\w@#$.&])(?P<step>{NAME})(?=\.(?:RC|RUN|ABEND|ABENDCC)\b(?!\.))")
_IN_COND = re.compile(rf"\([\w&.]+,\w\w,(?P<step>{NAME})(?=\))")
_BACKWARD = re.compile(rf"(?<=[=(,])\*\.(?P<step>{NAME})(?=\.{NAME}(?:[,)]|$))")
_IN_RESTART = re.compile(rf"\bRESTART=\(?(?P<step>{NAME})(?=[,)]|$)")
_REFERENCES = {
    "JOB": (_IN_RESTART,),
    "EXEC": (_IN_COND, _BACKWARD),
    "DD": (_BACKWARD,),
    "IF": (_IN_IF,),
}
_PROGRAM = re.compile(r"(?:^|,)PGM=([^,]+)", re.I)


def convert(lines: Sequence[str], programs: Mapping[str, bool], library: str = "") -> list[str] | None:
    """`programs` says of each whether it takes parameters from SYSIN. None if no step runs one of them."""
    edits: list[CardEdit] = []
    statements: list[JclStatement] = []
    for deck in decks(lines):
        if targets := _targets(deck, programs):
            statements += deck.statements
            edits += _reference_notes(deck, targets)
            edits += _held_notes(deck, programs)
            edits += _changes(deck, targets)
            edits += _jcllib(lines, deck, f"{library}.PROCLIB") if library else ()
    return _edited(lines, statements, edits) if edits else None


def advice(lines: Sequence[str], programs: Mapping[str, bool], library: str = "") -> Iterator[Message]:
    """What remains to be done in other members."""
    for deck in decks(lines):
        targets = _targets(deck, programs)
        if deck.is_job or not targets:
            continue
        if library and not _jcllibs(deck):
            yield msg.NO_JCLLIB(line=targets[0].step.head.line, library=f"{library}.PROCLIB")
        if not deck.main.steps():
            yield from (msg.NESTED(step=target.step.head.name) for target in targets)


@contextmanager
def _changing(statement: JclStatement) -> Iterator[None]:
    _require_sound(statement)
    try:
        yield
    except ValueError as reason:
        raise msg.NOT_CONVERTED.error(line=statement.line, step=statement.name, reason=reason) from None


def _require_sound(statement: JclStatement) -> None:
    if statement.problem:
        raise msg.UNREADABLE.error(line=statement.line, problem=statement.problem)


# Which steps


def _targets(deck: Deck, programs: Mapping[str, bool]) -> list[IbmStep]:
    found = []
    for scope in deck.scopes:
        for step in scope.steps():
            written = _PROGRAM.search(step.head.operands)
            if not written or not ("&" in written[1] or written[1].upper() in programs):
                continue
            symbols = _symbols(deck, scope, step.head)
            program = replaced(written[1], symbols).upper()
            if program in programs:
                target = IbmStep(step, program, programs[program], symbols, in_proc=bool(scope.head))
                with _changing(step.head):
                    _check(deck, scope, target, written[1])
                found.append(target)
    return found


def _symbols(deck: Deck, scope: StepScope, at: JclStatement) -> dict[str, str]:
    """The values that a statement sees, as far as this member shows them."""
    sets = [s for s in deck.main.statements if s.operation == "SET" and (scope.head or s.line < at.line)]
    if scope.head:
        sets += [scope.head, *(s for s in scope.statements if s.operation == "SET" and s.line < at.line)]
    symbols: dict[str, str] = {}
    for statement in sets:
        for name, value in _readable_parameters(statement).items():
            symbols[name] = replaced(jcl.unquoted(value), symbols)
    return symbols


def _readable_parameters(statement: JclStatement) -> dict[str, str]:
    try:
        return jcl.parameters(statement.operands)
    except ValueError:
        return {}


def _check(deck: Deck, scope: StepScope, target: IbmStep, written_program: str) -> None:
    for following in target.step.rest[:1]:
        if following.operation != "DD":  # it may be the rest of the EXEC, after a missing comma
            _require_sound(following)
    if not scope.head:
        return
    if written_program != target.program:
        raise ValueError(f"the PROC's caller chooses its program, {written_program}; write PGM={target.program}")
    for call in (step for other in deck.scopes for step in other.steps()):
        given = _readable_parameters(call.head)
        if scope.head.name and scope.head.name in (given.get(""), given.get("PROC")):
            _check_call(deck, scope, target.step.head, call)


def _check_call(deck: Deck, proc: StepScope, step: JclStatement, call: WrittenStep) -> None:
    """An override or a step's name cannot reach into a PROC that another PROC calls."""
    name = proc.head.name if proc.head else ""
    overriding = {"PARM", "PARMDD", f"PARM.{step.name}", f"PARMDD.{step.name}"}
    if overriding & _readable_parameters(call.head).keys() or step.name in _overridden(proc, call):
        raise ValueError(f"line {call.head.line} overrides the PROC {name}; move the overrides into it")
    qualified = f"{call.head.name}.{step.name}"
    mention = re.compile(rf"(?:(?<![\w@#$.])|(?<=\*\.)){re.escape(qualified)}(?![\w@#$])")
    if call.head.name and any(mention.search(other.operands) for other in deck.statements):
        raise ValueError(f"{qualified} is tested outside the PROC {name}; take the step out of it")


def _overridden(proc: StepScope, call: WrittenStep) -> Iterator[str]:
    """The step that each DD of a call goes to: the one last named, or else the PROC's first."""
    step = proc.steps()[0].head.name
    for dd in call.dds:
        step = dd.name.rpartition(".")[0] or step
        yield step


# The changes


def _changes(deck: Deck, targets: Sequence[IbmStep]) -> Iterator[CardEdit]:
    by_line = {target.step.head.line: target for target in targets}
    of_job = _first_of_each_name(deck.main, by_line.keys())
    for scope in deck.scopes:
        is_converted = of_job | _first_of_each_name(scope, by_line.keys())
        converted = {name for name, answer in is_converted.items() if answer}
        for statement in scope.statements:
            operands = _requalified(statement, converted)
            if statement.line in by_line and statement.operation == "EXEC":
                with _changing(statement):
                    yield from rewritten(by_line[statement.line], operands)
            elif operands != statement.operands:
                with _changing(statement):
                    yield replacing(statement, _cards(statement, operands))


def _first_of_each_name(scope: StepScope, converted_lines: Set[int]) -> dict[str, bool]:
    """Whether the step that a name refers to is converted."""
    return {step.head.name: step.head.line in converted_lines for step in reversed(scope.steps())}


def _requalified(statement: JclStatement, converted: Set[str]) -> str:
    """A reference can name only a step that runs a program, which is now the PROC's."""

    def qualified(reference: re.Match[str]) -> str:
        return f"{reference[0]}.{PROC_STEP}" if reference["step"] in converted else reference[0]

    pieces = re.split(r"('[^']*')", statement.operands)
    for pattern in _REFERENCES.get(statement.operation, ()):
        pieces = [piece if piece.startswith("'") else pattern.sub(qualified, piece) for piece in pieces]
    return "".join(pieces)


def _cards(statement: JclStatement, operands: str) -> list[str]:
    if statement.operation != "IF":
        return writer.statement(statement.name, statement.operation, operands)
    head = f"//{statement.name:8} IF "
    return textwrap.wrap(f"{operands} THEN", LAST_COLUMN, initial_indent=head, subsequent_indent="//".ljust(len(head)))


def _jcllibs(deck: Deck) -> list[JclStatement]:
    return [statement for statement in deck.main.statements if statement.operation == "JCLLIB"]


def _jcllib(lines: Sequence[str], deck: Deck, library: str) -> Iterator[CardEdit]:
    """Let the job find the PROC. Only a job can have a JCLLIB, and only one."""
    if own := _jcllibs(deck):
        yield from _extended(own[0], library)
    elif deck.is_job:
        first = next(s for s in deck.statements if s.operation not in ("JOB", "DD") and not _is_unknown(s))
        at = first.line - 1
        while lines[at - 1].startswith("//*") and not _is_jes3(lines[at - 1]):  # those comments are about the step
            at -= 1
        yield CardEdit(at, at, writer.statement("", "JCLLIB", f"ORDER={library}"))


def _is_unknown(statement: JclStatement) -> bool:
    """Such as the rest of a JOB statement whose placeholders hold blanks."""
    return statement.operation not in jcl.OPERATIONS


def _is_jes3(card: str) -> bool:
    return card.startswith(("//*MAIN ", "//*FORMAT ", "//*NET ", "//*NETACCT ", "//*PROCESS ", "//*ENDPROCESS"))


def _extended(jcllib: JclStatement, library: str) -> Iterator[CardEdit]:
    with _changing(jcllib):
        given = jcl.parameters(jcllib.operands)
        order = jcl.items(given.pop("ORDER")) if "ORDER" in given else []
        if library in map(jcl.unquoted, order):
            return
        if len(order) >= MAX_LIBRARIES:
            raise ValueError(f"its JCLLIB already names {MAX_LIBRARIES} libraries; leave out LIB=")
        others = [f"{keyword}={value}" for keyword, value in given.items()]
        yield replacing(jcllib, _cards(jcllib, ",".join([f"ORDER=({','.join([*order, library])})", *others])))


def _edited(lines: Sequence[str], statements: Sequence[JclStatement], edits: Sequence[CardEdit]) -> list[str]:
    """The comments and remarks of a statement that is replaced go beside it."""
    by_place = {(statement.line - 1, statement.end): statement for statement in statements}
    result = list(lines)
    for edit in sorted(edits, key=lambda edit: (edit.start, edit.end), reverse=True):
        kept = [card for card in lines[edit.start : edit.end] if card.startswith("//*")]
        old = by_place.get((edit.start, edit.end))
        if old:
            kept += [card for remark in old.remarks for card in writer.comment(remark)]
        must_be_first = old and old.operation == "JOB"
        result[edit.start : edit.end] = edit.cards + kept if must_be_first else kept + edit.cards
    return result


# Comments for the person who runs the job


def _reference_notes(deck: Deck, targets: Sequence[IbmStep]) -> Iterator[CardEdit]:
    """Point, once, at the DDL that belongs to the code which a step ran."""
    joblib = list(takewhile(lambda statement: statement.operation != "EXEC", deck.main.statements))
    noted = set()
    for target in targets:
        libraries = _data_sets([*target.step.dds, *joblib], r"([^,]+)\.SASNLOAD")
        prefix = next((prefix for _, prefix in libraries), None)
        if prefix and prefix not in noted:
            noted.add(prefix)
            note = (
                "asnutil takes IBM's definitions from the sample library that goes with this SASNLOAD. "
                f"Give REFERENCE=//'{prefix}.SASNSAMP(ASNQCTLZ)' to a migration, or set ASNUTIL_REFERENCE in ASNENV."
            )
            yield before(target.step.head, writer.comment(note))


def _held_notes(deck: Deck, programs: Iterable[str]) -> Iterator[CardEdit]:
    """Point at each DD that names an output of a program that the job may run."""
    for dd, name in _data_sets(deck.statements, rf"([^,]+\.(?:{'|'.join(programs)})\.(?:\w+\.)?(?:SQL|BAK|LOG))"):
        note = (
            f"If a step of this job writes {name}, remove this DD: the job holds the data set from its start, "
            "and asnutil cannot replace it. Allocate it in SYSTSIN, as ASNWINDO does."
        )
        yield before(dd, writer.comment(note))


def _data_sets(statements: Iterable[JclStatement], pattern: str) -> Iterator[tuple[JclStatement, str]]:
    """Each DD whose data set's name matches, with the pattern's group."""
    for statement in statements:
        if statement.operation == "DD" and (found := re.search(rf"\bDSN(?:AME)?={pattern}\b", statement.operands)):
            yield statement, found[1]
