from contextlib import closing
from pathlib import Path

import pytest

from tests.support.runners import run_ignoring_errors

pytestmark = pytest.mark.slow
RUNNING, SWITCHED = "AA AA II II", "II II AA AA"
both_platforms = pytest.mark.parametrize("pair", ["zos", "luw"], indirect=True)


@both_platforms
def test_it_switches_and_switches_back(pair):
    report = pair.switch("TABLES=APP.* RUNNOW=Y")
    checks = {check["name"]: check["shown"] for check in report.result["checks"]}
    assert checks == dict.fromkeys(
        ["definitions", "arrived", "equal", "counters", "quiet", "way back", "stopped"], True
    )
    assert report.result["counters"] == [{"name": "APP.ORDERS.ID", "restart": 21}, {"name": "APP.SEQ", "restart": 21}]
    assert pair.all_states() == SWITCHED
    pair.write("B")
    for db in "AB":
        pair.run("ASNQSTAT", f"DB={db}", rc=0)

    pair.switch(db="A")
    assert pair.all_states() == RUNNING
    assert pair.control("A", "SUBS", "HAS_LOADPHASE") + pair.control("B", "TARGETS", "HAS_LOADPHASE") == ["N"] * 4
    pair.write("A")
    assert pair.are_equal()
    assert len(pair.rows("B")) == 5


def before(pair, words, action, times=1):
    """Do something just before the job's nth statement that has these words."""
    seen = []

    def watch(sql):
        seen.extend([sql] * (words in sql))
        if len(seen) == times:
            pair.box.site.before_sql = None
            action()

    pair.box.site.before_sql = watch


def kill():
    raise KeyboardInterrupt


def failed_check(report):
    assert not report.result["switched"]
    return [check["name"] for check in report.result["checks"] if not check["shown"]]


def test_without_runnow_it_only_writes_scripts_that_a_careless_runner_can_run(pair):
    report = pair.switch("RUNNOW=N", rc=4)
    assert "ASNU482W" in report.ids and not report.changed and not report.result["switched"]

    def run(db, name, fails=lambda sql: False):
        with closing(pair.box.site.connect(db)) as connection:
            run_ignoring_errors(connection, Path(name).read_text(), fails)
        pair.box.site.settle()
        return pair.all_states()

    new, old = "B.ASN.ASNQCUT.QAPP", "A.ASN.ASNQCUT.QCAP"
    assert run("B", f"{old}.SQL") == run("A", f"{old}.BAK") == RUNNING
    assert run("B", f"{new}.SQL", lambda sql: sql.startswith("ALTER SEQUENCE")) == RUNNING
    assert run("B", f"{new}.SQL") == "AA AA AA AA"
    assert run("A", f"{old}.SQL") == SWITCHED
    assert run("A", f"{old}.BAK") == SWITCHED  # the way back has to stop first
    assert run("B", f"{new}.BAK") == "II II II II"
    assert run("A", f"{old}.BAK") == RUNNING


def test_the_old_sites_script_stops_nothing_once_the_source_has_written(pair):
    pair.switch("RUNNOW=N", rc=4)
    pair.write("A")
    pair.command("sandbox wait 30")
    with closing(pair.box.site.connect("A")) as source:
        assert run_ignoring_errors(source, Path("A.ASN.ASNQCUT.QCAP.SQL").read_text())
    pair.box.site.settle()
    assert pair.all_states() == RUNNING


@pytest.mark.parametrize(
    "db, sql, check, message",
    [
        ("A", "CREATE TABLE APP.FORGOTTEN (N INTEGER)", "definitions", "ASNU926E"),
        ("A", "ALTER TABLE APP.T ADD COLUMN EXTRA INTEGER", "definitions", "ASNU484E"),
        ("A", "ALTER TABLE APP.ORDERS ALTER COLUMN ID SET GENERATED ALWAYS", "definitions", "ASNU913E"),
        ("B", "DELETE FROM APP.T WHERE ID = 2", "equal", "ASNU490E"),
        ("B", "DROP SEQUENCE APP.SEQ", "counters", "ASNU494E"),
        ("B", "ALTER SEQUENCE APP.SEQ MAXVALUE 20", "counters", "ASNU495E"),
    ],
)
def test_a_fault_is_refused_before_anything_changes(pair, db, sql, check, message):
    pair.sql(db, sql)
    report = pair.switch("TABLES=APP.* RUNNOW=Y", rc=8)
    assert failed_check(report) == [check] and message in report.ids and not report.changed


def test_what_is_left_behind_on_purpose_is_no_fault(pair):
    pair.sql("A", "CREATE TABLE APP.OLD (N INTEGER)", "CREATE VIEW APP.V AS SELECT ID FROM APP.T")
    pair.sql("A", "CREATE SEQUENCE APP.UNUSED", "ALTER TABLE APP.T ADD COLUMN EXTRA INTEGER")
    assert "ASNU486E" in pair.switch("TABLES=AP.* RUNNOW=Y", rc=8).ids
    pair.switch("TABLES=APP.* IGNORE=APP.OLD,APP.UNUSED,APP.T.EXTRA RUNNOW=Y")


