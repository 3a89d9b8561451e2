"""Start-up, levels, queues, restarts, and the evidence of them."""

import re
import shutil
from pathlib import Path

import pytest

from asnutil.sandbox.engines.store import EngineId
from asnutil.sandbox.engines.turns import Engines
from asnutil.site import Site
from tests.support.replication import Sites

NEWEST = "ORDER BY MONITOR_TIME DESC FETCH FIRST 1 ROW ONLY"


def insert(sites, n):
    sites.sql("A", f"INSERT INTO APP.T VALUES ({n}, 'row', {n})")


@pytest.mark.slow
@pytest.mark.parametrize("sites", ["zos 1021"], indirect=True)
def test_slides_14_and_15_with_rows_flowing(sites):
    """B is the slides' T1, and C their T2, which has two queues."""
    sites.subscribe()
    for name in ("AC2", "AC3"):
        sites.queue_map("A", "C", name)
        sites.clp(f"CREATE QSUB USING REPLQMAP {name} (SUBNAME {name} APP.T TARGET NAME APP.{name});", "A", "C")
    sites.start()
    sites.apply(db="C")
    numbers = iter(range(10, 99))

    def upgrade(engine, side, db, level):
        engine("stop", db=db)
        insert(sites, next(numbers))
        wanted = f"CONTROL_TABLE_LEVEL={level} ACTIVATE={level} POSSIBLE_LEVEL={level}"
        sites.run("ASNCATM", f"UPGRADE {side} DB={db} {wanted} RUNNOW=Y", rc=(0, 4))
        engine(db=db)

    def flowing():
        insert(sites, next(numbers))
        assert sites.rows("A") == sites.rows("B") == sites.rows("C", "APP.AC2") == sites.rows("C", "APP.AC3")
        return sites.control("A", "SENDQUEUES", "APPLY_LEVEL", "ORDER BY SENDQ")

    upgrade(sites.capture, "QCAP", "A", "1140.103")
    assert flowing() == ["1021"] * 3
    upgrade(sites.apply, "QAPP", "C", "1140.100")
    assert flowing() == ["1021"] * 3  # Q Apply waits until it has heard from a Q Capture at 1140
    sites.capture("startq=all")
    assert flowing() == ["1021", "1140.100", "1140.100"]
    assert sites.control("C", "RECVQUEUES", "CAPTURE_LEVEL") == ["1140.103"] * 2
    upgrade(sites.apply, "QAPP", "B", "1140.103")
    sites.capture("startq=AB")
    assert flowing() == ["1140.103", "1140.100", "1140.100"]
    assert sites.control("B", "RECVQUEUES", "CAPTURE_LEVEL") == ["1140.103"]
    assert sites.control("A", "CAPPARMS", "COMPATIBILITY, POSSIBLE_LEVEL") == [("1021", "1140.103")]
    upgrade(sites.apply, "QAPP", "C", "1140.103")
    assert flowing() == ["1140.103"] * 3


def test_a_message_above_q_applys_level_takes_the_error_action(sites):
    sites.subscribe()
    sites.start()
    sites.apply("stop")
    insert(sites, 3)
    sites.sql("B", "UPDATE ASN.IBMQREP_APPLYPARMS SET CURRENT_LEVEL = '1140.100'")
    sites.apply()
    assert (sites.control("B", "RECVQUEUES", "STATE, STATE_INFO"), len(sites.rows("B"))) == ([("I", "ASNU269E")], 2)
    sites.apply("stop")
    sites.apply("activate=1140.103")
    assert sites.rows("B") == sites.rows("A")


@pytest.mark.parametrize(
    ("words", "problem"),
    [
        ("possible_level=1021", "ARCH_LEVEL is 1140"),
        ("possible_level=1140.100", "tables <= possible"),
        ("activate=1140.105", "ASN0734E"),
        ("startmode=warmns", "restart message"),
        ("lsn=2999-01-01-00.00.00 maxcmtseq=0", "beyond the end of the log"),
        ("lsn=0001", "together"),
        ("lsn=2023-11-03-10.12.01.000001MAXCMTSEQ=0", "LSN"),
        ("capture_schema=NONE", "-204"),
        ("autostop=y", "AUTOSTOP"),
    ],
)
def test_a_start_that_is_refused_changes_nothing(sites, words, problem):
    assert problem in sites.capture(words, rc=12)
    sites.capture("status", rc=8)
    assert not sites.control("A", "CAPTRACE", "OPERATION")


