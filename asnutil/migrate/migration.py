"""Puts repairs and changes in their safe order: guard, DDL, and the levels last."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from asnutil.control.identity import identity
from asnutil.control.sides import SIDES
from asnutil.control.state import Control, Levels, Survey
from asnutil.control.table_definitions import Definition, familiar_names
from asnutil.db2 import catalog
from asnutil.db2.database import Record
from asnutil.db2.dialect import dialect
from asnutil.db2.plan import COMMIT, Edit, Risk, Step, count_is, count_of, guard
from asnutil.db2.sql import equals, insert_if, literal
from asnutil.messages import REFUSED, Message, highest
from asnutil.messages import migrate as msg
from asnutil.migrate import ddl_conditions, value_changes
from asnutil.migrate.gaps import Differences, Gap, compare, strangers
from asnutil.migrate.obstacles import obstacles
from asnutil.migrate.repairs import Repairs, Reversible, Storage, renames
from asnutil.migrate.target_level import Knowledge
from asnutil.migrate.value_changes import LEVEL_COLUMNS, ValueChange


class MigrationOptions(NamedTuple):
    storage: Storage = Storage()
    allow_running: bool = False


class MigrationWork(NamedTuple):
    """What a migration is to do, before it is put in order."""

    gaps: Sequence[Gap] = ()
    changes: Sequence[ValueChange] = ()
    new_row: Record | None = None  # of parameters, for new tables
    defaults: Sequence[Reversible] = ()  # of columns, which change with the level
    unreorganised: Sequence[str] = ()  # tables that an earlier script left in need of a REORG
    queues: Sequence[Record] = ()  # the engine is known by them too
    conditions: Sequence[str] = ()  # what else must be true, before and after each change
    undo_conditions: Sequence[str] = ()
    risks: Sequence[Risk] = ()


class Migration(NamedTuple):
    control: Control
    before: Levels | None  # None for new tables
    after: Levels
    work: MigrationWork
    notes: list[Message]  # one with code 8 stops the plan
    differences: list[Message]  # what the steps repair
    guard: Step  # with no steps it is the whole script, so that a stale "nothing to do" does not pass for success
    steps: Sequence[Step] = ()
    undo: Sequence[Step] = ()

    @property
    def refused(self) -> bool:
        return highest(self.notes) >= REFUSED

    @property
    def row_before(self) -> Record:
        return self.control.parms if self.control.parameter_rows else {}

    @property
    def row_after(self) -> Record:
        """What the parameter row will hold."""
        changed = {change.column: change.new for change in self.work.changes if not change.queues}
        return (self.work.new_row or self.row_before) | changed


Planner = Callable[[Survey, Control, Knowledge, MigrationOptions], Migration]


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
    familiar = definition.familiar.union(*(familiar_names(side, survey.db.platform) for side in SIDES))
    found.notes.extend(strangers(survey.tables, control.schema, familiar))
    return found


def unreorganised(survey: Survey, control: Control, definition: Definition) -> list[str]:
    return [name for name in definition.tables if (control.schema, name) in survey.reorg_pending]


def assemble(
    survey: Survey,
    control: Control,
    work: MigrationWork,
    options: MigrationOptions,
    levels: tuple[Levels | None, Levels],
    notes: list[Message],
) -> Migration:
    before, after = levels
    differences = [msg.REORG_PENDING(table=control.tables[name]) for name in work.unreorganised]
    differences += [finding for gap in work.gaps for finding in gap.findings()]
    notes = notes + [obstacle for gap in work.gaps for obstacle in obstacles(survey, gap)]
    scripts = _Scripts(survey, control, work, options)
    migration = Migration(control, before, after, work, notes, differences, scripts.guard())
    if migration.refused or not (differences or work.changes or work.new_row):
        return migration
    return migration._replace(steps=scripts.steps(), undo=scripts.undo() if work.changes else [])


def lock_statement(control: Control) -> str:
    return f"LOCK TABLE {control.name(control.side.enq)} IN EXCLUSIVE MODE"


class _Scripts:
    def __init__(self, survey: Survey, control: Control, work: MigrationWork, options: MigrationOptions) -> None:
        self._survey, self._control, self._work, self._options = survey, control, work, options
        self._server, self._platform = control.db.server, control.db.platform
        self._parms = control.name(control.side.parms)
        self._identity = identity(control, [row[control.side.queue] for row in work.queues])
        # Only LUW has these. There they commit with the levels, so a name or a default never disagrees with its level.
        self._with_levels = [*(rename for gap in work.gaps for rename in renames(gap)), *work.defaults]
        # A running engine holds this lock. Each commit frees it, so each unit of work takes it again.
        locks = control.has(control.side.enq) and not options.allow_running
        self._lock = [Step(lock_statement(control))] if locks else []
        # Should the runner go on without the lock, a statement that reads that table fails in the same way.
        self._unlocked = [f"{count_of(control.name(control.side.enq))} >= 0"] if locks else []

    def guard(self, *more: str) -> Step:
        still_needed = value_changes.still_needed(self._control, self._work.changes)
        return guard(self._server, [*self._as_planned(), *still_needed, *more])

    def steps(self) -> list[Step]:
        control, work = self._control, self._work
        repairs = Repairs(self._survey, control, self._options.storage)
        units = [repairs.reorg(control.tables[name]) for name in work.unreorganised]
        units += [unit for gap in work.gaps for unit in repairs.units(gap)]
        steps = self._session(self._options.storage.sqlid)
        if units:
            # z/OS refuses DDL in a unit of work that has read or changed the same table (-910).
            steps += [*self._lock, self.guard(*self._same_tables()), COMMIT]
            steps += [step for unit in units for step in (*self._lock, *unit, COMMIT)]
        ddl_done = self._ddl_done()
        if last := self._last_unit([*ddl_done, *ddl_conditions.renamed(self._platform, work.gaps)]):
            steps += [*self._lock, self.guard(*ddl_done), *last, COMMIT]
        return steps

    def _last_unit(self, ddl_done: list[str]) -> list[Step]:
        work = self._work
        conditions = [*self._as_planned(), *self._unlocked, *ddl_done]
        steps = [change.forward for change in self._with_levels]
        steps += value_changes.steps(self._control, work.changes, conditions)
        if row := work.new_row:
            sql = insert_if(self._parms, row, *dict.fromkeys([*conditions, count_is(self._parms, 0)]))
            subject = f"level {row.get('CURRENT_LEVEL', row['ARCH_LEVEL'])}"
            edit = Edit(self._parms, "", None, row)
            steps.append(Step(sql, "insert parameters", subject, edits=[edit], must_change=True))
        return steps

    def undo(self) -> list[Step]:
        """Its guard passes whether or not the script has run. Its statements change rows only if it has."""
        work, old = self._work, self._stored_levels()
        new = old | {change.column: change.new for change in work.changes if change.is_level}
        either = " OR ".join(f"({row})" for row in dict.fromkeys([_row_is(old), _row_is(new)]))
        allowed = [*self._identity, *work.undo_conditions]
        names_back = ddl_conditions.renamed(self._platform, work.gaps, back=True)
        if old.get("CURRENT_LEVEL") is None and new.get("CURRENT_LEVEL"):
            del new["ARCH_LEVEL"]  # a fall-back to 1021 leaves the function levels, which show that the script ran
        has_run = count_is(self._parms, 1, _row_is(new))
        return [
            *self._session(),
            *self._lock,
            guard(self._server, [*allowed, count_is(self._parms, 1, either)]),
            *(change.back for change in self._with_levels),
            *value_changes.undo_steps(self._control, work.changes, [*allowed, has_run, *self._unlocked, *names_back]),
            COMMIT,
        ]

    def _session(self, sqlid: str = "") -> list[Step]:
        as_sqlid = [f"SET CURRENT SQLID = {literal(sqlid)}"] if sqlid else []
        return [Step(sql) for sql in (*dialect(self._platform).SESSION, *as_sqlid)]

    def _as_planned(self) -> list[str]:
        """Conditions that hold until the script's very last change."""
        control = self._control
        if control.parameter_rows:
            same_row = [count_is(self._parms, 1, _row_is(self._stored_levels()))]
        else:
            same_row = [count_is(self._parms, 0)] if control.has(control.side.parms) else []
        return [*self._identity, *same_row, *self._work.conditions]

    def _stored_levels(self) -> Record:
        row = self._control.parms
        return {column: row[column] for column in LEVEL_COLUMNS if column in row}

    def _same_tables(self) -> list[str]:
        conditions = []
        for schema in dict.fromkeys(gap.schema for gap in self._work.gaps):
            names = [gap.name for gap in self._work.gaps if gap.schema == schema]
            conditions += catalog.unchanged(self._survey.db, schema, names, self._survey.tables[schema])
        return conditions

    def _ddl_done(self) -> list[str]:
        work = self._work
        reorganised = [*work.unreorganised, *(gap.name for gap in work.gaps if gap.narrow)]
        return [
            *ddl_conditions.gaps_closed(self._platform, work.gaps),
            *ddl_conditions.reorganised(self._platform, self._control.schema, reorganised),
        ]


def _row_is(row: Mapping[str, object]) -> str:
    return " AND ".join(equals(column, value) for column, value in row.items())
