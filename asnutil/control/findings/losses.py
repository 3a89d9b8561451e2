"""Findings about changes and values that were not delivered."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from datetime import datetime, timedelta

from asnutil.control import progress
from asnutil.control.engines import QApply, QCapture
from asnutil.control.findings import Finding, Ignored, finding, remedies, wanted
from asnutil.control.findings.flow import queue_name
from asnutil.control.letters import Action, LoadPhase, QueueState
from asnutil.control.maps import Subscription
from asnutil.control.model import ApplyHalf
from asnutil.control.questions import is_two_way
from asnutil.db2.database import Record
from asnutil.db2.model import dotted
from asnutil.db2.sql import equals
from asnutil.db2.times import shown, sql_time
from asnutil.messages import findings as msg
from asnutil.messages import some, status

EXCEPTIONS = "IBMQREP_EXCEPTIONS"
_LOADED = "ASN7606I"  # in STATE_INFO, once a load has ended
_CONFLICTS = ("NOTFOUND", "DUPLICATE", "CHECKFAILED", "P2PDUPKEY", "P2PNOTFOUND", "P2PVERLOSER")
# A row whose LOB did not fit is applied without it. A delete that finds no row has nothing left to do.
_NOT_DELIVERED = (
    "(REASON = 'LOBXMLTOOBIG' OR (IS_APPLIED = 'N' AND NOT (REASON = 'NOTFOUND' AND OPERATION = 'DELETE')))"
)


def about_skipped(subscriptions: Iterable[Subscription], ignored: Ignored = ()) -> Iterator[Finding]:
    """Changes that Q Apply left out and that nothing has made up for since, however long ago."""
    for subscription in wanted(subscriptions, ignored):
        engine, half = subscription.queue_map.apply, subscription.apply
        if not engine or not half:
            continue
        groups = engine.once(_not_applied, engine).get((half.name, half.recvq), ())
        if lost := [group for group in groups if _is_lost(subscription, engine, half, group)]:
            yield _skipped(subscription, engine, half, lost)


def _not_applied(engine: QApply) -> dict[tuple[str, str], list[Record]]:
    found = defaultdict(list)
    columns = "RECVQ, SUBNAME, REASON, SQLCODE, COUNT(*) AS N, MAX(EXCEPTION_TIME) AS LATEST"
    order = "GROUP BY RECVQ, SUBNAME, REASON, SQLCODE ORDER BY 5 DESC, 3, 4"
    for group in engine.rows(EXCEPTIONS, columns, _NOT_DELIVERED, rest=order):
        found[group["SUBNAME"], group["RECVQ"]].append(group)
    return found


def _is_lost(subscription: Subscription, engine: QApply, half: ApplyHalf, group: Record) -> bool:
    latest, is_conflict = group["LATEST"], group["REASON"] in _CONFLICTS
    if half.load_phase != LoadPhase.NONE and half.state_info == _LOADED and half.state_time > latest:
        return False
    if is_conflict and is_two_way(subscription):
        return False  # one site is meant to lose
    action = half.conflict_action if is_conflict else half.error_action
    if is_conflict and action == Action.FORCE:
        return False
    halts = action in (Action.STOP_QUEUE, Action.STOP_ENGINE) and group["REASON"] not in ("LOBXMLTOOBIG", "OKSQLSTATE")
    return not (halts and _is_tried_again(engine, half.recvq, latest))


def _is_tried_again(engine: QApply, recvq: str, failed: str) -> bool:
    """A transaction that stops its queue stays on it, and is tried again when the queue starts."""
    end, received = engine.queues.get(recvq), progress.pulse(engine, recvq).row
    if end and end.state != QueueState.ACTIVE:
        return True
    return received is not None and received["QSTART_TIME"] > failed


def _skipped(subscription: Subscription, engine: QApply, half: ApplyHalf, lost: list[Record]) -> Finding:
    latest = max(group["LATEST"] for group in lost)
    return finding(
        msg.SKIPPED,
        subscription,
        subname=subscription,
        table=dotted(half.target),
        count=sum(group["N"] for group in lost),
        time=shown(latest),
        kinds=some((f"{group['N']} {group['REASON']}{_sqlcode(group)}" for group in lost), 5),
        compare=remedies.for_subscription("asntrep", subscription),
        clear=f"{remedies.at('asnqexc CLEAR', engine)} {remedies.parameter('SUBNAME', half.name)} RUNNOW=Y",
    )


def _sqlcode(group: Record) -> str:
    return f" (SQLCODE {group['SQLCODE']})" if group["SQLCODE"] else ""


def about_unreported(subscriptions: Iterable[Subscription], hours: int) -> Iterator[Finding]:
    """Where conflicts are ignored and not logged, only the monitor's count shows that changes were left out."""
    ignoring = (s for s in subscriptions if s.apply and s.apply.conflict_action == Action.IGNORE and not is_two_way(s))
    for queue_map in dict.fromkeys(subscription.queue_map for subscription in ignoring):
        engine = queue_map.apply
        if not engine or engine.parameters.get("REPORT_EXCEPTIONS") != "N":
            continue
        since = engine.time.now - timedelta(hours=hours)
        recent = (equals("RECVQ", queue_map.recvq), f"MONITOR_TIME >= {sql_time(since)}")
        [total] = engine.rows(engine.side.monitor, "SUM(BIGINT(ROWS_NOT_APPLIED)) AS N", *recent)
        if total["N"]:
            what = queue_name(engine, queue_map.recvq)
            repair = remedies.at("asntrep", queue_map.capture) if queue_map.capture else "ASNTREP, at the source"
            yield finding(msg.UNREPORTED, what, what=what, count=total["N"], since=shown(since), repair=repair)


