"""Two queries whose rows should be the same, and the reading of those rows.

Each query is nested as a table with the columns C0, C1 and so on, so that all other SQL is the same for both.
"""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import wait
from contextlib import suppress
from hashlib import blake2b
from itertools import islice
from typing import NamedTuple, TypeVar

from asnutil.compare.engine import ENGINES
from asnutil.compare.links import Link
from asnutil.compare.queries import Query
from asnutil.db2.database import Row, SqlError
from asnutil.db2.model import LOBS
from asnutil.db2.values import Form, Value, Values, constant, form_of, plain, unpadded
from asnutil.messages import compare as msg

T = TypeVar("T")
ROWS = "ASNUTIL_ROWS"
MOST_TERMS = 200  # joined by OR in one statement
encoded = json.JSONEncoder(check_circular=False).encode


def digest(text: str) -> bytes:
    return blake2b(text.encode(), digest_size=16).digest()


def batches(items: Iterable[T], size: int) -> Iterator[list[T]]:
    rest = iter(items)
    return iter(lambda: list(islice(rest, size)), [])


def all_of(*conditions: str) -> str:
    return " AND ".join(filter(None, conditions))


def any_of(conditions: Iterable[str]) -> str:
    return f"({' OR '.join(conditions)})"


def where(condition: str) -> str:
    return f" WHERE {condition}" if condition else ""


class Request(NamedTuple):
    """What to compare, before either server has been asked."""

    name: str
    target_server: str
    source: Query
    target: Query
    left_out: tuple[str, ...] = ()  # target columns that the source row does not decide
    keeps_rows: str = ""  # why the target may rightly hold rows that the source lacks
    no_repair: str = ""
    queue: tuple[str, str] | None = None  # the Q Apply schema and receive queue that bring the changes


class Side:
    def __init__(self, role: str, db: Link, query: Query) -> None:
        self.role, self.db, self.query, self.engine = role, db, query, ENGINES[db.platform]
        self.fetched = 0
        try:
            described = db.describe(f"WITH {query.tables} {query.body}" if query.tables else query.body)
        except SqlError as error:
            raise msg.BAD_QUERY.error(role=role, db=db.name, sqlcode=error.sqlcode, text=error.text) from None
        self.names = [name for name, _ in described]
        origin = query.origin
        self.table = self.engine.table(db, origin.schema, origin.table) if origin else None
        # The catalog knows what the driver does not tell, such as CHAR from VARCHAR.
        stored = self.table.columns if self.table else {}
        self.columns = [stored.get(name or "") for name in (origin and origin.columns) or self.names]
        self.types = [
            column.type if column else type for column, (_, type) in zip(self.columns, described, strict=True)
        ]
        self.has_lobs = any(type and type.name in (*LOBS, "XML") for type in self.types)

    def position(self, column: str | int) -> int | None:
        """Of a selected column, given by its name in the result or in the table, or by its number."""
        if isinstance(column, int):
            return column - 1 if 0 < column <= len(self.names) else None
        for names in (self.names, list(self.query.origin.columns if self.query.origin else ())):
            if names.count(column) == 1:
                return names.index(column)
        return None

    def select(self, sql: str, *, committed: bool = False) -> Iterator[list[Row]]:
        """The rows of a query on ROWS, some at a time."""
        columns = ", ".join(f"C{n}" for n in range(len(self.names)))
        tables = ", ".join(filter(None, [self.query.tables, f"{ROWS} ({columns}) AS ({self.query.body})"]))
        isolation = "" if committed else self.query.isolation
        try:
            result = self.db.execute(f"WITH {tables} {sql}{self.engine.read_only}{isolation}")
            for rows in batches(result.rows, 10 if self.has_lobs else 1000):
                if self.db.closing:
                    raise InterruptedError
                self.fetched += len(rows)
                yield rows
        finally:
            with suppress(SqlError):  # the connection may be gone
                self.db.rollback()  # a claim that lasted for the whole job would hold up utilities

    def all(self, sql: str) -> list[Row]:
        return [row for rows in self.select(sql) for row in rows]


Condition = Callable[[Side], str]  # the platforms may spell one differently


