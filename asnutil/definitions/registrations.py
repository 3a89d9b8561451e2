"""SQL Replication's Capture side: a source table's registration, and its change-data (CD) table."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from asnutil.control.sides import QCAP
from asnutil.control.state import Control
from asnutil.db2 import catalog, ddl
from asnutil.db2.database import Record
from asnutil.db2.dialect import dialect
from asnutil.db2.model import LOBS, Column, DataType, Index, Key, Placement, Table, dotted
from asnutil.db2.plan import COMMIT, Allow, Edit, Risk, Step, count_is, guard, on_server
from asnutil.db2.sql import equals, insert_if, where_clause
from asnutil.definitions.draft import Journal
from asnutil.definitions.planned_catalog import PlannedCatalog, refuse
from asnutil.definitions.subscribing import capture_changes
from asnutil.messages import asnclp as clp_msg
from asnutil.messages import registrations as msg
from asnutil.messages import some

REGISTER, SUBSCRIBERS = "IBMSNAP_REGISTER", "IBMSNAP_PRUNCNTL"
USUAL_PREFIX = "X"
_ACTIVE = "A"
_POSITION = DataType("VARCHAR", 16, bit=True)
_FLAG = DataType("CHAR", 1)
_OWN_COLUMNS = (
    Column("IBMSNAP_COMMITSEQ", _POSITION, nullable=False),
    Column("IBMSNAP_INTENTSEQ", _POSITION, nullable=False),
    Column("IBMSNAP_OPERATION", _FLAG, nullable=False),
)
_USUAL_ROW: Record = {
    "SOURCE_VIEW_QUAL": 0,
    "GLOBAL_RECORD": "N",
    "SOURCE_STRUCTURE": 1,
    "SOURCE_CONDENSED": "Y",
    "SOURCE_COMPLETE": "Y",
    "DISABLE_REFRESH": 0,
    "ARCH_LEVEL": "0801",
    "CONFLICT_LEVEL": "0",
    "CHGONLY": "N",
    "RECAPTURE": "Y",
    "OPTION_FLAGS": "NNNN",
    "STOP_ON_ERROR": "Y",
    "STATE": "I",  # until a subscriber sends CAPSTART
}
_FOR_GOOD = "The undo script makes the table again, without its rows."


class Registration(NamedTuple):
    source: Table
    cd_table: Key
    columns: Mapping[str, bool]  # those that are captured, and whether each has a before image
    prefix: str = USUAL_PREFIX
    update_as_delete_insert: bool = False
    placement: Placement = Placement()


class Register:
    """One Capture schema's registrations, as the plan leaves them so far."""

    def __init__(self, control: Control, server: PlannedCatalog, *, stored: bool) -> None:
        self.control, self._server, self._stored = control, server, stored
        self._table, self._here = control.name(REGISTER), on_server(control.db.server)
        rows = control.read(REGISTER, "*", "WHERE GLOBAL_RECORD = 'N' AND SOURCE_VIEW_QUAL = 0") if stored else []
        self._rows = {(row["SOURCE_OWNER"], row["SOURCE_TABLE"]): row for row in rows}
        self._cd_tables = {(row["CD_OWNER"], row["CD_TABLE"]) for row in rows}

    def has(self, source: Key) -> bool:
        return source in self._rows

    def create(self, journal: Journal, wanted: Registration) -> None:
        source, row, table = wanted.source.key, _row(wanted), _cd_table(wanted)
        existing = self._server.table(wanted.cd_table)
        if self.has(source):
            self._require_same(wanted, row, existing, table)
            return
        if existing and not self._is_left_over(existing, table):
            refuse(existing, f"it is there already, so it cannot become the CD table of {wanted.source}")
        capture_changes(journal, self._server, source)
        if not existing:
            existing = self._indexed(table)
            journal.ddl += self._creation(existing, wanted.placement)
            self._server.put(existing)
        ready = [catalog.has_index(self.control.db, existing), catalog.captures_changes(self.control.db, wanted.source)]
        journal.ddl += [COMMIT, self._insert(source, row, *ready), COMMIT]
        unused = ["STATE = 'I'", "CD_NEW_SYNCHPOINT IS NULL", equals("CD_TABLE", row["CD_TABLE"])]
        journal.undo.insert(0, self._delete(source, row, *unused)._replace(must_change=False))
        self._rows[source] = row
        self._cd_tables.add(wanted.cd_table)

    def _require_same(self, wanted: Registration, row: Record, existing: Table | None, table: Table) -> None:
        held = self._rows[wanted.source.key]
        compared = ("CD_OWNER", "CD_TABLE", "BEFORE_IMG_PREFIX", "CHG_UPD_TO_DEL_INS")
        differences = [f"{name} is {held[name]}, not {row[name]}" for name in compared if held[name] != row[name]]
        if not differences and not (existing and existing.columns.keys() == table.columns.keys()):
            differences.append(f"{table} has other columns" if existing else f"{table} is gone")
        if differences:
            names = {"noun": "registration", "name": wanted.source, "schema": self.control}
            raise clp_msg.DIFFERS.error(**names, differences=some(differences))

    def _is_left_over(self, existing: Table, table: Table) -> bool:
        """By a run that stopped halfway, or by an undo script."""
        alike = existing.columns == table.columns and bool(existing.indexes)
        return alike and existing.key not in self._cd_tables and not self._has_rows(existing)

    def _has_rows(self, table: Table) -> bool:
        return table.key not in self._server.planned and self._server.has_rows(table)

    def _indexed(self, table: Table) -> Table:
        name = self._server.free_index_name(table.schema, f"IX{table.name}")
        self._server.index_names.add((table.schema, name))
        return table._replace(indexes=(Index(name, "unique", ("IBMSNAP_COMMITSEQ", "IBMSNAP_INTENTSEQ")),))

    def _creation(self, table: Table, placement: Placement) -> list[Step]:
        created = dialect(self.control.db.platform).create_table(table, placement)
        indexes = [Step(ddl.create_index(table, index)) for index in table.indexes if index.kind != "primary"]
        return [*(step._replace(subject=str(table)) for step in created), *indexes]

    def drop(self, journal: Journal, source: Key) -> list[Risk]:
        row = self._rows.pop(source)
        self._require_unused(source, row)
        cd_key = row["CD_OWNER"], row["CD_TABLE"]
        self._cd_tables.discard(cd_key)
        table = self._server.table(cd_key) if row["CD_TABLE"] else None
        gone = guard(self.control.db.server, [count_is(self._table, 0, *_its(source))])
        journal.ddl += [self._delete(source, row, f"STATE <> '{_ACTIVE}'"), *self._versions(source), gone, COMMIT]
        # Capture starts afresh for it, so the undo leaves out how far it had come.
        back = {name: value for name, value in row.items() if "SYNCH" not in name}
        undo = [self._insert(source, back)._replace(must_change=False)]
        risks = []
        if table:
            if self._has_rows(table):
                risks.append(Risk(Allow.DELETES, msg.HAS_CHANGES(table=table)))
            journal.ddl += [Step(f"DROP TABLE {ddl.name(table)}", "drop table", str(table), (_FOR_GOOD,)), COMMIT]
            undo = [gone, COMMIT, *self._creation(table, Placement()), COMMIT, *undo]
            self._server.drop(table)
        journal.undo[:0] = undo
        return risks

    def _require_unused(self, source: Key, row: Record) -> None:
        name = dotted(source)
        if row["STATE"] == _ACTIVE:
            raise msg.ACTIVE.error(table=name, signals=self.control.name("IBMSNAP_SIGNAL"))
        rest = f"WHERE {' AND '.join(_its(source))}"
        subscribers = self.control.read(SUBSCRIBERS, "APPLY_QUAL, SET_NAME", rest) if self._stored else []
        if subscribers:
            sets = some(sorted({f"{each['APPLY_QUAL']}.{each['SET_NAME']}" for each in subscribers}))
            raise msg.SUBSCRIBED.error(table=name, sets=sets, rows=self.control.name(SUBSCRIBERS))

    def _versions(self, source: Key) -> Iterator[Step]:
        """What Capture knows of the table's earlier shapes. A Q Capture in the same schema shares those tables."""
        if self.control.has(QCAP.parms):
            return
        tables, columns = map(self.control.name, ("IBMQREP_TABVERSION", "IBMQREP_COLVERSION"))
        source_owner, source_name = source
        its = f"{equals('SOURCE_OWNER', source_owner)} AND {equals('SOURCE_NAME', source_name)}"
        unregistered = f"{self._here}\n  AND {count_is(self._table, 0, *_its(source))}"
        same_table = f"SELECT 1 FROM {tables} T WHERE T.TABLEID1 = C.TABLEID1 AND T.TABLEID2 = C.TABLEID2 AND {its}"
        yield Step(f"DELETE FROM {columns} C\nWHERE EXISTS ({same_table})\n  AND {unregistered}")
        yield Step(f"DELETE FROM {tables}\nWHERE {its}\n  AND {unregistered}")

    def _insert(self, source: Key, row: Record, *conditions: str) -> Step:
        given = {name: value for name, value in row.items() if value is not None}
        sql = insert_if(self._table, given, self._here, count_is(self._table, 0, *_its(source)), *conditions)
        name = dotted(source)
        return Step(sql, "create registration", name, edits=[Edit(self._table, name, None, given)], must_change=True)

    def _delete(self, source: Key, row: Record, *conditions: str) -> Step:
        unsubscribed = count_is(self.control.name(SUBSCRIBERS), 0, *_its(source))
        where = where_clause(*_its(source), *conditions, self._here, unsubscribed)
        name = dotted(source)
        edits = [Edit(self._table, name, row, None)]
        return Step(f"DELETE FROM {self._table}\n{where}", "drop registration", name, edits=edits, must_change=True)


