"""Through the stand-in for ibm_db, where every copy has its threads."""

import pytest

from tests.support import fake_ibm_db


@pytest.mark.parametrize("where", ["INSERT INTO APP.T", "SELECT C0 AS F0"])
@pytest.mark.slow
def test_a_failure_at_either_end_is_never_a_complete_copy(loads, sites, monkeypatch, where):
    loads.fill(7)
    loads.subscribe()
    sites.start()
    fake = fake_ibm_db.install(monkeypatch, sites.box)
    monkeypatch.setattr(fake.real.site, "clock", loads.site.clock)  # so that the engines take turns at a wait
    fake.fail(where, -904, **({"skip": 5} if "INSERT" in where else {"row": 5}))
    fake.real.run("ASNQLOAD", "DB=A SUBNAME=S RUNNOW=Y", rc=(8, 12))
    assert sites.states() == "LE"
    assert 0 < len(sites.rows("B")) < 7
    fake.faults.clear()
    report = fake.real.run("ASNQLOAD", "DB=A SUBNAME=S RUNNOW=Y", rc=0)
    assert report.result["subscriptions"][0]["work"] == "go on"
    loads.equal()
