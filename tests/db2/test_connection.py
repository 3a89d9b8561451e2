"""What only a real connection has: the driver, its errors, retries, passwords and the local attach."""

import importlib
import os
import re
import socket
import sys
from pathlib import Path

import pytest

from asnutil.db2 import attach, connection, driver
from asnutil.db2.database import SqlError, run
from asnutil.messages import AsnError
from asnutil.zos.names import encoding
from tests.support import fake_ibm_db

QUERY = "SELECT K FROM A.T ORDER BY K"


@pytest.fixture(params=["zos", "luw"])
def fake(request, box, monkeypatch):
    box.subsystem("DB2A", request.param)
    box.sql("CREATE TABLE A.T (K INT); COMMIT; INSERT INTO A.T VALUES (1); INSERT INTO A.T VALUES (2)")
    return fake_ibm_db.install(monkeypatch, box)


@pytest.fixture
def db(fake):
    db = connection.connect("DB2A", None)
    yield db
    db.close()


def code_of(action):
    with pytest.raises(SqlError) as caught:
        action()
    return caught.value.sqlcode


def test_the_fake_and_the_connection_use_only_names_of_the_real_driver(box):
    real, fake = pytest.importorskip("ibm_db"), fake_ibm_db.Fake(box).module
    offered = {name for name in vars(fake) if not name.startswith("_")}
    source = Path(connection.__file__).read_text() + Path(driver.__file__).read_text()
    assert (
        {"connect", "stmt_error"}
        <= set(re.findall(r"(?<![a-z])api\.([a-zA-Z]\w+)", source))
        <= offered
        <= set(dir(real))
    )
    assert {name: getattr(real, name) for name in fake_ibm_db.CONSTANTS} == fake_ibm_db.CONSTANTS


def test_the_real_driver_on_a_closed_port(box):
    pytest.importorskip("ibm_db")
    with socket.socket() as ours:  # bound and not listening
        ours.bind(("127.0.0.1", 0))
        setting = f"DATABASE=X;HOSTNAME=127.0.0.1;PORT={ours.getsockname()[1]};PROTOCOL=TCPIP;UID=me;PWD=s3cret"
        with pytest.raises(AsnError, match=r"ASNU200E Could not connect to FAR: SQL30081N .*\(SQLCODE -30081\)\.$"):
            connection.connect("FAR", setting)


def test_without_the_driver(monkeypatch):
    monkeypatch.setitem(sys.modules, "ibm_db", None)
    with pytest.raises(AsnError, match=r"ASNU204E .*pip install ibm_db"):
        connection.connect("DB2A", None)


def test_a_job_runs_through_it(fake):
    report = fake.real.run("ASNSQL", "DB=DB2A", QUERY, rc=0)
    assert report.result["rowsets"][0]["rows"] == [(1,), (2,)]
    assert not fake.open_cursors
    assert "ASNU200E" in fake.real.run("ASNSQL", "DB=NOPE", QUERY, rc=12).ids


def test_luw_never_waits_for_ever(fake, db):
    assert ("SET CURRENT LOCK TIMEOUT 30" in fake.sent) == (db.platform == "luw")


@pytest.mark.parametrize("row", [None, 1])
@pytest.mark.parametrize("code", [-911, -913])
def test_a_lock_is_retried_a_few_times(fake, db, code, row):
    fake.fail("FROM A.T", code, times=2, row=row)
    assert run(db, QUERY).rows == [(1,), (2,)]
    fake.fail("FROM A.T", code, row=row)
    assert code_of(lambda: run(db, QUERY)) == code
    assert fake.sent.count(QUERY) == 6


@pytest.mark.parametrize(
    "work", ["DELETE FROM A.T WHERE K = 1", "LOCK TABLE A.T IN EXCLUSIVE MODE", f"{QUERY} WITH RR"]
)
def test_no_retry_once_work_or_a_lock_is_lost(fake, db, work):
    run(db, work)
    fake.fail("UPDATE", -911, times=1)
    assert code_of(lambda: run(db, "UPDATE A.T SET K = 9")) == -911
    assert run(db, QUERY).rows == [(1,), (2,)]


def test_913_loses_nothing_and_so_is_retried(fake, db):
    run(db, "DELETE FROM A.T WHERE K = 1")
    fake.fail("UPDATE", -913, times=1)
    run(db, "UPDATE A.T SET K = 9")
    assert run(db, QUERY).rows == [(9,)]


def test_no_retry_under_an_open_cursor_or_halfway_through_rows(fake, db):
    rows = iter(db.execute(QUERY).rows)
    fake.fail("UPDATE", -911, times=1)
    assert code_of(lambda: db.execute("UPDATE A.T SET K = 9")) == -911
    assert code_of(lambda: list(rows)) == -501
    fake.fail("FROM A.T", -911, times=1, row=2)
    assert code_of(lambda: run(db, QUERY)) == -911


