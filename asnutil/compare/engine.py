"""The SQL expressions that make a row's checksum, the same number in EBCDIC and in Unicode.

Db2 hashes stored bytes, so a row is first written as text that no other row has, and that text as UTF-8.
"""

from collections.abc import Sequence

from asnutil.compare.links import Link
from asnutil.db2.database import read, read_records
from asnutil.db2.model import DataType, Table
from asnutil.db2.sql import literal
from asnutil.db2.values import Form

Field = tuple[str, Form]  # a column's SQL, and how it is compared

_LONG = 500  # a longer string enters the row as its own hash
_WIDEST = 3900  # of a concatenation that is a VARCHAR on every server
_SHORT_FIELD = 48  # holds any number, time or hash
_UTF8_BYTES = 3  # the most that one stored byte or graphic character becomes
_LARGEST_LOB = 2**31 - 1


class Engine:
    dummy = "SYSIBM.SYSDUMMY1"
    read_only = " FOR READ ONLY"
    count = "COUNT_BIG"

    def __init__(self, unicode: str, references: str) -> None:
        self._unicode, self._references = unicode, references

    def table(self, db: Link, schema: str, name: str) -> Table | None:
        schema = schema or read(db, "the current schema", f"SELECT CURRENT SCHEMA FROM {self.dummy}")[0][0].rstrip()
        db.learn([(schema, name)])
        return db.tables[schema, name]

    def cascades(self, db: Link, table: Table) -> list[str]:
        """The tables whose rows a DELETE from this one may delete or change."""
        rows = read_records(db, "the catalog", self._references.format(literal(table.schema), literal(table.name)))
        return [row.get("TBNAME") or row["TABNAME"] for row in rows if row.get("DELETERULE") not in ("A", "R")]

    def fetched(self, column: str, type: DataType | None) -> str:
        """Times travel as text. The driver would take hour 24 for 0, cut to microseconds and drop a time zone."""
        if not type or not type.name.startswith("TIME"):
            return column
        return f"CHAR({column}, ISO)" if type.name == "TIME" else f"VARCHAR({column})"

    def cast(self, sql: str, type: DataType) -> str:
        return f"CAST({sql} AS {type})"

    def checksum(self, fields: Sequence[Field]) -> str:
        """18 digits. Db2 reads no hexadecimal numbers, so A to F count as 0 to 5, which leaves 57 bits."""
        return f"BIGINT(TRANSLATE(SUBSTR({self._hash([self._field(*f) for f in fields])}, 1, 18), '012345', 'ABCDEF'))"

    def total(self, checksum: str) -> str:
        """A sum, because under exclusive-or two equal rows would cancel."""
        return f"SUM(CAST({checksum} AS DECIMAL(18, 0)))"

    def long_hash(self, column: str, form: Form) -> str:
        """The MD5 of a string of any length, in hexadecimal."""
        if form.kind == "text":
            column = f"CAST({column} AS CLOB({min(_UTF8_BYTES * form.length, _LARGEST_LOB)}){self._unicode})"
        return f"HEX(HASH({column}, 0))"

    def _hash(self, fields: list[tuple[str, int]]) -> str:
        groups: list[list[tuple[str, int]]] = [[]]
        for field in fields:
            if sum(width + 1 for _, width in (*groups[-1], field)) > _WIDEST:
                groups.append([])
            groups[-1].append(field)
        if len(groups) > 1:
            return self._hash([(self._hash(group), _SHORT_FIELD) for group in groups])
        row = " CONCAT ';' CONCAT ".join(sql for sql, _ in fields)
        longest = _UTF8_BYTES * sum(width + 1 for _, width in fields)  # CAST would cut a longer row without an error
        return f"HEX(HASH(CAST({row} AS VARCHAR({longest}){self._unicode}), 0))"

    def _field(self, column: str, form: Form) -> tuple[str, int]:
        """A value as text, and its greatest length. Only a null is N, and only a quoted string holds a semicolon."""
        column, width = f"RTRIM({column})" if form.padded else column, _SHORT_FIELD
        if form.kind in ("text", "binary") and form.length > _LONG:
            sql = self.long_hash(column, form)
        elif form.kind == "text":
            sql, width = f"'*' CONCAT REPLACE({column}, '*', '**') CONCAT '*'", 2 * form.length + 2
        elif form.kind == "binary":
            sql, width = f"HEX({column})", 2 * form.length + 1
        else:
            sql = {
                "integer": "VARCHAR({0})",
                # VARCHAR of a decimal depends on the site's decimal point and compatibility settings.
                "decimal": "CASE WHEN {0} < 0 THEN '-' ELSE '+' END CONCAT DIGITS(CAST({0} AS DECIMAL({1}, {2})))",
                "decfloat": "VARCHAR(NORMALIZE_DECFLOAT(CAST({0} AS DECFLOAT(34))))",
                # VARCHAR of a float may round. Its bytes are exact, though not the same on every machine.
                "float": "HEX(CAST({0} AS DOUBLE))",
                "date": "CHAR({0}, ISO)",
                "time": "CHAR({0}, ISO)",
                "timestamp": "VARCHAR(CAST({0} AS TIMESTAMP({1})))",
            }[form.kind].format(column, form.length, form.scale)
        return f"COALESCE({sql}, 'N')", width


# LUW has one code page for a whole database. Where that is not UTF-8, the trial of known values finds out.
ENGINES = {
    "zos": Engine(" CCSID UNICODE", "SELECT * FROM SYSIBM.SYSRELS WHERE REFTBCREATOR = {} AND REFTBNAME = {}"),
    "luw": Engine("", "SELECT * FROM SYSCAT.REFERENCES WHERE REFTABSCHEMA = {} AND REFTABNAME = {}"),
}
