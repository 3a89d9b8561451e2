"""What is left to do for each subscription, from its states, its target and the journal."""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

from asnutil.compare.requests import Request, sharers
from asnutil.control import questions
from asnutil.control.letters import LoadPhase, State
from asnutil.control.maps import Subscription
from asnutil.control.model import CAPSTART, CAPSTOP, Signal
from asnutil.control.topology import Topology
from asnutil.db2.order import parents_first
from asnutil.load.handshake import Ends, capture_runs
from asnutil.load.journal import Checkpoint, Note, Stage
from asnutil.load.transfers import Transfer, rows_in


class LoadAction(StrEnum):
    COPY = "copy"
    RESUME = "go on"
    DELEGATE = "Q Apply loads"
    FINISH = "wait until active"
    NOTHING = "loaded before"


class Task(NamedTuple):
    ends: Ends
    work: LoadAction
    rows: int  # its own, in the target
    transfer: Transfer | None  # None where Q Apply loads
    checkpoint: Checkpoint | None  # to resume from
    sharing: Sequence[Subscription]  # the other writers of its target, whose rows cannot be told from its own

    @property
    def name(self) -> str:
        return self.ends.name

    @property
    def copies(self) -> bool:
        return self.work in (LoadAction.COPY, LoadAction.RESUME)

    @property
    def is_new(self) -> bool:
        """Whether it replaces what the target holds."""
        return self.work in (LoadAction.COPY, LoadAction.DELEGATE)


def task_for(topology: Topology, ends: Ends, request: Request, note: Note | None, reload: bool) -> Task:
    """ValueError with the reason why it cannot be loaded. With `reload`, a load that has ended is done again."""
    others = questions.other_writers(topology, ends.subscription)
    if ends.phase == LoadPhase.AUTOMATIC:
        if not request.target.table:
            raise ValueError("its target is an alias")
        transfer, rows, sharing = None, rows_in(ends.apply.db, request.target.table), others
    elif ends.phase not in (LoadPhase.MANUAL, LoadPhase.NONE):
        raise ValueError(f"its HAS_LOADPHASE is {ends.phase}")
    elif request.no_repair:
        raise ValueError(f"{request.no_repair}. Give it the load phase I")
    else:
        transfer = Transfer(request, ends.applied, ends.capture.db, ends.apply.db)
        rows = transfer.target_rows(ends.apply.db)
        sharing = sharers(topology, ends.subscription)
    if note and note.stage == Stage.CLOSED and reload:
        note = None
    checkpoint = _checkpoint(ends, note, rows) if note and transfer else None
    return Task(ends, LoadAction.RESUME if checkpoint else _work(ends, note, rows), rows, transfer, checkpoint, sharing)


def _checkpoint(ends: Ends, note: Note, rows: int) -> Checkpoint | None:
    """Only if all that has changed since the rows were copied is still to be applied."""
    if ends.phase == LoadPhase.MANUAL:
        is_kept = ends.sent.state == State.LOADING and not ends.pending
    else:
        is_kept = ends.sent.state != State.INACTIVE and not ends.pending
    return note.checkpoint(rows) if is_kept and note.mark == ends.mark else None


def _work(ends: Ends, note: Note | None, rows: int) -> LoadAction:
    is_automatic = ends.phase == LoadPhase.AUTOMATIC
    if is_automatic and _is_loading_itself(ends, note):
        return LoadAction.FINISH
    if note and note.stage in (Stage.COPIED, Stage.CLOSED) and _goes_on(ends, note):
        if note.stage == Stage.COPIED and ends.phase == LoadPhase.MANUAL:
            return LoadAction.FINISH
        if rows and not ends.applied.state.stopped:
            return LoadAction.NOTHING
    return LoadAction.DELEGATE if is_automatic else LoadAction.COPY


def _goes_on(ends: Ends, note: Note) -> bool:
    """Whether the start for which it was loaded still lasts."""
    if ends.phase == LoadPhase.NONE and note.mark == ends.mark:  # the queue has not run, and yet the rows have changed
        return False
    return ends.coming_state == State.ACTIVE and note.sub_id in (None, ends.sent.sub_id) and not _is_starting(ends)


def _is_starting(ends: Ends) -> bool:
    return any(signal.subtype == CAPSTART for signal in ends.pending)


def _is_loading_itself(ends: Ends, note: Note | None) -> bool:
    if ends.coming_state.stopped:
        return False
    was_asked = note is not None and note.stage == Stage.ASKED and note.mark != ends.mark
    return was_asked or _is_starting(ends) or ends.sent.state == State.LOADING


def starting(task: Task) -> list[Signal]:
    """The signals that bring a subscription to the beginning of a load."""
    ends, state = task.ends, task.ends.coming_state
    start, stop = Signal(CAPSTART, task.name), Signal(CAPSTOP, task.name)
    if not task.is_new:
        return []
    if ends.phase == LoadPhase.NONE:  # a new one starts by itself when Q Capture does
        return [start] if state == State.INACTIVE or (state == State.NEW and capture_runs(ends)) else []
    if state.stopped:
        return [start]
    return [] if state == State.LOADING else [stop, start]


def in_order(tasks: Sequence[Task]) -> list[Task]:
    """Parents first."""
    keys = [key for apply in dict.fromkeys(task.ends.apply for task in tasks) for key in apply.catalog.foreign_keys]
    groups = parents_first({task.ends.applied.target for task in tasks}, keys)
    places = {table: n for n, group in enumerate(groups) for table in group}
    return sorted(tasks, key=lambda task: places[task.ends.applied.target])
