"""A connection to a subsystem of the sandbox: units of work, locks and errors as Db2 has them."""

import re
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple
from weakref import WeakSet

from asnutil.db2.database import MAX_STATEMENT, Result, Row, SqlError
from asnutil.db2.model import DataType, Name, Table
from asnutil.db2.sql import qualified
from asnutil.sandbox import counters, files, log, storage
from asnutil.sandbox.clock import SandboxClock, local_time
from asnutil.sandbox.errors import Rejected, unsupported
from asnutil.sandbox.sql.context import USER
from asnutil.sandbox.sql.dml import Changes, TranslatedChange, complete
from asnutil.sandbox.sql.functions.aggregates import DecimalSum
from asnutil.sandbox.sql.queries import Queries
from asnutil.sandbox.sql.reader import SqlReader
from asnutil.sandbox.sql.typed_sql import UNTYPED, Expr
from asnutil.sandbox.subsystem import Subsystem

_FIRST = re.compile(r"(?:\s|--.*|/\*(?s:.*?)\*/)*+(\w*)")
_QUERIES = ("SELECT", "WITH", "VALUES", "")
_CHANGES = ("INSERT", "UPDATE", "DELETE")
_DDL = ("CREATE", "ALTER", "DROP", "RENAME", "GRANT", "REVOKE", "COMMENT", "LABEL")
# SQLite swallows what a callback raises. One that has left no failure was stopped by a signal.
_INTERRUPTED = ("interrupted", "user-defined function raised exception")
_LOCK_TABLES = {"IBMQREP_CAPENQ": "QCAP", "IBMQREP_APPLYENQ": "QAPP"}
_UNCOMMITTED = re.compile(r"(?i)\bWITH\s+UR\s*$")
_REGISTERS = {
    "zos": ("APPLICATION COMPATIBILITY", "RULES"),
    "luw": ("LOCK TIMEOUT", "ISOLATION", "NLS_STRING_UNITS"),
}


class _Translation(NamedTuple):
    sql: str
    markers: int
    items: Sequence[Expr] = ()
    change: TranslatedChange | None = None
    draws: bool = False  # a query with NEXT VALUE FOR


def connect(sandbox: str, name: str, user: str = USER) -> "SandboxDatabase":
    return SandboxDatabase(name, files.find(sandbox, name), SandboxClock(sandbox), log.Committer(user))


