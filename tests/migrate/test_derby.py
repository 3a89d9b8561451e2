"""An independent engine runs the generated scripts, and its own catalog is compared with the definitions."""

from pathlib import Path

import pytest

from asnutil.control import levels, table_definitions
from asnutil.control.sides import SIDES
from tests.support.derby import Derby, GuardFailed, comparable

HIGHEST = {"zos": "1140.103", "luw": "1140.106"}
QUEUES = {
    "QCAP": "INSERT INTO ASN.IBMQREP_SENDQUEUES (PUBQMAPNAME, SENDQ) VALUES ('MAP', 'DATAQ')",
    "QAPP": "INSERT INTO ASN.IBMQREP_RECVQUEUES (REPQMAPNAME, RECVQ, ADMINQ, CAPTURE_SERVER, CAPTURE_ALIAS) "
    "VALUES ('MAP', 'DATAQ', 'ADMINQ', 'SOURCE', 'SOURCE')",
}


def script(program, side, kind="SQL"):
    return Path(f"DB2A.ASN.{program}.{side}.{kind}").read_text()


def defined(side, platform, level):
    tables = table_definitions.built_in(side, platform, levels.parse(level)).tables
    return {name: comparable(each.table) for name, each in tables.items() if each.table.columns}


def found(db):
    return {name: comparable(table) for name, table in db.tables("ASN").items()}


def rows(db, side, tables):
    names = (SIDES[side].parms, SIDES[side].queues)
    return [db.sql(f"SELECT {', '.join(tables[name][0])} FROM ASN.{name}") for name in names]


@pytest.mark.parametrize("side", SIDES)
@pytest.mark.parametrize("platform", HIGHEST)
@pytest.mark.slow
def test_create_upgrade_and_restore(box, platform, side):
    box.subsystem("DB2A", platform)
    box.control_tables(side, "1021")
    db = Derby(platform, "DB2A")
    db.run(script("ASNQCTLZ", side))
    old = found(db)
    assert old == defined(side, platform, "1021")

    box.sql(QUEUES[side])
    db.run(f"{QUEUES[side]}; COMMIT")
    before, level = rows(db, side, old), HIGHEST[platform]
    box.run("ASNCATM", f"UPGRADE {side} DB=DB2A CONTROL_TABLE_LEVEL={level} ACTIVATE={level}", rc=(0, 4))
    db.run(script("ASNCATM", side))
    assert found(db) == defined(side, platform, level)
    levels_now = f"SELECT ARCH_LEVEL, CURRENT_LEVEL, CONTROL_TABLES_LEVEL FROM ASN.{SIDES[side].parms}"
    assert db.sql(levels_now) == [("1140", level, level)]

    with pytest.raises(GuardFailed, match="75001 ASNUTIL: THE TABLES CHANGED"):
        db.run(script("ASNCATM", side))

    db.run(script("ASNCATM", side, "BAK"))
    assert rows(db, side, old) == before
    assert db.sql(levels_now) == [("1021", None, None)]


@pytest.mark.parametrize("platform", HIGHEST)
@pytest.mark.slow
def test_guards_see_another_server_and_a_changed_catalog(box, platform):
    box.subsystem("DB2A", platform)
    box.control_tables("QCAP", "1021")
    db = Derby(platform, "DB2B")
    with pytest.raises(GuardFailed, match="ANOTHER SERVER"):
        db.run(script("ASNQCTLZ", "QCAP"))
    assert not db.tables("ASN")

    db.run("UPDATE DB2.SERVER SET NAME = 'DB2A'; COMMIT")
    db.run(script("ASNQCTLZ", "QCAP"))
    box.run("ASNCATM", "UPGRADE QCAP DB=DB2A CONTROL_TABLE_LEVEL=LATEST", rc=(0, 4))
    db.run("ALTER TABLE ASN.IBMQREP_SENDQUEUES ADD COLUMN APPLY_LEVEL VARCHAR(10); COMMIT")
    before = found(db)
    with pytest.raises(GuardFailed, match="THE TABLES CHANGED"):
        db.run(script("ASNCATM", "QCAP"))
    assert found(db) == before
