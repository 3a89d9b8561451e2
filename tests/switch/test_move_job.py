"""The sample job ASNQMOVE, on the runbook's 50 tables."""

from pathlib import Path

import pytest

from asnutil.zos import skeletons
from tests.support.replication import Sites
from tests.test_runbooks import commands, run

RUNBOOK = Path(__file__).parents[2] / "docs/runbooks/move-a-database.md"
KEYS = {"OLDDB": "OLD", "NEWDB": "NEW", "OWNER": "SHOP", "SCHEMA": "ASN", "OLDQM": "QM1", "NEWQM": "QM2", "HLQ": "DBA"}
# Before the first table's rows are written, in the middle, and before the last one's.
MOMENTS = ["INSERT INTO SHOP.CUSTOMER ", "INSERT INTO SHOP.EVENT ", "INSERT INTO SHOP.SALES9 "]


@pytest.mark.slow
def test_it_moves_a_database_that_is_written_to_during_the_copy_and_moves_it_back(box, monkeypatch):
    monkeypatch.setenv("ASNUTIL_SANDBOX", str(box.path))
    for command in commands(RUNBOOK.read_text()):
        if command.line.startswith(("cat > ", "for ")):
            run(command, monkeypatch)
    sites, work = Sites(box), Path("work.sql").read_text().split(";")[:-1]
    for db in ("OLD", "NEW"):
        box.subsystem(db, "zos")
        box.sql(Path("tables.sql").read_text(), db)

    def stage(name, rc=0):
        Path("job").write_text("\n".join(skeletons.render("ASNQMOVE", KEYS | {"STAGE": name})))
        assert "FLUSH" not in sites.command("submit job", rc)

    def write_meanwhile(sql):
        if due and sql.startswith(due[0]):
            due.pop(0)
            sites.sql("OLD", *work)

    sites.sql("OLD", *work)
    stage("DEFINE", rc=4)  # a table has no key
    for db in ("OLD", "NEW"):
        sites.capture(db=db)
        sites.apply(db=db)
    due, box.site.before_sql = list(MOMENTS), write_meanwhile
    monkeypatch.setattr("asnutil.commands.submit.Site", lambda settings: box.site)  # so that the steps call it
    stage("COPY")
    assert not due
    for name, site in (("SWITCH", "NEW"), ("BACK", "OLD")):
        stage(name)
        sites.sql(site, *work)
    sites.run("ASNTDIFF", "DB=OLD", rc=0)
    assert len(sites.rows("NEW", "SHOP.SALES9")) == 6
