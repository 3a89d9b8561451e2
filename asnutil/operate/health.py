"""The alert monitor's conditions for Q Capture and Q Apply, and subscriptions that no longer match the catalog."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from datetime import datetime, timedelta
from typing import NamedTuple

from asnutil.control.letters import TargetType
from asnutil.control.sides import QAPP, QCAP
from asnutil.db2 import catalog
from asnutil.db2.database import LOCKED, Record, SqlError
from asnutil.db2.sql import equals, literal
from asnutil.db2.times import SKEW, duration, shown, sql_time, timestamp
from asnutil.messages import Message, some
from asnutil.messages import status as msg
from asnutil.operate.topology import Engine

MB = 2**20
SUBSCRIPTIONS = {QCAP: "IBMQREP_SUBS", QAPP: "IBMQREP_TARGETS"}
_TRACE = {QCAP: "IBMQREP_CAPTRACE", QAPP: "IBMQREP_APPLYTRACE"}
_NO_ROW = {"down": msg.DOWN, "running, not reporting": msg.NOT_REPORTING, "down or stuck": msg.DOWN_OR_STUCK}
_LONGEST_JOB = timedelta(minutes=10)  # rows keep coming after we have read the clock
_NAMES_IN_QUERY = 500  # beyond that, read whole schemas from the catalog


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


class Health(NamedTuple):
    status: str  # running, unknown, or a key of _NO_ROW
    queues: dict[str, Record | None]  # each one's newest monitor row
    findings: list[Message]


def examine(engine: Engine, limits: Limits) -> Health:
    since = engine.clock.now - timedelta(hours=limits.hours)
    newest = engine.newest(engine.side.monitor)
    queues = {queue: engine.newest_for(queue) for queue in engine.queues}
    status, findings = "running", []
    if silence := _silence(engine, newest, limits):
        status = _by_lock(engine)
        findings.append(_NO_ROW[status](engine=engine, enq=engine.side.enq, silence=silence, start=""))
    elif newest and timestamp(newest["MONITOR_TIME"]) > engine.clock.now + _LONGEST_JOB:
        status = "unknown"
        findings.append(msg.CLOCK_BACK(what=engine, time=shown(newest["MONITOR_TIME"]), now=shown(engine.clock.now)))
    for queue, row in queues.items():
        findings += _queue(engine, queue, row, limits, status == "running")
    if engine.side == QCAP:
        findings += _capture(engine, newest if status == "running" else None, since, limits)
    else:
        findings += [*exceptions(engine, since, limits.exceptions), *_spill_queues(engine, limits)]
    return Health(status, queues, [*findings, *inactive(engine), *_trace(engine, since), *_mismatches(engine)])


def _silence(engine: Engine, row: Record | None, limits: Limits) -> str:
    """Nothing if the monitor row is fresh."""
    if not row:
        return "has never reported"
    age = (engine.clock.now - timestamp(row["MONITOR_TIME"])).total_seconds()
    if age <= (2 * engine.interval + SKEW.total_seconds() if limits.silence is None else limits.silence):
        return ""
    return (
        f"last reported at {shown(row['MONITOR_TIME'])}, {duration(age)} ago, "
        f"and a monitor row is due every {duration(engine.interval)}"
    )


def _by_lock(engine: Engine) -> str:
    """A running engine locks its ENQ table, so a read of it times out. Unlike LOCK TABLE, a read needs only SELECT."""
    try:
        list(engine.db.execute(f"SELECT COUNT(*) FROM {engine.control.name(engine.side.enq)} WITH CS").rows)
    except SqlError as error:
        return "running, not reporting" if error.sqlcode in LOCKED else "down or stuck"
    finally:
        engine.db.rollback()  # at once: an engine that is starting waits for our intent lock
    return "down"


def _over(
    what: object, figure: str, value: float | None, limit: float | None, unit: str, name: str
) -> Iterator[Message]:
    if value is not None and limit is not None and value > limit:
        yield msg.OVER_LIMIT(
            what=what, figure=figure, value=f"{round(value, 3):.15g}{unit}", limit=f"{name}={limit:.15g}"
        )


def _queue(engine: Engine, queue: str, row: Record | None, limits: Limits, running: bool) -> Iterator[Message]:
    what = f"{'Send' if engine.side == QCAP else 'Receive'} queue {queue} of {engine.name}"
    defined = engine.queues[queue]
    if defined["STATE"] != "A":
        why = f", with {defined['STATE_INFO']}" if defined.get("STATE_INFO") else ""
        yield msg.QUEUE_INACTIVE(
            what=what, state=defined["STATE"], time=shown(defined["STATE_TIME"]), why=why, startq="startq"
        )
    elif running and (silence := _silence(engine, row, limits)):
        yield msg.QUEUE_SILENT(what=what, silence=silence)
    if not row:
        return
    depth = engine.side.queue_depth
    yield from _over(what, depth, row.get(depth), limits.qdepth, " messages", "QDEPTH")
    if engine.side == QAPP:
        yield from _over(what, "Q_PERCENT_FULL", row.get("Q_PERCENT_FULL"), limits.qfull, "%", "QFULL")
        yield from _over(what, "end-to-end latency", row["END2END_LATENCY"] / 1000, limits.latency, " s", "LATENCY")
        yield from _over(
            what, "apply latency", row["APPLY_LATENCY"] / 1000, limits.apply_latency, " s", "APPLY_LATENCY"
        )
        yield from _over(what, "memory", row["CURRENT_MEMORY"] / MB, limits.memory, " MB", "MEMORY")


def log_time(row: Record) -> str:
    """Up to when Q Capture had read the log. An idle log's last commit gets old with nothing left to read."""
    return str(max(row["CURRENT_LOG_TIME"], row.get("LAST_EOL_TIME") or ""))


