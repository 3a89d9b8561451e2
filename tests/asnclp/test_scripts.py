"""Whole scripts: outputs, reruns, undoing, queue maps and control tables."""

import json
import random
import shutil
from pathlib import Path

import pytest

from asnutil.db2.script import END_MARK

SESSION = "ASNCLP SESSION SET TO Q REPLICATION;\n"
EMP = "CREATE QSUB USING REPLQMAP M (SUBNAME E HR.EMP TARGET NAME HR.EMP {});"
SCRIPTS = {"LUW1": "LUW1.ASN.ASNCLP.QAPP.", "DB2A": "DB2A.ASN.ASNCLP.QCAP."}
CONTROL = """SET CAPTURE SCHEMA SOURCE NEW; SET APPLY SCHEMA NEW;
SET QMANAGER QMA FOR CAPTURE SCHEMA; SET QMANAGER "qmb" FOR APPLY SCHEMA;
CREATE CONTROL TABLES FOR CAPTURE SERVER USING RESTARTQ "R" ADMINQ "A" STARTMODE COLD MEMORY LIMIT 4;
CREATE CONTROL TABLES FOR APPLY SERVER {};
CREATE REPLQMAP M USING ADMINQ "TO.A" RECVQ "RQ" SENDQ "SQ";
"""


def run_scripts(pair, kind="SQL", servers=SCRIPTS, rc=0):
    return [pair.run("ASNSQL", f"DB={db}", Path(SCRIPTS[db] + kind).read_text(), rc) for db in servers]


def test_a_queue_map_has_a_row_on_each_side(pair):
    send = "PUBQMAPNAME, SENDQ, RECVQ, MESSAGE_FORMAT, MSG_CONTENT_TYPE, STATE, ERROR_ACTION, HEARTBEAT_INTERVAL"
    assert pair.rows(
        "SENDQUEUES", f"{send}, MAX_MESSAGE_SIZE, APPLY_SERVER, APPLY_ALIAS, APPLY_SCHEMA, APPLY_LEVEL"
    ) == [("M", "SQ", "RQ", "C", "T", "A", "S", 60000, 64, "LUW1", "LUW1", "ASN", "1140.101")]
    receive = "REPQMAPNAME, SENDQ, RECVQ, ADMINQ, NUM_APPLY_AGENTS, CAPTURE_SERVER, CAPTURE_SCHEMA, CAPTURE_LEVEL"
    assert pair.rows("RECVQUEUES", receive) == [("M", "SQ", "RQ", "ASN.ADMINQ", 16, "DB2A", "ASN", None)]
    pair.twice('ALTER REPLQMAP M USING NUM APPLY AGENTS 4 ERROR ACTION Q RECVQ "R2";')
    assert pair.rows("SENDQUEUES", "ERROR_ACTION, RECVQ") == [("Q", "R2")]
    assert pair.rows("RECVQUEUES", "NUM_APPLY_AGENTS, RECVQ") == [(4, "R2")]
    pair.twice("DROP REPLQMAP M;", again=4)
    assert not any(pair.everything().values())


@pytest.mark.parametrize(
    ("commands", "reason"),
    [
        ('CREATE PUBQMAP P USING SENDQ "SQ";', "SQ belongs to the map M"),
        ('CREATE REPLQMAP N USING SENDQ "S2";', "give ADMINQ and RECVQ"),
        (
            'CREATE PUBQMAP P USING SENDQ "P" MESSAGE FORMAT DELIMITED HEARTBEAT INTERVAL 5000;',
            "only HEARTBEAT INTERVAL 0",
        ),
        ('CREATE REPLQMAP M USING ADMINQ "A" RECVQ "RQ" SENDQ "SQ";', "ADMINQ is 'ASN.ADMINQ', not 'A'"),
        ('CREATE REPLQMAP M USING ADMINQ "A" RECVQ "RQ" SENDQ "SQ"; DROP REPLQMAP M;', "with other values"),
        (EMP.format("") + 'ALTER REPLQMAP M USING SENDQ "S2";', "First drop E"),
        ("DROP PUBQMAP M;", "it is a replication queue map"),
        (CONTROL.format("") + "SET APPLY SCHEMA ASN;" + EMP.format(""), "its other end is schema NEW on LUW1"),
        (CONTROL.format('USING RESTARTQ "R"'), "Q Apply: it has no parameter RESTARTQ"),
        ("CREATE CONTROL TABLES FOR APPLY SERVER;", "Give SET QMANAGER name FOR APPLY SCHEMA"),
        ("SET QMANAGER OTHER FOR APPLY SCHEMA; CREATE CONTROL TABLES FOR APPLY SERVER;", "QMGR QM1"),
        ("SET SERVER CAPTURE TO DB DB2A ID A; SET SERVER TARGET TO DB DB2A ID B;", "give it one ID"),
        (
            'SET OUTPUT CAPTURE SCRIPT "x" TARGET SCRIPT "x"; DROP REPLQMAP M;',
            "x would hold SQL for both DB2A and LUW1",
        ),
    ],
)
def test_refusals(pair, commands, reason):
    report = pair.clp(commands, 8)
    assert reason in report.text
    assert not report.changed


