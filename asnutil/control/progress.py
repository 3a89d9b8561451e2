"""What the monitor tables prove: that an engine runs, that a queue moves, that a subscription flows."""

import re
from datetime import datetime, timedelta
from functools import partial
from typing import NamedTuple

from asnutil.control.engines import Engine, QApply, QCapture
from asnutil.control.letters import QueueState, State
from asnutil.control.maps import QueueMap, Subscription
from asnutil.control.model import CAPSTOP
from asnutil.control.sides import QCAP
from asnutil.db2 import times
from asnutil.db2.database import Record
from asnutil.db2.sql import equals, literal
from asnutil.db2.times import SKEW, duration, shown, sql_time, timestamp
from asnutil.messages import AsnError

NEVER = "1901"  # a time before this stands for none
_SMALLEST_ZONE_STEP = timedelta(minutes=15)


class Pulse(NamedTuple):
    """The last sign of life of an engine, or of one of its queues."""

    row: Record | None
    silence: str = ""  # as in "it has never reported"; empty if the row is fresh
    in_future: bool = False
    this_pass: tuple[str, ...] = ()  # in an hour that repeats, the conditions that leave out its first pass

    @property
    def fresh(self) -> bool:
        return not self.silence and not self.in_future


class Movement(NamedTuple):
    """Of a queue map whose Q Apply reports."""

    lag: timedelta  # at Q Apply's last report
    allowed: timedelta  # the lag of an idle queue that works
    stalled: str = ""  # why it is taken to be
    waiting_at_target: int = 0
    proven: bool = True  # False where an idle source and a dead channel look the same


def pulse(engine: Engine, queue: str = "", silence: float | None = None) -> Pulse:
    """`silence` is how many seconds old the row may be, if not two monitor intervals."""
    last = engine.once(_last_report, engine, queue)
    if not last.row:
        return last
    age = engine.time.now - timestamp(last.row["MONITOR_TIME"])
    if age <= (2 * engine.monitor_interval + SKEW if silence is None else timedelta(seconds=silence)):
        return last
    when = f"last reported at {shown(last.row['MONITOR_TIME'])}, {duration(age.total_seconds())} ago"
    due = f"a monitor row is due every {duration(engine.monitor_interval.total_seconds())}"
    return last._replace(silence=f"{when}, and {due}")


def _last_report(engine: Engine, queue: str) -> Pulse:
    newest = partial(engine.newest_for, queue) if queue else partial(engine.newest, engine.side.monitor)
    row = newest()
    if not row:
        return Pulse(None, "has never reported")
    if not _is_future(engine, row):
        return Pulse(row)
    # When the clocks have gone back, only a higher log position tells a new row from an old one.
    column = "CURRENT_SEQ" if engine.side == QCAP else "OLDEST_COMMIT_LSN"
    position = row.get(column)
    if position and any(position):
        this_pass = f"{column} > {literal(bytes(position))}"
        if (later := newest(this_pass)) and not _is_future(engine, later):
            return Pulse(later, this_pass=(this_pass,))
    return Pulse(row, in_future=True)


def _is_future(engine: Engine, row: Record) -> bool:
    """Rows keep coming after we have read the clock, so it is read again before one is called that."""
    reported = timestamp(row["MONITOR_TIME"]) - SKEW
    return reported > engine.time.now and reported > times.server_time(engine.db).now


def log_time(row: Record) -> str:
    """Up to when Q Capture had read the log. An idle log's last commit gets old with nothing left to read."""
    return str(max(row["CURRENT_LOG_TIME"], row.get("LAST_EOL_TIME") or ""))


def log_lag(row: Record) -> float | None:
    """Seconds that the log reader is behind. None if it has read nothing yet."""
    read = log_time(row)
    return None if read < NEVER else max(0.0, (timestamp(row["MONITOR_TIME"]) - timestamp(read)).total_seconds())


def movement(queue_map: QueueMap) -> Movement | None:
    """None unless both ends are known and have reported on the queue."""
    return queue_map.apply.once(_movement, queue_map) if queue_map.apply else None


