"""Takes the tables that ASNTDIFF's or ASNTREP's parameters name through their comparison."""

from collections.abc import Callable, Generator, Iterable
from contextlib import ExitStack, closing
from time import monotonic
from typing import TypeVar

from asnutil.batch.job import Job
from asnutil.batch.keywords import OPTIONAL_DB, SCHEMA
from asnutil.batch.outputs import Outputs
from asnutil.compare.comparison import Comparison, Difference, Patience, Progress
from asnutil.compare.links import Link
from asnutil.compare.pairs import Pair, Request, digest
from asnutil.compare.ranges import Scope
from asnutil.compare.subscriptions import Subscriptions, latencies
from asnutil.compare.turns import Pause, Task, finish
from asnutil.messages import AsnError, Message, some
from asnutil.messages import compare as msg
from asnutil.programs.shared.compare_keywords import (
    FROMSUB,
    IGNORED,
    KEYFROM,
    KEYTO,
    LIVE,
    MAXDIFF,
    RANGECOL,
    RETRY_COMPARE,
    RETRY_WAIT,
    SOURCE_SELECT,
    SOURCE_SERVER,
    SPLIT,
    TARGET_SELECT,
    TARGET_SERVER,
    WHERE,
    parameter,
)

T = TypeVar("T")

_PER_COMMIT = 1000
_SHORTEST_WAIT, _LONGEST_WAIT = 1, 120
_LATENCY_LASTS = 60  # seconds, as Q Apply's usual monitor interval


