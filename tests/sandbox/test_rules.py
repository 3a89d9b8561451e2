"""The rules of Db2 that a migration can trip over."""

import pytest

from asnutil.db2 import catalog
from asnutil.db2.catalog import Selection

TABLE = "CREATE TABLE T (K SMALLINT NOT NULL PRIMARY KEY, V VARCHAR(3)); INSERT INTO T VALUES (1, 'a'); COMMIT"
ALL = Selection(["SANDBOX"])


def test_ddl_is_transactional(sql):
    sql(TABLE)
    before = catalog.tables(sql.db, ALL)
    sql("CREATE TABLE U (A INT); INSERT INTO U VALUES 1; ALTER TABLE T ADD N INT; CREATE INDEX I ON T (V); ROLLBACK")
    assert (catalog.tables(sql.db, ALL), sql.code("SELECT * FROM U")) == (before, -204)
    sql("DROP TABLE T; ROLLBACK")
    assert sql("SELECT * FROM T") == [(1, "a")]


def test_a_statement_that_fails_leaves_nothing_and_keeps_earlier_work(sql):
    sql(f"{TABLE}; CREATE TABLE U (A INT)")
    for statement, code in {
        "ALTER TABLE T ADD N INT ADD K INT": -612,
        "CREATE TABLE X (A INT, A INT)": -612,
        "CREATE TABLE T (A INT)": -601,
        "CREATE TABLE X (A INT) IN NOWHERE": -204,
        "CREATE TABLE X (A CHAR DEFAULT 'ab')": -574,
        "CREATE TABLE X (A INT B INT)": -104,
        "CREATE INDEX I ON T (NOPE)": -205,
        "ALTER TABLE NOPE ADD N INT": -204,
        "ALTER TABLE T ADD N INT NOT NULL": -193,
        "ALTER TABLE T ALTER V SET DATA TYPE VARCHAR(2)": -190,
        "ALTER TABLE T ALTER K SET DATA TYPE CHAR(9)": -190,
        "INSERT INTO T VALUES (2, 'b'), (1, 'c')": -803,
        "INSERT INTO T VALUES (2, 'b'), (NULL, 'c')": -407,
        "INSERT INTO T VALUES (2, 'long')": -404 if sql.platform == "zos" else -433,
        "INSERT INTO T (K) VALUES (40000)": -406,
        "INSERT INTO T (K) VALUES (CURRENT DATE)": -408,
        "INSERT INTO T (K) VALUES (2, 3)": -117,
        "UPDATE T SET NOPE = 1": -206,
        "DELETE FROM SYSIBM.SYSDUMMY1": -607,
    }.items():
        assert sql.code(statement) == code, statement
    assert (sql("SELECT * FROM T"), sql("SELECT * FROM U")) == ([(1, "a")], [])


def test_alter_keeps_values_and_defaults_apply_from_then_on(sql):
    sql(f"{TABLE}; ALTER TABLE T ADD C CHAR(2) NOT NULL DEFAULT 'x' ADD D DEC(3, 1) DEFAULT -1")
    sql("ALTER TABLE T ALTER C SET DEFAULT 'y' ALTER D DROP DEFAULT ALTER V SET DATA TYPE VARCHAR(5)")
    sql("ALTER TABLE T RENAME COLUMN K TO ID; COMMIT; INSERT INTO T (ID, V) VALUES (2, 'abcde  ')")
    assert sql("SELECT * FROM T") == [(1, "a", "x ", "-1.0"), (2, "abcde", "y ", None)]
    assert sql.code("INSERT INTO T (ID) VALUES (2)") == -803


def test_a_repeated_insert_takes_the_default_of_the_moment(zos):
    insert = "INSERT INTO A.T (K) VALUES (1); COMMIT"
    zos(f"CREATE TABLE A.T (K INT, V VARCHAR(8) DEFAULT CURRENT SQLID); {insert}; SET CURRENT SQLID = 'B'; {insert}")
    zos(f"ALTER TABLE A.T ALTER V SET DEFAULT 'C'; COMMIT; {insert}")
    assert zos("SELECT V FROM A.T") == [("SANDBOX",), ("B",), ("C",)]


