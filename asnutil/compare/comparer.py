"""Compares tables range by range. `compare` is the plain way in; `Comparer.events` also tells how it goes.

A key that differs waits in a queue for its recheck, while later ranges and tables are scanned. All that is to be told
waits in the same queue, so that it comes in order.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from itertools import groupby
from typing import NamedTuple

from asnutil.compare import scan
from asnutil.compare.pairs import Pair, batches
from asnutil.compare.patience import Patience
from asnutil.compare.ranges import Range, Ranges, Scope
from asnutil.compare.recheck import Watch, due_now, with_images
from asnutil.compare.requests import Declined, Request, for_subscriptions
from asnutil.compare.results import Began, Compared, Event, Found, Progress
from asnutil.compare.tally import Tally
from asnutil.compare.trial import Trials
from asnutil.compare.workers import Workers
from asnutil.control.findings import Ignored
from asnutil.control.maps import Subscription
from asnutil.control.topology import Topology
from asnutil.db2.database import Database, SqlError
from asnutil.db2.values import Values
from asnutil.messages import AsnError
from asnutil.messages import compare as msg
from asnutil.zos.clock import Clock

FEW_ROWS = 200  # to fetch them costs less than the trial of their checksums
TABLES_AT_ONCE = 50
WATCHED_AT_ONCE = 20_000  # keys
_LONGEST_QUEUE = 2000


class Policy(NamedTuple):
    limit: int = 10_000  # stop a table after so many differences; 0 never stops
    rechecks: int = 1  # 0 says that the tables are still
    wait: float | None = None  # the seconds before each; by default they follow Q Apply's latency
    images: bool = False  # read the rows of each difference, as a repair needs them


def compare(
    topology: Topology,
    subscriptions: Sequence[Subscription],
    connect: Callable[[str], Database],
    clock: Clock,
    policy: Policy | None = None,
    ignored: Ignored = (),
    *,
    overlap: bool = True,
) -> list[Compared]:
    """A result for each subscription, in their order. `connect` and `overlap` are as for Workers."""
    with closing(Workers(connect, overlap=overlap)) as workers:
        comparer = Comparer(workers, clock, policy or Policy())
        events = comparer.events(for_subscriptions(topology, subscriptions, ignored))
        return [event for event in events if isinstance(event, Compared)]


class _Entry(NamedTuple):
    result: Compared
    content: Event | Watch


class Comparer:
    def __init__(self, workers: Workers, clock: Clock, policy: Policy) -> None:
        self._workers, self._clock, self._policy = workers, clock, policy
        self._queue: deque[_Entry] = deque()
        self._notes: list[Event] = []
        self._trials = Trials()
        self._strays: set[Values] = set()  # of the pair at the head of the queue
        self.patience = Patience(clock, policy.rechecks, policy.wait, self._notes.append)

    def pair(self, request: Request | Declined) -> Pair:
        if isinstance(request, Declined):
            raise AsnError(request.reason)
        return Pair(request, self._workers.source(request.source.server), self._workers.target(request.target.server))

    def events(self, requests: Iterable[Request | Declined], scopes: Mapping[str, Scope] = {}) -> Iterator[Event]:
        """An error ends only its own pair. `scopes` limits the rows of those that it names."""
        for some in batches(requests, TABLES_AT_ONCE):
            results = [self._open(request, scopes.get(request.name, Scope())) for request in some]
            equal = self._small_and_equal(results)
            for result in results:
                if result.pair in equal:
                    result.source_rows = result.target_rows = equal[result.pair]
                    self._queue.append(_Entry(result, Began(result.pair, result.scope, result.source_rows)))
                elif result.pair:
                    with _failing(result):
                        yield from self._compare(result, result.pair)
                self._queue.append(_Entry(result, result))
                yield from self._release(wait=len(self._queue) > _LONGEST_QUEUE)
        yield from self._release(wait=True)

    def still_different(self, keys: Mapping[Pair, Iterable[Values]]) -> dict[Pair, list[Values]]:
        """Those of these keys that differ now and after the rechecks."""
        now = self._clock.seconds()
        watches = {pair: Watch(pair, dict.fromkeys(its, ()), self.patience, now) for pair, its in keys.items()}
        while due := due_now(watches.values(), self.patience, wait=True):
            for watch in due:
                watch.look()
        return {pair: list(watch.suspects) for pair, watch in watches.items()}

    # Scanning

    def _open(self, request: Request | Declined, scope: Scope) -> Compared:
        result = Compared(request, scope)
        with _failing(result):
            result.pair = self.pair(request)
        return result

    def _small_and_equal(self, results: list[Compared]) -> dict[Pair, int]:
        whole = [result.pair for result in results if result.pair and result.scope == Scope()]
        plain = [pair for pair in whole if pair.request.subscription and not _has_lobs(pair)]
        equal = {}
        for _, same in groupby(sorted(plain, key=_servers), _servers) if len(plain) > 1 else ():
            if trusted := [pair for pair in same if not self._trials.choose_hash(pair)]:
                equal.update(scan.small_and_equal(trusted))
        for pair in equal:
            pair.by_checksums = True
        return equal

    def _compare(self, result: Compared, pair: Pair) -> Iterator[Event]:
        began = self._clock.seconds()
        ranges = Ranges(pair, result.scope)
        result.source_rows, result.target_rows = ranges.source_rows, ranges.target_rows
        self._queue.append(_Entry(result, Began(pair, result.scope, ranges.rows)))
        pair.seems_equal = ranges.source_rows == ranges.target_rows
        has_few = ranges.rows <= FEW_ROWS and not _has_lobs(pair)
        if not has_few:
            self._try_checksums(result, pair)
        parts = ranges.for_one_job()
        if ranges.unlike_order:
            self._queue.append(_Entry(result, msg.UNLIKE_ORDER(pair=pair.name)))
        done = 0
        for part in parts:
            yield from self._release(wait=False)
            if _is_over(result):
                return
            tally = (self._few if has_few else self._scan)(result, pair, ranges, part)
            result.substituted += tally.substituted
            with closing(tally):
                yield from self._watch(result, pair, tally)
            done += part.rows
            if part is not parts[-1]:
                progress = Progress(pair, done, ranges.rows, self._clock.seconds() - began, part.span.high)
                self._queue.append(_Entry(result, progress))

    def _try_checksums(self, result: Compared, pair: Pair) -> None:
        reason = self._trials.choose_hash(pair)
        pair.by_checksums = not reason
        if reason:
            self._queue.append(_Entry(result, msg.STREAMING(pair=pair.name, reason=reason)))

    def _few(self, result: Compared, pair: Pair, ranges: Ranges, part: Range) -> Tally:
        tally = Tally(pair, scan.everything(pair, ranges, part), pair.by_checksums)
        if not tally.substituted:
            return tally
        tally.close()  # only the servers can tell whether such rows are equal
        self._try_checksums(result, pair)
        return Tally(pair, scan.everything(pair, ranges, part), pair.by_checksums)

    def _scan(self, result: Compared, pair: Pair, ranges: Ranges, part: Range) -> Tally:
        conditions = scan.everything(pair, ranges, part)
        if pair.by_checksums:
            try:
                # Most tables are equal. One that is not, or that is changing, seldom is so in only one range.
                pair.seems_equal = pair.seems_equal and scan.is_equal(pair, ranges, part)
                conditions = scan.nothing(pair) if pair.seems_equal else scan.unequal(pair, ranges, part)
            except SqlError as error:
                reason = f"their query gave SQLCODE {error.sqlcode}, {error.text.rstrip('.')}"
                self._queue.append(_Entry(result, msg.STREAMING(pair=pair.name, reason=reason)))
                pair.by_checksums = False
        return Tally(pair, conditions, pair.by_checksums)

    # Waiting

    def _watch(self, result: Compared, pair: Pair, tally: Tally) -> Iterator[Event]:
        read_at, limit = self._clock.seconds(), self._policy.limit
        for suspects in batches(tally.suspects(), min(WATCHED_AT_ONCE, limit + 1) if limit else WATCHED_AT_ONCE):
            watch = Watch(pair, dict(suspects), self.patience, read_at + self.patience.seconds(pair), tally.reading)
            del suspects
            if not self._policy.rechecks and _is_conclusive(pair, result.scope):
                watch.due = None
            self._queue.append(_Entry(result, watch))
            held = [(its, len(each.suspects)) for its, each in self._watches()]
            may_pass_limit = 0 < limit < result.differences + sum(count for its, count in held if its is result)
            yield from self._release(wait=may_pass_limit or sum(count for _, count in held) >= WATCHED_AT_ONCE)
            if _is_over(result):
                return

    def _watches(self) -> list[tuple[Compared, Watch]]:
        return [(result, content) for result, content in self._queue if isinstance(content, Watch)]

    def _release(self, *, wait: bool) -> Iterator[Event]:
        """Take the looks that are due, and give what is then ready. With `wait`, go on until the queue is empty."""
        self._look(wait=False)
        while self._queue:
            result, content = self._queue[0]
            if isinstance(content, Watch) and content.due is not None and not _is_over(result):
                if not wait:
                    return
                self._look(wait=True)
                continue
            self._queue.popleft()
            events = list(self._told(result, content))
            yield from [*self._notes, *events]
            self._notes.clear()

    def _look(self, *, wait: bool) -> None:
        results = {watch: result for result, watch in self._watches() if not _is_over(result)}
        for watch in due_now(results, self.patience, wait=wait):
            with _failing(results[watch]):
                watch.look()

    def _told(self, result: Compared, content: Event | Watch) -> Iterator[Event]:
        if isinstance(content, Compared):
            self._strays.clear()
            result.far_behind = bool(result.pair and result.differences and self.patience.is_far_behind(result.pair))
            yield result
        elif not isinstance(content, Watch | Progress):
            yield content
        elif _is_over(result):
            return
        elif isinstance(content, Progress):
            yield content._replace(differences=result.differences)
        else:
            with _failing(result):
                yield self._found(result, content)

    def _found(self, result: Compared, watch: Watch) -> Found:
        result.cleared += watch.cleared
        found = []
        for difference in watch.differences():
            # Where collations disagree, a key is in one range at the source and in another at the target.
            if difference.key in self._strays:
                continue
            if difference.key in watch.moved:
                self._strays.add(difference.key)
            if 0 < self._policy.limit <= result.differences:
                result.truncated = True
                break
            result.add(difference)
            found.append(difference)
        return Found(watch.pair, result.scope, with_images(watch.pair, found) if self._policy.images else found)


@contextmanager
def _failing(result: Compared) -> Iterator[None]:
    try:
        yield
    except AsnError as error:
        result.errors = result.errors or error.messages


def _is_over(result: Compared) -> bool:
    return result.truncated or bool(result.errors)


def _is_conclusive(pair: Pair, scope: Scope) -> bool:
    """Whether a scan sees all the committed rows of a key, on both sides."""
    return pair.has_one_order and not scope.window and not any(side.query.uncommitted for side in pair.operands)


def _has_lobs(pair: Pair) -> bool:
    return any(operand.has_lobs for operand in pair.operands)


def _servers(pair: Pair) -> tuple[str, str]:
    return pair.source.db.name, pair.target.db.name
