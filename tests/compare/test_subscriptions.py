import re
import shutil
from contextlib import chdir, closing

import pytest

from asnutil.compare.comparer import Policy, compare
from asnutil.control.topology import Address, Topology
from asnutil.db2 import catalog
from asnutil.db2.sql import insert, literal
from tests.compare.tables import SOURCE, TARGET, Tables, counts, keys
from tests.support.rehearsal import Rehearsal

QUEUE = "ASN.DATA"


@pytest.fixture
def site(box, built):
    shutil.copytree(built, box.path, dirs_exist_ok=True)
    return Tables(box, ())


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("subscriptions")
    with chdir(folder):
        return build(Tables(Rehearsal(folder / "sandbox"))).box.path


def build(tables):
    box = tables.box
    box.control_tables("QCAP", db=SOURCE)
    box.control_tables("QAPP", db=TARGET)
    box.sql(row("SENDQUEUES", PUBQMAPNAME="M", SENDQ=QUEUE, RECVQ=QUEUE), SOURCE)
    capture = {"CAPTURE_SERVER": SOURCE, "CAPTURE_ALIAS": SOURCE}
    box.sql(row("RECVQUEUES", REPQMAPNAME="M", RECVQ=QUEUE, SENDQ=QUEUE, ADMINQ="A", **capture), TARGET)
    tables.create(
        "NOTE VARCHAR(9), ID INT, REGION CHAR(1), SECRET INT",
        [("a", 1, "N", 7), ("b", 2, "N", 7), ("c", 3, "S", 7)],
        [(1, "a", "I"), (2, "x", "U"), (9, "z", "D")],
        'K INT, "the note" VARCHAR(9), IBMSNAP_OPERATION CHAR(1)',
    )
    return tables


def row(table, **values):
    return insert(f"ASN.IBMQREP_{table}", values) + ";"


def subscribe(site, name="S1", table="T", note=("NOTE", "R"), target=None, **sub):
    source, key = {"SOURCE_OWNER": "APP", "SOURCE_NAME": "T"}, {"SUBNAME": name, "RECVQ": QUEUE}
    site.box.sql(row("SUBS", SUBNAME=name, SENDQ=QUEUE, TARGET_ALIAS=TARGET, APPLY_SCHEMA="ASN", **source, **sub))
    source |= {"SOURCE_SERVER": SOURCE, "SOURCE_ALIAS": SOURCE}
    sql = row("TARGETS", **key, **source, TARGET_OWNER="APP", TARGET_NAME=table, **target or {})
    for to, (given, kind) in {"the note": note, "K": ("ID", "R"), "IBMSNAP_OPERATION": ("'I'", "E")}.items():
        sql += row(
            "TRG_COLS", **key, SOURCE_COLNAME=given, TARGET_COLNAME=to, IS_KEY="NY"[to == "K"], MAPPING_TYPE=kind
        )
    site.on_target(sql)


def run(site, program="ASNTDIFF", parm="", rc=8):
    parm += " ALLOW=STOPPED,TWOWAY" * (program == "ASNTREP")  # no engine runs here
    return site.box.run(program, f"""DB={SOURCE} WHERE="SUBNAME LIKE 'S%'" {parm}""", rc=rc)


def test_mapping_key_and_search_condition(site):
    subscribe(site, SEARCH_CONDITION="WHERE :REGION = 'N' OR :NOTE = ':x'")
    report = run(site)
    assert keys(report) == [("changed", (2,)), ("target_only", (9,))]
    assert "does not decide them: IBMSNAP_OPERATION" in report.text
    run(site, "ASNTREP", "RUNNOW=Y", rc=0)
    assert site.rows() == [(1, "a", "I"), (2, "b", "U")]
    assert run(site, rc=0).result["equal"]


def test_an_expression(site):
    subscribe(site, note=("UPPER(:NOTE)", "E"))
    assert counts(run(site)) == (1, 1, 2)


def test_a_ccd_table(site):
    subscribe(site, target={"TARGET_TYPE": 2, "CCD_CONDENSED": "Y", "CCD_COMPLETE": "Y"})
    assert counts(run(site)) == (1, 0, 1)
    assert "ASNU740E" in run(site, "ASNTREP").ids


