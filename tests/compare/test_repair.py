import re

import pytest

from asnutil.batch import deliver
from asnutil.sandbox.sql.functions import FUNCTIONS
from tests.compare.tables import SOURCE, Tables, counts

SOURCE_ROWS = [(1, "new"), (2, "new"), (4, "same")]
TARGET_ROWS = [(2, "old"), (3, "old"), (4, "same")]
MEDDLING = "INSERT INTO APP.T VALUES (1, 'mine'); UPDATE APP.T SET V = 'old ' WHERE K IN (2, 3);"
MEDDLED = [(1, "mine"), (2, "old "), (3, "old "), (4, "same")]


@pytest.fixture
def apart(tables):
    tables.create("K INT NOT NULL PRIMARY KEY, V VARCHAR(200)", SOURCE_ROWS, TARGET_ROWS)
    return tables


def test_by_default_nothing_is_written_to_db2(apart):
    files = sorted(path for path in apart.box.path.rglob("*") if path.is_file())
    before = [path.read_bytes() for path in files]
    apart.diff(rc=8)
    report = apart.repair("")
    assert [path.read_bytes() for path in files] == before
    assert [report.result[action] for action in ("insert", "update", "delete")] == [1, 1, 1]
    assert "Nothing was changed" in report.lines[-1]
    apart.on_target(apart.script())
    assert apart.rows() == SOURCE_ROWS


def test_the_script_runs_only_on_the_target(apart):
    apart.repair("")
    assert "ANOTHER SERVER" in apart.box.run("ASNSQL", f"DB={SOURCE}", apart.script(), rc=12).text


def test_the_script_leaves_rows_that_changed_since(apart):
    apart.repair("")
    apart.on_target(MEDDLING)
    apart.on_target(apart.script())
    assert apart.rows() == MEDDLED


def test_runnow_tells_of_rows_that_changed_under_it(apart, monkeypatch):
    run = deliver._run
    monkeypatch.setattr(deliver, "_run", lambda *args: (apart.on_target(MEDDLING), run(*args)))
    assert apart.repair(rc=8).result["left"] == 3
    assert apart.rows() == MEDDLED


def test_the_difference_table(apart):
    apart.diff("DIFF=D", rc=8)
    apart.diff("DIFF=D", rc=8)
    rows = apart.box.sql("SELECT DIFF, DIFF_IS_PERSISTENCE, TARGET_TABLE, KEY_COLS FROM ASN.D ORDER BY KEY_COLS;")
    assert rows == [(f"{code}   ", "P", "T", f"K = {k}") for k, code in enumerate("IUD", 1)]

    apart.box.sql("UPDATE APP.T SET V = 'newer' WHERE K = 1;")
    apart.on_target("UPDATE APP.T SET V = 'mine' WHERE K = 2;")
    assert "the target has changed since the comparison. Keys: (2)" in apart.repair("DIFF=D RUNNOW=Y", rc=8).text
    assert apart.rows() == [(1, "newer"), (2, "mine"), (4, "same")]


def test_jobs_by_range_share_a_difference_table(apart):
    for parm in ("KEYTO=3", "KEYFROM=3", "KEYTO=3"):
        apart.diff(f"DIFF=D {parm}", rc=8)
    assert apart.box.sql("SELECT COUNT(*) FROM ASN.D;") == [(3,)]
    apart.repair("DIFF=D RUNNOW=Y")
    assert apart.rows() == SOURCE_ROWS


def test_other_tables_are_no_difference_tables(apart):
    assert "ASNU726E" in apart.diff("DIFF_SCHEMA=APP DIFF=T", rc=12).ids
    assert "ASNU727E" in apart.repair("DIFF=NOPE", rc=12).ids
    apart.diff("DIFF=D", rc=8)
    apart.box.sql("""UPDATE ASN.D SET KEY_VALUES = '["0) OR (1 = 1"]';""")
    assert "ASNU726E" in apart.repair("DIFF=D RUNNOW=Y", rc=12).ids
    assert (apart.rows(SOURCE), apart.rows()) == (SOURCE_ROWS, TARGET_ROWS)


