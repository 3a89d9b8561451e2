"""Engines, and the queues that join them. An end that cannot be reached stays unknown."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple, TypeVar

from asnutil.control.sides import QAPP, QCAP, Side
from asnutil.control.state import Control, Survey
from asnutil.db2.database import Database, Record
from asnutil.db2.sql import equals
from asnutil.db2.times import ServerTime, server_time
from asnutil.messages import AsnError, Message, nearest
from asnutil.messages import status as msg

T = TypeVar("T")
Address = tuple[str, str]  # database, schema
_PREFIX = {QCAP: "CAPTURE", QAPP: "APPLY"}  # of the columns in which the other end names this one


class Engine:
    """One Q Capture or Q Apply schema."""

    def __init__(self, control: Control) -> None:
        self.control, self.db, self.side = control, control.db, control.side
        self.name = f"{control.db.name}.{control.schema}"
        self.levels = control.levels
        rows = control.read(self.side.queues, rest=f"ORDER BY {self.side.queue} WITH UR")
        self.queues = {row[self.side.queue]: row for row in rows}

    def __str__(self) -> str:
        return f"{self.side.engine} {self.name}"

    @cached_property
    def clock(self) -> ServerTime:
        return server_time(self.db)

    @property
    def replicating(self) -> dict[str, Record]:
        """The queues that join two engines, unlike those that publish events."""
        return {name: row for name, row in self.queues.items() if row.get("MESSAGE_FORMAT", "C") == "C"}

    @property
    def interval(self) -> float:
        """Seconds between monitor rows."""
        return float(self.control.parms.get("MONITOR_INTERVAL") or 60000) / 1000

    def rows(self, table: str, columns: str, *conditions: str, rest: str = "") -> list[Record]:
        """Read without locks, so that no engine ever waits for us."""
        where = f"WHERE {' AND '.join(conditions)} " if conditions else ""
        return self.control.read(table, columns, f"{where}{rest} WITH UR")

    def newest(self, table: str, *conditions: str) -> Record | None:
        rows = self.rows(table, "*", *conditions, rest="ORDER BY MONITOR_TIME DESC FETCH FIRST 1 ROW ONLY")
        return rows[0] if rows else None

    def newest_for(self, queue: str, *conditions: str) -> Record | None:
        return self.newest(self.side.queue_monitor, equals(self.side.queue, queue), *conditions)


class Link(NamedTuple):
    """A queue map. At least one end is known; a publishing queue has no Q Apply."""

    capture: Engine | None
    send: Record
    apply: Engine | None
    recv: Record
    unknown: str = ""  # why the other end is missing

    @property
    def sendq(self) -> str:
        return (self.send or self.recv).get("SENDQ") or ""

    @property
    def recvq(self) -> str:
        return (self.recv or self.send).get("RECVQ") or ""

    @property
    def publishing(self) -> bool:
        return str(self.send.get("MESSAGE_FORMAT", "C")) != "C"

    @property
    def warnings(self) -> list[Message]:
        side = QAPP if self.capture else QCAP
        return [msg.UNKNOWN_END(link=self, side=side.engine, reason=self.unknown)] if self.unknown else []

    def end(self, side: Side) -> str:
        """The name of an end, as far as it is known."""
        engine, other = (self.capture, self.recv) if side == QCAP else (self.apply, self.send)
        return (
            engine.name
            if engine
            else ""
            if self.publishing
            else ".".join(part or "?" for part in _address(other, side))
        )

    def __str__(self) -> str:
        if self.publishing:
            return f"{self.sendq} of {self.end(QCAP)}"
        return f"{self.sendq or '?'} of {self.end(QCAP)} to {self.recvq or '?'} of {self.end(QAPP)}"


def _address(row: Record, side: Side) -> Address:
    """Where a queue's row says that its other end is."""
    alias, server, schema = (row.get(f"{_PREFIX[side]}_{part}") or "" for part in ("ALIAS", "SERVER", "SCHEMA"))
    return (alias or server).upper(), schema


def _names(row: Record, engine: Engine, trusted: bool) -> bool:
    """Whether a queue's row can mean this engine. The user's word stands for the server's name."""
    alias, server, schema = (row.get(f"{_PREFIX[engine.side]}_{part}") for part in ("ALIAS", "SERVER", "SCHEMA"))
    there = trusted or not (alias or server) or (alias or "").upper() == engine.db.name or server == engine.db.server
    return there and (schema or engine.control.schema) == engine.control.schema


