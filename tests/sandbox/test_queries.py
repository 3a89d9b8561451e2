"""Where SQLite alone would answer differently from Db2."""

import random
from datetime import date

import pytest

from asnutil.db2.database import SqlError, run
from asnutil.sandbox import database, files


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    folder = str(tmp_path_factory.mktemp("sandbox"))
    files.create(folder, "DB2A", "luw")
    db = database.connect(folder, "DB2A")
    for sql in (
        "CREATE TABLE T (K INT NOT NULL, C CHAR(4), D DEC(25, 2), S TIMESTAMP, B CHAR(2) FOR BIT DATA)",
        "INSERT INTO T VALUES (1, 'a', 10, '2027-01-04 10:56:27.5', X'01'), (2, 'B', 9.5, '2027-01-04-09.00.00', NULL),"
        " (4, NULL, 12345678901234567890123.45, NULL, X'00FF')",
        "CREATE TABLE U (V VARCHAR(9), N INT)",
        "INSERT INTO U VALUES ('a', 2147483647), ('a  ', 1), ('z', NULL)",
        "CREATE VIEW W (KEY, TWICE) AS SELECT K, D * 2 FROM T WHERE K < 3",
        "CREATE ALIAS OTHER.A FOR W",
        "CREATE TABLE EMPTY (E INT)",
    ):
        db.execute(sql)
    db.commit()
    yield db
    db.close()


