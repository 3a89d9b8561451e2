"""What each server holds, in memory. Commands check against this picture and change it; changes.py turns the
difference between the picture as read and as left into SQL. So later commands see earlier ones, and a second run
finds nothing to do."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, cached_property, partial
from itertools import count
from sys import intern
from typing import Any, NamedTuple

from asnutil.control.model import PLAIN, WITH_COLUMNS, Signal
from asnutil.control.sides import Side
from asnutil.control.state import Control, Survey
from asnutil.db2 import catalog
from asnutil.db2.catalog import Selection
from asnutil.db2.database import Database, Record, Row, SqlError, read
from asnutil.db2.dialect import dialect
from asnutil.db2.model import STRINGS, Key, Table
from asnutil.db2.plan import Step
from asnutil.db2.sql import identifiers, literals, quoted
from asnutil.messages import Message, some
from asnutil.messages import asnclp as msg

RowKey = tuple[str, ...]
SIGNAL = "IBMQREP_SIGNAL"
WAITING = f"SIGNAL_STATE IN ('P', 'R') AND SIGNAL_TYPE = 'CMD' AND SIGNAL_SUBTYPE IN ({literals(PLAIN + WITH_COLUMNS)})"
_LONGEST_LIST = 200  # of names in a catalog query; beyond it, whole schemas are read


class Packed(NamedTuple):
    """The rows for a subscription's columns. As records they would take four times the memory."""

    columns: tuple[str, ...]
    values: list[Row]

    def records(self) -> Iterator[Record]:
        return (dict(zip(self.columns, row, strict=True)) for row in self.values)


Rows = Record | Packed  # what a table has for one key, without the key's columns. Never changed in place


def records(rows: Rows | None) -> list[Record]:
    return list(rows.records()) if isinstance(rows, Packed) else [rows] if rows else []


class Kind(NamedTuple):
    """A control table that holds definitions."""

    table: str
    noun: str
    key: tuple[str, ...]
    per_column: str = ""  # for a table with a row per replicated column, the column that names it


SENDQUEUES = Kind("IBMQREP_SENDQUEUES", "send queue", ("PUBQMAPNAME",))
RECVQUEUES = Kind("IBMQREP_RECVQUEUES", "receive queue", ("REPQMAPNAME",))
SUBS = Kind("IBMQREP_SUBS", "subscription", ("SUBNAME",))
TARGETS = Kind("IBMQREP_TARGETS", "target", ("SUBNAME", "RECVQ"))
SRC_COLS = Kind("IBMQREP_SRC_COLS", "source columns", ("SUBNAME",), "SRC_COLNAME")
TRG_COLS = Kind("IBMQREP_TRG_COLS", "target columns", ("SUBNAME", "RECVQ"), "TARGET_COLNAME")
PARENTS_FIRST = (SENDQUEUES, RECVQUEUES, SUBS, TARGETS, SRC_COLS, TRG_COLS)

# Set when a row is new, and no part of its definition: the engines change them, or they depend on the client.
INCIDENTAL = frozenset(
    """STATE STATE_INFO SUB_ID APPLY_LEVEL SOURCE_TYPE TARGET_COLNO
    APPLY_ALIAS CAPTURE_ALIAS SOURCE_ALIAS TARGET_ALIAS""".split()  # noqa: SIM905
)


def like(pattern: str) -> re.Pattern[str]:
    """SQL's LIKE, for fullmatch. Each piece takes its first chance, so that many % cost no backtracking."""
    first, *rest = (re.escape(piece).replace("_", ".") for piece in pattern.split("%"))
    return re.compile(first + "".join(f"(?>.*?{piece})" for piece in rest[:-1]) + "".join(f".*{p}" for p in rest[-1:]))


def changed(old: Record, new: Record, ignored: Iterable[str] = ()) -> Record:
    """The values of the new row that the old one lacks. Tools differ in writing null, an empty string or 0."""
    return {c: value for c, value in new.items() if (old.get(c) or None) != (value or None) and c not in ignored}