class Topology:
    """Finds engines as they are asked for, and connects to each database once."""

    def __init__(self, connect: Callable[[str], Database], home: Address, peers: Sequence[Address] = ()) -> None:
        self._connect, self._home, self._peers = connect, home, [peer for peer in peers if peer != home]
        self._by_alias = not peers
        self._databases: dict[str, Database | AsnError] = {}
        self._schemas: dict[Address, dict[Side, Engine | AsnError]] = {}

    def _engines(self, address: Address) -> dict[Side, Engine | AsnError]:
        name, schema = address
        if address not in self._schemas:
            if name not in self._databases:
                self._databases[name] = _tried(lambda: self._connect(name))
            db = self._databases[name]
            survey = db if isinstance(db, AsnError) else _tried(lambda: Survey(db, [schema]))
            self._schemas[address] = (
                dict.fromkeys(_PREFIX, survey)
                if isinstance(survey, AsnError)
                else {side: _engine(survey, side, schema) for side in survey.sides(schema)}
            )
        return self._schemas[address]

    def home(self, side: Side | None = None) -> list[Engine]:
        """The engines of DB= and SCHEMA=. Unlike a peer, they have to be readable."""
        found = []
        for at, engine in self._engines(self._home).items():
            if side in (None, at):
                if isinstance(engine, AsnError):
                    raise engine
                found.append(engine)
        if not found:
            what = side.engine if side else "Q Capture or Q Apply"
            raise msg.NO_ENGINE.error(db=self._home[0], schema=self._home[1], engine=what, hint="")
        return found

    def link(self, near: Engine, queue: str) -> Link:
        row, side = near.queues[queue], QAPP if near.side == QCAP else QCAP
        alone = Link(near, row, None, {}) if near.side == QCAP else Link(None, {}, near, row)
        if alone.publishing:
            return alone
        named = _address(row, side)
        if not self._by_alias:
            # The one that the row names goes first: queue names alone may fit several.
            addresses = sorted([*self._peers, self._home], key=lambda address: address != named)
        elif re.fullmatch(r"[A-Z0-9@#$_]{1,18}", named[0]):
            addresses = [(named[0], named[1] or "ASN"), self._home]
        else:
            return alone._replace(unknown="its row names no database. Give PEERS=.")
        reasons = []
        for address in addresses:
            far = self._engines(address).get(side)
            if isinstance(far, AsnError):
                reasons.append(far.messages[0].text)
            elif far:
                trusted = address != self._home and bool(self._peers)
                other = far.queues.get(row.get(side.queue) or "")
                if (
                    other
                    and (other.get(near.side.queue) or queue) == queue
                    and self._meet(near, row, far, other, trusted)
                ):
                    return Link(near, row, far, other) if side == QAPP else Link(far, other, near, row)
        looked = ", ".join(".".join(address) for address in addresses[:-1] or addresses) if self._by_alias else "PEERS="
        return alone._replace(unknown=reasons[0] if reasons else f"{looked} has no {side.engine} with this queue map.")

    def _meet(self, near: Engine, row: Record, far: Engine, other: Record, trusted: bool) -> bool:
        # A site often has the same queue names between several pairs of servers. So a peer is taken on trust
        # only if its row points back here, or ours points at it.
        there, back = _names(row, far, False), _names(other, near, False)
        if there and back:
            return True
        return trusted and (there or back) and _names(row, far, True) and _names(other, near, True)

    def receiving(self, recvq: str | None, first: Side = QAPP) -> list[Link]:
        """The queue maps of one side at home: `first`, unless only the other has such a queue."""
        known: list[str] = []
        for engine in sorted(self.home(), key=lambda engine: engine.side != first):
            rows = engine.replicating
            known += filter(None, (row["RECVQ"] for row in rows.values()))
            if chosen := [name for name, row in rows.items() if recvq in (None, row["RECVQ"])]:
                return [self.link(engine, name) for name in chosen]
        what = f"receive queue {recvq}" if recvq else "replication queue map"
        raise msg.NO_QUEUE.error(end=".".join(self._home), what=what, hint=nearest(recvq or "", known))

    def whole(self) -> tuple[list[Engine], list[Link], list[str]]:
        """Every engine that queues or PEERS= lead to, their links, and what is wrong with the peers that gave none."""
        engines, failures = self.home(), []
        for peer in self._peers:
            found = list(self._engines(peer).values())
            engines += [engine for engine in found if isinstance(engine, Engine)]
            errors = [error.messages[0].text for error in found if isinstance(error, AsnError)]
            if errors or not found:
                failures.append(f"{'.'.join(peer)}: {errors[0] if errors else 'it has no control tables.'}")
        links: list[Link] = []
        done: set[tuple[Engine | None, str]] = set()
        for engine in engines:  # which grows
            for queue in engine.queues:
                if (engine, queue) not in done:
                    links.append(link := self.link(engine, queue))
                    done |= {(link.capture, link.sendq), (link.apply, link.recvq)}
                    engines += [end for end in (link.capture, link.apply) if end and end not in engines]
        return engines, links, failures


def _engine(survey: Survey, side: Side, schema: str) -> Engine | AsnError:
    return _tried(lambda: Engine(survey.control(side, schema)))


def _tried(action: Callable[[], T]) -> T | AsnError:
    try:
        return action()
    except AsnError as error:
        return error
