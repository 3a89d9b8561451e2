"""What a script must leave alone: other tables, a target's rows, changes on their way, and work that is done."""

from pathlib import Path

import pytest

from tests.asnclp.conftest import MAP, SESSION

pytestmark = pytest.mark.slow

QSUB = "CREATE QSUB USING REPLQMAP M "
EMP = QSUB + "(SUBNAME E HR.EMP TARGET NAME HR.EMP {});"
REVERSED = """ASNCLP SESSION SET TO Q REPLICATION; SET SERVER CAPTURE TO DB LUW1; SET SERVER TARGET TO DB DB2A;
SET QMANAGER QM FOR CAPTURE SCHEMA; SET QMANAGER QM FOR APPLY SCHEMA;
CREATE CONTROL TABLES FOR CAPTURE SERVER USING RESTARTQ R ADMINQ A; CREATE CONTROL TABLES FOR APPLY SERVER;"""
AFRESH = """SET QMANAGER QM FOR CAPTURE SCHEMA; SET QMANAGER QM FOR APPLY SCHEMA;
DROP CONTROL TABLES ON CAPTURE SERVER; DROP CONTROL TABLES ON APPLY SERVER;
CREATE CONTROL TABLES FOR CAPTURE SERVER USING RESTARTQ R ADMINQ A; CREATE CONTROL TABLES FOR APPLY SERVER;
"""


@pytest.mark.parametrize("create", [QSUB, "CREATE PUBQMAP P USING SENDQ PQ; CREATE PUB USING PUBQMAP P "])
@pytest.mark.parametrize(
    ("pattern", "found"),
    [
        ('SRC OWNER LIKE "HR" SRC NAME LIKE "%"', "HR.DEPT HR.EMP"),
        ('SRC OWNER LIKE "HR" SRC NAME LIKE "E%"', "HR.EMP"),
        ('SRC NAME LIKE "E%" SRC OWNER LIKE "P%"', "PAY.EXTRA"),
        ('SRC NAME LIKE "E%"', "HR.EMP PAY.EXTRA"),
        ("SRC ALL", "HR.DEPT HR.EMP PAY.EXTRA"),
    ],
)
def test_a_pattern_finds_only_the_tables_that_match_each_part(pair, create, pattern, found):
    pair.sql("CREATE TABLE PAY.EXTRA (ID INTEGER NOT NULL PRIMARY KEY)")
    pair.clp(f"{create}({pattern});")
    assert [".".join(row) for row in pair.rows("SUBS", "SOURCE_OWNER, SOURCE_NAME")] == found.split()


def test_drop_and_create_keep_no_value_of_the_old_definition(pair):
    pair.clp(EMP.format(""))
    fresh = pair.everything()
    pair.sql("UPDATE ASN.IBMQREP_SUBS SET LOGRD_ERROR_ACTION = 'S', SCHEMA_SUBNAME = 'OLD'")
    pair.sql("UPDATE ASN.IBMQREP_SENDQUEUES SET NUM_PARALLEL_SENDQS = 4")
    pair.sql("UPDATE ASN.IBMQREP_TARGETS SET SPILLQ = 'OLD'; UPDATE ASN.IBMQREP_TRG_COLS SET SRC_COL_MAP = '1'", "LUW1")
    used = pair.everything()
    pair.twice("DROP QSUB ALL; DROP REPLQMAP M;" + MAP + EMP.format(""))
    assert pair.everything() == fresh
    for db, side in (("DB2A", "QCAP"), ("LUW1", "QAPP")):
        pair.run("ASNSQL", f"DB={db}", Path(f"{db}.ASN.ASNCLP.{side}.BAK").read_text(), 0)
    assert pair.everything() == used


@pytest.mark.parametrize(("db", "side", "table"), [("DB2A", "QCAP", "SUBS"), ("LUW1", "QAPP", "TARGETS")])
def test_a_late_drop_and_create_leave_a_subscription_that_has_started(pair, db, side, table):
    pair.clp(EMP.format(""))
    pair.clp("DROP QSUB ALL;" + EMP.format("TRGCOLS EXCLUDE (PAY)"), parm="")
    pair.sql(f"UPDATE ASN.IBMQREP_{table} SET STATE = 'A'", db)
    before = pair.everything()
    assert "75001" in pair.run("ASNSQL", f"DB={db}", Path(f"{db}.ASN.ASNCLP.{side}.SQL").read_text(), 12).text
    assert pair.everything() == before


@pytest.mark.parametrize(
    ("values", "command", "reason"),
    [
        ("STATE = 'A'", "DROP QSUB ALL;", "state A in Q Apply"),
        ("HAS_PARTS = 'Y'", "DROP QSUB ALL;", "its partitions"),
        ("HAS_PARTS = 'Y'", 'ALTER QSUB E REPLQMAP M USING SEARCH CONDITION "WHERE :ID = 1";', "whole user tables"),
        ("TARGET_TYPE = 2", "ALTER QSUB E REPLQMAP M USING HAS LOAD PHASE I;", "whole user tables"),
    ],
)
def test_the_target_has_a_say_in_drop_and_alter(pair, values, command, reason):
    pair.clp(EMP.format(""))
    pair.sql(f"UPDATE ASN.IBMQREP_TARGETS SET {values}", "LUW1")
    assert reason in " ".join(pair.clp(command, 8).text.split())


