"""The one reader of the model. It follows queues to their other ends; an end that it cannot read stays unknown."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, TypeVar

from asnutil.control.engines import AnyEngine, QApply, QCapture, read_engine
from asnutil.control.maps import QueueMap, Subscription
from asnutil.control.model import ApplyHalf, CaptureHalf, Whereabouts
from asnutil.control.sides import QAPP, QCAP, SIDES, Side
from asnutil.control.state import Survey, schemas_with
from asnutil.db2.catalog import Catalog
from asnutil.db2.database import Database
from asnutil.messages import AsnError, nearest, some
from asnutil.messages import status as msg

T = TypeVar("T")
_DATABASE_NAME = re.compile(r"[A-Z0-9@#$_]{1,18}")


class Address(NamedTuple):
    database: str
    schema: str

    def __str__(self) -> str:
        return f"{self.database}.{self.schema}"


class Estate(NamedTuple):
    engines: list[AnyEngine]
    queue_maps: list[QueueMap]
    unread_peers: list[str]  # each with its reason


class Topology:
    """Reads what it is asked for, once, in a fixed number of queries for each schema."""

    def __init__(self, connect: Callable[[str], Database], home: Address, peers: Sequence[Address] = ()) -> None:
        """With `peers`, no other database is contacted. Without, the rows say where to look."""
        self._connect, self.address, self._peers = connect, home, peers
        self.unread: dict[str, str] = {}  # schemas and servers that were only looked at in passing, and why they failed
        self._catalogs: dict[str, Catalog | AsnError] = {}
        self._schemas: dict[Address, dict[Side, AnyEngine | AsnError]] = {}
        self._matching: list[Address] = []
        self._servers: dict[str, list[AnyEngine]] = {}
        self._maps: dict[tuple[AnyEngine, str], QueueMap] = {}
        self._halves: dict[AnyEngine, AsnError | None] = {}

    def again(self) -> "Topology":
        """One that reads everything afresh."""
        return Topology(self._connect, self.address, self._peers)

    # Engines

    def home(self, side: Side | None = None) -> list[AnyEngine]:
        """The engines of DB= and SCHEMA=. Unlike a peer, they have to be readable."""
        found = []
        for its_side, engine in self._engines(self.address).items():
            if side in (None, its_side):
                if isinstance(engine, AsnError):
                    raise engine
                found.append(engine)
        if not found:
            raise self._no_engine(side)
        return found

    def capture(self) -> QCapture:
        [engine] = self.home(QCAP)
        assert isinstance(engine, QCapture)
        return engine

    def apply(self) -> QApply:
        [engine] = self.home(QAPP)
        assert isinstance(engine, QApply)
        return engine

    def _homes(self) -> list[Address]:
        """The schemas that SCHEMA= stands for."""
        database, pattern = self.address
        if "*" not in pattern:
            return [self.address]
        if not self._matching:
            schemas = schemas_with(self._connect(database), pattern, SIDES.values())
            if not schemas:
                raise self._no_engine(None)
            self._read(database, schemas)
            self._matching = [Address(database, schema) for schema in schemas]
        return self._matching

    def _no_engine(self, side: Side | None) -> AsnError:
        database, schema = self.address
        others = schemas_with(self._connect(database), "*", [side] if side else SIDES.values())
        return msg.NO_ENGINE.error(
            db=database,
            schema=schema,
            engine=side.engine if side else "Q Capture or Q Apply",
            hint=f" It has them in {some(others)}." if others else "",
        )

    def engines_on(self, db: Database) -> list[AnyEngine]:
        """Of every schema on a server. One that cannot be read is left out, and noted in `unread`."""
        if db.name not in self._servers:
            schemas = _tried(lambda: schemas_with(db, "*", SIDES.values()))
            if isinstance(schemas, AsnError):
                self.unread[db.name] = _reason(schemas)
                schemas = []
            self._read(db.name, schemas)
            engines = self._servers[db.name] = []
            for address in (Address(db.name, schema) for schema in schemas):
                for engine in self._schemas[address].values():
                    if isinstance(engine, AsnError):
                        self.unread[str(address)] = _reason(engine)
                    else:
                        engines.append(engine)
        return self._servers[db.name]

    def _engines(self, address: Address) -> dict[Side, AnyEngine | AsnError]:
        self._read(address.database, [address.schema])
        return self._schemas[address]

    def _read(self, database: str, schemas: Iterable[str]) -> None:
        new = [schema for schema in schemas if Address(database, schema) not in self._schemas]
        if not new:
            return
        if database not in self._catalogs:
            self._catalogs[database] = _tried(lambda: Catalog(self._connect(database)))
        catalog = self._catalogs[database]
        survey = catalog if isinstance(catalog, AsnError) else _tried(lambda: Survey(catalog.db, new))
        for schema in new:
            if isinstance(survey, AsnError):
                self._schemas[Address(database, schema)] = dict.fromkeys(SIDES.values(), survey)
            elif isinstance(catalog, Catalog):
                sides = survey.sides(schema)
                self._schemas[Address(database, schema)] = {s: _engine(survey, catalog, s, schema) for s in sides}

    # Queue maps

    def queue_maps(self, engine: AnyEngine) -> list[QueueMap]:
        return [self.queue_map(engine, queue) for queue in engine.queues]

    def queue_map(self, near: AnyEngine, queue: str) -> QueueMap:
        """Of a send queue of a Q Capture, or a receive queue of a Q Apply."""
        if (near, queue) not in self._maps:
            found = self._maps[near, queue] = self._followed(near, queue)
            for end in found.ends:  # under PEERS=, the far end's row alone may not lead back here
                self._maps.setdefault(end, found)
        return self._maps[near, queue]

    def _followed(self, near: AnyEngine, queue: str) -> QueueMap:
        end = near.queues.get(queue)
        if isinstance(near, QCapture):
            alone, far_side = QueueMap(queue, end.recvq if end else "", near, None), QAPP
        else:
            alone, far_side = QueueMap(end.sendq if end else "", queue, None, near), QCAP
        if end is None:
            return alone._replace(unknown=f"{near} has no queue map for {queue}.")
        if alone.publishes:
            return alone
        named = Address(end.other_end.database, end.other_end.schema or "ASN")
        if not self._peers and not _DATABASE_NAME.fullmatch(named.database):
            return alone._replace(unknown="its row names no database. Give PEERS=.")
        return self._joined_up(alone, far_side, named)

    def _joined_up(self, alone: QueueMap, far_side: Side, named: Address) -> QueueMap:
        # The one that the row names goes first: queue names alone may fit several.
        places = dict.fromkeys([*(self._peers or [named]), *self._homes()])
        candidates = sorted(places, key=lambda address: address != named)
        failures = []
        for address in candidates:
            far = self._engines(address).get(far_side)
            if isinstance(far, AsnError):
                failures.append(_reason(far))
            elif far:
                joined = alone._replace(apply=far) if isinstance(far, QApply) else alone._replace(capture=far)
                if _ends_agree(joined, trusted=address != self.address and address in self._peers):
                    return joined
        looked_in = "PEERS=" if self._peers else named
        reason = failures[0] if failures else f"{looked_in} has no {far_side.engine} with this queue map."
        return alone._replace(unknown=reason)

    def replicating(self, engine: AnyEngine, recvq: str | None = None) -> list[QueueMap]:
        """Its queue maps that do not publish, or just the one that ends in `recvq`."""
        return [self.queue_map(engine, queue) for queue, end in _receivers(engine).items() if recvq in (None, end)]

    def receiving(self, recvq: str | None, first: Side = QAPP, only: Side | None = None) -> list[QueueMap]:
        """The replicating queue maps of one side at home: `first`, unless only the other has such a queue."""
        engines = sorted(self.home(only), key=lambda engine: engine.side != first)
        for engine in engines:
            if chosen := self.replicating(engine, recvq):
                return chosen
        known = [name for engine in engines for name in _receivers(engine).values() if name]
        what = f"receive queue {recvq}" if recvq else "replication queue map"
        raise msg.NO_QUEUE.error(end=self.address, what=what, hint=nearest(recvq or "", known))

    def estate(self, start: Sequence[AnyEngine] = ()) -> Estate:
        """Every engine that queues or PEERS= lead to, from home or from `start`. Home's schema may be a pattern."""
        several = "*" in self.address.schema and not start
        engines = dict.fromkeys(start or ([] if several else self.home()))
        unread = []
        for address in dict.fromkeys([*(self._homes() if several else ()), *self._peers]):
            readable, reason = self._readable_engines(address)
            engines.update(dict.fromkeys(readable))
            if reason:
                unread.append(f"{address}: {reason}")
        waiting = list(engines)
        maps: dict[QueueMap, None] = {}
        while waiting:
            for queue_map in self.queue_maps(waiting.pop(0)):
                maps[queue_map] = None
                for end in (queue_map.capture, queue_map.apply):
                    if end and end not in engines:
                        engines[end] = None
                        waiting.append(end)
        return Estate(list(engines), list(maps), unread)

    def _readable_engines(self, address: Address) -> tuple[list[AnyEngine], str]:
        """And why there is none, or why one is missing."""
        found = self._engines(address).values()
        reasons = [_reason(error) for error in found if isinstance(error, AsnError)]
        readable = [engine for engine in found if not isinstance(engine, AsnError)]
        return readable, reasons[0] if reasons else "" if readable else "it has no control tables."

    # Subscriptions

    def subscriptions(self, near: AnyEngine, queues: Iterable[str] | None = None) -> list[Subscription]:
        """All that an engine's queues carry, by name: also a half whose other half, or whose queue, is missing."""
        every = dict.fromkeys([*near.queues, *near.names_by_queue])
        found = [
            subscription
            for queue in (every if queues is None else queues)
            for subscription in self.carried_by(self.queue_map(near, queue))
        ]
        return sorted(found, key=lambda subscription: (subscription.name, subscription.queue_map.recvq))

    def carried_by(self, queue_map: QueueMap) -> list[Subscription]:
        """The same for one queue map."""
        readable = self._readable(queue_map)
        ends = ((readable.capture, readable.sendq), (readable.apply, readable.recvq))
        if not readable.capture and not readable.apply:
            raise next(error for engine, _ in queue_map.ends if (error := self._halves[engine]))
        names = {name for engine, queue in ends if engine for name in engine.names_by_queue.get(queue, ())}
        return [_joined(readable, name) for name in sorted(names)]

    def subscription(self, near: AnyEngine, half: CaptureHalf | ApplyHalf) -> Subscription:
        """The whole of one of an engine's halves."""
        return _joined(self._readable(self.queue_map(near, _queue_of(half))), half.name)

    def halves_unread(self, engine: AnyEngine) -> str:
        """Why an engine's subscriptions cannot be read. Nothing if they can."""
        if engine not in self._halves:
            halves = _tried(lambda: engine.halves)
            self._halves[engine] = halves if isinstance(halves, AsnError) else None
        error = self._halves[engine]
        return _reason(error) if error else ""

    def _readable(self, queue_map: QueueMap) -> QueueMap:
        """An end whose subscriptions cannot be read is as unknown as one that cannot be reached."""
        if queue_map.capture and (reason := self.halves_unread(queue_map.capture)):
            return queue_map._replace(capture=None, unknown=reason)
        if queue_map.apply and (reason := self.halves_unread(queue_map.apply)):
            return queue_map._replace(apply=None, unknown=reason)
        return queue_map


