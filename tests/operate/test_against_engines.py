"""Each verdict beside the rows, with the sandbox's engines running."""

import pytest

pytestmark = pytest.mark.slow
TO_SHOW = 180  # seconds: two monitor intervals and a heartbeat


@pytest.fixture
def site(sites):
    for db in "AB":
        sites.sql(db, f"UPDATE ASN.IBMQREP_CAPPARMS SET QMGR = 'QM{db}'")
    sites.subscribe()
    sites.start()
    wait(sites, 60)  # for the first monitor rows that show an arrival
    return sites


def wait(site, seconds, step=60):
    for _ in range(seconds // step):
        site.box.site.clock.wait(step)


def codes(site, source="A", target="B"):
    health = site.run("ASNQSTAT", f"HEALTH DB={source}")
    ready = site.run("ASNQCUT", f"READY DB={target}")
    print(health.text, ready.text)  # shown if a test fails
    return health.rc, ready.rc


def restart(site):
    [point] = site.run("ASNQCUT", "RESTART DB=A DIRECTION=OUT", rc=0).result["restart"]
    site.capture("stop")
    site.capture(f"lsn={point['lsn']} maxcmtseq={point['maxcmtseq']}")


def test_a_quiet_site_is_healthy_at_any_moment(site):
    for _ in range(4):
        assert codes(site) == (0, 0)
        site.box.site.clock.wait(29)
    site.sql("A", "INSERT INTO APP.T VALUES (3, 'three', 3)")
    assert "is applied" in site.run("ASNQCUT", "READY DB=B AFTER=NOW WAIT=300", rc=0).text


def test_a_channel_that_is_down(site):
    site.command("sandbox queue AB hold")
    site.sql("A", "INSERT INTO APP.T VALUES (3, 'three', 3)")
    wait(site, TO_SHOW, step=TO_SHOW)  # which leaves one fresh monitor row
    assert codes(site) == (8, 8)
    site.apply("stop")
    site.apply()
    assert codes(site) == (8, 8)
    site.command("sandbox queue AB release")
    wait(site, 120)  # one interval shows the latency of the backlog
    assert codes(site) == (0, 0)


@pytest.mark.parametrize("earlier_change", [False, True])
def test_a_restart_makes_up_for_lost_messages(site, earlier_change):
    if earlier_change:
        site.sql("A", "UPDATE APP.T SET N = 9")
    wait(site, 120)
    site.command("sandbox queue AB hold")
    site.sql("A", "INSERT INTO APP.T VALUES (3, 'three', 3)")
    site.command("sandbox queue AB lose")
    site.command("sandbox queue AB release")
    wait(site, TO_SHOW)
    assert "asnqcut RESTART DB=A" in site.run("ASNQSTAT", "HEALTH DB=A", rc=8).text
    restart(site)
    assert site.rows("B") == site.rows("A")


def test_a_change_that_was_skipped_and_one_that_was_tried_again(site):
    site.sql(
        "B",
        "CREATE TABLE APP.P (N INTEGER NOT NULL PRIMARY KEY)",
        "INSERT INTO APP.P VALUES (1), (2)",
        "ALTER TABLE APP.T ADD CONSTRAINT FK FOREIGN KEY (N) REFERENCES APP.P",
    )
    site.sql("A", "INSERT INTO APP.T VALUES (3, 'three', 3)")
    assert codes(site) == (8, 8)
    site.sql("B", "INSERT INTO APP.P VALUES (3), (7)")
    site.apply("startq=AB")
    wait(site, 120)
    assert site.rows("B") == site.rows("A")
    assert max(codes(site)) == 4
    site.sql("B", "DELETE FROM APP.T WHERE ID = 1")
    site.sql("A", "UPDATE APP.T SET N = 7 WHERE ID = 1")
    assert site.rows("B") != site.rows("A")
    assert codes(site) == (8, 8)


def test_a_site_that_switches(site):
    site.queue_map("B", "A")
    back = "SUBNAME BACK APP.T OPTIONS HAS LOAD PHASE N START AUTOMATICALLY NO EXIST TARGET NAME APP.T"
    site.clp(f"CREATE QSUB USING REPLQMAP BA ({back});", "B", "A")
    assert codes(site) == (0, 0)
    site.signal("CAPSTOP")
    site.capture(db="B")
    site.apply(db="A")
    site.signal("CAPSTART", "BACK", "B")
    wait(site, 60)
    assert codes(site, "B", "A") == (0, 0)
    site.capture("stop")
    site.apply("stop")
    wait(site, TO_SHOW)
    assert codes(site, "B", "A") == (0, 0)
    assert site.run("ASNQCUT", "READY DB=B").rc == 8


def test_a_conflict_that_is_not_reported(site):
    site.apply("stop")
    site.sql("B", "UPDATE ASN.IBMQREP_APPLYPARMS SET REPORT_EXCEPTIONS = 'N'", "DELETE FROM APP.T WHERE ID = 1")
    site.apply()
    wait(site, 60)
    assert codes(site) == (0, 0)
    site.sql("A", "UPDATE APP.T SET N = 7 WHERE ID = 1")
    wait(site, 60)
    assert codes(site) == (8, 8)


def test_a_restored_target_waits_until_its_changes_are_sent_again(site):
    file = site.box.path / "subsystems/B.sqlite"
    backup = file.read_bytes()
    site.sql("A", "INSERT INTO APP.T VALUES (3, 'three', 3)")
    site.apply("stop")
    file.write_bytes(backup)
    site.apply()
    wait(site, TO_SHOW)
    assert codes(site) == (8, 8)
    restart(site)
    assert site.rows("B") == site.rows("A")


@pytest.mark.parametrize("change", ["ADD COLUMN MORE INTEGER", "ALTER COLUMN A SET DATA TYPE VARCHAR(9)"])
def test_a_restart_names_what_it_will_not_mend_at_any_target(site, change):
    site.queue_map("A", "C")
    site.clp(
        "CREATE QSUB USING REPLQMAP AC (SUBNAME OTHER APP.T EXIST TARGET NAME APP.T); START QSUB SUBNAME OTHER;",
        "A",
        "C",
    )
    site.apply(db="C")
    wait(site, 120)
    site.sql("C", "ALTER TABLE APP.T ADD COLUMN MORE INTEGER")
    site.sql("A", f"ALTER TABLE APP.T {change}")
    if "VARCHAR" in change:  # the error stops the only subscription of its queue
        site.sql("B", f"ALTER TABLE APP.T {change}")
        site.sql("C", "UPDATE ASN.IBMQREP_TARGETS SET ERROR_ACTION = 'D'")
        site.apply("reinitq=AC", db="C")
        site.sql("A", "UPDATE APP.T SET A = '123456789'")
        assert site.control("A", "SUBS", "STATE", "WHERE SUBNAME = 'OTHER'") == ["I"]
    findings = site.run("ASNQCUT", "RESTART DB=A RECVQ=AB", rc=4).result["findings"]
    assert any("OTHER" in each["cause"] for each in findings)


@pytest.mark.parametrize("backlog", ["none", "sent after Q Apply stopped", "in the channel"])
def test_q_apply_does_not_fall_back_over_messages_that_only_q_capture_saw(site, backlog):
    if backlog == "in the channel":
        site.command("sandbox queue AB hold")
    elif backlog != "none":
        site.apply("stop")
    site.sql("A", "INSERT INTO APP.T VALUES (3, 'three', 3)")
    wait(site, 60)
    site.capture("stop")
    if backlog != "sent after Q Apply stopped":
        site.apply("stop")
    wait(site, TO_SHOW)
    site.run("ASNQFALL", "QCAP DB=A RUNNOW=Y", rc=(0, 4))
    report = site.run("ASNQFALL", "QAPP DB=B RUNNOW=Y", rc=0 if backlog == "none" else 8)
    assert ("ALLOW=BACKLOG" in report.text) == (backlog != "none")


def test_q_apply_falls_back_beside_a_q_capture_that_has_long_sent_the_older_format(site):
    site.capture("stop")
    wait(site, TO_SHOW)
    site.run("ASNQFALL", "QCAP DB=A RUNNOW=Y", rc=0)
    site.capture()
    wait(site, 60)
    site.apply("stop")
    site.sql("A", "INSERT INTO APP.T VALUES (3, 'three', 3)")
    wait(site, TO_SHOW)
    site.run("ASNQFALL", "QAPP DB=B RUNNOW=Y", rc=0)
    site.apply()
    assert site.rows("B") == site.rows("A")


def test_a_gap_counts_as_soon_as_q_apply_reports_it(site):
    site.command("sandbox queue AB hold")
    site.sql("A", "INSERT INTO APP.T VALUES (3, 'three', 3)")
    site.command("sandbox queue AB lose")
    site.command("sandbox queue AB release")
    site.sql("A", "UPDATE APP.T SET N = 9")
    assert codes(site) == (8, 8)
    wait(site, 60)
    assert "ASNU935E" in site.run("ASNQSTAT", "HEALTH DB=A", rc=8).text
    restart(site)
    wait(site, 60)
    assert codes(site) == (4, 0)  # the trace still holds the error


def test_an_idle_queue_with_no_heartbeat_is_neither_behind_nor_stalled(site):
    site.sql("A", "UPDATE ASN.IBMQREP_SENDQUEUES SET HEARTBEAT_INTERVAL = 0")
    site.capture("reinit")
    site.sql("A", "UPDATE APP.T SET N = 9")
    wait(site, 4000, step=4000)
    site.run("ASNQSTAT", "HEALTH DB=A", rc=0)
    wait(site, 120)
    findings = site.run("ASNQSTAT", "HEALTH DB=A", rc=4).result["findings"]
    assert [each["id"] for each in findings if each["rc"]] == ["ASNU905W"]
    assert "HEARTBEAT INTERVAL" in site.run("ASNQCUT", "READY DB=B", rc=8).text
    site.command("sandbox queue AB hold")
    site.sql("A", "UPDATE APP.T SET N = 8")
    wait(site, TO_SHOW)
    assert codes(site) == (8, 8)


@pytest.mark.parametrize(("ignored", "rc"), [("SANDBOX", 4), ("PURGER", 0)])
def test_ready_names_transactions_that_q_capture_left_out(site, ignored, rc):
    site.sql("A", f"INSERT INTO ASN.IBMQREP_IGNTRAN (AUTHID, IGNTRANTRC) VALUES ('{ignored}', 'Y')")
    site.capture("reinit")
    site.sql("A", "UPDATE APP.T SET N = 9")
    assert ("ASNU936W" in site.run("ASNQCUT", "READY DB=B", rc=rc).text) == bool(rc)


@pytest.mark.parametrize(("load", "rc"), [("N", 4), ("I", 0)])
def test_ready_names_a_subscription_that_was_started_again_with_no_load(site, load, rc):
    site.signal("CAPSTOP")
    site.sql("A", f"UPDATE ASN.IBMQREP_SUBS SET HAS_LOADPHASE = '{load}'", "UPDATE APP.T SET N = 9")
    site.sql("B", f"UPDATE ASN.IBMQREP_TARGETS SET HAS_LOADPHASE = '{load}'")
    site.signal("CAPSTART")
    assert (site.rows("B") != site.rows("A")) == bool(rc)
    assert ("ASNU937W" in site.run("ASNQCUT", "READY DB=B", rc=rc).text) == bool(rc)


@pytest.mark.parametrize("db", "AB")
def test_a_table_that_was_made_again_counts_until_the_remedy_is_typed(site, db):
    site.sql(db, "RENAME TABLE APP.T TO OLD", "CREATE TABLE APP.T LIKE APP.OLD", "DROP TABLE APP.OLD", "COMMIT")
    site.sql(db, "CREATE UNIQUE INDEX APP.X ON APP.T (ID)", "ALTER TABLE APP.T DATA CAPTURE CHANGES")
    assert codes(site) == (8, 8)
    [replaced] = [each for each in site.run("ASNQDRFT", "DB=A", rc=8).result["findings"] if each["rc"]]
    for line in replaced["remedy"].splitlines():
        site.run("ASNQSIG", line.partition("asnqsig ")[2], rc=0)
    assert site.rows("B") == site.rows("A")
    assert codes(site) == (0, 0)


@pytest.mark.parametrize("switched", [False, True])
def test_a_repair_is_refused_while_a_stop_waits_for_q_capture(site, switched):
    if switched:
        site.capture("stop")  # its last monitor row is still fresh
        site.signal("CAPSTOP")
    site.sql("B", "UPDATE APP.T SET N = 9")
    site.run("ASNTREP", "DB=A LIVE=N RUNNOW=Y", rc=8 if switched else 0)
    assert (site.rows("B") != site.rows("A")) == switched


def test_ready_leaves_out_a_queue_whose_tables_are_all_ignored(site):
    site.sql("A", "CREATE TABLE APP.U (ID INTEGER NOT NULL PRIMARY KEY)")
    site.clp(
        'CREATE REPLQMAP M2 USING ADMINQ "AQ" RECVQ "Q2" SENDQ "Q2";'
        "CREATE QSUB USING REPLQMAP M2 (SUBNAME U APP.U TARGET NAME APP.U);"
    )
    for ignored, rc in [("APP.U", 0), ("APP.T", 8), ("APP.*", 8)]:
        site.run("ASNQCUT", f"READY DB=B IGNORE={ignored}", rc=rc)
