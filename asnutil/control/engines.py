"""A Q Capture or a Q Apply schema. Its queues are read at once, and the rest when it is first needed."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any, TypeVar

from asnutil.control import rows, signals
from asnutil.control.model import ApplyHalf, CaptureHalf, SentSignal
from asnutil.control.sides import QCAP
from asnutil.control.state import Control
from asnutil.db2 import times
from asnutil.db2.catalog import Catalog
from asnutil.db2.database import Record
from asnutil.db2.model import Key, Table
from asnutil.db2.sql import equals

T = TypeVar("T")
_USUAL_MONITOR_INTERVAL = 60_000  # milliseconds


class Engine:
    """What was read stays as it was. To look again, take a new Topology."""

    def __init__(self, control: Control, catalog: Catalog) -> None:
        self.control, self.catalog = control, catalog
        self.db, self.schema, self.side = control.db, control.schema, control.side
        self.name = f"{self.db.name}.{self.schema}"
        self.parameters = control.parms
        self.levels = control.levels
        self._answers: dict[Hashable, Any] = {}

    def __str__(self) -> str:
        return f"{self.side.engine} {self.name}"

    @cached_property
    def time(self) -> times.ServerTime:
        """Its server's time when that was first asked for."""
        return times.server_time(self.db)

    def hours_ago(self, hours: int) -> datetime:
        """By its server's clock."""
        return self.time.now - timedelta(hours=hours)

    @property
    def monitor_interval(self) -> timedelta:
        return timedelta(milliseconds=self.parameters.get("MONITOR_INTERVAL") or _USUAL_MONITOR_INTERVAL)

    @property
    def queue_manager(self) -> str:
        return self.parameters.get("QMGR") or ""

    def once(self, question: Callable[..., T], *about: Hashable) -> T:
        """question(*about), worked out only once however many subscriptions ask."""
        key = (question, about)
        if key not in self._answers:
            self._answers[key] = question(*about)
        answer: T = self._answers[key]
        return answer

    def rows(self, table: str, columns: str, *conditions: str, rest: str = "") -> list[Record]:
        """Of a monitor, trace or exception table. Read without locks, so that no engine ever waits for us."""
        where = f"WHERE {' AND '.join(conditions)} " if conditions else ""
        return self.control.read(table, columns, f"{where}{rest} WITH UR")

    def newest(self, table: str, *conditions: str) -> Record | None:
        found = self.rows(table, "*", *conditions, rest="ORDER BY MONITOR_TIME DESC FETCH FIRST 1 ROW ONLY")
        return found[0] if found else None

    def newest_for(self, queue: str, *conditions: str) -> Record | None:
        return self.newest(self.side.queue_monitor, equals(self.side.queue, queue), *conditions)


class QCapture(Engine):
    def __init__(self, control: Control, catalog: Catalog) -> None:
        super().__init__(control, catalog)
        self.queues = rows.send_ends(control)

    @cached_property
    def halves(self) -> dict[str, CaptureHalf]:
        return rows.capture_halves(self.control)

    @cached_property
    def names_by_queue(self) -> dict[str, set[str]]:
        return _names_by_queue((half.sendq, half.name) for half in self.halves.values())

    @cached_property
    def halves_by_source(self) -> dict[Key, list[CaptureHalf]]:
        found = defaultdict(list)
        for half in self.halves.values():
            found[half.source].append(half)
        return dict(found)

    @cached_property
    def open_signals(self) -> dict[str, list[SentSignal]]:
        """Those that it has yet to act on, by subscription."""
        found = defaultdict(list)
        for sent in rows.signals(self.control, rows.STILL_OPEN) if self.control.has(rows.SIGNALS) else ():
            found[sent.signal.subname].append(sent)
        return dict(found)

    def standing(self, half: CaptureHalf, source: Table | None = None) -> signals.Standing:
        """Signals that are waiting count as done, so that a rerun does not send them again."""
        waiting = self.open_signals.get(half.name, ())
        return signals.standing(half, source, [sent.signal for sent in waiting])

    @cached_property
    def ignores_transactions(self) -> bool:
        """Whether it leaves out the work of some users or plans. Q Apply's plan is there only to stop an echo."""
        table = "IBMQREP_IGNTRAN"
        ignored = self.rows(table, "PLANNAME") if self.control.has(table) else []
        return any(not is_apply_plan(row["PLANNAME"]) for row in ignored)

    @property
    def remote_source(self) -> str:
        """The server whose log a proxy Q Capture reads. The source tables and the signal table are there."""
        return self.parameters.get("REMOTE_SOURCE_DB_LOC") or self.parameters.get("REMOTE_SRC_SERVER") or ""


class QApply(Engine):
    def __init__(self, control: Control, catalog: Catalog) -> None:
        super().__init__(control, catalog)
        self.queues = rows.receive_ends(control)

    @cached_property
    def halves(self) -> dict[tuple[str, str], ApplyHalf]:
        """By name and receive queue."""
        return rows.apply_halves(self.control)

    @cached_property
    def names_by_queue(self) -> dict[str, set[str]]:
        return _names_by_queue((half.recvq, half.name) for half in self.halves.values())

    @cached_property
    def halves_by_target(self) -> dict[Key, list[ApplyHalf]]:
        found = defaultdict(list)
        for half in self.halves.values():
            found[half.target].append(half)
        return dict(found)


AnyEngine = QCapture | QApply


def is_apply_plan(plan: str | None) -> bool:
    return (plan or "").startswith("ASNQA")


def _names_by_queue(subscriptions: Iterable[tuple[str, str]]) -> dict[str, set[str]]:
    found = defaultdict(set)
    for queue, name in subscriptions:
        found[queue].add(name)
    return dict(found)


def read_engine(control: Control, catalog: Catalog) -> AnyEngine:
    return QCapture(control, catalog) if control.side == QCAP else QApply(control, catalog)
