"""An engine's definitions while they are edited. Later edits see earlier ones, and nothing is written."""

from collections.abc import Iterator, Sequence
from typing import Any, Generic, TypeVar

from asnutil.control import rows
from asnutil.control.letters import LoadPhase, Subtype
from asnutil.control.model import ApplyHalf, CaptureHalf, ReceiveEnd, SendEnd
from asnutil.control.outbox import none_open
from asnutil.control.state import Control
from asnutil.db2.model import Key
from asnutil.db2.plan import Plan, Risk, Step
from asnutil.definitions import differences, plans
from asnutil.definitions.differences import Change
from asnutil.definitions.kinds import HALVES, QUEUES, Kind, Name
from asnutil.definitions.planned_catalog import PlannedCatalog
from asnutil.definitions.records import Records
from asnutil.messages import AsnError, Message, some
from asnutil.messages import asnclp as msg

Q = TypeVar("Q", SendEnd, ReceiveEnd)
H = TypeVar("H", CaptureHalf, ApplyHalf)

_LOADS = "When the subscription starts, Q Apply's load replaces the rows that the existing target table has."
_PAIR_LOADS = "If a pair starts with a load, the table at the starting side replaces the rows of the other."


class Journal:
    """The work for one plan that is not rows. Several drafts on one server may share it."""

    def __init__(self) -> None:
        self.ddl: list[Step] = []  # with its commits
        self.undo: list[Step] = []  # for those of these steps that change rows
        # By table, the conditions which show that its DDL has run. No subscription is made without them.
        self.ready_as_source: dict[Key, tuple[str, ...]] = {}
        self.ready_as_target: dict[Key, tuple[str, ...]] = {}


class Draft(Generic[Q, H]):
    def __init__(self, control: Control, catalog: PlannedCatalog) -> None:
        self.catalog, self.db = catalog, catalog.db
        self.journal = Journal()  # where the edits go from now on
        self.reset(control, stored=True)

    def reset(self, control: Control, *, stored: bool) -> None:
        """Start from these tables. Those that are yet to be made are not `stored`."""
        self.control, self.stored = control, stored
        self.queues: Records[Q] = Records(QUEUES[control.side], control, stored=stored)
        self.halves: Records[H] = Records(HALVES[control.side], control, stored=stored)
        self._journals: dict[Kind, dict[Name, Journal]] = {self.queues.kind: {}, self.halves.kind: {}}

    def repaired(self, control: Control) -> None:
        """Go on with the same rows, in tables that the plan makes whole."""
        self.control = control
        self.queues.repaired(control)
        self.halves.repaired(control)

    def __str__(self) -> str:
        return str(self.control)

    def put(self, records: Records[Any], record: Any) -> None:
        self._journals[records.kind].setdefault(records.put(record), self.journal)

    def remove(self, records: Records[Any], *name: str) -> None:
        if name in records.after:
            records.remove(name)
            self._journals[records.kind][name] = self.journal

    def define(self, records: Records[Any], record: Any) -> None:
        """Make a definition, unless it is there. One with other values is never overwritten."""
        name = records.kind.name_of(record)
        if name not in records.after:
            self.put(records, record)
        elif found := differences.described(records.kind, records.after[name], record):
            refusal = msg.DIFFERS(noun=records.kind.noun, name=name[0], schema=self, differences=some(found))
            self.conflict(records, record, refusal)
        else:
            self._journals[records.kind].setdefault(name, self.journal)

    def conflict(self, records: Records[Any], record: Any, refusal: Message) -> None:
        raise AsnError(refusal)

    def is_edited(self, kind: Kind, name: Name) -> bool:
        return name in self._journals[kind]

    def changes(self) -> Iterator[tuple[Journal, Change]]:
        """Each definition that ends up other than it was."""
        for change in self.queues.changes():
            yield self._journals[change.kind][change.name], change
        for change in self.halves.changes():
            journal = self._journals[change.kind][change.name]
            yield journal, change._replace(conditions=self._conditions(journal, change), hazards=self._hazards(change))

    def _conditions(self, journal: Journal, change: Change) -> tuple[str, ...]:
        if isinstance(change.new or change.old, ApplyHalf):
            return journal.ready_as_target.get(change.new.target, ()) if change.new else ()
        conditions = journal.ready_as_source.get(change.new.source, ()) if change.new else ()
        if change.dropped and self.control.has(rows.SIGNALS):  # one would act on the next subscription of this name
            conditions += (none_open(self.control, change.old.name),)
        return conditions

    def _hazards(self, change: Change) -> tuple[str, ...]:
        half = change.new
        if change.old or not isinstance(half, ApplyHalf):
            return ()
        if half.load_phase != LoadPhase.AUTOMATIC or half.target in self.catalog.planned:
            return ()
        return (_LOADS if half.subtype == Subtype.UNIDIRECTIONAL else _PAIR_LOADS,)

    def plan(self, purpose: str, signals: Sequence[Step] = (), risks: Sequence[Risk] = ()) -> Plan:
        """Of a draft that has had one journal all along."""
        changes = [change for _, change in self.changes()]
        stored = [self.control] if self.stored else []
        return plans.plan(plans.Steps(self.db, changes, self.journal.ddl, signals, stored), purpose, risks)


CaptureDraft = Draft[SendEnd, CaptureHalf]
ApplyDraft = Draft[ReceiveEnd, ApplyHalf]
