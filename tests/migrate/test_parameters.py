from pathlib import Path

import pytest

from tests.support.schemas import parms


def asnqparm(net, parm="", rc=0):
    return net.run("ASNQPARM", f"{parm} DB=SRC" if "QCAP" in parm else f"QAPP DB=TGT {parm}", rc=rc)


def test_a_change_is_shown_logged_and_undone_except_where_it_was_tuned_since(net):
    assert asnqparm(net).result["parameters"] == [] and not list(Path().glob("TGT.*"))
    change = "SET=warntxlatency:500,term:n,APPLY_PATH:/u/It's RUNNOW=Y"
    report = asnqparm(net, change)
    assert "asnqacmd apply_server=TGT apply_schema=ASN chgparms warntxlatency=500 term=n\n" in report.text
    assert "at its next start: APPLY_PATH." in report.text
    shown = {tuple(row.values()) for row in asnqparm(net).result["parameters"]}
    assert shown == {("WARNTXLATENCY", 500, 0), ("TERM", "N", "Y"), ("APPLY_PATH", "/u/It's", None)}
    assert "WARNTXLATENCY 0 -> 500, TERM 'Y' -> 'N'" in Path("TGT.ASN.ASNQPARM.QAPP.LOG").read_text()
    assert not asnqparm(net, change).changed
    net.set("TGT", "APPLYPARMS", WARNTXLATENCY=900)
    net.sql(Path("TGT.ASN.ASNQPARM.QAPP.BAK").read_text(), "TGT")
    assert [row["value"] for row in asnqparm(net).result["parameters"]] == [900]
    assert asnqparm(net, "SET=WARNTXLATENCY:DEFAULT RUNNOW=Y").result["parameters"] == []


@pytest.mark.parametrize(
    ("setting", "rc", "text"),
    [
        ("CURRENT_LEVEL:1140.100", 8, "is a level"),
        ("QMGR:QM2", 8, "queue manager"),
        ("WARNTXLATENZY:1", 8, "Did you mean WARNTXLATENCY"),
        ("WARNTXLATENCY:-1", 8, "whole number"),
        ("WARNTXLATENCY:2147483648", 8, "whole number"),
        ("WARNTXLATENCY:NULL", 8, "must have a value"),
        ("AUTOSTOP:YES", 8, "Y or N"),
        ("APPLY_ALIAS:LONGERTHAN8", 8, "8 bytes"),
        ("TERM:N", 12, "twice"),
        ("AUTOSTOP", 12, "name:value"),
    ],
)
def test_one_bad_value_stops_all(net, setting, rc, text):
    assert text in asnqparm(net, f"SET=TERM:N,{setting} RUNNOW=Y", rc=rc).text
    assert parms(net.box, "QAPP", "TGT")["TERM"] == "Y"


def test_a_parameter_needs_its_level_to_be_active(net):
    net.set("TGT", "APPLYPARMS", CURRENT_LEVEL="1140.0")
    assert "SCHEMA=ASN ACTIVATE=1140.100" in asnqparm(net, "SET=WARNTXLATENCY:500", rc=8).text


def test_a_cold_start_for_ever_needs_its_word(net):
    asnqparm(net, "QCAP SET=STARTMODE:cold", rc=8)
    asnqparm(net, "QCAP SET=STARTMODE:WARMNS")
    asnqparm(net, "QCAP SET=STARTMODE:cold ALLOW=GAP RUNNOW=Y")
    assert parms(net.box, "QCAP", "SRC")["STARTMODE"] == "COLD"


def test_a_wrong_schema_lists_those_that_exist(net):
    assert "control tables in: ASN" in asnqparm(net, "SCHEMA=NOPE", rc=8).text
    for program in ("ASNCATM CHECK QAPP", "ASNQ1140", "ASNV1140 QAPP"):
        name, _, words = program.partition(" ")
        assert "control tables in: ASN" in net.run(name, f"{words} DB=TGT SCHEMA=NOPE", rc=8).text