def _movement(queue_map: QueueMap) -> Movement | None:
    capture, apply, send = queue_map.capture, queue_map.apply, queue_map.send
    if not capture or not apply or not send:
        return None
    sent, received = pulse(capture, queue_map.sendq).row, pulse(apply, queue_map.recvq).row
    if not sent or not received:
        return None
    heartbeat = timedelta(milliseconds=send.heartbeat_interval or 0)
    moved = Movement(_lag(capture, apply, received), heartbeat + max(apply.monitor_interval / 2, SKEW))
    why = _standstill(moved, sent, received)
    may_be_idle = not heartbeat and (why or (moved.lag > moved.allowed and not received["QDEPTH"]))
    if may_be_idle and not _had_work(capture, apply, queue_map.sendq, received, moved.lag):
        return moved._replace(lag=timedelta(), proven=not why)
    return moved._replace(stalled=why, waiting_at_target=received["QDEPTH"]) if why else moved


def _standstill(moved: Movement, sent: Record, received: Record) -> str:
    """What the last two monitor rows show, if it is that nothing arrives."""
    at_source, at_target = sent.get("XMITQDEPTH") or 0, received["QDEPTH"]
    nothing_yet = received["OLDEST_TRANS"] < NEVER
    overdue = moved.lag > moved.allowed or (nothing_yet and at_source + at_target > 0)
    busy = received["TRANS_APPLIED"] + received["ROWS_APPLIED"] > 0
    held_in_channel = at_source and not at_target
    if not overdue or (busy and not held_in_channel):
        return ""
    since = "since Q Apply started" if nothing_yet else f"for {duration(moved.lag.total_seconds())}"
    return (
        f"nothing new was applied {since}, with {at_source} messages waiting at the source, {at_target} at the target"
    )


def _lag(capture: QCapture, apply: QApply, received: Record) -> timedelta:
    """How old OLDEST_TRANS was at that row. Its zone is unconfirmed, so the source's clock may only refine it."""
    proven = _least_lag(apply, received)
    if received["OLDEST_TRANS"] < NEVER:
        return proven
    by_clock = at_source_then(capture, apply, received) - timestamp(received["OLDEST_TRANS"])
    return by_clock if proven < by_clock < proven + _SMALLEST_ZONE_STEP else proven


def at_source_then(capture: QCapture, apply: QApply, received: Record) -> datetime:
    """What the source's clock showed when Q Apply wrote that row."""
    return capture.time.now - (apply.time.now - timestamp(received["MONITOR_TIME"]))


def _least_lag(apply: QApply, received: Record) -> timedelta:
    """What Q Apply's rows alone prove of the lag at that row: by how much more time went on than OLDEST_TRANS did."""
    reported, point = timestamp(received["MONITOR_TIME"]), received["OLDEST_TRANS"]
    this_pass = pulse(apply, received["RECVQ"]).this_pass
    before = _before(apply, received, *this_pass)
    standing = _standing(apply, received, before, *this_pass)
    if not before or min(point, before["OLDEST_TRANS"]) < NEVER or point < before["OLDEST_TRANS"]:
        return standing
    gained = timestamp(point) - timestamp(before["OLDEST_TRANS"])
    return max(standing, reported - timestamp(before["MONITOR_TIME"]) - gained)


def standing_for(apply: QApply, received: Record) -> timedelta:
    """For how long OLDEST_TRANS had stood still at that row."""
    return _standing(apply, received, _before(apply, received))


def _before(apply: QApply, received: Record, *conditions: str) -> Record | None:
    """The last earlier row with another OLDEST_TRANS."""
    earlier = f"MONITOR_TIME < {literal(received['MONITOR_TIME'])}"
    another = f"OLDEST_TRANS <> {literal(received['OLDEST_TRANS'])}"
    return apply.newest_for(received["RECVQ"], earlier, another, *conditions)


def _standing(apply: QApply, received: Record, before: Record | None, *conditions: str) -> timedelta:
    since = [f"MONITOR_TIME > {literal(before['MONITOR_TIME'])}"] if before else []
    its_rows = (equals("RECVQ", received["RECVQ"]), *since, *conditions)
    [first] = apply.rows(apply.side.monitor, "MIN(MONITOR_TIME) AS SEEN", *its_rows)
    return timestamp(received["MONITOR_TIME"]) - timestamp(first["SEEN"] or received["MONITOR_TIME"])


