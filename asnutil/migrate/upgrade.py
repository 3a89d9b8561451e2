"""UPGRADE and CHECK. Both plan from the catalog: whatever the state, the plan is what is still missing."""

from collections.abc import Iterator

from asnutil.control import levels
from asnutil.control.levels import V1021, V1140, Level
from asnutil.control.sides import QCAP
from asnutil.control.state import Control, Levels, Survey
from asnutil.control.table_definitions import Definition, value_changes
from asnutil.db2.database import Record
from asnutil.db2.plan import count_is
from asnutil.db2.sql import equals, literal
from asnutil.messages import Message, some
from asnutil.messages import migrate as msg
from asnutil.migrate import backlog, below_1021, newer_functions, target_level
from asnutil.migrate.migration import (
    Migration,
    MigrationOptions,
    MigrationWork,
    Planner,
    assemble,
    examine,
    unreorganised,
)
from asnutil.migrate.obstacles import waiting_for_reorg
from asnutil.migrate.repairs import Reversible, new_default
from asnutil.migrate.target_level import Knowledge, WantedLevel
from asnutil.migrate.value_changes import ValueChange, queue_rows, queues_by, to_parameters, to_queues

AFTERWARDS = (
    "Once the tables are migrated: verify (ASNV1140), bind (ASNQBNDL, on z/OS), switch to the new code, and start."
)


def upgrade_to(tables: WantedLevel, activate: WantedLevel | None) -> Planner:
    def plan(survey: Survey, control: Control, knowledge: Knowledge, options: MigrationOptions) -> Migration:
        stored = control.levels if control.levels.arch in levels.upgradable(control.db.platform) else None
        stored = stored or control.supported_levels()
        after, notes = _goal(control, stored, tables, activate, knowledge)
        level = after.tables or after.arch
        definition, caveats = target_level.definition(control.side, control.db.platform, level, knowledge)
        gaps, findings = examine(survey, control, definition, everything=True)
        work = _values(control, stored, after, definition)
        work = work._replace(gaps=gaps, unreorganised=unreorganised(survey, control, definition))
        notes += _consequences(control, stored, after, work, knowledge)
        return assemble(survey, control, work, options, (stored, after), notes + caveats + findings)

    return plan


def check(survey: Survey, control: Control, knowledge: Knowledge, options: MigrationOptions) -> Migration:
    """Plans toward the stored level, and changes no value."""
    stored, platform = control.supported_levels(), control.db.platform
    level = V1021 if stored.arch == V1021 else max(stored.tables or stored.active, levels.first(platform))
    definition, notes = target_level.definition(control.side, platform, level, knowledge)
    gaps, findings = examine(survey, control, definition, everything=False)
    if stored.arch == V1140 and not (stored.current and stored.tables):
        notes.append(msg.LEVELS_UNSET(control=control))
    sound = definition.tables.keys() - {gap.name for gap in gaps}
    notes += waiting_for_reorg(survey, [table for table in control.tables.values() if table.name in sound])
    work = MigrationWork(gaps, unreorganised=unreorganised(survey, control, definition))
    notes += [*_order(control, stored, knowledge), *findings]
    return assemble(survey, control, work, options, (stored, stored), notes)


def verify(survey: Survey, control: Control, knowledge: Knowledge, options: MigrationOptions) -> Migration:
    checked = check(survey, control, knowledge, options)
    if checked.after.arch != V1140:
        checked.notes.append(msg.NOT_1140(control=control, level=checked.after.arch))
    return checked


def _goal(
    control: Control, stored: Levels, tables: WantedLevel, activate: WantedLevel | None, knowledge: Knowledge
) -> tuple[Levels, list[Message]]:
    """The levels after the upgrade, and where they came from."""
    platform = control.db.platform
    if tables == V1021 and stored.arch <= V1021 and not activate and levels.upgradable(platform):
        return stored._replace(arch=V1021), [msg.TARGET(level=V1021, source="as asked")]
    _refuse_lowering(control, "CONTROL_TABLES_LEVEL", stored.tables, tables)
    _refuse_lowering(control, "CURRENT_LEVEL", stored.current, activate)
    level, notes = target_level.resolve(tables, control, knowledge, stored)
    if isinstance(activate, Level) and activate > level:
        level, notes = target_level.resolve(activate, control, knowledge, stored)
    target_level.check_exists(level, platform)
    level = max(filter(None, [level, stored.tables, stored.current]))
    current = level if activate == "LATEST" else activate or stored.current or levels.first(platform)
    after = Levels(V1140, current, level, stored.possible, stored.compatibility)
    return after, [*notes, *_order(control, after, knowledge)]


def _refuse_lowering(control: Control, column: str, held: Level | None, wanted: WantedLevel | None) -> None:
    if isinstance(wanted, Level):
        target_level.check_exists(wanted, control.db.platform)
        if held and wanted < held:
            raise msg.WOULD_LOWER.error(control=control, column=column, held=held, level=wanted)


def _order(control: Control, held: Levels, knowledge: Knowledge) -> Iterator[Message]:
    limit = target_level.ceiling(knowledge, held)
    if held.current and held.tables and held.current > held.tables:
        yield msg.CURRENT_ABOVE_TABLES(control=control, current=held.current, tables=held.tables)
    if limit and held.tables and held.tables > limit.level:
        yield msg.ABOVE_INSTALLED(control=control, level=held.tables, limit=limit.level, source=limit.source)


