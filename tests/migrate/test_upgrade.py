from itertools import combinations
from pathlib import Path

import pytest

from asnutil.db2.script import statements
from tests.support.schemas import (
    LEVELS,
    OK,
    PARMS,
    QUEUES,
    SIDES_AND_PLATFORMS,
    actions,
    levels,
    parms,
    restricted,
    rows,
    shape,
    site,
    steps,
    tables,
    values,
)

PAIRS = [(p, side, low, high) for p, side in SIDES_AND_PLATFORMS for low, high in combinations(LEVELS[p], 2)]
RENAMED = {"BYTES": "MQ_BYTES", "MESSAGES": "MQ_MESSAGES", "FILERECV_MAX_DISK_SPACE": "MAX_DISK_SPACE"}
MEANT_TO_CHANGE = {"ARCH_LEVEL", "CURRENT_LEVEL", "CONTROL_TABLES_LEVEL", "LOGRDBUFSZ", "APPLY_LEVEL"}


def output(side, kind="SQL", program="ASNCATM", db="DB2A"):
    return Path(f"{db}.ASN.{program}.{side}.{kind}").read_text()


@pytest.mark.parametrize(("platform", "side", "low", "high"), PAIRS)
@pytest.mark.slow
def test_up_back_and_up_again(box, platform, side, low, high):
    site(box, platform, side, low)
    site(box, platform, side, low, "SCRIPTED")
    box.subsystem("FRESH", platform)
    box.control_tables(side, high, "FRESH")
    before, scripted_before = rows(box), rows(box, "SCRIPTED")
    upgrade = f"UPGRADE {side} CONTROL_TABLE_LEVEL={high} ACTIVATE={high}"

    box.run("ASNCATM", f"{upgrade} DB=DB2A RUNNOW=Y", rc=OK)
    assert shape(box) == shape(box, "FRESH")
    assert parms(box, side) == parms(box, side, "FRESH")
    assert levels(box, side) == ("1140", high, high)
    after = rows(box)
    for name, old_rows in before.items():
        for old, new in zip(old_rows, after[name], strict=True):
            kept = {c: v for c, v in old.items() if c not in MEANT_TO_CHANGE}
            assert kept == {c: new[c] if c in new else new[RENAMED[c]] for c in kept}
    assert steps(box.run("ASNCATM", f"{upgrade} DB=DB2A", rc=OK)) == []
    assert steps(box.run("ASNCATM", f"CHECK {side} DB=DB2A", rc=OK)) == []

    box.run("ASNCATM", f"{upgrade} DB=SCRIPTED", rc=OK)
    assert rows(box, "SCRIPTED") == scripted_before
    assert max(map(len, output(side, db="SCRIPTED").splitlines())) <= 72
    box.sql(output(side, db="SCRIPTED"), "SCRIPTED")
    assert (shape(box, "SCRIPTED"), values(box, "SCRIPTED")) == (shape(box), values(box))

    box.sql(output(side, "BAK", db="SCRIPTED"), "SCRIPTED")
    assert restricted(rows(box, "SCRIPTED"), scripted_before) == scripted_before

    box.run("ASNQFALL", f"DB=DB2A LEVEL={low} RUNNOW=Y", rc=OK)
    assert steps(box.run("ASNCATM", f"CHECK {side} DB=DB2A", rc=OK)) == []
    again = box.run("ASNCATM", f"{upgrade} DB=DB2A RUNNOW=Y", rc=OK)
    assert set(actions(again)) <= {"set parameters", "set queues", "rename column"}
    assert (shape(box), rows(box)) == (shape(box, "FRESH"), after)


@pytest.mark.parametrize(
    ("platform", "first", "latest"), [("zos", "1140.0", "1140.103"), ("luw", "1140.101", "1140.101")]
)
def test_only_activate_raises_the_current_level(box, platform, first, latest):
    site(box, platform, "QAPP", "1021")
    box.run("ASNCATM", "UPGRADE QAPP DB=DB2A RUNNOW=Y", rc=4 if platform == "zos" else 0)
    assert levels(box, "QAPP") == ("1140", latest, first)
    box.run("ASNCATM", "UPGRADE QAPP DB=DB2A RUNNOW=Y ACTIVATE=LATEST", rc=OK)
    assert levels(box, "QAPP") == ("1140", latest, latest)


