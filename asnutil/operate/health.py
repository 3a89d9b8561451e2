"""ASNQSTAT's HEALTH: every finding about an estate, and how its engines and queues stand."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from asnutil.control import progress
from asnutil.control.engines import AnyEngine, Engine, QCapture
from asnutil.control.findings import Finding, Ignored, catalogs, finding, flow, losses, sharing, thresholds, wanted
from asnutil.control.findings.constraints import about_constraints
from asnutil.control.findings.definitions import about_definitions
from asnutil.control.findings.flow import EngineStatus, Resting
from asnutil.control.findings.thresholds import Limits
from asnutil.control.maps import QueueMap, Subscription
from asnutil.control.questions import named
from asnutil.control.topology import Estate, Topology
from asnutil.db2.times import shown
from asnutil.messages import AsnError, Message
from asnutil.messages import findings as msg


class QueueEnd(NamedTuple):
    state: str
    reported: str
    depth: int | None
    latency: int | None  # ms; None if nothing was applied in the last interval


class Health(NamedTuple):
    statuses: dict[Engine, EngineStatus]
    ends: dict[tuple[Engine, str], QueueEnd]
    lags: dict[QueueMap, float]  # seconds, at Q Apply's last report
    subscriptions: list[Subscription]
    queue_maps: list[QueueMap]  # those that were judged
    findings: list[Finding]
    carriers: dict[Finding, QueueMap]  # of the findings about subscriptions
    failures: list[Message]  # what could not be read


def examine(
    topology: Topology, estate: Estate, limits: Limits, subnames: Sequence[str] = (), ignored: Ignored = ()
) -> Health:
    """With `subnames`, only those subscriptions, their queues and their engines."""
    health = Health(dict.fromkeys(estate.engines, EngineStatus.UNKNOWN), {}, {}, [], [], [], {}, [])
    every = _subscriptions(health, topology, estate)
    chosen = named(every, subnames)
    health.subscriptions.extend(chosen)
    carried: dict[QueueMap, list[Subscription]] = {} if subnames else {each: [] for each in estate.queue_maps}
    for subscription in chosen:
        carried.setdefault(subscription.queue_map, []).append(subscription)
    health.queue_maps.extend(carried)
    resting = Resting(topology, chosen, ignored)
    left_out = {each.name for each in every} - {each.name for each in wanted(chosen, ignored)}

    judged = _queues_by_engine([] if subnames else estate.engines, carried)
    for engine, queues in judged.items():
        with _attempt(health):
            health.ends.update({(engine, queue): _end(engine, queue) for queue in queues})
            health.statuses[engine] = flow.status_of(engine, limits.silence)
            health.findings.extend(_of_engine(engine, queues, resting, limits, left_out))
    with _attempt(health):
        catalogs.load(chosen)
    for queue_map, subscriptions in carried.items():
        with _attempt(health):
            _look_at_queue(health, queue_map, resting, limits)
        with _attempt(health):
            for each in _of_subscriptions(wanted(subscriptions, ignored), resting, limits, ignored):
                health.findings.append(each)
                health.carriers[each] = queue_map
    health.findings.extend(_of_neighbours(topology, judged))
    return health


def _subscriptions(health: Health, topology: Topology, estate: Estate) -> list[Subscription]:
    found: list[Subscription] = []
    for queue_map in estate.queue_maps:
        with _attempt(health):
            found += topology.carried_by(queue_map)
    for engine in estate.engines:
        with _attempt(health):
            without_a_map = [queue for queue in engine.names_by_queue if queue not in engine.queues]
            found += topology.subscriptions(engine, without_a_map)
    return found


def _queues_by_engine(engines: Iterable[AnyEngine], queue_maps: Iterable[QueueMap]) -> dict[AnyEngine, list[str]]:
    found: dict[AnyEngine, list[str]] = {engine: [] for engine in engines}
    for queue_map in queue_maps:
        for engine, queue in queue_map.ends:
            found.setdefault(engine, []).append(queue)
    return found


@contextmanager
def _attempt(health: Health) -> Iterator[None]:
    """One table that cannot be read does not hide the rest."""
    try:
        yield
    except AsnError as error:
        health.failures.extend(message for message in error.messages if message not in health.failures)


def _end(engine: AnyEngine, queue: str) -> QueueEnd:
    row = progress.pulse(engine, queue).row or {}
    return QueueEnd(
        state=str(engine.queues[queue].state),
        reported=shown(row["MONITOR_TIME"]) if row else "never reported",
        depth=row.get(engine.side.queue_depth),
        latency=row["END2END_LATENCY"] if row.get("TRANS_APPLIED") else None,
    )


def _of_engine(
    engine: AnyEngine, queues: list[str], resting: Resting, limits: Limits, left_out: set[str]
) -> Iterator[Finding]:
    yield from flow.about_engine(engine, resting, limits.silence)
    if resting.engine(engine):
        return
    in_use = [queue for queue in queues if not resting.queue(engine, queue)]
    if isinstance(engine, QCapture):
        yield from losses.about_oversize(engine, queues, limits.since(engine))
    else:
        yield from losses.about_exceptions(engine, queues, limits.since(engine), limits.exceptions, left_out)
    yield from thresholds.about_figures(engine, in_use, limits)


def _look_at_queue(health: Health, queue_map: QueueMap, resting: Resting, limits: Limits) -> None:
    health.findings.extend(flow.about_queue(queue_map, resting, limits.silence))
    if flow.should_move(queue_map, resting, limits.silence) and (moved := progress.movement(queue_map)):
        health.findings.extend(thresholds.about_lag(queue_map, limits))
        if moved.proven:
            health.lags[queue_map] = round(moved.lag.total_seconds(), 3)


def _of_subscriptions(
    subscriptions: list[Subscription], resting: Resting, limits: Limits, ignored: Ignored
) -> Iterator[Finding]:
    yield from about_definitions(subscriptions, ignored)
    yield from flow.about_states(subscriptions, resting)
    in_use = [subscription for subscription in subscriptions if not resting.subscription(subscription)]
    yield from losses.about_skipped(in_use)
    yield from losses.about_replaced(in_use)
    yield from losses.about_unreported(in_use, limits.hours)
    yield from about_constraints(in_use, ignored)


def _of_neighbours(topology: Topology, engines: Iterable[AnyEngine]) -> Iterator[Finding]:
    """Another schema on the same server may use one of our queues."""
    ours = list(engines)
    everyone = [*ours, *(neighbour for engine in ours for neighbour in topology.engines_on(engine.db))]
    claims = [claim for engine in ours if isinstance(engine, QCapture) for claim in sharing.claims(engine)]
    yield from sharing.about_shared_queues(everyone, claims)
    for name, reason in topology.unread.items():
        yield finding(msg.UNREAD_NEIGHBOUR, name, name=name, reason=reason)
