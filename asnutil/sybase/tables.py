"""The tables that LTMOBJECTS marks for replication, and the ALTERs that they need."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from asnutil.control.log_readers import none_reads
from asnutil.db2 import catalog, ddl
from asnutil.db2.database import Database, read_records
from asnutil.db2.model import Table
from asnutil.db2.plan import COMMIT, Plan, Step, guard
from asnutil.db2.sql import qualified
from asnutil.messages import Message, some
from asnutil.messages import sybase as msg

OBJECTS = "LTMOBJECTS"
_NO_LOG = {"V": "it is a view", "A": "it is an alias", "N": "it is a nickname", "G": "it is a temporary table"}
_HAZARDS = (
    "Updates will log whole rows, so the log grows faster.",
    "Earlier changes were not logged for replication, so bring the replicate table up to date.",
)
_UNDO_NOTE = (
    "Its guard fails once Q Capture or SQL Capture has one of these tables too, or a new Capture schema exists. "
    "It cannot see other products that read the log."
)


class Marked(NamedTuple):
    creator: str
    name: str
    error_code: int
    table: Table | None

    def __str__(self) -> str:
        return f"{self.creator}.{self.name}"

    @property
    def problem(self) -> str:
        """Why no ALTER would help."""
        return _NO_LOG.get(self.table.kind, "") if self.table else "it is not in the catalog"

    @property
    def captured(self) -> bool:
        return self.table is not None and self.table.data_capture

    @property
    def ready(self) -> bool:
        return self.captured and not self.error_code


def owner(db: Database) -> str:
    owners = [schema for schema, _ in catalog.table_names(db, catalog.Selection(names=[OBJECTS]))]
    if len(owners) != 1:
        found = f"an {OBJECTS} under each of {some(owners)}" if owners else f"no {OBJECTS}"
        raise msg.WHICH_OBJECTS.error(db=db.name, found=found)
    return owners[0]


def marked(db: Database, schema: str) -> list[Marked]:
    objects = qualified(schema, OBJECTS)
    rows = read_records(db, objects, f"SELECT CREATOR, NAME, ERROR_CODE FROM {objects}")
    listed = sorted({(row["CREATOR"], row["NAME"], row["ERROR_CODE"] or 0) for row in rows})
    selection = catalog.Selection({creator for creator, _, _ in listed}, {name for _, name, _ in listed})
    tables = catalog.tables(db, selection) if listed else {}
    return [Marked(creator, name, code, tables.get((creator, name))) for creator, name, code in listed]


def findings(tables: Sequence[Marked]) -> Iterator[Message]:
    """What a person has to put right."""
    for table in tables:
        if table.problem:
            yield msg.NO_TABLE(table=table, problem=table.problem)
        if table.error_code:
            yield msg.STOPPED(table=table, code=table.error_code)


def uncaptured(tables: Sequence[Marked]) -> list[Table]:
    return list({str(m): m.table for m in tables if m.table and not m.problem and not m.captured}.values())


def plan(db: Database, schema: str, tables: Sequence[Table]) -> Plan:
    """One unit of work, so that a failure leaves every table as it was."""
    alters = [_alter(table, "DATA CAPTURE CHANGES")._replace(hazards=_HAZARDS) for table in tables]
    unread = none_reads(db, [table.key for table in tables])
    undo = [guard(db.server, unread), COMMIT, *(_alter(table, "DATA CAPTURE NONE") for table in tables), COMMIT]
    purpose = f"Sets DATA CAPTURE CHANGES for the tables in {schema}.{OBJECTS}."
    return Plan(db, purpose, [guard(db.server), *alters, COMMIT], undo, _UNDO_NOTE)


def _alter(table: Table, clause: str) -> Step:
    return Step(ddl.alter(table, clause), clause.lower(), str(table))