def test_a_load_does_not_delete_what_another_subscription_sends(pair):
    pair.sql("CREATE TABLE EU.DEPT (ID SMALLINT NOT NULL PRIMARY KEY, NAME CHAR(10))")
    both = QSUB + "(HR.DEPT TARGET NAME X.DEPT), (EU.DEPT {} EXIST TARGET NAME X.DEPT);"
    assert "DEPT0001 fills it too" in " ".join(pair.clp(both.format(""), 8).text.split())
    pair.twice(both.format("OPTIONS HAS LOAD PHASE N"))


@pytest.mark.parametrize(("phase", "told"), [("I", True), ("N", False)])
def test_the_report_says_that_a_load_will_replace_an_existing_targets_rows(pair, phase, told):
    def hazards(commands):
        return [
            hazard for step in pair.clp(commands, parm="").result["scripts"][0]["steps"] for hazard in step["hazards"]
        ]

    assert hazards(QSUB + f"(HR.DEPT HAS LOAD PHASE {phase} TARGET NAME X.D);") == []
    pair.sql("CREATE TABLE X.D (ID SMALLINT NOT NULL PRIMARY KEY, NAME CHAR(10))", "LUW1")
    assert bool(hazards(QSUB + f"(HR.DEPT HAS LOAD PHASE {phase} EXIST TARGET NAME X.D);")) == told


def test_two_members_of_a_data_sharing_group_are_one_database(pair, monkeypatch):
    connect = pair.site.connect

    def member(name, *login):
        db = connect("DB2A", *login)
        db.name = name
        return db

    pair.control_tables("QAPP")
    monkeypatch.setattr(pair.site, "connect", member)
    commands = """CREATE REPLQMAP N USING ADMINQ A RECVQ R SENDQ S;
    CREATE QSUB USING REPLQMAP N (HR.EMP EXIST TARGET NAME HR.EMP);"""
    assert "its own target" in " ".join(pair.clp(commands, 8, session=SESSION.replace("LUW1", "DB2B")).text.split())


@pytest.mark.parametrize(
    ("commands", "reason"),
    [
        (EMP.format("TRGCOLS INCLUDE (ID, DEPT, NAME PAY)"), "order in a pair"),
        (EMP.format("IN NOPE"), "no table space NOPE"),
        (EMP.format("IN DB D1"), "IN DB is for z/OS"),
        (QSUB + "(HR.WIDE);", "8192 bytes"),
        ('CREATE PUBQMAP P USING SENDQ "ASN.RESTARTQ";', "restart or administration queue"),
        ('ALTER REPLQMAP M USING SENDQ "ASN.ADMINQ";', "restart or administration queue"),
    ],
)
def test_what_would_fail_or_be_a_guess_is_refused_first(pair, commands, reason):
    pair.sql("CREATE TABLE HR.WIDE (A VARCHAR(9000))")
    assert reason in " ".join(pair.clp(commands, 8).text.split())


@pytest.mark.parametrize(
    ("item", "reason"),
    [
        ("APP.T1 IN TS", "give IN DB database TS"),
        ("APP.T1 IN DB NOPE", "no database NOPE"),
        ("APP.T1 IN DB D NOPE", "no table space D.NOPE"),
        ('SRC NAME LIKE "T%" IN DB D TS', "holds only one table"),
        ("APP.WIDE", "2000 bytes"),
        ("APP.T1 IN DB D TS", ""),
    ],
)
def test_a_new_target_on_zos_needs_its_place(pair, item, reason):
    pair.sql("CREATE DATABASE D; CREATE TABLESPACE TS IN D MAXPARTITIONS 1")
    tables = [f"CREATE TABLE APP.T{n} (ID INTEGER NOT NULL PRIMARY KEY)" for n in (1, 2)]
    pair.sql(";".join([*tables, "CREATE TABLE APP.WIDE (A VARCHAR(2000))"]), "LUW1")
    report = pair.clp(f"{MAP}{QSUB}({item});", 8 if reason else (0, 4), session=REVERSED)
    assert reason in " ".join(report.text.split())
    assert bool(report.changed) != bool(reason)


def test_stop_and_start_are_not_sent_again_while_the_start_waits(pair):
    pair.clp(EMP.format("") + "STOP QSUB SUBNAME E; START QSUB SUBNAME E;")
    pair.sql("UPDATE ASN.IBMQREP_SIGNAL SET SIGNAL_STATE = 'C' WHERE SIGNAL_SUBTYPE = 'CAPSTOP'")
    pair.sql("UPDATE ASN.IBMQREP_SUBS SET STATE = 'I'")
    assert not pair.clp("STOP QSUB SUBNAME E; START QSUB SUBNAME E;").changed


