"""A connection to a real Db2, through ibm_db."""

import re
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from importlib import import_module
from itertools import count
from typing import Any, TypeVar

from asnutil.db2.database import LOCKED, Result, Row, SqlError
from asnutil.db2.dialect import dialect
from asnutil.db2.driver import CONVERTERS, DRIVER_ERROR, Driver, described, padded
from asnutil.db2.model import DataType, Platform
from asnutil.messages import db2 as msg

T = TypeVar("T")

RETRY_WAITS = (0.5, 2.0)  # seconds before the second and the third attempt
_ROLLED_BACK = -911
_MOST_PREPARED = 32
_ATTRIBUTE = re.compile(r"\s*([^=;]*?)\s*=\s*(\{.*?\}(?=\s*(?:;|$))|[^;]*)|[^;]+", re.S)
_SECRET = re.compile("PWD|PASSWORD|APIKEY|TOKEN", re.I)
_START = r"(?:\s|--.*+|/\*(?s:.*?)\*/)*+"
# These ask whether an engine is running, and their timeout is the answer.
_PROBE = re.compile(rf"{_START}LOCK\b", re.I)
_READS = re.compile(rf"{_START}(\(|(SELECT|WITH|VALUES|SET)\b)", re.I)
_HOLDS = re.compile(r"\b((FINAL|NEW|OLD)\s+TABLE|WITH\s+R[RS]|FOR\s+UPDATE)\b", re.I)


def connect(
    name: str, setting: str | None, login: tuple[str, str] | None = None, subsystem: str = "", location: str = ""
) -> "Connection":
    """With the connection string of a setting, or else to the local subsystem or catalogued alias of that name.

    On z/OS, `subsystem` is the one to attach to, if it is not that of the first connection.
    """
    try:
        source = _data_source(name, setting, subsystem, location)
        api = import_module("ibm_db")
    except ValueError as error:
        raise msg.CANNOT_CONNECT.error(db=name, reason=error) from None
    except ImportError as error:
        raise msg.NO_DRIVER.error(db=name, reason=error) from None
    user, password = login or ("", "")
    db = Connection(name, Driver(name, api, [*_secrets(source), password]))
    try:
        db.open(_with_login(source, user, password) if login else source, user, password)
    except SqlError as error:
        db.close()
        code = f" (SQLCODE {error.sqlcode})" if error.sqlcode != DRIVER_ERROR else ""
        raise msg.CANNOT_CONNECT.error(db=name, reason=error.text.rstrip(".") + code) from None
    return db


def _data_source(name: str, setting: str | None, subsystem: str, location: str) -> str:
    """What the driver is to connect to. Nothing means the attached subsystem."""
    if setting is not None and not re.fullmatch(r"\s*(\w+\s*=.*|[\w@#$]+\s*)", setting, re.S):
        raise ValueError(f"ASNUTIL_DB_{name} is neither a connection string, KEYWORD=value;..., nor an alias")
    if sys.platform == "zos":
        from asnutil.db2.attach import attach, may_be_subsystem

        is_local = setting is None and may_be_subsystem(name)
        attached = attach(subsystem or (name if is_local else None))
        if is_local and name == attached:
            return ""
        name = location or name  # z/OS knows another server by its location alone
    return (setting or name).strip()


def _secrets(source: str) -> Iterator[str]:
    for attribute in _ATTRIBUTE.finditer(source if "=" in source else ""):
        keyword, value = attribute.groups()
        if not keyword:  # the rest of a password that holds a semicolon
            yield attribute[0]
        elif _SECRET.search(keyword):
            yield value.strip("{} ")


def _with_login(source: str, user: str, password: str) -> str:
    """The driver ignores its user and password arguments beside a connection string."""
    if "=" not in source:
        return source
    kept = [each[0] for each in _ATTRIBUTE.finditer(source) if each[1] and each[1].upper() not in ("UID", "PWD")]
    return ";".join([*kept, f"UID={_braced(user)}", f"PWD={_braced(password)}", ""])