@pytest.mark.parametrize(
    "command, check", [("sandbox queue AB hold", "arrived"), ("asnqccmd capture_server=B stop", "definitions")]
)
def test_a_channel_or_an_engine_that_is_down_stops_nothing(pair, command, check):
    pair.command(command)
    pair.command("sandbox wait 60")
    report = pair.switch("WAIT=60 RUNNOW=Y", rc=8)
    assert failed_check(report) == [check]
    assert pair.all_states() == RUNNING


def test_the_way_there_is_not_stopped_until_the_way_back_flows(pair):
    before(pair, "IN EXCLUSIVE MODE", lambda: pair.capture("stop", "B"))
    report = pair.switch("WAIT=60 RUNNOW=Y", rc=8)
    assert failed_check(report) == ["way back"] and report.changed == ["B"]
    assert pair.all_states() == RUNNING


@pytest.mark.parametrize("sql", ["UPDATE APP.T SET N = 9", "SELECT NEXT VALUE FOR APP.SEQ FROM SYSIBM.SYSDUMMY1"])
def test_work_at_the_source_after_the_comparison_is_seen(pair, sql):
    pair.sql("A", "ALTER SEQUENCE APP.SEQ NO CACHE")
    before(pair, "SELECT MAX(ID)", lambda: pair.sql("A", sql))
    report = pair.switch(rc=8)
    assert failed_check(report) == ["quiet"] and "ASNU492E" in report.ids and not report.changed


def test_a_change_just_before_the_stop_is_seen_and_is_not_lost(pair):
    before(pair, "IN SHARE MODE", lambda: pair.sql("A", "INSERT INTO APP.ORDERS VALUES (500, 0)"))
    assert failed_check(pair.switch(rc=8)) == ["stopped"]
    assert pair.switch().result["counters"] == [{"name": "APP.ORDERS.ID", "restart": 501}]
    assert pair.are_equal()


def test_a_change_after_the_stop_fails_the_next_run(pair):
    pair.switch()
    pair.write("A")
    assert failed_check(pair.switch(rc=8)) == ["equal"]
    assert "ASNU489E" in pair.switch("COMPARE=N RUNNOW=Y", rc=8).ids


@pytest.mark.parametrize(
    "pair, words, times, states",
    [
        ("zos", "COMMIT", 1, RUNNING),
        ("luw", "IN SHARE MODE", 1, "AA AA AA AA"),
        ("zos", "COMMIT", 2, "AA AA AA AA"),
        ("luw", "SUM(BIGINT(ROWS_PUBLISHED))", 0, SWITCHED),
    ],
    indirect=["pair"],
)
def test_after_a_kill_the_same_job_does_what_is_left(pair, words, times, states):
    if times:
        before(pair, words, kill, times)
    else:  # the first look after the old site's plan
        before(pair, "IN SHARE MODE", lambda: before(pair, words, kill))
    assert not pair.switch(rc=12).result["switched"]
    pair.box.site.settle()
    assert pair.all_states() == states
    pair.switch()
    assert pair.all_states() == SWITCHED
    pair.write("B")
    assert pair.are_equal()


@both_platforms
def test_a_rerun_under_the_applications_changes_nothing(pair):
    pair.switch()
    pair.write("B")
    assert not pair.switch().changed


@pytest.mark.parametrize("pair", ["luw"], indirect=True)
def test_subscriptions_that_were_stopped_by_hand_still_get_their_counters(pair):
    pair.sql("B", "ALTER SEQUENCE APP.SEQ RESTART WITH 500", "SELECT NEXT VALUE FOR APP.SEQ FROM SYSIBM.SYSDUMMY1")
    pair.sql("B", "ALTER SEQUENCE APP.SEQ RESTART WITH 1")  # the catalog still shows it ahead
    pair.run("ASNQSIG", "CAPSTOP DB=A SUBNAME=* RUNNOW=Y", rc=0)
    pair.switch()
    pair.write("B")
    assert pair.are_equal()


def test_equality_supersedes_old_exceptions_and_nothing_else_does(pair):
    pair.sql("B", "DELETE FROM APP.T WHERE ID = 2")
    pair.sql("A", "UPDATE APP.T SET N = 1, A = 'later' WHERE ID = 2")
    pair.sql("B", "INSERT INTO APP.T VALUES (2, 'later', 1)")
    assert failed_check(pair.switch("COMPARE=N RUNNOW=Y", rc=8)) == ["arrived"]
    assert "ASNU491I" in pair.switch().ids


def test_no_comparison_or_no_way_back_gives_4(pair):
    pair.clp("DROP QSUB USING REPLQMAP BA (SUBNAME BA_T);", "B", "A")
    report = pair.switch("COMPARE=N RUNNOW=Y", rc=4)
    assert report.result["switched"] and {"ASNU487W", "ASNU488W"} <= set(report.ids)
    assert pair.all_states() == "II II A A"


