import time
from datetime import timedelta

import pytest

from asnutil.db2 import times

pytestmark = pytest.mark.usefixtures("whole_table")


def report(net, age=1, lag=2, **more):
    oldest = net.ago(age + lag, "SRC")
    net.add("TGT", "APPLYMON", {"MONITOR_TIME": net.ago(age), "OLDEST_TRANS": oldest, "RECVQ": "RQ1", **more})
    net.add("SRC", "CAPMON", MONITOR_TIME=net.ago(age + lag + 1, "SRC"), CURRENT_LOG_TIME=net.ago(age + lag + 1, "SRC"))


def ready(net, parm="", rc=0):
    return net.run("ASNQCUT", f"READY DB=TGT {parm}", rc=rc)


def test_ready_at_each_platform_and_level(any_net):
    report(any_net)
    assert ready(any_net).result["ready"]
    assert not ready(any_net, "MAXLAG=2", rc=8).result["ready"]


@pytest.mark.parametrize("zones", [{"SRC": -5, "TGT": 0}, {"SRC": 1, "TGT": 0}, {"SRC": 5.5, "TGT": -8}])
@pytest.mark.parametrize(("lag", "rc"), [(5, 0), (3600, 8)])
def test_the_lag_is_the_same_in_any_zones(net, zones, lag, rc):
    net.zones = zones
    report(net, lag=lag)
    assert lag < ready(net, rc=rc).result["queues"][0]["lag"] < lag + 30


def test_a_wrong_zone_hides_no_lag(net):
    hour_off = f"TIMEZONE={time.localtime().tm_gmtoff // 3600 - 1:+03}:{time.localtime().tm_gmtoff % 3600 // 60:02}"
    report(net, lag=3600, TRANS_APPLIED=5, END2END_LATENCY=3_600_000)
    ready(net, hour_off, rc=8)
    net.set("TGT", "APPLYMON", TRANS_APPLIED=0, END2END_LATENCY=0)
    [(oldest,)] = net.sql("SELECT OLDEST_TRANS FROM ASN.IBMQREP_APPLYMON", "TGT")
    report(net, age=3500, OLDEST_TRANS=oldest)
    ready(net, hour_off, rc=8)


@pytest.mark.parametrize(
    ("db", "table", "values", "text"),
    [
        ("TGT", "APPLYMON", {"RECVQ": "OTHER"}, "never reported"),
        ("TGT", "APPLYMON", {"OLDEST_TRANS": "1900-01-01-00.00.00"}, "no transaction or heartbeat"),
        ("TGT", "APPLYMON", {"OLDEST_TRANS": "2999-01-01-00.00.00"}, "in the future"),
        ("TGT", "APPLYMON", {"MONITOR_TIME": "2020-01-01-00.00.00"}, "behind"),
        ("TGT", "RECVQUEUES", {"STATE": "I"}, "RQ1 in state I"),
        ("SRC", "SENDQUEUES", {"STATE": "I"}, "SQ1 in state I"),
        ("TGT", "TARGETS", {"STATE": "F"}, "T1 (F)"),
        ("SRC", "SUBS", {"STATE": "I"}, "T1 (I)"),
        ("TGT", "RECVQUEUES", {"CAPTURE_ALIAS": "GONE"}, "TIMEZONE="),
        ("SRC", "CAPMON", {"CURRENT_LOG_TIME": "2020-01-01-00.00.00"}, "behind in its log"),
        ("SRC", "CAPMON", {"CURRENT_LOG_TIME": "1900-01-01-00.00.00"}, "has not reported reading"),
    ],
)
def test_not_ready(net, db, table, values, text):
    report(net)
    net.set(db, table, **values)
    assert text in ready(net, rc=8).text


def test_the_zone_of_a_source_that_is_gone_can_be_given(net):
    net.zones = {"SRC": -3.5 - time.localtime().tm_gmtoff / 3600}
    report(net)
    net.set("TGT", "RECVQUEUES", CAPTURE_ALIAS="GONE")
    assert "ASNU522W" in ready(net, "TIMEZONE=-03:30", rc=4).ids
    for after in ("NOW", "2020-01-01"):
        assert "AFTER= needs it" in ready(net, f"TIMEZONE=-03:30 AFTER={after} WAIT=600", rc=8).text


def test_a_heartbeat_that_overtook_the_log_reader_proves_nothing(net):
    after = f"AFTER={net.ago(30, 'SRC')}"
    report(net, lag=9)  # a heartbeat, sent while Q Capture was 40 s behind
    net.set("SRC", "CAPMON", CURRENT_LOG_TIME=net.ago(50, "SRC"))
    ready(net)
    ready(net, after, rc=8)
    net.add("SRC", "CAPMON", MONITOR_TIME=net.ago(5), CURRENT_LOG_TIME=net.ago(40), LAST_EOL_TIME=net.ago(6))
    ready(net, after, rc=8)  # what it has read since may still be on its way
    net.add("TGT", "APPLYMON", RECVQ="RQ1", OLDEST_TRANS=net.ago(2))
    assert "All that the source committed by" in ready(net, after).text


def test_a_source_whose_clock_is_fast_hides_no_lag(net, monkeypatch):
    def fast(db):
        return net.clock(db)._replace(now=net.now(db.name) + timedelta(minutes=10 * (db.name == "SRC")))

    report(net)
    monkeypatch.setattr(times, "server_time", fast)
    assert ready(net, rc=8).result["queues"][0]["lag"] > 600


def test_a_row_from_before_the_clocks_went_back_is_not_waited_for(net, monkeypatch):
    report(net, age=-1800)
    monkeypatch.setattr("time.sleep", pytest.fail)
    assert "in the future" in ready(net, "WAIT=3600", rc=8).text


def test_exceptions_and_a_mask_are_warnings(net):
    report(net)
    net.set("TGT", "TARGETS", OKSQLSTATES='"02000"')
    net.add("TGT", "EXCEPTIONS", {"RECVQ": "RQ1"}, {"RECVQ": "OTHER"}, SUBNAME="T1", REASON="DUPLICATE")
    done = ready(net, rc=4)
    assert [m.id for m in done.messages if m.rc] == ["ASNU544W", "ASNU582W"]
    assert done.result["ready"]


def test_waiting_until_the_last_commit_is_applied(net, monkeypatch):
    report(net, age=5)
    assert "not been seen to pass" in ready(net, "AFTER=NOW WAIT=0.05", rc=8).text
    ready(net, f"AFTER={net.ago(60)}")
    monkeypatch.setattr("time.sleep", lambda seconds: (net.add("SRC", "CAPMON"), report(net, 0, 0)))
    assert ready(net, "AFTER=NOW WAIT=20").ids[2:4] == ["ASNU583I", "ASNU580I"]


@pytest.mark.parametrize(
    "parm", ["", "READY FOR=COPY", "RESTART MAXLAG=1", "RESTART BEGAN=2027-01-01", "READY TIMEZONE=EST"]
)
def test_bad_parameters(net, parm):
    net.run("ASNQCUT", f"{parm} DB=TGT", rc=12)
