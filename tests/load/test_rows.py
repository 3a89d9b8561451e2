from pathlib import Path

import pytest

from asnutil.db2.model import Column, DataType
from asnutil.load import copying
from asnutil.load.fields import DoesNotFit, Field

INSERT = "INSERT INTO APP.T"
BOTH = pytest.mark.parametrize("sites", ["zos 1140.103", "luw 1140.103"], indirect=True)
LUW = pytest.mark.parametrize("sites", ["luw 1140.103"], indirect=True)


def remap(sites, column, sql, name="S", key="N"):
    values = f"MAPPING_TYPE = 'E', IS_KEY = '{key}', SOURCE_COLNAME = '{sql}'"
    sites.sql("B", f"UPDATE ASN.IBMQREP_TRG_COLS SET {values} WHERE TARGET_COLNAME = '{column}' AND SUBNAME = '{name}'")


@BOTH
def test_every_type_arrives_whole_with_its_identity(loads, sites):
    values = {
        "BIGINT": "-9223372036854775807",
        "DECIMAL(31, 2)": "9" * 29 + ".01",
        "DOUBLE": "1E-1",
        "DECFLOAT(34)": "1." + "2" * 29,
        "CHAR(6)": "'\xe9'",
        "VARCHAR(9)": "'\U0001f600'' '",
        "VARCHAR(4) FOR BIT DATA": "X'0000FF20'",
        "DATE": "'0001-01-01'",
        "TIME": "'24.00.00'",
        "TIMESTAMP(12)": "'2027-01-04-01.02.03.123456789012'",
        "CLOB(128M)": "'long '",
        "BLOB(1M)": "BLOB(X'00FF')",
    }
    names = [f"C{n}" for n in range(len(values))]
    columns = ", ".join(f"{name} {type}" for name, type in zip(names, values, strict=True))
    key = "ID INTEGER NOT NULL GENERATED {} AS IDENTITY (START WITH {}) PRIMARY KEY"
    loads.create("APP.U", f"{key.format('ALWAYS', 50)}, {columns}", f"{key.format('BY DEFAULT', 1)}, {columns}")
    full = f"INSERT INTO APP.U ({', '.join(names)}) VALUES ({', '.join(values.values())})"
    sites.sql("A", full, "INSERT INTO APP.U (C0) VALUES (NULL)")
    loads.subscribe(table="APP.U")
    sites.start()
    loads.now()
    loads.equal("APP.U")
    assert sites.sql("B", "SELECT ID, VARCHAR(C9) FROM APP.U")[0] == (50, "2027-01-04-01.02.03.123456789012")


@LUW
def test_rows_travel_together_and_a_generated_column_is_left_to_db2(loads, sites, monkeypatch):
    monkeypatch.setattr(copying, "BATCH_ROWS", 1000)
    loads.create("APP.U", "ID INTEGER NOT NULL PRIMARY KEY, TS TIMESTAMP, TWICE INTEGER GENERATED ALWAYS AS (ID * 2)")
    rows = ", ".join(f"({n}, CURRENT TIMESTAMP)" for n in range(203))
    sites.sql("A", f"INSERT INTO APP.U (ID, TS) VALUES {rows}")
    loads.subscribe(table="APP.U", target="TRGCOLS EXCLUDE (TWICE)")
    sites.start()
    statements = []
    loads.site.before_sql = statements.append
    loads.now()
    assert sum(sql.startswith("INSERT INTO APP.U") for sql in statements) == 2 + 3
    loads.equal("APP.U")


def test_the_mapping_and_the_search_condition(loads, sites):
    loads.subscribe(options='SEARCH CONDITION "WHERE :ID > 1"')
    remap(sites, "N", ":N * 10")
    remap(sites, "A", "''fixed''")
    sites.start()
    loads.now()
    assert sites.rows("B") == [(2, "fixed", 20)]


def test_a_value_that_would_be_rounded_stops_only_its_own_table(loads, sites):
    loads.create("APP.U", "ID INTEGER NOT NULL PRIMARY KEY, D DECIMAL(9, 3)")
    sites.sql("A", "INSERT INTO APP.U VALUES (1, 1.5)", "INSERT INTO APP.U VALUES (2, 7.777)")
    loads.subscribe()
    loads.subscribe(table="APP.U", name="U")
    sites.sql("B", "DROP TABLE APP.U", "CREATE TABLE APP.U (ID INTEGER NOT NULL PRIMARY KEY, D DECIMAL(9, 2))")
    sites.start()
    assert loads.now(rc=8).result["findings"][0]["subject"] == "U.D"
    report = loads.now("IGNORE=APP.U.D PARALLEL=2", rc=8)
    assert [row["outcome"] for row in report.result["subscriptions"]] == ["active", "incomplete"]
    assert "7.777" not in report.text + Path("A.ASN.ASNQLOAD.LOG").read_text()
    sites.sql("A", "UPDATE APP.U SET D = 7.77 WHERE ID = 2")
    loads.now("IGNORE=APP.U.D")
    assert sites.rows("B", "APP.U") == [(1, "1.50"), (2, "7.77")]


