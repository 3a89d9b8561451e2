"""What asnutil needs of Db2, and the ways to read it."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple, Protocol

from asnutil.db2.model import DataType, Platform
from asnutil.messages import AsnError
from asnutil.messages import db2 as msg

# A value is None, int, float, bytes or str. CHAR keeps its padding. DECIMAL is its digits as text, and dates and
# times are Db2's text: 2027-01-04, 10.56.27, 2027-01-04-10.56.27.000000.
Row = tuple[Any, ...]
Record = dict[str, Any]

MAX_STATEMENT = 2 * 2**20  # Db2's own limit
LOCKED = (-911, -913)


class Result(NamedTuple):
    columns: tuple[str, ...]  # empty unless the statement is a query
    rows: Iterable[Row]  # fetched as they are read, once, and before the next commit
    affected: int = 0


class SqlError(AsnError):
    def __init__(self, db: str, sqlcode: int, sqlstate: str, text: str) -> None:
        super().__init__(msg.SQL_FAILED(db=db, sqlcode=sqlcode, sqlstate=sqlstate, text=text))
        self.sqlcode, self.sqlstate, self.text = sqlcode, sqlstate, text


class Database(Protocol):
    """One connection, with autocommit off. Every failure is an SqlError."""

    name: str  # as DB= gives it
    platform: Platform
    server: str  # CURRENT SERVER
    version: tuple[int, int]

    def execute(self, sql: str, values: Sequence[object] = ()) -> Result: ...

    def describe(self, sql: str) -> list[tuple[str, DataType | None]]:
        """The name and type of each column of a query, which is not run. None where the type cannot be told."""

    def commit(self) -> None: ...

    def rollback(self) -> None: ...

    def close(self) -> None:
        """Rolls back what is not committed."""


def read(db: Database, what: str, sql: str, values: Sequence[object] = ()) -> list[Row]:
    """The rows of a query. A failure says "could not read", so that it never passes for "missing"."""
    return list(_fetched(db, what, sql, values).rows)


def read_records(db: Database, what: str, sql: str, values: Sequence[object] = ()) -> list[Record]:
    """The same by column name, without the padding of strings."""
    result = _fetched(db, what, sql, values)
    return [
        {name: v.rstrip(" ") if isinstance(v, str) else v for name, v in zip(result.columns, row, strict=True)}
        for row in result.rows
    ]


def stream(db: Database, what: str, sql: str, values: Sequence[object] = ()) -> Iterator[Row]:
    """As read(), without holding all the rows."""
    with _reading(db, what):
        yield from db.execute(sql, values).rows


def _fetched(db: Database, what: str, sql: str, values: Sequence[object]) -> Result:
    with _reading(db, what):
        result = db.execute(sql, values)
        return Result(result.columns, list(result.rows))


@contextmanager
def _reading(db: Database, what: str) -> Iterator[None]:
    try:
        yield
    except SqlError as error:
        raise msg.CANNOT_READ_TABLE.error(what=what, db=db.name, sqlcode=error.sqlcode, text=error.text) from None


def same_server(one: Database, other: Database) -> bool:
    """A z/OS location is unique in its network. LUW databases on two hosts often share a name."""
    return one.name == other.name or (one.platform == other.platform == "zos" and one.server == other.server)


def run(db: Database, sql: str) -> Result:
    """Run one statement of a script to its end: a query's error may come only with its rows."""
    words = sql[:40].upper().split()
    if words[1:] in ([], ["WORK"]) and words[0] in ("COMMIT", "ROLLBACK"):  # ODBC takes these only as calls
        db.commit() if words[0] == "COMMIT" else db.rollback()
        return Result((), ())
    result = db.execute(sql)
    return result._replace(rows=list(result.rows))


def meets_a_lock(db: Database, *statements: str) -> bool:
    """Whether these time out on another's lock. Their own are freed at once, because others may wait for them."""
    try:
        for sql in statements:
            run(db, sql)
    except SqlError as error:
        if error.sqlcode in LOCKED:
            return True
        raise
    finally:
        db.rollback()
    return False
