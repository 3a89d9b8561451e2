"""Connections that each live in a thread of their own: z/OS ODBC allows a thread one active connection."""

import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import groupby
from operator import itemgetter
from typing import TypeVar

from asnutil.db2 import catalog
from asnutil.db2.database import Database, Result
from asnutil.db2.model import DataType, Key, Table

T = TypeVar("T")
_MOST_NAMES = 500


class Link:
    """A Database for any thread. Work that is handed to `start` gets its rows as they are fetched."""

    def __init__(self, connect: Callable[[], Database], *, overlap: bool = True) -> None:
        self._pool = ThreadPoolExecutor(1)
        self._overlap = overlap
        self.closing = False
        self.tables: dict[Key, Table | None] = {}
        self._thread = self._pool.submit(threading.get_ident).result()
        db = self._db = self._call(connect)
        self.name, self.platform, self.server, self.version = db.name, db.platform, db.server, db.version

    def start(self, work: Callable[[], T]) -> Future[T]:
        future = self._pool.submit(work)
        if not self._overlap:
            future.exception()
        return future

    def _call(self, work: Callable[[], T]) -> T:
        return work() if threading.get_ident() == self._thread else self.start(work).result()

    def learn(self, tables: Iterable[Key]) -> None:
        """Add these to `tables`. The catalog gives many for the price of one."""
        for schema, keys in groupby(sorted({key for key in tables if key not in self.tables}), itemgetter(0)):
            names = [name for _, name in keys]
            for at in range(0, len(names), _MOST_NAMES):
                some = names[at : at + _MOST_NAMES]
                found = catalog.tables(self, catalog.Selection([schema], some))
                self.tables |= {(schema, name): found.get((schema, name)) for name in some}

    def execute(self, sql: str, values: Sequence[object] = ()) -> Result:
        if threading.get_ident() == self._thread:
            return self._db.execute(sql, values)

        def fetched() -> Result:
            result = self._db.execute(sql, values)
            return result._replace(rows=list(result.rows))

        return self._call(fetched)

    def describe(self, sql: str) -> list[tuple[str, DataType | None]]:
        return self._call(lambda: self._db.describe(sql))

    def commit(self) -> None:
        self._call(self._db.commit)

    def rollback(self) -> None:
        self._call(self._db.rollback)

    def close(self) -> None:
        self.closing = True
        self._call(self._db.close)
        self._pool.shutdown()
