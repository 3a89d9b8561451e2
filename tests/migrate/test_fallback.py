from pathlib import Path

import pytest

from tests.support.schemas import OK, levels, parms, rows, site, steps, tables


def queue_levels(box):
    return [level for (level,) in box.sql("SELECT APPLY_LEVEL FROM ASN.IBMQREP_SENDQUEUES ORDER BY SENDQ")]


@pytest.mark.parametrize(("before", "after"), [("1140", "1021"), ("1001", "1001")])
def test_to_1021_caps_compatibility_and_raises_nothing(box, before, after):
    site(box, "zos", "QCAP", "1140.103")
    box.control_tables("QAPP")
    box.sql(f"UPDATE ASN.IBMQREP_CAPPARMS SET COMPATIBILITY = '{before}'")
    report = box.run("ASNQFALL", "DB=DB2A RUNNOW=Y", rc=0)
    assert (levels(box, "QCAP")[0], levels(box, "QAPP")[0], parms(box, "QCAP")["COMPATIBILITY"]) == (
        "1021",
        "1021",
        after,
    )
    assert "stop Q Capture, let Q Apply drain" in report.text
    assert steps(box.run("ASNQFALL", "DB=DB2A LEVEL=1140.100 RUNNOW=Y", rc=0)) == []


def test_to_a_function_level_caps_levels_and_queues_and_renames(box):
    site(box, "luw", "QCAP", "1140.106")
    box.sql("UPDATE ASN.IBMQREP_SENDQUEUES SET APPLY_LEVEL = CASE SENDQ WHEN '1' THEN '1140.106' ELSE '1021.0' END")
    before = rows(box)
    box.run("ASNQFALL", "QCAP DB=DB2A LEVEL=1140.101 RUNNOW=Y", rc=0)
    assert (levels(box, "QCAP"), queue_levels(box)) == (("1140", "1140.101", "1140.101"), ["1140.101", "1021.0"])
    assert "BYTES" in tables(box)["ASN.IBMQREP_FILESEND_MON"].columns
    box.sql(Path("DB2A.ASN.ASNQFALL.QCAP.BAK").read_text())
    assert rows(box) == before


def test_when_only_the_other_end_falls_back(box):
    site(box, "zos", "QCAP", "1140.103")
    box.sql("UPDATE ASN.IBMQREP_SENDQUEUES SET APPLY_LEVEL = '1140.103'")
    box.run("ASNQFALL", "DB=DB2A APPLY_LEVEL=1021 SENDQ=2 RUNNOW=Y", rc=0)
    assert queue_levels(box) == ["1140.103", "1021"]
    box.run("ASNQFALL", "DB=DB2A APPLY_LEVEL=1140.100 RUNNOW=Y", rc=0)
    assert (queue_levels(box), levels(box, "QCAP")[2]) == (["1140.100", "1021"], "1140.103")
    assert steps(box.run("ASNQFALL", "DB=DB2A APPLY_LEVEL=1021.0 SENDQ=2", rc=0)) == []
    assert "no queue 3" in box.run("ASNQFALL", "DB=DB2A APPLY_LEVEL=1021 SENDQ=3", rc=8).text


@pytest.mark.parametrize("parm", ["LEVEL=1001", "LEVEL=1021 APPLY_LEVEL=1021", "SENDQ=Q", "QCAP CAPTURE_LEVEL=1021"])
def test_forms_that_do_not_go_together_are_refused_before_connecting(box, parm):
    assert "ASNU200E" not in box.run("ASNQFALL", f"DB=NOPE {parm}", rc=12).ids


@pytest.mark.parametrize(
    ("use", "named"),
    [
        ("UPDATE ASN.IBMQREP_SRC_COLS SET IS_PART_KEY = 1", "partition"),
        ("UPDATE ASN.IBMQREP_SENDQUEUES SET MESSAGE_FORMAT = 'E'", "format E"),
        ("UPDATE ASN.IBMQREP_CAPPARMS SET REMOTE_SOURCE_DB_LOC = 'PROD'", "proxy"),
    ],
)
def test_a_function_that_needs_1140_stops_both_sides_and_an_earlier_script(box, use, named):
    site(box, "zos", "QCAP", "1140.103")
    box.control_tables("QAPP")
    box.run("ASNQFALL", "DB=DB2A", rc=OK)
    box.sql(use)
    assert named in box.run("ASNQFALL", "DB=DB2A RUNNOW=Y", rc=8).text
    box.run("ASNSQL", "DB=DB2A", Path("DB2A.ASN.ASNQFALL.QCAP.SQL").read_text(), rc=12)
    assert levels(box, "QCAP")[0] == levels(box, "QAPP")[0] == "1140"


def test_only_the_newest_monitor_row_says_whether_a_queue_is_drained(box):
    site(box, "zos", "QAPP", "1140.103")
    box.sql("""UPDATE ASN.IBMQREP_APPLYMON SET QDEPTH = 7 WHERE RECVQ = '1'; UPDATE ASN.IBMQREP_APPLYMON SET QDEPTH = 0
               WHERE RECVQ = '2'""")
    assert "1 (7 messages)" in box.run("ASNQFALL", "DB=DB2A", rc=4).text
    box.sql("UPDATE ASN.IBMQREP_APPLYMON SET RECVQ = '1'")
    assert "not known to be drained: 2" in box.run("ASNQFALL", "DB=DB2A RUNNOW=Y", rc=4).text


