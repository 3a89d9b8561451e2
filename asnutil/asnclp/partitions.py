"""Subscriptions to some partitions of a table. IBM's restrictions are checked, but none can be defined."""

from collections.abc import Iterator
from typing import NoReturn

from asnutil.control.levels import V1140
from asnutil.db2.database import Record
from asnutil.db2.model import Table
from asnutil.definitions.planned_catalog import PlannedCatalog
from asnutil.definitions.routes import Route
from asnutil.definitions.shapes import LARGE
from asnutil.messages import AsnError, some
from asnutil.messages import asnclp as msg


def refuse_partitions(route: Route, source: Table, target: Table | None, options: Record) -> NoReturn:
    reasons = [*_about_the_source(source, options), *_about_both_ends(route, source, target)]
    broken = [msg.PARTITION_RULE(table=source, reason=reason) for reason in reasons]
    raise AsnError(*broken, msg.PARTITIONS_REFUSED(table=source))


def _about_the_source(source: Table, options: Record) -> Iterator[str]:
    if not any(index.unique for index in source.indexes):
        yield "it has no unique key"
    if large := [column.name for column in source.columns.values() if column.type.name in LARGE]:
        yield f"its LOB or XML columns ({some(large)}) must be wholly inline"
    if options.get("SEARCH_CONDITION"):
        yield "a search condition is not allowed"
    if options.get("CONFLICT_ACTION", "I") != "I":
        yield "the conflict action must be I"


def _about_both_ends(route: Route, source: Table, target: Table | None) -> Iterator[str]:
    counts = set()
    for control, server, table in (
        (route.capture.control, route.capture.catalog, source),
        (route.apply.control, route.apply.catalog, target),
    ):
        if control.db.platform != "zos" or control.levels.arch < V1140:
            yield f"{control} is not on z/OS at level 1140"
        elif table and table.key not in server.planned:
            space = server.partitioning(table.database, table.tablespace)
            counts.add(space.partitions if space else 0)
            yield from _about_a_table(server, table)
    if len(counts) > 1:
        yield "its target has another number of partitions"


def _about_a_table(server: PlannedCatalog, table: Table) -> Iterator[str]:
    space = server.partitioning(table.database, table.tablespace)
    if not space or space.kind == "G" or not space.partitions:
        yield f"{table} on {server.db.name} is not partitioned by range"
    if any(table.key in (key.child, key.parent) for key in server.foreign_keys):
        yield f"{table} on {server.db.name} has a referential constraint"
