"""ASNQCUT READY: whether targets have caught up, with nothing lost on the way."""

from collections.abc import Callable, Iterator, Sequence
from datetime import datetime, timedelta
from itertools import chain
from typing import NamedTuple

from asnutil.control.findings import Finding, Ignored, catalogs, finding, flow, losses, recoded, wanted
from asnutil.control.findings.definitions import about_definitions
from asnutil.control.letters import QueueState
from asnutil.control.maps import QueueMap, Subscription
from asnutil.control.questions import named
from asnutil.control.topology import Topology
from asnutil.messages import REFUSED, some, status
from asnutil.messages import cutover as msg
from asnutil.messages import findings as found
from asnutil.operate.lag import CatchUp, Goal, goal_for, measure
from asnutil.zos.clock import Clock

_QUIET = 30  # seconds between two calls of `waiting`


class Question(NamedTuple):
    """Each but the last is the parameter of that name."""

    recvq: str | None = None
    max_lag: float | None = None
    after: datetime | str | None = None  # NOW, or a local time of the source
    timezone: timedelta | None = None
    hours: int = 24
    silence: float | None = None
    subnames: Sequence[str] = ()
    ignored: Ignored = ()
    will_compare: bool = False  # the caller compares the tables, which supersedes what was once left out


class QueueVerdict(NamedTuple):
    queue_map: QueueMap
    goal: Goal
    progress: CatchUp  # its obstacles include a line for the findings with code 8
    subscriptions: list[Subscription]
    findings: list[Finding]


class Readiness(NamedTuple):
    topology: Topology  # as it was at the last look
    queues: list[QueueVerdict]

    @property
    def behind(self) -> "Behind":
        return [(queue.queue_map, queue.progress) for queue in self.queues if queue.progress.obstacles]

    @property
    def ready(self) -> bool:
        return not self.behind

    @property
    def findings(self) -> list[Finding]:
        return list(dict.fromkeys(each for queue in self.queues for each in queue.findings))


Behind = list[tuple[QueueMap, CatchUp]]
Waiting = Callable[[int, Behind], None]  # told the seconds so far


def wait_until_ready(
    topology: Topology,
    question: Question,
    clock: Clock,
    seconds: float,
    waiting: Waiting = lambda *_: None,
    every: float | None = None,
) -> Readiness:
    """Looks until all is ready, or no wait would help, or the time is up. The answer is from one last whole look."""
    goals: dict[str, Goal] = {}  # by queue map, so that AFTER=NOW stays the time of the first look
    readiness, told = None, -_QUIET
    for poll in clock.polls(seconds, every):
        behind = _quick_look(readiness) if readiness and not poll.last else []
        if not readiness or not _worth_waiting(behind):
            readiness = _whole_look(topology.again() if readiness else topology, question, goals)
            behind = readiness.behind
            if poll.last or not _worth_waiting(behind):
                break
        if poll.waited - told >= _QUIET:
            told = poll.waited
            waiting(poll.waited, behind)
        _hold_nothing(readiness)
    assert readiness
    return readiness


def _worth_waiting(behind: Behind) -> bool:
    return bool(behind) and not any(progress.hopeless for _, progress in behind)


def _hold_nothing(readiness: Readiness) -> None:
    for db in {engine.db for queue in readiness.queues for engine, _ in queue.queue_map.ends}:
        db.rollback()


def _quick_look(readiness: Readiness) -> Behind:
    """At the monitor rows alone."""
    measured = [(queue.queue_map, measure(queue.queue_map, queue.goal)) for queue in readiness.queues]
    return [(queue_map, progress) for queue_map, progress in measured if progress.obstacles]


def _whole_look(topology: Topology, question: Question, goals: dict[str, Goal]) -> Readiness:
    # The lag comes first: whatever went wrong on the way to that point is then in the tables.
    measured = {}
    for queue_map in topology.receiving(question.recvq):
        if str(queue_map) not in goals:
            goals[str(queue_map)] = goal_for(queue_map, question.max_lag, question.after, question.timezone)
        measured[queue_map] = measure(queue_map, goals[str(queue_map)])
    carried = {queue_map: topology.carried_by(queue_map) for queue_map in measured}
    chosen = named(chain(*carried.values()), question.subnames)
    catalogs.load(chosen)
    names = {subscription.name for subscription in chosen}
    some_are_wanted = bool(wanted(chosen, question.ignored))
    verdicts = []
    for queue_map, every in carried.items():
        own = [subscription for subscription in every if subscription.name in names]
        judged = wanted(own, question.ignored)
        is_left_out = own and not judged and some_are_wanted
        if (own or not question.subnames) and not is_left_out:
            timed = QueueVerdict(queue_map, goals[str(queue_map)], measured[queue_map], judged, [])
            verdicts.append(_judged(topology, timed, every, question))
    return Readiness(topology, verdicts)


