import re
from collections.abc import Collection
from functools import cache, partial

from asnutil.asnclp.schemas import ScriptSteps
from asnutil.asnclp.session import Listing, Login, Session, Settings
from asnutil.batch.deliver import Delivery, deliver, permit
from asnutil.batch.job import Job, Program
from asnutil.batch.keywords import FORMAT, OPTIONAL_DB, RUNNOW, SCHEMA, Keyword, allow, items, location
from asnutil.batch.outputs import Outputs
from asnutil.db2.database import Database
from asnutil.db2.plan import Allow
from asnutil.definitions import plans
from asnutil.messages import REFUSED, AsnError, highest, some
from asnutil.messages import asnclp as msg
from asnutil.messages import mq as mq_msg
from asnutil.messages.batch import STOPPED
from asnutil.migrate.running import running
from asnutil.mq import mqdefs
from asnutil.mq.objects import Manager
from asnutil.programs.shared.asnclp_outputs import ScriptOutputs
from asnutil.programs.shared.migration_keywords import KNOWLEDGE, TABLE_LEVEL, knowledge
from asnutil.programs.shared.picking import IGNORE
from asnutil.programs.shared.script_list import ScriptList


def _mq_sources(value: str) -> tuple[mqdefs.MqFile, ...]:
    found = []
    for item in items(value):
        named = re.fullmatch(r"([\w.%]{2,48}):(.+)", item)  # a single letter is a Windows drive
        found.append(mqdefs.MqFile(location(named[2]), named[1]) if named else mqdefs.MqFile(location(item)))
    return tuple(found)


MQDEFS = Keyword("MQDEFS", "[QMGR:]file,...", _mq_sources, "for VALIDATE WSMQ: MQSC definitions, or DISPLAY's output")


def main(job: Job) -> None:
    from asnutil.asnclp.interpreter import interpret
    from asnutil.asnclp.reader import read

    report = job.report
    commands, messages = read(job.sysin, job.files.read)
    if highest(messages) >= REFUSED:
        raise AsnError(*messages)
    report.say(*messages)
    session = Session(partial(_connect, job), _settings(job))
    outcome = interpret(session, commands)
    outputs = ScriptOutputs(job, session)
    with outputs.log.recording():
        report.say(*outcome.messages)
        if report.rc >= REFUSED:
            report.result["right"] = _show(job, session.unrefused)
            raise msg.NOTHING_WRITTEN.error()
        permit(job, outcome.risks, run_now=session.run_now)
        report.result["lists"] = _show(job, session.listings)
        outputs.write_mq(session.mq)
        if session.mq.without_address:
            report.say(mq_msg.NO_ADDRESS(managers=some(session.mq.without_address)))
        scripts = ScriptList(job)
        deliveries = [_delivery(job, scripts, outputs.of(work.script), work, session.run_now) for work in outcome.work]
        _deliver(job, scripts, deliveries, session.run_now)


def _settings(job: Job) -> Settings:
    given = job.parameters
    return Settings(
        knowledge=cache(lambda: knowledge(job)),
        level=given[TABLE_LEVEL],
        run_now=given[RUNNOW] if RUNNOW.name in given.given else None,
        alias=given.get(OPTIONAL_DB) or "",
        schema=given[SCHEMA],
        mq_objects=partial(_mq_objects, job),
        ignored=given.get(IGNORE) or (),
    )


def _mq_objects(job: Job, wanted: Collection[str]) -> dict[str, Manager]:
    if MQDEFS not in job.parameters:
        raise mq_msg.NO_DEFINITIONS.error()
    return mqdefs.managers(job.parameters[MQDEFS], job.files.read, wanted)


def _connect(job: Job, alias: str, login: Login | None, location: str) -> Database:
    job.site.locations[alias] = location
    return job.connect(alias, login)


def _show(job: Job, listings: list[Listing]) -> list[dict[str, object]]:
    for title, rows in listings:
        job.report.say(msg.LISTED(title=title, count=len(rows)))
        job.report.table((list(row.values()) for row in rows), list(rows[0]) if rows else ())
    return [listing._asdict() for listing in listings]


def _delivery(job: Job, scripts: ScriptList, outputs: Outputs, work: ScriptSteps, run_now: bool) -> Delivery:
    db, name = work.script.db, outputs.name("SQL")
    job.report.line()
    job.report.say((msg.HEADING if any(work.steps) else msg.NOTHING_TO_DO)(script=name, db=db.name))
    steps = list(work.steps.reported(with_sql=job.parameters[FORMAT] == "JSON"))
    mark_as_run = scripts.add(name, db.name, steps)
    stopped = work.script.needs_stopped if run_now and steps else []
    risks = [risk for control in stopped for risk in running(control, job.site.clock, job.report.say)]
    purpose = "After an error, run ASNCLP again: it then writes what is left." if steps else "Nothing to do."
    return Delivery(plans.plan(work.steps, purpose, risks), outputs, mark_as_run)


def _deliver(job: Job, scripts: ScriptList, deliveries: list[Delivery], run_now: bool) -> None:
    try:
        deliver(job, deliveries, run_now=run_now)
    except AsnError as error:
        if not any(message.id == STOPPED.id for message in error.messages):
            raise
        raise AsnError(*error.messages, msg.RUN_AGAIN(script=scripts.left[0])) from None
    if scripts.left and not run_now:
        job.report.say(msg.RUN_LATER(scripts=scripts.left_with_servers))


PROGRAM = Program(
    "ASNCLP",
    "define Q Replication from a script in IBM's ASNCLP language",
    (
        OPTIONAL_DB,
        SCHEMA,
        RUNNOW,
        allow(Allow.RUNNING, Allow.TWOWAY, Allow.GAP),
        IGNORE,
        MQDEFS,
        TABLE_LEVEL,
        *KNOWLEDGE,
    ),
    main,
    script="the ASNCLP commands; from a shell, -f FILE and -exe COMMAND give them too",
)
