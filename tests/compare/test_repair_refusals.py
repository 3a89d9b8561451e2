"""Each refusal of ASNTREP beside its healthy twin, on sites whose engines run."""

from contextlib import closing
from pathlib import Path

import pytest

from asnutil.programs import asntrep
from tests.support.runners import run_ignoring_errors

pytestmark = pytest.mark.slow

RIGHT = [(1, "one", 1), (2, "two", 2)]
WRONG = [(2, "odd", 2), (3, "own", 3)]
SELECT = '"SELECT * FROM APP.T ORDER BY ID"'
QUERIES = f"SOURCE_SERVER=A\nTARGET_SERVER=B\nSOURCE_SELECT={SELECT}\nTARGET_SELECT={SELECT}"


@pytest.fixture(autouse=True)
def waits():
    """The engines need the sandbox's own clock."""


@pytest.fixture
def apart(sites):
    sites.subscribe()
    sites.start()
    spoil(sites)
    return sites


def spoil(sites):
    sites.sql("B", "DELETE FROM APP.T", "INSERT INTO APP.T VALUES (2, 'odd', 2), (3, 'own', 3)")
    sites.command("sandbox wait 150")


def repair(sites, parm="RUNNOW=Y", rc=0):
    return sites.run("ASNTREP", f"DB=A SUBNAME=S {parm}", rc=rc)


def refused(sites, word, parm="", sysin=None):
    before = sites.rows("B")
    report = sites.run("ASNTREP", parm, sysin, rc=8) if sysin else repair(sites, parm, rc=8)
    assert f"give ALLOW={word}." in report.text
    assert sites.rows("B") == before and not list(Path().glob("*ASNTREP.[SB]*"))
    return report


def way_back(sites, source="B", target="A"):
    sites.queue_map(source, target)
    sub = f"SUBNAME {source}{target} APP.T OPTIONS HAS LOAD PHASE N EXIST TARGET NAME APP.T"
    sites.clp(f"CREATE QSUB USING REPLQMAP {source}{target} ({sub});", source, target)


def hold_channel(sites):
    sites.command("sandbox queue AB hold")
    sites.sql("A", "UPDATE APP.T SET N = N WHERE ID = 2")


STOPS = {
    "subscription": lambda sites: sites.signal("CAPSTOP"),
    "queue": lambda sites: sites.apply("stopq=AB"),
    "engine": lambda sites: sites.capture("stop"),
    "channel": hold_channel,
    "loading": lambda sites: (sites.apply("stop"), sites.sql("B", "UPDATE ASN.IBMQREP_TARGETS SET STATE = 'L'")),
}


@pytest.mark.parametrize("what", STOPS)
def test_a_subscription_that_does_not_flow(apart, what):
    STOPS[what](apart)
    apart.command("sandbox wait 300")
    assert "ASNU700I" not in refused(apart, "STOPPED").ids
    repair(apart, "RUNNOW=Y ALLOW=STOPPED LIVE=N")
    assert apart.rows("B") == RIGHT
    assert "Planned with ALLOW=STOPPED" in Path("A.ASN.ASNTREP.SQL").read_text()


def test_one_that_stops_during_the_comparison(apart, monkeypatch):
    found = asntrep._found
    monkeypatch.setattr(asntrep, "_found", lambda *given: (found(*given), apart.signal("CAPSTOP"))[0])
    refused(apart, "STOPPED", "RUNNOW=Y")


def test_a_way_back_counts_once_it_is_started(apart):
    way_back(apart)
    assert "sent back by BA" in refused(apart, "TWOWAY", "RUNNOW=Y").text
    refused(apart, "TWOWAY", "ALLOW=STOPPED", QUERIES)
    apart.sql("B", "UPDATE ASN.IBMQREP_SUBS SET STATE = 'I'")
    apart.sql("A", "UPDATE ASN.IBMQREP_TARGETS SET STATE = 'I'")
    refused(apart, "STOPPED", "", QUERIES)
    apart.run("ASNTREP", "ALLOW=STOPPED", QUERIES, rc=0)
    repair(apart)
    assert apart.rows("B") == RIGHT


