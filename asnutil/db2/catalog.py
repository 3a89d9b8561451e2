"""Reads a Db2 catalog. Each function takes a fixed number of queries, however many tables it covers."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cached_property, lru_cache
from itertools import groupby
from operator import itemgetter
from sys import intern
from typing import Literal, NamedTuple

from asnutil.db2.database import Database, Row, read, stream
from asnutil.db2.dialect import Query, dialect
from asnutil.db2.model import (
    STRINGS,
    Column,
    Counter,
    DataType,
    ForeignKey,
    Grant,
    Index,
    Key,
    Table,
    Tablespace,
    Trigger,
)
from asnutil.db2.plan import count_is, count_of
from asnutil.db2.sql import literal, literals

_LONGEST_LIST = 200  # of names in a catalog query; beyond it, whole schemas are read
_POSITION = 2  # in a row of COLUMNS, after the table's schema and name
_KINDS: dict[str, Literal["primary", "index"]] = {"P": "primary", "D": "index"}  # every other rule is unique


class Partitioning(NamedTuple):
    kind: str  # the catalog's letter: G by growth, R by range
    partitions: int


class Selection(NamedTuple):
    """The tables that meet every part that is given. Patterns are those of LIKE."""

    schemas: Collection[str] = ()
    names: Collection[str] = ()
    schema_like: str = ""
    name_like: str = ""

    def conditions(self, query: Query) -> list[str]:
        lists = {query.schema: self.schemas, query.name: self.names}
        patterns = {query.schema: self.schema_like, query.name: self.name_like}
        return [
            *(f"{column} IN ({literals(sorted(values))})" for column, values in lists.items() if values),
            # LUW pads a short schema to 8 characters, and LIKE counts the blanks.
            *(f"RTRIM({column}) LIKE {literal(like)}" for column, like in patterns.items() if like),
            *filter(None, [query.where]),
        ]


def rows_by_table(db: Database, query: Query, selection: Selection) -> dict[Key, list[Row]]:
    found: dict[Key, list[Row]] = defaultdict(list)
    for key, rows in _runs(db, query, selection):
        found[key] += [row[2:] for row in rows]
    return found


def _runs(db: Database, query: Query, selection: Selection) -> Iterator[tuple[Key, Iterator[Row]]]:
    """Neighbouring rows of one table, as they are fetched. A table may come more than once."""
    where = " AND ".join(selection.conditions(query)) or "1 = 1"
    sql = f"SELECT {query.schema}, {query.name}, {query.select} FROM {query.source} WHERE {where}"
    for (schema, name), rows in groupby(stream(db, "the catalog", sql), itemgetter(0, 1)):
        yield (intern(schema.rstrip()), intern(name.rstrip())), rows


def _columns(db: Database, selection: Selection) -> dict[Key, dict[str, Column]]:
    """Each row is let go at once, and equal names and types are shared: there may be a million."""
    speech = dialect(db.platform)
    types: dict[DataType, DataType] = {}

    @lru_cache(4096)  # many tables have the same columns
    def column(row: Row) -> Column:
        made = speech.column(row)
        return made._replace(name=intern(made.name), type=types.setdefault(made.type, made.type))

    by_position: dict[Key, dict[int, Column]] = defaultdict(dict)
    for key, rows in _runs(db, speech.COLUMNS, selection):
        by_position[key].update({row[_POSITION]: column(row[_POSITION + 1 :]) for row in rows})
    found: dict[Key, dict[str, Column]] = defaultdict(dict)
    while by_position:
        key, columns = by_position.popitem()
        found[key] = {each.name: each for _, each in sorted(columns.items())}
    return found


def table_names(db: Database, selection: Selection) -> list[Key]:
    return sorted(rows_by_table(db, dialect(db.platform).TABLES, selection))


def base_tables(db: Database) -> list[Key]:
    """All on the server, without views and aliases."""
    listed = rows_by_table(db, dialect(db.platform).TABLES, Selection())
    return sorted(key for key, [(kind, *_)] in listed.items() if kind == "T")


def created_after(db: Database, time: str) -> dict[Key, str]:
    """The base tables that are newer than this local time, and when each was created."""
    speech = dialect(db.platform)
    query = speech.TABLES._replace(select=speech.CREATED, where=f"TYPE = 'T' AND {speech.CREATED} > {literal(time)}")
    return {key: created for key, [(created,)] in rows_by_table(db, query, Selection()).items()}


def tables(db: Database, selection: Selection) -> dict[Key, Table]:
    speech = dialect(db.platform)
    listed = rows_by_table(db, speech.TABLES, selection)
    columns = _columns(db, selection)
    keys = rows_by_table(db, speech.INDEXES, selection)
    return {
        key: Table(
            *key,
            columns[key],
            _indexes(keys[key]),
            kind,
            database.rstrip(),
            (tablespace or "").rstrip(),
            data_capture=capture in ("Y", "L"),
            incomplete=status == "I",
        )
        for key, [(kind, database, tablespace, capture, status)] in sorted(listed.items())
    }


def nulls_distinct(db: Database, selection: Selection) -> set[tuple[Key, str]]:
    """The tables and names of indexes that are UNIQUE WHERE NOT NULL. LUW's EXCLUDE NULL KEYS is not seen."""
    found = rows_by_table(db, dialect(db.platform).INDEXES, selection)
    return {(table, name.rstrip()) for table, rows in found.items() for _, name, rule, *_ in rows if rule == "N"}