@pytest.mark.parametrize(
    ("source", "target", "value", "bound"),
    [
        (("CHAR", 6), ("VARCHAR", 2), "ab    ", "ab"),
        (("VARCHAR", 6), ("CHAR", 4), "\xe9", "\xe9  "),
        (("VARCHAR", 6), ("VARCHAR", 2), "ab ", None),
        (("VARCHAR", 2), ("VARCHAR", 2), "\xe9\xe9", None),
        (("DECIMAL", 9, 2), ("SMALLINT",), "12.00", 12),
        (("DECIMAL", 9, 2), ("SMALLINT",), "12.01", None),
        (("BIGINT",), ("DOUBLE",), 2**53 + 1, None),
        (("TIMESTAMP", 6), ("TIMESTAMP", 0), "2027-01-04-01.02.03.000001", None),
        (("BLOB", 9), ("VARBINARY", 2), b"abc", None),
    ],
)
def test_a_value_arrives_exactly_or_not_at_all(source, target, value, bound):
    field = Field(DataType(*source), Column("C", DataType(*target)), "luw")
    if bound is None:
        with pytest.raises(DoesNotFit):
            field.checked([value])
    else:
        assert field.checked([value, None]) == ([bound, None], 0)


def test_the_marker_of_a_clob_is_small_and_never_cuts():
    field = Field(None, Column("C", DataType("CLOB", 2**20)), "luw")
    markers = [field.marker("\U0001f600" * size) for size in (2**14, 2**14 + 1, 2**17)]
    assert markers == ["CAST(? AS CLOB(65536))", "CAST(? AS CLOB(262144))", "?"]


def test_what_may_not_be_the_source_s_value_is_a_warning(loads, sites):
    sites.sql("A", "UPDATE APP.T SET A = CHR(26) WHERE ID = 1")
    loads.subscribe()
    sites.start()
    assert "ASNU474W" in loads.now(rc=4).ids


@pytest.mark.parametrize(("places", "rc"), [("AB", 0), ("B", 8)])
def test_a_unique_value_that_moved_during_the_copy_is_left_to_q_apply(loads, sites, places, rc):
    loads.fill(5)
    for db in places:
        sites.sql(db, "CREATE UNIQUE INDEX APP.N ON APP.T (N)")
    loads.subscribe()
    sites.start()
    assert loads.killed(INSERT, 4)
    sites.sql("A", "UPDATE APP.T SET N = 0 WHERE ID = 1", "UPDATE APP.T SET N = 1 WHERE ID = 5")
    report = loads.now(rc=rc)
    if rc:  # only the target has the index, so the duplicate may be real
        assert "SQLCODE -803" in report.text
    else:
        assert report.result["subscriptions"][0]["left_to_apply"] == 1
        loads.equal()


def test_the_count_is_checked_before_loaddone(loads, sites):
    loads.subscribe()
    sites.start()
    loads.at(INSERT, lambda: sites.sql("B", f"{INSERT} VALUES (9, 'foreign', 0)"))
    assert "ASNU468E" in loads.now(rc=8).ids
    assert sites.states() == "LE"


@pytest.mark.parametrize("phase", "EN")
def test_foreign_keys_in_a_cycle(loads, sites, phase):
    loads.create("APP.U", "ID INTEGER NOT NULL PRIMARY KEY, N INTEGER")
    sites.sql("A", "INSERT INTO APP.U VALUES (1, 2)", "INSERT INTO APP.U VALUES (2, 1)")
    for db in "AB":
        sites.sql(
            db, *(f"ALTER TABLE APP.{a} ADD CONSTRAINT F FOREIGN KEY (N) REFERENCES APP.{b}" for a, b in ("TU", "UT"))
        )
    sites.start()
    loads.subscribe(phase)
    loads.subscribe(phase, "APP.U", "U")
    if phase == "N":
        assert "load phase E, so that Q Apply suspends the key. Or drop the key" in loads.run(rc=8).text
        return
    assert loads.killed("INSERT INTO APP.U", 2)
    loads.now()
    loads.equal("APP.T", "APP.U")
    assert sites.sql("B", "SELECT COUNT(*) FROM SYSIBM.SYSRELS WHERE CREATOR = 'APP'") == [(2,)]


@pytest.mark.parametrize(("other", "rc"), [("''W''", 0), ("''E ''", 8)])
def test_rows_of_another_subscription_are_never_deleted(loads, sites, other, rc):
    sites.sql("A", "CREATE TABLE APP.U (ID INTEGER NOT NULL PRIMARY KEY, A VARCHAR(8), N INTEGER) DATA CAPTURE CHANGES")
    sites.sql("A", "INSERT INTO APP.U VALUES (7, 'seven', 7)")
    loads.subscribe()
    sites.clp("CREATE QSUB USING REPLQMAP AB (SUBNAME U APP.U OPTIONS HAS LOAD PHASE E EXIST TARGET NAME APP.T);")
    remap(sites, "A", "''E''", key="Y")
    remap(sites, "A", other, "U", key="Y")
    sites.sql("B", f"{INSERT} VALUES (7, 'W', 0)", f"{INSERT} VALUES (8, 'E', 0)")
    sites.start()
    loads.now("ALLOW=DELETES", rc, names="S")
    assert sites.rows("B") == ([(7, "W", 0), (8, "E", 0)] if rc else [(1, "E", 1), (2, "E", 2), (7, "W", 0)])