def test_queues_take_compatibility_which_stays_and_leftovers_count_as_null(box):
    site(box, "luw", "QCAP", "1140.106")
    box.sql("""UPDATE ASN.IBMQREP_CAPPARMS SET ARCH_LEVEL='1021', COMPATIBILITY='1001', POSSIBLE_LEVEL='junk';
               UPDATE ASN.IBMQREP_SENDQUEUES SET APPLY_LEVEL='1140.106' WHERE SENDQ='1'""")
    box.run("ASNCATM", "UPGRADE QCAP DB=DB2A RUNNOW=Y", rc=0)
    assert box.sql("SELECT APPLY_LEVEL FROM ASN.IBMQREP_SENDQUEUES") == [("1001",), ("1001",)]
    assert levels(box, "QCAP") == ("1140", "1140.101", "1140.101")
    assert (parms(box, "QCAP")["COMPATIBILITY"], parms(box, "QCAP")["POSSIBLE_LEVEL"]) == ("1001", None)
    assert "BYTES" in tables(box)["ASN.IBMQREP_FILESEND_MON"].columns


def test_a_negotiated_queue_level_stays(box):
    site(box, "zos", "QCAP", "1140.100")
    box.sql("UPDATE ASN.IBMQREP_SENDQUEUES SET APPLY_LEVEL='1140.100' WHERE SENDQ='1'")
    box.run("ASNQ1140", "DB=DB2A RUNNOW=Y", rc=4)
    assert box.sql("SELECT APPLY_LEVEL FROM ASN.IBMQREP_SENDQUEUES ORDER BY SENDQ") == [("1140.100",), ("1021",)]


def test_lob_send_option_changes_once_when_its_level_becomes_active(box):
    site(box, "zos", "QCAP", "1021")
    box.sql("UPDATE ASN.IBMQREP_CAPPARMS SET LOB_SEND_OPTION='S'")
    box.run("ASNCATM", "UPGRADE QCAP DB=DB2A RUNNOW=Y", rc=4)
    assert parms(box, "QCAP")["LOB_SEND_OPTION"] == "S"
    assert "LOB_SEND_OPTION was S" in box.run("ASNCATM", "UPGRADE QCAP DB=DB2A RUNNOW=Y ACTIVATE=1140.100", rc=4).text
    assert parms(box, "QCAP")["LOB_SEND_OPTION"] == "I"
    box.sql(output("QCAP", "BAK"))
    assert parms(box, "QCAP")["LOB_SEND_OPTION"] == "S"
    box.sql("UPDATE ASN.IBMQREP_CAPPARMS SET CURRENT_LEVEL='1140.100'")
    box.run("ASNCATM", "UPGRADE QCAP DB=DB2A RUNNOW=Y ACTIVATE=1140.103", rc=4)
    assert parms(box, "QCAP")["LOB_SEND_OPTION"] == "S"


@pytest.mark.parametrize(("old", "new"), [(256, 512), (128, 128)])
def test_the_log_buffer_grows_only_from_its_old_default(box, old, new):
    site(box, "luw", "QCAP", "1021")
    box.sql(f"UPDATE ASN.IBMQREP_CAPPARMS SET LOGRDBUFSZ={old}; UPDATE ASN.IBMQREP_SENDQUEUES SET MESSAGE_FORMAT='D'")
    report = box.run("ASNQ1140", "DB=DB2A RUNNOW=Y", rc=0)
    assert parms(box, "QCAP")["LOGRDBUFSZ"] == new
    assert "consumers of 1, 2" in report.text


