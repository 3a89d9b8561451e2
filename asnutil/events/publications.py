"""What the model and the catalog say of a send queue's messages."""

from datetime import datetime, timedelta
from typing import NamedTuple

from asnutil.control import rows
from asnutil.control.engines import QCapture
from asnutil.control.letters import LoadPhase, MessageFormat, SignalState
from asnutil.control.model import CAPSTART, CaptureHalf, SendEnd
from asnutil.db2 import times
from asnutil.db2.model import LOBS, Column, Key, Table
from asnutil.db2.sql import equals
from asnutil.messages import events as msg
from asnutil.messages import nearest, some

# Q Capture acts on a start some time after its place in the log, and clocks are put back by this much.
_LEEWAY = timedelta(hours=1)


class Published(NamedTuple):
    column: Column
    key: bool
    before: bool  # its before value is sent


class PublicationStart(NamedTuple):
    """When a publication last started. Its columns may have been others before."""

    local: datetime
    utc: datetime

    def follows(self, commit_time: str, put_date: str, put_time: str) -> bool:
        """Whether a message is older. Its commit time is in UTC, and the time when it was sent is local."""
        if commit_time > times.stamp(self.utc):
            return False
        sent_since = put_date + put_time >= f"{self.local:%Y%j%H%M%S%f}"
        return not (sent_since and commit_time >= times.stamp(self.utc - _LEEWAY))


class Publication(NamedTuple):
    name: str
    columns: tuple[Published, ...] = ()  # in the table's order, which is that of the message
    changed_only: bool = False
    start: PublicationStart | None = None
    problem: str = ""  # why its values cannot be named


Publications = dict[Key, list[Publication]]


def delimited_queue(capture: QCapture, sendq: str) -> SendEnd:
    queue = capture.queues.get(sendq)
    if not queue:
        spelt = {name.upper(): name for name in capture.queues}.get(sendq.upper())
        hint = f' Did you mean "{spelt}"?' if spelt else nearest(sendq, capture.queues)
        table = capture.control.name(rows.SEND_ENDS.table)
        raise msg.NO_QUEUE.error(table=table, db=capture.db.name, sendq=sendq, hint=hint)
    if queue.message_format not in (MessageFormat.DELIMITED, MessageFormat.DELIMITED_EXTENDED):
        raise msg.NOT_DELIMITED.error(sendq=sendq, format=queue.message_format)
    return queue


def publications(capture: QCapture, sendq: str) -> Publications:
    """Active or not: the messages may be older than a STOP."""
    halves = [half for half in capture.halves.values() if half.sendq == sendq]
    capture.catalog.load(half.source for half in halves)
    signalled = _start_signals(capture)
    found: Publications = {}
    for half in halves:
        start = _start(half, signalled.get(half.name, ""), capture.time)
        found.setdefault(half.source, []).append(_publication(half, capture.catalog.table(half.source), start))
    return found


def _start_signals(capture: QCapture) -> dict[str, str]:
    """The time of each publication's last, unless Q Capture has pruned it."""
    if not capture.control.has(rows.SIGNALS):
        return {}
    done = equals("SIGNAL_SUBTYPE", CAPSTART), equals("SIGNAL_STATE", SignalState.COMPLETE)
    return {sent.signal.subname: sent.time for sent in rows.signals(capture.control, *done)}


def _start(half: CaptureHalf, signalled: str, server: times.ServerTime) -> PublicationStart | None:
    """The time of the state is that of the start, unless a stop or the end of a load has changed it since."""
    if half.state.stopped:
        time = signalled
    elif half.load_phase == LoadPhase.MANUAL:
        time = signalled or half.state_time
    else:
        time = half.state_time
    if not time or time < "1970":
        return None
    local = min(times.timestamp(time), server.now)
    return PublicationStart(local, local - server.offset)


def _publication(half: CaptureHalf, table: Table | None, start: PublicationStart | None) -> Publication:
    chosen = {column.name: column for column in half.columns}
    if not table:
        return Publication(half.name, problem="its table is not in the catalog")
    if not chosen:
        return Publication(half.name, problem=f"it has no rows in {rows.SOURCE_COLUMNS.table}")
    if gone := sorted(chosen.keys() - table.columns.keys()):
        return Publication(half.name, problem=f"its table has no column {some(gone)}")
    if not start:
        return Publication(half.name, problem="it is not active, and nothing shows since when it has had its columns")
    columns = []
    for column in table.columns.values():
        if sent := chosen.get(column.name):
            key = sent.key_position > 0
            before = key or half.before_values or sent.sends_before_value
            columns.append(Published(column, key, before and column.type.name not in LOBS))
    return Publication(half.name, tuple(columns), half.changed_cols_only, start)
