import re
from contextlib import closing

import pytest

from asnutil.operate import latency
from bench import monitor_rows as monitor


def fill(net, **options):
    net.set("TGT", "APPLYPARMS", MONITOR_INTERVAL=240000)  # fewer rows
    net.set("SRC", "CAPPARMS", MONITOR_INTERVAL=300000)
    with closing(net.box.site.connect("SRC")) as source, closing(net.box.site.connect("TGT")) as target:
        monitor.fill(source, "ASN", target, "ASN", "SQ1", "RQ1", **options)
        source.commit()
        target.commit()


def queue(net, parm="", rc=None):
    return net.run("ASNQLAT", f"DB=TGT {parm}", rc=rc).result["queues"][0]


def names(net, parm=""):
    return [incident["name"] for incident in queue(net, parm)["incidents"]]


def row(time, transactions=100, capture=0, wait=0, dbms=0, workq=0, retry=0, **more):
    apply = dbms + workq + retry
    return {
        "MONITOR_TIME": f"2027-01-02-{time}",
        "QSTART_TIME": "2027-01-01-00.00.00",
        "RECVQ": "RQ1",
        "TRANS_APPLIED": transactions,
        "END2END_LATENCY": capture + wait + apply,
        "CAPTURE_LATENCY": capture,
        "QLATENCY": wait,
        "APPLY_LATENCY": apply,
        "DBMS_TIME": dbms,
        "WORKQ_WAIT_TIME": workq,
        "RETRY_TIME": retry,
        **more,
    }


def test_each_incident_of_the_synthetic_day_is_named(any_net):
    fill(any_net)
    assert names(any_net) == list(monitor.INCIDENTS)
    assert "Synthetic" in any_net.run("ASNQLAT", "DB=SRC", rc=4).text


def test_long_periods_and_other_zones_hide_no_incident(net, monkeypatch):
    net.zones = {"SRC": -6, "TGT": 5.5}
    fill(net)
    fine = queue(net)
    monkeypatch.setattr(latency, "_MAX_PERIODS", 2)
    assert [incident["name"] for incident in fine["incidents"]] == list(monitor.INCIDENTS)
    assert queue(net) == fine


def test_a_quiet_day_and_an_idle_one_name_nothing(net):
    fill(net, incidents=())
    assert queue(net, rc=0)["incidents"] == []
    net.set("TGT", "APPLYMON", TRANS_APPLIED=0, QDEPTH=0, END2END_LATENCY=90000)
    idle = queue(net, rc=0)
    assert (idle["latency"], idle["incidents"], idle["worst"]) == (None, [], [])


