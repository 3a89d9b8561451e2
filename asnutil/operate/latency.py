"""Q Apply's monitor rows, summed by the database: where the time went, and when it was too long."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from asnutil.control.engines import Engine
from asnutil.control.sides import QAPP
from asnutil.db2.database import Record, read
from asnutil.db2.sql import literal, literals
from asnutil.db2.times import shown, sql_time, timestamp

STAGES = ("capture", "queue", "apply")
PARTS = {"dbms": "DBMS_TIME", "dependency": "DEPENDENCY_DELAY", "workq": "WORKQ_WAIT_TIME", "retry": "RETRY_TIME"}
SHALLOW = 100  # messages: with no more on the receive queue, Q Apply is not what they wait for
WORST = 5
_CAPTURE_BY_DIFFERENCE = "END2END_LATENCY - QLATENCY - APPLY_LATENCY"

# A timestamp's text, cut to this many characters, is a period of this many seconds.
_MINUTE, _MONTH = 16, 7
_PERIODS = ((_MINUTE, 60), (15, 600), (13, 3600), (10, 86400), (_MONTH, 31 * 86400))
_MAX_PERIODS, _MAX_GROUPS, _MAX_SLOW_ROWS = 1500, 6000, 20_000  # these bound the memory


class Sample(NamedTuple):
    """Sums over some monitor rows of one queue. Latencies are ms, each multiplied by its row's transactions."""

    first: str
    last: str
    started: str  # the queue's latest start
    peak: int  # the highest end-to-end latency of a row
    rows: int
    transactions: int
    total: int
    capture: int
    queue: int
    apply: int
    dbms: int
    dependency: int
    workq: int
    retry: int
    depth: int
    skewed: int  # rows with a negative latency
    # Only of slow rows, because these serve to find a cause.
    sleep: int = 0
    monsters: int = 0
    memory_full: int = 0
    mqget: int = 0
    dependencies: int = 0
    retries: int = 0

    def mean(self, name: str) -> int:
        """In ms per transaction."""
        return round(int(getattr(self, name)) / self.transactions) if self.transactions else 0

    def means(self) -> dict[str, int]:
        return {name: self.mean(name) for name in ("total", *STAGES, *PARTS)}


Periods = dict[str, dict[str, Sample]]  # in order of time, then by kind
_WEIGHTED = ("total", *STAGES, *PARTS)
_SIGNS_OF_A_CAUSE = tuple(Sample._field_defaults)
_SUMMED = ("rows", "transactions", *_WEIGHTED, "depth", "skewed", *_SIGNS_OF_A_CAUSE)
_MERGED_BY: dict[str, Callable[[Any], Any]] = {
    "first": min,
    **dict.fromkeys(("last", "started", "peak"), max),
    **dict.fromkeys(_SUMMED, sum),
}


def merged(samples: Sequence[Sample]) -> Sample:
    if len(samples) == 1:
        return samples[0]
    columns = zip(Sample._fields, zip(*samples, strict=True), strict=True)
    return Sample._make(_MERGED_BY[name](values) for name, values in columns)


class Episode(NamedTuple):
    """A run of slow rows in which the same stage or part took longest."""

    kind: str  # capture, queue, one of PARTS, apply (no part is known), or stalled
    sample: Sample


