"""Source and target tables: which are meant, how their columns pair up, their key, and the DDL that they need."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from asnutil.asnclp.picture import Schema, Server
from asnutil.asnclp.reader import Command
from asnutil.asnclp.session import Session
from asnutil.db2 import ddl
from asnutil.db2.database import Database, read
from asnutil.db2.dialect import dialect
from asnutil.db2.model import LOBS, NUMBERS, PLATFORM_NAMES, STRINGS, Column, DataType, Index, Key, Placement, Table
from asnutil.db2.plan import COMMIT, Step
from asnutil.messages import AsnError, nearest, some
from asnutil.messages import asnclp as msg

LOGMARKER = Column("IBMSNAP_LOGMARKER", DataType("TIMESTAMP", 6))
LARGE = (*LOBS, "XML")
MAX_KEY_COLUMNS = 64  # of an index, on both platforms
_MAX_KEY_BYTES = {"zos": 2000, "luw": 8192}  # on LUW, with the largest pages
_DEFAULT_DATABASE = "DSNDB04"
_UNIVERSAL = ("G", "R")  # the types of z/OS table space that hold one table
COMMON_TYPES = (*NUMBERS, *STRINGS, *LARGE, "DATE", "TIME", "TIMESTAMP")
_TYPES = {"zos": (*COMMON_TYPES, "TIMESTAMP WITH TIME ZONE"), "luw": (*COMMON_TYPES, "BOOLEAN")}
_PORTABLE_DEFAULT = re.compile(r"-?\d+(\.\d*)?|'([^']|'')*'|CURRENT (DATE|TIME|TIMESTAMP)")
_NOT_USER_DATA = re.compile(r"(SYSIBM\w*|SYSCAT|SYSSTAT|SYSTOOLS|SYSPROC|SYSACCEL)\..*|.*\.IBM(QREP|SNAP)_\w+")
_LOGS_MORE = "The ALTER needs the table to itself for a moment, and Db2 then logs whole rows for its updates."


class Shape(NamedTuple):
    """What is replicated of a source table."""

    source: Table
    columns: Mapping[str, str]  # each source column's name at the target
    key: tuple[str, ...] = ()  # source columns
    logmarker: bool = False


def refuse(table: object, *reasons: str) -> None:
    if reasons:
        raise AsnError(*(msg.INVALID(subject=f"Table {table}", reason=reason) for reason in reasons))


def existing(schema: Schema, key: Key) -> Table:
    table = schema.server.table(key)
    if not table:
        raise msg.MISSING.error(schema=schema.db.name, noun="table", name=".".join(key), hint="")
    if table.kind != "T":
        refuse(table, f"it is no base table on {schema.db.name} (its catalog type is {table.kind})")
    return table


def has_rows(db: Database, table: Table) -> bool:
    return bool(read(db, str(table), f"SELECT 1 FROM {ddl.name(table)} FETCH FIRST 1 ROW ONLY"))


def sources(session: Session, capture: Schema, item: Command) -> list[Table]:
    if item.has("table"):
        return [existing(capture, session.qualified(capture.server, item.get("table")))]
    if item.has("all") and (item.has("owner_like") or item.has("name_like")):
        raise msg.INVALID.error(subject="SRC ALL", reason="it takes no LIKE pattern beside it")
    owner, name = ((*item.all(part), "%")[0] for part in ("owner_like", "name_like"))
    matching = capture.server.matching(owner, name) if owner and name else []
    found = [table for table in matching if table.kind == "T" and not _NOT_USER_DATA.fullmatch(str(table))]
    if not found:
        raise msg.MISSING.error(schema=capture.db.name, noun="table like", name=f"{owner}.{name}", hint="")
    if len(found) > 1 and (item.has("name") or item.has("target_name") or item.has("keys")):
        refuse(f"{owner}.{name}", "a pattern that finds several tables takes no single name and no KEYS")
    return found


def target_key(session: Session, apply: Schema, item: Command, source: Table) -> Key:
    name = item.get("target_name") or [("" if item.has("source_name") else item.get("prefix") or "TGT") + source.name]
    owner = source.schema if item.has("source_owner") else item.get("target_owner")
    if len(name) == 2 and (owner or item.has("user_owner")):
        refuse(".".join(name), "its owner is given twice")
    return session.qualified(apply.server, [owner, *name] if owner else name)


def _unknown(table: Table, names: Sequence[str]) -> Iterator[str]:
    for name in dict.fromkeys(names):
        if name not in table.columns:
            yield f"it has no column {name}.{nearest(name, table.columns)}".rstrip(".?")
        elif names.count(name) > 1:
            yield f"its column {name} is named twice"


def shape(source: Table, item: Command) -> Shape:
    """The columns that the clauses choose, in the source's order, and the key if they give one."""
    pairs = [column.values for clause in item.each("include") for column in clause.each("column")]
    pairs += [(name,) for name in item.all("only")]
    key = [key.values[0] for clause in item.each("keys") for key in clause.each("key")]
    chosen, left_out = {pair[-1]: pair[0] for pair in pairs}, item.all("exclude")
    # A key names columns as the target does.
    renamed = {target: name for name, target in chosen.items()}
    key = [renamed.get(name, name) for name in key]
    refuse(source, *_unknown(source, [pair[-1] for pair in pairs]), *_unknown(source, left_out), *_unknown(source, key))
    marked = item.has("logmarker")
    columns = {
        name: chosen.get(name, name)
        for name in source.columns
        if (name in chosen or not chosen) and name not in left_out and not (marked and name == LOGMARKER.name)
    }
    if not columns or len({*columns.values(), *[LOGMARKER.name] * marked}) < len(columns) + marked:
        refuse(source, "TRGCOLS must leave at least one column, and fill each target column once")
    if all(name in source.columns for name in renamed) and renamed != chosen:
        refuse(source, "TRGCOLS INCLUDE can be read both ways, and IBM's order in a pair is unconfirmed")
    return Shape(source, columns, tuple(key), marked)