def _had_work(capture: QCapture, apply: QApply, sendq: str, received: Record, lag: timedelta) -> bool:
    """Whether Q Capture sent something after the last arrival, and early enough for Q Apply to have reported it."""
    reported = at_source_then(capture, apply, received)
    its_rows = (equals("SENDQ", sendq), f"MONITOR_TIME <= {sql_time(reported - SKEW)}")
    # The first row after an arrival still counts the transaction that arrived.
    arrival = reported - lag
    since_arrival = (equals("SENDQ", sendq), f"MONITOR_TIME > {sql_time(arrival)}")
    [first] = capture.rows(capture.side.queue_monitor, "MIN(MONITOR_TIME) AS SEEN", *since_arrival)
    counted_by = max(arrival + capture.monitor_interval + SKEW, timestamp(first["SEEN"]) if first["SEEN"] else arrival)
    after_arrival = f"MONITOR_TIME > {sql_time(counted_by)}"
    if capture.newest(capture.side.queue_monitor, *its_rows, after_arrival, "TRANS_PUBLISHED > 0"):
        return True
    sent = capture.newest(capture.side.queue_monitor, *its_rows) or {}
    return bool(sent.get("XMITQDEPTH")) and lag > capture.monitor_interval + SKEW


def open_gap(apply: QApply, recvq: str) -> str:
    """When Q Apply last said that messages of this queue are missing, unless it is seen to have gone on since."""
    names_it = re.compile(rf"(?<![\w./%]){re.escape(recvq)}(?![\w/%]|\.\w)")
    said = next((row["LATEST"] for row in apply.once(_gaps, apply) if names_it.search(row["DESCRIPTION"])), "")
    received = pulse(apply, recvq).row
    if not said or not received or received["MONITOR_TIME"] <= said:
        return said
    # The messages behind a gap stay on the queue, and OLDEST_TRANS stands still.
    since = (equals("RECVQ", recvq), f"MONITOR_TIME > {literal(said)}")
    [lowest] = apply.rows(apply.side.monitor, "MIN(OLDEST_TRANS) AS POINT", *since)
    return said if received["QDEPTH"] and received["OLDEST_TRANS"] == lowest["POINT"] else ""


def _gaps(apply: QApply) -> list[Record]:
    about_a_gap = "(DESCRIPTION LIKE '%ASN7551E%' OR DESCRIPTION LIKE '%ASN7552W%')"
    columns, newest_first = "DESCRIPTION, MAX(TRACE_TIME) AS LATEST", "GROUP BY DESCRIPTION ORDER BY 2 DESC"
    return apply.rows("IBMQREP_APPLYTRACE", columns, about_a_gap, rest=newest_first)


def why_not_flowing(subscription: Subscription) -> str:
    """Nothing only if both ends show that its changes arrive. A publication has one end."""
    queue_map = subscription.queue_map
    if queue_map.unknown:
        return f"an end of its queue is unknown: {queue_map.unknown.rstrip('.')}"
    ends = ((queue_map.capture, subscription.capture), (queue_map.apply, subscription.apply))
    for engine, half in ends:
        if engine and not half:
            return f"it has no half at {engine}"
        if half and half.state != State.ACTIVE:
            return f"it is in state {half.state} at {engine}"
    waiting = queue_map.capture.open_signals.get(subscription.name, ()) if queue_map.capture else ()
    if any(sent.signal.subtype == CAPSTOP for sent in waiting):
        return f"a CAPSTOP is waiting for {queue_map.capture}"
    return why_not_moving(queue_map)


def why_not_moving(queue_map: QueueMap) -> str:
    """The same for a queue map whose ends are known."""
    engine = queue_map.capture or queue_map.apply
    assert engine
    return engine.once(_why_not_moving, queue_map)


def _why_not_moving(queue_map: QueueMap) -> str:
    try:
        for engine, queue in queue_map.ends:
            if reason := _why_not_working(engine, queue):
                return reason
        if queue_map.apply and open_gap(queue_map.apply, queue_map.recvq):
            return f"{queue_map.apply} waits for missing messages"
        moved = movement(queue_map)
    except AsnError as error:
        return error.messages[0].text.rstrip(".")
    return f"its queue is stalled: {moved.stalled}" if moved and moved.stalled else ""


def _why_not_working(engine: QCapture | QApply, queue: str) -> str:
    state = engine.queues[queue].state
    if state != QueueState.ACTIVE:
        return f"{engine} has {queue} in state {state}"
    for what, sign in ((str(engine), pulse(engine)), (f"queue {queue} of {engine}", pulse(engine, queue))):
        if not sign.fresh:
            return f"{what} {sign.silence or 'has a monitor row that lies in the future'}"
    return ""
