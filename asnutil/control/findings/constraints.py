"""Findings about keys, unique indexes, foreign keys and triggers: what may stop Q Apply later, or repeat work."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

from asnutil.control.engines import Engine, QCapture
from asnutil.control.findings import Finding, Ignored, finding, wanted
from asnutil.control.findings.catalogs import CatalogOf, SubscribedTables, as_it_is, pairs
from asnutil.control.findings.remedies import parameter
from asnutil.control.letters import MappingType, Subtype, TargetType
from asnutil.control.maps import Subscription
from asnutil.control.model import VERSION_COLUMNS, ApplyHalf
from asnutil.control.patterns import covered
from asnutil.db2.model import LOBS, ForeignKey, Key, Table, dotted
from asnutil.messages import Entry, some
from asnutil.messages import findings as msg

_RULES = {"C": "CASCADE", "N": "SET NULL"}
_NEVER_IN_A_KEY = (*LOBS, "XML", "ROWID")


def about_constraints(
    subscriptions: Iterable[Subscription], ignored: Ignored = (), catalog_of: CatalogOf = as_it_is
) -> list[Finding]:
    found: list[Finding] = []
    for pair in pairs(wanted(subscriptions, ignored), catalog_of):
        half = pair.subscription.apply
        if not half or not pair.target or pair.target.kind == "V":
            continue
        found += _keys(pair, half, pair.target)
        found += _indexes(pair, half, pair.target)
        found += _foreign_keys(pair, half, catalog_of, ignored)
        found += _triggers(pair, half, catalog_of)
    return found


def _about(entry: Entry, pair: SubscribedTables, **fields: object) -> Finding:
    subscription = pair.subscription
    source, target = dotted(subscription.source), dotted(subscription.target)
    return finding(entry, subscription, subname=subscription, source=source, target=target, **fields)


def _keeps_history(half: ApplyHalf) -> bool:
    return half.target_type == TargetType.CCD and not half.ccd_condensed


def _is_unique(table: Table, columns: Collection[str]) -> bool:
    return any(index.unique and set(index.columns) <= set(columns) for index in table.indexes)


def _keys(pair: SubscribedTables, half: ApplyHalf, target: Table) -> Iterator[Finding]:
    capture, queue_map = pair.subscription.capture, pair.subscription.queue_map
    if _keeps_history(half):
        return
    if capture and queue_map.capture and pair.source:
        yield from _key(pair, queue_map.capture, pair.source, capture.key, capture.column_names)
    if queue_map.apply:
        yield from _key(pair, queue_map.apply, target, half.key, [mapping.target for mapping in half.columns])


def _key(
    pair: SubscribedTables, engine: Engine, table: Table, key: Collection[str], columns: Iterable[str]
) -> Iterator[Finding]:
    if key and not _is_unique(table, key) and not _is_whole_row(table, key, columns):
        yield _about(msg.KEY_NOT_UNIQUE, pair, table=table, db=engine.db.name, key=some(key))


def _is_whole_row(table: Table, key: Collection[str], subscribed: Iterable[str]) -> bool:
    """A table with no key of its own is replicated by all its columns."""
    others = (table.columns[name] for name in set(subscribed) - {*key, *VERSION_COLUMNS} if name in table.columns)
    return all(column.type.name in _NEVER_IN_A_KEY or column.name.startswith("IBMSNAP_") for column in others)


def _indexes(pair: SubscribedTables, half: ApplyHalf, target: Table) -> Iterator[Finding]:
    if not pair.source:
        return
    origins = {each.target: each.source for each in half.columns if each.mapping_type == MappingType.COLUMN}
    for index in target.indexes:
        if not index.unique or any(_is_always_new(target, name, origins) for name in index.columns):
            continue
        holds_key = bool(half.key) and set(half.key) <= set(index.columns)
        at_source = [origins[name] for name in index.columns if name in origins]
        if _keeps_history(half) or not (holds_key or _is_unique(pair.source, at_source)):
            yield _about(msg.STRICTER_INDEX, pair, index=index.name, columns=some(index.columns))


def _is_always_new(target: Table, name: str, origins: Collection[str]) -> bool:
    """Whether the target or Q Apply gives each row a value of its own."""
    column = target.columns.get(name)
    return name.startswith("IBMSNAP_") or not column or (bool(column.generated) and name not in origins)


def _by_child(engine: Engine, catalog_of: CatalogOf) -> dict[Key, list[ForeignKey]]:
    found = defaultdict(list)
    for key in catalog_of(engine).foreign_keys:
        if key.enforced:
            found[key.child].append(key)
    return found


def _keys_of(engine: Engine, child: Key, catalog_of: CatalogOf) -> list[ForeignKey]:
    return engine.once(_by_child, engine, catalog_of).get(child, [])


def _foreign_keys(
    pair: SubscribedTables, half: ApplyHalf, catalog_of: CatalogOf, ignored: Ignored
) -> Iterator[Finding]:
    capture, apply = pair.subscription.queue_map.capture, pair.subscription.queue_map.apply
    assert apply
    for key in _keys_of(apply, half.target, catalog_of):
        if covered(ignored, key.parent):
            continue
        parents = [other.source for other in apply.halves_by_target.get(key.parent, ()) if other.recvq == half.recvq]
        if not parents:
            parent = dotted(key.parent)
            ignore = parameter("IGNORE", *key.parent)
            yield _about(msg.PARENT_NOT_SUBSCRIBED, pair, name=key.name, parent=parent, recvq=half.recvq, ignore=ignore)
        elif capture and pair.source:
            at_source = [twin for twin in _keys_of(capture, half.source, catalog_of) if twin.parent in parents]
            yield from _against_source(pair, key, at_source)


def _against_source(pair: SubscribedTables, key: ForeignKey, at_source: list[ForeignKey]) -> Iterator[Finding]:
    capture, rule = pair.subscription.capture, _RULES.get(key.delete_rule)
    assert capture
    source_rules = {twin.delete_rule for twin in at_source}
    unsent = {code for code, ignores in (("C", capture.ignore_cascades), ("N", capture.ignore_set_null)) if ignores}
    if not at_source:
        yield _about(msg.FOREIGN_KEY_ONLY_AT_TARGET, pair, name=key.name)
    elif rule and key.delete_rule in source_rules - unsent:
        option = "IGNORE CASCADE DELETES" if key.delete_rule == "C" else "IGNORE SET NULL"
        remedy = f"Define the subscription with {option}, or make the target's rule NO ACTION."
        yield _about(msg.CASCADE, pair, name=key.name, rule=rule, remedy=remedy)


def _triggers(pair: SubscribedTables, half: ApplyHalf, catalog_of: CatalogOf) -> Iterator[Finding]:
    capture, apply = pair.subscription.queue_map.capture, pair.subscription.queue_map.apply
    assert apply
    names = catalog_of(apply).triggers.get(half.target)
    if not names or half.subtype == Subtype.PEER_TO_PEER or not capture or not pair.source:
        return  # a peer's triggers keep its version columns
    if not catalog_of(capture).triggers.get(half.source):
        yield _about(msg.TRIGGER_AT_TARGET, pair, names=some(names))
    elif not capture.once(_ignores_triggers, capture):
        yield _about(msg.TRIGGER_REPEATS, pair, names=some(names))


def _ignores_triggers(engine: QCapture) -> bool:
    """The option belongs to the table that a trigger changes, and the catalog is not asked which that is."""
    return engine.parameters.get("IGNTRIG") == "Y" or any(half.ignore_triggers for half in engine.halves.values())
