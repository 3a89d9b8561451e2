"""ASNTDIFF against a plain comparison in memory, and ASNTREP against that too."""

import random
from collections import Counter
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from asnutil.compare import ranges
from asnutil.sandbox.sql.functions import FUNCTIONS
from tests.compare.tables import counts, keys, method

TEXTS = ["", " ", "a", "a ", "A", "N", "*", ";", "*;*", "'", "\xe9", "1", "a\nb"]
KEYS = {
    "INTEGER": st.integers(0, 30),
    "BIGINT": st.sampled_from([-(2**63), 2**63 - 1, 10**12]) | st.integers(-9, 9) | st.integers(10**9, 10**9 + 9),
    "DECIMAL(9, 2)": st.integers(-400, 400).map(lambda n: Decimal(n // 20 * 20) / 100),
    "VARCHAR(9)": st.text("aA1 '", max_size=2),
    "DATE": st.integers(10, 28).map("2027-01-{}".format),
}
VALUES = st.tuples(
    *(
        st.sampled_from([None, *values])
        for values in (
            [0, 1],
            TEXTS,
            TEXTS,
            [Decimal(0), Decimal("0.5"), Decimal("-0.5"), Decimal(5)],
            ["2027-01-04-10.00.00", "2027-01-04-10.00.00.000000001"],
            [b"", b"\0", b" ", b"\0\0"],
        )
    )
)
COLUMNS = "K {}, K2 SMALLINT, V VARCHAR(9), C {}, D DECIMAL({}), T TIMESTAMP({}), B VARBINARY(4)"


def expected(source, target):
    by_key = {}
    for side, rows in enumerate((source, target)):
        for k, k2, v, c, *rest in rows:
            key = k.rstrip(" ") if isinstance(k, str) else k
            by_key.setdefault((key, k2), (Counter(), Counter()))[side][k, v, c and c.rstrip(" "), *rest] += 1
    found = {}
    for (k, k2), (ours, theirs) in by_key.items():
        more, fewer = (ours - theirs).total(), (theirs - ours).total()
        changed = min(more, fewer)
        key = f"{k.normalize():f}" if isinstance(k, Decimal) else k
        found[key, k2] = {"source_only": more - changed, "target_only": fewer - changed, "changed": changed}
    return found


def stored(rows):
    return [[str(value) if isinstance(value, Decimal) else value for value in row] for row in rows]


@pytest.mark.slow
@pytest.mark.parametrize("path", ["checksums", "rows"])
@pytest.mark.parametrize("key_type", KEYS)
def test_same_differences_as_in_memory_and_none_after_repair(tables, small, monkeypatch, key_type, path):
    if path == "rows":
        monkeypatch.delitem(FUNCTIONS, "HASH")
    tables.create(
        COLUMNS.format(key_type, "CHAR(5)", "5, 1", 9),
        target_columns=COLUMNS.format(key_type, "VARCHAR(8)", "9, 3", 12),
        key="K, K2",
    )
    row = st.builds(lambda key, values: (key, *values), KEYS[key_type] | st.none(), VALUES)

    @settings(max_examples=8 if path == "checksums" else 3)
    @given(st.data())
    def check(data):
        source = data.draw(st.lists(row, max_size=5) | st.lists(row, min_size=25, max_size=40))
        target = list(source)
        for new, at, column in data.draw(st.lists(st.tuples(row, st.integers(0, 99), st.integers(0, 9)), max_size=6)):
            old = target.pop(at % len(target)) if target else new
            edited = (*old[:column], *new[column : column + 1], *old[column + 1 :])
            target += {7: [], 8: [old, old], 9: [old, new]}.get(column, [edited])
        tables.fill(stored(source), stored(target))
        before, model = tables.rows(), expected(source, target)

        report = tables.diff("LIVE=N")
        assert method(report) == path
        assert keys(report) == sorted(((kind, k) for k, n in model.items() for kind in n if n[kind]), key=repr)
        totals = sum(map(Counter, model.values()), Counter())
        assert counts(report) == (totals["source_only"], totals["target_only"], totals["changed"])
        assert report.rc == (8 if totals else 0)
        assert [report.result["pairs"][0][n] for n in ("source_rows", "target_rows")] == [len(source), len(target)]
        if totals:
            tables.repair("RUNNOW=Y LIVE=N COMMIT_COUNT=2")
            repaired = tables.rows()
            tables.on_target(tables.script())
            assert tables.rows() == repaired
            tables.diff("LIVE=N", rc=0)
            tables.on_target(tables.script("BAK"))
            assert tables.rows() == before

    check()


@pytest.mark.parametrize("first", ["INT", "VARCHAR(4)"])
def test_the_ordered_pass_finds_what_a_comparison_in_memory_does(either, small, monkeypatch, first):
    """Keys with nulls take buckets, so these have none. They have two columns, and duplicates."""
    tables = either
    monkeypatch.setattr(ranges, "LARGEST_RANGE", 40)
    tables.create(f"K {first}, K2 INT, V INT", key="K, K2")
    chance = random.Random(15)

    def row():
        number = chance.randrange(4)
        return number if first == "INT" else f"k{number}", chance.randrange(25), chance.randrange(3)

    for live in "YN" * 5:
        source = [row() for _ in range(80)]
        gap = sorted(source)[chance.randrange(80) :][: chance.choice([0, 1, 12])]
        target = [each for each in source if each not in gap and chance.random() > 0.02]
        target += [row() for _ in range(chance.choice([0, 2, len(source) - len(target)]))]
        tables.fill(source, target)
        more, fewer = Counter(source) - Counter(target), Counter(target) - Counter(source)
        report = tables.diff(f"LIVE={live}")
        assert {key for _, key in keys(report)} == {each[:2] for each in more + fewer}
        source_only, target_only, changed = counts(report)
        assert (source_only + changed, target_only + changed) == (more.total(), fewer.total())
        assert "ASNU707I" not in report.ids
