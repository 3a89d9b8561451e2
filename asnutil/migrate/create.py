"""New control tables, with their level active. A run that stopped halfway is completed."""

from collections.abc import Mapping

from asnutil.control.definitions import Definition, value_changes
from asnutil.control.levels import V1021, V1140, Level
from asnutil.control.sides import QCAP
from asnutil.control.state import Control, Levels, Survey
from asnutil.db2.model import Table
from asnutil.db2.plan import Step
from asnutil.db2.sql import insert
from asnutil.messages import migrate as msg
from asnutil.migrate import target
from asnutil.migrate.migration import Migration, Options, Work, assemble, examine
from asnutil.migrate.target import Knowledge, WantedLevel


def create(
    survey: Survey,
    control: Control,
    wanted: WantedLevel,
    settings: Mapping[str, object],
    knowledge: Knowledge,
    options: Options,
) -> Migration:
    """`settings` are the parameter row's own values, such as QMGR."""
    level, notes = target.resolve(wanted, control, knowledge, None)
    definition, caveats = target.definition(control.side, control.db.platform, level, knowledge)
    function_level = None if level == V1021 else level
    after = Levels(min(level, V1140), function_level, function_level, None, V1021 if control.side == QCAP else None)
    row = parameter_row(control, definition, settings)
    before, last = None, []
    if control.parameter_rows:
        before = control.levels
        differing = [f"{c} {control.parms.get(c)}" for c in settings if control.parms.get(c) != settings[c]]
        if differing or before[:3] != after[:3]:
            raise msg.ALREADY_THERE.error(control=control, values=", ".join(differing) or f"level {before.active}")
        after = before
    else:
        last = [Step(insert(control.name(control.side.parms), row), "insert parameters", f"level {level}")]
        whole = {name: table._replace(on_demand=False) for name, table in definition.tables.items()}
        definition = definition._replace(tables=whole)
    gaps, findings = examine(survey, control, definition, everything=True)
    return assemble(survey, control, Work(gaps, last=last), options, (before, after), notes + caveats + findings)


def as_created(control: Control, migration: Migration, settings: Mapping[str, object], knowledge: Knowledge) -> Control:
    """The schema as it will be once that migration has run, for plans that build on it."""
    definition, _ = target.definition(control.side, control.db.platform, migration.after.active, knowledge)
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
        for change in value_changes(table.name, control.db.platform, V1021, level)
        if change.column in table.columns and change.old in (None, table.columns[change.column].default)
    }
