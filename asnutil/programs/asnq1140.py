from asnutil.batch.job import Job, Program
from asnutil.batch.keywords import DB, RUNNOW, SQLOUT
from asnutil.control.sides import QAPP, QCAP
from asnutil.migrate.upgrade import AFTERWARDS, upgrade_to
from asnutil.programs.shared.migrating import MigrationTask, perform
from asnutil.programs.shared.migration_keywords import ALLOW, ANY_SIDE, KNOWLEDGE, RUNNEXT, SCHEMAS, STORAGE, sides


def main(job: Job) -> None:
    # Q Apply first: it reads every older format, so a stop between the two harms nothing.
    perform(job, MigrationTask("change", sides(job, QAPP, QCAP), upgrade_to("LATEST", "LATEST"), AFTERWARDS))


PROGRAM = Program(
    "ASNQ1140",
    "migrate Q Replication control tables from 1021 to 1140, and activate that level",
    (ANY_SIDE, DB, SCHEMAS, RUNNOW, RUNNEXT, *KNOWLEDGE, ALLOW, SQLOUT, *STORAGE),
    main,
)
