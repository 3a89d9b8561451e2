"""The changes to target tables. None of them drops or narrows anything."""

from collections.abc import Iterator

from asnutil.control.findings.columns import too_narrow
from asnutil.db2 import catalog, ddl
from asnutil.db2.database import Database
from asnutil.db2.dialect import dialect
from asnutil.db2.model import INTEGERS, Column, DataType, Table
from asnutil.db2.plan import COMMIT, Step, guard
from asnutil.db2.sql import identifier
from asnutil.drift.drafts import LeftToDba

_MOST_DIGITS = 31


def wide_enough(target: DataType, source: DataType) -> DataType:
    """A type that holds the values of both."""
    if target.name == "DECIMAL" and source.name in INTEGERS:
        source = DataType("DECIMAL", INTEGERS[source.name])
    if target.name in INTEGERS and source.name == "DECIMAL":
        target = DataType("DECIMAL", INTEGERS[target.name])
    if target.name == source.name == "DECIMAL":
        scale = max(target.scale, source.scale)
        whole_digits = max(target.length - target.scale, source.length - source.scale)
        if whole_digits + scale <= _MOST_DIGITS:
            return DataType("DECIMAL", whole_digits + scale, scale)
    elif source.holds(target) or (target.name, source.name) == ("REAL", "DOUBLE"):
        stays_varying = target.name == f"VAR{source.name}"  # a fixed length would pad its values
        return source._replace(name=target.name) if stays_varying else source
    raise LeftToDba(f"no type is known to hold both {target} and {source}", "Choose one, and alter the target.")


class TargetChanges:
    """Of one table, which several subscriptions may write."""

    def __init__(self, db: Database, table: Table) -> None:
        self.db, self.table, self._dialect = db, table, dialect(db.platform)
        self.widened: dict[str, Column] = {}
        self.added: dict[str, Column] = {}
        self.by_default: set[str] = set()  # identity columns that are to take Q Apply's values
        self.defaulted: set[str] = set()  # columns that Q Apply will no longer fill
        self.awaits_reorg = False

    def __bool__(self) -> bool:
        return bool(self.widened or self.added or self.by_default or self.defaulted or self.awaits_reorg)

    def widen(self, column: Column, source: DataType) -> None:
        """If it is too narrow."""
        column = self.widened.get(column.name, column)
        if too_narrow(column.type, source):
            self.widened[column.name] = column._replace(type=wide_enough(column.type, source))

    def widening(self) -> list[Step]:
        """With the REORG, so that the table is out of use for no longer than it must be."""
        changes = [(self.table.columns[name], new) for name, new in self.widened.items()]
        steps = [self._widen(old, new) for old, new in changes]
        if steps:
            # Run late, SET DATA TYPE could narrow a column that has been widened further since.
            as_planned = guard(self.db.server, [catalog.has_column(self.db, self.table, old) for old, _ in changes])
            steps = [as_planned, COMMIT, *steps, COMMIT]
        if self.awaits_reorg or any(self._dialect.needs_reorg(old, new) for old, new in changes):
            steps += [Step(self._dialect.reorg(self.table), "reorganise", str(self.table)), COMMIT]
        return steps

    def _widen(self, old: Column, new: Column) -> Step:
        sql = ddl.alter(self.table, f"ALTER COLUMN {identifier(new.name)} SET DATA TYPE {new.type}")
        subject = f"{self.table}.{new.name}: {old.type} to {new.type}"
        return Step(sql, "widen column", subject, self._dialect.hazards(self.table, old, new))

    def the_rest(self) -> list[Step]:
        steps = list(self._other_steps())
        return [*steps, COMMIT] if steps else []

    def _other_steps(self) -> Iterator[Step]:
        table = self.table
        for name, column in self.added.items():
            sql = ddl.alter(table, f"ADD COLUMN {self._dialect.column_sql(column)}")
            yield Step(sql, "add column", f"{table}.{name} {column.type}", self._dialect.hazards(table, None, column))
        for name in sorted(self.by_default):
            yield Step(ddl.set_generated(table, name), "generate by default", f"{table}.{name}")
        for name in sorted(self.defaulted):
            yield Step(
                ddl.alter(table, f"ALTER COLUMN {identifier(name)} SET DEFAULT"), "set default", f"{table}.{name}"
            )

    def shown_done(self) -> tuple[str, ...]:
        """Conditions for the rows that rely on these changes."""
        columns = [*self.widened.values(), *self.added.values()]
        return tuple(catalog.has_column(self.db, self.table, column) for column in columns)
