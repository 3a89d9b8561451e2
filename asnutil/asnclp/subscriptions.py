"""Q subscriptions in one direction."""

from asnutil.asnclp import ccd, conditions, maps, sources
from asnutil.asnclp.partitions import refuse_partitions
from asnutil.asnclp.reader import Command
from asnutil.asnclp.schemas import CaptureSchema
from asnutil.asnclp.session import Link, Session
from asnutil.asnclp.sources import Item
from asnutil.control.letters import State, Subtype, TargetType
from asnutil.control.model import CAPSTART, ApplyHalf, CaptureHalf
from asnutil.db2.database import Record, same_server
from asnutil.db2.model import Table
from asnutil.definitions import halves, subscribing
from asnutil.definitions.routes import Route, routes
from asnutil.definitions.subscribing import Names
from asnutil.definitions.targets import WantedTarget
from asnutil.messages import AsnError
from asnutil.messages import asnclp as msg

_CONFLICT_OPTIONS = {"CONFLICT_RULE", "CONFLICT_ACTION"}
_ONLY_FOR_WHOLE_TABLES = {*_CONFLICT_OPTIONS, "HAS_LOADPHASE", "SEARCH_CONDITION"}


def invalid(name: str, reason: str) -> AsnError:
    return msg.INVALID.error(subject=f"Subscription {name}", reason=reason)


def map_name(command: Command, item: Command, keyword: str) -> str:
    if name := item.get("map") or command.get("map"):
        return str(name)
    raise msg.INVALID.error(subject=command.words, reason=f"name the queue map with USING {keyword}")


def check_start(capture: CaptureSchema, name: str, values: Record) -> None:
    """Nothing that is left from earlier may start a subscription that is meant to wait, or act on a new one."""
    old, starts = capture.halves.get(name), values.get("STATE", State.NEW) == State.NEW
    if old and old.state == State.NEW and not starts:
        raise invalid(name, "it is in state N, so it starts by itself; for START AUTOMATICALLY NO, DROP it first")
    for signal in () if old else capture.signals.waiting(name):
        if not (starts and signal.subtype == CAPSTART):
            raise msg.SIGNAL_WAITS.error(signal=signal.subtype, name=name, schema=capture)


def create_qsub(session: Session, command: Command) -> None:
    link, names = session.both(), Names()
    work = []
    for item in sources.items(session, link.capture, command):
        with session.attempt(item.clauses.place):
            route = Route(map_name(command, item.clauses, "REPLQMAP"), *link).checked()
            item = item._replace(tables=[table for table in item.tables if not _is_own_target(item, route, table)])
            work.append((item, route, [sources.target(session, link.apply, item.clauses, t) for t in item.tables]))
    link.apply.catalog.load(target.key for _, _, targets in work for target in targets)
    for item, route, targets in work:
        for source, target in zip(item.tables, targets, strict=True):
            with item.attempt(session, source):
                values = ccd.values(route, item.clauses)
                _check_item(session, route, item.clauses, source, target, values)
                name = names.subscription(route, source, target.key, item.clauses.get("name") or "")
                check_start(link.capture, name, values)
                subscribing.subscribe(route, name, sources.shape(session, item, source), target, values, session.say)
        item.report_the_rest(session)


def _is_own_target(item: Item, route: Route, table: Table) -> bool:
    """Within one database, a pattern would find the targets of its own first run."""
    in_one_database = item.is_pattern and same_server(route.capture.db, route.apply.db)
    return in_one_database and bool(route.apply.halves.find(recvq=route.recvq, target=table.key))


def _check_item(
    session: Session, route: Route, item: Command, source: Table, target: WantedTarget, values: Record
) -> None:
    if item.has("srcparts"):
        refuse_partitions(route, source, route.apply.catalog.table(target.key), values)
    conditions.check(session, route.capture.db, source, values)


def alter_source(session: Session, capture: CaptureSchema, name: str, values: Record) -> None:
    old = capture.halves.require(name)
    if values.keys() & {"SEARCH_CONDITION", "CHANGE_CONDITION"}:
        conditions.check(session, capture.db, capture.catalog.existing(old.source), values)
    new = capture.halves.with_values(old, values)
    capture.put(capture.halves, new if new.before_values == old.before_values else halves.with_before_values(new))


