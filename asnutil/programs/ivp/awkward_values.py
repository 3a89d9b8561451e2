"""Compares, repairs and restores awkward values. The judge is the rows as fetched, not ASNTDIFF."""

import os
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from asnutil.db2.database import Row
from asnutil.db2.sql import literal
from asnutil.messages import REFUSED
from asnutil.programs.ivp.probe import COMPARISON, NotTried, Probe, expect
from asnutil.programs.ivp.rig import Rig

_UTF8 = 1208
_FILLER_DOUBLINGS = 8  # a table of a few rows is fetched whole, and would try no checksum
_FILLER = 1000  # the key of the first row of nulls


class Values(NamedTuple):
    columns: Mapping[str, Sequence[object]]  # by type, three for each
    bound: bool = True  # or else the values are SQL
    unicode: bool = False


_KINDS = {
    "numbers": Values(
        {
            "SMALLINT": ("-32768", "0", "32767"),
            "INTEGER": ("-2147483648", "1", "2147483647"),
            "BIGINT": ("-9223372036854775807", "9007199254740993", "9223372036854775807"),
            "DECIMAL(31, 9)": ("-0.000000001", "0", "9" * 22 + ".999999999"),
            "DECFLOAT(16)": ("-0.0000001234567890123456", "1.25", "9999999999999999"),
            "DECFLOAT(34)": ("-1", "0.1", "1" * 31),
        },
        bound=False,
    ),
    "floats": Values({"REAL": ("-0.5E0", "0.1E0", "1E30"), "DOUBLE": ("0E0", "0.1E0", "-1.5E-70")}, bound=False),
    "times": Values(
        {
            "DATE": ("'0001-01-01'", "'2024-02-29'", "'9999-12-31'"),
            "TIME": ("'00.00.00'", "'12.00.01'", "'23.59.59'"),
            "TIMESTAMP(0)": ("'0001-01-01-00.00.00'", "'2027-01-04-10.56.27'", "'9999-12-31-23.59.59'"),
            "TIMESTAMP(12)": tuple(f"'2027-01-04-10.56.27.{n:012}'" for n in (0, 1, 10**12 - 1)),
        },
        bound=False,
    ),
    "text": Values({"CHAR(20)": (" " * 20, "it's".ljust(20), "x" * 20), "VARCHAR(200)": ("", "a ", "[!|^]--;" * 20)}),
    "low-values": Values({"CHAR(4)": ("\0\0\0\0", "A\0B ", "\0   "), "VARCHAR(8)": ("\0", "A\0", "\t\r\n")}),
    "binary": Values(
        {
            "CHAR(2) FOR BIT DATA": (b"\0\0", b"\x40\x20", b"\xff\xff"),
            "VARCHAR(256) FOR BIT DATA": (b"", b"\0", bytes(range(256))),
            "BINARY(2)": (b"\0\0", b"\0\1", b"\xff\0"),
            "VARBINARY(4)": (b"", b"\0", b"\0\0"),
        }
    ),
    "cyrillic": Values(
        {"VARCHAR(40)": ("\u041c\u043e\u0441\u043a\u0432\u0430", "\u0416\t\u044f", "\xe9\u0451")}, unicode=True
    ),
    "graphic": Values(
        {"GRAPHIC(2)": ("\u6771\u4eac", "ab", "\u05d0\u0639"), "VARGRAPHIC(8)": ("", "\u5927\u962a", "\ud55c")},
        unicode=True,
    ),
    "emoji": Values({"VARCHAR(40)": ("\U0001f600", "a\U0001f600\U0001f680z", "\U00020bb7 1")}, unicode=True),
    "lobs": Values({"CLOB(1M)": ("", "it's", "long " * 1000), "BLOB(1M)": (b"", b"\0", bytes(range(256)) * 20)}),
}


def queries(rig: Rig, source: str, target: str) -> dict[str, Any]:
    """The parameters that compare two tables or queries of the scratch schema by their column ID."""
    return {
        "SOURCE_SERVER": rig.db.name,
        "SOURCE_SELECT": f"SELECT * FROM {source} ORDER BY ID",
        "TARGET_SERVER": rig.db.name,
        "TARGET_SELECT": f"SELECT * FROM {target} ORDER BY ID",
        "LIVE": "N",
    }