def test_the_wrong_site_or_an_unknown_source_is_refused(pair):
    assert failed_check(pair.switch(db="A", words="WAIT=1 RUNNOW=Y", rc=8)) == ["arrived"]
    assert "ASNU483E" in pair.switch("PEERS=B RUNNOW=Y", rc=8).ids
    assert pair.all_states() == RUNNING


def test_a_cycle_that_has_been_round_goes_on_where_the_source_would(pair):
    for db in "AB":
        pair.sql(db, "CREATE SEQUENCE APP.TICKET MAXVALUE 5 CYCLE NO CACHE")
        pair.sql(db, "ALTER TABLE APP.ORDERS ALTER COLUMN ID SET MAXVALUE 20 SET CYCLE")
    draw = "SELECT NEXT VALUE FOR APP.TICKET FROM SYSIBM.SYSDUMMY1"
    pair.sql("A", *[draw] * 7)
    pair.sql("B", *[draw] * 5)
    assert "ASNU496W" in pair.switch(rc=4).ids
    assert pair.sql("B", draw) == pair.sql("A", draw) == [(3,)]


def test_a_table_that_is_only_published_is_not_replicated(pair):
    pair.sql("A", "CREATE TABLE APP.NEWS (ID INTEGER NOT NULL PRIMARY KEY)")
    queue_map = 'CREATE PUBQMAP P USING SENDQ "P" MESSAGE FORMAT DELIMITED HEARTBEAT INTERVAL 0;'
    pair.clp(f"{queue_map} CREATE PUB USING PUBQMAP P (APP.NEWS);")
    assert "ASNU485E" in pair.switch("TABLES=APP.* RUNNOW=Y", rc=8).ids


def test_a_two_way_subscription_is_refused(pair):
    pair.sql("A", "UPDATE ASN.IBMQREP_SUBS SET SUBTYPE = 'B'")
    assert "two-way" in pair.switch(rc=8).text


def test_an_identity_column_has_to_be_one_at_the_target_too(pair):
    pair.sql("B", "DROP TABLE APP.ORDERS")
    pair.sql("B", "CREATE TABLE APP.ORDERS (ID INTEGER NOT NULL PRIMARY KEY, N INTEGER) DATA CAPTURE CHANGES")
    pair.sql("B", "UPDATE ASN.IBMQREP_TARGETS SET STATE_TIME = CURRENT TIMESTAMP")  # as if it had started on this table
    assert "ASNU494E" in pair.switch("COMPARE=N RUNNOW=Y", rc=8).ids
    assert "ASNU494E" not in pair.switch("COMPARE=N IGNORE=APP.ORDERS.ID", rc=4).ids


def _with_long_intervals(pair):
    pair.run("ASNQPARM", "QCAP DB=A SET=MONITOR_INTERVAL:60000 RUNNOW=Y", rc=0)
    pair.capture("chgparms monitor_interval=60000")
    pair.command("sandbox wait 61")


def test_an_idle_interval_saves_the_wait_for_another_before_the_plans(pair):
    _with_long_intervals(pair)
    seconds = {check["name"]: check["seconds"] for check in pair.switch().result["checks"]}
    assert seconds["quiet"] < 30 < seconds["stopped"]  # of the sandbox's clock


def test_a_write_after_the_idle_interval_is_noticed_at_the_stop_and_not_lost(pair):
    _with_long_intervals(pair)

    def write(sql):
        if sql.startswith("ALTER"):
            pair.box.site.before_sql = None
            pair.sql("A", "UPDATE APP.T SET N = 7")

    pair.box.site.before_sql = write
    assert not pair.switch(rc=8).result["switched"]
    pair.switch()
    assert pair.are_equal()


def test_without_tables_a_table_that_stays_behind_is_named(pair):
    pair.sql("A", "CREATE TABLE APP.FORGOTTEN (N INTEGER)")
    assert "ASNU457I" not in pair.switch("IGNORE=APP.FORGOTTEN", rc=4).ids
    assert "APP.FORGOTTEN" in pair.switch().text


@pytest.mark.parametrize(
    ("db", "setting"), [("A", "SEARCH_CONDITION = 'WHERE :N = 1'"), ("B", "SUPPRESS_DELETES = 'Y'")]
)
def test_a_filter_in_either_direction_rules_out_code_0(pair, db, setting):
    pair.sql(db, f"UPDATE ASN.IBMQREP_SUBS SET {setting}")
    report = pair.switch(rc=4)
    assert report.result["switched"] and "ASNU456W" in report.ids


def test_with_no_way_back_neither_a_start_nor_the_undo_reloads_the_live_site(pair):
    pair.clp("DROP QSUB USING REPLQMAP BA ALL;", "B", "A")
    assert "ASNU487W" in pair.switch(rc=4).ids
    pair.write("B")
    live = pair.rows("B")
    assert "ALLOW=GAP" in pair.run("ASNQSIG", "CAPSTART DB=A SUBNAME=AB_T RUNNOW=Y", rc=8).text
    pair.run("ASNSQL", "DB=A", Path("A.ASN.ASNQCUT.QCAP.BAK").read_text(), rc=0)
    assert pair.rows("B") == live
