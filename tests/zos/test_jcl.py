"""The reader and the writer."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from asnutil.messages import AsnError
from asnutil.zos import jcl, writer
from asnutil.zos.steps import read_job


def received(cards):
    """The PARM and the SYSIN that the launcher would get."""
    [step] = read_job(cards, lambda *_: ["//RUN EXEC PGM=IRXJCL", "//SYSIN DD DUMMY"], "ME").steps
    if step.parameters["PARMDD"]:
        return jcl.parmdd_text(step.dds[step.parameters["PARMDD"]][0].data), step.dds["SYSIN"][0].data
    return jcl.parm_text(step.parameters["PARM"]), step.dds["SYSIN"][0].data


PIECES = st.sampled_from(
    ["'", "''", "&", "&SYSUID", " ", "    ", ",", "//", "/*", "(", '"', "DB=DB2A", "x" * 23, "12345678"]
)


@settings(max_examples=600)
@given(st.lists(PIECES, max_size=40).map("".join), st.sampled_from(["", "S", "LONGNAME"]))
@pytest.mark.slow
def test_any_parm_is_read_back_unchanged(text, step):
    parm = f"ASNCATM {text}".rstrip()
    cards = writer.call(step, parm, "COND=(4,LT)")
    assert received(cards)[0] == parm
    assert all(len(card) <= 71 for card in cards)
    assert not any(card[70:] == "'" for card in cards if card.startswith("// "))


@given(st.lists(st.lists(PIECES, max_size=3).map("".join), max_size=6))
def test_any_data_is_read_back_unchanged(lines):
    assert received([*writer.call("S", "X"), *writer.data("SYSIN", lines)])[1] == lines


def test_a_parm_of_100_stays_a_parm():
    assert "PARMDD" not in "".join(writer.call("S", "x" * 100))
    assert "PARMDD" in "".join(writer.call("S", "x" * 101))


@pytest.mark.parametrize("parm", ["a\n//X EXEC PGM=OTHER", "x" * 40000, "x" + " " * 200 + "y"])
def test_what_no_card_can_hold_is_refused(parm):
    with pytest.raises(ValueError):
        writer.call("S", parm)


def test_blanks_up_to_column_71_are_part_of_a_continued_value():
    cards = ["//A EXEC PGM=X, a comment", "//* between", "// PARM='/ONE", "//             TWO=//''X'  another"]
    numbered = [f"{card:72}{n:08}" for n, card in enumerate(cards)]
    for form in (cards, numbered):
        [statement] = jcl.statements(form)
        assert jcl.parm_text(jcl.parameters(statement.operands)["PARM"]) == "/ONE" + " " * 58 + "TWO=//'X"


@pytest.mark.parametrize("value, text", [("(A,'B C',D=1)", "A,B C,D=1"), ("'A&&B'", "A&B"), ("''", ""), ("A", "A")])
def test_parm_forms(value, text):
    assert jcl.parm_text(value) == text


def test_a_continued_comment():
    cards = [f"{'//A EXEC PGM=X a comment':71}X", "//     that goes on", "//B DD DUMMY"]
    assert [statement.name for statement in jcl.statements(cards)] == ["A", "B"]


@pytest.mark.parametrize(
    "cards, problem",
    [
        (["//A EXEC PGM=X,", "//B DD *"], "ends with a comma"),
        (["//A EXEC PGM=X,", "//" + " " * 20 + "PARM=A"], "columns 4 to 16"),
        (["//A EXEC PGM=X,PARM='A", "//   B'"], "column 16"),
        (["//A EXEC PGM=X", "//  PARM=A"], "a comma is missing"),
        (["//A EXEC PGM=X,PARM='" + "A" * 55 + "'"], "passes column 71"),
        (["//A EXEC PGM=X,PARM=\u2018A\u2019"], r"U\+2018"),
        (["//A EXEC PGM=X,PARM='A\u2019"], r"U\+2019"),
        (["//a exec pgm=x"], "upper case"),
        (["//TOOLONGNAME EXEC PGM=X"], "1 to 8"),
        (["//A EXEC PGM=X,", *["//  A,"] * 2000], "more than 1000 times"),
        (["//A DD DUMMY"] * 10001, "more than 10000 statements"),
        (["// IF RC = 0"], "no THEN"),
    ],
)
def test_errors_name_their_cause(cards, problem):
    with pytest.raises(AsnError, match=problem):
        jcl.statements(cards)


def test_in_stream_keeps_line_numbers_and_takes_any_jcl():
    cards = [
        ("//!JOB JOB !ACCT,", False),
        ("/*JOBPARM S=*", False),
        ("//SYSIN DD *,DLM='@@'", False),
        ("/* a comment of SQL */ CREATE TABLE !CSH.T", True),
        ("@@", False),
        ("//more dd data", False),
        ("//kept", True),
        ("/*", False),
        ("stray data", True),
        ("//* a comment", False),
        ("more", True),
    ]
    assert jcl.in_stream([card for card, _ in cards]) == [card * kept for card, kept in cards]