def _round_trip(name: str, values: Values, rig: Rig, source_encoding: str = "UNICODE") -> str:
    if values.unicode and not _holds_unicode(rig):
        raise NotTried("The database is not in Unicode.")
    stem = "IVP_" + name.upper().replace("-", "_")
    # Each value is inserted under the keys 0 to 2, updated under 10 to 12, and deleted under 20 to 22.
    source_rows = {key + n: n for key in (0, 10) for n in range(3)}
    target_rows = {key + n: (n + 1) % 3 for key in (10, 20) for n in range(3)}
    source = _table(rig, f"{stem}_S", values, source_rows, source_encoding)
    target = _table(rig, f"{stem}_T", values, target_rows, "UNICODE")
    wanted, before = _contents(rig, source, values), _contents(rig, target, values)
    if values.bound:
        stored = [row[1:] for row in wanted[:3]]
        expect("the values as stored", stored, list(zip(*values.columns.values(), strict=True)))

    compared = queries(rig, source, target)
    found = rig.run("ASNTDIFF", up_to=REFUSED, **compared).result
    counts = [found[kind] for kind in ("source_only", "changed", "target_only")]
    expect("the rows only in the source, changed, and only in the target", counts, [3, 3, 3])

    script = os.path.join(rig.folder, stem)
    rig.run("ASNTREP RUNNOW=Y ALLOW=STOPPED,DELETES", SQLOUT=f"{script}.SQL", **compared)
    _expect_rows("a repaired row", _contents(rig, target, values), wanted)
    expect("equal after the repair", rig.run("ASNTDIFF", **compared).result["equal"], True)

    rig.run("ASNSQL", rig.job.files.read(f"{script}.BAK"))
    _expect_rows("a row after the undo", _contents(rig, target, values), before)
    return f"Compared by {found['pairs'][0]['method']}."


def _holds_unicode(rig: Rig) -> bool:
    if rig.db.platform == "zos":
        return True
    where = f"TABSCHEMA = {literal(rig.scratch.schema)} AND CODEPAGE = {_UTF8}"
    return bool(rig.rows(f"SELECT 1 FROM SYSCAT.COLUMNS WHERE {where}"))


def _table(rig: Rig, name: str, values: Values, rows: Mapping[int, int], encoding: str) -> str:
    """`rows` gives each key the position of its values."""
    columns = ", ".join(f"C{n} {type}" for n, type in enumerate(values.columns))
    table = rig.scratch.create_table(name, f"ID INTEGER NOT NULL PRIMARY KEY, {columns}", encoding)
    for key, position in rows.items():
        row = [three[position] for three in values.columns.values()]
        written = ", ".join("?" if values.bound else str(value) for value in row)
        rig.db.execute(f"INSERT INTO {table} VALUES ({key}, {written})", row if values.bound else ())
    rig.db.execute(f"INSERT INTO {table} (ID) VALUES ({_FILLER})")
    for doubling in range(_FILLER_DOUBLINGS):
        rig.db.execute(f"INSERT INTO {table} (ID) SELECT ID + {2**doubling} FROM {table} WHERE ID >= {_FILLER}")
    rig.db.commit()
    return table


def _contents(rig: Rig, table: str, values: Values) -> list[Row]:
    """The driver cuts a timestamp to microseconds, and older ones cannot fetch a long DECFLOAT."""
    as_text = ("TIMESTAMP", "DECFLOAT")
    columns = [f"VARCHAR(C{n})" if type.startswith(as_text) else f"C{n}" for n, type in enumerate(values.columns)]
    return rig.rows(f"SELECT ID, {', '.join(columns)} FROM {table} ORDER BY ID")


def _expect_rows(what: str, found: list[Row], wanted: list[Row]) -> None:
    expect("the number of rows", len(found), len(wanted))
    for found_row, wanted_row in zip(found, wanted, strict=True):
        expect(what, found_row, wanted_row)


def _across_encodings(rig: Rig) -> str:
    if rig.db.platform != "zos":
        raise NotTried("It is for z/OS.")
    return _round_trip("ebcdic", _KINDS["text"], rig, source_encoding="EBCDIC")


PROBES = (
    *(Probe(f"values.{name}", partial(_round_trip, name, values), COMPARISON) for name, values in _KINDS.items()),
    Probe("values.ebcdic", _across_encodings, COMPARISON),
)
