"""DSNTEP2 and DSNTIAD under TSO. Like the real ones, they read 72 columns and go on after an error."""

import re
from collections.abc import Callable, Sequence
from contextlib import closing
from typing import NamedTuple

from asnutil.db2.database import Database, SqlError, run
from asnutil.db2.script import statements
from asnutil.messages import DONE, FAILED, REFUSED, WARNING, AsnError
from asnutil.zos.cards import WIDTH, cards
from asnutil.zos.system import Out

MONITORS = ("IKJEFT01", "IKJEFT1A", "IKJEFT1B")
_MAX_ERRORS = {"DSNTEP2": 10, "DSNTEP4": 10, "DSNTIAD": 11}
_OPERAND = re.compile(r"(\w+)\s*(?:\(\s*('[^']*'|[^()]*?)\s*\))?")


class SqlRun(NamedTuple):
    program: str
    subsystem: str
    terminator: str
    script: str  # the location that an ALLOC gave SYSIN, if any


def read_commands(systsin: Sequence[str]) -> SqlRun:
    """ValueError for anything but one run of an SQL program."""
    text = re.sub(r"/\*.*?(\*/|$)", "", "\n".join(line[:WIDTH] for line in systsin), flags=re.M)
    subsystem, script, runs = "", "", []
    for command in filter(str.strip, re.sub(r"- *\n|\+ *\n *", "", text).upper().split("\n")):
        verb, *rest = command.split(None, 1)
        operands = dict(_OPERAND.findall("".join(rest)))
        if verb == "DSN" and (subsystem := _operand(operands, "SYSTEM")):
            continue
        if verb in ("ALLOC", "ALLOCATE") and "SYSIN" in (_operand(operands, "FILE"), _operand(operands, "DDNAME")):
            script = "//" + (_operand(operands, "DATASET") or _operand(operands, "DSNAME"))
        elif verb == "RUN" and subsystem and (program := _operand(operands, "PROGRAM")) in _MAX_ERRORS:
            options = _operand(operands, "PARMS")
            for option in re.findall(r"\w+", re.sub(r"\(.*?\)", "", options)):
                if option not in ("SQLTERM", "ALIGN", "MIXED", "NOMIXED"):
                    raise ValueError(f"it does not know the option {option} of {program}")
            terminator = re.search(r"SQLTERM\((.)\)", options)
            runs.append(SqlRun(program, subsystem, terminator[1] if terminator else ";", script))
        elif verb != "END":
            raise ValueError(f"it does not run the TSO command {' '.join(command.split())[:60]}")
    if len(runs) != 1:
        raise ValueError("SYSTSIN must hold DSN SYSTEM(name), then one RUN of DSNTEP2 or DSNTIAD")
    return runs[0]


def _operand(operands: dict[str, str], keyword: str) -> str:
    """TSO takes the start of a keyword for the whole."""
    return next((value for given, value in operands.items() if keyword.startswith(given) and value), "")


def execute(job: SqlRun, script: Sequence[str], connect: Callable[[str], Database], out: Out) -> int:
    try:
        with closing(connect(job.subsystem)) as db:
            code = _run_script(job, script, db, out)
            db.commit()  # even after errors: a script must be safe if the real program does so
            return code
    except AsnError as error:
        out(str(error))
        return FAILED


def _run_script(job: SqlRun, script: Sequence[str], db: Database, out: Out) -> int:
    code, errors, count, limit = DONE, 0, 0, _MAX_ERRORS[job.program]
    limits: list[tuple[int, int]] = []  # each --#SET MAXERRORS, the last first
    for number, line in enumerate(cards("\n".join(script)), 1):
        if line[WIDTH:]:
            out(f"Line {number}: {job.program} does not read {line[WIDTH:]!r}, which is past column {WIDTH}.")
            code = WARNING
        if job.program != "DSNTIAD" and (given := re.match(r"\s*--#SET\s+MAXERRORS\s+(-?\d{1,9})", line, re.I)):
            limits.insert(0, (number, int(given[1])))
    for number, sql in statements([line[:WIDTH] for line in script], db.platform, job.terminator):
        while limits and limits[-1][0] <= number:
            limit = limits.pop()[1]
        count += 1
        try:
            if job.program == "DSNTIAD" and re.match(r"(SELECT|WITH)\b|\(", sql, re.I):
                raise SqlError(db.name, -84, "42612", "DSNTIAD runs no query; use DSNTEP2")
            result = run(db, sql)
        except SqlError as error:
            out(f"Line {number}: {' '.join(sql.split())[:500]}\n{error}")
            code, errors = max(code, FAILED if error.sqlcode in range(-999, -899) else REFUSED), errors + 1
            if code == FAILED or errors >= limit > 0:
                out(f"{job.program} stops here.")
                break
            continue
        if result.columns:
            out("\n".join("  ".join("?" if v is None else str(v) for v in r) for r in [result.columns, *result.rows]))
        elif not result.affected and re.match(r"(UPDATE|DELETE)\b", sql, re.I):
            out(f"Line {number}: SQLCODE 100, no row was found.")
            code = max(code, WARNING)
    out(f"{job.program} read {count} statements, of which {errors} failed.")
    return code
