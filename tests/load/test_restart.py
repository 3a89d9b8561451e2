"""A kill, and then the same job."""

import shutil
from pathlib import Path

import pytest

INSERT = "INSERT INTO APP.T"
JOURNAL = Path("A.ASN.ASNQLOAD.JNL")


@pytest.mark.slow
@pytest.mark.parametrize("phase", "EI")
def test_a_kill_at_each_stage_of_a_reload_converges(loads, sites, phase):
    loads.fill(5)
    loads.subscribe(phase)
    sites.start()
    loads.now("ALLOW=DELETES")
    sites.sql("B", "UPDATE APP.T SET A = 'wrong'")
    shutil.copytree(sites.box.path, "before")
    for number in (1, 3, 6, 8) if phase == "E" else (1,):  # the start, a delete, some rows, and LOADDONE
        shutil.rmtree(sites.box.path)
        shutil.copytree("before", sites.box.path)
        JOURNAL.unlink()
        assert loads.killed("COMMIT", number, "ALLOW=DELETES")
        sites.sql("A", "UPDATE APP.T SET N = 0 WHERE ID IN (1, 5)", "UPDATE APP.T SET ID = 0 WHERE ID = 4")
        loads.now("ALLOW=DELETES")
        loads.equal()


@pytest.mark.parametrize("phase", "EI")
def test_a_kill_after_the_last_signal_needs_no_word(loads, sites, monkeypatch, phase):
    def kill(loader):
        raise KeyboardInterrupt

    sites.start()
    loads.subscribe(phase)
    with monkeypatch.context() as patch:
        patch.setattr("asnutil.load.loader.Loader.finish", kill)
        loads.now(rc=12)
    assert loads.now().result["subscriptions"][0]["work"] == "wait until active"
    loads.equal()


@pytest.mark.parametrize("parallel", [1, 2])
def test_it_goes_on_from_its_last_commit_and_only_in_its_own_rows(loads, sites, parallel):
    loads.fill(9)
    loads.subscribe()
    sites.start()
    assert loads.killed(INSERT, 6, f"PARALLEL={parallel}")
    assert len(sites.rows("B")) == 4
    sites.sql("B", f"{INSERT} VALUES (99, 'foreign', 0)")
    assert "ASNU461E" in loads.now(rc=8).ids
    sites.sql("B", "DELETE FROM APP.T WHERE ID = 99")
    JOURNAL.rename("kept")
    assert "ASNU461E" in loads.now(rc=8).ids
    Path("kept").rename(JOURNAL)
    statements = []
    loads.site.before_sql = statements.append
    loads.now(f"PARALLEL={parallel}")
    assert sum(sql.startswith(INSERT) for sql in statements) == 5
    loads.equal()


@pytest.mark.slow
def test_a_table_with_no_key_keeps_its_duplicates_and_nulls(loads, sites):
    loads.create("APP.U", "A VARCHAR(4), B INTEGER, C DOUBLE")
    rows = ["'a', 1", "'a ', 1", "'a', 1", "'a', NULL", "'a', NULL", "'b', 2", "NULL, 0", "NULL, 1", "NULL, NULL"]
    sites.sql("A", *(f"INSERT INTO APP.U VALUES ({row}, 0.1)" for row in [*rows, *rows[-3:], "NULL, 2"]))
    loads.subscribe(table="APP.U")
    sites.start()
    kills = 0
    while loads.killed("COMMIT", 2):
        kills += 1
    assert kills >= 2
    loads.equal("APP.U")


def test_a_journal_in_a_data_set_and_one_that_is_damaged(loads, sites):
    loads.fill(5)
    loads.subscribe()
    sites.start()
    assert loads.killed(INSERT, 4, "ASNPATH=//'HLQ")
    assert loads.now("ASNPATH=//'HLQ").result["subscriptions"][0]["work"] == "go on"
    whole = sites.box.data_set("HLQ.A.ASN.ASNQLOAD.JNL")
    for text in ("", "something else", whole[:-9], whole.split("\n")[0] + '\n{"a":1}'):
        JOURNAL.write_text(text)
        assert "ASNU473E" in loads.now(rc=12).ids
