import re
from contextlib import closing
from datetime import datetime
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

BOTH = pytest.mark.parametrize("sites", ["zos 1140.103", "luw 1140.103"], indirect=True)
INSERT = "INSERT INTO APP.T"


def work(report):
    return [(row["work"], row["outcome"]) for row in report.result["subscriptions"]]


@BOTH
def test_a_manual_load_takes_in_what_changes_meanwhile(loads, sites):
    loads.fill(7)
    loads.subscribe()
    sites.start()
    changes = ["UPDATE APP.T SET A = 'new'", "DELETE FROM APP.T WHERE ID = 2", "UPDATE APP.T SET ID = 0 WHERE ID = 7"]
    loads.at(INSERT, lambda: sites.sql("A", *changes))
    assert work(loads.now()) == [("copy", "active")]
    assert sites.states() == "AA"
    loads.equal()
    assert work(loads.now()) == [("loaded before", "unchanged")]


@pytest.mark.parametrize("phase", "EI")
def test_a_reload_needs_its_word_and_a_dry_run_changes_nothing(loads, sites, phase):
    sites.start()
    loads.subscribe(phase)
    sites.sql("B", *(f"{INSERT} VALUES ({n}, 'old', 0)" for n in range(5, 10)))
    assert "ASNU461E" in loads.now(rc=8).ids
    assert "ASNU472I" in loads.run("ALLOW=DELETES").ids
    assert "CAPSTART" in Path("A.ASN.ASNQLOAD.SQL").read_text()
    assert (sites.states(), len(sites.rows("B"))) == ("NI", 5)
    for _ in range(2):
        loads.now("ALLOW=DELETES")
        loads.equal()
        sites.sql("B", "UPDATE APP.T SET A = 'wrong'")


@BOTH
def test_with_no_load_phase_the_printed_commands_catch_up(loads, sites):
    loads.fill(7)
    sites.start()
    loads.subscribe("N")
    assert "stopq=AB" in loads.now(rc=8).text
    sites.apply("stopq=AB")
    assert loads.killed(INSERT, 4)
    # Unforced, the second of these messages would meet the copy's row 9 and stop the queue.
    sites.sql("A", f"{INSERT} VALUES (8, 'x', 8)", "UPDATE APP.T SET ID = 9 WHERE ID = 8")
    sites.capture("stop")
    sites.sql("A", "UPDATE APP.T SET A = 'new'", "DELETE FROM APP.T WHERE ID = 1")
    report = loads.now()
    assert work(report) == [("go on", "copied")]
    assert loads.now().result["restart"] == report.result["restart"]
    for command in report.result["restart"]["commands"]:
        sites.command(command)
    loads.equal()
    assert work(loads.now()) == [("loaded before", "unchanged")]


def test_it_gives_up_on_a_queue_that_is_held_and_the_same_job_goes_on(loads, sites):
    loads.subscribe(options="START AUTOMATICALLY NO")
    assert "has never reported" in loads.now(rc=8).text
    assert "ASNU026W" in loads.run(rc=4).ids
    sites.start()
    sites.command("sandbox queue AB hold")
    assert "ASNU465E" in loads.now("WAIT=10", rc=8).ids
    assert sites.rows("B") == []
    sites.command("sandbox queue AB release")
    loads.now()
    loads.equal()


def test_on_zos_the_copy_waits_until_a_share_lock_is_granted(loads, sites, monkeypatch):
    monkeypatch.setattr("asnutil.sandbox.files.LOCK_WAIT", 0.01)
    loads.subscribe()
    sites.start()
    with closing(loads.site.connect("A")) as application:
        loads.at("LOCK TABLE APP.T", lambda: application.execute(f"{INSERT} VALUES (3, 'late', 3)"))
        assert "a transaction that wrote to APP.T is open" in loads.now("WAIT=5", rc=8).text
        assert sites.rows("B") == []
        application.commit()
    loads.now()
    loads.equal()


@pytest.mark.parametrize("sites", ["luw 1140.103"], indirect=True)
@pytest.mark.parametrize(("began", "rc"), [(datetime(2020, 1, 1), 8), (datetime(8000, 1, 1), 0)])
def test_on_luw_only_an_earlier_transaction_is_waited_for(loads, sites, monkeypatch, began, rc):
    monkeypatch.setattr("asnutil.load.handshake.oldest_writer", lambda db, what: began)
    loads.subscribe()
    sites.start()
    loads.now("WAIT=5", rc=rc)
    assert len(sites.rows("B")) == (0 if rc else 2)


def test_loaddone_is_not_sent_for_a_start_that_the_copy_did_not_see(loads, sites):
    def restart():
        sites.signal("CAPSTOP")
        sites.sql("A", "UPDATE APP.T SET A = 'lost'")
        sites.signal("CAPSTART")

    loads.subscribe()
    sites.start()
    loads.at(INSERT, restart)
    assert "it was started again" in loads.now(rc=8).text
    assert sites.states() == "LE"
    assert "ASNU461E" in loads.now(rc=8).ids
    loads.now("ALLOW=DELETES")
    loads.equal()


