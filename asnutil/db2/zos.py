"""Db2 for z/OS: its catalog and its DDL."""

from collections.abc import Sequence
from typing import Literal

from asnutil.db2 import ddl
from asnutil.db2.database import Row
from asnutil.db2.dialect import Query
from asnutil.db2.model import LOBS, STRINGS, ZONED, Column, DataType, Grant, Index, Placement, Table, Tablespace
from asnutil.db2.plan import Step
from asnutil.db2.sql import identifier, identifiers, qualified, quoted

TABLES = Query("CREATOR", "NAME", "TYPE, DBNAME, TSNAME, DATACAPTURE, STATUS", "SYSIBM.SYSTABLES")
CREATED = "CREATEDTS"
COLUMNS = Query(
    "TBCREATOR",
    "TBNAME",
    'COLNO, NAME, COLTYPE, LENGTH, LENGTH2, SCALE, FOREIGNKEY, "NULLS", "DEFAULT", DEFAULTVALUE',
    "SYSIBM.SYSCOLUMNS",
    "NAME NOT LIKE 'DB2_GENERATED_%'",  # Db2's own, for LOBs and XML. A site's hidden column holds its data
)
COLUMN_NAME, COLUMN_TYPE = "NAME", "COLTYPE"
INDEXES = Query(
    "I.TBCREATOR",
    "I.TBNAME",
    "I.CREATOR, I.NAME, I.UNIQUERULE, K.COLSEQ, K.COLNAME, K.ORDERING",
    "SYSIBM.SYSINDEXES I JOIN SYSIBM.SYSKEYS K ON K.IXCREATOR = I.CREATOR AND K.IXNAME = I.NAME",
    "K.ORDERING <> ' '",  # an INCLUDE column is no part of the key
)
FOREIGN_KEYS = Query(
    "R.CREATOR",
    "R.TBNAME",
    "R.RELNAME, R.REFTBCREATOR, R.REFTBNAME, R.DELETERULE, R.ENFORCED, "
    "F.COLSEQ, F.COLNAME, COALESCE(K.COLNAME, C.NAME)",
    "SYSIBM.SYSRELS R "
    "LEFT JOIN SYSIBM.SYSFOREIGNKEYS F ON F.CREATOR = R.CREATOR AND F.TBNAME = R.TBNAME AND F.RELNAME = R.RELNAME "
    # SYSRELS names the parent's index unless the parent key is the primary key.
    "LEFT JOIN SYSIBM.SYSKEYS K ON K.IXCREATOR = R.IXOWNER AND K.IXNAME = R.IXNAME AND K.COLSEQ = F.COLSEQ "
    "LEFT JOIN SYSIBM.SYSCOLUMNS C ON C.TBCREATOR = R.REFTBCREATOR AND C.TBNAME = R.REFTBNAME AND C.KEYSEQ = F.COLSEQ",
)
TRIGGERS = Query("TBOWNER", "TBNAME", '"SCHEMA", NAME, TRIGTIME, TRIGEVENT', "SYSIBM.SYSTRIGGERS")
EXPRESSIONS = Query(
    "TBCREATOR",
    "TBNAME",
    """NAME, CASE "DEFAULT" WHEN 'Q' THEN 'AS ROW BEGIN' WHEN 'R' THEN 'AS ROW END' """
    "WHEN 'X' THEN 'AS TRANSACTION START ID' ELSE 'AS (' CONCAT DEFAULTVALUE CONCAT ')' END",
    "SYSIBM.SYSCOLUMNS",
    """"DEFAULT" IN ('Q', 'R', 'X', 'a')""",
)
RESERVED, RESTART = "S.MAXASSIGNEDVAL", "S.RESTARTWITH"
_COUNTER = f"S.START, S.INCREMENT, S.MINVALUE, S.MAXVALUE, S.CYCLE, S.CACHE, {RESERVED}, {RESTART}"
SEQUENCES = Query('S."SCHEMA"', "S.NAME", f"'', {_COUNTER}", "SYSIBM.SYSSEQUENCES S", "S.SEQTYPE = 'S'")
IDENTITIES = Query(
    "D.DCREATOR",
    "D.DNAME",
    f"D.DCOLNAME, {_COUNTER}",
    "SYSIBM.SYSSEQUENCESDEP D JOIN SYSIBM.SYSSEQUENCES S ON S.SEQUENCEID = D.BSEQUENCEID",
    "D.DTYPE = 'I' AND S.SEQTYPE = 'I'",
)
PENDING_CHANGES: Query | None = Query(
    "T.CREATOR",
    "T.NAME",
    "P.OPTION_KEYWORD",
    "SYSIBM.SYSTABLES T JOIN SYSIBM.SYSPENDINGDDL P ON P.DBNAME = T.DBNAME AND P.TSNAME = T.TSNAME",
)
GRANTS = Query(
    "TCREATOR",
    "TTNAME",
    "GRANTEETYPE, GRANTEE, UPDATECOLS, SELECTAUTH, INSERTAUTH, UPDATEAUTH, DELETEAUTH, ALTERAUTH, INDEXAUTH",
    "SYSIBM.SYSTABAUTH",
    # Other rows are packages that use the table, and the owner, who owns the schema's new tables too.
    "GRANTEETYPE IN (' ', 'L') AND GRANTEE <> TCREATOR",
)
VIEWS = Query("BCREATOR", "BNAME", "DCREATOR, DNAME", "SYSIBM.SYSVIEWDEP")
REORG_PENDING: Query | None = None  # these ALTERs leave only an advisory state
TABLESPACES = (
    "SELECT DBNAME, NAME, PGSIZE FROM SYSIBM.SYSTABLESPACE WHERE DBNAME IN "
    "(SELECT DBNAME FROM SYSIBM.SYSTABLES WHERE NAME LIKE 'IBMQREP%')"
)
PARTITIONING = "SELECT TYPE, PARTITIONS FROM SYSIBM.SYSTABLESPACE WHERE DBNAME = ? AND NAME = ?"
PLANS = "SELECT NAME, VALID, OPERATIVE FROM SYSIBM.SYSPLAN WHERE NAME IN ({})"
# Versions of a package pile up. The one that was bound last comes last.
PACKAGES = "SELECT COLLID, NAME, VALID, OPERATIVE FROM SYSIBM.SYSPACKAGE WHERE COLLID IN ({}) ORDER BY BINDTIME"
CAPTURE_CHANGES = "DATA CAPTURE CHANGES"
USER = "CURRENT SQLID"
SESSION: Sequence[str] = ()
ROW_LIMIT_IS_FIRM = True
AS_UNICODE = " CCSID UNICODE"
UNICODE_DUMMY = "SYSIBM.SYSDUMMYU"
CONSTANTS_FOLLOW_TABLES = True  # with tables of several CCSIDs, they take the runner's encoding and may lose characters

