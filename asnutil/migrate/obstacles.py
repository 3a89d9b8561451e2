"""What the catalog and the rows show will fail, or cannot be repaired without a guess."""

from collections.abc import Iterable, Iterator

from asnutil.control.state import Survey
from asnutil.db2 import ddl
from asnutil.db2.database import read
from asnutil.db2.dialect import dialect
from asnutil.db2.model import Column, Index, Table
from asnutil.db2.sql import identifiers
from asnutil.messages import Entry, Message
from asnutil.messages import migrate as msg
from asnutil.migrate.gaps import Gap, describe


def obstacles(survey: Survey, gap: Gap) -> Iterator[Message]:
    table = gap.table
    if table is None:
        return
    yield from _guesses(gap)
    for index in gap.indexes:
        if index.unique and not table.incomplete and _has_duplicates(survey, table, index):
            yield msg.DUPLICATE_KEYS(table=gap, index=describe(index))
    yield from _dependents(survey, gap, table)
    yield from waiting_for_reorg(survey, [table], msg.BLOCKED_BY_PENDING)
    if (gap.columns or gap.narrow) and dialect(survey.db.platform).ROW_LIMIT_IS_FIRM:
        yield from _too_long(survey, gap, table)


def waiting_for_reorg(survey: Survey, tables: Iterable[Table], entry: Entry = msg.PENDING_CHANGES) -> Iterator[Message]:
    for table in tables:
        if options := survey.pending_changes.get(table.key):
            yield entry(tablespace=f"{table.database}.{table.tablespace}", options=", ".join(options), table=table)


def _guesses(gap: Gap) -> Iterator[Message]:
    for column in gap.columns:
        if not column.nullable and column.default is None:
            yield msg.NO_VALUE_FOR_COLUMN(table=gap, column=column.name)
    for old, new in gap.narrow:
        if not _alterable(old, new) and old.type not in gap.leeway(new.name).was_types:
            yield msg.INCOMPATIBLE_TYPE(table=gap, column=old.name, type=old.type, wanted=new.type)


def _too_long(survey: Survey, gap: Gap, table: Table) -> Iterator[Message]:
    space = survey.tablespaces.get((table.database, table.tablespace))
    changed = {column.name: column for column in gap.columns} | {old.name: new for old, new in gap.narrow}
    length = table._replace(columns={**table.columns, **changed}).row_bytes
    if space and length > space.row_limit:
        yield msg.ROW_TOO_LONG(table=gap, length=length, tablespace=space.name, limit=space.row_limit)


def _alterable(old: Column, new: Column) -> bool:
    # A log position that was CHAR(10) needs its values padded, not just more room.
    converted = old.type.bit and old.type.name != new.type.name
    return new.type.holds(old.type) and not converted and not old.generated


def _has_duplicates(survey: Survey, table: Table, index: Index) -> bool:
    # A column that is still to be added will have the same value in every row.
    columns = identifiers(column for column in index.columns if column in table.columns)
    grouping = f"GROUP BY {columns} HAVING COUNT(*) > 1 FETCH FIRST 1 ROW ONLY" if columns else ""
    rows = read(survey.db, str(table), f"SELECT COUNT(*) FROM {ddl.name(table)} {grouping}".rstrip())
    return any(count > 1 for (count,) in rows)


def _dependents(survey: Survey, gap: Gap, table: Table) -> Iterator[Message]:
    changes = [f"renaming {old}" for old, _ in gap.misnamed] + [f"widening {old.name}" for old, _ in gap.narrow]
    for kind, name in survey.dependents.get(table.key, []) if changes else []:
        # Db2 regenerates a view when a type changes, but not when a name does.
        entry = msg.VIEW_AFFECTED if kind == "VIEW" and not gap.misnamed else msg.BLOCKED_BY_DEPENDENT
        yield entry(kind=kind.lower(), name=name, table=gap, change=" and ".join(changes))
