from collections.abc import Iterator

from asnutil.batch.deliver import Delivery, deliver, show_plan
from asnutil.batch.job import Job, Program
from asnutil.batch.keywords import OPTIONAL_DB, RUNNOW, SQLOUT, Keyword, flag, location, sql_name, verbatim
from asnutil.batch.outputs import Outputs
from asnutil.batch.parameters import Parameters
from asnutil.messages import Message, some
from asnutil.messages import sybase as msg
from asnutil.messages.batch import CONFLICT
from asnutil.sybase import config, rules, tables


def _connection(value: str) -> tuple[str, str]:
    names = verbatim(value).split(".")
    if len(names) != 2 or not all(names):
        raise ValueError("give data_server.database, as in create connection")
    return names[0], names[1]


CONFIG = Keyword("CONFIG", "file", location, "the agent's LTMCFG file or data set", required=True)
CONNECTION = Keyword("CONNECTION", "ds.db", _connection, "the name in create connection; it keeps its case")
MAINT_USER = Keyword("MAINT_USER", "id", sql_name(), "the maintenance user in create connection")
TWO_WAY = Keyword("TWO_WAY", "Y|N", flag("", "").parse, "whether changes are also replicated into this Db2")
SCHEMA = Keyword("SCHEMA", "name", sql_name(), "the owner of LTMOBJECTS, if not the file's Creator")


def conflicts(given: Parameters) -> Iterator[Message]:
    if OPTIONAL_DB not in given and (given[RUNNOW] or SCHEMA in given or SQLOUT in given):
        yield CONFLICT(problem="RUNNOW=Y, SCHEMA= and SQLOUT= concern the tables, so they need DB=")


def main(job: Job) -> None:
    given, report = job.parameters, job.report
    source = job.files.shown(given[CONFIG])
    settings = config.read(job.files.read(given[CONFIG]), source)
    site = rules.AgentSite(given.get(CONNECTION), given.get(MAINT_USER), given.get(TWO_WAY), given.get(OPTIONAL_DB))
    report.say(msg.READ(count=len(settings.settings), name=source), *rules.check(settings, site))
    report.result["settings"] = list(settings.settings)
    if not site.db:
        report.say(msg.NOT_CHECKED(what="the tables in LTMOBJECTS", keyword="DB"))
        return
    schema = given.get(SCHEMA) or settings.value("Creator").upper() or tables.owner(job.database())
    outputs = Outputs(job, site.db, schema, "ASNLTM")
    with outputs.log.recording():
        _check_tables(job, outputs, schema)


def _check_tables(job: Job, outputs: Outputs, schema: str) -> None:
    db, report, objects = job.database(), job.report, f"{schema}.{tables.OBJECTS}"
    marked = tables.marked(db, schema)
    report.say(*tables.findings(marked))
    if lacking := tables.uncaptured(marked):
        plan = tables.plan(db, schema, lacking)
        report.result["steps"] = show_plan(job, plan.steps)
        deliver(job, [Delivery(plan, outputs)], run_now=job.parameters[RUNNOW])
        if job.parameters[RUNNOW]:
            marked = tables.marked(db, schema)
    if lacking := tables.uncaptured(marked):
        report.say(msg.NO_CAPTURE(tables=some(lacking), script=outputs.name("SQL")))
    ready = sum(table.ready for table in marked)
    report.say(
        msg.MARKED(objects=objects, count=len(marked), ready=ready) if marked else msg.NONE_MARKED(objects=objects)
    )
    report.result["tables"] = [
        {
            "creator": t.creator,
            "name": t.name,
            "exists": not t.problem,
            "data_capture": t.captured,
            "error_code": t.error_code,
        }
        for t in marked
    ]


PROGRAM = Program(
    "ASNLTM",
    "check the set-up of a Sybase Replication Agent for Db2",
    (CONFIG, CONNECTION, MAINT_USER, TWO_WAY, OPTIONAL_DB, SCHEMA, RUNNOW, SQLOUT),
    main,
    conflicts=conflicts,
)
