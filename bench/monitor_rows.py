"""A day of synthetic monitor rows for one queue, with incidents of the kinds asked for. No engine wrote them."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime, timedelta
from math import pi, sin
from random import Random

from asnutil.control.engines import QApply, QCapture
from asnutil.control.sides import QAPP, QCAP
from asnutil.control.state import Control, Survey
from asnutil.db2.catalog import Catalog
from asnutil.db2.database import Database, Record
from asnutil.db2.sql import equals, identifiers, update
from asnutil.db2.times import stamp

LABEL = "Synthetic monitor rows, made up by asnutil demo"
DAY = timedelta(days=1)
STOPPED = timedelta(minutes=20)  # ago: long enough for every program to see that no engine runs

# Hours before the last row, minutes, and what the figures rise to. Shares are of the interval.
INCIDENTS: Mapping[str, tuple[float, int, Mapping[str, float]]] = {
    "slow target": (21, 40, {"dbms": 5200, "workq": 1400, "queue": 3800, "depth": 4200, "idle": 0.03}),
    "hot rows": (17.5, 25, {"dependency": 7400, "queue": 2200, "depth": 2600, "idle": 0.93, "conflicts": 0.9}),
    "too few agents": (14, 45, {"workq": 6100, "queue": 2900, "depth": 5200, "idle": 0.01, "rate": 900}),
    "transmission queue": (10.5, 30, {"queue": 14000, "xmitq": 8200, "mqput": 0.35}),
    "Capture spill": (7, 20, {"capture": 17000, "spills": 3, "largest": 720 * 2**20, "ends": 0}),
    "log reading": (3.5, 35, {"capture": 11000, "logread": 0.96, "ends": 0}),
}
_USUAL = {
    "capture": 320,
    "queue": 260,
    "dbms": 38,
    "dependency": 4,
    "workq": 9,
    "depth": 12,
    "idle": 0.7,
    "conflicts": 0.01,
    "xmitq": 3,
    "mqput": 0.03,
    "spills": 0,
    "largest": 400_000,
    "logread": 0.08,
    "ends": 50,
}


def fill(
    capture_db: Database,
    capture_schema: str,
    apply_db: Database,
    apply_schema: str,
    sendq: str,
    recvq: str,
    incidents: Iterable[str] = INCIDENTS,
) -> None:
    """The rows end with drained queues, as before a change window. The caller commits."""
    capture = QCapture(Survey(capture_db, [capture_schema]).control(QCAP, capture_schema), Catalog(capture_db))
    apply = QApply(Survey(apply_db, [apply_schema]).control(QAPP, apply_schema), Catalog(apply_db))
    chosen, agents = list(incidents), apply.queues[recvq].options["NUM_APPLY_AGENTS"]
    zones = capture.time.offset - apply.time.offset
    end = (capture.time.now - STOPPED).replace(second=0, microsecond=0)
    captured = [
        _captured(time, of, capture.monitor_interval.total_seconds(), sendq)
        for time, of in _day(end, capture.monitor_interval.total_seconds(), chosen)
    ]
    applied = [
        _applied(time, of, apply, recvq, agents, zones)
        for time, of in _day(end - zones, apply.monitor_interval.total_seconds(), chosen)
    ]
    _insert(capture.control, QCAP.monitor, captured)
    _insert(capture.control, QCAP.queue_monitor, captured)
    for other in capture.queues.keys() - {sendq}:  # a running Q Capture reports on its idle queues too
        idle = {name: value for name, value in captured[-1].items() if name.endswith(("MONITOR_TIME", "SEQ"))}
        _insert(capture.control, QCAP.queue_monitor, [{**idle, "SENDQ": other}])
    _insert(apply.control, QAPP.monitor, applied)
    for engine, queue in ((capture, sendq), (apply, recvq)):
        table = engine.control.name(engine.side.queues)
        engine.db.execute(update(table, {"DESCRIPTION": LABEL}, equals(engine.side.queue, queue)))


def _day(end: datetime, interval: float, incidents: list[str]) -> Iterator[tuple[datetime, dict[str, float]]]:
    random, step = Random(1140), timedelta(seconds=interval)
    for n in reversed(range(DAY // step)):
        hours = n * step / timedelta(hours=1)
        figures = {**_USUAL, "rate": 220 + 130 * sin(hours * pi / 12)}
        for start, minutes, raised in (INCIDENTS[name] for name in incidents):
            if 0 <= (start - hours) * 60 < minutes:
                figures.update(raised)
        if not n:
            figures.update(depth=0, xmitq=0)
        noisy = {name: value * random.uniform(0.85, 1) for name, value in figures.items()}
        yield end - n * step, noisy


def _lsn(time: datetime) -> bytes:
    """The log grows by a byte each microsecond."""
    return ((time - datetime(2020, 1, 1)) // timedelta(microseconds=1) << 48).to_bytes(16)


def _captured(time: datetime, of: dict[str, float], interval: float, sendq: str) -> Record:
    transactions, read = of["rate"] * interval, time - timedelta(milliseconds=of["capture"])
    return {
        "MONITOR_TIME": stamp(time),
        "SENDQ": sendq,
        "CURRENT_LOG_TIME": stamp(read),
        "CURRENT_SEQ": _lsn(read),
        "RESTART_MAXCMTSEQ": _lsn(read),
        "RESTART_SEQ": _lsn(read - timedelta(seconds=12)),
        "CURRENT_MEMORY": min(of["largest"] * 20, 500 * 2**20),
        "MAX_TRANS_SIZE": of["largest"],
        "TRANS_SPILLED": of["spills"],
        "LOGREAD_API_TIME": of["logread"] * interval * 1000,
        "NUM_END_OF_LOGS": of["ends"],
        "MQPUT_TIME": of["mqput"] * interval * 1000,
        "XMITQDEPTH": of["xmitq"],
        **dict.fromkeys(("TRANS_PROCESSED", "TRANS_PUBLISHED", "MQ_MESSAGES"), transactions),
        **dict.fromkeys(("ROWS_PROCESSED", "ROWS_PUBLISHED"), 4 * transactions),
    }


def _applied(time: datetime, of: dict[str, float], apply: QApply, recvq: str, agents: int, zones: timedelta) -> Record:
    capture, queue, *parts = (round(of[name]) for name in ("capture", "queue", "dbms", "dependency", "workq"))
    total, transactions = capture + queue + sum(parts), of["rate"] * apply.monitor_interval.total_seconds()
    committed = time + zones - timedelta(milliseconds=total)
    return {
        "MONITOR_TIME": stamp(time),
        "RECVQ": recvq,
        "QSTART_TIME": stamp(apply.time.now - 3 * DAY),
        "OLDEST_TRANS": stamp(committed),
        "OLDEST_COMMIT_LSN": _lsn(committed),
        "END2END_LATENCY": total,
        "CAPTURE_LATENCY": capture,
        "QLATENCY": queue,
        "APPLY_LATENCY": sum(parts),
        **dict(zip(("DBMS_TIME", "DEPENDENCY_DELAY", "WORKQ_WAIT_TIME"), parts, strict=True)),
        "RETRY_TIME": 0,
        "QDEPTH": of["depth"],
        "CURRENT_MEMORY": of["depth"] * 8000,
        "TRANS_APPLIED": transactions,
        "ROWS_APPLIED": 4 * transactions,
        "KEY_DEPENDENCIES": of["conflicts"] * transactions,
        "APPLY_SLEEP_TIME": of["idle"] * agents * apply.monitor_interval.total_seconds() * 1000,
    }


def _insert(control: Control, table: str, rows: list[Record]) -> None:
    """The figures that the table has columns for. Its other counters are 0."""
    columns = control.tables[table].columns
    given = [name for name in rows[0] if name in columns]
    zeros = [c.name for c in columns.values() if c.name not in given and not c.nullable and c.default is None]
    values = ", ".join(["?"] * len(given) + ["0"] * len(zeros))
    sql = f"INSERT INTO {control.name(table)} ({identifiers([*given, *zeros])}) VALUES ({values})"
    for row in rows:
        control.db.execute(sql, [round(row[name]) if isinstance(row[name], float) else row[name] for name in given])