class Pair:
    def __init__(self, request: Request, source: Link, target: Link) -> None:
        self.request, self.name = request, request.name
        self.sides = self.source, self.target = (
            Side("source", source, request.source),
            Side("target", target, request.target),
        )
        if len(self.source.names) != len(self.target.names):
            raise self.unlike(
                f"the source has {len(self.source.names)} columns and the target {len(self.target.names)}"
            )
        self.forms = [self._form(n) for n in range(len(self.source.names))]
        self.key = self._key(self.source)
        if request.target.key and set(self._key(self.target)) != set(self.key):
            raise self.unlike("the two ORDER BY clauses name different columns")
        self._plain = [plain(form) for form in self.forms]

    def unlike(self, reason: str) -> Exception:
        return msg.UNLIKE.error(pair=self.name, reason=reason)

    def _form(self, n: int) -> Form:
        try:
            return form_of(self.source.types[n], self.target.types[n])
        except ValueError as types:
            raise self.unlike(f"column {n + 1}, {self.source.names[n]}, has the types {types}") from None

    def _key(self, side: Side) -> list[int]:
        key = []
        for part in side.query.key:
            n = side.position(part)
            if n is None:
                raise self.unlike(f"the key column {part} is not exactly one of the {side.role}'s selected columns")
            if (type := side.types[n]) and type.name in (*LOBS, "XML"):
                raise self.unlike(f"the key column {part} is a {type.name}")
            key.append(n)
        return list(dict.fromkeys(key))

    def both(self, work: Callable[[Side], T]) -> tuple[T, T]:
        """Do the same on the two sides at once."""
        futures = self.source.db.start(lambda: work(self.source)), self.target.db.start(lambda: work(self.target))
        wait(futures)
        return futures[0].result(), futures[1].result()

    def constant(self, side: Side, n: int, value: Value) -> str:
        return constant(value, self.forms[n], side.types[n])

    def shown(self, key: Values) -> list[str]:
        return [self.constant(self.source, n, value) for n, value in zip(self.key, key, strict=True)]

    def equals(self, side: Side, n: int, value: Value, column: str) -> str:
        return f"{column} IS NULL" if value is None else f"{column} = {self.constant(side, n, value)}"

    def key_is(self, side: Side, key: Values, names: Sequence[str]) -> str:
        return all_of(*(self.equals(side, n, value, names[n]) for n, value in zip(self.key, key, strict=True)))

    def key_in(self, keys: Sequence[Values]) -> Condition:
        n, names = self.key[0], [f"C{n}" for n in range(len(self.forms))]
        if len(self.key) == 1 and (None,) not in keys:
            return lambda side: f"C{n} IN ({', '.join(self.constant(side, n, value) for (value,) in keys)})"
        return lambda side: any_of(self.key_is(side, key, names) for key in keys)

    def rows(self, side: Side, condition: str, *, committed: bool = False) -> Iterator[list[tuple[Values, Values]]]:
        """Keys and whole rows in plain form, some at a time."""
        columns = ", ".join(side.engine.fetched(f"C{n}", type) for n, type in enumerate(side.types))
        for rows in side.select(f"SELECT {columns} FROM {ROWS}{where(condition)}", committed=committed):
            values = [list(map(to, column)) for to, column in zip(self._plain, zip(*rows, strict=True), strict=True)]
            keys = [map(unpadded, values[n]) for n in self.key]  # to Db2, trailing blanks never make another key
            yield list(zip(zip(*keys, strict=True), zip(*values, strict=True), strict=True))

    def look_up(self, keys: Sequence[Values], keep: Callable[[Values], T]) -> dict[Values, tuple[list[T], list[T]]]:
        """What each side holds now under these keys. Never uncommitted rows, which may yet be rolled back."""
        found: dict[Values, tuple[list[T], list[T]]] = {key: ([], []) for key in keys}

        def read(side: Side) -> None:
            for some in batches(found, MOST_TERMS):
                wanted = set(some)
                for rows in self.rows(side, self.key_in(some)(side), committed=True):
                    for key, row in rows:
                        if key in wanted:
                            found[key][side is self.target].append(keep(row))

        self.both(read)
        return found