KEEPING = {
    "suppresses deletes": {"SUPPRESS_DELETES": "Y"},
    "a change condition": {"CHANGE_CONDITION": "$OPERATION IN ('I','U')"},
    "ignores cascading deletes": {"IGNCASDEL": "Y"},
    "ignores what triggers do": {"IGNTRIG": "Y"},
    "a row that has not changed": {"SEARCH_CONDITION": "WHERE :ID < YEAR(CURRENT DATE)"},
    "can drop a row": {"SEARCH_CONDITION": "WHERE :ID IN (SELECT ID FROM APP.T)"},
    "IBMQREP_IGNTRAN": {},
    "another subscription": {},
}


@pytest.mark.parametrize("why", KEEPING)
def test_rows_that_the_target_may_keep(site, why):
    subscribe(site, **KEEPING[why])
    if why == "another subscription":
        subscribe(site, "OTHER")
    site.box.sql(row("IGNTRAN", PLANNAME="PURGE" if why == "IBMQREP_IGNTRAN" else "ASNQAPP"))
    assert why in run(site, "ASNTREP", "RUNNOW=Y").text
    assert [k for k, *_ in site.rows()] == [1, 2, 3, 9]


def test_one_failure_does_not_stop_the_others(site):
    subscribe(site, "S1", "MISSING")
    subscribe(site, "S2", target={"TARGET_TYPE": 5})
    subscribe(site, "S3")
    report = run(site, rc=12)
    assert (counts(report), report.result["equal"]) == ((1, 1, 1), False)
    assert "0 equal, 1 different, 2 not compared" in report.text
    assert "ASNU725E" in run(site, parm="KEYFROM=3", rc=12).ids


def test_resuming_among_several(site):
    for name in ("S1", "S2", "S3"):
        subscribe(site, name)
    pairs = run(site, parm="FROMSUB=S2 KEYFROM=3").result["pairs"]
    assert [(pair["name"], pair["source_rows"]) for pair in pairs] == [("S2", 1), ("S3", 3)]


@pytest.mark.parametrize("format", "DEX")
def test_no_subscription_is_no_success(site, format):
    site.box.sql(row("SENDQUEUES", PUBQMAPNAME="E", SENDQ="E", MESSAGE_FORMAT=format))
    site.box.sql(row("SUBS", SUBNAME="S0", SENDQ="E", SOURCE_OWNER="APP", SOURCE_NAME="T"))
    assert "ASNU720E" in run(site, rc=12).ids
    subscribe(site)
    assert "a publication has no target table: S0" in run(site).text


def test_the_same_name_under_another_queue_is_another_subscription(site):
    subscribe(site)
    site.box.sql("UPDATE ASN.IBMQREP_SENDQUEUES SET RECVQ = 'ELSEWHERE';")
    before = site.rows()
    assert "no row for it and its receive queue" in run(site, "ASNTREP", "RUNNOW=Y", rc=12).text
    assert site.rows() == before


def test_a_table_is_not_compared_with_itself(site):
    site.box.control_tables("QAPP", db=SOURCE)
    capture = {"CAPTURE_SERVER": SOURCE, "CAPTURE_ALIAS": SOURCE}
    site.box.sql(row("RECVQUEUES", REPQMAPNAME="M", RECVQ=QUEUE, SENDQ=QUEUE, ADMINQ="A", **capture))
    site.on_target = site.box.sql
    subscribe(site)
    assert "compared with itself" in run(site, parm=f"TARGET_SERVER={SOURCE}", rc=12).text


@pytest.mark.parametrize("program", ["ASNTDIFF", "ASNTREP"])
def test_subscriptions_share_their_waits_and_their_catalog_queries(site, slept, few_rows, program):
    few_rows()
    for n in range(8):
        site.on_target(f'CREATE TABLE APP.T{n} (K INT, "the note" VARCHAR(9));')
        subscribe(site, f"S{n}", f"T{n}")
    report = run(site, program, "RETRY_COMPARE=3 DEBUG=Y", rc=(0, 8))
    assert sum(slept) == 3
    assert report.text.count("FROM SYSCAT.TABLES") == (3 if program == "ASNTDIFF" else 5)  # a repair looks twice
    assert re.findall(r"(?:ASNU702E|^) +(S\d)\b", report.text, re.M) == [f"S{n}" for n in range(8)]


