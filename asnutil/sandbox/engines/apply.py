"""Q Apply: reads its receive queues in order, and does what each message says."""

from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any

from asnutil.control import levels
from asnutil.control.levels import V1140
from asnutil.control.sides import QAPP
from asnutil.db2.database import Record
from asnutil.messages import Message as Note
from asnutil.messages import engines as msg
from asnutil.sandbox.engines import control_messages, loads
from asnutil.sandbox.engines.applying import ArrivedTransaction, Halt
from asnutil.sandbox.engines.engine import BATCH, MILLISECOND, NEVER, StandIn, StartOptions, count, local_stamp, lsn
from asnutil.sandbox.engines.sources import Unfit
from asnutil.sandbox.engines.store import QueuedMessage, queue_name
from asnutil.sandbox.engines.targets import StartedTarget, target_from

_LATENCIES = ("END2END_LATENCY", "CAPTURE_LATENCY", "QLATENCY", "APPLY_LATENCY")
_DATA = ("transaction", "heartbeat")


@dataclass
class ReceiveQueue:
    active: bool = False
    started_at: int = 0
    sender: list[str] = field(default_factory=list)  # Q Capture's server and schema
    series: int = 0  # of the last message taken
    sequence: int = 0
    taken: int = 0  # its number
    at_gap: bool = False
    reached: int = 0  # the source's moment up to which all is applied; 0 if nothing has come since the start
    applied: int = 0  # the last commit
    counts: dict[str, int] = field(default_factory=dict)