def log_lag(row: Record) -> float | None:
    """Seconds that the log reader is behind. None if it has read nothing yet."""
    read = log_time(row)
    return None if read < "1901" else max(0.0, (timestamp(row["MONITOR_TIME"]) - timestamp(read)).total_seconds())


def _capture(engine: Engine, newest: Record | None, since: datetime, limits: Limits) -> Iterator[Message]:
    if newest:
        yield from _over(engine, "log reading lag", log_lag(newest), limits.capture_latency, " s", "CAPTURE_LATENCY")
        yield from _over(engine, "memory", newest["CURRENT_MEMORY"] / MB, limits.memory, " MB", "MEMORY")
    recent = f"MONITOR_TIME >= {sql_time(since)}"
    columns = "SUM(BIGINT(TRANS_SPILLED)) AS SPILLED, MAX(MAX_TRANS_SIZE) AS LARGEST"
    [total] = engine.rows(QCAP.monitor, columns, recent)
    largest = (total["LARGEST"] or 0) / MB
    yield from _over(engine, "the largest transaction", largest, limits.transize, " MB", "TRANSIZE")
    if total["SPILLED"]:
        limit = engine.control.parms.get("MEMORY_LIMIT")
        yield msg.SPILLED(
            engine=engine, count=total["SPILLED"], since=shown(since), largest=f"{largest:.1f}", limit=limit
        )
    columns = "SENDQ, SUM(BIGINT(QFULL_ERROR_COUNT)) AS QFULL, SUM(BIGINT(LOBS_TOO_BIG) + XMLDOCS_TOO_BIG) AS BIG"
    for row in engine.rows(QCAP.queue_monitor, columns, recent, rest="GROUP BY SENDQ ORDER BY SENDQ"):
        for entry, count in ((msg.QUEUE_WAS_FULL, row["QFULL"]), (msg.TOO_BIG, row["BIG"])):
            if count:
                yield entry(sendq=row["SENDQ"], engine=engine.name, count=count, since=shown(since))


def exceptions(engine: Engine, since: datetime, allowed: int = 0, queues: Collection[str] = ()) -> Iterator[Message]:
    groups: dict[str, list[Record]] = defaultdict(list)
    for row in engine.rows(
        "IBMQREP_EXCEPTIONS",
        "RECVQ, SUBNAME, REASON, SQLCODE, COUNT(*) AS N",
        f"EXCEPTION_TIME >= {sql_time(since)}",
        rest="GROUP BY RECVQ, SUBNAME, REASON, SQLCODE ORDER BY 1, 5 DESC, 2",
    ):
        groups[row["RECVQ"]].append(row)
    for recvq, rows in groups.items():
        if (count := sum(row["N"] for row in rows)) > allowed and (recvq in queues or not queues):
            kinds = (
                f"{r['N']} {r['REASON']} in {r['SUBNAME']}" + (f" (SQLCODE {r['SQLCODE']})" * bool(r["SQLCODE"]))
                for r in rows
            )
            yield msg.EXCEPTIONS(recvq=recvq, engine=engine.name, count=count, since=shown(since), kinds=some(kinds, 5))


