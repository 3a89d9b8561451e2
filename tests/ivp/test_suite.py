"""The suite as a whole, and its scratch schema."""

import json
import os
import re
from contextlib import closing
from itertools import count
from pathlib import Path

import pytest

from asnutil.messages import AsnError
from asnutil.programs.ivp import fence, suite
from asnutil.programs.ivp.scratch import MARKER, Scratch
from asnutil.zos import skeletons

BOTH = pytest.mark.parametrize("platform", ["zos", "luw"])
CATALOG = {
    "zos": [f"SYSIBM.SYS{name}" for name in ("TABLES", "COLUMNS", "TABLESPACE", "DATABASE", "SEQUENCES", "TRIGGERS")],
    "luw": [f"SYSCAT.{name}" for name in ("TABLES", "COLUMNS", "TABLESPACES", "SEQUENCES", "TRIGGERS")],
}


def objects(box):
    with closing(box.site.connect("DB2A")) as db:
        return [sorted(db.execute(f"SELECT * FROM {table}").rows, key=str) for table in CATALOG[db.platform]]


@pytest.mark.slow
def test_on_zos_from_a_shell_it_ends_with_0_and_leaves_nothing(box, temporary):
    box.subsystem()
    before, sent = objects(box), []
    box.site.before_sql = sent.append
    rc, output = box.command("asnivp", "SUITE", "DB=DB2A", "SCRATCH=IVP", "RUNLIB=DSN.RUNLIB.LOAD", "FORMAT=JSON")
    checks = json.loads(output)["result"]["checks"]
    assert rc == 0, output
    assert [check["name"] for check in checks] == [probe.name for probe in suite.PROBES]
    for check in checks:
        assert check.keys() == {"name", "status", "time"}
        assert check["status"] == (
            "not tried" if check["name"].startswith(("live", "monitor", "inferred")) else "holds"
        )
    assert not [sql for sql in sent if re.search(r"\bASN\.IBMQREP", sql)]
    assert objects(box) == before
    assert not os.listdir(temporary) and sorted(os.listdir()) == ["sandbox", "temporary"]


@pytest.mark.slow
def test_on_luw_the_sample_ends_with_0_and_leaves_nothing(box, temporary):
    box.subsystem(platform="luw")
    box.control_tables("QCAP")
    before = objects(box)
    Path("job").write_text("\n".join(skeletons.render("ASNSUITE", {"DSN": "DB2A", "CSH": "ASN"})))
    rc, output = box.command("submit", "job")
    assert rc == 0 and re.search(r"values.lobs +holds", output) and re.search(r"dsntep2.stops +not tried", output)
    assert objects(box) == before and not os.listdir(temporary)


@pytest.mark.slow
def test_with_a_reference_its_table_spaces_go_and_a_shared_table_is_left_alone(box, probing):
    box.subsystem()
    ddl, sent = "CREATE TABLESPACE TS IN DB SEGSIZE 4;\n", []
    for side in ("QCAP RESTARTQ=R ADMINQ=A", "QAPP"):
        box.run("ASNQCTLZ", f"{side} DB=DB2A QMGR=Q DATABASE=DB SQLOUT=ddl.sql", rc=(0, 4))
        ddl += Path("ddl.sql").read_text()
    Path("reference").write_text(ddl.replace("IN DATABASE DB", "IN DB.TS"))
    box.sql("CREATE TABLE ASN.IBMQREP_MCGSYNC (N INTEGER)")
    before, box.site.before_sql = objects(box), sent.append
    assert set(probing("job.create", "job.upgrade", parm="DB=DB2A REFERENCE=reference").status.values()) == {"holds"}
    assert any(sql.startswith("CREATE TABLESPACE") for sql in sent) and objects(box) == before