def _joined(queue_map: QueueMap, name: str) -> Subscription:
    capture = queue_map.capture.halves.get(name) if queue_map.capture else None
    apply = queue_map.apply.halves.get((name, queue_map.recvq)) if queue_map.apply else None
    return Subscription(name, queue_map, capture if capture and capture.sendq == queue_map.sendq else None, apply)


def _queue_of(half: CaptureHalf | ApplyHalf) -> str:
    return half.sendq if isinstance(half, CaptureHalf) else half.recvq


def _receivers(engine: AnyEngine) -> dict[str, str]:
    """The receive queue of each of its queues that does not publish."""
    if isinstance(engine, QCapture):
        return {queue: end.recvq for queue, end in engine.queues.items() if not end.publishes}
    return {queue: queue for queue in engine.queues}


def _ends_agree(queue_map: QueueMap, trusted: bool) -> bool:
    """Whether the two ends name each other. For a `trusted` peer, the user's word stands for one server's name."""
    send, receive = queue_map.send, queue_map.receive
    if not (send and receive and queue_map.capture and queue_map.apply) or send.publishes:
        return False
    if send.recvq not in ("", receive.recvq) or receive.sendq not in ("", send.sendq):
        return False
    pointers = ((send.other_end, queue_map.apply), (receive.other_end, queue_map.capture))
    if any(named.schema not in ("", engine.schema) for named, engine in pointers):
        return False
    # A site often has the same queue names between several pairs of servers, so one row at least must fit.
    fitting = [_names_server(named, engine.db) for named, engine in pointers]
    return any(fitting) if trusted else all(fitting)


def _names_server(named: Whereabouts, db: Database) -> bool:
    return not named.database or named.alias.upper() == db.name or named.server == db.server


def _engine(survey: Survey, catalog: Catalog, side: Side, schema: str) -> AnyEngine | AsnError:
    return _tried(lambda: read_engine(survey.control(side, schema), catalog))


def _tried(action: Callable[[], T]) -> T | AsnError:
    try:
        return action()
    except AsnError as error:
        return error


def _reason(error: AsnError) -> str:
    return error.messages[0].text