def _braced(value: str) -> str:
    return f"{{{value}}}" if ";" in value else value


class Connection:
    platform: Platform
    server: str
    version: tuple[int, int]

    def __init__(self, name: str, driver: Driver) -> None:
        self.name, self._driver, self._api = name, driver, driver.api
        self._handle: Any = None
        self._cursors: dict[int, Any] = {}
        self._numbers = count()
        self._prepared: dict[str, Any] = {}  # this unit of work's changes with parameter markers, the oldest first
        self._has_work = False  # the unit of work has changes or locks

    def open(self, source: str, user: str, password: str) -> None:
        api = self._api
        if sys.platform == "zos":
            self._driver.take_thread()
        options = {api.SQL_ATTR_AUTOCOMMIT: api.SQL_AUTOCOMMIT_OFF, api.ATTR_CASE: api.CASE_NATURAL}
        self._handle = self._must(api.connect, source, user, password, options)
        info = self._must(api.server_info, self._handle)
        if not info.DBMS_NAME.startswith(("DB2", "DSN")):
            raise self._driver.error(f"it is {info.DBMS_NAME}, and not Db2 for z/OS or LUW")
        self.platform = "luw" if info.DBMS_NAME.startswith("DB2/") else "zos"
        version, release, *_ = [*map(int, re.findall("[0-9]+", info.DBMS_VER)), 0, 0]
        self.version = version, release
        for statement in dialect(self.platform).SESSION:
            self.execute(statement)
        [self.server] = self._values("CURRENT SERVER")
        if not source:
            self._check_subsystem()
        self.commit()

    def _check_subsystem(self) -> None:
        """The driver may have taken a DSNAOINI DD. A member of a group is also reached by the group's attach name."""
        subsystem, group = self._values(
            "GETVARIABLE('SYSIBM.SSID', '')", "GETVARIABLE('SYSIBM.DATA_SHARING_GROUP_NAME', '')"
        )
        if subsystem != self.name and not group:
            raise self._driver.error(f"the driver attached to {subsystem}; remove the job's DSNAOINI DD statement")

    def _values(self, *expressions: str) -> list[str]:
        [row] = self.execute(f"SELECT {', '.join(expressions)} FROM SYSIBM.SYSDUMMY1").rows
        return [(value or "").strip() for value in row]

    def execute(self, sql: str, values: Sequence[object] = ()) -> Result:
        result = self._retried(lambda: self._attempt(sql, values), () if _PROBE.match(sql) else RETRY_WAITS)
        self._has_work |= not _READS.match(sql) or bool(_HOLDS.search(sql))
        return result

    def _retried(self, attempt: Callable[[], T], waits: Sequence[float]) -> T:
        for wait in waits:
            # -913 undoes only its statement. -911 undoes the unit, so that the caller must hear of anything lost.
            nothing_to_lose = not self._has_work and not self._cursors
            try:
                return attempt()
            except SqlError as error:
                if error.sqlcode not in LOCKED or (error.sqlcode == _ROLLED_BACK and not nothing_to_lose):
                    raise
            time.sleep(wait)
        return attempt()

    def _attempt(self, sql: str, values: Sequence[object]) -> Result:
        api, number = self._api, next(self._numbers)
        statement = self._cursors[number] = self._statement(sql, bool(values))
        try:
            if values:
                self._must(self._driver.execute, statement, tuple(map(self._driver.bindable, values)))
            fields = range(self._must(api.num_fields, statement))
            if not fields:
                affected = self._must(api.num_rows, statement)
                if values:
                    self._keep(sql, self._cursors.pop(number))
                self._free(number)
                return Result((), (), max(affected, 0))
            names = self._names(statement, fields)
            kinds = [self._must(api.field_type, statement, n) for n in fields]
            first = self._call(api.fetch_tuple, statement)  # a query meets most locks and errors only here
        except SqlError:
            self._free(number)  # never kept: after a failure, the driver would bind the next values as wrong types
            raise
        if not first:
            self._free(number)
            return Result(names, ())
        return Result(names, self._rows(number, first, kinds))

    def _statement(self, sql: str, has_values: bool) -> Any:
        """One with values is only prepared. Any other has run."""
        if has_values and sql in self._prepared:
            return self._prepared.pop(sql)
        return self._must(self._api.prepare if has_values else self._api.exec_immediate, self._connected(), padded(sql))

    def _keep(self, sql: str, statement: Any) -> None:
        self._prepared[sql] = statement
        if len(self._prepared) > _MOST_PREPARED:
            self._discard(self._prepared.pop(next(iter(self._prepared))))

    def _names(self, statement: Any, fields: range) -> tuple[str, ...]:
        return tuple(self._call(self._api.field_name, statement, n) or str(n + 1) for n in fields)

    def _rows(self, number: int, row: Any, kinds: list[str]) -> Iterator[Row]:
        """By fetch_tuple: the driver's calls for many rows pass over one that fails."""
        converters = [(n, CONVERTERS[kind]) for n, kind in enumerate(kinds) if kind in CONVERTERS]
        try:
            while row:
                values = list(row)
                for n, convert in converters:
                    if values[n] is not None:
                        values[n] = convert(values[n])
                yield tuple(values)
                if number not in self._cursors:
                    raise SqlError(self.name, -501, "24501", "the query's cursor was closed by a COMMIT or ROLLBACK")
                row = self._call(self._api.fetch_tuple, self._cursors[number])
        finally:
            self._free(number)

    def describe(self, sql: str) -> list[tuple[str, DataType | None]]:
        return self._retried(lambda: self._describe(sql), RETRY_WAITS)

    def _describe(self, sql: str) -> list[tuple[str, DataType | None]]:
        api, number = self._api, next(self._numbers)
        statement = self._cursors[number] = self._must(api.prepare, self._connected(), padded(sql))
        try:
            fields = range(self._must(api.num_fields, statement))
            questions = (api.field_type, api.field_precision, api.field_scale, api.field_display_size)
            types = [described(*(self._call(ask, statement, n) for ask in questions)) for n in fields]
            return list(zip(self._names(statement, fields), types, strict=True))
        finally:
            self._free(number)

    def commit(self) -> None:
        self._end(self._api.commit)

    def rollback(self) -> None:
        self._end(self._api.rollback)

    def close(self) -> None:
        if self._handle:
            with suppress(SqlError):  # the connection may be gone, and Db2 has then rolled back
                self.rollback()
            with suppress(SqlError):
                self._call(self._api.close, self._handle)
            self._handle = None
        self._driver.release_thread()

    def _end(self, how: Callable[[Any], Any]) -> None:
        self._free_all()  # the driver's cursors are held, and would stop an ALTER with -910
        self._must(how, self._connected())
        self._has_work = False

    def _free_all(self) -> None:
        for statements in (self._cursors, self._prepared):
            while statements:
                self._discard(statements.popitem()[1])

    def _free(self, number: int) -> None:
        if number in self._cursors:
            self._discard(self._cursors.pop(number))

    def _discard(self, statement: Any) -> None:
        with suppress(SqlError):
            self._driver.call(self._api.free_stmt, statement)

    def _connected(self) -> Any:
        if not self._handle:
            raise SqlError(self.name, -900, "08003", "the connection is closed")
        return self._handle

    def _must(self, function: Callable[..., Any], *args: object) -> Any:
        return self._call(function, *args, may_be_false=False)

    def _call(self, function: Callable[..., Any], *args: object, may_be_false: bool = True) -> Any:
        try:
            return self._driver.call(function, *args) if may_be_false else self._driver.must(function, *args)
        except SqlError as error:
            if error.sqlcode == _ROLLED_BACK:
                self._free_all()
                self._has_work = False
            raise
