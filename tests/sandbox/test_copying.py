"""asnutil sandbox copy, from the fake driver's subsystem into a second sandbox."""

import re
from contextlib import closing
from pathlib import Path

import pytest

from asnutil.db2 import catalog
from asnutil.db2.catalog import Selection
from tests.support import fake_ibm_db
from tests.support.rehearsal import Rehearsal

SITE = """
INSERT INTO QC.IBMQREP_SENDQUEUES (PUBQMAPNAME, SENDQ) VALUES ('MAP', 'DATAQ');
INSERT INTO QC.IBMQREP_CAPTRACE (OPERATION, TRACE_TIME, DESCRIPTION) VALUES ('INFO', CURRENT TIMESTAMP, 'started');
CREATE TABLE QC.ACCOUNTS (OWNER VARCHAR(20));
INSERT INTO QC.ACCOUNTS VALUES ('a customer');
CREATE VIEW DBA.QUEUES AS SELECT SENDQ FROM QC.IBMQREP_SENDQUEUES;
CREATE TRIGGER DBA.AUDIT AFTER INSERT ON QC.IBMQREP_SUBS FOR EACH ROW VALUES (1);
CREATE INDEX DBA.BY_STATE ON QC.IBMQREP_SUBS (STATE DESC);
GRANT SELECT ON QC.IBMQREP_CAPPARMS TO OPS, PUBLIC
"""


@pytest.fixture(params=["zos", "luw"])
def fake(request, box, monkeypatch):
    box.subsystem("DB2A", request.param)
    box.control_tables("QCAP", "1021", schema="QC")
    box.control_tables("QAPP", "1021", schema="QA")
    box.sql(SITE)
    return fake_ibm_db.install(monkeypatch, box)


@pytest.fixture
def laptop(tmp_path):
    return Rehearsal(tmp_path / "laptop")


def copy(laptop, *args):
    return laptop.command("sandbox", "copy", "DB2A", *args)


def picture(site):
    selection = Selection(["QC", "ASN"])
    with closing(site.site.connect("DB2A")) as db:
        parts = [read(db, selection) for read in (catalog.tables, catalog.grants, catalog.dependents)]
        spaces = catalog.tablespaces(db)
    return parts, spaces, site.sql("SELECT * FROM QC.IBMQREP_CAPPARMS, QC.IBMQREP_SENDQUEUES")


def upgrade_script(site):
    site.run("ASNCATM", "UPGRADE QCAP DB=DB2A SCHEMA=QC CONTROL_TABLE_LEVEL=LATEST", rc=(0, 4))
    return [line for line in Path("DB2A.QC.ASNCATM.QCAP.SQL").read_text().splitlines() if not line.startswith("--")]


def test_the_copy_rehearses_the_same_upgrade(box, fake, laptop):
    assert copy(laptop, "--schema", "qc")[0] == 0
    assert {sql.split()[0] for sql in fake.sent} <= {"SELECT", "SET", "COMMIT", "ROLLBACK"}
    assert picture(laptop) == picture(box)
    script = upgrade_script(laptop)
    assert script == upgrade_script(box)
    laptop.sql("\n".join(script))
    assert laptop.sql("SELECT APPLY_LEVEL FROM QC.IBMQREP_SENDQUEUES") == [("1021",)]
    assert laptop.sql("SELECT * FROM QC.IBMQREP_CAPTRACE") == []


def test_history_comes_on_request_and_application_data_never(fake, laptop):
    assert copy(laptop, "--schema", "QC", "--schema", "QA", "--history")[0] == 0
    assert laptop.sql("SELECT DESCRIPTION FROM QC.IBMQREP_CAPTRACE") == [("started",)]
    assert laptop.sql("SELECT * FROM QC.ACCOUNTS") == []
    assert not re.search(r"FROM \w+\.\w*(ACCOUNTS|EXCEPTIONS|SPILLEDROW|DELTOMB|ENQ)\b", "\n".join(fake.sent))