def about_exceptions(
    engine: QApply, queues: Collection[str], since: datetime, allowed: int = 0, left_out: Collection[str] = ()
) -> Iterator[Finding]:
    """Recent exceptions of any kind, by queue, except those of the subscriptions that are `left_out`."""
    by_queue: dict[str, list[Record]] = defaultdict(list)
    columns = "RECVQ, SUBNAME, REASON, SQLCODE, COUNT(*) AS N"
    order = "GROUP BY RECVQ, SUBNAME, REASON, SQLCODE ORDER BY 1, 5 DESC, 2"
    for group in engine.rows(EXCEPTIONS, columns, f"EXCEPTION_TIME >= {sql_time(since)}", rest=order):
        if group["RECVQ"] in queues and group["SUBNAME"] not in left_out:
            by_queue[group["RECVQ"]].append(group)
    for recvq, groups in by_queue.items():
        if (count := sum(group["N"] for group in groups)) > allowed:
            kinds = some((f"{g['N']} {g['REASON']} in {g['SUBNAME']}{_sqlcode(g)}" for g in groups), 5)
            fields = {"recvq": recvq, "engine": engine.name, "since": shown(since)}
            yield finding(status.EXCEPTIONS, queue_name(engine, recvq), **fields, count=count, kinds=kinds)


def about_oversize(engine: QCapture, queues: Collection[str], since: datetime) -> Iterator[Finding]:
    """LOB and XML values that Q Capture could not send."""
    columns = "SENDQ, SUM(BIGINT(LOBS_TOO_BIG) + XMLDOCS_TOO_BIG) AS N"
    recent = f"MONITOR_TIME >= {sql_time(since)}"
    for row in engine.rows(engine.side.queue_monitor, columns, recent, rest="GROUP BY SENDQ ORDER BY SENDQ"):
        if row["N"] and row["SENDQ"] in queues:
            fields = {"sendq": row["SENDQ"], "engine": engine.name, "since": shown(since)}
            subject = queue_name(engine, row["SENDQ"])
            yield finding(status.TOO_BIG, subject, **fields, count=row["N"], repair=remedies.at("asntrep", engine))
