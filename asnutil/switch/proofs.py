"""ASNQCUT SWITCH: the proofs before its plans, between them and after them. The first that fails ends it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import NamedTuple

from asnutil.compare.comparer import Policy, compare
from asnutil.compare.results import Compared
from asnutil.control import progress
from asnutil.control.engines import QCapture
from asnutil.control.findings import Finding, Ignored, finding, losses, remedies
from asnutil.control.patterns import TablePattern
from asnutil.control.topology import Topology
from asnutil.db2.database import Database
from asnutil.db2.plan import Plan
from asnutil.db2.times import server_time, shown
from asnutil.messages import REFUSED, some
from asnutil.messages import cutover as cutover_msg
from asnutil.messages import switch as msg
from asnutil.operate import cutover
from asnutil.switch import definition_checks, moves, plans, quiet
from asnutil.switch.counters import Counters, Restart
from asnutil.switch.moves import Move
from asnutil.zos.clock import POLL, Clock

_ENOUGH_DIFFERENCES = 100  # in one table. One is enough to refuse, and the outage is running
_SHORT_INTERVAL = timedelta(seconds=10)  # a monitor row that comes so soon is worth its wait


class SwitchRequest(NamedTuple):
    recvq: str | None
    tables: Sequence[TablePattern]
    ignored: Ignored
    compare: bool
    wait: float  # seconds, for each thing that it waits for


class Check(NamedTuple):
    name: str
    shown: bool
    time: datetime  # when it ended
    seconds: float
    evidence: str


class Unproven(Exception):
    """The findings say why."""


class Switch:
    def __init__(self, topology: Topology, request: SwitchRequest, clock: Clock, tell: Callable[[Check], None]) -> None:
        self._topology, self._request, self._clock, self._tell = topology, request, clock, tell
        self.moves = moves.find(topology, request.recvq, request.ignored)
        self.findings: list[Finding] = []
        self.restarts: list[Restart] = []
        self._counters = Counters(self.moves[0].apply.db, request.ignored)
        self._watches: list[quiet.QueueWatch] = []
        self._evidence = ""
        shortest = min(engine.monitor_interval for move in self.moves for engine in (move.capture, move.apply))
        self._every = min(POLL, max(shortest / 2, timedelta(seconds=0.25)).total_seconds())

    @property
    def _running(self) -> list[Move]:
        """An earlier run may have stopped the others."""
        return [move for move in self.moves if not move.stopped]

    def prove(self, connect: Callable[[str], Database], *, overlap: bool) -> None:
        """All that can be shown before anything is changed. `connect` and `overlap` are for the comparison."""
        with self._check("definitions"):
            self._show_no_drift()
        with self._check("arrived"):
            self._show_arrival()
        if self._request.compare:
            with self._check("equal"):
                self._show_equality(connect, overlap)
        else:
            self.findings.append(finding(msg.NOT_COMPARED, self._topology.address))
            self._tell(Check("equal", False, self._clock.now(), 0, "COMPARE=N"))
        with self._check("counters"):
            self._plan_counters()
        with self._check("quiet"):
            self._show_quiet(is_last=False)
            self._show_undisturbed()

    def plans(self) -> tuple[Plan, list[tuple[QCapture, Plan]]]:
        """The new site's, and that of each Q Capture at an old site."""
        old_sites = [
            (capture, plans.at_old_site([move for move in self.moves if move.capture is capture], self._watches))
            for capture in dict.fromkeys(move.capture for move in self.moves)
        ]
        return plans.at_new_site(self.moves, self.restarts), old_sites

    @contextmanager
    def _check(self, name: str) -> Iterator[None]:
        began, first, self._evidence = self._clock.seconds(), len(self.findings), ""
        passed = False
        try:
            yield
            passed = all(each.rc < REFUSED for each in self.findings[first:])
        finally:
            seconds = round(self._clock.seconds() - began, 3)
            self._tell(Check(name, passed, self._clock.now(), seconds, self._evidence if passed else ""))
        if not passed:
            raise Unproven

    def _wait_for(self, lacking: Callable[[], str]) -> None:
        """`lacking` says what has not happened yet."""
        for poll in self._clock.polls(self._request.wait, self._every):
            what = lacking()
            for db in {engine.db for move in self.moves for engine in (move.capture, move.apply)}:
                db.rollback()
            if not what:
                return
            if poll.last:
                self.findings.append(finding(msg.NOT_SEEN, self._topology.address, seconds=poll.waited, what=what))

    def _look_again(self) -> list[Move]:
        return moves.find(self._topology.again(), self._request.recvq, self._request.ignored)

    # Before the plans

    def _show_no_drift(self) -> None:
        self.findings += definition_checks.about_moves(
            self._topology, self.moves, self._request.tables, self._request.ignored
        )
        if not self._request.compare:
            stopped = (move.queue_map for move in self.moves if move.stopped)
            self.findings += (finding(msg.NEEDS_COMPARE, each, queue=each) for each in stopped)
        forward, back = sum(len(move.forward) for move in self.moves), sum(len(move.back) for move in self.moves)
        self._evidence = f"subscriptions: {forward} forward, {back} back"

    def _show_arrival(self) -> None:
        points = [(move, server_time(move.capture.db).now) for move in self._running]
        for move, point in points:
            self._wait_until_applied(move, point)
            self._watches.append(quiet.watch(move.capture, move.queue_map.sendq, point))
        if stopped := {move.queue_map.recvq for move in self.moves if move.stopped}:
            self._wait_for(
                lambda: _not_stopped([move for move in self._look_again() if move.queue_map.recvq in stopped])
            )
        until = shown(min(point for _, point in points)) if points else "the earlier stop"
        self._evidence = f"all that was committed by {until}"

    def _wait_until_applied(self, move: Move, point: datetime) -> None:
        request, recvq = self._request, move.queue_map.recvq
        question = cutover.Question(recvq, after=point, ignored=request.ignored, will_compare=request.compare)
        readiness = cutover.wait_until_ready(self._topology, question, self._clock, request.wait, every=self._every)
        self.findings += readiness.findings
        for _, behind in readiness.behind:
            text = cutover_msg.NOT_READY(recvq=recvq, reasons=" ".join(behind.obstacles))
            self.findings.append(Finding(text.id, text.rc, recvq, text.text, ""))

    def _show_equality(self, connect: Callable[[str], Database], overlap: bool) -> None:
        forward = [each for move in self.moves for each in move.forward]
        # After an earlier run the applications may work here, with their changes on the way back.
        may_change = any(move.stopped for move in self.moves)
        policy = Policy(_ENOUGH_DIFFERENCES, rechecks=1 if may_change else 0)
        results = compare(self._topology, forward, connect, self._clock, policy, self._request.ignored, overlap=overlap)
        self.findings += (_unequal(result) for result in results if not result.equal)
        equal = [result.subscription for result in results if result.equal and result.subscription]
        if superseded := [each.subject for each in losses.about_skipped(equal)]:
            clear = remedies.at("asnqexc CLEAR", self.moves[0].apply)
            self.findings.append(finding(msg.SUPERSEDED, self._topology.address, names=some(superseded), clear=clear))
        self._evidence = f"tables: {len(results)}, rows: {sum(result.source_rows for result in results)}"

    def _plan_counters(self) -> None:
        for move in self.moves:
            expected = definition_checks.expected_tables(move.capture.db, self._request.tables)
            self._counters.add(move.capture.db, move.forward, {owner for owner, _ in expected})
        # The counters are restarted with the start of the way back, and before the stop.
        is_turned = not self._running and not plans.to_start(self.moves)
        self.restarts = self._counters.restarts(in_use=is_turned)
        self.findings += self._counters.findings
        self._evidence = f"to restart: {len(self.restarts)} of {len(self._counters)}"

    def _show_quiet(self, *, is_last: bool) -> None:
        """A count of nothing shows that only once Q Capture has reported reading so far."""
        points = [(watch, _quiet_point(watch, is_last)) for watch in self._watches]

        def unreported() -> str:
            behind = [watch.capture for watch, point in points if not watch.covers(point) and not watch.rows_sent()]
            return f"{some(behind)} report the end of its log" if behind else ""

        self._wait_for(unreported)
        for watch, _ in points:
            if count := watch.rows_sent():
                self._not_quiet(watch.capture, f"{count} changed rows went to {watch.sendq} after {shown(watch.since)}")
        if moved := self._counters.moved_at_source():
            self._not_quiet(moved[0], f"values were drawn from {some(moved)}")
        self._evidence = "the tables were equal after the earlier stop"
        if points:
            self._evidence = f"no change was sent until {shown(min(point for _, point in points))}"

    def _not_quiet(self, subject: object, sign: str) -> None:
        self.findings.append(finding(msg.NOT_QUIET, subject, sign=sign))

    def _show_undisturbed(self) -> None:
        """Nothing is counted while a queue or a subscription is stopped, and DDL is not counted at all."""
        topology = self._topology.again()
        now = moves.find(topology, self._request.recvq, self._request.ignored)
        fresh = definition_checks.about_moves(topology, now, self._request.tables, self._request.ignored)
        self.findings += (each for each in fresh if each.rc >= REFUSED)
        if not _states(self._running) <= _states(now):
            self._not_quiet(topology.address, "a queue or a subscription changed its state meanwhile")

    # Between the plans, and after them

    def confirm_way_back(self) -> None:
        """Until it flows, the forward subscriptions stay active."""

        def not_flowing() -> str:
            back = (each for move in self._look_again() for each in move.back)
            reasons = [f"{each} flow ({reason})" for each in back if (reason := progress.why_not_flowing(each))]
            return some(reasons, 3)

        if count := sum(len(move.back) for move in self.moves):
            with self._check("way back"):
                self._wait_for(not_flowing)
                self._evidence = f"flowing: {count}"

    def confirm_stop(self) -> None:
        with self._check("stopped"):
            self._show_quiet(is_last=True)
            self._wait_for(lambda: _not_stopped(self._look_again()))


