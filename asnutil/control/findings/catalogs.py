"""What findings need of a catalog. Anything that answers so can be judged, such as a catalog after planned DDL."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple, Protocol

from asnutil.control.engines import Engine
from asnutil.control.letters import TargetType
from asnutil.control.maps import Subscription
from asnutil.db2.model import ForeignKey, Key, Table


class Tables(Protocol):
    def load(self, keys: Iterable[Key]) -> None: ...

    def table(self, key: Key) -> Table | None: ...

    @property
    def foreign_keys(self) -> Sequence[ForeignKey]: ...

    @property
    def triggers(self) -> Mapping[Key, Sequence[str]]: ...


CatalogOf = Callable[[Engine], Tables]  # called for each look-up, so it must be cheap


def as_it_is(engine: Engine) -> Tables:
    return engine.catalog


class SubscribedTables(NamedTuple):
    """A subscription's tables. Each is None where it is gone, or where the catalog cannot tell its columns."""

    subscription: Subscription
    source: Table | None
    target: Table | None


def source_is_here(subscription: Subscription) -> bool:
    """Whether the catalog at Q Capture should have its source."""
    engine = subscription.queue_map.capture
    return bool(engine and subscription.capture and not engine.remote_source)


def target_is_here(subscription: Subscription) -> bool:
    half = subscription.apply
    return bool(half and half.target_type != TargetType.STORED_PROCEDURE and not half.federated_server)


def load(subscriptions: Iterable[Subscription], catalog_of: CatalogOf = as_it_is) -> None:
    """Reads their tables in a fixed number of queries for each server, so that no later look-up costs one."""
    needed: dict[Engine, list[Key]] = defaultdict(list)
    for subscription in subscriptions:
        for engine, key in filter(None, _places(subscription)):
            needed[engine].append(key)
    for server in {engine.db.name for engine in needed}:
        engines = [engine for engine in needed if engine.db.name == server]
        keys = {key for engine in engines for key in needed[engine]}
        for engine in engines:
            catalog_of(engine).load(keys)


def pairs(subscriptions: Sequence[Subscription], catalog_of: CatalogOf) -> list[SubscribedTables]:
    load(subscriptions, catalog_of)

    def described(place: tuple[Engine, Key] | None) -> Table | None:
        if not place:
            return None
        engine, key = place
        table = catalog_of(engine).table(key)
        return table if table and table.kind != "A" else None  # an alias stands for a table that may be anywhere

    return [SubscribedTables(subscription, *map(described, _places(subscription))) for subscription in subscriptions]


def _places(subscription: Subscription) -> list[tuple[Engine, Key] | None]:
    capture, apply = subscription.queue_map.capture, subscription.queue_map.apply
    return [
        (capture, subscription.source) if capture and source_is_here(subscription) else None,
        (apply, subscription.target) if apply and target_is_here(subscription) else None,
    ]
