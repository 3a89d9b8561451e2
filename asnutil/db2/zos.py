"""Db2 for z/OS: its catalog and its DDL."""

from collections.abc import Sequence
from typing import Literal

from asnutil.db2 import ddl
from asnutil.db2.database import Row
from asnutil.db2.dialect import Query
from asnutil.db2.model import LOBS, STRINGS, Column, DataType, Grant, Index, Placement, Table, Tablespace
from asnutil.db2.plan import Step
from asnutil.db2.sql import identifier, identifiers, qualified, quoted

TABLES = Query("CREATOR", "NAME", "TYPE, DBNAME, TSNAME, DATACAPTURE, STATUS", "SYSIBM.SYSTABLES")
COLUMNS = Query(
    "TBCREATOR",
    "TBNAME",
    'COLNO, NAME, COLTYPE, LENGTH, LENGTH2, SCALE, FOREIGNKEY, "NULLS", "DEFAULT", DEFAULTVALUE',
    "SYSIBM.SYSCOLUMNS",
    "NAME NOT LIKE 'DB2_GENERATED_%'",  # Db2's own, for LOBs and XML. A site's hidden column holds its data
)
INDEXES = Query(
    "I.TBCREATOR",
    "I.TBNAME",
    "I.CREATOR, I.NAME, I.UNIQUERULE, K.COLSEQ, K.COLNAME, K.ORDERING",
    "SYSIBM.SYSINDEXES I JOIN SYSIBM.SYSKEYS K ON K.IXCREATOR = I.CREATOR AND K.IXNAME = I.NAME",
    "K.ORDERING <> ' '",  # an INCLUDE column is no part of the key
)
FOREIGN_KEYS = Query("CREATOR", "TBNAME", "RELNAME, REFTBCREATOR, REFTBNAME, DELETERULE", "SYSIBM.SYSRELS")
GRANTS = Query(
    "TCREATOR",
    "TTNAME",
    "GRANTEETYPE, GRANTEE, UPDATECOLS, SELECTAUTH, INSERTAUTH, UPDATEAUTH, DELETEAUTH, ALTERAUTH, INDEXAUTH",
    "SYSIBM.SYSTABAUTH",
    # Other rows are packages that use the table, and the owner, who owns the schema's new tables too.
    "GRANTEETYPE IN (' ', 'L') AND GRANTEE <> TCREATOR",
)
DEPENDENTS: Sequence[Query] = (
    Query("BCREATOR", "BNAME", "'VIEW', DCREATOR, DNAME", "SYSIBM.SYSVIEWDEP"),
    Query("TBOWNER", "TBNAME", "'TRIGGER', \"SCHEMA\", NAME", "SYSIBM.SYSTRIGGERS"),
)
REORG_PENDING: Query | None = None  # these ALTERs leave only an advisory state
TABLESPACES = (
    "SELECT DBNAME, NAME, PGSIZE FROM SYSIBM.SYSTABLESPACE WHERE DBNAME IN "
    "(SELECT DBNAME FROM SYSIBM.SYSTABLES WHERE NAME LIKE 'IBMQREP%')"
)
USER = "CURRENT SQLID"
SESSION: Sequence[str] = ()
ROW_LIMIT_IS_FIRM = True
AS_UNICODE = " CCSID UNICODE"
UNICODE_DUMMY = "SYSIBM.SYSDUMMYU"

ROW_LIMITS = {4: 4056, 8: 8138, 16: 16330, 32: 32714}  # by page size in KB
TYPE_NAMES = {
    "LONGVAR": "VARCHAR",
    "VARG": "VARGRAPHIC",
    "LONGVARG": "VARGRAPHIC",
    "VARBIN": "VARBINARY",
    "TIMESTMP": "TIMESTAMP",
    "TIMESTZ": "TIMESTAMP WITH TIME ZONE",
}
_GENERATED: dict[str, Literal["ALWAYS", "BY DEFAULT"]] = {
    "A": "ALWAYS",
    "E": "ALWAYS",
    "I": "ALWAYS",
    "D": "BY DEFAULT",
    "F": "BY DEFAULT",
    "J": "BY DEFAULT",
}
_ATTRIBUTES_LOST = (
    "Db2 makes this table space itself, because the table has a LOB or no named database. "
    "Of the reference's attributes it gets only BUFFERPOOL and CCSID."
)
_POOLS = {8: "BP8K0", 16: "BP16K0", 32: "BP32K"}


