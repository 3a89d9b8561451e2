"""LIST, and the MQSC definitions of the queues that maps need. Both show the script's earlier commands too."""

from collections.abc import Iterable, Sequence

from asnutil.asnclp import maps
from asnutil.asnclp.maps import COMPACT, Route
from asnutil.asnclp.picture import RECVQUEUES, SENDQUEUES, SUBS, TARGETS, Schema
from asnutil.asnclp.reader import Command
from asnutil.asnclp.session import Listing, Session
from asnutil.asnclp.subscriptions import SPILL_MODEL
from asnutil.control.sides import QAPP, QCAP
from asnutil.db2.sql import quoted
from asnutil.messages import asnclp as msg

_PUBS = "SUBNAME STATE SOURCE_OWNER SOURCE_NAME"
_QSUBS = f"{_PUBS} TARGET_OWNER TARGET_NAME SUBTYPE HAS_LOADPHASE"
_SEND = "PUBQMAPNAME STATE SENDQ ERROR_ACTION HEARTBEAT_INTERVAL MAX_MESSAGE_SIZE"
_LISTS = {
    ("qsubs", QCAP): (SUBS, f"{_QSUBS} SENDQ"),
    ("qsubs", QAPP): (TARGETS, f"{_QSUBS} RECVQ CONFLICT_ACTION ERROR_ACTION"),
    ("pubs", QCAP): (SUBS, f"{_PUBS} SENDQ"),
    ("replqmaps", QCAP): (SENDQUEUES, f"{_SEND} RECVQ APPLY_ALIAS APPLY_SCHEMA APPLY_LEVEL"),
    ("replqmaps", QAPP): (RECVQUEUES, "REPQMAPNAME STATE RECVQ ADMINQ NUM_APPLY_AGENTS CAPTURE_ALIAS CAPTURE_SCHEMA"),
    ("pubqmaps", QCAP): (SENDQUEUES, f"{_SEND} MESSAGE_FORMAT MSG_CONTENT_TYPE"),
}
# What each list counts, and the script's word for its first column: several kinds share one column of names.
_TITLES = {
    "qsubs": ("Q subscription", "SUBNAME"),
    "pubs": ("publication", "PUBNAME"),
    "replqmaps": ("replication queue map", "REPLQMAP"),
    "pubqmaps": ("publishing queue map", "PUBQMAP"),
}
_PERSISTENT = "DEFPSIST(YES)"
_DEEP = "MAXDEPTH(999999999)"  # it holds the backlog while the other end is down


def list_definitions(session: Session, command: Command) -> None:
    what = command.kind.removeprefix("list_")
    only_target = not (command.has("capture") or session.ends[QCAP].alias) and (what, QAPP) in _LISTS
    side = QAPP if command.has("apply") or only_target else QCAP
    if command.has("capture") and command.has("apply"):
        raise msg.INVALID.error(subject=command.words, reason="give FOR QCAPTURE or FOR QAPPLY, not both")
    if (what, side) not in _LISTS or (command.has("table") and what.endswith("maps")):
        raise msg.INVALID.error(subject=command.words, reason="it does not take that FOR clause")
    schema, (kind, columns) = session.schema(session.ends[side], writing=False), _LISTS[what, side]
    queues = SENDQUEUES if side == QCAP else RECVQUEUES
    if command.has("map"):
        chosen = [maps.require(schema, queues, command.get("map"))]
    else:
        chosen = [row for _, row in schema.heads(queues)]
    names = {row[side.queue] for row in chosen if (row.get("MESSAGE_FORMAT", COMPACT) != COMPACT) == ("pub" in what)}
    rows = [dict(zip(kind.key, key, strict=True)) | row for key, row in schema.heads(kind)]
    rows = [row for row in rows if row[side.queue] in names]
    if command.has("table"):
        key, end = session.qualified(schema.server, command.get("table")), "SOURCE" if side == QCAP else "TARGET"
        rows = [row for row in rows if (row[f"{end}_OWNER"], row[f"{end}_NAME"]) == key]
    (noun, heading), (first, *others) = _TITLES[what], columns.split()
    shown = [{heading: row[first]} | {column: row.get(column) for column in others} for row in rows]
    session.listings.append(Listing(f"{noun}{'s' * (len(shown) != 1)} in {schema}", shown))


