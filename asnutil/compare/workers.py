"""Connections that each live in a thread of their own: z/OS ODBC allows a thread one active connection."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import TypeVar

from asnutil.db2.catalog import Catalog
from asnutil.db2.database import Database, Result, SqlError
from asnutil.db2.model import DataType

T = TypeVar("T")


class Worker:
    """A Database for any thread. Work that is handed to `start` gets its rows as they are fetched."""

    def __init__(self, connect: Callable[[], Database], *, overlap: bool) -> None:
        self._pool = ThreadPoolExecutor(1)
        self._overlap = overlap
        self.closing = False
        self._thread = self._pool.submit(threading.get_ident).result()
        db = self._db = self._call(connect)
        self.name, self.platform, self.server, self.version = db.name, db.platform, db.server, db.version
        self.catalog = Catalog(self)

    def start(self, reading: Callable[[], T]) -> Future[T]:
        """It is a unit of work of its own: a claim that lasted for the whole job would hold up utilities."""

        def unit() -> T:
            try:
                return reading()
            finally:
                with suppress(SqlError):  # the connection may be gone
                    self._db.rollback()

        future = self._pool.submit(unit)
        if not self._overlap:
            future.exception()
        return future

    def _call(self, work: Callable[[], T]) -> T:
        return work() if threading.get_ident() == self._thread else self._pool.submit(work).result()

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


class Workers:
    """One for each source and one for each target, so that both sides work at once even on one server."""

    def __init__(self, connect: Callable[[str], Database], *, overlap: bool = True) -> None:
        """`connect` makes a new connection each time. In a sandbox, `overlap` would only slow Python's threads."""
        self._connect, self._overlap = connect, overlap
        self._open: dict[tuple[str, str], Worker] = {}

    def source(self, name: str) -> Worker:
        return self._worker("source", name)

    def target(self, name: str) -> Worker:
        return self._worker("target", name)

    def _worker(self, role: str, name: str) -> Worker:
        if (role, name) not in self._open:
            self._open[role, name] = Worker(lambda: self._connect(name), overlap=self._overlap)
        return self._open[role, name]

    def close(self) -> None:
        for worker in self._open.values():
            worker.close()
