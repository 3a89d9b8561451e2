import sys
from collections import Counter
from collections.abc import Iterator

from asnutil.batch.job import Job, Program
from asnutil.batch.keywords import OPTIONAL_DB, RUNNOW, choice
from asnutil.batch.parameters import Parameters
from asnutil.db2.model import PLATFORM_NAMES
from asnutil.messages import Message, ivp
from asnutil.messages.batch import CONFLICT, REQUIRED
from asnutil.programs.ivp import prerequisites
from asnutil.programs.ivp.keywords import LIVE_SCHEMA, RC, SCRATCH, SUITE_KEYWORDS, TEXT
from asnutil.programs.shared.migration_keywords import REFERENCE

CHECK = choice(
    "CHECK", "PARM|SYSIN|CODE|SOFTWARE|DATASETS|REFERENCE|DB2|SUITE", "what to prove", required=True, bare=True
)


def _suite(job: Job) -> list[Message]:
    from asnutil.programs.ivp import suite

    report, db = job.report, job.database()
    checks = report.result["checks"] = []
    lines = {
        suite.ProbeStatus.HOLDS: ivp.HOLDS,
        suite.ProbeStatus.FAILS: ivp.FAILS,
        suite.ProbeStatus.NOT_TRIED: ivp.NOT_TRIED,
    }
    width = max(len(probe.name) for probe in suite.PROBES)

    def tell(outcome: suite.ProbeResult) -> None:
        probe, status, seconds, detail = outcome
        checks.append({"name": probe.name, "status": status.value, "time": seconds})
        line = lines[status](name=probe.name.ljust(width), time=f"{seconds:5.1f}", detail=detail, who=probe.distrust)
        report.say(line._replace(text=line.text.rstrip()))

    version = f"{db.version[0]}.{db.version[1]}"
    report.say(
        ivp.SERVER(db=db.name, platform=PLATFORM_NAMES[db.platform], version=version, python=sys.version.split()[0])
    )
    suite.run(job, tell)
    counts = Counter(check["status"] for check in checks)
    return [ivp.SUMMARY(**{status.name.lower(): counts[status] for status in suite.ProbeStatus})]


_CHECKS = {
    "PARM": prerequisites.parm,
    "SYSIN": prerequisites.sysin,
    "CODE": prerequisites.code,
    "SOFTWARE": prerequisites.software,
    "DATASETS": prerequisites.data_sets,
    "REFERENCE": prerequisites.reference,
    "DB2": prerequisites.db2,
    "SUITE": _suite,
}


def main(job: Job) -> None:
    job.report.say(*_CHECKS[job.parameters[CHECK]](job))


def conflicts(given: Parameters) -> Iterator[Message]:
    needed = {"PARM": [TEXT], "SYSIN": [TEXT], "DB2": [OPTIONAL_DB], "SUITE": [OPTIONAL_DB, SCRATCH]}
    for keyword in needed.get(given[CHECK], ()):
        if keyword not in given:
            yield REQUIRED(keyword=keyword, help=keyword.help)
    if SCRATCH in given and given[SCRATCH] == given.get(LIVE_SCHEMA):
        yield CONFLICT(problem="SCRATCH= is removed afterwards, so it cannot be SCHEMA=")
    if given[CHECK] == "SUITE" and RUNNOW in given and not given[RUNNOW]:
        yield CONFLICT(problem="SUITE always runs its jobs. To rehearse it, use a sandbox")


PROGRAM = Program(
    "ASNIVP",
    "prove one prerequisite of an installation, or with SUITE run the main jobs in a scratch schema",
    (CHECK, TEXT, RC, OPTIONAL_DB, REFERENCE, *SUITE_KEYWORDS),
    main,
    conflicts=conflicts,
)
