"""Signals, states and loads."""

from asnutil.sandbox.engines.store import EngineId
from asnutil.sandbox.engines.turns import Engines

CAPTURE, APPLY = EngineId("QCAP", "A", "ASN"), EngineId("QAPP", "B", "ASN")
INSERT = "INSERT INTO APP.T VALUES (3, 'three', 3)"


def test_an_automatic_load_turn_by_turn_while_the_source_changes(sites):
    sites.subscribe()
    sites.box.site.clock.turns = False
    sites.start()
    seen = []
    with Engines(sites.box.site.sandbox) as engines:
        for n in range(14):
            sites.sql("A", f"UPDATE APP.T SET ID = ID + 10, N = {n} WHERE A = 'one'")
            while engines.turn(CAPTURE):
                seen.append(sites.states())
            engines.turn(APPLY)
            seen.append(sites.states())
        engines.settle()
    assert list(dict.fromkeys(seen)) == ["LI", "LL", "LD", "AD", "AF", "AA"]
    assert sites.rows("B") == sites.rows("A") and not sites.control("B", "EXCEPTIONS", "REASON")


def test_a_manual_load_spills_until_loaddone(sites):
    sites.subscribe("HAS LOAD PHASE E")
    sites.start()
    sites.sql("A", INSERT, "DELETE FROM APP.T WHERE ID = 1")
    assert (sites.states(), sites.rows("B"), len(sites.control("B", "SPILLQS", "SPILLQ"))) == ("LE", [], 1)
    sites.sql("B", "INSERT INTO APP.T VALUES (2, 'two', 2)", INSERT)
    assert sites.signal("LOADDONE") == "C"
    assert sites.states() == "AA" and sites.rows("B") == sites.rows("A")
    assert not sites.control("B", "EXCEPTIONS", "REASON") + sites.control("B", "SPILLQS", "SPILLQ")


def test_a_stop_leaves_a_gap_unless_there_is_a_load(sites):
    sites.subscribe("HAS LOAD PHASE N")
    sites.start()
    assert (sites.signal("CAPSTOP"), sites.states()) == ("C", "II")
    sites.sql("A", INSERT)
    assert (sites.signal("CAPSTART"), sites.states(), sites.rows("B")) == ("C", "AA", [])
    sites.sql("A", "UPDATE ASN.IBMQREP_SUBS SET HAS_LOADPHASE = 'I'")
    sites.capture("stop")
    sites.capture("startmode=cold")
    assert sites.rows("B") == sites.rows("A")


def test_a_signal_that_cannot_be_done_fails(sites):
    sites.subscribe()
    sites.start()
    assert [sites.signal(*s) for s in [("CAPSTART", "NONE"), ("LOADDONE",), ("ADDCOL", "S;X"), ("WHAT",)]] == ["F"] * 4
    assert sites.states() == "AA"


def test_a_missing_target_stops_both_halves(sites):
    sites.subscribe()
    sites.sql("B", "DROP TABLE APP.T")
    sites.start()
    assert sites.states() == "II"
    assert sites.control("A", "SUBS", "STATE_INFO") == sites.control("B", "TARGETS", "STATE_INFO") == ["ASNU266E"]


def test_columns_are_added_by_signal_or_by_the_alter(sites):
    sites.subscribe()
    sites.start()
    sites.sql("A", "ALTER TABLE APP.T ADD COLUMN X INTEGER NOT NULL WITH DEFAULT 4")
    assert len(sites.rows("B")[0]) == 3
    assert sites.signal("ADDCOL", "S;X") == "C"
    sites.sql("A", "UPDATE ASN.IBMQREP_SUBS SET REPL_ADDCOL = 'Y'")
    assert sites.signal("REINIT_SUB") == "C"
    sites.capture("stop")
    sites.sql("A", "UPDATE APP.T SET X = 5 WHERE ID = 1")
    sites.sql("A", "ALTER TABLE APP.T ADD COLUMN Y DATE")
    sites.sql("A", "UPDATE APP.T SET Y = '2027-01-04' WHERE ID = 2")
    sites.capture()
    assert sites.rows("B") == [(1, "one", 1, 5, None), (2, "two", 2, 4, "2027-01-04")]


def test_the_key_is_changed_on_both_sides(sites):
    sites.subscribe()
    sites.start()
    assert (sites.signal("REDEFINE_REPL_KEY", "S;N"), sites.signal("ADD_REPL_KEY_COL", "S;A")) == ("C", "C")
    assert sites.control("A", "SRC_COLS", "SRC_COLNAME", "WHERE IS_KEY > 0 ORDER BY IS_KEY") == ["N", "A"]
    assert sites.control("B", "TRG_COLS", "TARGET_COLNAME", "WHERE IS_KEY = 'Y' ORDER BY 1") == ["A", "N"]
    sites.sql("B", "UPDATE APP.T SET ID = ID + 10")
    sites.sql("A", "DELETE FROM APP.T WHERE ID = 1")
    assert sites.rows("B") == [(12, "two", 2)]


def test_a_changed_definition_counts_from_the_reinit(sites):
    sites.subscribe()
    sites.start()
    sites.sql("A", "UPDATE ASN.IBMQREP_SUBS SET SUPPRESS_DELETES = 'Y'", "DELETE FROM APP.T WHERE ID = 1")
    sites.capture("reinit")
    sites.sql("A", "DELETE FROM APP.T")
    sites.sql("B", "UPDATE ASN.IBMQREP_TARGETS SET CONFLICT_ACTION = 'F'")
    sites.apply("reinitq=AB")
    sites.sql("A", "INSERT INTO APP.T VALUES (2, 'again', 2)")
    assert sites.rows("B") == [(2, "again", 2)]


def test_foreign_keys_are_suspended_until_both_tables_are_loaded(sites):
    child = "CREATE TABLE APP.CHILD (K INTEGER NOT NULL PRIMARY KEY, ID INTEGER REFERENCES APP.T ON DELETE CASCADE)"
    for db in "AB":
        sites.sql(db, child)
    sites.sql("A", "INSERT INTO APP.CHILD VALUES (7, 1)")
    sites.subscribe("HAS LOAD PHASE E")
    sites.subscribe(table="APP.CHILD", name="CHILD")
    sites.sql("A", "UPDATE ASN.IBMQREP_SUBS SET IGNCASDEL = 'Y'")
    sites.start()
    assert sites.rows("B", "APP.CHILD") == [(7, 1)] and sites.control("B", "SAVERI", "TABNAME") == ["CHILD"]
    assert "ASN7606I" not in sites.control("B", "TARGETS", "STATE_INFO")
    sites.sql("B", "INSERT INTO APP.T VALUES (1, 'one', 1)", "INSERT INTO APP.T VALUES (2, 'two', 2)")
    sites.signal("LOADDONE")
    assert sites.control("B", "TARGETS", "STATE_INFO") == ["ASN7606I"] * 2 and not sites.control(
        "B", "SAVERI", "TABNAME"
    )
    assert "-530" in sites.run("ASNSQL", "DB=B", "INSERT INTO APP.CHILD VALUES (8, 9);", rc=12).text
    sites.sql("A", "DELETE FROM APP.T WHERE ID = 1")
    assert sites.rows("B", "APP.CHILD") == [] and not sites.control("B", "EXCEPTIONS", "REASON")
