"""Publications."""

from asnutil.asnclp import conditions, maps, sources, subscriptions
from asnutil.asnclp.reader import Command
from asnutil.asnclp.schemas import CaptureSchema
from asnutil.asnclp.session import Session
from asnutil.control.model import CaptureHalf
from asnutil.db2.model import dotted
from asnutil.definitions import halves, shapes, subscribing
from asnutil.definitions.subscribing import Names
from asnutil.messages import asnclp as msg


def require_kind(capture: CaptureSchema, name: str, *, publication: bool) -> CaptureHalf:
    half = capture.halves.require(name)
    if publication and half.target_name:
        raise msg.INVALID.error(subject=name, reason="it is a Q subscription, not a publication")
    if not publication and not half.target_name:
        raise msg.INVALID.error(subject=name, reason="it is a publication, not a Q subscription")
    return half


def create_pub(session: Session, command: Command) -> None:
    capture, names = session.capture(), Names()
    for item in sources.items(session, capture, command):
        values = item.clauses.columns
        for source in item.tables:
            with item.attempt(session, source):
                sendq = maps.publishing_queue(capture, subscriptions.map_name(command, item.clauses, "PUBQMAP")).sendq
                # One table may be published twice, under names that are given.
                name = item.clauses.get("name") or names.publication(capture, sendq, source)
                conditions.check(session, capture.db, source, values)
                shape = shapes.keyed(sources.shape(session, item, source), session.say)
                subscriptions.check_start(capture, name, values)
                subscribing.define_source(capture, halves.publication(capture, name, sendq, shape, values))
        item.report_the_rest(session)


def alter_pub(session: Session, command: Command) -> None:
    capture, name = session.capture(), command.get("name")
    source = require_kind(capture, name, publication=True).source
    if source != session.qualified(capture.catalog, command.get("table")):
        raise msg.INVALID.error(subject=f"Publication {name}", reason=f"its table is {dotted(source)}")
    maps.require_columns(command.columns, capture.halves)
    subscriptions.alter_source(session, capture, name, command.columns)


def drop_pub(session: Session, command: Command) -> None:
    capture = session.capture()
    for name in [item.get("name") for item in command.each("item")] or _all_names(capture):
        with session.attempt():
            if capture.halves.get(name):
                require_kind(capture, name, publication=True)
                subscriptions.drop_source(capture, name)
            else:
                session.say(msg.NOTHING_TO_DROP(schema=capture, what=f"publication {name}"))


def _all_names(capture: CaptureSchema) -> list[str]:
    queues = {end.sendq for end in capture.queues if end.publishes}
    return [half.name for half in capture.halves if half.sendq in queues]
