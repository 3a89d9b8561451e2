"""Each probe fails on a server that breaks its assumption. test_suite.py has the healthy twins."""

import re

import pytest

from asnutil.programs.ivp import cost
from asnutil.sandbox.database import SandboxDatabase
from asnutil.sandbox.zos import tso

# What the server is given in place of a part of each statement.
BROKEN = {
    "db2.errors": (r"IVP\.IVP_ABSENT", "("),
    "db2.guards": (r"RAISE_ERROR\('75001',", "CONCAT('75001',"),
    "db2.rollback": (r"IVP_UNITS \(N INTEGER", r"\g<0>, L INTEGER"),
    "db2.markers": (r"T TIMESTAMP,", "T TIMESTAMP(0),"),
    "db2.windows": (r"OVER \(ORDER BY A, B", "OVER (ORDER BY A, B, N"),
    "db2.clock": (r"CURRENT TIMESTAMP,", "CURRENT TIMESTAMP + 1 HOUR,"),
    "catalog.types": (r"LENGTH, LENGTH2", "LENGTH, LENGTH"),
    "catalog.generated": (r'"DEFAULT", DEFAULTVALUE', """REPLACE("DEFAULT", 'Q', 'N'), DEFAULTVALUE"""),
    "catalog.counters": (r"S\.MAXASSIGNEDVAL", "S.START"),
    "catalog.dependents": (r"R\.DELETERULE", "'A'"),
    "catalog.pending": (r"P\.OPTION_KEYWORD", "''"),
    "values.low-values": (r"X'00'", "' '"),
    "values.cyrillic": ("[\u0400-\u04ff]", "\x1a"),
    "values.emoji": ("\U0001f680", ""),
    "values.times": (r"(?s)^(INSERT INTO IVP\.IVP_TIMES_T \(ID, .*?\.)999999999999", r"\g<1>999999000000"),
}


def break_server(monkeypatch, pattern, replacement):
    execute = SandboxDatabase.execute
    monkeypatch.setattr(
        SandboxDatabase, "execute", lambda db, sql, values=(): execute(db, re.sub(pattern, replacement, sql), values)
    )


@pytest.mark.parametrize("name", BROKEN)
def test_a_broken_assumption_fails_its_line_and_names_the_programs(box, probing, monkeypatch, name):
    box.subsystem()
    break_server(monkeypatch, *BROKEN[name])
    report = probing(name, "db2.connections", rc=8)
    assert report.status == {name: "fails", "db2.connections": "holds"}
    assert re.search(rf"ASNU163E {name} +fails .*\n +Do not trust: \w", report.text) and "ASNU167I" in report.ids


def test_a_driver_that_commits_when_another_connection_is_used(box, probing, monkeypatch):
    box.subsystem()
    execute, used = SandboxDatabase.execute, set()

    def one_context(db, sql, values=()):
        for other in used - {db}:
            other.commit()
        used.add(db)
        return execute(db, sql, values)

    monkeypatch.setattr(SandboxDatabase, "execute", one_context)
    assert "ASNQSIG" in probing("db2.connections", rc=8).text


def test_what_builds_on_a_failed_job_is_not_tried(box, probing, monkeypatch):
    box.subsystem()
    break_server(monkeypatch, r"^CREATE TABLE IVP\.IBMQREP_CAPMON", "CREATE NO TABLE")
    status = probing("job.", rc=8).status
    assert status.pop("job.create") == "fails" and set(status.values()) == {"not tried"}


def test_a_dsntep2_that_tolerates_one_error(box, probing, monkeypatch):
    box.subsystem()
    monkeypatch.setattr(tso, "ERRORS_PAST_LIMIT", 1)
    assert "ASNWINDO" in probing("dsntep2", parm="DB=DB2A RUNLIB=A.B", rc=8).text
    assert probing("dsntep2").status == {"dsntep2.stops": "not tried"}


def test_a_job_that_cannot_run_proves_nothing(box, probing, monkeypatch):
    box.subsystem()
    monkeypatch.setattr(tso, "execute", lambda *job: 12)
    assert probing("dsntep2", parm="DB=DB2A RUNLIB=A.B").status == {"dsntep2.stops": "not tried"}


@pytest.mark.parametrize("delays, complaint", [([600, 600], "as much as the table"), ([0, 6000], "much faster")])
def test_a_dear_ordered_pass(box, probing, monkeypatch, delays, complaint):
    box.subsystem()
    monkeypatch.setattr(cost, "_seconds", lambda *args, left=list(delays), **scope: left.pop(0))
    assert complaint in probing("compare.cost", rc=8).text
