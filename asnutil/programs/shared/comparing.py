"""What ASNTDIFF and ASNTREP share: the tables that their parameters name, and the report of how a comparison goes."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager

from asnutil.batch.job import Job
from asnutil.batch.keywords import OPTIONAL_DB, SCHEMA
from asnutil.batch.log import Log
from asnutil.compare.comparer import FEW_ROWS, Comparer, Policy
from asnutil.compare.pairs import Pair, digest
from asnutil.compare.ranges import FIRST_RANGE, Scope, as_typed
from asnutil.compare.requests import Declined, QuerySide, Request, for_subscriptions
from asnutil.compare.results import Began, Compared, Found, Progress
from asnutil.compare.workers import Worker, Workers
from asnutil.control.engines import QCapture
from asnutil.control.findings import wanted
from asnutil.control.maps import Subscription
from asnutil.control.model import CaptureHalf
from asnutil.control.patterns import pick
from asnutil.control.rows import CAPTURE_HALVES, names_where
from asnutil.control.topology import Address, Topology
from asnutil.messages import AsnError, Message, some
from asnutil.messages import compare as msg
from asnutil.messages.control import NO_TABLES
from asnutil.messages.status import NO_ENGINE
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
)
from asnutil.programs.shared.findings import say_findings
from asnutil.programs.shared.picking import IGNORE, PEERS, SUBNAME
from asnutil.zos.parm import parameter


class Comparison:
    """The requests that a job's parameters make, and their comparison."""

    def __init__(self, job: Job, workers: Workers, log: Log, *, images: bool) -> None:
        self._job, self._log, self.workers, given = job, log, workers, job.parameters
        if ignored := [keyword.name for keyword in IGNORED if keyword in given]:
            job.report.say(msg.NO_EFFECT(keywords=some(ignored)))
        self.source = workers.source(given.get(SOURCE_SERVER) or given[OPTIONAL_DB])
        self.requests: Sequence[Request | Declined]
        if SOURCE_SELECT in given:
            target = QuerySide(given[TARGET_SERVER], given[TARGET_SELECT])
            self.topology = Topology(self._connect, Address(target.server, given[SCHEMA]))  # read only if it is asked
            self.requests = [Request("QUERY", QuerySide(self.source.name, given[SOURCE_SELECT]), target)]
        else:
            self.topology, picked = self._picked()
            self.requests = for_subscriptions(self.topology, self._resumed(picked), given.get(IGNORE) or ())
        scope = _scope(job)
        self.scopes = {request.name: scope._replace(start=None) for request in self.requests}
        self.scopes[self.requests[0].name] = scope
        rechecks = given[RETRY_COMPARE] if given[LIVE] else 0
        self.comparer = Comparer(
            workers, job.site.clock, Policy(given[MAXDIFF], rechecks, given.get(RETRY_WAIT), images)
        )

    # Picking subscriptions

    def _connect(self, name: str) -> Worker:
        return self.source if name == self.source.name else self.workers.target(name)

    def _picked(self) -> tuple[Topology, list[Subscription]]:
        given, home = self._job.parameters, Address(self.source.name, self._job.parameters[SCHEMA])
        topology = Topology(self._connect, home, given.get(PEERS) or ())
        capture = _capture(topology)
        names = self._names(capture)
        if PEERS not in given and (peers := _peers(capture, names, given.get(TARGET_SERVER))):
            topology = Topology(self._connect, home, peers)
            capture = topology.capture()
        if WHERE in given or SUBNAME in given:
            found = [topology.subscription(capture, capture.halves[name]) for name in names if name in capture.halves]
        else:  # also those of which only Q Apply knows
            found = topology.subscriptions(capture)
        picked = self._wanted(found)
        if not picked:
            condition = given.get(WHERE) or "the parameters"
            raise msg.NONE_PICKED.error(schema=home.schema, db=home.database, condition=condition)
        return topology, picked

    def _wanted(self, found: list[Subscription]) -> list[Subscription]:
        report = self._job.report
        if published := [each.name for each in found if each.queue_map.publishes]:
            report.say(msg.PUBLICATIONS(names=some(published)))
        replicated = [each for each in found if not each.queue_map.publishes]
        picked = wanted(replicated, self._job.parameters.get(IGNORE) or ())
        if left_out := {each.name for each in replicated} - {each.name for each in picked}:
            report.say(msg.IGNORED_TABLES(names=some(sorted(left_out))))
        return picked

    def _names(self, capture: QCapture) -> list[str]:
        given = self._job.parameters
        names = names_where(capture.control, given[WHERE]) if WHERE in given else list(capture.halves)
        if SUBNAME not in given:
            return names
        picked = pick(given[SUBNAME], names)
        if picked.unmatched:
            condition = f"SUBNAME={','.join(picked.unmatched)}"
            raise msg.NONE_PICKED.error(schema=capture.schema, db=capture.db.name, condition=condition)
        return sorted(picked.names)

    def _resumed(self, picked: list[Subscription]) -> list[Subscription]:
        given, names = self._job.parameters, [each.name for each in picked]
        if first := given.get(FROMSUB):
            if first not in names:
                raise msg.SEVERAL.error(what=some(names), why=f"FROMSUB= is {first}")
            picked = picked[names.index(first) :]
        if len(picked) > 1 and (KEYTO in given or SPLIT in given or (KEYFROM in given and not first)):
            raise msg.SEVERAL.error(what=f"{len(picked)} subscriptions", why="a range of keys takes one")
        return picked

    # Comparing

    def compare(self, requests: Sequence[Request | Declined], *, resumable: bool) -> Iterator[Began | Found | Compared]:
        """Reports all but the verdicts. The caller has kept each difference before a progress line vouches for it."""
        report, introduced = self._job.report, None
        for event in self.comparer.events(requests, self.scopes):
            if isinstance(event, Message):
                report.say(event)
            elif isinstance(event, Progress):
                report.say(self._progress(event, resumable))
                self._log.flush()
            else:
                # Of many small tables, only those that are not equal are worth a line.
                if isinstance(event, Began) and (len(self.requests) == 1 or event.rows > FIRST_RANGE):
                    introduced = self.introduce(event.pair)
                    if event.rows > FEW_ROWS:  # on z/OS, a write to the log takes longer than a small table
                        self._log.flush()
                elif isinstance(event, Compared):
                    if event.pair and event.pair is not introduced and not event.equal:
                        self.introduce(event.pair)
                    self._caveats(event)
                yield event

    def introduce(self, pair: Pair) -> Pair:
        source, target = (f"{operand.table or 'a query'} on {operand.db.name}" for operand in pair.operands)
        scope = str(self.scopes[pair.name])
        only = scope and f"; only {scope}"
        key = some(pair.key_names)
        self._job.report.say(msg.COMPARING(pair=pair.name, source=source, target=target, key=key, scope=only))
        return pair

    def _caveats(self, result: Compared) -> None:
        report, name = self._job.report, result.name
        if result.pair and result.pair.request.left_out:
            report.say(msg.LEFT_OUT(pair=name, columns=some(result.pair.request.left_out)))
        if result.pair and result.pair.request.ignored:
            report.say(msg.IGNORED_COLUMNS(pair=name, columns=some(result.pair.request.ignored)))
        report.say(*result.errors)
        if result.saw_nothing and not result.errors:
            report.say(msg.NO_ROWS(pair=name, scope=result.scope))
        if result.cleared:
            report.say(msg.IN_FLIGHT(pair=name, count=result.cleared))
        if result.substituted:
            report.say(msg.SUBSTITUTED(pair=name, count=result.substituted))
        if result.truncated:
            report.say(msg.CUT_SHORT(pair=name, limit=self._job.parameters[MAXDIFF]))

    def say_findings(self) -> None:
        requests = (request for request in self.requests if isinstance(request, Request))
        say_findings(self._job.report, (finding for request in requests for finding in request.findings))

    def _progress(self, progress: Progress, resumable: bool) -> Message:
        pair = progress.pair
        rate = progress.done / max(progress.seconds, 0.001)
        minutes, seconds = divmod(round((progress.rows - progress.done) / rate), 60)
        resume = [parameter(FROMSUB.name, pair.name)] if len(self.requests) > 1 else []
        resume.append(parameter(KEYFROM.name, as_typed(pair, progress.resume)))
        return msg.PROGRESS(
            pair=pair.name,
            done=progress.done,
            rows=progress.rows,
            rate=rate,
            left=f"{minutes // 60}:{minutes % 60:02}:{seconds:02}",
            differences=progress.differences,
            resume=f" Resume with {' '.join(resume)}" if resumable else "",
        )


