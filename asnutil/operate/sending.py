"""Plans signals to a Q Capture, and follows them afterwards."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from asnutil.control import features, questions, rows, signals
from asnutil.control.engines import QCapture
from asnutil.control.letters import SignalState
from asnutil.control.model import ADD_KEY, CAPSTART, REDEFINE_KEY, SentSignal, Signal
from asnutil.control.outbox import Outbox, gap_risks
from asnutil.control.patterns import pick
from asnutil.control.signals import Standing
from asnutil.control.topology import Topology
from asnutil.db2.model import dotted
from asnutil.db2.plan import COMMIT, Allow, Plan, Risk, Step, guard
from asnutil.db2.sql import literal
from asnutil.db2.times import shown
from asnutil.messages import REFUSED, Message, highest, nearest, some
from asnutil.messages import signals as msg
from asnutil.messages.asnclp import ECHO, LOADS_A_SOURCE
from asnutil.messages.control import NO_TABLES
from asnutil.operate import new_keys
from asnutil.zos.clock import Clock

GONE = SignalState("gone")  # the row was deleted or pruned
_UNDO_NOTE = (
    "It sends nothing unless that script's signals were sent, and none has followed them. Q Capture prunes signals "
    "that are complete; after that, start or stop a subscription with ASNQSIG."
)


class SignalRequest(NamedTuple):
    subtype: str
    patterns: Sequence[str]  # of subscriptions
    columns: tuple[str, ...] = ()


class Answers(NamedTuple):
    """What has become of some signals."""

    signals: list[SentSignal]
    waited: int  # seconds

    @property
    def still_open(self) -> list[SentSignal]:
        return [sent for sent in self.signals if sent.state.open]

    @property
    def failed(self) -> list[SentSignal]:
        return [sent for sent in self.signals if not sent.state.open and sent.state != SignalState.COMPLETE]


class Sending:
    """One request, checked against the model. One refusal among its notes stops all its signals."""

    def __init__(self, topology: Topology, capture: QCapture, request: SignalRequest) -> None:
        _require_signal_table(capture)
        self._topology, self._capture, self._request = topology, capture, request
        self._outbox = Outbox(capture.control)
        self.notes: list[Message] = []
        self.pending: list[SentSignal] = []  # earlier signals of the same subscriptions
        self._subs: dict[str, Standing] = {}
        self._needed: list[Signal] = []
        for name in self._picked():
            self._check(Signal(request.subtype, name, request.columns))

    @property
    def refused(self) -> bool:
        return highest(self.notes) >= REFUSED

    def _picked(self) -> list[str]:
        halves = self._capture.halves
        names, unmatched = pick(self._request.patterns, halves)
        for number, pattern in enumerate(unmatched):
            hint = "" if number else nearest(pattern, halves)
            self.notes.append(msg.NO_SUBSCRIPTION(end=self._capture, subname=pattern, hint=hint))
        if self._request.columns and len(names) > 1:
            reason = "a signal with columns takes one subscription at a time"
            self.notes.append(msg.WRONG_SUBSCRIPTION(signal=self._request.subtype, subname=some(names), reason=reason))
            return []
        return names

    def _check(self, signal: Signal) -> None:
        capture = self._capture
        half = capture.halves[signal.subname]
        pending = capture.open_signals.get(half.name, [])
        source = capture.catalog.table(half.source) if signal.columns else None
        sub = self._subs[half.name] = capture.standing(half, source)
        self.pending += pending
        self.notes += [msg.PENDING(signal=p.signal.subtype, input=p.signal.input, time=shown(p.time)) for p in pending]
        objections = signals.check(sub, signal)
        self.notes += objections
        if half.sendq not in capture.queues:
            reason = f"its send queue {half.sendq} is not in {capture.side.queues}"
            self.notes.append(msg.WRONG_SUBSCRIPTION(signal=signal.subtype, subname=sub.name, reason=reason))
            return
        if signal.subtype == REDEFINE_KEY and (reason := self._why_not_redefine(sub)):
            self.notes.append(msg.LEVEL_TOO_LOW(subname=sub.name, reason=reason))
        if objections:
            return
        if signal.subtype in (ADD_KEY, REDEFINE_KEY):
            self.notes += new_keys.objections(self._topology.subscription(capture, half), signal)
        self._needed.append(signal)

    def _why_not_redefine(self, sub: Standing) -> str:
        queue_map = self._topology.queue_map(self._capture, self._capture.halves[sub.name].sendq)
        return features.obstacle(queue_map, features.REDEFINING_KEYS)

    def plan(self) -> Plan:
        capture, outbox, subs = self._capture, self._outbox, self._subs
        if not self._needed:
            return Plan(capture.db, "There is no signal to send.", [])
        server = capture.db.server
        columns = {signal.subname: self._same_columns(signal) for signal in self._needed}
        guards = [
            guard(server, [*outbox.as_planned(subs[signal.subname], signal), *columns[signal.subname]])
            for signal in self._needed
        ]
        lock, *inserts = outbox.steps(subs, self._needed, columns)
        steps = [guard(server, outbox.conditions), lock, *guards, *inserts, COMMIT]
        risks = [risk for signal in self._needed for risk in gap_risks(capture.control, subs[signal.subname], signal)]
        risks += [risk for signal in self._needed if signal.subtype == CAPSTART for risk in self._two_way(signal)]
        purpose = f"Sends {self._request.subtype} to {capture}."
        undo = self._undo()
        return Plan(capture.db, purpose, steps, undo, _UNDO_NOTE if undo else "", risks)

    def _two_way(self, start: Signal) -> Iterator[Risk]:
        """Of starting a subscription while its target's own changes come back."""
        half = self._capture.halves[start.subname]
        subscription = self._topology.subscription(self._capture, half)
        back = [way for way in questions.ways_back(self._topology, subscription) if questions.is_started(way)]
        if back and questions.replaces_its_target(half):
            target = {"table": dotted(subscription.target), "db": subscription.queue_map.target_name}
            yield Risk(Allow.TWOWAY, LOADS_A_SOURCE(name=half.name, **target, back=back[0]))
        elif back and questions.may_echo(half):
            yield Risk(Allow.TWOWAY, ECHO(name=half.name, back=back[0]))

    def _same_columns(self, signal: Signal) -> list[str]:
        """Conditions for a change of key: the key, and the levels that a new one needs, are as planned."""
        sub, outbox = self._subs[signal.subname], self._outbox
        conditions = []
        if signal.subtype in (ADD_KEY, REDEFINE_KEY) and not sub.pending:
            conditions += [outbox.has_columns(sub.name, signal.columns), outbox.has_key(sub.name, sub.key)]
        if signal.subtype == REDEFINE_KEY:
            conditions += features.same_levels(self._capture, self._capture.halves[sub.name].sendq)
        return conditions

    def _undo(self) -> list[Step]:
        reversals = []
        for signal in self._needed:
            sub = self._subs[signal.subname]
            back = signals.undo(sub, signal)
            if back and not (back.columns and self._why_not_redefine(sub)):
                reversals.append((sub, signal, back))
        return [*self._outbox.undo(reversals), COMMIT] if reversals else []

    def sent(self) -> list[SentSignal]:
        """The rows that the plan has inserted, once it has run."""
        limit = self._outbox.input_limit
        ours = {row for signal in self._needed for row in signals.rows(self._subs[signal.subname], signal, limit)}
        return [row for row in rows.signals(self._capture.control, self._outbox.since) if row.signal in ours]