def defaults(table: Table) -> Record:
    """What an INSERT leaves in the columns that it does not name, where that is a constant."""
    found: Record = {}
    for name, column in table.columns.items():
        if column.default is None:
            found[name] = None
        elif constant := re.fullmatch(r"(-?[0-9]+)|'([^']*)'", column.default):
            found[name] = int(constant[1]) if constant[1] else constant[2].rstrip(" ")
    return found


def differences(kind: Kind, old: Rows, new: Rows, ignored: Iterable[str] = ()) -> list[str]:
    olds, news = ({row.get(kind.per_column, ""): row for row in records(rows)} for rows in (old, new))
    found = [f"{name} is not in the script" for name in olds if name not in news]
    found += [f"{name} is only in the script" for name in news if name not in olds]
    for name in filter(olds.__contains__, news):
        for column, value in changed(olds[name], news[name], ignored).items():
            found.append(f"{name} {column} is {_shown(olds[name].get(column))}, not {_shown(value)}".lstrip())
    return found


def _shown(value: object) -> str:
    return "null" if value is None else quoted(value) if isinstance(value, str) else str(value)


class Server:
    """A database's catalog, with the tables that the script will make."""

    def __init__(self, db: Database) -> None:
        self.db = db
        self.planned: set[Key] = set()  # made or dropped by the script
        self.filled: set[Key] = set()  # the table spaces that it puts tables in
        self.verdicts: dict[tuple[str, ...], SqlError | None] = {}  # on the conditions that were tried
        self._tables: dict[Key, Table | None] = {}
        self.space = cache(self._space)
        self.has_database = cache(partial(catalog.has_database, db))

    def same_as(self, other: "Server") -> bool:
        """Members of a data sharing group have one location. On LUW, databases on two hosts often have one name."""
        ours, theirs = ((server.db.platform, server.db.server) for server in (self, other))
        return self is other or (ours == theirs and self.db.platform == "zos")

    def _space(self, database: str, name: str) -> tuple[str, int] | None:
        """A z/OS table space's type, and its number of partitions."""
        sql = "SELECT TYPE, PARTITIONS FROM SYSIBM.SYSTABLESPACE WHERE DBNAME = ? AND NAME = ?"
        return next(((kind, count) for kind, count in read(self.db, "the catalog", sql, (database, name))), None)

    def load(self, keys: Iterable[Key]) -> None:
        """Read many tables at once."""
        if missing := {key for key in keys if key not in self._tables}:
            lists = ({key[part] for key in missing} for part in (0, 1))
            schemas, names = (listed if len(listed) <= _LONGEST_LIST else () for listed in lists)
            found = catalog.tables(self.db, Selection(schemas, names))
            self._tables.update({key: found.get(key) for key in missing})

    def table(self, key: Key) -> Table | None:
        self.load([key])
        return self._tables[key]

    def matching(self, owner_like: str, name_like: str) -> list[Table]:
        owner, name = like(owner_like), like(name_like)
        keys = {key for key in self.planned if owner.fullmatch(key[0]) and name.fullmatch(key[1])}
        keys.update(catalog.table_names(self.db, Selection(schema_like=owner_like, name_like=name_like)))
        self.load(keys)
        return [table for key in sorted(keys) if (table := self._tables[key])]

    def put(self, table: Table) -> None:
        key = table.schema, table.name
        if not self.table(key):
            self.planned.add(key)
        self._tables[key] = table

    def drop(self, key: Key) -> None:
        self.planned.add(key)
        self._tables[key] = None

    def restore(self, table: Table) -> None:
        self.planned.discard((table.schema, table.name))
        self._tables[table.schema, table.name] = table

    def survey(self, schema: str) -> Survey:
        """Of control tables, as the script has left them so far."""
        survey = Survey(self.db, [schema])
        for owner, name in sorted(key for key in self.planned if key[0] in survey.tables):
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
        found = catalog.rows_by_table(self.db, dialect(self.db.platform).INDEXES, Selection())
        return {(schema.rstrip(), name.rstrip()) for rows in found.values() for schema, name, *_ in rows}

    def free_index_name(self, schema: str, stem: str) -> str:
        names = (f"{stem[:120]}{number or ''}" for number in count())
        return next(name for name in names if (schema, name) not in self.index_names)