@contextmanager
def open_comparison(job: Job, log: Log, *, images: bool) -> Iterator[Comparison]:
    with closing(Workers(job.connect, overlap=not job.site.sandbox)) as workers:
        yield Comparison(job, workers, log, images=images)


def _capture(topology: Topology) -> QCapture:
    try:
        return topology.capture()
    except AsnError as error:
        if error.messages[0].id != NO_ENGINE.id:
            raise
        database, schema = topology.address
        raise AsnError(NO_TABLES(db=database, schema=schema, table=CAPTURE_HALVES.table), *error.messages) from None


def _peers(capture: QCapture, names: Sequence[str], server: str | None) -> list[Address]:
    """The Q Applies of these subscriptions, if TARGET_SERVER= or their own rows overrule what their queues say."""

    def addresses(half: CaptureHalf) -> tuple[Address, Address]:
        end = capture.queues[half.sendq].other_end
        database = server or (half.target_alias or half.target_server).upper() or end.database
        return Address(database, half.apply_schema or end.schema or "ASN"), Address(end.database, end.schema or "ASN")

    halves = (capture.halves[name] for name in names if name in capture.halves)
    sent = [half for half in halves if half.sendq in capture.queues and not capture.queues[half.sendq].publishes]
    found = dict.fromkeys(map(addresses, sent))
    overruled = any(own != of_queue for own, of_queue in found)
    return [own for own, _ in found if own.database] if overruled else []


def _scope(job: Job) -> Scope:
    given = job.parameters
    return Scope(given.get(KEYFROM), given.get(KEYTO), given.get(RANGECOL))


def output_name(job: Job) -> list[str]:
    """Jobs that share a table between them by range must not share their outputs."""
    given = job.parameters
    by_query = SOURCE_SELECT in given
    place = [given[SOURCE_SERVER], given[TARGET_SERVER]] if by_query else [given[OPTIONAL_DB], given[SCHEMA]]
    scope = str(_scope(job))
    return [*place, job.report.program, *([f"R{digest(scope).hex()[:7].upper()}"] if scope else [])]
