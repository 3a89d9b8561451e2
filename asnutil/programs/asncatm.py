from collections.abc import Iterator

from asnutil.batch.job import Job, Program
from asnutil.batch.keywords import DB, RUNNOW, SQLOUT, Keyword, choice
from asnutil.batch.parameters import Parameters
from asnutil.control.levels import Level
from asnutil.control.sides import SIDES
from asnutil.messages import Message
from asnutil.messages import batch as batch_msg
from asnutil.messages import migrate as msg
from asnutil.migrate.upgrade import AFTERWARDS, check, upgrade_to
from asnutil.programs.shared.migrating import MigrationTask, perform
from asnutil.programs.shared.migration_keywords import (
    ALLOW,
    KNOWLEDGE,
    RUNNEXT,
    SCHEMAS,
    SIDE,
    STORAGE,
    TABLE_LEVEL,
    wanted_level,
)

ACTION = choice("ACTION", "UPGRADE|CHECK", "migrate the tables, or check and repair them", required=True, bare=True)
ACTIVATE = Keyword("ACTIVATE", "LATEST|level", wanted_level, "the level to switch on; LATEST is that of the tables")


def main(job: Job) -> None:
    given = job.parameters
    sides = [SIDES[given[SIDE]]]
    if given[ACTION] == "CHECK":
        perform(job, MigrationTask("check", sides, check))
    else:
        perform(job, MigrationTask("change", sides, upgrade_to(given[TABLE_LEVEL], given.get(ACTIVATE)), AFTERWARDS))


def conflicts(given: Parameters) -> Iterator[Message]:
    tables, active = given[TABLE_LEVEL], given.get(ACTIVATE)
    if given[ACTION] == "CHECK":
        for keyword in (TABLE_LEVEL, ACTIVATE):
            if keyword in given:
                yield batch_msg.CONFLICT(problem=f"CHECK never changes a level, so {keyword.name}= is for UPGRADE only")
    elif isinstance(tables, Level) and isinstance(active, Level) and active > tables:
        yield msg.CURRENT_ABOVE_TABLES(control="ACTIVATE= and CONTROL_TABLE_LEVEL=", current=active, tables=tables)


PROGRAM = Program(
    "ASNCATM",
    "migrate, activate, check and repair Q Replication control tables",
    (ACTION, SIDE, DB, SCHEMAS, TABLE_LEVEL, ACTIVATE, RUNNOW, RUNNEXT, *KNOWLEDGE, ALLOW, SQLOUT, *STORAGE),
    main,
    conflicts=conflicts,
)