ROW_LIMITS = {4: 4056, 8: 8138, 16: 16330, 32: 32714}  # by page size in KB
TYPE_NAMES = {
    "LONGVAR": "VARCHAR",
    "VARG": "VARGRAPHIC",
    "LONGVARG": "VARGRAPHIC",
    "VARBIN": "VARBINARY",
    "TIMESTMP": "TIMESTAMP",
    "TIMESTZ": ZONED,
}
# Codes of SYSCOLUMNS.DEFAULT: row begin, row end, transaction start, special register, session variable, operation.
_COMPUTED = ("Q", "R", "X", "a", "b", "d")
_GENERATED: dict[str, Literal["ALWAYS", "BY DEFAULT"]] = {
    **dict.fromkeys(("A", "E", "I", *_COMPUTED), "ALWAYS"),
    **dict.fromkeys(("D", "F", "J"), "BY DEFAULT"),
}
_ATTRIBUTES_LOST = (
    "Db2 makes this table space itself, because the table has a LOB or no named database. "
    "Of the reference's attributes it gets only BUFFERPOOL and CCSID."
)
_POOLS = {8: "BP8K0", 16: "BP16K0", 32: "BP32K"}


def column(row: Row) -> Column:
    name, type_name, length, length2, scale, subtype, nulls, code, value = row
    data_type, nullable = _data_type(type_name.rstrip(), length, length2, scale, subtype), nulls == "Y"
    default = None if code == "Y" and nullable else _default(code, value, data_type)
    return Column(name.rstrip(), data_type, nullable, default, _GENERATED.get(code, ""), code in _COMPUTED)


def _data_type(name: str, length: int, lob_length: int, scale: int, subtype: str) -> DataType:
    name = TYPE_NAMES.get(name, name)
    if name in LOBS:
        return DataType(name, lob_length)
    if name in STRINGS:
        return DataType(name, length, bit=subtype == "B" and name.endswith("CHAR"))
    if name == "DECIMAL":
        return DataType(name, length, scale)
    if name == "TIMESTAMP" and length == 10 and not scale:  # made before a timestamp had a precision
        return DataType(name, 6)
    if name in ("TIMESTAMP", ZONED):
        return DataType(name, scale)
    if name == "FLOAT":
        return DataType("REAL" if length == 4 else "DOUBLE")
    return DataType(name, {8: 16, 16: 34}[length] if name == "DECFLOAT" else 0)


