from collections.abc import Iterator
from functools import partial
from threading import Lock

from asnutil.batch.deliver import Delivery, deliver, permit, show_plan
from asnutil.batch.job import Job, Program
from asnutil.batch.keywords import DB, RUNNOW, SCHEMA, Keyword, allow, choice, moment, names, number, seconds
from asnutil.batch.outputs import Outputs
from asnutil.batch.parameters import Parameters
from asnutil.control.findings import remedies
from asnutil.db2.model import dotted
from asnutil.db2.plan import Allow
from asnutil.load import keyless, lanes, objections, utility
from asnutil.load.journal import LoadJournal
from asnutil.load.loader import Loader, LoadLimits
from asnutil.load.survey import LoadSurvey
from asnutil.load.tasks import Task
from asnutil.messages import REFUSED, AsnError, Message
from asnutil.messages import load as msg
from asnutil.messages.batch import CONFLICT, WOULD_REFUSE
from asnutil.messages.jcl import CANNOT_WRITE_JCL
from asnutil.operate.restart import catching_up
from asnutil.programs.shared.findings import say_findings
from asnutil.programs.shared.picking import IGNORE, PEERS, topology
from asnutil.zos.statement_count import INTERVAL

SUBNAME = Keyword("SUBNAME", "name,...", names, "the subscriptions, where * matches any text", required=True)
METHOD = choice("METHOD", "INSERT|UTILITY", "copy the rows, or write a job in which Db2 loads them", default="INSERT")
PARALLEL = Keyword("PARALLEL", "n", number(1, 32), "how many tables to copy at once", default="1")
WAIT = Keyword("WAIT", "seconds", seconds, "how long each wait for an engine or a transaction lasts", default="600")
BEGAN = Keyword("BEGAN", "time", moment, "load phase N: when the oldest open transaction began, in the source's time")
STEP = choice("STEP", "START|DONE", "in the job that METHOD=UTILITY writes: the handshake before or after the utility")
_PASSED_ON = (
    "DB",
    "SCHEMA",
    "SUBNAME",
    "IGNORE",
    "PEERS",
    "WAIT",
    "BEGAN",
    "ALLOW",
    "ASNPATH",
    "CODEPAGE",
    "DB2_SUBSYSTEM",
)


def conflicts(given: Parameters) -> Iterator[Message]:
    is_utility = given[METHOD] == "UTILITY"
    if STEP in given and not (is_utility and given[RUNNOW]):
        yield CONFLICT(problem="STEP= needs METHOD=UTILITY and RUNNOW=Y")
    elif is_utility and given[RUNNOW] and STEP not in given:
        yield CONFLICT(problem="METHOD=UTILITY writes a job for review, and takes no RUNNOW=Y")
    if is_utility and PARALLEL in given:
        yield CONFLICT(problem="METHOD=UTILITY takes no PARALLEL=")


def main(job: Job) -> None:
    given, report = job.parameters, job.report
    outputs = Outputs(job, given[DB], given[SCHEMA], report.program)
    report.result.update(findings=[], subscriptions=[], restart=None, ran=False)
    with outputs.log.recording():
        outputs.claim("JNL")
        journal = LoadJournal(job.files, outputs.location("JNL"))
        may_delete = Allow.DELETES in job.allowed and given[METHOD] == "INSERT"
        survey = LoadSurvey(topology(job), given[SUBNAME], given.get(IGNORE) or (), journal, reload=may_delete)
        if given.get(STEP) != "DONE":
            _refuse(job, survey)
        else:
            _say_objections(job, survey, [])
        if report.rc >= REFUSED:
            return
        limits = LoadLimits(given[WAIT], may_delete, given.get(BEGAN))
        loader = Loader(survey, journal, job.site.clock, limits, _Listener(job, outputs))
        if given[RUNNOW]:
            _load(job, outputs, survey, loader)
        else:
            _describe(job, outputs, survey, loader)


def _say_objections(job: Job, survey: LoadSurvey, more: list[Message]) -> None:
    say_findings(job.report, survey.findings)
    job.report.say(*survey.notes, *more)


def _refuse(job: Job, survey: LoadSurvey) -> None:
    run_now = job.parameters[RUNNOW]
    passing = [each if run_now else WOULD_REFUSE(refusal=each.text) for each in objections.not_now(survey.tasks)]
    unfit = list(utility.refusals(survey.tasks)) if job.parameters[METHOD] == "UTILITY" else []
    _say_objections(job, survey, [*unfit, *passing])
    if not unfit:
        permit(job, survey.risks, run_now=run_now)


def _stop_ways_back(job: Job, outputs: Outputs, survey: LoadSurvey) -> bool:
    deliveries = [
        Delivery(plan, Outputs(job, capture, job.report.program, "STOP", log=outputs.log))
        for capture, plan in survey.stops().items()
    ]
    job.report.say(*survey.about_ways_back())
    deliver(job, deliveries, run_now=job.parameters[RUNNOW])
    return bool(deliveries)


def _start(job: Job, outputs: Outputs, survey: LoadSurvey) -> None:
    plan = survey.start()
    job.report.result["steps"] = show_plan(job, plan.steps)
    deliver(job, [Delivery(plan, outputs)], run_now=job.parameters[RUNNOW])


