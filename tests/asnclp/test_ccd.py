"""CCD targets, filled by the sandbox's Q Apply from the rows that ASNCLP writes."""

import pytest

CCD = "CREATE QSUB USING REPLQMAP M (SUBNAME S HR.DEPT {} TARGET NAME HR.CCD TYPE CCD {});"
AUDIT = (
    "IBMSNAP_COMMITSEQ VARCHAR({}) FOR BIT DATA NOT NULL, IBMSNAP_INTENTSEQ CHAR(16) FOR BIT DATA NOT NULL,"
    " IBMSNAP_OPERATION CHAR(1) NOT NULL, IBMSNAP_LOGMARKER TIMESTAMP NOT NULL"
)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "rows"),
    [
        ("CONDENSED ON COMPLETE ON", [(1, "kept", None, "I"), (2, "new", "old", "U"), (3, "gone", "gone", "D")]),
        ("CONDENSED ON COMPLETE OFF", [(2, "new", "old", "U"), (3, "gone", "gone", "D")]),
        (
            "CONDENSED OFF COMPLETE OFF",
            [(2, "old", None, "I"), (2, "new", "old", "U"), (3, "gone", None, "I"), (3, "gone", "gone", "D")],
        ),
    ],
)
def test_q_apply_fills_it(pair, kind, rows):
    pair.sql("INSERT INTO HR.DEPT VALUES (1, 'kept')")
    pair.twice(CCD.format("", f"{kind} WITH UOW COLS ALL BEFORE IMAGE COLUMNS ALL"), 4, again=0)
    assert pair.command("asnqcap", "capture_server=DB2A")[0] == 0
    assert pair.command("asnqapp", "apply_server=LUW1")[0] == 0
    pair.sql("INSERT INTO HR.DEPT VALUES (2, 'old'); INSERT INTO HR.DEPT VALUES (3, 'gone')")
    pair.sql("UPDATE HR.DEPT SET NAME = 'new' WHERE ID = 2; DELETE FROM HR.DEPT WHERE ID = 3")
    assert pair.command("sandbox", "wait", 120)[0] == 0
    query = "SELECT ID, RTRIM(NAME), RTRIM(XNAME), IBMSNAP_OPERATION FROM HR.CCD ORDER BY ID, IBMSNAP_COMMITSEQ"
    assert list(map(tuple, pair.sql(query, "LUW1"))) == rows
    pair.run("ASNQSTAT", "DB=DB2A", rc=0)
    pair.run("ASNQDRFT", "DB=DB2A", rc=0)


def test_its_options_need_type_ccd(pair):
    script = CCD.format("CCD_KEYUPD_AS_DELINS Y", "")
    assert "give TYPE CCD with CCD_KEYUPD_AS_DELINS" in pair.clp(script.replace("TYPE CCD", ""), 8).text
    pair.clp(script, 4)
    assert pair.rows("TARGETS", "TARGET_TYPE, CCD_KEYUPD_AS_DELINS, CONFLICT_ACTION") == [(2, "Y", "F")]
    assert pair.rows("SUBS", "TARGET_TYPE, BEFORE_VALUES, CHANGED_COLS_ONLY") == [(2, "Y", "N")]


@pytest.mark.parametrize(
    ("options", "kind", "words"),
    [
        ("HAS LOAD PHASE I", "COMPLETE OFF", "only HAS LOAD PHASE N"),
        ("", "CONDENSED OFF CONFLICT ACTION I", "CONFLICT ACTION F."),
        ("", "WITH UOW COLS (IBMSNAP_X)", "and not IBMSNAP_X"),
        ("", "BEFORE IMAGE COLUMNS INCLUDE (NOPE)", "NOPE can have no before image"),
        ("", "TRGCOLS INCLUDE (ID, XID NAME) BEFORE IMAGE COLUMNS ALL", "give another PREFIX"),
    ],
)
def test_what_it_cannot_have(pair, options, kind, words):
    assert words in " ".join(pair.clp(CCD.format(options, kind), 8).text.split())


@pytest.mark.parametrize(
    ("length", "kind", "words"),
    [
        (16, "", "inferred"),
        (10, "", "needs the column IBMSNAP_COMMITSEQ VARCHAR(16)"),
        (16, "CONDENSED OFF", "a row for each change"),
        (16, "BEFORE IMAGE COLUMNS ALL", "needs the column XNAME"),
    ],
)
def test_a_table_that_is_there(pair, length, kind, words):
    pair.sql(f"CREATE TABLE HR.CCD (ID SMALLINT NOT NULL PRIMARY KEY, NAME CHAR(10), {AUDIT.format(length)})", "LUW1")
    assert words in " ".join(pair.clp(CCD.format("EXIST", kind), 4 if words == "inferred" else 8).text.split())
