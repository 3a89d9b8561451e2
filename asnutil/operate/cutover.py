"""Whether a receive queue has caught up with its source."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import NamedTuple

from asnutil.control.sides import QAPP, QCAP
from asnutil.db2.database import Record
from asnutil.db2.sql import equals
from asnutil.db2.times import SKEW, duration, server_time, shown, sql_time, stamp, timestamp, zone_name
from asnutil.messages import Message, some
from asnutil.messages import cutover as msg
from asnutil.operate import health
from asnutil.operate.topology import Engine, Link


class Goal(NamedTuple):
    max_lag: float  # seconds
    after: datetime | None = None  # the source's local time: what was committed by then has to be applied
    offset: timedelta | None = None  # of OLDEST_TRANS from UTC; None if it is not known


class Progress(NamedTuple):
    obstacles: list[str]  # none if it has caught up
    lag: float | None = None
    point: str = ""  # OLDEST_TRANS
    depth: int | None = None
    hopeless: bool = False  # no wait would help


def goal(link: Link, max_lag: float, after: datetime | str | None, offset: timedelta | None) -> Goal:
    """`after` is NOW or a local time of the source, and `offset` the user's word on the source's zone."""
    source = link.capture.clock if link.capture else None
    if isinstance(after, str):
        after = source.now if source else datetime.max
    return Goal(max_lag, after, source.offset if source and offset is None else offset)


def progress(link: Link, goal: Goal) -> Progress:
    """Reads the rows afresh, so it can be called again."""
    capture, apply, offset = link.capture, link.apply, goal.offset
    if not apply:
        return Progress([f"its Q Apply is unknown: {link.unknown}"], hopeless=True)
    if offset is None or (goal.after and not capture):
        remedy = "AFTER= needs it: give PEERS=." if goal.after else "Give PEERS=, or its zone in TIMEZONE=."
        return Progress([f"its Q Capture is unknown: {link.unknown} {remedy}"], hopeless=True)
    obstacles = list(_stopped(link))
    row = apply.newest_for(link.recvq)
    if not row:
        return Progress([*obstacles, "it has never reported."])
    depth, reported = row["QDEPTH"], shown(row["MONITOR_TIME"])
    if row["OLDEST_TRANS"] < "1901":
        return Progress([*obstacles, "Q Apply has seen no transaction or heartbeat since it started."], depth=depth)
    target = server_time(apply.db)
    source = server_time(capture.db) if capture else target  # commits carry the source's time
    point = f"{shown(row['OLDEST_TRANS'])} ({zone_name(offset)})"
    by_clock = source.utc - (timestamp(row["OLDEST_TRANS"]) - offset)
    if by_clock < -SKEW or timestamp(row["MONITOR_TIME"]) > target.now + SKEW:
        # After the clocks went back, waiting would make an old row pass for a fresh one.
        why = f"its monitor row of {reported}, with OLDEST_TRANS {point}, lies in the future."
        return Progress([*obstacles, f"{why} Check the clocks, or give TIMEZONE=."], None, point, depth, True)
    lag = max(by_clock, _least_lag(apply, row, target.now))
    if lag.total_seconds() > goal.max_lag:
        obstacles.append(
            f"it is {duration(lag.total_seconds())} behind, above MAXLAG={goal.max_lag:g}, with {depth} "
            f"messages waiting at {reported}."
        )
    if capture:
        obstacles += _unread(capture, goal, source.now - lag)
    return Progress(obstacles, round(lag.total_seconds(), 3), point, depth)


def _unread(capture: Engine, goal: Goal, reached: datetime) -> Iterator[str]:
    """A heartbeat moves OLDEST_TRANS to when it was sent, however far behind in the log Q Capture then was."""
    newest = capture.newest(QCAP.monitor)
    behind = health.log_lag(newest) if newest else None
    if behind is None:
        yield f"{capture} has not reported reading its log."
    elif behind > goal.max_lag:
        yield f"{capture} is {duration(behind)} behind in its log, above MAXLAG={goal.max_lag:g}."
    if goal.after:
        # What it had read by this row is on the queue ahead of the message that Q Apply has reached.
        row = capture.newest(QCAP.monitor, f"MONITOR_TIME <= {sql_time(reached)}")
        if not row or min(health.log_time(row), row["MONITOR_TIME"]) < stamp(goal.after):
            yield f"it has not been seen to pass {shown(goal.after)}."


def _least_lag(apply: Engine, row: Record, now: datetime) -> timedelta:
    """What the target's clock alone proves, so that a wrong idea of the source's zone cannot hide a lag."""
    [first] = apply.rows(
        QAPP.monitor,
        "MIN(MONITOR_TIME) AS T",
        f"MONITOR_TIME >= {sql_time(timestamp(row['MONITOR_TIME']) - timedelta(days=1))}",
        equals("RECVQ", row["RECVQ"]),
        equals("OLDEST_TRANS", row["OLDEST_TRANS"]),
    )
    latency = row["END2END_LATENCY"] if row["TRANS_APPLIED"] else row["HEARTBEAT_LATENCY"]
    return max(now - timestamp(first["T"] or row["MONITOR_TIME"]), timedelta(milliseconds=latency), timedelta())


def _stopped(link: Link) -> Iterator[str]:
    for engine, queue in ((link.apply, link.recvq), (link.capture, link.sendq)):
        if engine:
            for row in engine.rows(engine.side.queues, "STATE", equals(engine.side.queue, queue), "STATE <> 'A'"):
                yield f"{engine} has {queue} in state {row['STATE']}."
            # OLDEST_TRANS moves on without a table that is stopped, loading or spilling.
            if subs := health.not_active(engine, queue):
                yield f"{engine} has subscriptions that are not active: {health.states(subs)}."


def cautions(links: list[Link], hours: int) -> Iterator[Message]:
    yield from (warning for link in links if link.apply for warning in link.warnings)
    for apply in dict.fromkeys(link.apply for link in links if link.apply):
        queues = [link.recvq for link in links if link.apply is apply]
        yield from health.exceptions(apply, apply.clock.now - timedelta(hours=hours), queues=queues)
        for recvq in queues:
            rows = apply.rows("IBMQREP_TARGETS", "SUBNAME, OKSQLSTATES", equals("RECVQ", recvq), rest="ORDER BY 1")
            if masked := [
                f"{row['SUBNAME']} ({row['OKSQLSTATES']})" for row in rows if (row["OKSQLSTATES"] or "").strip('" ')
            ]:
                yield msg.MASKED(recvq=recvq, names=some(masked))