def _unique_keys(table: Table) -> list[tuple[str, ...]]:
    """The primary key, then unique indexes: those with no nullable column first, and short before long."""
    unique = [index for index in table.indexes if index.unique and all(c in table.columns for c in index.columns)]
    unique.sort(key=lambda i: (i.kind != "primary", any(table.columns[c].nullable for c in i.columns), len(i.columns)))
    return [index.columns for index in unique]


def keyed(session: Session, given: Shape, target: Table | None = None) -> Shape:
    """With its key: KEYS, or else one of an existing target, one of the source, or all columns."""
    source, at_source = given.source, {there: here for here, there in given.columns.items()}
    theirs = [tuple(at_source.get(name, "") for name in key) for key in _unique_keys(target)] if target else []
    ours = _unique_keys(source)
    theirs.sort(key=lambda key: not _covers(key, ours))
    key = given.key or next((key for key in theirs + ours if all(name in given.columns for name in key)), ())
    if not key and ours:
        refuse(source, f"its key ({', '.join(ours[0])}) is not among the replicated columns; add it, or give KEYS")
    key = key or tuple(name for name in given.columns if source.columns[name].type.name not in LARGE)
    refuse(source, *(f"the key column {name} is not replicated" for name in key if name not in given.columns))
    if not key or any(source.columns[name].type.name in LARGE for name in key):
        refuse(source, "a key needs columns, and none that is LOB or XML")
    for name in given.columns:
        if source.columns[name].type.name == "ROWID" and not (target and ours == [key] == [(name,)]):
            refuse(source, f"the ROWID {name} is replicated only as the one unique index; name it in TRGCOLS EXCLUDE")
    if not _covers(key, ours):
        session.say(msg.KEY_NOT_UNIQUE(table=source, key=some(key)))
    elif target and not _covers(key, theirs):
        session.say(msg.KEY_NOT_UNIQUE(table=target, key=some(given.columns[name] for name in key)))
    return given._replace(key=key)


def _covers(key: Sequence[str], unique_keys: Sequence[Sequence[str]]) -> bool:
    return any(set(unique) <= set(key) for unique in unique_keys)


def check_target(session: Session, given: Shape, target: Table) -> None:
    reasons = []
    for here, there in given.columns.items():
        ours, theirs = given.source.columns[here], target.columns.get(there)
        if not theirs:
            reasons.append(f"it has no column {there}; add it, or name {here} in TRGCOLS EXCLUDE")
        elif not theirs.type.holds(ours.type):
            reasons.append(f"its column {there} is {theirs.type}, which does not hold the source's {ours.type}")
        elif theirs.generated == "ALWAYS":
            reasons.append(f"its column {there} is GENERATED ALWAYS; make it BY DEFAULT, or leave it out")
        elif ours.nullable and not theirs.nullable:
            session.say(msg.NULLS_REJECTED(table=target, column=there))
    marker = target.columns.get(LOGMARKER.name)
    if given.logmarker and not (marker and marker.type.name == "TIMESTAMP" and marker.nullable):
        reasons.append(f"WITH LOGMARKER needs a nullable TIMESTAMP column {LOGMARKER.name}; add it")
    filled = set(given.columns.values())
    for column in target.columns.values():
        if column.name not in filled and not column.nullable and column.default is None and not column.generated:
            reasons.append(f"its column {column.name} is NOT NULL with no default, and no source column fills it")
    refuse(target, *reasons)