@pytest.mark.parametrize(
    ("column", "parm", "rc", "level"),
    [
        (None, "", 0, "1140.101"),
        (None, "CONTROL_TABLE_LEVEL=1140.106", 0, "1140.106"),
        (None, "ACTIVATE=1140.106", 0, "1140.106"),
        (None, "CONTROL_TABLES_LEVEL=1140.110", 4, "1140.110"),
        (None, "POSSIBLE_LEVEL=1140.110", 0, "1140.106"),
        (None, "POSSIBLE_LEVEL=1140.104", 4, "1140.104"),
        ("1140.101", "", 4, "1140.101"),
        ("1140.106", "", 0, "1140.106"),
        ("1140.101", "POSSIBLE_LEVEL=1140.106", 0, "1140.106"),
        ("1140.101", "CONTROL_TABLE_LEVEL=1140.106", 8, "1140.101"),
        ("1140.101", "ACTIVATE=1140.106", 8, "1140.101"),
        ("1140.106", "POSSIBLE_LEVEL=1140.101 CONTROL_TABLE_LEVEL=1140.106", 8, "1140.101"),
        (None, "POSSIBLE_LEVEL=1021", 8, "1140.101"),
        (None, "CONTROL_TABLE_LEVEL=1021", 8, "1140.101"),
        (None, "CONTROL_TABLE_LEVEL=1140.100", 8, "1140.101"),
        (None, "ACTIVATE=1140.103 CONTROL_TABLE_LEVEL=1140.101", 8, "1140.101"),
    ],
)
def test_the_installed_code_bounds_the_level(box, column, parm, rc, level):
    site(box, "luw", "QAPP", "1140.101")
    if column:
        box.sql(f"UPDATE ASN.IBMQREP_APPLYPARMS SET POSSIBLE_LEVEL='{column}'")
    box.run("ASNCATM", f"UPGRADE QAPP DB=DB2A RUNNOW=Y {parm}", rc=rc)
    assert levels(box, "QAPP")[1] == level


def test_an_upgrade_lowers_no_level(box):
    site(box, "luw", "QAPP", "1140.106")
    assert steps(box.run("ASNQ1140", "DB=DB2A RUNNOW=Y", rc=0)) == []
    assert "ASNQFALL" in box.run("ASNCATM", "UPGRADE QAPP DB=DB2A RUNNOW=Y ACTIVATE=1140.101", rc=8).text
    assert levels(box, "QAPP") == ("1140", "1140.106", "1140.106")


@pytest.mark.parametrize("arch", ["100Z", "1001", "0973"])
def test_tables_below_1021_are_refused_with_the_jobs_that_lead_there(box, arch):
    site(box, "zos", "QCAP", "1021")
    box.sql(f"UPDATE ASN.IBMQREP_CAPPARMS SET ARCH_LEVEL='{arch}'")
    assert "ASNQ1021" in box.run("ASNCATM", "UPGRADE QCAP DB=DB2A", rc=8).text
    assert not list(Path().glob("*ASNCATM*.SQL"))


@pytest.mark.parametrize(("platform", "side"), SIDES_AND_PLATFORMS)
@pytest.mark.parametrize("when", ["twice", "elsewhere", "after another upgrade"])
def test_the_guard_fails_before_anything_changes(box, platform, side, when):
    site(box, platform, side, "1021")
    box.run("ASNQ1140", "DB=DB2A", rc=OK)
    script, db = output(side, program="ASNQ1140"), "DB2A"
    if when == "twice":
        box.sql(script)
    elif when == "elsewhere":
        site(box, platform, side, "1021", db := "DB2B")
    else:
        box.run("ASNCATM", f"UPGRADE {side} DB=DB2A RUNNOW=Y", rc=OK)
    before = shape(box, db), rows(box, db)
    assert "75001" in box.run("ASNSQL", f"DB={db}", script, rc=12).text
    assert (shape(box, db), rows(box, db)) == before


@pytest.mark.parametrize(
    "meanwhile",
    [
        "INSERT INTO ASN.IBMQREP_SENDQUEUES (PUBQMAPNAME, SENDQ) VALUES ('NEW', 'NEW')",
        "UPDATE ASN.IBMQREP_CAPPARMS SET COMPATIBILITY = '1001'",
        "UPDATE ASN.IBMQREP_CAPPARMS SET LOGRDBUFSZ = 1024",
    ],
)
def test_a_late_script_stops_when_a_value_that_it_relies_on_has_changed(box, meanwhile):
    site(box, "luw", "QCAP", "1021")
    box.run("ASNCATM", "UPGRADE QCAP DB=DB2A", rc=0)
    box.sql(meanwhile)
    before = shape(box), rows(box)
    assert "75001" in box.run("ASNSQL", "DB=DB2A", output("QCAP"), rc=12).text
    assert (shape(box), rows(box)) == before


