import pytest

from asnutil.load import copying


class Loads:
    """The sites of tests/support/replication.py, with small units of work."""

    def __init__(self, sites):
        self.sites, self.site = sites, sites.box.site

    def run(self, more="", rc=0, names="*"):
        return self.sites.run("ASNQLOAD", f"DB=A SUBNAME={names} {more}", rc=rc)

    def now(self, more="", rc=0, names="*"):
        return self.run(f"RUNNOW=Y {more}", rc, names)

    def subscribe(self, phase="E", table="APP.T", name="S", options="", target=""):
        self.sites.subscribe(f"{options} HAS LOAD PHASE {phase}", target, table, name)

    def create(self, table, columns, target=None):
        self.sites.sql("A", f"CREATE TABLE {table} ({columns}) DATA CAPTURE CHANGES")
        self.sites.sql("B", f"CREATE TABLE {table} ({target or columns}) DATA CAPTURE CHANGES")

    def fill(self, last):
        self.sites.sql("A", *(f"INSERT INTO APP.T VALUES ({n}, 'r', {n})" for n in range(3, last + 1)))

    def equal(self, *tables):
        for table in tables or ["APP.T"]:
            source, target = (sorted(self.sites.rows(db, table), key=repr) for db in "AB")
            assert source
            assert source == target

    def at(self, text, action, count=1):
        """Do something before the job's nth statement that starts so."""
        seen = []

        def before(sql):
            if sql.startswith(text):
                seen.append(sql)
                if len(seen) == count:
                    self.site.before_sql = None
                    action()

        self.site.before_sql = before

    def killed(self, text, count=1, more=""):
        """Whether the job got that far."""

        def kill():
            raise KeyboardInterrupt

        self.at(text, kill, count)
        report = self.now(more, rc=(0, 12))
        was_killed, self.site.before_sql = self.site.before_sql is None, None
        assert was_killed == (report.rc == 12), report.text
        return was_killed


@pytest.fixture
def loads(sites, monkeypatch):
    monkeypatch.setattr(copying, "UNIT_ROWS", 2)
    monkeypatch.setattr(copying, "BATCH_ROWS", 2)
    return Loads(sites)
