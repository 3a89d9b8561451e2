"""Target tables: checking one that is there, and making one that is not."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from asnutil.db2 import catalog, ddl
from asnutil.db2.dialect import dialect
from asnutil.db2.model import LOBS, NUMBERS, PLATFORM_NAMES, STRINGS, Column, DataType, Index, Key, Placement, Table
from asnutil.db2.plan import COMMIT, Step
from asnutil.definitions.draft import ApplyDraft
from asnutil.definitions.planned_catalog import PlannedCatalog, refuse
from asnutil.definitions.shapes import CCD_COLUMNS, LARGE, LOGMARKER, UOW_COLUMNS, Say, Shape
from asnutil.messages import asnclp as msg

MAX_KEY_COLUMNS = 64  # of an index, on both platforms
COMMON_TYPES = (*NUMBERS, *STRINGS, *LARGE, "DATE", "TIME", "TIMESTAMP")
_TYPES = {"zos": {*COMMON_TYPES, "TIMESTAMP WITH TIME ZONE"}, "luw": {*COMMON_TYPES, "BOOLEAN"}}
_MAX_KEY_BYTES = {"zos": 2000, "luw": 8192}  # on LUW, with the largest pages
_DEFAULT_DATABASE = "DSNDB04"
_UNIVERSAL = ("G", "R")  # the types of z/OS table space that hold one table
_NO_TEXT_DEFAULT = (*LOBS, "BINARY", "VARBINARY")  # z/OS refuses one, even if it is empty
_PORTABLE_DEFAULT = re.compile(r"-?\d+(\.\d*)?|'([^']|'')*'|CURRENT (DATE|TIME|TIMESTAMP)")


class WantedTarget(NamedTuple):
    """The table that a subscription is to fill. Db2 or asnutil chooses what is left empty."""

    key: Key
    exists: bool = False  # it may have rows, and is to be used as it is
    placement: Placement = Placement()
    index_owner: str = ""
    index_name: str = ""
    descending: tuple[str, ...] = ()  # columns of the key's index


def check_columns(shape: Shape, table: Table, say: Say) -> None:
    """Refuse a table that cannot take every row of this shape."""
    reasons = []
    for here, there in shape.columns.items():
        ours, theirs = shape.source.columns[here], table.columns.get(there)
        if not theirs:
            reasons.append(f"it has no column {there}; add it, or name {here} in TRGCOLS EXCLUDE")
        elif theirs.type != ours.type and not theirs.type.holds(ours.type):
            reasons.append(f"its column {there} is {theirs.type}, which does not hold the source's {ours.type}")
        elif theirs.computed or theirs.generated == "ALWAYS":
            reasons.append(_generated(table, theirs, is_key=_is_in_a_key(shape, here)))
        elif ours.nullable and not theirs.nullable:
            say(msg.NULLS_REJECTED(table=table, column=there))
    refuse(table, *reasons, *_unfilled(shape, table), *(_unfit_for_ccd(shape, table) if shape.ccd else ()))


def _is_in_a_key(shape: Shape, name: str) -> bool:
    return name in shape.key or any(name in index.columns for index in shape.source.indexes if index.unique)


def _generated(table: Table, column: Column, *, is_key: bool) -> str:
    if column.computed:  # which has no BY DEFAULT
        remedy = "make it a plain column, or give other KEYS" if is_key else "name it in TRGCOLS EXCLUDE"
        return f"its column {column.name} is GENERATED ALWAYS and takes no value; {remedy}"
    statement = ddl.set_generated(table, column.name)
    other_way = "" if is_key else ", or name it in TRGCOLS EXCLUDE"
    return f"its column {column.name} is GENERATED ALWAYS; run {statement} there{other_way}"


def _unfilled(shape: Shape, table: Table) -> Iterator[str]:
    marker = table.columns.get(LOGMARKER.name)
    if shape.logmarker and not shape.ccd and not (marker and marker.type.name == "TIMESTAMP" and marker.nullable):
        yield f"WITH LOGMARKER needs a nullable TIMESTAMP column {LOGMARKER.name}; add it"
    filled = {*shape.columns.values(), *(column.name for column in _of_changes(shape))}
    for column in table.columns.values():
        if column.name not in filled and not (column.nullable or column.default is not None or column.generated):
            yield f"its column {column.name} is NOT NULL with no default, and no source column fills it"


def _of_changes(shape: Shape) -> list[Column]:
    """The columns that say what a change was: the before images, and those that are filled from the log."""
    images = [Column(name, shape.source.columns[here].type) for here, name in shape.before_images.items()]
    return [*images, *shape.audit]


def _unfit_for_ccd(shape: Shape, table: Table) -> Iterator[str]:
    for wanted in _of_changes(shape):
        found = table.columns.get(wanted.name)
        if not found or not _takes(found, wanted):
            yield f"as a CCD table it needs the column {ddl.column(wanted, None)}"
    for index in table.indexes if shape.keeps_history else ():
        if index.unique and set(index.columns) <= {*shape.columns.values(), *shape.before_images.values()}:
            yield f"with CONDENSED OFF it gets a row for each change, which its unique index {index.name} would refuse"


def _takes(found: Column, wanted: Column) -> bool:
    if wanted.name in UOW_COLUMNS:  # their lengths differ between IBM's releases
        return True
    has_room = found.type == wanted.type or found.type.holds(wanted.type) or found.type == _fixed(wanted.type)
    return has_room and (found.nullable or not wanted.nullable)


def _fixed(kind: DataType) -> DataType:
    """A log position always has its full length."""
    return kind._replace(name="CHAR") if kind == CCD_COLUMNS[0].type else kind


def check_storage(shape: Shape, table: Table, wanted: WantedTarget) -> None:
    """A table that is there is not changed, so what was said of its place and its index must be so."""
    reasons = []
    database, tablespace = wanted.placement.database, wanted.placement.tablespace
    if database not in ("", table.database) or tablespace not in ("", table.tablespace):
        place = ".".join(filter(None, (table.database, table.tablespace))) or "the default table space"
        reasons.append(f"it is in {place}, and IN moves no table")
    if (wanted.index_name or wanted.descending) and not _has_the_index(shape, table, wanted):
        reasons.append("it has no index of the name and order that KEYS gives, and gets none; give the columns alone")
    refuse(table, *reasons)


def _has_the_index(shape: Shape, table: Table, wanted: WantedTarget) -> bool:
    named = [index for index in table.indexes if wanted.index_name in ("", index.name)]
    in_order = any((index.columns, index.descending) == (shape.target_key, wanted.descending) for index in named)
    return in_order and wanted.index_owner in ("", table.schema)


def designed(shape: Shape, key: Key) -> Table:
    """The target that would be made. Q Apply supplies every value, so no column is generated."""
    columns = {there: _copy(shape.source.columns[here], there) for here, there in shape.columns.items()}
    if shape.ccd:  # the row of a delete has no LOB
        columns |= {name: Column(name, column.type) for name, column in columns.items() if column.type.name in LARGE}
    columns |= {column.name: column for column in _of_changes(shape)}
    is_a_copy = list(columns.values()) == list(shape.source.columns.values())
    return Table(*key, shape.source.columns if is_a_copy else columns)


def _copy(column: Column, name: str) -> Column:
    portable = column.default is None or _PORTABLE_DEFAULT.fullmatch(column.default)
    if name != column.name or column.generated or not portable:
        return Column(name, column.type, column.nullable)
    if column.default == "''" and column.type.name in _NO_TEXT_DEFAULT:
        return column._replace(default="")  # the type's own
    return column


def create(apply: ApplyDraft, shape: Shape, wanted: WantedTarget) -> Table:
    """Plan the table, with an index on the shape's key. It is unique, unless the table keeps every change."""
    server, placement = apply.catalog, wanted.placement
    table = designed(shape, wanted.key)
    name = wanted.index_name or server.free_index_name(table.schema, f"IX{table.name}")
    reasons = [*_type_obstacles(server, shape, table), *_PLACE_OBSTACLES[apply.db.platform](server, table, placement)]
    if wanted.index_owner not in ("", table.schema) or (table.schema, name) in server.index_names:
        reasons.append(f"its index needs a free name in the schema {table.schema}")
    refuse(table, *reasons)
    index = Index(name, "index" if shape.keeps_history else "unique", shape.target_key, wanted.descending)
    table = table._replace(indexes=(index,))
    server.put(table._replace(database=placement.database, tablespace=placement.tablespace))
    server.filled.add((placement.database, placement.tablespace))
    server.index_names.add((table.schema, name))
    created = [step._replace(subject=str(table)) for step in dialect(apply.db.platform).create_table(table, placement)]
    apply.journal.ddl += [*created, Step(ddl.create_index(table, index)), COMMIT]
    # If CREATE failed because the name has been taken since, a load must not replace that table's rows.
    is_empty = f"NOT EXISTS (SELECT 1 FROM {ddl.name(table)})"
    apply.journal.ready_as_target[table.key] = (catalog.has_index(apply.db, table), is_empty)
    return table


