"""Control tables with rows in them, and pictures of a subsystem to compare."""

from contextlib import closing

from asnutil.db2 import catalog
from asnutil.db2.database import read_records
from asnutil.db2.model import NUMBERS
from asnutil.db2.sql import insert, qualified

PARMS = {"QCAP": "IBMQREP_CAPPARMS", "QAPP": "IBMQREP_APPLYPARMS"}
QUEUES = {"QCAP": ("IBMQREP_SENDQUEUES", "APPLY_LEVEL"), "QAPP": ("IBMQREP_RECVQUEUES", "CAPTURE_LEVEL")}
LEVELS = {"zos": ["1021", "1140.0", "1140.100", "1140.103"], "luw": ["1021", "1140.101", "1140.104", "1140.106"]}
SIDES_AND_PLATFORMS = [(platform, side) for platform in LEVELS for side in PARMS]
OK = (0, 4)


def site(box, platform, side, level, db="DB2A", schema="ASN"):
    """A subsystem with that side's tables, and two rows in each."""
    box.subsystem(db, platform)
    box.control_tables(side, level, db, schema)
    add_rows(box, db, schema)


def add_rows(box, db="DB2A", schema="ASN"):
    script = []
    for table in tables(box, db).values():
        if table.schema == schema and table.name not in (*PARMS.values(), "IBMQREP_SUB_PARTS"):
            needed = [c for c in table.columns.values() if not c.generated and _needs_value(c, table)]
            for n in (1, 2) if needed else ():
                row = {c.name: 0 if c.name == "QDEPTH" else _value(c.type, n) for c in needed}  # the queues are drained
                script.append(insert(qualified(schema, table.name), row))
    box.sql(";\n".join(script), db)


def _needs_value(column, table):
    keyed = any(column.name in index.columns for index in table.indexes if index.unique)
    return keyed or (not column.nullable and column.default is None)


def _value(data_type, n):
    if data_type.name == "TIMESTAMP":
        return f"2020-01-0{n}-00.00.00.000000"
    if data_type.bit or "BINARY" in data_type.name:
        return bytes([n])
    return n - 1 if data_type.name in NUMBERS else str(n)


def tables(box, db="DB2A"):
    with closing(box.site.connect(db)) as connection:
        found = catalog.tables(connection, catalog.Selection(name_like="IBM%"))
    return {str(table): table for table in found.values()}


def shape(box, db="DB2A"):
    """Without what differs between a migrated table and a new one: order, names of indexes, storage."""
    return {
        name: (dict(t.columns), {(i.kind, i.columns, i.descending) for i in t.indexes}, t.data_capture)
        for name, t in tables(box, db).items()
    }


def rows(box, db="DB2A"):
    with closing(box.site.connect(db)) as connection:
        return {
            name: read_records(connection, name, f"SELECT * FROM {qualified(t.schema, t.name)}")
            for name, t in tables(box, db).items()
        }


def values(box, db="DB2A"):
    """The rows without the times at which they were made, to compare two subsystems."""
    return {
        name: [{c: v for c, v in row.items() if not c.endswith("_TIME") and c != "OLDEST_TRANS"} for row in found]
        for name, found in rows(box, db).items()
    }


def restricted(after, before):
    """`after`, with just the tables and columns that `before` has. A column that is gone shows as such."""
    return {
        name: [{c: new.get(c, "gone") for c in old} for old, new in zip(found, after[name], strict=True)]
        for name, found in before.items()
    }


def parms(box, side, db="DB2A", schema="ASN"):
    with closing(box.site.connect(db)) as connection:
        return read_records(connection, "", f"SELECT * FROM {qualified(schema, PARMS[side])}")[0]


def levels(box, side, db="DB2A", schema="ASN"):
    row = parms(box, side, db, schema)
    return row["ARCH_LEVEL"], row.get("CONTROL_TABLES_LEVEL"), row.get("CURRENT_LEVEL")


def steps(report):
    return [(step["action"], step["subject"]) for side in report.result["sides"] for step in side["steps"]]


def actions(report):
    return [action for action, _ in steps(report)]
