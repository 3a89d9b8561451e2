"""Two queries whose rows should be the same, and the reading of those rows.

Each query is nested as a table with the columns C0, C1 and so on, so that all other SQL is the same for both.
"""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import wait
from hashlib import blake2b
from itertools import islice
from typing import TypeVar

from asnutil.compare.checksums import checksum
from asnutil.compare.hashes import MD5, Hash
from asnutil.compare.queries import where
from asnutil.compare.requests import QuerySide, Request
from asnutil.compare.workers import Worker
from asnutil.db2.database import Row, SqlError, read
from asnutil.db2.model import LOBS, Column, DataType, Table
from asnutil.db2.values import Form, Value, Values, constant, fetched, form_of, plain, unpadded
from asnutil.messages import compare as msg

T = TypeVar("T")
MOST_TERMS = 200  # joined by OR in one statement
DOUBTFUL = "?"  # ends the digest of a fetched row that holds a substitution character
_MOST_CONSTANTS = 10_000  # in one statement; z/OS takes 32,767
_MOST_CHARACTERS = 300_000  # of those constants
encoded = json.JSONEncoder(check_circular=False).encode


def digest(text: str) -> bytes:
    return blake2b(text.encode(), digest_size=16).digest()


def is_substituted(row: str) -> bool:
    """Of an encoded row. Different characters may have become the same substitute on their way here."""
    return "\\u001a" in row or "\\ufffd" in row


def batches(items: Iterable[T], size: int) -> Iterator[list[T]]:
    rest = iter(items)
    return iter(lambda: list(islice(rest, size)), [])


def all_of(*conditions: str) -> str:
    return " AND ".join(filter(None, conditions))


def any_of(conditions: Iterable[str]) -> str:
    return f"({' OR '.join(conditions)})"


class Operand:
    """The source or the target of a comparison."""

    def __init__(self, role: str, db: Worker, place: QuerySide) -> None:
        self.role, self.db, self.query = role, db, place.query
        self.fetched = 0
        self._with = f"WITH {self.query.common_tables} " if self.query.common_tables else ""
        self.table = place.table or self._origin_table()
        self.names: list[str]
        self.columns: list[Column | None]  # of the table; None for an expression
        self.types: list[DataType | None]
        stored = self.table.columns if self.table else {}
        selected = self.query.origin.columns if self.query.origin else ()
        known = [stored[name] for name in selected if name and name in stored]
        if place.table and len(known) == len(selected):  # the model's query, which needs no round trip
            self.names, self.columns, self.types = [c.name for c in known], [*known], [c.type for c in known]
        else:
            self._describe(stored, selected)
        self.has_lobs = any(type and type.name in (*LOBS, "XML") for type in self.types)
        self.rows = f"({self.query.body}) AS ASNUTIL_ROWS ({', '.join(f'C{n}' for n in range(len(self.names)))})"

    def _origin_table(self) -> Table | None:
        if not self.query.origin:
            return None
        schema, name = self.query.origin.table
        if not schema:
            [(schema,)] = read(self.db, "the current schema", "SELECT CURRENT SCHEMA FROM SYSIBM.SYSDUMMY1")
        return self.db.catalog.table((schema.rstrip(), name))

    def _describe(self, stored: Mapping[str, Column], selected: Sequence[str | None]) -> None:
        try:
            described = self.db.describe(self._with + self.query.body)
        except SqlError as error:
            raise msg.BAD_QUERY.error(role=self.role, db=self.db.name, sqlcode=error.sqlcode, text=error.text) from None
        self.names = [name for name, _ in described]
        self.columns = [stored.get(name or "") for name in selected or self.names]
        # The catalog knows what the driver does not tell, such as CHAR from VARCHAR.
        self.types = [
            column.type if column else type for column, (_, type) in zip(self.columns, described, strict=True)
        ]

    def position(self, column: str | int) -> int | None:
        """Of a selected column, given by its name in the result or in the table, or by its number."""
        if isinstance(column, int):
            return column - 1 if 0 < column <= len(self.names) else None
        for names in (self.names, list(self.query.origin.columns if self.query.origin else ())):
            if names.count(column) == 1:
                return names.index(column)
        return None

    def listed(self, positions: Iterable[int]) -> str:
        """These columns for a select list whose rows are fetched."""
        return ", ".join(f"{fetched(f'C{n}', self.types[n])} AS F{n}" for n in positions)

    def select(self, sql: str, *, committed: bool = False) -> Iterator[list[Row]]:
        """The rows of a query on `rows`, some at a time."""
        isolation = " WITH UR" if self.query.uncommitted and not committed else ""
        result = self.db.execute(f"{self._with}{sql} FOR READ ONLY{isolation}")
        for rows in batches(result.rows, 10 if self.has_lobs else 1000):
            if self.db.closing:
                raise InterruptedError
            self.fetched += len(rows)
            yield rows

    def all(self, sql: str) -> list[Row]:
        return [row for rows in self.select(sql) for row in rows]


Condition = Callable[[Operand], str]  # the platforms may spell one differently
Digests = list[tuple[Values, str]]  # keys, each with 64 bits of its row's hash


