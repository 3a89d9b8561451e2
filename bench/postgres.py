"""ASNTDIFF on PostgreSQL, for the benchmark alone: a server, and a connection that passes for Db2 on LUW.

The shipped code writes every query. The connection only respells Db2's functions, one for one, so PostgreSQL does the
same work for each row. Run as a program it takes ASNTDIFF's parameters, with the server's address in BENCH_POSTGRES.
BENCH_HASH=MD5 leaves it only the hash that z/OS has.
"""

import contextlib
import glob
import os
import re
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import psycopg2
from psycopg2.extensions import new_type, register_type

from asnutil import cli
from asnutil.compare import trial
from asnutil.db2.database import Result, SqlError
from asnutil.db2.model import DataType
from asnutil.db2.tokens import STRING
from asnutil.site import Site

TYPES = {
    20: "BIGINT",
    21: "SMALLINT",
    23: "INTEGER",
    1042: "CHAR",
    1043: "VARCHAR",
    1082: "DATE",
    1114: "TIMESTAMP",
    1700: "DECIMAL",
}
# What stands for the start of each call, and for its closing parenthesis.
CALLS = {
    "HEX(HASH(": ("(MD5(", ")"),
    "HASH8(": ("HASHTEXTEXTENDED(", ")"),  # Jenkins's hash too: 64 bits, as a BIGINT
    "HEX(": ("ENCODE((", ")::bytea, 'hex')"),
    "VARCHAR(": ("((", ")::text)"),
    "CHAR(": ("((", ")::text)"),
    "BIGINT(": ("((", ")::bigint)"),
    "DIGITS(": ("LPAD(REPLACE(ABS(", ")::text, '.', ''), 31, '0')"),
    "COUNT_BIG(": ("COUNT(", ")"),
}
WORDS = {" CONCAT ": " || ", "SYSIBM.SYSDUMMY1": "(VALUES (1)) AS DUMMY"}
SIZED_TYPE, CLOSING = r" AS [A-Z]+\([0-9, ]+\)", r"(?:, ISO|, 0(?=\)\)))?\)"
PARTS = re.compile("|".join([STRING, SIZED_TYPE, CLOSING, *(rf"\b{re.escape(call)}" for call in CALLS), r"\(", *WORDS]))
FETCHED_AT_ONCE = 10_000


def respelled(sql):
    opened = []

    def part(match):
        text = match[0]
        if text.endswith("("):
            opened.extend(["(", text] if text == "HEX(HASH(" else [text])
            return CALLS[text][0] if text in CALLS else text
        if text.startswith(" AS "):
            return text.replace("CLOB", "VARCHAR")
        if text.endswith(")"):
            call = opened.pop()
            return text if call not in CALLS or call == "HASH8(" else CALLS[call][1]
        return WORDS.get(text, text)

    return PARTS.sub(part, sql)


class Connection:
    platform, version = "luw", (11, 5)

    def __init__(self, name):
        self.name = self.server = name
        self._db = psycopg2.connect(os.environ["BENCH_POSTGRES"])
        register_type(new_type((1082, 1114, 1700), "TEXT", lambda value, cursor: value), self._db)
        self.commit, self.rollback, self.close = self._db.commit, self._db.rollback, self._db.close

    def execute(self, sql, values=()):
        if "CURRENT SCHEMA" in sql:
            return Result((), [("PUBLIC",)])
        if "SYSCAT." in sql:  # the types then come from describe()
            return Result((), [])
        # A named cursor streams its rows, at the price of a round trip. Sums, counts and single rows are few.
        is_short = any(word in sql for word in ("SUM(", "COUNT_BIG(", "ASNUTIL_KNOWN", "FIRST 1 ROW "))
        cursor = self._db.cursor(None if is_short else "rows")
        try:
            cursor.execute(respelled(sql))
        except psycopg2.Error as error:
            raise SqlError(self.name, -1, error.pgcode, str(error)) from None
        return Result((), _rows(cursor))

    def describe(self, sql):
        cursor = self._db.cursor()
        cursor.execute(f"{sql} LIMIT 0")
        return [(column.name.upper(), _type(column)) for column in cursor.description]


def _rows(cursor):
    with cursor:
        while len(rows := cursor.fetchmany(FETCHED_AT_ONCE)) == FETCHED_AT_ONCE:
            yield from rows
        yield from rows


def _type(column):
    name = TYPES[column.type_code]
    sizes = {"DECIMAL": (column.precision, column.scale), "TIMESTAMP": (6,)}
    return DataType(name, *sizes.get(name, (column.internal_size,) if "CHAR" in name else ()))


class PostgresSite(Site):
    def connect(self, name, login=None):
        return Connection(name)


@contextlib.contextmanager
def server():
    """A new server on loopback with a password of its own. Gives its address, and removes it afterwards."""
    found = sorted(glob.glob("/usr/lib/postgresql/*/bin/pg_ctl")) or [shutil.which("pg_ctl")]
    if not found[-1]:
        sys.exit("This benchmark needs PostgreSQL: apt-get install postgresql")
    owner = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
    password = secrets.token_hex()
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with tempfile.TemporaryDirectory() as home:

        def control(*args):
            command = [found[-1], "-s", "-D", "data", *args]
            subprocess.run(command, user=owner, cwd=home, check=True, stdout=subprocess.DEVNULL)

        Path(home, "password").write_text(password)
        for path in (home, Path(home, "password")) if owner else ():
            shutil.chown(path, owner)
        control("initdb", "-o", "-U bench -A md5 --pwfile password -E UTF8 --locale C --no-sync")
        options = f"-h 127.0.0.1 -p {port} -k '' -F -c shared_buffers=512MB -c max_wal_size=4GB -c autovacuum=off"
        options += " -c jit=off -c shared_preload_libraries=pg_stat_statements"
        control("start", "-l", "log", "-o", options)
        try:
            yield f"postgresql://bench:{password}@127.0.0.1:{port}/postgres"
        finally:
            control("stop", "-m", "immediate")


if __name__ == "__main__":
    trial.HASHES = [hash for hash in trial.HASHES if os.environ.get("BENCH_HASH", hash.name) == hash.name]
    sys.exit(cli.dispatch(["asntdiff", *sys.argv[1:]], PostgresSite({})))
