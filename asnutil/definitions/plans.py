"""Changes of definitions as a plan for one server."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from asnutil.control.identity import identity
from asnutil.control.state import Control
from asnutil.db2.database import Database
from asnutil.db2.dialect import dialect
from asnutil.db2.plan import COMMIT, Plan, Risk, Step, count_is, guard
from asnutil.db2.sql import equals, literals
from asnutil.definitions.change_sql import Statements, in_short_lines
from asnutil.definitions.differences import Change
from asnutil.definitions.kinds import HalfKind

_NAMES_IN_A_GUARD = 500
_DDL_IS_BARE = "CREATE, ALTER and DROP carry no conditions, so they run even after a failed guard."


class Steps:
    """DDL, rows and signals, in that order. They are made as they are read, because a pattern yields very many."""

    def __init__(
        self,
        db: Database,
        changes: Sequence[Change],
        ddl: Sequence[Step] = (),
        signals: Sequence[Step] = (),
        stored: Sequence[Control] = (),
        undo: Sequence[Step] = (),
    ) -> None:
        """`stored` are the engines whose tables are there before the DDL, and so can be asked at once."""
        self.db, self.changes, self.ddl, self.signals, self.stored = db, changes, ddl, signals, stored
        self.undo = undo  # what undoes the rows that are changed among the DDL
        self._identities: dict[str, list[str]] = {}

    def __iter__(self) -> Iterator[Step]:
        return self._steps(with_columns=True)

    def reported(self, *, with_sql: bool) -> Iterator[Step]:
        """Those that a report shows. It keeps them all, so they hold no more than it needs."""
        for step in self._steps(with_columns=False):
            if step.action:
                yield Step(step.sql if with_sql else "", step.action, step.subject, step.hazards)

    def _steps(self, *, with_columns: bool) -> Iterator[Step]:
        if not (self.ddl or self.changes or self.signals):
            return
        yield from map(Step, dialect(self.db.platform).SESSION)
        yield self._first_guard()
        if self.ddl:
            yield COMMIT  # z/OS refuses DDL in a unit of work that has read the same table
            yield from self.ddl
        yield from self._rows(with_columns)
        yield from self.signals
        if self.changes or self.signals:
            yield COMMIT

    def _first_guard(self) -> Step:
        conditions = [condition for control in self.stored for condition in identity(control)]
        for change in self.changes[:1]:
            if any(change.control is control for control in self.stored):  # and not one that the DDL makes
                conditions.append(self._of(change).as_planned())
        return guard(self.db.server, list(dict.fromkeys(conditions)))

    def _of(self, change: Change) -> Statements:
        engine = str(change.control)
        if engine not in self._identities:
            self._identities[engine] = list(map(in_short_lines, identity(change.control)))
        return Statements(change, self._identities[engine])

    def _rows(self, with_columns: bool) -> Iterator[Step]:
        """Subscriptions are deleted before their queues and inserted after them, as IBM's foreign keys ask."""
        halves = [change for change in self.changes if isinstance(change.kind, HalfKind)]
        queues = [change for change in self.changes if not isinstance(change.kind, HalfKind)]
        for changes in (halves, queues):
            dropped = [change for change in changes if not change.new]
            for change in dropped:
                yield from self._of(change).drop()
            yield from _row_counts(self.db, dropped, each=0)
        for change in queues + halves:
            yield from self._made_or_altered(change, with_columns) if change.new else ()
        yield from _row_counts(self.db, [change for change in self.changes if not change.old], each=1)

    def _made_or_altered(self, change: Change, with_columns: bool) -> Iterator[Step]:
        statements = self._of(change)
        if change.old:
            yield from statements.alter()
        else:
            yield from statements.create()
            yield from statements.create_columns() if with_columns else ()


def _row_counts(db: Database, changes: Iterable[Change], each: int) -> Iterator[Step]:
    """Guards that the rows are there or gone, because a statement whose conditions do not hold is no error."""
    names: dict[tuple[str, str, str], list[str]] = defaultdict(list)
    for change in changes:
        control, kind = change.control, change.kind
        on_its_queue = equals(control.side.queue, kind.queue_of(change.new or change.old))
        names[control.name(kind.layout.table), kind.key_columns[0], on_its_queue].append(change.name[0])
    for (table, column, on_its_queue), listed in names.items():
        for at in range(0, len(listed), _NAMES_IN_A_GUARD):
            chosen = listed[at : at + _NAMES_IN_A_GUARD]
            is_one_of_them = f"{column} IN ({literals(chosen)})"
            yield guard(db.server, [count_is(table, each * len(chosen), on_its_queue, is_one_of_them)])


def plan(steps: Steps, purpose: str, risks: Sequence[Risk] = ()) -> Plan:
    """Its undo is of the rows alone: no table is dropped, and a signal cannot be called back."""
    engines = {str(change.control): change.control for change in steps.changes}
    undo = Steps(
        steps.db, [change.inverse() for change in steps.changes], signals=steps.undo, stored=list(engines.values())
    )
    caveat = f" {_DDL_IS_BARE}" if steps.ddl else ""
    return Plan(steps.db, purpose + caveat, steps, undo, "Tables and signals stay.", risks)
