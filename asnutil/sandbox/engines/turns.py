"""The engines of a sandbox, and their turns. A started engine is a state of the sandbox, not a process.

with Engines(sandbox) as engines:
    engines.start(EngineId("QCAP", "DB2A", "ASN"))
    engines.turn(EngineId("QCAP", "DB2A", "ASN"))     # or settle(), for all of them
"""

import os
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Self

from asnutil.db2.database import LOCKED, SqlError
from asnutil.messages import AsnError, some
from asnutil.messages import engines as msg
from asnutil.sandbox import database, files
from asnutil.sandbox.clock import ENGINES_FILE, SandboxClock
from asnutil.sandbox.database import SandboxDatabase
from asnutil.sandbox.engines.apply import Apply
from asnutil.sandbox.engines.capture import Capture
from asnutil.sandbox.engines.engine import BATCH, StandIn, StartOptions, Surroundings
from asnutil.sandbox.engines.store import Channel, EngineId, Store, Transit

_DEFAULTS = StartOptions()
_MAX_ROUNDS = 50


class Engines:
    def __init__(self, sandbox: str) -> None:
        self.sandbox, self.clock = sandbox, SandboxClock(sandbox)
        self._connections: dict[str, SandboxDatabase] = {}
        self._engines: dict[EngineId, StandIn] = {}
        try:
            self.store = Store(sandbox)
        except sqlite3.Error as error:
            raise msg.DAMAGED.error(path=os.path.join(sandbox, ENGINES_FILE), reason=error) from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        self.disconnect()
        self.store.close()
        if isinstance(error, sqlite3.DatabaseError):
            raise msg.DAMAGED.error(path=self.store.path, reason=error) from None

    def disconnect(self) -> None:
        """Close the subsystems, as is needed before a file is replaced. The next turn opens them again."""
        for db in self._connections.values():
            db.close()
        self._connections.clear()
        self._engines.clear()

    def engine(self, address: EngineId) -> StandIn:
        if address not in self._engines:
            around = Surroundings(self.store, self.clock, self._connect, self._subsystem)
            self._engines[address] = (Capture if address.side == "QCAP" else Apply)(around, address)
        return self._engines[address]

    def _connect(self, name: str) -> SandboxDatabase:
        """The engines of a subsystem share a connection, since they never work at once."""
        if name not in self._connections:
            self._connections[name] = database.connect(self.sandbox, name)
            self._connections[name].never_wait()
        return self._connections[name]

    def _subsystem(self, alias: str | None, server: str | None) -> str:
        known = files.names(self.sandbox)
        return next((name for name in (alias, server) if name and name in known), alias or server or "")

    # Commands

    def start(self, address: EngineId, options: StartOptions = _DEFAULTS) -> None:
        self.clock.refresh()
        engine = self.engine(address)
        try:
            with engine.step():
                engine.start(options)
        except SqlError as error:
            raise engine.cannot_start(f"SQLCODE {error.sqlcode}: {error.text} (ASN0552E)") from None

    def command(self, address: EngineId, verb: str, value: str = "") -> None:
        """STOP, PRUNE, REINIT, REINITQ, STARTQ, STOPQ, SPILLSUB or RESUMESUB."""
        with self._running(address) as engine:
            if verb == "STOP":
                engine.stop()
            elif verb == "PRUNE":
                engine.prune()
            else:
                engine.obey(verb, value)

    def change_settings(self, address: EngineId, settings: Mapping[str, Any]) -> None:
        with self._running(address) as engine:
            engine.memory.settings.update(settings)

    def status(self, address: EngineId) -> list[str]:
        with self._running(address) as engine:
            side = engine.side
            lines = [str(msg.RUNNING(engine=address, levels=engine.memory.levels))]
            for row in engine.select(side.queues):
                level = f", {side.queue_level} {row[side.queue_level]}" if row.get(side.queue_level) else ""
                lines.append(f"  {row[side.queue]}: state {row['STATE']}{level}")
            return lines

    @contextmanager
    def _running(self, address: EngineId) -> Iterator[StandIn]:
        self.clock.refresh()
        engine = self.engine(address)
        with engine.step():
            if not engine.memory.started:
                why = engine.memory.ended_by and f" It ended with: {engine.memory.ended_by}"
                raise msg.NOT_RUNNING.error(engine=address, why=why)
            yield engine

    # Turns

    def turn(self, address: EngineId) -> bool:
        """One step of work and the monitor rows that are due. Whether there was work."""
        self.clock.refresh()
        worked = self._step(address, report=False)
        self._step(address, report=True)
        return worked

    def settle(self) -> None:
        """Turns until nothing is left to do. Monitor rows come last, so that they show all of it."""
        self.clock.refresh()
        started = self.store.started()
        # Two one-way subscriptions can send a change to and fro for ever, as they would at a real site. So an
        # engine works until it is idle, and only so many rounds follow.
        for _ in range(_MAX_ROUNDS):
            if not [address for address in started if self._until_idle(address)]:
                break
        for address in started:
            self._step(address, report=True)

    def _until_idle(self, address: EngineId) -> bool:
        worked = False
        while self._step(address, report=False):
            worked = True
        return worked

    def _step(self, address: EngineId, report: bool) -> bool:
        try:
            engine = self.engine(address)
        except AsnError:  # its subsystem is down, and it waits for it
            return False
        try:
            with engine.step():
                if engine.memory.started and report:
                    engine.report()
                return engine.memory.started and not report and engine.work()
        except AsnError as error:
            # A job that waits may hold a lock. The engine then loses its turn, and the job goes on.
            if not (isinstance(error, SqlError) and error.sqlcode in LOCKED):
                with engine.step():
                    engine.stop(msg.ENDED(engine=address, reason=error))
            return False

    # Queues

    def channels(self, sendq: str | None = None) -> list[Channel]:
        every = self.store.channels()
        chosen = [channel for channel in every if sendq in (None, channel.sendq)]
        if sendq and not chosen:
            raise msg.NO_QUEUE.error(name=sendq, known=some(sorted({channel.sendq for channel in every})) or "none")
        return chosen

    def hold(self, sendq: str, held: bool = True) -> None:
        with self.store.atomic():
            for channel in self.channels(sendq):
                self.store.hold(channel.queue, held)

    def lose(self, sendq: str) -> int:
        """Empty the queue at both ends of its channel. The number of messages lost."""
        with self.store.atomic():
            places = (Transit.ARRIVED, Transit.HELD)
            return sum(self.store.remove(c.queue, place=place) for c in self.channels(sendq) for place in places)

    def get(self, sendq: str) -> Iterator[str]:
        """Take the published records off the queue. They stay there unless all are read."""
        with self.store.atomic():
            for channel in self.channels(sendq):
                while messages := self.store.browse(channel.queue, BATCH):
                    for message in messages:
                        if not message.body.get("published"):
                            raise msg.NOT_PUBLISHED.error(name=sendq)
                        yield from self.store.rows(message.number)
                    self.store.remove(channel.queue, messages[-1].number)