def test_a_started_engine_holds_its_lock(sites):
    sites.capture()
    assert "running already" in sites.capture(rc=12)
    for statement in ("LOCK TABLE ASN.IBMQREP_CAPENQ IN SHARE MODE", "SELECT * FROM ASN.IBMQREP_CAPENQ"):
        assert "-913" in sites.run("ASNSQL", "DB=A", statement + ";", rc=12).text
    sites.run("ASNSQL", "DB=A", "SELECT * FROM ASN.IBMQREP_CAPENQ WITH UR; SELECT * FROM ASN.IBMQREP_APPLYENQ;", rc=0)
    sites.capture("stop")
    sites.run("ASNSQL", "DB=A", "SELECT * FROM ASN.IBMQREP_CAPENQ;", rc=0)


def test_a_week_passes_at_once_and_leaves_one_monitor_row(sites):
    sites.subscribe()
    sites.start()
    insert(sites, 3)
    sites.command("sandbox wait 600000")
    [(now,)] = sites.sql("B", "SELECT CURRENT TIMESTAMP - 10 SECONDS FROM SYSIBM.SYSDUMMY1")
    first, last = sites.control("B", "APPLYMON", "MONITOR_TIME, OLDEST_TRANS, ROWS_APPLIED", "ORDER BY 1")
    assert first[0][:10] < now[:10] and now < last[1] <= last[0] and last[2] == 1
    sites.capture("chgparms monitor_interval=1000")
    sites.command("sandbox wait 2")
    assert len(sites.control("A", "CAPMON", "MONITOR_TIME")) == 3


@pytest.mark.parametrize(
    ("stop", "start", "depths"),
    [
        ("sandbox queue AB hold", "sandbox queue AB release", ["down", "2", "0"]),
        ("asnqacmd apply_server=B stopq=AB", "asnqacmd apply_server=B startq=AB", ["up", "0", "2"]),
        ("asnqccmd capture_server=A stopq=AB", "asnqccmd capture_server=A startq=AB", ["up", "0", "0"]),
        ("asnqccmd capture_server=A stop", "asnqcap capture_server=A", ["up", "0", "0"]),
    ],
)
def test_a_pause_loses_nothing(sites, stop, start, depths):
    sites.subscribe()
    sites.start()
    sites.command(stop)
    insert(sites, 3)
    sites.command("sandbox wait 100")
    assert len(sites.rows("B")) == 2 and sites.command("sandbox queue").split()[-3:] == depths
    sites.command(start)
    assert sites.rows("B") == sites.rows("A")


def test_after_lost_messages_q_apply_waits_until_they_are_sent_again(sites):
    sites.subscribe()
    sites.start()
    insert(sites, 3)
    sites.command("sandbox wait 100")
    sites.command("sandbox queue AB hold")
    insert(sites, 4)
    assert "1 message " in sites.command("sandbox queue AB lose")
    sites.command("sandbox queue AB release")
    insert(sites, 5)
    sites.command("sandbox wait 100")
    assert len(sites.rows("B")) == 3 and sites.control("B", "APPLYMON", "QDEPTH", NEWEST) == [2]
    assert "ASN7551E" in sites.control("B", "APPLYTRACE", "DESCRIPTION", "WHERE OPERATION = 'ERROR'")[0]
    point = sites.run("ASNQCUT", "RESTART DB=B", rc=(0, 4)).text
    sites.capture("stop")
    sites.capture(re.search(r"(?i)lsn=\S+\s+maxcmtseq=[0-9A-F:]+", point)[0])
    assert sites.rows("B") == sites.rows("A") and not sites.control("B", "EXCEPTIONS", "REASON")


def test_a_clock_that_is_set_back_loses_no_change(sites):
    sites.subscribe()
    sites.command("sandbox wait 3600")
    sites.start()
    (sites.box.path / "clock").unlink()
    insert(sites, 3)
    assert sites.rows("B") == sites.rows("A")


def test_a_job_killed_between_the_two_commits_applies_nothing_twice(sites):
    sites.subscribe()
    sites.start()
    sites.box.site.clock.turns = False
    insert(sites, 3)
    store = sites.box.path / "engines.sqlite"
    with Engines(sites.box.site.sandbox) as engines:
        engines.turn(EngineId("QCAP", "A", "ASN"))
    shutil.copy(store, "before")
    with Engines(sites.box.site.sandbox) as engines:
        engines.settle()
    shutil.copy("before", store)
    with Engines(sites.box.site.sandbox) as engines:
        engines.settle()
    assert sites.rows("B") == sites.rows("A") and not sites.control("B", "EXCEPTIONS", "REASON")


