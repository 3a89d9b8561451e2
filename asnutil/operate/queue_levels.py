"""The levels of a queue's two ends: the message format, the next handshake, and the functions that they allow."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from asnutil.control.engines import AnyEngine, Engine, QCapture
from asnutil.control.features import REDEFINING_KEYS, Feature, message_format, obstacle
from asnutil.control.findings import Finding, finding
from asnutil.control.levels import V1140, Level
from asnutil.control.maps import QueueMap
from asnutil.control.sides import QCAP
from asnutil.db2.sql import equals, update
from asnutil.messages import Message, some
from asnutil.messages import status as msg


class QueueLevels(NamedTuple):
    """None is null, or not known."""

    apply_level: Level | None  # as the send end holds it
    capture_level: Level | None  # as the receive end holds it
    format: Level | None


FUNCTIONS = (
    Feature("partition subscriptions", V1140, None),
    Feature("inline LOBs of any size", Level(1140, 100), Level(1140, 101)),
    REDEFINING_KEYS,
)


def _stored(engine: AnyEngine | None, queue: str) -> Level | None:
    """Code below 1140 ignores the column, so there it is only what a fall-back left."""
    if not engine or engine.levels.arch < V1140 or queue not in engine.queues:
        return None
    stored = engine.queues[queue].apply_level if isinstance(engine, QCapture) else engine.queues[queue].capture_level
    return engine.control.level({engine.side.queue_level: stored}, engine.side.queue_level)


def current(queue_map: QueueMap) -> QueueLevels:
    capture, sendq = queue_map.capture, queue_map.sendq
    sent = message_format(capture, sendq) if capture else None
    return QueueLevels(_stored(capture, sendq), _stored(queue_map.apply, queue_map.recvq), sent)


def settled(queue_map: QueueMap) -> QueueLevels | None:
    """After both engines have started. Only two at 1140 tell each other their levels."""
    if not queue_map.capture or not queue_map.apply:
        return current(queue_map) if queue_map.publishes else None
    capture, apply = queue_map.capture.levels.active, queue_map.apply.levels.active
    return QueueLevels(apply, capture, min(capture, apply)) if min(capture, apply) >= V1140 else current(queue_map)


def functions(queue_map: QueueMap) -> dict[str, bool | None]:
    """Whether each can be used now; None if that depends on an unknown end."""
    if queue_map.publishes:
        return {"message format E": bool(queue_map.capture and queue_map.capture.levels.active >= V1140)}
    usable = {f.name: False if obstacle(queue_map, f) else None if queue_map.unknown else True for f in FUNCTIONS}
    warns = queue_map.apply.control.has(queue_map.apply.side.parms, "WARNTXLATENCY") if queue_map.apply else None
    return {**usable, "WARNTXLATENCY": warns}


def about_queue(queue_map: QueueMap) -> Iterator[Finding]:
    capture, apply, now = queue_map.capture, queue_map.apply, current(queue_map)
    if not capture or not apply:
        return
    right = apply.levels.active
    if now.apply_level and now.format and now.format > right:
        sql = update(
            capture.control.name(capture.side.queues), {"APPLY_LEVEL": str(right)}, equals("SENDQ", queue_map.sendq)
        )
        yield finding(
            msg.APPLY_LEVEL_HIGH,
            queue_map,
            sendq=queue_map.sendq,
            capture=capture,
            level=now.apply_level,
            apply=apply,
            right=right,
            sql=sql,
        )
    elif (then := settled(queue_map)) and then != now:
        yield finding(msg.WILL_SETTLE, queue_map, link=queue_map, **then._asdict())
    if now.capture_level and now.capture_level >= V1140 > capture.levels.arch:
        yield finding(
            msg.CAPTURE_LEVEL_HIGH,
            queue_map,
            recvq=queue_map.recvq,
            apply=apply,
            level=now.capture_level,
            capture=capture,
            right=capture.levels.arch,
        )


def about_engine(engine: Engine, queue_maps: Sequence[QueueMap]) -> Iterator[Finding]:
    levels = engine.levels
    if levels.current and levels.tables and levels.current > levels.tables:
        yield finding(msg.ABOVE_TABLES, engine, engine=engine, current=levels.current, tables=levels.tables)
    if levels.tables and levels.possible and levels.tables > levels.possible:
        yield finding(msg.ABOVE_CODE, engine, engine=engine, tables=levels.tables, possible=levels.possible)
    if engine.side == QCAP:
        yield from _compatibility(engine, queue_maps)


def _compatibility(engine: Engine, queue_maps: Sequence[QueueMap]) -> Iterator[Finding]:
    levels = engine.levels
    if not levels.compatibility:
        return
    own = [queue_map for queue_map in queue_maps if queue_map.capture is engine and not queue_map.publishes]
    targets = [queue_map.apply for queue_map in own if queue_map.apply]
    lowest = min(targets, key=lambda apply: apply.levels.arch, default=None)
    if lowest and min(levels.compatibility, levels.arch) > lowest.levels.arch:
        yield finding(
            msg.COMPATIBILITY_HIGH,
            engine,
            engine=engine,
            level=levels.compatibility.arch,
            apply=lowest,
            right=lowest.levels.arch.arch,
        )


def upgrades(engines: Sequence[Engine], queue_maps: Sequence[QueueMap]) -> Iterator[tuple[Engine, Message]]:
    """What to upgrade, with the engine that holds most queues back first."""
    held: dict[Engine, list[QueueMap]] = {engine: [] for engine in engines}
    goals: dict[Engine, Level] = {}
    for queue_map in queue_maps:
        if queue_map.capture and queue_map.apply:
            low, high = sorted((queue_map.capture, queue_map.apply), key=lambda engine: engine.levels.active)
            if low.levels.active < high.levels.active:
                held[low].append(queue_map)
                goals[low] = max(high.levels.active, goals.get(low, V1140))
    for engine in sorted(engines, key=lambda engine: (-len(held[engine]), engine.levels.active)):
        if action := _next_step(engine, goals.get(engine)):
            queues = some(queue_map.sendq for queue_map in held[engine])
            why = f" It holds back {queues}." if queues else ""
            yield engine, msg.UPGRADE_NEXT(engine=engine, level=engine.levels.active, action=action, why=why)


def _next_step(engine: Engine, goal: Level | None) -> str:
    levels, upgrade = engine.levels, f"ASNCATM UPGRADE {engine.side.name}"
    if levels.arch.release < 1021:
        return "bring it to 1021 with IBM's migration jobs"
    if levels.arch < V1140:
        return f"install the 1140 code and run {upgrade} ACTIVATE=LATEST"
    installed = levels.possible or levels.tables
    if installed and installed > levels.active:
        return f"run {upgrade} ACTIVATE={installed}"
    return f"install maintenance for {goal} or above, then run {upgrade} ACTIVATE=LATEST" if goal else ""
