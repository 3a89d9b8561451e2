"""What to compare, before any user's table is read: for a subscription, by its mapping, key and search condition."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

from asnutil.compare import queries
from asnutil.compare.queries import Origin, RowQuery
from asnutil.control import questions
from asnutil.control.engines import QApply, QCapture
from asnutil.control.findings import Finding, Ignored, catalogs
from asnutil.control.findings.columns import about_columns
from asnutil.control.letters import MappingType, TargetType
from asnutil.control.maps import Subscription
from asnutil.control.model import ApplyHalf, CaptureHalf, ColumnMapping
from asnutil.control.patterns import covered
from asnutil.control.topology import Topology
from asnutil.db2.database import read, same_server
from asnutil.db2.model import Table
from asnutil.db2.sql import identifier, qualified
from asnutil.db2.tokens import tokens
from asnutil.messages import Message, some
from asnutil.messages import compare as msg
from asnutil.messages.findings import NOT_SUBSCRIBED

_SOURCE_ROW = "ASNUTIL_SOURCE"  # so that no table of a subselect can capture a :COLUMN
_NOT_DELETED = "IBMSNAP_OPERATION <> 'D'"  # a CCD table keeps a deleted row, marked as such


class QuerySide(NamedTuple):
    server: str
    query: RowQuery
    table: Table | None = None  # the query's origin, if the catalog has been read already


class Request(NamedTuple):
    name: str
    source: QuerySide
    target: QuerySide
    subscription: Subscription | None = None
    left_out: tuple[str, ...] = ()  # target columns that the source row does not decide
    ignored: tuple[str, ...] = ()  # target columns that it decides, and that IGNORE= names
    constants: Mapping[str, str] = MappingProxyType({})  # the SQL of what Q Apply always puts into a target column
    findings: tuple[Finding, ...] = ()  # why the tables may differ even if all that is compared agrees
    keeps_rows: str = ""  # why the target may rightly hold rows that the source lacks
    no_repair: str = ""


class Declined(NamedTuple):
    """A subscription that cannot be compared."""

    name: str
    subscription: Subscription
    why: str

    @property
    def reason(self) -> Message:
        return msg.NOT_COMPARED(pair=self.subscription, reason=self.why)


def for_subscriptions(
    topology: Topology, subscriptions: Sequence[Subscription], ignored: Ignored = ()
) -> list[Request | Declined]:
    """In a fixed number of queries for each engine."""
    requests: list[Request | Declined] = []
    for tables in catalogs.pairs(subscriptions, catalogs.as_it_is):
        subscription = tables.subscription
        try:
            requests.append(_request(topology, tables, ignored))
        except ValueError as reason:
            requests.append(Declined(subscription.name, subscription, str(reason).rstrip(".")))
    return requests


def _request(topology: Topology, tables: catalogs.SubscribedTables, ignored: Ignored) -> Request:
    subscription = tables.subscription
    capture, sent, apply, applied = _whole(subscription)
    columns = _sorted_out(subscription, applied, ignored)
    key = [n for n, column in enumerate(columns.compared, 1) if column.is_key]
    if not key:
        raise ValueError(f"{apply} maps no source column to its key")
    constants = _constants_of(applied)
    return Request(
        subscription.name,
        QuerySide(capture.remote_source or capture.db.name, _source_query(sent, columns.compared, key), tables.source),
        QuerySide(apply.db.name, _target_query(applied, columns.compared, constants), tables.target),
        subscription,
        left_out=tuple(columns.undecided),
        ignored=tuple(columns.ignored),
        constants=constants,
        findings=tuple(each for each in about_columns(tables, ignored) if each.id == NOT_SUBSCRIBED.id),
        keeps_rows=_why_rows_may_stay(topology, subscription),
        no_repair=_why_no_repair(applied),
    )


class _Columns(NamedTuple):
    compared: list[ColumnMapping]
    undecided: list[str]
    ignored: list[str]


def _sorted_out(subscription: Subscription, half: ApplyHalf, ignored: Ignored) -> _Columns:
    columns = _Columns([], [], [])
    for column in half.columns:
        if not column.source_columns:
            columns.undecided.append(column.target)
        elif not column.is_key and _is_ignored(subscription, column, ignored):
            columns.ignored.append(column.target)
        else:
            columns.compared.append(column)
    return columns


def _whole(subscription: Subscription) -> tuple[QCapture, CaptureHalf, QApply, ApplyHalf]:
    queue_map, sent, applied = subscription.queue_map, subscription.capture, subscription.apply
    capture, apply = queue_map.capture, queue_map.apply
    if not capture or not sent:
        raise ValueError(f"{capture} has no row for it and its send queue" if capture else queue_map.unknown)
    if not apply:
        raise ValueError(f"the target has no row for it and its receive queue that can be read: {queue_map.unknown}")
    if not applied:
        raise ValueError(f"{apply} has no row for it and its receive queue")
    if applied.federated_server or not (applied.target_type == TargetType.USER_TABLE or _is_ccd(applied)):
        raise ValueError("its target is neither a Db2 user table nor a condensed and complete CCD table")
    if sent.source == applied.target and not capture.remote_source and same_server(capture.db, apply.db):
        raise ValueError(f"{apply.db.name} is the source server, so the table would be compared with itself")
    return capture, sent, apply, applied


def _is_ccd(half: ApplyHalf) -> bool:
    return half.target_type == TargetType.CCD and bool(half.ccd_condensed and half.ccd_complete)


def _is_ignored(subscription: Subscription, column: ColumnMapping, ignored: Ignored) -> bool:
    at_source = column.mapping_type == MappingType.COLUMN and covered(ignored, subscription.source, column.source)
    return at_source or covered(ignored, subscription.target, column.target)


def _constants_of(half: ApplyHalf) -> dict[str, str]:
    return {column.target: sql for column in half.columns if (sql := _constant(column))}


def _constant(column: ColumnMapping) -> str:
    """Its SQL, if its value is the same wherever and whenever it is worked out."""
    found = tokens(column.source_sql)
    if found and all(token.kind in ("STRING", "NUMBER") or token.text in "+-()" for token in found):
        return queries.condition(column.source_sql)
    return ""


def _why_no_repair(half: ApplyHalf) -> str:
    if _is_ccd(half):
        return "only Q Apply can fill the audit columns of a CCD table"
    for column in half.columns:
        if column.is_key and not column.source_columns and not _constant(column):
            return f"only Q Apply knows the value of the key column {column.target}"
    return ""


def _source_query(half: CaptureHalf, columns: Sequence[ColumnMapping], key: Sequence[int]) -> RowQuery:
    names = [column.source if column.mapping_type == MappingType.COLUMN else None for column in columns]
    items = [
        identifier(name) if name else f"({queries.condition(column.source_sql, _SOURCE_ROW)})"
        for name, column in zip(names, columns, strict=True)
    ]
    search = queries.condition(half.search_condition, _SOURCE_ROW)
    table = f"{qualified(*half.source)} AS {_SOURCE_ROW}"
    body = f"SELECT {', '.join(items)} FROM {table}{queries.where(search and f'({search})')}"
    return RowQuery(body, tuple(key), Origin(half.source, tuple(names), search))


def _target_query(half: ApplyHalf, columns: Sequence[ColumnMapping], constants: Mapping[str, str]) -> RowQuery:
    """A constant in the key tells this subscription's rows from those of others."""
    conditions = [f"{identifier(name)} = {constants[name]}" for name in half.key if name in constants]
    if _is_ccd(half):
        conditions.append(_NOT_DELETED)
    return queries.of_table(half.target, [column.target for column in columns], " AND ".join(conditions))


def _why_rows_may_stay(topology: Topology, subscription: Subscription) -> str:
    if reason := questions.why_rows_may_stay(subscription):
        return reason
    others = sharers(topology, subscription)
    return f"another subscription writes to the same table: {some(others)}" if others else ""


def sharers(topology: Topology, subscription: Subscription) -> list[Subscription]:
    """The other writers of its target, whose rows cannot be told from its own."""
    return [other for other in questions.other_writers(topology, subscription) if not _are_apart(subscription, other)]


def _are_apart(one: Subscription, other: Subscription) -> bool:
    """Whether a column of the key has one constant here and another there. Db2 judges that: 1 and 1.0 are the same."""
    engine = one.queue_map.apply
    if not engine or not one.apply or not other.apply:
        return False
    ours, theirs = _constants_of(one.apply), _constants_of(other.apply)
    unequal = [f"{ours[name]} <> {theirs[name]}" for name in one.apply.key if name in ours and name in theirs]
    sql = f"SELECT 1 FROM SYSIBM.SYSDUMMY1 WHERE {' OR '.join(unequal)}"
    return bool(unequal and read(engine.db, "the constants of a key", sql))
