"""Ranges of keys: progress, resuming, splitting, collations, and how much is fetched."""

import re
from itertools import product
from pathlib import Path

import pytest

from asnutil.compare import ranges, scan
from asnutil.sandbox.sql.context import Context
from tests.compare.tables import counts, keys, method

MIXED = [f"{first}{n:02}" for first in "aA1" for n in range(20)]


@pytest.fixture
def ebcdic(monkeypatch):
    """The z/OS subsystem sorts as EBCDIC does: small letters, capitals, digits."""
    plain = Context.__init__

    def order(left, right):
        left, right = (text.rstrip(" ").encode("cp037") for text in (left, right))
        return (left > right) - (left < right)

    def init(self, sqlite, platform, *more):
        plain(self, sqlite, platform, *more)
        if platform == "zos":
            sqlite.create_collation("RTRIM", order)

    monkeypatch.setattr(Context, "__init__", init)


def changed(tables, type, values, every):
    """Each so many rows differs. Returns those keys as the result lists them."""
    tables.create(f"K {type}, V INT", [(k, 0) for k in values], [(k, n % every == 0) for n, k in enumerate(values)])
    return sorted((("changed", (k,)) for k in values[::every]), key=repr)


KINDS = {
    "INT": [None, *range(50)],
    "BIGINT": [n**9 for n in range(-25, 25)],
    "VARCHAR(20)": [f'it\'s "{n:02}" x' for n in range(50)],
    "TIMESTAMP": [f"2027-01-04-10.00.{n:02}.5" for n in range(50)],
}


@pytest.mark.parametrize("type", KINDS)
def test_resume_and_split(tables, small, type):
    found = changed(tables, type, KINDS[type], 7)
    whole = tables.diff(rc=8)
    assert keys(whole) == found
    lines = re.findall(r"(\d+) differences?\. Resume with (.*)", Path("DB2A.DB2B.ASNTDIFF.LOG").read_text())
    assert len(lines) >= 4
    before, parm = lines[2]
    rest = tables.diff(parm)
    assert int(before) + rest.result["changed"] == len(found)
    assert "only keys from" in rest.text

    parts = [tables.diff(part["parameters"]) for part in tables.diff("SPLIT=3", rc=0).result["ranges"]]
    assert len(parts) == 3
    assert sorted((key for part in parts for key in keys(part)), key=repr) == found
    assert sum(part.result["pairs"][0]["source_rows"] for part in parts) == len(KINDS[type])
    assert len({part.outputs[0] for part in parts}) == 3


@pytest.mark.parametrize("second", [lambda n: f"it's, ({n:02})", lambda n: None if n % 5 == 0 else f"{n:02}"])
def test_resume_and_split_within_one_value_of_the_first_column(tables, small, second):
    rows = [(7, second(n), n) for n in range(45)]
    tables.create("K INT, L VARCHAR(20), V INT", rows, [(k, name, v + (v % 7 == 1)) for k, name, v in rows], key="K, L")
    whole = tables.diff(rc=8)
    before, parm = re.findall(r"(\d+) differences?\. Resume with (.*)", whole.text)[1]
    assert parm.startswith("KEYFROM=\"(7,'")
    assert int(before) + tables.diff(parm).result["changed"] == whole.result["changed"] == 7

    parts = [tables.diff(part["parameters"]) for part in tables.diff("SPLIT=3", rc=0).result["ranges"]]
    assert len(parts) == 3
    assert sorted((key for part in parts for key in keys(part)), key=repr) == keys(whole)
    assert sum(part.result["pairs"][0]["source_rows"] for part in parts) == len(rows)
    assert tables.diff("KEYFROM=7").result["changed"] == 7
    for bad in ("KEYFROM=(7,'a','b')", "KEYFROM=(x,'a')", "KEYFROM=(7,'a') KEYTO=7"):
        assert "ASNU724E" in tables.diff(bad, rc=12).ids