@pytest.mark.parametrize(("release", "level"), [('USING RELEASE "1021"', "1021"), ("", "1140.101")])
def test_later_commands_build_on_earlier_ones_before_anything_has_run(pair, release, level):
    script = CONTROL.format(release) + EMP.format("") + "START QSUB SUBNAME E; LIST QSUB FOR QAPPLY; LIST REPLQMAP;"
    report = pair.clp(script, (0, 4), parm="")
    assert not report.changed
    assert [
        [row.get("SUBNAME", row.get("APPLY_LEVEL")) for row in found["rows"]] for found in report.result["lists"]
    ] == [["E"], [level]]
    for script_file in report.result["scripts"]:
        pair.sql(Path(script_file["name"]).read_text(), script_file["db"])
    assert pair.rows("CAPPARMS", "QMGR, STARTMODE, MEMORY_LIMIT", db="DB2A", schema="NEW") == [("QMA", "COLD", 4)]
    assert pair.rows("SENDQUEUES", "APPLY_LEVEL", schema="NEW") == [(level,)]
    assert not pair.clp(script, (0, 4)).changed


def test_a_target_at_1001_gets_messages_of_its_own_level(pair):
    script = 'CREATE REPLQMAP {0} USING ADMINQ "A" RECVQ "{0}" SENDQ "{0}";'
    pair.sql("UPDATE ASN.IBMQREP_APPLYPARMS SET ARCH_LEVEL = '1001'", "LUW1")
    pair.clp(script.format("OLD"))
    assert pair.rows("SENDQUEUES", "APPLY_LEVEL", "SENDQ = 'OLD'") == [("1001",)]
    pair.sql("UPDATE ASN.IBMQREP_CAPPARMS SET ARCH_LEVEL = '1021'")
    assert "set its COMPATIBILITY" in pair.clp(script.format("OLDER"), 8).text


def test_control_tables_are_those_of_asnqctlz_and_can_be_dropped(pair):
    def shapes(schema, db):
        sql = "SELECT TBNAME, NAME, COLTYPE, LENGTH FROM SYSIBM.SYSCOLUMNS WHERE TBCREATOR = '{}' ORDER BY 1, 2"
        return pair.sql(sql.format(schema), db)

    pair.twice(CONTROL.format(""), (0, 4))
    assert shapes("NEW", "DB2A") == shapes("ASN", "DB2A")
    pair.sql("CREATE TABLE NEW.MINE (A DATE)")
    drop = "SET CAPTURE SCHEMA SOURCE NEW; DROP CONTROL TABLES ON CAPTURE SERVER;"
    pair.twice(drop, again=4)
    assert [row[0] for row in shapes("NEW", "DB2A")] == ["MINE"]
    pair.clp(EMP.format(""))
    pair.sql("UPDATE ASN.IBMQREP_SUBS SET STATE = 'A'")
    assert "ASNU628E" in pair.clp("DROP CONTROL TABLES ON CAPTURE SERVER;", 8).ids


