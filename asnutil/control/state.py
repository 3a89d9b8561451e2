"""The state of a schema's control tables: what the catalog shows, and what their rows say."""

from collections.abc import Collection, Mapping
from datetime import datetime, timedelta
from functools import cached_property
from typing import NamedTuple

from asnutil.control import levels
from asnutil.control.levels import V1021, V1140, Level
from asnutil.control.patterns import matches
from asnutil.control.sides import SIDES, Side
from asnutil.db2 import catalog
from asnutil.db2.catalog import Selection
from asnutil.db2.database import Database, Record, read, read_records
from asnutil.db2.model import Grant, Key, Table, Tablespace
from asnutil.db2.sql import qualified
from asnutil.db2.times import timestamp
from asnutil.messages import control as msg

SHARED_SCHEMA = "ASN"
_GRACE = timedelta(seconds=5)  # an engine writes its monitor row a little after the interval


class Levels(NamedTuple):
    """Under ARCH_LEVEL 1021 the function levels are None, whatever a fall-back left in their columns."""

    arch: Level
    current: Level | None = None
    tables: Level | None = None
    possible: Level | None = None
    compatibility: Level | None = None

    @property
    def active(self) -> Level:
        return self.current or self.arch


class Control(NamedTuple):
    """One side's control tables."""

    db: Database
    side: Side
    schema: str
    tables: Mapping[str, Table]  # all of the schema's, by name
    parameter_rows: list[Record]

    def __str__(self) -> str:
        return f"{self.side.engine} schema {self.schema} on {self.db.name}"

    def has(self, table: str, column: str = "") -> bool:
        return table in self.tables and (not column or column in self.tables[table].columns)

    def name(self, table: str) -> str:
        """As SQL."""
        return qualified(self.schema, table)

    def read(self, table: str, columns: str = "*", rest: str = "") -> list[Record]:
        sql = f"SELECT {columns} FROM {self.name(table)} {rest}".rstrip()
        return read_records(self.db, f"{self.schema}.{table}", sql)

    @property
    def parms(self) -> Record:
        if self.side.parms not in self.tables:
            raise msg.NO_TABLES.error(schema=self.schema, db=self.db.name, table=self.side.parms)
        if len(self.parameter_rows) != 1:
            raise msg.NOT_ONE_ROW.error(table=f"{self.schema}.{self.side.parms}", count=len(self.parameter_rows))
        return self.parameter_rows[0]

    def level(self, row: Record, column: str) -> Level | None:
        """The level in a column of a row. None if it is null, blank or not there."""
        try:
            return levels.parse(row[column]) if row.get(column) else None
        except ValueError:
            raise msg.NOT_A_LEVEL.error(control=self, column=column, value=row[column]) from None

    @property
    def levels(self) -> Levels:
        arch = self.level(self.parms, "ARCH_LEVEL")
        if arch is None:
            raise msg.NOT_A_LEVEL.error(control=self, column="ARCH_LEVEL", value="")
        columns = ("CURRENT_LEVEL", "CONTROL_TABLES_LEVEL", "POSSIBLE_LEVEL")
        current, tables, possible = (self.level(self.parms, c) if arch > V1021 else None for c in columns)
        return Levels(arch, current, tables, possible, self.level(self.parms, "COMPATIBILITY"))

    def supported_levels(self) -> Levels:
        """The levels, if they are those of a release that asnutil knows."""
        found = self.levels
        if found.arch < V1021:
            jobs = [*levels.way_up(self.db.platform, found.arch), f"ASNCATM UPGRADE {self.side.name}"]
            raise msg.TOO_OLD.error(control=self, level=found.arch.arch, jobs=", then ".join(jobs))
        if found.arch not in (V1021, V1140):
            raise msg.UNKNOWN_RELEASE.error(control=self, level=found.arch.arch)
        return found


class Survey:
    """The catalog's picture of some schemas. Each part is read once for all of them, when first needed."""

    def __init__(self, db: Database, schemas: Collection[str]) -> None:
        self.db = db
        self._selection = Selection({*schemas, SHARED_SCHEMA})
        self.tables: dict[str, dict[str, Table]] = {schema: {} for schema in self._selection.schemas}
        self.repaired_with: dict[str, str] = {}  # the schema whose plan repairs each shared table
        for table in catalog.tables(db, self._selection).values():
            self.tables[table.schema][table.name] = table

    def sides(self, schema: str) -> list[Side]:
        return [side for side in SIDES.values() if not self.tables[schema].keys().isdisjoint(_markers(side))]

    def control(self, side: Side, schema: str) -> Control:
        control = Control(self.db, side, schema, self.tables[schema], [])
        return control._replace(parameter_rows=control.read(side.parms)) if control.has(side.parms) else control

    @cached_property
    def grants(self) -> dict[Key, list[Grant]]:
        return catalog.grants(self.db, self._selection._replace(names=[side.parms for side in SIDES.values()]))

    @cached_property
    def dependents(self) -> dict[Key, list[tuple[str, str]]]:
        return catalog.dependents(self.db, self._selection)

    @cached_property
    def reorg_pending(self) -> set[Key]:
        return catalog.reorg_pending(self.db, self._selection._replace(name_like="IBM%"))

    @cached_property
    def pending_changes(self) -> dict[Key, list[str]]:
        return catalog.pending_changes(self.db, self._selection._replace(name_like="IBM%"))

    @cached_property
    def tablespaces(self) -> dict[tuple[str, str], Tablespace]:
        return catalog.tablespaces(self.db)

    @cached_property
    def user(self) -> str:
        return catalog.current_user(self.db)


def _markers(side: Side) -> tuple[str, ...]:
    """Tables that show a side is there, even a damaged one."""
    return side.parms, side.enq, side.queues


def matching_schemas(db: Database, pattern: str, tables: Collection[str]) -> list[str]:
    """The schemas that hold one of the tables, where * in the pattern is any text."""
    found = catalog.table_names(db, Selection(names=tables))
    return sorted({schema for schema, _ in found if matches(pattern, schema)})


def schemas_with(db: Database, pattern: str, sides: Collection[Side]) -> list[str]:
    return matching_schemas(db, pattern, [table for side in sides for table in _markers(side)])


class Heartbeat(NamedTuple):
    """An engine's newest monitor row, by the database's clock."""

    newest: datetime | None
    now: datetime
    interval: timedelta

    @property
    def fresh(self) -> bool:
        return self.newest is not None and self.now - self.newest <= self.interval + _GRACE

    @property
    def next_due(self) -> timedelta:
        """How long to wait until a running engine must have written another row."""
        return self.interval + _GRACE


def heartbeat(control: Control) -> Heartbeat:
    monitor = control.side.monitor
    readable = control.has(monitor, "MONITOR_TIME")
    newest = f"(SELECT MAX(MONITOR_TIME) FROM {control.name(monitor)})" if readable else "CURRENT TIMESTAMP"
    sql = f"SELECT {newest}, CURRENT TIMESTAMP FROM SYSIBM.SYSDUMMY1 WITH UR"
    [(last, now)] = read(control.db, f"{control.schema}.{monitor}", sql)
    interval = timedelta(milliseconds=control.parms.get("MONITOR_INTERVAL") or 0)
    return Heartbeat(timestamp(last) if readable and last else None, timestamp(now), interval)
