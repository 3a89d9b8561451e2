"""What speaks against letting this source win."""

from collections.abc import Iterator

from asnutil.compare.pairs import Operand, Pair
from asnutil.control import progress, questions
from asnutil.control.maps import Subscription
from asnutil.control.topology import Topology
from asnutil.db2.plan import Allow, Risk
from asnutil.messages import Message, some
from asnutil.messages import repair as msg

FEW_DELETES = 100


def of_replication(topology: Topology, pair: Pair) -> Iterator[Risk]:
    """As the topology has it, which may be newer than the pair."""
    subscription = _as_it_is(topology, pair.request.subscription)
    if not pair.request.subscription:
        stopped = "two queries have no subscription"
    else:
        stopped = progress.why_not_flowing(subscription) if subscription else "it is no longer defined"
    if stopped:
        yield Risk(Allow.STOPPED, msg.NOT_FLOWING(pair=pair.name, reason=stopped))
    if reason := _why_two_way(topology, pair, subscription):
        yield Risk(Allow.TWOWAY, msg.TWO_WAY(pair=pair.name, table=pair.target.table, reason=reason))


def _as_it_is(topology: Topology, subscription: Subscription | None) -> Subscription | None:
    if not subscription:
        return None
    capture = topology.capture()
    half = capture.halves.get(subscription.name)
    return topology.subscription(capture, half) if half else None


def _why_two_way(topology: Topology, pair: Pair, subscription: Subscription | None) -> str:
    if subscription and questions.is_two_way(subscription):
        return "the subscription is bidirectional or peer-to-peer"
    ways = questions.ways_back(topology, subscription) if subscription else _ways_back_of_query(topology, pair)
    started = [way for way in ways if questions.is_started(way)]
    return f"its changes are sent back by {some(started)}" if started else ""


def _ways_back_of_query(topology: Topology, pair: Pair) -> list[Subscription]:
    source, target = pair.source.table, pair.target.table
    assert target
    start = pair.target.db, (target.schema, target.name)
    readers = [reader for reader in questions.readers(topology, *start) if not reader.queue_map.publishes]
    if not source or source.kind != "T":  # a join or a view may read any table
        return readers
    back = questions.ways_between(topology, start, (pair.source.db, (source.schema, source.name)))
    return back or [reader for reader in readers if questions.is_two_way(reader)]


def blind_spots(topology: Topology) -> list[Message]:
    """The schemas that the questions so far could not read. Any may hold a way back, or another writer."""
    return [msg.UNREAD(place=place, reason=reason) for place, reason in topology.unread.items()]


class Sizes:
    """Of the whole tables, so that neither a range of keys nor MAXDIFF= hides that a target is being emptied."""

    def __init__(self, pair: Pair) -> None:
        self._pair = pair
        self._source, self._target = pair.both(_count)

    def risks(self, deletes: int = 0) -> Iterator[Risk]:
        due = max(deletes, self._target - self._source)
        if due > FEW_DELETES and due * 10 > self._target:
            counts = {"count": due, "rows": self._target, "source_rows": self._source}
            yield Risk(Allow.DELETES, msg.MANY_DELETES(pair=self._pair.name, table=self._pair.target.table, **counts))


def _count(operand: Operand) -> int:
    [(count,)] = operand.all(f"SELECT COUNT_BIG(*) FROM {operand.rows}")
    return int(count)
