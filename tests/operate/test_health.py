import pytest

from tests.support import fake_ibm_db

pytestmark = pytest.mark.usefixtures("whole_table")


def findings(net, parm=""):
    return [m for m in net.run("ASNQSTAT", f"HEALTH DB=SRC {parm}").messages if m.rc]


def test_a_healthy_site_at_each_platform_and_level(any_net):
    any_net.alive()
    report = any_net.run("ASNQSTAT", "DB=TGT", rc=0)
    assert [engine["status"] for engine in report.result["engines"]] == ["running", "running"]


def test_a_queue_with_no_monitor_row_is_listed(net):
    net.alive()
    net.queue("SQ2", "RQ2")
    report = net.run("ASNQSTAT", "DB=TGT", rc=8)
    assert "Receive queue RQ2 of TGT.ASN has never reported" in report.text
    assert report.result["queues"][1]["receive"]["reported"] == "never reported"


def test_an_engine_is_down_by_its_own_servers_clock(net):
    net.zones = {"SRC": -5, "TGT": 9}
    net.alive()
    assert not findings(net)
    net.set("TGT", "APPLYMON", MONITOR_TIME=net.ago(900))
    [down] = findings(net)
    assert (down.rc, down.text[:24]) == (8, "Q Apply TGT.ASN is down:")
    assert not findings(net, "SILENCE=1000")
    net.set("TGT", "APPLYMON", MONITOR_TIME=net.ago(-3000))
    assert [m.id for m in findings(net)] == ["ASNU537W"]


@pytest.mark.parametrize(
    ("sqlcode", "status"),
    [(None, "down"), (-911, "running, not reporting"), (-913, "running, not reporting"), (-551, "down or stuck")],
)
def test_the_lock_tells_a_silent_engine_from_a_stopped_one(net, monkeypatch, sqlcode, status):
    net.alive()
    net.set("TGT", "APPLYMON", MONITOR_TIME=net.ago(900))
    fake = fake_ibm_db.install(monkeypatch, net.box)
    if sqlcode:
        fake.hold_lock("ASN.IBMQREP_APPLYENQ", sqlcode)
    report = fake.real.run("ASNQSTAT", "HEALTH DB=SRC", rc=8)
    assert [engine["status"] for engine in report.result["engines"]] == ["running", status]
    assert [sql for sql in fake.sent if "ENQ " in sql] == ["LOCK TABLE ASN.IBMQREP_APPLYENQ IN SHARE MODE"]


@pytest.mark.parametrize(
    ("db", "table", "values", "parm", "text", "relaxed"),
    [
        ("SRC", "SENDQUEUES", {"STATE": "I"}, "", "Send queue SQ1 of SRC.ASN is not active", None),
        ("TGT", "RECVQUEUES", {"STATE": "I", "STATE_INFO": "ASN7551E"}, "", "with ASN7551E", None),
        ("SRC", "SUBS", {"STATE": "I"}, "", "not active: T1 (I)", None),
        ("TGT", "TARGETS", {"STATE": "L"}, "", "not active: T1 (L)", None),
        ("TGT", "APPLYMON", {"END2END_LATENCY": 30001}, "", "30.001 s, above LATENCY=30", "LATENCY=30.001"),
        ("TGT", "APPLYMON", {"APPLY_LATENCY": 600}, "APPLY_LATENCY=0.5", "apply latency is 0.6 s", ""),
        ("TGT", "APPLYMON", {"QDEPTH": 10001}, "", "QDEPTH is 10001", "QDEPTH=20000"),
        ("TGT", "APPLYMON", {"Q_PERCENT_FULL": 80}, "", "80%", "QFULL=90"),
        ("TGT", "APPLYMON", {"CURRENT_MEMORY": 3 << 20}, "MEMORY=2", "memory is 3 MB", "MEMORY=3"),
        ("SRC", "CAPMON", {"CURRENT_MEMORY": 3 << 20}, "MEMORY=2", "memory is 3 MB", "MEMORY=3"),
        ("SRC", "CAPMON", {"MAX_TRANS_SIZE": 9 << 20}, "TRANSIZE=8", "transaction is 9 MB", ""),
        ("SRC", "CAPMON", {"TRANS_SPILLED": 2}, "", "spilled 2 transactions", None),
        ("SRC", "CAPMON", {"CURRENT_LOG_TIME": "2020-01-01-00.00.00"}, "", "log reading lag", None),
        ("SRC", "CAPQMON", {"XMITQDEPTH": 50000}, "", "XMITQDEPTH is 50000", None),
        ("SRC", "CAPQMON", {"QFULL_ERROR_COUNT": 3}, "", "full 3 times", None),
        ("SRC", "CAPQMON", {"LOBS_TOO_BIG": 1, "XMLDOCS_TOO_BIG": 1}, "", "2 LOB or XML values", None),
        ("SRC", "SUBS", {"SOURCE_NAME": "OLD"}, "", "APP.OLD, which is not in the catalog", None),
        ("TGT", "TARGETS", {"TARGET_OWNER": "OLD"}, "", "OLD.T1, which is not in the catalog", None),
    ],
)
def test_each_condition_alone(net, db, table, values, parm, text, relaxed):
    net.alive()
    net.set(db, table, **values)
    [finding] = findings(net, parm)
    assert text in finding.text
    assert relaxed is None or not findings(net, relaxed)


