"""What Q Capture and Q Apply share: control tables, levels, start and stop, traces, and what they remember."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, NamedTuple

from asnutil.control import levels
from asnutil.control.levels import V1140, Level
from asnutil.control.sides import Side
from asnutil.db2.database import Record, SqlError
from asnutil.db2.model import Key, Table
from asnutil.db2.sql import identifier, identifiers, qualified
from asnutil.db2.times import stamp
from asnutil.messages import AsnError, Message
from asnutil.messages import engines as msg
from asnutil.sandbox.clock import SECOND, SandboxClock, local_time
from asnutil.sandbox.database import SandboxDatabase
from asnutil.sandbox.engines.store import EngineId, Store
from asnutil.sandbox.log import Committer, decode, encode

MILLISECOND = SECOND // 1000
BATCH = 500  # transactions in one step
FOLLOW = "SANDBOX_"  # before the subtype of a signal by which the way back follows its bidirectional partner
NEVER = "1900-01-01-00.00.00.000000"
_SETTINGS = ("MONITOR_INTERVAL", "MONITOR_LIMIT", "TRACE_LIMIT", "SIGNAL_LIMIT", "PRUNE_INTERVAL", "STARTALLQ")
_OWN_SETTINGS = ("STARTMODE", "COMPATIBILITY", "REPORT_EXCEPTIONS", "LOGMARKERTZ")
_REFUSED = ("AUTOSTOP", "REMOTE_SRC_SERVER", "REMOTE_SOURCE_DB_LOC", "USE_CAPCMD_TABLE", "USE_APPLYCMD_TABLE")


def local_stamp(moment: int) -> str:
    return stamp(local_time(moment))


def utc_stamp(moment: int) -> str:
    return stamp(datetime.fromtimestamp(moment // SECOND, UTC).replace(microsecond=moment % SECOND))


def lsn(position: int) -> bytes:
    return position.to_bytes(16)


class StartOptions(NamedTuple):
    """The parameters of a start."""

    possible_level: Level | None = None
    activate: Level | None = None
    lsn: int | None = None  # positions in the log, which are moments
    maxcmtseq: int = 0
    settings: Mapping[str, Any] = {}  # in the place of columns of the parameter table


class Surroundings(NamedTuple):
    store: Store
    clock: SandboxClock
    connect: Callable[[str], SandboxDatabase]
    subsystem: Callable[[str | None, str | None], str]  # the sandbox's name for an alias and a server


@dataclass
class Memory:
    started: bool = False
    started_at: int = 0
    edition: int = 0  # of its subscriptions, so that another job sees that they have changed
    ended_by: str = ""  # the message of the error that stopped it
    level: str = ""  # the current one
    levels: str = ""  # all three, as it reports them
    settings: dict[str, Any] = field(default_factory=dict)
    reported_at: int = 0
    pruned_at: int = 0
    queues: dict[str, Any] = field(default_factory=dict)
    counts: dict[str, int] = field(default_factory=dict)  # since the last monitor row
    # Of Q Capture alone
    position: int = 0  # of the last commit read; 0 if it has no restart message
    lowest: int = 0  # transactions that began before this are not seen
    catching_up_to: int = 0  # after a start with lsn=
    sub_id: int = 0  # the last one given
    ignored: list[Record] = field(default_factory=list)
    # Of Q Apply alone
    busy: bool = False  # a load, or a spill queue, may need work
    restoring: bool = False  # a constraint may be due


class StandIn:
    side: Side
    trace_table: str
    queue_type: Callable[..., Any]

    def __init__(self, around: Surroundings, address: EngineId) -> None:
        self.around, self.address, self.store = around, address, around.store
        self.db = around.connect(address.server)
        self._stored = ""
        self.recall()

    # What each engine supplies

    def begin(self, options: StartOptions) -> None:
        raise NotImplementedError

    def work(self) -> bool:
        """One step, and whether it had anything to do."""
        raise NotImplementedError

    def write_monitor_rows(self, now: int) -> None:
        raise NotImplementedError

    def obey(self, verb: str, value: str) -> None:
        raise NotImplementedError

    def forget(self) -> None:
        """Drop what was derived from the store."""
        raise NotImplementedError

    # Steps

    def recall(self) -> None:
        self._stored = self.store.memory(self.address)
        self.memory = Memory(**decode(self._stored))
        self.memory.queues = {name: self.queue_type(**queue) for name, queue in self.memory.queues.items()}
        self.forget()

    @contextmanager
    def step(self) -> Iterator[None]:
        """One unit of work in Db2, and then one in the store. A step that fails leaves no trace in either."""
        try:
            with self.store.atomic():
                if self.store.memory(self.address) != self._stored:  # another job has given it a turn
                    self.recall()
                self.db.writer = Committer(f"ASN{self.side.name}", f"ASN{self.side.name}")
                yield
                self.db.commit()
                queues = {name: vars(queue) for name, queue in self.memory.queues.items()}
                memory = encode(vars(self.memory) | {"queues": queues})
                if memory != self._stored:
                    self.store.remember(self.address, self.memory.started, memory)
                    self._stored = memory
        except BaseException:
            self._stored = ""
            self.db.rollback()
            raise

    def define(self, name: str, subscription: Record | None) -> None:
        self.store.define(self.address, name, subscription)
        self.memory.edition += 1

    @property
    def now(self) -> int:
        return self.around.clock.moment()

    @property
    def level(self) -> Level:
        return levels.parse(self.memory.level)

    # Control tables, by their names without IBMQREP_

    def _name(self, table: str) -> Key:
        return self.address.schema, "IBMQREP_" + table.removeprefix("IBMQREP_")

    def control_table(self, table: str) -> Table | None:
        return self.db.table(self._name(table))

    def _run(self, sql: str, table: str, where: Record, values: Record | None = None) -> Any:
        tests = " AND ".join(f"{identifier(column)} = ?" for column in where)
        text = sql.replace("<table>", qualified(*self._name(table)), 1) + (f" WHERE {tests}" if tests else "")
        return self.db.execute(text, [*(values or {}).values(), *where.values()])

    def select(self, table: str, **where: object) -> list[Record]:
        result = self._run("SELECT * FROM <table>", table, where)
        return [
            {name: v.rstrip(" ") if isinstance(v, str) else v for name, v in zip(result.columns, row, strict=True)}
            for row in result.rows
        ]

    def insert(self, table: str, **values: object) -> None:
        sql = f"INSERT INTO <table> ({identifiers(values)}) VALUES ({', '.join('?' * len(values))})"
        self._run(sql, table, {}, values)

    def update(self, table: str, where: Record, **values: object) -> int:
        sql = "UPDATE <table> SET " + ", ".join(f"{identifier(column)} = ?" for column in values)
        return int(self._run(sql, table, where, values).affected)

    def delete(self, table: str, **where: object) -> None:
        self._run("DELETE FROM <table>", table, where)

    def set_state(self, table: str, where: Record, state: str, why: Message, **more: object) -> None:
        self.update(table, where, STATE=state, STATE_TIME=local_stamp(self.now), STATE_INFO=why.id, **more)
        self.trace(why)

    def trace(self, message: Message) -> None:
        operation = {"I": "INFO", "W": "WARNING", "E": "ERROR"}[message.id[-1]]
        text = str(message).encode()[:1024].decode(errors="ignore")
        self.insert(self.trace_table, OPERATION=operation, TRACE_TIME=local_stamp(self.now), DESCRIPTION=text)

    def monitor(self, table: str, **values: object) -> None:
        """Of what the stand-in does not measure, a required count is zero and the rest is null."""
        found = self.control_table(table)
        columns = found.columns if found else {}
        zeros = {name: 0 for name, column in columns.items() if not column.nullable}
        known = {name: value for name, value in values.items() if name in columns or not found}
        capped = {name: min(value, 2**31 - 1) if isinstance(value, int) else value for name, value in known.items()}
        self.insert(table, **(zeros | capped))

    # Start and stop

    def start(self, options: StartOptions) -> None:
        memory = self.memory
        if memory.started:
            raise msg.ALREADY_STARTED.error(engine=self.address, table=self.side.enq)
        rows = self.select(self.side.parms)
        if len(rows) != 1:
            raise self.cannot_start(f"{self.side.parms} has {len(rows)} rows, and needs one")
        parms = rows[0]
        for name in _REFUSED:
            if parms.get(name) not in (None, "", "N"):
                raise self.cannot_start(f"its {name} is {parms[name]}, which the stand-in does not do")
        self._set_levels(parms, options)
        memory.settings = {name: parms[name] for name in _SETTINGS + _OWN_SETTINGS if name in parms}
        memory.settings.update(options.settings)
        memory.started, memory.started_at, memory.ended_by = True, self.now, ""
        memory.reported_at, memory.counts = 0, {}
        self.trace(msg.STARTED(engine=self.address, levels=memory.levels))
        self.begin(options)

    def cannot_start(self, reason: str) -> AsnError:
        return msg.CANNOT_START.error(engine=self.address, reason=reason)

    def _set_levels(self, parms: Record, options: StartOptions) -> None:
        def stored(column: str, default: Level) -> Level:
            try:
                return levels.parse(parms[column]) if parms.get(column) else default
            except ValueError:
                raise self.cannot_start(f"its {column} is {parms[column]}, which is no level") from None

        arch = stored("ARCH_LEVEL", Level(0))
        if options.possible_level and options.possible_level.release != arch.release:
            raise self.cannot_start(f"its code is at {options.possible_level}, and its ARCH_LEVEL is {arch.arch}")
        if arch < V1140:
            if options.activate:
                raise self.cannot_start(f"activate= needs ARCH_LEVEL 1140, and it is {arch}")
            self.memory.level, self.memory.levels = str(arch), f"ARCH_LEVEL {arch}"
            return
        current = stored("CURRENT_LEVEL", arch)
        tables = stored("CONTROL_TABLES_LEVEL", current)
        possible = options.possible_level or max(tables, stored("POSSIBLE_LEVEL", tables))
        if options.activate and not current <= options.activate <= tables:
            raise self.cannot_start(
                f"activate={options.activate} is not between its CURRENT_LEVEL {current} and its "
                f"CONTROL_TABLES_LEVEL {tables} (ASN0734E)"
            )
        current = options.activate or current
        shown = f"the levels {current} (current), {tables} (tables), {possible} (possible)"
        if not arch <= current <= tables <= possible:
            raise self.cannot_start(f"it has {shown}, and needs 1140 <= current <= tables <= possible")
        self.update(self.side.parms, {}, POSSIBLE_LEVEL=str(possible), CURRENT_LEVEL=str(current))
        self.memory.level, self.memory.levels = str(current), shown

    def stop(self, error: Message | None = None) -> None:
        self.memory.started, self.memory.ended_by = False, str(error or "")
        with suppress(SqlError):  # it ends even if it cannot say so
            self.trace(error or msg.STOPPED(engine=self.address))

    def chosen_queues(self, name: str) -> list[Record]:
        rows = [row for row in self.select(self.side.queues) if name in (row[self.side.queue], "ALL")]
        if not rows:
            raise msg.NO_SUCH.error(engine=self.address, what=f"queue {name}")
        return rows

    # Evidence

    def report(self) -> None:
        """Write the monitor rows if they are due. After an idle gap that is one set, not one for each interval."""
        memory, now = self.memory, self.now
        if now >= memory.reported_at + max(1, memory.settings["MONITOR_INTERVAL"]) * MILLISECOND:
            self.write_monitor_rows(now)
            memory.reported_at = now
            if now >= memory.pruned_at + memory.settings["PRUNE_INTERVAL"] * SECOND:
                self.prune()

    def prune(self) -> None:
        self.memory.pruned_at = self.now
        for table in dict.fromkeys((self.side.monitor, self.side.queue_monitor)):
            self.delete_older(table, "MONITOR_TIME < ?", "MONITOR_LIMIT")
        self.delete_older(self.trace_table, "TRACE_TIME < ?", "TRACE_LIMIT")

    def delete_older(self, table: str, condition: str, limit: str) -> None:
        oldest = max(0, self.now - self.memory.settings[limit] * 60 * SECOND)
        self.db.execute(f"DELETE FROM {qualified(*self._name(table))} WHERE {condition}", [local_stamp(oldest)])


def count(counts: dict[str, int], name: str, amount: int = 1) -> None:
    counts[name] = counts.get(name, 0) + amount