def test_units_of_work_and_card_images(tables):
    tables.create("K INT, V VARCHAR(300)", [(k, "it's; -- " * 30) for k in range(7)])
    tables.repair("COMMIT_COUNT=3")
    script = tables.script()
    assert [unit.count("INSERT") for unit in re.split("^COMMIT;", script, flags=re.M)] == [3, 3, 1, 0]
    assert max(map(len, script.splitlines())) <= 72
    tables.on_target(script)
    tables.diff(rc=0)


def test_nothing_to_repair_keeps_the_undo_script(apart):
    apart.repair()
    apart.repair()
    assert "UPDATE" not in apart.script()
    apart.on_target(apart.script("BAK"))
    assert apart.rows() == TARGET_ROWS


def test_maxdiff_leaves_differences(apart):
    apart.repair("RUNNOW=Y MAXDIFF=2", rc=8)
    assert sum(counts(apart.diff())) == 1


@pytest.mark.parametrize(
    ("source", "target", "value", "reason"),
    [
        ("DECIMAL(5, 2)", "DECIMAL(5, 1)", "1.25", "cannot hold"),
        ("TIMESTAMP(9)", "TIMESTAMP", "2027-01-04-10.00.00.0000001", "cannot hold"),
        ("VARCHAR(9)", "VARCHAR(2)", "abc", "cannot hold"),
        ("VARCHAR(9)", "VARCHAR(2)", "\xe9\xe9", "cannot hold"),
        ("INT", "SMALLINT", 40000, "cannot hold"),
        ("DOUBLE", "REAL", 0.1, "cannot hold"),
        ("DECIMAL(20)", "DECFLOAT(16)", "12345678901234567", "cannot hold"),
        ("INT", "INT NOT NULL", None, "cannot hold"),
        ("INT", "INT GENERATED ALWAYS AS IDENTITY", 5, "GENERATED ALWAYS"),
        ("VARCHAR(9)", "VARCHAR(9)", "\x1a", "substitution character"),
        pytest.param("CLOB(1M)", "CLOB(1M)", "x" * 20000, "longer than", id="long"),
    ],
)
def test_values_that_cannot_be_written(tables, source, target, value, reason):
    tables.create(f"K INT, V {source}", [(1, value)], target_columns=f"K INT, V {target}")
    assert reason in tables.repair(rc=8).text
    assert tables.rows() == []


def test_a_filtered_target_keeps_its_other_rows(tables):
    tables.create("K INT, V INT, W CHAR(1)", [(1, 1, "A"), (3, 3, "A")], [(k, 0, w) for k in (1, 2) for w in "AB"])
    report = tables.repair(rc=8, source="SELECT X.K, X.V AS N FROM APP.T X WHERE X.W = 'A' ORDER BY X.K")
    assert "a new row would lack W" in report.text
    assert tables.rows() == [(1, 0, "B"), (1, 1, "A"), (2, 0, "B")]


@pytest.mark.parametrize(("source", "target"), [([1], [1, 1]), ([1, 1], [1]), ([1, 2], [3, 4])])
def test_duplicates_with_other_columns_are_left(tables, source, target):
    rows = [(1, v, w) for w, v in enumerate(target)]
    tables.create("K INT, V INT, W INT", [(1, v, None) for v in source], rows)
    assert "without losing W" in tables.repair(rc=8, source="SELECT K, V FROM APP.T ORDER BY K").text
    assert tables.rows() == rows


def test_columns_that_are_not_compared_survive_repair_and_undo(tables):
    rows = [(1, 1, "a", b"1"), (1, 2, "b", b"2"), (2, 0, "only here ", b"3")]
    tables.create("K INT, V INT", [(1, 1), (1, 3)], rows, "K INT, V INT, W VARCHAR(20) NOT NULL, B BLOB(1K)")
    tables.repair(source="SELECT K, V FROM APP.T ORDER BY K")
    assert tables.rows() == [(1, 1, "a", b"1"), (1, 3, "b", b"2")]
    tables.on_target(tables.script("BAK"))
    assert tables.rows() == rows


def test_no_row_is_deleted_that_the_undo_cannot_bring_back(tables):
    tables.create("K INT", [], [(1, None)], "K INT, X XML")
    assert "could not bring back X" in tables.repair(rc=8, source="SELECT K FROM APP.T ORDER BY K").text