def _type_obstacles(server: PlannedCatalog, shape: Shape, table: Table) -> Iterator[str]:
    platform = server.db.platform
    for column in table.columns.values():
        if column.type.name not in _TYPES[platform]:
            there = PLATFORM_NAMES[platform]
            yield f"its column {column.name} would be {column.type}, which asnutil does not create on {there}"
    key = [shape.source.columns[name] for name in shape.key]
    size = sum(column.type.row_bytes + column.nullable for column in key)
    if len(key) > MAX_KEY_COLUMNS or size > _MAX_KEY_BYTES[platform]:
        yield f"its key would pass {MAX_KEY_COLUMNS} columns or {_MAX_KEY_BYTES[platform]} bytes; give KEYS"


def _zos_obstacles(server: PlannedCatalog, table: Table, placement: Placement) -> Iterator[str]:
    database, name = placement.database, placement.tablespace
    if database not in ("", _DEFAULT_DATABASE) and not server.has_database(database):
        yield f"{server.db.name} has no database {database}; create it first"
    elif not name:
        return
    elif not database:
        yield f"on z/OS, give IN DB database {name}"
    elif any(column.type.name in LOBS for column in table.columns.values()):
        yield "with LOB columns it takes no table space of yours; give IN DB alone, and Db2 makes them"
    elif not (space := server.partitioning(database, name)):
        yield f"{server.db.name} has no table space {database}.{name}; create it first, or give IN DB alone"
    elif space.kind in _UNIVERSAL and (database, name) in server.filled:
        yield f"the table space {database}.{name} holds only one table; give IN DB alone"


def _luw_obstacles(server: PlannedCatalog, table: Table, placement: Placement) -> Iterator[str]:
    if placement.database:
        yield "IN DB is for z/OS; give IN and a table space"
    elif placement.tablespace and placement.tablespace not in server.tablespace_names:
        yield f"{server.db.name} has no table space {placement.tablespace}; create it first"


_PLACE_OBSTACLES = {"zos": _zos_obstacles, "luw": _luw_obstacles}
