"""The difference table, which ASNTDIFF fills on request and ASNTREP reads."""

import json
from collections.abc import Iterable
from typing import NamedTuple

from asnutil.compare.pairs import Pair, digest, encoded
from asnutil.compare.ranges import Scope
from asnutil.compare.recheck import Difference, Images
from asnutil.db2 import catalog, ddl
from asnutil.db2.database import Database, read
from asnutil.db2.dialect import dialect
from asnutil.db2.model import Column, DataType, Placement, Table
from asnutil.db2.sql import identifier, identifiers, literal
from asnutil.db2.values import Value, Values, plain
from asnutil.messages import compare as msg

_NAMES = ("SOURCE_SCHEMA", "SOURCE_TABLE", "TARGET_SCHEMA", "TARGET_TABLE")
_COLUMNS = [
    Column("DIFF", DataType("CHAR", 4)),
    Column("DIFF_IS_PERSISTENCE", DataType("CHAR", 1), False),
    Column("CCRC", DataType("VARCHAR", 32, 0, True)),
    Column("DIFF_TIME", DataType("TIMESTAMP", 6), False),
    *(Column(name, DataType("VARCHAR", 128)) for name in _NAMES),
    Column("KEY_COLS", DataType("VARCHAR", 8000)),
    Column("KEY_VALUES", DataType("VARCHAR", 8000), False),  # as JSON: nothing in the table is ever run as SQL
    Column("PAIR_ID", DataType("CHAR", 32), False),
    Column("SCOPE_ID", DataType("CHAR", 32), False),
]

_UTC_NOW = "CURRENT TIMESTAMP - CURRENT TIMEZONE"
_UNFINISHED, _EQUAL = "?", "="  # in DIFF, of a row that has no key and stands for a whole comparison


class Listed(NamedTuple):
    keys: dict[Values, Images]  # each with what the latest comparison saw
    doubt: str = ""  # why there may be more


def _pair_id(pair: Pair) -> str:
    sides = [(side.db.server, side.query.common_tables, side.query.body) for side in pair.operands]
    return digest(encoded([sides, pair.key])).hex()


def _rows_of(pair: Pair, scope: Scope) -> str:
    return f"PAIR_ID = '{_pair_id(pair)}'" + (f" AND SCOPE_ID = '{digest(str(scope)).hex()}'" if str(scope) else "")


def _key(pair: Pair, text: str) -> Values:
    """ValueError unless it is a key of this pair: anyone may have edited the table."""
    key = tuple(json.loads(text))
    for n, value in zip(pair.key, key, strict=True):
        form = pair.forms[n]
        if not isinstance(value, Value) or plain(form)(value) != value:
            raise ValueError(text)
        if form.kind == "integer" and isinstance(value, str):
            raise ValueError(text)
        pair.constant(pair.source, n, value)
    return key


class DiffTable:
    def __init__(self, db: Database, schema: str, name: str) -> None:
        self.db = db
        self.table = Table(schema, name, {column.name: column for column in _COLUMNS})
        self._name = ddl.name(self.table)
        found = catalog.tables(db, catalog.Selection([schema], [name])).get((schema, name))
        self.exists = found is not None
        if found and not self.table.columns.keys() <= found.columns.keys():
            raise msg.OTHER_TABLE.error(table=self.table, db=db.name)

    def create(self, placement: Placement, sqlid: str | None) -> None:
        if sqlid and self.db.platform == "zos":
            self.db.execute(f"SET CURRENT SQLID = {literal(sqlid)}")
        for step in dialect(self.db.platform).create_table(self.table, placement):
            self.db.execute(step.sql)
        self.db.commit()

    def begin(self, pair: Pair, scope: Scope) -> None:
        """A job that compares part of a pair leaves the rows of the jobs that compare the other parts."""
        self.db.execute(f"DELETE FROM {self._name} WHERE {_rows_of(pair, scope)}")
        self._insert(pair, scope, [(_UNFINISHED, "U", None, None, "[]")])

    def finish(self, pair: Pair, scope: Scope, *, equal: bool) -> None:
        change = f"UPDATE {self._name} SET DIFF = '{_EQUAL}'" if equal else f"DELETE FROM {self._name}"
        self.db.execute(f"{change} WHERE {_rows_of(pair, scope)} AND DIFF = '{_UNFINISHED}'")
        self.db.commit()

    def add(self, pair: Pair, scope: Scope, differences: Iterable[Difference]) -> None:
        names = [identifier(name) for name in pair.source.names]
        rows = (
            (
                code,
                found.persistence,
                b"".join(found.images),
                pair.key_is(pair.source, found.key, names),
                encoded(found.key),
            )
            for found in differences
            for code in "D" * found.target_only + "U" * found.changed + "I" * found.source_only
        )
        self._insert(pair, scope, rows)

    def _insert(self, pair: Pair, scope: Scope, rows: Iterable[tuple[str, str, bytes | None, str | None, str]]) -> None:
        values = ", ".join(_UTC_NOW if name == "DIFF_TIME" else "?" for name in self.table.columns)
        sql = f"INSERT INTO {self._name} ({identifiers(self.table.columns)}) VALUES ({values})"
        tables: list[str | None] = []
        for operand in pair.operands:
            tables += (operand.table.schema, operand.table.name) if operand.table else (None, None)
        ids = _pair_id(pair), digest(str(scope)).hex()
        for code, persistence, images, predicate, key in rows:
            # Before 3.2.9, ibm_db can corrupt a string that is shorter than its CHAR column.
            self.db.execute(sql, (code.ljust(4), persistence, images, *tables, predicate, key, *ids))
        self.db.commit()

    def listed(self, pair: Pair) -> Listed:
        sql = (
            f"SELECT RTRIM(DIFF), KEY_VALUES, CCRC FROM {self._name} WHERE {_rows_of(pair, Scope())} ORDER BY DIFF_TIME"
        )
        rows = read(self.db, str(self.table), sql)
        try:
            keys = {
                _key(pair, key): (crc[:16], crc[16:]) for code, key, crc in rows if code not in (_UNFINISHED, _EQUAL)
            }
        except (ValueError, TypeError, RecursionError):
            raise msg.OTHER_TABLE.error(table=self.table, db=self.db.name) from None
        if any(code == _UNFINISHED for code, *_ in rows):
            return Listed(keys, "a comparison stopped at MAXDIFF=, or did not end")
        return Listed(keys, "" if rows else "it records no comparison of these very rows and columns")
