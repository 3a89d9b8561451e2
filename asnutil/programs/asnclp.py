import os
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial

from asnutil.asnclp import changes
from asnutil.asnclp.picture import Script
from asnutil.asnclp.session import Session, World
from asnutil.batch.deliver import Delivery, deliver, show_plan
from asnutil.batch.job import Job, Program
from asnutil.batch.keywords import ASNPATH, OPTIONAL_DB, RUNNOW, SCHEMA
from asnutil.batch.outputs import Outputs
from asnutil.db2.plan import Plan, Step
from asnutil.messages import REFUSED, AsnError
from asnutil.messages import asnclp as msg
from asnutil.messages.batch import STOPPED
from asnutil.migrate.running import running
from asnutil.programs.shared.migration_keywords import KNOWLEDGE, TABLE_LEVEL, knowledge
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
    with outputs.log.recording():
        report.say(*messages)
        if report.rc >= REFUSED:
            raise msg.NOTHING_WRITTEN.error()
        _show_listings(job, session)
        for manager, queues in session.mqsc.items():
            heading = [f"* Queues for {manager}", "* Channels between queue managers are not included."]
            outputs.write(f"MQSC {manager}", heading + "\n".join(queues.values()).split("\n"))
        report.result["scripts"] = []
        deliveries = [_delivery(job, outputs, n, plan, bool(session.run_now)) for n, plan in enumerate(plans)]
        try:
            deliver(job, deliveries, run_now=bool(session.run_now))
        except AsnError as error:
            unfinished = [
                script["name"] for script in report.result["scripts"] if script["steps"] and not script["ran"]
            ]
            again = [msg.RUN_AGAIN(script=unfinished[0])] if any(m.id == STOPPED.id for m in error.messages) else []
            raise AsnError(*error.messages, *again) from None
        work = [script for script in report.result["scripts"] if script["steps"]]
        if work and not session.run_now:
            report.say(msg.RUN_LATER(scripts="; ".join(f"{script['name']} on {script['db']}" for script in work)))


def _outputs(job: Job, plans: Sequence[changes.Plan], session: Session) -> Outputs:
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


def _locations(job: Job, plans: Sequence[changes.Plan], session: Session) -> dict[str, str]:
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


class _Remade:
    def __init__(self, make: Callable[[], Iterator[Step]]) -> None:
        self._make = make

    def __iter__(self) -> Iterator[Step]:
        return self._make()


def _delivery(job: Job, outputs: Outputs, n: int, work: changes.Plan, run_now: bool) -> Delivery:
    db, name = work.script.db, outputs.name(f"SQL {n}")
    job.report.line()
    job.report.say((msg.HEADING if any(work.steps()) else msg.NOTHING_TO_DO)(script=name, db=db.name))
    steps = show_plan(job, work.steps(brief=True))
    result = {"name": name, "db": db.name, "steps": steps, "ran": False}
    job.report.result["scripts"].append(result)
    stopped = work.script.needs_stopped if run_now and steps else []
    risks = [risk for control in stopped for risk in running(control, job.site.clock, job.report.say)]
    purpose = "After an error, run ASNCLP again: it then writes what is left." if steps else "Nothing to do."
    plan = Plan(db, purpose, _Remade(work.steps), _Remade(work.undo().steps), "Tables and signals stay.", risks)
    undo = outputs.location(f"BAK {n}")
    named = {"SQL": outputs.location(f"SQL {n}"), "BAK": undo, "OLD": undo[:-3] + "OLD", "LOG": outputs.log.location}
    its_outputs = Outputs(job, job.report.program, named=named, log=outputs.log)
    return Delivery(plan, its_outputs, partial(result.update, ran=True))


PROGRAM = Program(
    "ASNCLP",
    "define Q Replication from a script in IBM's ASNCLP language",
    (OPTIONAL_DB, SCHEMA, RUNNOW, TABLE_LEVEL, *KNOWLEDGE),
    main,
    script="the ASNCLP commands; from a shell, -f FILE gives them too",
)
