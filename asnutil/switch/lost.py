"""ASNQCUT LOST: what a target alone can tell once its source is gone."""

from collections.abc import Iterator
from typing import NamedTuple

from asnutil.control import progress
from asnutil.control.engines import QApply
from asnutil.control.findings import Finding, Ignored, finding, flow, losses, remedies, wanted
from asnutil.control.identity import identity
from asnutil.control.letters import QueueState, State
from asnutil.control.maps import QueueMap, Subscription
from asnutil.control.patterns import covered
from asnutil.control.sides import QAPP
from asnutil.control.topology import Topology
from asnutil.db2.database import Record
from asnutil.db2.model import INTEGERS, Counter, Key, dotted
from asnutil.db2.plan import COMMIT, Plan, guard
from asnutil.db2.times import shown
from asnutil.messages import REFUSED
from asnutil.messages import switch as msg
from asnutil.operate.restart_points import position
from asnutil.switch import counter_values, counters
from asnutil.switch.counters import CounterColumn, Restart

_ALL_MONITOR_ROWS = 24 * 366  # hours


class Reached(NamedTuple):
    recvq: str
    whole: bool  # nothing up to the point is known to be missing
    point: str | None  # OLDEST_TRANS
    commit: str | None  # the log position of the last commit up to which all is applied
    waiting: int | None  # messages


class Estimate(NamedTuple):
    restart: Restart
    margin: int  # the values that it skips
    basis: str


class Lost(NamedTuple):
    queues: list[Reached]
    estimates: list[Estimate]
    findings: list[Finding]
    plan: Plan


def assess(topology: Topology, recvq: str | None, ignored: Ignored, margin: int) -> Lost:
    apply = topology.apply()
    queues, findings, tables = [], list(flow.about_engine(apply, flow.Resting(topology, []))), set()
    for queue_map in topology.receiving(recvq, only=QAPP):
        subscriptions = wanted(topology.carried_by(queue_map), ignored)
        tables |= {each.target for each in subscriptions}
        row = progress.pulse(apply, queue_map.recvq).row
        missing = list(_missing(subscriptions))
        queues.append(_reached(queue_map.recvq, row, missing))
        findings += [*missing, *_unapplied(apply, queue_map, row)]
    estimates = []
    for counter, used, basis in _evidence(apply, tables, ignored) if tables else ():
        first = counter_values.first_beyond(counter, used)
        if counter_values.in_range(counter, first) or counter.cycle:
            estimates.append(_estimate(counter, counter_values.wrapped(counter, first), margin, basis))
        else:
            findings.append(counters.exhausted(apply.db, counter, first))
    return Lost(queues, estimates, findings, _plan(apply, [each.restart for each in estimates], margin))


def _reached(recvq: str, row: Record | None, missing: list[Finding]) -> Reached:
    if not row or row["OLDEST_TRANS"] < progress.NEVER:
        return Reached(recvq, False, None, None, row["QDEPTH"] if row else None)
    commit = row.get("OLDEST_COMMIT_LSN")
    whole = all(each.rc < REFUSED for each in missing)
    last = position(bytes(commit)) if commit and any(commit) else None
    return Reached(recvq, whole, shown(row["OLDEST_TRANS"]), last, row["QDEPTH"])


def _missing(subscriptions: list[Subscription]) -> Iterator[Finding]:
    """What OLDEST_TRANS has moved on without. The source is gone, so no repair is offered."""
    for each in subscriptions:
        if each.apply and each.apply.state != State.ACTIVE:
            since = f"has been in state {each.apply.state} since {shown(each.apply.state_time)}"
            yield finding(msg.KNOWN_MISSING, each, cause=f"{each} {since}, so {dotted(each.target)} is behind.")
    for lost in (*losses.about_skipped(subscriptions), *losses.about_unreported(subscriptions, _ALL_MONITOR_ROWS)):
        yield finding(msg.KNOWN_MISSING, lost.subject, cause=lost.cause)


def _unapplied(apply: QApply, queue_map: QueueMap, row: Record | None) -> Iterator[Finding]:
    recvq = queue_map.recvq
    stopped = apply.queues[recvq].state != QueueState.ACTIVE
    if stopped:
        yield finding(msg.UNAPPLIED, recvq, recvq=recvq, why="it is stopped", remedy=remedies.start_queue(apply, recvq))
    elif not row or row["OLDEST_TRANS"] < progress.NEVER:
        why = "Q Apply has reported no transaction since it started"
        yield finding(msg.UNAPPLIED, recvq, recvq=recvq, why=why, remedy="read Q Apply's log.")
    elif row["QDEPTH"]:
        why = f"its depth was {row['QDEPTH']} at {shown(row['MONITOR_TIME'])}"
        yield finding(msg.UNAPPLIED, recvq, recvq=recvq, why=why, remedy="let Q Apply empty it.")


def _evidence(apply: QApply, tables: set[Key], ignored: Ignored) -> Iterator[tuple[Counter, list[int], str]]:
    """Each counter, the values that it has to pass, and where they come from."""
    site = counters.of_site(apply.db, tables, {owner for owner, _ in tables})
    identities, sequences = site.identities, site.sequences
    for table, counter in identities.items():
        if counter.increment:
            yield counter, CounterColumn(apply.db, table, counter.column).extreme(counter), "its column"
    keys = list(_whole_number_keys(apply, tables, identities)) if sequences else []
    extremes: dict[tuple[Key, str, int, int, bool], list[int]] = {}  # many sequences have the same range
    for name, counter in sequences.items():
        if not counter.increment or covered(ignored, name):
            continue
        used = {}
        for place in (place for place in keys if place.table[0] == counter.schema):
            question = (place.table, place.column, counter.minimum, counter.maximum, counter.increment > 0)
            if question not in extremes:
                extremes[question] = place.extreme(counter)
            used.update(dict.fromkeys(extremes[question], dotted(place.table, place.column)))
        yield counter, list(used), f"a guess, by {used[counter_values.furthest(counter, used)]}" if used else "a guess"


def _whole_number_keys(apply: QApply, tables: set[Key], identities: dict[Key, Counter]) -> Iterator[CounterColumn]:
    """Where the values of sequences are likely to be: no catalog says. An index starts with each, so it reads fast."""
    apply.catalog.load(tables)
    for key in sorted(tables):
        table = apply.catalog.table(key)
        leading = {index.columns[0] for index in table.indexes if index.unique} if table else set()
        for column in (table.columns[name] for name in sorted(leading) if table and name in table.columns):
            is_whole = column.type.name in INTEGERS or (column.type.name == "DECIMAL" and not column.type.scale)
            if is_whole and not (key in identities and identities[key].column == column.name):
                yield CounterColumn(apply.db, key, column.name)


def _estimate(counter: Counter, first: int, margin: int, basis: str) -> Estimate:
    """The margin takes at most half of the values that are left."""
    left = (counter_values.last_value(counter) - first) // counter.increment
    skipped = min(margin, left // 2)
    return Estimate(Restart(counter, first + skipped * counter.increment), skipped, basis)


def _plan(apply: QApply, restarts: list[Restart], margin: int) -> Plan:
    db = apply.db
    purpose = f"Restarts the counters of {db.name} beyond what has arrived, with a margin of up to {margin} values."
    steps = [guard(db.server, identity(apply.control)), *counters.steps(db, restarts), COMMIT]
    return Plan(db, purpose, steps if restarts else [])