@BOTH
@pytest.mark.slow
def test_after_a_cancel_at_any_change_a_rerun_leaves_nothing(box, probing, platform):
    box.subsystem(platform=platform)
    before, left = objects(box), 0
    for stop_at in count(1):
        commits = count(1)

        def cancel(sql, stop_at=stop_at, commits=commits):
            if sql == "COMMIT" and next(commits) >= stop_at:
                raise KeyboardInterrupt

        box.site.before_sql = cancel
        stopped = probing("catalog.counters", rc=(0, 12))
        box.site.before_sql = None
        if not stopped.rc:
            break
        remains = objects(box) != before
        assert ("ASNU168E" in stopped.ids) == remains == ("ASNU166I" in probing("db2.errors").ids)
        assert objects(box) == before
        left += remains
    assert left >= 5


@BOTH
@pytest.mark.parametrize("marked", [False, True])
def test_a_schema_with_a_table_of_the_site_is_refused(box, probing, platform, marked):
    box.subsystem(platform=platform)
    if marked:
        with closing(box.site.connect("DB2A")) as db:
            Scratch(db, "IVP").create()
    box.sql(f"CREATE TABLE IVP.{'ORDERS' if marked else 'IBMQREP_CAPENQ'} (N INTEGER)")
    before = objects(box)
    assert "ASNU165E" in probing("db2.errors", rc=8).ids and objects(box) == before


@pytest.mark.parametrize(
    "theirs",
    [
        "CREATE DATABASE {0}",
        "CREATE DATABASE {0}; CREATE TABLE IVP.{1} (N INT) IN DATABASE {0}; CREATE TABLE A.T (N INT) IN DATABASE {0}",
        "CREATE DATABASE {0}; CREATE TABLE IVP.{1} (N INTEGER) IN DATABASE OTHER",
    ],
)
def test_a_database_that_is_not_the_suites_alone_is_refused(box, probing, theirs):
    box.subsystem()
    with closing(box.site.connect("DB2A")) as db:
        box.sql(theirs.format(Scratch(db, "IVP").database, MARKER))
    before = objects(box)
    assert "ASNU165E" in probing("db2.errors", rc=8).ids and objects(box) == before


def test_a_second_suite_does_not_clear_away_the_first(box, probing):
    box.subsystem()
    second = []

    def meanwhile(sql):
        if "IVP_ABSENT" in sql and not second:
            second.append(box.run("ASNIVP", "SUITE DB=DB2A SCRATCH=IVP", rc=8))

    box.site.before_sql = meanwhile
    assert probing("db2.errors").status == {"db2.errors": "holds"}
    assert "another suite" in second[0].text


@pytest.mark.parametrize(
    "parm", ["", "SCRATCH=ASN", "SCRATCH=SYSIBM", "SCRATCH=A SCHEMA=A", "SCRATCH=A SCHEMA=NONE", "SCRATCH=A RUNNOW=N"]
)
def test_bad_parameters_change_nothing(box, parm):
    box.subsystem()
    assert not box.run("ASNIVP", f"SUITE DB=DB2A {parm}", rc=12).changed


@pytest.mark.parametrize(
    "sql",
    [
        "CREATE TABLE {}.T (N INTEGER)",
        "CREATE UNIQUE INDEX IVP.I ON {}.T (N)",
        "LOCK TABLE {}.IBMQREP_CAPENQ IN SHARE MODE",
        "UPDATE {}.T SET N = (SELECT N FROM IVP.T)",
        "CALL SYSPROC.ADMIN_CMD('REORG TABLE {}.T')",
        "CREATE TABLESPACE T\n  IN {}",
        "DROP DATABASE {}",
    ],
)
def test_the_fence(sql):
    fence.check(sql.format("IVP"), "IVP", "IVP")
    with pytest.raises(AsnError):
        fence.check(sql.format("IVP2"), "IVP", "IVP")


def test_the_evidence_page_is_one_table_with_every_probe_and_no_other():
    page = (Path(__file__).parents[2] / "docs/evidence.md").read_text()
    assert page.count("\n|---") == 1
    groups = "|".join({probe.name.partition(".")[0] for probe in suite.PROBES})
    assert set(re.findall(rf"`((?:{groups})\.[a-z-]+)`", page)) == {probe.name for probe in suite.PROBES}
