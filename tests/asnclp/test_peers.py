"""Peer-to-peer replication on LUW."""

import shutil
from itertools import permutations
from pathlib import Path

import pytest

from tests.asnclp.conftest import Pair
from tests.asnclp.test_asnqdef import check_round_trip, printed
from tests.support.network import Network

NODES = ("A", "B", "C")
PEERS = "ASNCLP SESSION SET TO Q REPLICATION; SET SUBGROUP G;" + "".join(
    f"SET PEER NODE {number} SERVER DB {db};\n" for number, db in enumerate(NODES, 1)
)
CREATE = "SET TABLES (A.ASN.APP.T, B.ASN.APP.T, C.ASN.APP.T); CREATE QSUB SUBTYPE P;"
REFERENCE = "SET REFERENCE TABLE USING SCHEMA B.ASN USES TABLE APP.T;"
TABLE = "CREATE TABLE APP.T (SITE INTEGER NOT NULL, V CHAR(4), ID INTEGER NOT NULL, PRIMARY KEY (ID, SITE))"


@pytest.fixture(scope="session")
def _template(tmp_path_factory):
    home = tmp_path_factory.mktemp("peers")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(home)
        site, script = Pair(home / "sandbox"), ""
        for n, db in enumerate(NODES, 1):
            site.subsystem(db, "luw")
            script += f"SET QMANAGER QM{n} FOR NODE {n}; CREATE CONTROL TABLES FOR NODE {n} USING RESTARTQ R ADMINQ A;"
        for a, b in permutations((1, 2, 3), 2):
            script += f"CREATE REPLQMAP M{a}{b} (NODE {a}, NODE {b}) USING ADMINQ A RECVQ Q{a}{b} SENDQ Q{a}{b};"
        site.clp(script, (0, 4), session=PEERS)
        for db in NODES[:2]:
            site.sql(TABLE, db)
    return site.path


