"""An engine that owes nothing to asnutil runs the SQL, and ends with the same rows as the sandbox."""

from pathlib import Path

import pytest

from tests.support.derby import Derby, GuardFailed, comparable

SOURCE = "CREATE TABLE HR.EMP (ID INTEGER NOT NULL PRIMARY KEY, NAME VARCHAR(30) WITH DEFAULT 'x', PAY DECIMAL(9, 2));"
DEFINE = """SET QMANAGER QM FOR CAPTURE SCHEMA; SET QMANAGER QM FOR APPLY SCHEMA;
CREATE CONTROL TABLES FOR CAPTURE SERVER USING RESTARTQ "R" ADMINQ "A"; CREATE CONTROL TABLES FOR APPLY SERVER;
CREATE REPLQMAP M USING ADMINQ "A" RECVQ "Q" SENDQ "Q"; CREATE PUBQMAP P USING SENDQ "P";
CREATE QSUB USING REPLQMAP M (SUBNAME E HR.EMP OPTIONS SEARCH CONDITION "WHERE :NAME <> 'it''s a very long constant,\
 which no line of a script can hold'" TARGET NAME HR.COPY TYPE USERTABLE WITH LOGMARKER KEYS (ID -));
CREATE PUB USING PUBQMAP P (HR.EMP); START QSUB SUBNAME E;"""
ALTER = "ALTER QSUB E REPLQMAP M USING OPTIONS CONFLICT RULE A; ALTER REPLQMAP M USING MEMORY LIMIT 8;"
DROP = "DROP QSUB ALL; DROP PUB ALL; DROP REPLQMAP M;"
COMPARED = {
    "DB2A": {
        "SENDQUEUES": "PUBQMAPNAME, SENDQ, MESSAGE_FORMAT, APPLY_LEVEL",
        "SUBS": "SUBNAME, SEARCH_CONDITION, BEFORE_VALUES, TARGET_NAME, STATE",
        "SRC_COLS": "SUBNAME, SRC_COLNAME, IS_KEY, COL_OPTIONS_FLAG",
        "SIGNAL": "SIGNAL_SUBTYPE, SIGNAL_INPUT_IN",
    },
    "LUW1": {
        "RECVQUEUES": "REPQMAPNAME, MEMORY_LIMIT",
        "TARGETS": "SUBNAME, SEARCH_CONDITION, CONFLICT_RULE",
        "TRG_COLS": "TARGET_COLNAME, TARGET_COLNO, IS_KEY, MAPPING_TYPE",
    },
}


@pytest.mark.parametrize("platforms", [("zos", "luw"), ("luw", "zos")])
@pytest.mark.slow
def test_derby_runs_the_scripts(empty, platforms):
    derby = {db: Derby(platform, db) for db, platform in zip(COMPARED, platforms, strict=True)}
    for db, platform in zip(COMPARED, platforms, strict=True):
        empty.subsystem(db, platform)
    empty.sql(SOURCE)
    derby["DB2A"].run(SOURCE + "COMMIT;")

    def run_on_both(commands):
        scripts = [(s["db"], Path(s["name"]).read_text()) for s in empty.clp(commands, (0, 4)).result["scripts"]]
        for db, script in scripts:
            derby[db].run(script)
        for db, tables in COMPARED.items():
            for table, columns in tables.items():
                ours = [tuple(v if v is None else str(v) for v in row) for row in empty.rows(table, columns)]
                assert set(derby[db].sql(f"SELECT {columns} FROM ASN.IBMQREP_{table}")) == set(ours)
        return scripts

    run_on_both(DEFINE)
    assert len(derby["LUW1"].sql("SELECT * FROM ASN.IBMQREP_TRG_COLS")) == 4
    assert comparable(derby["LUW1"].tables("HR")["COPY"]) == comparable(empty.table("LUW1", "HR.COPY"))
    done = "UPDATE ASN.IBMQREP_SIGNAL SET SIGNAL_STATE = 'C';"
    empty.sql(done)
    late = empty.clp(DROP, parm="").result["scripts"][-1]["name"]
    with pytest.raises(GuardFailed):  # on Derby the signal still waits
        derby["DB2A"].run(Path(late).read_text())
    derby["DB2A"].run(done + "COMMIT;")
    for commands in (ALTER, DROP):
        for db, script in run_on_both(commands):
            with pytest.raises(GuardFailed):
                derby[db].run(script)
    derby["LUW1"].run(Path("LUW1.ASN.ASNCLP.QAPP.BAK").read_text())
    assert derby["LUW1"].sql("SELECT SUBNAME, CONFLICT_RULE FROM ASN.IBMQREP_TARGETS") == [("E", "A")]
