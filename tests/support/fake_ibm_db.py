"""A stand-in for the ibm_db module, over the subsystems of a sandbox. It has the driver's names, types and texts.

fake = fake_ibm_db.install(monkeypatch, box)
fake.hold_lock("ASN.IBMQREP_CAPENQ")
fake.fail("SYSCOLUMNS", -911, times=1)
fake.real.run("ASNCATM", "CHECK QCAP DB=DB2A")    # no sandbox: through db2/connection.py
fake.sent                                         # each statement, COMMIT and ROLLBACK
"""

import re
import sys
import threading
from dataclasses import dataclass
from datetime import date, datetime, time
from types import ModuleType, SimpleNamespace

from asnutil.db2 import connection
from asnutil.db2.database import SqlError
from asnutil.messages import AsnError
from asnutil.sandbox import database
from asnutil.sandbox.errors import STATES
from asnutil.sandbox.sql.values import is_binary
from asnutil.site import Site
from tests.support.rehearsal import Rehearsal

CONSTANTS = {"SQL_ATTR_AUTOCOMMIT": 102, "SQL_AUTOCOMMIT_OFF": 0, "ATTR_CASE": 3271982, "CASE_NATURAL": 0}
_STATES = {**STATES, -551: "42501", -30081: "08001"}
_KINDS = {
    **dict.fromkeys(("SMALLINT", "INTEGER"), "int"),
    **dict.fromkeys(("REAL", "DOUBLE", "DECFLOAT"), "real"),
    **{name: name.lower() for name in ("BIGINT", "DECIMAL", "DATE", "TIME", "TIMESTAMP", "CLOB", "DBCLOB", "BLOB")},
}
_PRECISIONS = {"SMALLINT": 5, "INTEGER": 10, "BIGINT": 19, "REAL": 7, "DOUBLE": 15, "DATE": 10, "TIME": 8}
_VALUES = {
    "date": date.fromisoformat,
    "time": lambda text: time.fromisoformat(text.replace(".", ":")),
    "timestamp": lambda text: datetime.strptime(text, "%Y-%m-%d-%H.%M.%S.%f"),
}


def install(monkeypatch, box, version="3.2.9"):
    fake = Fake(box, version)
    monkeypatch.setitem(sys.modules, "ibm_db", fake.module)
    monkeypatch.setattr(connection, "RETRY_WAITS", (0,) * len(connection.RETRY_WAITS))
    return fake


@dataclass
class _Fault:
    pattern: str
    sqlcode: int
    times: float
    skip: int
    row: int | None
    text: str | None


class Fake:
    def __init__(self, box, version="3.2.9"):
        self.prepared, self.threads = [], []  # each text that was prepared; the thread of each connection
        self.sandbox = str(box.path)
        self.sent, self.connections, self.faults, self.open_cursors = [], [], [], []
        self.decimal_point = "."
        self.local = None  # the subsystem that an empty name attaches to
        self.real = Rehearsal(box.path)
        self.real.settings = {}
        self.real.site = Site(self.real.settings)
        self.module = ModuleType("ibm_db")
        self.module.__version__ = version
        calls = _Calls(self)
        vars(self.module).update(CONSTANTS, **{n: getattr(calls, n) for n in vars(_Calls) if not n.startswith("_")})

    def fail(self, pattern, sqlcode, times=float("inf"), skip=0, row=None, text=None):
        """Statements that match fail, after `skip` of them; COMMIT is one. A query fails at the fetch of `row`."""
        self.faults.append(_Fault(pattern, sqlcode, times, skip, row, text))

    def hold_lock(self, table, sqlcode=-911):
        """As a running engine holds its ENQ table: only WITH UR gets at it."""
        self.fail(rf"(?s)^(?!.*WITH UR\s*$).*\b(TABLE|FROM|INTO|UPDATE)\s+{re.escape(table)}\b", sqlcode)


def _cut(text):
    """The driver copies as many UTF-16 units as the text has characters."""
    return text.encode("utf-16-le")[: 2 * len(text)].decode("utf-16-le", "replace")


