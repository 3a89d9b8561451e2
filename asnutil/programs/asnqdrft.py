from collections.abc import Iterator, Sequence

from asnutil.batch.deliver import Delivery, deliver
from asnutil.batch.job import Job, Program
from asnutil.batch.keywords import DB, RUNNOW, SCHEMA, Keyword, allow, location, seconds
from asnutil.batch.outputs import Outputs
from asnutil.control.engines import QApply
from asnutil.control.findings import Finding
from asnutil.control.findings.remedies import at
from asnutil.control.sides import QAPP, QCAP
from asnutil.db2.plan import Allow
from asnutil.drift import release
from asnutil.drift.release import Release
from asnutil.drift.survey import DriftScope, DriftSurvey
from asnutil.messages import REFUSED, WARNING, some
from asnutil.messages import drift as msg
from asnutil.programs.shared.findings import say_findings
from asnutil.programs.shared.picking import IGNORE, PEERS, SUBNAME, TABLES, topology
from asnutil.programs.shared.script_list import ScriptList

DDL = Keyword("DDL", "file", location, "a release's SQL for the source, to be judged before it is run")
WAIT = Keyword("WAIT", "seconds", seconds, "with RUNNOW=Y, how long to wait for signals and loads", default="60")


def main(job: Job) -> None:
    given = job.parameters
    outputs = Outputs(job, given[DB], given[SCHEMA], job.report.program, QCAP.name)
    with outputs.log.recording():
        ddl = job.files.read(given[DDL]) if DDL in given else None
        scope = DriftScope(given.get(SUBNAME) or (), given.get(TABLES) or (), given.get(IGNORE) or (), ddl)
        scripts = ScriptList(job)
        run = DriftRun(job, outputs, scripts, DriftSurvey(topology(job), scope))
        if given[RUNNOW]:
            run.at_once()
        else:
            run.as_scripts()


class DriftRun:
    def __init__(self, job: Job, outputs: Outputs, scripts: ScriptList, survey: DriftSurvey) -> None:
        self.job, self.report, self.outputs, self.scripts = job, job.report, outputs, scripts
        self.survey, self.release = survey, self._planned(survey)
        self._target_outputs: dict[str, Outputs] = {}

    def _planned(self, survey: DriftSurvey) -> Release:
        return release.plan(survey, self.job.allowed)

    def _look_again(self) -> None:
        self.survey = self.survey.again()
        self.release = self._planned(self.survey)

    def as_scripts(self) -> None:
        self._say_findings(self.release.repairs)
        self._deliver([*self._for_targets(), self._for_source()], run_now=False)
        self._say_what_is_left()

    def at_once(self) -> None:
        """The source's script is planned only after the targets' have run, from what is then there."""
        self.outputs.claim("SQL")
        repairs = list(self.release.repairs)
        try:
            if self._deliver(list(self._for_targets()), run_now=True):
                self._look_again()
                repairs += self.release.repairs
            if self._deliver([self._for_source()], run_now=True):
                self._wait()
                self._look_again()
        finally:  # no later job can tell that they are needed
            say_findings(self.report, repairs)
        self._say_findings([])
        left = [each for each in (*self._for_targets(), self._for_source()) if each.plan.has_work]
        self._deliver(left, run_now=False)
        self._say_what_is_left()

    def _for_targets(self) -> Iterator[Delivery]:
        return (Delivery(plan, self._outputs_of(engine)) for engine, plan in self.release.targets.items())

    def _outputs_of(self, engine: QApply) -> Outputs:
        if engine.name not in self._target_outputs:
            qualifiers = (engine.db.name, engine.schema, self.report.program, QAPP.name)
            log = self.outputs.log
            self._target_outputs[engine.name] = Outputs(self.job, *qualifiers, named={"LOG": log.location}, log=log)
        return self._target_outputs[engine.name]

    def _for_source(self) -> Delivery:
        return Delivery(self.release.source, self.outputs)

    def _deliver(self, deliveries: Sequence[Delivery], *, run_now: bool) -> bool:
        """Whether any had work."""
        shown = [self._shown(each) if each.plan.has_work else each for each in deliveries]
        deliver(self.job, shown, run_now=run_now)
        return any(each.plan.has_work for each in deliveries)

    def _shown(self, delivery: Delivery) -> Delivery:
        name, db = delivery.outputs.name("SQL"), delivery.plan.db.name
        self.report.say(msg.SCRIPT(script=name, db=db))
        return delivery._replace(look_again=self.scripts.add(name, db, delivery.plan.steps))

    def _wait(self) -> None:
        signals = self.release.signals
        for waited, last in self.job.site.clock.polls(self.job.parameters[WAIT]):
            waiting = release.unfinished(self.survey.topology.again(), signals) if signals else []
            if not waiting:
                return
            if last:
                status = at("asnqstat", self.survey.capture)
                self.report.say(msg.UNANSWERED(seconds=waited, subnames=some(waiting), status=status))

    def _say_findings(self, repairs: Sequence[Finding]) -> None:
        say_findings(self.report, [*self.release.findings, *repairs])
        codes = [each["rc"] for each in self.report.result["findings"]]
        count = self.report.result["subscriptions"] = len(self.survey.subscriptions)
        when = " as the release would leave them" if self.survey.foreseen else ""
        tally = {"errors": codes.count(REFUSED), "warnings": codes.count(WARNING)}
        self.report.say(msg.COMPARED(count=count, engine=self.survey.capture, when=when, **tally))

    def _say_what_is_left(self) -> None:
        later = self.release.later
        self.report.result["later"] = [{"action": step.action, "subject": step.subject} for step in later]
        if later:
            self.report.say(msg.LATER(what="the release" if self.survey.foreseen else "the targets' steps"))
            self.report.table((step.action, step.subject) for step in later)
        if self.scripts.left:
            self.report.say(msg.STEPS_LEFT(scripts=self.scripts.left_with_servers))


PROGRAM = Program(
    "ASNQDRFT",
    "find where tables and subscriptions no longer agree, and write the steps that mend it",
    (DB, SCHEMA, SUBNAME, TABLES, IGNORE, DDL, PEERS, RUNNOW, WAIT, allow(Allow.DELETES, Allow.GAP)),
    main,
)
