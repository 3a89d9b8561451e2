"""A stand-in for Db2's CLI library, under the real ibm_db. It opens no connection and reads no SQL.

It records the text and the values that reach it, and answers from what it was told to expect.
Load it before ibm_db is imported, in a process of its own: cli_stand_in.c takes the library's place for good.
"""

import ctypes
import os
import struct
import traceback
from dataclasses import dataclass, field
from typing import NamedTuple

SUCCESS, WITH_INFO, ERROR, NEED_DATA, NO_DATA = 0, 1, -1, 99, 100
NULL_DATA, DATA_AT_EXEC, NUL_TERMINATED = -1, -2, -3
C_CHAR, C_WCHAR, C_LONG, C_DOUBLE, C_BINARY = 1, -8, 4, 8, -2
SQL_TYPES = {
    "CHAR": 1,
    "VARCHAR": 12,
    "GRAPHIC": -95,
    "VARGRAPHIC": -96,
    "CLOB": -99,
    "DBCLOB": -350,
    "XML": -370,
    "BINARY": -2,
    "VARBINARY": -3,
    "BLOB": -98,
    "DATE": 91,
    "TIME": 92,
    "TIMESTAMP": 93,
    "SMALLINT": 5,
    "INTEGER": 4,
    "BIGINT": -5,
    "DECIMAL": 3,
    "REAL": 7,
    "DOUBLE": 8,
    "DECFLOAT": -360,
}
_LAYOUTS = {"SMALLINT": "h", "INTEGER": "i", "REAL": "f", "DOUBLE": "d", "DATE": "hHH", "TIME": "HHH"}
_LAYOUTS["TIMESTAMP"] = "hHHHHHI"
_LOBS = ("CLOB", "DBCLOB", "BLOB", "XML")
_INFO = {17: b"DB2", 18: b"13.01.0005"}  # DBMS_NAME and DBMS_VER
_DISPLAY_SIZE = 6


class Field(NamedTuple):
    type: str
    size: int
    scale: int = 0


class Failure(NamedTuple):
    sqlcode: int
    sqlstate: str
    text: bytes


class Answer(NamedTuple):
    columns: tuple = ()
    rows: tuple = ()  # a date or time is a tuple of its parts
    markers: tuple = ()


class Buffer(NamedTuple):
    c_type: int
    address: int
    size: int
    indicator: int  # an address


@dataclass
class Statement:
    sql: str = ""
    row: int = -1
    columns: dict = field(default_factory=dict)
    markers: dict = field(default_factory=dict)
    values: dict = field(default_factory=dict)
    awaited: list = field(default_factory=list)  # the markers whose values come by SQLPutData
    unread: dict = field(default_factory=dict)  # the rest of each LOB


def _int(argument):
    return ctypes.c_int(argument).value


def _short(argument):
    return ctypes.c_short(argument).value


def _put(address, layout, value):
    if address:
        ctypes.memmove(address, struct.pack(layout, value), struct.calcsize(layout))


def _wide(address, length):
    if _int(length) != NUL_TERMINATED:
        return ctypes.string_at(address, 2 * _int(length)).decode("utf-16-le", "replace")
    units = ctypes.cast(address, ctypes.POINTER(ctypes.c_ushort))
    return _wide(address, next(n for n in range(2**22) if not units[n]))


def _decoded(c_type, data):
    return data if c_type == C_BINARY else data.decode("utf-16-le" if c_type == C_WCHAR else "utf-8", "replace")


def _encoded(column, c_type, value):
    if column.type in _LAYOUTS:
        return struct.pack(_LAYOUTS[column.type], *(value if isinstance(value, tuple) else [value]))
    return value if isinstance(value, bytes) else str(value).encode("utf-16-le" if c_type == C_WCHAR else "ascii")


