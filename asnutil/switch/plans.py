"""The plans of a switch. The new site's runs first, so that at every moment a change at either site is captured."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from asnutil.control.engines import AnyEngine, QCapture
from asnutil.control.identity import identity
from asnutil.control.letters import LoadPhase
from asnutil.control.load_phases import set_load_phase
from asnutil.control.maps import Subscription
from asnutil.control.model import CAPSTART, CAPSTOP, ApplyHalf, CaptureHalf, Signal
from asnutil.control.outbox import Outbox, stop_has_arrived
from asnutil.control.signals import Standing
from asnutil.db2 import catalog
from asnutil.db2.plan import COMMIT, Plan, Step, guard
from asnutil.db2.sql import qualified
from asnutil.switch import counters
from asnutil.switch.counters import Restart
from asnutil.switch.moves import Move, standing
from asnutil.switch.quiet import QueueWatch

_UNDO_NOTE = (
    "It is for a switch that is called off before the applications start at either site. Run the new site's undo "
    "first. Counters stay where they are. Once the applications have run, switch back: ASNQCUT SWITCH at the old site."
)


class Signalling:
    """One kind of signal for some subscriptions of one Q Capture: all are sent, or none."""

    def __init__(self, capture: QCapture, subtype: str, subs: Iterable[Standing], only_if: Sequence[str]) -> None:
        self._outbox, self._server, self._only_if = Outbox(capture.control), capture.db.server, only_if
        self._subs = {sub.name: sub for sub in subs}
        self._signals = [Signal(subtype, name) for name in self._subs]

    def guards(self) -> list[Step]:
        conditions = [self._outbox.as_planned(self._subs[signal.subname], signal) for signal in self._signals]
        return [self._outbox.lock, *(guard(self._server, each) for each in [self._outbox.conditions, *conditions])]

    def steps(self) -> list[Step]:
        first, *others = self._signals
        conditions = {first.subname: self._only_if} | {each.subname: [self._outbox.was_sent(first)] for each in others}
        return self._outbox.steps(self._subs, self._signals, conditions)

    @property
    def was_sent(self) -> str:
        return self._outbox.was_sent(self._signals[0])

    def undo(self, opposite: str, only_if: Mapping[str, Sequence[str]] | None = None) -> list[Step]:
        """With more conditions by subscription."""
        reversals = ((self._subs[each.subname], each, Signal(opposite, each.subname)) for each in self._signals)
        return self._outbox.undo(reversals, only_if)


def at_new_site(moves: Sequence[Move], restarts: Sequence[Restart]) -> Plan:
    """Restarts the counters and starts the way back, in one unit of work."""
    apply = moves[0].apply
    db = apply.db
    restarted = catalog.counters_restarted(db, [restart.counter for restart in restarts])
    guards, steps, undo = [guard(db.server, identity(apply.control))], counters.steps(db, restarts), []
    for capture, waiting in to_start(moves).items():
        # The tables are equal, so this start leaves no gap and needs no load.
        subs = (standing(each)._replace(load_phase=LoadPhase.NONE, was_active=False) for each in waiting)
        starts = Signalling(capture, CAPSTART, subs, restarted)
        no_load, load_again = _without_load(capture, [each.capture for each in waiting if each.capture], restarted)
        guards += starts.guards()
        steps += [*no_load, *starts.steps()]
        undo += [*starts.undo(CAPSTOP), *load_again]
    for move in moves:
        steps += _disarmed(move.apply, [each.apply for each in move.forward if not move.stopped], restarted)
    purpose = f"Makes {db.name} ready for the applications. Run it before the old site's script."
    return _plan(apply, purpose, guards, steps, undo)


def to_start(moves: Sequence[Move]) -> dict[QCapture, list[Subscription]]:
    """The ways back that are yet to be started, by their Q Capture."""
    found: dict[QCapture, dict[str, Subscription]] = defaultdict(dict)
    for back in (each for move in moves for each in move.back):
        assert back.queue_map.capture
        if standing(back).state.stopped:
            found[back.queue_map.capture][back.name] = back
    return {capture: list(by_name.values()) for capture, by_name in found.items()}


def at_old_site(moves: Sequence[Move], watches: Sequence[QueueWatch]) -> Plan:
    """Stops the forward subscriptions of one Q Capture, if its source has stayed quiet."""
    capture = moves[0].capture
    forward = [each for move in moves if not move.stopped for each in move.forward]
    purpose = f"Stops replication out of {capture}. Run it once the new site's script has committed."
    if not forward:
        return Plan(capture.db, purpose, [])
    quiet = [watch.condition for watch in watches if watch.capture.name == capture.name]
    stops = Signalling(capture, CAPSTOP, map(_standing_disarmed, forward), quiet)
    # A transaction that is still open would commit after the stop, and never be sent.
    locks = [Step(f"LOCK TABLE {qualified(*table)} IN SHARE MODE") for table in sorted({s.source for s in forward})]
    guards = [guard(capture.db.server, quiet), *locks, *stops.guards()]
    steps, undo = stops.steps(), stops.undo(CAPSTART, _ways_back_stopped(moves))
    steps += _disarmed(capture, [each.capture for each in forward], [stops.was_sent])
    for back in (each for move in moves for each in move.back):
        if (apply := back.queue_map.apply) and back.apply:
            no_load, load_again = _without_load(apply, [back.apply], [stops.was_sent])
            steps += no_load
            undo += load_again
    return _plan(capture, purpose, guards, steps, undo)


def _disarmed(
    engine: AnyEngine, halves: Sequence[CaptureHalf | ApplyHalf | None], only_if: Sequence[str]
) -> list[Step]:
    """Forward subscriptions lose a load by Q Apply for good: any later start would wipe the live site with it."""
    loading = [half for half in halves if half and half.load_phase == LoadPhase.AUTOMATIC]
    return [set_load_phase(engine.control, half, LoadPhase.NONE, only_if) for half in loading]


def _standing_disarmed(subscription: Subscription) -> Standing:
    sub = standing(subscription)
    return sub._replace(load_phase=LoadPhase.NONE) if sub.load_phase == LoadPhase.AUTOMATIC else sub


def _ways_back_stopped(moves: Sequence[Move]) -> dict[str, list[str]]:
    """For the start of each forward subscription. With both directions active, changes would echo."""
    conditions = defaultdict(list)
    for back in (each for move in moves for each in move.back):
        if (apply := back.queue_map.apply) and back.apply:
            conditions[back.target].append(stop_has_arrived(apply.control, back.apply))
    return {each.name: conditions[each.source] for move in moves for each in move.forward}


def _without_load(
    engine: AnyEngine, halves: Sequence[CaptureHalf | ApplyHalf], only_if: Sequence[str]
) -> tuple[list[Step], list[Step]]:
    """A way back that was once the way out still has that load phase. These steps clear it, and those restore it."""
    loading = [half for half in halves if half.load_phase != LoadPhase.NONE]
    control = engine.control
    steps = [set_load_phase(control, half, LoadPhase.NONE, only_if) for half in loading]
    undo = [set_load_phase(control, half._replace(load_phase=LoadPhase.NONE), half.load_phase) for half in loading]
    return steps, undo


def _plan(engine: AnyEngine, purpose: str, guards: list[Step], steps: list[Step], undo: list[Step]) -> Plan:
    if not steps:
        return Plan(engine.db, purpose, [])
    undo = [*undo, COMMIT] if undo else []
    return Plan(engine.db, purpose, [*guards, *steps, COMMIT], undo, _UNDO_NOTE if undo else "")
