"""Findings from the figures of the monitor and trace tables: the conditions of IBM's alert monitor."""

from collections.abc import Collection, Iterator
from datetime import datetime, timedelta
from typing import NamedTuple

from asnutil.control import progress
from asnutil.control.engines import AnyEngine, Engine, QApply, QCapture
from asnutil.control.findings import Finding, finding, remedies
from asnutil.control.findings.flow import queue_name
from asnutil.control.maps import QueueMap
from asnutil.control.sides import QAPP, QCAP
from asnutil.db2.sql import equals
from asnutil.db2.times import duration, shown, sql_time
from asnutil.messages import findings as msg
from asnutil.messages import status

MB = 2**20
_TRACE = {QCAP: "IBMQREP_CAPTRACE", QAPP: "IBMQREP_APPLYTRACE"}
_SPILLED_ROWS = "IBMQREP_SPILLEDROW"


class Limits(NamedTuple):
    """Each is the parameter of that name. Times are seconds, and None is no limit."""

    hours: int
    silence: float | None
    latency: float
    apply_latency: float | None
    capture_latency: float
    qdepth: int
    qfull: int
    spillqdepth: int
    memory: int | None
    transize: int | None
    exceptions: int

    def since(self, engine: Engine) -> datetime:
        return engine.hours_ago(self.hours)


class Figure(NamedTuple):
    name: str
    value: float | None
    unit: str
    limit: str  # its field in Limits


def _over(what: object, limits: Limits, *figures: Figure) -> Iterator[Finding]:
    for figure in figures:
        limit = getattr(limits, figure.limit)
        if figure.value is not None and limit is not None and figure.value > limit:
            value, above = f"{round(figure.value, 3):.15g}{figure.unit}", f"{figure.limit.upper()}={limit:.15g}"
            yield finding(status.OVER_LIMIT, what, what=what, figure=figure.name, value=value, limit=above)


def about_figures(engine: AnyEngine, queues: Collection[str], limits: Limits) -> Iterator[Finding]:
    for queue in queues:
        yield from _queue(engine, queue, limits)
    if isinstance(engine, QCapture):
        yield from _capture(engine, limits)
        yield from _full_queues(engine, queues, limits)
    else:
        yield from _spill_queues(engine, limits)
    yield from _trace(engine, limits.since(engine))


def _queue(engine: Engine, queue: str, limits: Limits) -> Iterator[Finding]:
    row, depth = progress.pulse(engine, queue).row, engine.side.queue_depth
    if not row:
        return
    figures = [Figure(depth, row.get(depth), " messages", "qdepth")]
    if engine.side == QAPP:
        figures += [
            Figure("Q_PERCENT_FULL", row.get("Q_PERCENT_FULL"), "%", "qfull"),
            Figure("end-to-end latency", row["END2END_LATENCY"] / 1000, " s", "latency"),
            Figure("apply latency", row["APPLY_LATENCY"] / 1000, " s", "apply_latency"),
            Figure("memory", row["CURRENT_MEMORY"] / MB, " MB", "memory"),
        ]
    yield from _over(queue_name(engine, queue), limits, *figures)


def about_lag(queue_map: QueueMap, limits: Limits) -> Iterator[Finding]:
    """A queue that moves, but late. Its last transactions may have been quick, so latency need not show that."""
    moved, apply = progress.movement(queue_map), queue_map.apply
    if apply and moved and not moved.stalled and moved.lag > moved.allowed + timedelta(seconds=limits.latency):
        command = f"{remedies.at('asnqlat', apply)} {remedies.parameter('RECVQ', queue_map.recvq)}"
        yield finding(msg.BEHIND, queue_map, queue=queue_map, lag=duration(moved.lag.total_seconds()), command=command)


def _capture(engine: QCapture, limits: Limits) -> Iterator[Finding]:
    pulse, since = progress.pulse(engine, silence=limits.silence), limits.since(engine)
    if pulse.row and pulse.fresh:
        lag = Figure("log reading lag", progress.log_lag(pulse.row), " s", "capture_latency")
        yield from _over(engine, limits, lag, Figure("memory", pulse.row["CURRENT_MEMORY"] / MB, " MB", "memory"))
    columns = "SUM(BIGINT(TRANS_SPILLED)) AS SPILLED, MAX(MAX_TRANS_SIZE) AS LARGEST"
    [total] = engine.rows(QCAP.monitor, columns, f"MONITOR_TIME >= {sql_time(since)}")
    largest = (total["LARGEST"] or 0) / MB
    yield from _over(engine, limits, Figure("the largest transaction", largest, " MB", "transize"))
    if total["SPILLED"]:
        fields = {"count": total["SPILLED"], "largest": f"{largest:.1f}", "limit": engine.parameters["MEMORY_LIMIT"]}
        yield finding(status.SPILLED, engine, engine=engine, since=shown(since), **fields)


def _full_queues(engine: QCapture, queues: Collection[str], limits: Limits) -> Iterator[Finding]:
    since = limits.since(engine)
    columns, recent = "SENDQ, SUM(BIGINT(QFULL_ERROR_COUNT)) AS N", f"MONITOR_TIME >= {sql_time(since)}"
    for row in engine.rows(QCAP.queue_monitor, columns, recent, rest="GROUP BY SENDQ ORDER BY SENDQ"):
        if row["N"] and row["SENDQ"] in queues:
            fields = {"sendq": row["SENDQ"], "engine": engine.name, "count": row["N"], "since": shown(since)}
            yield finding(status.QUEUE_WAS_FULL, queue_name(engine, row["SENDQ"]), **fields)


def _spill_queues(engine: QApply, limits: Limits) -> Iterator[Finding]:
    if engine.control.has(_SPILLED_ROWS):
        for row in engine.rows(_SPILLED_ROWS, "SPILLQ, COUNT(*) AS N", rest="GROUP BY SPILLQ ORDER BY SPILLQ"):
            what = f"Spill queue {row['SPILLQ']} of {engine.name}"
            yield from _over(what, limits, Figure("depth", row["N"], " rows", "spillqdepth"))


def _trace(engine: Engine, since: datetime) -> Iterator[Finding]:
    table = _TRACE[engine.side]
    for kind in ("ERROR", "WARNING"):
        recent = (equals("OPERATION", kind), f"TRACE_TIME >= {sql_time(since)}")
        for last in engine.rows(table, "*", *recent, rest="ORDER BY TRACE_TIME DESC FETCH FIRST 1 ROW ONLY"):
            [total] = engine.rows(table, "COUNT(*) AS N", *recent)
            yield finding(
                status.TRACED,
                engine,
                engine=engine,
                count=total["N"],
                kind=kind.lower(),
                since=shown(since),
                time=shown(last["TRACE_TIME"]),
                text=" ".join(last["DESCRIPTION"].split()),
            )
