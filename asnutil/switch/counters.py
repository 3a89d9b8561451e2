"""Pairs the counters of two sites, and plans their restarts at the new one."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from asnutil.control.findings import Finding, Ignored, finding
from asnutil.control.letters import MappingType
from asnutil.control.maps import Subscription
from asnutil.control.patterns import covered
from asnutil.db2 import catalog, ddl
from asnutil.db2.database import Database, read
from asnutil.db2.model import Counter, Key
from asnutil.db2.plan import Step, guard
from asnutil.db2.sql import equals, identifier, qualified
from asnutil.messages import switch as msg
from asnutil.switch import counter_values

_RUN_ONCE = "A restart cannot carry a condition. Run again once the applications work here, it gives values out twice."


class CounterColumn(NamedTuple):
    """A column that holds a counter's values."""

    db: Database
    table: Key
    column: str

    def extreme(self, counter: Counter) -> list[int]:
        """Its furthest value in the counter's range, if it has one. No other can be given out again."""
        column, function = identifier(self.column), "MAX" if counter.increment > 0 else "MIN"
        within = f"{column} BETWEEN {counter.minimum} AND {counter.maximum}"
        found = self._one(f"{function}({column})", within)
        return [] if found is None else [int(found)]

    def holds(self, value: int) -> bool:
        return bool(self._one("COUNT(*)", equals(self.column, value)))

    def _one(self, item: str, condition: str) -> int | str | None:
        table = qualified(*self.table)
        value: int | str | None = read(self.db, table, f"SELECT {item} FROM {table} WHERE {condition}")[0][0]
        return value


class Twins(NamedTuple):
    """A counter at the new site, and what else has given out or holds its values."""

    counter: Counter
    others: list[Counter]  # at the old sites
    places: list[CounterColumn]  # none for a sequence


class SiteCounters(NamedTuple):
    db: Database
    owners: Collection[str]
    identities: dict[Key, Counter]  # by table
    sequences: dict[Key, Counter]

    @property
    def every(self) -> list[Counter]:
        return [*self.identities.values(), *self.sequences.values()]


class Restart(NamedTuple):
    counter: Counter  # as the catalog showed it
    value: int


class Counters:
    """Of the tables of some subscriptions, and of their owners."""

    def __init__(self, db: Database, ignored: Ignored) -> None:
        self._db, self._ignored = db, ignored
        self._twins: dict[str, Twins] = {}
        self._old_sites: list[SiteCounters] = []
        self.findings: list[Finding] = []

    def __len__(self) -> int:
        return len(self._twins)

    def add(self, source: Database, subscriptions: Sequence[Subscription], more_owners: Iterable[str]) -> None:
        new_owners = _new_owners(subscriptions, more_owners)
        old = of_site(source, {each.source for each in subscriptions}, new_owners.keys())
        new = of_site(self._db, {each.target for each in subscriptions}, set[str]().union(*new_owners.values()))
        self._old_sites.append(old)
        for each in subscriptions:
            self._pair_identities(source, each, old.identities.get(each.source), new.identities.get(each.target))
        for (owner, name), sequence in old.sequences.items():
            if not covered(self._ignored, (owner, name)):
                found = (new.sequences.get((new_owner, name)) for new_owner in sorted(new_owners[owner]))
                self._pair_sequences(source, sequence, list(filter(None, found)))

    def _pair_identities(
        self, source: Database, subscription: Subscription, old: Counter | None, new: Counter | None
    ) -> None:
        origin = _source_column(subscription, new.column) if new else ""
        if new and new.increment:
            twins = self._twins_of(new)
            twins.places.append(CounterColumn(self._db, subscription.target, new.column))
            if origin:
                twins.places.append(CounterColumn(source, subscription.source, origin))
            if old and old.column == origin:
                twins.others.append(old)
        # Under the same name, the target makes values of its own.
        if old and old.column not in (origin, new and new.column):
            self._lacks_twin(source, old)

    def _pair_sequences(self, source: Database, old: Counter, found: list[Counter]) -> None:
        if not found:
            self._lacks_twin(source, old)
        for new in found:
            if new.increment:
                self._twins_of(new).others.append(old)

    def _lacks_twin(self, source: Database, old: Counter) -> None:
        if not covered(self._ignored, (old.schema, old.name), old.column):
            what = "an identity column" if old.column else "a sequence"
            self.findings.append(finding(msg.NO_COUNTER, old, name=old, what=what, old=source.name, new=self._db.name))

    def _twins_of(self, counter: Counter) -> Twins:
        return self._twins.setdefault(str(counter), Twins(counter, [], []))

    def restarts(self, *, in_use: bool) -> list[Restart]:
        """`in_use`: the applications may run at the new site already, so what is shown to be ahead is left alone."""
        planned = []
        for twins in self._twins.values():
            stored = [value for place in twins.places for value in place.extreme(twins.counter)]
            if in_use and _is_ahead(twins, stored):
                continue
            if (value := self._next_value(twins, stored)) is not None:
                planned.append(Restart(twins.counter, value))
        return planned

    def _next_value(self, twins: Twins, stored: list[int]) -> int | None:
        counter = twins.counter
        given = [value for other in twins.others for value in counter_values.used_by(other, counter)]
        value = counter_values.first_beyond(counter, [*given, *stored])
        if counter.cycle:
            return self._in_its_cycle(twins, value)
        if not counter_values.in_range(counter, value):
            self.findings.append(exhausted(self._db, counter, value))
            return None
        return value

    def _in_its_cycle(self, twins: Twins, beyond: int) -> int:
        """No value of a cycle is above all others, so one that has been round goes on where the old site's would."""
        counter = twins.counter
        leader = next((other for other in twins.others if other.cycle and other.reserved is not None), None)
        if counter_values.in_range(counter, beyond) or not leader:
            value = counter_values.wrapped(counter, beyond)
        else:
            value = counter_values.wrapped(counter, leader.next_value)
        if any(place.holds(value) for place in twins.places):
            self.findings.append(finding(msg.CYCLE_MEETS_ROW, counter, name=counter, value=value))
        return value

    def moved_at_source(self) -> list[Counter]:
        """Those that have given out values since they were read, as far as the catalog shows."""
        moved = []
        for before in self._old_sites:
            now = set(of_site(before.db, before.identities.keys(), before.owners).every)
            moved += [counter for counter in before.every if counter not in now]
        return [counter for counter in moved if not covered(self._ignored, (counter.schema, counter.name))]


