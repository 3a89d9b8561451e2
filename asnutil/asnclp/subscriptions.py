"""Q subscriptions in one direction, and publications."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count
from sys import intern

from asnutil.asnclp import conditions, maps, tables
from asnutil.asnclp.changes import STOPPED
from asnutil.asnclp.maps import Route, require
from asnutil.asnclp.partitions import refuse_partitions
from asnutil.asnclp.picture import (
    SENDQUEUES,
    SRC_COLS,
    SUBS,
    TARGETS,
    TRG_COLS,
    Packed,
    Schema,
    like,
    records,
    require_columns,
)
from asnutil.asnclp.reader import Command
from asnutil.asnclp.session import Session
from asnutil.asnclp.tables import LOGMARKER, Shape
from asnutil.control.model import CAPSTART
from asnutil.db2.database import Record
from asnutil.db2.model import Key, Table
from asnutil.messages import AsnError
from asnutil.messages import asnclp as msg

USER_TABLE = 1
SPILL_MODEL = "IBMQREP.SPILL.MODELQ"
_BOTH = {
    "SUBTYPE": "U",
    "HAS_LOADPHASE": "I",
    "SOURCE_NODE": 0,
    "TARGET_NODE": 0,
    **dict.fromkeys(("SUBGROUP", "SEARCH_CONDITION", "DESCRIPTION", "SUB_ID", "STATE_INFO")),
}
_SUB: Record = {
    **_BOTH,
    "STATE": "N",
    "BEFORE_VALUES": "N",
    "CHANGED_COLS_ONLY": "Y",
    "CAPTURE_LOAD": "W",
    **dict.fromkeys(("ALL_CHANGED_ROWS", "SUPPRESS_DELETES", "REPL_ADDCOL", "IGNTRIG", "IGNCASDEL", "IGNSETNULL"), "N"),
    **dict.fromkeys(("CHANGE_CONDITION", "TOPIC")),
}
_TARGET = {
    **_BOTH,
    "CONFLICT_RULE": "K",
    "CONFLICT_ACTION": "I",
    "ERROR_ACTION": "Q",
    "LOAD_TYPE": 0,
    "MODELQ": SPILL_MODEL,
    "SOURCE_TYPE": "D",
    "OKSQLSTATES": None,
}
_SOURCE_COLUMNS = ("SRC_COLNAME", "IS_KEY", "COL_OPTIONS_FLAG")
_TARGET_COLUMNS = ("SOURCE_COLNAME", "TARGET_COLNAME", "MAPPING_TYPE", "TARGET_COLNO", "IS_KEY", "BEF_TARG_COLNAME")


class Names:
    """Names for the subscriptions of one command that are given none: the table's, and four digits."""

    def __init__(self) -> None:
        self._numbers: dict[str, Iterator[int]] = defaultdict(lambda: count(1))

    def choose(self, item: Command, source: Table, same: Sequence[str], capture: Schema, route: Route | None) -> str:
        """`same` names those that already do this very job."""
        name: str = item.get("name") or next(iter(same), "")
        if same and name not in same:
            tables.refuse(source, f"{same[0]} already sends it there, so {name} would send each change twice")
        stem = "_".join(source.name.replace(";", " ").split())
        while not name:
            name = f"{stem}{next(self._numbers[stem]):04}"
            name = "" if capture.row(SUBS, name) or (route and route.apply.row(TARGETS, name, route.recvq)) else name
        return name


def named(end: str, key: Key) -> Record:
    return {f"{end}_OWNER": key[0], f"{end}_NAME": key[1]}


def table_of(row: Record, end: str) -> Key:
    return row[f"{end}_OWNER"], row[f"{end}_NAME"]


def _sent_values(target: Record) -> Record:
    """What Q Capture must send for Q Apply to find and settle conflicts in this way."""
    rule, action = target["CONFLICT_RULE"], target["CONFLICT_ACTION"]
    return {
        # IBM's own repair of bidirectional subscriptions sets this under every rule.
        "BEFORE_VALUES": "Y" if rule != "K" or target["SUBTYPE"] == "B" else "N",
        "CHANGED_COLS_ONLY": "N" if rule == "A" or action == "F" else "Y",
    }


