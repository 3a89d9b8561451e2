"""A load's dealings with the engines: its signals, and the states that it waits for."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from asnutil.control import progress
from asnutil.control.engines import Engine, QApply, QCapture
from asnutil.control.findings import flow, remedies
from asnutil.control.letters import LoadPhase, QueueState, State
from asnutil.control.maps import Subscription
from asnutil.control.model import ApplyHalf, CaptureHalf, Signal
from asnutil.control.outbox import Outbox
from asnutil.db2.database import Database, meets_a_lock
from asnutil.db2.model import Key, dotted
from asnutil.db2.plan import COMMIT, Plan, guard
from asnutil.db2.sql import qualified
from asnutil.db2.times import shown
from asnutil.operate.restart_points import oldest_writer

_SUSPENDED_KEYS = "IBMQREP_SAVERI"


class Ends(NamedTuple):
    """A subscription of which both halves are known."""

    subscription: Subscription
    capture: QCapture
    sent: CaptureHalf
    apply: QApply
    applied: ApplyHalf

    @property
    def name(self) -> str:
        return self.sent.name

    @property
    def phase(self) -> LoadPhase:
        return self.sent.load_phase

    @property
    def pending(self) -> list[Signal]:
        return [sent.signal for sent in self.capture.open_signals.get(self.name, ())]

    @property
    def coming_state(self) -> State:
        """At Q Capture, once it has acted on the signals that wait."""
        return self.capture.standing(self.sent).state

    @property
    def mark(self) -> str:
        """It changes when the subscription is started again or, with no load phase, when its queue has run."""
        if self.phase != LoadPhase.NONE:
            return f"{self.phase} {self.sent.sub_id} {self.sent.state_time}"
        received = self.apply.once(self.apply.newest_for, self.applied.recvq, "ROWS_APPLIED > 0") or {}
        return f"{self.phase} {self.apply.queues[self.applied.recvq].state_time} {received.get('MONITOR_TIME')}"


def ends_of(subscription: Subscription) -> Ends | None:
    queue_map, sent, applied = subscription.queue_map, subscription.capture, subscription.apply
    if queue_map.capture and sent and queue_map.apply and applied:
        return Ends(subscription, queue_map.capture, sent, queue_map.apply, applied)
    return None


def read_signals_first(capture: QCapture) -> int:
    """Before the states: a signal that ends between the two reads then still counts as one that waits."""
    return len(capture.open_signals)


def signal_plan(outbox: Outbox, capture: QCapture, wanted: Sequence[Signal], purpose: str) -> Plan:
    """In one transaction, so that no change falls between a stop and the start that follows it."""
    if not wanted:
        return Plan(capture.db, "There is no signal to send.", [])
    names = {signal.subname for signal in wanted}
    subs = {name: capture.standing(capture.halves[name]) for name in names}
    steps = [guard(capture.db.server, outbox.conditions), *outbox.steps(subs, wanted), COMMIT]
    return Plan(capture.db, purpose, steps)


# What is still awaited. Each gives nothing once it has come.


def until_started(ends: Ends) -> str:
    if ends.pending:
        return f"{ends.capture} has not acted on {ends.pending[0].subtype}"
    return f"it is in state {ends.sent.state} at {ends.capture}" if ends.sent.state.stopped else ""


def until_target_waits(ends: Ends) -> str:
    return _until(ends, State.LOADING, State.AWAITING_LOAD)


def until_active(ends: Ends) -> str:
    if awaited := _until(ends, State.ACTIVE, State.ACTIVE):
        return awaited
    suspended = ends.apply.once(_suspended_keys, ends.apply).get(ends.applied.target)
    return f"{ends.apply} has not restored the foreign key {suspended}" if suspended else ""


def _until(ends: Ends, at_source: State, at_target: State) -> str:
    if awaited := until_started(ends):
        return awaited
    if ends.sent.sub_id != ends.applied.sub_id:
        return f"{ends.apply} has not heard of its start"
    if (ends.sent.state, ends.applied.state) != (at_source, at_target):
        return f"it is in state {ends.sent.state} at {ends.capture}, and {ends.applied.state} at {ends.apply}"
    return ""


def _suspended_keys(apply: QApply) -> Mapping[Key, str]:
    rows = apply.rows(_SUSPENDED_KEYS, "TABSCHEMA, TABNAME, CONSTNAME")
    return {(row["TABSCHEMA"], row["TABNAME"]): row["CONSTNAME"] for row in rows}


def until_position_recorded(ends: Ends) -> str:
    """A restart position from before the start would ignore the subscription."""
    if awaited := until_started(ends):
        return awaited
    reported = progress.pulse(ends.capture).row
    is_later = reported and reported["MONITOR_TIME"] >= ends.sent.state_time
    return "" if is_later else f"{ends.capture} has written no monitor row since the start"


def why_stopped(ends: Ends) -> str:
    """For one that has been started."""
    if ends.pending or ends.sent.state != State.INACTIVE:
        return ""
    why = ends.sent.state_info or "no message"
    return f"it is inactive at {ends.capture} since {shown(ends.sent.state_time)}, with {why}"


def why_queue_may_run(ends: Ends) -> str:
    apply, recvq = ends.apply, ends.applied.recvq
    if apply.queues[recvq].state == QueueState.INACTIVE or apply.once(_is_down, apply):
        return ""
    return f"its receive queue is not stopped.\n{remedies.stop_queue(apply, recvq)}\nstops it"


def capture_runs(ends: Ends) -> bool:
    return not ends.capture.once(_is_down, ends.capture)


def _is_down(engine: Engine) -> bool:
    """By its lock, however recent its last monitor row is."""
    return flow.status_of(engine, silence=0) == flow.EngineStatus.DOWN


class OpenTransactions:
    """Those that wrote before a subscription started. Q Capture may miss them, so the copy has to see them."""

    def __init__(self, db: Database, tables: Iterable[Key], started_by: datetime) -> None:
        self._db, self._tables, self._started_by = db, dict.fromkeys(tables), started_by

    def awaited(self) -> str:
        if self._db.platform == "luw":
            oldest = oldest_writer(self._db, "the open transactions")
            if oldest and oldest <= self._started_by:
                return f"a transaction that began at {shown(oldest)} is open"
            return ""
        for table in list(self._tables):
            if not self._can_lock(table):
                return f"a transaction that wrote to {dotted(table)} is open"
            del self._tables[table]
        return ""

    def _can_lock(self, table: Key) -> bool:
        """z/OS shows open transactions to no query. But a share lock is granted only when every writer has ended."""
        return not meets_a_lock(self._db, f"LOCK TABLE {qualified(*table)} IN SHARE MODE")


def by_capture(subscriptions: Iterable[Subscription]) -> dict[QCapture, list[str]]:
    found = defaultdict(list)
    for capture, name in dict.fromkeys((each.queue_map.capture, each.name) for each in subscriptions):
        if capture:
            found[capture].append(name)
    return found
