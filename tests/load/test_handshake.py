from pathlib import Path

import pytest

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
    sites.capture("stop")
    sites.sql("A", "UPDATE APP.T SET A = 'new'", "DELETE FROM APP.T WHERE ID = 1")
    report = loads.now()
    assert work(report) == [("go on", "copied")]
    assert loads.now().result["restart"] == report.result["restart"]
    for command in report.result["restart"]["commands"]:
        sites.command(command)
    loads.equal()
    assert work(loads.now()) == [("loaded before", "unchanged")]
