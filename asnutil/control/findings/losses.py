"""Findings about changes and values that were not delivered."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from datetime import datetime

from asnutil.control import progress, rows
from asnutil.control.engines import AnyEngine, QApply, QCapture, is_apply_plan
from asnutil.control.findings import Finding, Ignored, finding, remedies, wanted
from asnutil.control.findings.catalogs import source_is_here, target_is_here
from asnutil.control.findings.flow import queue_name
from asnutil.control.letters import Action, LoadPhase, QueueState, State
from asnutil.control.maps import Subscription
from asnutil.control.model import CAPSTART, CAPSTOP, ApplyHalf, CaptureHalf
from asnutil.control.questions import is_two_way, ways_back
from asnutil.control.topology import Topology
from asnutil.db2 import catalog
from asnutil.db2.database import Record
from asnutil.db2.model import Key, dotted
from asnutil.db2.sql import equals
from asnutil.db2.times import shown, sql_time
from asnutil.messages import findings as msg
from asnutil.messages import some, status

EXCEPTIONS = "IBMQREP_EXCEPTIONS"
_IGNORED = "IBMQREP_IGNTRANTRC"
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
        compare=remedies.repair(subscription),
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
        since = engine.hours_ago(hours)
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


def about_ignored(engine: QCapture, since: datetime) -> Iterator[Finding]:
    """Transactions that IBMQREP_IGNTRAN made Q Capture leave out. Q Apply's own are only an echo."""
    if not engine.control.has(_IGNORED):
        return
    columns, recent = "AUTHID, PLANNAME, COUNT(*) AS N", f"IGNTRAN_TIME >= {sql_time(since)}"
    groups = engine.rows(_IGNORED, columns, recent, rest="GROUP BY AUTHID, PLANNAME ORDER BY 3 DESC, 1, 2")
    if groups := [group for group in groups if not is_apply_plan(group["PLANNAME"])]:
        whose = some(dict.fromkeys((group["AUTHID"] or group["PLANNAME"] or "?").rstrip() for group in groups), 5)
        fields = {"count": sum(group["N"] for group in groups), "since": shown(since), "whose": whose}
        yield finding(msg.IGNORED, engine, engine=engine, **fields, compare=remedies.at("asntdiff", engine))


def about_pauses(topology: Topology, subscriptions: Iterable[Subscription], hours: int) -> Iterator[Finding]:
    """Subscriptions that were lately started again with no load. A way back pauses while its source is a target."""
    for subscription in subscriptions:
        engine, half = subscription.queue_map.capture, subscription.capture
        if not engine or not half or half.load_phase != LoadPhase.NONE or half.state.stopped:
            continue
        started = engine.once(_started_again, engine, hours).get(half.name)
        if started and not ways_back(topology, subscription):
            fields = {"subname": subscription, "time": shown(started), "repair": remedies.repair(subscription)}
            yield finding(msg.PAUSED, subscription, **fields)


def _started_again(engine: QCapture, hours: int) -> dict[str, str]:
    """By subscription, the time of a recent CAPSTART that followed an earlier start or stop."""
    if not engine.control.has(rows.SIGNALS):
        return {}
    done = (f"SIGNAL_SUBTYPE IN ('{CAPSTART}', '{CAPSTOP}')", "SIGNAL_STATE = 'C'")
    recent = sql_time(engine.hours_ago(hours))
    latest = f"GROUP BY SIGNAL_INPUT_IN HAVING COUNT(*) > 1 AND MAX(SIGNAL_TIME) >= {recent}"
    found = engine.rows(rows.SIGNALS, "SIGNAL_INPUT_IN, MAX(SIGNAL_TIME) AS LATEST", *done, rest=latest)
    return {row["SIGNAL_INPUT_IN"]: row["LATEST"] for row in found}


def about_replaced(subscriptions: Iterable[Subscription]) -> Iterator[Finding]:
    """Tables that were dropped and made again under an active subscription. No drop is replicated."""
    for each in subscriptions:
        ends = (
            (each.queue_map.capture if source_is_here(each) else None, each.capture, each.source),
            (each.queue_map.apply if target_is_here(each) else None, each.apply, each.target),
        )
        for engine, half, table in ends:
            if not engine or not half or not (started := _active_since(half)):
                continue
            created = engine.once(_new_tables, engine).get(table, "")
            if created > started:
                fields = {"table": dotted(table), "db": engine.db.name, "time": shown(created)}
                stop, start = remedies.signal(CAPSTOP, each), remedies.signal(CAPSTART, each)
                yield finding(msg.REPLACED, each, subname=each, **fields, stop=stop, start=start)


def _active_since(half: CaptureHalf | ApplyHalf) -> str:
    """Only a state that the engine has set comes with a message."""
    return half.state_time if half.state == State.ACTIVE and half.state_info else ""


def _new_tables(engine: AnyEngine) -> dict[Key, str]:
    return catalog.created_after(engine.db, min(filter(None, map(_active_since, engine.halves.values()))))
