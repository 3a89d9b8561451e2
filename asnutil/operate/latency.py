"""Q Apply's monitor rows, summed by the database: where the time went, and when it was too long."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from asnutil.control.engines import Engine
from asnutil.control.sides import QAPP
from asnutil.db2.database import Record, read
from asnutil.db2.sql import literal, literals
from asnutil.db2.times import shown, sql_time, timestamp

STAGES = ("capture", "queue", "apply")
PARTS = {"dbms": "DBMS_TIME", "dependency": "DEPENDENCY_DELAY", "workq": "WORKQ_WAIT_TIME", "retry": "RETRY_TIME"}
SHALLOW = 100  # messages: with no more on the receive queue, Q Apply is not what they wait for
WORST = 5

# A timestamp's text, cut to this many characters, is a period of this many seconds.
_MINUTE = 16
_PERIODS = ((_MINUTE, 60), (15, 600), (13, 3600), (10, 86400), (7, 31 * 86400))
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
    sleep: int
    monsters: int
    memory_full: int
    mqget: int
    dependencies: int
    retries: int
    skewed: int  # rows with a negative latency

    def mean(self, name: str) -> int:
        """In ms per transaction."""
        return round(int(getattr(self, name)) / self.transactions) if self.transactions else 0

    def means(self) -> dict[str, int]:
        return {name: self.mean(name) for name in ("total", *STAGES, *PARTS)}


Periods = dict[str, dict[str, Sample]]  # in order of time, then by kind
_SUMMED = Sample._fields.index("rows")


def merged(samples: Sequence[Sample]) -> Sample:
    first, *columns = zip(*samples, strict=True)
    return Sample._make([min(first), *map(max, columns[: _SUMMED - 1]), *map(sum, columns[_SUMMED - 1 :])])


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


def _expressions(apply: Engine) -> dict[str, str]:
    """What a row gives each field of Sample, from the columns that exist."""

    def column(name: str, otherwise: str = "0") -> str:
        return f"COALESCE({name}, {otherwise})" if apply.control.has(QAPP.monitor, name) else f"({otherwise})"

    def count(*names: str) -> str:
        return " + ".join(map(column, names))

    return {
        "total": "END2END_LATENCY",
        "capture": column("CAPTURE_LATENCY", "END2END_LATENCY - QLATENCY - APPLY_LATENCY"),
        "queue": "QLATENCY",
        "apply": "APPLY_LATENCY",
        **{part: column(name) for part, name in PARTS.items()},
        "depth": "QDEPTH",
        "sleep": "APPLY_SLEEP_TIME",
        "monsters": "MONSTER_TRANS",
        "memory_full": "MEM_FULL_TIME",
        "mqget": column("MQGET_TIME"),
        "dependencies": count("KEY_DEPENDENCIES", "UNIQ_DEPENDENCIES", "RI_DEPENDENCIES", "JOB_DEPENDENCIES"),
        "retries": count("DEADLOCK_RETRIES", "RI_RETRIES", "UNIQ_RETRIES", "UNAVAIL_RES_RETRIES"),
    }


def _kind(of: dict[str, str], limit_ms: int) -> str:
    """Slow rows are summed apart from the others, so that no period's mean hides them."""

    def largest(name: str, among: Iterable[str]) -> str:
        return " AND ".join(f"{of[name]} >= {of[other]}" for other in among if other != name)

    cases = [
        (f"TRANS_APPLIED = 0 AND QDEPTH > {SHALLOW}", "stalled"),
        (f"TRANS_APPLIED = 0 OR END2END_LATENCY <= {limit_ms}", "normal"),
        (largest("capture", STAGES), "capture"),
        # The wait on a deep receive queue counts as queue latency, but it is a wait for Q Apply.
        (f"{largest('queue', STAGES)} AND QDEPTH <= {SHALLOW}", "queue"),
        *((f"{of[part]} > 0 AND {largest(part, PARTS)}", part) for part in PARTS),
    ]
    return "CASE " + " ".join(f"WHEN {when} THEN '{kind}'" for when, kind in cases) + " ELSE 'apply' END"


