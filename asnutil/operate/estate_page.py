"""ASNQSTAT's page: the topology as a tree, each queue with its findings, and the order in which to migrate."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from asnutil.control.engines import Engine
from asnutil.control.findings import Finding
from asnutil.control.findings.flow import queue_name
from asnutil.control.maps import QueueMap
from asnutil.db2.times import duration
from asnutil.messages import DONE, REFUSED, WARNING
from asnutil.messages.status import WILL_SETTLE
from asnutil.operate import queue_levels
from asnutil.operate.overview import Overview
from asnutil.operate.pages import rendered

FINDINGS_SHOWN = 20  # of one queue
_APPLICATIONS = "applications"  # the far end of a publishing queue


class Queue(NamedTuple):
    number: int
    queue_map: QueueMap
    level: str
    next_level: str  # empty if the next start changes nothing
    lag: str
    subscriptions: int | None
    findings: list[Finding]
    mood: str


class Node(NamedTuple):
    """A schema in the tree, with the queues between it and its parent."""

    name: str
    engines: list[str]
    queues: list[Queue]
    children: list["Node"]
    repeated: bool = False  # it is drawn in full elsewhere


def mood(rc: int) -> str:
    return "error" if rc >= REFUSED else "warning" if rc >= WARNING else "fine"


def _ends(queue_map: QueueMap) -> tuple[str, str]:
    return queue_map.source_name, queue_map.target_name or f"{_APPLICATIONS} of {queue_map.sendq}"


def _queues_by_subject(seen: Overview) -> dict[str, list[QueueMap]]:
    """The queues that a finding bears on, by its subject."""
    found = defaultdict(list)
    for queue_map in seen.estate.queue_maps:
        subjects = {str(queue_map)}
        for engine, queue in queue_map.ends:
            subjects |= {str(engine), queue_name(engine, queue)}
        for subject in subjects:
            found[subject].append(queue_map)
    return found


def _sorted_out(seen: Overview) -> tuple[dict[str, list[Finding]], list[Finding]]:
    """The findings of each queue, and those that belong to none."""
    by_subject, health = _queues_by_subject(seen), seen.health
    own: dict[str, list[Finding]] = defaultdict(list)
    others = []
    for each in sorted(seen.findings, key=lambda each: -each.rc):
        if each.id == WILL_SETTLE.id:
            continue  # the table has a column for it
        carrier = health.carriers.get(each) if health else None
        queue_maps = [carrier] if carrier else by_subject.get(each.subject, [])
        for queue_map in queue_maps:
            own[str(queue_map)].append(each)
        if not queue_maps:
            others.append(each)
    return own, others


def _queues(seen: Overview, own: dict[str, list[Finding]]) -> list[Queue]:
    health = seen.health
    counts = Counter(str(subscription.queue_map) for subscription in health.subscriptions) if health else None
    queues = []
    for number, queue_map in enumerate(seen.estate.queue_maps, 1):
        findings, lag = own[str(queue_map)], health.lags.get(queue_map) if health else None
        level, settled = queue_levels.current(queue_map).format, queue_levels.settled(queue_map)
        worst = max((each.rc for each in findings), default=DONE)
        unjudged = not health or bool(seen.failures) or queue_map not in health.queue_maps
        queues.append(
            Queue(
                number=number,
                queue_map=queue_map,
                level=str(level or "unknown"),
                next_level=str(settled.format) if settled and settled.format != level else "",
                lag="" if lag is None else duration(lag),
                subscriptions=None if counts is None else counts[str(queue_map)],
                findings=findings,
                mood="unknown" if unjudged and not worst else mood(worst),
            )
        )
    return queues


class _Forest:
    """Queues join schemas into any graph. A tree has no lines that cross, so a schema met again is only named."""

    def __init__(self, seen: Overview, queues: list[Queue]) -> None:
        self._engines: dict[str, list[str]] = defaultdict(list)
        for engine in seen.estate.engines:
            self._engines[engine.name].append(self._described(seen, engine))
        self._between: dict[str, dict[str, list[Queue]]] = defaultdict(lambda: defaultdict(list))
        for queue in queues:
            source, target = _ends(queue.queue_map)
            self._between[source][target].append(queue)
            if source != target:
                self._between[target][source].append(queue)
        self._sent = Counter(queue.queue_map.source_name for queue in queues)

    @staticmethod
    def _described(seen: Overview, engine: Engine) -> str:
        status = f", {seen.health.statuses[engine]}" if seen.health else ""
        return f"{engine.side.engine} {engine.levels.active}{status}"

    def trees(self) -> Iterator[Node]:
        """Each starts at the schema that sends on most queues."""
        placed: set[str] = set()
        for name in sorted({*self._engines, *self._between}, key=lambda name: (-self._sent[name], name)):
            if name not in placed:
                yield self._tree(name, placed)

    def _tree(self, name: str, placed: set[str]) -> Node:
        root = Node(name, self._engines[name], [], [])
        placed.add(name)
        waiting, done = [root], set()
        while waiting:  # breadth first, which keeps the tree shallow
            parent = waiting.pop(0)
            for other, queues in sorted(self._between[parent.name].items()):
                if other not in done:
                    child = Node(other, self._engines[other], queues, [], repeated=other in placed)
                    parent.children.append(child)
                    if not child.repeated:
                        placed.add(other)
                        waiting.append(child)
            done.add(parent.name)
        return root


def page(seen: Overview, heading: str) -> str:
    own, others = _sorted_out(seen)
    queues = _queues(seen, own)
    codes = [*(each.rc for each in seen.findings), *(failure.rc for failure in seen.failures)]
    return rendered(
        "estate_page.html",
        heading=heading,
        seen=seen,
        overall=mood(max(codes, default=DONE)),
        trees=list(_Forest(seen, queues).trees()),
        queues=queues,
        others=others,
        mood=mood,
        FINDINGS_SHOWN=FINDINGS_SHOWN,
    )