def test_a_second_copy_adds_and_never_replaces(fake, laptop):
    copy(laptop, "--schema", "QC")
    laptop.sql("DELETE FROM QC.IBMQREP_SENDQUEUES")
    rc, text = copy(laptop, "--schema", "QA", "--schema", "QC")
    assert (rc, text[:8]) == (12, "ASNU237E")
    rc, text = copy(laptop, "--schema", "QA")
    assert rc == 0 and "already has ASN.IBMQREP_MCGSYNC" in text
    assert laptop.sql("SELECT COUNT(*) FROM QA.IBMQREP_APPLYPARMS") == [(1,)]
    assert laptop.sql("SELECT * FROM QC.IBMQREP_SENDQUEUES") == []


def test_a_failure_leaves_nothing(fake, laptop):
    assert copy(laptop, "--schema", "NOPE")[1].startswith("ASNU236E")
    fake.fail("FROM QC.IBMQREP_SUBS ", -551)
    rc, text = copy(laptop, "--schema", "QC")
    assert rc == 12 and "Could not read QC.IBMQREP_SUBS" in text
    assert not list(laptop.path.glob("*/*"))
    copy(laptop, "--schema", "QA")
    assert copy(laptop, "--schema", "QC")[0] == 12
    assert "-204" in laptop.run("ASNSQL", "DB=DB2A", "SELECT * FROM QC.IBMQREP_CAPPARMS", rc=12).text


def test_aliases_and_keys_that_allow_many_nulls(box, monkeypatch, laptop):
    box.subsystem("DB2A", "zos")
    box.sql("""
        CREATE TABLE QC.IBMQREP_SUBS (N INT);
        CREATE UNIQUE WHERE NOT NULL INDEX QC.X ON QC.IBMQREP_SUBS (N);
        INSERT INTO QC.IBMQREP_SUBS VALUES (NULL), (NULL);
        CREATE ALIAS QC.SUBS FOR QC.IBMQREP_SUBS""")
    fake_ibm_db.install(monkeypatch, box)
    assert copy(laptop, "--schema", "QC")[0] == 0
    assert laptop.sql("SELECT * FROM QC.IBMQREP_SUBS") == box.sql("SELECT * FROM QC.IBMQREP_SUBS")


APPLICATION = """
CREATE SEQUENCE APP.NUMBERS START WITH 7;
CREATE TABLE APP.P (ID INT GENERATED ALWAYS AS IDENTITY (START WITH 5, NO CACHE), CODE CHAR(2) NOT NULL UNIQUE,
  WHO VARCHAR(128) GENERATED ALWAYS AS (USER), PRIMARY KEY (ID)) DATA CAPTURE CHANGES;
CREATE TABLE APP.C (CODE CHAR(2) REFERENCES APP.P (CODE) ON DELETE CASCADE);
CREATE TABLE APP.PRIVATE (ID INT REFERENCES APP.P);
INSERT INTO APP.P (CODE) VALUES ('A');
INSERT INTO QC.IBMQREP_SUBS (SUBNAME, SOURCE_OWNER, SOURCE_NAME, SENDQ)
  VALUES ('P', 'APP', 'P', 'DATAQ'), ('C', 'APP', 'C', 'DATAQ'), ('GONE', 'APP', 'GONE', 'DATAQ')
"""


def test_tables_come_with_their_keys_and_counters_and_no_rows(fake, box, laptop):
    box.sql(APPLICATION)
    assert copy(laptop, "--schema", "QC", "--tables")[0] == 0
    assert not [sql for sql in fake.sent if "FROM APP." in sql]
    with closing(box.site.connect("DB2A")) as real, closing(laptop.site.connect("DB2A")) as copied:
        replicated = Selection(["APP"], ["P", "C", "NUMBERS"])
        for read in (catalog.tables, catalog.identities, catalog.sequences):
            assert read(copied, Selection(["APP"])) == read(real, replicated) != {}
        assert catalog.foreign_keys(copied) == catalog.foreign_keys(real)[:1]
    assert laptop.sql("INSERT INTO APP.P (CODE) VALUES ('B'); SELECT * FROM APP.P") == [(6, "B ", "SANDBOX")]