class History(NamedTuple):
    total: Sample
    normal: Sample | None  # the rows that were not slow
    periods: list[Sample]  # in order
    episodes: list[Episode]
    worst: list[Record]

    def table(self) -> tuple[tuple[str, ...], list[tuple[object, ...]]]:
        """The heading and rows of the mean and the worst intervals."""
        total, columns = self.total, ("transactions", "total", *STAGES, *PARTS, "depth")
        mean = ("mean", total.transactions, *total.means().values(), total.depth // total.rows)
        worst = [(shown(row["time"]), *(row[column] for column in columns)) for row in self.worst]
        return ("INTERVAL", "TRANS", "TOTAL MS", *map(str.upper, columns[2:])), [mean, *worst]


class _Monitor:
    """The SQL for some rows of one Q Apply's monitor table, from the columns that its level has."""

    def __init__(self, apply: Engine, conditions: list[str], limit_ms: int) -> None:
        self._apply, self._conditions = apply, conditions
        self._stalled = f"TRANS_APPLIED = 0 AND QDEPTH > {SHALLOW}"
        self._slow = f"(END2END_LATENCY > {limit_ms} AND TRANS_APPLIED <> 0 OR {self._stalled})"
        self._latencies = {
            "total": "END2END_LATENCY",
            "capture": self._column("CAPTURE_LATENCY", _CAPTURE_BY_DIFFERENCE),
            "queue": "QLATENCY",
            "apply": "APPLY_LATENCY",
            **{part: self._column(name) for part, name in PARTS.items()},
        }

    def _has(self, column: str) -> bool:
        return self._apply.control.has(QAPP.monitor, column)

    def _column(self, name: str, otherwise: str = "0") -> str:
        return f"COALESCE({name}, {otherwise})" if self._has(name) else f"({otherwise})"

    def _weighted(self, name: str, otherwise: str = "") -> str:
        product = f"BIGINT({name}) * TRANS_APPLIED" if self._has(name) else "0"
        if not otherwise:
            return product
        instead = f"BIGINT({otherwise}) * TRANS_APPLIED"
        return f"COALESCE({product}, {instead})" if self._has(name) else instead

    def _counted(self, *names: str) -> str:
        return " + ".join(f"BIGINT({self._column(name)})" for name in names)

    def span(self) -> timedelta | None:
        first, last = (
            self._apply.rows(QAPP.monitor, f"{end}(MONITOR_TIME) AS T", *self._conditions)[0]["T"]
            for end in ("MIN", "MAX")
        )
        return timestamp(last) - timestamp(first) if first and last else None

    def normal(self, cut: int) -> dict[str, Periods]:
        return self._groups("'normal'", self._sums(), [f"NOT {self._slow}"], cut)

    def slow(self, cut: int, *conditions: str) -> dict[str, Periods]:
        """Apart from the others, so that no period's mean hides them."""
        signs = {
            "sleep": self._counted("APPLY_SLEEP_TIME"),
            "monsters": self._counted("MONSTER_TRANS"),
            "memory_full": self._counted("MEM_FULL_TIME"),
            "mqget": self._counted("MQGET_TIME"),
            "dependencies": self._counted(*(f"{kind}_DEPENDENCIES" for kind in ("KEY", "UNIQ", "RI", "JOB"))),
            "retries": self._counted(*(f"{kind}_RETRIES" for kind in ("DEADLOCK", "RI", "UNIQ", "UNAVAIL_RES"))),
        }
        return self._groups(self._kind(), {**self._sums(), **signs}, [self._slow, *conditions], cut)

    def _sums(self) -> dict[str, str]:
        negative = " OR ".join(f"{self._latencies[name]} < 0" for name in ("total", *STAGES))
        return {
            "transactions": "BIGINT(TRANS_APPLIED)",
            "total": self._weighted("END2END_LATENCY"),
            "capture": self._weighted("CAPTURE_LATENCY", _CAPTURE_BY_DIFFERENCE),
            "queue": self._weighted("QLATENCY"),
            "apply": self._weighted("APPLY_LATENCY"),
            **{part: self._weighted(name) for part, name in PARTS.items()},
            "depth": "BIGINT(QDEPTH)",
            "skewed": f"CASE WHEN ({negative}) AND TRANS_APPLIED > 0 THEN 1 ELSE 0 END",
        }

    def _kind(self) -> str:
        """Of a slow row: what took longest."""
        of = self._latencies

        def largest(name: str, among: Iterable[str]) -> str:
            return " AND ".join(f"{of[name]} >= {of[other]}" for other in among if other != name)

        cases = [
            (self._stalled, "stalled"),
            (largest("capture", STAGES), "capture"),
            # The wait on a deep receive queue counts as queue latency, but it is a wait for Q Apply.
            (f"{largest('queue', STAGES)} AND QDEPTH <= {SHALLOW}", "queue"),
            *((f"{of[part]} > 0 AND {largest(part, PARTS)}", part) for part in PARTS),
        ]
        return "CASE " + " ".join(f"WHEN {when} THEN '{kind}'" for when, kind in cases) + " ELSE 'apply' END"

    def _groups(self, kind: str, sums: dict[str, str], conditions: list[str], cut: int) -> dict[str, Periods]:
        """`sums` are in the order of Sample's fields."""
        control = self._apply.control
        totals = ", ".join(f"COALESCE(SUM(V_{name}), 0)" for name in sums)
        values = ", ".join(f"{sql} AS V_{name}" for name, sql in sums.items())
        sql = (
            f"SELECT RECVQ, P, K, MIN(T), MAX(T), MAX(S), MAX(E), COUNT(*), {totals} "
            f"FROM (SELECT RECVQ, SUBSTR(CHAR(MONITOR_TIME), 1, {cut}) AS P, {kind} AS K, MONITOR_TIME AS T, "
            f"QSTART_TIME AS S, CASE WHEN TRANS_APPLIED > 0 THEN END2END_LATENCY ELSE 0 END AS E, {values} "
            f"FROM {control.name(QAPP.monitor)} WHERE {' AND '.join([*conditions, *self._conditions])}) AS M "
            "GROUP BY RECVQ, P, K ORDER BY RECVQ, P, K WITH UR"
        )
        grouped: dict[str, Periods] = defaultdict(dict)
        for recvq, period, its_kind, *figures in read(control.db, f"{control.schema}.{QAPP.monitor}", sql):
            grouped[recvq.rstrip()].setdefault(period, {})[its_kind.rstrip()] = Sample(*figures)
        return grouped

    def worst(self, recvq: str, samples: Iterable[Sample]) -> list[Record]:
        """The worst rows lie in the groups with the highest peaks, so only those are read again."""
        highest = sorted(samples, key=lambda sample: -sample.peak)[:WORST]
        spans = " OR ".join(f"MONITOR_TIME BETWEEN {literal(s.first)} AND {literal(s.last)}" for s in highest)
        columns = {"time": "MONITOR_TIME", "transactions": "TRANS_APPLIED", **self._latencies, "depth": "QDEPTH"}
        return self._apply.rows(
            QAPP.monitor,
            ", ".join(f'{sql} AS "{name}"' for name, sql in columns.items()),
            f"({spans}) AND RECVQ = {literal(recvq)} AND TRANS_APPLIED > 0",
            rest=f"ORDER BY END2END_LATENCY DESC, MONITOR_TIME FETCH FIRST {WORST} ROWS ONLY",
        )


def histories(
    apply: Engine, queues: Sequence[str], start: datetime | None, end: datetime | None, limit: float
) -> dict[str, History]:
    """For each queue that has rows in the range. `limit` is the end-to-end latency, in seconds, above which is slow."""
    conditions = [f"RECVQ IN ({literals(queues)})"]
    conditions += [f"MONITOR_TIME {test} {sql_time(time)}" for test, time in ((">=", start), ("<=", end)) if time]
    monitor = _Monitor(apply, conditions, round(limit * 1000))
    span = monitor.span()
    if span is None:
        return {}
    most = min(_MAX_PERIODS, _MAX_GROUPS / len(queues))
    cut = next((cut for cut, size in _PERIODS if span.total_seconds() / size <= most), _MONTH)
    normal, slow = monitor.normal(cut), monitor.slow(cut)
    finest = _by_minute(monitor, slow) if cut < _MINUTE else slow
    gap = max(timedelta(minutes=5), 3 * apply.monitor_interval)
    return {
        recvq: _history(monitor, recvq, normal[recvq], slow[recvq], _episodes(finest[recvq], gap))
        for recvq in sorted({*normal, *slow})
    }


def _samples(periods: Periods) -> list[Sample]:
    return [sample for kinds in periods.values() for sample in kinds.values()]


def _by_minute(monitor: _Monitor, slow: dict[str, Periods]) -> dict[str, Periods]:
    """Two incidents in one long period would pass for one."""
    samples = [sample for periods in slow.values() for sample in _samples(periods)]
    if not 0 < sum(sample.rows for sample in samples) <= _MAX_SLOW_ROWS:
        return slow
    whole = merged(samples)
    return monitor.slow(_MINUTE, f"MONITOR_TIME BETWEEN {literal(whole.first)} AND {literal(whole.last)}")


def _history(monitor: _Monitor, recvq: str, normal: Periods, slow: Periods, episodes: list[Episode]) -> History:
    periods = [
        merged([*normal.get(period, {}).values(), *slow.get(period, {}).values()])
        for period in sorted({*normal, *slow})
    ]
    worst = monitor.worst(recvq, [*_samples(normal), *_samples(slow)])
    return History(merged(periods), merged(_samples(normal)) if normal else None, periods, episodes, worst)


def _episodes(periods: Periods, gap: timedelta) -> list[Episode]:
    runs: dict[str, list[list[Sample]]] = defaultdict(list)
    for kinds in periods.values():
        for kind, sample in kinds.items():
            if runs[kind] and timestamp(sample.first) - timestamp(runs[kind][-1][-1].last) <= gap:
                runs[kind][-1].append(sample)
            else:
                runs[kind].append([sample])
    return [Episode(kind, merged(run)) for kind in runs for run in runs[kind]]
