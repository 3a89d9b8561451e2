"""A migration's way through the change window: plan it, see that the engine is stopped, and then plan again."""

from collections.abc import Callable
from typing import NamedTuple

from asnutil.control.sides import Side
from asnutil.control.state import Survey
from asnutil.db2.plan import Plan, Risk
from asnutil.messages import Message, some
from asnutil.messages import migrate as msg
from asnutil.migrate.migration import Migration, MigrationOptions, Planner
from asnutil.migrate.running import running
from asnutil.migrate.target_level import Knowledge
from asnutil.zos.clock import Clock

_UNDO_NOTE = (
    "It restores values and column names, and leaves a value that has been changed since. "
    "If that script stopped early, this one is not needed."
)


class ChangeWindow(NamedTuple):
    planner: Planner
    knowledge: Knowledge
    options: MigrationOptions

    def migration(self, survey: Survey, side: Side, schema: str) -> Migration:
        return self.planner(survey, survey.control(side, schema), self.knowledge, self.options)

    def still_running(self, migration: Migration, clock: Clock, say: Callable[[Message], None]) -> list[Risk]:
        """Ask only when the script is about to run: finding out takes a lock, and may take a monitor interval."""
        if self.options.allow_running or not migration.steps:
            return []
        return running(migration.control, clock, say)

    def verify(self, done: Migration) -> Message:
        """After the run, a new plan from the catalog must have no step."""
        control = done.control
        again = self.migration(Survey(control.db, [control.schema]), control.side, control.schema)
        if again.steps or again.refused:
            left = [f"{step.action} {step.subject}" for step in again.steps if step.action]
            raise msg.STEPS_LEFT.error(control=control, steps=some(left or [note.text for note in again.notes]))
        return msg.VERIFIED(control=control)


def plan_of(migration: Migration) -> Plan:
    control = migration.control
    if not migration.steps:
        return Plan(control.db, f"{control}: nothing to do.", [migration.guard])
    purpose = f"{control}. Stop the engine first. After an error, write this script again: it then does the rest."
    return Plan(control.db, purpose, migration.steps, migration.undo, _UNDO_NOTE, migration.work.risks)