def _its(source: Key) -> list[str]:
    owner, name = source
    return [equals("SOURCE_OWNER", owner), equals("SOURCE_TABLE", name), "SOURCE_VIEW_QUAL = 0"]


def _row(wanted: Registration) -> Record:
    owner, name = wanted.cd_table
    return {
        "SOURCE_OWNER": wanted.source.schema,
        "SOURCE_TABLE": wanted.source.name,
        "CD_OWNER": owner,
        "CD_TABLE": name,
        "PHYS_CHANGE_OWNER": owner,
        "PHYS_CHANGE_TABLE": name,
        "BEFORE_IMG_PREFIX": wanted.prefix if any(wanted.columns.values()) else None,
        "CHG_UPD_TO_DEL_INS": "Y" if wanted.update_as_delete_insert else "N",
        **_USUAL_ROW,
    }


def _cd_table(wanted: Registration) -> Table:
    source = wanted.source
    refuse(source, *(f"it has no column {name}" for name in wanted.columns if name not in source.columns))
    columns = list(_OWN_COLUMNS)
    for column in source.columns.values():
        if column.name in wanted.columns:
            columns += _images(column, wanted.prefix if wanted.columns[column.name] else "")
    names = [column.name for column in columns]
    twice = sorted({name for name in names if names.count(name) > 1})
    refuse(source, *(f"its CD table would have two columns {name}; give another PREFIX" for name in twice))
    refuse(
        source, *(f"its column {c.name} is a ROWID; leave it out of COLS" for c in columns if c.type.name == "ROWID")
    )
    return Table(*wanted.cd_table, {column.name: column for column in columns}, volatile=True)


def _images(column: Column, prefix: str) -> list[Column]:
    """Of a LOB or XML value, Capture notes only that it has changed."""
    if column.type.name in (*LOBS, "XML"):
        return [Column(column.name, _FLAG)]
    after = Column(column.name, column.type, column.nullable)
    return [after, Column(prefix + column.name, column.type)] if prefix else [after]
