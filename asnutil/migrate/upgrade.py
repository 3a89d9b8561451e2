"""UPGRADE and CHECK. Both plan from the catalog: whatever the state, the plan is what is still missing."""

from collections.abc import Iterator

from asnutil.control import levels
from asnutil.control.definitions import value_changes
from asnutil.control.levels import V1021, V1140, Level
from asnutil.control.sides import QCAP
from asnutil.control.state import Control, Levels, Survey
from asnutil.db2.database import Record
from asnutil.db2.plan import count_is
from asnutil.messages import Message, some
from asnutil.messages import migrate as msg
from asnutil.migrate import functions, target
from asnutil.migrate.migration import Migration, Options, Planner, Work, assemble, examine, pending_tables
from asnutil.migrate.target import Knowledge, WantedLevel
from asnutil.migrate.values import Change, queue_rows, to_parameters, to_queues

AFTERWARDS = (
    "Once the tables are migrated: verify (ASNV1140), bind (ASNQBNDL, on z/OS), switch to the new code, and start."
)


def upgrade_to(tables: WantedLevel, activate: WantedLevel | None) -> Planner:
    return lambda survey, control, knowledge, options: upgrade(survey, control, tables, activate, knowledge, options)


def upgrade(
    survey: Survey,
    control: Control,
    tables: WantedLevel,
    activate: WantedLevel | None,
    knowledge: Knowledge,
    options: Options,
) -> Migration:
    stored, platform = control.supported_levels(), control.db.platform
    for wanted, column, held in (
        (tables, "CONTROL_TABLES_LEVEL", stored.tables),
        (activate, "CURRENT_LEVEL", stored.current),
    ):
        if isinstance(wanted, Level):
            target.check_exists(wanted, platform)
            if held and wanted < held:
                raise msg.WOULD_LOWER.error(control=control, column=column, held=held, level=wanted)
    level, notes = target.resolve(tables, control, knowledge, stored)
    if isinstance(activate, Level) and activate > level:
        level, notes = target.resolve(activate, control, knowledge, stored)
    target.check_exists(level, platform)
    level = max(level, stored.tables or level, stored.current or level)
    current = level if activate == "LATEST" else activate or stored.current or levels.first(platform)
    after = Levels(V1140, current, level, stored.possible, stored.compatibility)
    notes += _order(control, after, knowledge)

    definition, caveats = target.definition(control.side, platform, level, knowledge)
    gaps, findings = examine(survey, control, definition, everything=True)
    queues = queue_rows(control)
    changes = [
        *_queue_levels(control, stored, queues),
        *_levels(control, stored, after),
        *_settings(control, stored, after),
    ]
    if stored.arch == V1021 and (delimited := [q["SENDQ"] for q in queues if q.get("MESSAGE_FORMAT") == "D"]):
        notes.append(msg.LONGER_COMMIT_TIME(queues=some(delimited, 100)))
    # A queue that is added before the script runs would be left without its level.
    fills_queues = control.side == QCAP and changes and control.has(QCAP.queues)
    conditions = [count_is(control.name(QCAP.queues), len(queues))] if fills_queues else []
    undo_conditions = functions.unused(control, definition.tables) if stored.arch == V1021 else []
    if stored.possible and level > stored.possible and knowledge.possible:
        notes.append(msg.COLUMN_STALE(level=knowledge.possible))
    work = Work(gaps, changes, conditions, undo_conditions, pending=pending_tables(survey, control, definition))
    return assemble(survey, control, work, options, (stored, after), notes + caveats + findings)


def check(survey: Survey, control: Control, knowledge: Knowledge, options: Options) -> Migration:
    """Plans toward the stored level, and changes no value."""
    stored, platform = control.supported_levels(), control.db.platform
    level = V1021 if stored.arch == V1021 else max(stored.tables or stored.active, levels.first(platform))
    definition, notes = target.definition(control.side, platform, level, knowledge)
    gaps, findings = examine(survey, control, definition, everything=False)
    if stored.arch == V1140 and not (stored.current and stored.tables):
        notes.append(msg.LEVELS_UNSET(control=control))
    work = Work(gaps, pending=pending_tables(survey, control, definition))
    notes += [*_order(control, stored, knowledge), *findings]
    return assemble(survey, control, work, options, (stored, stored), notes)


def verify(survey: Survey, control: Control, knowledge: Knowledge, options: Options) -> Migration:
    checked = check(survey, control, knowledge, options)
    if checked.after.arch != V1140:
        checked.notes.append(msg.NOT_1140(control=control, level=checked.after.arch))
    return checked


def _order(control: Control, held: Levels, knowledge: Knowledge) -> Iterator[Message]:
    limit = target.ceiling(knowledge, held)
    if held.current and held.tables and held.current > held.tables:
        yield msg.CURRENT_ABOVE_TABLES(control=control, current=held.current, tables=held.tables)
    if limit and held.tables and held.tables > limit.level:
        yield msg.ABOVE_INSTALLED(control=control, level=held.tables, limit=limit.level, source=limit.source)


def _queue_levels(control: Control, stored: Levels, queues: list[Record]) -> list[Change]:
    left_over = stored.arch == V1021
    unset = [queue for queue in queues if left_over or not queue.get(control.side.queue_level)]
    if control.side == QCAP:
        return to_queues(control, unset, control.parms.get("COMPATIBILITY") or V1021.arch)
    return to_queues(control, unset if left_over else [], None)


def _levels(control: Control, stored: Levels, after: Levels) -> list[Change]:
    values: dict[str, object] = {"ARCH_LEVEL": after.arch.arch}
    if after.tables != stored.tables:
        values["CONTROL_TABLES_LEVEL"] = str(after.tables)
    if after.current != stored.current:
        values["CURRENT_LEVEL"] = str(after.current)
    if stored.arch == V1021:
        values["POSSIBLE_LEVEL"] = None
    return to_parameters(control, values)


def _settings(control: Control, stored: Levels, after: Levels) -> Iterator[Change]:
    """IBM's other value changes. Each happens once: when the active level passes the one that brings it."""
    for setting in value_changes(control.side.parms, control.db.platform, stored.active, after.active):
        old = control.parms.get(setting.column)
        if old is not None and setting.old in (None, str(old)) and str(old) != setting.new:
            hazard = f"{setting.column} was {old}. IBM's migration to {setting.level} sets it to {setting.new}."
            yield Change(setting.column, old, type(old)(setting.new), hazards=(hazard,))
