"""One look at a Q Capture's subscriptions and their tables."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from asnutil.control import questions
from asnutil.control.engines import Engine, QApply
from asnutil.control.findings import Finding, Ignored, finding, flow, losses, wanted
from asnutil.control.findings.catalogs import SubscribedTables, Tables, pairs
from asnutil.control.findings.constraints import about_constraints
from asnutil.control.findings.definitions import about_definitions, about_reorgs, about_unsubscribed
from asnutil.control.findings.remedies import signal
from asnutil.control.maps import Subscription
from asnutil.control.model import CAPSTART, CAPSTOP
from asnutil.control.patterns import TablePattern, covered
from asnutil.control.topology import Topology
from asnutil.db2 import catalog
from asnutil.db2.model import Key, dotted
from asnutil.drift.foresight import Foreseen
from asnutil.messages import drift as msg
from asnutil.messages import some, status


class DriftScope(NamedTuple):
    subnames: Sequence[str] = ()
    tables: Sequence[TablePattern] = ()  # those that should all be replicated
    ignored: Ignored = ()
    ddl: str | None = None  # a release that has not been run


class DriftSurvey:
    def __init__(self, topology: Topology, scope: DriftScope) -> None:
        self.topology, self.scope = topology, scope
        self.capture = topology.capture()
        self.subscriptions = wanted(
            questions.named(topology.subscriptions(self.capture), scope.subnames), scope.ignored
        )
        sources = [subscription.source for subscription in self.subscriptions]
        self.foreseen = None if scope.ddl is None else Foreseen(self.capture.db, scope.ddl, sources)

    def again(self) -> "DriftSurvey":
        return DriftSurvey(self.topology.again(), self.scope)

    def catalog_of(self, engine: Engine) -> Tables:
        return self.foreseen if self.foreseen and engine.db is self.capture.db else engine.catalog

    @cached_property
    def pairs(self) -> list[SubscribedTables]:
        return pairs(self.subscriptions, self.catalog_of)

    @cached_property
    def applies(self) -> list[QApply]:
        return list(dict.fromkeys(filter(None, (each.queue_map.apply for each in self.subscriptions))))

    def ignored_by(self, subscription: Subscription) -> Ignored:
        """With REPL_ADDCOL, the engines will see to the columns that the release adds."""
        if not (self.foreseen and subscription.capture and subscription.capture.adds_columns):
            return self.scope.ignored
        added = self.foreseen.added_columns.get(subscription.source, ())
        return [*self.scope.ignored, *(TablePattern(*subscription.source, name) for name in added)]

    @cached_property
    def unsubscribed(self) -> list[Key]:
        """The base tables under TABLES= that need a subscription."""
        if not self.scope.tables or self.capture.remote_source:
            return []
        keys = self._under_tables()
        targets_here = {each.target for each in self.subscriptions if _stays_here(each)}
        named = {each.subject for each in about_unsubscribed(self.capture, keys, self.scope.ignored)}
        missed = [key for key in keys if dotted(key) in named and key not in targets_here]
        tables = self.catalog_of(self.capture)
        tables.load(missed)
        return [key for key in missed if (table := tables.table(key)) and table.kind == "T"]

    def _under_tables(self) -> list[Key]:
        patterns, db = self.scope.tables, self.capture.db
        owners = {pattern.owner for pattern in patterns}
        listed = catalog.table_names(db, catalog.Selection(() if any("*" in owner for owner in owners) else owners))
        keys = sorted({*listed, *(self.foreseen.created if self.foreseen else ())})
        if unmatched := [pattern for pattern in patterns if not any(map(pattern.covers, keys))]:
            raise msg.NO_TABLE.error(db=db.name, patterns=some(unmatched))
        return [key for key in keys if covered(patterns, key)]

    @cached_property
    def states(self) -> list[Finding]:
        """A release often stops a subscription or a queue. Whether engines run is ASNQSTAT's to say."""
        resting = flow.Resting(self.topology, self.subscriptions)
        queue_maps = dict.fromkeys(each.queue_map for each in self.subscriptions)
        about_queues = (each for queue_map in queue_maps for each in flow.about_queue(queue_map, resting))
        stopped = [each for each in about_queues if each.id in (status.UNKNOWN_END.id, status.QUEUE_INACTIVE.id)]
        return [*stopped, *flow.about_states(self.subscriptions, resting)]

    @cached_property
    def reorgs(self) -> list[Finding]:
        return about_reorgs(self.subscriptions)

    @cached_property
    def findings(self) -> list[Finding]:
        found = self._about_the_release()
        for pair in self.pairs:
            found += about_definitions([pair.subscription], self.ignored_by(pair.subscription), self.catalog_of)
        found += about_constraints(self.subscriptions, self.scope.ignored, self.catalog_of)
        found += losses.about_replaced(self.subscriptions)
        found += about_unsubscribed(self.capture, self.unsubscribed)
        return list(dict.fromkeys([*found, *self.reorgs, *self.states]))

    def _about_the_release(self) -> list[Finding]:
        if not self.foreseen:
            return []
        created = () if self.scope.tables else self.foreseen.created
        unasked = about_unsubscribed(self.capture, created, self.scope.ignored)
        found = [*self.foreseen.unjudged, *(finding(msg.NEW_TABLE, t.subject, table=t.subject) for t in unasked)]
        for each in self.subscriptions:
            half = each.capture
            if half and not half.state.stopped and (names := self.foreseen.replaced(each.source, half.column_names)):
                stop, start = signal(CAPSTOP, each), signal(CAPSTART, each)
                found.append(finding(msg.REPLACED, each, what=some(names), subname=each, stop=stop, start=start))
        return found


def _stays_here(subscription: Subscription) -> bool:
    capture, apply = subscription.queue_map.capture, subscription.queue_map.apply
    return bool(capture and apply and capture.db is apply.db)
