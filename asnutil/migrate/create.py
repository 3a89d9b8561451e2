"""New control tables, with their level active. A run that stopped halfway is completed."""

from collections.abc import Mapping
from contextlib import suppress

from asnutil.control.levels import V1021, V1140, Level
from asnutil.control.sides import QCAP
from asnutil.control.state import Control, Levels, Survey, matching_schemas
from asnutil.control.table_definitions import Definition, value_changes
from asnutil.db2.database import Record
from asnutil.db2.model import Table
from asnutil.messages import AsnError
from asnutil.messages import migrate as msg
from asnutil.migrate import target_level
from asnutil.migrate.migration import Migration, MigrationOptions, MigrationWork, assemble, examine
from asnutil.migrate.target_level import Knowledge, WantedLevel


def create(
    survey: Survey,
    control: Control,
    wanted: WantedLevel,
    settings: Mapping[str, object],
    knowledge: Knowledge,
    options: MigrationOptions,
) -> Migration:
    """`settings` are the parameter row's own values, such as QMGR."""
    level, notes = target_level.resolve(wanted, control, knowledge, None)
    definition, caveats = target_level.definition(control.side, control.db.platform, level, knowledge)
    function_level = None if level == V1021 else level
    after = Levels(min(level, V1140), function_level, function_level, None, V1021 if control.side == QCAP else None)
    row: Record | None = parameter_row(control, definition, settings)
    before = None
    if control.parameter_rows:
        before = after = _as_asked(control, settings, after)
        row = None
    else:
        every_table = {name: table._replace(on_demand=False) for name, table in definition.tables.items()}
        definition = definition._replace(tables=every_table)
    gaps, findings = examine(survey, control, definition, everything=True)
    return assemble(
        survey, control, MigrationWork(gaps, new_row=row), options, (before, after), notes + caveats + findings
    )


def _as_asked(control: Control, settings: Mapping[str, object], asked: Levels) -> Levels:
    """The levels of tables that already have their parameter row, which is never overwritten."""
    held, row = control.levels, control.parms
    differing = [f"{column} {row.get(column)}" for column, value in settings.items() if row.get(column) != value]
    if differing or (held.arch, held.current, held.tables) != (asked.arch, asked.current, asked.tables):
        raise msg.ALREADY_THERE.error(control=control, values=", ".join(differing) or f"level {held.active}")
    return held


def refuse_shared_restart_queue(control: Control, settings: Mapping[str, object]) -> None:
    """Of a new Q Capture, against the others on its server. One that cannot be read stops nothing."""
    if control.side != QCAP or control.parameter_rows:
        return
    manager, queue = settings["QMGR"], settings["RESTARTQ"]
    for schema in matching_schemas(control.db, "*", [QCAP.parms]):
        other, rows = control._replace(schema=schema), []
        with suppress(AsnError):
            rows = other.read(QCAP.parms, "QMGR, RESTARTQ", "WITH UR")
        if any((row["QMGR"], row["RESTARTQ"]) == (manager, queue) for row in rows):
            raise msg.RESTARTQ_TAKEN.error(other=other, queue=queue, manager=manager)


def as_created(control: Control, migration: Migration, settings: Mapping[str, object], knowledge: Knowledge) -> Control:
    """The schema as it will be once that migration has run, for plans that build on it."""
    definition, _ = target_level.definition(control.side, control.db.platform, migration.after.active, knowledge)
    tables = {name: t.table._replace(schema=control.schema) for name, t in definition.tables.items() if t.table.columns}
    rows = control.parameter_rows or [parameter_row(control, definition, settings)]
    return control._replace(tables=tables | dict(control.tables), parameter_rows=rows)


def parameter_row(control: Control, definition: Definition, settings: Mapping[str, object]) -> dict[str, object]:
    level, table = definition.level, definition.tables[control.side.parms].table
    row: dict[str, object] = {"ARCH_LEVEL": level.arch}
    if control.side == QCAP:
        row["COMPATIBILITY"] = V1021.arch  # any Q Apply that is still in service reads this format
    if level > V1021:
        row |= dict.fromkeys(("CURRENT_LEVEL", "CONTROL_TABLES_LEVEL"), str(level))
    row = {**settings, **row}
    row = _as_if_upgraded(control, table, level) | row
    unfilled = [c.name for c in table.columns.values() if not (c.nullable or c.default or c.generated or c.name in row)]
    if unfilled:
        raise msg.NO_VALUE_FOR_COLUMN.error(table=f"{control.schema}.{table.name}", column=unfilled[0])
    return row


def _as_if_upgraded(control: Control, table: Table, level: Level) -> dict[str, object]:
    return {
        change.column: int(change.new) if change.new.isdigit() else change.new
        for change in value_changes("set", control.db.platform, V1021, level)
        if change.table == table.name
        and change.column in table.columns
        and change.old in (None, table.columns[change.column].default)
    }