@pytest.mark.parametrize("code", [-911, -913])
def test_lock_table_is_tried_once(fake, db, code):
    fake.hold_lock("A.T", code)
    assert code_of(lambda: db.execute("-- running?\n LOCK TABLE A.T IN SHARE MODE")) == code
    assert sum("LOCK TABLE" in sql for sql in fake.sent) == 1
    assert run(db, f"{QUERY} WITH UR").rows == [(1,), (2,)]


def test_the_lock_of_an_enq_table_is_tried_once(fake, db):
    fake.hold_lock("A.IBMQREP_CAPENQ")
    probe = "LOCK TABLE A.IBMQREP_CAPENQ IN SHARE MODE"
    assert (code_of(lambda: db.execute(probe)), fake.sent.count(probe)) == (-911, 1)


@pytest.mark.parametrize("text", [None, ""])
def test_a_failed_commit_is_an_error_however_the_driver_shows_it(fake, db, text):
    run(db, "DELETE FROM A.T")
    fake.fail("^COMMIT", -904, times=1, text=text)
    assert code_of(db.commit) == -904


def test_an_error_without_text_still_has_its_codes(fake, db):
    fake.fail("FROM A.T", -551, text="")
    with pytest.raises(SqlError) as caught:
        run(db, QUERY)
    assert (caught.value.sqlcode, caught.value.sqlstate) == (-551, "42501")
    assert "Driver" not in caught.value.text and "DRIVER" not in caught.value.text


@pytest.mark.parametrize("said, codec", [("Zeit\xfcberschreitung", "latin-1"), ("DEADLOCK OR TIMEOUT", "cp037")])
def test_an_undecodable_error_keeps_its_code_and_words(fake, db, said, codec):
    fake.fail("FROM A.T", -913, text=said.encode(codec))
    with pytest.raises(SqlError) as caught:
        run(db, QUERY)
    assert (caught.value.sqlcode, caught.value.text, fake.sent.count(QUERY)) == (-913, said, 3)


@pytest.mark.parametrize("version", ["3.2.9", "3.3.0"])
def test_an_emoji_costs_no_character(box, monkeypatch, version):
    box.subsystem(platform="luw")
    box.sql("CREATE TABLE A.T (V VARCHAR(20), K BIGINT)")
    fake_ibm_db.install(monkeypatch, box, version)
    db, row = connection.connect("DB2A", None), ("\U0001f600ab", 2**40)
    db.execute("INSERT INTO A.T VALUES (?, ?)", row)
    assert run(db, f"SELECT * FROM A.T WHERE V = '{row[0]}' AND K = {row[1]}").rows == [row]
    db.close()


def test_a_repeated_change_is_prepared_once_in_a_unit_of_work(fake, db):
    insert = "INSERT INTO A.T VALUES (?)"
    for unit in range(2):
        for k in range(3):
            assert db.execute(insert, [10 * unit + k]).affected == 1
        db.commit()
    assert fake.prepared.count(insert) == 2 and len(run(db, QUERY).rows) == 8


def test_a_decimal_comma(fake, db):
    fake.decimal_point = ","
    assert run(db, "SELECT 1.50, DECFLOAT(2.5) FROM SYSIBM.SYSDUMMY1").rows == [("1.50", "2.5")]


def test_a_login_overrides_the_setting(fake):
    connection.connect("X", "DATABASE=DB2A; uid=old;PWD={a;b};PORT=1", ("me", "p;w")).close()
    connection.connect("DB2A", None, ("me", "pw")).close()
    assert fake.connections[0][0] == "DATABASE=DB2A;PORT=1;UID=me;PWD={p;w};"
    assert fake.connections[1] == ("DB2A", "me", "pw")


@pytest.mark.parametrize(
    ("setting", "login"),
    [
        ("DATABASE=NOPE;PWD=s3cret", None),
        ("DATABASE=NOPE; password = {x;s3cret} ;", None),
        ("DATABASE=NOPE;PWD=x;s3cret", None),
        ("DATABASE=NOPE;APIKEY=s3cret", None),
        ("DATABASE=NOPE", ("me", "s3cret")),
        ("db2://me:s3cret@host/NOPE", None),
    ],
)
def test_no_password_in_a_failure(fake, setting, login):
    with pytest.raises(AsnError, match="ASNU200E") as caught:
        connection.connect("NOPE", setting, login)
    assert "s3cret" not in str(caught.value).lower()


@pytest.fixture
def on_zos(box, monkeypatch, tmp_path):
    for name in ("DB2A", "DB2B"):
        box.subsystem(name, "zos")
    chtag = tmp_path / "chtag"
    chtag.write_text(f'#!/bin/sh\necho "$@" > {tmp_path}/tagged\n')
    chtag.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    monkeypatch.setenv("DSNAOINI", "")
    monkeypatch.setattr(connection, "sys", type("sys", (), {"platform": "zos"}))
    importlib.reload(attach)
    monkeypatch.setattr(driver, "_busy_threads", set())
    fake = fake_ibm_db.install(monkeypatch, box)
    fake.local = "DB2A"
    return fake


