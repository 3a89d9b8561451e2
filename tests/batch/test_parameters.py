import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from asnutil import programs
from asnutil.batch import parameters
from asnutil.batch.keywords import ASNPATH, DB, RUNNOW, SCHEMA
from tests.support.schemas import site


def read(parm, sysin=""):
    return parameters.read("ASNCATM", programs.program("ASNCATM").keywords, parm, sysin, {})


@pytest.mark.parametrize(
    ("parm", "sysin"),
    [
        ("/UPGRADE QAPP DB=DB2A          ASNPATH=//'OEUSR01", "SCHEMA=DEMO10\nRUNNOW=Y\n"),
        ("UPGRADE QAPP ASNPATH=//'OEUSR01 DB=DB2A SCHEMA=DEMO10 RUNNOW", ""),
        ('ENVAR("TZ=EST5EDT"),POSIX(ON) NOTEST /upgrade qapp db=db2a asnpath=//\'oeusr01', "schema=demo10 runnow=yes"),
        (
            "",
            "\ufeffUPGRADE\r\n\r\n* it's a comment\r\nQAPP\tDB = DB2A\r\n"
            "ASNPATH=//'OEUSR01\r\nSCHEMA=DEMO10 RUNNOW=Y\r\n\x1a",
        ),
        (
            "UPGRADE QAPP DB=DB2A RUNNOW=Y",
            f"{'SCHEMA=DEMO10':72}00010000\nASNPATH=//'OEUSR01\n{'runnow=y':72}CATM0020\n/*",
        ),
    ],
)
def test_every_spelling_means_the_same(parm, sysin):
    found = read(parm, sysin)
    assert found.problems == []
    assert [found[keyword] for keyword in (DB, SCHEMA, RUNNOW, ASNPATH)] == ["DB2A", "DEMO10", True, "//'OEUSR01"]


def test_quotes_and_paths_keep_their_case_and_text_past_column_72_stays():
    path = "/u/Ops/" + "x" * 57 + "12345678"
    found = read('CHECK QCAP DB=A SCHEMA="My ""x"" y"', f"ASNPATH={path}")
    assert (found[SCHEMA], found[ASNPATH]) == ('My "x" y', path)


def test_all_problems_are_in_one_report_before_any_connection(box):
    report = box.run(
        "ASNCATM", "UPGRADE QAP DB=NOPE RUNNOW=N SHEMA=X PWD=secret", "RUNNOW=Y\nDEBUG=maybe\nACTIVATE=", rc=12
    )
    for text in (
        "Did you mean QAPP or QCAP?",
        "Did you mean SCHEMA?",
        "N (PARM) and as Y (SYSIN line 1)",
        "DEBUG=maybe",
        "no value",
    ):
        assert text in report.text
    assert "ASNU200E" not in report.ids and "secret" not in report.text


@pytest.mark.parametrize(
    ("sysin", "named"),
    [
        ("DB=A\nASNPATH=//\u2018HLQ", "SYSIN line 2, column 11: the character U+2018"),
        ('DB=A SCHEMA="X', "line 1, column 13"),
    ],
)
def test_a_bad_character_is_named_with_its_place(box, sysin, named):
    assert named in box.run("ASNCATM", "CHECK QCAP", sysin, rc=12).text


@pytest.mark.parametrize(
    ("parm", "named"),
    [
        ("ASNPATH=//'PROD.REPLIC.QREP SCHEMA=QCAPPROD", "PROD.REPLIC.QREP.DB2A.QCAPPROD.ASNCATM.QCAP.SQL"),
        ("ASNPATH=//HLQ SCHEMA=Q_CAP", "'Q_CAP'"),
        ("ASNPATH=//'AB\xa3C", "'AB\xa3C'"),
        ("ASNPATH=nowhere", "no directory nowhere"),
        ('SCHEMA="../X"', "cannot hold /"),
    ],
)
def test_a_bad_output_name_is_refused_before_connecting(box, parm, named):
    report = box.run("ASNCATM", f"UPGRADE QCAP DB=DB2A {parm}", rc=12)
    assert named in report.text and "SQLOUT=" in report.text and "ASNU200E" not in report.ids


