"""Our connection over the real ibm_db over a stand-in CLI library. test_real_driver.py runs it, a process a wheel.

Usage: python -m tests.db2.real_driver_checks LIBRARY
"""

import os
import sys
import tracemalloc
from decimal import Decimal

from asnutil.db2 import connection
from asnutil.db2.database import SqlError, run
from asnutil.db2.model import DataType
from asnutil.messages import AsnError
from tests.support.cli_stand_in import Answer, Cli, Failure, Field

TEXT = "\u0416\xe9'\U0001f600 \0z\U0001f600!"
BYTES = b"\0a\0" + bytes(range(0xF0, 0x100)) + b"\0"
# The field, what Db2 holds, and what a Row must hold.
FETCHED = [
    (Field("SMALLINT", 5), -32768, -32768),
    (Field("INTEGER", 10), -(2**31), -(2**31)),
    (Field("BIGINT", 19), -(2**63), -(2**63)),
    (Field("DECIMAL", 31, 2), "-" + "9" * 29 + ".10", "-" + "9" * 29 + ".10"),
    (Field("DECIMAL", 3, 3), "-,050", "-0.050"),
    (Field("REAL", 7), 0.5, 0.5),
    (Field("DOUBLE", 15), 0.1, 0.1),
    (Field("DECFLOAT", 16), "1,50E+20", "1.50E+20"),
    (Field("CHAR", 4), "U   ", "U   "),
    (Field("VARCHAR", 30), TEXT, TEXT),
    (Field("VARCHAR", 30), "", ""),
    (Field("VARGRAPHIC", 30), TEXT, TEXT),
    (Field("BINARY", 20), BYTES, BYTES),
    (Field("VARBINARY", 30), BYTES, BYTES),
    (Field("DATE", 10), (1, 1, 2), "0001-01-02"),
    (Field("TIME", 8), (23, 59, 58), "23.59.58"),
    (Field("TIMESTAMP", 26, 6), (9999, 12, 31, 1, 2, 3, 4000), "9999-12-31-01.02.03.000004"),
    (Field("CLOB", 2**20), TEXT * 3000, TEXT * 3000),
    (Field("DBCLOB", 2**20), TEXT, TEXT),
    (Field("XML", 0), f"<a>{TEXT}</a>", f"<a>{TEXT}</a>"),
    (Field("BLOB", 2**20), BYTES * 3000, BYTES * 3000),
    (Field("BLOB", 2**20), b"", b""),
]
# The marker, what we pass, and what the library must get.
BOUND = [
    (Field("SMALLINT", 5), -32768, -32768),
    (Field("INTEGER", 10), 2**31 - 1, 2**31 - 1),
    (Field("INTEGER", 10), 2**32 + 1, "4294967297"),  # for Db2 to refuse, and not 1
    (Field("BIGINT", 19), -(2**63), str(-(2**63))),
    (Field("DOUBLE", 15), 2**40, str(2**40)),
    (Field("DECIMAL", 31, 2), "-" + "9" * 29 + ".10", "-" + "9" * 29 + ".10"),
    (Field("DECIMAL", 9, 2), Decimal("1E+3"), "1000"),
    (Field("DOUBLE", 15), 0.1, 0.1),
    (Field("DECFLOAT", 34), "-1." + "2" * 33 + "E-6000", "-1." + "2" * 33 + "E-6000"),
    (Field("DATE", 10), "0001-01-02", "0001-01-02"),
    (Field("TIME", 8), "24.00.00", "24.00.00"),
    (Field("TIMESTAMP", 32, 12), "9999-12-31-01.02.03.123456789012", "9999-12-31-01.02.03.123456789012"),
    *((Field(name, 40), text, text) for name in ("CHAR", "VARCHAR", "VARGRAPHIC") for text in ("U", "", TEXT, "a ")),
    *((Field(name, 40), data, data) for name in ("BINARY", "VARBINARY", "BLOB") for data in (BYTES, b"")),
    *((Field(name, 2**16), text, text) for name in ("CLOB", "DBCLOB", "XML") for text in ("", TEXT * 3000)),
    (Field("BLOB", 2**20), BYTES * 3000, BYTES * 3000),
]
LOCKED = Failure(
    -913, "57033", b"{DB2 FOR OS/390}{ODBC DRIVER}{DSN13015} DSNT408I SQLCODE = -913, ERROR: TIMEOUT\nMORE"
)


def same(found, expected, what):
    assert found == expected and type(found) is type(expected), f"{what}: {ascii(found)[:200]}"


def error_of(action):
    try:
        action()
    except SqlError as error:
        return error.sqlcode, error.sqlstate, error.text
    raise AssertionError("no error")


def statement_text(cli, db):
    sql = "DELETE FROM S.T WHERE A = '\u0416\U0001f600\U0001f600' AND ID = 123"
    db.execute(sql)
    db.describe(sql)
    assert (cli.executed[-1], cli.prepared[-1]) == ((sql, ()), sql)


