"""CREATE CONTROL TABLES, which is ASNQCTLZ's plan, and DROP CONTROL TABLES."""

from asnutil.asnclp.changes import STOPPED
from asnutil.asnclp.picture import PARENTS_FIRST, SUBS, TARGETS, Dropped, Schema, changed, defaults
from asnutil.asnclp.reader import Command
from asnutil.asnclp.session import End, Session
from asnutil.asnclp.tables import has_rows
from asnutil.control.definitions import built_in
from asnutil.control.levels import V1021, known
from asnutil.control.sides import QAPP, QCAP
from asnutil.control.state import Survey
from asnutil.db2 import ddl
from asnutil.db2.database import Record
from asnutil.db2.model import Table
from asnutil.db2.plan import COMMIT, Step, count_is, guard
from asnutil.db2.sql import literals
from asnutil.messages import AsnError, some
from asnutil.messages import asnclp as msg
from asnutil.migrate.create import as_created, create
from asnutil.migrate.migration import Options, lock_statement
from asnutil.migrate.repairs import Storage
from asnutil.migrate.target import Knowledge, WantedLevel

_REQUIRED = {QCAP: ("RESTARTQ", "ADMINQ"), QAPP: ()}
# Each other user of a schema, by a table that shows it is there. Some tables serve two of them.
_NEIGHBOURS = {QCAP.parms: "QCAP", QAPP.parms: "QAPP", "IBMSNAP_REGISTER": "CAP"}
_FOR_GOOD = "Its rows are lost: the undo script does not bring them back."


def create_control_tables(session: Session, command: Command) -> None:
    ends = session.named_ends(command)
    schemas = [session.schema(end, required=False) for end in ends]
    settings = [_settings(schema, end, command) for schema, end in zip(schemas, ends, strict=True)]
    if strangers := [column for column in command.columns if not any(column in row for row in settings)]:
        raise msg.INVALID.error(subject=ends[0].side.engine, reason=f"it has no parameter {some(strangers)}")
    for schema, row in zip(schemas, settings, strict=True):
        _create(session, schema, command, row)


def _settings(schema: Schema, end: End, command: Command) -> Record:
    if not end.qmgr:
        whose = f"NODE {command.get('node')}" if command.has("node") else f"{end.side.engine[2:].upper()} SCHEMA"
        raise msg.NOT_SET.error(command=f"SET QMANAGER name FOR {whose}")
    if missing := [column for column in _REQUIRED[end.side] if column not in command.columns]:
        raise msg.INVALID.error(subject=command.words, reason=f"give {' and '.join(missing)}")
    columns = built_in(end.side.name, schema.db.platform, V1021).tables[end.side.parms].table.columns
    row = {"QMGR": end.qmgr, **{column: value for column, value in command.columns.items() if column in columns}}
    for column, value in row.items():
        if isinstance(value, str) and len(value.encode()) > columns[column].type.length:
            raise msg.TOO_LONG.error(value=value[:60], column=column, limit=columns[column].type.length)
    return row


def _create(session: Session, schema: Schema, command: Command, settings: Record) -> None:
    server, knowledge = schema.server, session.world.knowledge()
    if command.has("tablespace" if schema.db.platform == "zos" else "database"):
        raise msg.INVALID.error(
            subject=command.words, reason=f"its IN clause is not for the platform of {schema.db.name}"
        )
    storage = Storage(database=command.get("database") or "", tablespace=command.get("tablespace") or "")
    survey = server.survey(schema.control.schema)
    control = schema.control._replace(tables=survey.tables[schema.control.schema])
    wish = command.get("release") or session.world.level
    if schema.dropped and _as_new(schema.dropped, set(control.tables), wish, settings, knowledge, storage):
        _keep(schema, schema.dropped)
        return
    migration = create(survey, control, wish, settings, knowledge, Options(storage))
    if migration.refused:
        raise AsnError(*migration.notes)
    session.say(*migration.notes)
    if not migration.steps:
        return
    schema.script.ddl += migration.steps
    schema.script.needs_stopped += [control] if schema.stored else []
    made = as_created(control, migration, settings, knowledge)
    definition = built_in(control.side.name, schema.db.platform, migration.after.active)
    shared = [table.table for table in definition.tables.values() if table.table.schema]
    own = [table for table in made.tables.values() if table.name not in {table.name for table in shared}]
    new = [table for table in own + shared if table.name not in survey.tables[table.schema]]
    server.load((table.schema, table.name) for table in new)
    for table in new:
        server.put(table)
    if control.parameter_rows:
        schema.control = made
    else:
        schema.reset(made, stored=False)


