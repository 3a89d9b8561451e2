"""ASNQDEF's script makes the same rows again, or says what it does not."""

import random
from pathlib import Path

import pytest

from tests.asnclp.conftest import DEFINITIONS

SUB = "CREATE QSUB USING REPLQMAP M (SUBNAME EMP HR.EMP {} TARGET NAME HR.COPY {});"
NODES = "SET BIDI NODE 2 SERVER DB DB2A; SET BIDI NODE 1 SERVER DB LUW1; SET SUBGROUP G;"
SECOND_HALVES = """
SET SERVER CAPTURE TO DB LUW1; SET SERVER TARGET TO DB DB2A;
SET QMANAGER QM2 FOR CAPTURE SCHEMA; SET QMANAGER QM1 FOR APPLY SCHEMA;
CREATE CONTROL TABLES FOR CAPTURE SERVER USING RESTARTQ "R2" ADMINQ "A2"; CREATE CONTROL TABLES FOR APPLY SERVER;
CREATE REPLQMAP BACK USING ADMINQ "A2" RECVQ "RQ2" SENDQ "SQ2";
"""


def printed(site, more="", rc=0, db="DB2A"):
    outcome = site.run("ASNQDEF", f"DB={db} OUTPUT=def.clp {more}", rc=rc)
    return Path("def.clp").read_text(), outcome


def stored(site, servers=("DB2A", "LUW1"), both_sides=False):
    """Every row, without the time at which it was made."""
    found = {}
    for db in servers:
        for table in [t for its, tables in DEFINITIONS.items() if both_sides or its == db for t in tables]:
            names = [name for name in site.table(db, f"ASN.IBMQREP_{table}").columns if not name.endswith("_TIME")]
            found[db, table] = site.rows(table, ", ".join(names), db=db)
    return found


def check_round_trip(site, **where):
    before, (text, _) = stored(site, **where), printed(site, db=where.get("servers", ["DB2A"])[0])
    for db in {db for db, _ in before}:
        site.sql("".join(f"DELETE FROM ASN.IBMQREP_{table};" for its, table in reversed(before) if its == db), db)
    site.clp(text, (0, 4), session="")
    assert stored(site, **where) == before
    assert printed(site, db=where.get("servers", ["DB2A"])[0])[0] == text
    assert max(map(len, text.splitlines())) <= 72
    return text


def random_definitions(rng):
    def some(*clauses):
        return " ".join(clause for clause in clauses if rng.random() < 0.4)

    def one(words):
        return rng.choice(words.split())

    long = " OR ".join(f":ID = {n} AND  'a  b' <> 'it''s ; #'" for n in range(rng.randint(1, 6)))
    sizes = f"HEARTBEAT INTERVAL {one('0 5000')}", "MAX MESSAGE SIZE 128", "ERROR ACTION Q"
    agents = "NUM APPLY AGENTS 4", "MAXAGENTS CORRELID 2", "MEMORY LIMIT 32"
    description = 'DESC "a ""b""; # c"'
    yield f'CREATE REPLQMAP "m 2" {some(description)} USING ADMINQ "a" RECVQ "r" SENDQ "s" {some(*sizes, *agents)};'
    publishing = "MESSAGE FORMAT DELIMITED", "MESSAGE CONTENT TYPE R", "ON CODEPAGE ERROR SEND RAW DATA"
    yield f'CREATE PUBQMAP P USING SENDQ "PQ" {some(*publishing, *sizes[1:])};'
    rows = f'SEARCH CONDITION "WHERE {long}"', "ALL CHANGED ROWS Y", "SUPPRESS DELETES Y"
    for n in range(4):
        source = some(
            *rows,
            *("CAPTURE_LOAD R", 'SPILL_MODELQ "my.q"', "REPLICATE ADD COLUMN Y", f"HAS LOAD PHASE {one('N E')}"),
            *("IGNORE TRIGGERS", "IGNORE CASCADE DELETES", "IGNORE SET NULL", "CHANGE CONDITION \"$AUTHID <> 'X'\""),
        )
        target = some(
            *(f"CONFLICT RULE {one('C A')}", f"CONFLICT ACTION {one('F D S Q')}", f"ERROR ACTION {one('S D B')}"),
            *('OKSQLSTATES "23505,02000"', f"LOAD TYPE {one('1 2 3')}", "WITH LOGMARKER", "KEYS (DEPT, ID)"),
            rng.choice(["TRGCOLS EXCLUDE (PAY)", 'TRGCOLS INCLUDE (ID, DEPT, "keys ""x""" NAME)']),
        )
        its_map, name = rng.choice(["M", '"m 2"']), f'"s#{n}"'
        item = f'SUBNAME {name} {some(description)} HR.EMP {source} TARGET NAME "Hr"."T {n}" {target}'
        yield f"CREATE QSUB USING REPLQMAP {its_map} ({item});"
        images = rng.choice(["ALL", 'PREFIX "b_" INCLUDE (PAY)'])
        uow = rng.choice(["ALL", "(IBMSNAP_AUTHID)"])
        ccd = some("CONDENSED OFF", "COMPLETE OFF", f"BEFORE IMAGE COLUMNS {images}", f"WITH UOW COLS {uow}")
        yield f"CREATE QSUB USING REPLQMAP M (HR.EMP {some(*rows)} TARGET NAME HR.CCD{n} TYPE CCD {ccd});"
        options = 'TOPIC "t"', "BEFORE VALUES Y", "CHANGED COLS ONLY N", "HAS LOAD PHASE E", "COLS EXCLUDE (PAY)"
        yield f"CREATE PUB USING PUBQMAP P (PUBNAME P{n} HR.EMP {some(*rows, *options, 'KEYS (DEPT, ID)')});"


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
def test_random_definitions_are_made_again(pair, seed):
    assert pair.clp("\n".join(random_definitions(random.Random(seed))), rc=None).rc <= 4
    check_round_trip(pair)


