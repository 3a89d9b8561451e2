"""ASNQCUT RESTART: which Q Capture restarts, from which point, and what that will not mend."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from asnutil.control.engines import QCapture
from asnutil.control.findings import Finding, Ignored, finding, flow, losses, recoded, remedies, wanted
from asnutil.control.findings.definitions import about_definitions
from asnutil.control.letters import State
from asnutil.control.maps import QueueMap
from asnutil.control.sides import QAPP, QCAP, Side
from asnutil.control.topology import Topology
from asnutil.db2.database import same_server
from asnutil.db2.sql import quoted
from asnutil.db2.times import stamp
from asnutil.messages import REFUSED, AsnError, Message, some
from asnutil.messages import cutover as msg
from asnutil.messages import findings as found
from asnutil.operate import restart_points
from asnutil.operate.restart_points import Point, Start, unproven


class Resend(NamedTuple):
    capture: QCapture
    point: Point
    queues: dict[str, Point]  # what each send queue alone would need
    findings: list[Finding]


class CopyRestart(NamedTuple):
    capture: QCapture
    queue_maps: Sequence[QueueMap]  # those whose tables are to be copied
    start: Start
    findings: list[Finding]

    @property
    def best(self) -> str:
        """For lsn=. Not every Q Capture on z/OS takes a time."""
        time = stamp(self.start.utc) if self.start.utc else ""
        lsn = restart_points.position(self.start.lsn) if self.start.lsn else ""
        return (lsn or time) if self.capture.db.platform == "zos" else (time or lsn)


def by_capture(topology: Topology, recvq: str | None, side: Side | None) -> list[list[QueueMap]]:
    """The queue maps that are asked about, for each Q Capture. `side` is the engine at home that they belong to."""
    directions = {engine.side: topology.replicating(engine, recvq) for engine in topology.home(side)}
    different = {tuple(queue_maps) for queue_maps in directions.values() if queue_maps}
    if len(different) > 1:
        out, into = some(directions[QCAP], 3), some(directions[QAPP], 3)
        raise msg.WHICH_DIRECTION.error(end=topology.address, out=out, into=into)
    grouped: dict[str, list[QueueMap]] = defaultdict(list)
    for queue_map in different.pop() if different else topology.receiving(recvq, only=side):
        grouped[queue_map.source_name if queue_map.capture else str(queue_map)].append(queue_map)
    return list(grouped.values())


def start_parameters(capture: QCapture, lsn: str, maxcmtseq: str) -> str:
    where = f"capture_server={capture.db.name} capture_schema={capture.schema}"
    return f"{where} startmode=warmns\nlsn={lsn}\nmaxcmtseq={maxcmtseq}"


def holding(copied: Sequence[QueueMap]) -> list[str]:
    """The commands that keep Q Apply off the targets during a copy."""
    return [
        remedies.stop_queue(each.apply, each.recvq) if each.apply else f"Stop the receive queue {each.recvq}."
        for each in copied
    ]


def catching_up(capture: QCapture, copied: Sequence[QueueMap], lsn: str, *, in_sandbox: bool) -> list[str]:
    """The commands after a copy with no load phase, once Q Capture is stopped.

    Q Apply forces only what Q Capture sends again. Messages from before would meet the copy as they are, and stop the
    queue or double the rows of a table with no key. The copy and the restart stand in for them all.
    """
    sent_on = [each for each in copied if each.capture and each.sendq in restart_points.in_use(each.capture)]
    clear = [_clearing(each, in_sandbox) for each in sent_on]
    restart = "asnqcap " + start_parameters(capture, lsn, "0").replace("\n", " ")
    startq = [
        remedies.start_queue(each.apply, each.recvq) if each.apply else f"Start the receive queue {each.recvq}."
        for each in copied
    ]
    return list(dict.fromkeys([*clear, restart, *startq]))


def _clearing(queue_map: QueueMap, in_sandbox: bool) -> str:
    if in_sandbox:
        return f"sandbox queue {queue_map.sendq} lose"
    manager = queue_map.apply.queue_manager if queue_map.apply else "the target's queue manager"
    return f"On {manager}, once its channel is idle: CLEAR QLOCAL({quoted(queue_map.recvq)})"


def _capture_of(asked: Sequence[QueueMap]) -> QCapture:
    first = asked[0]
    if not first.capture:
        raise unproven(first, f"its Q Capture is unknown: {first.unknown}")
    return first.capture


def for_resend(topology: Topology, asked: Sequence[QueueMap], ignored: Ignored = ()) -> Resend:
    """After lost messages, or a restore of the target."""
    capture = _capture_of(asked)
    in_use = [topology.queue_map(capture, sendq) for sendq in restart_points.in_use(capture)]
    if not set(in_use) & set(asked):
        queues = some(queue_map.sendq for queue_map in asked)
        raise unproven(capture, f"no subscription on {queues} is started, so nothing would be sent again.")
    # A restore takes back every queue of its server, whichever one was asked about.
    harmed = [*asked, *(other for other in in_use if other not in asked and _shares_target(other, asked))]
    points = _points(capture, in_use, harmed)
    point = restart_points.earliest(capture, list(points.values()))
    # A queue whose own last commit is later gets it again, unless that lies before the point where reading starts.
    ahead = [sendq for sendq, own in points.items() if own.maxcmtseq > point.maxcmtseq and own.maxcmtseq >= point.lsn]
    restarted = [*harmed, *(other for other in in_use if other not in harmed and other.apply)]
    findings = [*_repeats(capture, ahead), *_not_mended(topology, restarted, ignored)]
    # A queue with no started subscription may be on standby, so only its errors count.
    idle = [other for other in topology.replicating(capture, None) if other not in restarted and other.apply]
    findings += (each for each in _not_mended(topology, idle, ignored) if each.id == found.NOT_MENDED.id)
    return Resend(capture, point, points, findings)


def _shares_target(other: QueueMap, asked: Iterable[QueueMap]) -> bool:
    if other.publishes or not other.send:
        return False
    targets = [queue_map.apply.db for queue_map in asked if queue_map.apply]
    if other.apply:
        return any(same_server(other.apply.db, db) for db in targets)
    return any(other.send.other_end.database == db.name for db in targets)


def _points(capture: QCapture, in_use: Sequence[QueueMap], harmed: Sequence[QueueMap]) -> dict[str, Point]:
    """By send queue. It refuses with the reasons of all that have none."""
    points = {}
    refusals: list[Message] = []
    for queue_map in in_use:
        try:
            points[queue_map.sendq] = _point(capture, queue_map, queue_map in harmed)
        except AsnError as error:
            refusals += error.messages
    if refusals:
        raise AsnError(*refusals)
    return points


def _point(capture: QCapture, queue_map: QueueMap, harmed: bool) -> Point:
    """From what was applied, wherever that can be shown. Another target's queue may do with what was sent."""
    try:
        return restart_points.resend(queue_map)
    except AsnError:
        if harmed:
            raise
        return restart_points.resume(capture, queue_map.sendq)