def test_control_tables_can_be_dropped_and_made_again_in_one_script(pair):
    pair.clp(CONTROL.format("") + EMP.format(""), (0, 4))
    drops = "DROP CONTROL TABLES ON CAPTURE SERVER; DROP CONTROL TABLES ON APPLY SERVER;\n"
    pair.clp(CONTROL.format("").replace("\n", drops, 1), (0, 4))
    assert pair.rows("SUBS", "SUBNAME", schema="NEW") == []
    assert pair.rows("RECVQUEUES", "RECVQ", schema="NEW") == [("RQ",)]


@pytest.mark.parametrize(
    "commands",
    [
        EMP.format("")
        + "ALTER QSUB E REPLQMAP M USING OPTIONS CONFLICT RULE A; ALTER REPLQMAP M USING MEMORY LIMIT 9;",
        "DROP QSUB ALL;" + EMP.format("TRGCOLS EXCLUDE (PAY)"),
        'DROP REPLQMAP M; CREATE REPLQMAP M USING ADMINQ "A" RECVQ "R" SENDQ "S";',
        EMP.format("") + "DROP QSUB ALL;",
    ],
)
def test_a_script_that_revises_its_own_work_is_repeatable(pair, commands):
    pair.twice(commands, (0, 4))


def test_a_rerun_completes_a_pair_whose_second_server_failed(pair, monkeypatch):
    from asnutil.db2.database import SqlError

    kind = type(pair.site.connect("DB2A"))
    execute = kind.execute

    def failing(db, sql, values=()):
        if sql.startswith(("INSERT INTO ASN.IBMQREP_SRC_COLS", "DELETE FROM ASN.IBMQREP_SUBS")):
            raise SqlError(db.name, -904, "57011", "resource unavailable")
        return execute(db, sql, values)

    create = 'CREATE QSUB USING REPLQMAP M (SRC OWNER LIKE "HR");'
    for commands, count in ((create, 2), ("DROP QSUB USING REPLQMAP M ALL; DROP REPLQMAP M;", 0)):
        with monkeypatch.context() as patch:
            patch.setattr(kind, "execute", failing)
            assert "ASNU640E" in pair.clp(commands, 12).ids
        assert (len(pair.rows("TARGETS", "SUBNAME")), len(pair.rows("SUBS", "SUBNAME"))) == (count, 2 - count)
        assert pair.clp(commands).changed == ["DB2A"]
        assert pair.rows("SUBS", "SUBNAME") == pair.rows("TARGETS", "SUBNAME")


def test_a_table_that_a_failed_run_made_is_used(pair):
    pair.clp(EMP.format(""), parm="")
    pair.sql(Path(SCRIPTS["LUW1"] + "SQL").read_text().split("INSERT")[0] + END_MARK, "LUW1")
    assert pair.table("LUW1", "HR.EMP") and not pair.rows("TARGETS", "SUBNAME")
    pair.twice(EMP.format(""))


@pytest.mark.parametrize(
    "commands",
    [
        "CREATE QSUB USING REPLQMAP M (HR.DEPT);",
        'ALTER QSUB E REPLQMAP M DESC "d" USING OPTIONS CONFLICT RULE A;',
        "DROP QSUB ALL; DROP REPLQMAP M;",
    ],
)
def test_an_sql_script_runs_once_and_on_its_own_server_and_is_undone(pair, commands):
    pair.clp(EMP.format(""))
    pair.sql("UPDATE ASN.IBMQREP_TARGETS SET CCD_COMPLETE = NULL", "LUW1")  # a null that is not the default
    before = pair.everything()
    pair.clp(commands, parm="")
    assert (
        "75001"
        in pair.run("ASNSQL", "DB=DB2A", Path(SCRIPTS["DB2A"] + "SQL").read_text().replace("'DB2A'", "'X'"), 12).text
    )
    run_scripts(pair)
    assert pair.everything() != before
    for report in run_scripts(pair, rc=12):
        assert "75001" in report.text and not report.changed
    pair.clp(commands, (0, 4), parm="")  # which has nothing to do, and keeps the undo scripts
    run_scripts(pair, "BAK", reversed(SCRIPTS))
    assert pair.everything() == before


def test_an_earlier_undo_script_does_not_stay_beside_a_script_of_signals(pair):
    pair.clp(EMP.format(""))
    pair.clp("START QSUB SUBNAME E;")
    assert "DELETE" not in Path(SCRIPTS["DB2A"] + "BAK").read_text()


