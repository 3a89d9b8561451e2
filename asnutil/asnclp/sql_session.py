"""The commands of an SQL Replication session: control tables and registrations."""

from asnutil.asnclp.reader import Command
from asnutil.asnclp.schemas import Script
from asnutil.asnclp.session import End, Session
from asnutil.control.sides import QCAP
from asnutil.control.state import SHARED_SCHEMA, Control
from asnutil.db2.model import Placement, Table, dotted
from asnutil.definitions.registrations import REGISTER, USUAL_PREFIX, Register, Registration
from asnutil.messages import asnclp as msg
from asnutil.migrate import sql_tables
from asnutil.migrate.repairs import Storage
from asnutil.migrate.sql_tables import SQL_APPLY, SQL_CAPTURE


def set_control_server(session: Session, command: Command) -> None:
    session.remembered[command.kind] = command
    alias = session.add_server(command)
    if command.words.endswith("ALL TO"):
        session.change(QCAP, alias=alias)


def _capture_end(session: Session) -> End:
    end = session.ends[QCAP]
    session.server_of(end)
    return end._replace(side=SQL_CAPTURE)


def _control_end(session: Session) -> End:
    """Apply's tables are always in schema ASN."""
    server, output = session.remembered.get("set_control_server"), session.remembered.get("control_output")
    alias = (server.get("alias") or server.get("dbname")) if server else session.settings.alias
    if not alias:
        raise msg.NOT_SET.error(command="SET SERVER CONTROL TO DB name")
    return End(SQL_APPLY, alias, SHARED_SCHEMA, output=output.values[0] if output else None)


def create_sql_control_tables(session: Session, command: Command) -> None:
    end = _capture_end(session) if command.has("capture") else _control_end(session)
    server = session.server(end.alias)
    if command.has("tablespace" if server.db.platform == "zos" else "database"):
        raise msg.INVALID.error(subject=command.words, reason=f"its IN clause is not for the platform of {end.alias}")
    script = session.script(end, server.db)
    if (end.alias, end.schema, end.side) in session.sql_schemas:
        return
    storage = Storage(database=command.get("database") or "", tablespace=command.get("tablespace") or "")
    creation = sql_tables.create(server.survey(end.schema), end.side, end.schema, storage, server.planned)
    session.sql_schemas.add((end.alias, end.schema, end.side))
    script.ddl += creation.steps
    server.load(table.key for table in creation.tables)
    for table in creation.tables:
        server.put(table)


def _register(session: Session) -> tuple[Register, Script]:
    end = _capture_end(session)
    server, key = session.server(end.alias), (end.alias, end.schema)
    if key not in session.registers:
        control = Control(server.db, SQL_CAPTURE, end.schema, server.survey(end.schema).tables[end.schema], [])
        if not control.has(REGISTER):
            raise msg.NO_TABLES.error(
                word="CAPTURE", alias=end.alias, engine=end.side.engine, schema=end.schema, hint=""
            )
        session.registers[key] = Register(control, server, stored=(end.schema, REGISTER) not in server.planned)
    return session.registers[key], session.script(end, server.db)


def create_registration(session: Session, command: Command) -> None:
    register, script = _register(session)
    server = session.server_of(session.ends[QCAP])
    keys = [session.qualified(server, name) for name in command.all("sources")]
    if command.has("stage") and len(keys) > 1:
        raise msg.INVALID.error(subject=command.words, reason="STAGE names one CD table, so give one source")
    server.load(keys)
    for key in keys:
        with session.attempt():
            register.create(script, _registration(command, server.existing(key)))


def _registration(command: Command, source: Table) -> Registration:
    *owner, name = command.get("stage") or [f"CD{source.name}"]
    images = {clause.values[0]: clause.has("both") for clause in command.each("image")}
    return Registration(
        source,
        (owner[0] if owner else source.schema, name),
        images or dict.fromkeys(source.columns, command.has("both")),
        command.get("image_prefix") or USUAL_PREFIX,
        command.has("split_updates"),
        Placement(command.get("cd_database") or "", command.get("cd_space") or ""),
    )


def drop_registration(session: Session, command: Command) -> None:
    register, script = _register(session)
    server = session.server_of(session.ends[QCAP])
    for key in (session.qualified(server, name) for name in command.all("sources")):
        with session.attempt():
            if register.has(key):
                script.risks += register.drop(script, key)
            else:
                session.say(msg.NOTHING_TO_DROP(schema=register.control, what=f"registration of {dotted(key)}"))
