"""ASNCATM beside Alembic on the same schema change; many schemas in one run; and REFERENCE=."""

import re
import shutil
import sqlite3
import tempfile
from contextlib import chdir, closing
from pathlib import Path

from measure import asnutil, heading, installed, medians, process, ratio, row

from asnutil import programs
from asnutil.control.levels import V1021, parse
from asnutil.control.table_definitions import built_in
from asnutil.site import Site

ENV = """\
from alembic import context
from sqlalchemy import create_engine
from models import metadata
with create_engine("sqlite:///old.db").connect() as connection:
    context.configure(connection=connection, target_metadata=metadata)
    with context.begin_transaction():
        context.run_migrations()
"""
TYPES = {"VARBINARY": "BLOB", "BINARY": "BLOB"}


def create(box, db, side, level, schema="ASN"):
    queues = f"RESTARTQ={schema}.R ADMINQ={schema}.A" if side == "QCAP" else ""
    parm = f"{side} DB={db} SCHEMA={schema} QMGR=Q {queues} CONTROL_TABLE_LEVEL={level} RUNNOW=Y"
    report = programs.run("ASNQCTLZ", parm, "", Site({"ASNUTIL_SANDBOX": str(box)}))
    assert report.rc <= 4, report.lines


def models(side, platform, level):
    lines = ["import sqlalchemy as sa", "metadata = sa.MetaData()"]
    for table in (definition.table for definition in built_in(side, platform, level).tables.values()):
        items = [
            f"sa.Column({c.name!r}, sa.{TYPES.get(c.type.name, c.type.name)}"
            f"({c.type.length if 'CHAR' in c.type.name else ''}), nullable={c.nullable})"
            for c in table.columns.values()
        ]
        items += [f"sa.Index({i.name or 'PK' + table.name!r}, *{i.columns}, unique={i.unique})" for i in table.indexes]
        lines += [f"sa.Table({table.name!r}, metadata, {', '.join(items)})"] * bool(items)
    return "\n".join(lines)


def beside_alembic(work, side, platform, level):
    box, project = work / "box", work / f"alembic-{side}-{platform}"
    db = f"{side}{platform}".upper()
    asnutil(box, "sandbox", "create", db, "--platform", platform)
    create(box, db, side, "1021")

    project.mkdir()
    process([installed("alembic"), "init", "migrations"], cwd=project)
    (project / "migrations/env.py").write_text(ENV)
    (project / "old.py").write_text(
        models(side, platform, V1021) + "\nmetadata.create_all(sa.create_engine('sqlite:///old.db'))"
    )
    (project / "models.py").write_text(models(side, platform, parse(level)))
    process([installed("python"), "old.py"], cwd=project)
    with closing(sqlite3.connect(project / "old.db")) as old:
        assert old.execute("SELECT COUNT(*) FROM sqlite_master").fetchone()[0] > 20

    def theirs():
        measure = process([installed("alembic"), "revision", "--autogenerate"], cwd=project)
        [revision] = (project / "migrations/versions").glob("*.py")
        text = revision.read_text().partition("def downgrade")[0]
        shutil.rmtree(project / "migrations/versions")
        (project / "migrations/versions").mkdir()
        return measure._replace(output=text)

    def ours(*more):
        command = [installed("asncatm"), "UPGRADE", side, f"DB={db}", f"ACTIVATE={level}", *more]
        return process(command, sandbox=box, cwd=work)

    asnutil(box, "sandbox", "create", f"R{db}", "--platform", platform)
    create(box, f"R{db}", side, level)
    reference = f"REFERENCE=R{db}.ASN.ASNQCTLZ.{side}.SQL"
    mine, referenced, alembic = medians(ours, lambda: ours(reference), theirs, times=11)
    added = mine.output.count("add column"), alembic.output.count("op.add_column")
    assert added[0] == added[1] > 0, added
    change = f"{platform.upper().replace('ZOS', 'z/OS')} {side}, 1021 to {level}"
    row(change, alembic, mine, ratio(alembic, mine), referenced, ratio(alembic, referenced))


def many_schemas(work):
    box = work / "box"
    asnutil(box, "sandbox", "create", "MANY", "--platform", "zos")
    asnutil(box, "sandbox", "create", "ONE", "--platform", "zos")
    create(box, "ONE", "QAPP", "1140.103", "Q0")
    for number in range(200):
        create(box, "MANY", "QAPP", "1140.103", f"Q{number}")
    check = ["asncatm", "CHECK", "QAPP"]
    one, many, referenced = medians(
        lambda: asnutil(box, *check, "DB=ONE", "SCHEMA=Q0"),
        lambda: asnutil(box, *check, "DB=MANY", "SCHEMA=*"),
        lambda: asnutil(box, *check, "DB=ONE", "SCHEMA=Q0", "REFERENCE=ONE.Q0.ASNQCTLZ.QAPP.SQL"),
    )
    assert len(re.findall(r"Q\d+ +QAPP +0 ", many.output)) == 200  # with no step to take
    heading("ASNCATM CHECK", "Time and memory")
    row("1 schema", one)
    row("1 schema, with `REFERENCE=`", referenced)
    row("200 schemas", many)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        heading("Change", "Alembic", "ASNCATM", "Times as fast", "With `REFERENCE=`", "Times as fast")
        beside_alembic(Path(folder), "QAPP", "zos", "1140.103")
        beside_alembic(Path(folder), "QCAP", "luw", "1140.106")
        many_schemas(Path(folder))
