"""Takes each schema of a migration program from plan to script, run and report."""

from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any, Literal, NamedTuple

from asnutil.batch.deliver import Delivery, deliver, show_plan
from asnutil.batch.job import Job
from asnutil.batch.keywords import DB, RUNNOW, SQLOUT
from asnutil.batch.outputs import Outputs
from asnutil.control.sides import Side
from asnutil.control.state import Levels, Survey, schemas_with
from asnutil.db2.model import PLATFORM_NAMES
from asnutil.db2.plan import Plan
from asnutil.messages import batch as batch_msg
from asnutil.messages import highest, some
from asnutil.messages import migrate as msg
from asnutil.migrate.migration import Migration, Planner
from asnutil.migrate.running import running
from asnutil.programs.shared.migration_keywords import SCHEMAS, knowledge, options

_LEVEL_NAMES = ("ARCH_LEVEL", "CURRENT_LEVEL", "CONTROL_TABLES_LEVEL", "POSSIBLE_LEVEL", "COMPATIBILITY")
_RUNNERS = {"zos": "DSNTEP2, SPUFI or ASNSQL", "luw": "db2 +c -stf or ASNSQL"}


class Task(NamedTuple):
    # A change always writes a script. A check writes one only to repair. Verifying writes nothing.
    kind: Literal["change", "check", "verify"]
    sides: Sequence[Side]  # in the order in which they should change; of several, those that a schema holds
    plan: Planner
    afterwards: str = ""


def perform(job: Job, task: Task) -> None:
    pattern = job.parameters[SCHEMAS]
    several = "*" in pattern
    if several and SQLOUT in job.parameters:
        raise batch_msg.CONFLICT.error(problem="SQLOUT= names one script, so SCHEMA= must name one schema")
    _outputs(job, task, "X" if several else pattern, task.sides)  # a bad name is refused before connecting
    run = _Run(job, task)
    schemas = schemas_with(run.db, pattern, task.sides) if several else [pattern]
    if not schemas:
        raise run.nothing_found(pattern)
    survey, report, summary = Survey(run.db, schemas), job.report, []
    for schema in schemas:
        first, planned = len(report.messages), len(run.results)
        with report.attempt():
            # An earlier schema's run may have made the tables that schemas share.
            run.schema(Survey(run.db, [schema]) if report.changed else survey, schema)
        rc = highest(report.messages[first:])
        sides = run.results[planned:]
        summary.append((schema, " ".join(s["side"] for s in sides) or None, sum(len(s["steps"]) for s in sides), rc))
    report.result["schemas"] = [{"schema": schema, "rc": rc} for schema, _, _, rc in summary]
    if several:
        report.line()
        report.say(msg.SUMMARY(count=len(summary)))
        report.table(summary, ("SCHEMA", "SIDES", "STEPS", "CODE"))
    if task.afterwards and run.wrote_steps:
        report.say(msg.AFTERWARDS(advice=task.afterwards))


def _outputs(job: Job, task: Task, schema: str, sides: Sequence[Side]) -> list[Outputs]:
    if task.kind == "verify":
        return []
    return [Outputs(job, job.parameters[DB], schema, job.report.program, side.name) for side in sides]