def test_inline_lobs_get_a_warning_with_the_update(box):
    site(box, "zos", "QCAP", "1140.103")
    box.sql("""CREATE TABLE APP.DOCS (ID INT, BODY CLOB(1M)); COMMIT;
               UPDATE ASN.IBMQREP_SUBS SET SOURCE_OWNER = 'APP', SOURCE_NAME = 'DOCS'""")
    box.run("ASNQFALL", "DB=DB2A LEVEL=1140.0", rc=0)
    box.sql("UPDATE ASN.IBMQREP_SRC_COLS SET SRC_COLNAME = 'BODY'")
    box.run("ASNQFALL", "DB=DB2A LEVEL=1140.100", rc=0)
    text = box.run("ASNQFALL", "DB=DB2A LEVEL=1140.0", rc=4).text
    assert "APP.DOCS.BODY" in text and "UPDATE ASN.IBMQREP_CAPPARMS SET LOB_SEND_OPTION = 'S'" in text


@pytest.mark.parametrize("parm", ["LEVEL=1140.100", "APPLY_LEVEL=1140.100", "APPLY_LEVEL=1140.100 SENDQ=2"])
def test_a_script_stops_if_the_engine_has_raised_a_queue_since(box, parm):
    site(box, "zos", "QCAP", "1140.103")
    box.sql("UPDATE ASN.IBMQREP_SENDQUEUES SET APPLY_LEVEL = CASE SENDQ WHEN '1' THEN '1140.103' ELSE '1021' END")
    box.run("ASNQFALL", f"DB=DB2A {parm}", rc=0)
    box.sql("UPDATE ASN.IBMQREP_SENDQUEUES SET APPLY_LEVEL = '1140.103'")
    assert "75001" in box.run("ASNSQL", "DB=DB2A", Path("DB2A.ASN.ASNQFALL.QCAP.SQL").read_text(), rc=12).text


def test_at_1021_the_message_format_suits_the_oldest_q_apply(box):
    site(box, "zos", "QCAP", "1140.103")
    box.sql("UPDATE ASN.IBMQREP_SENDQUEUES SET APPLY_LEVEL = '1001' WHERE SENDQ = '1'")
    box.run("ASNQFALL", "DB=DB2A RUNNOW=Y", rc=0)
    assert parms(box, "QCAP")["COMPATIBILITY"] == "1001"


def test_q_apply_does_not_fall_back_over_waiting_messages(net):
    net.add("TGT", "APPLYMON", RECVQ="RQ1", QDEPTH=5000, MONITOR_TIME=net.ago(7200))
    for imminent in ("RUNNOW=Y", "RUNNEXT=Y"):
        assert "RQ1 (5000 messages) 2 h ago" in net.run("ASNQFALL", f"DB=TGT {imminent}", rc=8).text
    net.run("ASNQFALL", "DB=TGT", rc=4)
    script = Path("TGT.ASN.ASNQFALL.QAPP.SQL").read_text()
    assert "75001" in net.run("ASNSQL", "DB=TGT", script, rc=12).text
    net.run("ASNQFALL", "DB=TGT RUNNOW=Y ALLOW=BACKLOG", rc=0)
    net.sql(Path("TGT.ASN.ASNQFALL.QAPP.BAK").read_text(), "TGT")
    net.add("TGT", "APPLYMON", RECVQ="RQ1", QDEPTH=0, MONITOR_TIME=net.ago(3600))
    net.sql(script, "TGT")
    assert levels(net.box, "QAPP", "TGT")[0] == "1021"


def test_q_apply_falls_back_only_once_its_q_capture_sends_the_older_format(net):
    net.set("SRC", "SENDQUEUES", APPLY_LEVEL="1140.103")
    first = "asnqfall DB=SRC SCHEMA=ASN APPLY_LEVEL=1021 SENDQ=SQ1 RUNNOW=Y"
    assert first in net.run("ASNQFALL", "DB=TGT RUNNOW=Y", rc=8).text
    assert "ASNU432W" in net.run("ASNQFALL", "DB=TGT PEERS=GONE", rc=4).ids
    net.add("SRC", "CAPQMON", SENDQ="SQ1", XMITQDEPTH=9)
    assert "ASNU411W" in net.run(*first.split(" ", 1), rc=4).ids  # Q Capture's own only warns
    assert "ASNU441E" in net.run("ASNQFALL", "DB=TGT RUNNOW=Y", rc=8).ids
    net.set("SRC", "CAPQMON", XMITQDEPTH=0)
    [side] = net.run("ASNQFALL", "DB=TGT RUNNOW=Y", rc=0).result["sides"]
    held = parms(net.box, "QAPP", "TGT")
    assert side["after"] == {name: held.get(name) for name in side["after"]} and held["ARCH_LEVEL"] == "1021"


@pytest.mark.parametrize("net", ["zos 1021"], indirect=True)
def test_the_undo_of_an_upgrade_does_not_strand_messages_of_the_new_format(net):
    net.add("TGT", "APPLYMON", RECVQ="RQ1", QDEPTH=3, MONITOR_TIME=net.ago(7200))
    net.run("ASNQ1140", "DB=TGT RUNNOW=Y", rc=OK)
    undo = Path("TGT.ASN.ASNQ1140.QAPP.BAK").read_text()
    for sender, rc in (("1140.103", 12), ("1021.0", 0)):
        net.set("TGT", "RECVQUEUES", CAPTURE_LEVEL=sender)
        net.run("ASNSQL", "DB=TGT", undo, rc=rc)
    assert levels(net.box, "QAPP", "TGT")[0] == "1021"
