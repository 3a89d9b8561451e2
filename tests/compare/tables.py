"""A table on a z/OS subsystem and its copy on LUW."""

from contextlib import closing
from pathlib import Path

SOURCE, TARGET = "DB2A", "DB2B"


class Tables:
    def __init__(self, box, platforms=("zos", "luw")):
        self.box, self.key = box, "K"
        for name, platform in zip((SOURCE, TARGET), platforms, strict=False):
            box.subsystem(name, platform)

    def create(self, columns, source=(), target=(), target_columns=None, key="K"):
        self.key = key
        self.box.sql(f"CREATE TABLE APP.T ({columns});", SOURCE)
        self.box.sql(f"CREATE TABLE APP.T ({target_columns or columns});", TARGET)
        self.fill(source, target)

    def fill(self, source, target):
        for name, rows in ((SOURCE, source), (TARGET, target)):
            with closing(self.box.site.connect(name)) as db:
                db.execute("DELETE FROM APP.T")
                for row in rows:
                    db.execute(f"INSERT INTO APP.T VALUES ({', '.join('?' * len(row))})", row)
                db.commit()

    def run(self, program, parm="", rc=None, source=None, target=None):
        select = f"SELECT * FROM APP.T ORDER BY {self.key}"
        sysin = f'SOURCE_SERVER={SOURCE}\nTARGET_SERVER={TARGET}\nSOURCE_SELECT="{source or select}"\n'
        return self.box.run(program, parm, sysin + f'TARGET_SELECT="{target or source or select}"', rc)

    def diff(self, parm="", rc=(0, 8), **selects):
        return self.run("ASNTDIFF", parm, rc, **selects)

    def repair(self, parm="RUNNOW=Y", rc=0, allow="STOPPED", **selects):
        return self.run("ASNTREP", f"{parm} ALLOW={allow}", rc, **selects)

    def on_target(self, sql):
        return self.box.sql(sql, TARGET)

    def rows(self, db=TARGET):
        return sorted(map(tuple, self.box.sql("SELECT * FROM APP.T;", db)), key=repr)

    def script(self, kind="SQL"):
        return Path(f"{SOURCE}.{TARGET}.ASNTREP.{kind}").read_text()


def counts(report):
    return tuple(report.result[kind] for kind in ("source_only", "target_only", "changed"))


def keys(report):
    return sorted(((d["kind"], d["key"]) for d in report.result["pairs"][0]["differences"]), key=repr)


def hash_used(report):
    return report.result["pairs"][0]["hash"]


def method(report):
    return report.result["pairs"][0]["method"]
