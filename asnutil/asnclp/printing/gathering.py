"""Which definitions a script is to hold: those of a schema, or the ways back of some."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from asnutil.control import questions
from asnutil.control.engines import QApply, QCapture
from asnutil.control.letters import LoadPhase, MappingType, TargetType
from asnutil.control.maps import QueueMap, Subscription
from asnutil.control.model import ApplyHalf, CaptureHalf, ColumnMapping
from asnutil.control.topology import Topology
from asnutil.db2.database import same_server
from asnutil.definitions import halves
from asnutil.messages import asnqdef as msg
from asnutil.messages import nearest

BACK = "_BACK"


class Omission(NamedTuple):
    """What the script does not make as it is."""

    subject: str
    reason: str
    left_out: bool = False  # the whole definition, and not only one of its values


class Gathered(NamedTuple):
    queue_maps: list[QueueMap]  # to be made
    singles: list[Subscription]  # one-way subscriptions and publications
    groups: list[list[Subscription]]  # for each table, all directions of a two-way definition
    gaps: list[Omission]


def definitions(topology: Topology, patterns: Sequence[str]) -> Gathered:
    """With patterns, only the queue maps of the subscriptions that they pick."""
    picked = questions.named(_at_home(topology), patterns)
    singles = [subscription for subscription in picked if not questions.is_two_way(subscription)]
    groups = _groups(topology, filter(questions.is_two_way, picked))
    queue_maps = [subscription.queue_map for group in (singles, *groups) for subscription in group]
    if not patterns:
        queue_maps += [queue_map for engine in topology.home() for queue_map in topology.queue_maps(engine)]
    return Gathered(list({str(queue_map): queue_map for queue_map in queue_maps}.values()), singles, groups, [])


def _identity(subscription: Subscription) -> tuple[str, str]:
    return str(subscription.queue_map), subscription.name


def _at_home(topology: Topology) -> list[Subscription]:
    """Once each, though both of its engines may be at home."""
    found = (subscription for engine in topology.home() for subscription in topology.subscriptions(engine))
    return list({_identity(subscription): subscription for subscription in found}.values())


def _groups(topology: Topology, members: Iterable[Subscription]) -> list[list[Subscription]]:
    groups, seen = [], set[tuple[str, str]]()
    for member in members:
        if _identity(member) not in seen:
            groups.append(_group_of(topology, member))
            seen.update(map(_identity, groups[-1]))
    return groups


def _group_of(topology: Topology, first: Subscription) -> list[Subscription]:
    """It is followed from table to table, since two peers also have directions that do not touch this schema."""
    half = first.capture or first.apply
    assert half
    found, waiting = {_identity(first): first}, [first]
    while waiting:
        member = waiting.pop()
        for engine, table in ((member.queue_map.capture, member.source), (member.queue_map.apply, member.target)):
            for other in questions.readers(topology, engine.db, table) if engine else ():
                if other.capture and other.capture.subgroup == half.subgroup and _identity(other) not in found:
                    found[_identity(other)] = other
                    waiting.append(other)
    return list(filter(questions.is_two_way, found.values()))


def ways_back(topology: Topology, patterns: Sequence[str], map_name: str) -> Gathered:
    """Over a queue map that is there, for the subscriptions that go against it."""
    everything = _at_home(topology)
    picked = questions.named(everything, patterns)
    back = _map_back(topology, picked, map_name)
    against = [forth for forth in picked if forth.name in patterns or _goes_against(forth.queue_map, back)]
    writers = Counter((other.queue_map.target_name, other.target) for other in everything)
    singles, gaps = [], []
    for forth in against:
        shares_its_target = writers[forth.queue_map.target_name, forth.target] > 1
        if reason := _why_no_way_back(forth, back, shares_its_target):
            gaps.append(Omission(f"The way back of {forth.name}", reason, left_out=True))
        else:
            singles.append(_turned(forth, back))
    return Gathered([], singles, [], gaps)


def _goes_against(forth: QueueMap, back: QueueMap) -> bool:
    if not (forth.capture and forth.apply and back.capture and back.apply):
        return not forth.publishes  # it may, so it is named
    return same_server(forth.capture.db, back.apply.db) and same_server(forth.apply.db, back.capture.db)


def _map_back(topology: Topology, forths: Sequence[Subscription], name: str) -> QueueMap:
    ahead = sorted({subscription.queue_map for subscription in forths}, key=str)
    fitting: dict[str, set[QueueMap]] = defaultdict(set)
    for forth in ahead:
        for back in _maps_against(topology, forth):
            assert back.send
            fitting[back.send.map_name].add(back)
    if len(fitting.get(name, ())) != 1:
        hints = (f" One end of {forth} is not known: {forth.unknown}" for forth in ahead if forth.unknown)
        raise msg.NO_MAP_BACK.error(name=name, hint=next(hints, nearest(name, fitting)))
    return fitting[name].pop()


def _maps_against(topology: Topology, forth: QueueMap) -> Iterator[QueueMap]:
    """From any Q Capture on its target's server."""
    for engine in topology.engines_on(forth.apply.db) if forth.capture and forth.apply else ():
        if isinstance(engine, QCapture):
            yield from (back for back in topology.replicating(engine) if back.receive and _goes_against(forth, back))


def _why_no_way_back(forth: Subscription, back: QueueMap, shares_its_target: bool) -> str:
    if not (forth.capture and forth.apply):
        return why_not_whole(forth) or "it is a publication"
    reasons = {
        "the queue map does not lead from its target to its source": not _goes_against(forth.queue_map, back),
        "it already goes both ways": questions.is_two_way(forth),
        "its target is not a user table": forth.apply.target_type != TargetType.USER_TABLE,
        "several subscriptions fill its target, so each source would get the rows of all": shares_its_target,
        "it has an expression": any(c.mapping_type == MappingType.EXPRESSION for c in forth.apply.columns),
    }
    return next((reason for reason, holds in reasons.items() if holds), "")


def why_not_whole(subscription: Subscription) -> str:
    queue_map = subscription.queue_map
    if queue_map.unknown:
        return f"one end of its queue map is not known: {queue_map.unknown.rstrip('.')}"
    if not subscription.capture:
        return "Q Capture has no row for it"
    return "" if subscription.apply or queue_map.publishes else "Q Apply has no row for it"


def _turned(forth: Subscription, back: QueueMap) -> Subscription:
    """The same columns and key. No filter goes with it: whatever changes at the target has to reach the source."""
    assert forth.capture and forth.apply
    name, plain = forth.name + BACK, [c for c in forth.apply.columns if c.mapping_type == MappingType.COLUMN]
    at_target = {column.source: column.target for column in plain}
    sent = CaptureHalf(name, back.sendq, *forth.target, load_phase=LoadPhase.NONE)
    owner, table = forth.source
    sent = sent._replace(target_owner=owner, target_name=table, target_type=TargetType.USER_TABLE)
    key = [at_target[column] for column in forth.capture.key if column in at_target]
    sent = halves.with_source_columns(sent, at_target.values(), key)
    mappings = tuple(ColumnMapping(column.source, column.target, column.is_key) for column in plain)
    received = ApplyHalf(name, back.recvq, *forth.target, *forth.source, columns=mappings)
    return Subscription(name, back, sent, received)


def engines_of(queue_map: QueueMap) -> tuple[QCapture, QApply]:
    assert queue_map.capture and queue_map.apply
    return queue_map.capture, queue_map.apply
