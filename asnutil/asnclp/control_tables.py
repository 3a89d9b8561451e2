"""CREATE CONTROL TABLES, which is ASNQCTLZ's plan, and DROP CONTROL TABLES."""

from asnutil.asnclp.reader import Command
from asnutil.asnclp.schemas import AnySchema, Dropped
from asnutil.asnclp.session import End, Session
from asnutil.asnclp.subscriptions import check_stopped
from asnutil.control.identity import identity
from asnutil.control.levels import V1021, known
from asnutil.control.sides import QAPP, QCAP
from asnutil.control.state import Control, Survey
from asnutil.control.table_definitions import built_in
from asnutil.db2 import ddl
from asnutil.db2.database import Record
from asnutil.db2.model import Table
from asnutil.db2.plan import COMMIT, Step, count_is, guard
from asnutil.definitions import kinds
from asnutil.definitions.change_sql import IS_STOPPED
from asnutil.definitions.differences import defaults, new_values
from asnutil.messages import AsnError, some
from asnutil.messages import asnclp as msg
from asnutil.messages.mq import OWN_NAMES
from asnutil.migrate.create import as_created, create
from asnutil.migrate.migration import Migration, MigrationOptions, lock_statement
from asnutil.migrate.repairs import Storage
from asnutil.migrate.target_level import Knowledge, WantedLevel
from asnutil.mq.layouts import usual_server

_REQUIRED = {QCAP: ("RESTARTQ", "ADMINQ"), QAPP: ()}
# Each other user of a schema, by a table that shows it is there. Some tables serve two of them.
_NEIGHBOURS = {QCAP.parms: "QCAP", QAPP.parms: "QAPP", "IBMSNAP_REGISTER": "CAP"}
_FOR_GOOD = "Its rows are lost: the undo script does not bring them back."


def create_control_tables(session: Session, command: Command) -> None:
    ends = session.named_ends(command)
    schemas = [session.schema(end, required=False) for end in ends]
    settings = [_settings(session, schema, end, command) for schema, end in zip(schemas, ends, strict=True)]
    if strangers := [column for column in command.columns if not any(column in row for row in settings)]:
        raise msg.INVALID.error(subject=ends[0].side.engine, reason=f"it has no parameter {some(strangers)}")
    for schema, row in zip(schemas, settings, strict=True):
        _create(session, schema, command, row)


def _settings(session: Session, schema: AnySchema, end: End, command: Command) -> Record:
    given = _usual_queues(session, end, command) | ({"QMGR": end.qmgr} if end.qmgr else {}) | command.columns
    if "QMGR" not in given:
        whose = f"NODE {command.get('node')}" if command.has("node") else f"{end.side.engine[2:].upper()} SCHEMA"
        raise msg.NOT_SET.error(command=f"SET QMANAGER name FOR {whose}")
    if missing := [column for column in _REQUIRED[end.side] if column not in given]:
        raise msg.INVALID.error(subject=command.words, reason=f"give {' and '.join(missing)}")
    columns = built_in(end.side.name, schema.db.platform, V1021).tables[end.side.parms].table.columns
    row = {column: value for column, value in given.items() if column in columns}
    for column, value in row.items():
        if isinstance(value, str) and len(value.encode()) > columns[column].type.length:
            raise msg.TOO_LONG.error(value=value[:60], column=column, limit=columns[column].type.length)
    return row


def _usual_queues(session: Session, end: End, command: Command) -> Record:
    """After CREATE MQ SCRIPT CONFIG TYPE, or with MQDEFAULTS."""
    if command.has("mq_defaults") and end.alias not in session.mq.servers:
        session.mq.servers[end.alias] = usual_server(end.alias)
        place, restartq, adminq = session.mq.servers[end.alias].sender
        session.say(OWN_NAMES(names=some([end.qmgr or place.manager, restartq, adminq])))
    if end.alias not in session.mq.servers:
        return {}
    sender = session.mq.servers[end.alias].sender
    return {"QMGR": sender.place.manager, "RESTARTQ": sender.restartq, "ADMINQ": sender.adminq}


def _create(session: Session, schema: AnySchema, command: Command, settings: Record) -> None:
    server, knowledge = schema.catalog, session.settings.knowledge()
    if command.has("tablespace" if schema.db.platform == "zos" else "database"):
        raise msg.INVALID.error(
            subject=command.words, reason=f"its IN clause is not for the platform of {schema.db.name}"
        )
    storage = Storage(database=command.get("database") or "", tablespace=command.get("tablespace") or "")
    survey = server.survey(schema.control.schema)
    control = schema.control._replace(tables=survey.tables[schema.control.schema])
    level = command.get("release") or session.settings.level
    if schema.dropped and _as_new(schema, schema.dropped, level, settings, knowledge, storage):
        _keep(schema, schema.dropped)
        return
    migration = create(survey, control, level, settings, knowledge, MigrationOptions(storage))
    if migration.refused:
        raise AsnError(*migration.notes)
    session.say(*migration.notes)
    if not migration.steps:
        return
    schema.journal.ddl += migration.steps
    schema.journal.needs_stopped += [control] if schema.stored else []
    made = as_created(control, migration, settings, knowledge)
    _note_tables(schema, survey, made, migration)
    if control.parameter_rows:
        schema.repaired(made)
    else:
        schema.reset(made, stored=False)