QUERIES = {
    "SELECT K FROM T WHERE C = 'a' AND C IN ('a  ') AND 'x' = 'x ' AND C BETWEEN 'a' AND 'a'": [1],
    "SELECT COUNT(*) FROM T JOIN U ON C = V": [2],
    "SELECT COUNT(*) FROM U GROUP BY V ORDER BY 1": [1, 2],
    "SELECT COUNT(DISTINCT V) FROM U": [2],
    "SELECT COUNT(*) FROM (SELECT V FROM U UNION SELECT C FROM T) AS X": [4],
    "SELECT K FROM T WHERE C IN (SELECT V FROM U)": [1],
    "SELECT K FROM T WHERE C LIKE 'b%' OR C LIKE 'a'": [],
    "SELECT K FROM T ORDER BY C": [2, 1, 4],
    "SELECT K FROM T ORDER BY C DESC": [4, 1, 2],
    "SELECT K FROM U LEFT JOIN T ON C = V ORDER BY K": [1, 1, None],
    "SELECT K FROM T ORDER BY D": [2, 1, 4],
    "SELECT K FROM T WHERE D > 9.6 AND D < 100 AND D = '10'": [1],
    "SELECT K FROM T WHERE D = 12345678901234567890123.44": [],
    "SELECT SUM(D) FROM T": ["12345678901234567890142.95"],
    "SELECT MIN(D) FROM T": ["9.50"],
    "SELECT AVG(D) FROM T WHERE K < 3": ["9.75000000"],
    "SELECT AVG(K) FROM T": [2],
    "SELECT AVG(E) FROM EMPTY": [None],
    "SELECT SUM(D) OVER (ORDER BY K) FROM T WHERE K < 3": ["10.00", "19.50"],
    "SELECT SUM(D) OVER (ORDER BY K DESC ROWS 0 PRECEDING) FROM T WHERE K < 3 ORDER BY K": ["10.00", "9.50"],
    "SELECT SUM(BIGINT(N)) FROM U": [2**31],
    "SELECT K FROM T WHERE S > '2027-01-04 10:00:00' AND S = '2027-01-04-10.56.27.500000000'": [1],
    "SELECT K FROM T WHERE S < CURRENT TIMESTAMP + 1000 DAYS AND S >= '2027-01-04' ORDER BY S": [2, 1],
    "SELECT K FROM T WHERE B = X'01' OR B > X'0000' AND K = 4": [1, 4],
    "SELECT K FROM T WHERE (K, C) > (1, 'a') AND (K, C) IN (SELECT K, RTRIM(C) FROM T)": [2],
    "SELECT K FROM T X WHERE NOT EXISTS (SELECT 1 FROM T WHERE K > X.K)": [4],
    "SELECT ROW_NUMBER() OVER (ORDER BY D) AS R FROM T ORDER BY K FETCH FIRST 2 ROWS ONLY WITH UR": [2, 1],
    "SELECT K FROM T WHERE K = 1 UNION ALL SELECT D FROM T WHERE K = 2 ORDER BY 1 DESC": ["9.50", "1.00"],
    "WITH N (I) AS (VALUES 1 UNION ALL SELECT I + 1 FROM N WHERE I < 3) SELECT I FROM N": [1, 2, 3],
    "SELECT A.TWICE FROM OTHER.A ORDER BY KEY": ["20.00", "19.00"],
    "SELECT A.K FROM T A, EMPTY RIGHT JOIN U ON E = N WHERE N = 1 ORDER BY 1": [1, 2, 4],
    "SELECT K + 1 + MAX(K) FROM T WHERE K \xac= 2 GROUP BY K + 1 HAVING MAX(D) > 0 ORDER BY 1": [3, 9],
    "SELECT K + (SELECT MAX(X.K) FROM T X WHERE X.K <= T.K) FROM T": [2, 4, 8],
    "SELECT DECODE(C, 'a', 1, NULL, 2, 3) FROM T ORDER BY K": [1, 3, 2],
    "SELECT 1 FROM T WHERE " + " OR ".join(f"K = {n}" for n in range(4, 3000)): [1],
}
VALUES = {
    "7 / 2": 3,
    "-7 / 2.0": "-3.5000000000000000000",
    "0.1 + 0.2": "0.3",
    "MOD(-7, 2)": -1,
    " + ".join(["1"] * 2000) + " - 1 + 2": 2001,
    " CONCAT ".join(["'ab'", "X'00'"] * 2000): "ab\0" * 2000,
    "ABS(-1.50)": "1.50",
    "DECIMAL(BIGINT('0123'), 3)": "123",
    "INTEGER(-1.9)": -1,
    "DECIMAL(1.999, 5, 2)": "1.99",
    "DOUBLE(1) / 4": 0.25,
    "COALESCE(NULL, 1, 2.50)": "1.00",
    "NULLIF('a ', 'a')": None,
    "CASE 'a ' WHEN 'a' THEN 'same' END": "same",
    "'a' CONCAT CHR(10) || 1": "a\n1",
    "X'00' CONCAT X'FF'": b"\0\xff",
    "CHAR('ab', 3) || SUBSTR('abc', 2) || TRIM(' x ')": "ab bcx",
    "SUBSTR(CAST('a' AS VARCHAR(5)), 1, 3)": "a  ",
    "UPPER('\xe9a')": "\xc9A",
    "LENGTH('\xe9 ')": 3,
    "HEX('A') || HEX(1)": "4101000000",
    "CAST('abc' AS VARCHAR(2))": "ab",
    "DAYS('2027-01-04')": date(2027, 1, 4).toordinal(),
    "MIDNIGHT_SECONDS('2027-01-04-01.02.03')": 3723,
    "DATE(TIMESTAMP('2027-03-01 00:00:00') - 1 MICROSECOND)": "2027-02-28",
    "TIMESTAMP('2027-01-04-00.00.00') - DECIMAL(-53000, 6)": "2027-01-04-05.30.00.000000",
    "VARCHAR(CAST('2027-01-04-01.02.03.5' AS TIMESTAMP(9)))": "2027-01-04-01.02.03.500000000",
    "VARCHAR(CAST('2027-01-04-01.02.03.5' AS TIMESTAMP(0)))": "2027-01-04-01.02.03",
    "VARCHAR(-0.50) || CHAR(DEC(0.2, 3, 2)) || CAST(10.0 AS VARCHAR(9))": "-.50.20  10.0",
    "SUBSTR(CURRENT SERVER, 1, 6) || SUBSTR(USER, 1, 8)": "DB2A  SANDBOX ",
    "VARCHAR(25E-2) || VARCHAR(-1E20) || VARCHAR(0E0)": "2.5E-1-1.0E200E0",
    "ROUND(-2.345, 2)": "-2.350",
    "ROUND(1250, -2) + TRUNC(19, -1)": 1310,
    "CEILING(-1.5) + FLOOR(-1.5)": "-3",
    "LEFT('abc', 2) || RIGHT('abc', 2) || LPAD(7, 3, '0') || RPAD('abc', 2) || RIGHT('a', 0)": "abbc007ab",
    "LOCATE('a', 'banana', 3) * 10 + POSSTR(CHAR('abc', 5), CHAR('c', 1))": 43,
    "TRIM(L '0' FROM '010') || STRIP('010', T, '0') || TRIM(BOTH FROM ' x ') || TRIM('0' FROM '010')": "1001x1",
    "DATE('01/31/2027') + 1 MONTH": "2027-02-28",
    "1 YEAR + DATE('29.02.2024')": "2025-02-28",
    "TIME('00.30.00') - 1 HOUR": "23.30.00",
    "TIMESTAMP('20270104000002') - (DEC(1500) / 1000) SECONDS": "2027-01-04-00.00.00.500000",
    "DATE('2000-03-15') - '1999-12-31'": "215",
    "TIME('00.32.56') - TIME('11.02.26')": "-102930",
    "TIMESTAMP('2027-03-01-00.00.00') - TIMESTAMP('2027-02-28-23.59.58.75')": "1.250000",
    "TIMESTAMPDIFF(4, CHAR(TIMESTAMP('2027-02-01-00.00.00') - TIMESTAMP('2027-03-01-01.00.30')))": -30 * 1440 - 60,
    "VARCHAR_FORMAT(TIMESTAMP('2027-01-04-13.02.03'), 'DD.MM.YYYY HH24:MI')": "04.01.2027 13:02",
    "CASE WHEN CURRENT TIMESTAMP = CURRENT_TIMESTAMP THEN CURRENT SERVER END": "DB2A",
}
ERRORS = {
    'SELECT "NOPE" FROM T': -206,
    'SELECT "k" FROM T': -206,
    "SELECT ROWID FROM T": -206,
    "SELECT K FROM T, T X": -203,
    "SELECT * FROM SQLITE_MASTER": -204,
    "SELECT 1": -104,
    "SELECT K FROM T WHERE K": -104,
    "SELECT K FROM T; DROP TABLE T": -104,
    "PRAGMA user_version = 9": -104,
    "SELECT SOUNDEX(C) FROM T": -142,
    "SELECT S - 5 FROM T": -142,
    "SELECT DATE(S) - 1 HOUR FROM T": -182,
    "SELECT TO_CHAR(S, 'MONTH') FROM T": -142,
    "SELECT K FROM T WHERE B LIKE X'0025'": -142,
    "SELECT C, COUNT(*) FROM T": -119,
    "SELECT * FROM U GROUP BY V": -119,
    "SELECT V FROM U GROUP BY 1": -119,
    "SELECT V FROM U GROUP BY V HAVING N > 0": -119,
    "SELECT N + 1 FROM U": -802,
    "SELECT -2 - N FROM U": -802,
    "SELECT BIGINT(N) * N * N FROM U": -802,
    "SELECT ABS(1, 2) FROM T": -142,
    "SELECT K FROM T WHERE S = 5": -401,
    "SELECT K FROM T WHERE S = 'soon'": -180,
    "SELECT K FROM T WHERE K = 'x'": -420,
    "SELECT 1 / (K - 4) FROM T": -802,
    "SELECT SUM(N) FROM U": -802,
    "VALUES DECIMAL(1000, 3)": -406,
    "SELECT N * 2 FROM U": -802,
    "SELECT (SELECT K FROM T) FROM U": -811,
    "SELECT K FROM T WHERE K = ?": -313,
    "VALUES " + "(" * 5000 + "1" + ")" * 5000: -101,
}


