"""What speaks against letting this source win, and what a repair cannot vouch for."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from asnutil.compare.pairs import Operand, Pair
from asnutil.control import progress, questions
from asnutil.control.findings import remedies
from asnutil.control.maps import Subscription
from asnutil.control.topology import Topology
from asnutil.db2.plan import Allow, Risk
from asnutil.messages import Message, some
from asnutil.messages import repair as msg
from asnutil.repair.targets import RepairTarget

FEW_DELETES = 100


def of_replication(topology: Topology, targets: Iterable[RepairTarget]) -> Iterator[Risk]:
    """As the topology has it, which may be newer than the targets."""
    stopped = {}
    for target in targets:
        subscription = _as_it_is(topology, target.pair.request.subscription)
        stopped[target] = _why_stopped(target, subscription)
        if reason := _why_two_way(topology, target, subscription):
            yield Risk(Allow.TWOWAY, msg.TWO_WAY(pair=target.pair.name, table=target.table, reason=reason))
    yield from not_flowing(stopped)


def not_flowing(reasons: Mapping[RepairTarget, str]) -> Iterator[Risk]:
    """One for each reason that is not empty."""
    stopped = defaultdict(list)
    for target, reason in reasons.items():
        if reason:
            stopped[reason].append(target.pair.name)
    for reason, names in stopped.items():
        yield Risk(Allow.STOPPED, msg.NOT_FLOWING(pair=some(names), reason=reason))


def _as_it_is(topology: Topology, subscription: Subscription | None) -> Subscription | None:
    if not subscription:
        return None
    capture = topology.capture()
    half = capture.halves.get(subscription.name)
    return topology.subscription(capture, half) if half else None


def _why_stopped(target: RepairTarget, subscription: Subscription | None) -> str:
    if subscription:
        return progress.why_not_flowing(subscription)
    return "it is no longer defined" if target.pair.request.subscription else "two queries have no subscription"


def _why_two_way(topology: Topology, target: RepairTarget, subscription: Subscription | None) -> str:
    if subscription and questions.is_two_way(subscription):
        return "the subscription is bidirectional or peer-to-peer"
    if target.table.kind != "T":
        senders = [each for each in questions.senders(topology, target.db) if questions.is_started(each)]
        hidden = f"it is a view or an alias, perhaps of a source of {some(senders)}; name the table itself"
        return hidden if senders else ""
    started = _started_ways_back(topology, target, subscription)
    return f"its changes are sent back by {some(started)}" if started else ""


def harmful_echo(topology: Topology, target: RepairTarget) -> str:
    """Why no ALLOW= will do. A repair that is sent back finds its work done, unless the table has no key to show it."""
    if target.table.kind != "T" or not target.may_repeat_rows:
        return ""
    started = _started_ways_back(topology, target, target.pair.request.subscription)
    if not started:
        return ""
    stop = remedies.for_subscription("asnqsig CAPSTOP", started[0])
    return (
        f"the table has no unique key, so the repair would be sent back and change the source (first: {stop} RUNNOW=Y)"
    )


def _started_ways_back(
    topology: Topology, target: RepairTarget, subscription: Subscription | None
) -> list[Subscription]:
    ways = questions.ways_back(topology, subscription) if subscription else _ways_back_of_query(topology, target)
    return [way for way in ways if questions.is_started(way)]


def _ways_back_of_query(topology: Topology, target: RepairTarget) -> list[Subscription]:
    start, source = (target.db, target.table_key), target.pair.source
    readers = [reader for reader in questions.readers(topology, *start) if not reader.queue_map.publishes]
    if not source.table or source.table.kind != "T":  # a join or a view may read any table
        return readers
    back = questions.ways_between(topology, start, (source.db, source.table.key))
    return back or [reader for reader in readers if questions.is_two_way(reader)]


def blind_spots(topology: Topology, targets: Iterable[RepairTarget]) -> list[Message]:
    """What could not be read, and may hold a way back or another writer."""
    unread = {}
    for target in targets:
        if (subscription := target.pair.request.subscription) and subscription.queue_map.capture:
            untraced = questions.untraced(topology, target.db, target.table_key)
            # A ring would have to end in the source.
            if untraced and questions.writers(topology, subscription.queue_map.capture.db, subscription.source):
                unread.update({each.queue_map.target_name: each.queue_map.unknown for each in untraced})
    return [msg.UNREAD(place=place, reason=reason) for place, reason in (unread | topology.unread).items()]


class Sizes:
    """Of the whole tables, so that neither a range of keys nor MAXDIFF= hides that a target is being emptied."""

    def __init__(self) -> None:
        self._rows: dict[Pair, tuple[int, int]] = {}

    def of_deletes(self, statements: Mapping[RepairTarget, Mapping[str, int]]) -> Iterator[Risk]:
        for target, counts in statements.items():
            if counts.get("delete"):
                yield from self.of_table(target.pair, counts["delete"])

    def of_table(self, pair: Pair, deletes: int = 0) -> Iterator[Risk]:
        """Ask only once a row is to be deleted: the first call counts both tables."""
        if pair.request.keeps_rows:
            return
        if pair not in self._rows:
            self._rows[pair] = pair.both(_count)
        source_rows, rows = self._rows[pair]
        due = max(deletes, rows - source_rows)
        if due > FEW_DELETES and due * 10 > rows:
            counts = {"count": due, "rows": rows, "source_rows": source_rows}
            yield Risk(Allow.DELETES, msg.MANY_DELETES(pair=pair.name, table=pair.target.table, **counts))


def _count(operand: Operand) -> int:
    [(count,)] = operand.all(f"SELECT COUNT_BIG(*) FROM {operand.rows}")
    return int(count)


def side_effects(target: RepairTarget, statements: Mapping[str, int]) -> Iterator[Message]:
    """Where the repaired table is not quite what Q Apply would have made it."""
    request, about = target.pair.request, {"pair": target.pair.name, "table": target.table}
    if statements and (triggers := target.db.catalog.triggers.get(target.table_key)):
        yield msg.TRIGGERS(**about, names=some(triggers))
    if statements.get("insert"):
        unfilled = [column.name for column in target.uncompared if column.name not in request.constants]
        if audit := [name for name in unfilled if name in request.left_out]:
            yield msg.NO_AUDIT_VALUES(**about, columns=some(audit))
        if others := [name for name in unfilled if name not in audit]:
            yield msg.PARTIAL_ROWS(**about, columns=some(others))
