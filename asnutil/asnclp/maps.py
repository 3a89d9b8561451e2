"""Queue maps."""

from typing import NamedTuple

from asnutil.asnclp.picture import RECVQUEUES, SENDQUEUES, SUBS, TARGETS, Kind, Schema, require_columns
from asnutil.asnclp.reader import Command
from asnutil.asnclp.session import Session
from asnutil.control.levels import V1140
from asnutil.control.sides import QAPP, QCAP
from asnutil.db2.database import Record
from asnutil.messages import asnclp as msg
from asnutil.messages import nearest, some

COMPACT, XML, DELIMITED = "C", "X", "D"  # message formats. The first is for Q Apply, and the rest for publishing
_QUEUE = {"STATE": "A", "STATE_INFO": None, "DESCRIPTION": ""}
_SEND = {
    **_QUEUE,
    "MSG_CONTENT_TYPE": "T",
    "ERROR_ACTION": "S",
    "HEARTBEAT_INTERVAL": 60000,
    "MAX_MESSAGE_SIZE": 64,
    "SENDRAW_IFERROR": "N",
}
_RECEIVE = {**_QUEUE, "NUM_APPLY_AGENTS": 16, "MEMORY_LIMIT": 64, "MAXAGENTS_CORRELID": 0, "SOURCE_TYPE": "D"}


class Route(NamedTuple):
    """A replication queue map. After a run that failed between its servers, it is on one side only."""

    name: str
    capture: Schema
    apply: Schema

    @property
    def halves(self) -> tuple[tuple[Schema, Kind], ...]:
        return (self.capture, SENDQUEUES), (self.apply, RECVQUEUES)

    @property
    def rows(self) -> list[Record]:
        return [schema.row(kind, self.name) for schema, kind in self.halves]

    @property
    def sendq(self) -> str:
        return str((self.rows[0] or self.rows[1]).get("SENDQ"))

    @property
    def recvq(self) -> str:
        return str((self.rows[1] or self.rows[0]).get("RECVQ"))

    @property
    def astray(self) -> str:
        """Why the map of this name does not join these two schemas, if it does not."""
        if self.rows[0].get("MESSAGE_FORMAT", COMPACT) != COMPACT:
            return "it is a publishing queue map"
        for row, end, schema in zip(self.rows, ("APPLY", "CAPTURE"), (self.apply, self.capture), strict=True):
            wanted = {f"{end}_SERVER": schema.db.server, f"{end}_SCHEMA": schema.control.schema}
            if any(row.get(column) and row[column] != value for column, value in wanted.items()):
                return f"its other end is schema {row.get(f'{end}_SCHEMA')} on {row.get(f'{end}_ALIAS')}, not {schema}"
        return ""

    def checked(self, whole: bool = True) -> "Route":
        if self.astray:
            raise msg.INVALID.error(subject=f"Queue map {self.name}", reason=self.astray)
        for schema, kind in self.halves if whole else ():
            require(schema, kind, self.name)
        return self


def routes(capture: Schema, apply: Schema) -> list[Route]:
    """The maps between two schemas."""
    found = (Route(name, capture, apply) for (name,) in sorted({*capture.now(SENDQUEUES), *apply.now(RECVQUEUES)}))
    return [route for route in found if not route.astray]


def require(schema: Schema, kind: Kind, *key: str) -> Record:
    if row := schema.row(kind, *key):
        return row
    known = schema.now(kind)
    hint = nearest(key[0], [name for name, *_ in known]) if len(known) <= 1000 else ""
    raise msg.MISSING.error(
        schema=schema, noun="queue map" if "queue" in kind.noun else kind.noun, name=key[0], hint=hint
    )


def publishing_queue(capture: Schema, name: str) -> Record:
    row = require(capture, SENDQUEUES, name)
    if row["MESSAGE_FORMAT"] == COMPACT:
        raise msg.INVALID.error(subject=f"Queue map {name}", reason="it is a replication queue map")
    return row


def far_end(prefix: str, schema: Schema) -> Record:
    return {f"{prefix}_SERVER": schema.db.server, f"{prefix}_ALIAS": schema.db.name}


def _route(session: Session, command: Command) -> Route:
    nodes = [session.node(number, side) for number, side in zip(command.all("ends"), (QCAP, QAPP), strict=False)]
    return Route(command.get("map"), *session.both(nodes))


def _options(session: Session, command: Command, *required: str) -> Record:
    options: Record = command.columns | ({"SENDRAW_IFERROR": "N"} if command.has("no_raw_data") else {})
    if missing := [column for column in required if column not in options]:
        raise msg.INVALID.error(subject=f"Queue map {command.get('map')}", reason=f"give {' and '.join(missing)}")
    if 0 < options.get("HEARTBEAT_INTERVAL", 0) < 1000:
        session.say(msg.HEARTBEAT(name=command.get("map"), value=options["HEARTBEAT_INTERVAL"]))
    return options