def check_storage(target: Table, key: Sequence[str], item: Command) -> None:
    """A table that is there is not changed, so what the clauses say of its place and its index must be so."""
    given, reasons = _placement(item), []
    if given.database not in ("", target.database) or given.tablespace not in ("", target.tablespace):
        place = ".".join(filter(None, (target.database, target.tablespace))) or "the default table space"
        reasons.append(f"it is in {place}, and IN moves no table")
    *owner, name = _index_name(item) or [""]
    if (name or _descending(item)) and not any(
        name in ("", index.name) and (index.columns, index.descending) == (tuple(key), _descending(item))
        for index in target.indexes
        if owner in ([], [target.schema])
    ):
        reasons.append("it has no index of the name and order that KEYS gives, and gets none; give the columns alone")
    refuse(target, *reasons)


def _placement(item: Command) -> Placement:
    database, *space = item.all("database") or ("",)
    return Placement(database, item.get("tablespace") or "".join(space))


def _index_name(item: Command) -> tuple[str, ...] | None:
    return next((clause.get("key_index") for clause in item.each("keys")), None)


def _descending(item: Command) -> tuple[str, ...]:
    return tuple(key.values[0] for clause in item.each("keys") for key in clause.each("key") if key.has("descending"))


def designed(given: Shape, key: Key) -> Table:
    """The target that would be made. Q Apply supplies every value, so no column is generated."""
    columns = {}
    for here, there in given.columns.items():
        column = given.source.columns[here]
        portable = column.default is None or _PORTABLE_DEFAULT.fullmatch(column.default)
        same = portable and here == there and not column.generated
        columns[there] = column if same else Column(there, column.type, column.nullable)
    return Table(*key, columns | ({LOGMARKER.name: LOGMARKER} if given.logmarker else {}))


def create_target(apply: Schema, given: Shape, table: Table, item: Command) -> Table:
    platform, server = apply.db.platform, apply.server
    placement = _placement(item)
    *owner, name = _index_name(item) or [server.free_index_name(table.schema, f"IX{table.name}")]
    reasons = [
        f"its column {c.name} would be {c.type}, which asnutil does not create on {PLATFORM_NAMES[platform]}"
        for c in table.columns.values()
        if c.type.name not in _TYPES[platform]
    ]
    reasons += (_zos_obstacles if platform == "zos" else _luw_obstacles)(server, table, placement)
    size = sum(column.type.row_bytes + column.nullable for column in map(given.source.columns.__getitem__, given.key))
    if len(given.key) > MAX_KEY_COLUMNS or size > _MAX_KEY_BYTES[platform]:
        reasons.append(f"its key would pass {MAX_KEY_COLUMNS} columns or {_MAX_KEY_BYTES[platform]} bytes; give KEYS")
    if owner not in ([], [table.schema]) or (table.schema, name) in server.index_names:
        reasons.append(f"its index needs a free name in the schema {table.schema}")
    refuse(table, *reasons)
    index = Index(name, "unique", tuple(given.columns[column] for column in given.key), _descending(item))
    table = table._replace(indexes=(index,))
    server.put(table._replace(database=placement.database, tablespace=placement.tablespace))
    server.filled.add((placement.database, placement.tablespace))
    server.index_names.add((table.schema, name))
    created = [step._replace(subject=str(table)) for step in dialect(platform).create_table(table, placement)]
    apply.script.ddl += [*created, Step(ddl.create_index(table, index)), COMMIT]
    return table


def _zos_obstacles(server: Server, table: Table, placement: Placement) -> Iterator[str]:
    database, name = placement.database, placement.tablespace
    if name and not database:
        yield f"on z/OS, give IN DB database {name}"
    elif database not in ("", _DEFAULT_DATABASE) and not server.has_database(database):
        yield f"{server.db.name} has no database {database}; create it first"
    elif name and any(column.type.name in LOBS for column in table.columns.values()):
        yield "with LOB columns it takes no table space of yours; give IN DB alone, and Db2 makes them"
    elif name and not (space := server.space(database, name)):
        yield f"{server.db.name} has no table space {database}.{name}; create it first, or give IN DB alone"
    elif name and space and space[0] in _UNIVERSAL and (database, name) in server.filled:
        yield f"the table space {database}.{name} holds only one table; give IN DB alone"


def _luw_obstacles(server: Server, table: Table, placement: Placement) -> Iterator[str]:
    if placement.database:
        yield "IN DB is for z/OS; give IN and a table space"
    elif placement.tablespace and placement.tablespace not in server.tablespace_names:
        yield f"{server.db.name} has no table space {placement.tablespace}; create it first"


def capture_changes(capture: Schema, key: Key) -> None:
    """Committed at once, because the lock keeps applications out."""
    table = existing(capture, key)
    if not table.data_capture:
        clause = "DATA CAPTURE CHANGES" + (" INCLUDE LONGVAR COLUMNS" if capture.db.platform == "luw" else "")
        capture.script.ddl += [Step(ddl.alter(table, clause), "capture changes", str(table), (_LOGS_MORE,)), COMMIT]
        capture.server.put(table._replace(data_capture=True))
