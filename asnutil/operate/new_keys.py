"""Whether the source and target tables can take a subscription's new key."""

from collections.abc import Iterator, Sequence

from asnutil.control.letters import MappingType, TargetType
from asnutil.control.maps import Subscription
from asnutil.control.model import REDEFINE_KEY, ApplyHalf, Signal
from asnutil.db2 import ddl
from asnutil.db2.database import Database, read
from asnutil.db2.model import Table, dotted
from asnutil.db2.sql import identifiers
from asnutil.messages import Message
from asnutil.messages import signals as msg


def objections(subscription: Subscription, signal: Signal) -> Iterator[Message]:
    queue_map, half = subscription.queue_map, subscription.capture
    assert queue_map.capture and half
    if queue_map.unknown:
        yield msg.TARGET_UNCHECKED(subname=signal.subname, reason=queue_map.unknown)
    if queue_map.apply:
        yield from _at_target(subscription, signal)
    # Rows that a search condition leaves out may share a key. The target then shows whether the others do.
    source = queue_map.capture.catalog.table(half.source)
    if signal.subtype == REDEFINE_KEY and source and not (half.search_condition and queue_map.apply):
        yield from _duplicates(queue_map.capture.db, source, signal.columns, signal)


def _at_target(subscription: Subscription, signal: Signal) -> Iterator[Message]:
    engine, half = subscription.queue_map.apply, subscription.apply
    assert engine
    if not half or half.target_type == TargetType.STORED_PROCEDURE:
        reason = "its target is a stored procedure" if half else f"{engine} has no such subscription"
        yield msg.WRONG_SUBSCRIPTION(signal=signal.subtype, subname=signal.subname, reason=reason)
        return
    table, key = engine.catalog.table(half.target), _target_names(half, signal.columns)
    lacking = [column for column, target in key.items() if not table or target not in table.columns]
    for column in lacking:
        reason = f"the target table {dotted(half.target)} lacks it"
        yield msg.WRONG_COLUMN(signal=signal.subtype, subname=signal.subname, column=column, reason=reason)
    if table and not lacking and _must_be_unique(half, signal):
        yield from _duplicates(engine.db, table, [*key.values(), *_constants_in_key(half)], signal)


def _target_names(half: ApplyHalf, columns: Sequence[str]) -> dict[str, str]:
    mapped = {column.source: column.target for column in half.columns if column.mapping_type == MappingType.COLUMN}
    return {column: mapped.get(column, column) for column in columns}


def _constants_in_key(half: ApplyHalf) -> list[str]:
    return [column.target for column in half.columns if column.is_key and not column.source_columns]


def _must_be_unique(half: ApplyHalf, signal: Signal) -> bool:
    """More columns make no key less unique, and a history table has many rows for each."""
    return signal.subtype == REDEFINE_KEY and (half.target_type == TargetType.USER_TABLE or bool(half.ccd_condensed))


def _duplicates(db: Database, table: Table, key: Sequence[str], signal: Signal) -> Iterator[Message]:
    if any(index.unique and set(index.columns) <= set(key) for index in table.indexes):
        return
    columns = identifiers(key)
    groups = f"FROM {ddl.name(table)} GROUP BY {columns} HAVING COUNT(*) > 1"
    if read(db, str(table), f"SELECT COUNT(*) {groups} FETCH FIRST 1 ROW ONLY WITH UR"):
        yield msg.KEY_NOT_UNIQUE(subname=signal.subname, table=table, db=db.name, sql=f"SELECT {columns} {groups}")