def _new_owners(subscriptions: Sequence[Subscription], more_owners: Iterable[str]) -> dict[str, set[str]]:
    """Where each owner's tables go, and so its sequences. One with no subscription keeps its name."""
    found = defaultdict(set)
    for (old_owner, _), (new_owner, _) in ((each.source, each.target) for each in subscriptions):
        found[old_owner].add(new_owner)
    return {owner: {owner} for owner in more_owners} | found


def _source_column(subscription: Subscription, target_column: str) -> str:
    """The one that is copied into it, if one is."""
    assert subscription.apply
    copies = (each for each in subscription.apply.columns if each.mapping_type == MappingType.COLUMN)
    return next((each.source for each in copies if each.target == target_column), "")


def _is_ahead(twins: Twins, stored: list[int]) -> bool:
    counter = twins.counter
    given = [value for other in twins.others for value in counter_values.used_by(other, counter)]
    past_others = all(
        counter_values.is_beyond(counter, counter_values.earliest_next(counter), value) for value in given
    )
    past_rows = all(counter_values.is_beyond(counter, counter.next_value, value) for value in stored)
    return past_others and past_rows and counter_values.in_range(counter, counter.next_value)


def of_site(db: Database, tables: Collection[Key], owners: Collection[str]) -> SiteCounters:
    """The identity columns of these tables, and the sequences of these owners."""
    identities = catalog.identities(db, catalog.selection_of(tables)) if tables else {}
    own = {key: counter for key, counter in identities.items() if key in tables}
    return SiteCounters(db, owners, own, catalog.sequences(db, catalog.Selection(owners)))


def exhausted(db: Database, counter: Counter, value: int) -> Finding:
    return finding(
        msg.EXHAUSTED, counter, name=counter, db=db.name, value=value, limit=counter_values.last_value(counter)
    )


def steps(db: Database, restarts: Sequence[Restart]) -> list[Step]:
    """Locks, guards and restarts, with no COMMIT. A sequence cannot be locked, so each guard is next to its restart."""
    tables = [qualified(counter.schema, counter.name) for counter, _ in restarts if counter.column]
    planned = [Step(f"LOCK TABLE {table} IN EXCLUSIVE MODE") for table in tables]
    for counter, value in restarts:
        planned.append(guard(db.server, [catalog.counter_unchanged(db, counter)]))
        planned.append(Step(ddl.restart(counter, value), "restart", f"{counter} with {value}", (_RUN_ONCE,)))
        if not counter.column and not catalog.shows_restarts(db) and value != counter_values.last_value(counter):
            # Only a value that is drawn puts the restart into the catalog, where the next switch looks for it.
            planned.append(
                Step(f"SELECT NEXT VALUE FOR {qualified(counter.schema, counter.name)} FROM SYSIBM.SYSDUMMY1")
            )
    return planned
