"""How a schema's tables differ from their definition. Names match columns, and columns match indexes."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from asnutil.control.table_definitions import Definition, Leeway, TableDefinition
from asnutil.db2.model import Column, Index, Table
from asnutil.messages import Message, some
from asnutil.messages import migrate as msg

Schemas = Mapping[str, Mapping[str, Table]]
_NO_LEEWAY = Leeway()
_INFERRED = " It is inferred from LUW: no source confirms it for z/OS."
_SAME_REGISTER = {"SESSION_USER": "USER", "CURRENT_TIMESTAMP": "CURRENT TIMESTAMP"}


class Gap(NamedTuple):
    """What one table lacks."""

    wanted: TableDefinition
    schema: str
    table: Table | None  # None if the whole table is missing
    columns: list[Column]
    narrow: list[tuple[Column, Column]]  # as it is, and as it must be
    misnamed: list[tuple[str, str]]
    indexes: list[Index]
    data_capture: bool = False

    @property
    def name(self) -> str:
        return self.wanted.table.name

    def __str__(self) -> str:
        return f"{self.schema}.{self.name}"

    def leeway(self, item: str | tuple[str, ...]) -> Leeway:
        return self.wanted.leeway.get(item, _NO_LEEWAY)

    def inferred(self, item: str | tuple[str, ...] | None = None) -> bool:
        return self.wanted.inferred if item is None else self.leeway(item).inferred

    def findings(self) -> Iterator[Message]:
        def note(item: str | tuple[str, ...] | None = None) -> str:
            return _INFERRED * self.inferred(item)

        if self.table is None:
            yield msg.TABLE_MISSING(table=self, note=note())
        for column in self.columns:
            yield msg.COLUMN_MISSING(table=self, column=column.name, type=column.type, note=note(column.name))
        for old, new in self.narrow:
            yield msg.TOO_NARROW(table=self, column=old.name, type=old.type, wanted=new.type, note=note(new.name))
        for old_name, new_name in self.misnamed:
            yield msg.MISNAMED(table=self, column=old_name, wanted=new_name)
        for index in self.indexes:
            yield msg.INDEX_MISSING(table=self, index=describe(index), note=note(index.columns))
        if self.data_capture:
            yield msg.NO_DATA_CAPTURE(table=self)


class Differences(NamedTuple):
    gaps: list[Gap]
    notes: list[Message]  # information, warnings, and differences that no statement repairs


def describe(index: Index) -> str:
    kind = {"primary": "primary key", "unique": "unique index", "index": "index"}[index.kind]
    return " ".join(filter(None, [kind, index.name, f"({', '.join(index.columns)})"]))


def compare(definition: Definition, schemas: Schemas, schema: str, *, everything: bool) -> Differences:
    """With `everything`, the items that a correct site may lack are gaps too."""
    found = Differences([], [])
    for name, wanted in definition.tables.items():
        home = wanted.table.schema or schema
        table = schemas[home].get(name)
        if table and table.kind != "T":
            found.notes.append(msg.NOT_A_TABLE(table=table))
        elif not wanted.table.columns:
            found.notes.extend([] if table else [msg.COLUMNS_NOT_KNOWN(table=f"{home}.{name}")])
        elif table:
            gap = _gap(wanted, table, definition, everything, found.notes)
            if gap.columns or gap.narrow or gap.misnamed or gap.indexes or gap.data_capture:
                found.gaps.append(gap)
        elif not wanted.on_demand:
            found.gaps.append(Gap(wanted, home, None, [], [], [], []))
    return found


def _gap(wanted: TableDefinition, table: Table, definition: Definition, everything: bool, notes: list[Message]) -> Gap:
    gap = Gap(wanted, table.schema, table, [], [], [], [], wanted.table.data_capture and not table.data_capture)
    other_columns = _match_columns(gap, table, notes)
    other_indexes = _match_indexes(gap, table)
    unknown = [f"column {name}" for name in other_columns if f"{table.name}.{name}" not in definition.familiar]
    if unknown or other_indexes:
        notes.append(msg.UNKNOWN_ITEMS(table=table, items=some([*unknown, *map(describe, other_indexes)], 50)))
    if not everything and (optional := _drop_optional(gap)):
        notes.append(msg.OPTIONAL_MISSING(table=table, items=some(optional, 50)))
    if table.incomplete and not any(index.unique for index in gap.indexes):
        notes.append(msg.INCOMPLETE(table=table))
    return gap


def _match_columns(gap: Gap, table: Table, notes: list[Message]) -> list[str]:
    """Add to the gap what the table's columns lack. Returns those that the definition does not have."""
    unmatched = dict(table.columns)
    for name, column in gap.wanted.table.columns.items():
        actual = unmatched.pop(name, None)
        if actual == column:
            continue
        leeway = gap.leeway(name)
        others = (*leeway.also_names, *leeway.names_at_other_levels)
        actual = actual or next((unmatched.pop(other) for other in others if other in unmatched), None)
        if actual is None:
            gap.columns.append(column)
            continue
        if actual.name in leeway.names_at_other_levels:
            gap.misnamed.append((actual.name, name))
        fits = any(actual.type.holds(data_type) for data_type in (column.type, *leeway.also_types))
        if not fits or actual.type in leeway.was_types:
            gap.narrow.append((actual, column))
        notes += _attributes(table, actual, column, leeway)
    return list(unmatched)


