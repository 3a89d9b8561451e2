"""LIST, which shows the script's earlier commands too."""

from asnutil.asnclp.reader import Command
from asnutil.asnclp.session import Listing, Session
from asnutil.control.sides import QAPP, QCAP, Side
from asnutil.control.state import schemas_with
from asnutil.db2.database import Record
from asnutil.messages import asnclp as msg

_PUBS = "SUBNAME STATE SOURCE_OWNER SOURCE_NAME"
_QSUBS = f"{_PUBS} TARGET_OWNER TARGET_NAME SUBTYPE HAS_LOADPHASE"
_SEND = "PUBQMAPNAME STATE SENDQ ERROR_ACTION HEARTBEAT_INTERVAL MAX_MESSAGE_SIZE"
_LISTS = {
    ("qsubs", QCAP): f"{_QSUBS} SENDQ",
    ("qsubs", QAPP): f"{_QSUBS} RECVQ CONFLICT_ACTION ERROR_ACTION",
    ("pubs", QCAP): f"{_PUBS} SENDQ",
    ("replqmaps", QCAP): f"{_SEND} RECVQ APPLY_ALIAS APPLY_SCHEMA APPLY_LEVEL",
    ("replqmaps", QAPP): "REPQMAPNAME STATE RECVQ ADMINQ NUM_APPLY_AGENTS CAPTURE_ALIAS CAPTURE_SCHEMA",
    ("pubqmaps", QCAP): f"{_SEND} MESSAGE_FORMAT MSG_CONTENT_TYPE",
}
# What each list counts, and the script's word for its first column: several kinds share one column of names.
_TITLES = {
    "qsubs": ("Q subscription", "SUBNAME"),
    "pubs": ("publication", "PUBNAME"),
    "replqmaps": ("replication queue map", "REPLQMAP"),
    "pubqmaps": ("publishing queue map", "PUBQMAP"),
}


def list_definitions(session: Session, command: Command) -> None:
    what = command.kind.removeprefix("list_")
    side = _side(session, command, what)
    schema = session.schema(session.ends[side], writing=False)
    ends = [schema.queues.require(command.get("map"))] if command.has("map") else list(schema.queues)
    publishing = "pub" in what
    queues = {schema.queues.kind.queue_of(end) for end in ends if (side == QCAP and end.publishes) == publishing}
    records = schema.queues if what.endswith("maps") else schema.halves
    chosen = [record for record in records if records.kind.queue_of(record) in queues]
    if command.has("table"):
        key = session.qualified(schema.catalog, command.get("table"))
        chosen = [half for half in chosen if key == (half.source if side == QCAP else half.target)]
    (noun, heading), (first, *others) = _TITLES[what], _LISTS[what, side].split()
    rows = map(records.kind.layout.to_row, chosen)
    _show(session, noun, f"in {schema}", [{heading: row[first]} | {c: row.get(c) for c in others} for row in rows])


def _side(session: Session, command: Command, what: str) -> Side:
    only_target = not (command.has("capture") or session.ends[QCAP].alias) and (what, QAPP) in _LISTS
    side = QAPP if command.has("apply") or only_target else QCAP
    if command.has("capture") and command.has("apply"):
        raise msg.INVALID.error(subject=command.words, reason="give FOR QCAPTURE or FOR QAPPLY, not both")
    if (what, side) not in _LISTS or (command.has("table") and what.endswith("maps")):
        raise msg.INVALID.error(subject=command.words, reason="it does not take that FOR clause")
    return side


def list_schemas(session: Session, command: Command) -> None:
    [end] = session.named_ends(command)
    server = session.server_of(end)
    planned = {schema for schema, table in server.planned if table == end.side.parms}
    rows = []
    for name in sorted({*schemas_with(server.db, "*", [end.side]), *planned}):
        with session.attempt():
            control = session.schema(end._replace(schema=name), writing=False, required=False).control
            if control.has(end.side.parms):
                rows.append({"SCHEMA": name, "QMGR": control.parms.get("QMGR"), "LEVEL": str(control.levels.active)})
    _show(session, f"{end.side.engine} schema", f"on {server.db.name}", rows)


def _show(session: Session, noun: str, where: str, rows: list[Record]) -> None:
    session.listings.append(Listing(f"{noun}{'s' * (len(rows) != 1)} {where}", rows))