def alter(session: Session, link: Link, route: Route, name: str, values: Record) -> None:
    old = link.apply.halves.require(name, route.recvq)
    maps.require_columns(values, link.capture.halves, link.apply.halves)
    is_whole_table = old.target_type == TargetType.USER_TABLE and not _has_partitions(old)
    if not is_whole_table and values.keys() & _ONLY_FOR_WHOLE_TABLES:
        reason = "conflict options, the load phase and the search condition are changed only for whole user tables"
        raise invalid(name, reason)
    new = link.apply.halves.with_values(old, values)
    sent = halves.sent_values(new) if values.keys() & _CONFLICT_OPTIONS else {}
    alter_source(session, link.capture, name, values | sent)
    link.apply.put(link.apply.halves, new)


def _has_partitions(half: CaptureHalf | ApplyHalf) -> bool:
    return half.options.get("HAS_PARTS") == "Y"


def _check_kind(half: CaptureHalf, *, is_on_the_map: bool) -> None:
    if half.subtype != Subtype.UNIDIRECTIONAL:
        raise invalid(half.name, f"it has SUBTYPE {half.subtype}, not U")
    if not is_on_the_map:
        raise invalid(half.name, f"its send queue {half.sendq} is another map's")


def alter_qsub(session: Session, command: Command) -> None:
    link = session.both()
    route = Route(command.get("map"), *link).checked()
    half = link.capture.halves.require(command.get("name"))
    _check_kind(half, is_on_the_map=half.sendq == route.sendq)
    alter(session, link, route, half.name, command.columns)


def check_stopped(half: CaptureHalf | ApplyHalf, schema: object) -> None:
    if not half.state.stopped:
        raise msg.STILL_ACTIVE.error(name=half.name, state=half.state, schema=schema)


def drop_source(capture: CaptureSchema, name: str) -> None:
    if half := capture.halves.get(name):
        check_stopped(half, capture)
    if waiting := capture.signals.waiting(name):
        raise msg.SIGNAL_WAITS.error(signal=waiting[0].subtype, name=name, schema=capture)
    capture.signals.forget(name)  # this script's own signals were for the definition that goes
    capture.remove(capture.halves, name)


def drop(link: Link, route: Route, name: str) -> None:
    if sent := link.capture.halves.get(name):
        check_stopped(sent, link.capture)
    if received := link.apply.halves.get(name, route.recvq):
        # Q Apply's state follows Q Capture's only when it has applied what was still on the queue.
        check_stopped(received, link.apply)
        if _has_partitions(received):
            raise invalid(name, "the rows of its partitions would stay, so drop it with IBM's program")
    drop_source(link.capture, name)
    link.apply.remove(link.apply.halves, name, route.recvq)


def drop_qsub(session: Session, command: Command) -> None:
    link, pattern = session.both(), command.get("like")
    for item in command.each("item") or [command]:
        with session.attempt(item.place):
            name, its_map = item.get("name"), item.get("map") or command.get("map")
            candidates = [Route(its_map, *link).checked(whole=False)] if its_map else routes(*link)
            found = _named(link, candidates, name) if name else _matching(candidates, pattern)
            if not found:
                what = f"subscription {name or pattern or 'on this map'}"
                session.say(msg.NOTHING_TO_DROP(schema=link.capture, what=what))
            for route, name in found:
                with session.attempt():
                    drop(link, route, name)


def _named(link: Link, candidates: list[Route], name: str) -> list[tuple[Route, str]]:
    half = link.capture.halves.get(name)
    if not half:
        return [(route, name) for route in candidates if link.apply.halves.get(name, route.recvq)]
    found = [(route, name) for route in candidates if route.sendq == half.sendq]
    _check_kind(half, is_on_the_map=bool(found))
    return found


def _matching(candidates: list[Route], pattern: str | None) -> list[tuple[Route, str]]:
    matches = sources.like("%" if pattern is None else pattern).fullmatch
    one_way = Subtype.UNIDIRECTIONAL
    return [(route, name) for route in candidates for name in route.members(subtype=one_way) if matches(name)]