def test_an_idle_log_is_no_lag(net):
    net.alive()
    net.set("SRC", "CAPMON", CURRENT_LOG_TIME=net.ago(9000), LAST_EOL_TIME=net.ago(2))
    assert not findings(net)
    net.set("SRC", "CAPMON", CURRENT_LOG_TIME="1900-01-01-00.00.00", LAST_EOL_TIME=None)
    assert not findings(net)


def test_recent_events(net):
    net.alive()
    old = net.ago(7200)
    net.add("TGT", "EXCEPTIONS", {}, {"EXCEPTION_TIME": old}, RECVQ="RQ1", SUBNAME="T1", REASON="NOTFOUND", SQLCODE=100)
    net.add("SRC", "CAPTRACE", {"OPERATION": "INFO"}, {"OPERATION": "ERROR"}, TRACE_TIME=old, DESCRIPTION="It\nbroke")
    net.add("TGT", "SPILLEDROW", {"MQMSGID": b"1"}, {"MQMSGID": b"2"}, SPILLQ="SPILL.1")
    trace, exceptions, spilled = (m.text for m in findings(net, "SPILLQDEPTH=1"))
    assert "1 message marked error" in trace and trace.endswith("It broke")
    assert "2 NOTFOUND in T1 (SQLCODE 100)" in exceptions
    assert "SPILL.1 of TGT.ASN: depth is 2 rows" in spilled
    assert not findings(net, "HOURS=1 EXCEPTIONS=1")


def test_subscriptions_against_the_catalog(net):
    net.alive()
    net.add("SRC", "SRC_COLS", SUBNAME="T1", SRC_COLNAME="WAS")
    net.add("TGT", "TRG_COLS", SUBNAME="T1", RECVQ="RQ1", TARGET_COLNAME="HAD")
    net.sql("ALTER TABLE APP.T1 DATA CAPTURE NONE", "SRC")
    assert [m.id for m in findings(net)] == ["ASNU547E", "ASNU548E", "ASNU547E"]
    net.set("SRC", "CAPPARMS", REMOTE_SOURCE_DB_LOC="FAR")
    net.set("TGT", "TARGETS", TARGET_TYPE=5)
    assert not findings(net)


def test_a_table_that_cannot_be_read_leaves_the_engine_unknown(net):
    net.alive()
    net.sql("DROP TABLE ASN.IBMQREP_APPLYMON", "TGT")
    report = net.run("ASNQSTAT", "DB=SRC", rc=12)
    assert [engine["status"] for engine in report.result["engines"]] == ["running", "unknown"]
