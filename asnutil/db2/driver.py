"""Calls of ibm_db, with its faults worked around and its failures made into SqlError."""

import re
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from decimal import Decimal
from typing import Any

from asnutil.db2.database import SqlError
from asnutil.db2.model import DataType

DRIVER_ERROR = -99999
_ASTRAL = re.compile("[\U00010000-\U0010ffff]")
_BINDS_ASTRAL_WHOLE = (3, 3)
_NEWEST_THAT_LEAKS = (3, 4)  # of those that were measured
_INTEGER = range(-(2**31), 2**31)
_DECORATION = re.compile(r"^(.*?: )?([\[{][^\]}]*[\]}])+|^[\w ]+ [Ff]ail(ed|ure): |(\s*SQL(STATE|CODE)=\S+)+\s*$")
_SQLCODE = re.compile(r"SQLCODE *= *(-[0-9]+)")
_SQLSTATE = re.compile(r"SQLSTATE *= *(\w{5})")

# From what the driver fetches to what a Row holds, by field_type.
CONVERTERS: dict[str, Callable[[Any], Any]] = {
    "decimal": lambda value: format(Decimal(value.replace(",", ".")), "f"),
    "real": lambda value: value.replace(",", ".") if isinstance(value, str) else value,  # DECFLOAT comes as text
    "date": lambda value: value.isoformat(),
    "time": lambda value: value.isoformat("seconds").replace(":", "."),
    "timestamp": lambda value: value.isoformat("-", "microseconds").replace(":", "."),
    "boolean": int,
    "blob": bytes,
}

_busy_threads: set[int] = set()


def padded(text: str) -> str:
    """The driver sizes its UTF-16 copy by characters, so each one above U+FFFF pushes one off the end."""
    return text if text.isascii() else text + " " * len(_ASTRAL.findall(text))


class Driver:
    """For one connection. `api` is the module, whose functions go through `call` or `must`."""

    def __init__(self, name: str, api: Any, secrets: Sequence[str]) -> None:
        self.api, self._name = api, name
        self._secrets = sorted(filter(str.strip, secrets), key=len, reverse=True)
        version = tuple(map(int, re.findall("[0-9]+", api.__version__)))
        self._cuts_values = version < _BINDS_ASTRAL_WHOLE
        self._leaks_bytes = version[:2] <= _NEWEST_THAT_LEAKS
        self._thread: int | None = None
        self._worker: Any = None

    def take_thread(self) -> None:
        """ibm_db's notes allow a z/OS thread one connection, so a further one works in a thread of its own."""
        if threading.get_ident() in _busy_threads:
            from concurrent.futures import ThreadPoolExecutor

            self._worker = ThreadPoolExecutor(1)
        else:
            self._thread = threading.get_ident()
            _busy_threads.add(self._thread)

    def release_thread(self) -> None:
        if self._worker:
            self._worker.shutdown()
        if self._thread:
            _busy_threads.discard(self._thread)
        self._worker = self._thread = None

    def bindable(self, value: object) -> object:
        """In a form that the driver passes on exactly."""
        if isinstance(value, str):
            return padded(value) if self._cuts_values else value
        if isinstance(value, int) and value not in _INTEGER:  # it would keep the low 32 bits, even for BIGINT on z/OS
            return str(value)
        if isinstance(value, Decimal):
            return format(value, "f")
        return value

    def execute(self, statement: Any, values: tuple[object, ...]) -> Any:
        """ibm_db copies a binary value, and never releases its buffer. A load would keep all its BLOBs in memory."""
        if not self._leaks_bytes or bytes not in map(type, values):
            return self.api.execute(statement, values)
        import ctypes

        # Copies that no other thread knows, so that only the driver changes their counts. Python shares single bytes.
        binary = [n for n, value in enumerate(values) if isinstance(value, bytes) and len(value) > 1]
        own = tuple(bytes(memoryview(value)) if isinstance(value, bytes) else value for value in values)
        counts = {n: sys.getrefcount(own[n]) for n in binary}
        result = self.api.execute(statement, own)
        for n in binary:
            if sys.getrefcount(own[n]) == counts[n] + 1:
                ctypes.pythonapi.Py_DecRef(ctypes.py_object(own[n]))
        return result

    def must(self, function: Callable[..., Any], *args: object) -> Any:
        """For the calls that can also fail by giving False, as a commit does."""
        result = self.call(function, *args)
        if result is False:
            raise self._failure(function, "")
        return result

    def call(self, function: Callable[..., Any], *args: object) -> Any:
        try:
            return self._worker.submit(function, *args).result() if self._worker else function(*args)
        except SystemError as error:  # the driver gave a result as well as an exception, or neither
            raise self._failure(function, _text_of(error.__cause__)) from None
        except Exception as error:  # it has no class of its own
            text = _text_of(error)
            if isinstance(error, UnicodeError) and not _SQLCODE.search(text):
                raise self.error("the driver's text could not be converted; on z/OS, check the DSNAOINI file") from None
            raise self._failure(function, text) from None

    def error(self, text: str, sqlcode: int = DRIVER_ERROR, sqlstate: str = "") -> SqlError:
        for secret in self._secrets:
            text = re.sub(re.escape(secret), "***", text, flags=re.I)
        return SqlError(self._name, sqlcode, sqlstate or "HY000", " ".join(text.split()) or "the driver gave no reason")

    def _failure(self, function: Callable[..., Any], text: str) -> SqlError:
        """On z/OS the text may be empty, and may lack the SQLSTATE."""
        api = self.api
        of_connection = function in (api.connect, api.commit, api.rollback, api.close)
        state = _asked(api.conn_error if of_connection else api.stmt_error)
        if state and not text.strip():
            text = _asked(api.conn_errormsg if of_connection else api.stmt_errormsg)
            if not _SQLCODE.search(text) and hasattr(api, "get_sqlcode"):  # new in 3.2.4
                text += " " + _asked(api.get_sqlcode)
        codes, states = _SQLCODE.findall(text), _SQLSTATE.findall(text)
        sqlcode = int(codes[-1]) if codes else DRIVER_ERROR
        return self.error(_DECORATION.sub("", text), sqlcode, states[-1] if states else state)


