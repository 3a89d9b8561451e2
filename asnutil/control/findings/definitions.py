"""Findings about definitions: the two halves of a subscription against each other, and against the two catalogs."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from asnutil.control.engines import Engine, QCapture
from asnutil.control.findings import Finding, Ignored, finding, wanted
from asnutil.control.findings.catalogs import (
    CatalogOf,
    SubscribedTables,
    as_it_is,
    pairs,
    source_is_here,
    target_is_here,
)
from asnutil.control.findings.columns import about_columns
from asnutil.control.findings.remedies import for_subscription, parameter, repair
from asnutil.control.maps import Subscription
from asnutil.control.patterns import covered
from asnutil.db2 import catalog
from asnutil.db2.database import Database
from asnutil.db2.model import Key, Table, dotted
from asnutil.db2.sql import qualified
from asnutil.messages import findings as msg
from asnutil.messages import some, status
from asnutil.messages.drift import NEEDS_REORG


def about_definitions(
    subscriptions: Iterable[Subscription], ignored: Ignored = (), catalog_of: CatalogOf = as_it_is
) -> list[Finding]:
    """Missing halves, tables and columns; DATA CAPTURE; columns that are not subscribed or cannot take their values."""
    chosen = wanted(subscriptions, ignored)
    found = [
        finding(status.NOT_COMPARED, engine, engine=engine, server=engine.remote_source)
        for engine in dict.fromkeys(subscription.queue_map.capture for subscription in chosen)
        if engine and engine.remote_source
    ]
    for pair in pairs(chosen, catalog_of):
        found += _halves(pair.subscription)
        found += _source(pair, catalog_of)
        found += _target(pair, catalog_of)
        found += about_columns(pair, ignored)
    return found


def about_unsubscribed(engine: QCapture, tables: Iterable[Key], ignored: Ignored = ()) -> list[Finding]:
    """Those of the tables under TABLES= that this Q Capture does not read. Control tables are never expected."""
    return [
        finding(
            msg.NO_SUBSCRIPTION, dotted(table), table=dotted(table), engine=engine, ignore=parameter("IGNORE", *table)
        )
        for table in tables
        if table not in engine.halves_by_source
        and not covered(ignored, table)
        and not table[1].startswith(("IBMQREP_", "IBMSNAP_"))
    ]


def about_reorgs(subscriptions: Iterable[Subscription]) -> list[Finding]:
    """Targets that an ALTER has left unusable. Db2 is asked about each table, so this is for after a release."""
    chosen = [subscription for subscription in subscriptions if target_is_here(subscription)]
    by_server: dict[Database, set[Key]] = defaultdict(set)
    for subscription in chosen:
        assert subscription.queue_map.apply
        by_server[subscription.queue_map.apply.db].add(subscription.target)
    pending = {db: catalog.reorg_pending(db, catalog.selection_of(keys)) for db, keys in by_server.items()}
    found = []
    for each in chosen:
        if (engine := each.queue_map.apply) and each.target in pending[engine.db]:
            names = {"target": dotted(each.target), "table": qualified(*each.target), "db": engine.db.name}
            found.append(finding(NEEDS_REORG, each, subname=each, **names))
    return found


def _halves(subscription: Subscription) -> Iterator[Finding]:
    name, queue_map, capture, apply = subscription
    for engine, half in ((queue_map.capture, capture), (queue_map.apply, apply)):
        if engine and not half:
            yield finding(msg.HALF_MISSING, name, subname=name, table=dotted(subscription.source), engine=engine)
    if not capture or not apply:
        return
    sent = set(capture.column_names)
    used = dict.fromkeys(column for mapping in apply.columns for column in mapping.source_columns)
    for column in used:
        if column and column not in sent and not column.startswith("IBMSNAP_"):
            fields = {"subname": name, "target": dotted(apply.target), "column": column, "engine": queue_map.capture}
            yield finding(msg.NOT_SENT, f"{name}.{column}", **fields)


def _source(pair: SubscribedTables, catalog_of: CatalogOf) -> Iterator[Finding]:
    subscription, table = pair.subscription, pair.source
    engine, half = subscription.queue_map.capture, subscription.capture
    if not engine or not half or not source_is_here(subscription):
        return
    yield from _gone(subscription, engine, half.source, half.column_names, catalog_of(engine).table(half.source))
    if table and not table.data_capture:
        yield finding(
            status.NO_DATA_CAPTURE,
            subscription,
            table=table,
            subname=subscription,
            engine=engine,
            db=engine.db.name,
            sql=f"ALTER TABLE {qualified(*half.source)} DATA CAPTURE CHANGES",
            repair=repair(subscription),
        )


def _target(pair: SubscribedTables, catalog_of: CatalogOf) -> Iterator[Finding]:
    subscription, table = pair.subscription, pair.target
    engine, half = subscription.queue_map.apply, subscription.apply
    if not engine or not half or not target_is_here(subscription):
        return
    written = [name for mapping in half.columns for name in (mapping.target, mapping.before_image) if name]
    yield from _gone(subscription, engine, half.target, written, catalog_of(engine).table(half.target))
    if table and table.incomplete:
        yield finding(msg.INCOMPLETE, subscription, target=table, subname=subscription)


def _gone(
    subscription: Subscription, engine: Engine, key: Key, columns: Iterable[str], table: Table | None
) -> Iterator[Finding]:
    fields = {"subname": subscription, "engine": engine, "table": dotted(key)}
    if not table:
        yield finding(status.TABLE_GONE, subscription, **fields)
    elif table.kind != "A" and (gone := sorted(name for name in columns if name not in table.columns)):
        drift = for_subscription("asnqdrft", subscription)
        yield finding(status.COLUMNS_GONE, subscription, **fields, columns=some(gone), drift=drift)
