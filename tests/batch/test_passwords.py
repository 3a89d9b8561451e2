import json
from pathlib import Path

import pytest

from asnutil.batch.report import Report
from asnutil.messages import catalog
from asnutil.messages.passwords import masked


@pytest.mark.parametrize(
    ("form", "password"),
    [
        ("connect to X user me using {};", "Hunter2"),
        ("CONNECT TO X USER 'my name'\n -- mine\n USING\n {};", "'it''s; mine'"),
        ("ATTACH TO N USER ME USING {}", "old NEW new CONFIRM new"),
        ("DATABASE=X;PWD={};UID=me", "two words"),
        ("DATABASE=X;PWD={};UID=me", "{a;b=c}"),
        ("DB=DATABASE=X,PWD={} is not valid: give a name; or not", "a;b"),
        ("SET ENCRYPTION PASSWORD = {};", "'a b'"),
        ("SET ENCRYPTION PASSWORD = {}", "'cut sho"),
        ("OPTIONS (REMOTE_AUTHID 'ME', REMOTE_PASSWORD {})", "'x'"),
        ("SET SERVER TARGET TO DB X ID me PASSWORD {};", "Hunter2"),
        ("//J JOB USER=ME,PASSWORD={}", "(OLD,NEW)"),
        ("INSERT INTO SYSIBM.USERNAMES VALUES {};", "('O', 'ME', 'LINK', 'ME', 'a;b', 'N')"),
        ("insert into app.logins (name, password)\n values{}; COMMIT", "('me', 'x')"),
        ("RS_pw={}", "x"),
        ("SET=PASSWORD:{},TERM:Y", "x"),
        ("DB=me/{}@host", "x"),
        ("db2://me:{}@host", "x"),
    ],
)
def test_only_the_password_is_masked(form, password):
    assert masked(form.format(password)) == masked(form.format("***")) == form.format("***")


def test_other_text_stays():
    texts = [
        "SELECT PASSWORD FROM A JOIN USER U USING (ID)",
        "PWDFILE=a.aut",
        "CREATE PUB USING PUBQMAP M",
        "PWD=;UID=A",
    ]
    texts += [entry.text for entry in catalog()]
    assert [text for text in texts if masked(text) != text] == []


@pytest.mark.parametrize("form", ["TEXT", "JSON"])
@pytest.mark.parametrize(
    ("program", "parm", "sysin"),
    [
        ("ASNSQL", "DB=DB2A", "COMMIT\nCONNECT TO DB2A USER ME USING Hunter2;"),
        ("ASNSQL", "DB=DB2A DEBUG=Y", "ATTACH TO N1 USER ME USING Hunter2;"),
        ("ASNSQL", "DB=DB2A", "SELECT 1 FROM SYSIBM.SYSDUMMY1 USER ME USING Hunter2;"),
        ("ASNQSTAT", "DB=DATABASE=X;UID=me;PWD=Hunter2", ""),
        ("ASNQSTAT", "DB=DB2A", "CONNECT TO X USER ME USING Hunter2\nPASSWORD Hunter2b"),
    ],
)
def test_no_report_echoes_one(box, program, parm, sysin, form):
    box.subsystem()
    report = box.run(program, f"{parm} FORMAT={form}", sysin, rc=12)
    assert "HUNTER" not in (report.text + report.json()).upper() and "***" in report.text


def test_a_result_is_masked_but_the_answer_to_a_query_is_not(box):
    report = Report("X")
    report.result["steps"] = [{"sql": "PWD=Hunter2"}]
    assert json.loads(report.json())["result"] == {"steps": [{"sql": "PWD=***"}]}
    box.subsystem()
    report = box.run("ASNSQL", "DB=DB2A", "VALUES 'PWD=data'", rc=0)
    assert "PWD=data" in report.text and "PWD=data" in report.json()


def test_a_log_is_masked_across_its_lines(box):
    box.site.files().append("log", ["CONNECT TO X USER ME USING", "  Hunter2;", ""])
    assert Path("log").read_text() == "CONNECT TO X USER ME USING\n  ***;\n\n"


def test_a_listing_and_a_usage_error_are_masked(box):
    box.subsystem()
    commands = "DSN SYSTEM(DB2A)\nRUN PROGRAM(DSNTEP2)"
    sql = "CONNECT TO X USER ME USING Hunter2;"
    Path("job").write_text(f"//J JOB (A)\n//S EXEC PGM=IKJEFT01\n//SYSTSIN DD *\n{commands}\n//SYSIN DD *\n{sql}\n")
    assert "USING ***" in box.command("submit", "job")[1]
    assert "PWD=*** is no program" in box.command("PWD=Hunter2")[1]
