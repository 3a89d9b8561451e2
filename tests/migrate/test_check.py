import shutil
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from asnutil.control.levels import parse
from asnutil.control.table_definitions import built_in
from asnutil.db2 import ddl
from asnutil.db2.dialect import dialect
from asnutil.db2.model import DataType, Placement
from tests.support.rehearsal import Rehearsal
from tests.support.schemas import (
    LEVELS,
    OK,
    PARMS,
    SIDES_AND_PLATFORMS,
    actions,
    levels,
    rows,
    shape,
    site,
    steps,
    tables,
)

SCRIPT = Path("DB2A.ASN.ASNCATM.QCAP.SQL")


def rebuild(box, platform, table):
    """Put this table, empty, in the place of the one with its name."""
    statements = [step.sql for step in dialect(platform).create_table(table, Placement(table.database))]
    statements += [ddl.create_index(table, index) for index in table.indexes if index.kind != "primary"]
    box.sql(";\n".join([f"DROP TABLE {ddl.name(table)}", "COMMIT", *statements]))


def with_column(box, platform, name, column, **changes):
    table = tables(box)[f"ASN.{name}"]
    rebuild(box, platform, table._replace(columns={**table.columns, column: table.columns[column]._replace(**changes)}))


def errors(report):
    return [message.text for message in report.messages if message.rc == 8]


def test_a_missing_column_and_index_are_named_and_repaired(box):
    site(box, "zos", "QCAP", "1140.103")
    whole = shape(box)
    box.sql("ALTER TABLE ASN.IBMQREP_CAPMON DROP COLUMN TRANS_QUEUED RESTRICT; DROP INDEX ASN.IX1SUBS")
    report = box.run("ASNCATM", "CHECK QCAP DB=DB2A", rc=8)
    column, index = errors(report)
    assert "IBMQREP_CAPMON.TRANS_QUEUED" in column and "inferred" in column
    assert "IX1SUBS" in index and "inferred" not in index
    assert SCRIPT.read_text().count("ALTER TABLE") == SCRIPT.read_text().count("CREATE INDEX") == 1
    assert not SCRIPT.with_suffix(".BAK").exists()
    box.run("ASNCATM", "CHECK QCAP DB=DB2A RUNNOW=Y", rc=4)
    assert shape(box) == whole
    assert "75001" in box.run("ASNSQL", "DB=DB2A", SCRIPT.read_text(), rc=12).text


def test_a_clean_check_leaves_an_earlier_script(box):
    site(box, "luw", "QCAP", "1021")
    box.run("ASNCATM", "UPGRADE QCAP DB=DB2A", rc=0)
    script = SCRIPT.read_text()
    box.run("ASNCATM", "CHECK QCAP DB=DB2A RUNNOW=Y", rc=0)
    assert (SCRIPT.read_text(), levels(box, "QCAP")[0]) == (script, "1021")


def test_what_is_unknown_or_wider_stays_as_information(box):
    site(box, "luw", "QCAP", "1021")
    box.sql("""ALTER TABLE ASN.IBMQREP_SUBS ADD COLUMN OUR_NOTE CHAR(3);
        CREATE INDEX ASN.OURS ON ASN.IBMQREP_SUBS (STATE);
        ALTER TABLE ASN.IBMQREP_SUBS ALTER COLUMN TOPIC SET DATA TYPE VARCHAR(300);
        CREATE TABLE ASN.IBMQREP_NEW (A INT);
        DROP INDEX ASN.IX1SUBS; CREATE INDEX ASN.ANOTHER_NAME ON ASN.IBMQREP_SUBS (SUB_ID DESC)""")
    before = shape(box)["ASN.IBMQREP_SUBS"]
    report = box.run("ASNQ1140", "DB=DB2A RUNNOW=Y", rc=0)
    assert (
        all(name in report.text for name in ("OUR_NOTE", "OURS", "IBMQREP_NEW")) and "ANOTHER_NAME" not in report.text
    )
    assert shape(box)["ASN.IBMQREP_SUBS"] == before


