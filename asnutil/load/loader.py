"""The course of a load once its subscriptions are started: wait, copy, signal, and wait again."""

from collections.abc import Callable, Sequence
from contextlib import closing
from datetime import datetime
from typing import NamedTuple, Protocol

from asnutil.control.letters import LoadPhase
from asnutil.control.model import LOADDONE, Signal
from asnutil.control.outbox import Outbox
from asnutil.control.questions import is_two_way
from asnutil.db2.plan import Plan
from asnutil.db2.times import server_time
from asnutil.load import handshake, objections
from asnutil.load.copying import TableCopy
from asnutil.load.handshake import Ends
from asnutil.load.journal import Checkpoint, LoadJournal, Note, Stage
from asnutil.load.lanes import Outcomes
from asnutil.load.survey import LoadSurvey
from asnutil.load.tasks import LoadAction, Task
from asnutil.messages import Message, some
from asnutil.messages import load as msg
from asnutil.operate import restart
from asnutil.zos.clock import Clock


class Listener(Protocol):
    def say(self, *messages: Message) -> None: ...

    def committed(self, task: Task, rows: int) -> None:
        """From any thread."""


class LoadLimits(NamedTuple):
    wait: float  # seconds, for each thing that is awaited
    may_delete: bool
    began: datetime | None  # the oldest open transaction, if the user knows


