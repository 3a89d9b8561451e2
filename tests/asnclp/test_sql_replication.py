import io
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.runners import run_ignoring_errors

REGISTER = "CREATE REGISTRATION (HR.EMP) DIFFERENTIAL REFRESH COLS ALL IMAGE BOTH PREFIX X OPTIONS CAPTURE ALL;"
DROP = "DROP REGISTRATION (HR.EMP);"
SERVER = "SET SERVER ALL TO DB DB2A; SET CAPTURE SCHEMA SOURCE CDC;"
TABLES = "CREATE CONTROL TABLES FOR CAPTURE SERVER;"


def registered(pair, columns="SOURCE_TABLE", db="DB2A"):
    return pair.sql(f"SELECT {columns} FROM CDC.IBMSNAP_REGISTER ORDER BY SOURCE_TABLE", db)


def script(kind):
    return Path(f"DB2A.CDC.ASNCLP.CAP.{kind}").read_text()


@pytest.mark.parametrize("db", ["DB2A", "LUW1"])
def test_control_tables_and_registrations_from_nothing(pair, db):
    pair.sql("CREATE TABLE APP.DOC (ID INTEGER NOT NULL GENERATED ALWAYS AS IDENTITY, A CHAR(2), BODY CLOB(1K))", db)
    commands = f"""{TABLES} CREATE CONTROL TABLES FOR APPLY CONTROL SERVER;
    CREATE REGISTRATION (APP.DOC) DIFFERENTIAL REFRESH STAGE CHANGES COLS (ID IMAGE BOTH, BODY IMAGE BOTH) PREFIX B
      OPTIONS UPDATE AS DELETE INSERT ON;"""
    pair.twice(commands, session=SERVER.replace("DB2A", db))
    verified = pair.run("ASNVSQL", f"DB={db} SCHEMA=*", rc=0)
    assert [row["component"] for row in verified.result["components"]] == ["APP", "CAP"]
    columns = "CD_OWNER, CD_TABLE, BEFORE_IMG_PREFIX, CHG_UPD_TO_DEL_INS, STATE"
    assert registered(pair, columns, db) == [("APP", "CHANGES", "B", "Y", "I")]
    changes = pair.table(db, "APP.CHANGES").columns
    assert list(changes) == ["IBMSNAP_COMMITSEQ", "IBMSNAP_INTENTSEQ", "IBMSNAP_OPERATION", "ID", "BID", "BODY"]
    assert (str(changes["BODY"].type), changes["ID"].generated, changes["BID"].nullable) == ("CHAR(1)", "", True)
    assert pair.table(db, "APP.DOC").data_capture
    assert pair.sql("SELECT * FROM ASN.IBMSNAP_CAPSCHEMAS", db) == [("CDC",)]


def test_create_and_drop_can_be_undone_and_lose_nothing(pair):
    def clp(commands, rc=0, parm="RUNNOW=Y"):
        return pair.clp(commands, rc, parm, SERVER)

    clp(TABLES)
    clp(REGISTER, parm="")
    with closing(pair.site.connect("DB2A")) as db:
        run_ignoring_errors(db, script("SQL"), fails=lambda sql: sql.startswith("ALTER"))
    assert registered(pair) == []
    clp(REGISTER)
    assert "other columns" in clp(REGISTER.replace("ALL IMAGE BOTH", "(ID IMAGE BOTH)"), 8).text
    pair.run("ASNSQL", "DB=DB2A", script("BAK"), rc=0)
    assert registered(pair) == []
    clp(REGISTER)
    before = registered(pair, "*")

    pair.sql("UPDATE CDC.IBMSNAP_REGISTER SET STATE = 'A'")
    assert "ASNU197E" in clp(DROP, 8).ids
    pair.sql("UPDATE CDC.IBMSNAP_REGISTER SET STATE = 'I'")
    pair.sql(
        "INSERT INTO HR.CDEMP (IBMSNAP_COMMITSEQ, IBMSNAP_INTENTSEQ, IBMSNAP_OPERATION, DEPT, ID) "
        "VALUES (X'01', X'01', 'I', 1, 1)"
    )
    assert "ASNU199E" in clp(DROP, 8).ids
    pair.twice(DROP, again=4, session=SERVER, parm="RUNNOW=Y ALLOW=DELETES")
    assert (registered(pair), pair.table("DB2A", "HR.CDEMP")) == ([], None)
    pair.run("ASNSQL", "DB=DB2A", script("BAK"), rc=0)
    assert registered(pair, "*") == before and pair.table("DB2A", "HR.CDEMP")


def test_a_command_of_the_other_session_is_named(pair):
    forgot = 'SET SERVER CAPTURE TO DB DB2A; CREATE CONTROL TABLES FOR CAPTURE SERVER USING RESTARTQ "R" ADMINQ "A";'
    assert "ASNU601E" in pair.clp(forgot, 8, session="").ids
    assert "belongs to SQL Replication" in pair.clp(REGISTER, 8).text


def test_commands_piped_into_the_bare_program(pair, monkeypatch):
    typed = "set server capture to db DB2A\nset run script now\ncreate control tables for capture server\nquit\n"
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(typed.encode())))
    assert pair.command("asnclp")[0] == 0
    pair.run("ASNVSQL", "CAP DB=DB2A", rc=0)