def lag(site, seconds, minutes_ago=0):
    with closing(site.box.site.connect(TARGET)) as db:
        [table] = catalog.tables(db, catalog.Selection(["ASN"], ["IBMQREP_APPLYMON"])).values()
    now = f"CURRENT TIMESTAMP - {minutes_ago} MINUTES"
    values = {c.name: now if c.type.name == "TIMESTAMP" else "0" for c in table.columns.values() if not c.nullable}
    values |= {"RECVQ": f"'{QUEUE}'", "END2END_LATENCY": str(seconds * 1000)}
    site.on_target(f"INSERT INTO {table} ({', '.join(values)}) VALUES ({', '.join(values.values())});")


@pytest.mark.parametrize(
    ("latency", "minutes_ago", "parm", "wait"),
    [(7, 0, "", 14), (0, 0, "", 1), (7, 60, "", 1), (100, 0, "", 120), (7, 0, "RETRY_WAIT=2", 2), (7, 0, "LIVE=N", 0)],
)
def test_the_wait_follows_the_latency(site, slept, latency, minutes_ago, parm, wait):
    subscribe(site)
    lag(site, latency, minutes_ago)
    assert ("ASNU716I" in run(site, parm=parm).ids, sum(slept)) == (wait > 2, wait)


def test_no_repair_while_q_apply_is_far_behind(site):
    subscribe(site)
    lag(site, 600)
    before = site.rows()
    assert "ASNU717E" in run(site).ids
    assert run(site, "ASNTREP", "RUNNOW=Y").result["left"] == 3
    assert site.rows() == before
    run(site, "ASNTREP", "RUNNOW=Y RETRY_WAIT=1200", rc=0)


def test_without_monitor_rows_to_read(site, slept):
    subscribe(site)
    site.on_target("DROP TABLE ASN.IBMQREP_APPLYMON;")
    assert ("ASNU718I" in run(site).ids, sum(slept)) == (True, 1)


def test_a_schema_without_control_tables(site):
    assert "ASNU300E" in run(site, parm="SCHEMA=NOPE").ids


def test_a_colon_marks_the_source_rows_column_inside_a_subselect_too(site):
    site.box.sql("CREATE TABLE APP.BLOCKED (REGION CHAR(1)); INSERT INTO APP.BLOCKED VALUES ('S');")
    site.on_target("""DELETE FROM APP.T WHERE K = 9; UPDATE APP.T SET "the note" = 'b' WHERE K = 2;""")
    other_rows = "EXISTS (SELECT 1 FROM APP.T WHERE ID = :ID + 1)"
    blocked = "EXISTS (SELECT 1 FROM APP.BLOCKED X WHERE X.REGION=:REGION)"
    subscribe(site, SEARCH_CONDITION=f"WHERE NOT {blocked} AND {other_rows}")
    assert run(site, rc=0).result["pairs"][0]["source_rows"] == 2


def test_a_constant_in_the_key_limits_the_rows_and_fills_inserts(site):
    subscribe(site)
    site.on_target("UPDATE ASN.IBMQREP_TRG_COLS SET IS_KEY = 'Y' WHERE MAPPING_TYPE = 'E';")
    assert keys(run(site)) == [("source_only", (2,)), ("source_only", (3,))]
    before = site.rows()
    run(site, "ASNTREP", "RUNNOW=Y", rc=0)
    assert site.rows() == sorted([*before, (2, "b", "I"), (3, "c", "I")])
    run(site, rc=0)

    site.on_target("UPDATE ASN.IBMQREP_TRG_COLS SET SOURCE_COLNAME = 'CURRENT SERVER' WHERE MAPPING_TYPE = 'E';")
    assert "only Q Apply knows the value" in run(site, "ASNTREP").text


def copies(site, count):
    """Equal tables APP.C0, APP.C1 and so on, subscribed as S0, S1 and so on."""
    for n in range(count):
        site.on_target(f"""CREATE TABLE APP.C{n} (K INT, "the note" VARCHAR(9));
            INSERT INTO APP.C{n} VALUES (1, 'a'), (2, 'b'), (3, 'c');""")
        subscribe(site, f"S{n}", f"C{n}")