def test_a_view_does_not_hide_a_way_back(apart):
    apart.sql("B", "CREATE VIEW APP.V AS SELECT * FROM APP.T")
    source, _, target = QUERIES.rpartition("APP.T")
    through_view = f"{source}APP.V{target}"
    apart.run("ASNTREP", "ALLOW=STOPPED SQLOUT=view.SQL", through_view, rc=0)
    way_back(apart)
    assert "a view or an alias" in refused(apart, "TWOWAY", "ALLOW=STOPPED", through_view).text


def test_a_ring_is_a_way_back_and_a_chain_is_none(apart):
    way_back(apart, "B", "C")
    repair(apart, "PEERS=B SQLOUT=chain.SQL")
    way_back(apart, "C", "A")
    refused(apart, "TWOWAY")
    assert "ASNU753W" in repair(apart, "PEERS=B", rc=4).ids


def test_a_bidirectional_subscription(apart):
    apart.sql("A", "UPDATE ASN.IBMQREP_SUBS SET SUBTYPE = 'B'")
    refused(apart, "TWOWAY")
    repair(apart, "RUNNOW=Y ALLOW=TWOWAY")
    assert apart.rows("B") == RIGHT


def test_an_unrelated_schema_that_cannot_be_read(apart):
    apart.box.control_tables("QCAP", db="B", schema="OTHER")
    repair(apart, "")
    apart.sql("B", "ALTER TABLE OTHER.IBMQREP_SUBS RENAME COLUMN SOURCE_NAME TO GONE")
    apart.sql("B", "DROP TABLE OTHER.IBMQREP_SRC_COLS")
    assert "B.OTHER could not be read" in repair(apart, rc=4).text
    assert apart.rows("B") == RIGHT


@pytest.mark.parametrize(
    ("kept", "extra", "parm", "rc"),
    [(0, 100, "", 0), (0, 101, "", 8), (909, 101, "", 0), (0, 101, "MAXDIFF=5", 8), (0, 101, "KEYTO=5", 8)],
)
def test_many_deletes(tables, kept, extra, parm, rc):
    tables.create("K INT", [(k,) for k in range(kept)], [(k,) for k in range(kept + extra)])
    assert ("ASNU752E" in tables.repair(f"LIVE=N {parm}", rc=rc).ids) == bool(rc)


def test_many_deletes_beside_as_many_inserts(tables):
    tables.create("K INT", [(-k,) for k in range(1, 102)], [(k,) for k in range(101)])
    assert "ASNU752E" in tables.repair("LIVE=N RUNNOW=Y", rc=8).ids
    tables.repair("LIVE=N RUNNOW=Y", allow="STOPPED,DELETES")


def careless(sites, db, kind="SQL"):
    with closing(sites.box.site.connect(db)) as connection:
        return run_ignoring_errors(connection, Path(f"A.ASN.ASNTREP.{kind}").read_text())


def test_scripts_change_nothing_on_another_server_or_engine(apart):
    repair(apart, "")
    apart.sql("C", "INSERT INTO APP.T VALUES (2, 'odd', 2), (3, 'own', 3)")
    assert careless(apart, "C") and apart.rows("C") == WRONG
    assert careless(apart, "A", "BAK") and apart.rows("A") == RIGHT
    assert not careless(apart, "B") and apart.rows("B") == RIGHT
    apart.sql("B", "UPDATE ASN.IBMQREP_APPLYPARMS SET QMGR = 'OTHER'")
    assert careless(apart, "B", "BAK") and apart.rows("B") == RIGHT


@pytest.mark.parametrize("cause", ["a day", "an exception"])
def test_a_repair_goes_stale_and_its_undo_does_not(apart, cause):
    repair(apart)
    if cause == "a day":
        apart.capture("stop")
        apart.apply("stop")
        apart.box.site.clock.advance(24 * 3600)
    assert not careless(apart, "B", "BAK") and apart.rows("B") == WRONG
    if cause == "an exception":
        apart.sql("A", "DELETE FROM APP.T WHERE ID = 1")
    assert careless(apart, "B") and apart.rows("B") == WRONG


