import pytest

from asnutil.control.levels import known, parse
from asnutil.control.table_definitions import built_in


def test_order():
    texts = ["0907", "0973", "100Z", "1001", "1021", "1140.0", "1140.100", "1140.103"]
    assert [str(level) for level in sorted(map(parse, reversed(texts)))] == texts
    assert parse("1021") == parse(" 1021.0 ") and parse("1140") == parse("1140.000")


@pytest.mark.parametrize("text", ["", "1140.", "1140.1", "1140.10", "1140.013", "11.4", "1140.1030", "LATEST"])
def test_not_a_level(text):
    with pytest.raises(ValueError, match="written like"):
        parse(text)


@pytest.mark.parametrize(
    ("side", "platform", "tables", "columns"),
    [("QCAP", "luw", 25, 308), ("QAPP", "luw", 27, 375), ("QCAP", "zos", 19, 230), ("QAPP", "zos", 24, 304)],
)
def test_the_definitions_are_whole(side, platform, tables, columns):
    found = [definition.table for definition in built_in(side, platform, known(platform)[-1]).tables.values()]
    assert (len(found), sum(len(table.columns) for table in found)) == (tables, columns)
    assert all(set(index.columns) <= set(table.columns) for table in found for index in table.indexes)