def _flags(key_position: int, before_values: str, others: str = "N" * 9) -> str:
    """The first flag asks for the column's old value."""
    return intern(("Y" if key_position else before_values) + others)


def _source_columns(shape: Shape, before_values: str) -> Packed:
    positions = dict.fromkeys(shape.columns, 0) | {column: position for position, column in enumerate(shape.key, 1)}
    return Packed(_SOURCE_COLUMNS, [(name, at, _flags(at, before_values)) for name, at in positions.items()])


def _target_columns(shape: Shape, target: Table) -> Packed:
    numbers = {name: number for number, name in enumerate(target.columns)}
    pairs = [(here, there, "R") for here, there in shape.columns.items()]
    if shape.logmarker:  # filled from the log, like the auditing columns of a CCD table
        pairs.append((LOGMARKER.name, LOGMARKER.name, "C"))
    rows = [(here, there, kind, numbers[there], "Y" if here in shape.key else "N", None) for here, there, kind in pairs]
    return Packed(_TARGET_COLUMNS, rows)


def _check_start(capture: Schema, name: str, state: str) -> None:
    """Nothing that is left from earlier may start a subscription that is meant to wait, or act on a new one."""
    old = capture.row(SUBS, name)
    if old.get("STATE") == "N" and state == "I":
        reason = "it is in state N, so it starts by itself; for START AUTOMATICALLY NO, DROP it first"
        raise msg.INVALID.error(subject=f"Subscription {name}", reason=reason)
    for signal in () if old else capture.pending(name):
        if (signal.subtype, state) != (CAPSTART, "N"):
            raise msg.SIGNAL_WAITS.error(signal=signal.subtype, name=name, schema=capture)


def _define_source(capture: Schema, name: str, shape: Shape, values: Record, place: str) -> None:
    source = shape.source.schema, shape.source.name
    row = _SUB | capture.own(SUBS, values) | named("SOURCE", source)
    _check_start(capture, name, row["STATE"])
    capture.define(SUBS, (name,), row, place)
    capture.define(SRC_COLS, (name,), _source_columns(shape, row["BEFORE_VALUES"]), place)
    tables.capture_changes(capture, source)


def subscribe(route: Route, name: str, shape: Shape, target: Table, options: Record, place: str) -> None:
    capture, apply, source = route.capture, route.apply, shape.source
    ends = named("SOURCE", (source.schema, source.name)) | named("TARGET", (target.schema, target.name))
    options = {**options, **ends, "TARGET_TYPE": USER_TABLE}
    row = _TARGET | apply.own(TARGETS, options) | maps.far_end("SOURCE", capture) | {"STATE": "I"}
    far = {"SENDQ": route.sendq, **maps.far_end("TARGET", apply), "APPLY_SCHEMA": apply.control.schema}
    _define_source(capture, name, shape, options | far | _sent_values(row), place)
    apply.define(TARGETS, (name, route.recvq), row, place)
    apply.define(TRG_COLS, (name, route.recvq), _target_columns(shape, target), place)


def same_job(route: Route, source: Table, target: Key) -> list[str]:
    ends = named("SOURCE", (source.schema, source.name)) | named("TARGET", target)
    found = route.capture.find(SUBS, SENDQ=route.sendq, **ends) + route.apply.find(TARGETS, RECVQ=route.recvq, **ends)
    return [key[0] for key in found]


def _map_name(command: Command, item: Command, keyword: str) -> str:
    if name := item.get("map") or command.get("map"):
        return str(name)
    raise msg.INVALID.error(subject=command.words, reason=f"name the queue map with USING {keyword}")


