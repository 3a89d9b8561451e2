import random
import time
from datetime import UTC, datetime, timedelta

import pytest

from asnutil.db2.times import ServerTime, earliest_utc, stamp, timestamp
from asnutil.operate import restart_points

pytestmark = pytest.mark.usefixtures("whole_table")

START = datetime(2025, 1, 15)


def lsn(number, size=16):
    return number.to_bytes(size)


def at(tick):
    return stamp(START + timedelta(seconds=tick))


def point(net, parm="DB=TGT", rc=0):
    [found] = net.run("ASNQCUT", f"RESTART {parm}", rc=rc).result["restart"]
    return tuple(int(found[name].replace(":", ""), 16) for name in ("lsn", "maxcmtseq"))


def sent(net, tick, restart_seq, last_commit, sendq="SQ1", size=16):
    seqs = {"RESTART_SEQ": lsn(restart_seq, size), "RESTART_MAXCMTSEQ": lsn(last_commit, size)}
    net.add("SRC", "CAPQMON", MONITOR_TIME=at(tick), SENDQ=sendq, **seqs)


def applied(net, tick, commit, recvq="RQ1", size=16):
    net.add("TGT", "APPLYMON", MONITOR_TIME=at(tick), RECVQ=recvq, OLDEST_COMMIT_LSN=lsn(commit, size))


def transactions(chance):
    """The log positions of each one's first record and commit, and its queue. Some are long."""
    ticks = iter(chance.sample(range(10, 3000), 2))
    found = [(*sorted((next(ticks), next(ticks))), 1)]
    for begin in chance.sample(range(10, 3000), 80):
        found.append((begin, begin + 1 + int(chance.expovariate(1 / 40)), chance.choice((1, 2))))
    return found


def capture_row(log, read, queue=None):
    """What Q Capture records when it has read up to a position."""
    own = [(begin, commit) for begin, commit, q in log if queue in (None, q)]
    return {
        "MONITOR_TIME": at(read + 3),
        "CURRENT_SEQ": lsn(read),
        "RESTART_SEQ": lsn(min((begin for begin, commit in own if begin <= read < commit), default=read)),
        "RESTART_MAXCMTSEQ": lsn(max((commit for _, commit in own if commit <= read), default=0)),
    }


def clear(net):
    net.sql("DELETE FROM ASN.IBMQREP_CAPMON; DELETE FROM ASN.IBMQREP_CAPQMON", "SRC")
    net.sql("DELETE FROM ASN.IBMQREP_APPLYMON", "TGT")


@pytest.mark.slow
def test_no_committed_transaction_is_lost_from_the_point(net):
    net.queue("SQ2", "RQ2")
    net.add("SRC", "SUBS", SUBNAME="T2", SENDQ="SQ2", STATE="A")
    answered = naive_losses = 0
    for seed in range(40):
        chance = random.Random(seed)
        log, reads = transactions(chance), sorted(chance.sample(range(1, 3000), 14))[chance.randrange(6) :]
        done = {q: chance.choice([c for _, c, own in log if own == q and c <= reads[-1]]) for q in (1, 2)}
        lacking = chance.choice([{}, {}, {"RESTART_MAXCMTSEQ": None}, {"RESTART_SEQ": None}])
        clear(net)
        net.add("SRC", "CAPMON", *(capture_row(log, read) for read in reads))
        net.add(
            "SRC", "CAPQMON", *({**capture_row(log, r, q), "SENDQ": f"SQ{q}", **lacking} for r in reads for q in done)
        )
        rows = [(q, tick, commit) for q in done for tick, commit in ((1, 5), (2, done[q]), (3, 0))]
        net.add(
            "TGT",
            "APPLYMON",
            *({"RECVQ": f"RQ{q}", "MONITOR_TIME": at(t), "OLDEST_COMMIT_LSN": lsn(c)} for q, t, c in rows),
        )
        only = not lacking.keys() & {"RESTART_SEQ"} and chance.random() < 0.3
        if only:  # the other queue keeps what was sent on it
            done[2] = reads[-1]
        report = net.run("ASNQCUT", "RESTART DB=SRC" + " RECVQ=RQ1" * only, rc=(0, 4, 8))
        if report.rc == 8:
            assert reads[0] > min(done.values()) and not report.result["restart"], seed
            continue
        [found] = report.result["restart"]
        start, last = (int(found[name].replace(":", ""), 16) for name in ("lsn", "maxcmtseq"))
        due = [(begin, commit) for begin, commit, q in log if commit > done[q]]
        assert all(begin >= start and commit > last for begin, commit in due), seed
        answered += 1
        naive_losses += any(begin < last for begin, _ in due)
    assert answered >= 15
    assert naive_losses >= 10  # so starting at the last applied commit would not have passed


