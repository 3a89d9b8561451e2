"""The one way from a plan to a change: refuse its risks, write the undo, write the script, run it, look again."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import starmap, zip_longest
from operator import eq
from typing import NamedTuple

from asnutil import __version__
from asnutil.batch.job import Job
from asnutil.batch.keywords import CODEPAGE, RUNNOW
from asnutil.batch.outputs import Outputs
from asnutil.db2.catalog import current_user
from asnutil.db2.database import Database, SqlError, run
from asnutil.db2.plan import COMMIT, Edit, Plan, Risk, Step, script
from asnutil.messages import AsnError, Message, some
from asnutil.messages import batch as msg

_NO_ANSWER = ("08", "40003", "58", "HY")  # SQLSTATEs of a connection or a driver that failed


class Delivery(NamedTuple):
    plan: Plan
    outputs: Outputs
    look_again: Callable[[], None] = lambda: None  # called once the plan has been run and committed


def deliver(job: Job, deliveries: Sequence[Delivery], *, run_now: bool) -> None:
    """Every script is written before any is run. A plan with no work gets one too, so that no stale one is run."""
    permit(job, [risk for delivery in deliveries for risk in delivery.plan.risks], run_now=run_now)
    for plan, outputs, _ in deliveries:
        outputs.claim("SQL", *(["BAK"] if _needs_undo(plan, outputs) else []))
    for delivery in deliveries:
        _write(job, delivery.plan, delivery.outputs)
    for delivery in deliveries:
        if run_now and delivery.plan.has_work:
            _run(job, delivery.plan, delivery.outputs)
            delivery.look_again()


def show_and_deliver(job: Job, plan: Plan, outputs: Outputs) -> None:
    """For a job with one plan. Its result gets `steps` and `ran`."""
    result = job.report.result
    result.update(steps=show_plan(job, plan.steps), ran=False)
    deliver(job, [Delivery(plan, outputs, lambda: result.update(ran=True))], run_now=job.parameters[RUNNOW])


def permit(job: Job, risks: Iterable[Risk], *, run_now: bool) -> None:
    """Refuse the risks that ALLOW= does not name. A job calls it itself to refuse before long work."""
    refusals = []
    for word, refusal in dict.fromkeys(risks):
        if word in job.allowed:
            job.report.say(msg.ALLOWED(word=word, refusal=refusal.text))
        elif word.passes and not run_now:
            job.report.say(msg.WOULD_REFUSE(refusal=refusal.text))
        else:
            refusals.append(refusal)
    if refusals:
        raise AsnError(*refusals)


def _write(job: Job, plan: Plan, outputs: Outputs) -> None:
    # The undo comes first, so that no script is ever without it, or beside that of an earlier one.
    if _needs_undo(plan, outputs):
        _keep_earlier_undo(job, plan, outputs)
        undoes = f"Undoes {outputs.name('SQL')}." if any(plan.undo) else f"Nothing can undo {outputs.name('SQL')}."
        heading = [undoes, *filter(None, [plan.undo_note])]
        outputs.write("BAK", _script(job, plan.db, heading, plan.undo), private=plan.users_data)
    outputs.write("SQL", _script(job, plan.db, [plan.purpose], plan.steps), private=plan.users_data)


def _needs_undo(plan: Plan, outputs: Outputs) -> bool:
    return any(plan.undo) or (plan.has_work and outputs.exists("BAK"))


def _script(job: Job, db: Database, purpose: Sequence[str], steps: Iterable[Step]) -> Iterable[str]:
    made = f"{job.report.program} (asnutil {__version__}), {job.site.clock.now():%Y-%m-%d %H:%M}, for {db.name}."
    heading = [made, *purpose, *([f"Planned with ALLOW={','.join(job.allowed)}."] if job.allowed else [])]
    return script(heading, steps, db.platform, job.parameters[CODEPAGE])


def _keep_earlier_undo(job: Job, plan: Plan, outputs: Outputs) -> None:
    """Any runner may have run the earlier script. So its undo stays runnable as .OLD, and that as .U01 and so on."""
    if not outputs.exists("BAK"):
        return

    def lines(kind: str) -> Iterator[str]:
        """They are never held, because a script may have millions."""
        return (line.rstrip("\n") for line in job.files.lines(outputs.location(kind)))

    if _do_the_same(lines("BAK"), ()) or _do_the_same(lines("BAK"), script([], plan.undo, plan.db.platform)):
        return
    outputs.claim("OLD")
    if outputs.exists("OLD") and not (_do_the_same(lines("OLD"), ()) or _do_the_same(lines("OLD"), lines("BAK"))):
        outputs.write(outputs.next_archive(), lines("OLD"), private=True)
    outputs.write("OLD", lines("BAK"), private=True)
    job.report.say(msg.UNDO_KEPT(name=outputs.name("OLD")))


def _do_the_same(one: Iterable[str], other: Iterable[str]) -> bool:
    """Whether two scripts differ only in their comments."""
    statements = ((line.rstrip() for line in lines if not line.startswith("--")) for lines in (one, other))
    return all(starmap(eq, zip_longest(*statements)))


def _run(job: Job, plan: Plan, outputs: Outputs) -> None:
    """A plan ends with a COMMIT. At the first error, roll back and say how far it got."""
    db, report = plan.db, job.report
    done = committed = 0
    edits: list[Edit] = []  # of this unit of work
    user = current_user(db)
    outputs.log.flush()
    for step in plan.steps:
        if failure := _failure(job, plan, step):
            so_far = f"steps 1 to {committed}" if committed > 1 else ("nothing", "step 1")[committed]
            place = f"step {done + 1} of {outputs.name('SQL')}" if plan.users_data else " ".join(step.sql.split())
            raise AsnError(*failure, msg.STOPPED(sql=place, committed=so_far))
        done += bool(step.action)
        edits += step.edits
        if step == COMMIT and done > committed:
            committed = done
            report.committed(db.name)
            outputs.log.committed(db, user, committed, edits)
            edits = []
    report.say(msg.RAN(count=committed, db=db.name))


def _failure(job: Job, plan: Plan, step: Step) -> Sequence[Message]:
    """Run a step. If it fails, roll back and return the reason."""
    try:
        result = run(plan.db, step.sql)
    except SqlError as error:
        abandon(job, plan.db, step.sql, error)
        if plan.users_data and not step.is_guard:  # Db2's text may quote a value
            return SqlError(
                plan.db.name, error.sqlcode, error.sqlstate, "its text may hold data, and is left out"
            ).messages
        return error.messages
    if step.must_change and not result.affected:
        plan.db.rollback()
        return [msg.OVERTAKEN(db=plan.db.name)]
    return ()


def abandon(job: Job, db: Database, sql: str, error: SqlError) -> None:
    """Roll back after an error. Only the answer to a COMMIT may have been lost, and not the work."""
    if sql.upper().startswith("COMMIT") and error.sqlstate.startswith(_NO_ANSWER):
        job.report.in_doubt = db.name
    with suppress(SqlError):  # the connection may be gone
        db.rollback()


def show_plan(job: Job, steps: Iterable[Step]) -> list[dict[str, object]]:
    """One aligned line per step, then each hazard once. Returns the same for the JSON result."""
    work = [step for step in steps if step.action]
    job.report.table((n, step.action, step.subject) for n, step in enumerate(work, 1))
    hazards: dict[str, list[int]] = {}
    for n, step in enumerate(work, 1):
        for hazard in step.hazards:
            hazards.setdefault(hazard, []).append(n)
    for hazard, numbers in hazards.items():
        job.report.say(msg.HAZARD(steps=f"Step{'s' * (len(numbers) > 1)} {some(_runs(numbers))}", hazard=hazard))
    return [{"sql": s.sql, "action": s.action, "subject": s.subject, "hazards": s.hazards} for s in work]


def _runs(numbers: Iterable[int]) -> list[str]:
    """1, 2, 3 and 7 give "1 to 3" and "7"."""
    last_of: dict[int, int] = {}  # by the first of each run
    first = 0
    for number in numbers:
        if last_of.get(first) != number - 1:
            first = number
        last_of[first] = number
    return [f"{first} to {last}" if last > first else str(first) for first, last in last_of.items()]