def test_means_are_weighted_by_transactions(net):
    big = 2_000_000_000  # the products pass INTEGER
    rows = row("10.00.00", big, 100, 20, 8), row("10.01.00", big // 4, 600, 70, 58, 100), row("10.02.00", 0, 9000)
    net.add("TGT", "APPLYMON", *rows)
    expected = {
        "total": 268,
        "capture": 200,
        "queue": 30,
        "apply": 38,
        "dbms": 18,
        "dependency": 0,
        "workq": 20,
        "retry": 0,
    }
    assert queue(net, rc=0)["latency"] == expected
    assert [worst["total"] for worst in queue(net)["worst"]] == [828, 128]
    net.set("TGT", "APPLYMON", CAPTURE_LATENCY=None)
    assert queue(net)["latency"] == expected
    assert queue(net, "FROM=2027-01-02T10:00:30 TO=2027-01-02")["latency"]["total"] == 828
    assert queue(net, "TO=2027-01-02-10.00")["latency"]["total"] == 128
    assert queue(net, "FROM=2027-01-03", rc=4)["rows"] == 0


@pytest.mark.parametrize(
    ("apply", "capmon", "capqmon", "name"),
    [
        ({"wait": 60000, "dbms": 900, "QDEPTH": 80000}, {}, {}, "slow target"),
        ({"dbms": 900, "workq": 9000}, {}, {}, "slow target"),
        ({"dbms": 30, "workq": 9000}, {}, {}, "too few agents"),
        ({"retry": 9000}, {}, {}, "agents in contention"),
        ({"dbms": 9000, "MONSTER_TRANS": 1}, {}, {}, "monster transaction"),
        ({"wait": 9000, "dbms": 20, "QDEPTH": 9000, "MQGET_TIME": 55000}, {}, {}, "reading the receive queue"),
        (
            {"wait": 900000, "dbms": 20, "QDEPTH": 9000, "QSTART_TIME": "2027-01-02-09.59.00"},
            {},
            {},
            "backlog after a stop",
        ),
        ({"transactions": 0, "QDEPTH": 9000}, {}, {}, "Q Apply stalled"),
        ({"dbms": 9000, "DBMS_TIME": None}, {}, {}, "Q Apply"),
        ({"wait": 9000, "dbms": 20, "QDEPTH": 300}, {}, {"XMITQDEPTH": 9000}, "transmission queue"),
        ({"capture": 9000}, {"MQCMIT_TIME": 20000}, {"MQPUT_TIME": 30000}, "publishing"),
        ({"capture": 9000}, {}, {"QFULL_ERROR_COUNT": 9}, "queue full"),
        ({"capture": 3500}, {"NUM_END_OF_LOGS": 12}, {}, "log reader asleep"),
        ({"capture": 90000}, {"NUM_END_OF_LOGS": 12}, {}, "Q Capture"),
    ],
)
def test_causes(net, apply, capmon, capqmon, name):
    net.add("TGT", "APPLYMON", row("09.00.00", dbms=20), row("10.00.00", **apply))
    net.add("SRC", "CAPMON", capmon, MONITOR_TIME="2027-01-02-09.59.50")
    net.add("SRC", "CAPQMON", capqmon, MONITOR_TIME="2027-01-02-09.59.50", SENDQ="SQ1")
    assert names(net) == [name]
    assert names(net, "LATENCY=1000") == [name] * (name == "Q Apply stalled")


def test_an_unknown_source_and_clocks_that_differ(net):
    net.add("TGT", "APPLYMON", row("10.00.00", capture=9000, wait=-2000))
    net.set("TGT", "RECVQUEUES", CAPTURE_ALIAS="GONE")
    report = net.run("ASNQLAT", "DB=TGT REPORT=page.html", rc=4)
    assert {"ASNU522W", "ASNU568W"} <= set(report.ids)
    assert "its end is unknown" in report.result["queues"][0]["incidents"][0]["evidence"]


def test_the_page_stands_alone_and_keeps_text_as_text(net, tmp_path):
    fill(net)
    net.queue("SQ2", "RQ2")
    net.set("TGT", "RECVQUEUES", DESCRIPTION="<script>\u00e9")
    (tmp_path / "log").write_text(
        'ASN7878W "Q Apply" : "A" : "B" : Transaction ID: "1". Plan name: "<b>". Apply latency: "9"'
    )
    net.run("ASNQLAT", "DB=TGT JOBLOG=log REPORT=page.html", rc=4)
    page = (tmp_path / "page.html").read_text(encoding="ascii")
    assert all(f"<b>{name}</b>" in page for name in monitor.INCIDENTS)
    assert page.count("<svg") == 5
    assert "&lt;script&gt;&#233;" in page and "<td>&lt;b&gt;</td>" in page
    assert not re.search(r'<script|src=|href="[^#]|url\(', page)


@pytest.mark.parametrize(
    ("parm", "rc"),
    [
        ("", 12),
        ("DB=TGT RECVQ=RQ2", 8),
        ("DB=TGT FROM=2027-02-30", 12),
        ("DB=TGT FROM=01/02/2027", 12),
        ("DB=TGT FROM=2027-01-02 TO=2027-01-01", 12),
        ("DB=TGT REPORT=no/such.html", 12),
        ("JOBLOG=log REPORT=./log", 12),
        ("JOBLOG=missing", 12),
        ("JOBLOG=log RECVQ=RQ1", 12),
    ],
)
def test_bad_parameters(net, parm, rc):
    net.run("ASNQLAT", parm, rc=rc)
