"""The steps for a subscription whose tables have changed: columns that are widened, added or dropped."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise

from asnutil.control import questions, signals
from asnutil.control.findings import Ignored, finding
from asnutil.control.findings import columns as found
from asnutil.control.findings.catalogs import SubscribedTables
from asnutil.control.findings.remedies import for_subscription
from asnutil.control.letters import LoadPhase, MappingType, State, Subtype, TargetType
from asnutil.control.model import ADDCOL, CAPSTART, ColumnMapping, Signal, SourceColumn
from asnutil.control.outbox import gap_risks
from asnutil.db2.model import Column
from asnutil.db2.plan import Allow
from asnutil.db2.tokens import tokens
from asnutil.definitions import halves, subscribing, targets
from asnutil.definitions.change_sql import is_stopped
from asnutil.definitions.shapes import LARGE, Shape
from asnutil.drift.drafts import LeftToDba, ReleaseDraft, SourceDraft
from asnutil.drift.target_ddl import TargetChanges
from asnutil.messages import drift as msg
from asnutil.messages import some

_DEFINE_AGAIN = "Stop the subscription, and define it again with ASNCLP."
_NO_REPAIR = "ASNTREP does not write CCD tables. If the old rows need the values, load the table."


class Mending:
    """Of one Q subscription with both its halves and both its tables. Call at_target() for all before the rest."""

    def __init__(self, work: ReleaseDraft, pair: SubscribedTables, changes: TargetChanges, *, failed: bool) -> None:
        """`failed` is whether an error has stopped it."""
        sub = self.subscription = pair.subscription
        assert sub.capture and sub.apply and pair.source and pair.target and sub.queue_map.apply
        self.work, self.pair, self.changes, self.failed = work, pair, changes, failed
        self.sent, self.received, self.source, self.target = sub.capture, sub.apply, pair.source, pair.target
        self.apply = work.targets[sub.queue_map.apply]
        self.standing = work.survey.capture.standing(self.sent, self.source)
        self.is_stopped = self.standing.state.stopped and self.sent.state.stopped and self.received.state.stopped
        self.added: list[str] = []  # source columns
        self.dropped: list[str] = []
        self.mappings = self.received.columns

    @contextmanager
    def _attempt(self, columns: Sequence[str]) -> Iterator[None]:
        try:
            yield
        except LeftToDba as why:
            name = self.subscription.name
            self.work.decline(f"{name}.{columns[0]}", f"{some(columns)} of subscription {name}", why)

    # The target

    def at_target(self) -> None:
        ignored = self.work.survey.ignored_by(self.subscription)
        self._fit(ignored)
        if gone := [name for name in self.sent.column_names if name not in self.source.columns]:
            with self._attempt(gone):
                self._drop(gone)
        for column in found.left_out(self.pair, ignored):
            with self._attempt([column.name]):
                self._add(column)
        if self.is_stopped:  # an earlier script may have given Q Apply its half of a column
            unsent = self.source.columns.keys() - self.sent.column_names
            self.added += [each.source for each in self.received.columns if each.source in unsent]

    def edit_target_half(self) -> None:
        if self.mappings != self.received.columns:
            self.apply.put(self.apply.halves, self.received._replace(columns=self.mappings))
            ready, key = self.apply.journal.ready_as_target, self.received.target
            ready[key] = (*ready.get(key, self.changes.shown_done()), is_stopped(self.apply.control, self.received))

    def _fit(self, ignored: Ignored) -> None:
        narrow: list[str] = []
        for origin, column in found.mapped(self.pair, ignored):
            if found.refuses_values(column) and column.identity:
                self.changes.by_default.add(column.name)
            if origin and origin.type != column.type:
                with self._attempt([column.name]):
                    self.changes.widen(column, origin.type)
                    narrow += [column.name] if found.too_narrow(column.type, origin.type) else []
        if narrow and not self.work.survey.foreseen:
            self._needs_repair(self.work.now, f"values that did not fit {some(narrow)} may have been cut or refused")

    def _drop(self, gone: list[str]) -> None:
        """The target keeps the columns and their values."""
        self._check_droppable(gone)
        kept = tuple(each for each in self.mappings if each.source not in gone)
        defaulted = self._in_need_of_defaults(gone, kept)
        stop = for_subscription("asnqsig CAPSTOP", self.subscription)
        if self.work.survey.foreseen:
            raise LeftToDba("the release drops it", "After the release, run this job without DDL=.")
        if not self.is_stopped:
            raise LeftToDba("no signal takes a column out", f"Stop the subscription, and run this job again: {stop}")
        self.changes.defaulted.update(defaulted)
        self.mappings, self.dropped = kept, gone

    def _in_need_of_defaults(self, gone: list[str], kept: Sequence[ColumnMapping]) -> set[str]:
        """By name too, because an earlier script may have taken the mapping out and failed to set the default."""
        orphans = {*gone, *(each.target for each in self.mappings if each.source in gone)}
        orphans -= {each.target for each in kept}
        for index in self.target.indexes:
            if index.unique and orphans & set(index.columns):
                raise LeftToDba(f"new rows would collide in the target's unique index {index.name}", "Drop that index.")
        unfilled = found.unfilled(self.received._replace(columns=tuple(kept)), self.target)
        if strangers := [name for name in unfilled if name not in orphans and name not in self.source.columns]:
            raise LeftToDba(f"the target's {strangers[0]} would get no value", "Give it a default.")
        return orphans & set(unfilled)

    def _check_droppable(self, gone: list[str]) -> None:
        conditions = tokens(f"{self.sent.search_condition} {self.sent.change_condition}")
        in_conditions = {token.name for before, token in pairwise(conditions) if before.text in (":", "$")}
        computed = [each for each in self.mappings if each.mapping_type != MappingType.COLUMN or each.before_image]
        if questions.is_two_way(self.subscription):
            raise LeftToDba("all directions must lose a column together", _DEFINE_AGAIN)
        if set(gone) & set(self.sent.key):
            raise LeftToDba("the key has lost a column", _DEFINE_AGAIN)
        if set(gone) & {*in_conditions, *(name for each in computed for name in each.source_columns)}:
            raise LeftToDba("a condition, an expression or a before image uses what is gone", _DEFINE_AGAIN)

    def _add(self, column: Column) -> None:
        self._check_kind()
        if not self.is_stopped:
            self._check_signal(column)
        if twin := self.target.columns.get(column.name):
            if column.nullable and not twin.nullable:
                raise LeftToDba("it may be null, but is NOT NULL at the target", "Make the two columns agree.")
            self.changes.widen(twin, column.type)
        else:
            self._check_is_new(column)
            self.changes.added.setdefault(column.name, self._new_at_target(column))
        self.added.append(column.name)
        if self.is_stopped:
            position = [*self.target.columns, *self.changes.added].index(column.name)
            self.mappings += (ColumnMapping(column.name, column.name, position=position),)

    def _check_is_new(self, column: Column) -> None:
        """New columns come last. So one before a subscribed column was passed over, perhaps to keep it secret."""
        names = list(self.source.columns)
        if set(names[names.index(column.name) + 1 :]) & set(self.sent.column_names):
            remedy = "Name it in IGNORE=. To replicate it, add it to the target and run this job again."
            raise LeftToDba("it is older than a subscribed column, so it may be left out on purpose", remedy)

    def _check_kind(self) -> None:
        if self.sent.subtype == Subtype.PEER_TO_PEER:
            add = f"{for_subscription('asnqsig ADDCOL', self.subscription)} COLUMNS=..."
            raise LeftToDba("it is peer-to-peer", f"See that the subscriptions are active at every peer, then: {add}")
        if self.is_stopped and questions.is_two_way(self.subscription):
            raise LeftToDba("both directions must be active to get a column", "Start them, and run this job again.")
        if any(each.before_image for each in self.mappings):
            raise LeftToDba("its columns have before images, whose signal asnutil does not know", _DEFINE_AGAIN)

    def _check_signal(self, column: Column) -> None:
        if column.name in self.standing.columns:
            remedy = "If the engines run and this stays so, stop the subscription and run this job again."
            raise LeftToDba("Q Capture has it or has been signalled, and Q Apply has yet to follow", remedy)
        if self.received.state != State.ACTIVE or self.standing.state != State.ACTIVE:
            raise LeftToDba("it is neither active nor stopped at both ends", "Run this job again when it is.")
        for objection in signals.check(self.standing, Signal(ADDCOL, self.sent.name, (column.name,))):
            raise LeftToDba(objection.text.rstrip("."), "Stop the subscription, and run this job again.")

    def _new_at_target(self, column: Column) -> Column:
        # A LOB column would leave a z/OS table unusable until it had its auxiliary objects.
        needs_objects = column.type.name in LARGE and self.apply.db.platform == "zos"
        if needs_objects or column.type.name not in targets.COMMON_TYPES:
            raise LeftToDba(
                f"asnutil adds no {column.type} column there", "Add it to the target, and run this job again."
            )
        shape = Shape(self.source, {column.name: column.name})
        copy = targets.designed(shape, self.target.key).columns[column.name]
        # The target has rows already, and a CCD table's row for a delete holds only the key.
        return copy._replace(nullable=True) if copy.default is None or self._is_ccd else copy

    @property
    def _is_ccd(self) -> bool:
        return self.received.target_type == TargetType.CCD

    # The source

    def at_source(self) -> None:
        target_is_ready = not self.changes and self.mappings == self.received.columns
        source = self.work.source(target_is_ready=target_is_ready)
        if not self.source.data_capture:
            subscribing.capture_changes(source.draft.journal, source.draft.catalog, self.sent.source)
            if not self.is_stopped:
                self._needs_repair(source, "changes made without DATA CAPTURE were not sent")
        if self.is_stopped and (self.added or self.dropped):
            with self._attempt([*self.dropped, *self.added]):
                self._redefine(source)
        elif self.added:
            ready = source.draft.journal.ready_as_source.get(self.sent.source, ())
            source.send(self.standing, Signal(ADDCOL, self.sent.name, tuple(self.added)), ready)
            self._needs_repair(source, f"it lacks the values that {some(self.added)} held before it was subscribed")

    def _needs_repair(self, source: SourceDraft, why: str) -> None:
        if self._is_ccd:
            what = f"the old rows of {self.target}"
            source.repairs.append(finding(msg.NOT_PLANNED, self.subscription, what=what, reason=why, remedy=_NO_REPAIR))
        else:
            back = questions.ways_back(self.work.survey.topology, self.subscription)
            source.needs_repair(self.subscription, why, Allow.TWOWAY if any(map(questions.is_started, back)) else "")

    def _redefine(self, source: SourceDraft) -> None:
        """One that was stopped on request stays stopped."""
        start = Signal(CAPSTART, self.sent.name)
        starts = self.failed and bool(self.dropped)
        if starts:
            self._check_start(source, start)
        kept = [column for column in self.sent.columns if column.name not in self.dropped]
        flagged = halves.with_before_values(self.sent._replace(columns=tuple(map(SourceColumn, self.added))))
        half = self.sent._replace(columns=(*kept, *flagged.columns))
        draft, key = source.draft, self.sent.source
        draft.put(draft.halves, half)
        self.work.resumed.add(half.name)
        ready = draft.journal.ready_as_source.get(key, ())
        draft.journal.ready_as_source[key] = (*ready, is_stopped(draft.control, half))
        if starts:
            outbox = self.work.outbox
            without = [f"NOT ({outbox.has_columns(half.name, [name])})" for name in self.dropped]
            source.send(self.standing, start, [*ready, outbox.has_columns(half.name, half.column_names), *without])
        if self.sent.load_phase == LoadPhase.NONE and starts:
            self._needs_repair(source, "changes made while the subscription was stopped were not sent")
        elif self.sent.load_phase == LoadPhase.NONE and self.added:
            self._needs_repair(source, f"it lacks the values that {some(self.added)} held before it was subscribed")

    def _check_start(self, source: SourceDraft, start: Signal) -> None:
        if self.sent.load_phase == LoadPhase.AUTOMATIC and (loss := self._lost_by_a_load()):
            remedy = "Give it HAS LOAD PHASE N with ASNCLP's ALTER QSUB, and run this job again with ALLOW=GAP."
            raise LeftToDba(f"its start would load the target, and so replace {loss}", remedy)
        if self.sent.load_phase == LoadPhase.AUTOMATIC and Allow.DELETES not in self.work.allowed:
            loss = f"its start would load the target, which loses the values of {some(self.dropped)} there"
            raise LeftToDba(loss, "Save them if they are needed, and run this job again with ALLOW=DELETES.")
        risks = gap_risks(source.draft.control, self.standing, start)
        if any(risk.word not in self.work.allowed for risk in risks):
            remedy = "Run this job again with ALLOW=GAP, and then the repair that it names."
            raise LeftToDba("it has no load, so a start leaves out the changes since it stopped", remedy)
        source.risks += risks

    def _lost_by_a_load(self) -> str:
        """What the target may hold that the source does not."""
        topology = self.work.survey.topology
        others = questions.other_writers(topology, self.subscription)
        others += filter(questions.is_started, questions.ways_back(topology, self.subscription))
        if others:
            return f"rows that {others[0]} replicates"
        if self._is_ccd:
            return "the history in a CCD table"
        why = questions.why_rows_may_stay(self.subscription)
        return why and f"rows that it keeps because {why}"
