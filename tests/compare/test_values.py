"""What is equal and what is not, by checksums and by rows."""

import pytest

from asnutil.compare import checksums
from asnutil.compare.hashes import HASH8
from asnutil.db2.values import Form
from asnutil.sandbox.sql.functions import FUNCTIONS
from tests.compare.tables import Tables, counts, hash_used, keys, method

LONG = "x" * 3000
NOON = "2027-01-04-12.00.00"
# The source's type, the target's, pairs of equal values, and pairs of different ones.
CASES = [
    ("CHAR(4)", "VARCHAR(9)", [("a", "a"), ("a", "a      "), ("", "")], [("", None), ("a", " a"), ("a", "A")]),
    ("VARCHAR(9)", "VARCHAR(9)", [("\xe9'", "\xe9'")], [("a", "a "), ("", None), (None, "N"), ("a\0b", "a\0c")]),
    ("VARCHAR(4000)", "CLOB(1M)", [(LONG, LONG)], [(LONG + "1", LONG + "2"), ("", None), ("\xe9", "e")]),
    ("VARGRAPHIC(9)", "VARCHAR(9)", [("\u6771", "\u6771")], [("\u6771", "\u4eac")]),
    ("DECIMAL(31, 2)", "DECIMAL(31, 2)", [("0.5", "0.50")], [("1" * 29 + ".01", "1" * 29 + ".02"), ("0.5", "-0.5")]),
    ("DECIMAL(5, 1)", "DECIMAL(9, 4)", [("1.5", "1.5")], [("1.5", "1.5001"), ("0", None), ("10", "1")]),
    ("INTEGER", "DECIMAL(12, 2)", [(100, "100")], [(100, "100.01")]),
    ("DECIMAL(18, 9)", "DECIMAL(10, 1)", [("-0.5", "-0.5")], [("999999999.9", "999999999.8")]),
    ("SMALLINT", "BIGINT", [(-1, -1)], [(1, 2**40)]),
    ("DECFLOAT(16)", "DECFLOAT(34)", [("1.50", "1.5"), ("0", "-0.0")], [("1E300", "1E301")]),
    ("REAL", "DOUBLE", [(0.5, 0.5), (0.0, -0.0)], [(0.1, 0.1)]),
    ("DOUBLE", "DOUBLE", [(0.1, 0.1)], [(0.3, 0.1 + 0.2), (1e-70, 0.0)]),
    ("TIMESTAMP(0)", "TIMESTAMP(12)", [(NOON, NOON)], [(NOON, NOON + ".000000000001")]),
    ("DATE", "DATE", [("2027-01-04", "2027-01-04")], [("2027-01-04", "2027-04-01")]),
    ("TIME", "TIME", [("10.00.00", "10:00:00")], [("00.00.00", "24.00.00")]),
    ("VARCHAR(4) FOR BIT DATA", "VARBINARY(4)", [(b"\xff\0", b"\xff\0")], [(b"a", b"a\0"), (b"", None)]),
    ("BLOB(1M)", "BLOB(1M)", [(b"\0" * 900, b"\0" * 900)], [(b"\1" * 900, b"\1" * 901), (None, b"")]),
]


@pytest.mark.parametrize("hash", ["HASH8", "MD5", None])
@pytest.mark.parametrize(("source", "target", "equal", "different"), CASES, ids=lambda case: str(case)[:16])
def test_values(box, small, monkeypatch, hash, source, target, equal, different):
    tables = Tables(box, ("luw", "luw"))
    pairs = list(enumerate([*different, *equal, (None, None)]))
    sides = ([(k * 100, pair[side]) for k, pair in pairs] for side in (0, 1))
    tables.create(f"K INT, V {source}", *sides, f"K INT, V {target}")
    for lacking in {"HASH8": (), "MD5": ("HASH8",), None: ("HASH8", "HASH")}[hash]:
        monkeypatch.delitem(FUNCTIONS, lacking)
    report = tables.diff(rc=8)
    assert keys(report) == [("changed", (k * 100,)) for k in range(len(different))]
    assert (hash_used(report), "ASNU705I" in report.ids) == (hash, hash is None)
    if hash:
        # Each pair alone in a table: no neighbour's difference can give it away.
        for pair in different:
            tables.fill([(1, pair[0])], [(1, pair[1])])
            assert counts(tables.diff()) == (0, 0, 1)
            if hash == "MD5":
                tables.repair()
                tables.diff(rc=0)


@pytest.mark.parametrize(
    ("source", "target", "found"),
    [
        ([(1, "ab", "c")], [(1, "a", "bc")], (0, 0, 1)),
        ([(1, "a*;*b", "c")], [(1, "a", "b*;*c")], (0, 0, 1)),
        ([(1, "a", None)], [(1, None, "a")], (0, 0, 1)),
        ([(1, "a", "b")], [(1, "b", "a")], (0, 0, 1)),
        ([(1, "a", "x"), (2, "b", "x")], [(1, "b", "x"), (2, "a", "x")], (0, 0, 2)),
        ([(1, "a", "x")] * 2, [(1, "b", "x")] * 2, (0, 0, 2)),
        ([(1, "a", "x")] * 3, [(1, "a", "x")], (2, 0, 0)),
        ([], [(1, "a", "x")] * 2, (0, 2, 0)),
        ([], [], (0, 0, 0)),
    ],
)
def test_shifted_swapped_and_duplicate(either, source, target, found):
    either.create("K INT, A VARCHAR(9), B VARCHAR(9)", source, target)
    report = either.diff()
    assert (counts(report), method(report)) == (found, "checksums")


