"""Leaving tables out of a pattern, commands as they are typed, and forms that old scripts have."""

import re

import pytest

from tests.asnclp.conftest import SESSION

PATTERN = 'CREATE QSUB USING REPLQMAP M (SRC OWNER LIKE "HR" {});'


@pytest.mark.parametrize(
    ("clause", "parm", "rc", "sources"),
    [
        ("SRC EXCLUDE (HR.EMP)", "", 0, "DEPT"),
        ('SRC EXCLUDE ("*"."D*")', "", 0, "EMP"),
        ("SRC EXCLUDE (HR.EM_)", "", 4, "DEPT EMP"),
        ("", "IGNORE=HR.D*", 0, "EMP"),
    ],
)
def test_a_pattern_leaves_tables_out(pair, clause, parm, rc, sources):
    pair.clp(PATTERN.format(clause), rc, parm=f"RUNNOW=Y {parm}")
    assert [name for (name,) in pair.rows("SUBS", "SOURCE_NAME")] == sources.split()


def test_a_pattern_leaves_ignored_columns_out(pair):
    pair.clp(PATTERN.format(""), parm="RUNNOW=Y IGNORE=HR.*.NAME,HR.EMP.PAY")
    assert set(pair.rows("SRC_COLS", "SRC_COLNAME")) == {("ID",), ("DEPT",)}


def test_an_awkward_table_does_not_hide_the_others(pair):
    pair.sql('CREATE TABLE HR."too wide" (A VARCHAR(9000))')
    report = pair.clp(PATTERN.format(""), 8)
    assert [row["SOURCE_NAME"] for row in report.result["right"][0]["rows"]] == ["DEPT", "EMP"]
    assert pair.clp(PATTERN.format(re.search(r"SRC EXCLUDE \(.*\)", report.text)[0])).changed


def test_error_action_i_is_read_as_q(pair):
    commands = "ALTER REPLQMAP M USING error action i;" + PATTERN.format("ERROR ACTION I")
    assert pair.clp(commands, 4).ids.count("ASNU668W") == 2
    assert set(pair.rows("SENDQUEUES", "ERROR_ACTION") + pair.rows("TARGETS", "ERROR_ACTION")) == {("Q",)}


def test_schemas_are_listed_with_those_that_the_script_makes(pair):
    commands = """SET APPLY SCHEMA NEW; SET QMANAGER Q2 FOR APPLY SCHEMA; CREATE CONTROL TABLES FOR APPLY SERVER;
    LIST CAPTURE SCHEMA; LIST APPLY SCHEMA;"""
    lists = pair.clp(commands, parm="").result["lists"]
    assert [[(row["SCHEMA"], row["QMGR"]) for row in found["rows"]] for found in lists] == [
        [("ASN", "QM1")],
        [("ASN", "QM1"), ("NEW", "Q2")],
    ]


def test_runnow_runs_a_script_that_says_later_and_can_hold_one_back(pair):
    assert "ASNU630E" in pair.clp("SET RUN SCRIPT NOW; DROP REPLQMAP M;", 8, parm="RUNNOW=N").ids
    assert pair.clp("SET RUN SCRIPT LATER; DROP REPLQMAP M;").changed


def test_commands_are_taken_as_typed_at_the_prompt(pair):
    typed = (SESSION + "CREATE PUBQMAP P USING SENDQ PQ;").replace(";", "\n")
    assert pair.clp(typed, session="").changed
    assert "ASNU606E" in pair.clp("DROP PUBQMAP P\n", 12).ids  # here other commands have their semicolons
    rc, out = pair.command("asnclp", "DB=DB2A", "-exe", "LIST PUBQMAPS")
    assert rc == 0 and "1 publishing queue map" in out
    assert pair.command("asnclp", "-exe")[0] == 12