def test_a_late_drop_leaves_a_subscription_that_has_started(pair):
    pair.clp(EMP.format(""))
    pair.clp("DROP QSUB ALL;", parm="")
    pair.sql("UPDATE ASN.IBMQREP_SUBS SET STATE = 'A'")
    pair.sql("UPDATE ASN.IBMQREP_TARGETS SET STATE = 'A'", "LUW1")
    before = pair.everything()
    run_scripts(pair, rc=12)
    assert pair.everything() == before


def test_outputs_go_to_data_sets_and_hold_no_password(pair, tmp_path):
    script = """SET SERVER TARGET TO DB LUW1 ID me PASSWORD "s3cret"; SET PWDFILE "asnpwd.aut";
    SET OUTPUT CAPTURE SCRIPT "//'MY.CAP.SQL'"; SET LOG "my.log"; CREATE QSUB USING REPLQMAP M (HR.EMP);"""
    report = pair.clp(script, parm="ASNPATH=//'HLQ DEBUG=Y")
    target = "HLQ.LUW1.ASN.ASNCLP.QAPP"
    assert sorted(report.outputs) == [f"{target}.BAK", f"{target}.SQL", "MY.CAP.BAK", "MY.CAP.SQL", "my.log"]
    assert "CREATE TABLE ME.TGTEMP" in pair.data_set(f"{target}.SQL")
    assert max(map(len, pair.data_set("MY.CAP.SQL").splitlines())) <= 72
    assert "ASNUTIL_DB_<NAME>" in report.text
    written = b"".join(file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())
    assert b"s3cret" not in (written + report.json().encode()).lower()
    assert "ASNU632E" in pair.clp('SET LOG "./x"; SET OUTPUT TARGET SCRIPT "x"; DROP REPLQMAP M;', 12).ids


def test_the_login_reaches_the_connection_and_a_failed_one_is_tried_once(pair, monkeypatch):
    tried, connect = [], pair.site.connect
    monkeypatch.setattr(pair.site, "connect", lambda *given: tried.append(given) or connect(*given))
    pair.clp('SET SERVER CAPTURE TO DB NOPE ID me PASSWORD "Pw"; LIST PUBS; LIST QSUB;', 12)
    assert tried == [("NOPE", ("ME", "Pw"))]


def test_mqsc_for_two_queue_managers_and_for_one(pair):
    def definitions(manager):
        return Path(f"{manager}.ASNCLP.MQSC").read_text().replace(" +\n ", "").splitlines()[1:]

    pair.clp(CONTROL.format("") + "CREATE MQ SCRIPT;", (0, 4), parm="")
    assert definitions("QMA") == [
        "DEFINE QLOCAL('R') DEFPSIST(YES) MAXDEPTH(1)",
        "DEFINE QLOCAL('A') DEFPSIST(YES) SHARE DEFSOPT(SHARED)",
        "DEFINE QREMOTE('SQ') DEFPSIST(YES) RNAME('RQ') RQMNAME('qmb') XMITQ('qmb')",
        "DEFINE QLOCAL('qmb') USAGE(XMITQ) DEFPSIST(YES) MAXDEPTH(999999999)",
        "DEFINE CHANNEL('QMA_TO_qmb') CHLTYPE(SDR) TRPTYPE(TCP) CONNAME('qmb.invalid(1414)') XMITQ('qmb') DISCINT(0)"
        " CONVERT(NO)",
        "DEFINE CHANNEL('qmb_TO_QMA') CHLTYPE(RCVR) TRPTYPE(TCP)",
    ]
    assert [line.split()[1] for line in definitions("qmb")] == [
        "QLOCAL('RQ')",
        "QREMOTE('TO.A')",
        "QLOCAL('QMA')",
        "QMODEL('IBMQREP.SPILL.MODELQ')",
        "CHANNEL('QMA_TO_qmb')",
        "CHANNEL('qmb_TO_QMA')",
    ]
    pair.clp("CREATE MQ SCRIPT FOR REPLQMAP M;")
    assert "DEFINE QALIAS('SQ') DEFPSIST(YES) TARGET('RQ')" in definitions("QM1")