def _asked(question: Callable[[], str]) -> str:
    """What the driver remembers of its last error."""
    with suppress(Exception):
        try:
            return question().strip()
        except UnicodeDecodeError as error:
            return _text_of(error)
    return ""


def _text_of(error: BaseException | None) -> str:
    """A message that is not UTF-8 is still in the exception. The driver adds the SQLCODE to it in ASCII."""
    if not isinstance(error, UnicodeDecodeError):
        return str(error or "")
    said, mark, code = bytes(error.object).partition(b" SQLCODE=")
    prefix = re.match(rb"([A-Za-z ]+: )?", said)  # the driver's own, such as "Fetch Failure: "
    said = said[prefix.end() :] if prefix else said
    is_ebcdic = 2 * sum(byte > 0x7F for byte in said) > len(said)
    return said.decode("cp037" if is_ebcdic else "latin-1") + (mark + code).decode("latin-1")


def described(kind: str, size: int, scale: int, display_size: int) -> DataType | None:
    """The type of a field, from what the driver tells of it."""
    if kind == "string":  # bytes and graphic strings take two places each to display, and cannot be told apart
        return DataType("VARCHAR", size) if display_size <= size else None
    if kind == "int":
        return DataType("SMALLINT" if size <= 5 else "INTEGER")
    if kind == "real":
        return _floating(size)
    if kind == "decimal":
        return DataType("DECIMAL", size, scale)
    if kind == "timestamp":
        return DataType("TIMESTAMP", scale)
    if kind in ("clob", "dbclob", "blob"):
        return DataType(kind.upper(), size)
    return DataType(kind.upper()) if kind in ("bigint", "date", "time", "xml", "boolean") else None


def _floating(digits: int) -> DataType:
    if digits in (16, 34):
        return DataType("DECFLOAT", digits)
    return DataType("REAL" if digits == 7 else "DOUBLE")
