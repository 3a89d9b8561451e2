"""Point-in-time tiers, a move to a cloud database, and bidirectional pairs."""

from pathlib import Path

import pytest

SESSION = "ASNCLP SESSION SET TO Q REPLICATION;\n"


def servers(site, *names, platform="luw"):
    for name in names:
        site.subsystem(name, platform)


def link(capture, target):
    return f"""SET SERVER CAPTURE TO DB {capture}; SET SERVER TARGET TO DB {target};
    SET QMANAGER QM FOR CAPTURE SCHEMA; SET QMANAGER QM FOR APPLY SCHEMA;
    CREATE CONTROL TABLES FOR CAPTURE SERVER USING RESTARTQ R{capture} ADMINQ "A";
    CREATE CONTROL TABLES FOR APPLY SERVER;
    CREATE REPLQMAP TO_{target} USING ADMINQ "A" RECVQ "{target}" SENDQ "{target}";
    """


@pytest.mark.slow
def test_three_tiers_in_one_script_that_runs_later(empty):
    servers(empty, "T1", "T2", "T3")
    empty.sql("CREATE TABLE HR.STAFF (C1 INTEGER NOT NULL PRIMARY KEY, C2 DATE)", "T1")
    script = (
        link("T1", "T2")
        + "CREATE QSUB USING TO_T2 (HR.STAFF TARGET NAME HR.S2 TYPE USERTABLE WITH LOGMARKER KEYS (C1));"
        + link("T2", "T3")
        + "CREATE QSUB USING TO_T3 (HR.S2 TARGET NAME HR.S3 TYPE USERTABLE KEYS (C1));"
    )
    report = empty.clp(script, 4, parm="", session=SESSION)
    assert "USING is read as USING REPLQMAP" in report.text
    for written in report.result["scripts"]:
        empty.sql(Path(written["name"]).read_text(), written["db"])
    marker = "IBMSNAP_LOGMARKER"
    for db, table, mapping in (("T2", "HR.S2", "C"), ("T3", "HR.S3", "R")):
        assert empty.table(db, table).columns[marker][1:4] == (("TIMESTAMP", 6, 0, False), True, None)
        found = empty.rows("TRG_COLS", "SOURCE_COLNAME, MAPPING_TYPE, IS_KEY", f"TARGET_COLNAME = '{marker}'", db)
        assert found == [(marker, mapping, "N")]
    assert empty.rows("SRC_COLS", "SRC_COLNAME", db="T1") == [("C1",), ("C2",)]
    assert empty.rows("SRC_COLS", "SRC_COLNAME", db="T2") == [("C1",), ("C2",), (marker,)]
    assert not empty.clp(script, 4, session=SESSION).changed


def test_a_schema_is_moved_without_a_load_and_mixed_up_aliases_are_named(empty):
    servers(empty, "OLD", "CLOUD")
    for db in ("OLD", "CLOUD"):
        empty.sql("".join(f"CREATE TABLE APP.{name} (ID INTEGER NOT NULL PRIMARY KEY, V DATE);" for name in "AB"), db)
    empty.sql("CREATE TABLE OTHER.C (ID INTEGER NOT NULL PRIMARY KEY)", "OLD")
    subscribe = """CREATE QSUB USING REPLQMAP TO_CLOUD (SRC OWNER LIKE "APP" SRC NAME LIKE "%"
      OPTIONS HAS LOAD PHASE N REPLICATE ADD COLUMN YES
      EXIST TARGET TABLE OWNER SAME AS SOURCE TABLE NAME SAME AS SOURCE TRGCOLS ALL
      CONFLICT ACTION F ERROR ACTION S OKSQLSTATE "02000");"""
    assert "read as OKSQLSTATES" in empty.twice(link("OLD", "CLOUD") + subscribe, 4, session=SESSION).text
    assert empty.rows("SUBS", "SUBNAME, HAS_LOADPHASE, REPL_ADDCOL, CHANGED_COLS_ONLY", db="OLD") == [
        ("A0001", "N", "Y", "N"),
        ("B0001", "N", "Y", "N"),
    ]
    assert empty.rows("TARGETS", "CONFLICT_ACTION, ERROR_ACTION, OKSQLSTATES", db="CLOUD") == [("F", "S", "02000")] * 2
    for db in ("OLD", "CLOUD"):
        empty.run("ASNV1140", f"DB={db}", rc=0)
    # All that ASNQSTAT finds is that nothing has started yet.
    findings = [message.text for message in empty.run("ASNQSTAT", "DB=OLD").messages if message.rc]
    assert len(findings) == 4
    assert all("never reported" in text or "not active" in text for text in findings)

    mixed_up = "SET SERVER CAPTURE TO DBALIAS CLOUD; SET SERVER TARGET TO DBALIAS CLOU;"
    text = empty.clp(mixed_up + subscribe, 12, session=SESSION).text
    assert "CAPTURE server CLOUD has no Q Capture control tables in schema ASN. It has those of Q Apply" in text
    assert "Could not connect to CLOU:" in text


NODES = "SET BIDI NODE 1 SERVER DB EAST SCHEMA E; SET BIDI NODE 2 SERVER DB WEST SCHEMA W; SET SUBGROUP G;\n"
PAIR = """SET TABLES (WEST.W.APP.T, EAST.E.APP.T);
CREATE QSUB SUBTYPE B FROM NODE WEST.W SOURCE HAS LOAD PHASE N TARGET CONFLICT RULE C CONFLICT ACTION F;"""