@pytest.mark.parametrize(
    ("source", "target", "new", "old", "written"),
    [
        ("CHAR(5)", "VARCHAR(5)", "a", "b  ", "V = 'a'"),
        ("DOUBLE", "DECIMAL(25, 2)", 0.29, "12345678901234567890.01", "V = 0.29"),
        ("DOUBLE", "BIGINT", 3.0, 2**53 + 1, "V = 3\n"),
    ],
)
def test_values_are_written_and_restored_as_the_target_stores_them(tables, source, target, new, old, written):
    tables.create(f"K INT, V {source}", [(1, new)], [(1, old), (2, old)], f"K INT, V {target}")
    tables.repair()
    assert written in tables.script()
    tables.on_target(tables.script("BAK"))
    assert tables.rows() == [(1, old), (2, old)]


def test_bit_data_is_told_from_the_same_with_a_blank(tables):
    tables.create("K VARCHAR(4) FOR BIT DATA", [(b"1 ",)], [(b"1",), (b"1 ",)])
    tables.repair()
    assert tables.rows() == [(b"1 ",)]


def test_uncommitted_rows_are_never_copied(apart):
    report = apart.repair("DEBUG=Y", source="SELECT * FROM APP.T ORDER BY K WITH UR")
    reads = [message.text for message in report.messages if "ASNUTIL_ROWS" in message.text]
    assert {"WITH UR" in sql for sql in reads if "C0 IN (" in sql} == {False}
    assert {"WITH UR" in sql for sql in reads if "C0 IN (" not in sql} == {True}


def test_a_lob_is_not_repaired_without_a_way_to_check_it(tables, monkeypatch):
    monkeypatch.delitem(FUNCTIONS, "HASH")
    tables.create("K INT, V CLOB(1M)", [(1, "a")], [(1, "b")])
    tables.repair(rc=12)
    assert tables.rows() == [(1, "b")]


@pytest.mark.parametrize("select", ["K, UPPER(V) FROM APP.T", "DISTINCT K, V FROM APP.T", "A.* FROM APP.T A, APP.T B"])
def test_targets_that_are_no_table(apart, select):
    assert "ASNU740E" in apart.repair(rc=8, source=f"SELECT {select} ORDER BY 1").ids
    assert apart.rows() == TARGET_ROWS


@pytest.mark.parametrize("platforms", [("zos", "luw"), ("luw", "zos")])
def test_no_delete_that_would_cascade(box, platforms):
    tables = Tables(box, platforms)
    tables.create("K INT NOT NULL PRIMARY KEY, V VARCHAR(9)", SOURCE_ROWS, TARGET_ROWS)
    tables.on_target("""CREATE TABLE APP.CHILD (K INT, FOREIGN KEY (K) REFERENCES APP.T ON DELETE CASCADE);
        INSERT INTO APP.CHILD VALUES (3), (4);""")
    assert "rows of APP.CHILD refer to it, and a DELETE would cascade" in tables.repair(rc=8).text
    assert tables.rows() == sorted([*SOURCE_ROWS, (3, "old")])
    tables.on_target("DELETE FROM APP.CHILD WHERE K = 3;")
    tables.repair("")
    tables.on_target("INSERT INTO APP.CHILD VALUES (3);")
    tables.on_target(tables.script())
    assert tables.on_target("SELECT COUNT(*) FROM APP.CHILD;") == [(2,)]
    tables.on_target("DELETE FROM APP.CHILD WHERE K = 3;")
    tables.repair(rc=0)
    assert tables.rows() == sorted(SOURCE_ROWS)


def test_a_list_that_may_lack_differences_is_no_clean_repair(apart):
    apart.diff("DIFF=D MAXDIFF=1", rc=8)
    assert "stopped at MAXDIFF" in apart.repair("DIFF=D RUNNOW=Y", rc=8).text
    assert "records no comparison" in apart.repair("DIFF=D", rc=8, source="SELECT K FROM APP.T ORDER BY K").text
    apart.diff("DIFF=D", rc=8)
    apart.repair("DIFF=D RUNNOW=Y")
    apart.diff("DIFF=D", rc=0)
    assert "nothing to repair" in apart.repair("DIFF=D").text


def test_an_earlier_undo_script_stays_runnable(apart):
    apart.repair("RUNNOW=Y MAXDIFF=1", rc=8)
    apart.repair()
    apart.on_target(apart.script("BAK"))
    apart.on_target(apart.script("OLD"))
    assert apart.rows() == TARGET_ROWS