def numbers(tables, key, source="N", target="N", rows=1000, kept="1 = 1"):
    start = "SELECT BIGINT(1) FROM SYSIBM.SYSDUMMY1"
    table = f"WITH S (N) AS ({start} UNION ALL SELECT N + 1 FROM S WHERE N < {rows})"
    tables.box.sql(f"INSERT INTO APP.T {table} SELECT {key}, {source} FROM S;")
    tables.on_target(f"INSERT INTO APP.T {table} SELECT {key}, {target} FROM S WHERE {kept};")


@pytest.mark.parametrize(("type", "key", "queries"), [("BIGINT", "N", 8), ("CHAR(19)", "DIGITS(N)", 9)])
def test_a_gap_takes_few_queries_even_with_its_recheck(tables, monkeypatch, type, key, queries):
    """A count, a pass, a fetch and a recheck on each side. Text may sort elsewhere, so the target is asked by key."""
    monkeypatch.setattr(ranges, "FIRST_RANGE", 100)
    tables.create(f"K {type}, V INT")
    numbers(tables, key, rows=3000, kept="N NOT BETWEEN 1001 AND 2200")
    report = tables.diff("DEBUG=Y")
    assert counts(report) == (1200, 0, 0)
    assert sum("ASNUTIL_ROWS" in message.text for message in report.messages) == queries


def test_equal_tables_move_no_rows(tables):
    tables.create("K VARCHAR(9), V INT")
    numbers(tables, "VARCHAR(N)")
    assert tables.diff(rc=0).result["pairs"][0]["fetched"] == {"source": 2, "target": 2}


def test_keys_that_sort_differently_everywhere_are_not_all_fetched(tables, ebcdic, monkeypatch):
    monkeypatch.setattr(scan, "BUCKET_ROWS", 10)
    tables.create("K CHAR(6), V INT")
    numbers(tables, "SUBSTR(HEX(HASH(VARCHAR(N), 0)), 1, 6)", target="NULLIF(N, 777)")
    report = tables.diff()
    assert counts(report) == (0, 0, 1)
    assert max(report.result["pairs"][0]["fetched"].values()) < 350


def test_keys_with_nulls_are_not_all_fetched(either, monkeypatch):
    monkeypatch.setattr(scan, "BUCKET_ROWS", 10)
    either.create("K INT, V INT")
    numbers(either, "NULLIF(N, 5)", target="NULLIF(N, 777)")
    report = either.diff()
    assert keys(report) == [("changed", (777,))]
    assert max(report.result["pairs"][0]["fetched"].values()) < 350


def test_unlike_collations(tables, small, ebcdic):
    found = changed(tables, "CHAR(3)", MIXED, 9)
    report = tables.diff()
    assert keys(report) == found
    assert "ASNU706I" in report.ids


def test_digits_sort_alike_in_any_collation(tables, small, ebcdic):
    found = changed(tables, "CHAR(3)", [f"{n:03}" for n in range(40)], 9)
    report = tables.diff()
    assert keys(report) == found
    assert "ASNU704I" in report.ids


def test_a_few_keys_in_other_ranges_count_once(tables, small, ebcdic):
    found = changed(tables, "CHAR(3)", ["A", "B", *(f"{n:03}" for n in range(40))], 9)
    report = tables.diff()
    assert (keys(report), counts(report)) == (found, (0, 0, len(found)))
    assert "ASNU704I" in report.ids


def test_ranges_given_by_hand_miss_nothing_in_unlike_collations(tables, small, ebcdic):
    found = changed(tables, "CHAR(3)", MIXED, 9)
    parts = [tables.diff(parm) for parm in ("KEYTO=A10", "KEYFROM=A10 KEYTO=110", "KEYFROM=110")]
    assert {key for part in parts for key in keys(part)} == set(found)


@pytest.mark.parametrize("key", ["N", "N * N * N", "VARCHAR(N)", "CASE WHEN N < 9 THEN -N * 99999999 ELSE N END"])
def test_only_unequal_stretches_are_fetched(either, monkeypatch, key):
    tables = either
    monkeypatch.setattr(scan, "STRETCH_ROWS", 16)
    monkeypatch.setattr(ranges, "FIRST_RANGE", 500)
    tables.create(f"K {'VARCHAR(9)' if 'CHAR' in key else 'BIGINT'}, V INT")
    numbers(tables, key, target="NULLIF(N, 777)")
    report = tables.diff()
    assert counts(report) == (0, 0, 1)
    assert max(report.result["pairs"][0]["fetched"].values()) < 250


