"""DSNTEP2 and DSNTIAD under TSO. Like the real ones, they read 72 columns and go on after an error."""

import math
import re
from collections.abc import Callable, Sequence
from contextlib import closing
from typing import NamedTuple

from asnutil.db2.database import Database, SqlError, run
from asnutil.db2.script import statements
from asnutil.messages import DONE, FAILED, REFUSED, WARNING, AsnError
from asnutil.messages import jcl as msg
from asnutil.zos.cards import WIDTH, cards
from asnutil.zos.system import Out

MONITORS = ("IKJEFT01", "IKJEFT1A", "IKJEFT1B")
# No source says whether DSNTEP2 stops at the n-th error under MAXERRORS n, or at the one after. Tests set this to 1
# to play the second reading.
ERRORS_PAST_LIMIT = 0
_MAX_ERRORS = {"DSNTEP2": 10, "DSNTEP4": 10, "DSNTIAD": 11}
_OPTIONS = ("SQLTERM", "ALIGN", "MIXED", "NOMIXED")
_SEVERE = range(-999, -899)
_SET_MAXERRORS = re.compile(r"\s*--#SET\s+MAXERRORS\s+(-?\d{1,9})", re.I)
_OPERAND = re.compile(r"(\w+)\s*(?:\(\s*('[^']*'|[^()]*?)\s*\))?")


class SqlRun(NamedTuple):
    program: str
    subsystem: str
    terminator: str
    script: str  # the location that an ALLOC gave SYSIN, if any


def read_commands(systsin: Sequence[str]) -> SqlRun:
    """ValueError for anything but one run of an SQL program."""
    subsystem, script, runs = "", "", []
    for command in _commands(systsin):
        verb, _, rest = " ".join(command.split()).partition(" ")
        operands = dict(_OPERAND.findall(command.strip().removeprefix(verb)))
        if verb == "DSN" and _operand(operands, "SYSTEM"):
            subsystem = _operand(operands, "SYSTEM")
        elif verb in ("ALLOC", "ALLOCATE") and _operand(operands, "FILE", "DDNAME") == "SYSIN":
            script = "//" + _operand(operands, "DATASET", "DSNAME")
        elif verb == "RUN" and subsystem and _operand(operands, "PROGRAM") in _MAX_ERRORS:
            program = _operand(operands, "PROGRAM")
            runs.append(SqlRun(program, subsystem, _terminator(program, _operand(operands, "PARMS")), script))
        elif verb != "END":
            raise ValueError(f"it does not run the TSO command {f'{verb} {rest}'.strip()[:60]}")
    if len(runs) != 1:
        raise ValueError("SYSTSIN must hold DSN SYSTEM(name), then one RUN of DSNTEP2 or DSNTIAD")
    return runs[0]


def _commands(systsin: Sequence[str]) -> list[str]:
    text = "\n".join(line[:WIDTH] for line in systsin)
    without_comments = re.sub(r"/\*.*?(\*/|$)", "", text, flags=re.M)
    joined = re.sub(r"- *\n|\+ *\n *", "", without_comments)
    return [command for command in joined.upper().split("\n") if command.strip()]


def _terminator(program: str, options: str) -> str:
    for option in re.findall(r"\w+", re.sub(r"\(.*?\)", "", options)):
        if option not in _OPTIONS:
            raise ValueError(f"it does not know the option {option} of {program}")
    given = re.search(r"SQLTERM\((.)\)", options)
    return given[1] if given else ";"


def _operand(operands: dict[str, str], *keywords: str) -> str:
    """TSO takes the start of a keyword for the whole."""
    for given, value in operands.items():
        if value and any(keyword.startswith(given) for keyword in keywords):
            return value
    return ""


def execute(job: SqlRun, script: Sequence[str], connect: Callable[[str], Database], out: Out) -> int:
    try:
        with closing(connect(job.subsystem)) as db:
            if db.platform != "zos":
                raise msg.NO_SUBSYSTEM.error(program=job.program, db=db.name)
            code = max(_check_width(job, script, out), _run_script(job, script, db, out))
            db.commit()  # even after errors: a script must be safe if the real program does so
            return code
    except AsnError as error:
        out(str(error))
        return FAILED


def _check_width(job: SqlRun, script: Sequence[str], out: Out) -> int:
    code = DONE
    for number, line in enumerate(cards("\n".join(script)), 1):
        if line[WIDTH:] and not re.fullmatch("0[0-9]{7}", line[WIDTH:]):  # which is no value, even on one line alone
            out(f"Line {number}: {job.program} does not read {line[WIDTH:]!r}, which is past column {WIDTH}.")
            code = WARNING
    return code


def _run_script(job: SqlRun, script: Sequence[str], db: Database, out: Out) -> int:
    code, errors, count = DONE, 0, 0
    for number, sql in statements([line[:WIDTH] for line in script], db.platform, job.terminator):
        count += 1
        try:
            code = max(code, _run_statement(job, db, number, sql, out))
        except SqlError as error:
            out(f"Line {number}: {' '.join(sql.split())[:500]}\n{error}")
            errors += 1
            code = max(code, FAILED if error.sqlcode in _SEVERE else REFUSED)
            if code == FAILED or errors >= _fatal_error(job, script[:number]):
                out(f"{job.program} stops here.")
                break
    out(f"{job.program} read {count} statements, of which {errors} failed.")
    return code


def _fatal_error(job: SqlRun, lines_so_far: Sequence[str]) -> float:
    """The number of the error at which the program stops."""
    if job.program == "DSNTIAD":
        return _MAX_ERRORS[job.program]
    settings = filter(None, map(_SET_MAXERRORS.match, reversed(lines_so_far)))
    limit = next((int(setting[1]) for setting in settings), _MAX_ERRORS[job.program])
    return limit + ERRORS_PAST_LIMIT if limit > 0 else math.inf


def _run_statement(job: SqlRun, db: Database, number: int, sql: str, out: Out) -> int:
    if job.program == "DSNTIAD" and re.match(r"(SELECT|WITH)\b|\(", sql, re.I):
        raise SqlError(db.name, -84, "42612", "DSNTIAD runs no query; use DSNTEP2")
    result = run(db, sql)
    if result.columns:
        for row in [result.columns, *result.rows]:
            out("  ".join("?" if value is None else str(value) for value in row))
    elif not result.affected and re.match(r"(UPDATE|DELETE)\b", sql, re.I):
        out(f"Line {number}: SQLCODE 100, no row was found.")
        return WARNING
    return DONE
