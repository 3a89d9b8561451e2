import os
import re
from collections.abc import Sequence
from functools import cache

from asnutil.asnclp.changes import Plan
from asnutil.asnclp.picture import Script
from asnutil.asnclp.session import Session, World
from asnutil.batch.job import Job, Program
from asnutil.batch.keywords import ASNPATH, OPTIONAL_DB, RUNNOW, SCHEMA
from asnutil.batch.migration_keywords import KNOWLEDGE, TABLE_LEVEL, knowledge
from asnutil.batch.outputs import Outputs, show_plan
from asnutil.messages import REFUSED, AsnError
from asnutil.messages import asnclp as msg
from asnutil.migrate.engine import require_stopped
from asnutil.zos.files import is_data_set


def main(job: Job) -> None:
    from asnutil.asnclp.interpreter import interpret
    from asnutil.asnclp.reader import read

    given, report = job.parameters, job.report
    commands, messages = read(job.sysin, job.files.read)
    if any(message.rc >= REFUSED for message in messages):
        raise AsnError(*messages)
    report.say(*messages)
    run_now = given[RUNNOW] if RUNNOW.name in given.given else None
    defaults = given.get(OPTIONAL_DB) or "", given[SCHEMA]
    session = Session(World(job.connect, cache(lambda: knowledge(job)), given[TABLE_LEVEL], run_now, *defaults))
    plans, messages = interpret(session, commands)
    outputs = _outputs(job, plans, session)
    with outputs.logging():
        report.say(*messages)
        if report.rc >= REFUSED:
            raise msg.NOTHING_WRITTEN.error()
        _show_listings(job, session)
        for manager, queues in session.mqsc.items():
            heading = [f"* Queues for {manager}", "* Channels between queue managers are not included."]
            outputs.write(f"MQSC {manager}", heading + "\n".join(queues.values()).split("\n"))
        report.result["scripts"] = [_write(job, outputs, n, plan) for n, plan in enumerate(plans)]
        work = [(n, plan) for n, plan in enumerate(plans) if report.result["scripts"][n]["steps"]]
        if session.run_now:
            _run(job, outputs, work)
        elif work:
            order = "; ".join(f"{outputs.name(f'SQL {n}')} on {plan.script.db.name}" for n, plan in work)
            report.say(msg.RUN_LATER(scripts=order))


def _outputs(job: Job, plans: Sequence[Plan], session: Session) -> Outputs:
    """One log for the whole job. Its other outputs are known as SQL n, BAK n and MQSC manager."""
    try:
        named = _locations(job, plans, session)
        outputs = Outputs(job, job.report.program, named=named)
    except AsnError as error:
        raise AsnError(*error.messages, msg.NAME_THE_OUTPUT()) from None
    seen = set()
    for location in map(outputs.location, {"LOG", *named}):
        name = job.files.resolved(location)
        if name in seen:
            raise msg.SAME_OUTPUT.error(name=job.files.shown(location))
        seen.add(name)
    return outputs


def _locations(job: Job, plans: Sequence[Plan], session: Session) -> dict[str, str]:
    def default(script: Script, kind: str) -> str:
        return Outputs(job, script.db.name, script.schema, job.report.program, script.side.name).location(kind)

    named = {"LOG": session.remembered["set_log"].get("file")} if "set_log" in session.remembered else {}
    for n, (script, *_) in enumerate(plans):
        sql = named[f"SQL {n}"] = script.location or default(script, "SQL")
        stem, ending = os.path.splitext(sql.rstrip("'"))
        if ending.upper() == ".SQL":
            named[f"BAK {n}"] = stem + (".bak" if ending.islower() else ".BAK")
        else:
            named[f"BAK {n}"] = default(script, "BAK") if is_data_set(sql) else f"{sql}.bak"
    for manager in session.mqsc:
        qualifier = re.sub("[^A-Za-z0-9]", "#", manager[:8] if is_data_set(job.parameters[ASNPATH]) else manager)
        named[f"MQSC {manager}"] = Outputs(job, qualifier, job.report.program).location("MQSC")
    return named


def _show_listings(job: Job, session: Session) -> None:
    job.report.result["lists"] = [listing._asdict() for listing in session.listings]
    for title, rows in session.listings:
        job.report.say(msg.LISTED(title=title, count=len(rows)))
        job.report.table((list(row.values()) for row in rows), list(rows[0]) if rows else ())


def _write(job: Job, outputs: Outputs, n: int, plan: Plan) -> dict[str, object]:
    db, name = plan.script.db, outputs.name(f"SQL {n}")
    job.report.line()
    job.report.say((msg.HEADING if any(plan.steps()) else msg.NOTHING_TO_DO)(script=name, db=db.name))
    steps = show_plan(job, plan.steps(brief=True))
    # First, so that no script is ever without its undo script, or beside that of an earlier one.
    if plan.changes or (steps and job.files.exists(outputs.location(f"BAK {n}"))):
        purpose = f"Puts back the control-table rows that {name} changes. Tables and signals stay."
        outputs.write_script(f"BAK {n}", db, [purpose], plan.undo().steps())
    # Even with nothing to do, so that a later job step does not run an earlier script.
    purpose = "After an error, run ASNCLP again: it then writes what is left." if steps else "Nothing to do."
    outputs.write_script(f"SQL {n}", db, [purpose], plan.steps())
    return {"name": name, "db": db.name, "steps": steps, "ran": False}


def _run(job: Job, outputs: Outputs, work: Sequence[tuple[int, Plan]]) -> None:
    for _, plan in work:
        for control in plan.script.needs_stopped:
            require_stopped(control, job.report.say)
    for n, plan in work:
        try:
            outputs.run(plan.script.db, plan.steps())
        except AsnError as error:
            raise AsnError(*error.messages, msg.RUN_AGAIN(script=outputs.name(f"SQL {n}"))) from None
        job.report.result["scripts"][n]["ran"] = True


PROGRAM = Program(
    "ASNCLP",
    "define Q Replication from a script in IBM's ASNCLP language",
    (OPTIONAL_DB, SCHEMA, RUNNOW, TABLE_LEVEL, *KNOWLEDGE),
    main,
    script="the ASNCLP commands; from a shell, -f FILE gives them too",
)
