"""What speaks against a load: refusals, risks that ALLOW= overrides, and warnings."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from asnutil.control import progress, questions
from asnutil.control.engines import QCapture
from asnutil.control.findings import remedies
from asnutil.control.letters import LoadPhase, State, Subtype
from asnutil.control.maps import Subscription
from asnutil.control.topology import Topology
from asnutil.db2.model import dotted
from asnutil.db2.plan import Allow, Risk
from asnutil.load import handshake
from asnutil.load.handshake import Ends
from asnutil.load.tasks import LoadAction, Task
from asnutil.messages import Message, some
from asnutil.messages import load as msg


def refusals(capture: QCapture, tasks: Sequence[Task]) -> Iterator[Message]:
    """Those that hold for a script too."""
    names, uncopied = {task.name for task in tasks}, _uncopied(capture, tasks)
    for task in tasks:
        if task.work in (LoadAction.NOTHING, LoadAction.FINISH):
            continue
        reasons = [_shared(task, names), *(_without_load_phase(task, uncopied) if _has_no_phase(task) else ())]
        if task.ends.sent.subtype == Subtype.PEER_TO_PEER:
            reasons.append("it is peer-to-peer. Start it with ASNQSIG")
        yield from (msg.CANNOT_LOAD(subname=task.name, reason=reason) for reason in reasons if reason)
        if _has_no_phase(task):
            yield from enforced_keys(task.ends, task.is_new and task.rows > 0)


def _uncopied(capture: QCapture, tasks: Sequence[Task]) -> dict[str, list[str]]:
    """By send queue, the subscriptions in use that get no copy with the load phase N."""
    copied = {task.name for task in tasks if _has_no_phase(task) and task.copies}
    picked = {task.name for task in tasks}
    found = defaultdict(list)
    for half in capture.halves.values():
        if half.name not in copied and (half.state != State.INACTIVE or half.name in picked):
            found[half.sendq].append(half.name)
    return found


def _has_no_phase(task: Task) -> bool:
    return task.ends.phase == LoadPhase.NONE


def _shared(task: Task, picked: set[str]) -> str:
    busy = [other for other in task.sharing if questions.is_started(other) or other.name in picked]
    if not busy and not (task.sharing and task.is_new and task.rows):
        return ""
    repair = remedies.for_subscription("asntrep", task.ends.subscription)
    return (
        f"its rows cannot be told from those that {some(task.sharing)} writes to the same table. Give each a "
        f"constant in its key and the load phase E, or start it with no load and add its rows: {repair}"
    )


def _without_load_phase(task: Task, uncopied: Mapping[str, list[str]]) -> Iterator[str]:
    ends, subscription = task.ends, task.ends.subscription
    if questions.is_two_way(subscription):
        yield "it is two-way, and the copy would be sent back. Give it the load phase E"
    if others := uncopied[ends.sent.sendq]:
        yield (
            f"with no load phase its whole queue is stopped and caught up, and that also carries {some(others)}. "
            "Load them all with the load phase N, or give this one E"
        )


def enforced_keys(ends: Ends, deletes: bool) -> Iterator[Message]:
    """A live copy satisfies none until it has caught up, and a DELETE from a parent could cascade."""
    table = ends.applied.target
    for key in ends.apply.catalog.foreign_keys:
        if key.enforced and (key.child == table or (deletes and key.parent == table)):
            yield msg.FOREIGN_KEY(subname=ends.name, name=key.name, table=dotted(key.child))


def not_now(tasks: Sequence[Task]) -> Iterator[Message]:
    """What has to be otherwise when the load runs."""
    reasons: dict[str, list[str]] = {}
    for task in tasks:
        if reason := _why_not_now(task):
            reasons.setdefault(reason, []).append(task.name)
    return (msg.CANNOT_LOAD(subname=some(names), reason=reason) for reason, names in reasons.items())


def _why_not_now(task: Task) -> str:
    ends = task.ends
    if not _has_no_phase(task):
        return progress.why_not_moving(ends.subscription.queue_map) if task.is_new else ""
    if not task.copies:
        return ""
    if ends.sent.state == State.INACTIVE and not handshake.capture_runs(ends):
        return f"only a running Q Capture can start it: {remedies.start_engine(ends.capture)}"
    return handshake.why_queue_may_run(ends)


def risks(topology: Topology, task: Task) -> Iterator[Risk]:
    ends = task.ends
    if task.is_new and task.rows:
        yield Risk(Allow.DELETES, has_rows(task, task.rows))
    if task.is_new or task.copies:
        readers = questions.readers(topology, ends.apply.db, ends.applied.target)
        if live := [reader for reader in readers if questions.is_started(reader)]:
            table = dotted(ends.applied.target)
            yield Risk(Allow.TWOWAY, msg.LIVE_SOURCE(subname=task.name, table=table, readers=some(live)))


def has_rows(task: Task, rows: int) -> Message:
    return msg.HAS_ROWS(subname=task.name, table=dotted(task.ends.applied.target), rows=rows)


def started_ways_back(topology: Topology, subscription: Subscription) -> list[Subscription]:
    """They would take the load's deletes and inserts to the source."""
    backs = questions.ways_back(topology, subscription)
    return [back for back in backs if back.capture and back.capture.state != State.INACTIVE]


def warnings(task: Task) -> Iterator[Message]:
    if not task.transfer or not task.copies:
        return
    written = {mapping.target for mapping in task.ends.applied.columns}
    for column in task.transfer.target.columns.values():
        if column.identity and column.name not in written and column.name in task.transfer.source.columns:
            reason = f"it does not carry the identity column {column.name}"
            yield msg.OTHER_VALUES(subname=task.name, table=task.transfer.target, reason=reason)
    if triggers := task.ends.apply.catalog.triggers.get(task.ends.applied.target):
        reason = f"a copy by INSERT fires its triggers, and it has {some(triggers)}"
        yield msg.OTHER_VALUES(subname=task.name, table=task.transfer.target, reason=reason)
