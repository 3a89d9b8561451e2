import pytest

from asnutil.db2 import catalog, ddl
from asnutil.db2.catalog import Selection
from asnutil.db2.model import Counter

ALL, Q, T = Selection(), ("SANDBOX", "Q"), ("SANDBOX", "T")
NEXT = "SELECT NEXT VALUE FOR Q FROM SYSIBM.SYSDUMMY1"


def drawn(sql, count):
    return [sql(NEXT)[0][0] for _ in range(count)]


@pytest.mark.parametrize(
    ("options", "values"),
    [
        ("", [1, 2, 3]),
        ("INCREMENT BY -5", [-1, -6, -11]),
        ("START WITH 4 INCREMENT BY 2 MINVALUE 1 MAXVALUE 7 CYCLE", [4, 6, 1, 3, 5, 7, 1]),
        ("START WITH 2 INCREMENT BY -1 MINVALUE 1 MAXVALUE 3 CYCLE NO CACHE", [2, 1, 3]),
        ("AS DECIMAL(25) START WITH 100000000000000000000 CACHE 2", [str(10**20 + n) for n in range(3)]),
    ],
)
def test_a_sequence_gives_its_values(luw, options, values):
    luw(f"CREATE SEQUENCE Q {options}")
    assert drawn(luw, len(values)) == values


def test_the_catalog_moves_a_cache_at_a_time(sql):
    sql("CREATE SEQUENCE Q AS SMALLINT START WITH 10 INCREMENT BY 2 CACHE 3")
    assert catalog.sequences(sql.db, ALL) == {Q: Counter(*Q, "", 10, 2, 10, 32767, False, 3, None)}
    shown = [(drawn(sql, 1)[0], catalog.sequences(sql.db, ALL)[Q].next_value) for _ in range(4)]
    assert shown == [(10, 16), (12, 16), (14, 16), (16, 22)]
    sql(ddl.restart(catalog.sequences(sql.db, ALL)[Q], 32766))
    assert catalog.sequences(sql.db, ALL)[Q].next_value == {"zos": 32766, "luw": 22}[sql.platform]
    assert (drawn(sql, 1), sql.code(NEXT), sql.code("ALTER SEQUENCE Q RESTART WITH 32768")) == ([32766], -359, -846)
    assert (sql.code("CREATE SEQUENCE Q"), sql.code(f"DROP SEQUENCE Q; {NEXT}")) == (-601, -204)


def test_two_jobs_share_a_sequence_without_waiting(luw, session):
    luw("CREATE SEQUENCE Q CACHE 2; COMMIT")
    other = session()
    assert [drawn(job, 1)[0] for job in (luw, other, luw, other)] == [1, 2, 3, 4]
    assert luw(f"ROLLBACK; {NEXT}") == [(5,)]


def test_each_row_draws_once(luw):
    luw("CREATE SEQUENCE Q; CREATE TABLE T (K INT, V INT); INSERT INTO T (K) VALUES NEXT VALUE FOR Q, (NEXTVAL FOR Q)")
    luw("INSERT INTO T SELECT NEXT VALUE FOR Q, K FROM T")
    assert luw("SELECT * FROM T") == [(1, None), (2, None), (3, 1), (4, 2)]
    assert luw.code("INSERT INTO T VALUES (NEXT VALUE FOR Q, NEXT VALUE FOR Q)") == -142


def test_a_given_value_leaves_the_identity_behind(sql):
    sql("CREATE TABLE T (K INT GENERATED ALWAYS AS IDENTITY (START WITH 5, CACHE 10) PRIMARY KEY, V INT)")
    assert sql.code("INSERT INTO T VALUES (5, 0)") == -798
    sql(f"{ddl.set_generated(catalog.tables(sql.db, ALL)[T], 'K')}; INSERT INTO T VALUES (5, 0); COMMIT")
    assert sql.code("INSERT INTO T (V) VALUES 1") == -803
    sql(f"{ddl.restart(catalog.identities(sql.db, ALL)[T], 6)}; RENAME T TO U; INSERT INTO U (V) VALUES 1")
    assert sql("SELECT K FROM U ORDER BY K") == [(5,), (6,)]
    assert [(str(c), c.reserved) for c in catalog.identities(sql.db, ALL).values()] == [("SANDBOX.U.K", 15)]
    assert sql("DROP TABLE U") == [] and catalog.identities(sql.db, ALL) == catalog.sequences(sql.db, ALL) == {}


def test_a_column_follows_its_expression(luw):
    luw("CREATE TABLE T (K INT GENERATED ALWAYS AS IDENTITY, V INT, G INT NOT NULL GENERATED ALWAYS AS (K * 10 + V))")
    luw("INSERT INTO T (V) VALUES 1, 2; UPDATE T SET V = 5 WHERE K = 2; ALTER TABLE T ADD H INT AS (-V)")
    assert luw("SELECT * FROM T") == [(1, 1, 11, -1), (2, 5, 25, -5)]
    assert [column.name for column in catalog.tables(luw.db, ALL)[T].columns.values() if column.computed] == ["G", "H"]
    assert (luw.code("UPDATE T SET G = 0"), luw.code("ALTER TABLE T DROP V")) == (-798, -206)


def test_temporal_columns_are_seen_as_generated(sql):
    sql(
        "CREATE TABLE T (K INT, B TIMESTAMP(12) NOT NULL GENERATED ALWAYS AS ROW BEGIN, "
        "E TIMESTAMP(12) NOT NULL GENERATED ALWAYS AS ROW END, "
        "X TIMESTAMP(12) GENERATED ALWAYS AS TRANSACTION START ID, "
        "WHO VARCHAR(128) GENERATED ALWAYS AS (CURRENT SQLID), PERIOD SYSTEM_TIME (B, E))"
    )
    columns = catalog.tables(sql.db, ALL)[T].columns.values()
    assert [(c.generated, c.computed) for c in columns] == [("", False), *[("ALWAYS", True)] * 4]
    assert sql("INSERT INTO T (K) VALUES 1; SELECT YEAR(E), WHO FROM T") == [(9999, "SANDBOX")]
