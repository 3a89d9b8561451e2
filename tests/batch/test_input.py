"""Input is read whole, or refused with its cause."""

import io
import sys
from datetime import datetime, timedelta
from pathlib import Path

import pytest

from asnutil.batch.report import unexpected
from asnutil.db2.plan import COMMIT, Step, script
from asnutil.zos import text
from asnutil.zos.cards import cards, run_together

LOG = 'ASN0732I "Q Capture" : "A" : "Initial" : The program started running with POSSIBLE_LEVEL: "1140.103".'
READERS = [
    "asnsql DB=DB2A --sysin in",
    "asnsql DB=DB2A --sysin -",
    "asnqstat DB=DB2A --sysin //'IN'",
    "asnclp --sysin in",
    "asncatm CHECK QCAP DB=DB2A REFERENCE=in",
    "asnqbndl DB=DB2A MEMBER=in",
    "asnltm CONFIG=in",
    "asnqlat JOBLOG=in",
    "submit in",
    "convert -",
]
CARDS = ["-- first", "VALUES 1;", "VALUES 2;"]
UNREADABLE = [
    *(("\n".join(CARDS).encode(codec), "not UTF-8 text (line 1") for codec in ("utf-16", "utf-16-le", "cp037")),
    ("".join(card.ljust(80) for card in CARDS).encode(), "no line ends"),
]


@pytest.fixture
def db(box):
    box.subsystem()
    box.sql("CREATE TABLE A.T (N INTEGER); INSERT INTO A.T VALUES (1), (2)")
    return box


def test_every_reader_gives_the_same_refusal(db, monkeypatch):
    db.control_tables("QCAP")
    (db.path / "datasets").mkdir(exist_ok=True)
    for command in READERS:
        for content, cause in UNREADABLE:
            Path("in").write_bytes(content)
            (db.path / "datasets" / "IN").write_bytes(content)
            monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content), "latin-1"))
            rc, report = db.command(*command.split())
            assert (rc, "ASNU050E" in report, cause in report) == (12, True, True), f"{command}: {report}"


@pytest.mark.parametrize("ending", ["\x1a", "\r\n\x1a\r\n", "\n\x1a\x1a\0\0"])
def test_ctrl_z_ends_a_file(ending):
    assert cards(text.read_whole(io.StringIO(f"A;{ending}"))) == cards(f"A;{ending}") == ["A;"]


@pytest.mark.parametrize(
    ("content", "cause"), [("A\n\x1aB\n", "line 2 has Ctrl-Z"), ("A\nB\udce9", "line 2, byte X'E9'")]
)
def test_a_refusal_gives_the_line(content, cause):
    with pytest.raises(ValueError, match=cause):
        text.read_whole(io.StringIO(content))


def test_a_log_may_quote_bytes_and_end_its_lines_as_z_os_does(monkeypatch):
    monkeypatch.setattr(text, "MAX_LINE", 200)
    lines = [LOG, "KEY \udcff", *["MORE"] * 100]
    assert list(text.read_lines(io.StringIO("\x85".join(lines)))) == [LOG, "KEY \ufffd", *lines[2:]]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("".join(f"{card:72}{n:08}" for n, card in enumerate(CARDS)) + "\r\n", True),
        ("*" * 80 + "RUNNOW=Y", True),
        (f"{'DB=A':80}* comment", True),
        (f"{LOG:133}{LOG:133}", True),
        (f"{'DB=A':72}00010000", False),
        ("SELECT " + "A, " * 50 + "B;".ljust(3), False),
        (f"{'DB=A':80}* comment\nRUNNOW=Y", False),
    ],
)
def test_records_that_run_together_are_told_from_one_long_line(content, expected):
    assert run_together(content) == expected


@pytest.mark.parametrize(
    ("ends", "dropped"),
    [
        (["00010000"], True),
        (["00010000", "", "00020000"], True),
        (["10000000", "20000000"], True),
        (["", "", "", "00010000", "00020000"], True),  # a numbered member after in-stream data
        (["10000000", ""], False),
        (["00010000", "", ""], False),
        (["20000000", "10000000", ""], False),
        (["", "", "", "10000000", "20000000"], False),
    ],
)
def test_sequence_numbers_are_a_property_of_the_file(ends, dropped):
    lines = [f"{'X >':72}{end}".rstrip() for end in ends]
    assert cards("\n".join(lines)) == (["X >"] * len(ends) if dropped else lines)


@pytest.mark.parametrize(
    "last", ["DELETE FROM A.T", "DELETE FROM A.T -- ;", "SELECT * FROM OLD TABLE (DELETE FROM A.T)", "DROP TABLE A.T"]
)
def test_a_last_statement_with_no_terminator_runs_nothing(db, last):
    report = db.run("ASNSQL", "DB=DB2A", f"INSERT INTO A.T VALUES (3); COMMIT;\n{last}", rc=12)
    assert "ASNU040E Line 2" in report.text and db.sql("SELECT COUNT(*) FROM A.T") == [(2,)]


@pytest.mark.parametrize("last", ["SELECT * FROM A.T", "commit", "CONNECT RESET", "-- done"])
def test_a_last_query_or_commit_needs_none(db, last):
    assert db.run("ASNSQL", "DB=DB2A", f"DELETE FROM A.T;\n{last}", rc=0).changed == ["DB2A"]


def test_our_own_script_runs_only_if_it_is_whole(db):
    lines = list(
        script(["X (asnutil 1)"], [Step("DELETE FROM A.T"), Step("INSERT INTO A.T VALUES (3)"), COMMIT], "zos")
    )
    for count in range(len(lines)):
        db.run("ASNSQL", "DB=DB2A", "\n".join(lines[:count]), rc=12)
    assert "ASNU041E" in db.run("ASNSQL", "DB=DB2A", "\n".join(lines[:-1] + lines), rc=12).ids
    assert db.sql("SELECT COUNT(*) FROM A.T") == [(2,)]
    db.run("ASNSQL", "DB=DB2A", "\n".join(f"{line:72}{n:08}" for n, line in enumerate(lines * 2)), rc=0)
    assert db.sql("SELECT N FROM A.T") == [(3,)]
    db.run("ASNSQL", "DB=DB2A", "\n".join(script(["X (asnutil 1)"], [], "zos")), rc=0)


def test_the_limits_hold_for_a_whole_concatenation(box, monkeypatch):
    monkeypatch.setattr(text, "MAX_LINES", 3)
    assert "SYSIN: it has more than the limit" in box.run("ASNQSTAT", "DB=A", "*\n" * 4, rc=12).text


def test_a_time_at_the_end_of_the_calendar_is_no_defect():
    with pytest.raises(OverflowError) as caught:
        datetime.max + timedelta(hours=5)
    assert (unexpected(caught.value).id, unexpected(OverflowError("other")).rc) == ("ASNU042E", 16)
