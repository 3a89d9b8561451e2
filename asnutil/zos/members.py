"""A library member as its jobs, PROCs and steps. Nothing is expanded, and a statement need not be right."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from asnutil.zos import jcl
from asnutil.zos.jcl import JclStatement

_ENDS_STEP = ("EXEC", "IF", "ELSE", "ENDIF", "PROC", "PEND")


class WrittenStep(NamedTuple):
    head: JclStatement  # the EXEC
    rest: list[JclStatement]

    @property
    def dds(self) -> list[JclStatement]:
        return [statement for statement in self.rest if statement.operation == "DD"]

    def concatenation(self, name: str) -> list[JclStatement]:
        """The first DD of that name, and the unnamed ones after it."""
        found: list[JclStatement] = []
        for dd in self.dds:
            if found and dd.name:
                break
            if found or dd.name == name:
                found.append(dd)
        return found


@dataclass
class StepScope:
    """Statements that share step names: those of a PROC, or those of a job outside its PROCs."""

    head: JclStatement | None = None  # the PROC statement
    statements: list[JclStatement] = field(default_factory=list)

    def steps(self) -> list[WrittenStep]:
        steps: list[WrittenStep] = []
        is_open = False
        for statement in self.statements:
            if statement.operation in _ENDS_STEP:
                is_open = statement.operation == "EXEC"
                if is_open:
                    steps.append(WrittenStep(statement, []))
            elif is_open:
                steps[-1].rest.append(statement)
        return steps


@dataclass
class Deck:
    """One job, or what a member has before its first JOB statement."""

    statements: list[JclStatement] = field(default_factory=list)
    main: StepScope = field(default_factory=StepScope)
    procs: list[StepScope] = field(default_factory=list)

    @property
    def is_job(self) -> bool:
        return self.statements[0].operation == "JOB"

    @property
    def scopes(self) -> list[StepScope]:
        return [*self.procs, self.main]


def decks(lines: Sequence[str]) -> Iterator[Deck]:
    """Without what stands between a job's null statement and the next job, which JES drops."""
    current: list[JclStatement] = []
    ended = False
    for statement in jcl.scan(lines):
        if statement.operation == "JOB":
            if current:
                yield _deck(current)
            current, ended = [], False
        elif not statement.operation and not statement.name:
            ended = bool(current)
            continue
        if not ended:
            current.append(statement)
    if current:
        yield _deck(current)


def _deck(statements: list[JclStatement]) -> Deck:
    deck = Deck(statements)
    scope = deck.main
    for statement in statements:
        if statement.operation == "PROC":
            scope = StepScope(statement)
            deck.procs.append(scope)
        elif statement.operation == "PEND":
            scope = deck.main
        else:
            scope.statements.append(statement)
    return deck