def _require_signal_table(capture: QCapture) -> None:
    if capture.control.has(rows.SIGNALS, "SIGNAL_INPUT_IN"):
        return
    if capture.remote_source:
        raise msg.AT_REMOTE_SOURCE.error(engine=capture, server=capture.remote_source)
    raise NO_TABLES.error(db=capture.db.name, schema=capture.schema, table=rows.SIGNALS)


def follow(
    capture: QCapture, awaited: Sequence[SentSignal], clock: Clock, seconds: float, tell: Callable[[Answers], None]
) -> Answers:
    """Looks until Q Capture has acted on all, or the time is up. `tell` hears of each change on the way."""
    told: list[SentSignal] = []
    for poll in clock.polls(seconds):
        answers = Answers(list(_as_they_are_now(capture, awaited)), poll.waited)
        if not answers.still_open or poll.last:
            break
        if answers.still_open != told:
            tell(answers)
            told = answers.still_open
    return answers


def _as_they_are_now(capture: QCapture, awaited: Sequence[SentSignal]) -> Iterator[SentSignal]:
    since = f"SIGNAL_TIME >= {literal(min(sent.time for sent in awaited))}"
    states = {(sent.time, sent.signal): sent.state for sent in rows.signals(capture.control, since)}
    capture.db.rollback()  # hold nothing while the caller sleeps
    for sent in awaited:
        yield sent._replace(state=states.get((sent.time, sent.signal), GONE))
