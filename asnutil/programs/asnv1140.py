from asnutil.batch.job import Job, Program
from asnutil.batch.keywords import DB
from asnutil.control.sides import QAPP, QCAP
from asnutil.migrate.upgrade import verify
from asnutil.programs.shared.migrating import MigrationTask, perform
from asnutil.programs.shared.migration_keywords import ANY_SIDE, KNOWLEDGE, SCHEMAS, sides


def main(job: Job) -> None:
    perform(job, MigrationTask("verify", sides(job, QCAP, QAPP), verify))


PROGRAM = Program(
    "ASNV1140",
    "verify that Q Replication control tables are complete at 1140",
    (ANY_SIDE, DB, SCHEMAS, *KNOWLEDGE),
    main,
)