def test_a_new_type_converts_the_values_and_their_index(zos):
    zos(f"{TABLE}; ALTER TABLE T ALTER K SET DATA TYPE DECIMAL(9, 2) ALTER V SET DATA TYPE CHAR(4); COMMIT")
    assert (zos("SELECT * FROM T WHERE K = 1"), zos.code("INSERT INTO T (K) VALUES (1)")) == ([("1.00", "a   ")], -803)


def test_a_unique_key_counts_nulls_and_padded_strings_as_equal(sql):
    sql(f"{TABLE}; INSERT INTO T (K) VALUES 2, 3")
    assert sql.code("CREATE UNIQUE INDEX I ON T (V)") == -603
    sql("DELETE FROM T WHERE K = 3; CREATE UNIQUE INDEX I ON T (V)")
    assert {sql.code(f"INSERT INTO T VALUES (3, {value})") for value in ("NULL", "'a '")} == {-803}
    assert sql.code("CREATE INDEX I ON T (K, V)") == -601
    assert sql("DROP INDEX I; INSERT INTO T (K) VALUES 3; SELECT COUNT(*) FROM T") == [(3,)]


def test_identity(sql):
    sql("CREATE TABLE T (K INT GENERATED ALWAYS AS IDENTITY (START WITH 5), A INT); INSERT INTO T (A) VALUES 1, 2")
    assert sql("DELETE FROM T WHERE K = 6; INSERT INTO T VALUES (DEFAULT, 3); SELECT K FROM T") == [(5,), (7,)]
    assert (sql("VALUES IDENTITY_VAL_LOCAL()"), sql.code("INSERT INTO T VALUES (1, 1)")) == ([("7",)], -798)


def test_zos_needs_a_commit_between_alter_and_data(zos):
    zos(f"{TABLE}; SELECT * FROM T; ALTER TABLE T ADD N INT")
    assert {zos.code(sql) for sql in ("UPDATE T SET N = 1", "SELECT * FROM T")} == {-910}
    zos("COMMIT; UPDATE T SET N = 1")
    assert zos.code("ALTER TABLE T ADD M INT") == -910


def test_zos_table_in_a_named_space_needs_its_index_and_lob_objects(zos):
    zos("CREATE TABLESPACE S IN D; CREATE TABLE T (K INT NOT NULL, L CLOB, PRIMARY KEY (K)) IN D.S")
    assert (zos.code("SELECT * FROM T"), catalog.tables(zos.db, ALL)["SANDBOX", "T"].incomplete) == (-540, True)
    assert zos.code("CREATE UNIQUE INDEX I ON T (K); SELECT * FROM T") == -747
    zos("CREATE LOB TABLESPACE L IN D; CREATE AUX TABLE A IN D.L STORES T COLUMN L; CREATE UNIQUE INDEX J ON A")
    table = catalog.tables(zos.db, ALL)["SANDBOX", "T"]
    assert (zos("SELECT * FROM T"), table.incomplete, table.indexes[0][:2]) == ([], False, ("I", "primary"))


def test_zos_table_spaces_take_one_new_table(zos):
    assert zos.code("CREATE TABLESPACE S IN D; CREATE TABLE A (K INT) IN D.S; CREATE TABLE B (K INT) IN D.S") == -646
    zos("CREATE TABLESPACE OLD IN D SEGSIZE 4; CREATE TABLE B (K INT) IN D.OLD; CREATE TABLE C (K INT) IN D.OLD")
    assert zos.code("COMMIT; CREATE TABLE E (K INT) IN D.OLD") == -646
    zos("DROP TABLESPACE D.OLD; CREATE TABLE WIDE (V VARCHAR(9000)) IN DATABASE D")
    assert zos("SELECT PGSIZE, IMPLICIT, NTABLES FROM SYSIBM.SYSTABLESPACE ORDER BY 1") == [(4, "N", 1), (16, "Y", 1)]
    assert zos("DROP DATABASE D; SELECT NAME FROM SYSIBM.SYSTABLES") == []


