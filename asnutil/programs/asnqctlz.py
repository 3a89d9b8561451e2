from collections.abc import Iterator

from asnutil.batch.job import Job, Program
from asnutil.batch.keywords import DB, RUNNOW, SCHEMA, SQLOUT, Keyword, queue_name
from asnutil.batch.parameters import Parameters
from asnutil.control.sides import SIDES
from asnutil.control.state import Control, Survey
from asnutil.messages import Message
from asnutil.messages import batch as msg
from asnutil.migrate.create import create, refuse_shared_restart_queue
from asnutil.migrate.migration import Migration, MigrationOptions
from asnutil.migrate.target_level import Knowledge
from asnutil.programs.shared.migrating import MigrationTask, perform
from asnutil.programs.shared.migration_keywords import ALLOW, KNOWLEDGE, SIDE, STORAGE, TABLE_LEVEL

QMGR = Keyword("QMGR", "name", queue_name, "the MQ queue manager", required=True)
RESTARTQ = Keyword("RESTARTQ", "name", queue_name, "Q Capture's restart queue")
ADMINQ = Keyword("ADMINQ", "name", queue_name, "Q Capture's administration queue")


def main(job: Job) -> None:
    given = job.parameters
    row = {keyword.name: given[keyword] for keyword in (QMGR, RESTARTQ, ADMINQ) if keyword in given}

    def plan(survey: Survey, control: Control, knowledge: Knowledge, options: MigrationOptions) -> Migration:
        refuse_shared_restart_queue(control, row)
        return create(survey, control, given[TABLE_LEVEL], row, knowledge, options)

    perform(job, MigrationTask("create", [SIDES[given[SIDE]]], plan))


def conflicts(given: Parameters) -> Iterator[Message]:
    for keyword in (RESTARTQ, ADMINQ):
        if given[SIDE] == "QCAP" and keyword not in given:
            yield msg.REQUIRED(keyword=keyword, help=keyword.help)
        elif given[SIDE] == "QAPP" and keyword in given:
            yield msg.CONFLICT(problem=f"{keyword.name}= is for QCAP only")
    if "*" in given[SCHEMA]:
        yield msg.CONFLICT(problem="ASNQCTLZ creates one schema, so SCHEMA= takes no pattern")


PROGRAM = Program(
    "ASNQCTLZ",
    "create Q Replication control tables, with their level active",
    (SIDE, DB, SCHEMA, QMGR, RESTARTQ, ADMINQ, TABLE_LEVEL, RUNNOW, *KNOWLEDGE, ALLOW, SQLOUT, *STORAGE),
    main,
    conflicts=conflicts,
)
