"""Looks at everything once, before anything is changed."""

from collections.abc import Sequence

from asnutil.compare import requests
from asnutil.control import questions
from asnutil.control.findings import Ignored, remedies, wanted
from asnutil.control.findings.definitions import about_definitions
from asnutil.control.maps import Subscription
from asnutil.control.model import CAPSTOP, Signal
from asnutil.control.outbox import Outbox
from asnutil.control.topology import Topology
from asnutil.db2.plan import Plan
from asnutil.load import handshake, objections
from asnutil.load.journal import LoadJournal
from asnutil.load.tasks import Task, in_order, starting, task_for
from asnutil.messages import REFUSED, Message
from asnutil.messages import load as msg


class LoadSurvey:
    """One refusal among its findings and notes stops all its loads."""

    def __init__(
        self, topology: Topology, patterns: Sequence[str], ignored: Ignored, journal: LoadJournal, reload: bool
    ) -> None:
        self.topology, self.capture = topology, topology.capture()
        self._outbox = Outbox(self.capture.control)
        handshake.read_signals_first(self.capture)
        picked = wanted(questions.named(topology.subscriptions(self.capture), patterns), ignored)
        self.notes: list[Message] = []
        subscriptions = [each for each in picked if not each.queue_map.publishes]
        if not subscriptions:
            self.notes.append(msg.CANNOT_LOAD(subname=",".join(patterns), reason="it names no target to load"))
        self.findings = [each for each in about_definitions(subscriptions, ignored) if each.rc >= REFUSED]
        self.tasks = [] if self.findings else in_order(self._tasks(subscriptions, journal, reload))
        self.notes += objections.refusals(self.capture, self.tasks)
        self.notes += [warning for task in self.tasks for warning in objections.warnings(task)]
        self.risks = [risk for task in self.tasks for risk in objections.risks(topology, task)]
        if any(task.is_new and task.rows for task in self.tasks):
            self.notes += [msg.UNREAD(name=name, reason=reason) for name, reason in topology.unread.items()]

    def _tasks(self, subscriptions: Sequence[Subscription], journal: LoadJournal, reload: bool) -> list[Task]:
        tasks = []
        for subscription, request in zip(
            subscriptions, requests.for_subscriptions(self.topology, subscriptions), strict=True
        ):
            ends = handshake.ends_of(subscription)
            try:
                if isinstance(request, requests.Declined):
                    raise ValueError(request.why)
                assert ends
                tasks.append(task_for(self.topology, ends, request, journal.get(subscription), reload))
            except ValueError as reason:
                self.notes.append(msg.CANNOT_LOAD(subname=subscription, reason=reason))
        return tasks

    def start(self) -> Plan:
        wanted = [signal for task in self.tasks for signal in starting(task)]
        purpose = f"Starts subscriptions of {self.capture} for a load."
        return handshake.signal_plan(self._outbox, self.capture, wanted, purpose)

    def ways_back(self) -> list[Subscription]:
        """Those to stop first. That of a two-way subscription stops and starts with it."""
        tasks = [task for task in self.tasks if task.is_new or task.copies]
        backs = (back for task in tasks for back in objections.started_ways_back(self.topology, task.ends.subscription))
        return [back for back in backs if not questions.is_two_way(back)]

    def stops(self) -> dict[str, Plan]:
        """By the schema of each Q Capture that has such a way back."""
        plans = {}
        for capture, names in handshake.by_capture(self.ways_back()).items():
            wanted = [Signal(CAPSTOP, name) for name in names if not capture.open_signals.get(name)]
            purpose = f"Stops subscriptions of {capture} that would send a load back."
            plans[capture.name] = handshake.signal_plan(Outbox(capture.control), capture, wanted, purpose)
        return plans

    def about_ways_back(self) -> list[Message]:
        return [
            msg.WAY_BACK(subname=back, start=remedies.for_subscription("asnqsig CAPSTART", back))
            for back in self.ways_back()
        ]
