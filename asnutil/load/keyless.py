"""Tables with no unique key. Q Apply cannot tell a change that the copy already holds from one to an identical row."""

from collections.abc import Callable, Iterable, Iterator

from asnutil.compare.comparer import compare
from asnutil.control.findings import Ignored, remedies
from asnutil.control.topology import Topology
from asnutil.db2.database import Database
from asnutil.load.tasks import LoadAction, Task
from asnutil.messages import Message
from asnutil.messages import load as msg
from asnutil.zos.clock import Clock


def among(tasks: Iterable[Task]) -> list[Task]:
    """Those that this load has copied."""
    return [
        task
        for task in tasks
        if task.transfer and task.work != LoadAction.NOTHING
        if not any(index.unique for index in task.transfer.source.indexes)
    ]


def differences(
    topology: Topology, tasks: list[Task], connect: Callable[[str], Database], clock: Clock, ignored: Ignored
) -> Iterator[Message]:
    """Once they are active. Rows that only the target has may be another subscription's, or kept on purpose."""
    subscriptions = [task.ends.subscription for task in tasks]
    results = compare(topology, subscriptions, connect, clock, ignored=ignored, overlap=False)
    for subscription, result in zip(subscriptions, results, strict=True):
        may_keep = bool(result.pair and result.pair.request.keeps_rows)
        count = result.differences - may_keep * result.target_only
        yield from result.errors
        if count:
            repair = remedies.for_subscription("asntrep", subscription)
            yield msg.KEYLESS_DIFFERS(subname=subscription.name, count=count, repair=repair)