def _indexes(rows: list[Row]) -> tuple[Index, ...]:
    found = []
    for (_, name, rule), group in groupby(sorted(rows), itemgetter(0, 1, 2)):
        order = {column.rstrip(): direction for *_, column, direction in group}
        descending = tuple(column for column in order if order[column] == "D")
        found.append(Index(name.rstrip(), _KINDS.get(rule, "unique"), tuple(order), descending))
    return tuple(found)


def unchanged(db: Database, schema: str, names: Collection[str], found: Mapping[str, Table]) -> list[str]:
    """A guard's conditions: these tables still have as many columns and index keys as they have now."""
    speech, selection = dialect(db.platform), Selection([schema], names)
    present = [found[name] for name in names if name in found]
    counts = {
        speech.COLUMNS: sum(len(table.columns) for table in present),
        speech.INDEXES: sum(len(index.columns) for table in present for index in table.indexes),
    }
    return [count_is(query.source, count, *selection.conditions(query)) for query, count in counts.items()]


def captures_changes(db: Database, table: Table) -> str:
    """A condition: the table has DATA CAPTURE CHANGES."""
    return _has_row(dialect(db.platform).TABLES, table, "DATACAPTURE IN ('Y', 'L')")


def has_index(db: Database, table: Table) -> str:
    """A condition: the table is there, and has an index."""
    return _has_row(dialect(db.platform).INDEXES, table)


def has_column(db: Database, table: Table, column: Column) -> str:
    """A condition: the table has this column, with this type and, if it is a string or a DECIMAL, this length."""
    speech, kind = dialect(db.platform), column.type
    spellings = [kind.name, *(stored for stored, ours in speech.TYPE_NAMES.items() if ours == kind.name)]
    spellings += ["FLOAT"] if kind.name in ("REAL", "DOUBLE") else []
    tests = [f"{speech.COLUMN_NAME} = {literal(column.name)}", f"{speech.COLUMN_TYPE} IN ({literals(spellings)})"]
    if kind.name in (*STRINGS, "DECIMAL"):
        tests.append(f"LENGTH = {kind.length}")
    return _has_row(speech.COLUMNS, table, *tests)


def has_trigger(db: Database, table: Table, name: str) -> str:
    """A condition, for LUW: the table has this trigger."""
    return _has_row(dialect(db.platform).TRIGGERS, table, f"TRIGNAME = {literal(name)}")


