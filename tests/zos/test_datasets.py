"""The DataSets contract, on every implementation, and then what only ZOAU's can get wrong."""

import itertools
import sys

import pytest

from asnutil.messages import AsnError
from asnutil.sandbox.zos.datasets import SandboxDataSets
from asnutil.zos.zoau import ZoauDataSets
from tests.support import fake_ibm_db
from tests.support.fake_zoau import FakeZoau

TEXT = ["--#SET MAXERRORS 1", "", '  it\'s "$(x)" `y` \\ [a]^\xe9', "X" * 80]
BOTH = pytest.mark.parametrize("name", ["A.B.SQL", "A.LIB(MEMBER)"])


@pytest.fixture(params=["sandbox", "1.3.6", "1.4.0"])
def make(request, fake_zoau, tmp_path):
    if request.param == "sandbox":
        return lambda codepage=1047: SandboxDataSets(str(tmp_path), codepage)
    fake_zoau(request.param)
    return lambda codepage=1047: ZoauDataSets(codepage)


@BOTH
def test_write_read_replace_delete(make, name):
    datasets = make()
    assert not datasets.exists(name)
    for text in (TEXT, ["short"], []):
        datasets.write(name, text)
        assert datasets.exists(name) and datasets.read(name) == text
    datasets.delete(name)
    assert not datasets.exists(name)
    for missing in (datasets.read, datasets.delete):
        with pytest.raises(AsnError, match="Could not"):
            missing(name)


@BOTH
@pytest.mark.parametrize(
    "line, reason", [("X" * 81, "line 2 is longer"), ("\u20ac", r"line 2 holds U\+20AC"), ("a\nb", "line break")]
)
def test_what_does_not_fit_is_refused_and_loses_nothing(make, name, line, reason):
    datasets = make()
    datasets.write(name, TEXT)
    with pytest.raises(AsnError, match=reason):
        datasets.write(name, ["first", line])
    assert datasets.read(name) == TEXT


def test_a_library_and_a_data_set_are_not_confused(make):
    datasets = make()
    datasets.write("A.LIB(ONE)", ["1"])
    datasets.write("A.LIB(TWO)", ["2"])
    datasets.write("A.SEQ", ["3"])
    for wrong in ("A.LIB", "A.SEQ(ONE)"):
        with pytest.raises(AsnError):
            datasets.write(wrong, ["x"])
        with pytest.raises(AsnError):
            datasets.read(wrong)
    with pytest.raises(AsnError, match="member"):
        datasets.append("A.LIB(ONE)", ["x"])
    assert [datasets.read(name) for name in ("A.LIB(ONE)", "A.LIB(TWO)", "A.SEQ")] == [["1"], ["2"], ["3"]]
    assert datasets.exists("A.LIB") and not datasets.exists("A.LIB(THREE)")


def test_append(make):
    datasets = make()
    datasets.append("A.LOG", ["one", ""])
    datasets.append("A.LOG", ["y" * 240])
    assert datasets.read("A.LOG") == ["one", "", "y" * 240]


@pytest.mark.parametrize("page, name", [(285, "AB\xa3C.SQL"), (273, "A\xa7.L(M\xa7)"), (297, "\xe0\xa3.SQL")])
def test_national_characters(make, page, name):
    datasets = make(page)
    datasets.write(name, [name, "$#@[]"])
    assert datasets.read(name) == [name, "$#@[]"]


def test_records_are_padded_bytes_of_the_code_page(fake_zoau):
    mvs = fake_zoau()
    ZoauDataSets(285).write("AB\xa3C.SQL", ["\xa3$["])
    assert mvs.records("AB$C.SQL") == [b"\x5b\x4a\xb1" + b"\x40" * 77]
    assert mvs.layouts["AB$C.SQL"] == ("FB", 80) and mvs.names() == ["AB$C.SQL"]


def test_a_data_set_keeps_its_format(fake_zoau):
    mvs, datasets = fake_zoau(), ZoauDataSets(1047)
    mvs.create("A.SQL", "SEQ", record_format="VB", record_length=255)
    datasets.write("A.SQL", ["x" * 200, ""])
    assert datasets.read("A.SQL") == ["x" * 200, ""] and mvs.layouts["A.SQL"] == ("VB", 255)
    mvs.create("A.LOG", "SEQ")
    datasets.append("A.LOG", ["x" * 79 + "\u20ac"])
    assert datasets.read("A.LOG") == ["x" * 79 + "\\", "u20ac"]