@pytest.mark.slow
def test_no_transaction_that_a_copy_can_miss_began_before_the_time(net):
    answered = 0
    for seed in range(15):
        chance = random.Random(seed)
        log, reads = transactions(chance), sorted(chance.sample(range(20, 2500), 12))
        clear(net)
        last_commit = {read: max((commit for _, commit, _ in log if commit <= read), default=0) for read in reads}
        net.add("SRC", "CAPMON", *({**capture_row(log, r), "CURRENT_LOG_TIME": at(last_commit[r])} for r in reads))
        [found] = net.run("ASNQCUT", "RESTART FOR=COPY DB=SRC", rc=0).result["restart"]
        oldest = min(begin for begin, commit, _ in log if commit > reads[-1])
        assert int(found["position"].replace(":", ""), 16) <= oldest
        if found["utc"]:
            answered += 1
            assert timestamp(found["utc"]).replace(tzinfo=UTC) <= timestamp(at(oldest)).astimezone()
    assert answered >= 5


def test_the_latest_safe_row_is_chosen(any_net):
    for tick, (restart_seq, last_commit) in enumerate([(100, 150), (180, 200), (260, 300)]):
        sent(any_net, tick, restart_seq, last_commit)
    applied(any_net, 1, 250)
    assert point(any_net) == point(any_net, "DB=SRC") == (180, 250)
    assert "lsn=0000:0000:0000:0000:0000:0000:0000:00B4" in any_net.run("ASNQCUT", "RESTART DB=TGT").text


def test_the_captures_other_queues_lose_nothing(net):
    sent(net, 1, 180, 200)
    applied(net, 1, 250)
    net.add("SRC", "SENDQUEUES", PUBQMAPNAME="EVENTS", SENDQ="EVENTS", MESSAGE_FORMAT="D")
    assert point(net) == (180, 250)
    net.add("SRC", "SUBS", SUBNAME="PUB", SENDQ="EVENTS", STATE="A")
    assert "send queue EVENTS" in net.run("ASNQCUT", "RESTART DB=TGT", rc=8).text
    sent(net, 1, 40, 90, "EVENTS")
    assert point(net, rc=4) == (40, 90)
    net.set("SRC", "SUBS", {"SUBNAME": "PUB"}, STATE="I")  # its old position would cost the others days of repeats
    assert point(net) == (180, 250)


def test_stopped_subscriptions_are_not_sent_again(net):
    sent(net, 1, 180, 200)
    applied(net, 1, 250)
    net.queue("SQ2", "RQ2")  # unused, and with no rows
    assert point(net) == (180, 250)
    net.add("SRC", "SUBS", SUBNAME="T2", SENDQ="SQ1", STATE="I")
    assert "T2 (I)" in net.run("ASNQCUT", "RESTART DB=TGT", rc=4).text
    net.set("SRC", "SUBS", STATE="I")
    assert "nothing would be sent again" in net.run("ASNQCUT", "RESTART DB=TGT", rc=8).text


def read_up_to(net, *ticks):
    rows = ({**capture_row([], tick), "CURRENT_LOG_TIME": at(tick)} for tick in ticks)
    net.add("SRC", "CAPMON", *rows)


def before_copy(net, parm="", rc=0):
    """The tick of the time, if there is one, and the position."""
    [found] = net.run("ASNQCUT", f"RESTART FOR=COPY DB=SRC {parm}", rc=rc).result["restart"]
    time = found["utc"] and timestamp(found["utc"]).replace(tzinfo=UTC) - START.astimezone()
    return time and time.total_seconds(), found["position"] and int(found["position"].replace(":", ""), 16)


def test_a_copy_of_one_queue_costs_the_others_nothing(any_net):
    read_up_to(any_net, 100, 200, 300)
    any_net.queue("SQ2", "RQ2")
    any_net.add("SRC", "SUBS", SUBNAME="T2", SENDQ="SQ2", STATE="A")
    assert before_copy(any_net)[1] == 300
    assert "send queue SQ2" in any_net.run("ASNQCUT", "RESTART FOR=COPY DB=SRC RECVQ=RQ1", rc=8).text
    sent(any_net, 300, 250, 240, "SQ2")
    tick, position = before_copy(any_net, "RECVQ=RQ1", rc=4)
    assert tick <= 200 and position == 250
    any_net.sql(f"DELETE FROM ASN.IBMQREP_CAPMON WHERE MONITOR_TIME < '{at(300)}'", "SRC")
    assert before_copy(any_net, "RECVQ=RQ1", rc=4) == (None, 250)


def test_no_copy_makes_up_for_skipped_events(net):
    read_up_to(net, 100, 300)
    net.add("SRC", "SENDQUEUES", PUBQMAPNAME="EVENTS", SENDQ="EVENTS", MESSAGE_FORMAT="D")
    net.add("SRC", "SUBS", SUBNAME="PUB", SENDQ="EVENTS", STATE="A")
    sent(net, 300, 250, 240, "EVENTS")
    assert before_copy(net, rc=4)[1] == 250


def test_no_position_is_later_than_began(net):
    read_up_to(net, 100, 9000, 20000)
    assert before_copy(net, f"BEGAN={at(8000)}")[1] == 100
    assert before_copy(net, f"BEGAN={at(50)}")[1] is None