def _spill_queues(engine: Engine, limits: Limits) -> Iterator[Message]:
    if engine.control.has("IBMQREP_SPILLEDROW"):
        for row in engine.rows("IBMQREP_SPILLEDROW", "SPILLQ, COUNT(*) AS N", rest="GROUP BY SPILLQ ORDER BY SPILLQ"):
            what = f"Spill queue {row['SPILLQ']} of {engine.name}"
            yield from _over(what, "depth", row["N"], limits.spillqdepth, " rows", "SPILLQDEPTH")


def not_active(engine: Engine, queue: str | None = None) -> list[Record]:
    conditions = ["STATE <> 'A'", *([equals(engine.side.queue, queue)] if queue else [])]
    columns = f"{engine.side.queue}, SUBNAME, STATE, STATE_INFO"
    return engine.rows(SUBSCRIPTIONS[engine.side], columns, *conditions, rest="ORDER BY 1, 2")


def states(rows: list[Record]) -> str:
    return some(f"{row['SUBNAME']} ({' '.join(filter(None, (row['STATE'], row['STATE_INFO'])))})" for row in rows)


def inactive(engine: Engine, queue: str | None = None) -> Iterator[Message]:
    groups: dict[str, list[Record]] = defaultdict(list)
    for row in not_active(engine, queue):
        groups[row[engine.side.queue]].append(row)
    for name, rows in groups.items():
        yield msg.SUBSCRIPTIONS_INACTIVE(engine=engine, state=states(rows), why=f"is on {name}", remedy="")


def _trace(engine: Engine, since: datetime) -> Iterator[Message]:
    table = _TRACE[engine.side]
    for kind in ("ERROR", "WARNING"):
        recent = (f"OPERATION = {literal(kind)}", f"TRACE_TIME >= {sql_time(since)}")
        for last in engine.rows(table, "*", *recent, rest="ORDER BY TRACE_TIME DESC FETCH FIRST 1 ROW ONLY"):
            [total] = engine.rows(table, "COUNT(*) AS N", *recent)
            text = " ".join(last["DESCRIPTION"].split())
            yield msg.TRACED(
                engine=engine,
                count=total["N"],
                kind=kind.lower(),
                since=shown(since),
                time=shown(last["TRACE_TIME"]),
                text=text,
            )


def proxied(engine: Engine) -> str:
    """The server whose log a proxy Q Capture reads. The source tables and the signal table are there."""
    parms = engine.control.parms
    return parms.get("REMOTE_SOURCE_DB_LOC") or parms.get("REMOTE_SRC_SERVER") or ""


def _mismatches(engine: Engine) -> Iterator[Message]:
    if engine.side == QCAP and proxied(engine):
        yield msg.NOT_COMPARED(engine=engine, server=proxied(engine))
        return
    role, listing, column = (
        ("SOURCE", "IBMQREP_SRC_COLS", "SRC_COLNAME")
        if engine.side == QCAP
        else ("TARGET", "IBMQREP_TRG_COLS", "TARGET_COLNAME")
    )
    # At Q Apply a subscription's name is unique only on its queue.
    key = "SUBNAME, " + ("RECVQ" if engine.side == QAPP else "''") + " AS Q"
    subs = engine.rows(
        SUBSCRIPTIONS[engine.side], f"{key}, {role}_OWNER AS O, {role}_NAME AS T, TARGET_TYPE", rest="ORDER BY 1"
    )
    subs = [sub for sub in subs if engine.side == QCAP or sub["TARGET_TYPE"] != TargetType.STORED_PROCEDURE]
    if not subs:
        return
    names = {sub["T"] for sub in subs}
    tables = catalog.tables(
        engine.db, catalog.Selection({sub["O"] for sub in subs}, names if len(names) <= _NAMES_IN_QUERY else ())
    )
    subscribed: dict[tuple[str, str], list[str]] = defaultdict(list)
    for row in engine.rows(listing, f"{key}, {column} AS C"):
        subscribed[row["SUBNAME"], row["Q"]].append(row["C"])
    for sub in subs:
        table = tables.get((sub["O"], sub["T"]))
        fields = {"subname": sub["SUBNAME"], "engine": engine, "table": f"{sub['O']}.{sub['T']}"}
        if not table:
            yield msg.TABLE_GONE(**fields)
        elif table.kind != "A":  # the columns of an alias are those of a table that may be anywhere
            if gone := sorted(name for name in subscribed[sub["SUBNAME"], sub["Q"]] if name not in table.columns):
                yield msg.COLUMNS_GONE(**fields, columns=some(gone))
            if engine.side == QCAP and not table.data_capture:
                yield msg.NO_DATA_CAPTURE(**fields, db=engine.db.name, sql="ALTER TABLE", repair="asntrep")