def column(row: Row) -> Column:
    name, type_name, length, length2, scale, subtype, nulls, code, value = row
    type_name = TYPE_NAMES.get(type_name.rstrip(), type_name.rstrip())
    if type_name in STRINGS or type_name in LOBS:
        bit = subtype == "B" and type_name.endswith("CHAR")
        data_type = DataType(type_name, length2 if type_name in LOBS else length, 0, bit)
    elif type_name == "DECIMAL":
        data_type = DataType(type_name, length, scale)
    elif type_name == "TIMESTAMP":
        data_type = DataType(type_name, 6 if length == 10 and not scale else scale)
    elif type_name == "FLOAT":
        data_type = DataType("REAL" if length == 4 else "DOUBLE")
    else:
        data_type = DataType(type_name, {8: 16, 16: 34}[length] if type_name == "DECFLOAT" else 0)
    default = {
        **dict.fromkeys("178", quoted(value or "")),
        **dict.fromkeys("2349", value),
        "5": f"X'{value}'",
        "6": f"UX'{value}'",
        "B": data_type.implicit_default,
        "Y": None if nulls == "Y" else data_type.implicit_default,
        "S": "CURRENT SQLID",
        "U": "USER",
    }.get(code)
    return Column(name.rstrip(), data_type, nulls == "Y", default, _GENERATED.get(code, ""))


def grants(row: Row) -> list[Grant]:
    kind, grantee, some_columns, *held = row
    flags = dict(zip(("SELECT", "INSERT", "UPDATE", "DELETE", "ALTER", "INDEX"), held, strict=True))
    if some_columns == "*":
        del flags["UPDATE"]
    return ddl.grants("ROLE" if kind == "L" else "", grantee, flags)


def tablespace(row: Row) -> Tablespace:
    return Tablespace(row[0].rstrip(), row[1].rstrip(), ROW_LIMITS[row[2]])


def column_sql(column: Column) -> str:
    # z/OS takes no CURRENT TIMESTAMP here: a default with no value means that.
    now = column.default in ("CURRENT DATE", "CURRENT TIME", "CURRENT TIMESTAMP")
    return ddl.column(column, "" if now else column.default)


def create_table(table: Table, placement: Placement) -> list[Step]:
    database, columns = placement.database, map(column_sql, table.columns.values())
    volatile = ["VOLATILE"] * table.volatile
    if not placement.tablespace:
        # Db2 gives the table a table space of its own, with the index of its key and the objects of its LOBs.
        where = [f"IN DATABASE {identifier(database)}"] if database else []
        where += [clause for clause in placement.attributes or () if clause.startswith(("BUFFERPOOL", "CCSID"))]
        where += volatile
        hazards = (_ATTRIBUTES_LOST,) if placement.attributes else ()
        return [Step(ddl.create_table(table, columns, where), "create table", table.name, hazards)]
    steps = []
    if placement.attributes is not None:
        clauses = [f"IN {identifier(database)}", *placement.attributes]
        page = next((page for page, limit in ROW_LIMITS.items() if table.row_bytes <= limit), 32)
        if page in _POOLS and not any(clause.startswith("BUFFERPOOL") for clause in clauses):
            clauses.append(f"BUFFERPOOL {_POOLS[page]}")
        sql = "\n  ".join([f"CREATE TABLESPACE {identifier(placement.tablespace)}", *clauses])
        steps.append(Step(sql, "create table space", f"{placement.tablespace} for {table.name}"))
    where = [f"IN {qualified(database, placement.tablespace)}", *volatile]
    steps.append(Step(ddl.create_table(table, columns, where), "create table", table.name))
    # In a named table space, a table is unusable (-540) until its key has an index.
    keys = [index for index in table.indexes if index.kind == "primary"]
    return steps + [Step(ddl.create_index(table, key), "create index", f"{key.name} on {table.name}") for key in keys]


def add_primary_key(table: Table, name: str, columns: Sequence[str]) -> list[str]:
    index = ddl.create_index(table, Index(name, "unique", tuple(columns)))
    return [index, ddl.alter(table, f"ADD PRIMARY KEY ({identifiers(columns)})")]


def needs_reorg(old: Column, new: Column) -> bool:
    return False


def reorg(table: Table) -> str:
    raise ValueError("on z/OS, REORG is a utility and not a statement")


def hazards(table: Table, old: Column | None, new: Column) -> tuple[str, ...]:
    found = ["The table space goes into advisory REORG status; reorganise it when convenient."]
    if old or (new.default or "").startswith("CURRENT"):
        found.append("Packages that use the table become invalid; bind them before the engine starts.")
    if old and any(old.name in index.columns for index in table.indexes):
        found.append("An index on the column may be left rebuild-pending; rebuild it before the engine starts.")
    return tuple(found)


def md5(sql: str) -> str:
    return f"HASH_MD5({sql})"  # HASH needs APPLCOMPAT V12R1M506, which ODBC's packages often lack
