"""Upgrades on LUW from below 1021. What the old tables lack is what IBM's mig10 and mig1021 scripts add."""

from pathlib import Path

import pytest

from tests.support.schemas import add_rows, levels, parms, restricted, rows, shape

# By the level that brings it: a table, or a table and its columns.
ADDED = {
    (
        "QCAP",
        "1001",
    ): """SCHEMASUBS; EXCLSCHEMA; SUBS_PROF; TABVERSION; COLVERSION; CAPPARMS WARNTXSZ LOGSPOOLING MAX_TRANS;
        SUBS SCHEMA_SUBNAME SUB_CREATOR IGNSETNULL REPL_ADDCOL CAPTURE_TRUNCATE; SENDQUEUES NUM_PARALLEL_SENDQS;
        CAPQMON XMITQDEPTH""",
    ("QCAP", "1021"): """CAPPARMS REPROCESS_SIGNALS LOG_COMMIT_INTERVAL; SENDQUEUES MCGNAME; SRC_COLS CODEPAGE_OVERRIDE;
        CAPMON NUM_LOGREAD_F_CALLS TRANS_QUEUED NUM_WARNTXS NUM_WARNLOGAPI; TABVERSION PSID VERSION_TIME;
        COLVERSION VERSION_TIME""",
    ("QAPP", "1001"): """TAB_PROF; TARGETS SCHEMA_SUBNAME SUB_CREATOR; RECVQUEUES PARALLEL_SENDQS;
        APPLYPARMS TRACE_DDL REPORT_EXCEPTIONS ORACLE_EMPTY_STR LOGMARKERTZ MULTI_ROW_INSERT EVENT_LIMIT EVENT_GEN
        EVENT_INTERVAL EIF_HBINT EIF_CONN1 EIF_CONN2; EXCEPTIONS SRC_INTENTSEQ AUTHID AUTHTOKEN PLANNAME""",
    ("QAPP", "1021"): """APPEVTDEFS; APPEVENTS; MCGMON; APPLYCMD; APPLYCMDOUT; MCGSYNC; MCGPARMS;
        APPLYPARMS USE_APPLYCMD_TABLE APPLYCMD_INTERVAL WARNTXLATENCY WARNTXEVTS WARNTXRESET COMMIT_COUNT_UNIT;
        RECVQUEUES MCGNAME AGENT_STMT_CACHE_SZ MRI_MEMORY_LIMIT BIDIAPPLY_SCHEMA;
        APPLYMON TRANS_READ DEPENDENCY_DELAY MCGSYNC_DELAY WORKQ_WAIT_TIME RETRY_TIME DBMS_TIME STMTS_PREPARED
        NUM_MRI_STMTS_EXECUTED ROWS_PROCESSED_MRI CURRENT_MEMORY_STMT_CACHE UNAVAIL_RES_RETRIES NUM_MQMSGS
        OLDEST_COMMIT_TIME NUM_DBMS_COMMITS; TARGETS REPL_DROP_COL REPL_RENAME_COL REPL_ALTER_COL SRC_LOCATION_ALIAS
        CODEPAGE_EXPAND_FACTOR CCD_KEYUPD_AS_DELINS""",
}
EARLIER = {  # in the script that creates 1021 tables
    "1021": [
        ("TRANSID VARCHAR(12) FOR", "TRANSID CHAR(10) FOR"),
        (
            "HEARTBEAT_INTERVAL INTEGER NOT NULL WITH DEFAULT 60000",
            "HEARTBEAT_INTERVAL INTEGER NOT NULL WITH DEFAULT 60",
        ),
        ("MAX_TRANS SMALLINT WITH DEFAULT 200", "MAX_TRANS SMALLINT WITH DEFAULT 128"),
    ],
    "1001": [("BROWSER_THREAD_ID VARCHAR(9)", "BROWSER_THREAD_ID CHAR(9)")],
}


