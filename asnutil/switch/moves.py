"""What a switch moves: the subscriptions into a site, queue by queue, and their ways back."""

from collections.abc import Iterator
from typing import NamedTuple

from asnutil.control import questions
from asnutil.control.engines import QApply, QCapture
from asnutil.control.findings import Ignored, wanted
from asnutil.control.letters import State, TargetType
from asnutil.control.maps import QueueMap, Subscription
from asnutil.control.sides import QAPP
from asnutil.control.signals import Standing
from asnutil.control.topology import Topology
from asnutil.db2.database import same_server
from asnutil.messages import AsnError, Message, some
from asnutil.messages import switch as msg


class Move(NamedTuple):
    """One queue into the new site."""

    queue_map: QueueMap
    capture: QCapture  # at the old site
    apply: QApply  # at the new site
    forward: list[Subscription]
    back: list[Subscription]
    one_way: list[Subscription]  # those of `forward` that have no way back

    @property
    def stopped(self) -> bool:
        """Whether all that it carried has been told to stop, as a switch leaves it."""
        return all(_was_stopped(subscription) for subscription in self.forward)


def find(topology: Topology, recvq: str | None, ignored: Ignored) -> list[Move]:
    """Refuses what no switch can move."""
    moves = []
    for queue_map in topology.receiving(recvq, only=QAPP):
        forward = wanted(topology.carried_by(queue_map), ignored)
        if not forward:
            continue
        if objections := list(_objections(forward)):
            raise AsnError(*objections)
        assert queue_map.capture and queue_map.apply
        ways = [_ways_back(topology, subscription) for subscription in forward]
        back = {(each.name, each.queue_map): each for found in ways for each in found}
        one_way = [subscription for subscription, found in zip(forward, ways, strict=True) if not found]
        moves.append(Move(queue_map, queue_map.capture, queue_map.apply, forward, list(back.values()), one_way))
    if not moves:
        raise msg.CANNOT_SWITCH.error(what=topology.address, reason="no subscription is left to switch")
    return moves


def _objections(forward: list[Subscription]) -> Iterator[Message]:
    queue_map = forward[0].queue_map
    if queue_map.unknown:
        reason = f"an end is unknown: {queue_map.unknown} Give PEERS=. If the source is gone for good, use LOST"
        yield msg.CANNOT_SWITCH(what=queue_map, reason=reason)
    if queue_map.capture and queue_map.capture.remote_source:
        yield msg.CANNOT_SWITCH(what=queue_map, reason="its Q Capture reads the log of another server")
    if two_way := [each for each in forward if questions.is_two_way(each)]:
        reason = "CAPSTOP would stop both directions of a two-way subscription. Use READY AFTER=NOW and ASNTDIFF"
        yield msg.CANNOT_SWITCH(what=some(two_way), reason=reason)
    if others := [each for each in forward if each.apply and each.apply.target_type != TargetType.USER_TABLE]:
        yield msg.CANNOT_SWITCH(what=some(others), reason="the target is no user table. Name it in IGNORE=")


def _ways_back(topology: Topology, subscription: Subscription) -> list[Subscription]:
    """Those that lead straight to its source. The rest of a ring is not the switch's to start."""
    old_site = subscription.queue_map.capture
    assert old_site
    return [
        back
        for back in questions.ways_back(topology, subscription)
        if back.target == subscription.source
        and (not back.queue_map.apply or same_server(back.queue_map.apply.db, old_site.db))
    ]


def standing(subscription: Subscription) -> Standing:
    """Its Q Capture half, as it will be once the pending signals are done."""
    capture, half = subscription.queue_map.capture, subscription.capture
    assert capture and half
    return capture.standing(half)


def _was_stopped(subscription: Subscription) -> bool:
    if not subscription.capture or not subscription.apply:
        return False
    sub = standing(subscription)
    return sub.state == State.INACTIVE and sub.was_active


def still_running(moves: list[Move]) -> list[Subscription]:
    """Q Apply marks its half when the stop arrives, which is after every change that was sent."""
    return [
        subscription
        for move in moves
        for subscription in move.forward
        if any(not half or half.state != State.INACTIVE for half in (subscription.capture, subscription.apply))
    ]
