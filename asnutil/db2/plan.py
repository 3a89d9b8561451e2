"""A plan is plain data. The script is the plan printed, and RUNNOW=Y runs those very statements."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import StrEnum
from typing import NamedTuple

from asnutil.db2.database import Database
from asnutil.db2.model import Platform
from asnutil.db2.script import END_MARK, END_NOTICE, comment, wrapped
from asnutil.db2.sql import literal, where_clause
from asnutil.messages import Message
from asnutil.zos.names import DEFAULT_CODEPAGE, national

GUARD_SQLSTATE = "75001"
_UNDER_OTHER_RUNNERS = (
    "A runner that goes on after an error, such as DSNTIAD or db2 -tf, passes a failed guard. "
    "Rows are then safe, because each change carries its conditions. DDL cannot, and would run."
)


class Edit(NamedTuple):
    """What a step does to a row of a control table, for the log."""

    table: str
    row: str  # which one, such as a subscription's name. Empty if the table has only one
    before: Mapping[str, object] | None  # None for a row that is inserted
    after: Mapping[str, object] | None  # None for a row that is deleted


class Step(NamedTuple):
    sql: str
    action: str = ""  # "add column". Empty for a lock, guard or commit, which the report leaves out
    subject: str = ""
    hazards: tuple[str, ...] = ()
    edits: Iterable[Edit] = ()  # read once, when the step has run
    must_change: bool = False  # it carries conditions, and RUNNOW=Y stops if they let it change no row
    is_guard: bool = False


COMMIT = Step("COMMIT")


class Allow(StrEnum):
    """The words of ALLOW=. Each lets a job do something that can lose data."""

    RUNNING = "RUNNING"
    STOPPED = "STOPPED"
    TWOWAY = "TWOWAY"
    DELETES = "DELETES"
    GAP = "GAP"
    BACKLOG = "BACKLOG"

    @property
    def passes(self) -> bool:
        """Whether the danger ends in the change window, so that a script may be written ahead."""
        return self in (Allow.RUNNING, Allow.BACKLOG)


class Risk(NamedTuple):
    word: Allow
    refusal: Message  # has code 8, and names the word


class Plan(NamedTuple):
    """The work for one server. Its steps are read more than once, so they are a list or an object that remakes them."""

    db: Database
    purpose: str
    steps: Iterable[Step]
    undo: Iterable[Step] = ()
    undo_note: str = ""  # what the undo leaves as it is
    risks: Sequence[Risk] = ()
    users_data: bool = False  # its statements hold rows of users' tables, so no log or message may quote them

    @property
    def has_work(self) -> bool:
        return any(step.action for step in self.steps)


def guard(server: str, conditions: Sequence[str] = ()) -> Step:
    """A statement that fails on another server, or once a condition no longer holds."""
    cases = {f"CURRENT SERVER <> {literal(server)}": "ASNUTIL: THIS SCRIPT IS FOR ANOTHER SERVER"}
    where = ""
    if conditions:  # not in the CASE, where z/OS restricts subqueries (-582)
        cases["COUNT(*) = 0"] = "ASNUTIL: THE TABLES CHANGED SINCE THIS WAS PLANNED"
        where = f"\n{where_clause(*conditions)}"
    whens = "".join(
        f"\n  WHEN {when} THEN\n    RAISE_ERROR('{GUARD_SQLSTATE}',\n      {literal(text)})"
        for when, text in cases.items()
    )
    return Step(f"SELECT CASE{whens}\n  ELSE 'AS PLANNED' END AS GUARD\nFROM SYSIBM.SYSDUMMY1{where}", is_guard=True)


def on_server(server: str) -> str:
    """A condition for a statement that must change nothing elsewhere, even if the failed guard did not stop it."""
    return f"CURRENT SERVER = {literal(server)}"


def count_is(table: str, count: int, *conditions: str) -> str:
    """A condition for a guard or a statement."""
    return f"{count_of(table, *conditions)} = {count}"


def count_of(table: str, *conditions: str) -> str:
    where = f" WHERE {' AND '.join(conditions)}" if conditions else ""
    return f"(SELECT COUNT(*) FROM {table}{where})"


def script(
    heading: Sequence[str], steps: Iterable[Step], platform: Platform, codepage: int = DEFAULT_CODEPAGE
) -> Iterator[str]:
    # Without this DSNTEP2 goes on after an error, and would set a level after a failed ALTER.
    # In some code pages # is not X'7B'. It is not known which DSNTEP2 looks for, and the other line is a comment.
    yield from (f"--{mark}SET MAXERRORS 1" for mark in dict.fromkeys(["#", national(codepage)[0]]))
    yield END_NOTICE
    for paragraph in heading:
        yield from comment(paragraph)
    if platform == "luw":
        yield from comment("Run it with db2 +c -stf FILE, and after an error give db2 ROLLBACK.")
    yield from comment(_UNDER_OTHER_RUNNERS)
    noted: set[str] = set()  # in this unit of work
    for step in steps:
        for hazard in step.hazards:
            if hazard not in noted:
                yield from comment(f"Note: {hazard}")
        noted.update(step.hazards)
        # Nobody has confirmed that MAXERRORS 1 stops at the first error, and does not tolerate one.
        for _ in range(2 if step.is_guard and platform == "zos" else 1):
            yield from wrapped(step.sql, platform)
        if step == COMMIT:
            noted.clear()
            yield "--"
    yield END_MARK