def test_luw_needs_a_reorg_after_a_change_of_type(luw):
    luw(f"{TABLE}; ALTER TABLE T ALTER V SET DATA TYPE VARCHAR(9) ADD N INT; UPDATE T SET N = 1")
    luw("CREATE TABLE OTHER (K INT); ALTER TABLE T ALTER K SET DATA TYPE INT")
    assert {luw.code(sql) for sql in ("UPDATE T SET N = 2", "CREATE INDEX I ON T (N)")} == {-668}
    assert catalog.reorg_pending(luw.db, ALL) == {("SANDBOX", "T")}
    luw("CALL SYSPROC.ADMIN_CMD('REORG TABLE ' CONCAT 'T'); ROLLBACK; INSERT INTO T (K) VALUES 40000")
    assert not catalog.reorg_pending(luw.db, ALL)


def test_luw_converts_text_to_bit_data(luw):
    luw(f"{TABLE}; ALTER TABLE T ALTER V SET DATA TYPE VARCHAR(9) FOR BIT DATA")
    assert (luw("SELECT V FROM T"), luw.code("DELETE FROM T")) == ([(b"a",)], -668)


def test_foreign_keys_and_partitions_show_in_the_catalog(zos):
    zos(f"{TABLE}; CREATE TABLESPACE S IN D NUMPARTS 4; CREATE TABLE C (K SMALLINT CONSTRAINT F REFERENCES T) IN D.S")
    assert zos("SELECT TYPE, PARTITIONS FROM SYSIBM.SYSTABLESPACE WHERE NAME = 'S'") == [("R", 4)]
    assert zos("SELECT TBNAME, RELNAME, REFTBNAME FROM SYSIBM.SYSRELS") == [("C", "F", "T")]
    assert zos("ALTER TABLE C DROP CONSTRAINT F; SELECT * FROM SYSIBM.SYSRELS") == []


def test_views_triggers_and_grants_show_in_the_catalog(sql):
    sql(f"{TABLE}; CREATE VIEW V AS SELECT * FROM T; SET SCHEMA X; CREATE VIEW W AS SELECT K FROM SANDBOX.V")
    sql("CREATE TRIGGER G AFTER UPDATE OF K, V ON SANDBOX.T FOR EACH ROW MODE DB2SQL VALUES (1)")
    sql("GRANT ALL ON SANDBOX.T TO ROLE R; REVOKE ALTER, INDEX, DELETE, UPDATE ON SANDBOX.T FROM ROLE R")
    assert catalog.dependents(sql.db, ALL)["SANDBOX", "T"] == [("VIEW", "SANDBOX.V"), ("TRIGGER", "X.G")]
    assert catalog.grants(sql.db, ALL)["SANDBOX", "T"] == [("ROLE", "R", ("SELECT", "INSERT"), False)]
    assert sql("SELECT * FROM W") == [(1,)]
    sql("DROP TABLE SANDBOX.T")
    assert not catalog.table_names(sql.db, Selection()) and not catalog.dependents(sql.db, Selection())


def test_a_view_keeps_its_columns_when_its_table_gains_one(sql):
    sql(f"{TABLE}; CREATE VIEW V AS SELECT * FROM T; ALTER TABLE T ADD N INT; COMMIT")
    assert sql("SELECT * FROM V") == [(1, "a")]


@pytest.mark.parametrize("name", ["a", 'A"B', "A.B", "A^a", "A\\"])
def test_names_that_sqlite_would_confuse(luw, name):
    odd = '"' + name.replace('"', '""') + '"'
    luw(f"CREATE TABLE A (A INT); CREATE TABLE {odd} (A INT, {odd} INT); INSERT INTO A VALUES 1")
    luw(f"INSERT INTO {odd} VALUES (2, 3); RENAME TABLE A TO B")
    assert luw(f"SELECT B.A, {odd}.* FROM B, {odd}") == [(1, 2, 3)]