def _describe(job: Job, outputs: Outputs, survey: LoadSurvey, loader: Loader) -> None:
    if job.parameters[METHOD] == "INSERT":
        _stop_ways_back(job, outputs, survey)
        _start(job, outputs, survey)
        _summary(job, survey, loader)
        job.report.say(msg.NOT_RUN())
        return
    kind = "JCL" if utility.is_jcl(survey.tasks) else "RUN"
    parameters = [f"{name}={each.value}" for name, each in job.parameters.given.items() if name in _PASSED_ON]
    try:
        outputs.write(kind, utility.job(survey.tasks, parameters))
    except ValueError as reason:
        raise CANNOT_WRITE_JCL.error(member=outputs.name(kind), reason=reason) from None
    _summary(job, survey, loader)
    job.report.say(msg.REVIEW(name=outputs.name(kind)))


def _load(job: Job, outputs: Outputs, survey: LoadSurvey, loader: Loader) -> None:
    given, step = job.parameters, job.parameters.get(STEP)
    done = Outputs(job, given[DB], given[SCHEMA], job.report.program, "DONE", log=outputs.log)
    done.claim("SQL")
    job.report.result["ran"] = True
    if step == "DONE":
        loader.take_over()
    else:
        if _stop_ways_back(job, outputs, survey):
            loader.await_ways_back()
        if loader.failed:
            raise AsnError
        loader.note_requests()
        _start(job, outputs, survey)
        loader.prepare()
    if step == "START":
        return
    if not step and job.site.sandbox and given[PARALLEL] == 1:
        loader.copy(partial(lanes.in_turn, connect=job.connect))
    elif not step:
        loader.copy(partial(lanes.in_lanes, connect=job.connect, lanes=given[PARALLEL]))
    deliver(job, [Delivery(loader.completion(), done)], run_now=True)
    loader.finish()
    _summary(job, survey, loader)
    _verdict(job, survey, loader)
    _check_keyless(job, survey, loader)


def _summary(job: Job, survey: LoadSurvey, loader: Loader) -> None:
    rows = [_fields(task, loader, ran=job.parameters[RUNNOW]) for task in survey.tasks]
    job.report.result["subscriptions"] = rows
    heading = ("SUBSCRIPTION", "TARGET", "PHASE", "WORK", "HAD", "COPIED", "LEFT TO APPLY", "OUTCOME")
    job.report.table([list(row.values()) for row in rows], heading)


def _fields(task: Task, loader: Loader, *, ran: bool) -> dict[str, object]:
    copied = loader.copied.get(task.name)
    return {
        "subname": task.name,
        "target": dotted(task.ends.applied.target),
        "phase": str(task.ends.phase),
        "work": str(task.work),
        "rows_before": task.rows,
        "rows_copied": copied.rows if copied else None,
        "left_to_apply": copied.passed if copied else None,
        "outcome": loader.outcome(task) if ran else "planned",
    }


def _verdict(job: Job, survey: LoadSurvey, loader: Loader) -> None:
    if loader.active:
        job.report.say(msg.LOADED(count=len(loader.active)))
    behind = loader.to_catch_up
    if not behind:
        return
    capture = survey.capture
    queue_maps = [ends.subscription.queue_map for ends in behind]
    commands = catching_up(capture, queue_maps, loader.lsn, in_sandbox=bool(job.site.sandbox))
    job.report.say(msg.CATCH_UP(count=len(behind), engine=capture, commands="\n".join(commands)))
    job.report.result["restart"] = {"capture": capture.name, "lsn": loader.lsn, "maxcmtseq": "0", "commands": commands}


def _check_keyless(job: Job, survey: LoadSurvey, loader: Loader) -> None:
    tasks, active = keyless.among(loader.tasks.values()), {ends.name for ends in loader.active}
    for task in tasks:
        if task.name not in active:
            compare = remedies.for_subscription("asntdiff", task.ends.subscription)
            job.report.say(msg.KEYLESS_UNCHECKED(subname=task.name, compare=compare))
    if due := [task for task in tasks if task.name in active]:
        ignored = job.parameters.get(IGNORE) or ()
        job.report.say(*keyless.differences(survey.topology, due, job.connect, job.site.clock, ignored))


class _Listener:
    def __init__(self, job: Job, outputs: Outputs) -> None:
        self._job, self._log = job, outputs.log
        self._speaking = Lock()
        self._last_progress = job.site.clock.seconds()

    def say(self, *messages: Message) -> None:
        with self._speaking:
            self._job.report.say(*messages)
            self._log.flush()

    def committed(self, task: Task, rows: int) -> None:
        self._job.report.committed(task.ends.apply.db.name)
        now = self._job.site.clock.seconds()
        if now - self._last_progress >= INTERVAL:
            self._last_progress = now
            self.say(msg.PROGRESS(subname=task.name, rows=rows))


PROGRAM = Program(
    "ASNQLOAD",
    "load the targets of subscriptions while the applications keep running",
    (
        DB,
        SCHEMA,
        SUBNAME,
        METHOD,
        PARALLEL,
        RUNNOW,
        allow(Allow.DELETES, Allow.TWOWAY),
        WAIT,
        BEGAN,
        IGNORE,
        PEERS,
        STEP,
    ),
    main,
    conflicts=conflicts,
)