def test_the_text_is_the_same_from_either_end_and_in_any_state(pair):
    pair.clp(SUB.format("", ""))
    text, _ = printed(pair)
    pair.sql("UPDATE ASN.IBMQREP_SUBS SET STATE = 'A', SUB_ID = 7")
    pair.sql("UPDATE ASN.IBMQREP_TRG_COLS SET MSG_COL_TYPE = 496, SRC_COL_MAP = '496,4;'", "LUW1")
    assert printed(pair, db="LUW1")[0] == text
    assert not pair.clp(text, session="").changed


@pytest.mark.parametrize(
    ("db", "change", "words", "is_made"),
    [
        ("DB2A", "SUBS SET LOGRD_ERROR_ACTION = 'S'", "LOGRD_ERROR_ACTION is 'S'", True),
        ("DB2A", "SRC_COLS SET CODEPAGE_OVERRIDE = 37", "CODEPAGE_OVERRIDE of PAY is 37", True),
        ("DB2A", "SENDQUEUES SET NUM_PARALLEL_SENDQS = 2", "NUM_PARALLEL_SENDQS is 2", True),
        ("LUW1", "TARGETS SET LOAD_TYPE = 104", "LOAD_TYPE is 104", True),
        ("DB2A", "SUBS SET SEARCH_CONDITION = 'WHERE :ID = 1 -- x'", "EMP is left out", False),
        ("LUW1", "TRG_COLS SET MAPPING_TYPE = 'E' WHERE TARGET_COLNAME = 'PAY'", "column PAY is filled by", False),
        ("LUW1", "TARGETS SET TARGET_TYPE = 5", "TARGET_TYPE 5", False),
        ("LUW1", "TARGETS SET SUBNAME = 'OTHER'", "Q Apply has no row", False),
        ("DB2A", "SENDQUEUES SET APPLY_ALIAS = 'GONE'", "Queue map M is left out", False),
    ],
)
def test_what_cannot_be_said_is_named(pair, db, change, words, is_made):
    pair.clp(SUB.format("", ""))
    pair.sql(f"UPDATE ASN.IBMQREP_{change}", db)
    text, outcome = printed(pair, rc=4)
    assert words in " ".join(outcome.text.split())
    assert ("CREATE QSUB" in text, "# NOT SAID" in text, "# LEFT OUT" in text) == (is_made, is_made, not is_made)


