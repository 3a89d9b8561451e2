"""A small replication network in the sandbox: SRC sends SQ1 to RQ1 at TGT."""

import shutil
from contextlib import closing
from datetime import timedelta
from functools import cache

import pytest

from asnutil.control.state import Survey
from asnutil.db2 import times
from asnutil.db2.sql import equals, insert, update
from asnutil.db2.times import server_time, stamp
from tests.support.rehearsal import Rehearsal

T1 = "ID INTEGER NOT NULL PRIMARY KEY, A CHAR(4), B INTEGER, DOC CLOB(1K)"


class Network:
    def __init__(self, box):
        self.box, self.run, self.sql = box, box.run, box.sql
        self.zones = {}

    def now(self, db="TGT"):
        return self.box.site.clock.now() + timedelta(hours=self.zones.get(db, 0))

    def clock(self, db):
        real, shift = server_time(db), timedelta(hours=self.zones.get(db.name, 0))
        return times.ServerTime(real.now + shift, real.offset + shift)

    def ago(self, seconds, db="TGT"):
        return stamp(self.now(db) - timedelta(seconds=seconds))

    def add(self, db, table, *rows, **common):
        """Rows of a control table. What is NOT NULL and not given is zero, blank or now."""
        with closing(self.box.site.connect(db)) as connection:
            columns = Survey(connection, ["ASN"]).tables["ASN"][f"IBMQREP_{table}"].columns.values()
            neutral = {"TIMESTAMP": self.ago(0, db), "INTEGER": 0, "BIGINT": 0, "SMALLINT": 0}
            needed = {
                c.name: neutral.get(c.type.name, bytes(16) if c.type.bit else "")
                for c in columns
                if not c.nullable and c.default is None
            }
            for row in rows or [{}]:
                connection.execute(insert(f"ASN.IBMQREP_{table}", {**needed, **common, **row}))
            connection.commit()

    def set(self, db, table, where=None, **values):
        self.sql(update(f"ASN.IBMQREP_{table}", values, *(equals(*pair) for pair in (where or {}).items())), db)

    def level(self, db, table, level):
        arch, current = level[:4], level if level >= "1140" else None
        self.set(db, table, ARCH_LEVEL=arch, CURRENT_LEVEL=current, CONTROL_TABLES_LEVEL=current)

    def engine(self, db, side, platform="zos", level="LATEST"):
        self.box.subsystem(db, platform)
        self.box.control_tables(side, level, db)

    def queue(self, sendq, recvq, source="SRC", target="TGT", **send):
        ends = {"SENDQ": sendq, "RECVQ": recvq}
        apply = {"APPLY_ALIAS": target, "APPLY_SERVER": target, "APPLY_SCHEMA": "ASN"}
        self.add(source, "SENDQUEUES", PUBQMAPNAME=sendq, **ends, **apply, **send)
        self.add(target, "RECVQUEUES", REPQMAPNAME=sendq, **ends, CAPTURE_ALIAS=source, CAPTURE_SERVER=source)

    def subscribe(self, name, columns, key=("ID",), sendq="SQ1", recvq="RQ1", without=()):
        """A table at both ends, and its active subscription."""
        ddl = f"CREATE TABLE APP.{name} ({', '.join(f'{c} {t}' for c, t in columns.items())})"
        self.sql(f"{ddl} DATA CAPTURE CHANGES", "SRC")
        self.sql(ddl, "TGT")
        sub = {"SUBNAME": name, "SOURCE_OWNER": "APP", "SOURCE_NAME": name, "TARGET_OWNER": "APP", "TARGET_NAME": name}
        self.add("SRC", "SUBS", **sub, SENDQ=sendq, STATE="A", TARGET_TYPE=1)
        self.add("TGT", "TARGETS", **sub, RECVQ=recvq, STATE="A")
        used = [c for c in columns if c not in without]
        sources = ({"SRC_COLNAME": c, "IS_KEY": key.index(c) + 1 if c in key else 0} for c in used)
        self.add("SRC", "SRC_COLS", *sources, SUBNAME=name)
        self.add(
            "TGT", "TRG_COLS", *({"SOURCE_COLNAME": c, "TARGET_COLNAME": c} for c in used), SUBNAME=name, RECVQ=recvq
        )

    def replace_table(self, db, columns, more=""):
        self.sql(f"DROP TABLE APP.T1; CREATE TABLE APP.T1 ({columns}) DATA CAPTURE CHANGES; {more}", db)

    def alive(self):
        self.add("SRC", "CAPMON")
        self.add("SRC", "CAPQMON", SENDQ="SQ1")
        self.add("TGT", "APPLYMON", RECVQ="RQ1")


@pytest.fixture(scope="session")
def networks(tmp_path_factory):
    """Each kind is built once, and copied for a test."""
    built = {}

    def network(kind, request=None):
        if request and "whole_table" in request.fixturenames:
            return whole(kind)
        if kind not in built:
            folder = tmp_path_factory.mktemp("network")
            with pytest.MonkeyPatch.context() as patch:
                patch.chdir(folder)
                net = Network(Rehearsal(folder / "sandbox"))
                platform, level = kind.split()
                net.engine("SRC", "QCAP", platform, level)
                net.engine("TGT", "QAPP", platform, level)
                net.queue("SQ1", "RQ1")
                columns = {"ID": "INTEGER NOT NULL", "A": "CHAR(4)", "B": "INTEGER", "DOC": "CLOB(1K)"}
                spare = {"EXTRA": "INTEGER", "FIRM": "INTEGER NOT NULL"}
                net.subscribe("T1", {**columns, **spare}, without=spare)
            built[kind] = folder / "sandbox"
        return built[kind]

    @cache
    def whole(kind):
        folder = shutil.copytree(network(kind), tmp_path_factory.mktemp("whole") / "sandbox")
        for db in ("SRC", "TGT"):
            Network(Rehearsal(folder)).replace_table(db, T1)
        return folder

    return network


@pytest.fixture
def net(request, networks, box, monkeypatch):
    """Parametrize it indirectly for another platform or level. `net.zones` moves a server's clock by hours."""
    shutil.copytree(networks(getattr(request, "param", "zos 1140.103"), request), box.path, dirs_exist_ok=True)
    network = Network(box)
    monkeypatch.setattr(times, "server_time", network.clock)
    monkeypatch.setattr("asnutil.zos.clock.POLL", 0.01)
    return network


@pytest.fixture(params=["zos 1021", "zos 1140.103", "luw 1021", "luw 1140.106"])
def any_net(request, networks, box):
    shutil.copytree(networks(request.param, request), box.path, dirs_exist_ok=True)
    return Network(box)


@pytest.fixture
def whole_table():
    """Makes `net` give T1 as a healthy site has it: a unique key, and no column to spare."""
