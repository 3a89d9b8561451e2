"""CANCEL ends the REXX half only. Python must notice, stop, and leave its report behind."""

import os
import re
import signal
import subprocess
import sys
import time

import pytest

from asnutil.zos import lifeline, statement_count
from asnutil.zos.lifeline import Lifeline

SCRIPT = ["INSERT INTO A.T VALUES (1);", "COMMIT;", "INSERT INTO A.T VALUES (2);", "COMMIT;"]


@pytest.fixture
def table(box):
    box.subsystem()
    box.sql("CREATE TABLE A.T (N INTEGER);")


def hexed(text):
    return text.encode("cp037").hex().upper()


@pytest.mark.parametrize("cancelled", [False, True])
def test_a_job_whose_step_is_gone_commits_nothing_and_keeps_its_report(box, table, tmp_path, cancelled):
    records = ["ASNSQL DB=DB2A", *SCRIPT]
    ours = {"ASNUTIL_SANDBOX": hexed(str(box.path)), "ASNUTIL_RECORDS": hexed(str(len(records)))}
    reader, writer = os.pipe()
    if cancelled:
        os.close(reader)
    done = subprocess.run(
        [sys.executable, "-m", "asnutil.launcher"],
        input="".join(f"{hexed(record)}.\n" for record in records).encode(),
        env={**os.environ, **ours, "TMPDIR": str(tmp_path)},
        stdout=writer,
    )
    os.close(writer)
    copies = list(tmp_path.glob("asnutil.ASNSQL.*.log"))
    if cancelled:
        assert (done.returncode, box.sql("SELECT N FROM A.T;")) == (12, [])
        [copy] = copies
        assert all(text in copy.read_text() for text in ("ASNU143I", "ASNU005E", "Nothing was changed", "ASNU145I"))
        assert copy.stat().st_mode & 0o077 == 0
    else:
        os.close(reader)
        assert (done.returncode, len(box.sql("SELECT N FROM A.T;")), copies) == (0, 2, [])


@pytest.mark.parametrize("sign", ["pipe", "parent"])
def test_the_step_is_looked_for_before_each_commit(box, table, monkeypatch, sign):
    answers = iter([True, False] if sign == "pipe" else [True, True])
    parents = iter([7, 7, 7] if sign == "pipe" else [7, 7, 1])
    monkeypatch.setattr(os, "getppid", lambda: next(parents))
    box.site.before_sql = Lifeline(lambda: next(answers)).before
    report = box.run("ASNSQL", "DB=DB2A", "\n".join(SCRIPT), rc=12)
    box.site.before_sql = None
    assert "ASNU005E" in report.ids and "Changes were committed in DB2A" in report.text
    assert box.sql("SELECT N FROM A.T;") == [(1,)]


def test_a_wait_is_cut_short(tmp_path, monkeypatch):
    monkeypatch.setattr(lifeline, "BEAT", 0.01)
    monkeypatch.setattr(lifeline.tempfile, "tempdir", str(tmp_path))
    earlier = signal.signal(signal.SIGTERM, signal.default_int_handler)
    line = Lifeline(lambda: False)
    try:
        with line.watching("ASNQCUT"), pytest.raises(KeyboardInterrupt):
            time.sleep(30)
    finally:
        signal.signal(signal.SIGTERM, earlier)
    [copy] = tmp_path.glob("asnutil.ASNQCUT.*.log")
    assert "ASNU145I" in copy.read_text()


def test_a_log_shows_progress_while_one_statement_runs(box, tmp_path, monkeypatch):
    box.subsystem()
    monkeypatch.setattr(statement_count, "INTERVAL", 0.01)
    seen = []

    def long_statement(sql):
        for _ in range(3000 if sql.startswith("CREATE") and not seen else 0):
            [log] = tmp_path.glob("*.LOG")
            seen.extend(re.findall(r"ASNU144I \S+ Still running, after [1-9]\d* SQL", log.read_text()))
            if seen:
                return
            time.sleep(0.01)

    box.site.before_sql = long_statement
    box.control_tables("QAPP")
    assert seen