def _each_source(session: Session, capture: Schema, command: Command) -> list[tuple[Command, Table]]:
    items = command.each("item")
    capture.server.load(session.qualified(capture.server, item.get("table")) for item in items if item.has("table"))
    found = []
    for item in items:
        with session.attempt(item.place):
            found += [(item, source) for source in tables.sources(session, capture, item)]
    return found


def create_qsub(session: Session, command: Command) -> None:
    capture, apply = session.both()
    names, jobs, one_database = Names(), [], capture.server.same_as(apply.server)
    for item, source in _each_source(session, capture, command):
        with session.attempt(item.place):
            route = Route(_map_name(command, item, "REPLQMAP"), capture, apply).checked()
            # Within one database, a pattern would find the targets of its own first run.
            own = named("TARGET", (source.schema, source.name))
            if item.has("table") or not one_database or not apply.find(TARGETS, RECVQ=route.recvq, **own):
                jobs.append((item, route, source, tables.target_key(session, apply, item, source)))
    apply.server.load(key for *_, key in jobs)
    for item, route, source, key in jobs:
        with session.attempt(item.place):
            if one_database and key == (source.schema, source.name):
                tables.refuse(source, "it would be its own target")
            if item.has("srcparts"):
                refuse_partitions(route, source, apply.server.table(key), item.columns)
            conditions.check(session, capture.server, source, item.columns)
            name = names.choose(item, source, same_job(route, source, key), capture, route)
            shape, target = _target(session, route, name, tables.shape(source, item), key, item)
            _check_load(route, name, target, item.columns)
            if shape.logmarker and (name, route.recvq) not in apply.before(TARGETS):
                session.say(msg.LOGMARKER_ROW())
            subscribe(route, name, shape, target, item.columns, item.place)


def _check_load(route: Route, name: str, target: Table, options: Record) -> None:
    users = route.apply.find(TARGETS, **named("TARGET", (target.schema, target.name)))
    is_new = (name, route.recvq) not in route.apply.before(TARGETS) and (name, route.recvq) not in users
    if users and is_new and (_BOTH | options)["HAS_LOADPHASE"] == "I":
        tables.refuse(
            target, f"{users[0][0]} fills it too, and a load would delete its rows; give HAS LOAD PHASE N or E"
        )


def _target(session: Session, route: Route, name: str, shape: Shape, key: Key, item: Command) -> tuple[Shape, Table]:
    apply = route.apply
    if not item.has("exist") and not apply.server.table(key):
        shape = tables.keyed(session, shape)
        return shape, tables.create_target(apply, shape, tables.designed(shape, key), item)
    target = tables.existing(apply, key)
    if not item.has("exist"):
        defined = (records(rows.get((name, route.recvq))) for rows in (apply.before(TARGETS), apply.now(TARGETS)))
        ours = any(table_of(row, "TARGET") == key for rows in defined for row in rows)
        if not ours and not _left_by_a_failed_run(apply, target, tables.designed(shape, key)):
            raise _taken(apply, target, shape.source)
        shape = tables.keyed(session, shape)  # the key that a new table would get
    tables.check_target(session, shape, target)
    shape = tables.keyed(session, shape, target)
    tables.check_storage(target, [shape.columns[column] for column in shape.key], item)
    return shape, target


def _taken(apply: Schema, target: Table, source: Table) -> AsnError:
    key = target.schema, target.name
    for user in apply.find(TARGETS, **named("TARGET", key)):
        other = table_of(apply.row(TARGETS, *user), "SOURCE")
        remedy = "Say TARGET TABLE OWNER SAME AS SOURCE, or name" if other[0] != source.schema else "Name"
        return msg.SHARED_TARGET.error(
            first=".".join(other), name=user[0], second=source, table=target, db=apply.db.name, remedy=remedy
        )
    there = "made by an earlier command" if key in apply.server.planned else "already"
    return msg.TARGET_EXISTS.error(table=target, there=there, db=apply.db.name)