def _repeats(capture: QCapture, queues: Sequence[str]) -> list[Finding]:
    return [finding(msg.REPEATS, capture, engine=capture, queues=some(queues))] if queues else []


def _not_mended(topology: Topology, queue_maps: Iterable[QueueMap], ignored: Ignored) -> Iterator[Finding]:
    subscriptions = wanted((each for queue_map in queue_maps for each in topology.carried_by(queue_map)), ignored)
    faults = [*about_definitions(subscriptions, ignored), *losses.about_skipped(subscriptions)]
    yield from map(_as_warning, (*flow.about_states(subscriptions), *faults))


def _as_warning(each: Finding) -> Finding:
    """The point holds in spite of it."""
    return recoded(each, found.NOT_MENDED) if each.rc >= REFUSED else each


def for_copy(
    topology: Topology, asked: Sequence[QueueMap], began: datetime | None, ignored: Ignored = ()
) -> CopyRestart:
    """Before a bulk copy of the tables on these queues."""
    capture = _capture_of(asked)
    queues = [queue_map.sendq for queue_map in asked]
    halves = [half for half in capture.halves.values() if half.sendq in queues]
    stopped = [half for half in halves if half.state == State.INACTIVE]  # one in state N starts with Q Capture
    if len(stopped) == len(halves):
        remedy = f" Start {some(half.name for half in stopped)} first." if stopped else ""
        raise unproven(capture, f"no subscription on {some(queues)} is started, so nothing would catch up.{remedy}")
    start = restart_points.before_copy(capture, queues, began)
    left_behind = wanted((topology.subscription(capture, half) for half in stopped), ignored)
    states = map(_as_warning, flow.about_states(left_behind))
    return CopyRestart(capture, asked, start, [*_repeats(capture, start.others), *states])
