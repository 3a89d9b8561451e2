"""Queue maps."""

from typing import Any

from asnutil.asnclp.reader import Command
from asnutil.asnclp.schemas import AnySchema, ApplySchema, CaptureSchema
from asnutil.asnclp.session import Link, Session
from asnutil.control.letters import MessageFormat
from asnutil.control.levels import V1140
from asnutil.control.model import ReceiveEnd, SendEnd
from asnutil.control.sides import QAPP, QCAP
from asnutil.db2.database import Record
from asnutil.definitions.records import Records
from asnutil.definitions.routes import Route
from asnutil.messages import AsnError, some
from asnutil.messages import asnclp as msg
from asnutil.mq.layouts import usual_server

HEARTBEAT = 60000  # milliseconds
SEND_OPTIONS = {
    "DESCRIPTION": "",
    "MSG_CONTENT_TYPE": "T",
    "ERROR_ACTION": "S",
    "MAX_MESSAGE_SIZE": 64,
    "SENDRAW_IFERROR": "N",
}
RECEIVE_OPTIONS = {
    "DESCRIPTION": "",
    "NUM_APPLY_AGENTS": 16,
    "MEMORY_LIMIT": 64,
    "MAXAGENTS_CORRELID": 0,
    "SOURCE_TYPE": "D",
}


def _invalid(name: str, reason: str) -> AsnError:
    return msg.INVALID.error(subject=f"Queue map {name}", reason=reason)


def require_columns(values: Record, *tables: Records[Any]) -> None:
    """Each option needs a column in one of a definition's tables."""
    for column in values:
        if not any(records.has_column(column) for records in tables):
            schemas = " or ".join(str(records.control) for records in tables)
            raise msg.DAMAGED.error(schema=schemas, item=f"column {column}")


def publishing_queue(capture: CaptureSchema, name: str) -> SendEnd:
    end = capture.queues.require(name)
    if not end.publishes:
        raise _invalid(name, "it is a replication queue map")
    return end


def _link(session: Session, command: Command) -> Link:
    nodes = [session.node(number, side) for number, side in zip(command.all("ends"), (QCAP, QAPP), strict=False)]
    return session.both(nodes)


def _usual_queues(session: Session, capture: CaptureSchema, apply: ApplySchema | None = None) -> Record:
    """After CREATE MQ SCRIPT CONFIG TYPE, or with MQDEFAULTS."""
    servers = session.mq.servers
    if capture.db.name not in servers:
        return {}
    target = servers.get(apply.db.name, usual_server(apply.db.name)) if apply else None
    flow = servers[capture.db.name].flow(target)
    receiver = flow.receiver
    return {"SENDQ": flow.sendq} | ({"RECVQ": receiver.recvq, "ADMINQ": receiver.adminq} if receiver else {})


def _values(session: Session, command: Command, *required: str, usual: Record | None = None) -> Record:
    values: Record = (usual or {}) | command.columns | ({"SENDRAW_IFERROR": "N"} if command.has("no_raw_data") else {})
    if missing := [column for column in required if column not in values]:
        raise _invalid(command.get("map"), f"give {' and '.join(missing)}")
    if 0 < values.get("HEARTBEAT_INTERVAL", 0) < 1000:
        session.say(msg.HEARTBEAT(name=command.get("map"), value=values["HEARTBEAT_INTERVAL"]))
    return values


def _check(schema: AnySchema, end: SendEnd | ReceiveEnd) -> None:
    kind = schema.queues.kind
    queue = kind.queue_of(end)
    for other in schema.queues.find(**{kind.queue_field: queue}):
        if other.map_name != end.map_name:
            raise _invalid(end.map_name, f"its {kind.noun} {queue} belongs to the map {other.map_name}")
    if reason := _wrong_send_end(schema, end) if isinstance(end, SendEnd) else _wrong_receive_end(end):
        raise _invalid(end.map_name, reason)


def _wrong_send_end(capture: CaptureSchema, end: SendEnd) -> str:
    if end.sendq in map(capture.control.parms.get, ("RESTARTQ", "ADMINQ")):
        return f"its send queue {end.sendq} is Q Capture's restart or administration queue"
    if end.message_format == MessageFormat.DELIMITED and end.heartbeat_interval:
        return "delimited messages take only HEARTBEAT INTERVAL 0"
    return ""


