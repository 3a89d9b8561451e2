"""Changes to the values in the parameter row and the queue rows."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from asnutil.control.state import Control
from asnutil.db2.database import Record
from asnutil.db2.plan import Step, count_is
from asnutil.db2.sql import equals, literals, update
from asnutil.messages import some


class Change(NamedTuple):
    column: str
    old: object
    new: object
    queues: tuple[str, ...] = ()  # empty for the parameter row
    hazards: tuple[str, ...] = ()

    def undone(self) -> "Change":
        return Change(self.column, self.new, self.old, self.queues)

    def __str__(self) -> str:
        old, new = ("null" if value is None else value for value in (self.old, self.new))
        return f"{self.column} {old} to {new}"


def to_parameters(control: Control, values: Mapping[str, object]) -> list[Change]:
    return [Change(c, control.parms.get(c), new) for c, new in values.items() if control.parms.get(c) != new]


def to_queues(control: Control, rows: Iterable[Record], new: str | None) -> list[Change]:
    """One change for each value that the queues' level column has now."""
    side, by_value = control.side, dict[object, list[str]]()
    for row in rows:
        by_value.setdefault(row.get(side.queue_level), []).append(row[side.queue])
    return [Change(side.queue_level, old, new, tuple(sorted(names))) for old, names in by_value.items() if old != new]


def queue_rows(control: Control) -> list[Record]:
    side = control.side
    return control.read(side.queues) if control.has(side.queues, side.queue) else []


def steps(control: Control, changes: list[Change]) -> Iterator[Step]:
    """The queue rows first. The parameter row is last and in one statement, so that its levels always agree."""
    side = control.side
    for change in changes:
        if change.queues:
            sql = update(control.name(side.queues), {change.column: change.new}, _named(control, change))
            yield Step(sql, "set queues", f"{change} for {some(change.queues, 3)}", change.hazards)
    if last := [change for change in changes if not change.queues]:
        sql = update(control.name(side.parms), {change.column: change.new for change in last})
        hazards = tuple(hazard for change in last for hazard in change.hazards)
        yield Step(sql, "set parameters", ", ".join(map(str, last)), hazards)


def still_needed(control: Control, changes: list[Change]) -> list[str]:
    """A guard's conditions: each value is still the one that the undo script will put back."""
    side, conditions = control.side, []
    for change in changes:
        table = side.queues if change.queues else side.parms
        if control.has(table, change.column):
            rows = [_named(control, change)] if change.queues else []
            count = len(change.queues) or 1
            conditions.append(count_is(control.name(table), count, *rows, equals(change.column, change.old)))
    return conditions


def _named(control: Control, change: Change) -> str:
    return f"{control.side.queue} IN ({literals(change.queues)})"