def _has_row(query: Query, table: Table, *conditions: str) -> str:
    source = re.sub(" (?=JOIN |ON )", "\n    ", query.source)
    its_rows = [f"{query.schema} = {literal(table.schema)}", f"{query.name} = {literal(table.name)}", *conditions]
    return f"EXISTS (SELECT 1 FROM {source}\n    WHERE " + "\n    AND ".join(its_rows) + ")"


def index_names(db: Database) -> set[Key]:
    """Of all on the server, each with its schema."""
    found = rows_by_table(db, dialect(db.platform).INDEXES, Selection())
    return {(schema.rstrip(), name.rstrip()) for rows in found.values() for schema, name, *_ in rows}


def partitioning(db: Database, database: str, tablespace: str) -> Partitioning | None:
    """Of a table space, if it is there and the platform tells."""
    sql = dialect(db.platform).PARTITIONING
    found = read(db, "the catalog", sql, (database, tablespace)) if sql else []
    return Partitioning(*found[0]) if found else None


def grants(db: Database, selection: Selection) -> dict[Key, list[Grant]]:
    speech = dialect(db.platform)
    return {
        key: sorted({grant for row in rows for grant in speech.grants(row)})
        for key, rows in rows_by_table(db, speech.GRANTS, selection).items()
    }


def dependents(db: Database, selection: Selection) -> dict[Key, list[tuple[str, str]]]:
    """The views and triggers on each table, as (VIEW or TRIGGER, name)."""
    found: dict[Key, list[tuple[str, str]]] = defaultdict(list)
    for key, rows in rows_by_table(db, dialect(db.platform).VIEWS, selection).items():
        found[key] += sorted({("VIEW", f"{schema.rstrip()}.{name.rstrip()}") for schema, name in rows})
    for key, on_it in triggers(db, selection).items():
        found[key] += [("TRIGGER", str(trigger)) for trigger in on_it]
    return dict(found)


def reorg_pending(db: Database, selection: Selection) -> set[Key]:
    query = dialect(db.platform).REORG_PENDING
    return set(rows_by_table(db, query, selection)) if query else set()


def tablespaces(db: Database) -> dict[tuple[str, str], Tablespace]:
    """By database and name. On z/OS, only those in the databases of control tables."""
    speech = dialect(db.platform)
    return {space[:2]: space for space in map(speech.tablespace, read(db, "the catalog", speech.TABLESPACES))}


def pending_changes(db: Database, selection: Selection) -> dict[Key, list[str]]:
    """On z/OS, the tables whose table space waits for a REORG to change it, each with the options that wait."""
    query = dialect(db.platform).PENDING_CHANGES
    found = rows_by_table(db, query, selection) if query else {}
    return {key: sorted({keyword.rstrip() for (keyword,) in rows}) for key, rows in found.items()}


def triggers(db: Database, selection: Selection) -> dict[Key, list[Trigger]]:
    return {
        key: sorted({Trigger(schema.rstrip(), name.rstrip(), time, event) for schema, name, time, event in rows})
        for key, rows in rows_by_table(db, dialect(db.platform).TRIGGERS, selection).items()
    }


def sequences(db: Database, selection: Selection) -> dict[Key, Counter]:
    return _counters(db, dialect(db.platform).SEQUENCES, selection)


def identities(db: Database, selection: Selection) -> dict[Key, Counter]:
    """By table, which has at most one identity column."""
    return _counters(db, dialect(db.platform).IDENTITIES, selection)


def _counters(db: Database, query: Query, selection: Selection) -> dict[Key, Counter]:
    return {key: _counter(key, rows[0]) for key, rows in sorted(rows_by_table(db, query, selection).items())}


def _counter(key: Key, row: Row) -> Counter:
    column, start, increment, minimum, maximum, cycle, cache, reserved, restart = row
    return Counter(
        *key,
        column.rstrip(),
        start=int(start),
        increment=int(increment),
        minimum=int(minimum),
        maximum=int(maximum),
        cycle=cycle == "Y",
        cache=cache,
        reserved=None if reserved is None else int(reserved),
        restart=None if restart is None else int(restart),
    )


