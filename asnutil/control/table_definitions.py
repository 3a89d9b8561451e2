"""What the control tables should be at a level.

data/ has a file for each set of tables. A table's line is followed by its columns and its indexes. The LUW and
z/OS cells give the level that brings the item, or - for never; a ? means that it is inferred from the other
platform and not confirmed. A table with no columns is known only by name. A note may start with luw. or zos.:

    optional[=level]    a correct site may lack it [below that level]
    was_type=           an earlier type, from which IBM widens the column without converting its values
    needed_from=n.n     Db2's own code of that version fails without it
    on_demand           made with new control tables; otherwise only when a subscription needs it
    schema=ASN          one copy serves every schema
    data_capture, volatile, identity, type=, default=
    also_default=, also_type=, also_name=, also_columns=, any_default, any_nullability
                        differences that IBM's own scripts produce
"""

import re
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Literal, NamedTuple

from asnutil.control import data, levels
from asnutil.control.levels import Level
from asnutil.db2.model import Column, DataType, Index, Platform, Table

_CELLS_AFTER_A_TABLE = 3  # LUW, z/OS and notes
_INDEX_KINDS: dict[str, Literal["primary", "unique", "index"]] = {
    "primary": "primary",
    "unique": "unique",
    "index": "index",
}


class Leeway(NamedTuple):
    """How a correct site may differ from the definition of a column or an index."""

    optional: bool = False
    inferred: bool = False
    also_names: tuple[str, ...] = ()  # as good as the defined name
    names_at_other_levels: tuple[str, ...] = ()  # to be renamed
    also_types: tuple[DataType, ...] = ()
    also_defaults: tuple[str | None, ...] = ()
    any_default: bool = False
    any_nullability: bool = False
    also_columns: tuple[str, ...] = ()
    was_types: tuple[DataType, ...] = ()
    needed_from: tuple[int, ...] = ()  # the version of Db2


class TableDefinition(NamedTuple):
    table: Table  # its schema is empty unless the table is shared
    leeway: Mapping[str | tuple[str, ...], Leeway]  # by a column's name, or an index's columns
    inferred: bool = False
    on_demand: bool = False
    attributes: tuple[str, ...] | None = None  # of its table space, where a reference gives them


class Definition(NamedTuple):
    level: Level
    tables: Mapping[str, TableDefinition]
    familiar: frozenset[str]  # TABLE and TABLE.COLUMN at any level: what is here is not "unknown"
    reference: str = ""  # where it was read from, if it is not built in


class LevelValueChange(NamedTuple):
    level: Level
    table: str
    column: str
    old: str | None  # None for any
    new: str


class _ColumnChange(NamedTuple):
    level: Level
    table: str
    column: str
    kind: str
    old: str
    new: str


class _Line(NamedTuple):
    cells: list[str]
    since: Level | None
    inferred: bool
    notes: dict[str, str]

    def within(self, level: Level) -> bool:
        return self.since is not None and self.since <= level

    def leeway(self, level: Level) -> Leeway:
        notes = self.notes
        if not notes:  # as for most
            return Leeway(inferred=self.inferred)
        return Leeway(
            optional="optional" in notes and (not notes["optional"] or level < levels.parse(notes["optional"])),
            inferred=self.inferred,
            also_names=_listed(notes.get("also_name")),
            also_types=tuple(map(_type, _listed(notes.get("also_type")))),
            also_defaults=tuple(map(_default, _listed(notes.get("also_default")))),
            any_default="any_default" in notes,
            any_nullability="any_nullability" in notes,
            also_columns=_listed(notes.get("also_columns")),
            was_types=tuple(map(_type, _listed(notes.get("was_type")))),
            needed_from=tuple(map(int, notes["needed_from"].split("."))) if "needed_from" in notes else (),
        )


@cache
def built_in(component: str, platform: Platform, level: Level) -> Definition:
    """A component is QCAP or QAPP, or SQL Replication's CAP, APP or MON."""
    groups: list[list[_Line]] = []
    for line in _lines(component, platform):
        if len(line.cells) == 1:
            groups.append([])
        groups[-1].append(line)
    tables = {head.cells[0]: _table(head, items, platform, level) for head, *items in groups if head.within(level)}
    return Definition(level, tables, familiar_names(component, platform))


