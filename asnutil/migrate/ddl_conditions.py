"""Conditions on the catalog that hold only once a script's DDL has all been done.

A runner may go on after a failed ALTER, so the statements that set levels carry these.
"""

from collections.abc import Iterable, Iterator, Sequence

from asnutil.db2.catalog import Selection
from asnutil.db2.dialect import Dialect, Query, dialect
from asnutil.db2.model import Column, Index, Platform
from asnutil.db2.plan import count_of
from asnutil.db2.sql import literal, literals
from asnutil.migrate.gaps import Gap

_SIZED = ("CHAR", "VARCHAR", "DECIMAL")  # both catalogs give their size as LENGTH
_CAPTURED = "DATACAPTURE IN ('Y', 'L')"


def gaps_closed(platform: Platform, gaps: Sequence[Gap]) -> list[str]:
    """All but the renames, which come later."""
    speech = dialect(platform)
    conditions: list[str] = []
    for schema in dict.fromkeys(gap.schema for gap in gaps):
        conditions += _counts(speech, [gap for gap in gaps if gap.schema == schema])
    for gap in gaps:
        conditions += [_widened(speech, gap, old.name, new) for old, new in gap.narrow]
        if gap.data_capture:
            conditions.append(f"{_count(speech.TABLES, [gap], _CAPTURED)} = 1")
    return conditions


def reorganised(platform: Platform, schema: str, tables: Sequence[str]) -> list[str]:
    query = dialect(platform).REORG_PENDING
    if not query or not tables:
        return []
    return [f"{count_of(query.source, *Selection([schema], tables).conditions(query))} = 0"]


def renamed(platform: Platform, gaps: Iterable[Gap], *, back: bool = False) -> list[str]:
    speech = dialect(platform)
    return [
        f"{_count(speech.COLUMNS, [gap], f'{speech.COLUMN_NAME} = {literal(old if back else new)}')} = 1"
        for gap in gaps
        for old, new in gap.misnamed
    ]


def _counts(speech: Dialect, gaps: Sequence[Gap]) -> Iterator[str]:
    """Of the columns and index keys in one schema. Db2 may make more of its own, so each is a least number."""
    if any(gap.columns or not gap.table for gap in gaps):
        columns = sum(len(gap.columns) + len((gap.table or gap.wanted.table).columns) for gap in gaps)
        yield f"{_count(speech.COLUMNS, gaps)} >= {columns}"
    present = [index for gap in gaps if gap.table for index in gap.table.indexes]
    coming = [index for gap in gaps for index in (gap.indexes if gap.table else gap.wanted.table.indexes)]
    for unique, rule in ((True, "I.UNIQUERULE <> 'D'"), (False, "I.UNIQUERULE = 'D'")):
        if _keys(coming, unique):
            yield f"{_count(speech.INDEXES, gaps, rule)} >= {_keys([*present, *coming], unique)}"


def _keys(indexes: Iterable[Index], unique: bool) -> int:
    return sum(len(index.columns) for index in indexes if index.unique == unique)


def _widened(speech: Dialect, gap: Gap, name: str, new: Column) -> str:
    spellings = [new.type.name, *(stored for stored, ours in speech.TYPE_NAMES.items() if ours == new.type.name)]
    tests = [f"{speech.COLUMN_NAME} = {literal(name)}", f"{speech.COLUMN_TYPE} IN ({literals(spellings)})"]
    if new.type.name in _SIZED:
        tests.append(f"LENGTH >= {new.type.length}")
    return f"{_count(speech.COLUMNS, [gap], *tests)} = 1"


def _count(query: Query, gaps: Sequence[Gap], *conditions: str) -> str:
    tables = Selection([gaps[0].schema], [gap.name for gap in gaps])
    return count_of(query.source, *tables.conditions(query), *conditions)