def shows_restarts(db: Database) -> bool:
    return bool(dialect(db.platform).RESTART)


def counter_unchanged(db: Database, counter: Counter) -> str:
    """A condition: it has reserved no more values since it was read."""
    speech = dialect(db.platform)
    query = speech.IDENTITIES if counter.column else speech.SEQUENCES
    same = f"{speech.RESERVED} {'IS NULL' if counter.reserved is None else f'= {counter.reserved}'}"
    return count_is(query.source, 1, *Selection([counter.schema], [counter.name]).conditions(query), same)


def counters_restarted(db: Database, counters: Collection[Counter]) -> list[str]:
    """Conditions: a restart waits for each. None where the catalog would not show it."""
    speech, conditions = dialect(db.platform), []
    for query, of_columns in ((speech.IDENTITIES, True), (speech.SEQUENCES, False)):
        keys = [(counter.schema, counter.name) for counter in counters if bool(counter.column) == of_columns]
        if keys and speech.RESTART:
            waiting = count_of(query.source, *selection_of(keys).conditions(query), f"{speech.RESTART} IS NOT NULL")
            conditions.append(f"{waiting} >= {len(keys)}")
    return conditions


class _ForeignKeyRow(NamedTuple):
    name: str
    parent_schema: str
    parent_name: str
    delete_rule: str
    enforced: str
    position: int | None
    column: str | None
    parent_column: str | None


def foreign_keys(db: Database) -> list[ForeignKey]:
    """All on the server, because a table's children may be in any schema."""
    found = []
    for child, rows in sorted(rows_by_table(db, dialect(db.platform).FOREIGN_KEYS, Selection()).items()):
        ordered = sorted(map(_ForeignKeyRow._make, rows), key=lambda row: (row.name, row.position or 0))
        found += [_foreign_key(child, list(group)) for _, group in groupby(ordered, lambda row: row.name)]
    return found


def _foreign_key(child: Key, rows: list[_ForeignKeyRow]) -> ForeignKey:
    first = rows[0]
    return ForeignKey(
        first.name.rstrip(),
        child,
        (first.parent_schema.rstrip(), first.parent_name.rstrip()),
        first.delete_rule,
        tuple(row.column.rstrip() for row in rows if row.column),
        tuple(row.parent_column.rstrip() for row in rows if row.parent_column),
        first.enforced != "N",
    )


def has_database(db: Database, name: str) -> bool:
    """On z/OS."""
    return bool(read(db, "the catalog", f"SELECT NAME FROM SYSIBM.SYSDATABASE WHERE NAME = {literal(name)}"))


def current_user(db: Database) -> str:
    sql = f"SELECT {dialect(db.platform).USER} FROM SYSIBM.SYSDUMMY1"
    return str(read(db, "the user id", sql)[0][0]).rstrip()


def selection_of(keys: Collection[Key]) -> Selection:
    """One that takes in these tables, and perhaps others."""
    schemas = {schema for schema, _ in keys}
    names = {name for _, name in keys}
    return Selection(schemas if len(schemas) <= _LONGEST_LIST else (), names if len(names) <= _LONGEST_LIST else ())


class Catalog:
    """Looks tables up by key, and asks for each only once."""

    def __init__(self, db: Database) -> None:
        self.db = db
        self._tables: dict[Key, Table | None] = {}

    def load(self, keys: Iterable[Key]) -> None:
        """Read many tables at once, so that looking each up costs no query."""
        if missing := {key for key in keys if key not in self._tables}:
            found = tables(self.db, selection_of(missing))
            self._tables.update({key: found.get(key) for key in missing})

    def table(self, key: Key) -> Table | None:
        self.load([key])
        return self._tables[key]

    @cached_property
    def foreign_keys(self) -> list[ForeignKey]:
        return foreign_keys(self.db)

    @cached_property
    def triggers(self) -> dict[Key, list[str]]:
        """The names of all on the server, by table."""
        return {key: list(map(str, found)) for key, found in triggers(self.db, Selection()).items()}
