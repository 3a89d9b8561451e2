"""Reads JCL cards into statements, and a statement's operands into parameters."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from asnutil.messages import jcl as msg

LAST_COLUMN = 71
RESUME = 15  # text in apostrophes resumes in column 16
MAX_PARM = 100
MAX_PARMDD = 32760
MAX_STATEMENTS = 10_000
MAX_CONTINUATIONS = 1000
NAME = r"[A-Z@#$][A-Z0-9@#$]{0,7}"

_HEAD = re.compile(r"//(\S*) *(\S*) *")
_FIELD = re.compile(r"(?:'[^']*+'|[^\s'])*+('.*)?")
_QUOTED = re.compile(r"'((?:[^']|'')*+)'")
_DELIMITER = re.compile(r"(?:^|,)DLM=('(?:[^']|'')*+'|[^,]*)")
OPERATIONS = (
    *("JOB", "EXEC", "DD", "PROC", "PEND", "SET", "IF", "ELSE", "ENDIF", "JCLLIB", "INCLUDE"),
    *("EXPORT", "OUTPUT", "NOTIFY", "SCHEDULE", "COMMAND", "CNTL", "ENDCNTL", "PRINTDEV", "XMIT"),
)
_BARE = ("ELSE", "ENDIF", "PEND", "ENDCNTL")  # what follows them is a comment
_TYPOGRAPHY = re.compile("[\u2018-\u201f\u2013\u2014\xa0\t]")
_LABEL = re.compile(r"(?:[^\W\d_]|[!@#$\xa3\xa7])[^\s.,=]{0,7}(\.[^\s.,=]{1,8})?")


class JclStatement(NamedTuple):
    line: int  # from 1
    end: int  # the line of its last card. In-stream data starts on the next
    name: str
    operation: str  # empty for the null statement, which ends a job
    operands: str  # without continuation and comments; for IF, the expression
    data: Sequence[str] | None = None  # whole records, sequence numbers included
    problem: str = ""  # why z/OS would reject it
    remarks: Sequence[str] = ()  # the text after the operands, by card

    def place(self, origin: str) -> str:
        """For messages. The origin is the place of the call or INCLUDE that brought it in, if any."""
        return f"{origin}, line {self.line}" if origin else f"Line {self.line}"

    @property
    def implied(self) -> bool:
        """Whether it is the SYSIN that JES makes of data with no DD."""
        return self.end < self.line


class _Operands(NamedTuple):
    """The operands of a statement, as far as they could be read."""

    text: str
    last: int  # the index of its last card
    problem: str = ""


def scan(lines: Sequence[str]) -> Iterator[JclStatement]:
    """Every statement, right or wrong. Data with no DD before it is SYSIN, as JES has it."""
    at = 0
    while at < len(lines):
        if lines[at].startswith(("//*", "/*")) or not lines[at][:LAST_COLUMN].strip():
            at += 1
            continue
        found = _statement(lines, at) if lines[at].startswith("//") else JclStatement(at + 1, at, "SYSIN", "DD", "*")
        at = found.end
        if found.operation == "XMIT" or (found.operation == "DD" and _data_kind(found) in ("*", "DATA")):
            data, at = _data(lines, found)
            found = found._replace(data=data)
        yield found


def _data_kind(dd: JclStatement) -> str:
    return dd.operands.partition(",")[0].upper()


def _data(lines: Sequence[str], statement: JclStatement) -> tuple[Sequence[str], int]:
    """A statement's in-stream data, and the index of the card after it and its delimiter."""
    given = _DELIMITER.search(statement.operands)
    delimiter = (unquoted(given[1]).replace("&&", "&") if given else "") or "/*"
    ends = (delimiter, "//") if _data_kind(statement) == "*" else (delimiter,)
    for at in range(statement.end, len(lines)):
        if lines[at].startswith(ends):
            return lines[statement.end : at], at + 1 if lines[at].startswith(delimiter) else at
    return lines[statement.end :], len(lines)


def statements(lines: Sequence[str], origin: str = "") -> list[JclStatement]:
    """Of JCL that must be right."""
    found = []
    for number, statement in enumerate(scan(lines)):
        problem = statement.problem if number < MAX_STATEMENTS else f"there are more than {MAX_STATEMENTS} statements"
        if problem:
            raise msg.JCL_ERROR.error(place=statement.place(origin), problem=problem)
        found.append(statement)
    return found


def in_stream(lines: Sequence[str]) -> list[str]:
    """The same lines, with all that is not in-stream data blanked. The JCL need not be valid."""
    kept = [""] * len(lines)
    for statement in scan(lines):
        if statement.data:
            kept[statement.end : statement.end + len(statement.data)] = statement.data
    return kept


def _statement(lines: Sequence[str], first: int) -> JclStatement:
    head = _HEAD.match(lines[first][:LAST_COLUMN])
    assert head
    name, operation = head[1], head[2].upper()
    remarks: list[str] = []
    if operation in _BARE or not operation:
        field = _Operands("", first)
    elif operation == "IF":
        field = _expression(lines, first, head.end(), remarks)
    else:
        field = _operands(lines, first, head.end(), remarks)
    last = field.last
    # A character in column 72 continues the comment.
    while lines[last][LAST_COLUMN : LAST_COLUMN + 1].strip() and _is_comment(lines[last + 1 : last + 2]):
        last += 1
        remarks.append(lines[last][2:LAST_COLUMN])
    problem = _problem(name, operation, head[0] + _QUOTED.sub("", field.text), lines[last], field.problem)
    remarks = [remark.strip() for remark in remarks if remark.strip()]
    return JclStatement(first + 1, last + 1, name, operation, field.text, problem=problem, remarks=remarks)


