"""Q Capture: reads committed transactions from the log, in order, and puts them on the send queues."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from asnutil.control import levels
from asnutil.control.levels import V1140
from asnutil.control.sides import QCAP
from asnutil.db2.database import Record
from asnutil.db2.model import Key
from asnutil.messages import engines as msg
from asnutil.sandbox import log
from asnutil.sandbox.engines import publishing, signals
from asnutil.sandbox.engines.engine import BATCH, MILLISECOND, StandIn, StartOptions, count, local_stamp, lsn
from asnutil.sandbox.engines.sources import StartedSource, Unfit, selected
from asnutil.sandbox.engines.store import QueuedMessage, Transit, queue_name

END_OF_LOG = 2**128 - 1


@dataclass
class SendQueue:
    queue: str = ""  # where its messages arrive
    active: bool = False
    format: str = "C"
    marks: dict[str, str] = field(default_factory=dict)
    level: str = ""  # of its messages
    heartbeat: int = 0  # milliseconds
    put_at: int = 0
    series: int = 0  # messages are numbered densely, and a cold start or lsn= begins a new series
    sequence: int = 0
    read: int = 0  # the last commit read, and the last one sent, while it was active
    sent: int = 0
    captured: int = 0  # the last commit for it, even while it is stopped
    counts: dict[str, int] = field(default_factory=dict)


class Capture(StandIn):
    side, trace_table, queue_type = QCAP, "CAPTRACE", SendQueue

    def forget(self) -> None:
        self._sources: dict[str, StartedSource] | None = None
        self._by_table: dict[Key, dict[str, StartedSource]] = defaultdict(dict)

    @property
    def queues(self) -> dict[str, SendQueue]:
        return self.memory.queues

    @property
    def sources(self) -> dict[str, StartedSource]:
        """The started subscriptions, as they were defined at their start or at a reinit."""
        if self._sources is None:
            self._sources = {found["name"]: StartedSource(**found) for found in self.store.definitions(self.address)}
            for source in self._sources.values():
                self._by_table[source.source][source.name] = source
        return self._sources

    def hold(self, source: StartedSource) -> None:
        self.drop(source.name)
        self.sources[source.name] = self._by_table[source.source][source.name] = source
        self.define(source.name, source._asdict())

    def drop(self, name: str) -> None:
        if source := self.sources.pop(name, None):
            del self._by_table[source.source][name]
            self.define(name, None)

    # Starting, and commands

    def begin(self, options: StartOptions) -> None:
        memory, mode = self.memory, self.memory.settings["STARTMODE"]
        if mode == "WARMNS" and not memory.position and options.lsn is None:
            raise self.cannot_start("startmode=warmns needs a restart message, and it has never run; give warmsi")
        cold = options.lsn is None and (mode == "COLD" or not memory.position)
        if cold:
            memory.position, memory.lowest, memory.catching_up_to = self.db.mark_log(), 0, 0
        elif options.lsn is not None:
            self._go_to(options.lsn, options.maxcmtseq)
        self._open_queues(anew=cold or options.lsn is not None)
        signals.read_definitions(self, restart=cold, announce=options.lsn is not None)
        if cold:
            signals.obey_pending(self)

    def _open_queues(self, anew: bool) -> None:
        rows = self.select("SENDQUEUES")
        kept = set() if anew else {row["SENDQ"] for row in rows}
        for sendq in self.queues.keys() - kept:
            self.store.remove(self.queues.pop(sendq).queue, place=Transit.UNSENT)
        for row in rows:
            self.read_queue(row).active = False
            if row["STATE"] == "A" or self.memory.settings.get("STARTALLQ") == "Y":
                self.start_queue(row)

    def _go_to(self, first: int, last_sent: int) -> None:
        now = self.db.mark_log()
        first, last_sent = (now if position == END_OF_LOG else position for position in (first, last_sent))
        if max(first - 1, last_sent) > now:
            raise self.cannot_start("lsn= or maxcmtseq= lies beyond the end of the log; a time is read as UTC")
        self.memory.position, self.memory.lowest, self.memory.catching_up_to = max(first - 1, last_sent, 1), first, now

    def read_queue(self, row: Record) -> SendQueue:
        position = self.memory.position
        queue = self.queues.setdefault(row["SENDQ"], SendQueue(series=self.now, read=position, sent=position))
        queue.format, interval = row["MESSAGE_FORMAT"], row["HEARTBEAT_INTERVAL"]
        queue.heartbeat = interval and max(interval, 1000)  # or one would be due at every turn
        if queue.format == "C":
            server = self.around.subsystem(row["APPLY_ALIAS"], row["APPLY_SERVER"])
            queue.queue = queue_name(server, row["RECVQ"] or row["SENDQ"])
        else:
            queue.queue = queue_name(self.address.server, row["SENDQ"])
            given = {name: row[name].ljust(1) for name in publishing.DELIMITERS if row[name] is not None}
            queue.marks = publishing.DELIMITERS | given
        wanted = (row["APPLY_LEVEL"] if self.level >= V1140 else None) or self.memory.settings["COMPATIBILITY"]
        try:
            queue.level = str(min(levels.parse(wanted), self.level))
        except ValueError:
            raise self.cannot_start(f"the level of {row['SENDQ']} is {wanted}, which is no level") from None
        self.store.connect(row["SENDQ"], queue.queue)
        return queue

    def start_queue(self, row: Record) -> None:
        sendq, queue = row["SENDQ"], self.read_queue(row)
        if row["STATE"] != "A":
            self.set_state("SENDQUEUES", {"SENDQ": sendq}, "A", msg.QUEUE_STARTED(queue=sendq))
        queue.active = True
        self.store.send_unsent(queue.queue, queue.level)
        if not queue.sequence:
            self.send(sendq, "series")
        if self.level >= V1140:
            self.send(sendq, "level", level=self.memory.level, answer=False)
        queue.put_at = 0  # a heartbeat is due

    def obey(self, verb: str, value: str) -> None:
        if verb == "REINIT":
            for row in self.select("SENDQUEUES"):
                self.know_queue(row)
            signals.read_definitions(self, restart=False, announce=False)
            return
        for row in self.chosen_queues(value):
            if verb == "STARTQ":
                self.start_queue(row)
            elif verb == "STOPQ":
                self.read_queue(row).active = False
                self.set_state("SENDQUEUES", {"SENDQ": row["SENDQ"]}, "I", msg.QUEUE_STOPPED(queue=row["SENDQ"]))
            else:
                self.know_queue(row)

    def know_queue(self, row: Record) -> None:
        if row["SENDQ"] not in self.queues and row["STATE"] == "A":
            self.start_queue(row)
        else:
            self.read_queue(row)

    # Sending

    def send(self, sendq: str, kind: str, **body: Any) -> int:
        queue = self.queues.get(sendq)
        if not queue or (queue.format != "C" and kind != "transaction"):  # delimited queues carry only changes
            return 0
        queue.sequence += 1
        body |= {"series": queue.series, "sequence": queue.sequence, "sender": self.address[1:]}
        place = self.store.place_for(queue.queue) if queue.active else Transit.UNSENT
        queue.put_at = self.store.put(queue.queue, QueuedMessage(self.now, queue.level, kind, body), place)
        count(queue.counts, "MQ_MESSAGES", queue.active)
        return queue.put_at

    def work(self) -> bool:
        commits = self.db.commits(self.memory.position, BATCH)
        for commit in commits:
            if commit.began >= self.memory.lowest:
                self._read(commit)
            self.memory.position = commit.position
            if not self.memory.started:
                break
        for queue in self.queues.values():
            if queue.active:
                queue.read, queue.sent = self.memory.position, max(queue.sent, queue.captured)
        if commits:
            return True
        # Only at the end of the log: an answer to Q Apply must follow every change that its load could have read.
        return self._answer() or self._beat()

    def _beat(self) -> bool:
        now = self.now
        beating = {name: q for name, q in self.queues.items() if q.active and q.heartbeat and q.format == "C"}
        due = [name for name, queue in beating.items() if now >= queue.put_at + queue.heartbeat * MILLISECOND]
        for sendq in due:
            self.send(sendq, "heartbeat")
        return bool(due)

    def _answer(self) -> bool:
        """The administration queue."""
        adminq = queue_name(self.address.server, self.address.schema, "administration")
        messages = self.store.browse(adminq, BATCH)
        for message in messages:
            if message.kind == "level":
                self._learn_level(message.body["queue"], message.body["level"])
            else:
                signals.obey_apply(self, message)
            self.store.remove(adminq, message.number)
        return bool(messages)

    def _learn_level(self, arriving_at: str, level: str) -> None:
        for sendq, queue in self.queues.items():
            if queue.queue == arriving_at and self.level >= V1140:
                self.update("SENDQUEUES", {"SENDQ": sendq}, APPLY_LEVEL=level)
                queue.level = str(min(levels.parse(level), self.level))
                self.send(sendq, "level", level=self.memory.level, answer=True)

    def _read(self, commit: log.Commit) -> None:
        ignored, signal_table = self._is_ignored(commit), (self.address.schema, "IBMQREP_SIGNAL")
        messages: dict[str, int] = {}  # this transaction's, by send queue
        for change in self.db.changes(commit):
            if change.table == signal_table and change.after and not change.before:
                signals.obey_signal(self, change.after, commit.position)
                messages.clear()  # what follows the signal is sent after it
            for source in list(self._by_table[change.table].values()) if self.sources else ():
                try:
                    if change.columns:
                        signals.follow_alter(self, source, change.columns)
                        messages.clear()
                    elif not ignored and not (source.two_way and commit.writer.origin == self._partner(source)):
                        self._publish(source, change, commit, messages)
                except Unfit as reason:
                    signals.fail(self, source.name, reason)
        count(self.memory.counts, "TRANS_SKIPPED" if ignored else "TRANS_PROCESSED")
        count(self.memory.counts, "ROWS_PROCESSED", commit.last - commit.first + 1)

    def _partner(self, source: StartedSource) -> str:
        return self.queues[source.sendq].queue.partition(":")[0]

    def _is_ignored(self, commit: log.Commit) -> bool:
        who = {"AUTHID": commit.writer.authid, "AUTHTOKEN": "", "PLANNAME": commit.writer.plan}
        for row in self.memory.ignored:
            patterns = {name: ".*".join(map(re.escape, row[name].split("%"))) for name in who if row[name]}
            if patterns and all(re.fullmatch(pattern, who[name]) for name, pattern in patterns.items()):
                if row["IGNTRANTRC"] == "Y":
                    self.insert("IGNTRANTRC", **who, TRANSID=lsn(commit.began)[4:], COMMITLSN=lsn(commit.position))
                return True
        return False

    def _publish(
        self, source: StartedSource, change: log.LoggedChange, commit: log.Commit, messages: dict[str, int]
    ) -> None:
        queue = self.queues[source.sendq]
        before, after = selected(source, self.db, change.before), selected(source, self.db, change.after)
        repeated = change.by_rule and (source.ignores_set_null if change.after else source.ignores_cascades)
        if repeated or (before is None and after is None):
            return count(queue.counts, "ROWS_SKIPPED")
        if after is None and source.suppress_deletes:
            return count(queue.counts, "DELROWS_SUPPRESSED")
        if before == after and not source.every_update:
            return count(queue.counts, "CHG_ROWS_SKIPPED")
        if source.sendq not in messages:
            forced = commit.position <= self.memory.catching_up_to
            about = {"position": commit.position, "began": commit.began, "forced": forced}
            who = {"authid": commit.writer.authid, "plan": commit.writer.plan, "published": queue.format != "C"}
            messages[source.sendq] = self.send(source.sendq, "transaction", **about, **who)
            queue.captured = commit.position
            count(queue.counts, "TRANS_PUBLISHED", queue.active)
        row: object = (source.name, before, after)
        if queue.format != "C":
            extended, fractions = queue.format == "E", self.level >= V1140
            row = publishing.record(
                source, commit, before, after, extended=extended, fractions=fractions, marks=queue.marks
            )
        self.store.add_row(messages[source.sendq], row)
        return count(queue.counts, "ROWS_PUBLISHED", queue.active)

    # Evidence

    def write_monitor_rows(self, now: int) -> None:
        memory, time = self.memory, local_stamp(now)
        at_end = self.db.log_end() <= memory.position
        queues = self.queues.values()
        # Transactions never overlap in a sandbox, so whatever is unread began after the last commit that was read.
        oldest = min((queue.read for queue in queues), default=memory.position)
        self.monitor(
            "CAPMON",
            MONITOR_TIME=time,
            CURRENT_LOG_TIME=local_stamp(memory.position),
            LAST_EOL_TIME=time if at_end else None,
            NUM_END_OF_LOGS=int(at_end),
            CURRENT_SEQ=lsn(memory.position),
            RESTART_SEQ=lsn(oldest + 1),
            RESTART_MAXCMTSEQ=lsn(max((queue.sent for queue in queues), default=memory.position)),
            **memory.counts,
        )
        memory.counts = {}
        for sendq, queue in self.queues.items():
            self.monitor(
                "CAPQMON",
                MONITOR_TIME=time,
                SENDQ=sendq,
                CURRENT_SEQ=lsn(queue.read),
                RESTART_SEQ=lsn(queue.read + 1),
                RESTART_MAXCMTSEQ=lsn(queue.sent),
                XMITQDEPTH=self.store.depth(queue.queue, Transit.HELD),
                **{"MQ_MESSAGES": 0, **queue.counts},
            )
            queue.counts = {}

    def prune(self) -> None:
        super().prune()
        self.delete_older("SIGNAL", "SIGNAL_TIME < ? AND SIGNAL_STATE IN ('C', 'F')", "SIGNAL_LIMIT")
