"""The functions that a level brings, and whether a queue's two ends and its messages are high enough for them."""

from typing import NamedTuple

from asnutil.control.engines import Engine, QCapture
from asnutil.control.levels import V1140, Level
from asnutil.control.maps import QueueMap
from asnutil.control.model import REDEFINE_KEY
from asnutil.db2.plan import count_is
from asnutil.db2.sql import equals


class Feature(NamedTuple):
    """It needs Q Capture, Q Apply and the messages between them at its level."""

    name: str
    zos: Level
    luw: Level | None  # None if LUW lacks it

    def level(self, engine: Engine) -> Level | None:
        return self.zos if engine.db.platform == "zos" else self.luw


REDEFINING_KEYS = Feature(REDEFINE_KEY, Level(1140, 103), Level(1140, 105))


def message_format(capture: QCapture, sendq: str) -> Level:
    """The level of the messages that it sends now."""
    levels, column = capture.levels, capture.side.queue_level
    # Code below 1140 ignores APPLY_LEVEL, so there it is only what a fall-back left.
    stored = capture.queues[sendq].apply_level if levels.arch >= V1140 else ""
    return min(levels.active, capture.control.level({column: stored}, column) or levels.compatibility or levels.arch)


def obstacle(queue_map: QueueMap, feature: Feature) -> str:
    """What keeps a feature from a queue, as far as its ends are known."""
    needed = []
    for engine in filter(None, (queue_map.capture, queue_map.apply)):
        level = feature.level(engine)
        if not level:
            return f"{engine} is not on z/OS"
        if engine.levels.active < level:
            return f"{engine} is at {engine.levels.active} and needs {level}"
        needed.append(level)
    if queue_map.capture and not queue_map.publishes:  # with no Q Apply, APPLY_LEVEL says nothing
        sent = message_format(queue_map.capture, queue_map.sendq)
        if sent < min(needed):
            return f"send queue {queue_map.sendq} uses message format {sent} and needs APPLY_LEVEL {min(needed)}"
    return ""


def same_levels(capture: QCapture, sendq: str) -> list[str]:
    """Conditions: the engine and the queue are still at the levels that were read."""
    control, side = capture.control, capture.side
    own = [
        equals(column, control.parms[column]) for column in ("ARCH_LEVEL", "CURRENT_LEVEL") if column in control.parms
    ]
    conditions = [count_is(control.name(side.parms), 1, *own)]
    if level := capture.queues[sendq].apply_level:
        conditions.append(
            count_is(control.name(side.queues), 1, equals(side.queue, sendq), equals(side.queue_level, level))
        )
    return conditions