def _problem(name: str, operation: str, outside_apostrophes: str, last_card: str, of_operands: str) -> str:
    """The likeliest first cause, of all that is wrong with a statement."""
    if odd := _TYPOGRAPHY.search(outside_apostrophes + last_card[:RESUME]):
        return f"the character U+{ord(odd[0]):04X} is not plain text; retype it"
    if not of_operands and re.search("[a-z]", outside_apostrophes):
        return "JCL must be in upper case outside apostrophes"
    if (name or operation) and operation not in OPERATIONS:
        return f"{operation or name} is no JCL statement that asnutil knows; if it continues one, a comma is missing"
    if name and not _LABEL.fullmatch(name):
        return f"the name {name} is not 1 to 8 letters or digits, with no digit first"
    return of_operands


def _is_comment(card: Sequence[str]) -> bool:
    head = _HEAD.match(card[0]) if card else None
    return bool(head and not head[1] and head[2] and head[2] not in OPERATIONS)


def _operands(lines: Sequence[str], at: int, column: int, remarks: list[str]) -> _Operands:
    parts, opening = [], ""  # the apostrophe that an earlier card left open
    for _ in range(MAX_CONTINUATIONS + 1):
        text = opening + lines[at][:LAST_COLUMN].ljust(LAST_COLUMN)[column:]
        field = _FIELD.match(text)
        assert field
        parts.append(field[0][len(opening) :])
        remarks.append(text[field.end() :])
        opening = "'" if field[1] else ""
        continued = bool(opening) or field[0].endswith(",")
        if field.end() == len(text) and _runs_on(lines[at], continued):
            return _Operands("".join(parts), at, f"line {at + 1} passes column {LAST_COLUMN}")
        if not continued:
            return _Operands("".join(parts), at)
        following = _next_card(lines, at)
        try:
            column = _resumes_at(lines[following][:LAST_COLUMN] if following < len(lines) else "", bool(opening))
        except ValueError as problem:
            return _Operands("".join(parts), at, str(problem))
        at = following
    return _Operands("", at, f"the statement is continued more than {MAX_CONTINUATIONS} times")


def _runs_on(card: str, continued: bool) -> bool:
    """Whether column 72 holds text, and not a continuation mark with or without a sequence number."""
    beyond = card[LAST_COLUMN:]
    return bool(beyond[:1].strip()) and not (continued and len(beyond) in (1, 9))


def _resumes_at(card: str, in_apostrophes: bool) -> int:
    if in_apostrophes:
        if not card.startswith("//".ljust(RESUME)):
            raise ValueError("an apostrophe is not closed, and no line resumes the text in column 16")
        return RESUME
    column = len(card) - len(card[2:].lstrip(" "))
    if not (card.startswith("// ") and card[2:].strip() and column <= RESUME):
        raise ValueError("a line ends with a comma, but the next does not resume in columns 4 to 16")
    return column


def _expression(lines: Sequence[str], at: int, column: int, remarks: list[str]) -> _Operands:
    parts = []
    while True:
        text, *then = re.split(r"\bTHEN\b", lines[at][column:LAST_COLUMN], maxsplit=1, flags=re.I)
        parts.append(text.strip())
        remarks += then
        following = _next_card(lines, at)
        if then or following == len(lines) or not lines[following].startswith("// "):
            return _Operands(" ".join(parts), at, "" if then else "IF has no THEN")
        at, column = following, 2


def _next_card(lines: Sequence[str], at: int) -> int:
    return next((n for n in range(at + 1, len(lines)) if not lines[n].startswith("//*")), len(lines))


def split(operands: str) -> list[str]:
    """At the commas outside apostrophes and parentheses. ValueError if those do not pair."""
    parts, start, depth = [], 0, 0
    for mark in re.finditer(r"'[^']*+'|[(),']", operands):
        depth += (mark[0] == "(") - (mark[0] == ")")
        if mark[0] == "'":
            raise ValueError("an apostrophe is not closed")
        if depth < 0:
            break
        if mark[0] == "," and not depth:
            parts.append(operands[start : mark.start()])
            start = mark.end()
    if depth:
        raise ValueError("the parentheses do not pair")
    return [*parts, operands[start:]] if operands else []


def parameters(operands: str) -> dict[str, str]:
    """Values by keyword, as written. The first positional one is under the empty name."""
    found: dict[str, str] = {}
    for part in split(operands):
        keyword = re.match(r"([^'(=]+)=", part)
        if not keyword:
            found.setdefault("", part)
        elif keyword[1] in found:
            raise ValueError(f"{keyword[1]} is given twice")
        else:
            found[keyword[1]] = part[keyword.end() :]
    return found


def items(value: str) -> list[str]:
    """The subparameters of (A,B), or the one of A."""
    return split(value[1:-1]) if value.startswith("(") and value.endswith(")") else [value]


def unquoted(value: str) -> str:
    match = _QUOTED.fullmatch(value)
    return match[1].replace("''", "'") if match else value


def parm_text(value: str) -> str:
    """What a program receives for PARM=value."""
    return ",".join(map(unquoted, items(value))).replace("&&", "&")


def parmdd_text(records: Sequence[str]) -> str:
    """What a program receives from a PARMDD: the records joined, without numbers or padding."""
    return "".join(re.sub(r"(?<=^.{72})[0-9]{8}$", "", record).rstrip() for record in records).replace("&&", "&")
