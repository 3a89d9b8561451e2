"""Messages that wait on queues. Older code cannot read those that are in a newer format."""

from collections.abc import Iterator, Sequence

from asnutil.control.state import Control
from asnutil.db2 import times
from asnutil.db2.database import read
from asnutil.db2.plan import count_is
from asnutil.messages import Message, some
from asnutil.messages import migrate as msg


class Depths:
    """What the newest monitor row of each queue shows."""

    def __init__(self, control: Control, queues: Sequence[str]) -> None:
        self._control = control
        self._waiting: dict[str, tuple[int, str]] = {}
        self._silent: list[str] = []
        side = control.side
        if not queues or not control.has(side.queue_monitor, side.queue_depth):
            return
        sql = f"SELECT M.{side.queue}, M.{side.queue_depth}, M.MONITOR_TIME FROM {_newest_rows(control)} WITH UR"
        rows = read(control.db, f"{control.schema}.{side.queue_monitor}", sql)
        newest = {queue.rstrip(): (depth, time) for queue, depth, time in rows}
        self._silent = [queue for queue in queues if queue not in newest]
        self._waiting = {queue: (depth, time) for queue, (depth, time) in newest.items() if depth and queue in queues}

    def waiting(self) -> str:
        """The queues that had messages, and how long ago. Nothing if none had."""
        if not self._waiting:
            return ""
        now = times.server_time(self._control.db).now
        described = []
        for queue, (depth, time) in sorted(self._waiting.items()):
            age = times.duration(max(0, (now - times.timestamp(time)).total_seconds()))
            described.append(f"{queue} ({depth} messages) {age} ago")
        return some(described, 100)

    def never_reported(self) -> Iterator[Message]:
        if self._silent:
            yield msg.NEVER_REPORTED(queues=some(self._silent))


def none_waiting(control: Control, *of_queues: str) -> list[str]:
    """A condition: no message was last seen waiting, on the queues whose rows meet those conditions."""
    side = control.side
    if not control.has(side.queue_monitor, side.queue_depth) or not control.has(side.queues):
        return []
    where = f" WHERE {' AND '.join(of_queues)}" if of_queues else ""
    known = f"M.{side.queue} IN (SELECT {side.queue} FROM {control.name(side.queues)}{where})"
    return [count_is(_newest_rows(control), 0, f"M.{side.queue_depth} > 0", known)]


def _newest_rows(control: Control) -> str:
    table, queue = control.name(control.side.queue_monitor), control.side.queue
    newest = f"SELECT {queue}, MAX(MONITOR_TIME) AS NEWEST FROM {table} GROUP BY {queue}"
    return f"{table} M JOIN ({newest}) N ON M.{queue} = N.{queue} AND M.MONITOR_TIME = N.NEWEST"
