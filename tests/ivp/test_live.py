"""The probes of a schema in service."""

import re

import pytest

from asnutil.sandbox.database import SandboxDatabase

CAPTURE, APPLY = "DB=A SCHEMA=ASN", "DB=B SCHEMA=ASN"
SUBS, TARGETS, COLUMNS = (f"UPDATE ASN.IBMQREP_{table} SET" for table in ("SUBS", "TARGETS", "TRG_COLS"))
AUDIT_COLUMN = f"{COLUMNS} TARGET_COLNAME = 'IBMSNAP_LOGMARKER', SOURCE_COLNAME = 'IBMSNAP_LOGMARKER', "
AUDIT_COLUMN += "MAPPING_TYPE = 'C' WHERE TARGET_COLNAME = 'N'"
CCD = [f"{TARGETS} TARGET_TYPE = 2", AUDIT_COLUMN]
# What gives a rule a case that agrees, and the change after which it does not.
RULES = {
    "letters": ([], f"{COLUMNS} MAPPING_TYPE = 'Z'"),
    "state-info": ([f"{TARGETS} STATE_INFO = 'ASN7522E'"], f"{TARGETS} STATE_INFO = 'ASN7522'"),
    "registrations": (
        [
            "CREATE TABLE ASN.IBMSNAP_REGISTER (GLOBAL_RECORD CHAR(1), ARCH_LEVEL CHAR(4))",
            "INSERT INTO ASN.IBMSNAP_REGISTER VALUES ('N', '0801')",
        ],
        "UPDATE ASN.IBMSNAP_REGISTER SET ARCH_LEVEL = '1021'",
    ),
    "logmarker": ([AUDIT_COLUMN], f"{COLUMNS} MAPPING_TYPE = 'R'"),
    "ccd-mapping": (CCD, f"{COLUMNS} MAPPING_TYPE = 'R'"),
    "ccd-key": (CCD, f"{COLUMNS} IS_KEY = 'Y'"),
    "column-numbers": ([], f"{COLUMNS} TARGET_COLNO = TARGET_COLNO + 1"),
    "changed-columns": (
        [f"{TARGETS} CONFLICT_ACTION = 'F'", f"{SUBS} CHANGED_COLS_ONLY = 'N'"],
        f"{SUBS} CHANGED_COLS_ONLY = 'Y'",
    ),
    "before-values": ([f"{TARGETS} CONFLICT_RULE = 'C'", f"{SUBS} BEFORE_VALUES = 'Y'"], f"{SUBS} BEFORE_VALUES = 'N'"),
    "colons": ([f"{SUBS} SEARCH_CONDITION = 'WHERE :A = ''N'''"], f"{SUBS} SEARCH_CONDITION = 'WHERE A = ''SECRET'''"),
    "sqlstates": ([f"{TARGETS} OKSQLSTATES = '23505,02000'"], f"{TARGETS} OKSQLSTATES = '23505;02000'"),
}


def change(sites, *statements):
    for statement in statements:
        sites.sql("A" if statement.startswith(SUBS) else "B", statement)


def test_a_running_schema_is_only_queried_and_none_of_its_data_is_shown(sites, probing):
    sites.subscribe("SEARCH CONDITION \"WHERE :A <> 'SECRET'\"")
    sites.start()
    sites.box.site.clock.wait(1)
    sent = []
    sites.box.site.before_sql = sent.append
    for parm, running, stopped in ((CAPTURE, "capture", "apply"), (APPLY, "apply", "capture")):
        report = probing("live", "monitor", "inferred", parm=parm)
        assert report.status[f"live.{running}-lock"] == report.status["live.definitions"] == "holds"
        assert report.status[f"live.{stopped}-lock"] == "not tried"
        assert not re.search(r"SECRET|APP\.T|'one'", report.text + report.json())
    on_the_schema = [sql for sql in sent if "ASN." in sql]
    assert on_the_schema and all(sql.startswith("SELECT") for sql in on_the_schema)


def test_an_engine_that_holds_no_lock(sites, probing, monkeypatch):
    sites.start()
    sites.box.site.clock.wait(1)
    monkeypatch.setattr(SandboxDatabase, "_check_lock", lambda db, table: None)
    assert probing("live.rows", "live.capture", parm=CAPTURE, rc=8).status["live.capture-lock"] == "fails"
    sites.capture("stop")
    assert probing("live.rows", "live.capture", parm=CAPTURE).status["live.capture-lock"] == "not tried"


def test_a_monitor_interval_in_seconds(sites, probing):
    sites.sql("A", "UPDATE ASN.IBMQREP_CAPPARMS SET MONITOR_INTERVAL = 60000")
    sites.capture()
    for _ in range(20):
        sites.box.site.clock.wait(60)
    assert probing("live.rows", "monitor.interval", parm=CAPTURE).status["monitor.interval"] == "holds"
    sites.capture("stop")
    sites.sql("A", "UPDATE ASN.IBMQREP_CAPPARMS SET MONITOR_INTERVAL = 60")
    assert probing("live.rows", "monitor.interval", parm=CAPTURE, rc=8).status["monitor.interval"] == "fails"


@pytest.mark.parametrize(
    "name, broken",
    [
        ("monitor.heartbeats", "OLDEST_TRANS = '2020-01-01-00.00.00', HEARTBEAT_LATENCY = 5"),
        ("monitor.zone", "OLDEST_TRANS = OLDEST_TRANS + 30 HOURS"),
    ],
)
def test_what_oldest_trans_means(sites, probing, name, broken):
    assert probing("live.rows", name, parm=APPLY).status[name] == "not tried"
    sites.subscribe()
    sites.start()
    for _ in range(4):
        sites.box.site.clock.wait(60)
    assert probing("live.rows", name, parm=APPLY).status[name] == "holds"
    sites.sql("B", f"UPDATE ASN.IBMQREP_APPLYMON SET {broken}")
    assert probing("live.rows", name, parm=APPLY, rc=8).status[name] == "fails"


def test_control_tables_that_differ_from_our_definitions(sites, probing):
    sites.sql("A", "DROP TABLE ASN.IBMQREP_CAPTRACE")
    assert "IBMQREP_CAPTRACE" in probing("live.rows", "live.definitions", parm=CAPTURE, rc=8).text


@pytest.mark.parametrize("rule", RULES)
def test_an_inferred_value_is_held_against_the_sites_rows(sites, probing, rule):
    agreeing, differing = RULES[rule]
    name, parm = f"inferred.{rule}", CAPTURE if rule == "colons" else APPLY
    sites.subscribe()
    change(sites, *agreeing)
    assert probing("live.rows", name, parm=parm).status[name] == "holds"
    change(sites, differing)
    report = probing("live.rows", name, parm=parm, rc=8)
    assert report.status[name] == "fails" and "SECRET" not in report.text


def test_the_states_of_a_new_pair(sites, probing):
    sites.queue_map("B", "A")
    nodes = "SET BIDI NODE 1 SERVER DB A; SET BIDI NODE 2 SERVER DB B;"
    sites.clp(f"{nodes} SET SUBGROUP G; SET TABLES (A.ASN.APP.T, B.ASN.APP.T); CREATE QSUB SUBTYPE B;")
    assert set(probing("live.rows", "inferred.pair", "inferred.before", parm=CAPTURE).status.values()) == {"holds"}
    sites.sql("B", f"{SUBS} STATE = 'N'")
    assert probing("live.rows", "inferred.pair", parm=CAPTURE, rc=8).status["inferred.pair-states"] == "fails"