def _wrong_receive_end(end: ReceiveEnd) -> str:
    if (end.options.get("MAXAGENTS_CORRELID") or 0) > end.options.get("NUM_APPLY_AGENTS", 0):
        return "MAXAGENTS CORRELID is above NUM APPLY AGENTS"
    return "ADMINQ and RECVQ are the same queue" if end.adminq == end.recvq else ""


def _create(schema: AnySchema, usual: SendEnd | ReceiveEnd, values: Record) -> None:
    end = schema.queues.with_values(usual, values)
    _check(schema, end)
    schema.define(schema.queues, end)


def _alter(schema: AnySchema, name: str, values: Record) -> None:
    old = schema.queues.require(name)
    new = schema.queues.with_values(old, values)
    if schema.queues.kind.queue_of(new) != schema.queues.kind.queue_of(old):
        _check_unused(schema, old)
    _check(schema, new)
    schema.put(schema.queues, new)


def _check_unused(schema: AnySchema, end: SendEnd | ReceiveEnd) -> None:
    kind = schema.queues.kind
    if users := schema.halves.find(**{kind.queue_field: kind.queue_of(end)}):
        raise msg.MAP_IN_USE.error(name=end.map_name, schema=schema, users=some(half.name for half in users))


def _drop(session: Session, name: str, *schemas: AnySchema) -> None:
    present = [schema for schema in schemas if schema.queues.get(name)]
    if not present:
        session.say(msg.NOTHING_TO_DROP(schema=schemas[0], what=f"queue map {name}"))
    for schema in present:
        _check_unused(schema, schema.queues.require(name))
        schema.remove(schema.queues, name)


def create_replqmap(session: Session, command: Command) -> None:
    capture, apply = link = _link(session, command)
    name = command.get("map")
    values = _values(session, command, "ADMINQ", "RECVQ", "SENDQ", usual=_usual_queues(session, capture, apply))
    send = SendEnd(
        name,
        values["SENDQ"],
        heartbeat_interval=HEARTBEAT,
        apply_server=apply.db.server,
        apply_alias=apply.db.name,
        apply_schema=apply.control.schema,
        apply_level=_apply_level(link),
        options=SEND_OPTIONS,
    )
    receive = ReceiveEnd(
        name,
        values["RECVQ"],
        capture_server=capture.db.server,
        capture_alias=capture.db.name,
        capture_schema=capture.control.schema,
        options=RECEIVE_OPTIONS,
    )
    _create(capture, send, values)
    _create(apply, receive, values)


def _apply_level(link: Link) -> str:
    """Q Apply stops at a message of a higher level than its own."""
    sender, level = link.capture.control.levels, link.apply.control.levels.active
    if sender.arch >= V1140:
        return str(level)
    if sender.compatibility and sender.compatibility > level:
        reason = f"its target is at {level}, so set its COMPATIBILITY to that"
        raise msg.INVALID.error(subject=link.capture, reason=reason)
    return ""


def alter_replqmap(session: Session, command: Command) -> None:
    values, link = _values(session, command), _link(session, command)
    route = Route(command.get("map"), *link).checked()
    require_columns(values, link.capture.queues, link.apply.queues)
    _alter(link.capture, route.name, values)
    _alter(link.apply, route.name, values)


def drop_replqmap(session: Session, command: Command) -> None:
    link = _link(session, command)
    _drop(session, Route(command.get("map"), *link).checked(whole=False).name, *link)


def create_pubqmap(session: Session, command: Command) -> None:
    values = _values(session, command, "SENDQ", usual=_usual_queues(session, session.capture()))
    usual = SendEnd(
        command.get("map"),
        values["SENDQ"],
        message_format=MessageFormat.XML,
        heartbeat_interval=0 if values.get("MESSAGE_FORMAT") == MessageFormat.DELIMITED else HEARTBEAT,
        options=SEND_OPTIONS,
    )
    _create(session.capture(), usual, values)


def alter_pubqmap(session: Session, command: Command) -> None:
    capture, name, values = session.capture(), command.get("map"), _values(session, command)
    its_format = values.get("MESSAGE_FORMAT", publishing_queue(capture, name).message_format)
    # The header is part of the format's letter.
    if command.has("no_header") and its_format not in (MessageFormat.XML, MessageFormat.DELIMITED):
        raise _invalid(name, "give MESSAGE FORMAT with HEADER NONE")
    require_columns(values, capture.queues)
    _alter(capture, name, values)


def drop_pubqmap(session: Session, command: Command) -> None:
    capture, name = session.capture(), command.get("map")
    if capture.queues.get(name):
        publishing_queue(capture, name)
    _drop(session, name, capture)