class Work:
    """The pairs that a job's parameters name, and their comparison."""

    def __init__(self, job: Job, links: ExitStack, log: Outputs) -> None:
        self._job, self._links, self._log, given = job, links, log, job.parameters
        self._targets: dict[str, Link] = {}
        self._latencies: dict[tuple[str, str], tuple[float, dict[str, float]]] = {}
        self._waits: dict[tuple[str, ...], float] = {}
        self._flushed = monotonic()
        if ignored := [keyword.name for keyword in IGNORED if keyword in given]:
            job.report.say(msg.NO_EFFECT(keywords=some(ignored)))
        self.source = self._link(given.get(SOURCE_SERVER) or given[OPTIONAL_DB])
        self.request: Callable[[str], Request]
        if WHERE not in given:
            self.names = ["QUERY"]
            self.request = lambda name: Request(name, given[TARGET_SERVER], given[SOURCE_SELECT], given[TARGET_SELECT])
            return
        picked = Subscriptions(self.source, given[SCHEMA], given[WHERE], self.target, given.get(TARGET_SERVER))
        self.names, self.request = sorted(picked.picked), picked.request
        if picked.publications:
            job.report.say(msg.PUBLICATIONS(names=some(picked.publications)))
        if first := given.get(FROMSUB):
            if first not in self.names:
                raise msg.SEVERAL.error(what=some(self.names), why=f"FROMSUB= is {first}")
            self.names = self.names[self.names.index(first) :]
        if len(self.names) > 1 and (KEYTO in given or SPLIT in given or (KEYFROM in given and not first)):
            raise msg.SEVERAL.error(what=f"{len(self.names)} subscriptions", why="a range of keys takes one")

    def _link(self, name: str) -> Link:
        # A sandbox's SQL functions are Python's, so there two threads would only hinder each other.
        link = Link(lambda: self._job.connect(name), overlap=not self._job.site.sandbox)
        return self._links.enter_context(closing(link))

    def target(self, name: str) -> Link:
        if name not in self._targets:
            self._targets[name] = self._link(name)
        return self._targets[name]

    def scope(self, pair: Pair) -> Scope:
        given = self._job.parameters
        return Scope(given.get(KEYFROM) if pair.name == self.names[0] else None, given.get(KEYTO), given.get(RANGECOL))

    def each(self, things: Iterable[T], task: Callable[[T], Task[None]]) -> None:
        """Tasks share their waits. One gives None to wait until those before it are done."""

        def attempt(thing: T) -> Task[None]:
            with self._job.report.attempt():
                yield from task(thing)

        finish(map(attempt, things))

    def _say(self, message: Message) -> None:
        self._job.report.say(message)
        self._flush()

    def _flush(self) -> None:
        self._log.log.flush()
        self._flushed = monotonic()

    def pair(self, name: str) -> Pair:
        request, report = self.request(name), self._job.report
        pair = Pair(request, self.source, self.target(request.target_server))
        source, target = (f"{side.table or 'a query'} on {side.db.name}" for side in pair.sides)
        key, scope = some(pair.source.names[n] for n in pair.key), str(self.scope(pair))
        report.say(msg.COMPARING(pair=name, source=source, target=target, key=key, scope=scope and f"; only {scope}"))
        if request.left_out:
            report.say(msg.LEFT_OUT(pair=name, columns=some(request.left_out)))
        if monotonic() > self._flushed + 1:  # on z/OS, a write to the log takes longer than a small table
            self._flush()
        return pair

    def patience(self, pair: Pair) -> Patience:
        given = self._job.parameters
        wait = (lambda: given[RETRY_WAIT]) if RETRY_WAIT in given else lambda: self._wait(pair)
        return Patience(given[RETRY_COMPARE] * given[LIVE], wait)

    def is_far_behind(self, pair: Pair) -> bool:
        """Whether changes take longer to arrive than a recheck waits by default."""
        given = self._job.parameters
        return given[LIVE] and RETRY_WAIT not in given and self._latency(pair) > _LONGEST_WAIT

    def _wait(self, pair: Pair) -> float:
        """Twice the latency, because Q Apply reports a mean."""
        latency, queue = self._latency(pair), (pair.target.db.name, *(pair.request.queue or ()))
        wait = min(max(_SHORTEST_WAIT, 2 * latency), _LONGEST_WAIT)
        if wait > self._waits.get(queue, _SHORTEST_WAIT):
            self._waits[queue] = wait
            self._say(msg.LAGGING(queue=queue[-1], db=queue[0], latency=latency, wait=wait))
        return wait

    def _latency(self, pair: Pair) -> float:
        if not pair.request.queue:
            return 0
        db, (schema, queue) = pair.target.db, pair.request.queue
        until, found = self._latencies.get((db.name, schema), (0, {}))
        if until <= monotonic():
            try:
                found = latencies(db, schema)
            except AsnError as error:
                if not until:
                    self._say(msg.NO_LATENCY(reason=error.messages[0].text))
            self._latencies[db.name, schema] = monotonic() + _LATENCY_LASTS, found
        return found.get(queue, 0)

    def compare(
        self, pair: Pair, keep: Callable[[list[Difference]], None], *, resumable: bool
    ) -> Generator[Pause | None, None, Comparison]:
        """`keep` has every difference before a progress line says that its range is done."""
        report, limit = self._job.report, self._job.parameters[MAXDIFF]
        comparison, found = Comparison(pair, self.scope(pair), self.patience(pair), limit, self._say), []
        if not comparison.is_small:
            self._flush()
        for event in comparison.run():
            yield event if isinstance(event, Pause) else None  # a progress line vouches for the earlier pairs too
            if isinstance(event, Difference):
                found.append(event)
            if found and (len(found) == _PER_COMMIT or isinstance(event, Progress)):
                keep(found)
                found = []
            if isinstance(event, Progress):
                self._say(self._progress(pair, comparison, event, resumable))
        yield None
        keep(found)
        if (scope := str(self.scope(pair))) and not comparison.counts.total():
            report.say(msg.NO_ROWS(pair=pair.name, scope=scope))
        if comparison.cleared:
            report.say(msg.IN_FLIGHT(pair=pair.name, count=comparison.cleared))
        if comparison.substituted:
            report.say(msg.SUBSTITUTED(pair=pair.name, count=comparison.substituted))
        if comparison.truncated:
            report.say(msg.CUT_SHORT(pair=pair.name, limit=limit))
        return comparison

    def _progress(self, pair: Pair, comparison: Comparison, progress: Progress, resumable: bool) -> Message:
        rate = progress.done / progress.seconds
        minutes, seconds = divmod(round((progress.rows - progress.done) / rate), 60)
        sub = parameter(FROMSUB, pair.name) + " " if len(self.names) > 1 else ""
        return msg.PROGRESS(
            pair=pair.name,
            done=progress.done,
            rows=progress.rows,
            rate=rate,
            left=f"{minutes // 60}:{minutes % 60:02}:{seconds:02}",
            differences=comparison.differences,
            resume=f" Resume with {sub}{parameter(KEYFROM, progress.resume)}" if resumable else "",
        )


def output_name(job: Job) -> list[str]:
    """Jobs that share a table between them by range must not share their outputs."""
    given = job.parameters
    place = [given[OPTIONAL_DB], given[SCHEMA]] if WHERE in given else [given[SOURCE_SERVER], given[TARGET_SERVER]]
    scope = str(Scope(given.get(KEYFROM), given.get(KEYTO), given.get(RANGECOL)))
    return [*place, job.report.program, *([f"R{digest(scope).hex()[:7].upper()}"] if scope else [])]