def _judged(topology: Topology, timed: QueueVerdict, every: list[Subscription], question: Question) -> QueueVerdict:
    queue_map, judged = timed.queue_map, timed.subscriptions
    left_out = {each.name for each in every} - {each.name for each in judged}
    lasting = list(_faults(queue_map, judged, question))
    passing = list(_flow(topology, queue_map, judged, question))
    if not timed.progress.obstacles:  # the want of a heartbeat only explains a lag
        passing = [each for each in passing if each.id != found.NO_HEARTBEAT.id]
    if not question.will_compare:
        passing += _cautions(topology, timed, question.hours, left_out)
    progress = _with_findings(timed.progress, queue_map, lasting, passing)
    return timed._replace(progress=progress, findings=[*lasting, *passing])


def _with_findings(progress: CatchUp, queue_map: QueueMap, lasting: list[Finding], passing: list[Finding]) -> CatchUp:
    obstacles = [
        f"{engine} has {queue} in state {engine.queues[queue].state}."
        for engine, queue in queue_map.ends
        if engine.queues[queue].state != QueueState.ACTIVE
    ]
    obstacles += progress.obstacles
    if errors := [each for each in (*lasting, *passing) if each.rc >= REFUSED]:
        obstacles.append(f"see {some(dict.fromkeys(f'{each.id} for {each.subject}' for each in errors), 3)}.")
    hopeless = progress.hopeless or any(each.rc >= REFUSED for each in lasting)
    return progress._replace(obstacles=obstacles, hopeless=hopeless)


def _faults(queue_map: QueueMap, subscriptions: list[Subscription], question: Question) -> Iterator[Finding]:
    """What no wait would mend."""
    yield from about_definitions(subscriptions, question.ignored)
    if question.will_compare:
        return
    if capture := queue_map.capture:
        yield from losses.about_oversize(capture, [queue_map.sendq], capture.hours_ago(question.hours))
    yield from losses.about_skipped(subscriptions)
    yield from losses.about_replaced(subscriptions)
    yield from losses.about_unreported(subscriptions, question.hours)


def _flow(
    topology: Topology, queue_map: QueueMap, subscriptions: list[Subscription], question: Question
) -> Iterator[Finding]:
    nothing_rests = flow.Resting(topology, [])
    for engine, _ in queue_map.ends:
        yield from (_as_error(each) for each in flow.about_engine(engine, nothing_rests, question.silence))
    for each in flow.about_queue(queue_map, nothing_rests, question.silence):
        if each.id != status.QUEUE_SILENT.id:  # which the lag covers
            yield each
    # OLDEST_TRANS moves on without a table that is stopped, loading or spilling.
    yield from map(_as_error, flow.about_states(subscriptions))
    # An end that answered, but whose subscriptions cannot be read.
    for unknown in dict.fromkeys(each.queue_map for each in subscriptions if each.queue_map.unknown):
        yield from map(_as_error, flow.about_unknown_end(unknown) if unknown != queue_map else ())


def _as_error(each: Finding) -> Finding:
    return each if each.rc >= REFUSED else recoded(each, found.BARS_READY)


def _cautions(topology: Topology, timed: QueueVerdict, hours: int, left_out: set[str]) -> Iterator[Finding]:
    queue_map, subscriptions = timed.queue_map, timed.subscriptions
    if capture := queue_map.capture:
        yield from losses.about_ignored(capture, capture.hours_ago(hours))
    yield from losses.about_pauses(topology, subscriptions, hours)
    if apply := queue_map.apply:
        since = apply.hours_ago(hours)
        yield from losses.about_exceptions(apply, [queue_map.recvq], since, left_out=left_out)
    halves = [subscription.apply for subscription in subscriptions if subscription.apply]
    if masked := [f"{half.name} ({half.ok_sqlstates})" for half in halves if half.ok_sqlstates.strip('" ')]:
        yield finding(msg.MASKED, queue_map.recvq, recvq=queue_map.recvq, names=some(masked))
