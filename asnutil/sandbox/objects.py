"""What a subsystem holds, as plain data and as the JSON in its file."""

import json
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from asnutil.db2.model import Column, DataType, Grant, Index, Name, Table

CatalogRow = tuple[Name, dict[str, object]]  # a catalog table, and values by column


class StoredIndex(NamedTuple):
    schema: str
    definition: Index
    nulls_distinct: bool = False

    @property
    def name(self) -> Name:
        return self.schema, self.definition.name


class StoredTrigger(NamedTuple):
    schema: str
    name: str
    text: str
    time: str = " "
    event: str = " "


class StoredForeignKey(NamedTuple):
    name: str
    parent: Name
    delete_rule: str
    columns: tuple[str, ...] = ()  # format 1 did not keep them
    parent_columns: tuple[str, ...] = ()
    enforced: bool = True
    parent_key: Name = ("", "")  # on LUW the parent's constraint; on z/OS its index, unless that is the primary key

    @property
    def checked(self) -> bool:
        return self.enforced and bool(self.columns)


class Relation(NamedTuple):
    """A table, view or alias."""

    table: Table  # its indexes are its PRIMARY KEY and UNIQUE constraints
    indexes: tuple[StoredIndex, ...] = ()
    grants: tuple[Grant, ...] = ()
    triggers: tuple[StoredTrigger, ...] = ()
    bases: tuple[Name, ...] = ()  # what a view, an alias or an auxiliary table stands on
    expressions: Mapping[str, str] = {}  # of its generated columns
    lobs_pending: tuple[str, ...] = ()  # z/OS: LOB columns without their auxiliary table and index
    foreign_keys: tuple[StoredForeignKey, ...] = ()
    query: str = ""  # of a view. For an auxiliary table, the column that it stores
    default_schema: str = ""  # of that query
    widths: Sequence[int] = ()  # the number of columns in each base then, which is what its * stands for
    reorg_pending: bool = False
    stored: bool = False  # SQLite gets the table with its first row, so that many empty tables cost nothing
    created: str | None = None  # a copy and format 1 do not have it

    @property
    def key(self) -> Name:
        return self.table.schema, self.table.name

    @property
    def keys_pending(self) -> list[Index]:
        indexed = {each.definition.columns for each in self.indexes if each.definition.unique}
        return [key for key in self.table.indexes if key.columns not in indexed]

    @property
    def primary_key(self) -> tuple[str, ...]:
        return next((key.columns for key in self.table.indexes if key.kind == "primary"), ())

    def unique_rule(self, index: Index) -> str:
        """As both catalogs show it."""
        unique = (each.definition for each in self.indexes if each.definition.unique)
        primary = next((each for each in unique if each.columns == self.primary_key), None)
        return "P" if index == primary else "U" if index.unique else "D"

    def privileges(self) -> dict[tuple[str, str], dict[str, object]]:
        """The catalogs' flags, by the kind and name of the grantee."""
        flags: dict[tuple[str, str], dict[str, object]] = {}
        for grant in sorted(self.grants, key=lambda grant: grant.grantable):
            held = flags.setdefault((grant.kind, grant.grantee), {})
            held.update({f"{privilege}AUTH": "G" if grant.grantable else "Y" for privilege in grant.privileges})
        return flags

    def changed(self, columns: dict[str, Column]) -> "Relation":
        return self._replace(table=self.table._replace(columns=columns))

    def with_column(self, column: Column) -> "Relation":
        return self.changed({**self.table.columns, column.name: column})

    def keyed(self, keys: list[Index]) -> "Relation":
        return self._replace(table=self.table._replace(indexes=tuple(keys)))


class Space(NamedTuple):
    database: str  # z/OS only
    name: str
    page: int  # in KB
    kind: str = "G"  # as z/OS shows it: G by growth, R by range, O for LOBs, blank for the older, segmented kind
    implicit: bool = False
    partitions: int = 1
    pending: Sequence[str] = ()  # z/OS: the options whose change waits for a REORG


@lru_cache(maxsize=256)  # a connection reads its tables again after each commit of another
def relation_from(text: str) -> Relation:
    """JSON keeps the order of a record's fields, and makes a list of each record and tuple."""
    raw: Any = Relation(*json.loads(text))
    return Relation(*raw)._replace(
        table=_table(Table(*raw.table)),
        indexes=tuple(StoredIndex(schema, _index(*index), distinct) for schema, index, distinct in raw.indexes),
        grants=tuple(Grant(kind, grantee, tuple(held), grantable) for kind, grantee, held, grantable in raw.grants),
        triggers=tuple(StoredTrigger(*trigger) for trigger in raw.triggers),
        bases=tuple(map(tuple, raw.bases)),
        lobs_pending=tuple(raw.lobs_pending),
        foreign_keys=tuple(StoredForeignKey(*map(_frozen, key)) for key in raw.foreign_keys),
    )


def _table(raw: Any) -> Table:
    columns = {name: Column(name, DataType(*type), *more) for name, type, *more in raw.columns.values()}
    return Table(*raw)._replace(columns=columns, indexes=tuple(_index(*key) for key in raw.indexes))


def _frozen(value: Any) -> Any:
    return tuple(value) if isinstance(value, list) else value


def _index(name: str, kind: Any, columns: list[str], descending: list[str]) -> Index:
    return Index(name, kind, tuple(columns), tuple(descending))
