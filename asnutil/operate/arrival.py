"""Fresh evidence that a queue moves. An engine that has just stopped still has a recent monitor row."""

from collections.abc import Callable, Collection
from datetime import datetime, timedelta
from math import inf

from asnutil.control.maps import QueueMap
from asnutil.db2.times import SKEW, sql_time
from asnutil.operate import lag
from asnutil.zos.clock import Clock

_USUAL_DELAY = timedelta(seconds=lag.USUAL_LAG)


def await_reports(queue_maps: Collection[QueueMap], clock: Clock) -> dict[QueueMap, str]:
    """Until both engines have reported on each queue since its topology was read. Those that have not, and why."""

    def silence(queue_map: QueueMap) -> str:
        for engine, queue in queue_map.ends:
            if not engine.newest_for(queue, f"MONITOR_TIME >= {sql_time(since[engine])}"):
                return f"{engine} has written no monitor row for {queue} since this job began"
        return ""

    since: dict[object, datetime] = {engine: engine.time.now for each in queue_maps for engine, _ in each.ends}
    longest = max((engine.monitor_interval for each in queue_maps for engine, _ in each.ends), default=timedelta())
    return _await(queue_maps, silence, clock, 2 * longest + SKEW)


def await_arrival(queue_maps: Collection[QueueMap], clock: Clock) -> dict[QueueMap, str]:
    """Until all that is committed now is applied. A queue with no heartbeats cannot show it, and is left out."""
    beating = [each for each in queue_maps if each.send and each.send.heartbeat_interval]
    goals = {each: lag.goal_for(each, inf, "NOW", None) for each in beating}

    def obstacles(queue_map: QueueMap) -> str:
        found = lag.measure(queue_map, goals[queue_map]).obstacles
        return f"changes may be on their way on {queue_map.recvq}: {found[0].rstrip('.')}" if found else ""

    return _await(beating, obstacles, clock, max(map(_time_to_show_arrival, beating), default=timedelta()))


def _time_to_show_arrival(queue_map: QueueMap) -> timedelta:
    assert queue_map.send
    reports = sum((engine.monitor_interval for engine, _ in queue_map.ends), timedelta())
    return 2 * (reports + timedelta(milliseconds=queue_map.send.heartbeat_interval or 0)) + _USUAL_DELAY


def _await(
    queue_maps: Collection[QueueMap], why_not: Callable[[QueueMap], str], clock: Clock, longest: timedelta
) -> dict[QueueMap, str]:
    lacking = dict.fromkeys(queue_maps, "")
    for _ in clock.polls(longest.total_seconds()):
        lacking = {each: reason for each in lacking if (reason := why_not(each))}
        for db in {engine.db for each in queue_maps for engine, _ in each.ends}:
            db.rollback()
        if not lacking:
            break
    return lacking