@pytest.fixture
def nodes(empty):
    servers(empty, "EAST", "WEST")
    empty.sql("CREATE TABLE APP.T (ID INTEGER NOT NULL PRIMARY KEY, V DATE)", "WEST")
    script = NODES
    for n in (1, 2):
        script += f"SET QMANAGER QM{n} FOR NODE {n}; CREATE CONTROL TABLES FOR NODE {n} USING RESTARTQ R ADMINQ A;"
    for n in (1, 2):
        script += f"CREATE REPLQMAP M{n} (NODE {n}, NODE {3 - n}) USING ADMINQ A{n} RECVQ Q{n} SENDQ Q{n};"
    empty.clp(script, session=SESSION)
    return empty


@pytest.mark.slow
def test_a_bidirectional_pair_is_made_altered_and_dropped(nodes):
    def both(table, columns):
        return [nodes.rows(table, columns, db=db, schema=db[0]) for db in ("WEST", "EAST")]

    nodes.twice(NODES + PAIR, session=SESSION)
    assert both(
        "SUBS", "SUBNAME, SUBTYPE, SUBGROUP, SOURCE_NODE, TARGET_NODE, STATE, BEFORE_VALUES, CHANGED_COLS_ONLY"
    ) == [
        [("T0001", "B", "G", 2, 1, "N", "Y", "N")],
        [("T0002", "B", "G", 1, 2, "I", "Y", "Y")],
    ]
    targets = "SUBNAME, RECVQ, SOURCE_NODE, HAS_LOADPHASE, CONFLICT_RULE, CONFLICT_ACTION, ERROR_ACTION"
    assert both("TARGETS", targets) == [[("T0002", "Q1", 1, *"IKIQ")], [("T0001", "Q2", 2, *"NCFQ")]]
    assert nodes.table("EAST", "APP.T").data_capture and nodes.table("WEST", "APP.T").data_capture

    reference = NODES + "SET REFERENCE TABLE USING SCHEMA EAST.E USES TABLE APP.T;"
    nodes.twice(reference + "ALTER QSUB SUBTYPE B FROM NODE EAST.E TARGET ERROR ACTION S;", session=SESSION)
    assert both("TARGETS", "ERROR_ACTION") == [[("S",)], [("Q",)]]
    one_way = (
        "SET SERVER CAPTURE TO DB EAST; SET CAPTURE SCHEMA SOURCE E; SET SERVER TARGET TO DB WEST; SET APPLY SCHEMA W;"
    )
    assert "SUBTYPE B, not U" in nodes.clp(one_way + "DROP QSUB (SUBNAME T0002);", 8, session=SESSION).text
    nodes.twice(reference + "DROP SUBTYPE B QSUBS;", again=4, session=SESSION)
    nodes.twice(NODES + PAIR, session=SESSION)
    nodes.twice(NODES + "DROP SUBGROUP;", again=4, session=SESSION)
    assert [both(table, "SUBNAME") for table in ("SUBS", "SRC_COLS", "TARGETS", "TRG_COLS")] == [[[], []]] * 4


def test_a_pair_does_not_claim_that_its_first_table_will_be_loaded(nodes):
    text = nodes.clp(NODES + "SET TABLES (WEST.W.APP.T); CREATE QSUB SUBTYPE B;", session=SESSION).text
    assert "the table at the starting side" in text
    assert "existing target" not in text


def test_both_copies_of_a_pair_must_have_the_same_columns(nodes):
    nodes.sql("CREATE TABLE APP.T (ID BIGINT NOT NULL PRIMARY KEY, V DATE, MORE DATE)", "EAST")
    text = nodes.clp(NODES + PAIR, 8, session=SESSION).text
    assert "does not hold the source's BIGINT" in text
    assert "no column MORE" in text
    filtered = PAIR.replace("HAS LOAD PHASE N", 'SEARCH CONDITION "WHERE :ID = 1"')
    assert "takes no SEARCH CONDITION" in nodes.clp(NODES + filtered, 8, session=SESSION).text


@pytest.mark.slow
def test_a_loaded_script_in_the_older_words_chooses_among_several_maps(nodes):
    nodes.clp(NODES + "CREATE REPLQMAP M3 (NODE 2, NODE 1) USING ADMINQ A3 RECVQ Q3 SENDQ Q3;", session=SESSION)
    Path("pair.in").write_text(
        """SET SUBGROUP H; SET SERVER MULTIDIR TO DB WEST; SET SERVER MULTIDIR TO DB EAST;
        SET MULTIDIR SCHEMA WEST.W; SET MULTIDIR SCHEMA EAST.E;
        SET CONNECTION SOURCE WEST.W TARGET EAST.E REPLQMAP M3; SET TABLES (WEST.W.APP.T);
        CREATE QSUB SUBTYPE B FROM NODE EAST.E SOURCE ALL CHANGED ROWS Y IGNORE TRIGGERS TARGET LOAD TYPE 2;"""
    )
    script = 'SET OUTPUT CAPTURE SCRIPT "mine"; LOAD MULTIDIR REPL SCRIPT "pair.in";'
    assert "No SQL goes to mine" in nodes.twice(script, 4, session=SESSION).text
    columns = "SENDQ, SUBGROUP, SOURCE_NODE, TARGET_NAME, ALL_CHANGED_ROWS, IGNTRIG"
    assert nodes.rows("SUBS", columns, db="WEST", schema="W") == [("Q3", "H", 1, "TGTT", "N", "N")]
    assert nodes.rows("SUBS", columns, db="EAST", schema="E") == [("Q1", "H", 2, "T", "Y", "Y")]
    assert nodes.rows("TARGETS", "RECVQ, LOAD_TYPE", db="WEST", schema="W") == [("Q1", 2)]