def _match_indexes(gap: Gap, table: Table) -> list[Index]:
    """The same for its indexes."""
    unmatched = list(table.indexes)
    for index in gap.wanted.table.indexes:
        serving = [have for have in table.indexes if _serves(have, index, gap.leeway(index.columns))]
        unmatched = [have for have in unmatched if have not in serving]
        if not serving:
            gap.indexes.append(index)
    return unmatched


def _drop_optional(gap: Gap) -> list[str]:
    """Take out of the gap what a correct site may lack, and return it."""
    columns = [column for column in gap.columns if gap.leeway(column.name).optional]
    indexes = [index for index in gap.indexes if gap.leeway(index.columns).optional]
    gap.columns[:] = [column for column in gap.columns if column not in columns]
    gap.indexes[:] = [index for index in gap.indexes if index not in indexes]
    gap.narrow[:] = [(old, new) for old, new in gap.narrow if not old.type.holds(new.type)]
    return [*(column.name for column in columns), *map(describe, indexes)]


def _serves(have: Index, wanted: Index, leeway: Leeway) -> bool:
    if wanted.unique:
        return have.unique and sorted(have.columns) in (sorted(wanted.columns), sorted(leeway.also_columns))
    return have.columns == wanted.columns


def _attributes(table: Table, actual: Column, wanted: Column, leeway: Leeway) -> Iterator[Message]:
    def differs(has: str, should: str) -> Message:
        return msg.ATTRIBUTE_DIFFERS(table=table, column=actual.name, has=has, wanted=should)

    if actual.nullable != wanted.nullable and not leeway.any_nullability:
        yield differs(*("nullable" if column.nullable else "NOT NULL" for column in (actual, wanted)))
    if bool(actual.generated) != bool(wanted.generated):
        yield differs(*("generated" if column.generated else "not generated" for column in (actual, wanted)))
    elif not leeway.any_default and _value(actual.default) not in map(_value, (wanted.default, *leeway.also_defaults)):
        yield differs(*(f"DEFAULT {column.default or 'NULL'}" for column in (actual, wanted)))


def _value(default: str | None) -> object:
    """Catalogs and scripts spell one default in several ways."""
    if default is None:
        return None
    if default.startswith("'"):
        return "'" + default[1:-1].rstrip()
    try:
        return float(default)
    except ValueError:
        return _SAME_REGISTER.get(default.upper(), default.upper())


def strangers(schemas: Schemas, schema: str, familiar: frozenset[str]) -> list[Message]:
    """The schema's tables that no definition has. SQL Replication's are verified on their own."""
    tables = schemas[schema].values()
    names = [t.name for t in tables if t.kind == "T" and t.name not in familiar and not t.name.startswith("IBMSNAP_")]
    return [msg.UNKNOWN_TABLES(schema=schema, tables=some(names))] if names else []
