"""The keywords that ASNQSTAT, ASNQLAT, ASNQCUT and ASNQSIG share."""

from asnutil.batch.job import Job
from asnutil.batch.keywords import DB, SCHEMA, Keyword, number
from asnutil.operate.topology import Topology
from asnutil.programs.shared.picking import PEERS

HOURS = Keyword("HOURS", "n", number(1, 100_000), "how far back exceptions and other events count", default="24")


def topology(job: Job) -> Topology:
    return Topology(job.database, (job.parameters[DB], job.parameters[SCHEMA]), job.parameters.get(PEERS) or ())
