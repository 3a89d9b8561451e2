"""Takes each schema of a migration program from plan to script, run and report."""

from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any, Literal, NamedTuple

from asnutil.batch.deliver import Delivery, deliver, permit, show_plan
from asnutil.batch.job import Job
from asnutil.batch.keywords import DB, RUNNOW, SQLOUT
from asnutil.batch.outputs import Outputs
from asnutil.control.sides import Side
from asnutil.control.state import Survey, schemas_with
from asnutil.db2.database import Record
from asnutil.db2.model import PLATFORM_NAMES
from asnutil.db2.plan import Risk
from asnutil.messages import AsnError, Message, highest, some
from asnutil.messages import migrate as msg
from asnutil.messages.batch import CONFLICT
from asnutil.migrate.migration import Migration, Planner
from asnutil.migrate.window import ChangeWindow, plan_of
from asnutil.programs.shared.migration_keywords import RUNNEXT, SCHEMAS, knowledge, options

_LEVEL_NAMES = ("ARCH_LEVEL", "CURRENT_LEVEL", "CONTROL_TABLES_LEVEL", "POSSIBLE_LEVEL", "COMPATIBILITY")
_RUNNERS = {"zos": "DSNTEP2, SPUFI or ASNSQL", "luw": "db2 +c -stf or ASNSQL"}


class MigrationTask(NamedTuple):
    # A change always writes a script, as does a creation. A check writes one only to repair. Verifying writes nothing.
    kind: Literal["create", "change", "check", "verify"]
    sides: Sequence[Side]  # in the order in which they should change; of several, those that a schema holds
    plan: Planner
    afterwards: str = ""

    @property
    def changes(self) -> bool:
        return self.kind in ("create", "change")


class _Outcome(NamedTuple):
    schema: str
    sides: str | None
    steps: int
    rc: int


def perform(job: Job, task: MigrationTask) -> None:
    pattern, report = job.parameters[SCHEMAS], job.report
    several = "*" in pattern
    if several and SQLOUT in job.parameters:
        raise CONFLICT.error(problem="SQLOUT= names one script, so SCHEMA= must name one schema")
    _outputs(job, task, "X" if several else pattern, task.sides)  # a bad name is refused before connecting
    run = _Run(job, task)
    schemas = schemas_with(run.db, pattern, task.sides) if several else [pattern]
    if not schemas:
        raise run.nothing_found(pattern)
    survey = Survey(run.db, schemas)
    # An earlier schema's run may have made the tables that schemas share.
    outcomes = [run.attempt(Survey(run.db, [schema]) if report.changed else survey, schema) for schema in schemas]
    report.result["schemas"] = [{"schema": outcome.schema, "rc": outcome.rc} for outcome in outcomes]
    if several:
        report.line()
        report.say(msg.SUMMARY(count=len(outcomes)))
        report.table(outcomes, ("SCHEMA", "SIDES", "STEPS", "CODE"))
    if task.afterwards and run.wrote_steps and not run.run_next:
        report.say(msg.AFTERWARDS(advice=task.afterwards))


def _outputs(job: Job, task: MigrationTask, schema: str, sides: Sequence[Side]) -> list[Outputs]:
    if task.kind == "verify":
        return []
    return [Outputs(job, job.parameters[DB], schema, job.report.program, side.name) for side in sides]


