"""Subscriptions to some partitions of a table. IBM's restrictions are checked, but none can be defined."""

from collections.abc import Iterator
from typing import NoReturn

from asnutil.asnclp.maps import Route
from asnutil.asnclp.tables import LARGE
from asnutil.control.levels import V1140
from asnutil.db2.database import Record, read
from asnutil.db2.model import Table
from asnutil.messages import AsnError, some
from asnutil.messages import asnclp as msg

_CONSTRAINTS = (
    "SELECT RELNAME FROM SYSIBM.SYSRELS WHERE (CREATOR = ? AND TBNAME = ?) OR (REFTBCREATOR = ? AND REFTBNAME = ?)"
)


def refuse_partitions(route: Route, source: Table, target: Table | None, options: Record) -> NoReturn:
    broken = [msg.PARTITION_RULE(table=source, reason=reason) for reason in _broken(route, source, target, options)]
    raise AsnError(*broken, msg.PARTITIONS_REFUSED(table=source))


def _broken(route: Route, source: Table, target: Table | None, options: Record) -> Iterator[str]:
    if not any(index.unique for index in source.indexes):
        yield "it has no unique key"
    if large := [column.name for column in source.columns.values() if column.type.name in LARGE]:
        yield f"its LOB or XML columns ({some(large)}) must be wholly inline"
    if options.get("SEARCH_CONDITION"):
        yield "a search condition is not allowed"
    if options.get("CONFLICT_ACTION", "I") != "I":
        yield "the conflict action must be I"
    counts = set()
    for schema, table in ((route.capture, source), (route.apply, target)):
        if schema.db.platform != "zos" or schema.control.levels.arch < V1140:
            yield f"{schema} is not on z/OS at level 1140"
        elif table and (table.schema, table.name) not in schema.server.planned:
            kind, partitions = schema.server.space(table.database, table.tablespace) or ("", 0)
            counts.add(partitions)
            if kind == "G" or not partitions:
                yield f"{table} on {schema.db.name} is not partitioned by range"
            if read(schema.db, "the catalog", _CONSTRAINTS, (table.schema, table.name) * 2):
                yield f"{table} on {schema.db.name} has a referential constraint"
    if len(counts) > 1:
        yield "its target has another number of partitions"
