"""New control tables for SQL Replication. A run that stopped halfway is completed."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from asnutil.control.levels import V1021
from asnutil.control.sides import QAPP, QCAP, Side
from asnutil.control.state import SHARED_SCHEMA, Control, Survey
from asnutil.control.table_definitions import built_in
from asnutil.db2 import catalog
from asnutil.db2.database import Database, Record, read
from asnutil.db2.model import Key, Table
from asnutil.db2.plan import COMMIT, Edit, Step, count_is, count_of, on_server
from asnutil.db2.sql import equals, insert_if, qualified
from asnutil.messages import REFUSED, AsnError
from asnutil.migrate.gaps import compare
from asnutil.migrate.obstacles import obstacles
from asnutil.migrate.repairs import Repairs, Storage

SQL_CAPTURE = QCAP._replace(name="CAP", engine="SQL Capture", parms="IBMSNAP_CAPPARMS", enq="IBMSNAP_CAPENQ")
SQL_APPLY = QAPP._replace(name="APP", engine="SQL Apply", parms="IBMSNAP_APPPARMS", enq="IBMSNAP_APPENQ")
_CAPTURE_PARAMETERS: Record = {
    **dict.fromkeys(("RETENTION_LIMIT", "LAG_LIMIT", "TRACE_LIMIT", "MONITOR_LIMIT"), 10080),
    **dict.fromkeys(("PRUNE_INTERVAL", "MONITOR_INTERVAL"), 300),
    **dict.fromkeys(("AUTOPRUNE", "TERM"), "Y"),
    **dict.fromkeys(("AUTOSTOP", "LOGREUSE", "LOGSTDOUT"), "N"),
    **dict.fromkeys(("ARCH_LEVEL", "COMPATIBILITY"), V1021.arch),
    "COMMIT_INTERVAL": 30,
    "MEMORY_LIMIT": 32,
    "SLEEP_INTERVAL": 5,
    "STARTMODE": "WARMSI",
}


class Creation(NamedTuple):
    steps: list[Step]
    tables: list[Table]  # those that the steps make


class _FirstRow(NamedTuple):
    table: Key
    values: Record
    found_by: tuple[str, ...] = ()  # with no conditions, any row counts


def create(survey: Survey, side: Side, schema: str, storage: Storage, planned: Collection[Key]) -> Creation:
    """`planned` are the tables that `survey` shows, but that earlier steps have yet to make."""
    db = survey.db
    gaps, _ = compare(built_in(side.name, db.platform, V1021), survey.tables, schema, everything=True)
    gaps = [gap for gap in gaps if gap.table or gap.wanted.table.columns]
    if refusals := [obstacle for gap in gaps for obstacle in obstacles(survey, gap) if obstacle.rc >= REFUSED]:
        raise AsnError(*refusals)
    repairs = Repairs(survey, Control(db, side, schema, survey.tables[schema], []), storage)
    steps = [step for gap in gaps for unit in repairs.units(gap) for step in (*unit, COMMIT)]
    made = {(gap.schema, gap.name): gap.wanted.table._replace(schema=gap.schema) for gap in gaps if not gap.table}
    own = {name: table for (owner, name), table in made.items() if owner == schema}
    whole = catalog.unchanged(db, schema, own, own) if own else []
    for row in _first_rows(side, schema):
        if row.table in made or row.table in planned or not _is_there(db, row):
            steps += [_insert(db, row, whole), COMMIT]
    return Creation(steps, list(made.values()))


def _is_there(db: Database, row: _FirstRow) -> bool:
    name = qualified(*row.table)
    [(count,)] = read(db, name, f"SELECT {count_of(name, *row.found_by)} FROM SYSIBM.SYSDUMMY1")
    return bool(count)


def _insert(db: Database, row: _FirstRow, conditions: list[str]) -> Step:
    owner, table = row.table
    name = qualified(owner, table)
    sql = insert_if(name, row.values, on_server(db.server), count_is(name, 0, *row.found_by), *conditions)
    return Step(sql, "insert row", table, edits=[Edit(name, "", None, row.values)], must_change=True)


def _first_rows(side: Side, schema: str) -> Iterator[_FirstRow]:
    if side == SQL_APPLY:
        yield _FirstRow((SHARED_SCHEMA, "IBMSNAP_APPLEVEL"), {"ARCH_LEVEL": V1021.arch})
    else:
        listed = (equals("CAP_SCHEMA_NAME", schema),)
        yield _FirstRow((SHARED_SCHEMA, "IBMSNAP_CAPSCHEMAS"), {"CAP_SCHEMA_NAME": schema}, listed)
        yield _FirstRow((schema, side.parms), _CAPTURE_PARAMETERS)