class _Run:
    def __init__(self, job: Job, task: Task) -> None:
        self.job, self.task, self.report = job, task, job.report
        self.knowledge = knowledge(job)
        self.db = job.database()
        self.options = options(job, self.db)
        self.run_now = task.kind != "verify" and job.parameters[RUNNOW]
        self.results: list[dict[str, Any]] = job.report.result.setdefault("sides", [])
        self.wrote_steps = False

    def nothing_found(self, schema: str) -> Exception:
        what = " or ".join(side.engine for side in self.task.sides)
        return msg.NOTHING_FOUND.error(db=self.db.name, what=what, schema=schema)

    def schema(self, survey: Survey, schema: str) -> None:
        """Both sides are planned, and their scripts written, before either runs."""
        sides = [side for side in self.task.sides if len(self.task.sides) == 1 or side in survey.sides(schema)]
        if not sides:
            raise self.nothing_found(schema)
        if len(sides) > 1 and SQLOUT in self.job.parameters:
            raise batch_msg.CONFLICT.error(
                problem=f"SQLOUT= names one script, and {schema} has two sides: add QCAP or QAPP"
            )
        outputs = _outputs(self.job, self.task, schema, sides)
        with ExitStack() as logs:
            for output in outputs:
                logs.enter_context(output.log.recording())
            migrations = []
            for side in sides:
                with self.report.attempt():
                    migrations.append(self._planned(survey, side, schema))
            if not outputs:
                return
            if len(migrations) < len(sides) or any(migration.refused for migration in migrations):
                self.report.say(msg.REFUSED_PLAN(schema=schema))
                return
            self._deliver(list(zip(migrations, outputs, strict=True)))

    def _planned(self, survey: Survey, side: Side, schema: str) -> Migration:
        report = self.report
        control = survey.control(side, schema)
        definitions = self.knowledge.reference or "the built-in definitions"
        report.line()
        report.say(msg.HEADING(control=control, platform=PLATFORM_NAMES[self.db.platform], definitions=definitions))
        migration = self.task.plan(survey, control, self.knowledge, self.options)
        before, after = _by_column(migration.before), _by_column(migration.after)
        if before == after:
            report.table((name, value) for name, value in after.items() if value)
        else:
            rows = [(name, before[name], after[name]) for name in _LEVEL_NAMES if before[name] or after[name]]
            report.table(rows, ("", "Before", "After"))
        # A difference that this run repairs is a step, not a finding.
        if self.task.kind != "change" and (migration.refused or not self.run_now):
            report.say(*migration.differences)
        report.say(*migration.notes)
        steps = [] if self.task.kind == "verify" else show_plan(self.job, migration.steps)
        self.results.append(
            {"schema": schema, "side": side.name, "before": before, "after": after, "steps": steps, "ran": False}
        )
        if not migration.refused and not migration.steps:
            level = migration.after.tables or migration.after.arch
            report.say(
                msg.NOTHING_TO_DO(control=control)
                if self.task.kind == "change"
                else msg.CLEAN(control=control, level=level)
            )
        return migration

    def _deliver(self, work: list[tuple[Migration, Outputs]]) -> None:
        deliveries = [
            Delivery(self._plan(migration, outputs), outputs, partial(self._look_again, migration))
            for migration, outputs in work
            if migration.steps or self.task.kind == "change"
        ]
        deliver(self.job, deliveries, run_now=self.run_now)
        for migration, outputs in work:
            self.wrote_steps |= bool(migration.steps)
            if migration.steps and not self.run_now:
                engine, runner = migration.control.side.engine, _RUNNERS[self.db.platform]
                self.report.say(msg.RUN_THE_SCRIPT(engine=engine, script=outputs.name("SQL"), runner=runner))

    def _plan(self, migration: Migration, outputs: Outputs) -> Plan:
        control = migration.control
        if not migration.steps:
            return Plan(self.db, f"{control}: nothing to do.", [migration.guard])
        risks = []
        if self.run_now and not self.options.allow_running:
            outputs.log.flush()
            risks = running(control, self.job.site.clock, self.report.say)
        purpose = f"{control}. Stop the engine first. After an error, write this script again: it then does the rest."
        note = "It restores values and column names. If that script stopped early, this one is not needed."
        return Plan(self.db, purpose, migration.steps, migration.undo, note, risks)

    def _look_again(self, migration: Migration) -> None:
        side, schema = migration.control.side, migration.control.schema
        next(r for r in reversed(self.results) if r["side"] == side.name)["ran"] = True
        survey = Survey(self.db, [schema])
        again = self.task.plan(survey, survey.control(side, schema), self.knowledge, self.options)
        if again.steps or again.refused:
            left = [f"{s.action} {s.subject}" for s in again.steps if s.action] or [n.text for n in again.notes]
            raise msg.STEPS_LEFT.error(control=again.control, steps=some(left))
        self.report.say(msg.VERIFIED(control=again.control))


def _by_column(levels: Levels | None) -> dict[str, str | None]:
    shown = {name: level and str(level) for name, level in zip(_LEVEL_NAMES, levels or [None] * 5, strict=True)}
    return {
        name: text[:4] if text and name in ("ARCH_LEVEL", "COMPATIBILITY") else text for name, text in shown.items()
    }
