"""Findings about flow: whether engines run, queues move and subscriptions are active."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from enum import StrEnum

from asnutil.control import progress
from asnutil.control.engines import AnyEngine, Engine
from asnutil.control.findings import Finding, Ignored, finding, remedies, wanted
from asnutil.control.letters import QueueState, State
from asnutil.control.maps import QueueMap, Subscription
from asnutil.control.model import ApplyHalf, CaptureHalf
from asnutil.control.questions import is_two_way, ways_back
from asnutil.control.sides import QAPP, QCAP
from asnutil.control.topology import Topology
from asnutil.db2.database import SqlError, meets_a_lock
from asnutil.db2.model import dotted
from asnutil.db2.times import shown, timestamp
from asnutil.messages import findings as msg
from asnutil.messages import status


class EngineStatus(StrEnum):
    RUNNING = "running"
    DOWN = "down"
    NOT_REPORTING = "running, not reporting"
    DOWN_OR_STUCK = "down or stuck"
    UNKNOWN = "unknown"


_SILENT = {
    EngineStatus.DOWN: status.DOWN,
    EngineStatus.NOT_REPORTING: status.NOT_REPORTING,
    EngineStatus.DOWN_OR_STUCK: status.DOWN_OR_STUCK,
}


class Resting:
    """What has no need to run: subscriptions on standby or left out, and the queues and engines that carry no other."""

    def __init__(self, topology: Topology, subscriptions: Sequence[Subscription], ignored: Ignored = ()) -> None:
        self._standby = {_identity(s) for s in subscriptions if on_standby(topology, s)}
        needed = {_identity(s) for s in wanted(subscriptions, ignored)} - self._standby
        self._in_use: dict[Engine, dict[str, bool]] = defaultdict(dict)
        for subscription in subscriptions:
            for engine, queue in subscription.queue_map.ends:
                queues = self._in_use[engine]
                queues[queue] = queues.get(queue, False) or _identity(subscription) in needed

    def subscription(self, subscription: Subscription) -> bool:
        return _identity(subscription) in self._standby

    def queue(self, engine: Engine, queue: str) -> bool:
        return self._in_use[engine].get(queue) is False

    def engine(self, engine: AnyEngine) -> bool:
        queues = self._in_use[engine]
        return not engine.queues or (bool(queues) and not any(queues.values()))


def _identity(subscription: Subscription) -> tuple[str, QueueMap]:
    return subscription.name, subscription.queue_map


def on_standby(topology: Topology, subscription: Subscription) -> bool:
    """Whether it is stopped, and not by an error, while the opposite direction flows."""
    capture, apply = subscription.capture, subscription.apply
    if not capture or not apply or not capture.state.stopped or is_two_way(subscription):
        return False
    if _failed(capture) or _failed(apply):
        return False
    return any(not progress.why_not_flowing(back) for back in ways_back(topology, subscription))


def _failed(half: CaptureHalf | ApplyHalf) -> bool:
    return half.state != State.ACTIVE and half.state_info.endswith("E")


# Engines


def status_of(engine: Engine, silence: float | None = None) -> EngineStatus:
    pulse = progress.pulse(engine, silence=silence)
    if pulse.silence:
        return engine.once(_by_lock, engine)
    return EngineStatus.UNKNOWN if pulse.in_future else EngineStatus.RUNNING


def _by_lock(engine: Engine) -> EngineStatus:
    """A running engine locks its ENQ table, so our lock times out. A plain read may get past it on z/OS."""
    try:
        is_held = meets_a_lock(engine.db, f"LOCK TABLE {engine.control.name(engine.side.enq)} IN SHARE MODE")
    except SqlError:
        return EngineStatus.DOWN_OR_STUCK
    return EngineStatus.NOT_REPORTING if is_held else EngineStatus.DOWN


def about_engine(engine: AnyEngine, resting: Resting, silence: float | None = None) -> Iterator[Finding]:
    pulse = progress.pulse(engine, silence=silence)
    if pulse.fresh:
        return
    if resting.engine(engine):
        why = "its subscriptions are on standby or left out" if engine.queues else "it has no queues"
        yield finding(msg.NOT_NEEDED, engine, what=engine, why=why)
    elif pulse.in_future and pulse.row:
        reported = shown(pulse.row["MONITOR_TIME"])
        yield finding(status.CLOCK_BACK, engine, what=engine, time=reported, now=shown(engine.time.now))
    else:
        fields = {"engine": engine, "enq": engine.side.enq, "silence": pulse.silence}
        yield finding(_SILENT[status_of(engine, silence)], engine, **fields, start=remedies.start_engine(engine))


# Queues


def queue_name(engine: Engine, queue: str) -> str:
    return f"{'Send' if engine.side == QCAP else 'Receive'} queue {queue} of {engine.name}"


def about_unknown_end(queue_map: QueueMap) -> Iterator[Finding]:
    if queue_map.unknown:
        side = QAPP if queue_map.capture else QCAP
        yield finding(status.UNKNOWN_END, queue_map, link=queue_map, side=side.engine, reason=queue_map.unknown)


def about_queue(queue_map: QueueMap, resting: Resting, silence: float | None = None) -> Iterator[Finding]:
    yield from about_unknown_end(queue_map)
    for engine, queue in queue_map.ends:
        if not resting.queue(engine, queue):
            yield from _queue_end(engine, queue, silence)
    if not should_move(queue_map, resting, silence):
        return
    if queue_map.apply and (said := progress.open_gap(queue_map.apply, queue_map.recvq)):
        yield finding(msg.GAP, queue_map, queue=queue_map, time=shown(said), restart=remedies.resend(queue_map))
    else:
        yield from _channel(queue_map)


def should_move(queue_map: QueueMap, resting: Resting, silence: float | None = None) -> bool:
    """Whether it is in use, and nothing at its ends would explain a standstill."""
    return all(
        engine.queues[queue].state == QueueState.ACTIVE
        and not resting.queue(engine, queue)
        and progress.pulse(engine, silence=silence).fresh
        and progress.pulse(engine, queue, silence).fresh
        for engine, queue in queue_map.ends
    )


def _queue_end(engine: AnyEngine, queue: str, silence: float | None) -> Iterator[Finding]:
    what, end = queue_name(engine, queue), engine.queues[queue]
    if end.state != QueueState.ACTIVE:
        yield finding(
            status.QUEUE_INACTIVE,
            what,
            what=what,
            state=end.state,
            time=shown(end.state_time),
            why=f", with {end.state_info}" if end.state_info else "",
            startq=remedies.start_queue(engine, queue),
        )
    elif progress.pulse(engine, silence=silence).fresh and (quiet := progress.pulse(engine, queue, silence).silence):
        yield finding(status.QUEUE_SILENT, what, what=what, silence=quiet, startq=remedies.start_queue(engine, queue))


def _channel(queue_map: QueueMap) -> Iterator[Finding]:
    moved, capture, send = progress.movement(queue_map), queue_map.capture, queue_map.send
    if not moved or not capture or not send:
        return
    if moved.stalled:
        remedy = f"Look at the channel. On queue manager {capture.queue_manager}: DISPLAY CHSTATUS(*)"
        if moved.waiting_at_target:
            remedy = f"Read Q Apply's log. After lost messages (ASN7551E): {remedies.resend(queue_map)}"
        if _has_just_started(queue_map, moved):
            remedy = f"It has just been started, so look again after the next monitor row. If it stays so:\n{remedy}"
        yield finding(msg.STALLED, queue_map, queue=queue_map, why=moved.stalled, remedy=remedy)
    elif not moved.proven:
        yield finding(msg.NO_HEARTBEAT, queue_map, queue=queue_map, map=send.map_name)


def _has_just_started(queue_map: QueueMap, moved: progress.Movement) -> bool:
    """Whether the monitor rows may still tell of the time when one of its ends was stopped."""
    started = ((engine, engine.queues[queue].state_time) for engine, queue in queue_map.ends)
    return any(at and engine.time.now - timestamp(at) < moved.allowed for engine, at in started)


# Subscriptions


def about_states(subscriptions: Iterable[Subscription], resting: Resting | None = None) -> Iterator[Finding]:
    """One for each that is not active. Without `resting`, none is taken to be on standby."""
    for subscription in subscriptions:
        queue_map = subscription.queue_map
        ends = ((queue_map.capture, subscription.capture), (queue_map.apply, subscription.apply))
        idle = [(engine, half) for engine, half in ends if engine and half and half.state != State.ACTIVE]
        if not idle:
            continue
        if resting and resting.subscription(subscription):
            yield finding(msg.STANDBY, subscription, subname=subscription, table=dotted(subscription.source))
        else:
            failed = [(engine, half) for engine, half in idle if _failed(half)]
            engine, half = (failed or idle)[0]
            yield _not_active(subscription, engine, half)


def _not_active(subscription: Subscription, engine: Engine, half: CaptureHalf | ApplyHalf) -> Finding:
    start = remedies.signal("CAPSTART", subscription)
    fields = {"state": f"{subscription} ({f'{half.state} {half.state_info}'.rstrip()})", "engine": engine}
    if _failed(half):
        return finding(msg.STOPPED_BY_ERROR, subscription, **fields, time=shown(half.state_time), start=start)
    if half.state.stopped and _long_active_at_source(subscription):
        stop = remedies.signal("CAPSTOP", subscription)
        return finding(msg.HALVES_DISAGREE, subscription, **fields, stop=stop, start=start)
    if half.state == State.NEW:
        why, remedy = "has never been started", f"It starts with Q Capture, or at once by: {start}"
    elif half.state == State.INACTIVE:
        why, remedy = "was stopped on request, or never started", f"Start it: {start}"
    elif subscription.apply and subscription.apply.state == State.AWAITING_LOAD:
        done = remedies.signal("LOADDONE", subscription)
        load = remedies.for_subscription("asnqload", subscription)
        why, remedy = "waits for a manual load", f"Load it: {load} RUNNOW=Y\nOr, after a load of your own: {done}"
    else:
        why, remedy = "is loading or spilling", ""
    return finding(status.SUBSCRIPTIONS_INACTIVE, subscription, **fields, why=why, remedy=remedy)


def _long_active_at_source(subscription: Subscription) -> bool:
    """Whether Q Apply has got past the message that started it, and so should know of that."""
    queue_map, half = subscription.queue_map, subscription.capture
    if not queue_map.apply or not half or half.state != State.ACTIVE or not half.state_time:
        return False
    received = progress.pulse(queue_map.apply, queue_map.recvq).row
    if not received:
        return False
    return timestamp(received["OLDEST_TRANS"]) > timestamp(half.state_time) + queue_map.apply.monitor_interval