def test_a_column_of_both_tables_that_is_not_subscribed(site):
    copies(site, 1)
    assert run(site, rc=0).result["findings"] == []
    site.on_target("ALTER TABLE APP.C0 ADD COLUMN SECRET INT;")
    report = run(site)
    assert (report.result["equal"], [each["subject"] for each in report.result["findings"]]) == (False, ["S0.SECRET"])
    assert "ASNU701I" not in report.ids
    assert run(site, parm="IGNORE=APP.T.SECRET", rc=0).result["equal"]


def test_picking_and_ignoring(site):
    copies(site, 3)
    site.on_target("""UPDATE APP.C1 SET "the note" = 'x'; DELETE FROM APP.C2 WHERE K = 1;""")

    def picked(parm, rc):
        return [pair["name"] for pair in site.box.run("ASNTDIFF", f"DB={SOURCE} {parm}", rc=rc).result["pairs"]]

    assert picked("", 8) == ["S0", "S1", "S2"]
    assert picked(f"SUBNAME=*0 PEERS={TARGET}", 0) == ["S0"]
    assert picked("IGNORE=APP.C2,APP.T.NOTE", 0) == ["S0", "S1"]
    assert "SUBNAME=NOPE" in run(site, parm="SUBNAME=S0,NOPE", rc=12).text
    assert "named in IGNORE=" in run(site, "ASNTREP", "SUBNAME=S2 IGNORE=APP.T.NOTE").text
    assert "ASNU721E" in run(site, parm="PEERS=NOWHERE", rc=12).ids


def test_small_tables_share_a_query_and_the_report_gives_the_exceptions(site, few_rows):
    few_rows()
    copies(site, 6)
    report = run(site, parm="DEBUG=Y", rc=0)
    assert sum("ASNUTIL_ROWS" in message.text for message in report.messages) == 2
    site.on_target("""UPDATE APP.C1 SET "the note" = 'x' WHERE K = 1;""")
    report = run(site)
    assert re.findall(r"ASNU70[012]. (\w+)", report.text) == ["S1", "S1"]
    assert [line.split() for line in report.lines[-3:-1]] == [
        ["equal", "5", "15", "15", "0"],
        ["different", "1", "3", "3", "1"],
    ]


def test_a_difference_beyond_the_rows_of_a_small_table(site, monkeypatch):
    monkeypatch.setattr("asnutil.compare.scan.SMALL_TABLE", 1)
    copies(site, 2)
    site.on_target("""UPDATE APP.C1 SET "the note" = 'x' WHERE K = 3;""")
    assert counts(run(site)) == (0, 0, 1)


def test_the_entry_point_for_other_programs(site, slept):
    copies(site, 2)
    subscribe(site, "S2", target={"TARGET_TYPE": 5})
    site.on_target("DELETE FROM APP.C1 WHERE K = 1;")
    connect = site.box.site.connect
    with closing(connect(SOURCE)) as source, closing(connect(TARGET)) as target:
        topology = Topology({SOURCE: source, TARGET: target}.get, Address(TARGET, "ASN"))
        results = compare(
            topology, topology.subscriptions(topology.apply()), connect, site.box.site.clock, Policy(wait=5)
        )
    assert [(result.name, result.agreement) for result in results] == [
        ("S0", "equal"),
        ("S1", "different"),
        ("S2", "not compared"),
    ]
    assert ([each.key for each in results[1].first], slept) == ([(1,)], [5])


@pytest.mark.parametrize(("constant", "rc"), [("'U'", 0), ("'I '", 8), ("CURRENT SERVER", 8)])
def test_a_row_is_deleted_only_if_no_other_subscription_may_have_written_it(site, constant, rc):
    subscribe(site)
    subscribe(site, "OTHER")
    site.on_target(f"""UPDATE ASN.IBMQREP_TRG_COLS SET IS_KEY = 'Y' WHERE MAPPING_TYPE = 'E';
        UPDATE ASN.IBMQREP_TRG_COLS SET SOURCE_COLNAME = {literal(constant)}
          WHERE MAPPING_TYPE = 'E' AND SUBNAME = 'OTHER';
        INSERT INTO APP.T VALUES (7, 'extra', 'I');""")
    run(site, "ASNTREP", "RUNNOW=Y", rc=rc)
    assert {(2, "x", "U"), (9, "z", "D")} < set(site.rows())
    assert ((7, "extra", "I") in site.rows()) == bool(rc)