def test_an_undo_script_runs_twice_but_not_after_a_later_upgrade(box):
    site(box, "zos", "QAPP", "1140.0")
    box.run("ASNCATM", "UPGRADE QAPP DB=DB2A CONTROL_TABLE_LEVEL=1140.100 RUNNOW=Y", rc=4)
    undo = output("QAPP", "BAK")
    box.sql(undo)
    box.sql(undo)
    box.run("ASNCATM", "UPGRADE QAPP DB=DB2A RUNNOW=Y", rc=4)
    box.run("ASNSQL", "DB=DB2A", undo, rc=12)
    assert levels(box, "QAPP")[1] == "1140.103"


def test_nothing_to_do_writes_an_idle_script_keeps_the_undo_and_logs_what_it_replaces(box):
    site(box, "luw", "QCAP", "1021")
    box.run("ASNCATM", "UPGRADE QCAP DB=DB2A RUNNOW=Y", rc=0)
    undo = output("QCAP", "BAK")
    report = box.run("ASNCATM", "UPGRADE QCAP DB=DB2A", rc=0)
    assert report.lines[-1].endswith("Nothing was changed in Db2.")
    assert [sql.split()[0] for _, sql in statements(output("QCAP").splitlines(), "luw")] == ["SELECT"]
    assert output("QCAP", "BAK") == undo
    assert "ADD COLUMN APPLY_LEVEL" in output("QCAP", "LOG")
    box.sql(output("QCAP"))
    box.sql(undo)
    assert "75001" in box.run("ASNSQL", "DB=DB2A", output("QCAP"), rc=12).text  # now there is something to do


def test_an_undo_script_that_a_later_plan_replaces_stays_runnable(box):
    site(box, "zos", "QCAP", "1021")
    before = rows(box)
    box.run("ASNCATM", "UPGRADE QCAP DB=DB2A CONTROL_TABLE_LEVEL=1140.100 ACTIVATE=LATEST RUNNOW=Y", rc=4)
    for _ in range(2):
        box.run("ASNCATM", "UPGRADE QCAP DB=DB2A", rc=4)
    box.sql(output("QCAP", "OLD"))
    assert restricted(rows(box), before) == before


def test_an_undo_to_1021_is_refused_like_a_fall_back(box):
    site(box, "zos", "QCAP", "1021")
    box.run("ASNCATM", "UPGRADE QCAP DB=DB2A RUNNOW=Y", rc=4)
    box.sql("UPDATE ASN.IBMQREP_CAPPARMS SET REMOTE_SOURCE_DB_LOC = 'PROD'")
    assert "75001" in box.run("ASNSQL", "DB=DB2A", output("QCAP", "BAK"), rc=12).text


def test_only_one_schemas_script_creates_the_shared_tables(box):
    box.subsystem(platform="luw")
    for schema in "AB":
        box.control_tables("QAPP", "1021", schema=schema)
    box.sql("DROP TABLE ASN.IBMQREP_MCGSYNC")
    box.run("ASNQ1140", "DB=DB2A SCHEMA=*", rc=0)
    for schema in "BA":
        box.sql(Path(f"DB2A.{schema}.ASNQ1140.QAPP.SQL").read_text())
    box.run("ASNV1140", "DB=DB2A SCHEMA=*", rc=0)


def test_a_new_zos_schema_gets_one_database_which_a_second_creation_reuses(box):
    site(box, "zos", "QCAP", "1021")
    [database] = {table.database for table in tables(box).values()}
    assert f"CREATE DATABASE {database};" in output("QCAP", program="ASNQCTLZ")
    box.sql(";".join(f"DROP TABLE {name}" for name in tables(box)))
    box.control_tables("QCAP")
    assert {table.database for table in tables(box).values()} == {database}


def test_the_engines_busy_tables_are_volatile_on_luw(box):
    site(box, "luw", "QAPP", "1021")
    assert "ALTER TABLE ASN.IBMQREP_DONEMSG\n  VOLATILE CARDINALITY;" in output("QAPP", program="ASNQCTLZ")


def test_new_tables_get_the_grants_of_the_parameter_table(box):
    site(box, "luw", "QCAP", "1021")
    box.sql("""GRANT SELECT, UPDATE ON ASN.IBMQREP_CAPPARMS TO GROUP DBAS;
               GRANT SELECT ON ASN.IBMQREP_CAPPARMS TO USER "a b" WITH GRANT OPTION""")
    box.run("ASNQ1140", "DB=DB2A RUNNOW=Y", rc=0)
    query = (
        "SELECT RTRIM(GRANTEE), GRANTEETYPE, SELECTAUTH, UPDATEAUTH FROM SYSCAT.TABAUTH WHERE TABNAME='{}' ORDER BY 1"
    )
    assert ("a b", "U", "G", "N") in box.sql(query.format("IBMQREP_CAPCMD"))
    assert box.sql(query.format("IBMQREP_CAPCMD")) == box.sql(query.format("IBMQREP_CAPPARMS"))