@pytest.mark.parametrize("platform", LEVELS)
@pytest.mark.parametrize(
    ("table", "column", "changes", "rc"),
    [
        ("IBMQREP_SENDQUEUES", "HEARTBEAT_INTERVAL", {"default": "60"}, 0),
        ("IBMQREP_COLVERSION", "VERSION_TIME", {"nullable": False}, 0),
        ("IBMQREP_SIGNAL", "SIGNAL_INPUT_IN", {"type": DataType("VARCHAR", 500)}, 0),
        ("IBMQREP_SUBS", "STATE", {"default": "'I'"}, 4),
        ("IBMQREP_SUBS", "STATE", {"nullable": True}, 4),
        ("IBMQREP_SUBS", "TOPIC", {"type": DataType("VARCHAR", 255)}, 8),
    ],
)
def test_only_differences_that_ibm_does_not_produce_count(box, platform, table, column, changes, rc):
    site(box, platform, "QCAP", "1021")
    with_column(box, platform, table, column, **changes)
    assert (column in box.run("ASNCATM", "CHECK QCAP DB=DB2A", rc=rc).text) == bool(rc)


def test_fix_pack_columns_are_optional_to_check_and_added_by_upgrade(box):
    site(box, "luw", "QAPP", "1140.101")
    box.sql("ALTER TABLE ASN.IBMQREP_TARGETS DROP COLUMN CODEPAGE_EXPAND_FACTOR; REORG TABLE ASN.IBMQREP_TARGETS")
    assert "CODEPAGE_EXPAND_FACTOR" in box.run("ASNV1140", "DB=DB2A", rc=0).text
    assert actions(box.run("ASNQ1140", "DB=DB2A RUNNOW=Y", rc=0)) == ["add column"]


@pytest.mark.parametrize("made_at", ["1140.101", "1140.106"])
def test_either_column_name_passes_at_an_undated_level(box, made_at):
    site(box, "luw", "QAPP", made_at)
    box.sql("UPDATE ASN.IBMQREP_APPLYPARMS SET CURRENT_LEVEL='1140.104', CONTROL_TABLES_LEVEL='1140.104'")
    assert steps(box.run("ASNCATM", "CHECK QAPP DB=DB2A", rc=4)) == []


def test_on_luw_a_reorg_comes_between_a_type_change_and_an_index(box):
    site(box, "luw", "QCAP", "1140.101")
    box.sql("DROP INDEX ASN.IX1CAPMON")
    report = box.run("ASNCATM", "UPGRADE QCAP DB=DB2A CONTROL_TABLE_LEVEL=1140.106 RUNNOW=Y", rc=0)
    on_capmon = [action for action, subject in steps(report) if subject.startswith("IBMQREP_CAPMON")]
    assert on_capmon == ["widen column", "widen column", "reorganise", "create index"]


def test_a_table_left_reorg_pending_is_named_and_reorganised(box):
    site(box, "luw", "QCAP", "1140.101")
    box.sql("ALTER TABLE ASN.IBMQREP_CAPMON ALTER COLUMN CURRENT_MEMORY SET DATA TYPE BIGINT")
    assert "REORG TABLE ASN.IBMQREP_CAPMON" in box.run("ASNV1140", "DB=DB2A", rc=8).text
    assert actions(box.run("ASNCATM", "CHECK QCAP DB=DB2A RUNNOW=Y", rc=0)) == ["reorganise"]
    box.run("ASNV1140", "DB=DB2A", rc=0)


def test_the_signal_table_needs_data_capture_and_may_be_at_a_proxy_source(box):
    site(box, "zos", "QCAP", "1140.103")
    box.sql("ALTER TABLE ASN.IBMQREP_SIGNAL DATA CAPTURE NONE")
    assert actions(box.run("ASNCATM", "CHECK QCAP DB=DB2A", rc=8)) == ["set data capture"]
    box.sql("DROP TABLE ASN.IBMQREP_SIGNAL")
    box.run("ASNV1140", "DB=DB2A", rc=8)
    box.sql("UPDATE ASN.IBMQREP_CAPPARMS SET REMOTE_SOURCE_DB_LOC = 'PROD'")
    assert "IBMQREP_SIGNAL" not in box.run("ASNV1140", "DB=DB2A", rc=4).text


TRIGGER = """CREATE TRIGGER ASN.AUDIT AFTER UPDATE OF MAX_TRANS ON ASN.IBMQREP_CAPPARMS FOR EACH ROW MODE DB2SQL
             DELETE FROM ASN.IBMQREP_ADMINMSG"""