def _consequences(
    control: Control, stored: Levels, after: Levels, work: MigrationWork, known: Knowledge
) -> Iterator[Message]:
    delimited = [queue["SENDQ"] for queue in work.queues if queue.get("MESSAGE_FORMAT") == "D"]
    if delimited and stored.arch < V1140 <= after.arch:
        yield msg.LONGER_COMMIT_TIME(queues=some(delimited, 100))
    if known.possible and stored.possible and after.tables and after.tables > stored.possible:
        yield msg.COLUMN_STALE(level=known.possible)
    if stored.arch < V1021:
        yield from below_1021.warnings(control, stored)


def _values(control: Control, stored: Levels, after: Levels, definition: Definition) -> MigrationWork:
    """The changes to rows, and what they and their undo rely on."""
    queues = queue_rows(control)
    scaled, conditions = _scaled(control, stored, after, queues)
    changes = [*scaled, *_queue_levels(control, stored, after, queues), *_levels(control, stored, after)]
    changes += _settings(control, stored, after, definition)
    if control.side == QCAP and changes and control.has(QCAP.queues):
        # A queue that is added before the script runs would be left without its level.
        conditions.append(count_is(control.name(QCAP.queues), len(queues)))
    return MigrationWork(
        changes=changes,
        defaults=list(_defaults(control, stored, after)),
        queues=queues,
        conditions=conditions,
        undo_conditions=_may_fall_back(control, stored, after, definition),
    )


def _may_fall_back(control: Control, stored: Levels, after: Levels, definition: Definition) -> list[str]:
    """The undo is a fall-back, and is refused where that would be."""
    if after.arch < V1140 or after.active == stored.active:
        return []
    side, conditions = control.side, []
    if stored.arch < V1140:
        conditions += newer_functions.unused(control, definition.tables)
    if side != QCAP:
        old_format = f"{stored.active.arch}.{stored.active.function}"
        return conditions + backlog.none_waiting(control, f"{side.queue_level} > {literal(old_format)}")
    if stored.arch < V1140 and stored.compatibility:
        # The older code sends every queue the format of COMPATIBILITY, which a Q Apply below that cannot read.
        below = f"SUBSTR({side.queue_level}, 1, 4) < {literal(stored.compatibility.arch)}"
        conditions.append(count_is(control.name(side.queues), 0, f"{side.queue_level} <> ''", below))
    return conditions


def _queue_levels(control: Control, stored: Levels, after: Levels, queues: list[Record]) -> list[ValueChange]:
    if after.arch < V1140:
        return []
    left_over = stored.arch < V1140
    unset = [queue for queue in queues if left_over or not queue.get(control.side.queue_level)]
    if control.side == QCAP:
        return to_queues(control, unset, control.parms.get("COMPATIBILITY") or V1021.arch)
    return to_queues(control, unset if left_over else [], None)


def _levels(control: Control, stored: Levels, after: Levels) -> list[ValueChange]:
    values: dict[str, object] = {"ARCH_LEVEL": after.arch.arch}
    if after.tables != stored.tables:
        values["CONTROL_TABLES_LEVEL"] = str(after.tables)
    if after.current != stored.current:
        values["CURRENT_LEVEL"] = str(after.current)
    if stored.arch < V1140 <= after.arch:
        values["POSSIBLE_LEVEL"] = None
    return to_parameters(control, values)


def _settings(control: Control, stored: Levels, after: Levels, definition: Definition) -> Iterator[ValueChange]:
    """IBM's other value changes. Each happens once: when the active level passes the one that brings it."""
    parms = control.side.parms
    for setting in value_changes("set", control.db.platform, stored.active, after.active):
        column = definition.tables[parms].table.columns.get(setting.column) if setting.table == parms else None
        if not column:
            continue
        old = control.parms.get(column.name, _as_value(column.default))  # one that the script adds gets its default
        new = _as_value(setting.new)
        if old is not None and setting.old in (None, str(old)) and old != new:
            hazard = f"{column.name} was {old}. IBM's migration to {setting.level} sets it to {new}."
            yield ValueChange(column.name, old, new, hazards=(hazard,))


def _as_value(text: str | None) -> object:
    return int(text) if text and text.isdigit() else text and text.strip("'")


def _scaled(
    control: Control, stored: Levels, after: Levels, queues: list[Record]
) -> tuple[list[ValueChange], list[str]]:
    """Values whose unit changes, and conditions on the others. No catalog shows this, so it commits with the level."""
    changes, conditions = [], []
    for scaling in value_changes("times", control.db.platform, stored.active, after.active):
        if scaling.table != control.side.queues:
            continue
        hazard = f"From {scaling.level}, {scaling.column} has a unit that is {scaling.new} times smaller."
        for old, names in queues_by(control, queues, scaling.column).items():
            if isinstance(old, int) and old:
                changes.append(ValueChange(scaling.column, old, old * int(scaling.new), names, (hazard,)))
            else:
                conditions.append(count_is(control.name(scaling.table), len(names), equals(scaling.column, old)))
    return changes, conditions


def _defaults(control: Control, stored: Levels, after: Levels) -> Iterator[Reversible]:
    for change in value_changes("default", control.db.platform, stored.active, after.active):
        if change.table in (control.side.parms, control.side.queues) and control.has(change.table, change.column):
            table = control.tables[change.table]
            if table.columns[change.column].default == change.old:
                yield new_default(table, change.column, str(change.old), change.new)