def test_the_local_attach_honours_db(on_zos):
    for name in ("DB2A", "DB2B", "DB2A"):
        connection.connect(name, None).close()
    assert [source for source, _, _ in on_zos.connections] == ["", "DB2B", ""]
    path = os.environ["DSNAOINI"]
    lines = Path(path).read_bytes().split(b"\x15")
    assert lines[0] == bytes.fromhex("ADC3D6D4D4D6D5BD")  # [COMMON]
    assert {"MVSDEFAULTSSID=DB2A", "[DB2A]"} <= {line.decode(encoding(1047)) for line in lines}
    assert Path("tagged").read_text() == f"-b {path}\n"


SITE_FILE = ["[COMMON]", "; MVSDEFAULTSSID=DB2B", "MVSDEFAULTSSID=DB2A", "MVSDEFAULTSSID=DB2B", "MULTICONTEXT=2"]
SITE_FILE += ["CURRENTAPPENSCH=ASCII", "float = ieee", "[DB2A]", "MVSATTACHTYPE=RRSAF"]


def write_site_file(lines):
    Path("site.ini").write_bytes(b"\x15".join(line.encode(encoding(1047)) for line in lines))


@pytest.mark.parametrize("left_out", ["MULTICONTEXT=2", "CURRENTAPPENSCH=ASCII", "MVSATTACHTYPE=RRSAF"])
def test_the_sites_own_file_must_have_what_the_driver_needs(on_zos, monkeypatch, left_out):
    write_site_file(line for line in SITE_FILE if line != left_out)
    monkeypatch.setenv("DSNAOINI", "site.ini")
    with pytest.raises(AsnError, match=f"lacks {left_out} under"):
        connection.connect("DB2A", None)


@pytest.mark.parametrize("name", ["FARAWAY", "FAR"])
def test_a_location_is_reached_through_a_named_subsystem(box, on_zos, name):
    box.subsystem("FARAWAY")
    on_zos.real.settings["ASNUTIL_DB_FAR"] = "FARAWAY"
    query = "SELECT 1 FROM SYSIBM.SYSDUMMY1"
    assert "Add DB2_SUBSYSTEM=" in on_zos.real.run("ASNSQL", f"DB={name}", query, rc=12).text
    on_zos.real.run("ASNSQL", f"DB={name} DB2_SUBSYSTEM=DB2A", query, rc=0)
    assert "MVSDEFAULTSSID=DB2A".encode("cp037") in Path(os.environ["DSNAOINI"]).read_bytes()
    connection.connect("DB2A", None).close()
    assert [source for source, _, _ in on_zos.connections] == ["FARAWAY", ""]


def test_asnclp_reaches_a_second_server_by_its_dbname(box, on_zos):
    box.subsystem("FARAWAY")
    script = """ASNCLP SESSION SET TO Q REPLICATION; SET SERVER CAPTURE TO DB DB2A DBNAME HERE;
    SET SERVER TARGET TO DB FAR DBNAME FARAWAY; LIST CAPTURE SCHEMA; LIST APPLY SCHEMA;"""
    on_zos.real.run("ASNCLP", "", script, rc=(0, 4))
    assert [source for source, _, _ in on_zos.connections] == ["", "FARAWAY"]


def test_a_location_is_reached_through_the_sites_own_file(box, on_zos, monkeypatch):
    box.subsystem("FARAWAY")
    write_site_file(SITE_FILE)
    monkeypatch.setenv("DSNAOINI", "site.ini")
    for name in ("FARAWAY", "DB2A"):
        connection.connect(name, None).close()
    assert [source for source, _, _ in on_zos.connections] == ["FARAWAY", ""]


def test_no_thread_has_two_connections_on_z_os(on_zos):
    both = [connection.connect(name, None) for name in ("DB2A", "DB2B")]
    assert [run(db, "SELECT 7 FROM SYSIBM.SYSDUMMY1").rows for db in both] == [[(7,)], [(7,)]]
    for db in both:
        db.close()
    connection.connect("DB2B", None).close()
    first, second, later = on_zos.threads
    assert first == later != second


def test_the_sites_own_file_must_name_the_subsystem(on_zos, monkeypatch):
    write_site_file(SITE_FILE)
    for path, problem in (("site.ini", "is for the subsystem DB2A"), ("MY.INI", "no readable UNIX file")):
        monkeypatch.setenv("DSNAOINI", path)
        with pytest.raises(AsnError, match=problem):
            connection.connect("DB2B", None)
    assert not on_zos.connections
    monkeypatch.setenv("DSNAOINI", "site.ini")
    connection.connect("DB2A", None).close()
    assert os.environ["DSNAOINI"] == "site.ini"


def test_an_attach_to_another_subsystem_is_noticed(on_zos):
    with pytest.raises(AsnError, match="the driver attached to DB2A"):
        connection.connect("DB2B", None)