def test_from_the_shell(pair):
    Path("list.clp").write_text(f"{SESSION}SET SERVER TARGET TO DB LUW1; LIST REPLQMAP;")
    rc, out = pair.command("asnclp", "-f", "list.clp", "FORMAT=JSON")
    assert (rc, json.loads(out)["result"]["lists"][0]["rows"][0]["RECVQ"]) == (0, "RQ")
    assert (
        "1 replication queue map in Q Capture schema ASN"
        in pair.clp("LIST REPLQMAP;", parm="DB=DB2A", session=SESSION).text
    )
    assert "ASNU601E" in pair.clp("SET SERVER CAPTURE TO DB DB2A; DROP PUBQMAP P;", 8, session="").ids
    assert "ASNU600E" in pair.clp("# nothing", 12, session="").ids


COMMANDS = [
    EMP.format(""),
    EMP.format("CONFLICT RULE C TRGCOLS EXCLUDE (PAY)"),
    "CREATE QSUB USING REPLQMAP M (HR.DEPT);",
    "ALTER QSUB E REPLQMAP M USING OPTIONS CONFLICT RULE A;",
    "DROP QSUB ALL;",
    "DROP REPLQMAP M;",
    'CREATE REPLQMAP M USING ADMINQ "ASN.ADMINQ" RECVQ "R2" SENDQ "S2";',
    'ALTER REPLQMAP M USING SENDQ "S3";',
    'CREATE PUBQMAP P USING SENDQ "SQ";',
]


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.slow
def test_one_script_does_what_its_commands_do_one_at_a_time(pair, tmp_path, seed):
    def definitions(site):
        return [
            site.rows("SENDQUEUES", "PUBQMAPNAME, SENDQ, RECVQ"),
            site.rows("RECVQUEUES", "REPQMAPNAME, SENDQ, RECVQ"),
            site.rows("SUBS", "SUBNAME, SENDQ, BEFORE_VALUES, CHANGED_COLS_ONLY"),
            site.rows("TARGETS", "SUBNAME, RECVQ, CONFLICT_RULE"),
            site.rows("SRC_COLS", "*"),
            site.rows("TRG_COLS", "*"),
        ]

    pair.clp(COMMANDS[0] + COMMANDS[2])
    stepwise, before = type(pair)(shutil.copytree(pair.path, tmp_path / "other")), pair.everything()
    accepted = [c for c in random.Random(seed).choices(COMMANDS, k=9) if stepwise.clp(c, None).rc < 8]
    for undo in tmp_path.glob("*.BAK"):
        undo.unlink()
    pair.clp("".join(accepted), (0, 4))
    assert definitions(pair) == definitions(stepwise)
    run_scripts(pair, "BAK", [db for db in SCRIPTS if Path(SCRIPTS[db] + "BAK").exists()])
    assert pair.everything() == before


REFERENCE = """CREATE TABLESPACE CAPTS IN DSNDB04 LOCKSIZE ROW;
CREATE TABLE C.IBMQREP_CAPPARMS (QMGR VARCHAR(48) NOT NULL, RESTARTQ VARCHAR(48), ADMINQ VARCHAR(48), FUTURE DATE,
  ARCH_LEVEL CHAR(4), COMPATIBILITY CHAR(4), CURRENT_LEVEL VARCHAR(10), CONTROL_TABLES_LEVEL VARCHAR(10))
  IN DSNDB04.CAPTS;"""


def test_control_tables_come_from_the_reference_and_two_schemas_can_be_made_at_once(pair):
    Path("ddl.sql").write_text(REFERENCE)
    create = "SET CAPTURE SCHEMA SOURCE {0}; CREATE CONTROL TABLES FOR CAPTURE SERVER"
    create += " USING RESTARTQ {0} ADMINQ A IN ZOS DB DSNDB04;"
    script = "SET QMANAGER QM FOR CAPTURE SCHEMA;" + create.format("ONE") + create.format("TWO")
    pair.twice(script, (0, 4), parm="REFERENCE=ddl.sql RUNNOW=Y")
    made = [pair.table("DB2A", f"{schema}.IBMQREP_CAPPARMS") for schema in ("ONE", "TWO")]
    assert all("FUTURE" in table.columns for table in made)
    assert made[0].tablespace != made[1].tablespace