class SandboxDatabase:
    def __init__(self, name: str, path: str, clock: SandboxClock, writer: log.Committer) -> None:
        self.writer, self._clock, self._began = writer, clock, 0
        self._context, self.version = files.open_file(path, name)
        self.name, self.platform, self.server = name, self._context.platform, self._context.server
        self._path, self._sqlite, self._subsystem = path, self._context.sqlite, Subsystem(self._context)
        self._sqlite.create_window_function("decimal_total", 1, DecimalSum)
        self._sqlite.set_progress_handler(lambda: None, 1_000_000)  # Python sees a signal only while its code runs
        self._translations: dict[str, _Translation] = {}
        self._cursors: WeakSet[sqlite3.Cursor] = WeakSet()
        self._data_version = None
        self._closed = False
        self._statement = ""
        self._subsystem.check_lock = self._check_lock
        self._subsystem.on_first_write = self._translations.clear

    def execute(self, sql: str, values: Sequence[object] = ()) -> Result:
        with self._translating_errors():
            verb = self._start(sql)
            if verb in _QUERIES:
                query = self._translated(sql, verb)
                if query.draws:
                    return self._drawing(query, values)
                cursor = self._run(query, values)
                self._cursors.add(cursor)
                return Result(tuple(name for name, _ in _described(query)), self._rows(cursor))
            if verb == "TRUNCATE":
                result = self.execute(_as_delete(reader := SqlReader(sql)))
                if reader.tokens[reader.at - 1].text == "IMMEDIATE":  # which no ROLLBACK undoes
                    self.commit()
                return result
            if verb in _CHANGES:
                with self._writing():
                    translation = self._translated(sql, verb)
                    assert translation.change
                    affected = complete(self._subsystem, translation.change, self._run(translation, values))
                self._subsystem.written.add(translation.change.target)
                return Result((), (), affected)
            self._translations.clear()  # they hold definitions and registers
            self._subsystem.defaults.clear()
            if verb in _DDL:
                from asnutil.sandbox.sql import ddl

                with self._writing(), self._subsystem.redefining(self._altered(sql, verb)):
                    ddl.run(self._subsystem, sql)
            else:
                self._control(SqlReader(sql))
            return Result((), ())

    def describe(self, sql: str) -> list[tuple[str, DataType | None]]:
        with self._translating_errors():
            self._start(sql)
            return _described(self._translated(sql, "SELECT"))

    def commit(self) -> None:
        self._end("COMMIT")

    def rollback(self) -> None:
        self._forget()
        self._end("ROLLBACK")

    def close(self) -> None:
        if not self._closed:
            self._close_cursors()
            self._sqlite.close()
            self._closed = True

    # For the engines

    def never_wait(self) -> None:
        self._sqlite.execute("PRAGMA busy_timeout = 0")

    @contextmanager
    def atomic(self) -> Iterator[None]:
        """The block's statements happen all, or none of them."""
        with self._translating_errors(), self._writing():
            yield

    def table(self, name: Name) -> Table | None:
        self._refresh()
        relation = self._subsystem.relation(name)
        return relation.table if relation else None

    def unique_keys(self, name: Name) -> list[tuple[str, ...]]:
        relation = self._subsystem.relation(name)
        return [each.definition.columns for each in relation.indexes if each.definition.unique] if relation else []

    def images(self, name: Name) -> Iterator[log.Image]:
        """A table's rows, in the form that the log has them."""
        with self._translating_errors():
            self._refresh()
            relation = self._subsystem.existing(name)
            columns = relation.table.columns
            sql = f"SELECT {', '.join(map(storage.stored_name, columns))} FROM {storage.table_name(name)}"
            for row in self._sqlite.execute(sql) if relation.stored else ():
                yield dict(zip(columns, row, strict=True))

    def mark_log(self) -> int:
        with self.atomic():
            return log.mark(self._sqlite, self._clock.moment())

    def log_end(self) -> int:
        return log.end(self._sqlite)

    def commits(self, after: int, limit: int) -> list[log.Commit]:
        return log.commits(self._sqlite, after, limit)

    def changes(self, commit: log.Commit) -> Iterator[log.LoggedChange]:
        return log.changes(self._sqlite, commit)

    def _check_lock(self, table: Name) -> None:
        """A started engine holds its ENQ table exclusively, and only an uncommitted read passes."""
        schema, name = table
        if (side := _LOCK_TABLES.get(name)) and not _UNCOMMITTED.search(self._statement):
            from asnutil.sandbox.engines.store import EngineId, started

            if (engine := EngineId(side, self.name, schema)) in started(self._clock.sandbox):
                code = -913 if self.platform == "zos" else -911
                raise Rejected(code, f"{engine} holds a lock on {name}, and the wait timed out")

    # Statements

    def _start(self, sql: str) -> str:
        if len(sql) > MAX_STATEMENT:
            raise Rejected(-101, f"the statement is longer than Db2's limit of {MAX_STATEMENT >> 20} MiB")
        self._statement = sql
        self._refresh()
        self._context.tick(local_time(self._clock.moment()))
        return next(_FIRST.finditer(sql))[1].upper()

    def _altered(self, sql: str, verb: str) -> Name | None:
        if verb in ("ALTER", "RENAME") and (reader := SqlReader(sql)).take("ALTER TABLE", "RENAME TABLE", "RENAME"):
            schema, name = reader.qualified()
            return schema or self._context.schema, name
        return None

    def _refresh(self) -> None:
        version = self._sqlite.execute("PRAGMA data_version").fetchall()[0][0]
        if version != self._data_version:  # another connection has committed
            self._data_version = version
            self._clock.refresh()
            self._forget()

    def _forget(self) -> None:
        self._translations.clear()
        self._subsystem.forget()

    def _translated(self, sql: str, verb: str) -> _Translation:
        if sql not in self._translations:
            if len(self._translations) > 200:
                self._translations.clear()
            reader = Changes(self._subsystem, sql)
            if verb in _CHANGES:
                change = reader.change()
                self._translations[sql] = _Translation(change.sql, reader.markers[-1], change=change)
            else:
                select = reader.query()
                reader.finish()
                text = select.sql
                if any(_too_fine(item) for item in select.items):
                    cut = (f"substr(c{n}, 1, 26)" if _too_fine(i) else f"c{n}" for n, i in enumerate(select.items))
                    text = f"SELECT {', '.join(cut)} FROM ({text})"
                self._translations[sql] = _Translation(text, reader.markers[-1], select.items, draws=bool(reader.drawn))
        return self._translations[sql]

    def _run(self, translation: _Translation, values: Sequence[object]) -> sqlite3.Cursor:
        if len(values) != translation.markers:
            raise Rejected(-313, f"there are {len(values)} values for {translation.markers} parameter markers")
        return self._sqlite.execute(translation.sql, [_bound(value) for value in values])

    def _drawing(self, query: _Translation, values: Sequence[object]) -> Result:
        """A query that draws from a sequence writes too. As in Db2, it leaves no lock behind."""
        in_unit = self._sqlite.in_transaction
        with self._writing():
            rows = self._run(query, values).fetchall()
        if not in_unit:
            self._sqlite.execute("COMMIT")
        return Result(tuple(name for name, _ in _described(query)), rows)

    def _rows(self, cursor: sqlite3.Cursor) -> Iterator[Row]:
        with self._translating_errors():
            while rows := cursor.fetchmany(500):
                yield from rows

    def _control(self, reader: SqlReader) -> None:
        verb = reader.expect("COMMIT", "ROLLBACK", "LOCK TABLE", "SET", "CALL", "MERGE", "SAVEPOINT")
        if verb in ("COMMIT", "ROLLBACK"):
            reader.take("WORK")
            reader.end()
            self.commit() if verb == "COMMIT" else self.rollback()
        elif verb == "LOCK TABLE":
            name = reader.qualified()
            reader.expect("IN EXCLUSIVE MODE", "IN SHARE MODE")
            reader.end()
            with self._writing():
                self._check_lock(self._subsystem.existing((name[0] or self._context.schema, name[1])).key)
        elif verb == "SET":
            self._set(reader)
        elif verb == "CALL":
            self._call(reader)
        else:
            raise unsupported(verb)

    def _set(self, reader: SqlReader) -> None:
        reader.take("CURRENT", "SYSIBM .")
        register = reader.expect("SQLID", "SCHEMA", "PATH", "DEGREE", *_REGISTERS[self.platform])
        reader.take("=")
        if register == "LOCK TIMEOUT":
            wait = 0 if reader.take("NOT WAIT") else files.LOCK_WAIT if reader.take("NULL") else reader.integer()
            self._sqlite.execute(f"PRAGMA busy_timeout = {int(1000 * min(wait, files.LOCK_WAIT))}")
        else:
            value = reader.listed(lambda: _setting(reader))
            context = self._context
            if register in ("SQLID", "SCHEMA"):
                reader.end()
                if not value[0]:
                    raise Rejected(-713, f"CURRENT {register} cannot be empty", "42815")
                if register == "SCHEMA" or context.schema == context.sqlid:
                    context.schema = value[0]
                if register == "SQLID" or self.platform == "luw":
                    context.sqlid = value[0]
        reader.end()

    def _call(self, reader: SqlReader) -> None:
        procedure = reader.qualified()
        if procedure not in (("SYSPROC", "ADMIN_CMD"), ("", "ADMIN_CMD")) or self.platform != "luw":
            raise unsupported(f"the procedure {'.'.join(filter(None, procedure))}")
        argument = Queries(self._subsystem, " ".join(token.text for token in reader.tokens[reader.at :]))
        text = argument.context.text(argument.enclosed(argument.value)).sql
        argument.end()
        command = SqlReader(str(self._sqlite.execute(f"SELECT {text}").fetchall()[0][0]))
        reorg = command.expect("REORG TABLE", "RUNSTATS ON TABLE") == "REORG TABLE"
        schema, name = command.qualified()
        with self._writing():
            relation = self._subsystem.existing((schema or self._context.schema, name))
            if reorg and relation.reorg_pending:
                self._subsystem.save(relation._replace(reorg_pending=False))
        self.commit()

    # Units of work

    @contextmanager
    def _writing(self) -> Iterator[None]:
        """The statement happens whole or not at all. A unit of work takes the file's one lock at its first change."""
        began = not self._sqlite.in_transaction
        if began:
            self._sqlite.execute("BEGIN IMMEDIATE")
            self._refresh()
            self._began = self._clock.moment()
        self._sqlite.execute("SAVEPOINT statement")
        try:
            yield
            counters.keep_drawn(self._subsystem)
        except BaseException:
            self._forget()
            if self._sqlite.in_transaction:
                self._sqlite.execute("ROLLBACK" if began else "ROLLBACK TO statement")
            raise
        finally:
            self._subsystem.drawn_from.clear()
            if self._sqlite.in_transaction:
                self._sqlite.execute("RELEASE statement")

    def _end(self, verb: str) -> None:
        with self._translating_errors():
            self._close_cursors()
            if self._sqlite.in_transaction:
                if verb == "COMMIT":
                    log.commit(self._sqlite, self._began, self._clock.moment(), self.writer)
                self._sqlite.execute(verb)
            self._subsystem.end_unit()

    def _close_cursors(self) -> None:
        for cursor in list(self._cursors):
            cursor.close()
        self._cursors.clear()

    @contextmanager
    def _translating_errors(self) -> Iterator[None]:
        self._context.failure = None
        try:
            yield
        except (Rejected, sqlite3.Error, RecursionError, UnicodeEncodeError) as error:
            if str(error) in _INTERRUPTED and not self._context.failure:
                raise KeyboardInterrupt from None
            rejected = self._rejection(error)
            raise SqlError(self.name, rejected.sqlcode, rejected.sqlstate, str(rejected)) from None

    def _rejection(self, error: Exception) -> Rejected:
        text, code = str(error), getattr(error, "sqlite_errorcode", 0) & 0xFF
        if isinstance(error, Rejected):
            return error
        if self._closed:
            return Rejected(-900, "the connection is closed")
        if "user-defined" in text and self._context.failure:
            return self._context.failure
        if isinstance(error, UnicodeEncodeError):
            return Rejected(-330, "the statement or a value is not Unicode text", "22021")
        if isinstance(error, RecursionError) or re.search("stack overflow|too (large|many)|at most", text):
            return Rejected(-101, "the statement is too long or too complex")
        if isinstance(error, sqlite3.IntegrityError):
            return Rejected(-803, f"a unique index already has this key: {text.partition(': ')[2]}")
        if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
            return Rejected(
                -913 if self.platform == "zos" else -911, "another job holds a lock, and the wait timed out"
            )
        if "closed cursor" in text:
            return Rejected(-501, "the query's cursor was closed by a COMMIT or ROLLBACK")
        if text == "integer overflow":
            return Rejected(-802, "the result is out of the range of BIGINT")
        if code in (0, sqlite3.SQLITE_ERROR):
            return unsupported(f"this statement ({text})")
        return Rejected(-904, f"{self._path} is damaged or unavailable: {text}")


def _as_delete(reader: SqlReader) -> str:
    reader.expect("TRUNCATE TABLE", "TRUNCATE")
    name = qualified(*reader.qualified())
    while reader.take("DROP STORAGE", "REUSE STORAGE", "IGNORE DELETE TRIGGERS", "IMMEDIATE"):
        pass
    reader.end()
    return f"DELETE FROM {name}"


def _setting(reader: SqlReader) -> str:
    if reader.take("USER", "SESSION_USER", "SYSTEM_USER", "CURRENT_USER"):
        return USER
    return reader.string().rstrip() if reader.next.kind == "STRING" else reader.name()


def _bound(value: object) -> object:
    if (
        value is None
        or isinstance(value, str | bytes | float)
        or (isinstance(value, int) and -(2**63) <= value < 2**63)
    ):
        return value
    return str(value)


def _too_fine(item: Expr) -> bool:
    """Db2's Python driver gives a timestamp to the microsecond."""
    return item.type.name == "TIMESTAMP" and item.type.length > 6


def _described(query: _Translation) -> list[tuple[str, DataType | None]]:
    return [(i.name or str(n), None if i.type == UNTYPED else i.type) for n, i in enumerate(query.items, 1)]
