"""What the verdicts take monitor rows to mean, held against the newest rows of a live schema."""

from collections.abc import Iterator
from datetime import timedelta
from itertools import pairwise

from asnutil.control.engines import QApply
from asnutil.control.progress import NEVER
from asnutil.db2.database import Record
from asnutil.db2.sql import equals
from asnutil.db2.times import duration, timestamp
from asnutil.programs.ivp.probe import Fails, NotTried, Probe
from asnutil.programs.ivp.rig import Rig

_ROWS = 20
_NEWEST = f"ORDER BY MONITOR_TIME DESC FETCH FIRST {_ROWS} ROWS ONLY"
_CLOSE = timedelta(minutes=10)  # less than the least difference between two zones
_VERDICTS = "ASNQSTAT, ASNQCUT, ASNQLAT"


def _interval(rig: Rig) -> None:
    """A mistaken unit would be a factor of 1,000. An interval that a command has changed is within 100."""
    judged = False
    for engine in rig.live_engines:
        rows = engine.rows(engine.side.monitor, "DISTINCT MONITOR_TIME", rest=_NEWEST)
        if len(rows) < _ROWS:
            continue
        judged = True
        times = [timestamp(row["MONITOR_TIME"]) for row in rows]
        gap = min(later - earlier for later, earlier in pairwise(times)).total_seconds()
        interval = engine.monitor_interval.total_seconds()
        if gap > interval * 100:
            apart = f"{engine.side.engine}'s monitor rows are {duration(gap)} or more apart"
            raise Fails(f"{apart}, and MONITOR_INTERVAL is read as {duration(interval)}.")
    if not judged:
        raise NotTried("There are too few monitor rows.")


def _received(rig: Rig) -> Iterator[tuple[QApply, str, list[Record]]]:
    """Each receive queue with its newest rows, from the first in which something had arrived."""
    for engine in rig.live_engines:
        if isinstance(engine, QApply):
            for queue in engine.queues:
                rows = engine.rows(engine.side.queue_monitor, "*", equals(engine.side.queue, queue), rest=_NEWEST)
                yield engine, queue, [row for row in rows if row["OLDEST_TRANS"] >= NEVER]


def _heartbeats(rig: Rig) -> None:
    idle = [
        (later, earlier)
        for _, _, rows in _received(rig)
        for later, earlier in pairwise(rows)
        if not later["ROWS_APPLIED"] and not later["TRANS_READ"]
    ]
    if any(later["OLDEST_TRANS"] > earlier["OLDEST_TRANS"] for later, earlier in idle):
        return
    if any(later.get("HEARTBEAT_LATENCY") for later, _ in idle):
        raise Fails("Heartbeats arrived on an idle queue, and OLDEST_TRANS stood still.")
    raise NotTried("Found no idle receive queue with heartbeats.")


def _zone(rig: Rig) -> str:
    """A queue that is behind shows nothing. But under the right reading, no row is ahead of its own time."""
    fitting = set()
    for engine, queue, rows in _received(rig):
        source = rig.topology.queue_map(engine, queue).capture
        if not source or not rows:
            continue
        reported = timestamp(rows[0]["MONITOR_TIME"]) - engine.time.offset
        lag = reported - timestamp(rows[0]["OLDEST_TRANS"])
        lags = {"UTC": lag, "the source's local time": lag + source.time.offset}
        if engine.time.utc - reported > _CLOSE:  # the clocks may have been changed since
            continue
        if max(lags.values()) < -_CLOSE:
            raise Fails(f"OLDEST_TRANS is {duration(-lag.total_seconds())} ahead of UTC.")
        fitting |= {reading for reading, behind in lags.items() if abs(behind) < _CLOSE}
    if not fitting:
        raise NotTried("Found no receive queue that is caught up, and whose source can be read.")
    return f"It fits {' and '.join(sorted(fitting))}."


PROBES = (
    Probe("monitor.interval", _interval, _VERDICTS, needs="live.rows"),
    Probe("monitor.heartbeats", _heartbeats, _VERDICTS, needs="live.rows"),
    Probe("monitor.zone", _zone, _VERDICTS, needs="live.rows"),
)
