import pytest

from asnutil.db2 import catalog, ddl
from asnutil.db2.model import ForeignKey

PARENT = (
    "CREATE TABLE P (K INT NOT NULL PRIMARY KEY, A CHAR(3) NOT NULL, B DEC(5, 1) NOT NULL, UNIQUE (A, B)); "
    "INSERT INTO P VALUES (1, 'a', 1), (2, 'b', 2); "
)


def child(rule):
    table = f"CREATE TABLE C (K INT NOT NULL PRIMARY KEY, P INT REFERENCES P {rule})"
    return f"{table}; INSERT INTO C VALUES (7, 1), (8, NULL)"


def test_the_catalog_gives_the_columns_of_both_ends(sql):
    sql(f"{PARENT}{child('ON DELETE CASCADE')}; CREATE TABLE D (X DEC(5, 1), Y CHAR(3))")
    sql("ALTER TABLE D CONSTRAINT F FOREIGN KEY (X, Y) REFERENCES P (B, A) NOT ENFORCED")
    c, d, p = (("SANDBOX", name) for name in "CDP")
    keys = [ForeignKey("FK1", c, p, "C", ("P",), ("K",)), ForeignKey("F", d, p, "A", ("Y", "X"), ("A", "B"), False)]
    assert catalog.foreign_keys(sql.db) == keys
    assert sql(f"INSERT INTO D VALUES (9, 'z'); {'; '.join(map(ddl.drop_foreign_key, keys))}") == []
    assert catalog.foreign_keys(sql.db) == []
    sql("; ".join(map(ddl.add_foreign_key, keys)))
    assert catalog.foreign_keys(sql.db) == keys


@pytest.mark.parametrize(
    ("change", "code"),
    [
        ("INSERT INTO C VALUES (9, 2), (10, 3)", -530),
        ("INSERT INTO C SELECT K + 10, K + 1 FROM P", -530),
        ("UPDATE C SET P = 3", -530),
        ("UPDATE P SET K = K + 1", -531),
        ("DELETE FROM P", -532),
    ],
)
def test_a_change_that_leaves_an_orphan_fails_whole(luw, change, code):
    luw(PARENT + child(""))
    assert luw.code(change) == code
    assert (luw("SELECT K FROM P ORDER BY K"), luw("SELECT * FROM C ORDER BY K")) == ([(1,), (2,)], [(7, 1), (8, None)])
    luw("INSERT INTO C VALUES (9, 2); UPDATE C SET P = 2; UPDATE P SET K = 3 - K; DELETE FROM P WHERE K = 1")


def test_delete_rules_reach_grandchildren_and_the_log(zos):
    zos(f"{PARENT}{child('ON DELETE CASCADE')}; CREATE TABLE G (C INT REFERENCES C ON DELETE SET NULL)")
    zos("CREATE TABLE R (C INT REFERENCES C ON DELETE RESTRICT); INSERT INTO G VALUES 7; INSERT INTO R VALUES 7")
    assert zos.code("DELETE FROM P") == -532
    zos("DELETE FROM R; ALTER TABLE C DATA CAPTURE CHANGES; ALTER TABLE G DATA CAPTURE CHANGES")
    assert zos.db.execute("DELETE FROM P").affected == 2
    assert (zos("SELECT K FROM C"), zos("SELECT C FROM G")) == ([(8,)], [(None,)])
    logged = zos.db._sqlite.execute("SELECT name, before, after FROM log WHERE before IS NOT NULL").fetchall()
    assert logged == [("C", '{"K":7,"P":1}', None), ("G", '{"C":7}', '{"C":null}')]


def test_a_table_that_refers_to_itself_is_judged_after_the_statement(luw):
    luw("CREATE TABLE T (K INT NOT NULL PRIMARY KEY, UP INT REFERENCES T ON DELETE CASCADE)")
    luw("INSERT INTO T VALUES (3, 2), (2, 1), (1, 1), (4, NULL); DELETE FROM T WHERE K = 1")
    assert luw("SELECT K FROM T") == [(4,)]


def test_the_two_ends_may_differ_in_type(luw):
    luw(f"{PARENT}CREATE TABLE D (X INT, Y VARCHAR(9), FOREIGN KEY (Y, X) REFERENCES P (A, B))")
    luw("INSERT INTO D VALUES (1, 'a')")
    assert (luw.code("INSERT INTO D VALUES (1, 'a   z')"), luw.code("DELETE FROM P")) == (-530, -532)


def test_enforcing_a_key_checks_the_rows_that_are_there(luw):
    luw(f"{PARENT}{child('')}; ALTER TABLE C ALTER FOREIGN KEY FK1 NOT ENFORCED; DELETE FROM P")
    assert luw.code("ALTER TABLE C ALTER FOREIGN KEY FK1 ENFORCED") == -667
    assert luw.code("ALTER TABLE C ADD FOREIGN KEY (P) REFERENCES P") == -667
    assert luw.code("DELETE FROM C; ALTER TABLE C ALTER FOREIGN KEY FK1 ENFORCED; INSERT INTO C VALUES (1, 1)") == -530


def test_a_key_must_suit_its_parent(sql):
    sql(f"{PARENT}CREATE TABLE KEYLESS (K INT)")
    codes = {"INT REFERENCES KEYLESS": -539, "DATE REFERENCES P": -538, "CHAR(3) REFERENCES P (A)": -573}
    codes["INT NOT NULL REFERENCES P ON DELETE SET NULL"] = -629
    assert {column: sql.code(f"CREATE TABLE C (P {column})") for column in codes} == codes


def test_a_key_follows_new_names(zos):
    zos(f"{PARENT}{child('')}; DELETE FROM P WHERE K = 2; COMMIT; RENAME P TO Q; RENAME C TO D")
    zos("ALTER TABLE Q RENAME COLUMN K TO ID; ALTER TABLE D RENAME COLUMN P TO Q; COMMIT")
    assert (zos.code("DELETE FROM Q"), zos.code("INSERT INTO D VALUES (1, 2)")) == (-532, -530)


@pytest.mark.parametrize(
    "change", ["DROP TABLE P", "ALTER TABLE P DROP PRIMARY KEY", "ALTER TABLE P DROP K", "ALTER TABLE C DROP P"]
)
def test_a_key_goes_with_either_end(luw, change):
    luw(f"{PARENT}{child('')}; DELETE FROM P WHERE K = 2; {change}")
    assert catalog.foreign_keys(luw.db) == []