def test_a_position_says_nothing_of_tables_that_are_not_captured(net):
    read_up_to(net, 100)
    net.set("SRC", "SUBS", STATE="N")
    assert "Start T1" in net.run("ASNQCUT", "RESTART FOR=COPY DB=SRC", rc=8).text
    assert before_copy(net, f"BEGAN={at(9000)}")[1] is None


def test_a_proxy_gives_no_time(net):
    read_up_to(net, 100)
    net.set("SRC", "CAPPARMS", REMOTE_SOURCE_DB_LOC="FAR")
    assert before_copy(net) == (None, 100)


@pytest.mark.parametrize(
    ("restart_seq", "last_commit", "size", "commit"),
    [
        (260, 300, 16, 250),
        (180, 200, 16, 0),
        (0, 200, 16, 250),
        (900, 0, 16, 250),
        (0, 1, 10, 2**100),
        (1, 2, 10, 2**100),
    ],
    ids=["pruned", "nothing applied", "no position", "cold start", "ten zeros", "other length"],
)
def test_refusals(net, restart_seq, last_commit, size, commit):
    sent(net, 1, restart_seq, last_commit, size=size)
    applied(net, 1, commit)
    report = net.run("ASNQCUT", "RESTART DB=TGT", rc=8)
    assert "lsn=" not in report.text and "ASNU586E" in report.ids


def test_an_unknown_end_is_refused(net):
    sent(net, 1, 180, 200)
    applied(net, 1, 250)
    net.set("SRC", "SENDQUEUES", APPLY_ALIAS="GONE")
    net.set("TGT", "RECVQUEUES", CAPTURE_ALIAS="GONE")
    for parm in ("DB=SRC", "DB=TGT", "FOR=COPY DB=TGT", "FOR=COPY DB=SRC"):
        assert "ASNU586E" in net.run("ASNQCUT", f"RESTART {parm}", rc=8).ids


@pytest.mark.parametrize(
    ("local", "now", "hours", "utc"),
    [
        ("2026-01-10 10:12", "2026-01-10 10:22", -5, "2026-01-10 15:12"),
        ("2026-01-10 01:12", "2026-01-10 02:00", 5.5, "2026-01-09 19:42"),
        ("2025-11-02 01:05", "2025-11-02 01:10", -5, "2025-11-02 05:05"),  # the clocks went back in between
        ("2025-10-26 00:30", "2025-10-26 09:00", 1, "2025-10-25 22:30"),
        ("2026-01-10 10:00", "2026-01-10 10:30", 1.1, "2026-01-10 07:54"),  # no zone is known
    ],
)
def test_local_times_in_utc(local, now, hours, utc):
    server = ServerTime(datetime.fromisoformat(now), timedelta(hours=hours))
    assert earliest_utc(datetime.fromisoformat(local), server) == datetime.fromisoformat(utc)


@pytest.mark.parametrize("net", ["luw 1140.106"], indirect=True)
def test_the_time_before_a_copy_on_luw(net, monkeypatch):
    def age(parm=""):
        [found] = net.run("ASNQCUT", f"RESTART FOR=COPY DB=SRC {parm}", rc=0).result["restart"]
        assert found["maxcmtseq"] == "0"
        return (datetime.now(UTC).replace(tzinfo=None) - timestamp(found["lsn"])).total_seconds()

    net.zones = {"SRC": 5.5 - time.localtime().tm_gmtoff / 3600}  # India, whose clocks never change
    assert 5 <= age() < 35
    assert 905 <= age(f"BEGAN={net.ago(900, 'SRC')}") < 935
    net.run("ASNQCUT", f"RESTART FOR=COPY DB=SRC BEGAN={net.ago(-900, 'SRC')}", rc=8)
    monkeypatch.setattr(restart_points, "read", lambda *query: [(net.ago(600, "SRC"),)])
    assert 605 <= age() < 635


def test_a_restored_target_restarts_from_its_lowest_queue(net):
    net.queue("SQ2", "RQ2")
    net.subscribe("T2", {"ID": "INTEGER"}, sendq="SQ2", recvq="RQ2")
    for sendq in ("SQ1", "SQ2"):
        for tick, (restart_seq, last_commit) in enumerate([(100, 150), (180, 200), (260, 300)]):
            sent(net, tick, restart_seq, last_commit, sendq)
    applied(net, 1, 250)
    assert "RQ2" in net.run("ASNQCUT", "RESTART DB=TGT RECVQ=RQ1", rc=8).text
    applied(net, 1, 160, "RQ2")
    assert point(net, "DB=TGT RECVQ=RQ1", rc=4) == (100, 160)


def test_a_half_that_is_stopped_at_the_target_is_named(net):
    sent(net, 1, 180, 200)
    applied(net, 1, 250)
    net.set("TGT", "TARGETS", STATE="I")
    assert "T1 (I) at Q Apply" in net.run("ASNQCUT", "RESTART DB=TGT", rc=4).text