@pytest.mark.parametrize(("limit", "found", "truncated"), [(3, 3, True), (9, 9, True), (10, 10, False), (0, 10, False)])
def test_maxdiff(tables, small, limit, found, truncated):
    changed(tables, "INT", list(range(50)), 5)
    report = tables.diff(f"MAXDIFF={limit}", rc=8)
    assert (report.result["changed"], report.result["truncated"]) == (found, truncated)


def test_rangecol(tables):
    days = [(1, "2027-01-01-00.00.00"), (2, "2027-01-02-23.59.59.5"), (3, "2027-01-03-00.00.00")]
    tables.create("K INT, T TIMESTAMP", days, [(1, "2020-01-01-00.00.00")])
    assert keys(tables.diff('RANGECOL="t from:2027-01-01 to:2027-01-02"')) == [("changed", (1,)), ("source_only", (2,))]
    assert keys(tables.diff('RANGECOL="T FROM: 2027-01-03-00.00.00.0000"')) == [("source_only", (3,))]


@pytest.mark.parametrize(
    "parm",
    ['KEYFROM="1 OR 1=1"', "KEYFROM=5 KEYTO=5", 'RANGECOL="NOPE TO:1"', 'RANGECOL="K TO:x"', "RANGECOL=K", "SPLIT=1"],
)
def test_bad_bounds(tables, parm):
    tables.create("K INT")
    assert parm.split("=")[0] in tables.diff(parm, rc=12).messages[-2].text


@pytest.mark.parametrize(
    ("type", "value", "expected"),
    [("VARCHAR(9)", "a", "rows"), ("VARCHAR(9)", "\ufffd", "checksums"), ("CLOB(1M)", "a", "checksums")],
)
def test_a_few_plain_rows_need_no_checksums(tables, few_rows, type, value, expected):
    few_rows()
    tables.create(f"K INT, V {type}", [(1, value)], [(1, value)])
    report = tables.diff(rc=0)
    assert (method(report), report.result["pairs"][0]["source_rows"]) == (expected, 1)


@pytest.mark.parametrize(
    ("parm", "rc"),
    [
        ('RANGECOL="N FROM:10 TO:9"', 12),
        ('RANGECOL="K FROM:2027-12-31 TO:2027-01-01"', 12),
        ("KEYFROM=2027-12-31 KEYTO=2027-01-01", 12),
        ('RANGECOL="C FROM:z TO:a"', 4),
        ("KEYFROM=2028-01-01", 4),
        ('RANGECOL="N FROM:9 TO:10"', 0),
        ('RANGECOL="K FROM:2027-06-01 TO:2027-06-01"', 0),
    ],
)
def test_bounds_that_hold_no_row_prove_nothing(tables, parm, rc):
    rows = [("2027-06-01-12.00.00", 9, "m")]
    tables.create("K TIMESTAMP, N INT, C CHAR(1)", rows, rows)
    tables.diff(parm, rc=rc)


def test_the_pieces_of_a_span_hold_each_of_its_keys_once():
    def holds(span, key):
        low, high = key[: len(span.low)], key[: len(span.high)]
        from_low = not span.low or low > span.low or (span.with_low and low == span.low)
        return from_low and (not span.high or high < span.high or (span.with_high and high == span.high))

    every = list(product(range(3), repeat=3))
    bounds = sorted({key[:length] for key in every[::2] for length in range(4)})
    spans = [ranges.Span(*ends) for ends in product(bounds, bounds, (True, False), (True, False))]
    in_pieces = [span for span in spans if span.low < span.high and len(span.pieces()) > 1]
    assert len(in_pieces) > 500
    for span in in_pieces:
        assert [key for piece in span.pieces() for key in every if holds(piece, key)] == [
            key for key in every if holds(span, key)
        ]