def old_site(box, side, level):
    box.subsystem(platform="luw")
    queues = "RESTARTQ=R ADMINQ=A" * (side == "QCAP")
    box.run("ASNQCTLZ", f"{side} DB=DB2A QMGR=QM1 {queues} CONTROL_TABLE_LEVEL=1021 SQLOUT=NEW.SQL", rc=0)
    script, drops = Path("NEW.SQL").read_text(), []
    for later in ("1021", "1001")[: 1 + (level == "0973")]:
        for new, old in EARLIER[later]:
            script = script.replace(new, old)
        for name, *columns in map(str.split, ADDED[side, later].split(";")):
            table = f"ASN.IBMQREP_{name}"
            altering = [f"ALTER TABLE {table} {' '.join(f'DROP COLUMN {c}' for c in columns)}", f"REORG TABLE {table}"]
            drops += altering if columns else [f"DROP TABLE {table}"]
    box.sql(script)
    box.sql(";\n".join(drops))
    add_rows(box)
    if side == "QAPP":
        box.sql(f"UPDATE ASN.IBMQREP_APPLYPARMS SET ARCH_LEVEL = '{level}'")
    else:
        box.sql(f"""UPDATE ASN.IBMQREP_CAPPARMS SET ARCH_LEVEL = '{level}', COMPATIBILITY = '{level}';
                    UPDATE ASN.IBMQREP_SENDQUEUES SET HEARTBEAT_INTERVAL = 0 WHERE SENDQ = '2'""")


def heartbeats(box):
    return [ms for (ms,) in box.sql("SELECT HEARTBEAT_INTERVAL FROM ASN.IBMQREP_SENDQUEUES ORDER BY SENDQ")]


@pytest.mark.parametrize(
    ("side", "old", "new", "rc"),
    [
        ("QCAP", "0973", "1140.101", 4),
        ("QCAP", "1001", "1021", 0),
        ("QAPP", "0973", "1021", 0),
        ("QAPP", "1001", "1140.106", 0),
    ],
)
def test_the_tables_end_as_new_ones_are_and_the_undo_restores_the_values(box, side, old, new, rc):
    old_site(box, side, old)
    before, job = rows(box), f"UPGRADE {side} DB=DB2A CONTROL_TABLE_LEVEL={new} RUNNOW=Y"
    assert f"first: ASNCATM UPGRADE {side}" in box.run("ASNCATM", f"CHECK {side} DB=DB2A", rc=8).text
    assert ("ASNU439W" in box.run("ASNCATM", job, rc=rc).ids) == bool(rc)
    assert not box.run("ASNCATM", job, rc=0).changed
    box.subsystem("FRESH", "luw")
    box.control_tables(side, new, "FRESH")
    assert (shape(box), levels(box, side)[0]) == (shape(box, "FRESH"), new[:4])
    if side == "QCAP":
        assert (heartbeats(box), parms(box, side)["COMPATIBILITY"]) == ([60000, 0], old)
    else:
        assert parms(box, side)["MULTI_ROW_INSERT"] == "N"
    box.sql(Path(f"DB2A.ASN.ASNCATM.{side}.BAK").read_text())
    assert restricted(rows(box), before) == before


def test_a_ccd_target_with_short_log_positions_is_named(box):
    old_site(box, "QAPP", "1001")
    box.sql("""CREATE TABLE APP.CCD (IBMSNAP_COMMITSEQ CHAR(10) FOR BIT DATA,
                 IBMSNAP_INTENTSEQ VARCHAR(16) FOR BIT DATA);
               UPDATE ASN.IBMQREP_TARGETS SET TARGET_OWNER = 'APP', TARGET_NAME = 'CCD', TARGET_TYPE = 2""")
    assert ": APP.CCD.IBMSNAP_COMMITSEQ. " in box.run("ASNCATM", "UPGRADE QAPP DB=DB2A", rc=4).text


@pytest.mark.parametrize(
    ("platform", "level", "jobs"),
    [
        ("luw", "0905", "first: the script in samples/repl/mig97 (to 0907), then the fix pack script"),
        ("luw", "0908", "from 0908 to 0973"),
        ("zos", "0905", "first: asnqmz97.sql (to 0907), then ASNQMZ10"),
        ("zos", "100Z", "first: ASNQ1001 (to 1001), then ASNQ1021 (to 1021), then ASNCATM UPGRADE QAPP."),
    ],
)
def test_any_other_level_is_told_the_jobs_from_there_on(box, platform, level, jobs):
    box.subsystem(platform=platform)
    box.sql(f"""CREATE TABLE ASN.IBMQREP_APPLYPARMS (ARCH_LEVEL CHAR(4)); COMMIT;
                INSERT INTO ASN.IBMQREP_APPLYPARMS VALUES ('{level}')""")
    assert jobs in box.run("ASNCATM", "UPGRADE QAPP DB=DB2A", rc=8).text