@pytest.mark.parametrize(
    ("platform", "level", "damage", "named"),
    [
        ("zos", "1021", TRIGGER, "ASN.AUDIT"),
        ("luw", "1140.101", "CREATE VIEW OPS.SENT AS SELECT BYTES FROM ASN.IBMQREP_FILESEND_MON", "OPS.SENT"),
        ("zos", "1021", "ALTER TABLE ASN.IBMQREP_CAPMON DROP COLUMN TRANS_SPILLED RESTRICT", "TRANS_SPILLED"),
        (
            "zos",
            "1021",
            "DROP INDEX ASN.IX1PUBMAPCOL; COMMIT; UPDATE ASN.IBMQREP_SENDQUEUES SET PUBQMAPNAME='X'",
            "duplicates",
        ),
        ("zos", "1021", "ALTER TABLE ASN.IBMQREP_SRC_COLS ADD COLUMN WIDE VARCHAR(3763)", "table space"),
        ("luw", "1021", "ALTER TABLE ASN.IBMQREP_SENDQUEUES ADD COLUMN APPLY_LEVEL INTEGER", "APPLY_LEVEL"),
        ("luw", "1021", "DELETE FROM ASN.IBMQREP_CAPPARMS", "0 rows"),
        ("luw", "1021", "INSERT INTO ASN.IBMQREP_CAPPARMS (QMGR, RESTARTQ, ADMINQ) VALUES ('2', 'R', 'A')", "2 rows"),
        ("luw", "1140.101", "UPDATE ASN.IBMQREP_CAPPARMS SET CURRENT_LEVEL = 'LATEST'", "not a level"),
        ("luw", "1021", "DROP TABLE ASN.IBMQREP_CAPPARMS", "no table ASN.IBMQREP_CAPPARMS"),
    ],
)
def test_what_would_fail_is_said_before_anything_runs(box, platform, level, damage, named):
    site(box, platform, "QCAP", level)
    box.sql(damage)
    before = shape(box), rows(box)
    report = box.run("ASNCATM", f"UPGRADE QCAP DB=DB2A RUNNOW=Y ACTIVATE={LEVELS[platform][-1]}", rc=8)
    assert any(named in text for text in errors(report)), report.text
    assert (shape(box), rows(box)) == before
    assert not SCRIPT.exists()


def test_a_view_that_db2_regenerates_is_a_warning(box):
    site(box, "luw", "QCAP", "1140.101")
    box.sql("CREATE VIEW OPS.MEMORY AS SELECT CURRENT_MEMORY FROM ASN.IBMQREP_CAPMON")
    assert "OPS.MEMORY" in box.run("ASNCATM", "UPGRADE QCAP DB=DB2A ACTIVATE=1140.106", rc=4).text


@pytest.mark.parametrize(
    ("assignment", "rc"),
    [
        ("POSSIBLE_LEVEL='1140.106'", 0),
        ("CURRENT_LEVEL='1140.106'", 8),
        ("POSSIBLE_LEVEL='1140.0'", 8),
        ("CURRENT_LEVEL=NULL", 4),
        ("ARCH_LEVEL='1021'", 8),
    ],
)
def test_verify_checks_the_order_of_the_levels_and_writes_nothing(box, assignment, rc):
    site(box, "luw", "QAPP", "1140.101")
    box.sql(f"UPDATE ASN.IBMQREP_APPLYPARMS SET {assignment}")
    assert box.run("ASNV1140", "DB=DB2A", rc=rc).outputs == []


@pytest.fixture(scope="module")
def pristine(tmp_path_factory):
    """A sandbox for each platform and side, to copy."""
    made = {}
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("outputs"))
        for platform, side in SIDES_AND_PLATFORMS:
            made[platform, side] = Rehearsal(tmp_path_factory.mktemp("pristine") / "sandbox")
            made[platform, side].subsystem(platform=platform)
            made[platform, side].control_tables(side, LEVELS[platform][-1])
    return made


