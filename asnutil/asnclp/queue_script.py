"""CREATE MQ SCRIPT: the MQSC definitions of the queues that maps need."""

from collections.abc import Iterable, Sequence

from asnutil.asnclp import maps
from asnutil.asnclp.reader import Command
from asnutil.asnclp.session import Session
from asnutil.control.model import SendEnd
from asnutil.db2.sql import quoted
from asnutil.definitions.draft import ApplyDraft, CaptureDraft
from asnutil.definitions.halves import SPILL_MODEL
from asnutil.definitions.routes import Route, routes
from asnutil.messages import asnclp as msg

AnyDraft = CaptureDraft | ApplyDraft
_PERSISTENT = "DEFPSIST(YES)"
_DEEP = "MAXDEPTH(999999999)"  # it holds the backlog while the other end is down


def create_mq_script(session: Session, command: Command) -> None:
    capture, name = session.capture(writing=False), command.get("map")
    ends = [capture.queues.require(name)] if name else list(capture.queues)
    if not ends:
        raise msg.MISSING.error(schema=capture, noun="queue", name="map", hint="")
    if command.words.endswith("PUBQMAP"):
        maps.publishing_queue(capture, name)
    elif name and ends[0].publishes:
        raise msg.INVALID.error(subject=f"Queue map {name}", reason="it is a publishing queue map")
    _capture_queues(session, capture, ends)
    if not all(end.publishes for end in ends):
        link = session.both(writing=False)
        for route in [Route(name, *link)] if name else routes(*link):
            _replication_queues(session, route.checked())


def _capture_queues(session: Session, capture: CaptureDraft, ends: Iterable[SendEnd]) -> None:
    parms = capture.control.parms
    _define(session, capture, "QLOCAL", parms["RESTARTQ"], _PERSISTENT)
    _define(session, capture, "QLOCAL", parms["ADMINQ"], _PERSISTENT)
    for end in ends:
        if end.publishes:
            _define(session, capture, "QLOCAL", end.sendq, _PERSISTENT, _DEEP, *_length([end]))


def _length(ends: Iterable[SendEnd]) -> list[str]:
    """MQ's default is 4 MB. The extra 4 KB is for the headers that a transmission queue adds."""
    size = max(end.options["MAX_MESSAGE_SIZE"] for end in ends) * 1024 + 4096
    return [f"MAXMSGL({min(size, 100 * 2**20)})"] if size > 4 * 2**20 else []


def _replication_queues(session: Session, route: Route) -> None:
    capture, apply = route.capture, route.apply
    length = _length(capture.queues)
    by_id = ["INDXTYPE(MSGID)"] if apply.db.platform == "zos" else []  # Q Apply deletes messages by their id
    _define(session, apply, "QLOCAL", route.recvq, _PERSISTENT, _DEEP, *length, *by_id)
    _connect(session, capture, route.sendq, apply, route.recvq, length)
    _connect(session, apply, apply.queues.require(route.name).adminq, capture, capture.control.parms["ADMINQ"], [])
    models = {half.options["MODELQ"] for half in apply.halves.find(recvq=route.recvq)}
    for model in sorted({SPILL_MODEL, *models}):
        _define(
            session, apply, "QMODEL", model, "DEFTYPE(PERMDYN)", "DEFSOPT(SHARED)", "MSGDLVSQ(FIFO)", _DEEP, *length
        )


def _connect(session: Session, here: AnyDraft, name: str, there: AnyDraft, queue: str, length: Sequence[str]) -> None:
    """Make a name at one end lead to a local queue at the other."""
    manager = there.control.parms["QMGR"]
    if manager != here.control.parms["QMGR"]:
        remote = f"RNAME({quoted(queue)})", f"RQMNAME({quoted(manager)})", f"XMITQ({quoted(manager)})"
        _define(session, here, "QREMOTE", name, _PERSISTENT, *remote)
        _define(session, here, "QLOCAL", manager, "USAGE(XMITQ)", _PERSISTENT, _DEEP, *length)
    elif name != queue:
        _define(session, here, "QALIAS", name, _PERSISTENT, f"TARGET({quoted(queue)})")


def _define(session: Session, schema: AnyDraft, kind: str, name: str, *attributes: str) -> None:
    manager = schema.control.parms["QMGR"]
    definition = " +\n  ".join([f"DEFINE {kind}({quoted(name)})", *attributes])
    known = session.mqsc.setdefault(manager, {})
    if known.get(name, definition).split()[1] != definition.split()[1]:
        raise msg.INVALID.error(subject=f"Queue {name} on {manager}", reason="the maps use it as two kinds of queue")
    known[name] = max(known.get(name, ""), definition, key=len)  # the one with a larger MAXMSGL