def test_the_national_characters_follow_the_code_page(box):
    site(box, "zos", "QCAP", "1021")
    report = box.run("ASNCATM", "UPGRADE QCAP DB=DB2A CODEPAGE=285 ASNPATH=//'ab\xa3c'", rc=4)
    assert sorted(report.outputs) == [f"AB\xa3C.DB2A.ASN.ASNCATM.QCAP.{kind}" for kind in ("BAK", "LOG", "SQL")]


def test_an_unknown_subsystem_is_one_message_and_leaves_the_earlier_script(box):
    box.subsystem()
    Path("NOPE.ASN.ASNCATM.QCAP.SQL").write_text("earlier")
    [error] = [m for m in box.run("ASNCATM", "UPGRADE QCAP DB=NOPE", rc=12).messages if m.rc]
    assert "NOPE" in error.text and Path("NOPE.ASN.ASNCATM.QCAP.SQL").read_text() == "earlier"


def test_json_is_one_object_even_for_bad_parameters(box):
    rc, text = box.command("asncatm", "FORMAT=json", "WHAT")
    whole = json.loads(text)
    assert list(whole) == ["program", "rc", "messages", "outputs", "result"] and whole["rc"] == rc == 12
    assert {message["severity"] for message in whole["messages"]} == {"I", "E"}


def test_debug_logs_every_statement(box):
    site(box, "luw", "QAPP", "1021")
    box.run("ASNQ1140", "DB=DB2A DEBUG RUNNOW", rc=0)
    log = Path("DB2A.ASN.ASNQ1140.QAPP.LOG").read_text()
    assert all(
        f"ASNU020I DB2A: {start}" in log for start in ("SELECT TABSCHEMA", "LOCK TABLE", "ALTER TABLE", "COMMIT")
    )


WORDS = st.sampled_from(
    ["DB", "SCHEMA", "ASNPATH", "CODEPAGE", "ACTIVATE", "=", '"', "'", " ", "\n", "//", "(", ")", "*", "1140"]
)


@given(st.lists(WORDS | st.text(max_size=2)).map("".join), st.lists(WORDS | st.text(max_size=2)).map("".join))
@pytest.mark.slow
def test_any_text_gives_a_message(box, parm, sysin):
    box.run("ASNCATM", f"CHECK QCAP DB=A {parm}", sysin, rc=12)


def test_a_script_stops_at_its_first_error_whatever_byte_the_number_sign_has(box):
    site(box, "zos", "QCAP", "1021")
    box.run("ASNCATM", "UPGRADE QCAP DB=DB2A CODEPAGE=277 ASNPATH=//'HLQ", rc=4)
    first = box.data_set("HLQ.DB2A.ASN.ASNCATM.QCAP.SQL").splitlines()[:2]
    assert first == ["--#SET MAXERRORS 1", "--\xc6SET MAXERRORS 1"]


@pytest.mark.parametrize(
    ("parm", "sysin", "named"),
    [
        ("--level=1140.101 RUNNOW=N", "DB=A RUNNOW=Y", "--LEVEL"),
        ("*", "DB=A", "*"),
        ("", "/* prod */ SCHEMA=X /* y */", "/*"),
    ],
)
def test_no_parameter_is_lost_as_a_comment(box, parm, sysin, named):
    assert f"{named} is not a parameter" in box.run("ASNQFALL", parm, sysin, rc=12).text
    assert read("CHECK QCAP", "/* prod */\nDB=A\n/*").problems == []


def test_a_number_in_columns_73_to_80_is_ignored_only_where_it_is_no_value():
    found = read("CHECK QCAP", f"{'DB=A':72}00010000\n*\n*\n*\n{'SCHEMA=':72}00000001")
    assert (found.problems, found[SCHEMA]) == ([], "00000001")
