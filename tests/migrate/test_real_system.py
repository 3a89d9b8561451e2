"""What only a real connection shows, through the stand-in for ibm_db: locks, retries and privileges."""

import re
import shlex
from pathlib import Path

import pytest

from asnutil.commands import demo
from asnutil.commands.demo.bank import BIND_MEMBER
from tests.support import fake_ibm_db
from tests.support.schemas import OK, levels, shape, site

UPGRADE = "UPGRADE QCAP DB=DB2A RUNNOW=Y"
MONITOR_ROW = "UPDATE ASN.IBMQREP_CAPMON SET MONITOR_TIME = CURRENT TIMESTAMP WHERE CAPTURE_IDLE = {}"


@pytest.fixture
def fake(box, monkeypatch):
    site(box, "luw", "QCAP", "1021")
    return fake_ibm_db.install(monkeypatch, box)


@pytest.mark.parametrize("sqlcode", [-911, -913])
def test_a_locked_enq_table_means_running_however_old_the_monitor_rows(box, fake, sqlcode):
    fake.hold_lock("ASN.IBMQREP_CAPENQ", sqlcode)
    before = shape(box)
    assert "ALLOW=RUNNING" in fake.real.run("ASNCATM", UPGRADE, rc=8).text
    assert not Path("DB2A.ASN.ASNCATM.QCAP.SQL").exists()
    fake.real.run("ASNCATM", UPGRADE.replace("RUNNOW=Y", ""), rc=0)
    fake.real.run("ASNSQL", "DB=DB2A", Path("DB2A.ASN.ASNCATM.QCAP.SQL").read_text(), rc=12)
    assert shape(box) == before
    fake.real.run("ASNCATM", f"{UPGRADE} ALLOW=RUNNING", rc=0)
    assert levels(box, "QCAP")[0] == "1140"


@pytest.mark.parametrize(("still_running", "rc", "level"), [(True, 8, "1021"), (False, 0, "1140")])
def test_fresh_monitor_rows_are_waited_out(box, fake, monkeypatch, still_running, rc, level):
    box.sql(MONITOR_ROW.format(0))
    waits = []

    def sleep(seconds):
        waits.append(seconds)
        if still_running:
            box.sql(MONITOR_ROW.format(1))

    monkeypatch.setattr("time.sleep", sleep)
    assert "Waiting 65 seconds" in fake.real.run("ASNCATM", UPGRADE, rc=rc).text
    assert (waits, levels(box, "QCAP")[0]) == ([65], level)


@pytest.mark.parametrize(("times", "rc"), [(1, 0), (99, 12)])
def test_a_timeout_on_the_catalog_is_retried_a_few_times(fake, times, rc):
    fake.fail("SYSCAT.COLUMNS", -911, times=times)
    fake.real.run("ASNCATM", "CHECK QCAP DB=DB2A", rc=rc)
    assert 1 < sum("SYSCAT.COLUMNS" in sql for sql in fake.sent) < 10


@pytest.mark.parametrize("sqlcode", [-551, -904])
def test_an_unreadable_parameter_table_gets_no_repair(fake, sqlcode):
    fake.fail("FROM ASN.IBMQREP_CAPPARMS", sqlcode)
    assert f"Could not read ASN.IBMQREP_CAPPARMS on DB2A: SQLCODE {sqlcode}" in (
        fake.real.run("ASNCATM", "CHECK QCAP DB=DB2A", rc=12).text
    )
    assert not Path("DB2A.ASN.ASNCATM.QCAP.SQL").exists()


def test_latest_is_refused_on_a_server_below_11_5(box, fake):
    info = fake.module.server_info
    fake.module.server_info = lambda handle: type(info(handle))(**vars(info(handle)) | {"DBMS_VER": "11.01.0405"})
    assert "Db2 11.1" in fake.real.run("ASNCATM", UPGRADE, rc=8).text
    fake.real.run("ASNCATM", f"{UPGRADE} POSSIBLE_LEVEL=1140.101", rc=0)


@pytest.mark.slow
def test_what_the_runbook_says_of_a_real_site(box, monkeypatch):
    demo.build(box.site)
    box.subsystem("NEWCODE")
    for side in ("QCAP", "QAPP"):
        box.control_tables(side, "1140.103", "NEWCODE")
    Path("asnqctlz.jcl").write_text("".join(path.read_text() for path in Path().glob("NEWCODE.*.SQL")))
    Path("asnqbndl.jcl").write_text(BIND_MEMBER)
    real, reached = fake_ibm_db.install(monkeypatch, box).real, []
    page = (Path(__file__).parents[2] / "docs/runbooks/migrate-two-sites.md").read_text()
    for block in re.findall(r"```shell\n(.*?)```", page, re.S):
        for command, *args in map(shlex.split, block.splitlines()):
            if command == "export":
                real.settings.update([args[0].split("=")])
            elif command == "unset":
                del real.settings[args[0]]
            else:
                real.site = type(real.site)(real.settings)
                rc, text = real.command(*([] if command == "asnutil" else [command]), *args)
                assert rc in OK, text
        reached.append(levels(box, "QCAP", schema="DEMO10")[0])
    assert reached == ["1021", "1140"]
    real.run("ASNQFALL", "DB=DB2A SCHEMA=DEMO10 RUNNOW=Y", rc=OK)
    assert levels(box, "QCAP", schema="DEMO10")[0] == "1021"


@pytest.mark.parametrize(
    ("sqlcode", "said"), [(-30081, "may be committed or not."), (-904, "Nothing was changed in Db2.")]
)
def test_a_commit_with_no_answer_is_not_called_rolled_back(fake, sqlcode, said):
    fake.fail("COMMIT", sqlcode, skip=1)  # the connection makes the first
    report = fake.real.run("ASNSQL", "DB=DB2A", "DELETE FROM ASN.IBMQREP_CAPMON;", rc=12)
    assert report.lines[-1].endswith(said)