@pytest.mark.parametrize(
    ("type", "equal", "different"),
    [
        ("BIGINT", (2**60, 2.0**60), (2**53 + 1, 2.0**53)),
        ("DECIMAL(19, 2)", ("0.29", 0.29), ("90071992547409.93", 90071992547409.94)),
    ],
)
def test_a_float_does_not_round_the_number_opposite(tables, type, equal, different):
    tables.create(f"K INT, V {type}", *([(1, equal[n]), (2, different[n])] for n in (0, 1)), "K INT, V DOUBLE")
    assert keys(tables.diff()) == [("changed", (2,))]
    assert "cannot hold" in tables.repair(rc=8).text


def test_a_row_wider_than_one_concatenation(either):
    columns = "K INT, " + ", ".join(f"V{n} VARCHAR(250)" for n in range(30))
    row = ["*" * 250] * 30
    either.create(columns, [(1, *row)], [(1, *row[:-1], "*" * 249 + "x")])
    assert (counts(report := either.diff()), method(report)) == ((0, 0, 1), "checksums")


def test_floats_of_unlike_machines_are_compared_as_rows(tables):
    tables.create("K INT, V DOUBLE", [(1, 0.1), (2, 0.2)], [(1, 0.1), (2, 0.3)])
    report = tables.diff()
    assert (keys(report), method(report)) == ([("changed", (2,))], "rows")
    assert "different checksums for the same known DOUBLE values" in report.text


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        (lambda platform, data: data[:20], "do not tell known"),
        (lambda platform, data: data.upper(), "do not tell known"),
        (lambda platform, data: data.decode().encode("cp037") if platform == "zos" else data, "different checksums"),
        (lambda platform, data: data.decode().encode("latin-1") if platform == "luw" else data, "different checksums"),
    ],
)
def test_a_faulty_hash_is_not_trusted(tables, monkeypatch, fault, reason):
    on_luw, on_zos = FUNCTIONS["HASH"], FUNCTIONS["HASH_MD5"]

    def spoilt(context, value):
        return context.call(lambda text: fault(context.platform, text.encode()), value.type, value)

    monkeypatch.setitem(FUNCTIONS, "HASH", lambda context, value, kind: on_luw(context, spoilt(context, value), kind))
    monkeypatch.setitem(FUNCTIONS, "HASH_MD5", lambda context, value: on_zos(context, spoilt(context, value)))
    tables.create("K INT, V VARCHAR(40)", [(1, "x" * 30 + "a")], [(1, "x" * 30 + "A")])
    report = tables.diff()
    assert (counts(report), method(report)) == ((0, 0, 1), "rows")
    assert reason in report.text


@pytest.mark.parametrize(("orders", "hash"), [(("big", "big"), "HASH8"), (("big", "little"), "MD5")])
def test_hash8_is_used_only_between_machines_of_one_byte_order(box, monkeypatch, orders, hash):
    tables, usual, order_of = Tables(box, ("luw", "luw")), FUNCTIONS["HASH8"], {}

    def hash8(context, *arguments):
        if context not in order_of:
            order_of[context] = orders[len(order_of)]
        number = usual(context, *arguments)
        return context.call(as_read, number.type, number, given=(order_of[context],))

    def as_read(order, number):
        return int.from_bytes(number.to_bytes(8, signed=True), order, signed=True)

    tables.create("K INT, V INT", [(1, 1), (2, 2)], [(1, 1), (2, 3)])
    monkeypatch.setitem(FUNCTIONS, "HASH8", hash8)
    report = tables.diff()
    assert (keys(report), hash_used(report)) == ([("changed", (2,))], hash)
    assert "ASNU705I" not in report.ids


def test_each_job_salts_hash8_with_its_own_word(box, monkeypatch):
    box.subsystem("DB2A", "luw")

    def checksum_with(word):
        monkeypatch.setattr(checksums, "WORD", word)
        return box.sql(f"SELECT {checksums.checksum(HASH8, 'luw', [('7', Form('integer'))])} FROM SYSIBM.SYSDUMMY1;")

    assert checksum_with("one") == checksum_with("one") != checksum_with("two")


def test_substitution_characters_prove_nothing(tables, monkeypatch):
    monkeypatch.delitem(FUNCTIONS, "HASH")
    tables.create("K INT, V VARCHAR(9)", [(1, "\x1a")], [(1, "\x1a")])
    report = tables.diff(rc=4)
    assert ("ASNU708W" in report.ids, report.result["equal"]) == (True, False)


def test_unlike_types_are_named(tables):
    tables.create("K INT, V DATE", target_columns="K INT, V CHAR(10)")
    assert "V, has the types DATE and CHAR(10)" in tables.diff(rc=12).text


def test_the_sandbox_has_ibms_functions(box):
    box.subsystem()
    calls = (
        "HEX(HASH('Charlie at IBM', 1)), HEX(HASH('', 0)), TRANSLATE('ABCA', '12', 'ABCA'), "
        "DIGITS(DECIMAL(-6.28, 6, 2)), DIGITS(DECIMAL(0.5, 2, 2)), DIGITS(12), NORMALIZE_DECFLOAT(DECFLOAT('120.00'))"
    )
    sha1, md5 = "D6E42303462491FC696EAC53C1B086A5034735A7", "D41D8CD98F00B204E9800998ECF8427E"
    [row] = box.sql(f"SELECT {calls} FROM SYSIBM.SYSDUMMY1;")
    assert row == (sha1, md5, "12 1", "000628", "50", "0000000012", "1.2E+2")