def short(value):
    return value[:60]


@pytest.mark.parametrize("sql", QUERIES, ids=short)
def test_queries(db, sql):
    assert [value for (value,) in run(db, sql).rows] == QUERIES[sql]


@pytest.mark.parametrize("sql", VALUES, ids=short)
def test_values(db, sql):
    assert run(db, f"SELECT {sql} FROM SYSIBM.SYSDUMMY1").rows == [(VALUES[sql],)]


@pytest.mark.parametrize("sql", ERRORS, ids=short)
def test_errors(db, sql):
    with pytest.raises(SqlError) as caught:
        run(db, sql)
    assert caught.value.sqlcode == ERRORS[sql]


def test_parameters_take_the_type_of_what_they_meet(db):
    sql = "SELECT CAST(? AS INT) FROM T WHERE C = ? AND D = ? AND S = ? AND B = ? AND K < ?"
    assert list(db.execute(sql, ["7", "a", 10, "2027-01-04 10:56:27.5", b"\1", 1.5]).rows) == [(7,)]


def test_damaged_statements_give_only_sql_errors(db):
    chance, ran = random.Random(1), 0
    seeds = [sql for sql in QUERIES if len(sql) < 200 and "WITH N" not in sql] + [
        f"VALUES {sql[:200]}" for sql in VALUES
    ]
    seeds += ["UPDATE T SET ( C , D ) = ( 'x' , DEFAULT ) WHERE K = 1", "INSERT INTO U ( V ) SELECT C FROM T"]
    seeds = [sql.replace("(", " ( ").replace(")", " ) ").split() for sql in seeds]
    pool = [word for words in seeds for word in words]
    for _ in range(4000):
        words = list(chance.choice(seeds))
        at = chance.randrange(len(words))
        words[at : at + chance.randrange(2)] = chance.sample(pool, chance.randrange(1, 3))
        try:
            run(db, " ".join(words))
            ran += 1
        except SqlError as error:
            assert error.sqlcode != -904
        db.rollback()
    assert 50 < ran < 2000
