"""CREATE MQ SCRIPT and VALIDATE WSMQ ENVIRONMENT. Both see the script's earlier commands too."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from asnutil.asnclp import maps
from asnutil.asnclp.reader import Command
from asnutil.asnclp.schemas import AnySchema, ApplySchema, CaptureSchema
from asnutil.asnclp.session import End, Session
from asnutil.control.letters import LoadPhase
from asnutil.control.model import Whereabouts
from asnutil.control.sides import QAPP, QCAP, Side
from asnutil.definitions.routes import Route
from asnutil.messages import AsnError, highest, some
from asnutil.messages import asnclp as msg
from asnutil.messages import mq as mq_msg
from asnutil.mq import checks, layouts
from asnutil.mq.design import USUAL_PORT, design
from asnutil.mq.objects import Flow, Host, Receiver, Sender


class Needs(NamedTuple):
    what: str
    senders: list[Sender]
    flows: list[Flow]


def create_mq_script(session: Session, command: Command) -> None:
    servers = [_server(session, clause) for clause in sorted(command.each("mq_server"), key=lambda c: c.values)]
    if command.has("layout"):
        needs = _of_layout(session, command, servers)
    elif command.has("map"):
        needs = _of_map(session, command.get("map"), publishes=command.words.endswith("PUBQMAP"))
    else:
        needs = _of_servers(session)
    for clause in command.each("mq_server"):
        address = f"{clause.get('host')}({clause.get('port') or USUAL_PORT})"
        session.mq.addresses[_manager_of(session, clause)] = address
    design([*session.mq.senders, *needs.senders], [*session.mq.flows, *needs.flows], {})  # to refuse it here
    session.mq.senders += needs.senders
    session.mq.flows += needs.flows


def validate_mq(session: Session, command: Command) -> None:
    if command.has("map"):
        needs = _of_map(session, command.get("map"), publishes=command.words.endswith("PUBQMAP"))
        if command.has("name"):
            session.capture(writing=False).halves.require(command.get("name"))
    else:
        [end] = session.named_ends(command)
        needs = _of_schemas(session, [session.schema(end, writing=False)])
    places = [sender.place for sender in needs.senders] + [flow.receiver.place for flow in needs.flows if flow.receiver]
    if not places:
        raise msg.MISSING.error(schema=needs.what, noun="queue", name="map", hint="")
    managers = session.settings.mq_objects({place.manager for place in places})
    found = checks.check(needs.senders, needs.flows, managers)
    session.say(*found)
    if not highest(found):
        session.say(mq_msg.VALID(what=needs.what))


# A site that is still to be made


def _server(session: Session, clause: Command) -> layouts.Server:
    alias = clause.get("alias")
    if not alias or not clause.has("host"):
        raise msg.INVALID.error(subject=f"MQSERVER {clause.values[0]}", reason="give NAME and MQHOST")
    usual = layouts.usual_server(alias)
    zos = session.knows(alias) and session.server(alias).db.platform == "zos"
    place = Host(clause.get("qmgr") or usual.place.manager, zos)
    return layouts.Server(alias, place, clause.get("qualifier") or usual.qualifier)


def _manager_of(session: Session, clause: Command) -> str:
    """Of a server that has control tables, the one that they name."""
    alias = clause.get("alias")
    if alias not in session.mq.servers and not clause.has("qmgr"):
        for (its_alias, _, _), schema in session.schemas.items():
            if its_alias == alias and schema.control.parameter_rows:
                return _place(schema).manager
    return _server(session, clause).place.manager


def _of_layout(session: Session, command: Command, servers: list[layouts.Server]) -> Needs:
    by_name = {server.database: server for server in servers}
    try:
        if len(by_name) < len(servers):
            raise ValueError("a database is named twice")
        flows = layouts.flows(command.get("layout"), servers)
    except ValueError as reason:
        raise msg.INVALID.error(subject=command.words, reason=reason) from None
    session.mq.servers |= by_name
    return Needs("the new site", list(dict.fromkeys(flow.sender for flow in flows)), flows)


# What control tables say


def _of_map(session: Session, name: str, *, publishes: bool) -> Needs:
    capture = session.capture(writing=False)
    if publishes:
        maps.publishing_queue(capture, name)
        flow = _flow(capture, name, None)
    else:
        if capture.queues.require(name).publishes:
            raise msg.INVALID.error(subject=f"Queue map {name}", reason="it is a publishing queue map")
        flow = _flow(capture, name, _far(session, capture.queues.require(name).other_end, QAPP))
    return Needs(f"queue map {name}", [flow.sender], [flow])


def _of_servers(session: Session) -> Needs:
    """Both sides of each schema that SET SERVER has named."""
    schemas = [session.capture(writing=False)]
    for end in session.ends.values():
        if end.alias:
            sides = (session.schema(end._replace(side=side), writing=False, required=False) for side in (QCAP, QAPP))
            schemas += [schema for schema in sides if schema.control.parameter_rows]
    needs = _of_schemas(session, dict.fromkeys(schemas))
    if not needs.flows:
        raise msg.MISSING.error(schema=schemas[0], noun="queue", name="map", hint="")
    return needs


def _of_schemas(session: Session, schemas: Iterable[AnySchema]) -> Needs:
    schemas = list(schemas)
    flows = list(dict.fromkeys(flow for schema in schemas for flow in _flows(session, schema)))
    senders = [_sender(schema) for schema in schemas if schema.control.side == QCAP] + [flow.sender for flow in flows]
    return Needs(some(schemas), list(dict.fromkeys(senders)), flows)


def _flows(session: Session, schema: AnySchema) -> Iterator[Flow]:
    for end in schema.queues:
        try:
            if schema.control.side == QAPP:
                yield _flow(_far(session, end.other_end, QCAP), end.map_name, schema)
            else:
                yield _flow(schema, end.map_name, None if end.publishes else _far(session, end.other_end, QAPP))
        except AsnError as error:
            session.say(mq_msg.MAP_LEFT_OUT(name=end.map_name, reason=error.messages[0].text))


def _far(session: Session, named: Whereabouts, side: Side) -> AnySchema:
    """The session's own server of that side, if the row means it."""
    end = session.ends[side]
    meant = end.alias and (named.alias == end.alias or named.server in ("", session.server(end.alias).db.server))
    alias = end.alias if meant else named.database
    return session.schema(End(side, alias, named.schema or end.schema), writing=False)


def _flow(capture: CaptureSchema, name: str, apply: ApplySchema | None) -> Flow:
    send, receiver = capture.queues.require(name), None
    if apply:
        Route(name, capture, apply).checked()
        receive = apply.queues.require(name)
        loading = (half for half in apply.halves.find(recvq=receive.recvq) if half.load_phase != LoadPhase.NONE)
        models = tuple(sorted({half.options["MODELQ"] for half in loading if half.options["MODELQ"]}))
        receiver = Receiver(_place(apply), receive.recvq, receive.adminq, models)
    heartbeat = (send.heartbeat_interval or 0) / 1000
    return Flow(_sender(capture), send.sendq, send.options["MAX_MESSAGE_SIZE"] * 1024, heartbeat, receiver)


def _sender(capture: CaptureSchema) -> Sender:
    parameters = capture.control.parms
    return Sender(_place(capture), parameters["RESTARTQ"], parameters["ADMINQ"])


def _place(schema: AnySchema) -> Host:
    return Host(schema.control.parms["QMGR"], schema.db.platform == "zos")
