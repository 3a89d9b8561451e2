"""What lies outside Db2, in one file of the sandbox: the queues, and what each engine remembers."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from enum import IntEnum
from typing import Any, NamedTuple

from asnutil.messages import engines as msg
from asnutil.sandbox.clock import ENGINES_FILE
from asnutil.sandbox.log import decode, encode

_LAYOUT = """
PRAGMA journal_mode = WAL;
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS engines (side, server, schema, started, memory, PRIMARY KEY (side, server, schema));
CREATE TABLE IF NOT EXISTS definitions (engine, name, body, PRIMARY KEY (engine, name));
CREATE TABLE IF NOT EXISTS channels (sendq, queue, held, PRIMARY KEY (sendq, queue));
CREATE TABLE IF NOT EXISTS messages (number INTEGER PRIMARY KEY AUTOINCREMENT, queue, place, level, kind, body);
CREATE INDEX IF NOT EXISTS messages_by_queue ON messages (queue, place, number);
CREATE TABLE IF NOT EXISTS rows (message, body);
CREATE INDEX IF NOT EXISTS rows_by_message ON rows (message);
PRAGMA user_version = 2;
COMMIT;
"""
_LOCK_WAIT = 600  # seconds. Whoever holds this lock waits for no other, so there is no deadlock


class EngineId(NamedTuple):
    side: str  # QCAP or QAPP
    server: str
    schema: str

    def __str__(self) -> str:
        return f"{'Q Capture' if self.side == 'QCAP' else 'Q Apply'} {self.schema} on {self.server}"


class Transit(IntEnum):
    ARRIVED = 0
    HELD = 1  # on the transmission queue of a channel that is down
    UNSENT = 2  # read from the log for a send queue that is stopped


class QueuedMessage(NamedTuple):
    number: int  # the moment of its put
    level: str
    kind: str
    body: dict[str, Any]


class Channel(NamedTuple):
    sendq: str
    queue: str
    held: bool
    sending: int  # messages on the transmission queue
    waiting: int  # messages that have arrived


def queue_name(server: str, *names: str) -> str:
    return ":".join((server, *names))


def started(sandbox: str) -> list[EngineId]:
    path = os.path.join(sandbox, ENGINES_FILE)
    if not os.path.exists(path):
        return []
    try:
        with closing(Store(sandbox)) as store:
            return store.started()
    except sqlite3.Error as error:
        raise msg.DAMAGED.error(path=path, reason=error) from None


class Store:
    def __init__(self, sandbox: str) -> None:
        self.path = os.path.join(sandbox, ENGINES_FILE)
        self._sqlite = sqlite3.connect(self.path, timeout=_LOCK_WAIT, isolation_level=None)
        self._run = self._sqlite.execute
        if not self._value("PRAGMA user_version"):
            self._sqlite.executescript(_LAYOUT)
        self._run("PRAGMA synchronous = NORMAL")

    def close(self) -> None:
        self._sqlite.close()

    def _value(self, sql: str, *values: object) -> Any:
        rows = self._run(sql, values).fetchall()
        return rows[0][0] if rows else None

    @contextmanager
    def atomic(self) -> Iterator[None]:
        outermost = not self._sqlite.in_transaction
        self._run("BEGIN IMMEDIATE" if outermost else "SAVEPOINT part")
        try:
            yield
        except BaseException:
            if self._sqlite.in_transaction:
                self._run("ROLLBACK" if outermost else "ROLLBACK TO part")
            if self._sqlite.in_transaction:
                self._run("RELEASE part")
            raise
        self._run("COMMIT" if outermost else "RELEASE part")

    # Engines

    def started(self) -> list[EngineId]:
        """Each Q Capture comes before each Q Apply."""
        sql = "SELECT side, server, schema FROM engines WHERE started ORDER BY side DESC, server, schema"
        return [EngineId(*row) for row in self._run(sql)]

    def memory(self, engine: EngineId) -> str:
        return self._value("SELECT memory FROM engines WHERE (side, server, schema) = (?, ?, ?)", *engine) or "{}"

    def remember(self, engine: EngineId, started: bool, memory: str) -> None:
        self._run("REPLACE INTO engines VALUES (?, ?, ?, ?, ?)", (*engine, started, memory))

    def definitions(self, engine: EngineId) -> list[dict[str, Any]]:
        rows = self._run("SELECT body FROM definitions WHERE engine = ? ORDER BY name", (str(engine),))
        return [decode(body) for (body,) in rows]

    def define(self, engine: EngineId, name: str, definition: dict[str, Any] | None) -> None:
        self._run("DELETE FROM definitions WHERE engine = ? AND name = ?", (str(engine), name))
        if definition:
            self._run("INSERT INTO definitions VALUES (?, ?, ?)", (str(engine), name, encode(definition)))

    # Messages

    def put(self, queue: str, message: QueuedMessage, place: Transit = Transit.ARRIVED) -> int:
        """The number that it gets, which is above that of every message before it."""
        number = max(message.number, (self._value("SELECT seq FROM sqlite_sequence") or 0) + 1)
        record = (number, queue, int(place), message.level, message.kind, encode(message.body))
        self._run("INSERT INTO messages VALUES (?, ?, ?, ?, ?, ?)", record)
        return number

    def add_row(self, number: int, row: object) -> None:
        """A transaction's rows are stored apart, so that none needs to fit in memory."""
        self._run("INSERT INTO rows VALUES (?, ?)", (number, encode(row)))

    def rows(self, number: int) -> Iterator[Any]:
        for (body,) in self._run("SELECT body FROM rows WHERE message = ? ORDER BY rowid", (number,)):
            yield decode(body)

    def browse(self, queue: str, limit: int, after: int = 0) -> list[QueuedMessage]:
        sql = "SELECT number, level, kind, body FROM messages WHERE queue = ? AND place = 0 AND number > ?"
        rows = self._run(f"{sql} ORDER BY number LIMIT ?", (queue, after, limit))
        return [QueuedMessage(number, level, kind, decode(body)) for number, level, kind, body in rows]

    def newest_of(self, queue: str, kind: str) -> int:
        sql = "SELECT max(number) FROM messages WHERE queue = ? AND place = 0 AND kind = ?"
        return self._value(sql, queue, kind) or 0

    def depth(self, queue: str, place: Transit = Transit.ARRIVED) -> int:
        return int(self._value("SELECT count(*) FROM messages WHERE queue = ? AND place = ?", queue, int(place)))

    def remove(self, queue: str, through: int = 2**63 - 1, place: Transit = Transit.ARRIVED) -> int:
        chosen, values = "FROM messages WHERE queue = ? AND place = ? AND number <= ?", (queue, int(place), through)
        self._run(f"DELETE FROM rows WHERE message IN (SELECT number {chosen})", values)
        return self._run(f"DELETE {chosen}", values).rowcount

    def send_unsent(self, queue: str, level: str) -> None:
        sql = "UPDATE messages SET place = ?, level = ? WHERE queue = ? AND place = ?"
        self._run(sql, (int(self.place_for(queue)), level, queue, int(Transit.UNSENT)))

    # Channels

    def connect(self, sendq: str, queue: str) -> None:
        self._run("INSERT OR IGNORE INTO channels VALUES (?, ?, 0)", (sendq, queue))

    def channels(self) -> list[Channel]:
        rows = self._run("SELECT sendq, queue, held FROM channels ORDER BY sendq, queue").fetchall()
        return [Channel(sendq, q, bool(held), self.depth(q, Transit.HELD), self.depth(q)) for sendq, q, held in rows]

    def place_for(self, queue: str) -> Transit:
        return Transit.HELD if self._value("SELECT max(held) FROM channels WHERE queue = ?", queue) else Transit.ARRIVED

    def hold(self, queue: str, held: bool) -> None:
        self._run("UPDATE channels SET held = ? WHERE queue = ?", (held, queue))
        if not held:
            self._run("UPDATE messages SET place = 0 WHERE queue = ? AND place = ?", (queue, int(Transit.HELD)))