def histories(
    apply: Engine, queues: Sequence[str], start: datetime | None, end: datetime | None, limit: float
) -> dict[str, History]:
    """For each queue that has rows in the range. `limit` is the end-to-end latency, in seconds, above which is slow."""
    conditions = [f"RECVQ IN ({literals(queues)})"]
    conditions += [f"MONITOR_TIME {test} {sql_time(time)}" for test, time in ((">=", start), ("<=", end)) if time]
    [span] = apply.rows(QAPP.monitor, "MIN(MONITOR_TIME) AS A, MAX(MONITOR_TIME) AS Z", *conditions)
    if not span["A"]:
        return {}
    seconds = (timestamp(span["Z"]) - timestamp(span["A"])).total_seconds()
    most = min(_MAX_PERIODS, _MAX_GROUPS / len(queues))
    cut = next((cut for cut, size in _PERIODS if seconds / size <= most), _PERIODS[-1][0])
    of = _expressions(apply)
    kind = _kind(of, round(limit * 1000))
    grouped = finest = _groups(apply, of, kind, conditions, cut)
    slow = [s for periods in grouped.values() for kinds in periods.values() for k, s in kinds.items() if k != "normal"]
    if cut < _MINUTE and 0 < sum(sample.rows for sample in slow) <= _MAX_SLOW_ROWS:
        # Two incidents in one long period would pass for one.
        first, last = min(sample.first for sample in slow), max(sample.last for sample in slow)
        between = f"MONITOR_TIME BETWEEN {literal(first)} AND {literal(last)}"
        finest = _groups(apply, of, kind, [*conditions, between, f"{kind} <> 'normal'"], _MINUTE)
    gap = max(timedelta(minutes=5), 3 * apply.monitor_interval)
    found = {}
    for recvq, periods in grouped.items():
        sums = [merged(list(kinds.values())) for kinds in periods.values()]
        normal = [kinds["normal"] for kinds in periods.values() if "normal" in kinds]
        episodes, worst = _episodes(finest[recvq], gap), _worst(apply, of, recvq, periods)
        found[recvq] = History(merged(sums), merged(normal) if normal else None, sums, episodes, worst)
    return found


def _groups(apply: Engine, of: dict[str, str], kind: str, conditions: list[str], cut: int) -> dict[str, Periods]:
    weighted = ("total", *STAGES, *PARTS)
    negative = " OR ".join(f"{of[name]} < 0" for name in ("total", *STAGES))
    summed = {
        "transactions": "BIGINT(TRANS_APPLIED)",
        **{name: f"BIGINT({sql})" + " * TRANS_APPLIED" * (name in weighted) for name, sql in of.items()},
        "skewed": f"CASE WHEN TRANS_APPLIED > 0 AND ({negative}) THEN 1 ELSE 0 END",
    }
    names = Sample._fields[_SUMMED + 1 :]
    sql = (
        "SELECT RECVQ, P, K, MIN(T), MAX(T), MAX(S), MAX(E), COUNT(*), "
        + ", ".join(f"SUM(V{n})" for n in range(len(names)))
        + f" FROM (SELECT RECVQ, SUBSTR(CHAR(MONITOR_TIME), 1, {cut}) AS P, {kind} AS K, "
        "MONITOR_TIME AS T, QSTART_TIME AS S, CASE WHEN TRANS_APPLIED > 0 THEN END2END_LATENCY ELSE 0 END AS E, "
        + ", ".join(f"{summed[name]} AS V{n}" for n, name in enumerate(names))
        + f" FROM {apply.control.name(QAPP.monitor)} WHERE {' AND '.join(conditions)}) AS M"
        " GROUP BY RECVQ, P, K ORDER BY RECVQ, P, K WITH UR"
    )
    grouped: dict[str, Periods] = defaultdict(dict)
    for recvq, period, its_kind, *sums in read(apply.db, f"{apply.control.schema}.{QAPP.monitor}", sql):
        grouped[recvq.rstrip()].setdefault(period, {})[its_kind.rstrip()] = Sample._make(sums)
    return grouped


def _worst(apply: Engine, of: dict[str, str], recvq: str, periods: Periods) -> list[Record]:
    """The worst rows lie in the groups with the highest peaks, so only those are read again."""
    samples = sorted((sample for kinds in periods.values() for sample in kinds.values()), key=lambda s: -s.peak)
    columns = ", ".join(f'{of[name]} AS "{name}"' for name in ("total", *STAGES, *PARTS, "depth"))
    found = {
        row["time"]: row
        for sample in samples[:WORST]
        for row in apply.rows(
            QAPP.monitor,
            f'MONITOR_TIME AS "time", TRANS_APPLIED AS "transactions", {columns}',
            f"MONITOR_TIME BETWEEN {literal(sample.first)} AND {literal(sample.last)}",
            f"RECVQ = {literal(recvq)} AND TRANS_APPLIED > 0",
            rest=f"ORDER BY END2END_LATENCY DESC, MONITOR_TIME FETCH FIRST {WORST} ROWS ONLY",
        )
    }
    return sorted(found.values(), key=lambda row: (-row["total"], row["time"]))[:WORST]


def _episodes(periods: Periods, gap: timedelta) -> list[Episode]:
    runs: dict[str, list[list[Sample]]] = defaultdict(list)
    for kinds in periods.values():
        for kind, sample in kinds.items():
            if runs[kind] and timestamp(sample.first) - timestamp(runs[kind][-1][-1].last) <= gap:
                runs[kind][-1].append(sample)
            else:
                runs[kind].append([sample])
    return [Episode(kind, merged(run)) for kind in runs if kind != "normal" for run in runs[kind]]