def test_on_zos_each_new_table_has_its_own_table_space_in_the_database_of_the_others(box):
    box.subsystem()
    box.run("ASNQCTLZ", "QAPP DB=DB2A QMGR=QM1 DATABASE=QREPDB SQLID=QADM CONTROL_TABLE_LEVEL=1021 RUNNOW=Y", rc=0)
    box.sql("DROP TABLE ASN.IBMQREP_SPILLQS; DROP TABLE ASN.IBMQREP_EXCEPTIONS")
    box.run("ASNQ1140", "DB=DB2A RUNNOW=Y", rc=4)
    found = tables(box).values()
    assert {table.database for table in found} == {"QREPDB"}
    assert len({table.tablespace for table in found}) == len(found) == 23


def test_both_sides_fit_one_schema_with_scripts_written_before_either_runs(box):
    box.subsystem(platform="luw")
    box.run("ASNQCTLZ", "QCAP DB=DB2A QMGR=QM1 RESTARTQ=R ADMINQ=A CONTROL_TABLE_LEVEL=1021", rc=0)
    box.run("ASNQCTLZ", "QAPP DB=DB2A QMGR=QM1 CONTROL_TABLE_LEVEL=1021", rc=0)
    for side in PARMS:
        box.sql(output(side, program="ASNQCTLZ"))
    box.run("ASNQ1140", "DB=DB2A", rc=0)
    for side in PARMS:
        box.sql(output(side, program="ASNQ1140"))
    assert box.run("ASNV1140", "DB=DB2A", rc=0).ids.count("ASNU405I") == 2


def test_creating_twice_does_nothing_and_never_overwrites(box):
    site(box, "luw", "QAPP", "1140.101")
    assert steps(box.run("ASNQCTLZ", "QAPP DB=DB2A QMGR=QM1 RUNNOW=Y", rc=0)) == []
    assert "QMGR QM1" in box.run("ASNQCTLZ", "QAPP DB=DB2A QMGR=QM2 RUNNOW=Y", rc=8).text
    box.run("ASNQCTLZ", "QAPP DB=DB2A QMGR=QM1 CONTROL_TABLE_LEVEL=1140.106 RUNNOW=Y", rc=8)
    assert (parms(box, "QAPP")["QMGR"], levels(box, "QAPP")[1]) == ("QM1", "1140.101")


@pytest.mark.parametrize("schema", ["S" * 128, 'it\'s "odd"; --' + "x " * 50 + "y"])
@pytest.mark.parametrize("platform", LEVELS)
def test_any_schema_name_stays_a_name(box, platform, schema):
    box.subsystem(platform=platform)
    name = '"' + schema.replace('"', '""') + '"'
    common = f"DB=DB2A SCHEMA={name} SQLOUT=" + ("//'OUT.SQL" if platform == "zos" else "OUT.SQL")
    for program, parm in (("ASNQCTLZ", "QCAP QMGR=Q RESTARTQ=R ADMINQ=A CONTROL_TABLE_LEVEL=1021"), ("ASNQ1140", "")):
        box.run(program, f"{parm} {common}", rc=OK)
        script = box.data_set("OUT.SQL") if platform == "zos" else Path("OUT.SQL").read_text()
        assert platform == "luw" or max(map(len, script.splitlines())) == 72
        box.sql(script)
    assert levels(box, "QCAP", schema=schema)[0] == "1140"


@pytest.mark.parametrize(("platform", "side"), SIDES_AND_PLATFORMS)
def test_a_blank_follows_every_comma_for_decimal_comma(box, platform, side):
    site(box, platform, side, "1021")
    box.run("ASNCATM", f"UPGRADE {side} DB=DB2A ACTIVATE={LEVELS[platform][-1]}", rc=OK)
    text = output(side) + output(side, "BAK") + output(side, program="ASNQCTLZ")
    assert QUEUES[side][1] in text
    assert text.count(",") == text.count(", ") + text.count(",\n")
