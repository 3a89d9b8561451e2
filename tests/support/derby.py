"""Embedded Apache Derby, whose SQL descends from Db2's, as an engine that owes nothing to asnutil."""

import faulthandler
import os
import re
from functools import cache
from itertools import count

import pytest

from asnutil.db2.model import Column, DataType, Index, Table
from asnutil.db2.script import statements

JAR = os.environ.get("DERBY_JAR", "/usr/share/java/derby.jar")
RAISED = "RAISED "

# Every way in which a script is changed before Derby sees it, in order. An empty statement is not run.
REWRITES = [
    # What Derby has no notion of.
    (r"^(SET CURRENT|CALL SYSPROC\.ADMIN_CMD|CREATE (TABLESPACE|DATABASE)|GRANT)\b.*", ""),
    (r"^ALTER TABLE \S+ (DATA CAPTURE|VOLATILE) .*", ""),
    (r"^(CREATE TABLE .*\))( ORGANIZE BY ROW| (IN DATABASE|IN|BUFFERPOOL|CCSID|DATA CAPTURE) \S+| VOLATILE)+$", r"\1"),
    (r"\(SELECT COUNT\(\*\) FROM SYSCAT\.TABLES T, TABLE\(.*?REORG_PENDING = 'Y'\)", "0"),
    # Words that only Derby reserves.
    (r"(?<=[(,] )(SQLCODE|SQLSTATE)\b", r'"\1"'),
    # A default with no value.
    (r"\b(TIMESTAMP|DATE|TIME)((?: NOT NULL)? WITH DEFAULT)(?=,| ?\)|$)", r"\1\2 CURRENT \1"),
    # Binary strings.
    (r"\bVARBINARY(\(\d+\))", r"VARCHAR\1 FOR BIT DATA"),
    (r"\bBINARY(\(\d+\))", r"CHAR\1 FOR BIT DATA"),
    (r"(FOR BIT DATA(?: NOT NULL)? WITH DEFAULT) ''", r"\1 X''"),
    (r" CONCAT ", " || "),
    (r"^ALTER TABLE (\S+) RENAME COLUMN (\S+) TO ", r"RENAME COLUMN \1.\2 TO "),
    # Derby evaluates a guard, whose verdict then comes back as a value.
    (r"RAISE_ERROR\(('\w+'), ('[^']*')\)", rf"'{RAISED}' || \1 || ' ' || \2"),
    (r"\bCURRENT SERVER\b", "(SELECT NAME FROM DB2.SERVER)"),
    # It has no DATA CAPTURE, so any table that is there counts as having it.
    (r"\b(SYSIBM\.SYSTABLES|SYSCAT\.TABLES)\b", "DB2.TABLES"),
    (r"\b(?:SYSIBM|SYSCAT)\.(SYSCOLUMNS|SYSINDEXES|SYSKEYS|COLUMNS|INDEXES|INDEXCOLUSE)\b", r"DB2.\1"),
]
# Derby changes a type only by lengthening a VARCHAR. For any other change, _retype moves the values to a new column.
_RETYPE = re.compile(r"ALTER TABLE (\S+)\.(\S+) ALTER COLUMN (\S+) SET DATA TYPE (?!VARCHAR)(.*)")
# Db2's catalog, as far as a guard counts it. No SQL reaches the columns of Derby's indexes, so JDBC fills KEYS.
_CATALOG = [
    "CREATE TABLE DB2.SERVER (NAME VARCHAR(18))",
    "CREATE TABLE DB2.KEYS (S VARCHAR(128), T VARCHAR(128), I VARCHAR(128), U CHAR(1))",
    """CREATE VIEW DB2.COLUMNS (TABSCHEMA, TABNAME, COLNAME, TYPENAME) AS SELECT SCHEMANAME, TABLENAME, COLUMNNAME,
       SUBSTR(CAST(COLUMNDATATYPE AS CHAR(60)), 1, LOCATE(' ', CAST(COLUMNDATATYPE AS CHAR(60))))
       FROM SYS.SYSSCHEMAS JOIN SYS.SYSTABLES USING (SCHEMAID) JOIN SYS.SYSCOLUMNS ON REFERENCEID = TABLEID""",
    """CREATE VIEW DB2.TABLES (TABSCHEMA, TABNAME, CREATOR, NAME, DATACAPTURE)
       AS SELECT DISTINCT TABSCHEMA, TABNAME, TABSCHEMA, TABNAME, 'Y' FROM DB2.COLUMNS""",
    "CREATE VIEW DB2.SYSCOLUMNS (TBCREATOR, TBNAME, NAME, COLTYPE, HIDDEN) AS SELECT C.*, 'N' FROM DB2.COLUMNS C",
    """CREATE VIEW DB2.INDEXES (TABSCHEMA, TABNAME, INDSCHEMA, INDNAME, UNIQUERULE)
       AS SELECT DISTINCT S, T, S, I, U FROM DB2.KEYS""",
    "CREATE VIEW DB2.SYSINDEXES (TBCREATOR, TBNAME, CREATOR, NAME, UNIQUERULE) AS SELECT * FROM DB2.INDEXES",
    "CREATE VIEW DB2.INDEXCOLUSE (INDSCHEMA, INDNAME, COLORDER) AS SELECT S, I, 'A' FROM DB2.KEYS",
    "CREATE VIEW DB2.SYSKEYS (IXCREATOR, IXNAME, ORDERING) AS SELECT * FROM DB2.INDEXCOLUSE",
]
_numbers = count()


class GuardFailed(Exception):
    pass


