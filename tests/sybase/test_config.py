import random
from pathlib import Path

import pytest

GOOD = """\
* Replication Agent for DB2A
Communications_Protocol=IBMTCP
RS=PRS
RS_user=agent
RS_pw=s3cret
RS_source_ds=mvsa
RS_source_db=DB2A
Use_repdef=N
"""
RSSD = "RSSD_server=ASE\nRSSD_database=rssd\nRSSD_user=reader\nRSSD_pw=s3cret\n"
KNOWN = "CONNECTION=mvsa.DB2A MAINT_USER=DBMAINT"


def check(box, text, parm=KNOWN, rc=None):
    Path("ltmcfg").write_bytes(text.encode())
    report = box.run("ASNLTM", f"CONFIG=ltmcfg {parm}", rc=rc)
    assert "s3cret" not in (report.text + report.json()).lower()
    report.found = [str(message) for message in report.messages if message.rc]
    return report


@pytest.mark.parametrize(
    "text",
    [
        GOOD,
        "\ufeff" + GOOD.replace("\n", "\r\n\r\n"),
        GOOD.replace("=", " = "),
        GOOD.replace("\n", "    a remark\n"),
        GOOD.replace("\n", "  * with Use_repdef=Y\n"),
        GOOD.replace("RS_source", "rs_SOURCE"),
        GOOD.replace("s3cret", "#s3cret=="),
        "".join(f"{line:72}{n:08}\n" for n, line in enumerate(GOOD.splitlines())),
        GOOD + "Trace=1\nTrace=2\nRS=PRS\nDate_conv_default=1900-01-01\nTime_conv_default=24.00.00\n",
        GOOD.replace("repdef=N", "repdef=Y") + RSSD + "Minimal_cols=Y\n",
    ],
)
def test_a_right_file_however_it_is_saved(box, text):
    assert check(box, text, rc=0).found == []


@pytest.mark.parametrize(
    ("text", "parm", "rc", "finding"),
    [
        (GOOD.replace("IBMTCP", "SNA"), KNOWN, 8, "Line 2: Communications_Protocol=SNA is not valid. Give IBMTCP."),
        (GOOD.replace("IBMTCP", "ibmtcp"), KNOWN, 8, "Give IBMTCP, in upper case."),
        (GOOD.replace("repdef=N", "repdef=y"), KNOWN, 8, "Give Y or N, in upper case."),
        (GOOD.replace("=s3cret", "="), KNOWN, 8, "RS_pw has no value"),
        (GOOD.replace("repdef=N", "repdef=Y") + RSSD.replace("RSSD_user", "*"), KNOWN, 8, "RSSD_user has no value"),
        (GOOD + "Suppress_col_names=Y", KNOWN, 4, "meant for use with Use_repdef=Y"),
        (GOOD + "RS_pw=S3CRET", KNOWN, 8, "RS_pw has different values on lines 5 and 9"),
        (GOOD + "Date_conv_default=0001-01-01", KNOWN, 8, "the year as 1753 to 9999"),
        (GOOD + "LTM_process_maint_uid_trans=Y", "TWO_WAY=Y", 8, "ASNU863E"),
        (GOOD + "LTM_process_maint_uid_trans=Y", "", 4, "ASNU864W"),
        (GOOD, "MAINT_USER=agent", 4, "RS_user is the maintenance user"),
        (GOOD, "MAINT_USER=DB2A_MAINT", 8, "no z/OS user id"),
        (GOOD, "CONNECTION=MVSA.DB2A", 8, "RS_source_ds=mvsa differs in case from MVSA"),
        (GOOD, "CONNECTION=mvsa.DB2B", 8, "RS_source_db=DB2A differs from DB2B"),
        (
            GOOD + "Use_repdefs=Y",
            KNOWN,
            4,
            "Use_repdefs is not a parameter that asnutil knows, so it was not checked. Did you mean Use_repdef?",
        ),
    ],
)
def test_each_rule(box, text, parm, rc, finding):
    [found] = check(box, text, parm, rc).found
    assert finding in found


def test_one_way_replication_may_send_the_maintenance_users_changes(box):
    assert check(box, GOOD + "LTM_process_maint_uid_trans=Y", "TWO_WAY=N", rc=0).ids.count("ASNU869I") == 3


@pytest.mark.parametrize(
    "typed",
    [
        "RS_pw s3cret",
        "RS_pw: s3cret",
        "RS_pws3cret=",
        "RS_password=s3cret",
        "RS_pw=\ns3cret",
        "RS_pw=\ns3cret==",
        "RS_pw=abc\nmy_s3cret=1",
        "Stop_on_error=Y,RS_pw=s3cret",
        "Stop_on_error=Y RSSD_pw=s3cret",
    ],
)
def test_a_mistyped_password_is_reported_and_not_shown(box, typed):
    assert check(box, GOOD.replace("RS_pw=s3cret", typed), rc=(4, 8)).found


def test_a_data_set_and_files_that_are_no_ltmcfg(box):
    box.site.files().write("//'LTM.JCL(LTMCFG)'", GOOD.splitlines())
    assert "Read 7 settings from LTM.JCL(LTMCFG)" in box.run("ASNLTM", "CONFIG=//'LTM.JCL(LTMCFG)'", rc=0).text
    assert "ASNU851E" in check(box, "", rc=12).ids
    assert "ASNU852E" in check(box, GOOD * 2000, rc=12).ids
    assert "need DB=" in check(box, GOOD, "RUNNOW=Y", rc=12).text


def test_damaged_files_give_only_our_messages(box):
    chance = random.Random(8)
    for _ in range(300):
        text = list(GOOD + RSSD + "Date_conv_default=1900-01-01\n")
        for _ in range(chance.randint(1, 6)):
            at = chance.randrange(len(text))
            text[at : at + chance.randrange(2)] = chance.choices("=*# \t\n\0\u201c{9", k=chance.randrange(3))
        assert check(box, "".join(text)).rc in (0, 4, 8)