def _as_new(
    dropped: Dropped, left: set[str], wish: WantedLevel, settings: Record, knowledge: Knowledge, storage: Storage
) -> bool:
    """Whether the dropped tables are what CREATE would make, with no rows but definitions, as on a second run."""
    control, tables = dropped.control, {table.name: table for table in dropped.tables}
    if not control.parameter_rows:
        return False
    try:
        migration = create(Survey(control.db, [control.schema]), control, wish, settings, knowledge, Options(storage))
    except AsnError:  # another level, or other parameters
        return False
    new = as_created(control._replace(tables={}, parameter_rows=[]), migration, settings, knowledge)
    if migration.steps or migration.refused or not set(control.tables).intersection(new.tables) <= {*tables, *left}:
        return False
    others = tables.keys() - {control.side.parms, *(kind.table for kind in PARENTS_FIRST)}
    return (
        all(name in new.tables and t.columns.keys() == new.tables[name].columns.keys() for name, t in tables.items())
        and all(storage.database in ("", t.database) for t in tables.values())
        and all(storage.tablespace in ("", t.tablespace) for t in tables.values())
        and not changed(control.parms, defaults(tables[control.side.parms]) | new.parms)
        and not any(has_rows(control.db, tables[name]) for name in sorted(others))
    )


def _keep(schema: Schema, dropped: Dropped) -> None:
    """Take the DROP back, and drop only the definitions. Those that the script makes again then stay."""
    planned, size = dropped.script.ddl, len(dropped.steps)
    at = next(n for n in range(len(planned)) if planned[n : n + size] == dropped.steps)
    del planned[at : at + size]
    for table in dropped.tables:
        schema.server.restore(table)
    schema.reset(dropped.control, stored=True)
    for kind in PARENTS_FIRST:
        if any(table.name == kind.table for table in dropped.tables):
            for key in schema.before(kind):
                schema.remove(kind, key)


def drop_control_tables(session: Session, command: Command) -> None:
    for end in session.named_ends(command):
        schema = session.schema(end, required=False)
        control = schema.control._replace(tables=schema.server.survey(end.schema).tables[end.schema])
        if tables := _own_tables(schema, dict(control.tables)):
            _drop(schema, tables)
        else:
            session.say(msg.NOTHING_TO_DROP(schema=schema, what="control tables"))


def _own_tables(schema: Schema, present: dict[str, Table]) -> list[Table]:
    """Those that this side alone uses. A table that asnutil does not know stays."""
    platform, side = schema.db.platform, schema.control.side.name

    def names(component: str) -> set[str]:
        tables = built_in(component, platform, known(platform)[-1]).tables
        return {name for name, definition in tables.items() if not definition.table.schema}

    others = [names(other) for marker, other in _NEIGHBOURS.items() if marker in present and other != side]
    return [present[name] for name in sorted(names(side).difference(*others)) if name in present]


def _drop(schema: Schema, tables: list[Table]) -> None:
    control, conditions = schema.control, []
    kind = SUBS if control.side == QCAP else TARGETS
    if control.has(kind.table):
        for (name, *_), row in schema.heads(kind):
            if row["STATE"] not in STOPPED:
                raise msg.STILL_ACTIVE.error(name=name, state=row["STATE"], schema=schema)
        conditions.append(count_is(control.name(kind.table), 0, f"STATE NOT IN ({literals(STOPPED)})"))
    lock = [Step(lock_statement(control))] if control.has(control.side.enq) else []
    drops = [Step(f"DROP TABLE {ddl.name(table)}", "drop table", str(table), (_FOR_GOOD,)) for table in tables]
    steps = [*lock, guard(schema.db.server, conditions), COMMIT, *lock, *drops, COMMIT]
    dropped = Dropped(control, tables, schema.script, steps) if schema.stored else None
    schema.script.ddl += steps
    schema.script.needs_stopped += [control] if schema.stored else []
    for table in tables:
        schema.server.drop((table.schema, table.name))
    left = schema.server.survey(control.schema).tables[control.schema]
    schema.reset(control._replace(tables=left, parameter_rows=[]), stored=False)
    schema.dropped = dropped
