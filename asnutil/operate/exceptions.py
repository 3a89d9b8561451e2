"""Q Apply's exceptions: in groups, with what they mean, and the plan that clears those which no longer matter."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from itertools import groupby
from typing import NamedTuple

from asnutil.compare.comparer import Policy, compare
from asnutil.compare.results import Agreement, Compared
from asnutil.control.engines import QApply
from asnutil.control.findings import Ignored
from asnutil.control.findings.losses import EXCEPTIONS
from asnutil.control.identity import identity
from asnutil.control.patterns import pick
from asnutil.control.topology import Topology
from asnutil.db2.database import Database, Record, stream
from asnutil.db2.model import dotted
from asnutil.db2.plan import COMMIT, Plan, Step, count_is, guard
from asnutil.db2.sql import equals, identifiers, literal, select_if, where_clause
from asnutil.db2.times import sql_time
from asnutil.db2.values import clob_constant
from asnutil.messages import AsnError, nearest
from asnutil.messages import exceptions as msg
from asnutil.zos.clock import Clock

MOST_CLEARED = 100_000  # rows in one job, which its undo script must hold
_BY_REASON = {
    "NOTFOUND": "The target had no row to update or delete: it was deleted there, or never arrived.",
    "DUPLICATE": "The target already had a row with that key: it was written there, or sent twice.",
    "CHECKFAILED": "The target's row had other values than the source's had before the change.",
    "LOBXMLTOOBIG": "A LOB or XML value did not fit a message, and the row was applied without it.",
    "OKSQLSTATE": "Db2 refused the change with an SQLSTATE that the subscription is set to pass over.",
    "SQLERROR": "Db2 refused the change.",
}
_BY_SQLCODE = {
    -204: "The target table was not there.",
    -206: "The target table lacked a column.",
    -302: "A value did not fit its target column.",
    -404: "A value was too long for its target column.",
    -407: "A null came for a NOT NULL column.",
    -433: "A value was too long for its target column.",
    -530: "The row's parent was missing at the target.",
    -531: "The target had children of the key that was changed.",
    -532: "The target had children of the row that was deleted.",
    -545: "A check constraint of the target refused the row.",
    -551: "Q Apply lacked a privilege on the target.",
    -798: "A target column is GENERATED ALWAYS.",
    -803: "Another row of the target had the same value in a unique index.",
    -904: "The target was not available.",
    -911: "Q Apply met a deadlock or a timeout each time that it tried.",
    -913: "Q Apply met a deadlock or a timeout each time that it tried.",
}


class Period(NamedTuple):
    """In the Q Apply server's local time."""

    start: datetime | None = None
    end: datetime | None = None

    @property
    def conditions(self) -> list[str]:
        bounds = ((">=", self.start), ("<=", self.end))
        return [f"EXCEPTION_TIME {sign} {sql_time(time)}" for sign, time in bounds if time]


class Group(NamedTuple):
    subname: str
    recvq: str
    reason: str
    sqlcode: int | None
    job: str  # who made the change at the source, as far as Q Capture tells
    rows: int
    applied: int  # of them, those that Q Apply forced in
    first: str
    last: str

    @property
    def subscription(self) -> tuple[str, str]:
        """As QApply.halves knows it."""
        return self.subname, self.recvq

    @property
    def meaning(self) -> str:
        by_code = _BY_SQLCODE.get(self.sqlcode or 0) if self.reason in ("SQLERROR", "OKSQLSTATE") else None
        return by_code or _BY_REASON.get(self.reason, "asnutil does not know this reason.")


class Review(NamedTuple):
    """Groups of exceptions, and how their tables compare now."""

    engine: QApply
    groups: list[Group]
    compared: Mapping[tuple[str, str], Compared]  # by subscription, without those that are gone

    @property
    def subscriptions(self) -> list[tuple[str, str]]:
        return list(dict.fromkeys(group.subscription for group in self.groups))

    @property
    def settled(self) -> list[Group]:
        """Those whose tables are equal."""
        return [group for group in self.groups if self.agreement(group) == Agreement.EQUAL]

    @property
    def not_compared(self) -> list[str]:
        return [subname for subname, recvq in self.subscriptions if (subname, recvq) not in self.compared]

    def agreement(self, group: Group) -> Agreement | None:
        result = self.compared.get(group.subscription)
        return result.agreement if result else None

    def table(self, subscription: tuple[str, str]) -> str | None:
        half = self.engine.halves.get(subscription)
        return dotted(half.target) if half else None


def groups(engine: QApply, period: Period) -> list[Group]:
    """In one query, by subscription, and then the largest first."""
    sources = [name for name in ("AUTHTOKEN", "PLANNAME", "AUTHID") if engine.control.has(EXCEPTIONS, name)]
    grouped = ", ".join(["SUBNAME", "RECVQ", "REASON", "SQLCODE", *sources])
    counts = "COUNT(*) AS N, SUM(CASE WHEN IS_APPLIED = 'Y' THEN 1 ELSE 0 END) AS APPLIED"
    times = "MIN(EXCEPTION_TIME) AS EARLIEST, MAX(EXCEPTION_TIME) AS LATEST"
    found = [
        Group(
            subname=row["SUBNAME"],
            recvq=row["RECVQ"],
            reason=row["REASON"],
            sqlcode=row["SQLCODE"],
            job=" ".join(filter(None, (row[name] for name in sources))),
            rows=row["N"],
            applied=row["APPLIED"],
            first=row["EARLIEST"],
            last=row["LATEST"],
        )
        for row in engine.rows(
            EXCEPTIONS, f"{grouped}, {counts}, {times}", *period.conditions, rest=f"GROUP BY {grouped}"
        )
    ]
    return sorted(found, key=lambda group: (group.subscription, -group.rows, group.last))