class Loader:
    """A subscription that fails drops out, and the others go on."""

    def __init__(
        self, survey: LoadSurvey, journal: LoadJournal, clock: Clock, limits: LoadLimits, listener: Listener
    ) -> None:
        self._topology, self._journal, self._clock = survey.topology, journal, clock
        self._limits, self._listener = limits, listener
        self._databases = {db.name: db for t in survey.tasks for db in (t.ends.capture.db, t.ends.apply.db)}
        self.tasks = {task.name: task for task in survey.tasks if task.work != LoadAction.NOTHING}
        self._surveyed = {task.name: task.ends for task in survey.tasks}
        self.failed: set[str] = set()
        self.copied: dict[str, Checkpoint] = {}
        self.lsn = ""  # with no load phase: where Q Capture restarts

    def _fail(self, name: str, *messages: Message) -> None:
        self._listener.say(*messages)
        self.failed.add(name)
        del self.tasks[name]

    def _copying(self, phase: LoadPhase | None = None) -> list[Task]:
        return [task for task in self.tasks.values() if task.copies and phase in (None, task.ends.phase)]

    def _look(self, is_started: bool = True) -> Outbox:
        """Read the states afresh. A subscription that has stopped since its start drops out."""
        self._release()
        self._topology = self._topology.again()
        capture = self._topology.capture()
        outbox = Outbox(capture.control)
        handshake.read_signals_first(capture)
        for name, task in list(self.tasks.items()):
            half = capture.halves.get(name)
            subscription = self._topology.subscription(capture, half) if half else None
            ends = handshake.ends_of(subscription) if subscription else None
            if not ends:
                reason = subscription.queue_map.unknown.rstrip(".") if subscription else ""
                self._fail(name, msg.DISTURBED(subname=name, reason=reason or "its definition is gone"))
            elif is_started and (reason := handshake.why_stopped(ends)):
                self._fail(name, msg.DISTURBED(subname=name, reason=reason))
            else:
                self.tasks[name] = task._replace(ends=ends)
        return outbox

    def _release(self) -> None:
        for db in self._databases.values():
            db.rollback()

    def _await(self, tasks: Sequence[Task], until: Callable[[Ends], str], *, is_started: bool = True) -> None:
        said = ""
        for poll in self._clock.polls(self._limits.wait) if tasks else ():
            self._look(is_started)
            waiting = (task.name for task in tasks if task.name in self.tasks)
            awaited = {name: reason for name in waiting if (reason := until(self.tasks[name].ends))}
            self._release()  # hold nothing while asleep
            if not awaited:
                return
            first = next(iter(awaited.values()))
            if poll.last:
                for name, reason in awaited.items():
                    self._fail(name, msg.GAVE_UP(subname=name, seconds=poll.waited, reason=reason))
            elif poll.waited and first != said:
                self._listener.say(msg.WAITING(subnames=some(awaited, 3), reason=first))
                said = first

    # Before the copy

    def note_requests(self) -> None:
        """Before the signals: Q Apply may have loaded a target by the time that the job is run again."""
        asked = [task.ends for task in self.tasks.values() if task.work == LoadAction.DELEGATE]
        self._journal.put(*((ends.subscription, Note(Stage.ASKED, ends.mark)) for ends in asked))

    def await_ways_back(self) -> None:
        """Until none would take the load to the source. A two-way subscription's stops only with the subscription."""
        tasks = [task for task in self.tasks.values() if task.work != LoadAction.FINISH]
        self._await(
            [task for task in tasks if not is_two_way(task.ends.subscription)],
            self._until_no_way_back,
            is_started=False,
        )

    def _until_no_way_back(self, ends: Ends) -> str:
        backs = objections.started_ways_back(self._topology, ends.subscription)
        return f"its way back {some(backs)} has not stopped" if backs else ""

    def prepare(self) -> None:
        """Wait until nothing that the copy misses can be missed by Q Capture too."""
        self._await(self._copying(), self._until_ready)
        new = [task for task in self._copying() if task.is_new]
        if new:
            self._await_open_transactions(new)
        self._take_restart_point()
        for task in self._copying():
            if refusals := self._last_objections(task):
                self._fail(task.name, *refusals)
        fresh = [task.ends for task in self._copying() if task.is_new]
        notes = (Note(Stage.COPYING, ends.mark, ends.sent.sub_id, lsn=self.lsn) for ends in fresh)
        self._journal.put(*zip((ends.subscription for ends in fresh), notes, strict=True))
        self._release()

    def _until_ready(self, ends: Ends) -> str:
        if ends.phase == LoadPhase.MANUAL:
            return handshake.until_target_waits(ends) or self._until_no_way_back(ends)
        runs = handshake.capture_runs(self._surveyed[ends.name])  # asking again would cost a lock's timeout
        return handshake.until_position_recorded(ends) if runs else ""

    def _await_open_transactions(self, tasks: Sequence[Task]) -> None:
        db = tasks[0].ends.capture.db
        # On LUW, a restart point lies before them all.
        exposed = [task for task in tasks if task.ends.phase == LoadPhase.MANUAL or db.platform == "zos"]
        writers = handshake.OpenTransactions(db, (task.ends.sent.source for task in exposed), server_time(db).now)
        self._await(exposed, lambda ends: ends.capture.once(writers.awaited))

    def _take_restart_point(self) -> None:
        """That of rows which were copied earlier is the earlier one."""
        tasks = self._copying(LoadPhase.NONE)
        if not tasks:
            return
        queue_maps = list(dict.fromkeys(task.ends.subscription.queue_map for task in tasks))
        point = restart.for_copy(self._topology, queue_maps, self._limits.began)
        self._listener.say(*(each.message for each in point.findings))
        notes = [self._journal.get(task.ends.subscription) for task in tasks if not task.is_new]
        self.lsn = min((note.lsn for note in notes if note), default=point.best)

    def _last_objections(self, task: Task) -> list[Message]:
        assert task.transfer
        if not task.is_new:
            return self._disturbances(task)
        rows = task.transfer.target_rows(task.ends.apply.db)
        refusals = list(objections.enforced_keys(task.ends, rows > 0))
        if rows and (not self._limits.may_delete or task.sharing):
            refusals.append(objections.has_rows(task, rows))
        return refusals

    # The copy

    def copy(self, run: Callable[[Sequence[TableCopy]], Outcomes]) -> None:
        copies = [self._copy_of(task) for task in self._copying()]
        with closing(run(copies)) as outcomes:
            for copy, failure in outcomes:
                if failure:
                    self._fail(copy.name, *failure.messages)
                else:
                    self._copied(self.tasks[copy.name], copy.checkpoint)

    def _copy_of(self, task: Task) -> TableCopy:
        note = self._journal.get(task.ends.subscription)
        assert task.transfer and note
        return TableCopy(task.name, task.transfer, task.checkpoint, _Witness(task, note, self._journal, self._listener))

    def _copied(self, task: Task, checkpoint: Checkpoint) -> None:
        self.copied[task.name] = checkpoint
        if checkpoint.doubtful:
            self._listener.say(msg.SUBSTITUTED(subname=task.name, count=checkpoint.doubtful))

    def take_over(self) -> None:
        """In place of copy(), after Db2's utility. It read a live table, so only some counts can be shown wrong."""
        for task in list(self.tasks.values()):
            note = self._journal.get(task.ends.subscription)
            if not task.transfer or task.work == LoadAction.FINISH:
                continue
            if not note or note.stage == Stage.ASKED:
                self._fail(task.name, msg.DISTURBED(subname=task.name, reason="no STEP=START has prepared it"))
                continue
            at_source = task.transfer.source_rows(task.ends.capture.db)
            if at_source and not task.rows:
                self._fail(task.name, msg.WRONG_COUNT(subname=task.name, copied=at_source, found=0))
                continue
            if at_source != task.rows:
                self._listener.say(msg.COUNTS_DIFFER(subname=task.name, source=at_source, target=task.rows))
            self.tasks[task.name] = task._replace(work=LoadAction.RESUME)
            self.copied[task.name] = Checkpoint(task.rows, is_last=True)
            self.lsn = self.lsn or note.lsn

    # After the copy

    def completion(self) -> Plan:
        """LOADDONE for each target that waits for it."""
        outbox = self._look()
        for task in self._copying():
            if disturbances := self._disturbances(task):
                self._fail(task.name, *disturbances)
        self._advance(self._copying(), Stage.COPIED)
        wanted = [Signal(LOADDONE, task.name) for task in self._copying(LoadPhase.MANUAL)]
        capture = self._topology.capture()
        return handshake.signal_plan(outbox, capture, wanted, f"Tells {capture} that targets are loaded.")

    def _disturbances(self, task: Task) -> list[Message]:
        ends, note = task.ends, self._journal.get(task.ends.subscription)
        is_manual = ends.phase == LoadPhase.MANUAL
        reason = handshake.until_target_waits(ends) if is_manual else handshake.why_queue_may_run(ends)
        if not reason and (not note or note.mark != ends.mark):
            reason = "it was started again" if is_manual else "its receive queue has run"
        return [msg.DISTURBED(subname=task.name, reason=reason)] if reason else []

    def _advance(self, tasks: Sequence[Task], stage: Stage) -> None:
        notes = []
        for task in tasks:
            ends = task.ends
            note = self._journal.get(ends.subscription) or Note(stage, ends.mark)
            last = self.copied.get(task.name, note.intended)
            note = note._replace(stage=stage, sub_id=ends.sent.sub_id, committed=last, intended=last)
            notes.append((ends.subscription, note))
        self._journal.put(*notes)

    def finish(self) -> None:
        spilling = [task for task in self.tasks.values() if task.ends.phase != LoadPhase.NONE]
        self._await(spilling, handshake.until_active)
        if not self.failed:
            self._advance(list(self.tasks.values()), Stage.CLOSED)

    # The result

    def outcome(self, task: Task) -> str:
        if task.work == LoadAction.NOTHING:
            return "unchanged"
        if task.name in self.failed:
            return "incomplete"
        return "copied" if task.ends.phase == LoadPhase.NONE else "active"

    @property
    def active(self) -> list[Ends]:
        """Those that were loaded in a load phase, and need nothing more."""
        return [task.ends for task in self.tasks.values() if task.ends.phase != LoadPhase.NONE]

    @property
    def to_catch_up(self) -> list[Ends]:
        """Those with no load phase. Their queue must stay stopped until all its tables are copied."""
        if any(self._surveyed[name].phase == LoadPhase.NONE for name in self.failed):
            return []
        return [task.ends for task in self.tasks.values() if task.ends.phase == LoadPhase.NONE]


class _Witness(NamedTuple):
    task: Task
    note: Note
    journal: LoadJournal
    listener: Listener

    def intend(self, committed: Checkpoint, intended: Checkpoint) -> None:
        self.journal.put((self.task.ends.subscription, self.note._replace(committed=committed, intended=intended)))

    def committed(self, rows: int) -> None:
        self.listener.committed(self.task, rows)
