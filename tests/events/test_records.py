import io
import json
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from asnutil.events import records
from asnutil.events.notation import Notation
from asnutil.events.records import Broken, RecordReader

DEFAULT = Notation(1208, ",", '"', "\n", ".")


def split(text, notation=DEFAULT, piece=None):
    """Each record's values, or the reason why it has none."""
    reader, stream, found = RecordReader(notation), io.StringIO(text, newline=""), []
    for record in reader.records(lambda size: stream.read(piece or size)):
        try:
            found.append([json.loads(value, parse_float=Decimal) for value in reader.values(record)])
        except Broken as reason:
            found.append(f"{record.place}: {reason}")
    return found


@pytest.mark.parametrize(
    ("sent", "written"),
    [
        ("1234567890123456789012345678.900", "1234567890123456789012345678.900"),
        ("+0012.50", "12.50"),
        ("-.05", "-0.05"),
        ("12.", "12"),
        ("0000", "0"),
        ("  7 ", "7"),
        ("+1.50000E+010", "1.50000E+010"),
        ("-Infinity", '"-Infinity"'),
        ("sNaN", '"sNaN"'),
    ],
)
def test_a_number_keeps_its_digits(sent, written):
    assert RecordReader(DEFAULT).values(records.Record(1, 1, 1, sent)) == [written]


@pytest.mark.parametrize("sent", ["abc", "1.2.3", "-", ".", "1e", "1 2", "\u0661"])
def test_what_is_no_number_is_refused(sent):
    assert "neither a number" in split(f"1,{sent}\n")[0]


def test_a_period_is_no_decimal_point_where_the_comma_is():
    assert split("1,50;2\n1.500;2\n", Notation(1208, ";", '"', "\n", ",")) == [
        [Decimal("1.50"), 2],
        "record 2 (line 2, character 8): '1.500' is neither a number nor between string delimiters",
    ]


def test_null_and_empty_differ():
    assert split(',"",,"null"," ",\n') == [[None, "", None, "null", " ", None]]


VALUE = st.one_of(
    st.none(),
    st.integers(),
    st.decimals(-(10**27), 10**27, places=3),
    st.text(",;\"'|\\^]\n\r\x85\t a\u20ac"),
    st.just('x\n10,"IBM","2006030"'),
)


@given(
    st.lists(st.lists(VALUE, max_size=6), max_size=5),
    st.permutations(",;\"'|\\^]\t.").flatmap(lambda m: st.sampled_from([m[:4], [m[0], m[1], "\n", m[2]]])),
    st.sampled_from([1, 7, None]),
)
def test_any_rows_come_back_under_any_delimiters_in_pieces_of_any_size(rows, marks, piece):
    column, quote, record, point = marks

    def field(value):
        if isinstance(value, str):
            return quote + value.replace(quote, quote * 2) + quote
        return "" if value is None else str(value).replace(".", point)

    rows = [[10, "IBM", *row] for row in rows]
    text = "".join(column.join(map(field, row)) + record for row in rows)
    assert split(text, Notation(1208, *marks), piece) == rows


@pytest.mark.parametrize("piece", [1, 5, None])
def test_a_lost_quote_spoils_only_its_own_record(piece):
    assert split('10,"IBM","a\nb"\n10,"IBM","c\n20,"IBM","d"\n10,"IBM","e"x\n', piece=piece) == [
        [10, "IBM", "a\nb"],
        "record 2 (line 3, character 16): field 3 has a string that is not closed, or text beside one",
        [20, "IBM", "d"],
        "record 4 (line 5, character 41): field 3 has a string that is not closed, or text beside one",
    ]


def test_the_marks_of_editors_and_transfers_are_no_records():
    assert split('\ufeff10, "a\r\nb"\r\n\r\n  \r\n20,"c" \x85\x1a') == [[10, "a\r\nb"], [20, "c"]]
    assert split("1,2!\r\n3,4!\n", DEFAULT._replace(record="!")) == [[1, 2], [3, 4]]


def test_limits(monkeypatch):
    assert "limit of 5000 fields" in split("," * 100_000 + "\n")[0]
    monkeypatch.setattr(records, "MAX_RECORD", 1000)
    assert len(split(f'"{"x" * 990}"\n' * 50)) == 50
    with pytest.raises(records.TooLong, match=r"record 2 \(line 2"):
        split('1\n"' + "x" * 2000)