@cache
def familiar_names(component: str, platform: Platform) -> frozenset[str]:
    """TABLE and TABLE.COLUMN, at any level."""
    names = {f"{change.table}.{change.new}" for change in _changes(platform) if change.kind == "rename"}
    table = ""
    for name, *cells in data.rows(component.lower()):
        if len(cells) == _CELLS_AFTER_A_TABLE:
            table = name
        names.add(name if name == table else f"{table}.{name}")
    return frozenset(names)


def value_changes(kind: str, platform: Platform, above: Level, up_to: Level) -> list[LevelValueChange]:
    """Those of one kind in data/changes.txt that the levels in this range bring."""
    return [
        LevelValueChange(
            change.level, change.table, change.column, None if change.old == "*" else change.old, change.new
        )
        for change in _changes(platform)
        if change.kind == kind and above < change.level <= up_to
    ]


@cache
def _changes(platform: Platform) -> list[_ColumnChange]:
    return [_ColumnChange(levels.parse(level), *rest) for on, level, *rest in data.rows("changes") if on == platform]


def _lines(component: str, platform: Platform) -> Iterator[_Line]:
    for *cells, luw, zos, notes in data.rows(component.lower()):
        since = zos if platform == "zos" else luw
        level = None if since == "-" else levels.parse(since.rstrip("?"))
        yield _Line(cells, level, since.endswith("?"), _notes(notes, platform) if notes else {})


def _notes(text: str, platform: Platform) -> dict[str, str]:
    parts = (note.removeprefix(f"{platform}.").partition("=") for note in text.split("; "))
    return {name: value for name, _, value in parts}


def _table(head: _Line, items: list[_Line], platform: Platform, level: Level) -> TableDefinition:
    name = head.cells[0]
    changes = [change for change in _changes(platform) if change.table == name]
    columns, indexes = {}, []
    leeway: dict[str | tuple[str, ...], Leeway] = {}
    for item in items:
        if not item.within(level):
            continue
        if len(item.cells) == 2:
            indexes.append(_index(*item.cells))
            leeway[indexes[-1].columns] = item.leeway(level)
        else:
            column, allowed = _column(item, changes, platform, level)
            columns[column.name], leeway[column.name] = column, allowed
    table = Table(head.notes.get("schema", ""), name, columns, tuple(indexes))
    table = table._replace(data_capture="data_capture" in head.notes, volatile="volatile" in head.notes)
    return TableDefinition(table, leeway, head.inferred, "on_demand" in head.notes)


def _column(line: _Line, changes: list[_ColumnChange], platform: Platform, level: Level) -> tuple[Column, Leeway]:
    name, data_type, not_null, default = line.cells
    leeway = line.leeway(level)
    if "default" in line.notes:
        leeway = leeway._replace(also_defaults=(*leeway.also_defaults, _default(default)))
    data_type, default = line.notes.get("type", data_type), line.notes.get("default", default)
    for change in changes:
        if change.column != line.cells[0]:
            continue
        reached, new = change.level <= level, change.new
        if change.kind == "type" and reached:
            data_type = new
        elif change.kind == "rename" and level in levels.known(platform, "undated") and not reached:
            leeway = leeway._replace(also_names=(new,))
        elif change.kind == "rename":
            name, other = (new, name) if reached else (name, new)
            leeway = leeway._replace(names_at_other_levels=(other,))
    generated: Literal["", "ALWAYS"] = "ALWAYS" if "identity" in line.notes else ""
    return Column(name, _type(data_type), not not_null, _default(default), generated), leeway


def _index(head: str, keys: str) -> Index:
    kind, _, name = head.partition(" ")
    descending = tuple(key.removesuffix(" DESC") for key in _listed(keys) if key.endswith(" DESC"))
    return Index(name, _INDEX_KINDS[kind], _listed(keys.replace(" DESC", "")), descending)


@cache
def _type(text: str) -> DataType:
    name, length, bit = re.findall(r"^(\w+)(?:\((\d+)\))?( FOR BIT DATA)?$", text)[0]
    return DataType(name, int(length or 6 * (name == "TIMESTAMP")), 0, bool(bit))


def _default(text: str) -> str | None:
    return None if text in ("", "NULL") else text


def _listed(text: str | None) -> tuple[str, ...]:
    return tuple(text.split(", ")) if text else ()