def _check(schema: Schema, kind: Kind, name: str, row: Record) -> None:
    queue, reason = schema.control.side.queue, ""
    if others := [other for (other,) in schema.find(kind, **{queue: row[queue]}) if other != name]:
        reason = f"its {kind.noun} {row[queue]} belongs to the map {others[0]}"
    elif kind == SENDQUEUES and row[queue] in map(schema.control.parms.get, ("RESTARTQ", "ADMINQ")):
        reason = f"its send queue {row[queue]} is Q Capture's restart or administration queue"
    elif row.get("MESSAGE_FORMAT") == DELIMITED and row["HEARTBEAT_INTERVAL"]:
        reason = "delimited messages take only HEARTBEAT INTERVAL 0"
    elif (row.get("MAXAGENTS_CORRELID") or 0) > row.get("NUM_APPLY_AGENTS", 0):
        reason = "MAXAGENTS CORRELID is above NUM APPLY AGENTS"
    elif kind == RECVQUEUES and row["ADMINQ"] == row["RECVQ"]:
        reason = "ADMINQ and RECVQ are the same queue"
    if reason:
        raise msg.INVALID.error(subject=f"Queue map {name}", reason=reason)


def _create(schema: Schema, kind: Kind, command: Command, defaults: Record, options: Record) -> None:
    row = defaults | schema.own(kind, options)
    _check(schema, kind, command.get("map"), row)
    schema.define(kind, (command.get("map"),), row, command.place)


def _alter(schema: Schema, kind: Kind, name: str, options: Record) -> None:
    old, queue = schema.row(kind, name), schema.control.side.queue
    row = old | schema.own(kind, options)
    if row[queue] != old[queue]:
        _check_unused(schema, kind, name)
    _check(schema, kind, name, row)
    schema.put(kind, (name,), row)


def _check_unused(schema: Schema, kind: Kind, name: str) -> None:
    queue = schema.control.side.queue
    if users := schema.find(SUBS if kind == SENDQUEUES else TARGETS, **{queue: schema.row(kind, name)[queue]}):
        raise msg.MAP_IN_USE.error(name=name, schema=schema, users=some(key[0] for key in users))


def _drop(session: Session, name: str, *halves: tuple[Schema, Kind]) -> None:
    present = [(schema, kind) for schema, kind in halves if schema.row(kind, name)]
    if not present:
        session.say(msg.NOTHING_TO_DROP(schema=halves[0][0], what=f"queue map {name}"))
    for schema, kind in present:
        _check_unused(schema, kind, name)
        schema.remove(kind, (name,))


def create_replqmap(session: Session, command: Command) -> None:
    options = _options(session, command, "ADMINQ", "RECVQ", "SENDQ")
    _, capture, apply = _route(session, command)
    send = {**_SEND, "MESSAGE_FORMAT": COMPACT, **far_end("APPLY", apply), "APPLY_SCHEMA": apply.control.schema}
    # Q Apply stops at a message of a higher level than its own.
    sender, level = capture.control.levels, apply.control.levels.active
    if sender.arch >= V1140:
        send["APPLY_LEVEL"] = str(level)
    elif sender.compatibility and sender.compatibility > level:
        raise msg.INVALID.error(subject=capture, reason=f"its target is at {level}, so set its COMPATIBILITY to that")
    _create(capture, SENDQUEUES, command, send, options)
    receive = {**_RECEIVE, **far_end("CAPTURE", capture), "CAPTURE_SCHEMA": capture.control.schema}
    _create(apply, RECVQUEUES, command, receive, options)


def alter_replqmap(session: Session, command: Command) -> None:
    options, route = _options(session, command), _route(session, command).checked()
    require_columns(options, *route.halves)
    for schema, kind in route.halves:
        _alter(schema, kind, route.name, options)


def drop_replqmap(session: Session, command: Command) -> None:
    route = _route(session, command).checked(whole=False)
    _drop(session, route.name, *route.halves)


def create_pubqmap(session: Session, command: Command) -> None:
    options = _options(session, command, "SENDQ")
    quiet = {"HEARTBEAT_INTERVAL": 0} if options.get("MESSAGE_FORMAT") == DELIMITED else {}
    _create(session.capture(), SENDQUEUES, command, {**_SEND, "MESSAGE_FORMAT": XML, **quiet}, options)


def alter_pubqmap(session: Session, command: Command) -> None:
    capture, name, options = session.capture(), command.get("map"), _options(session, command)
    kind = (publishing_queue(capture, name) | options)["MESSAGE_FORMAT"]
    if command.has("no_header") and kind not in (XML, DELIMITED):  # the header is part of the format's letter
        raise msg.INVALID.error(subject=f"Queue map {name}", reason="give MESSAGE FORMAT with HEADER NONE")
    require_columns(options, (capture, SENDQUEUES))
    _alter(capture, SENDQUEUES, name, options)


def drop_pubqmap(session: Session, command: Command) -> None:
    capture, name = session.capture(), command.get("map")
    if capture.row(SENDQUEUES, name):
        publishing_queue(capture, name)
    _drop(session, name, (capture, SENDQUEUES))
