"""What a session keeps for each schema and for each SQL script."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

from asnutil.control.engines import QCapture
from asnutil.control.model import ApplyHalf, CaptureHalf, ReceiveEnd, SendEnd, Signal
from asnutil.control.outbox import Outbox
from asnutil.control.sides import Side
from asnutil.control.state import Control
from asnutil.db2.catalog import Catalog
from asnutil.db2.database import Database
from asnutil.db2.model import Table
from asnutil.db2.plan import Risk, Step
from asnutil.definitions import differences
from asnutil.definitions.differences import Change
from asnutil.definitions.draft import Draft, H, Journal, Q
from asnutil.definitions.kinds import Kind, Name
from asnutil.definitions.planned_catalog import PlannedCatalog
from asnutil.definitions.plans import Steps
from asnutil.definitions.records import Records
from asnutil.messages import AsnError, Message


class Script(Journal):
    """The work that goes into one file."""

    def __init__(self, db: Database, schema: str, side: Side, location: str | None) -> None:
        super().__init__()
        self.db, self.schema, self.side, self.location = db, schema, side, location
        self.engines: dict[str, Control] = {}  # those that it works on, if their tables were there before it
        self.needs_stopped: list[Control] = []
        self.risks: list[Risk] = []


class ScriptSteps(NamedTuple):
    """What goes into one SQL script."""

    script: Script
    steps: Steps


class Dropped(NamedTuple):
    """Stored control tables that the script has dropped, and the steps that do it."""

    control: Control
    tables: list[Table]
    script: Script
    steps: list[Step]


class SignalQueue:
    """By subscription, the signals that wait for a Q Capture, and those that the script adds."""

    def __init__(self, control: Control, catalog: Catalog, *, stored: bool) -> None:
        self._control, self._catalog, self._stored = control, catalog, stored
        self.added: dict[str, list[Signal]] = defaultdict(list)
        self.scripts: dict[str, Script] = {}

    @cached_property
    def outbox(self) -> Outbox:
        return Outbox(self._control)

    @cached_property
    def _waiting(self) -> dict[str, list[Signal]]:
        if not self._stored:
            return {}
        found = QCapture(self.outbox.control, self._catalog).open_signals  # the outbox notes the time first
        return {name: [sent.signal for sent in signals] for name, signals in found.items()}

    def waiting(self, name: str) -> list[Signal]:
        return self._waiting.get(name, [])

    def forget(self, name: str) -> None:
        self.added.pop(name, None)
        self.scripts.pop(name, None)


class Schema(Draft[Q, H]):
    """One side's control tables, as the script has left them so far."""

    journal: Script

    def __init__(self, control: Control, catalog: PlannedCatalog, placed: Callable[[Message], Message]) -> None:
        """`placed` adds the place of the command in hand to a message."""
        super().__init__(control, catalog)
        self._placed = placed

    def reset(self, control: Control, *, stored: bool) -> None:
        super().reset(control, stored=stored)
        self.signals = SignalQueue(control, self.catalog, stored=stored)
        self.dropped: Dropped | None = None
        self._conflicts: dict[tuple[Kind, Name], Message] = {}

    def conflict(self, records: Records[Any], record: Any, refusal: Message) -> None:
        """It is no error if, by the script's end, an ALTER has brought the definition to the stored values.

        That is how the second run of CREATE and ALTER looks.
        """
        kind, name = records.kind, records.kind.name_of(record)
        if self.is_edited(kind, name):
            raise AsnError(refusal)
        self._conflicts[kind, name] = self._placed(refusal)
        self.put(records, record)

    def outcomes(self) -> Iterator[tuple[Journal, Change] | Message]:
        """Each change, or the error if CREATE found the definition with other values."""
        for script, change in self.changes():
            conflict = self._conflicts.get((change.kind, change.name))
            if not conflict:
                yield script, change
            elif not change.new or differences.described(change.kind, change.old, change.new):
                yield conflict


CaptureSchema = Schema[SendEnd, CaptureHalf]
ApplySchema = Schema[ReceiveEnd, ApplyHalf]
AnySchema = Schema[Any, Any]