class Cli:
    def __init__(self, library):
        self.answers = {}  # by statement
        self.failures = {}  # by statement, or "FETCH " and the statement, or "COMMIT"; each happens once
        self.prepared, self.executed = [], []
        self.open_statements, self._handles, self._failure = {}, 0, None
        self._handler = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_char_p, ctypes.POINTER(ctypes.c_long))(self._dispatch)
        slot = ctypes.c_void_p.in_dll(ctypes.CDLL(library, os.RTLD_GLOBAL), "handler")
        slot.value = ctypes.cast(self._handler, ctypes.c_void_p).value

    def _dispatch(self, name, arguments):
        """A call that has no method succeeds and does nothing."""
        method = getattr(self, name.decode(), None)
        try:
            return (method and method(*arguments[: method.__code__.co_argcount - 1])) or SUCCESS
        except Exception:
            traceback.print_exc()
            os._exit(3)

    def _statement(self, handle):
        return self.open_statements[_int(handle)]

    def _answer(self, handle):
        return self.answers.get(self._statement(handle).sql, Answer())

    def _outcome(self, what):
        self._failure = self.failures.pop(what, None)
        return ERROR if self._failure else SUCCESS

    # Handles and the connection

    def SQLAllocHandle(self, kind, parent, handle):
        self._handles += 1
        _put(handle, "i", self._handles)
        if _short(kind) == 3:
            self.open_statements[self._handles] = Statement()

    def SQLFreeHandle(self, kind, handle):
        self.open_statements.pop(_int(handle), None)

    def SQLGetInfo(self, handle, what, buffer, size):
        data = _INFO.get(_short(what), b"") + bytes(4)
        ctypes.memmove(buffer, data, min(len(data), _short(size)))

    def SQLEndTran(self, kind, handle, how):
        return self._outcome("ROLLBACK" if _short(how) else "COMMIT")

    def SQLDriverConnectW(self):
        return self._outcome("CONNECT")

    SQLConnectW = SQLDriverConnectW

    def SQLGetDiagRec(self, kind, handle, number, state, code, text):
        if not self._failure or _short(number) != 1:
            return NO_DATA
        ctypes.memmove(state, self._failure.sqlstate.encode() + b"\0", 6)
        _put(code, "i", self._failure.sqlcode)
        ctypes.memmove(text, self._failure.text + b"\0", len(self._failure.text) + 1)
        return SUCCESS

    # Statements and their values

    def SQLPrepareW(self, handle, text, length):
        self._statement(handle).sql = _wide(text, length).rstrip(" ")
        self.prepared.append(self._statement(handle).sql)

    def SQLExecDirectW(self, handle, text, length):
        self._statement(handle).sql = _wide(text, length).rstrip(" ")
        return self.SQLExecute(handle)

    def SQLNumParams(self, handle, count):
        _put(count, "h", len(self._answer(handle).markers))

    def SQLDescribeParam(self, handle, number, sql_type, size, scale, nullable):
        marker = self._answer(handle).markers[_short(number) - 1]
        _put(sql_type, "h", SQL_TYPES[marker.type])
        _put(size, "i", marker.size)
        _put(scale, "h", marker.scale)
        _put(nullable, "h", 1)

    def SQLBindParameter(self, handle, number, direction, c_type, sql_type, digits, scale, address, size, indicator):
        if _short(sql_type) not in SQL_TYPES.values():
            raise ValueError(f"bound as the SQL type {_short(sql_type)}")
        self._statement(handle).markers[_short(number)] = Buffer(_short(c_type), address, _int(size), indicator)

    def SQLExecute(self, handle):
        statement = self._statement(handle)
        statement.values, statement.row = {}, -1
        for number, buffer in statement.markers.items():
            length = ctypes.c_int.from_address(buffer.indicator).value if buffer.indicator else NUL_TERMINATED
            if length == DATA_AT_EXEC:
                statement.awaited.append(number)
            else:
                statement.values[number] = self._value(buffer, length)
        return NEED_DATA if statement.awaited else self._run(statement)

    def _value(self, buffer, length):
        if length == NULL_DATA:
            return None
        if buffer.c_type in (C_LONG, C_DOUBLE):
            return (ctypes.c_int if buffer.c_type == C_LONG else ctypes.c_double).from_address(buffer.address).value
        return _decoded(buffer.c_type, ctypes.string_at(buffer.address, -1 if length == NUL_TERMINATED else length))

    def SQLParamData(self, handle, token):
        statement = self._statement(handle)
        if not statement.awaited:
            return self._run(statement)
        _put(token, "P", statement.markers[statement.awaited[0]].address)
        return NEED_DATA

    def SQLPutData(self, handle, address, length):
        statement = self._statement(handle)
        number = statement.awaited.pop(0)
        statement.values[number] = self._value(statement.markers[number]._replace(address=address), _int(length))

    def _run(self, statement):
        self.executed.append((statement.sql, tuple(value for _, value in sorted(statement.values.items()))))
        return self._outcome(statement.sql)

    def SQLRowCount(self, handle, count):
        _put(count, "i", 1)

    # Results

    def SQLNumResultCols(self, handle, count):
        _put(count, "h", len(self._answer(handle).columns))

    def SQLDescribeCol(self, handle, number, name, room, name_length, sql_type, size, scale, nullable):
        column, label = self._answer(handle).columns[_short(number) - 1], b"C%d" % _short(number)
        ctypes.memmove(name, label + b"\0", len(label) + 1)
        _put(name_length, "h", len(label))
        _put(sql_type, "h", SQL_TYPES[column.type])
        _put(size, "i", column.size)
        _put(scale, "h", column.scale)
        _put(nullable, "h", 1)

    def SQLColAttributes(self, handle, number, what, text, room, length, value):
        column = self._answer(handle).columns[_short(number) - 1]
        is_doubled = _short(what) == _DISPLAY_SIZE and column.type.endswith(("BINARY", "GRAPHIC"))
        _put(value, "i", 2 * column.size if is_doubled else column.size)

    SQLColAttribute = SQLColAttributes

    def SQLBindCol(self, handle, number, c_type, address, size, indicator):
        self._statement(handle).columns[_short(number)] = Buffer(_short(c_type), address, _int(size), indicator)

    def SQLFetch(self, handle):
        statement, answer = self._statement(handle), self._answer(handle)
        if self._outcome(f"FETCH {statement.sql}"):
            return ERROR
        statement.row, statement.unread = statement.row + 1, {}
        if statement.row >= len(answer.rows):
            return NO_DATA
        for number, buffer in statement.columns.items():
            column, value = answer.columns[number - 1], answer.rows[statement.row][number - 1]
            if column.type in _LOBS:
                continue
            data = b"" if value is None else _encoded(column, buffer.c_type, value)
            ending = b"" if column.type in _LAYOUTS else {C_CHAR: b"\0", C_WCHAR: b"\0\0"}.get(buffer.c_type, b"")
            if len(data + ending) > buffer.size:
                self._failure = Failure(-99999, "22003", b"[IBM][CLI Driver] CLI0111E  Numeric value out of range.")
                return ERROR
            ctypes.memmove(buffer.address, data + ending, len(data + ending))
            _put(buffer.indicator, "i", NULL_DATA if value is None else len(data))
        return SUCCESS

    def SQLGetData(self, handle, number, c_type, address, size, indicator):
        statement, answer, at = self._statement(handle), self._answer(handle), _short(number) - 1
        value = answer.rows[statement.row][at]
        if value is None:
            return _put(indicator, "i", NULL_DATA)
        data = statement.unread.get(at, _encoded(answer.columns[at], _short(c_type), value))
        ending = b"" if _short(c_type) == C_BINARY else b"\0\0"
        room = _int(size) - len(ending)
        ctypes.memmove(address, data[:room] + ending, len(data[:room] + ending))
        _put(indicator, "i", len(data))
        statement.unread[at] = data[room:]
        return WITH_INFO if data[room:] else SUCCESS
