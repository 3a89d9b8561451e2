"""What the control tables and the catalog say of a send queue's messages."""

from collections import defaultdict
from typing import Any, NamedTuple

from asnutil.db2 import catalog
from asnutil.db2.database import Database, Record, read, read_records
from asnutil.db2.model import LOBS, Column, Key, Table
from asnutil.db2.sql import qualified
from asnutil.events.notation import CODEPAGE, DELIMITERS
from asnutil.messages import events as msg
from asnutil.messages import nearest, some


class Published(NamedTuple):
    column: Column
    key: bool
    before: bool  # its before value is sent


class Publication(NamedTuple):
    name: str
    columns: tuple[Published, ...]  # in the table's order, which is that of the message
    changed_only: bool
    problem: str = ""  # why its values cannot be named


Publications = dict[Key, list[Publication]]


def queue_settings(db: Database, schema: str, sendq: str) -> dict[str, Any]:
    table, names = qualified(schema, "IBMQREP_SENDQUEUES"), [CODEPAGE, *DELIMITERS]
    # Not read_records: a blank may be a delimiter.
    rows = read(db, table, f"SELECT SENDQ, MESSAGE_FORMAT, {', '.join(names)} FROM {table}")
    queues = {name.rstrip(): rest for name, *rest in rows}
    if sendq not in queues:
        spelt = {name.upper(): name for name in queues}.get(sendq.upper())
        hint = f' Did you mean "{spelt}"?' if spelt else nearest(sendq, queues)
        raise msg.NO_QUEUE.error(table=table, db=db.name, sendq=sendq, hint=hint)
    form, *settings = queues[sendq]
    if form not in ("D", "E"):
        raise msg.NOT_DELIMITED.error(sendq=sendq, format=form)
    return dict(zip(names, settings, strict=True))


def publications(db: Database, schema: str, sendq: str) -> Publications:
    """Active or not: the messages may be older than a STOP."""
    subs, columns = qualified(schema, "IBMQREP_SUBS"), qualified(schema, "IBMQREP_SRC_COLS")
    sql = (
        "SELECT S.SUBNAME, S.SOURCE_OWNER, S.SOURCE_NAME, S.BEFORE_VALUES, S.CHANGED_COLS_ONLY, "
        f"C.SRC_COLNAME, C.IS_KEY, C.COL_OPTIONS_FLAG FROM {subs} S "
        f"LEFT JOIN {columns} C ON C.SUBNAME = S.SUBNAME WHERE S.SENDQ = ?"
    )
    listed: dict[tuple[str, str, str], list[Record]] = defaultdict(list)
    for row in read_records(db, f"the publications in {schema}", sql, [sendq]):
        listed[row["SOURCE_OWNER"], row["SOURCE_NAME"], row["SUBNAME"]].append(row)
    selection = catalog.Selection({key[0] for key in listed}, {key[1] for key in listed})
    tables = catalog.tables(db, selection) if listed else {}
    found: Publications = {}
    for (owner, table, name), rows in sorted(listed.items()):
        found.setdefault((owner, table), []).append(_publication(name, rows, tables.get((owner, table))))
    return found


def _publication(name: str, rows: list[Record], table: Table | None) -> Publication:
    chosen = {row["SRC_COLNAME"]: row for row in rows if row["SRC_COLNAME"]}
    if not table:
        return Publication(name, (), False, "its table is not in the catalog")
    if not chosen:
        return Publication(name, (), False, "it has no rows in IBMQREP_SRC_COLS")
    if gone := sorted(chosen.keys() - table.columns.keys()):
        return Publication(name, (), False, f"its table has no column {some(gone)}")
    columns = []
    for column in table.columns.values():
        if row := chosen.get(column.name):
            asked = row["IS_KEY"] > 0 or "Y" in (row["BEFORE_VALUES"], row["COL_OPTIONS_FLAG"][:1])
            columns.append(Published(column, row["IS_KEY"] > 0, asked and column.type.name not in LOBS))
    return Publication(name, tuple(columns), rows[0]["CHANGED_COLS_ONLY"] == "Y")