def _left_by_a_failed_run(apply: Schema, found: Table, designed: Table) -> bool:
    """A table is taken over without EXIST only if a load could destroy nothing in it."""
    key = found.schema, found.name
    if key in apply.server.planned or apply.find(TARGETS, **named("TARGET", key)):
        return False
    same = [column[:3] for column in found.columns.values()] == [column[:3] for column in designed.columns.values()]
    return same and not tables.has_rows(apply.db, found)


def _alter_source(session: Session, capture: Schema, name: str, options: Record) -> None:
    old = capture.row(SUBS, name)
    if options.keys() & {"SEARCH_CONDITION", "CHANGE_CONDITION"}:
        conditions.check(session, capture.server, tables.existing(capture, table_of(old, "SOURCE")), options)
    capture.update(SUBS, (name,), capture.own(SUBS, options))
    before_values = capture.row(SUBS, name)["BEFORE_VALUES"]
    if before_values != old["BEFORE_VALUES"] and (rows := records(capture.now(SRC_COLS).get((name,)))):
        for row in rows:
            row["COL_OPTIONS_FLAG"] = _flags(row["IS_KEY"], before_values, row["COL_OPTIONS_FLAG"][1:])
        capture.put(SRC_COLS, (name,), Packed(tuple(rows[0]), [tuple(row.values()) for row in rows]))


def alter(session: Session, route: Route, name: str, options: Record) -> None:
    target = require(route.apply, TARGETS, name, route.recvq)
    require_columns(options, (route.capture, SUBS), (route.apply, TARGETS))
    whole_table = target["TARGET_TYPE"] == USER_TABLE and target.get("HAS_PARTS") != "Y"
    if not whole_table and options.keys() & {"CONFLICT_RULE", "CONFLICT_ACTION", "HAS_LOADPHASE", "SEARCH_CONDITION"}:
        reason = "conflict options, the load phase and the search condition are changed only for whole user tables"
        raise msg.INVALID.error(subject=f"Subscription {name}", reason=reason)
    if options.keys() & {"CONFLICT_RULE", "CONFLICT_ACTION"}:
        options = options | _sent_values(target | options)
    _alter_source(session, route.capture, name, options)
    route.apply.update(TARGETS, (name, route.recvq), route.apply.own(TARGETS, options))


def _check_kind(name: str, row: Record, sendq: str = "") -> None:
    if row.get("SUBTYPE", "U") != "U":
        raise msg.INVALID.error(subject=f"Subscription {name}", reason=f"it has SUBTYPE {row['SUBTYPE']}, not U")
    if sendq and row.get("SENDQ", sendq) != sendq:
        raise msg.INVALID.error(
            subject=f"Subscription {name}", reason=f"its send queue {row['SENDQ']} is another map's"
        )


def alter_qsub(session: Session, command: Command) -> None:
    route, name = Route(command.get("map"), *session.both()).checked(), command.get("name")
    _check_kind(name, require(route.capture, SUBS, name), route.sendq)
    alter(session, route, name, command.columns)


def drop(capture: Schema, name: str, route: Route | None = None) -> None:
    # Q Apply's state follows Q Capture's only when it has applied what was still on the queue.
    halves = [(capture, capture.row(SUBS, name))]
    halves += [(route.apply, route.apply.row(TARGETS, name, route.recvq))] if route else []
    for schema, row in halves:
        if row and row["STATE"] not in STOPPED:
            raise msg.STILL_ACTIVE.error(name=name, state=row["STATE"], schema=schema)
        if row.get("HAS_PARTS") == "Y":
            reason = "the rows of its partitions would stay, so drop it with IBM's program"
            raise msg.INVALID.error(subject=f"Subscription {name}", reason=reason)
    if waiting := capture.pending(name):
        raise msg.SIGNAL_WAITS.error(signal=waiting[0].subtype, name=name, schema=capture)
    # This script's own signals were for the definition that goes.
    capture.signals.pop(name, None)
    capture.signal_scripts.pop(name, None)
    for kind in (SUBS, SRC_COLS):
        capture.remove(kind, (name,))
    if route:
        for kind in (TARGETS, TRG_COLS):
            route.apply.remove(kind, (name, route.recvq))