@pytest.mark.slow
def test_background_004_from_its_scripts_to_an_equal_target(box):
    sites = Sites(box)
    table = "CREATE TABLE RDSDB.ORDERS (ID INTEGER NOT NULL PRIMARY KEY, CODE INTEGER NOT NULL UNIQUE)"
    for db in ("BENCHS", "BENCHT"):
        box.subsystem(db, "luw")
        sites.sql(db, table)
    sites.sql("BENCHS", "INSERT INTO RDSDB.ORDERS VALUES (1, 1), (2, 2), (3, 3)")
    sites.clp(
        """SET APPLY SCHEMA QASN; SET CAPTURE SCHEMA SOURCE QASN;
        SET QMANAGER "QMRDS" FOR CAPTURE SCHEMA; SET QMANAGER "QMRDS" FOR APPLY SCHEMA;
        CREATE CONTROL TABLES FOR CAPTURE SERVER USING RESTARTQ "QASN.RESTARTQ" ADMINQ "QASN.ADMINQ";
        CREATE CONTROL TABLES FOR APPLY SERVER;
        CREATE REPLQMAP S_TO_T USING ADMINQ "QASN.ADMINQ" RECVQ "QASN.DATAQ1" SENDQ "QASN.DATAQ1" NUM APPLY AGENTS 4;
        CREATE QSUB USING REPLQMAP S_TO_T (SRC OWNER LIKE "RDSDB" SRC NAME LIKE "%"
          OPTIONS HAS LOAD PHASE N REPLICATE ADD COLUMN YES
          EXIST TARGET TABLE OWNER SAME AS SOURCE TABLE NAME SAME AS SOURCE
          TRGCOLS ALL CONFLICT ACTION F ERROR ACTION S);""",
        "BENCHS",
        "BENCHT",
    )
    sites.capture("capture_schema=QASN startmode=warmsi", "BENCHS")
    sites.capture("stop capture_schema=QASN", "BENCHS")
    sites.apply('apply_schema=QASN apply_path="/home/db2rep/REPL"', "BENCHT")
    sites.apply("stop apply_schema=QASN", "BENCHT")
    assert sites.sql("BENCHT", "SELECT STATE FROM QASN.IBMQREP_TARGETS") == [("A",)]
    [(began,)] = sites.sql("BENCHS", "SELECT CURRENT TIMESTAMP - CURRENT TIMEZONE FROM SYSIBM.SYSDUMMY1")
    # The copy holds these changes already, and one of them takes a unique value that another had held.
    sites.sql(
        "BENCHS", "INSERT INTO RDSDB.ORDERS VALUES (4, 4)", "UPDATE RDSDB.ORDERS SET ID = 5, CODE = 5 WHERE ID = 4"
    )
    sites.sql("BENCHS", "UPDATE RDSDB.ORDERS SET CODE = 4 WHERE ID = 1", "DELETE FROM RDSDB.ORDERS WHERE ID = 2")
    sites.sql("BENCHT", f"INSERT INTO RDSDB.ORDERS VALUES {', '.join(map(str, sites.rows('BENCHS', 'RDSDB.ORDERS')))}")
    sites.sql("BENCHS", "INSERT INTO RDSDB.ORDERS VALUES (6, 6)")
    sites.capture(f"capture_schema=QASN LSN={began} MAXCMTSEQ=0", "BENCHS")
    sites.apply("apply_schema=QASN", "BENCHT")
    sites.run("ASNQCUT", "READY DB=BENCHT SCHEMA=QASN AFTER=NOW WAIT=300", rc=0)
    assert sites.rows("BENCHT", "RDSDB.ORDERS") == [(1, 4), (3, 3), (5, 5), (6, 6)]
    assert not sites.rows("BENCHT", "QASN.IBMQREP_EXCEPTIONS")


STEP = """\
//QCAP     JOB (ACCT),'Q CAPTURE'
//QCAP     EXEC PGM=ASNQCAP,REGION=0M,TIME=NOLIMIT,
// PARM='STORAGE(FF,FF,FF)/CAPTURE_SERVER=A'
//STEPLIB  DD DSN=DPROPR.V11.SASNLOAD,DISP=SHR
//SYSPRINT DD SYSOUT=*
//SYSIN    DD *
CAPTURE_SCHEMA=ASN STARTMODE=WARMSI
/*
"""


def test_a_real_step_runs_in_the_sandbox_and_is_never_converted(sites):
    Path("job").write_text(STEP)
    sites.command("submit job")
    assert "is running" in sites.capture("status")
    assert STEP in sites.box.command("convert", "job")[1]


@pytest.mark.parametrize("name", ["asnqcap", "asnqapp", "asnqccmd", "asnqacmd"])
def test_the_engines_exist_only_in_a_sandbox(box, name):
    box.site = Site({})
    rc, text = box.command(name, "capture_server=A")
    assert rc == 12 and "only in a sandbox" in text
    assert name not in (Path(__file__).parents[3] / "setup.cfg").read_text().lower()
