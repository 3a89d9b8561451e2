"""Db2 for Linux, UNIX and Windows: its catalog and its DDL."""

from collections.abc import Sequence
from typing import Literal

from asnutil.db2 import ddl
from asnutil.db2.database import Row
from asnutil.db2.dialect import Query
from asnutil.db2.model import LOBS, STRINGS, Column, DataType, Grant, Placement, Table, Tablespace
from asnutil.db2.plan import Step
from asnutil.db2.sql import identifier, identifiers, literal

TABLES = Query("TABSCHEMA", "TABNAME", "TYPE, '', TBSPACE, DATACAPTURE, ''", "SYSCAT.TABLES")
CREATED = "CREATE_TIME"
COLUMNS = Query(
    "TABSCHEMA",
    "TABNAME",
    # DEFAULT is a CLOB, which would make the driver fetch a row at a time.
    'COLNO, COLNAME, TYPENAME, LENGTH, SCALE, CODEPAGE, "NULLS", CAST("DEFAULT" AS VARCHAR(254)), GENERATED, '
    "IDENTITY, ROWCHANGETIMESTAMP",
    "SYSCAT.COLUMNS",
)
COLUMN_NAME, COLUMN_TYPE = "COLNAME", "TYPENAME"
INDEXES = Query(
    "I.TABSCHEMA",
    "I.TABNAME",
    "I.INDSCHEMA, I.INDNAME, I.UNIQUERULE, K.COLSEQ, K.COLNAME, K.COLORDER",
    "SYSCAT.INDEXES I JOIN SYSCAT.INDEXCOLUSE K ON K.INDSCHEMA = I.INDSCHEMA AND K.INDNAME = I.INDNAME",
    "K.COLORDER <> 'I'",  # an INCLUDE column is no part of the key
)
FOREIGN_KEYS = Query(
    "R.TABSCHEMA",
    "R.TABNAME",
    "R.CONSTNAME, R.REFTABSCHEMA, R.REFTABNAME, R.DELETERULE, T.ENFORCED, F.COLSEQ, F.COLNAME, P.COLNAME",
    "SYSCAT.REFERENCES R "
    "JOIN SYSCAT.TABCONST T ON T.TABSCHEMA = R.TABSCHEMA AND T.TABNAME = R.TABNAME AND T.CONSTNAME = R.CONSTNAME "
    "LEFT JOIN SYSCAT.KEYCOLUSE F ON F.TABSCHEMA = R.TABSCHEMA AND F.TABNAME = R.TABNAME AND F.CONSTNAME = R.CONSTNAME "
    "LEFT JOIN SYSCAT.KEYCOLUSE P ON P.TABSCHEMA = R.REFTABSCHEMA AND P.TABNAME = R.REFTABNAME "
    "AND P.CONSTNAME = R.REFKEYNAME AND P.COLSEQ = F.COLSEQ",
)
TRIGGERS = Query("TABSCHEMA", "TABNAME", "TRIGSCHEMA, TRIGNAME, TRIGTIME, TRIGEVENT", "SYSCAT.TRIGGERS")
EXPRESSIONS = Query(
    "TABSCHEMA",
    "TABNAME",
    "COLNAME, CASE 'Y' WHEN ROWBEGIN THEN 'AS ROW BEGIN' WHEN ROWEND THEN 'AS ROW END' "
    "WHEN TRANSACTIONSTARTID THEN 'AS TRANSACTION START ID' ELSE CAST(TEXT AS VARCHAR(4000)) END",
    "SYSCAT.COLUMNS",
    "GENERATED = 'A' AND IDENTITY = 'N' AND ROWCHANGETIMESTAMP = 'N'",
)
RESERVED, RESTART = "NULLIF(S.NEXTCACHEFIRSTVALUE, S.START) - S.INCREMENT", ""
_COUNTER = f"S.START, S.INCREMENT, S.MINVALUE, S.MAXVALUE, S.CYCLE, S.CACHE, {RESERVED}, CAST(NULL AS INTEGER)"
SEQUENCES = Query("S.SEQSCHEMA", "S.SEQNAME", f"'', {_COUNTER}", "SYSCAT.SEQUENCES S", "S.SEQTYPE = 'S'")
IDENTITIES = Query("S.TABSCHEMA", "S.TABNAME", f"S.COLNAME, {_COUNTER}", "SYSCAT.COLIDENTATTRIBUTES S")
PENDING_CHANGES: Query | None = None
GRANTS = Query(
    "TABSCHEMA",
    "TABNAME",
    "GRANTEETYPE, GRANTEE, SELECTAUTH, INSERTAUTH, UPDATEAUTH, DELETEAUTH, ALTERAUTH, INDEXAUTH",
    "SYSCAT.TABAUTH",
)
VIEWS = Query("BSCHEMA", "BNAME", "TABSCHEMA, TABNAME", "SYSCAT.TABDEP")
REORG_PENDING: Query | None = Query(
    "T.TABSCHEMA",
    "T.TABNAME",
    "I.REORG_PENDING",
    # Table by table, because the view SYSIBMADM.ADMINTABINFO sizes every table of the database.
    "SYSCAT.TABLES T, TABLE(SYSPROC.ADMIN_GET_TAB_INFO(T.TABSCHEMA, T.TABNAME)) I",
    "T.TYPE = 'T' AND I.REORG_PENDING = 'Y'",
)
TABLESPACES = "SELECT TBSPACE, PAGESIZE FROM SYSCAT.TABLESPACES"
PARTITIONING = ""
OLDEST_WRITER = (
    "SELECT MIN(UOW_START_TIME) FROM TABLE(MON_GET_UNIT_OF_WORK(NULL, -2)) AS U WHERE UOW_LOG_SPACE_USED > 0"
)
CAPTURE_CHANGES = "DATA CAPTURE CHANGES INCLUDE LONGVAR COLUMNS"
USER = "USER"
# By default LUW waits for a lock for ever, and a running engine never gives up its own.
SESSION: Sequence[str] = ("SET CURRENT LOCK TIMEOUT 30",)
ROW_LIMIT_IS_FIRM = False  # extended row size lets a long row overflow its page
AS_UNICODE = ""  # a database has one code page
UNICODE_DUMMY = "SYSIBM.SYSDUMMY1"
CONSTANTS_FOLLOW_TABLES = False

