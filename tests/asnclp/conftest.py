import shutil

import pytest

from tests.support.rehearsal import Rehearsal

SESSION = "ASNCLP SESSION SET TO Q REPLICATION; SET SERVER CAPTURE TO DB DB2A; SET SERVER TARGET TO DB LUW1;\n"
MAP = 'CREATE REPLQMAP M USING ADMINQ "ASN.ADMINQ" RECVQ "RQ" SENDQ "SQ";\n'
DEFINITIONS = {
    "DB2A": ("SENDQUEUES", "SUBS", "SRC_COLS", "SIGNAL"),
    "LUW1": ("RECVQUEUES", "TARGETS", "TRG_COLS"),
}


class Pair(Rehearsal):
    """Q Capture on DB2A (z/OS), with the tables HR.EMP and HR.DEPT, Q Apply on LUW1, and the queue map M."""

    def clp(self, commands, rc=0, parm="RUNNOW=Y", session=SESSION):
        return self.run("ASNCLP", parm, session + commands, rc)

    def twice(self, commands, rc=0, again=None, **how):
        """Run commands, and require that a second run has nothing to do."""
        first = self.clp(commands, rc, **how)
        second = self.clp(commands, rc if again is None else again, **how)
        assert first.changed, first.text
        assert not second.changed and not any(script["steps"] for script in second.result["scripts"]), second.text
        return first

    def rows(self, table, columns, where="1 = 1", db=None, schema="ASN"):
        db = db or next(db for db, tables in DEFINITIONS.items() if table in tables)
        found = self.sql(f"SELECT {columns} FROM {schema}.IBMQREP_{table} WHERE {where}", db)
        return sorted((tuple(v.rstrip() if isinstance(v, str) else v for v in row) for row in found), key=str)

    def everything(self):
        return {table: self.rows(table, "*") for tables in DEFINITIONS.values() for table in tables}

    def table(self, db, name):
        from asnutil.db2 import catalog

        connection, (schema, name) = self.site.connect(db), name.split(".")
        try:
            return catalog.tables(connection, catalog.Selection([schema], [name])).get((schema, name))
        finally:
            connection.close()


@pytest.fixture(scope="session")
def _pair_template(tmp_path_factory):
    home = tmp_path_factory.mktemp("clp")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(home)
        pair = Pair(home / "sandbox")
        pair.subsystem("DB2A", "zos")
        pair.subsystem("LUW1", "luw")
        pair.control_tables("QCAP")
        pair.control_tables("QAPP", db="LUW1")
        pair.sql(
            "CREATE TABLE HR.EMP (NAME VARCHAR(30) WITH DEFAULT 'x', DEPT SMALLINT NOT NULL, ID INTEGER NOT NULL,"
            " PAY DECIMAL(9, 2), PRIMARY KEY (ID, DEPT));"
            "CREATE TABLE HR.DEPT (ID SMALLINT NOT NULL PRIMARY KEY, NAME CHAR(10));"
        )
        pair.clp(MAP)
    return pair.path


@pytest.fixture
def pair(_pair_template, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Pair(shutil.copytree(_pair_template, tmp_path / "sandbox"))


@pytest.fixture
def empty(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Pair(tmp_path / "sandbox")
