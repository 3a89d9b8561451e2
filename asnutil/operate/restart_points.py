"""Where to restart Q Capture so that no committed transaction is lost.

Q Capture reads the log from lsn, and sends the transactions that commit after maxcmtseq. A transaction that began
before lsn is lost, so the last applied commit can never serve as lsn. What can is a restart position that Q Capture
recorded before it had sent anything beyond that commit.
"""

from collections.abc import Collection, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from asnutil.control.engines import QApply, QCapture
from asnutil.control.maps import QueueMap
from asnutil.control.sides import QAPP, QCAP
from asnutil.db2 import luw
from asnutil.db2.database import Database, read
from asnutil.db2.sql import equals, literal
from asnutil.db2.times import SKEW, earliest_utc, shown, sql_time, timestamp
from asnutil.messages import AsnError, some
from asnutil.messages import cutover as msg


class Point(NamedTuple):
    lsn: bytes
    maxcmtseq: bytes
    basis: str  # the rows that prove it


class Start(NamedTuple):
    """A time, a log position, or both. Either will do."""

    utc: datetime | None
    local: datetime | None
    basis: str  # of the time
    lsn: bytes | None
    others: list[str]  # send queues that are not copied, and get repeats


class _Applied(NamedTuple):
    commit: bytes  # all up to it is applied
    reported: str


class _Time(NamedTuple):
    local: datetime
    basis: str


def position(lsn: bytes) -> str:
    return lsn.hex(":", -2).upper()


def _set(column: str) -> str:
    """Zeros stand for no position. Db2 pads the shorter operand with blanks, so ten zeros need their own test."""
    return f"{column} > {literal(bytes(16))} AND {column} <> {literal(bytes(10))}"


def resend(queue_map: QueueMap) -> Point:
    """For a queue whose messages are lost: from the last commit that its Q Apply recorded."""
    capture, apply = queue_map.capture, queue_map.apply
    if not capture or not apply:
        raise unproven(queue_map, f"one end is unknown: {queue_map.unknown}")
    last = _last_applied(apply, queue_map) or _sent_before_a_heartbeat(capture, apply, queue_map)
    if not last:
        raise unproven(queue_map, "no row of IBMQREP_APPLYMON shows an applied commit in OLDEST_COMMIT_LSN.")
    applied = last.commit
    for table, queue in ((QCAP.queue_monitor, [equals("SENDQ", queue_map.sendq)]), (QCAP.monitor, [])):
        # CURRENT_SEQ, the last record read, is the stricter test for rows that lack the last commit sent.
        for bound in ("RESTART_MAXCMTSEQ", "CURRENT_SEQ"):
            if capture.control.has(table, bound) and capture.control.has(table, "RESTART_SEQ"):
                usable = [f"{_set(c)} AND LENGTH({c}) = {len(applied)}" for c in (bound, "RESTART_SEQ")]
                [found] = capture.rows(
                    table, "MAX(RESTART_SEQ) AS LSN", *queue, *usable, f"{bound} <= {literal(applied)}"
                )
                if found["LSN"]:
                    return Point(bytes(found["LSN"]), applied, f"applied by {shown(last.reported)}; {table}")
    raise unproven(
        queue_map,
        f"Q Apply is at {position(applied)}, and Q Capture has no monitor row from before that commit with "
        f"positions of the same length. They may have been pruned (MONITOR_LIMIT).",
    )


def _last_applied(apply: QApply, queue_map: QueueMap) -> _Applied | None:
    known = apply.control.has(QAPP.monitor, "OLDEST_COMMIT_LSN")
    row = apply.newest_for(queue_map.recvq, _set("OLDEST_COMMIT_LSN")) if known else None
    return _Applied(bytes(row["OLDEST_COMMIT_LSN"]), row["MONITOR_TIME"]) if row else None


def _sent_before_a_heartbeat(capture: QCapture, apply: QApply, queue_map: QueueMap) -> _Applied | None:
    """For a queue that has had no transaction to apply: what was sent ahead of a heartbeat that arrived."""
    row = apply.newest_for(queue_map.recvq, "HEARTBEAT_LATENCY > 0", "TRANS_APPLIED = 0")
    if not row or not capture.control.has(QCAP.queue_monitor, "RESTART_MAXCMTSEQ"):
        return None
    # The zone of OLDEST_TRANS is unconfirmed, so take the earlier of its two readings, and the lowest position.
    beat = timestamp(row["OLDEST_TRANS"]) + min(capture.time.offset, timedelta())
    earlier = (equals("SENDQ", queue_map.sendq), f"MONITOR_TIME <= {sql_time(beat)}", _set("RESTART_MAXCMTSEQ"))
    [sent] = capture.rows(QCAP.queue_monitor, "MIN(RESTART_MAXCMTSEQ) AS SENT", *earlier)
    return _Applied(bytes(sent["SENT"]), row["MONITOR_TIME"]) if sent["SENT"] else None