def create_mq_script(session: Session, command: Command) -> None:
    capture, name = session.capture(writing=False), command.get("map")
    queues = (
        {name: maps.require(capture, SENDQUEUES, name)} if name else {n: r for (n,), r in capture.heads(SENDQUEUES)}
    )
    if not queues:
        raise msg.MISSING.error(schema=capture, noun="queue", name="map", hint="")
    if command.words.endswith("PUBQMAP"):
        maps.publishing_queue(capture, name)
    elif name and queues[name]["MESSAGE_FORMAT"] != COMPACT:
        raise msg.INVALID.error(subject=f"Queue map {name}", reason="it is a publishing queue map")
    parms = capture.control.parms
    _define(session, capture, "QLOCAL", parms["RESTARTQ"], _PERSISTENT)
    _define(session, capture, "QLOCAL", parms["ADMINQ"], _PERSISTENT)
    for row in queues.values():
        if row["MESSAGE_FORMAT"] != COMPACT:
            _define(session, capture, "QLOCAL", row["SENDQ"], _PERSISTENT, _DEEP, *_length([row]))
    if any(row["MESSAGE_FORMAT"] == COMPACT for row in queues.values()):
        sides = session.both(writing=False)
        for route in [Route(name, *sides)] if name else maps.routes(*sides):
            _replication_queues(session, route.checked())


def _length(rows: Iterable[dict[str, int]]) -> list[str]:
    """MQ's default is 4 MB. The extra 4 KB is for the headers that a transmission queue adds."""
    size = max(row["MAX_MESSAGE_SIZE"] for row in rows) * 1024 + 4096
    return [f"MAXMSGL({min(size, 100 * 2**20)})"] if size > 4 * 2**20 else []


def _replication_queues(session: Session, route: Route) -> None:
    _, capture, apply = route
    length = _length(row for _, row in capture.heads(SENDQUEUES))
    by_id = ["INDXTYPE(MSGID)"] if apply.db.platform == "zos" else []  # Q Apply deletes messages by their id
    _define(session, apply, "QLOCAL", route.recvq, _PERSISTENT, _DEEP, *length, *by_id)
    _connect(session, capture, route.sendq, apply, route.recvq, length)
    _connect(session, apply, route.rows[1]["ADMINQ"], capture, capture.control.parms["ADMINQ"], [])
    models = {apply.row(TARGETS, *key)["MODELQ"] for key in apply.find(TARGETS, RECVQ=route.recvq)}
    for model in sorted({SPILL_MODEL, *models}):
        _define(
            session, apply, "QMODEL", model, "DEFTYPE(PERMDYN)", "DEFSOPT(SHARED)", "MSGDLVSQ(FIFO)", _DEEP, *length
        )


def _connect(session: Session, here: Schema, name: str, there: Schema, queue: str, length: Sequence[str]) -> None:
    """Make a name at one end lead to a local queue at the other."""
    manager = there.control.parms["QMGR"]
    if manager != here.control.parms["QMGR"]:
        remote = f"RNAME({quoted(queue)})", f"RQMNAME({quoted(manager)})", f"XMITQ({quoted(manager)})"
        _define(session, here, "QREMOTE", name, _PERSISTENT, *remote)
        _define(session, here, "QLOCAL", manager, "USAGE(XMITQ)", _PERSISTENT, _DEEP, *length)
    elif name != queue:
        _define(session, here, "QALIAS", name, _PERSISTENT, f"TARGET({quoted(queue)})")


def _define(session: Session, schema: Schema, kind: str, name: str, *attributes: str) -> None:
    manager = schema.control.parms["QMGR"]
    definition = " +\n  ".join([f"DEFINE {kind}({quoted(name)})", *attributes])
    known = session.mqsc.setdefault(manager, {})
    if known.get(name, definition).split()[1] != definition.split()[1]:
        raise msg.INVALID.error(subject=f"Queue {name} on {manager}", reason="the maps use it as two kinds of queue")
    known[name] = max(known.get(name, ""), definition, key=len)  # the one with a larger MAXMSGL
