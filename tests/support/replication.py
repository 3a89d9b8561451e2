"""Sites whose engines run. A is a source; B and C are targets. Each has both sides' control tables."""

import shutil
from contextlib import closing

import pytest

from tests.support.rehearsal import Rehearsal

TABLE = "CREATE TABLE APP.T (ID INTEGER NOT NULL PRIMARY KEY, A VARCHAR(8), N INTEGER) DATA CAPTURE CHANGES"


class Sites:
    def __init__(self, box):
        self.box, self.run = box, box.run

    def sql(self, db, *statements):
        """One transaction, and then the engines' turns. The rows of its last statement."""
        with closing(self.box.site.connect(db)) as connection:
            rows = [list(connection.execute(statement).rows) for statement in statements][-1]
            connection.commit()
        if not statements[-1].startswith("SELECT"):
            self.box.site.settle()
        return rows

    def rows(self, db, table="APP.T"):
        return self.sql(db, f"SELECT * FROM {table} ORDER BY 1")

    def control(self, db, table, columns, rest=""):
        rows = self.sql(db, f"SELECT {columns} FROM ASN.IBMQREP_{table} {rest}")
        rows = [tuple(v.rstrip() if isinstance(v, str) else v for v in row) for row in rows]
        return rows if "," in columns else [value for (value,) in rows]

    def command(self, text, rc=0):
        code, output = self.box.command(*text.split())
        assert code == rc, output
        return output

    def capture(self, words="", db="A", rc=0):
        verb = "asnqccmd" if words.startswith(("stop", "startq", "status", "reinit", "chg")) else "asnqcap"
        return self.command(f"{verb} capture_server={db} {words}", rc)

    def apply(self, words="", db="B", rc=0):
        verb = "asnqacmd" if words.startswith(("stop", "startq", "status", "reinit", "resume", "spill")) else "asnqapp"
        return self.command(f"{verb} apply_server={db} {words}", rc)

    def start(self):
        self.capture()
        self.apply()

    def signal(self, subtype, text="S", db="A"):
        columns = "SIGNAL_TYPE, SIGNAL_SUBTYPE, SIGNAL_INPUT_IN"
        self.sql(db, f"INSERT INTO ASN.IBMQREP_SIGNAL ({columns}) VALUES ('CMD', '{subtype}', '{text}')")
        return self.control(db, "SIGNAL", "SIGNAL_STATE", "ORDER BY SIGNAL_TIME")[-1]

    def clp(self, script, source="A", target="B"):
        session = f"SET SERVER CAPTURE TO DB {source}; SET SERVER TARGET TO DB {target};"
        now = "ASNCLP SESSION SET TO Q REPLICATION; SET RUN SCRIPT NOW STOP ON SQL ERROR ON;"
        return self.run("ASNCLP", "", f"{now}\n{session}\n{script}", rc=(0, 4))

    def queue_map(self, source="A", target="B", name=None):
        name = name or source + target
        self.clp(f'CREATE REPLQMAP {name} USING ADMINQ "ADMIN" RECVQ "{name}" SENDQ "{name}";', source, target)

    def subscribe(self, options="", target="", table="APP.T", name="S"):
        options = options and f"OPTIONS {options}"
        self.clp(
            f"CREATE QSUB USING REPLQMAP AB (SUBNAME {name} {table} {options} EXIST TARGET NAME {table} {target});"
        )

    def states(self):
        return "".join(self.control("A", "SUBS", "STATE") + self.control("B", "TARGETS", "STATE"))


def _built(folder, platform, level):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        sites = Sites(Rehearsal(folder / "sandbox"))
        for db in "ABC":
            sites.box.subsystem(db, platform)
            sites.box.control_tables("QCAP", level, db)
            sites.box.control_tables("QAPP", level, db)
            sites.sql(db, TABLE)
        sites.sql("A", "INSERT INTO APP.T VALUES (1, 'one', 1)", "INSERT INTO APP.T VALUES (2, 'two', 2)")
        sites.queue_map()
    return sites.box.path


@pytest.fixture(scope="session")
def built_sites(tmp_path_factory):
    return {}


@pytest.fixture
def sites(request, built_sites, tmp_path_factory, box):
    """With the queue map AB, and two rows in A's APP.T. Parametrize it indirectly for another platform or level."""
    kind = getattr(request, "param", "zos 1140.103")
    if kind not in built_sites:
        built_sites[kind] = _built(tmp_path_factory.mktemp("sites"), *kind.split())
    shutil.copytree(built_sites[kind], box.path)
    return Sites(box)
