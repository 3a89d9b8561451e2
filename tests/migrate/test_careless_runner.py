"""Under a runner that goes on after every error, no script sets a level, changes a value or sends a signal wrongly."""

import shutil
from contextlib import closing
from pathlib import Path

import pytest

from asnutil.db2.script import statements
from tests.support.runners import run_ignoring_errors
from tests.support.schemas import OK, PARMS, levels, parms, restricted, rows


def carelessly(net, db, script, fails=lambda sql: False):
    with closing(net.box.site.connect(db)) as connection:
        return run_ignoring_errors(connection, script, fails)


def unchanged(net, db, before):
    now = rows(net.box, db)
    return all(len(now[table]) == len(before[table]) for table in before) and restricted(now, before) == before


def script(net, db, job, rc=OK):
    program, _, parm = job.partition(" ")
    net.run(program, f"{parm} DB={db} SQLOUT=JOB.SQL", rc=rc)
    return Path("JOB.SQL").read_text()


@pytest.mark.parametrize(
    ("net", "db", "job"),
    [
        ("zos 1021", "SRC", "ASNQ1140"),
        ("luw 1021", "TGT", "ASNCATM UPGRADE QAPP"),
        ("zos 1140.103", "SRC", "ASNQFALL LEVEL=1140.100"),
        ("zos 1140.103", "TGT", "ASNQFALL"),
        ("zos 1140.103", "SRC", "ASNQFALL APPLY_LEVEL=1021"),
        ("zos 1140.103", "SRC", "ASNQSIG CAPSTOP SUBNAME=T1"),
        ("luw 1140.106", "SRC", "ASNQSIG REDEFINE_REPL_KEY SUBNAME=T1 COLUMNS=A"),
        ("luw 1021", "TGT", "ASNQPARM QAPP SET=WARNTXLATENCY:500"),
    ],
    indirect=["net"],
)
def test_a_script_and_its_undo_change_no_row_elsewhere(net, db, job):
    side = "QCAP" if db == "SRC" else "QAPP"
    if db == "SRC" and "APPLY_LEVEL" in rows(net.box, db)["ASN.IBMQREP_SENDQUEUES"][0]:
        net.set(db, "SENDQUEUES", APPLY_LEVEL=parms(net.box, side, db)["CURRENT_LEVEL"])
    for text in (script(net, db, job), Path("JOB.BAK").read_text()):
        before = rows(net.box, db)
        carelessly(net, db, text.replace(f"'{db}'", "'OTHER'"))  # it is for another server
        net.set(db, PARMS[side][8:], QMGR="QMTEST")  # or for another database of this name
        assert carelessly(net, db, text)
        net.set(db, PARMS[side][8:], QMGR="QM1")
        assert unchanged(net, db, before)
        carelessly(net, db, text)  # the DDL is there by now, and fails
        assert not unchanged(net, db, before)


def test_new_tables_get_no_parameter_row_elsewhere_or_when_one_is_missing(net):
    text = script(net, "SRC", "ASNQCTLZ QAPP SCHEMA=NEW QMGR=QM1")
    carelessly(net, "TGT", text)
    carelessly(net, "SRC", text, lambda sql: sql.startswith("CREATE TABLE NEW.IBMQREP_DONEMSG"))
    assert [net.sql("SELECT COUNT(*) FROM NEW.IBMQREP_APPLYPARMS", db) for db in ("SRC", "TGT")] == [[(0,)], [(0,)]]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("net", "level", "kinds"),
    [
        (
            "zos 1021",
            "1140.103",
            ["ADD COLUMN CURRENT_LEVEL", "ADD COLUMN IS_PART_KEY", "SET DATA TYPE", "SET APPLY_LEVEL"],
        ),
        ("luw 1021", "1140.106", ["CREATE TABLE", "CREATE INDEX", "CREATE UNIQUE INDEX", "SET DATA TYPE", "ADMIN_CMD"]),
    ],
    indirect=["net"],
)
def test_no_level_is_set_after_a_statement_has_failed(net, tmp_path, level, kinds):
    text = script(net, "SRC", f"ASNCATM UPGRADE QCAP ACTIVATE={level}")
    saved = shutil.copytree(net.box.path, tmp_path / "saved")
    every = [sql for _, sql in statements(text.splitlines(), "luw" if "+c" in text else "zos")]
    for kind in [*kinds, None]:
        failing = kind and [sql for sql in every if kind in " ".join(sql.split())][-1]
        shutil.copytree(saved, net.box.path, dirs_exist_ok=True)
        carelessly(net, "SRC", text, lambda sql, failing=failing: sql == failing)
        assert levels(net.box, "QCAP", "SRC")[0] == ("1021" if kind else "1140"), kind


@pytest.mark.parametrize("net", ["luw 1140.106"], indirect=True)
def test_no_level_is_lowered_after_a_rename_has_failed(net):
    carelessly(net, "SRC", script(net, "SRC", "ASNQFALL LEVEL=1140.101"), lambda sql: "TO MESSAGES" in sql)
    assert levels(net.box, "QCAP", "SRC")[2] == "1140.106"


@pytest.mark.parametrize("net", ["luw 1021"], indirect=True)
def test_an_undo_leaves_what_was_tuned_since_or_never_changed(net):
    text, undo = script(net, "SRC", "ASNQ1140"), Path("JOB.BAK").read_text()
    carelessly(net, "SRC", text, lambda sql: sql.startswith("UPDATE"))
    net.set("SRC", "CAPPARMS", LOGRDBUFSZ=512)
    net.sql(undo, "SRC")
    assert parms(net.box, "QCAP", "SRC")["LOGRDBUFSZ"] == 512
    net.set("SRC", "CAPPARMS", LOGRDBUFSZ=256)
    net.run("ASNQ1140", "DB=SRC RUNNOW=Y", rc=0)
    net.set("SRC", "CAPPARMS", LOGRDBUFSZ=4096)
    net.set("SRC", "SENDQUEUES", APPLY_LEVEL="1001")  # COMPATIBILITY 1021 would be too high for this Q Apply
    assert carelessly(net, "SRC", undo) and levels(net.box, "QCAP", "SRC")[0] == "1140"
    net.set("SRC", "SENDQUEUES", APPLY_LEVEL="1021")
    net.sql(undo, "SRC")
    assert (levels(net.box, "QCAP", "SRC")[0], parms(net.box, "QCAP", "SRC")["LOGRDBUFSZ"]) == ("1021", 4096)


@pytest.mark.parametrize("net", ["luw 1021"], indirect=True)
def test_after_a_fall_back_the_undo_of_the_upgrade_still_restores_its_values(net):
    before = rows(net.box, "SRC")
    net.run("ASNQ1140", "DB=SRC RUNNOW=Y", rc=0)
    net.run("ASNQFALL", "DB=SRC RUNNOW=Y", rc=OK)
    assert not unchanged(net, "SRC", before)
    net.sql(Path("SRC.ASN.ASNQ1140.QCAP.BAK").read_text(), "SRC")
    assert unchanged(net, "SRC", before)


def test_each_guard_stands_twice_where_dsntep2_may_tolerate_one_error(net):
    every = [sql for _, sql in statements(script(net, "SRC", "ASNQFALL").splitlines(), "zos")]
    [first, second] = [number for number, sql in enumerate(every) if "RAISE_ERROR" in sql]
    assert second == first + 1 and every[first] == every[second]