class _Run:
    def __init__(self, job: Job, task: MigrationTask) -> None:
        self.job, self.task, self.report = job, task, job.report
        known = knowledge(job)
        self.db = job.database()
        self.window = ChangeWindow(task.plan, known, options(job, self.db))
        self.run_now = task.kind != "verify" and job.parameters[RUNNOW]
        self.run_next = bool(job.parameters.get(RUNNEXT))
        self.results: list[dict[str, Any]] = job.report.result.setdefault("sides", [])
        self.wrote_steps = False

    def nothing_found(self, schema: str) -> AsnError:
        return AsnError(msg.NOTHING_FOUND(db=self.db.name, what=self._engines(), schema=schema), *self._other_schemas())

    def _engines(self) -> str:
        return " or ".join(side.engine for side in self.task.sides)

    def _other_schemas(self) -> list[Message]:
        schemas = schemas_with(self.db, "*", self.task.sides)
        return [msg.OTHER_SCHEMAS(db=self.db.name, what=self._engines(), schemas=some(schemas))] if schemas else []

    def attempt(self, survey: Survey, schema: str) -> _Outcome:
        """An error ends the work on this schema, not the job."""
        first_message, first_result = len(self.report.messages), len(self.results)
        with self.report.attempt():
            self._schema(survey, schema)
        results = self.results[first_result:]
        sides = " ".join(result["side"] for result in results)
        steps = sum(len(result["steps"]) for result in results)
        return _Outcome(schema, sides or None, steps, highest(self.report.messages[first_message:]))

    def _schema(self, survey: Survey, schema: str) -> None:
        """Both sides are planned, and their scripts written, before either runs."""
        sides = self._sides(survey, schema)
        outputs = _outputs(self.job, self.task, schema, sides)
        with ExitStack() as logs:
            for output in outputs:
                logs.enter_context(output.log.recording())
            migrations = []
            for side in sides:
                with self.report.attempt():
                    migrations.append(self._planned(survey, side, schema))
                if self.task.kind != "create" and side not in survey.sides(schema):
                    self.report.say(*self._other_schemas())
            if not outputs:
                return
            if len(migrations) < len(sides) or any(migration.refused for migration in migrations):
                self.report.say(msg.REFUSED_PLAN(schema=schema))
                return
            self._deliver(list(zip(migrations, outputs, strict=True)))

    def _sides(self, survey: Survey, schema: str) -> Sequence[Side]:
        if len(self.task.sides) == 1:
            return self.task.sides
        sides = [side for side in self.task.sides if side in survey.sides(schema)]
        if not sides:
            raise self.nothing_found(schema)
        if len(sides) > 1 and SQLOUT in self.job.parameters:
            raise CONFLICT.error(problem=f"SQLOUT= names one script, and {schema} has two sides: add QCAP or QAPP")
        return sides

    def _planned(self, survey: Survey, side: Side, schema: str) -> Migration:
        report, task = self.report, self.task
        definitions = self.window.knowledge.reference or "the built-in definitions"
        title = f"{side.engine} schema {schema} on {self.db.name}"
        report.line()
        report.say(msg.HEADING(control=title, platform=PLATFORM_NAMES[self.db.platform], definitions=definitions))
        migration = self.window.migration(survey, side, schema)
        before, after = _levels(migration.row_before), _levels(migration.row_after)
        self._show_levels(before, after)
        # A difference that this run repairs is a step, not a finding.
        if not task.changes and (migration.refused or not self.run_now):
            report.say(*migration.differences)
        report.say(*migration.notes)
        steps = [] if task.kind == "verify" else show_plan(self.job, migration.steps)
        self.results.append(
            {"schema": schema, "side": side.name, "before": before, "after": after, "steps": steps, "ran": False}
        )
        if not migration.refused and not migration.steps:
            report.say(self._no_steps(migration))
        return migration

    def _show_levels(self, before: Record, after: Record) -> None:
        if before == after:
            self.report.table((name, value) for name, value in after.items() if value)
        else:
            rows = [(name, before[name], after[name]) for name in _LEVEL_NAMES if before[name] or after[name]]
            self.report.table(rows, ("", "Before", "After"))

    def _no_steps(self, migration: Migration) -> Message:
        if self.task.changes:
            return msg.NOTHING_TO_DO(control=migration.control)
        found = {note.id for note in migration.notes}
        differs = found & {msg.COLUMNS_NOT_KNOWN.id, msg.ATTRIBUTE_DIFFERS.id, msg.REPAIRED_ELSEWHERE.id}
        entry = msg.OTHERWISE_CLEAN if differs else msg.CLEAN
        return entry(control=migration.control, level=migration.after.tables or migration.after.arch)

    def _deliver(self, work: list[tuple[Migration, Outputs]]) -> None:
        imminent = self.run_now or self.run_next
        deliveries = []
        risks: list[Risk] = []
        for migration, outputs in work:
            if migration.steps or self.task.changes:
                plan = plan_of(migration)
                risks += plan.risks
                deliveries.append(Delivery(plan._replace(risks=()), outputs, partial(self._look_again, migration)))
            if imminent:
                outputs.log.flush()
                risks += self.window.still_running(migration, self.job.site.clock, self.report.say)
        permit(self.job, risks, run_now=imminent)
        deliver(self.job, deliveries, run_now=self.run_now)
        for migration, outputs in work:
            self.wrote_steps |= bool(migration.steps)
            if migration.steps and not imminent:
                engine, runner = migration.control.side.engine, _RUNNERS[self.db.platform]
                self.report.say(msg.RUN_THE_SCRIPT(engine=engine, script=outputs.name("SQL"), runner=runner))

    def _look_again(self, migration: Migration) -> None:
        side = migration.control.side.name
        next(result for result in reversed(self.results) if result["side"] == side)["ran"] = True
        self.report.say(self.window.verify(migration))


def _levels(row: Record) -> Record:
    return {name: row.get(name) or None for name in _LEVEL_NAMES}
