from pathlib import Path

import pytest

from tests.sybase.test_config import GOOD, check

SCRIPT = "DB2A.LTM.ASNLTM.SQL"
OBJECTS = """
    CREATE TABLE LTM.LTMOBJECTS (CREATOR CHAR(8) NOT NULL WITH DEFAULT, NAME CHAR(30) NOT NULL,
      QUALIFY CHAR(1) NOT NULL WITH DEFAULT 'N', QID CHAR(32) NOT NULL WITH DEFAULT,
      ERROR_CODE SMALLINT NOT NULL WITH DEFAULT, REPLICATE_NAME CHAR(128) NOT NULL WITH DEFAULT);
"""


def mark(box, name, code=0):
    box.sql(f"INSERT INTO LTM.LTMOBJECTS (CREATOR, NAME, ERROR_CODE) VALUES ('APP', '{name}', {code})")


def captured(report):
    return {table["name"]: table["data_capture"] for table in report.result["tables"]}


@pytest.fixture
def primary(box):
    box.subsystem()
    box.sql(f"""{OBJECTS}
        CREATE TABLE APP.READY (ID INTEGER) DATA CAPTURE CHANGES;
        CREATE TABLE APP."Order; x" (ID INTEGER);
        CREATE TABLE APP.UNMARKED (ID INTEGER);
    """)
    mark(box, "READY")
    return box


def test_a_clean_check_writes_no_script(primary):
    assert "LTMOBJECTS: 1, of which 1 can be replicated" in check(primary, GOOD, "DB=DB2A", rc=0).text
    assert not Path(SCRIPT).exists()


def test_the_script_repairs_and_the_bak_undoes(primary):
    mark(primary, "Order; x")
    assert captured(check(primary, GOOD, "DB=DB2A", rc=8)) == {"Order; x": False, "READY": True}
    assert Path(SCRIPT).read_text().count("ALTER TABLE") == 1
    primary.sql(Path(SCRIPT).read_text())
    assert captured(check(primary, GOOD, "DB=DB2A", rc=0)) == {"Order; x": True, "READY": True}
    primary.sql(Path(SCRIPT).with_suffix(".BAK").read_text())
    assert captured(check(primary, GOOD, "DB=DB2A", rc=8)) == {"Order; x": False, "READY": True}
    assert check(primary, GOOD, "DB=DB2A RUNNOW=Y DEBUG=Y", rc=0).changed == ["DB2A"]
    assert not [path for path in Path().glob("DB2A.*") if "s3cret" in path.read_text()]


def test_what_no_alter_repairs_stays_a_finding(primary):
    primary.sql("UPDATE LTM.LTMOBJECTS SET ERROR_CODE = 20; CREATE VIEW APP.SEEN AS SELECT ID FROM APP.READY")
    mark(primary, "GONE")
    mark(primary, "SEEN")
    report = check(primary, GOOD, "DB=DB2A RUNNOW=Y", rc=8)
    gone, stopped, view = report.found
    assert "APP.GONE is marked for replication, but it is not in the catalog" in gone
    assert "APP.READY stopped with ERROR_CODE 20" in stopped
    assert "it is a view" in view
    assert report.changed == []


def test_whose_ltmobjects(primary):
    primary.sql(OBJECTS.replace("LTM.", "OTHER."))
    assert "under each of LTM, OTHER" in check(primary, GOOD, "DB=DB2A", rc=12).text
    assert "OTHER.LTMOBJECTS has no rows" in check(primary, GOOD + "Creator=OTHER", "DB=DB2A", rc=4).text
    check(primary, GOOD + "Creator=OTHER", "DB=DB2A SCHEMA=LTM", rc=0)
    assert "Could not read NOPE.LTMOBJECTS" in check(primary, GOOD, "DB=DB2A SCHEMA=NOPE", rc=12).text


def test_the_subsystem_in_another_case_warns(primary):
    assert "ASNU868W" in check(primary, GOOD.replace("=DB2A", "=db2a"), "DB=DB2A", rc=4).ids


@pytest.mark.parametrize("capture_came_later", [False, True])
def test_the_undo_leaves_data_capture_that_a_subscription_needs(primary, capture_came_later):
    mark(primary, "UNMARKED")
    subscriptions = "CREATE TABLE Q.IBMQREP_SUBS (SOURCE_OWNER VARCHAR(128), SOURCE_NAME VARCHAR(128))"
    primary.sql("COMMIT" if capture_came_later else subscriptions)
    check(primary, GOOD, "DB=DB2A RUNNOW=Y", rc=0)
    primary.sql(subscriptions if capture_came_later else "COMMIT")
    primary.sql("INSERT INTO Q.IBMQREP_SUBS VALUES ('APP', 'UNMARKED')")
    assert "75001" in primary.run("ASNSQL", "DB=DB2A", Path(SCRIPT).with_suffix(".BAK").read_text(), rc=12).text
    assert captured(check(primary, GOOD, "DB=DB2A", rc=0))["UNMARKED"]
