"""What could lose data is refused beside its healthy twin, and scripts are safe under a runner that ignores errors."""

from pathlib import Path

import pytest

from tests.asnclp.conftest import MAP, SESSION
from tests.support.runners import run_ignoring_errors

EMP = "CREATE QSUB USING REPLQMAP M (SUBNAME E HR.EMP {} TARGET NAME HR.EMP);"
BACK = """SET SERVER CAPTURE TO DB LUW1; SET SERVER TARGET TO DB DB2A;
SET QMANAGER QM FOR CAPTURE SCHEMA; SET QMANAGER QM FOR APPLY SCHEMA;
CREATE CONTROL TABLES FOR CAPTURE SERVER USING RESTARTQ R ADMINQ A; CREATE CONTROL TABLES FOR APPLY SERVER;
CREATE REPLQMAP B USING ADMINQ A RECVQ BQ SENDQ BQ;
CREATE QSUB USING REPLQMAP B (SUBNAME BACK HR.EMP {} EXIST TARGET NAME HR.EMP);"""
SCRIPTS = {"LUW1": "LUW1.ASN.ASNCLP.QAPP.", "DB2A": "DB2A.ASN.ASNCLP.QCAP."}
FINE = (0, 4)


def carelessly(pair, kind="SQL", fails=lambda sql: False):
    for name, stem in SCRIPTS.items():
        db = pair.site.connect(name)
        run_ignoring_errors(db, Path(stem + kind).read_text(), fails)
        db.close()


@pytest.mark.slow
def test_the_way_back_does_not_load_a_live_source(pair):
    assert "ASNU641E" in pair.clp(EMP.format("") + BACK.format(""), 8).ids
    pair.clp(EMP.format(""))
    pair.sql("UPDATE ASN.IBMQREP_SUBS SET STATE = 'A'")
    refused = pair.clp(BACK.format(""), 8, parm="")
    assert "ALLOW=TWOWAY" in refused.text and not list(Path().glob("*QCAP.SQL"))[1:]
    pair.clp(BACK.format(""), FINE, parm="ALLOW=TWOWAY")
    assert "ALLOW=TWOWAY" in Path("LUW1.ASN.ASNCLP.QCAP.SQL").read_text()
    assert pair.clp(BACK.format("HAS LOAD PHASE N START AUTOMATICALLY NO"), FINE).changed
    back = BACK.split("\n")[0]
    assert "ASNU641E" in pair.clp(back + "ALTER QSUB BACK REPLQMAP B USING HAS LOAD PHASE I;", 8).ids
    pair.sql("UPDATE ASN.IBMQREP_SUBS SET STATE = 'I'")
    pair.clp(back + "ALTER QSUB BACK REPLQMAP B USING HAS LOAD PHASE I;")
    pair.sql("UPDATE ASN.IBMQREP_SUBS SET STATE = 'A'")
    assert "ASNU641E" in pair.clp(back + "START QSUB SUBNAME BACK;", 8).ids


def test_a_subscription_with_no_load_starts_again_only_with_a_word(pair):
    start = "START QSUB SUBNAME E;"
    pair.clp(EMP.format("HAS LOAD PHASE N START AUTOMATICALLY NO"))
    pair.clp(start, parm="")
    pair.sql("UPDATE ASN.IBMQREP_SUBS SET SUB_ID = 1")
    assert "asntrep" in pair.clp(start, 8).text
    assert pair.clp(start, FINE, parm="RUNNOW=Y ALLOW=GAP").changed


@pytest.mark.parametrize(
    ("manager", "restartq", "sendq", "is_shared"),
    [("QM1", '"ASN.RESTARTQ"', "S", True), ("QM1", "R", "SQ", True), ("QM2", '"ASN.RESTARTQ"', "SQ", False)],
)
def test_two_q_captures_share_no_queue(pair, manager, restartq, sendq, is_shared):
    script = f"""SET CAPTURE SCHEMA SOURCE TWO; SET QMANAGER {manager} FOR CAPTURE SCHEMA;
    CREATE CONTROL TABLES FOR CAPTURE SERVER USING RESTARTQ {restartq} ADMINQ A;
    CREATE PUBQMAP P USING SENDQ {sendq};"""
    report = pair.clp(script, 8 if is_shared else FINE, parm="")
    assert ("DB2A.ASN and Q Capture DB2A.TWO both use" in report.text) == is_shared