ROW_LIMITS = {4096: 4005, 8192: 8101, 16384: 16293, 32768: 32677}
TYPE_NAMES = {"CHARACTER": "CHAR", "LONG VARCHAR": "VARCHAR", "LONG VARGRAPHIC": "VARGRAPHIC"}
_GENERATED: dict[str, Literal["ALWAYS", "BY DEFAULT"]] = {"A": "ALWAYS", "D": "BY DEFAULT"}


def column(row: Row) -> Column:
    name, type_name, length, scale, codepage, nulls, default, generated, identity, row_change = row
    type_name = TYPE_NAMES.get(type_name.rstrip(), type_name.rstrip())
    if type_name in STRINGS or type_name in LOBS:
        data_type = DataType(type_name, length, 0, codepage == 0 and type_name.endswith("CHAR"))
    elif type_name == "DECIMAL":
        data_type = DataType(type_name, length, scale)
    elif type_name == "TIMESTAMP":
        data_type = DataType(type_name, scale)
    else:
        data_type = DataType(type_name, {8: 16, 16: 34}[length] if type_name == "DECFLOAT" else 0)
    default = None if default is None or default.strip().upper() == "NULL" else default.strip()
    computed = generated in _GENERATED and "Y" not in (identity, row_change)
    return Column(name.rstrip(), data_type, nulls == "Y", default, _GENERATED.get(generated, ""), computed)


def grants(row: Row) -> list[Grant]:
    kind, grantee, *held = row
    flags = dict(zip(("SELECT", "INSERT", "UPDATE", "DELETE", "ALTER", "INDEX"), held, strict=True))
    return ddl.grants({"G": "GROUP", "R": "ROLE"}.get(kind, "USER"), grantee, flags)


def tablespace(row: Row) -> Tablespace:
    name, page_size = row
    return Tablespace("", name.rstrip(), ROW_LIMITS[page_size])


def column_sql(column: Column) -> str:
    return ddl.column(column, column.default)


def create_table(table: Table, placement: Placement) -> list[Step]:
    # The database's default may be BY COLUMN, which the engines cannot use.
    clauses = ["ORGANIZE BY ROW"] + ([f"IN {identifier(placement.tablespace)}"] if placement.tablespace else [])
    sql = ddl.create_table(table, map(column_sql, table.columns.values()), clauses)
    volatile = Step(ddl.alter(table, "VOLATILE CARDINALITY"), "make volatile", table.name)
    return [Step(sql, "create table", table.name), *[volatile] * table.volatile]


def add_primary_key(table: Table, name: str, columns: Sequence[str]) -> list[str]:
    return [ddl.alter(table, f"ADD PRIMARY KEY ({identifiers(columns)})")]


def needs_reorg(old: Column, new: Column) -> bool:
    return not (old.type.name == new.type.name and new.type.name in ("VARCHAR", "VARGRAPHIC"))


def reorg(table: Table) -> str:
    return command(f"REORG TABLE {ddl.name(table)}")


def command(text: str) -> str:
    """A command of LUW's command line, as SQL. It commits."""
    return f"CALL SYSPROC.ADMIN_CMD({literal(text)})"


def hazards(table: Table, old: Column | None, new: Column) -> tuple[str, ...]:
    if old and needs_reorg(old, new):
        return ("The table is unusable until the REORG that follows, whose time grows with its rows.",)
    return ()


def md5(sql: str) -> str:
    return f"HASH({sql}, 0)"