def test_with_no_load_phase_the_queue_has_to_stay_stopped(loads, sites):
    sites.capture()
    loads.subscribe("N")
    loads.at(INSERT, sites.apply)
    assert "ASNU466E" in (report := loads.now(rc=8)).ids
    assert report.result["restart"] is None


def test_with_no_load_phase_the_whole_queue_is_copied(loads, sites):
    loads.create("APP.U", "ID INTEGER NOT NULL PRIMARY KEY")
    loads.subscribe("N")
    loads.subscribe("N", "APP.U", "U")
    assert "also carries U" in loads.run(rc=8, names="S").text
    assert "BEGAN=" in loads.now(rc=8).text  # z/OS, and Q Capture has never run
    report = loads.now(f"BEGAN={loads.site.clock.now():%Y-%m-%d-%H.%M.%S}")
    sites.sql("A", "UPDATE APP.T SET A = 'new'")
    sites.command(report.result["restart"]["commands"][0])
    sites.apply()
    loads.equal()


def test_a_way_back_is_stopped_so_that_the_load_never_reaches_the_source(loads, sites):
    sites.queue_map("B", "A")
    sites.sql("B", f"{INSERT} VALUES (1, 'old', 0)")
    sites.start()
    sites.clp(
        "CREATE QSUB USING REPLQMAP BA (SUBNAME R APP.T OPTIONS HAS LOAD PHASE N EXIST TARGET NAME APP.T);", *"BA"
    )
    sites.capture(db="B")
    sites.apply(db="A")
    loads.subscribe(options="START AUTOMATICALLY NO")
    assert "ASNU462E" in loads.now("ALLOW=DELETES", rc=8).ids
    assert "ASNU476W" in loads.now("ALLOW=DELETES,TWOWAY", rc=4).ids
    assert sites.rows("A") == sites.rows("B") == [(1, "one", 1), (2, "two", 2)]
    assert sites.control("B", "SUBS", "STATE") == ["I"]


def test_a_bidirectional_pair_is_reloaded_and_flows_both_ways_again(loads, sites):
    sites.queue_map("B", "A")
    sites.clp(
        "SET BIDI NODE 1 SERVER DBALIAS A; SET BIDI NODE 2 SERVER DBALIAS B;\n"
        "SET CONNECTION SOURCE A.ASN TARGET B.ASN REPLQMAP AB;\nSET CONNECTION SOURCE B.ASN TARGET A.ASN REPLQMAP BA;\n"
        "SET SUBGROUP G; SET TABLES (A.ASN.APP.T, B.ASN.APP.T);\n"
        "CREATE QSUB SUBTYPE B FROM NODE A.ASN SOURCE HAS LOAD PHASE E;"
    )
    sites.start()
    sites.capture(db="B")
    sites.apply(db="A")
    loads.now()
    loads.now("ALLOW=DELETES", rc=8)
    loads.now("ALLOW=DELETES,TWOWAY")
    sites.sql("B", "UPDATE APP.T SET N = 0")
    assert sites.rows("A") == sites.rows("B") == [(1, "one", 0), (2, "two", 0)]


@BOTH
def test_the_commands_around_a_copy_of_your_own_keep_old_messages_from_it(loads, sites):
    loads.create("APP.LOG", "N INTEGER")
    loads.subscribe("N", "APP.LOG", "LOG")
    sites.start()
    sites.command("sandbox wait 100")
    [restart] = sites.run("ASNQCUT", "RESTART FOR=COPY DB=A", rc=0).result["restart"]
    for command in restart["before"]:
        sites.command(command)
    for db in "AB":  # a write, and then its copy
        sites.sql(db, "INSERT INTO APP.LOG VALUES (1)")
    sites.sql("A", "INSERT INTO APP.LOG VALUES (2)")
    sites.capture("stop")
    for command in restart["commands"]:
        sites.command(command)
    loads.equal("APP.LOG")
    assert sites.control("B", "EXCEPTIONS", "REASON") == []
    assert sites.control("B", "RECVQUEUES", "STATE") == ["A"]


@pytest.mark.parametrize(("written", "rc"), [(2, 0), (1, 8)])
def test_an_identical_row_that_the_catch_up_loses_is_found_and_repaired(loads, sites, written, rc):
    loads.create("APP.LOG", "N INTEGER")
    sites.sql("A", "INSERT INTO APP.LOG VALUES (1)")
    loads.subscribe("E", "APP.LOG", "LOG")
    sites.start()
    loads.at("INSERT INTO APP.LOG", lambda: sites.sql("A", f"INSERT INTO APP.LOG VALUES ({written})"))
    report = loads.now(rc=rc)
    if rc:
        sites.command(re.search("Repair it: (.*)", report.text)[1])
    loads.equal("APP.LOG")