def members(route: Route, **values: object) -> list[str]:
    """The subscriptions that either side has."""
    found = route.capture.find(SUBS, SENDQ=route.sendq, **values) + route.apply.find(
        TARGETS, RECVQ=route.recvq, **values
    )
    return sorted({key[0] for key in found})


def drop_qsub(session: Session, command: Command) -> None:
    capture, apply = session.both()
    for item in command.each("item") or [command]:
        with session.attempt(item.place):
            name, map_name, pattern = item.get("name"), item.get("map") or command.get("map"), command.get("like")
            routes = [Route(map_name, capture, apply).checked(whole=False)] if map_name else maps.routes(capture, apply)
            if name:
                sub = capture.row(SUBS, name)
                found = [
                    (r, name) for r in routes if (sub["SENDQ"] == r.sendq if sub else apply.row(TARGETS, name, r.recvq))
                ]
                _check_kind(name, sub, "" if found else "another")
            else:
                matches = like("%" if pattern is None else pattern).fullmatch
                found = [(route, name) for route in routes for name in members(route, SUBTYPE="U") if matches(name)]
            if not found:
                session.say(
                    msg.NOTHING_TO_DROP(schema=capture, what=f"subscription {name or pattern or 'on this map'}")
                )
            for route, name in found:
                with session.attempt():
                    drop(capture, name, route)


def publications(capture: Schema) -> list[str]:
    queues = [row["SENDQ"] for _, row in capture.heads(SENDQUEUES) if row["MESSAGE_FORMAT"] != maps.COMPACT]
    return sorted(name for queue in queues for (name,) in capture.find(SUBS, SENDQ=queue))


def require_kind(capture: Schema, name: str, publication: bool) -> Record:
    row = require(capture, SUBS, name)
    if bool(row.get("TARGET_NAME")) == publication:
        kinds = ("a Q subscription", "a publication")
        raise msg.INVALID.error(subject=name, reason=f"it is {kinds[not publication]}, not {kinds[publication]}")
    return row


def create_pub(session: Session, command: Command) -> None:
    capture, names = session.capture(), Names()
    for item, source in _each_source(session, capture, command):
        with session.attempt(item.place):
            sendq = maps.publishing_queue(capture, _map_name(command, item, "PUBQMAP"))["SENDQ"]
            # One table may be published twice, under names that are given.
            same = [] if item.has("name") else capture.find(SUBS, SENDQ=sendq, **named("SOURCE", source[:2]))
            name = names.choose(item, source, [key[0] for key in same], capture, None)
            conditions.check(session, capture.server, source, item.columns)
            shape = tables.keyed(session, tables.shape(source, item))
            no_target = dict.fromkeys(("TARGET_SERVER", "TARGET_OWNER", "TARGET_NAME", "TARGET_TYPE", "APPLY_SCHEMA"))
            values = {"SENDQ": sendq, "HAS_LOADPHASE": "N", **no_target, **item.columns}
            _define_source(capture, name, shape, values, item.place)


def alter_pub(session: Session, command: Command) -> None:
    capture, name = session.capture(), command.get("name")
    source = table_of(require_kind(capture, name, publication=True), "SOURCE")
    if source != session.qualified(capture.server, command.get("table")):
        raise msg.INVALID.error(subject=f"Publication {name}", reason=f"its table is {'.'.join(source)}")
    require_columns(command.columns, (capture, SUBS))
    _alter_source(session, capture, name, command.columns)


def drop_pub(session: Session, command: Command) -> None:
    capture = session.capture()
    for name in [item.get("name") for item in command.each("item")] or publications(capture):
        with session.attempt():
            if capture.row(SUBS, name):
                require_kind(capture, name, publication=True)
                drop(capture, name)
            else:
                session.say(msg.NOTHING_TO_DROP(schema=capture, what=f"publication {name}"))
