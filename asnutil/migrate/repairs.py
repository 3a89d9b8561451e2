"""The DDL that closes gaps, in units of work that each leave a table usable."""

import re
import zlib
from collections.abc import Iterator
from functools import cached_property
from itertools import count
from typing import NamedTuple

from asnutil.control.state import Control, Survey
from asnutil.db2 import catalog, ddl
from asnutil.db2.dialect import dialect
from asnutil.db2.model import LOBS, Index, Placement, Table
from asnutil.db2.plan import Step
from asnutil.db2.sql import identifier
from asnutil.migrate.gaps import Gap, describe

Unit = list[Step]
_INFERRED = ("Inferred from LUW: no source confirms it for z/OS.",)


class Storage(NamedTuple):
    """What the user says of new objects."""

    sqlid: str = ""
    database: str = ""
    tablespace: str = ""


class Reversible(NamedTuple):
    forward: Step
    back: Step


class Repairs:
    def __init__(self, survey: Survey, control: Control, storage: Storage) -> None:
        self._survey, self._control, self._storage = survey, control, storage
        self._dialect = dialect(survey.db.platform)
        self._new_index_names: set[str] = set()
        self._database_to_create = ""

    def units(self, gap: Gap) -> Iterator[Unit]:
        """All but the renames, which belong with the level that they follow."""
        if gap.table is None:
            yield self._create(gap)
            return
        table = gap.table
        altering = [*self._add_columns(gap, table), *self._widen(gap, table)]
        if gap.data_capture:
            altering.append(Step(ddl.alter(table, "DATA CAPTURE CHANGES"), "set data capture", table.name))
        if altering:
            yield altering
        # LUW refuses a new index (-668) until then.
        if any(self._dialect.needs_reorg(old, new) for old, new in gap.narrow):
            yield self.reorg(table)
        if gap.indexes:
            yield [step for index in gap.indexes for step in self._add_index(gap, table, index)]

    def reorg(self, table: Table) -> Unit:
        return [Step(self._dialect.reorg(table), "reorganise", table.name)]

    def _add_columns(self, gap: Gap, table: Table) -> Iterator[Step]:
        for column in gap.columns:
            sql = ddl.alter(table, f"ADD COLUMN {self._dialect.column_sql(column)}")
            hazards = self._dialect.hazards(table, None, column) + _INFERRED * gap.inferred(column.name)
            yield Step(sql, "add column", f"{table.name}.{column.name} {column.type}", hazards)

    def _widen(self, gap: Gap, table: Table) -> Iterator[Step]:
        for old, new in gap.narrow:
            sql = ddl.alter(table, f"ALTER COLUMN {identifier(old.name)} SET DATA TYPE {new.type}")
            subject = f"{table.name}.{old.name} from {old.type} to {new.type}"
            yield Step(sql, "widen column", subject, self._dialect.hazards(table, old, new))

    def _add_index(self, gap: Gap, table: Table, index: Index) -> list[Step]:
        index = self._named(table, index)
        hazards = _INFERRED * gap.inferred(index.columns)
        can_be_key = not table.incomplete and not any(have.kind == "primary" for have in table.indexes)
        not_null = all(not (table.columns.get(c) or gap.wanted.table.columns[c]).nullable for c in index.columns)
        if index.kind == "primary" and can_be_key and not_null:
            statements = self._dialect.add_primary_key(table, index.name, index.columns)
        else:
            statements = [ddl.create_index(table, index)]
        subject = f"{table.name}: {describe(index)}"
        return [Step(sql, "create index" if "CREATE" in sql[:6] else "add key", subject, hazards) for sql in statements]

    def _create(self, gap: Gap) -> Unit:
        table = gap.wanted.table._replace(schema=gap.schema)
        table = table._replace(indexes=tuple(self._named(table, index) for index in table.indexes))
        steps = self._dialect.create_table(table, self._placement(gap, table))
        steps[0] = steps[0]._replace(hazards=steps[0].hazards + _INFERRED * gap.inferred())
        if database := self._database_to_create:
            steps.insert(0, Step(f"CREATE DATABASE {database}", "create database", database))
            self._database_to_create = ""
        for index in table.indexes:
            if index.kind != "primary":
                steps.append(Step(ddl.create_index(table, index), "create index", f"{table.name}: {describe(index)}"))
        for grant in self._survey.grants.get((self._control.schema, self._control.side.parms), []):
            if grant.grantee != (self._storage.sqlid or self._survey.user):  # a grant to oneself is an error
                subject = f"{table.name}: {', '.join(grant.privileges)} to {grant.grantee}"
                steps.append(Step(ddl.grant(table, grant), "grant", subject))
        return steps

    def _named(self, table: Table, index: Index) -> Index:
        """IBM's name for the index, unless the schema has used it."""
        tables = self._survey.tables[table.schema].values()
        taken = {have.name for other in tables for have in other.indexes} | self._new_index_names
        stem = index.name or f"PK{table.name}"
        name = next(name for n in count() if (name := f"{stem}_{n}" if n else stem) not in taken)
        self._new_index_names.add(name)
        return index._replace(name=name)

    @cached_property
    def _others(self) -> list[Table]:
        """The control tables that are there, the parameter table first."""
        others = [t for t in self._control.tables.values() if t.name.startswith("IBMQREP_") and t.kind == "T"]
        return sorted(others, key=lambda other: other.name != self._control.side.parms)

    @cached_property
    def _database(self) -> str:
        """On z/OS. A new schema gets a database of its own, as from IBM's job."""
        if self._storage.database or self._others:
            # Db2 makes the databases named DSNnnnnn for itself, and refuses a statement that names one.
            named = (t.database for t in self._others if not re.fullmatch(r"DSN[0-9]{5}", t.database))
            return self._storage.database or next(named, "")
        name = _short_name(f"{self._control.schema}.{self._control.side.name}")
        self._database_to_create = "" if catalog.has_database(self._survey.db, name) else name
        return name

    def _placement(self, gap: Gap, table: Table) -> Placement:
        spaces = self._survey.tablespaces
        if self._survey.db.platform == "luw":
            homes = (spaces.get(("", other.tablespace)) for other in self._others)
            roomy = next((space.name for space in homes if space and space.row_limit >= table.row_bytes), "")
            return Placement(tablespace=self._storage.tablespace or roomy)
        database, attributes = self._database, gap.wanted.attributes
        # Only in a table space that it makes itself does Db2 also make the objects of a LOB.
        if attributes is None or not database or any(column.type.name in LOBS for column in table.columns.values()):
            return Placement(database, "", attributes)
        names = (_short_name(f"{table}{n}") for n in count())
        return Placement(database, next(name for name in names if (database, name) not in spaces), attributes)


def _short_name(owner: str) -> str:
    """Scripts are written before any has run, so each makes up names of 8 characters that no other will."""
    return f"Q{zlib.crc32(owner.encode()) >> 4:07X}"


def renames(gap: Gap) -> Iterator[Reversible]:
    table = gap.wanted.table._replace(schema=gap.schema)

    def rename(old: str, new: str) -> Step:
        sql = ddl.alter(table, f"RENAME COLUMN {identifier(old)} TO {identifier(new)}")
        return Step(sql, "rename column", f"{table.name}.{old} to {new}", ("Queries that use the old name fail.",))

    return (Reversible(rename(old, new), rename(new, old)) for old, new in gap.misnamed)


def new_default(table: Table, column: str, old: str, new: str) -> Reversible:
    def set_to(value: str) -> Step:
        sql = ddl.alter(table, f"ALTER COLUMN {identifier(column)} SET DEFAULT {value}")
        return Step(sql, "set default", f"{table.name}.{column} to {value}")

    return Reversible(set_to(new), set_to(old))