def _quiet_point(watch: quiet.QueueWatch, is_last: bool) -> datetime:
    """Up to when the source has to be shown quiet.

    The last proof covers all up to the stop. The one before only keeps the plans from running under applications that
    still write, and a whole idle interval does that without the wait for another.
    """
    may_be_earlier = not is_last and watch.capture.monitor_interval > _SHORT_INTERVAL
    idle_until = watch.idle_until() if may_be_earlier else None
    return idle_until or server_time(watch.capture.db).now


def _not_stopped(found: list[Move]) -> str:
    running = moves.still_running(found)
    return f"{some(running)} stop at both ends" if running else ""


def _states(found: list[Move]) -> set[tuple[str, ...]]:
    """Each send queue and subscription, with the last change of its state."""
    states: set[tuple[str, ...]] = set()
    for move in found:
        parts = {"": move.queue_map.send} | {each.name: each.capture for each in move.forward}
        queue = str(move.queue_map)
        states |= {(queue, name, part.state, part.state_time) for name, part in parts.items() if part}
    return states


def _unequal(result: Compared) -> Finding:
    subscription = result.subscription
    assert subscription
    if result.errors:
        why = f"could not be compared: {result.errors[0].text.rstrip('.')}"
    elif result.differences:
        why = (
            f"differ: {'at least ' * result.truncated}{result.source_only} rows only at the source, "
            f"{result.target_only} only at the target, {result.changed} changed"
        )
    else:
        why = "are not shown to be equal"
    diff, repair = (remedies.for_subscription(program, subscription) for program in ("asntdiff", "asntrep"))
    return finding(msg.UNEQUAL, subscription, subname=subscription, why=why, diff=diff, repair=repair)
