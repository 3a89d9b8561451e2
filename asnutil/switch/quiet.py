"""Evidence that a source has committed nothing for a send queue, from Q Capture's monitor rows."""

from datetime import datetime
from typing import NamedTuple

from asnutil.control import progress
from asnutil.control.engines import QCapture
from asnutil.db2.database import Record
from asnutil.db2.plan import count_is
from asnutil.db2.sql import equals, literal
from asnutil.db2.times import sql_time, stamp, timestamp


class QueueWatch(NamedTuple):
    """A send queue, from the monitor row up to which all is known to have arrived."""

    capture: QCapture
    sendq: str
    since: str  # that row's time

    @property
    def _sending(self) -> tuple[str, ...]:
        """Picks the later monitor rows that count a change."""
        return equals("SENDQ", self.sendq), f"MONITOR_TIME > {literal(self.since)}", "ROWS_PUBLISHED > 0"

    @property
    def condition(self) -> str:
        """For a statement: no change has been reported."""
        return count_is(self.capture.control.name(self.capture.side.queue_monitor), 0, *self._sending)

    def rows_sent(self) -> int:
        total = "SUM(BIGINT(ROWS_PUBLISHED)) AS N"
        [row] = self.capture.rows(self.capture.side.queue_monitor, total, *self._sending)
        return int(row["N"] or 0)

    def covers(self, moment: datetime) -> bool:
        """Whether all that the source committed by then is counted. Until it is, no count shows anything."""
        row = _first_past(self.capture, moment)
        return bool(row and self.capture.newest_for(self.sendq, f"MONITOR_TIME >= {literal(row['MONITOR_TIME'])}"))

    def idle_until(self) -> datetime | None:
        """Up to when the log was read, if the newest monitor interval counts no change."""
        row = self.capture.newest_for(self.sendq, f"MONITOR_TIME >= {literal(self.since)}")
        log = self.capture.newest(self.capture.side.monitor)
        if not row or not log or row["ROWS_PUBLISHED"]:
            return None
        return timestamp(min(row["MONITOR_TIME"], progress.log_time(log)))


def watch(capture: QCapture, sendq: str, after: datetime) -> QueueWatch:
    """For a queue on which READY has shown that all up to `after` is applied. It used this row or a later one."""
    row = _first_past(capture, after)
    return QueueWatch(capture, sendq, row["MONITOR_TIME"] if row else stamp(after))


def _first_past(capture: QCapture, moment: datetime) -> Record | None:
    """The first monitor row that shows the log read up to then."""
    later = f"MONITOR_TIME >= {sql_time(moment)}"
    rows = capture.rows(capture.side.monitor, "*", later, rest="ORDER BY MONITOR_TIME")
    return next((row for row in rows if progress.log_time(row) >= stamp(moment)), None)
