import re

from asnutil.batch.job import Job, Program
from asnutil.batch.keywords import DB, SCHEMA, Keyword, folded, location
from asnutil.batch.outputs import Outputs
from asnutil.db2.sql import identifier
from asnutil.messages import bind as msg
from asnutil.migrate.bind import SUBSYSTEM_PLACEHOLDERS, binds, filled, findings
from asnutil.zos.cards import cards


def _fillings(value: str) -> dict[str, str]:
    pairs = [re.fullmatch(r"([\w@#$]*![\w@#$!]*):([\w@#$.-]{1,44})", pair) for pair in folded(value).split(",")]
    if not all(pairs):
        raise ValueError("give placeholder:name pairs, such as DSN!!0:DSNC10,!QUAL:QREP")
    return {pair[1]: pair[2] for pair in pairs if pair}


MEMBER = Keyword("MEMBER", "//'LIB(MEMBER)'", location, "the site's SASNSAMP(ASNQBNDL), of the new code", required=True)
FILL = Keyword("FILL", "!NAME:value,...", _fillings, "values for the member's other placeholders")


def main(job: Job) -> None:
    given, member = job.parameters, job.files.shown(job.parameters[MEMBER])
    outputs = Outputs(job, given[DB], PROGRAM.name)
    values = dict.fromkeys(SUBSYSTEM_PLACEHOLDERS, given[DB])
    if SCHEMA in given:
        values |= dict.fromkeys(("!CSH", "!ASH"), identifier(given[SCHEMA]))
    lines = filled(member, cards(job.files.read(given[MEMBER])), values | (given.get(FILL) or {}))
    wanted, db = binds(member, lines), job.database()
    if db.platform != "zos":
        raise msg.BIND_IS_FOR_ZOS.error(db=db.name)
    with outputs.log.recording():
        job.report.say(*findings(db, wanted))
        outputs.write("JCL", lines)
        job.report.say(msg.BIND_JOB(job=outputs.name("JCL")))
    job.report.result.update(plans=sorted(wanted.plans), packages=sorted(map(".".join, wanted.packages)))


PROGRAM = Program(
    "ASNQBNDL",
    "write the bind job from the site's member, and check plans and packages",
    (DB, MEMBER, FILL, SCHEMA),
    main,
)
