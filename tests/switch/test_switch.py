import pytest

RUNNING, SWITCHED = "AA AA II II", "II II AA AA"
both_platforms = pytest.mark.parametrize("pair", ["zos", "luw"], indirect=True)


@both_platforms
def test_it_switches_and_switches_back(pair):
    report = pair.switch("TABLES=APP.* RUNNOW=Y")
    checks = {check["name"]: check["shown"] for check in report.result["checks"]}
    assert checks == dict.fromkeys(
        ["definitions", "arrived", "equal", "counters", "quiet", "way back", "stopped"], True
    )
    assert report.result["counters"] == [{"name": "APP.ORDERS.ID", "restart": 21}, {"name": "APP.SEQ", "restart": 21}]
    assert pair.all_states() == SWITCHED
    pair.write("B")
    for db in "AB":
        pair.run("ASNQSTAT", f"DB={db}", rc=0)

    pair.switch(db="A")
    assert pair.all_states() == RUNNING
    assert pair.control("A", "SUBS", "HAS_LOADPHASE") + pair.control("B", "TARGETS", "HAS_LOADPHASE") == ["N"] * 4
    pair.write("A")
    assert pair.are_equal()
    assert len(pair.rows("B")) == 5