@pytest.mark.parametrize("name", ["A.LIB(MEMBER)", "A2345678.B2345678.C2345678.D2345678.E234.SQL"])
@pytest.mark.parametrize("lasting", [False, True], ids=["once", "from then on"])
def test_a_failure_at_any_call_loses_no_earlier_content(fake_zoau, name, lasting):
    mvs, datasets = fake_zoau(), ZoauDataSets(1047)
    failures = 0
    for point in itertools.count(1):
        mvs.fails = lambda call: False
        datasets.write(name, ["earlier"])
        mvs.calls, mvs.fails = 0, lambda call, point=point: call == point or (lasting and call > point)
        try:
            datasets.write(name, TEXT)
        except AsnError as error:
            failures += 1
            kept = str(error).partition("earlier content is in ")[2].rstrip(".")
            assert datasets.read(kept or name) == ["earlier"]
            assert lasting or (not kept and len(mvs.names()) == 1)
        else:
            assert datasets.read(name) == TEXT
            break
    assert failures >= len(TEXT) + 3


def test_a_write_that_does_not_read_back_is_refused(fake_zoau):
    mvs, datasets = fake_zoau(), ZoauDataSets(1047)
    datasets.write("A.SQL", ["earlier"])
    mvs.garble = lambda record: record.replace(b"\x5b", b"")
    with pytest.raises(AsnError, match="read back differs"):
        datasets.write("A.SQL", TEXT)
    assert datasets.read("A.SQL") == ["earlier"]


@pytest.mark.parametrize("name", ["A.*", 'A"; echo "', "A.B(*)"])
def test_no_pattern_or_quote_reaches_zoau(fake_zoau, name):
    mvs = fake_zoau()
    with pytest.raises(AsnError, match="is not 1 to 8"):
        ZoauDataSets(1047).delete(name)
    assert not mvs.calls


def test_a_migration_and_an_install_with_no_sandbox(box, tmp_path, monkeypatch):
    box.subsystem()
    box.control_tables("QAPP", "1021")
    real = fake_ibm_db.install(monkeypatch, box).real
    mvs = FakeZoau("1.4.0", tmp_path / "mvs").install(monkeypatch)  # SQLite needs the real file system
    for _ in range(2):
        real.run("ASNCATM", "UPGRADE QAPP DB=DB2A REFERENCE=BUILTIN ASNPATH=//HLQ", rc=4)
    stem = "USER1.HLQ.DB2A.ASN.ASNCATM.QAPP"
    assert mvs.names() == [f"{stem}.BAK", f"{stem}.LOG", f"{stem}.SQL"]
    assert "ALTER TABLE" in real.data_set(f"{stem}.SQL") and "Earlier content" in real.data_set(f"{stem}.LOG")
    assert real.command("install", "HLQ=ASN")[0] == 0 and "ASN.EXEC/ASNUTIL" in mvs.names()
    real.run("ASNIVP", "DATASETS ASNPATH=//HLQ", rc=0)


def test_without_a_usable_zoau(fake_zoau, monkeypatch):
    fake_zoau("1.2.5")
    with pytest.raises(AsnError, match=r"ASNU110E.*version 1\.2\.5"):
        ZoauDataSets(1047).exists("A.B")
    monkeypatch.setitem(sys.modules, "zoautil_py", None)
    with pytest.raises(AsnError, match=r"ASNU110E.*cannot be imported.*ASNUTIL_SANDBOX"):
        ZoauDataSets(1047).write("A.B", [])


@BOTH
def test_a_migrated_data_set_is_recalled(fake_zoau, name):
    mvs, datasets = fake_zoau(), ZoauDataSets(1047)
    datasets.write(name, ["earlier"])
    mvs.migrated = set(mvs.layouts)
    assert datasets.read(name) == ["earlier"]
    mvs.migrated = set(mvs.layouts)
    datasets.write(name, TEXT)
    assert datasets.read(name) == TEXT and len(mvs.names()) == 1


@BOTH
def test_an_alias_is_read_but_not_replaced(fake_zoau, name):
    mvs, datasets = fake_zoau(), ZoauDataSets(1047)
    datasets.write(name, ["earlier"])
    mvs.aliases = set(mvs.layouts)
    with pytest.raises(AsnError, match="alias"):
        datasets.write(name, TEXT)
    assert datasets.read(name) == ["earlier"]
