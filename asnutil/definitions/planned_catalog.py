"""A server's catalog as it will be once a plan has run."""

from functools import cache, cached_property, partial
from itertools import count

from asnutil.control.state import Survey
from asnutil.db2 import catalog, ddl
from asnutil.db2.catalog import Catalog, Selection
from asnutil.db2.database import Database, read
from asnutil.db2.model import Key, Table, Trigger, dotted
from asnutil.messages import AsnError
from asnutil.messages import asnclp as msg


def refuse(table: object, *reasons: str) -> None:
    """If there is a reason."""
    if reasons:
        raise AsnError(*(msg.INVALID(subject=f"Table {table}", reason=reason) for reason in reasons))


class PlannedCatalog(Catalog):
    def __init__(self, db: Database) -> None:
        super().__init__(db)
        self.planned: set[Key] = set()  # the tables that are made or dropped
        self.filled: set[Key] = set()  # the table spaces that get tables
        self.partitioning = cache(partial(catalog.partitioning, db))
        self.has_database = cache(partial(catalog.has_database, db))

    def existing(self, key: Key) -> Table:
        """A base table, or the reason why there is none."""
        table = self.table(key)
        if not table:
            raise msg.MISSING.error(schema=self.db.name, noun="table", name=dotted(key), hint="")
        if table.kind != "T":
            refuse(table, f"it is no base table on {self.db.name} (its catalog type is {table.kind})")
        return table

    def has_rows(self, table: Table) -> bool:
        return bool(read(self.db, str(table), f"SELECT 1 FROM {ddl.name(table)} FETCH FIRST 1 ROW ONLY"))

    def put(self, table: Table) -> None:
        if not self.table(table.key):
            self.planned.add(table.key)
        self._tables[table.key] = table

    def drop(self, table: Table) -> None:
        self.planned.add(table.key)
        self._tables[table.key] = None

    def restore(self, table: Table) -> None:
        """Take a drop back."""
        self.planned.discard(table.key)
        self._tables[table.key] = table

    def survey(self, schema: str) -> Survey:
        """Of control tables."""
        survey = Survey(self.db, [schema])
        for owner, name in sorted(self.planned):
            if owner not in survey.tables:
                continue
            if table := self._tables[owner, name]:
                survey.tables[owner][name] = table
            else:
                survey.tables[owner].pop(name, None)
        return survey

    @cached_property
    def user(self) -> str:
        return catalog.current_user(self.db)

    @cached_property
    def tablespace_names(self) -> set[str]:
        """On LUW."""
        return {name for _, name in catalog.tablespaces(self.db)}

    @cached_property
    def index_names(self) -> set[Key]:
        return catalog.index_names(self.db)

    @cached_property
    def planned_triggers(self) -> dict[Key, list[Trigger]]:
        """By table: those that are there, and those that the plan adds."""
        return catalog.triggers(self.db, Selection())

    def free_index_name(self, schema: str, stem: str) -> str:
        names = (f"{stem[:120]}{number or ''}" for number in count())
        return next(name for name in names if (schema, name) not in self.index_names)
