"""Puts repairs and changes in their safe order: guard, DDL, and the levels last."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from asnutil.control.definitions import Definition, built_in
from asnutil.control.levels import V1140
from asnutil.control.sides import SIDES
from asnutil.control.state import Control, Levels, Survey
from asnutil.db2 import catalog
from asnutil.db2.dialect import dialect
from asnutil.db2.plan import COMMIT, Step, count_is, guard
from asnutil.db2.sql import equals, literal
from asnutil.messages import REFUSED, Message
from asnutil.messages import migrate as msg
from asnutil.migrate import values
from asnutil.migrate.differences import Differences, Gap, compare, strangers
from asnutil.migrate.obstacles import obstacles
from asnutil.migrate.repairs import Repairs, Storage, renames
from asnutil.migrate.target import Knowledge
from asnutil.migrate.values import Change

LEVEL_COLUMNS = ("ARCH_LEVEL", "COMPATIBILITY", "CURRENT_LEVEL", "CONTROL_TABLES_LEVEL")


class Options(NamedTuple):
    storage: Storage = Storage()
    allow_running: bool = False


class Migration(NamedTuple):
    control: Control
    before: Levels | None  # None for new tables
    after: Levels
    notes: list[Message]  # one with code 8 stops the plan
    differences: list[Message]  # what the steps repair
    steps: list[Step]
    undo: list[Step]
    guard: Step  # with no steps it is the whole script, so that a stale "nothing to do" does not pass for success

    @property
    def refused(self) -> bool:
        return any(note.rc >= REFUSED for note in self.notes)


Planner = Callable[[Survey, Control, Knowledge, Options], Migration]


class Work(NamedTuple):
    """What a migration is to do, before it is put in order."""

    gaps: Sequence[Gap] = ()
    changes: Sequence[Change] = ()
    conditions: Sequence[str] = ()  # what else must still be true when the script runs
    undo_conditions: Sequence[str] = ()
    last: Sequence[Step] = ()
    pending: Sequence[str] = ()  # tables that an earlier script left in need of a REORG


def examine(survey: Survey, control: Control, definition: Definition, *, everything: bool) -> Differences:
    """The comparison, with what only a Q Replication schema as a whole can tell."""
    found = compare(definition, survey.tables, control.schema, everything=everything)
    if any(row.get("REMOTE_SOURCE_DB_LOC") for row in control.parameter_rows):
        # With proxy log reading, the signal table is at the remote source.
        found.gaps[:] = [gap for gap in found.gaps if gap.table or gap.name != "IBMQREP_SIGNAL"]
    for gap in [gap for gap in found.gaps if gap.wanted.table.schema]:
        # Scripts are written before any has run, so only one of them may repair a table that schemas share.
        first = survey.repaired_with.setdefault(gap.name, control.schema)
        if first != control.schema:
            found.gaps.remove(gap)
            found.notes.append(msg.REPAIRED_ELSEWHERE(table=gap, schema=first))
    familiar = definition.familiar.union(*(built_in(side, survey.db.platform, V1140).familiar for side in SIDES))
    found.notes.extend(strangers(survey.tables, control.schema, familiar))
    return found


def pending_tables(survey: Survey, control: Control, definition: Definition) -> list[str]:
    return [name for name in definition.tables if (control.schema, name) in survey.reorg_pending]


def assemble(
    survey: Survey,
    control: Control,
    work: Work,
    options: Options,
    levels: tuple[Levels | None, Levels],
    notes: list[Message],
) -> Migration:
    gaps, changes = work.gaps, list(work.changes)
    differences = [msg.REORG_PENDING(table=control.tables[name]) for name in work.pending]
    differences += [finding for gap in gaps for finding in gap.findings()]
    notes = notes + [obstacle for gap in gaps for obstacle in obstacles(survey, gap)]
    server, lock = control.db.server, _lock(control, options)
    others = [change for change in changes if change.column not in LEVEL_COLUMNS]
    same_rows = [*_same_levels(control), *values.still_needed(control, others), *work.conditions]
    migration = Migration(control, *levels, notes, differences, [], [], guard(server, same_rows))
    if migration.refused or not (differences or changes or work.last):
        return migration

    repairs = Repairs(survey, control, options.storage)
    units = [repairs.reorg(control.tables[name]) for name in work.pending]
    units += [unit for gap in gaps for unit in repairs.units(gap)]
    # Only LUW has renames. There they commit with the levels, so a name and its level never disagree.
    renaming = [pair for gap in gaps for pair in renames(gap)]
    last = [*(forward for forward, _ in renaming), *values.steps(control, changes), *work.last]

    steps = _session(control, options)
    if units:
        # z/OS refuses DDL in a unit of work that has read or changed the same table (-910).
        steps += [*lock, guard(server, [*same_rows, *_same_tables(survey, gaps)]), COMMIT]
        steps += [step for unit in units for step in (*lock, *unit, COMMIT)]
    if last:
        steps += [*lock, migration.guard, *last, COMMIT]
    undoing = [*(back for _, back in renaming), *values.steps(control, [change.undone() for change in changes])]
    undo_guard = guard(server, [*_old_or_new(control, changes), *work.undo_conditions])
    undo = [*_session(control, Options()), *lock, undo_guard, *undoing, COMMIT]
    return migration._replace(steps=steps, undo=undo if changes else [])


def _session(control: Control, options: Options) -> list[Step]:
    sqlid = [f"SET CURRENT SQLID = {literal(options.storage.sqlid)}"] if options.storage.sqlid else []
    return [Step(sql) for sql in (*dialect(control.db.platform).SESSION, *sqlid)]


def lock_statement(control: Control) -> str:
    return f"LOCK TABLE {control.name(control.side.enq)} IN EXCLUSIVE MODE"


def _lock(control: Control, options: Options) -> list[Step]:
    """A running engine holds this lock. Each commit frees it, so each unit of work takes it again."""
    return [Step(lock_statement(control))] if control.has(control.side.enq) and not options.allow_running else []


def _same_levels(control: Control) -> list[str]:
    table = control.name(control.side.parms)
    if not control.parameter_rows:
        return [count_is(table, 0)] if control.has(control.side.parms) else []
    return [count_is(table, 1, *(equals(c, control.parms[c]) for c in LEVEL_COLUMNS if c in control.parms))]


def _same_tables(survey: Survey, gaps: Sequence[Gap]) -> list[str]:
    names: dict[str, list[str]] = {}
    for gap in gaps:
        names.setdefault(gap.schema, []).append(gap.name)
    return [c for schema in names for c in catalog.unchanged(survey.db, schema, names[schema], survey.tables[schema])]


def _old_or_new(control: Control, changes: list[Change]) -> list[str]:
    """An undo script may run whether or not its script has finished, but not after a later migration."""
    if not changes:
        return []
    old = {c: control.parms[c] for c in LEVEL_COLUMNS if c in control.parms}
    new = old | {change.column: change.new for change in changes if change.column in LEVEL_COLUMNS}
    either = [" AND ".join(equals(column, value) for column, value in row.items()) for row in (old, new)]
    return [count_is(control.name(control.side.parms), 1, " OR ".join(f"({row})" for row in dict.fromkeys(either)))]