def test_triggers_are_named(apart):
    apart.sql("B", "CREATE TRIGGER APP.FEE AFTER INSERT ON APP.T FOR EACH ROW MODE DB2SQL DELETE FROM APP.T")
    assert "the triggers APP.FEE" in repair(apart, rc=4).text
    repair(apart)


def test_a_missing_row_of_a_point_in_time_table(apart):
    columns = "RECVQ, SUBNAME, SOURCE_COLNAME, TARGET_COLNAME, IS_KEY, MAPPING_TYPE"
    apart.sql(
        "B",
        "ALTER TABLE APP.T ADD COLUMN IBMSNAP_LOGMARKER TIMESTAMP",
        f"INSERT INTO ASN.IBMQREP_TRG_COLS ({columns}) "
        "VALUES ('AB', 'S', 'IBMSNAP_LOGMARKER', 'IBMSNAP_LOGMARKER', 'N', 'C')",
    )
    assert "ASNU755W" in repair(apart, rc=4).ids
    assert apart.rows("B") == [(*row, None) for row in RIGHT]
    apart.sql("B", "UPDATE APP.T SET N = 0")
    repair(apart)


def test_on_zos_text_outside_ascii_stays_apart_from_the_control_tables(apart):
    apart.sql("B", "UPDATE APP.T SET A = '\xe9' WHERE ID = 2")
    repair(apart)
    changes = [sql for sql in Path("A.ASN.ASNTREP.SQL").read_text().split(";\n") if "APP.T" in sql]
    assert [("IBMQREP" in sql, "CURRENT SERVER" in sql) for sql in changes] == [
        (True, True),
        (False, True),
        (True, True),
    ]


@pytest.mark.parametrize("engine", ["capture", "apply"])
def test_an_engine_that_has_only_just_stopped(apart, engine):
    getattr(apart, engine)("stop")
    assert "no monitor row" in refused(apart, "STOPPED", "RUNNOW=Y").text


def keyless(sites):
    for db in "AB":
        sites.sql(db, "CREATE TABLE APP.LOG (N INTEGER) DATA CAPTURE CHANGES")
    sites.subscribe("HAS LOAD PHASE N", table="APP.LOG", name="LOG")
    sites.start()
    sites.command("sandbox wait 130")


def test_with_no_key_a_change_on_its_way_is_not_made_twice(sites):
    keyless(sites)
    sites.command("sandbox queue AB hold")
    sites.sql("A", "INSERT INTO APP.LOG VALUES (1)")
    assert "ASNU750E" in sites.run("ASNTREP", "DB=A RUNNOW=Y", rc=8).ids
    sites.command("sandbox queue AB release")
    sites.sql("B", "INSERT INTO APP.LOG VALUES (2)")
    for _ in range(2):  # until the delay is reported, and then forgotten
        sites.command("sandbox wait 400")
    sites.run("ASNTREP", "DB=A RUNNOW=Y", rc=0)
    assert sites.rows("B", "APP.LOG") == [(1,)]


def test_with_no_key_a_repair_is_never_sent_back(sites):
    sites.queue_map("B", "A")
    keyless(sites)
    sites.sql("B", "INSERT INTO APP.LOG VALUES (2)")
    back = "SUBNAME BACK APP.LOG OPTIONS HAS LOAD PHASE N EXIST TARGET NAME APP.LOG"
    session = "ASNCLP SESSION SET TO Q REPLICATION; SET SERVER CAPTURE TO DB B; SET SERVER TARGET TO DB A;"
    sites.run("ASNCLP", "RUNNOW=Y ALLOW=TWOWAY", f"{session} CREATE QSUB USING REPLQMAP BA ({back});", rc=4)
    sites.capture(db="B")
    report = sites.run("ASNTREP", "DB=A RUNNOW=Y ALLOW=TWOWAY", rc=8)
    assert "asnqsig CAPSTOP DB=B SCHEMA=ASN SUBNAME=BACK" in report.text and not report.changed
