import shutil

import pytest

from asnutil.compare import checksums, comparer, ranges, recheck, scan
from asnutil.sandbox.clock import SandboxClock
from asnutil.zos.clock import Clock
from tests.compare.tables import Tables
from tests.support.rehearsal import Rehearsal


@pytest.fixture(scope="session")
def servers(tmp_path_factory):
    box = Rehearsal(tmp_path_factory.mktemp("compare") / "sandbox")
    Tables(box)
    return box.path


@pytest.fixture
def tables(box, servers):
    shutil.copytree(servers, box.path, dirs_exist_ok=True)
    return Tables(box, ())


@pytest.fixture(params=["MD5", "HASH8"])
def either(request, box):
    """Tables on platforms that take each of the hashes."""
    return request.getfixturevalue("tables") if request.param == "MD5" else Tables(box, ("luw", "luw"))


@pytest.fixture
def small(monkeypatch):
    """Ranges, stretches and buckets of a few rows, so that a small table takes every path of a large one."""
    monkeypatch.setattr(ranges, "FIRST_RANGE", 10)
    monkeypatch.setattr(ranges, "LARGEST_RANGE", 10)
    monkeypatch.setattr(ranges, "_STRAYS", 4)
    monkeypatch.setattr(scan, "STRETCH_ROWS", 2)
    monkeypatch.setattr(scan, "BUCKET_ROWS", 2)
    monkeypatch.setattr(recheck, "DENSE", 2)
    monkeypatch.setattr(comparer, "WATCHED_AT_ONCE", 9)


@pytest.fixture(autouse=True)
def seeded(monkeypatch):
    monkeypatch.setattr(checksums, "WORD", "Qx7Zk2Pw9Lm")


@pytest.fixture(autouse=True)
def few_rows(monkeypatch):
    """Even a small table is compared by checksums, until a test calls this."""
    usual = comparer.FEW_ROWS
    monkeypatch.setattr(comparer, "FEW_ROWS", -1)
    return lambda: monkeypatch.setattr(comparer, "FEW_ROWS", usual)


@pytest.fixture
def slept():
    return []


@pytest.fixture(autouse=True)
def waits(monkeypatch, slept):
    """Time passes only in waits. Each runs the next of these functions, as if that happened meanwhile."""
    events = []

    def wait(clock, seconds):
        slept.append(seconds)
        if seconds and events:
            events.pop(0)()

    for kind in (Clock, SandboxClock):
        monkeypatch.setattr(kind, "wait", wait)
        monkeypatch.setattr(kind, "seconds", lambda clock: sum(slept))
    return events