class Pair:
    def __init__(self, request: Request, source: Worker, target: Worker) -> None:
        self.request, self.name = request, request.name
        self.source = Operand("source", source, request.source)
        self.target = Operand("target", target, request.target)
        self.operands = self.source, self.target
        width = len(self.source.names)
        if width != len(self.target.names):
            raise self._unlike(f"the source has {width} columns and the target {len(self.target.names)}")
        self.forms = [self._form(n) for n in range(width)]
        self.key = self._key(self.source)
        if self.target.query.key and set(self._key(self.target)) != set(self.key):
            raise self._unlike("the two ORDER BY clauses name different columns")
        self.key_names = [self.source.names[n] for n in self.key]
        self.key_forms = [self.forms[n] for n in self.key]
        # Whether every server and this program put the keys into one order. Strings have collations.
        self.has_one_order = all(f.kind in ("integer", "decimal", "date", "time", "timestamp") for f in self.key_forms)
        self.by_checksums = False  # until they have passed their trial
        self.hash: Hash = MD5  # the trial chooses it
        self.seems_equal = True  # as far as it has been scanned

    def _unlike(self, reason: str) -> Exception:
        return msg.UNLIKE.error(pair=self.name, reason=reason)

    def _form(self, n: int) -> Form:
        try:
            return form_of(self.source.types[n], self.target.types[n])
        except ValueError as types:
            raise self._unlike(f"column {n + 1}, {self.source.names[n]}, has the types {types}") from None

    def _key(self, operand: Operand) -> list[int]:
        key = []
        for part in operand.query.key:
            n = operand.position(part)
            if n is None:
                raise self._unlike(f"the key column {part} is not exactly one of the {operand.role}'s selected columns")
            if (type := operand.types[n]) and type.name in (*LOBS, "XML"):
                raise self._unlike(f"the key column {part} is a {type.name}")
            key.append(n)
        return list(dict.fromkeys(key))

    def both(self, reading: Callable[[Operand], T]) -> tuple[T, T]:
        """Do the same on the two sides at once."""
        source = self.source.db.start(lambda: reading(self.source))
        target = self.target.db.start(lambda: reading(self.target))
        wait([source, target])
        return source.result(), target.result()

    # SQL

    def checksum(self, operand: Operand) -> str:
        return checksum(self.hash, operand.db.platform, [(f"C{n}", form) for n, form in enumerate(self.forms)])

    def addend(self, operand: Operand, checksum: str) -> str:
        return self.hash.addend(operand.db.platform, checksum)

    def constant(self, operand: Operand, n: int, value: Value) -> str:
        return constant(value, self.forms[n], operand.types[n])

    def shown(self, key: Values) -> list[str]:
        return [self.constant(self.source, n, value) for n, value in zip(self.key, key, strict=True)]

    def key_is(self, operand: Operand, key: Values, names: Sequence[str] = ()) -> str:
        """For a whole key, or for its first columns."""
        terms = []
        for n, value in zip(self.key, key, strict=False):
            column = names[n] if names else f"C{n}"
            terms.append(f"{column} IS NULL" if value is None else f"{column} = {self.constant(operand, n, value)}")
        return all_of(*terms)

    def key_in(self, keys: Sequence[Values]) -> Condition:
        """Keys that differ only in their last column share a list."""
        lists, last = defaultdict(list), self.key[-1]
        for key in keys:
            if key[-1] is not None:
                lists[key[:-1]].append(key[-1])

        def condition(operand: Operand) -> str:
            terms = [self.key_is(operand, key) for key in keys if key[-1] is None]
            for first, values in lists.items():
                listed = ", ".join(self.constant(operand, last, value) for value in values)
                terms.append(all_of(self.key_is(operand, first), f"C{last} IN ({listed})"))
            return any_of(terms)

        return condition

    def key_lists(self, keys: Iterable[Values]) -> Iterator[list[Values]]:
        """As many keys at a time as one statement takes."""
        width = sum(form.length for form in self.key_forms if form.kind in ("text", "binary"))
        most = max(1, min(_MOST_CONSTANTS, _MOST_CHARACTERS // (width + 1)))
        some: list[Values] = []
        terms: set[Values] = set()
        for key in keys:
            some.append(key)
            terms.add(key[:-1])
            if len(some) == most or len(terms) == MOST_TERMS:
                yield some
                some, terms = [], set()
        if some:
            yield some

    # Reading

    def keys(self, columns: Sequence[Iterable[object]]) -> Iterator[Values]:
        """In plain form, from their fetched columns. To Db2, trailing blanks never make another key."""
        converted = [
            column if form.kind == "integer" else map(unpadded if form.kind == "text" else plain(form), column)
            for form, column in zip(self.key_forms, columns, strict=False)
        ]
        return zip(*converted, strict=True)

    def rows(
        self, operand: Operand, condition: str, *, committed: bool = False, tail: str = ""
    ) -> Iterator[list[tuple[Values, Values]]]:
        """Keys and whole rows in plain form, some at a time."""
        sql = f"SELECT {operand.listed(range(len(self.forms)))} FROM {operand.rows}{where(condition)}{tail}"
        for rows in operand.select(sql, committed=committed):
            columns = list(zip(*rows, strict=True))
            values = [map(plain(form), column) for form, column in zip(self.forms, columns, strict=True)]
            keys = self.keys([columns[n] for n in self.key])
            yield list(zip(keys, zip(*values, strict=True), strict=True))

    def digests(
        self, operand: Operand, condition: str, by_checksums: bool, *, committed: bool = False, most: int = 0
    ) -> Iterator[Digests]:
        """Some at a time. With checksums, only they and the keys travel."""
        tail = f" FETCH FIRST {most} ROWS ONLY" if most else ""
        if by_checksums:
            items = f"{operand.listed(self.key)}, {self.hash.digest(self.checksum(operand))}"
            sql = f"SELECT {items} FROM {operand.rows}{where(condition)}{tail}"
            for rows in operand.select(sql, committed=committed):
                *keys, checksums = zip(*rows, strict=True)
                yield list(zip(self.keys(keys), checksums, strict=True))
            return
        for keyed in self.rows(operand, condition, committed=committed, tail=tail):
            yield [(key, _row_digest(encoded(row))) for key, row in keyed]


def _row_digest(row: str) -> str:
    return digest(row)[:8].hex() + (DOUBTFUL if is_substituted(row) else "")
