"""How far a receive queue is behind its source now, and whether it has passed a given time."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import NamedTuple

from asnutil.control import progress
from asnutil.control.engines import QApply, QCapture
from asnutil.control.maps import QueueMap
from asnutil.db2 import times
from asnutil.db2.database import Record
from asnutil.db2.times import SKEW, duration, shown, sql_time, stamp, timestamp, zone_name

USUAL_LAG = 60  # seconds


class Goal(NamedTuple):
    max_lag: float | None  # seconds; None for the usual limit
    after: datetime | None = None  # the source's local time: what was committed by then has to be applied
    offset: timedelta | None = None  # of OLDEST_TRANS from UTC; None if it is not known


class _Limits(NamedTuple):
    """A goal of which every part is known."""

    max_lag: float
    after: datetime | None
    offset: timedelta


class CatchUp(NamedTuple):
    obstacles: list[str]  # none if it has caught up
    lag: float | None = None
    point: str = ""  # OLDEST_TRANS
    depth: int | None = None
    hopeless: bool = False  # no wait would help


def goal_for(
    queue_map: QueueMap, max_lag: float | None, after: datetime | str | None, offset: timedelta | None
) -> Goal:
    """`after` is NOW or a local time of the source, and `offset` the user's word on the source's zone."""
    source = times.server_time(queue_map.capture.db) if queue_map.capture else None
    if isinstance(after, str):
        after = source.now if source else datetime.max
    return Goal(max_lag, after, source.offset if source and offset is None else offset)


def measure(queue_map: QueueMap, goal: Goal) -> CatchUp:
    """Reads the monitor rows and the clocks afresh, so it can be called again."""
    capture, apply = queue_map.capture, queue_map.apply
    if not apply:
        return CatchUp([f"its Q Apply is unknown: {queue_map.unknown}"], hopeless=True)
    if goal.offset is None or (goal.after and not capture):
        remedy = "AFTER= needs it: give PEERS=." if goal.after else "Give PEERS=, or its zone in TIMEZONE=."
        return CatchUp([f"its Q Capture is unknown: {queue_map.unknown} {remedy}"], hopeless=True)
    row = apply.newest_for(queue_map.recvq)
    if not row:
        return CatchUp(["it has never reported."])
    if row["OLDEST_TRANS"] < progress.NEVER:
        return CatchUp(["Q Apply has seen no transaction or heartbeat since it started."], depth=row["QDEPTH"])
    limit = _usual_limit(queue_map, apply, row) if goal.max_lag is None else goal.max_lag
    return _from_row(capture, apply, row, _Limits(limit, goal.after, goal.offset))


def _usual_limit(queue_map: QueueMap, apply: QApply, row: Record) -> float:
    """With nothing waiting, OLDEST_TRANS is as old as the last heartbeat and the last report make it."""
    capture, send = queue_map.capture, queue_map.send
    sent = capture.newest_for(queue_map.sendq) if capture else None
    if not send or not sent or sent.get("XMITQDEPTH") or row["QDEPTH"]:
        return USUAL_LAG
    idle = timedelta(milliseconds=send.heartbeat_interval or 0) + apply.monitor_interval + SKEW
    return max(USUAL_LAG, idle.total_seconds())


def _from_row(capture: QCapture | None, apply: QApply, row: Record, goal: _Limits) -> CatchUp:
    target = times.server_time(apply.db)
    source = times.server_time(capture.db) if capture else target  # commits carry the source's time
    depth, reported = row["QDEPTH"], shown(row["MONITOR_TIME"])
    point = f"{shown(row['OLDEST_TRANS'])} ({zone_name(goal.offset)})"
    age_of_row = target.now - timestamp(row["MONITOR_TIME"])
    by_clock = source.utc - (timestamp(row["OLDEST_TRANS"]) - goal.offset)
    if min(by_clock, age_of_row) < -SKEW:
        # After the clocks went back, waiting would make an old row pass for a fresh one.
        why = f"its monitor row of {reported}, with OLDEST_TRANS {point}, lies in the future."
        return CatchUp([f"{why} Check the clocks, or give TIMEZONE=."], None, point, depth, hopeless=True)

    # The last two need only the target's clock, so that a wrong idea of the source's zone cannot hide a lag.
    latency = timedelta(milliseconds=row["END2END_LATENCY" if row["TRANS_APPLIED"] else "HEARTBEAT_LATENCY"])
    lag = max(by_clock, age_of_row + progress.standing_for(apply, row), latency, timedelta())
    obstacles = []
    if lag.total_seconds() > goal.max_lag:
        behind = f"it is {duration(lag.total_seconds())} behind, above MAXLAG={goal.max_lag:g}"
        obstacles.append(f"{behind}, with {depth} messages waiting at {reported}.")
    if capture:
        obstacles += _unread(capture, goal, source.now - lag)
    return CatchUp(obstacles, round(lag.total_seconds(), 3), point, depth)


def _unread(capture: QCapture, goal: _Limits, reached: datetime) -> Iterator[str]:
    """A heartbeat moves OLDEST_TRANS to when it was sent, however far behind in the log Q Capture then was."""
    newest = capture.newest(capture.side.monitor)
    behind = progress.log_lag(newest) if newest else None
    if behind is None:
        yield f"{capture} has not reported reading its log."
    elif behind > goal.max_lag:
        yield f"{capture} is {duration(behind)} behind in its log, above MAXLAG={goal.max_lag:g}."
    if goal.after:
        # What it had read by this row is on the queue ahead of the message that Q Apply has reached.
        row = capture.newest(capture.side.monitor, f"MONITOR_TIME <= {sql_time(reached)}")
        if not row or min(progress.log_time(row), row["MONITOR_TIME"]) < stamp(goal.after):
            yield f"it has not been seen to pass {shown(goal.after)}."
