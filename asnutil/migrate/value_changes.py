"""Changes to the values in the parameter row and the queue rows. Each UPDATE carries its conditions."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from asnutil.control.state import Control
from asnutil.db2.database import Record
from asnutil.db2.plan import Edit, Step, count_is
from asnutil.db2.sql import equals, literals, update, where_clause
from asnutil.messages import some

LEVEL_COLUMNS = ("ARCH_LEVEL", "COMPATIBILITY", "CURRENT_LEVEL", "CONTROL_TABLES_LEVEL")


class ValueChange(NamedTuple):
    column: str
    old: object
    new: object
    queues: tuple[str, ...] = ()  # empty for the parameter row
    hazards: tuple[str, ...] = ()

    @property
    def is_level(self) -> bool:
        return self.column in LEVEL_COLUMNS

    def undone(self) -> "ValueChange":
        return ValueChange(self.column, self.new, self.old, self.queues)

    def __str__(self) -> str:
        old, new = ("null" if value is None else value for value in (self.old, self.new))
        return f"{self.column} {old} to {new}"


def to_parameters(control: Control, values: Mapping[str, object]) -> list[ValueChange]:
    changes = (ValueChange(column, control.parms.get(column), new) for column, new in values.items())
    return [change for change in changes if change.old != change.new]


def to_queues(control: Control, rows: Iterable[Record], new: str | None) -> list[ValueChange]:
    """One change for each value that the queues' level column has now."""
    column = control.side.queue_level
    return [
        ValueChange(column, old, new, names) for old, names in queues_by(control, rows, column).items() if old != new
    ]


def queues_by(control: Control, rows: Iterable[Record], column: str) -> dict[object, tuple[str, ...]]:
    names: dict[object, list[str]] = {}
    for row in rows:
        names.setdefault(row.get(column), []).append(row[control.side.queue])
    return {value: tuple(sorted(queues)) for value, queues in names.items()}


def queue_rows(control: Control) -> list[Record]:
    side = control.side
    return control.read(side.queues) if control.has(side.queues, side.queue) else []


def steps(control: Control, changes: Sequence[ValueChange], conditions: Sequence[str]) -> Iterator[Step]:
    """The queue rows first. The parameter row is last and in one statement, so that its levels always agree.

    Each statement also requires that those before it did their work, and that those after it still can.
    """
    statements = [[change] for change in changes if change.queues]
    if of_parameters := [change for change in changes if not change.queues]:
        statements.append(of_parameters)
    done: list[str] = []
    for number, together in enumerate(statements):
        to_come = [change for later in statements[number:] for change in later]
        yield _update(control, together, [*conditions, *done, *still_needed(control, to_come)])
        done += [_holds(control, change, change.new) for change in together]


def undo_steps(control: Control, changes: Sequence[ValueChange], conditions: Sequence[str]) -> Iterator[Step]:
    """Each value by itself, and only where it is still what the script left. The levels are last, and together."""
    for change in changes:
        if not change.is_level:
            yield _update(control, [change.undone()], [equals(change.column, change.new), *conditions])
    if levels := [change.undone() for change in changes if change.is_level]:
        yield _update(control, levels, conditions)


def still_needed(control: Control, changes: Iterable[ValueChange]) -> list[str]:
    """Conditions: each value is still the one that the undo script will put back."""
    others = (change for change in changes if not change.is_level)
    return [_holds(control, c, c.old) for c in others if control.has(_table(control, c), c.column)]


def _update(control: Control, changes: Sequence[ValueChange], conditions: Sequence[str]) -> Step:
    """Of one change to queues, or of several to the parameter row."""
    first = changes[0]
    table = control.name(_table(control, first))
    before = {change.column: change.old for change in changes}
    after = {change.column: change.new for change in changes}
    subject = ", ".join(map(str, changes))
    return Step(
        f"{update(table, after)}\n{where_clause(*_rows(control, first), *conditions)}",
        "set queues" if first.queues else "set parameters",
        f"{subject} for {some(first.queues, 3)}" if first.queues else subject,
        tuple(hazard for change in changes for hazard in change.hazards),
        [Edit(table, row, before, after) for row in first.queues or [""]],
        must_change=True,
    )


def _holds(control: Control, change: ValueChange, value: object) -> str:
    table = control.name(_table(control, change))
    return count_is(table, len(change.queues) or 1, *_rows(control, change), equals(change.column, value))


def _table(control: Control, change: ValueChange) -> str:
    return control.side.queues if change.queues else control.side.parms


def _rows(control: Control, change: ValueChange) -> list[str]:
    return [f"{control.side.queue} IN ({literals(change.queues)})"] if change.queues else []