class Apply(StandIn):
    side, trace_table, queue_type = QAPP, "APPLYTRACE", ReceiveQueue

    def forget(self) -> None:
        self._targets: dict[tuple[str, str], StartedTarget] | None = None

    @property
    def queues(self) -> dict[str, ReceiveQueue]:
        return self.memory.queues

    @property
    def targets(self) -> dict[tuple[str, str], StartedTarget]:
        """The started subscriptions by queue and name, as they were defined at their start or at a reinitq."""
        if self._targets is None:
            found = (StartedTarget(**definition) for definition in self.store.definitions(self.address))
            self._targets = {(target.recvq, target.name): target for target in found}
        return self._targets

    def hold(self, target: StartedTarget) -> StartedTarget:
        self.targets[target.recvq, target.name] = target
        self.define(f"{target.recvq} {target.name}", target._asdict())
        self.memory.busy = self.memory.busy or target.state in ("L", "F")
        return target

    def drop(self, recvq: str, name: str) -> None:
        self.targets.pop((recvq, name), None)
        self.define(f"{recvq} {name}", None)

    def read_target(self, recvq: str, name: str, source: Record) -> StartedTarget:
        for row in self.select("TARGETS", SUBNAME=name, RECVQ=recvq):
            return target_from(row, self.select("TRG_COLS", RECVQ=recvq, SUBNAME=name), source)
        raise Unfit(f"IBMQREP_TARGETS has no row for it on {recvq}")

    def move(self, target: StartedTarget, state: str, why: Note, **more: object) -> StartedTarget:
        self.set_state("TARGETS", target.where, state, why, **more)
        return self.hold(target._replace(state=state))

    def deactivate(self, recvq: str, name: str, why: Note) -> None:
        if target := self.targets.get((recvq, name)):
            loads.drop_spill_queue(self, target)
        self.drop(recvq, name)
        self.set_state("TARGETS", {"SUBNAME": name, "RECVQ": recvq}, "I", why)

    def fail(self, recvq: str, name: str, sub_id: int | None, why: Note) -> None:
        """Stop a subscription on both sides."""
        self.deactivate(recvq, name, why)
        self.tell(recvq, "failed", name=name, sub_id=sub_id, why=why)

    def tell(self, recvq: str, kind: str, **body: Any) -> None:
        adminq = queue_name(*self.queues[recvq].sender, "administration")
        self.store.put(adminq, QueuedMessage(self.now, self.memory.level, kind, body))

    def tell_level(self, recvq: str) -> None:
        self.tell(recvq, "level", queue=queue_name(self.address.server, recvq), level=self.memory.level)

    # Starting, and commands

    def begin(self, options: StartOptions) -> None:
        for queue in self.queues.values():
            queue.active = False
        for row in self.select("RECVQUEUES"):
            if row["STATE"] == "A" or self.memory.settings.get("STARTALLQ") == "Y":
                self._start_queue(row)

    def _start_queue(self, row: Record) -> None:
        recvq = row["RECVQ"]
        if row["STATE"] != "A":
            self.set_state("RECVQUEUES", {"RECVQ": recvq}, "A", msg.QUEUE_STARTED(queue=recvq))
        named = [self.around.subsystem(row["CAPTURE_ALIAS"], row["CAPTURE_SERVER"]), row["CAPTURE_SCHEMA"]]
        old = self.queues.get(recvq) or ReceiveQueue(sender=named)
        self.queues[recvq] = queue = ReceiveQueue(True, self.now, old.sender, old.series, old.sequence, old.taken)
        if b"" < self._last_done(recvq) < _identifier(old.taken):
            queue.series = 0  # its server was restored, so the next message does not follow the last one applied
        self._read_targets(recvq)
        self.memory.restoring = True
        if self.level >= V1140 and (row["CAPTURE_LEVEL"] or "") >= V1140.arch:
            self.tell_level(recvq)

    def _last_done(self, recvq: str) -> bytes:
        return max((bytes(row["MQMSGID"]) for row in self.select("DONEMSG", RECVQ=recvq)), default=b"")

    def _read_targets(self, recvq: str) -> None:
        sources = {name: target.source for (queue, name), target in self.targets.items() if queue == recvq}
        for name in sources:
            self.drop(recvq, name)
        for row in self.select("TARGETS", RECVQ=recvq):
            name = row["SUBNAME"]
            try:
                if row["STATE"] != "I":
                    self.hold(self.read_target(recvq, name, sources.get(name, {})))
            except Unfit as reason:
                self.fail(recvq, name, row["SUB_ID"], msg.SUBSCRIPTION_FAILED(name=name, reason=reason))

    def _stop_queue(self, recvq: str, why: Note) -> None:
        if recvq in self.queues:
            self.queues[recvq].active = False
        self.set_state("RECVQUEUES", {"RECVQ": recvq}, "I", why)

    def obey(self, verb: str, value: str) -> None:
        if verb == "SPILLSUB":
            target = self._named(value, "A")
            loads.spill(self, target, "S", msg.SUBSCRIPTION_STATE(name=target.name, state="S"))
        elif verb == "RESUMESUB":
            target = self._named(value, "S")
            self.move(target, "F", msg.SUBSCRIPTION_STATE(name=target.name, state="F"))
        else:
            for row in self.chosen_queues(value):
                self._work_queue(verb, row)

    def _named(self, queue_and_name: str, state: str) -> StartedTarget:
        recvq, _, name = queue_and_name.partition(":")
        target = self.targets.get((recvq, name))
        if not target or target.state != state:
            raise msg.NO_SUCH.error(engine=self.address, what=f"subscription {queue_and_name} in state {state}")
        return target

    def _work_queue(self, verb: str, row: Record) -> None:
        recvq = row["RECVQ"]
        active = recvq in self.queues and self.queues[recvq].active
        if verb == "STOPQ":
            self._stop_queue(recvq, msg.QUEUE_STOPPED(queue=recvq))
        elif verb == "STARTQ" and not active:
            self._start_queue(row)
        elif verb == "REINITQ" and active:
            self._read_targets(recvq)

    # Working

    def work(self) -> bool:
        if self.memory.busy and self._load():
            return True
        if self.memory.restoring:
            loads.restore_constraints(self)
            return True
        # Each queue's changes have a unit of work of their own, and a busy queue does not starve the others.
        for recvq in list(self.queues):
            if self.queues[recvq].active and self._receive(recvq):
                self.queues[recvq] = self.queues.pop(recvq)
                return True
        return False

    def _load(self) -> bool:
        for target in self.targets.values():
            queue = self.queues.get(target.recvq)
            if queue and queue.active and target.source and target.state in ("L", "F"):
                self.db.writer = self.db.writer._replace(origin=queue.sender[0])
                if target.state == "L":
                    loads.copy(self, target)
                else:
                    self._drain(target)
                return True
        self.memory.busy = False
        return False

    def _drain(self, target: StartedTarget) -> None:
        name = loads.spill_queue(self, target)
        messages = self.store.browse(name, BATCH)
        if not messages:
            loads.end(self, target)
            control_messages.follow(self, target, "CAPSTART")
        for message in messages:
            if not self._apply(target.recvq, message, spilled=True):
                break
            self.store.remove(name, message.number)

    def _receive(self, recvq: str) -> bool:
        queue, name = self.queues[recvq], queue_name(self.address.server, recvq)
        messages = self.store.browse(name, 1)
        if not messages:
            return False
        if not self._is_next(queue, messages[0]):
            return self._at_gap(recvq, name, messages[0])
        if messages[0].kind in _DATA:  # any other may alter a table, and so ends the unit of work
            messages = list(takewhile(lambda message: message.kind in _DATA, self.store.browse(name, BATCH)))
        queue.sender, queue.at_gap = messages[0].body["sender"], False
        self.db.writer = self.db.writer._replace(origin=queue.sender[0])
        done = self._last_done(recvq)
        last = None
        with self.db.atomic():
            for message in messages:
                if not self._is_next(queue, message) or not self._take(recvq, message, done):
                    break
                queue.series, queue.sequence, last = message.body["series"], message.body["sequence"], message
        if last:
            self.store.remove(name, last.number)
            queue.taken = last.number
            # If the job is killed before the store commits, this row keeps the messages from being applied twice.
            self.delete("DONEMSG", RECVQ=recvq)
            self.insert("DONEMSG", RECVQ=recvq, MQMSGID=_identifier(last.number))
        return True

    def _is_next(self, queue: ReceiveQueue, message: QueuedMessage) -> bool:
        place = message.body["series"], message.body["sequence"]
        return message.kind == "series" or place == (queue.series, queue.sequence + 1)

    def _at_gap(self, recvq: str, name: str, first: QueuedMessage) -> bool:
        """Wait for the missing messages. Only a Q Capture that starts anew gets the queue past them."""
        queue = self.queues[recvq]
        if restart := self.store.newest_of(name, "series"):
            self.store.remove(name, restart - 1)
            return True
        if not queue.at_gap:
            queue.at_gap = True
            self.trace(msg.GAP(queue=recvq, last=queue.sequence, found=first.body["sequence"]))
        return False

    def _take(self, recvq: str, message: QueuedMessage, done: bytes) -> bool:
        """Whether the message can leave the queue."""
        queue, body = self.queues[recvq], message.body
        if message.kind == "transaction":
            began = self.now
            if _identifier(message.number) > done and not self._apply(recvq, message):
                return False
            queue.reached = queue.applied = body["position"]
            now, sent = self.now, min(message.number, began)
            times = (now - body["position"], sent - body["position"], began - sent, now - began)
            for name, time in zip(_LATENCIES, times, strict=True):
                count(queue.counts, name, max(0, time))
            count(queue.counts, "TRANS_APPLIED")
        elif message.kind not in ("series", "level") and levels.parse(message.level) > self.level:
            self._stop_queue(recvq, msg.LEVEL_TOO_HIGH(queue=recvq, level=message.level, own=self.level))
            return False
        elif message.kind == "heartbeat":
            queue.reached = message.number
            queue.counts["HEARTBEAT_LATENCY"] = max(1, (self.now - message.number) // MILLISECOND)
        else:
            control_messages.obey(self, recvq, message)
        count(queue.counts, "NUM_MQMSGS")
        return True

    def _apply(self, recvq: str, message: QueuedMessage, spilled: bool = False) -> bool:
        queue = self.queues[recvq]
        counts = dict(queue.counts)
        try:
            with self.store.atomic(), self.db.atomic():
                ArrivedTransaction(self, recvq, message, spilled).run()
        except Halt as halt:
            queue.counts = counts
            self.forget()
            if halt.exception:
                self.insert("EXCEPTIONS", **halt.exception)
            if halt.action == "S":
                self.stop(halt.why)
            else:
                self._stop_queue(recvq, halt.why)
            return False
        return True

    # Evidence

    def write_monitor_rows(self, now: int) -> None:
        for recvq, queue in self.queues.items():
            if not queue.active:
                continue
            counts, queue.counts = queue.counts, {}
            transactions = counts.get("TRANS_APPLIED", 0)
            for name in _LATENCIES:
                counts[name] = round(counts.get(name, 0) / max(1, transactions) / MILLISECOND)
            self.monitor(
                "APPLYMON",
                MONITOR_TIME=local_stamp(now),
                RECVQ=recvq,
                QSTART_TIME=local_stamp(queue.started_at),
                QDEPTH=self.store.depth(queue_name(self.address.server, recvq)),
                OLDEST_TRANS=local_stamp(queue.reached) if queue.reached else NEVER,
                OLDEST_COMMIT_LSN=lsn(queue.applied),
                OLDEST_COMMIT_SEQ=lsn(queue.applied),
                OLDEST_COMMIT_TIME=local_stamp(queue.applied) if queue.applied else None,
                TRANS_READ=transactions,
                ROWS_PROCESSED=counts.get("ROWS_APPLIED", 0) + counts.get("ROWS_NOT_APPLIED", 0),
                DBMS_TIME=counts["APPLY_LATENCY"],
                **counts,
            )
            if queue.at_gap:
                self.trace(msg.STILL_AT_GAP(queue=recvq))


def _identifier(number: int) -> bytes:
    return b"QREP" + number.to_bytes(20)