def resume(capture: QCapture, sendq: str) -> Point:
    """For a queue that lost nothing, but restarts with the others: from what Q Capture had sent on it."""
    known = capture.control.has(QCAP.queue_monitor, "RESTART_SEQ")
    row = capture.newest_for(sendq, _set("RESTART_SEQ")) if known else None
    if not row:
        reason = "it restarts with the other queues, and no row of IBMQREP_CAPQMON shows how far it got."
        raise unproven(f"send queue {sendq} of {capture.name}", reason)
    lsn, sent = bytes(row["RESTART_SEQ"]), bytes(row.get("RESTART_MAXCMTSEQ") or b"")
    # With no commit sent yet, all that follows lsn is due.
    return Point(lsn, sent if any(sent) else lsn, f"sent by {shown(row['MONITOR_TIME'])}")


def in_use(capture: QCapture) -> list[str]:
    """The send queues of started subscriptions. Q Capture puts nothing on the others, wherever it restarts."""
    used = {half.sendq for half in capture.halves.values() if not half.state.stopped}
    return [sendq for sendq in capture.queues if sendq in used]


def earliest(capture: QCapture, found: Sequence[Point]) -> Point:
    if len({len(lsn) for point in found for lsn in (point.lsn, point.maxcmtseq)}) > 1:
        raise unproven(capture, "its queues' log positions differ in length, so they cannot be compared.")
    return Point(min(point.lsn for point in found), min(point.maxcmtseq for point in found), "")


def before_copy(capture: QCapture, copied: Collection[str], began: datetime | None) -> Start:
    """From where Q Capture covers all that a copy of these send queues' tables can miss."""
    server = capture.time  # read first: a transaction may begin, or end, while we look
    if began and began > server.now:
        raise unproven(capture, f"BEGAN={shown(began)} is after the source's time, {shown(server.now)}.")
    others = {sendq: resume(capture, sendq) for sendq in in_use(capture) if sendq not in copied}
    own = _recorded(capture, copied, began)
    lsn = earliest(capture, [own, *others.values()]).lsn if isinstance(own, Point) else None
    if time := _safe_time(capture, began, lsn, list(others.values())):
        utc = min(earliest_utc(time.local, server), server.utc) - SKEW
        return Start(utc, time.local, f"{time.basis}, less {SKEW.seconds} s", lsn, list(others))
    if not lsn:
        hint = "" if began or others or capture.remote_source else " Or give BEGAN=."
        raise unproven(capture, f"nothing shows a time, and {own}{hint}")
    return Start(None, None, "", lsn, list(others))


def _safe_time(capture: QCapture, began: datetime | None, lsn: bytes | None, others: Sequence[Point]) -> _Time | None:
    if capture.remote_source:  # the source's transactions and time zone are another server's
        return None
    time = _oldest_open(capture, began) or (_read_before(capture, lsn) if lsn else None)
    if not time or not others:
        return time
    # The other queues restart there too, and no copy makes up for what they skip.
    theirs = _read_before(capture, earliest(capture, others).lsn)
    return min(time, theirs) if theirs else None


def _recorded(capture: QCapture, copied: Collection[str], began: datetime | None) -> Point | str:
    """Q Capture's last restart position before the copy, or why there is none. Nothing still open began before it."""
    stopped = [half.name for half in capture.halves.values() if half.sendq in copied and half.state.stopped]
    if stopped:
        return f"its restart position may ignore subscriptions that are not started. Start {some(stopped)}."
    # The copy may be under way, and a later position would skip what was open when it began.
    before = [f"MONITOR_TIME <= {sql_time(earliest_utc(began, capture.time) + capture.time.offset)}"] if began else []
    row = capture.newest(QCAP.monitor, _set("RESTART_SEQ"), *before)
    if not row:
        return "IBMQREP_CAPMON has no restart position. Let Q Capture run for a MONITOR_INTERVAL."
    return Point(bytes(row["RESTART_SEQ"]), bytes(row["RESTART_SEQ"]), "")


def _oldest_open(capture: QCapture, began: datetime | None) -> _Time | None:
    """z/OS shows open transactions to no query."""
    if began:
        return _Time(began, "the time in BEGAN=")
    if capture.db.platform != "luw":
        return None
    oldest = oldest_writer(capture.db, "the open transactions (give BEGAN= instead)")
    if not oldest:
        return _Time(capture.time.now, "now, as no open transaction has written")
    return _Time(min(oldest, capture.time.now), "the start of the oldest open transaction")


def oldest_writer(db: Database, what: str) -> datetime | None:
    """On LUW, when the oldest open transaction that has written began."""
    [(oldest,)] = read(db, what, luw.OLDEST_WRITER)
    return timestamp(oldest) if oldest else None


def _read_before(capture: QCapture, lsn: bytes) -> _Time | None:
    """Q Capture's rows tie log positions to commit times."""
    earlier = f"{_set('CURRENT_SEQ')} AND LENGTH(CURRENT_SEQ) = {len(lsn)} AND CURRENT_SEQ <= {literal(lsn)}"
    row = capture.newest(QCAP.monitor, earlier, "CURRENT_LOG_TIME > '1901-01-01-00.00.00.000000'")
    if not row:
        return None
    committed = timestamp(min(row["CURRENT_LOG_TIME"], row["MONITOR_TIME"]))
    return _Time(committed, "a commit before Q Capture's restart position")


def unproven(what: object, reason: str) -> AsnError:
    return msg.NO_POINT.error(what=what, reason=reason)