def test_control_tables_are_dropped_and_made_again_only_once(pair):
    pair.twice(AFRESH + MAP + EMP.format(""), (0, 4))
    assert "drop table" not in pair.clp(AFRESH, (0, 4)).text
    assert not any(pair.everything().values())


@pytest.mark.parametrize(
    "since",
    [
        "INSERT INTO ASN.IBMQREP_IGNTRAN (AUTHID) VALUES ('BATCH')",
        "UPDATE ASN.IBMQREP_CAPPARMS SET MEMORY_LIMIT = 77",
        "UPDATE ASN.IBMQREP_CAPPARMS SET QMGR = 'OTHER'",
        "ALTER TABLE ASN.IBMQREP_SUBS ADD COLUMN MINE DATE",
        "DROP TABLE ASN.IBMQREP_CAPTRACE",
    ],
)
def test_control_tables_that_have_been_used_or_changed_are_made_again(pair, since):
    pair.clp(AFRESH, (0, 4))
    pair.sql(since)
    assert list(pair.twice(AFRESH, (0, 4)).changed) == ["DB2A"]


def test_a_node_is_dropped_and_made_again_only_once(pair):
    node = """SET BIDI NODE 1 SERVER DB LUW1; SET QMANAGER QM FOR NODE 1;
    DROP CONTROL TABLES ON NODE 1; CREATE CONTROL TABLES FOR NODE 1 USING RESTARTQ R ADMINQ A;"""
    pair.twice(node, (0, 4))


PUB = "CREATE PUBQMAP P USING SENDQ PQ; CREATE PUB USING PUBQMAP P (PUBNAME E HR.EMP);"


def signal(pair, subtype, text, state="P"):
    columns = "SIGNAL_TYPE, SIGNAL_SUBTYPE, SIGNAL_INPUT_IN, SIGNAL_STATE"
    pair.sql(f"INSERT INTO ASN.IBMQREP_SIGNAL ({columns}) VALUES ('CMD', '{subtype}', '{text}', '{state}')")


@pytest.mark.parametrize(
    ("create", "drop"),
    [
        (EMP.format(""), "DROP QSUB ALL;"),
        (EMP.format(""), "DROP QSUB ALL;" + EMP.format("START AUTOMATICALLY NO")),
        (PUB, "DROP PUB ALL;"),
    ],
)
@pytest.mark.parametrize(("subtype", "text"), [("CAPSTART", "E"), ("ADDCOL", "E;PAY")])
def test_a_waiting_signal_stops_a_drop_and_its_sql_script(pair, create, drop, subtype, text):
    pair.clp(create)
    pair.clp(drop, parm="")
    script = Path("DB2A.ASN.ASNCLP.QCAP.SQL").read_text()
    signal(pair, subtype, text)
    assert "ASNU638E" in pair.clp(drop, 8).ids
    report = pair.run("ASNSQL", "DB=DB2A", script, 12)
    assert "75001" in report.text and not report.changed


def test_other_signals_do_not_stop_a_drop(pair):
    pair.clp(EMP.format(""))
    for row in (("CAPSTART", "E", "C"), ("CAPSTART", "E2"), ("ADDCOL", "F;E"), ("STOPQ", "E")):
        signal(pair, *row)
    assert pair.clp("DROP QSUB ALL;").changed


def test_a_start_is_not_handed_on_to_the_next_subscription_of_its_name(pair):
    waits = EMP.format("START AUTOMATICALLY NO")
    pair.clp(EMP.format(""))
    pair.clp("START QSUB SUBNAME E; DROP QSUB ALL;" + waits)
    assert pair.rows("SIGNAL", "SIGNAL_SUBTYPE") == []
    pair.clp("DROP QSUB ALL;")
    signal(pair, "CAPSTART", "E")  # as an undo script leaves it
    assert "ASNU638E" in pair.clp(waits, 8).ids
    pair.twice(EMP.format("") + "START QSUB SUBNAME E;")


def test_two_sources_that_meet_at_one_target_are_named(pair):
    pair.sql("".join(f"CREATE TABLE P{n}.CUST (ID INTEGER NOT NULL PRIMARY KEY);" for n in (1, 2)))
    command = QSUB + '(SRC OWNER LIKE "P%" SRC NAME LIKE "CUST" {});'
    text = pair.clp(command.format(""), 8).text
    assert "P1.CUST (subscription CUST0001) and P2.CUST would both go to SANDBOX.TGTCUST" in text
    assert "Say TARGET TABLE OWNER SAME AS SOURCE" in text and "EXIST" not in text
    pair.twice(command.format("TARGET TABLE OWNER SAME AS SOURCE"))
    assert "made by an earlier command" in pair.clp(EMP.format("") + "DROP QSUB ALL;" + EMP.format(""), 8).text
