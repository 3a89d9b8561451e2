"""Messages that Q Capture has sent, and that Q Apply has not been seen to receive."""

from datetime import datetime
from itertools import pairwise

from asnutil.control import progress
from asnutil.control.engines import QCapture
from asnutil.control.maps import QueueMap
from asnutil.db2 import times
from asnutil.db2.database import Record
from asnutil.db2.sql import equals


def unreceived(queue_map: QueueMap) -> str:
    """What Q Capture's rows show of messages that Q Apply's cannot: a stopped Q Apply counts none. Nothing if none."""
    capture, apply = queue_map.capture, queue_map.apply
    if not capture or not apply or not capture.control.has(capture.side.queue_monitor):
        return ""
    last_sent = capture.newest_for(queue_map.sendq) or {}
    if depth := last_sent.get("XMITQDEPTH"):
        return f"last saw {depth} on the transmission queue"
    received = apply.newest_for(queue_map.recvq)
    if not received:
        return ""
    silent_since = progress.at_source_then(capture, apply, received)
    since = f"MONITOR_TIME > {times.sql_time(silent_since + times.SKEW)}"
    rows = capture.rows(capture.side.queue_monitor, "*", equals("SENDQ", queue_map.sendq), since)
    count = sum(row.get("MQ_MESSAGES") or row["TRANS_PUBLISHED"] for row in rows)
    if not count or _never_paused(capture, silent_since, rows):
        return ""
    return f"sent {count} after Q Apply's last report"


def _never_paused(capture: QCapture, since: datetime, rows: list[Record]) -> bool:
    """Its format is lowered only while it is stopped, so all that it sent without a pause is in the present one."""
    moments = [since, *sorted(times.timestamp(row["MONITOR_TIME"]) for row in rows)]
    longest = max(later - earlier for earlier, later in pairwise(moments))
    return progress.pulse(capture).fresh and longest <= capture.monitor_interval + times.SKEW
