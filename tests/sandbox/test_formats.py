"""A sandbox from any release opens whole. The files in format1/ stay as that release wrote them."""

import lzma
from contextlib import closing
from pathlib import Path

import pytest

from asnutil.db2 import catalog
from tests.support.schemas import OK

ROW = (1, "A  ", "12345678901234567890123456789.01", "2027-01-04-10.00.00.000001", b"\x00\xff")


@pytest.mark.parametrize("db", ["ZOS", "LUW"])
def test_format_1(box, db):
    (box.path / "subsystems").mkdir(parents=True)
    stored = Path(__file__).with_name("format1") / f"{db}.sqlite.xz"
    (box.path / f"subsystems/{db}.sqlite").write_bytes(lzma.decompress(stored.read_bytes()))
    assert box.sql("INSERT INTO APP.T (C) VALUES ('B'); SELECT * FROM APP.V ORDER BY ID", db) == [
        ROW,
        (2, "B  ", None, None, None),
    ]
    box.sql("ALTER TABLE APP.CHILD ADD COLUMN MORE INTEGER", db)
    box.run("ASNCATM", f"CHECK QAPP DB={db}", rc=0)
    box.run("ASNQ1140", f"DB={db} RUNNOW=Y", rc=OK)
    # Format 1 kept no columns of a foreign key, so it is still shown, and still not enforced.
    with closing(box.site.connect(db)) as opened:
        assert [(key.child, key.columns) for key in catalog.foreign_keys(opened)] == [(("APP", "CHILD"), ())]
        assert catalog.identities(opened, catalog.Selection(["APP"]))["APP", "T"].reserved == 21