class Script:
    """The work that goes into one file."""

    def __init__(self, db: Database, schema: str, side: Side, location: str | None) -> None:
        self.db, self.schema, self.side, self.location = db, schema, side, location
        self.ddl: list[Step] = []  # with its commits
        self.needs_stopped: list[Control] = []


class Dropped(NamedTuple):
    """Stored control tables that the script has dropped, and the steps that do it."""

    control: Control
    tables: list[Table]
    script: Script
    steps: list[Step]


class Schema:
    """One side's control tables."""

    script: Script  # where changes go at this point of the session

    def __init__(self, server: Server, control: Control) -> None:
        self.server, self.db = server, server.db
        self.reset(control, stored=True)

    def reset(self, control: Control, stored: bool) -> None:
        """Start from these tables. Those that the script makes are not stored yet, and have no rows."""
        self.control, self.stored = control, stored
        self.dropped: Dropped | None = None
        self.removed: set[tuple[Kind, RowKey]] = set()
        self.touched: dict[tuple[Kind, RowKey], Script] = {}
        self.conflicts: dict[tuple[Kind, RowKey], Message] = {}
        self.signals: dict[str, list[Signal]] = defaultdict(list)  # by subscription
        self.signal_scripts: dict[str, Script] = {}
        self._pending: dict[str, list[Signal]] | None = None
        self._before: dict[Kind, dict[RowKey, Rows]] = {}
        self._now: dict[Kind, dict[RowKey, Rows]] = {}
        self._indexes: dict[Kind, dict[tuple[str, ...], dict[tuple[Any, ...], set[RowKey]]]] = defaultdict(dict)

    def __str__(self) -> str:
        return str(self.control)

    def before(self, kind: Kind) -> Mapping[RowKey, Rows]:
        if kind not in self._before:
            self._before[kind] = self._read(kind) if self.stored else {}
        return self._before[kind]

    def now(self, kind: Kind) -> dict[RowKey, Rows]:
        if kind not in self._now:
            self._now[kind] = dict(self.before(kind))
        return self._now[kind]

    def _read(self, kind: Kind) -> dict[RowKey, Rows]:
        self._check(kind, dict.fromkeys(kind.key))
        others = tuple(column for column in self.control.tables[kind.table].columns if column not in kind.key)
        sql = f"SELECT {identifiers([*kind.key, *others])} FROM {self.control.name(kind.table)}"
        rows, size = read(self.db, f"{self.control.schema}.{kind.table}", sql), len(kind.key)
        found: dict[RowKey, Packed] = defaultdict(lambda: Packed(others, []))
        rows.reverse()
        while rows:  # each is let go as soon as it is packed
            row = tuple([intern(value.rstrip(" ")) if isinstance(value, str) else value for value in rows.pop()])
            found[row[:size]].values.append(row[size:])
        return {key: packed if kind.per_column else next(packed.records()) for key, packed in found.items()}

    def pending(self, name: str) -> list[Signal]:
        """A subscription's signals that Q Capture has yet to act on."""
        if self._pending is None:
            self._pending = defaultdict(list)
            if self.stored and self.control.has(SIGNAL):
                chosen = f"WHERE {WAITING} ORDER BY SIGNAL_TIME"
                for row in self.control.read(SIGNAL, "SIGNAL_SUBTYPE, SIGNAL_INPUT_IN", chosen):
                    subname, *columns = (row["SIGNAL_INPUT_IN"] or "").split(";")
                    self._pending[subname].append(Signal(row["SIGNAL_SUBTYPE"], subname, tuple(columns)))
        return self._pending.get(name, [])

    def row(self, kind: Kind, *key: str) -> Record:
        """Empty if there is none."""
        found = self.now(kind).get(key)
        return found if isinstance(found, dict) else {}

    def heads(self, kind: Kind) -> Iterator[tuple[RowKey, Record]]:
        """The rows of a table that has one for each key, in order."""
        return ((key, self.row(kind, *key)) for key in sorted(self.now(kind)))

    def find(self, kind: Kind, **values: object) -> list[RowKey]:
        columns, wanted, indexes = tuple(values), tuple(values.values()), self._indexes[kind]
        if columns not in indexes:
            indexes[columns] = defaultdict(set)
            for key in self.now(kind):
                indexes[columns][self._values(kind, key, columns)].add(key)
        return sorted(indexes[columns].get(wanted, ()))

    def _values(self, kind: Kind, key: RowKey, columns: Iterable[str]) -> tuple[Any, ...]:
        row = self.row(kind, *key)
        return tuple(key[kind.key.index(c)] if c in kind.key else row.get(c) for c in columns)

    def own(self, kind: Kind, options: Record) -> Record:
        """Those of the options that belong in this table."""
        columns = self.control.tables[kind.table].columns if self.control.has(kind.table) else {}
        return {column: value for column, value in options.items() if column in columns and column not in kind.key}

    def define(self, kind: Kind, key: RowKey, rows: Rows, place: str) -> None:
        """Make a definition, unless it is there. One with other values is an error unless, by the script's end,
        an ALTER has brought it to those very values: that is how the second run of CREATE and ALTER looks."""
        old = self.now(kind).get(key)
        if not old:
            self.put(kind, key, self._whole(kind, rows) if key in self.before(kind) else rows)
        elif found := differences(kind, old, rows, INCIDENTAL):
            names = {"noun": kind.noun, "name": key[0], "schema": self, "differences": some(found)}
            if (kind, key) in self.touched:
                raise msg.DIFFERS.error(**names)
            self.conflicts[kind, key] = msg.at(place, msg.DIFFERS(**names))
            if isinstance(rows, Packed):
                self.put(kind, key, rows)
            else:
                self.update(kind, key, changed(self.row(kind, *key), rows, INCIDENTAL))
        else:
            self.touched.setdefault((kind, key), self.script)

    def _whole(self, kind: Kind, rows: Rows) -> Rows:
        """Rows that take the place of dropped ones name every column, so that no old value stays."""
        given = (*kind.key, *(rows if isinstance(rows, dict) else rows.columns))
        rest = {c: value for c, value in defaults(self.control.tables[kind.table]).items() if c not in given}
        if isinstance(rows, dict):
            return rows | rest
        return Packed((*rows.columns, *rest), [(*row, *rest.values()) for row in rows.values])

    def update(self, kind: Kind, key: RowKey, values: Record) -> None:
        self.put(kind, key, self.row(kind, *key) | values)

    def put(self, kind: Kind, key: RowKey, rows: Rows) -> None:
        self._check(kind, dict(zip(kind.key, key, strict=True)))
        self._check(kind, rows if isinstance(rows, dict) else dict.fromkeys(rows.columns))
        self._unindex(kind, key)
        self.now(kind)[key] = rows
        for columns, index in self._indexes[kind].items():
            index[self._values(kind, key, columns)].add(key)
        self.touched.setdefault((kind, key), self.script)

    def remove(self, kind: Kind, key: RowKey) -> bool:
        if key not in self.now(kind):
            return False
        self._unindex(kind, key)
        del self.now(kind)[key]
        self.removed.add((kind, key))
        self.touched[kind, key] = self.script
        return True

    def _unindex(self, kind: Kind, key: RowKey) -> None:
        for columns, index in self._indexes[kind].items():
            index[self._values(kind, key, columns)].discard(key)

    def _check(self, kind: Kind, row: Record) -> None:
        for name, value in row.items():
            if not self.control.has(kind.table, name):
                raise msg.DAMAGED.error(schema=self, item=f"{kind.table}.{name}")
            room = self.control.tables[kind.table].columns[name].type
            if isinstance(value, str) and room.name in STRINGS and len(value.encode()) > room.length:
                raise msg.TOO_LONG.error(value=value[:60], column=f"{kind.table}.{name}", limit=room.length)


def require_columns(options: Record, *tables: tuple[Schema, Kind]) -> None:
    """Each option needs a column in one of a definition's tables."""
    for column in options:
        if not any(schema.control.has(kind.table, column) for schema, kind in tables):
            raise msg.DAMAGED.error(schema=" or ".join(str(schema) for schema, _ in tables), item=f"column {column}")
