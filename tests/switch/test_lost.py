from pathlib import Path

import pytest


def lose_the_source(pair):
    pair.command("sandbox wait 30")
    pair.capture("stop", "A")
    pair.apply("stop", "A")
    for file in (pair.box.path / "subsystems").glob("A.*"):
        file.unlink()


@pytest.mark.slow
def test_the_script_passes_the_values_that_never_arrived(pair):
    pair.command("sandbox queue AB hold")
    pair.write("A")
    lose_the_source(pair)
    report = pair.run("ASNQCUT", "LOST DB=B MARGIN=1000", rc=4)
    [queue] = report.result["queues"]
    assert queue["whole"] and queue["commit"] and queue["point"] and not report.changed
    assert report.result["counters"] == [
        {"name": "APP.ORDERS.ID", "restart": 1004, "margin": 1000, "basis": "its column"},
        {"name": "APP.SEQ", "restart": 1004, "margin": 1000, "basis": "a guess, by APP.T.ID"},
    ]
    pair.run("ASNSQL", "DB=B", Path("B.ASN.ASNQCUT.LOST.SQL").read_text(), rc=0)
    pair.write("B")
    assert [row[0] for row in pair.rows("B", "APP.ORDERS")] == [1, 2, 3, 1004]


def test_it_names_what_is_known_to_be_missing(pair):
    pair.run("ASNQSIG", "CAPSTOP DB=A SUBNAME=AB_ORDERS RUNNOW=Y", rc=0)
    pair.sql("B", "DELETE FROM APP.T WHERE ID = 2")
    pair.sql("A", "UPDATE APP.T SET N = 9")
    pair.apply("stopq=AB")
    lose_the_source(pair)
    report = pair.run("ASNQCUT", "LOST DB=B", rc=8)
    found = [(each["id"], each["subject"]) for each in report.result["findings"]]
    assert found == [("ASNU498E", "AB_ORDERS"), ("ASNU498E", "AB_T"), ("ASNU499E", "AB")]
    assert not report.result["queues"][0]["whole"]


def test_the_margin_leaves_half_of_a_small_range(pair):
    pair.sql("B", "ALTER SEQUENCE APP.SEQ MAXVALUE 104")
    lose_the_source(pair)
    assert pair.run("ASNQCUT", "LOST DB=B", rc=4).result["counters"][1]["restart"] == 54
    assert "ASNU497W" not in pair.run("ASNQCUT", "LOST DB=B RUNNOW=Y", rc=12).ids
