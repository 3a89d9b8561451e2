"""Through the ibm_db connection, with both sides at work at once."""

import pytest

from tests.compare.tables import counts, method
from tests.support import fake_ibm_db

NOON = "2027-01-04-12.00.00"


@pytest.fixture
def driver(tables, monkeypatch, small):
    rows = [(k, "a", "0.5", f"{NOON}.000000001", b"\0") for k in range(30)]
    target = [*rows[2:], (1, "a", "0.5", f"{NOON}.000000002", b"\0")]
    columns = "K INT, C {}, D DECIMAL(5, 2), T TIMESTAMP(9), B VARCHAR(2) FOR BIT DATA"
    tables.create(columns.format("CHAR(3)"), rows, target, columns.format("VARCHAR(3)"))
    fake = fake_ibm_db.install(monkeypatch, tables.box)
    tables.box = fake.real
    return fake


@pytest.mark.parametrize("point", ".,")
def test_compare_and_repair(tables, driver, point):
    driver.decimal_point = point
    report = tables.diff("DIFF=D")
    assert (counts(report), method(report)) == ((1, 0, 1), "checksums")
    tables.repair("DIFF=D RUNNOW=Y")
    tables.diff(rc=0)


def test_types_that_the_driver_cannot_tell(tables, driver):
    report = tables.diff(source="SELECT DISTINCT K, RTRIM(C), D, T, B FROM APP.T ORDER BY K")
    assert (counts(report), method(report)) == ((1, 0, 1), "rows")


def test_a_checksum_query_that_fails_midway(tables, driver):
    driver.fail("OVER", -802, skip=3)
    report = tables.diff()
    assert (counts(report), method(report)) == ((1, 0, 1), "rows")
    assert report.result["pairs"][0]["source_rows"] == 30


def test_a_failed_read_is_never_equal(tables, driver):
    driver.fail("AS F0, SUBSTR", -904, row=1)
    report = tables.diff(rc=12)
    assert (report.result["equal"], report.result["pairs"]) == (False, [])


@pytest.mark.parametrize(("type", "day"), [("TIME", ""), ("TIMESTAMP", "9999-12-31-")])
def test_hour_24_which_python_lacks(tables, monkeypatch, small, type, day):
    source = [(f"{day}24.00.00", n) for n in range(12)]
    tables.create(f"K {type}, N INT", source, [(f"{day}00.00.00", 0), *source[1:]])
    tables.box = fake_ibm_db.install(monkeypatch, tables.box).real
    assert counts(tables.diff()) == (1, 1, 0)
    tables.repair()
    tables.diff(rc=0)
