import json
from pathlib import Path

import pytest


@pytest.fixture
def table(box):
    box.subsystem(platform="luw")
    box.sql("CREATE TABLE A.T (N INTEGER, S VARCHAR(20), B CHAR(1) FOR BIT DATA)")


def test_result_sets(box, table):
    Path("in.sql").write_text("insert into a.t values (1, 'x;y', x'0A'), (22, null, null)#\nselect * from a.t#")
    whole = json.loads(box.command("asnsql", "DB=DB2A", "TERMINATOR=#", "FORMAT=JSON", "--sysin", "in.sql")[1])
    assert whole["result"] == {"rowsets": [{"columns": ["N", "S", "B"], "rows": [[1, "x;y", "0A"], [22, None, None]]}]}
    assert " 1  x;y  X'0A'" in box.run("ASNSQL", "DB=DB2A", "SELECT * FROM A.T", rc=0).text


def test_it_stops_at_the_first_error_and_keeps_only_what_was_committed(box, table):
    script = "INSERT INTO A.T (N) VALUES (1); COMMIT;\nINSERT INTO A.T (N) VALUES (2);\n"
    script += "DELETE FROM A.NOPE;\nDELETE FROM A.T;"
    report = box.run("ASNSQL", "DB=DB2A", script, rc=12)
    assert all(
        text in report.text for text in ("-204", "line 3: DELETE FROM A.NOPE", "up to line 1", "Changes were committed")
    )
    assert box.sql("SELECT N FROM A.T") == [(1,)]


@pytest.mark.parametrize(
    ("script", "rc"),
    [
        ("INSERT INTO A.T (N) VALUES (1); COMMIT; SELECT 'open", 12),
        ("INSERT INTO A.T (N) VALUES (1); COMMIT; CONNECT TO OTHER USER U USING secret", 12),
        ("CONNECT TO db2a USER U USING secret; INSERT INTO A.T (N) VALUES (1); ROLLBACK; SELECT * FROM A.T", 0),
        ("", 12),
    ],
)
def test_scripts_that_change_nothing_say_so(box, table, script, rc):
    report = box.run("ASNSQL", "DB=DB2A DEBUG=Y", script, rc=rc)
    assert report.lines[-1].endswith("Nothing was changed in Db2.") and "secret" not in report.text
    assert box.sql("SELECT N FROM A.T") == []


def test_schema_qualifies_names_and_runnow_is_refused(box, table):
    assert box.run("ASNSQL", "DB=DB2A SCHEMA=A", "SELECT COUNT(*) FROM T", rc=0).result["rowsets"][0]["rows"] == [(0,)]
    box.run("ASNSQL", "DB=DB2A RUNNOW=N", "INSERT INTO A.T (N) VALUES (1)", rc=12)


def test_a_statement_that_matches_no_row_is_named_and_changes_nothing(box, table):
    report = box.run("ASNSQL", "DB=DB2A", "\nUPDATE A.T SET N = 1 WHERE S = 'TYPO';", rc=0)
    assert "Line 2: the statement matched no row" in report.text and report.changed == []