def _default(code: str, value: str | None, data_type: DataType) -> str | None:
    match code:
        case "1" | "7" | "8":
            return quoted(value or "")
        case "2" | "3" | "4" | "9":
            return value
        case "5":
            return f"X'{value}'"
        case "6":
            return f"UX'{value}'"
        case "B" | "Y":
            return data_type.implicit_default
    return {"S": "CURRENT SQLID", "U": "USER"}.get(code)


def grants(row: Row) -> list[Grant]:
    kind, grantee, some_columns, *held = row
    flags = dict(zip(("SELECT", "INSERT", "UPDATE", "DELETE", "ALTER", "INDEX"), held, strict=True))
    if some_columns == "*":
        del flags["UPDATE"]
    return ddl.grants("ROLE" if kind == "L" else "", grantee, flags)


def tablespace(row: Row) -> Tablespace:
    database, name, page_size = row
    return Tablespace(database.rstrip(), name.rstrip(), ROW_LIMITS[page_size])


def column_sql(column: Column) -> str:
    # z/OS takes no CURRENT TIMESTAMP here: a default with no value means that.
    now = column.default in ("CURRENT DATE", "CURRENT TIME", "CURRENT TIMESTAMP")
    return ddl.column(column, "" if now else column.default)


def create_table(table: Table, placement: Placement) -> list[Step]:
    if not placement.tablespace:
        return [_create_with_own_space(table, placement)]
    steps = [] if placement.attributes is None else [_create_tablespace(table, placement)]
    steps.append(_create_table(table, [f"IN {qualified(placement.database, placement.tablespace)}"]))
    # In a named table space, a table is unusable (-540) until its key has an index.
    keys = [index for index in table.indexes if index.kind == "primary"]
    return steps + [Step(ddl.create_index(table, key), "create index", f"{key.name} on {table.name}") for key in keys]


def _create_table(table: Table, clauses: list[str]) -> Step:
    columns = map(column_sql, table.columns.values())
    sql = ddl.create_table(table, columns, [*clauses, "VOLATILE"] if table.volatile else clauses)
    return Step(sql, "create table", table.name)


def _create_with_own_space(table: Table, placement: Placement) -> Step:
    """Db2 gives the table a table space of its own, with the index of its key and the objects of its LOBs."""
    clauses = [f"IN DATABASE {identifier(placement.database)}"] if placement.database else []
    clauses += [clause for clause in placement.attributes or () if clause.startswith(("BUFFERPOOL", "CCSID"))]
    return _create_table(table, clauses)._replace(hazards=(_ATTRIBUTES_LOST,) if placement.attributes else ())


def _create_tablespace(table: Table, placement: Placement) -> Step:
    clauses = [f"IN {identifier(placement.database)}", *(placement.attributes or ())]
    page = next((page for page, limit in ROW_LIMITS.items() if table.row_bytes <= limit), 32)
    if page in _POOLS and not any(clause.startswith("BUFFERPOOL") for clause in clauses):
        clauses.append(f"BUFFERPOOL {_POOLS[page]}")
    sql = "\n  ".join([f"CREATE TABLESPACE {identifier(placement.tablespace)}", *clauses])
    return Step(sql, "create table space", f"{placement.tablespace} for {table.name}")


def add_primary_key(table: Table, name: str, columns: Sequence[str]) -> list[str]:
    index = ddl.create_index(table, Index(name, "unique", tuple(columns)))
    return [index, ddl.alter(table, f"ADD PRIMARY KEY ({identifiers(columns)})")]


def needs_reorg(old: Column, new: Column) -> bool:
    return False


def reorg(table: Table) -> str:
    raise ValueError("on z/OS, REORG is a utility and not a statement")


def hazards(table: Table, old: Column | None, new: Column) -> tuple[str, ...]:
    found = [f"Table space {table.database}.{table.tablespace} goes into advisory REORG status; reorganise it later."]
    if old or (new.default or "").startswith("CURRENT"):
        found.append("Packages that use the table become invalid; bind them before the engine starts.")
    if old and any(old.name in index.columns for index in table.indexes):
        found.append("An index on the column may be left rebuild-pending; rebuild it before the engine starts.")
    return tuple(found)


def md5(sql: str) -> str:
    return f"HASH_MD5({sql})"  # HASH needs APPLCOMPAT V12R1M506, which ODBC's packages often lack