@pytest.mark.parametrize(
    "commands",
    [
        "CREATE QSUB USING REPLQMAP M (HR.DEPT); START QSUB SUBNAME DEPT0001;"
        + MAP.replace(" M ", " N ").replace('Q"', 'Q2"'),
        "ALTER QSUB E REPLQMAP M USING CONFLICT RULE A; ALTER REPLQMAP M USING MEMORY LIMIT 9 ERROR ACTION Q;",
        "DROP QSUB ALL; DROP REPLQMAP M;",
        "DROP QSUB ALL;" + EMP.format("TRGCOLS EXCLUDE (PAY)"),
    ],
)
def test_a_careless_runner_changes_only_this_engine_and_only_once(pair, commands):
    def set_manager(name):
        pair.sql(f"UPDATE ASN.IBMQREP_CAPPARMS SET QMGR = '{name}'")
        pair.sql(f"UPDATE ASN.IBMQREP_APPLYPARMS SET QMGR = '{name}'", "LUW1")

    pair.clp(EMP.format(""))
    before = pair.everything()
    pair.clp(commands, parm="")
    carelessly(pair, "BAK")
    assert pair.everything() == before
    set_manager("TEST")
    carelessly(pair)
    assert pair.everything() == before
    set_manager("QM1")
    carelessly(pair)
    after = pair.everything()
    assert not pair.clp(commands, FINE).changed and after != before
    carelessly(pair, "BAK")
    assert pair.everything() == before | {"SIGNAL": after["SIGNAL"]}


@pytest.mark.parametrize(
    ("failed", "empty"),
    [
        ("ALTER TABLE", "SUBS SRC_COLS SIGNAL"),
        ("CREATE TABLE", "TARGETS TRG_COLS"),
        ("CREATE UNIQUE", "TARGETS TRG_COLS"),
    ],
)
def test_no_subscription_is_made_after_its_ddl_failed(pair, failed, empty):
    pair.clp(EMP.format("") + "START QSUB SUBNAME E;", parm="")
    carelessly(pair, fails=lambda sql: sql.startswith(failed))
    assert {table for table, rows in pair.everything().items() if not rows} == set(empty.split())


def test_a_table_that_has_taken_the_targets_name_is_not_loaded(pair):
    pair.clp(EMP.format(""), parm="")
    pair.sql("CREATE TABLE HR.EMP (ID INTEGER NOT NULL PRIMARY KEY); INSERT INTO HR.EMP VALUES (1)", "LUW1")
    carelessly(pair)
    assert pair.rows("TARGETS", "SUBNAME") == []


@pytest.mark.parametrize("since", ["STATE = 'A'", "DESCRIPTION = 'tuned'"])
def test_an_undo_leaves_a_subscription_that_has_started_or_changed(pair, since):
    pair.clp(EMP.format(""))
    pair.sql(f"UPDATE ASN.IBMQREP_SUBS SET {since}")
    pair.sql(f"UPDATE ASN.IBMQREP_TARGETS SET {since}", "LUW1")
    before = pair.everything()
    carelessly(pair, "BAK")
    assert pair.everything() == before


def test_columns_left_by_a_deleted_subscription_do_not_join_a_new_one(pair):
    pair.sql("INSERT INTO ASN.IBMQREP_SRC_COLS (SUBNAME, SRC_COLNAME) VALUES ('E', 'GONE')")
    pair.twice(EMP.format(""))
    assert pair.rows("SRC_COLS", "SRC_COLNAME") == [("DEPT",), ("ID",), ("NAME",), ("PAY",)]


def test_the_log_has_each_value_before_and_after(pair):
    pair.clp("ALTER REPLQMAP M USING MEMORY LIMIT 9;")
    assert "MEMORY_LIMIT 64 -> 9" in Path("ASNCLP.LOG").read_text()


def test_the_advice_for_a_generated_key_works(pair):
    pair.sql("CREATE TABLE X.D (ID SMALLINT NOT NULL GENERATED ALWAYS AS IDENTITY PRIMARY KEY, NAME CHAR(10))", "LUW1")
    create = "CREATE QSUB USING REPLQMAP M (HR.DEPT EXIST TARGET NAME X.D);"
    text = pair.clp(create, 8, session=SESSION).text
    assert "EXCLUDE" not in text
    pair.sql(text.split("; run ")[1].split(" there")[0], "LUW1")
    assert pair.clp(create).changed


def test_a_script_of_signals_fails_when_it_is_run_again(pair):
    pair.clp(EMP.format("START AUTOMATICALLY NO"))
    pair.clp("START QSUB SUBNAME E;")
    assert "75001" in pair.run("ASNSQL", "DB=DB2A", Path(SCRIPTS["DB2A"] + "SQL").read_text(), 12).text
    assert len(pair.rows("SIGNAL", "SIGNAL_SUBTYPE")) == 1


def test_a_lob_keeps_its_own_default_and_gets_no_constant(pair):
    pair.sql("CREATE TABLE HR.NOTE (ID INTEGER NOT NULL PRIMARY KEY, BODY CLOB(1000) NOT NULL WITH DEFAULT)")
    assert pair.clp("CREATE QSUB USING REPLQMAP M (HR.NOTE);").changed
    assert "CLOB(1000) NOT NULL WITH DEFAULT\n" in Path(SCRIPTS["LUW1"] + "SQL").read_text()
