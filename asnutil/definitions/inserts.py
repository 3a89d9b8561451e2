"""INSERT ... SELECT for rows of control tables, to which the caller adds a WHERE. Lines are kept short for a script."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

from asnutil.db2.database import Record
from asnutil.db2.model import Column, Table
from asnutil.db2.sql import identifier, literal
from asnutil.zos.cards import WIDTH

_FROM = "FROM SYSIBM.SYSDUMMY1"
_literal = lru_cache(2**10, typed=True)(literal)


def of_one(name: str, table: Table, row: Record) -> str:
    """`name` is the table's, as SQL."""
    given = {}
    for column, value in row.items():
        if value is not None:
            given[column] = _literal(value)
        elif not _may_be_left_out(table.columns[column]):
            given[column] = _empty(table.columns[column])
    return f"{_insert_into(name, tuple(given))}\n{_filled('SELECT ', given.values())}\n{_FROM}"


def values_by_column(table: Table, values: Mapping[str, Sequence[object]]) -> dict[str, list[str]]:
    """As SQL, for of_many()."""
    given = {}
    for name, its_values in values.items():
        column, nulls = table.columns.get(name), its_values.count(None)
        if not column or (nulls == len(its_values) and _may_be_left_out(column)):
            continue
        if nulls:
            sql = given[name] = [_empty(column) if value is None else _literal(value) for value in its_values]
        else:
            sql = given[name] = list(map(_literal, its_values))
        # The first row sets the type, so that no name is padded to the length of another.
        if column.type.name == "VARCHAR" and isinstance(its_values[0], str):
            sql[0] = f"CAST({sql[0]} AS VARCHAR({max(column.type.length, len(sql[0].encode()))}))"
    return given


def of_many(name: str, shared: Record, given: Mapping[str, Sequence[str]]) -> str:
    """All the rows have the values `shared`. They come from a UNION, because z/OS has no VALUES with several."""
    first, *others = zip(*given.values(), strict=True)
    selects = [_filled("  SELECT ", first), *("  SELECT " + ", ".join(row) for row in others)]
    return "\n".join(
        [
            _insert_into(name, (*shared, *given)),
            _filled("SELECT ", [*map(_literal, shared.values()), "C.* FROM ("]),
            f"\n    {_FROM} UNION ALL\n".join(selects),
            f"    {_FROM}",
            _correlation(tuple(given)),
        ]
    )


def _may_be_left_out(column: Column) -> bool:
    """For a value that is empty: the column then gets a null, or a default that it cannot do without."""
    return column.nullable != bool(column.default)


def _empty(column: Column) -> str:
    return f"CAST(NULL AS {column.type})" if column.nullable else "''"


@lru_cache(256)
def _insert_into(table: str, columns: tuple[str, ...]) -> str:
    return _filled(f"INSERT INTO {table} (", map(identifier, columns)) + ")"


@lru_cache(256)
def _correlation(columns: tuple[str, ...]) -> str:
    return _filled(") AS C (", map(identifier, columns)) + ")"


def _filled(start: str, items: Iterable[str]) -> str:
    lines, line = [], start
    for item in items:
        if len(line) + len(item) >= WIDTH - 2:
            lines.append(line.rstrip())
            line = "    "
        line += item + ", "
    return "\n".join([*lines, line.removesuffix(", ")])
