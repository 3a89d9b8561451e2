from contextlib import closing
from pathlib import Path

import pytest

from asnutil.operate import exceptions
from tests.support.runners import run_ignoring_errors

LIST, CLEAR = "DB=B", "CLEAR DB=B RUNNOW=Y"
UNDO = Path("B.ASN.ASNQEXC.QAPP.BAK")


@pytest.fixture
def skipped(sites):
    """Q Apply has skipped an update of a row that the target lacks."""
    sites.subscribe()
    sites.start()
    assert "ASNU980I" in sites.run("ASNQEXC", LIST, rc=0).ids
    sites.sql("B", "DELETE FROM APP.T WHERE ID = 1")
    sites.sql("A", "UPDATE APP.T SET A = 'secret' WHERE ID = 1")
    return sites


def stored(sites):
    return sites.sql("B", "SELECT * FROM ASN.IBMQREP_EXCEPTIONS ORDER BY EXCEPTION_TIME, OPERATION")


def repair(sites):
    sites.sql("B", "INSERT INTO APP.T VALUES (1, 'secret', 1)")


def test_exceptions_stay_until_the_table_is_equal(skipped):
    listed = skipped.run("ASNQEXC", LIST, rc=8)
    [group] = listed.result["groups"]
    assert (group["table"], group["reason"], group["rows"], group["now"]) == ("APP.T", "NOTFOUND", 1, "different")
    assert "asntrep DB=A SCHEMA=ASN SUBNAME=S" in listed.text and "secret" not in listed.json()
    assert "secret" in skipped.run("ASNQEXC", f"{LIST} TEXT=Y COMPARE=N", rc=4).text
    assert not skipped.run("ASNQEXC", CLEAR, rc=8).changed

    repair(skipped)
    assert "asnqexc CLEAR DB=B" in skipped.run("ASNQSTAT", "HEALTH DB=B", rc=8).text
    assert "ASNU983W" in skipped.run("ASNQEXC", LIST, rc=4).ids
    assert not skipped.run("ASNQEXC", f"{CLEAR} TO=2020-01-01", rc=0).changed
    skipped.run("ASNQEXC", f"{CLEAR} SUBNAME=X*", rc=8)
    skipped.run("ASNQEXC", f"{CLEAR} SUBNAME=S*", rc=0)
    assert stored(skipped) == []
    assert "secret" not in Path("B.ASN.ASNQEXC.QAPP.LOG").read_text()


@pytest.mark.parametrize("sites", ["zos 1140.103", "luw 1140.106"], indirect=True)
def test_the_undo_puts_back_just_what_was_cleared(skipped):
    repair(skipped)
    with closing(skipped.box.site.connect("B")) as db:
        db.execute("INSERT INTO ASN.IBMQREP_EXCEPTIONS SELECT * FROM ASN.IBMQREP_EXCEPTIONS")
        db.execute("UPDATE ASN.IBMQREP_EXCEPTIONS SET TEXT = ?", ["it's; a\n" + "long " * 6500])
        db.commit()
    before = stored(skipped)
    for parm in ("CLEAR DB=B", CLEAR):
        skipped.run("ASNQEXC", parm, rc=0)
        for _ in range(2):
            skipped.run("ASNSQL", "DB=B", UNDO.read_text(), rc=0)
            assert stored(skipped) == before
    with closing(skipped.box.site.connect("C")) as elsewhere:
        run_ignoring_errors(elsewhere, UNDO.read_text())
    assert skipped.control("C", "EXCEPTIONS", "COUNT(*)") == [0]


def test_an_exception_that_comes_after_the_comparison_stays(skipped):
    repair(skipped)
    skipped.run("ASNQEXC", "CLEAR DB=B", rc=0)
    skipped.sql("B", "DELETE FROM APP.T WHERE ID = 2")
    skipped.sql("A", "UPDATE APP.T SET N = 7 WHERE ID = 2")
    later = stored(skipped)[1:]
    skipped.run("ASNSQL", "DB=B", Path("B.ASN.ASNQEXC.QAPP.SQL").read_text(), rc=0)
    assert stored(skipped) == later != []


def test_too_many_to_undo(skipped, monkeypatch):
    monkeypatch.setattr(exceptions, "MOST_CLEARED", 0)
    assert "ASNU986E" in skipped.run("ASNQEXC", CLEAR, rc=12).ids


@pytest.mark.parametrize("job", ["ASNQEXC DB=B COMPARE=N", "ASNQPARM QAPP DB=B SET=MONITOR_INTERVAL:1000"])
def test_the_number_of_queries_does_not_grow_with_the_subscriptions(skipped, job):
    program, _, parm = job.partition(" ")

    def queries():
        return skipped.run(program, f"{parm} DEBUG=Y", rc=(0, 4)).ids.count("ASNU020I")

    few = queries()
    with closing(skipped.box.site.connect("B")) as db:
        for table in ("ASN.IBMQREP_TARGETS", "ASN.IBMQREP_TRG_COLS", "ASN.IBMQREP_EXCEPTIONS"):
            columns = db.execute(f"SELECT * FROM {table}").columns
            for number in range(5):
                values = ", ".join(f"'X{number}'" if column == "SUBNAME" else column for column in columns)
                db.execute(f"INSERT INTO {table} SELECT {values} FROM {table} WHERE SUBNAME = 'S'")
        db.commit()
    assert len(skipped.run("ASNQEXC", f"{LIST} COMPARE=N", rc=4).result["groups"]) == 6
    assert queries() == few > 0
