"""The SQL that takes one subscription's rows from its source to its target."""

from asnutil.compare import queries
from asnutil.compare.requests import Request
from asnutil.control.letters import MappingType
from asnutil.control.model import ApplyHalf
from asnutil.db2 import ddl
from asnutil.db2.database import Database, Row, read
from asnutil.db2.model import Column, DataType, Table
from asnutil.db2.sql import identifier, identifiers
from asnutil.db2.values import RANGE_KINDS, Value, Values, constant, fetched, form_of, kind_of, plain, unpadded
from asnutil.load.fields import Field

_MOST_ORDERED = 8  # columns. The key of a table that has none of its own is the whole row
_MOST_MARKERS = 2000


class Transfer:
    def __init__(self, request: Request, half: ApplyHalf, source: Database, target: Database) -> None:
        """ValueError with the reason why its rows cannot be copied."""
        query, wanted = request.source.query, request.target.query.origin
        if not request.source.table or not request.target.table:
            raise ValueError("its source or target is an alias, or is on another server than its engine")
        assert query.origin and wanted
        self.source_name, self.target_name, self.platform = source.name, target.name, target.platform
        self.source, self.target, self.origin = request.source.table, request.target.table, query.origin
        self.table, self.own = ddl.name(self.target), wanted.condition  # which of the target's rows are its own
        self.body = query.body
        self._types = self._source_types(source)
        columns = [self.target.columns[name or ""] for name in wanted.columns]
        # By their positions in the query. Db2 makes its own ROWID.
        self.fields = {n: Field(self._types[n], c, self.platform) for n, c in enumerate(columns) if not _is_made(c)}
        self.fixed = {
            mapping.target: queries.condition(mapping.source_sql)
            for mapping in half.columns
            if mapping.mapping_type == MappingType.EXPRESSION and not mapping.source_columns
        }
        key = [int(position) - 1 for position in query.key]
        self._ordered = self._in_index_order([n for n in key if self._can_be_sought(n)])[:_MOST_ORDERED]
        self.has_long_values = any(field.is_long for field in self.fields.values())
        # z/OS has no VALUES of several rows.
        single = self.platform == "zos" or self.has_long_values
        self.rows_at_once = 1 if single else max(1, min(100, _MOST_MARKERS // len(self.fields)))

    def _source_types(self, source: Database) -> list[DataType | None]:
        stored = [self.source.columns.get(name or "") for name in self.origin.columns]
        described = [] if all(stored) else source.describe(self.body)
        return [column.type if column else described[n][1] for n, column in enumerate(stored)]

    def _can_be_sought(self, n: int) -> bool:
        return n in self.fields and not self.fields[n].is_long and kind_of(self._types[n]) in RANGE_KINDS

    def _in_index_order(self, key: list[int]) -> list[int]:
        """So that the source need not sort."""
        positions = {self.origin.columns[n]: n for n in key}
        for index in self.source.indexes:
            if index.unique and set(index.columns) <= set(positions):
                return [positions[name] for name in index.columns]
        return key

    @property
    def has_stricter_index(self) -> bool:
        """Whether the target might refuse as duplicates two rows that the source holds at the same time."""
        origins = {field.column.name: self.origin.columns[n] for n, field in self.fields.items()}
        unique = [set(index.columns) for index in self.source.indexes if index.unique]
        copied = [{origins.get(name) for name in index.columns} for index in self.target.indexes if index.unique]
        is_shared = bool(self.own)  # then a duplicate may be another subscription's row
        return is_shared or not all(any(key <= columns for key in unique) for columns in copied)

    # The source

    @property
    def nested(self) -> str:
        return f"({self.body}) AS ASNUTIL_ROWS ({', '.join(f'C{n}' for n in range(len(self._types)))})"

    def select(self, after: Values | None) -> str:
        """The committed rows that follow a key, in order."""
        items = ", ".join(f"{fetched(f'C{n}', self._types[n])} AS F{n}" for n in self.fields)
        order = f" ORDER BY {', '.join(f'C{n}' for n in self._ordered)}" if self._ordered else ""
        condition = self._following(after) if after else ""
        return f"SELECT {items} FROM {self.nested}{queries.where(condition)}{order} FOR READ ONLY WITH CS"

    def _following(self, after: Values) -> str:
        """Null comes after every value."""
        same: list[str] = []
        terms = []
        for n, value in zip(self._ordered, after, strict=True):
            if value is None:
                same.append(f"C{n} IS NULL")
                continue
            column = self.source.columns.get(self.origin.columns[n] or "")
            or_null = "" if column and not column.nullable else f" OR C{n} IS NULL"
            sql = constant(value, form_of(self._types[n]), self._types[n])
            terms.append(" AND ".join([*same, f"(C{n} > {sql}{or_null})"]))
            same.append(f"C{n} = {sql}")
        return " OR ".join(f"({term})" for term in terms) or "1 = 0"

    def key_of(self, row: Row) -> Values:
        """Of a fetched row. Rows whose keys Db2 holds equal get the same one."""
        values = dict(zip(self.fields, row, strict=True))
        return tuple(_comparable(values[n], self._types[n]) for n in self._ordered)

    def source_rows(self, db: Database) -> int:
        return _count(db, self.source, f"{self.nested} WITH CS")

    # The target

    def insert(self, rows: int = 1, values: Row = ()) -> str:
        """For so many rows. With long values, it depends on those of the one row."""
        fields = self.fields.values()
        markers = [field.marker(value) for field, value in zip(fields, values or [None] * len(fields), strict=True)]
        names = identifiers([*(field.column.name for field in fields), *self.fixed])
        row = f"({', '.join([*markers, *self.fixed.values()])})"
        return f"INSERT INTO {self.table} ({names}) VALUES {', '.join([row] * rows)}"

    def target_rows(self, db: Database) -> int:
        return rows_in(db, self.target, self.own)

    def delete_some(self, db: Database, rows: int) -> bool:
        """About so many of its own rows, so that no unit of work fills the log. Whether more may be left."""
        conditions = [self.own] if self.own else []
        bound = ""
        if self._ordered:
            column = self.fields[self._ordered[0]].column
            name = identifier(column.name)
            known = " AND ".join([*conditions, f"{name} IS NOT NULL"])
            first = f"SELECT {fetched(name, column.type)} AS F0 FROM {self.table} WHERE {known} ORDER BY {name}"
            keys = read(db, str(self.target), f"{first} FETCH FIRST {rows} ROWS ONLY")
            if len(keys) == rows:
                form = form_of(column.type)
                bound = f"{name} <= {constant(plain(form)(keys[-1][0]), form, column.type)}"
        where = queries.where(" AND ".join(filter(None, [*conditions, bound])))
        deleted = db.execute(f"DELETE FROM {self.table}{where}").affected
        return bool(bound and deleted)


def rows_in(db: Database, table: Table, condition: str = "") -> int:
    return _count(db, table, ddl.name(table) + queries.where(condition))


def _count(db: Database, table: Table, rows: str) -> int:
    [(count,)] = read(db, str(table), f"SELECT COUNT_BIG(*) FROM {rows}")
    return int(count)


def _is_made(column: Column) -> bool:
    return column.type.name == "ROWID" and column.generated == "ALWAYS"


def _comparable(value: object, type: DataType | None) -> Value:
    """Db2 pads text and bit data with blanks before it compares them."""
    if isinstance(value, bytes) and type and type.bit:
        value = value.rstrip(b" ")
    return unpadded(plain(form_of(type))(value))