def fetched_values(cli, db):
    fields, held, expected = zip(*FETCHED, strict=True)
    cli.answers["SELECT"] = Answer(fields, (held, (None,) * len(held), held))
    first, nulls, again = run(db, "SELECT").rows
    for field, found, right in zip(fields, first, expected, strict=True):
        same(found, right, field)
    assert set(nulls) == {None} and again == first


def described_types(cli, db):
    fields = [("VARCHAR", 9), ("DECIMAL", 9, 2), ("DECFLOAT", 34), ("BLOB", 99), ("VARBINARY", 9), ("TIMESTAMP", 29, 9)]
    cli.answers["SELECT"] = Answer(tuple(Field(*field) for field in fields))
    expected = [*(DataType(*field) for field in fields[:4]), None, DataType("TIMESTAMP", 9)]
    assert db.describe("SELECT") == [(f"C{n}", type) for n, type in enumerate(expected, 1)]


def bound_values(cli, db):
    markers, passed, expected = zip(*BOUND, strict=True)
    cli.answers["INSERT"] = Answer(markers=markers)
    nulls = (None,) * len(markers)
    for values, right in ((passed, expected), (nulls, nulls), (passed, expected)):
        assert db.execute("INSERT", values).affected == 1
        for marker, found, value in zip(markers, cli.executed[-1][1], right, strict=True):
            same(found, value, marker)
    assert cli.prepared.count("INSERT") == 1


def values_after_a_failure(cli, db):
    cli.answers["UPDATE"] = Answer(markers=(Field("DOUBLE", 15), Field("VARCHAR", 9), Field("BLOB", 9)))
    cli.failures["UPDATE"] = LOCKED  # and so tried again
    db.execute("UPDATE", (1, "long one", b"\0a"))
    db.execute("UPDATE", (0.5, "b", b"\0"))
    assert [values for _, values in cli.executed[-3:]] == [(1, "long one", b"\0a")] * 2 + [(0.5, "b", b"\0")]
    assert cli.prepared.count("UPDATE") == 2


def bound_bytes_are_released(cli, db):
    cli.answers["LOAD"] = Answer(markers=(Field("BLOB", 2**20), Field("VARBINARY", 2**15), Field("BINARY", 20)))
    tracemalloc.start()
    for n in range(40):
        values = (bytes([n]) * 2**19, bytes([n]) * 2**15, BYTES)
        db.execute("LOAD", values)
        assert cli.executed.pop() == ("LOAD", values)
    db.commit()
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held < 4 * 2**19, held


def errors(cli, db):
    cli.answers["Q"] = Answer((Field("INTEGER", 10),), ((1,),))
    cli.answers["V"] = Answer(markers=(Field("INTEGER", 10),))
    actions = {"Q": lambda: run(db, "Q"), "FETCH Q": lambda: run(db, "Q"), "V": lambda: db.execute("V", [1])}
    texts = {
        "SQL0551N No privilege.": b"[IBM][CLI Driver][DB2] SQL0551N  No privilege.  SQLSTATE=42501\n",
        "Keine Berechtigung f\xfcr X": b"Keine Berechtigung f\xfcr X",
        "NO PRIVILEGE": "NO PRIVILEGE".encode("cp037"),
        "the driver gave no reason": b"",
    }
    for where, action in {**actions, "COMMIT": db.commit}.items():
        for said, text in texts.items():
            cli.failures[where] = Failure(-551, "42501", text)
            same(error_of(action), (-551, "42501", said), where)


def a_refused_connection(cli, db):
    cli.failures["CONNECT"] = Failure(-30082, "08001", b"[IBM][CLI Driver] SQL30082N  s3cret is wrong.")
    try:
        connection.connect("X", None, ("me", "s3cret"))
    except AsnError as error:
        same(str(error), "ASNU200E Could not connect to X: SQL30082N *** is wrong (SQLCODE -30082).", "connect")
    else:
        raise AssertionError("connected")


CHECKS = [statement_text, fetched_values, described_types, bound_values, values_after_a_failure, errors]
CHECKS += [bound_bytes_are_released, a_refused_connection]


def main(library):
    cli = Cli(library)
    cli.answers["SELECT CURRENT SERVER FROM SYSIBM.SYSDUMMY1"] = Answer((Field("VARCHAR", 16),), (("HERE",),))
    connection.RETRY_WAITS = (0,)
    db = connection.connect("HERE", None)
    assert (db.platform, db.version, db.server) == ("zos", (13, 1), "HERE")
    print(sys.modules["ibm_db"].__version__)
    for check in CHECKS:
        check(cli, db)
        db.rollback()
        print(check.__name__, flush=True)
    db.close()
    os._exit(0)  # the driver's objects would call the library while Python shuts down


if __name__ == "__main__":
    main(sys.argv[1])