@cache
def _driver():
    import jpype

    if not os.path.exists(JAR):
        raise FileNotFoundError(f"{JAR} is not there")
    faulthandler.disable()  # the JVM needs SIGSEGV for itself
    jpype.startJVM(
        f"-Dderby.stream.error.file={os.devnull}", "-XX:TieredStopAtLevel=1", classpath=[JAR], convertStrings=True
    )
    return jpype.JClass("org.apache.derby.jdbc.EmbeddedDriver")()


class Derby:
    """An empty database in memory. Without Derby the test is skipped, or under CI fails."""

    def __init__(self, platform, server):
        try:
            driver = _driver()
        except (ImportError, OSError, ValueError) as error:
            reason = f"Derby needs JPype1, Java and derby.jar (libderby-java, or DERBY_JAR): {error}"
            pytest.fail(reason) if "CI" in os.environ else pytest.skip(reason)
        self.platform = platform
        self.connection = driver.connect(f"jdbc:derby:memory:db{next(_numbers)};create=true", None)
        self.connection.setAutoCommit(False)
        for sql in [*_CATALOG, f"INSERT INTO DB2.SERVER VALUES ('{server}')"]:
            self.sql(sql)
        self.connection.commit()

    def sql(self, sql):
        """As it stands. The rows of a query, as text."""
        with self.connection.createStatement() as statement:
            return _rows(statement.getResultSet()) if statement.execute(sql) else None

    def run(self, script):
        """Stops at the first error and rolls back, as the script asks."""
        try:
            for _, sql in statements(script.splitlines(), self.platform):
                self._run(re.sub(r"('[^']*')|\s+", lambda match: match[1] or " ", sql))
        except Exception:
            self.connection.rollback()
            raise

    def _run(self, sql):
        for pattern, replacement in REWRITES:
            sql = re.sub(pattern, replacement, sql)
        if re.search(r"DB2\.(SYS)?INDEXES", sql):
            self._fill_keys()
        if sql == "COMMIT":
            self.connection.commit()
        elif retype := _RETYPE.fullmatch(sql):
            self._retype(*retype.groups())
        elif sql and (rows := self.sql(sql)) and rows[0][0].startswith(RAISED):
            raise GuardFailed(rows[0][0].removeprefix(RAISED))

    def _fill_keys(self):
        self.sql("DELETE FROM DB2.KEYS")
        for schema, table in self._names("%"):
            keys = [
                f"('{schema}', '{table}', '{index.name}', '{'U' if index.unique else 'D'}')"
                for index in self._indexes(schema, table)
                for _ in index.columns
            ]
            if keys:
                self.sql(f"INSERT INTO DB2.KEYS VALUES {', '.join(keys)}")

    def _retype(self, schema, name, column, new_type):
        table, target = self._table(schema, name), f"{schema}.{name}"
        old = table.columns[column]
        assert all(column not in index.columns for index in table.indexes), "dropping the column would lose an index"
        self.sql(f"ALTER TABLE {target} ADD COLUMN RETYPED {new_type}" + f" DEFAULT {old.default}" * bool(old.default))
        self.sql(f"UPDATE {target} SET RETYPED = {column}")
        self.sql(f"ALTER TABLE {target} DROP COLUMN {column} RESTRICT")
        self.sql(f"RENAME COLUMN {target}.RETYPED TO {column}")
        if not old.nullable:
            self.sql(f"ALTER TABLE {target} ALTER COLUMN {column} NOT NULL")

    def tables(self, schema):
        """From Derby's own catalog, by name."""
        return {name: self._table(schema, name) for _, name in self._names(schema)}

    def _names(self, schema):
        found = _rows(self.connection.getMetaData().getTables(None, schema, "%", ["TABLE"]))
        return [(row[1], row[2]) for row in found if row[1] != "DB2"]

    def _table(self, schema, name):
        rows = [
            row for row in _rows(self.connection.getMetaData().getColumns(None, schema, name, "%")) if row[2] == name
        ]
        return Table(schema, name, {row[3]: _column(row) for row in rows}, self._indexes(schema, name))

    def _indexes(self, schema, name):
        catalog, found = self.connection.getMetaData(), {}
        primary = {row[3] for row in _rows(catalog.getPrimaryKeys(None, schema, name))}
        for row in _rows(catalog.getIndexInfo(None, schema, name, False, True)):
            found.setdefault((row[5], row[3] == "false"), []).append((row[8], row[9]))
        return tuple(
            Index(
                index,
                "index" if not unique else "primary" if {column for column, _ in keys} == primary else "unique",
                tuple(column for column, _ in keys),
                tuple(column for column, order in keys if order == "D"),
            )
            for (index, unique), keys in found.items()
        )


def _rows(result):
    with result:
        columns = range(1, result.getMetaData().getColumnCount() + 1)
        return [tuple(result.getString(n) for n in columns) for _ in iter(result.next, False)]


def _column(row):
    name, type_name, size, scale, default, identity = row[3], row[5], row[6], row[8], row[12], row[22] == "YES"
    base = type_name.split()[0]
    length = int(size) if base in ("CHAR", "VARCHAR", "CLOB", "BLOB", "DECIMAL") else 6 if base == "TIMESTAMP" else 0
    type = DataType(base, length, int(scale) if base == "DECIMAL" else 0, "BIT" in type_name)
    default = None if identity or default in (None, "NULL") else default.replace("X''", "''")
    return Column(name, type, row[17] == "YES", default, "ALWAYS" if identity else "")


def comparable(table):
    """What Derby can hold of a table: no BINARY types, storage, column order or names of keys' indexes."""

    def held(type):
        return DataType(type.name.replace("BINARY", "CHAR"), type.length, 0, True) if "BINARY" in type.name else type

    columns = {name: column._replace(type=held(column.type)) for name, column in table.columns.items()}
    return columns, {index._replace(name="") if index.kind == "primary" else index for index in table.indexes}
