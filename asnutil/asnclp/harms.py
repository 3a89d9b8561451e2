"""What a script's definitions would do to the replication that is already there. Judged once, at the script's end."""

from collections.abc import Iterator
from typing import NamedTuple

from asnutil.asnclp import signalling
from asnutil.asnclp.schemas import AnySchema, CaptureSchema
from asnutil.asnclp.session import Session
from asnutil.control import questions
from asnutil.control.engines import Engine
from asnutil.control.findings.sharing import Claim, about_shared_queues
from asnutil.control.letters import State
from asnutil.control.maps import Subscription
from asnutil.control.model import CAPSTART, CAPSTOP, CaptureHalf
from asnutil.control.sides import QAPP, QCAP, Side
from asnutil.control.topology import Address, Topology
from asnutil.db2.database import Database, same_server
from asnutil.db2.model import dotted
from asnutil.db2.plan import Allow, Risk
from asnutil.messages import AsnError, Message
from asnutil.messages import asnclp as msg


class ComingStart(NamedTuple):
    """A subscription in one direction that is about to start."""

    capture: CaptureSchema
    half: CaptureHalf
    target_db: Database


def topology(session: Session) -> Topology:
    """Of what is stored, over the session's connections."""
    return Topology(lambda alias: session.server(alias).db, Address(session.settings.alias, session.settings.schema))


def _schemas(session: Session, side: Side) -> list[AnySchema]:
    return [schema for schema in session.schemas.values() if schema.control.side == side]


def _schema_of(session: Session, engine: Engine) -> AnySchema | None:
    """The session's own draft of an engine, which knows the script's commands."""
    schemas = _schemas(session, engine.side)
    return next((s for s in schemas if s.control.schema == engine.schema and same_server(s.db, engine.db)), None)


def shared_queues(session: Session, stored: Topology) -> list[Message]:
    """Refusals of a new restart or send queue that another Q Capture has, on any server of the session."""
    captures = [schema for schema in _schemas(session, QCAP) if len(schema.control.parameter_rows) == 1]
    new = {queue for capture in captures for queue in _new_queues(capture)}
    if not new:
        return []
    others = _other_engines(session, stored)
    claims = [claim for capture in captures for claim in _claims(capture)]
    return [finding.message for finding in about_shared_queues(others, claims) if finding.subject in new]


def _other_engines(session: Session, stored: Topology) -> list[Engine]:
    """Those on the script's servers that it does not name."""
    servers: list[Database] = []
    for schema in session.schemas.values():
        if not any(same_server(schema.db, known) for known in servers):
            servers.append(schema.db)
    return [engine for db in servers for engine in stored.engines_on(db) if not _schema_of(session, engine)]


def _new_queues(capture: CaptureSchema) -> set[str]:
    sendqs = {change.new.sendq for change in capture.queues.changes() if change.new}
    sendqs -= {end.sendq for end in capture.queues.before.values()} if sendqs else set()
    return sendqs if capture.stored else sendqs | {capture.control.parms["RESTARTQ"]}


def _claims(capture: CaptureSchema) -> list[Claim]:
    parms = capture.control.parms
    queues = filter(None, [parms.get("RESTARTQ"), *(end.sendq for end in capture.queues)])
    return [Claim(f"{capture.db.name}.{capture.control.schema}", parms.get("QMGR") or "", queue) for queue in queues]


def loads_onto_sources(session: Session, stored: Topology) -> Iterator[Risk]:
    """A load over a table whose own changes go to the load's source, as when the way back is defined."""
    for load in _loads(session):
        back = [way.name for way in _stored_ways_back(session, stored, load)] + _planned_ways_back(session, load)
        if back:
            table = dotted(load.half.target)
            refusal = msg.LOADS_A_SOURCE(name=load.half.name, table=table, db=load.target_db.name, back=back[0])
            yield Risk(Allow.TWOWAY, refusal)


def _loads(session: Session) -> Iterator[ComingStart]:
    for capture in _schemas(session, QCAP):
        for half in map(capture.halves.require, sorted(_about_to_start(capture))):
            if questions.replaces_its_target(half) and (db := _target_db(session, half)):
                yield ComingStart(capture, half, db)


def echoes(session: Session, stored: Topology) -> Iterator[Risk]:
    """START of a way back with no load, while the way there still runs."""
    for capture in _schemas(session, QCAP):
        for half in map(capture.halves.require, sorted(_signalled_to_start(capture))):
            if questions.may_echo(half) and (db := _target_db(session, half)):
                ways = _stored_ways_back(session, stored, ComingStart(capture, half, db))
                if running := [way.name for way in ways if not _is_stopping(session, way)]:
                    yield Risk(Allow.TWOWAY, msg.ECHO(name=half.name, back=running[0]))


def _is_stopping(session: Session, way: Subscription) -> bool:
    engine = way.queue_map.capture
    if not engine:
        return False
    schema = _schema_of(session, engine)
    signals = [sent.signal for sent in engine.open_signals.get(way.name, ())]
    signals += schema.signals.added.get(way.name, ()) if schema else ()
    return bool(signals) and signals[-1].subtype == CAPSTOP


def _signalled_to_start(capture: CaptureSchema) -> set[str]:
    sent = signalling.to_send(capture)
    return {name for name, signals in sent.items() if any(signal.subtype == CAPSTART for signal in signals)}


def _about_to_start(capture: CaptureSchema) -> set[str]:
    """The subscriptions that the script defines, starts, or gives another load phase."""
    names = _signalled_to_start(capture)
    for change in capture.halves.changes():
        if change.new and (not change.old or change.dropped or change.old.load_phase != change.new.load_phase):
            names.add(change.new.name)
    return names


def _target_db(session: Session, half: CaptureHalf) -> Database | None:
    for apply in _schemas(session, QAPP):
        if _leads_to(half, apply.db):
            return apply.db
    try:
        return session.server(half.target_alias).db if half.target_alias else None
    except AsnError:
        session.say(msg.WAY_BACK_UNKNOWN(db=half.target_alias))
        return None


def _leads_to(half: CaptureHalf, db: Database) -> bool:
    return half.target_alias == db.name or (db.platform == "zos" and half.target_server == db.server)


def _stored_ways_back(session: Session, stored: Topology, start: ComingStart) -> list[Subscription]:
    found = questions.ways_between(stored, (start.target_db, start.half.target), (start.capture.db, start.half.source))
    return [way for way in found if questions.is_started(way) and not _is_dropped(session, way)]


def _is_dropped(session: Session, way: Subscription) -> bool:
    engine = way.queue_map.capture
    schema = _schema_of(session, engine) if engine else None
    return schema is not None and (not schema.stored or (way.name,) in schema.halves.removed)


def _planned_ways_back(session: Session, start: ComingStart) -> list[str]:
    found = []
    for capture in _schemas(session, QCAP):
        if same_server(capture.db, start.target_db) and capture.halves.is_read:
            for half in capture.halves.find(source=start.half.target, target=start.half.source):
                starts = half.state != State.INACTIVE or half.name in capture.signals.scripts
                found += [half.name] if starts and _leads_to(half, start.capture.db) else []
    return found