def named(engine: QApply, found: list[Group], patterns: Sequence[str]) -> list[Group]:
    """Those that SUBNAME= picks. Exceptions outlive their subscription, so it can name one that is gone."""
    if not patterns:
        return found
    known = {group.subname for group in found} | {half.name for half in engine.halves.values()}
    names, unmatched = pick(patterns, known)
    if unmatched:
        raise AsnError(*(msg.NO_SUCH(engine=engine, subname=name, hint=nearest(name, known)) for name in unmatched))
    chosen = set(names)
    return [group for group in found if group.subname in chosen]


def with_comparison(
    review: Review,
    topology: Topology,
    connect: Callable[[str], Database],
    clock: Clock,
    ignored: Ignored,
    *,
    overlap: bool,
) -> Review:
    """Compares each table up to its first difference."""
    engine = review.engine
    defined = [key for key in review.subscriptions if key in engine.halves]
    subscriptions = [topology.subscription(engine, engine.halves[key]) for key in defined]
    results = compare(topology, subscriptions, connect, clock, Policy(limit=1), ignored, overlap=overlap)
    return review._replace(compared=dict(zip(defined, results, strict=True)))


def last_text(engine: QApply, group: Group) -> str:
    """Of its newest exception. It is business data, and is only ever shown."""
    its = (*_of(group.subscription), equals("REASON", group.reason), equals("EXCEPTION_TIME", group.last))
    found = engine.rows(EXCEPTIONS, "TEXT", *its, rest="FETCH FIRST 1 ROW ONLY")
    return found[0]["TEXT"] if found else ""


def _of(subscription: tuple[str, str]) -> list[str]:
    subname, recvq = subscription
    return [equals("SUBNAME", subname), equals("RECVQ", recvq)]


def clearing(engine: QApply, settled: Sequence[Group], period: Period) -> Plan:
    """The groups must have been read before their tables were compared: a later exception stays."""
    if not settled:
        return Plan(engine.db, "There is no exception to clear.", [])
    table, here = engine.control.name(EXCEPTIONS), identity(engine.control)
    deletes: list[Step] = []
    inserts: list[Step] = []
    for subscription, rows in _rows(engine, settled, period).items():
        its = [*_of(subscription), *period.conditions, f"EXCEPTION_TIME <= {literal(rows[-1]['EXCEPTION_TIME'])}"]
        # No row goes that the undo script lacks.
        where = where_clause(*its, *here, count_is(table, len(rows), *its))
        subname, _ = subscription
        subject = f"{len(rows)} of {subname}"
        deletes.append(Step(f"DELETE FROM {table}\n{where}", "clear exceptions", subject, must_change=True))
        inserts += _putting_back(table, rows, here)
    first = guard(engine.db.server, here)
    purpose = f"Removes exceptions of {engine} whose tables were found equal."
    return Plan(engine.db, purpose, [first, *deletes, COMMIT], [first, *inserts, COMMIT], users_data=True)


def check_size(chosen: Iterable[Group]) -> None:
    if (count := sum(group.rows for group in chosen)) > MOST_CLEARED:
        raise msg.TOO_MANY.error(count=count, limit=MOST_CLEARED)


def _rows(engine: QApply, settled: Sequence[Group], period: Period) -> dict[tuple[str, str], list[Record]]:
    """Oldest first, and with their padding, so that the undo gives them back as they were."""
    last = {key: max(group.last for group in its) for key, its in groupby(settled, lambda group: group.subscription)}
    names = list(engine.control.tables[EXCEPTIONS].columns)
    chosen = " AND ".join([*period.conditions, f"EXCEPTION_TIME <= {literal(max(last.values()))}"])
    sql = f"SELECT {identifiers(names)} FROM {engine.control.name(EXCEPTIONS)} WHERE {chosen}"
    found: dict[tuple[str, str], list[Record]] = {}
    for values in stream(engine.db, f"{engine.schema}.{EXCEPTIONS}", sql):
        row = dict(zip(names, values, strict=True))
        subscription = row["SUBNAME"].rstrip(), row["RECVQ"].rstrip()
        if row["EXCEPTION_TIME"] <= last.get(subscription, ""):
            found.setdefault(subscription, []).append(row)
    return {key: sorted(found[key], key=lambda row: row["EXCEPTION_TIME"]) for key in sorted(found)}


def _putting_back(table: str, rows: Iterable[Record], here: Sequence[str]) -> Iterator[Step]:
    """The table has no key. A row goes back only while just those before it, of the same moment, are there."""
    before: Counter[str] = Counter()
    for row in rows:
        moment = [equals(column, row[column]) for column in ("EXCEPTION_TIME", "SUBNAME", "RECVQ")]
        missing = count_is(table, before[row["EXCEPTION_TIME"]], *moment)
        before[row["EXCEPTION_TIME"]] += 1
        values = {name: literal(value) for name, value in row.items() if value is not None}
        values["TEXT"] = clob_constant(row["TEXT"])
        yield Step(select_if(table, values, *here, missing), "put back", row["SUBNAME"])