@pytest.fixture
def site(_template, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Pair(shutil.copytree(_template, tmp_path / "sandbox"))


def everywhere(site, table, columns):
    return [row for db in NODES for row in site.rows(table, columns, db=db)]


def triggers(site, db):
    return [name for (name,) in site.sql("SELECT TRIGNAME FROM SYSCAT.TRIGGERS ORDER BY 1", db)]


@pytest.mark.slow
def test_three_nodes_get_the_rows_that_ibms_tools_write(site):
    site.sql("DROP TABLE ASN.IBMQREP_DELTOMB", "B")
    for script in site.clp(CREATE, parm="", session=PEERS).result["scripts"]:
        text = Path(script["name"]).read_text()
        assert "TERMINATOR" not in text and "BEGIN" not in text  # so a plain db2 -tf runs it
        site.sql(text, script["db"])
    assert not site.clp(CREATE, session=PEERS).changed
    ways = [("T0001", 1, 2), ("T0002", 2, 1), ("T0003", 3, 2), ("T0004", 2, 3), ("T0005", 3, 1), ("T0006", 1, 3)]
    for table in ("SUBS", "TARGETS"):
        assert sorted(everywhere(site, table, "SUBNAME, SOURCE_NODE, TARGET_NODE")) == ways
        shared = "SUBTYPE, SUBGROUP, STATE, HAS_LOADPHASE, TARGET_TYPE"
        assert set(everywhere(site, table, shared)) == {("P", "G", "I", "I", 1)}
    sent = "ALL_CHANGED_ROWS, BEFORE_VALUES, CHANGED_COLS_ONLY, OPTIONS_FLAG, SUPPRESS_DELETES, APPLY_SCHEMA"
    assert set(everywhere(site, "SUBS", sent)) == {("N", "N", "N", "NNNN", "N", "ASN")}
    applied = "CONFLICT_RULE, CONFLICT_ACTION, ERROR_ACTION, LOAD_TYPE, MODELQ, SOURCE_TYPE"
    assert set(everywhere(site, "TARGETS", applied)) == {("V", "F", "S", 0, "IBMQREP.SPILL.MODELQ", "D")}
    key, plain = "Y" + "N" * 9, "N" * 10
    assert set(everywhere(site, "SRC_COLS", "SRC_COLNAME, IS_KEY, COL_OPTIONS_FLAG")) == {
        *(("SITE", 2, key), ("V", 0, plain), ("ID", 1, key)),
        *(("ibmqrepVERTIME", 0, plain), ("ibmqrepVERNODE", 0, plain)),
    }
    assert set(everywhere(site, "TRG_COLS", "TARGET_COLNAME, IS_KEY, TARGET_COLNO, MAPPING_TYPE")) == {
        *(("SITE", "Y", 0, "R"), ("V", "N", 1, "R"), ("ID", "Y", 2, "R")),
        *(("ibmqrepVERTIME", "N", -1, "R"), ("ibmqrepVERNODE", "N", -1, "R")),
    }
    for number, db in enumerate(NODES, 1):
        assert triggers(site, db) == [f"T_PEER{number}_I", f"T_PEER{number}_U"]
        assert site.table(db, "APP.T").data_capture and site.table(db, "ASN.IBMQREP_DELTOMB")
    site.run("ASNV1140", "DB=B", rc=0)


@pytest.mark.slow
def test_peers_are_altered_printed_and_dropped(site):
    site.sql("CREATE TABLE APP.NOKEY (X INTEGER, Y INTEGER)", "A")
    site.clp(CREATE + "SET TABLES (A.ASN.APP.NOKEY); CREATE QSUB SUBTYPE P;", 4, session=PEERS)
    site.twice(REFERENCE + "ALTER QSUB SUBTYPE P SOURCE HAS LOAD PHASE E TARGET ERROR ACTION Q;", session=PEERS)
    altered = everywhere(site, "TARGETS", "SOURCE_NAME, HAS_LOADPHASE, ERROR_ACTION")
    assert altered.count(("T", "E", "Q")) == sum(row[1:] == ("I", "S") for row in altered) == 6
    text = check_round_trip(site, servers=NODES, both_sides=True)
    assert printed(site, db="C")[0] == text

    net = Network(site)
    for db in NODES:
        site.sql("UPDATE ASN.IBMQREP_SUBS SET STATE = 'A'; UPDATE ASN.IBMQREP_TARGETS SET STATE = 'A'", db)
        net.add(db, "CAPMON")
        net.add(db, "CAPQMON", *({"SENDQ": queue} for (queue,) in site.rows("SENDQUEUES", "SENDQ", db=db)))
        net.add(db, "APPLYMON", *({"RECVQ": queue} for (queue,) in site.rows("RECVQUEUES", "RECVQ", db=db)))
    site.run("ASNQSTAT", "DB=A", rc=0)
    site.run("ASNQDRFT", "DB=A", rc=0)
    site.clp(REFERENCE + "DROP SUBTYPE P QSUBS;", 8, session=PEERS)

    for db in NODES:
        site.sql("UPDATE ASN.IBMQREP_SUBS SET STATE = 'I'; UPDATE ASN.IBMQREP_TARGETS SET STATE = 'I'", db)
    assert "is peer-to-peer" in site.clp(REFERENCE + "DROP SUBTYPE B QSUBS;", 8, session=PEERS).text
    site.twice(REFERENCE + "DROP SUBTYPE P QSUBS;", again=4, session=PEERS)
    assert set(everywhere(site, "SUBS", "SOURCE_NAME")) == {("NOKEY",), ("TGTNOKEY",)}
    site.twice("DROP SUBGROUP;", again=4, session=PEERS)
    assert not everywhere(site, "TARGETS", "SUBNAME") and len(triggers(site, "A")) == 4
    swapped = "SET PEER NODE 4 SERVER DB A;" + CREATE
    assert "DROP TRIGGER APP.T_PEER1_I" in site.clp(swapped, 8, session=PEERS).text


def test_of_two_peers_one_starts_and_ibms_triggers_are_kept(site):
    site.sql(
        "CREATE TRIGGER APP.ATT NO CASCADE BEFORE INSERT ON APP.T REFERENCING NEW AS N FOR EACH ROW SET N.V = ''", "B"
    )
    two = "SET CONNECTION SOURCE A.ASN TARGET B.ASN REPLQMAP M12; SET TABLES (A.ASN.APP.T, B.ASN.APP.T);"
    report = site.twice(two + 'CREATE QSUB SUBTYPE P TARGET OKSQLSTATES "000101";', 4, session=PEERS)
    assert {"ASNU644W", "ASNU646W"} <= set(report.ids)
    assert everywhere(site, "SUBS", "SUBNAME, STATE") == [("T0001", "N"), ("T0002", "I")]
    assert triggers(site, "B") == ["ATT", "T_PEER2_U"]
    assert "has the nodes A.ASN, B.ASN" in site.clp(CREATE, 8, session=PEERS).text


def test_an_empty_table_does_not_load_one_with_rows(site):
    site.sql("INSERT INTO APP.T VALUES (1, 'x', 1)", "B")
    assert "ASNU648E" in site.clp(CREATE, 8, session=PEERS).ids
    site.clp("SET TABLES (B.ASN.APP.T, A.ASN.APP.T); CREATE QSUB SUBTYPE P;", session=PEERS)
    assert 'SET TABLES ("B"."ASN"."APP"."T", "A"' in printed(site, db="C")[0]


@pytest.mark.parametrize(
    ("sql", "options", "words"),
    [
        ("", "TARGET CONFLICT ACTION I", "takes no CONFLICT ACTION"),
        ("", 'SOURCE SEARCH CONDITION "WHERE :ID = 1"', "takes no SEARCH CONDITION"),
        ('ALTER TABLE APP.T ADD "ibmqrepVERNODE" INTEGER', "", "its version column must be"),
        ("ALTER TABLE APP.T ADD MORE INTEGER", "", "has no column MORE"),
    ],
)
def test_what_peers_cannot_have(site, sql, options, words):
    if sql:
        site.sql(sql, "B")
    assert words in site.clp(f"{CREATE[:-1]} {options};", 8, session=PEERS).text