def narrower(data_type):
    if data_type.name in ("INTEGER", "BIGINT"):
        return DataType("SMALLINT")
    return data_type._replace(length=data_type.length // 2) if data_type.name == "VARCHAR" else None


@settings(max_examples=15)
@given(st.data())
@pytest.mark.parametrize(("platform", "side"), SIDES_AND_PLATFORMS)
@pytest.mark.slow
def test_check_finds_exactly_the_damage_and_repairs_what_needs_no_guess(box, pristine, platform, side, data):
    shutil.rmtree(box.path, ignore_errors=True)
    shutil.copytree(pristine[platform, side].path, box.path)
    whole, found = shape(box), tables(box)
    definition = built_in(side, platform, parse(LEVELS[platform][-1]))
    names = sorted(name for name in found if name != f"ASN.{PARMS[side]}")
    expected, guesses = [], 0
    for name in data.draw(st.lists(st.sampled_from(names), min_size=1, max_size=4, unique=True)):
        table = found[name]
        leeway = definition.tables[table.name].leeway
        columns = dict(table.columns)
        for column in data.draw(st.lists(st.sampled_from(list(table.columns.values())), max_size=3, unique=True)):
            if leeway[column.name].optional or column.generated:
                continue
            if narrower(column.type) and column.default is None and data.draw(st.booleans()):
                columns[column.name] = column._replace(type=narrower(column.type))
                expected.append(f"{name}.{column.name} is {narrower(column.type)}")
            elif column.nullable or column.default or data.draw(st.integers(0, 3)) == 0:
                del columns[column.name]
                expected.append(f"{name}.{column.name} {column.type} is missing")
                guesses += not column.nullable and column.default is None
        kept = []
        for index in table.indexes:
            if set(index.columns) <= set(columns) and (leeway[index.columns].optional or data.draw(st.booleans())):
                kept.append(index)
            elif not leeway[index.columns].optional:
                expected.append(f"({', '.join(index.columns)})")
        columns["OURS"] = next(iter(table.columns.values()))._replace(
            name="OURS", type=DataType("SMALLINT"), default=None, generated="", nullable=True
        )
        rebuild(box, platform, table._replace(columns=columns, indexes=tuple(kept)))

    report = box.run("ASNCATM", f"CHECK {side} DB=DB2A", rc=8 if expected else OK)
    findings = [m.text for m in report.messages if m.id in ("ASNU331E", "ASNU332E", "ASNU334E")]
    assert len(findings) == len(expected)
    assert all(any(item in text for text in findings) for item in expected)
    assert report.ids.count("ASNU352E") == guesses
    damaged = shape(box)
    box.run(
        "ASNCATM",
        f"UPGRADE {side} DB=DB2A RUNNOW=Y" if guesses else f"CHECK {side} DB=DB2A RUNNOW=Y",
        rc=8 if guesses else OK,
    )
    if guesses:
        assert shape(box) == damaged
    else:
        box.run("ASNCATM", f"UPGRADE {side} DB=DB2A RUNNOW=Y", rc=OK)  # an optional index may have gone with its column
        repaired = {
            n: ({c: v for c, v in cols.items() if c != "OURS"}, *rest) for n, (cols, *rest) in shape(box).items()
        }
        assert repaired == whole
        assert all("OURS" in shape(box)[name][0] for name in damaged if "OURS" in damaged[name][0])


def sql_replication(box, platform, component, schema="ASN"):
    with closing(box.site.connect("DB2A")) as db:
        for wanted in built_in(component, platform, parse("1021")).tables.values():
            table = wanted.table._replace(schema=wanted.table.schema or schema)
            db.execute(dialect(platform).create_table(table, Placement())[0].sql)
            for index in table.indexes:
                if index.kind != "primary":
                    db.execute(ddl.create_index(table, index))
        db.commit()


@pytest.mark.parametrize("platform", LEVELS)
def test_sql_replication_is_verified_by_component(box, platform):
    box.subsystem(platform=platform)
    box.run("ASNVSQL", "DB=DB2A", rc=8)
    sql_replication(box, platform, "CAP", "SQLCAP")
    sql_replication(box, platform, "APP")
    sql_replication(box, platform, "MON")
    box.sql("ALTER TABLE SQLCAP.IBMSNAP_CAPENQ RENAME COLUMN LOCK_NAME TO LOCKNAME")
    assert len(box.run("ASNVSQL", "DB=DB2A SCHEMA=*", rc=0).result["components"]) == 3
    box.sql("DROP TABLE ASN.IBMSNAP_SUBS_EVENT")
    assert errors(box.run("ASNVSQL", "DB=DB2A", rc=8)) == ["Table ASN.IBMSNAP_SUBS_EVENT is missing."]
    box.run("ASNVSQL", "MON DB=DB2A", rc=0)
    box.run("ASNVSQL", "CAP DB=DB2A SCHEMA=SQLCAP", rc=0)
    box.run("ASNVSQL", "CAP DB=DB2A", rc=8)


def test_only_db2s_own_hidden_columns_are_left_out_of_a_table(box):
    site(box, "zos", "QCAP", "1021")
    box.sql("""ALTER TABLE ASN.IBMQREP_SUBS ADD COLUMN OURS INTEGER IMPLICITLY HIDDEN;
               ALTER TABLE ASN.IBMQREP_SUBS ADD COLUMN DB2_GENERATED_DOCID_FOR_XML BIGINT IMPLICITLY HIDDEN""")
    assert list(tables(box)["ASN.IBMQREP_SUBS"].columns)[-1] == "OURS"


def test_sql_replication_as_sites_really_have_it(box):
    box.subsystem(platform="luw")
    sql_replication(box, "luw", "CAP", "CDC")
    sql_replication(box, "luw", "APP")
    box.sql("""DROP TABLE ASN.IBMSNAP_CAPSCHEMAS; CREATE TABLE CDC.IBMSNAP_CAPSCHEMAS (CAP_SCHEMA_NAME VARCHAR(128));
               CREATE UNIQUE INDEX CDC.X ON CDC.IBMSNAP_CAPSCHEMAS (CAP_SCHEMA_NAME);
               ALTER TABLE CDC.IBMSNAP_CAPPARMS DROP COLUMN STALE; REORG TABLE CDC.IBMSNAP_CAPPARMS""")
    report = box.run("ASNVSQL", "CAP DB=DB2A SCHEMA=CDC", rc=OK)
    assert "ASNU437I" in report.ids and "STALE" in report.text
    assert "control tables in: CDC" in box.run("ASNVSQL", "CAP DB=DB2A SCHEMA=NOPE", rc=8).text
    box.sql("""INSERT INTO ASN.IBMSNAP_APPLEVEL VALUES ('1021');
               INSERT INTO ASN.IBMSNAP_SUBS_SET (APPLY_QUAL, SET_NAME, SET_TYPE, WHOS_ON_FIRST, ACTIVATE, SOURCE_SERVER,
                 TARGET_SERVER, STATUS, LASTRUN, REFRESH_TYPE, CAPTURE_SCHEMA, OPTION_FLAGS, AUX_STMTS, ARCH_LEVEL)
               VALUES ('AQ', 'SET1', 'R', 'S', 1, 'S', 'T', 0, CURRENT TIMESTAMP, 'R', 'CDC', 'NNNN', 0, '1021')""")
    box.run("ASNVSQL", "APP DB=DB2A", rc=0)
    box.sql("UPDATE ASN.IBMSNAP_APPLEVEL SET ARCH_LEVEL = '1001'")
    assert "AQ.SET1" in box.run("ASNVSQL", "APP DB=DB2A", rc=8).text


def test_a_missing_table_is_not_followed_by_no_difference(net):
    report = net.run("ASNV1140", "DB=SRC", rc=4)
    assert "ASNU341W" in report.ids and "ASNU429I" in report.ids and "no difference" not in report.text


@pytest.mark.parametrize("net", ["zos 1021"], indirect=True)
def test_pending_changes_are_found_before_the_window(net):
    table = tables(net.box, "SRC")["ASN.IBMQREP_CAPPARMS"]
    space = f"{table.database}.{table.tablespace}"
    assert f"Table space {space} goes into advisory REORG" in net.run("ASNQ1140", "DB=SRC", rc=4).text
    net.sql(f"ALTER TABLESPACE {space} DSSIZE 8 G", "SRC")
    assert "ASNU435W" in net.run("ASNCATM", "CHECK QCAP DB=SRC", rc=4).ids
    report = net.run("ASNQ1140", "DB=SRC RUNNOW=Y", rc=8)
    assert f"REORG TABLESPACE {space}" in report.text and not report.changed


def test_two_q_captures_get_no_restart_queue_in_common(net):
    job = "QCAP DB=SRC SCHEMA=TWO ADMINQ=A CONTROL_TABLE_LEVEL=1021"
    assert "ASNU433E" in net.run("ASNQCTLZ", f"{job} QMGR=QM1 RESTARTQ=ASN.RESTARTQ", rc=8).ids
    net.run("ASNQCTLZ", f"{job} QMGR=QM2 RESTARTQ=ASN.RESTARTQ", rc=0)
    net.run("ASNQCTLZ", f"{job} QMGR=QM1 RESTARTQ=TWO.RESTARTQ", rc=0)


@pytest.mark.slow
def test_the_window_job_takes_several_schemas_and_never_says_to_run_its_scripts(box):
    box.subsystem()
    schemas = ["QC_1", "QC_2"]  # no part of a data set's name
    for schema in schemas:
        box.run(
            "ASNQCTLZ",
            f"QCAP DB=DB2A SCHEMA={schema} QMGR={schema} RESTARTQ=R ADMINQ=A CONTROL_TABLE_LEVEL=1021 RUNNOW=Y",
        )
    for member, level in (("ASNWINDO", "1140"), ("ASNWFALL", "1021")):
        _, job = box.command("jcl", member, "DSN=DB2A", "SIDES=QCAP", f"CSH={','.join(schemas)}", "ASH=NONE", "HLQ=H")
        Path("job").write_text(job)
        _, output = box.command("submit", "job")
        assert [levels(box, "QCAP", schema=schema)[0] for schema in schemas] == [level, level], output
        assert "ASNU407I" not in output and "ASNU409I" not in output