def test_rename_subname_and_json(pair):
    pair.clp(SUB.format('SEARCH CONDITION "WHERE :ID > 1"', "TRGCOLS INCLUDE (ID, DEPT, WHO NAME)"))
    pair.clp("CREATE QSUB USING REPLQMAP M (HR.DEPT);")
    text, outcome = printed(pair, "FORMAT=JSON SUBNAME=E* RENAME=DB2A:DB2P,HR:PAY,SQ:RQ,RQ:SQ,ASN:ASN2")
    assert 'DB "DB2P"' in text and 'SENDQ "RQ"' in text and 'NAME "PAY"."COPY"' in text
    assert not any(old in text for old in ('"DB2A"', '"HR"', '"ASN"', "DEPT0001"))
    [audited] = outcome.result["subscriptions"]
    assert audited["filter"]["search_condition"] == "WHERE :ID > 1"
    assert {c["source"]: c["target"] for c in audited["columns"]} == {"ID": "ID", "DEPT": "DEPT", "NAME": "WHO"}
    assert "ASNU973E" in printed(pair, "RENAME=DB2X:DB2P", rc=8)[1].text
    assert Path("def.clp").read_text() == text


@pytest.mark.slow
def test_the_number_of_queries_does_not_grow_with_the_subscriptions(pair):
    def queries():
        """Of printing them all, and of running the part that goes in one direction."""
        reports = printed(pair, "DEBUG=Y")[1], pair.clp(printed(pair, "SUBNAME=S*")[0], parm="DEBUG=Y", session="")
        return [report.text.count("ASNU020I") for report in reports]

    def add(numbers):
        pair.sql("".join(f"CREATE TABLE APP.T{n} (ID INTEGER NOT NULL PRIMARY KEY);" for n in numbers))
        singles = "".join(f"CREATE QSUB USING REPLQMAP M (SUBNAME S{n} APP.T{n});" for n in numbers[::2])
        pairs = "".join(f"SET TABLES (DB2A.ASN.APP.T{n}); CREATE QSUB SUBTYPE B;" for n in numbers[1::2])
        pair.clp(NODES + singles + pairs)

    pair.clp(SECOND_HALVES, (0, 4))
    add(range(2))
    few = queries()
    add(range(2, 8))
    assert queries() == few and all(few)


@pytest.mark.slow
def test_the_way_back(pair):
    pair.clp(
        SUB.format('SEARCH CONDITION "WHERE :ID > 1"', "TRGCOLS INCLUDE (ID, DEPT, WHO NAME)") + SECOND_HALVES,
        rc=(0, 4),
    )
    assert "ASNU974E" in pair.run("ASNQDEF", "DB=DB2A OUTPUT=def.clp REVERSE=M", rc=8).text
    text, _ = printed(pair, "REVERSE=BACK")
    pair.twice(text, session="")
    columns = "SUBNAME, SOURCE_NAME, TARGET_NAME, HAS_LOADPHASE, STATE, SEARCH_CONDITION"
    assert pair.rows("SUBS", columns, db="LUW1") == [("EMP_BACK", "COPY", "EMP", "N", "I", None)]
    mapped = pair.rows("TRG_COLS", "SOURCE_COLNAME, TARGET_COLNAME, IS_KEY", db="DB2A")
    assert mapped == [("DEPT", "DEPT", "Y"), ("ID", "ID", "Y"), ("WHO", "NAME", "N")]
    assert printed(pair, "REVERSE=BACK")[0] == text
    check_round_trip(pair, both_sides=True)

    pair.sql("UPDATE ASN.IBMQREP_SUBS SET STATE = 'A'")
    start = "SET SERVER CAPTURE TO DB LUW1; START QSUB SUBNAME EMP_BACK;"
    assert "ASNU647E" in pair.clp(start, 8).ids
    assert pair.clp("STOP QSUB SUBNAME EMP;" + start).changed


@pytest.mark.slow
def test_a_bidirectional_pair(pair):
    pair.sql("CREATE TABLE HR.ZONE (ID INTEGER NOT NULL PRIMARY KEY, NAME CHAR(4))")
    options = "FROM NODE LUW1.ASN SOURCE ALL CHANGED ROWS Y TARGET CONFLICT RULE A CONFLICT ACTION F"
    script = f"{SECOND_HALVES} {NODES} SET TABLES (DB2A.ASN.HR.ZONE); CREATE QSUB SUBTYPE"
    assert "triggers are not published" in pair.clp(f"{script} P;", 8).text
    pair.clp(f"{script} B {options};", (0, 4))
    check_round_trip(pair, both_sides=True)