def _note_tables(schema: AnySchema, survey: Survey, made: Control, migration: Migration) -> None:
    """So that later commands find the new tables, and another schema does not make the shared ones again."""
    server = schema.catalog
    definition = built_in(made.side.name, schema.db.platform, migration.after.active)
    shared = [table.table for table in definition.tables.values() if table.table.schema]
    own = [table for table in made.tables.values() if table.name not in {table.name for table in shared}]
    new = [table for table in own + shared if table.name not in survey.tables[table.schema]]
    server.load(table.key for table in new)
    for table in new:
        server.put(table)


def _as_new(
    schema: AnySchema, dropped: Dropped, level: WantedLevel, settings: Record, knowledge: Knowledge, storage: Storage
) -> bool:
    """Whether the dropped tables are what CREATE would make, with no rows but definitions, as on a second run."""
    control, tables = dropped.control, {table.name: table for table in dropped.tables}
    if not control.parameter_rows:
        return False
    try:
        migration = create(
            Survey(control.db, [control.schema]), control, level, settings, knowledge, MigrationOptions(storage)
        )
    except AsnError:  # another level, or other parameters
        return False
    new = as_created(control._replace(tables={}, parameter_rows=[]), migration, settings, knowledge)
    if migration.steps or migration.refused:
        return False
    left = schema.catalog.survey(control.schema).tables[control.schema]
    if not control.tables.keys() & new.tables.keys() <= {*tables, *left}:
        return False
    if new_values(control.parms, defaults(tables[control.side.parms]) | new.parms):
        return False
    if not all(_is_as_made(table, new.tables.get(name), storage) for name, table in tables.items()):
        return False
    others = tables.keys() - {control.side.parms, *kinds.TABLES}
    return not any(schema.catalog.has_rows(tables[name]) for name in sorted(others))


def _is_as_made(table: Table, new: Table | None, storage: Storage) -> bool:
    in_place = storage.database in ("", table.database) and storage.tablespace in ("", table.tablespace)
    return new is not None and in_place and table.columns.keys() == new.columns.keys()


def _keep(schema: AnySchema, dropped: Dropped) -> None:
    """Take the DROP back, and drop only the definitions. Those that the script makes again then stay."""
    planned, size = dropped.script.ddl, len(dropped.steps)
    at = next(n for n in range(len(planned)) if planned[n : n + size] == dropped.steps)
    del planned[at : at + size]
    for table in dropped.tables:
        schema.catalog.restore(table)
    schema.reset(dropped.control, stored=True)
    for records in (schema.queues, schema.halves):
        if any(table.name == records.kind.layout.table for table in dropped.tables):
            for name in records.before:
                schema.remove(records, *name)


def drop_control_tables(session: Session, command: Command) -> None:
    for end in session.named_ends(command):
        schema = session.schema(end, required=False)
        control = schema.control._replace(tables=schema.catalog.survey(end.schema).tables[end.schema])
        if tables := _own_tables(schema, dict(control.tables)):
            _drop(schema, tables)
        else:
            session.say(msg.NOTHING_TO_DROP(schema=schema, what="control tables"))


def _own_tables(schema: AnySchema, present: dict[str, Table]) -> list[Table]:
    """Those that this side alone uses. A table that asnutil does not know stays."""
    platform, side = schema.db.platform, schema.control.side.name

    def names(component: str) -> set[str]:
        tables = built_in(component, platform, known(platform)[-1]).tables
        return {name for name, definition in tables.items() if not definition.table.schema}

    others = [names(other) for marker, other in _NEIGHBOURS.items() if marker in present and other != side]
    return [present[name] for name in sorted(names(side).difference(*others)) if name in present]


def _drop(schema: AnySchema, tables: list[Table]) -> None:
    control, halves = schema.control, schema.halves.kind.layout.table
    conditions = identity(control) if schema.stored else []
    if control.has(halves):
        for half in schema.halves:
            check_stopped(half, schema)
        conditions.append(count_is(control.name(halves), 0, f"NOT ({IS_STOPPED})"))
    lock = [Step(lock_statement(control))] if control.has(control.side.enq) else []
    drops = [Step(f"DROP TABLE {ddl.name(table)}", "drop table", str(table), (_FOR_GOOD,)) for table in tables]
    steps = [*lock, guard(schema.db.server, conditions), COMMIT, *lock, *drops, COMMIT]
    dropped = Dropped(control, tables, schema.journal, steps) if schema.stored else None
    schema.journal.ddl += steps
    schema.journal.needs_stopped += [control] if schema.stored else []
    for table in tables:
        schema.catalog.drop(table)
    left = schema.catalog.survey(control.schema).tables[control.schema]
    schema.reset(control._replace(tables=left, parameter_rows=[]), stored=False)
    schema.dropped = dropped
