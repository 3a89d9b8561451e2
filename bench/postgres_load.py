"""ASNQLOAD's rows on PostgreSQL, for the benchmark alone. Usage: postgres_load.py asnqload ... | bare N COLUMNS KEY

Control tables, catalogs and engines are a sandbox's. A statement on BENCH.A or BENCH.B goes to PostgreSQL instead:
a query is respelled as in postgres.py, and fetched BENCH_FETCH rows at a time. An INSERT goes as one statement
with the same rows, whose values psycopg2 writes into its text. With BENCH_COPY=1 it goes as one COPY, which Db2's
driver lacks.
"""

import functools
import io
import os
import re
import sys
from itertools import chain, islice

import postgres
from psycopg2.extensions import new_type, register_type

from asnutil import cli
from asnutil.db2.database import Result
from asnutil.site import Site

_MARKER = re.compile(r"CAST\(\? AS \w+\([0-9]+\)[A-Z ]*\)|\?")
_BYTES = new_type((17,), "BYTES", lambda value, cursor: value and bytes.fromhex(value[2:]))


@functools.cache
def _insert(sql):
    table, columns = re.match(r"INSERT INTO (\S+) \((.*?)\)", sql).groups()
    return _MARKER.sub("%s", sql), f"COPY {table} ({columns}) FROM STDIN", columns.count(",") + 1


def _copy_text(value):
    """The benchmark's text has no tab or backslash."""
    return "\\N" if value is None else "\\\\x" + value.hex() if type(value) is bytes else str(value)


class Rows(postgres.Connection):
    def __init__(self):
        super().__init__("BENCH")
        register_type(_BYTES, self._db)
        self._cursor, self._copies = self._db.cursor(), os.environ.get("BENCH_COPY") == "1"

    def execute(self, sql, values=()):
        if sql.startswith("LOCK"):
            self._cursor.execute(sql)
        elif not values:
            return super().execute(sql.removesuffix(" WITH CS"))
        elif self._copies:
            _, copy, width = _insert(sql)
            rows = zip(*[map(_copy_text, values)] * width, strict=True)
            self._cursor.copy_expert(copy, io.StringIO("\n".join(map("\t".join, rows))), 2**20)
        else:
            self._cursor.execute(_insert(sql)[0], values)
        return Result((), ())


class Split:
    def __init__(self, sandbox):
        self._sandbox, self._rows = sandbox, Rows()

    def __getattr__(self, name):
        return getattr(self._sandbox, name)

    def execute(self, sql, values=()):
        return (self._rows if " BENCH." in sql else self._sandbox).execute(sql, values)

    def commit(self):
        self._rows.commit()
        self._sandbox.commit()

    def rollback(self):
        self._rows.rollback()
        self._sandbox.rollback()

    def close(self):
        self._rows.close()
        self._sandbox.close()


class SplitSite(Site):
    def connect(self, name, login=None):
        return Split(super().connect(name, login))


def bare(at_once, columns, key):
    """The same driver calls in one thread, with no handshake, checks or journal."""
    source, target = Rows(), Rows()
    rows = iter(source.execute(f"SELECT {columns} FROM BENCH.A ORDER BY {key}").rows)
    markers = f"({', '.join('?' * (columns.count(',') + 1))})"
    insert = functools.cache(lambda count: f"INSERT INTO BENCH.B ({columns}) VALUES {', '.join([markers] * count)}")
    unit = 0
    while some := list(islice(rows, int(at_once))):
        target.execute(insert(len(some)), list(chain.from_iterable(some)))
        unit += len(some)
        if unit >= 20_000:
            target.commit()
            unit = 0
    target.commit()


if __name__ == "__main__":
    postgres.FETCHED_AT_ONCE = int(os.environ["BENCH_FETCH"])
    sys.exit(bare(*sys.argv[2:]) if sys.argv[1] == "bare" else cli.dispatch(sys.argv[1:], SplitSite(os.environ)))