class _Calls:
    def __init__(self, fake):
        self._fake = fake
        self._last = {"conn": ("", ""), "stmt": ("", "")}
        self._sqlcode = ""

    def _error(self, db, sqlcode, sqlstate, said, prefix="", of="stmt", text=None):
        if db and sqlcode == -911:
            db.rollback()
        if db and db.platform == "zos":  # cut at its first line, before the SQLSTATE
            whole = f"{{DB2 FOR OS/390}}{{ODBC DRIVER}}{{DSN12015}}  DSNT408I SQLCODE = {sqlcode}, ERROR:  {said}"
        else:
            whole = (
                f"[IBM][CLI Driver]{'[DB2/LINUXX8664]' if db else ''} SQL{-sqlcode:04}N  {said}  SQLSTATE={sqlstate}"
            )
        self._last[of] = sqlstate, f"{whole} SQLCODE={sqlcode}"
        self._sqlcode = f"SQLCODE={sqlcode}"
        if isinstance(text, bytes):  # Db2's own words, in a code page that the driver cannot decode
            self._last[of] = sqlstate, text + f" {self._sqlcode}".encode()
            return Exception()
        return Exception(prefix + self._last[of][1] if text is None else text)

    def _fault(self, sql, row):
        for fault in self._fake.faults:
            if fault.row == row and fault.times and re.search(fault.pattern, sql):
                fault.skip -= 1
                if fault.skip < 0:
                    fault.times -= 1
                    return fault
        return None

    def _do(self, db, sql, action, prefix="", row=None, of="stmt"):
        if fault := self._fault(sql, row):
            raise self._error(
                db, fault.sqlcode, _STATES.get(fault.sqlcode, "58004"), "A fault.", prefix, of, fault.text
            )
        try:
            return action()
        except SqlError as error:
            raise self._error(db, error.sqlcode, error.sqlstate, error.text, prefix, of) from None

    def connect(self, source, user, password, options=None, /):
        self._fake.connections.append((source, user, password))
        self._fake.threads.append(threading.get_ident())
        named = re.search(r"(?:DATABASE|DSN)=(\w+)", source, re.I)
        try:
            db = database.connect(self._fake.sandbox, named[1] if named else source or self._fake.local)
        except AsnError:
            raise self._error(None, -1531, "     ", f'No such data source: "{source}".', of="conn") from None
        return SimpleNamespace(db=db, autocommit=(options or {}).get(CONSTANTS["SQL_ATTR_AUTOCOMMIT"], 1))

    def server_info(self, handle):
        name = "DB2" if handle.db.platform == "zos" else "DB2/LINUXX8664"
        return SimpleNamespace(DBMS_NAME=name, DBMS_VER="{:02}.{:02}.0000".format(*handle.db.version))

    def prepare(self, handle, sql):
        self._fake.prepared.append(sql)
        return SimpleNamespace(handle=handle, sql=_cut(sql), result=None, fields=None, fetched=0)

    def exec_immediate(self, handle, sql):
        statement = SimpleNamespace(handle=handle, sql=_cut(sql), result=None, fields=None, fetched=0)
        self._run(statement, (), "")
        return statement

    def execute(self, statement, values=(), /):
        if not isinstance(values, tuple):
            raise Exception("Param is not a tuple")
        self._run(statement, tuple(map(self._bound, values)), "Statement Execute Failed: ")
        return True

    def _bound(self, value):
        if isinstance(value, str) and self._fake.module.__version__ < "3.3":
            return _cut(value)
        return (value + 2**31) % 2**32 - 2**31 if isinstance(value, int) else value

    def _run(self, statement, values, prefix):
        db = statement.handle.db
        self._fake.sent.append(statement.sql)
        self._last["stmt"] = ("", "")
        sql = statement.sql.replace("GETVARIABLE('SYSIBM.SSID', '')", f"'{db.name}'")
        sql = sql.replace("GETVARIABLE('SYSIBM.DATA_SHARING_GROUP_NAME', '')", "' '")
        statement.result = self._do(db, sql, lambda: db.execute(sql, values), prefix)
        statement.rows = iter(statement.result.rows)
        statement.fields = db.describe(sql) if statement.result.columns else []
        if statement.fields:
            self._fake.open_cursors.append(id(statement))
        elif statement.handle.autocommit:
            db.commit()

    def num_fields(self, statement):
        if statement.fields is None:  # the driver prepares only now
            db = statement.handle.db
            statement.fields = self._do(
                db, statement.sql, lambda: db.describe(statement.sql), "SQLNumResultCols failed: "
            )
        return len(statement.fields)

    def num_rows(self, statement):
        return statement.result.affected if re.match(r"\s*(INSERT|UPDATE|DELETE)", statement.sql, re.I) else -1

    def field_name(self, statement, n):
        name = statement.fields[n][0]
        return "" if name == str(n + 1) and statement.handle.db.platform == "zos" else name

    def field_type(self, statement, n):
        type = statement.fields[n][1]
        return _KINDS.get(type and type.name, "string")

    def field_precision(self, statement, n):
        type = statement.fields[n][1]
        return (
            1 if not type else 20 + type.length if type.name == "TIMESTAMP" else _PRECISIONS.get(type.name, type.length)
        )

    def field_scale(self, statement, n):
        type = statement.fields[n][1]
        return 0 if not type else type.length if type.name == "TIMESTAMP" else type.scale

    def field_display_size(self, statement, n):
        type = statement.fields[n][1]
        return self.field_precision(statement, n) * (2 if type and (is_binary(type) or "GRAPHIC" in type.name) else 1)

    def fetch_tuple(self, statement):
        statement.fetched += 1
        db, rows = statement.handle.db, statement.rows
        row = self._do(db, statement.sql, lambda: next(rows, False), "Fetch Failure: ", statement.fetched)
        return row and tuple(self._value(statement, n, value) for n, value in enumerate(row))

    def _value(self, statement, n, value):
        kind, type = self.field_type(statement, n), statement.fields[n][1]
        if type and type.name == "ROWID":  # as for any type that the driver does not know
            return None
        if kind in ("decimal", "real") and isinstance(value, str):
            return value.replace(".", self._fake.decimal_point)
        return _VALUES[kind](value) if kind in _VALUES and value is not None else value

    def free_stmt(self, statement):
        if id(statement) in self._fake.open_cursors:
            self._fake.open_cursors.remove(id(statement))
        statement.rows = statement.result = None
        return True

    def _end(self, handle, word, action):
        self._fake.sent.append(word)
        try:
            self._do(handle.db, word, action, of="conn")
        except Exception as error:
            if not str(error):
                return False
            # The driver sets its exception and yet returns False, which Python reports in this way.
            raise SystemError(f"<built-in function {word.lower()}> returned a result with an exception set") from error
        return True

    def commit(self, handle):
        return self._end(handle, "COMMIT", handle.db.commit)

    def rollback(self, handle):
        return self._end(handle, "ROLLBACK", handle.db.rollback)

    def close(self, handle):
        handle.db.close()
        return True

    def conn_error(self):
        return self._last["conn"][0]

    def conn_errormsg(self):
        return self._message("conn")

    def stmt_error(self):
        return self._last["stmt"][0]

    def stmt_errormsg(self):
        return self._message("stmt")

    def _message(self, of):
        text = self._last[of][1]
        return text.decode() if isinstance(text, bytes) else text

    def get_sqlcode(self):
        return self._sqlcode
