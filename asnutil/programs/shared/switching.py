"""ASNQCUT SWITCH and LOST: the order of their steps, and their reports."""

from collections import Counter
from contextlib import suppress
from functools import partial

from asnutil.batch.deliver import Delivery, deliver
from asnutil.batch.job import Job
from asnutil.batch.keywords import DB, RUNNOW, SCHEMA, WAIT
from asnutil.batch.outputs import Outputs
from asnutil.batch.report import INDENT, Report
from asnutil.control.sides import QAPP, QCAP
from asnutil.control.topology import Address, Topology
from asnutil.db2.times import duration, shown
from asnutil.messages import some
from asnutil.messages import switch as msg
from asnutil.programs.shared.findings import say_findings
from asnutil.programs.shared.picking import IGNORE, RECVQ, TABLES, topology
from asnutil.switch import lost
from asnutil.switch.counters import Restart
from asnutil.switch.proofs import Check, Switch, SwitchRequest, Unproven

USUAL_WAIT = 600  # seconds. With none, no fresh monitor row could be seen


def switch(job: Job, compare: bool) -> None:
    given, report = job.parameters, job.report
    report.result.update(switched=False, checks=[], counters=[])
    outputs = Outputs(job, given[DB], given[SCHEMA], report.program, QAPP.name)
    wait: float = USUAL_WAIT
    if WAIT in given:
        wait = given[WAIT]
    request = SwitchRequest(given.get(RECVQ), given.get(TABLES) or (), given.get(IGNORE) or (), compare, wait)
    with outputs.log.recording():
        work = Switch(topology(job), request, job.site.clock, partial(_say_check, report, outputs))
        done = False
        with report.attempt(), suppress(Unproven):
            work.prove(job.connect, overlap=not job.site.sandbox)
            _deliver(job, work, outputs)
            done = True
        say_findings(report, work.findings)
        if not done:
            report.say(msg.NOT_SWITCHED(db=given[DB], state=_state(report, work)))
        elif given[RUNNOW]:
            report.result["switched"] = True
            report.say(msg.SWITCHED(db=given[DB], old=some({move.capture.db.name for move in work.moves})))
        else:
            report.say(msg.REHEARSED())


def _say_check(report: Report, outputs: Outputs, check: Check) -> None:
    """As each ends, so that a job that is cancelled shows how far it got."""
    report.result["checks"].append({**check._asdict(), "time": shown(check.time)})
    outcome = "shown" if check.shown else "NOT SHOWN"
    columns = f"{check.name:<11}  {outcome:<9}  {check.time:%H:%M:%S}  {duration(check.seconds):>7}"
    report.line(f"{INDENT}{columns}  {check.evidence}".rstrip())
    outputs.log.flush()


def _deliver(job: Job, work: Switch, outputs: Outputs) -> None:
    report, run_now = job.report, job.parameters[RUNNOW]
    new_site, old_sites = work.plans()
    report.result["counters"] = [_counter_fields(restart) for restart in work.restarts]
    deliveries = [Delivery(new_site, outputs, work.confirm_way_back)]
    for capture, plan in old_sites:
        its_outputs = Outputs(job, capture.db.name, capture.schema, report.program, QCAP.name, log=outputs.log)
        deliveries.append(Delivery(plan, its_outputs))
    for plan, *_ in deliveries:
        actions = Counter(step.action for step in plan.steps if step.action)
        report.table((plan.db.name, action, count) for action, count in actions.items())
    if run_now and not new_site.has_work:
        work.confirm_way_back()
    deliver(job, deliveries, run_now=run_now)
    if run_now:
        work.confirm_stop()


def _counter_fields(restart: Restart) -> dict[str, object]:
    return {"name": str(restart.counter), "restart": restart.value}


def _state(report: Report, work: Switch) -> str:
    if any(move.stopped or move.capture.db.name in (*report.changed, report.in_doubt) for move in work.moves):
        return "Replication into it is stopped, or may be, so keep them stopped at the old site too."
    if report.changed or report.in_doubt:
        return "Replication into it is still active, and the way back may be too: keep them stopped at both sites."
    return "This job has left replication as it was."


def source_lost(job: Job, margin: int) -> None:
    given, report = job.parameters, job.report
    outputs = Outputs(job, given[DB], given[SCHEMA], report.program, "LOST")
    with outputs.log.recording():
        home = Address(given[DB], given[SCHEMA])
        alone = Topology(job.database, home, peers=[home])
        found = lost.assess(alone, given.get(RECVQ), given.get(IGNORE) or (), margin)
        report.result["queues"] = [queue._asdict() for queue in found.queues]
        report.result["counters"] = [
            {**_counter_fields(each.restart), "margin": each.margin, "basis": each.basis} for each in found.estimates
        ]
        rows = [(q.recvq, q.point, q.commit, q.waiting, "yes" if q.whole else "NO") for q in found.queues]
        report.table(rows, ("QUEUE", "APPLIED UP TO", "LAST COMMIT", "WAITING", "WHOLE"))
        if found.estimates:
            rows_of_counters = [list(each.values()) for each in report.result["counters"]]
            report.table(rows_of_counters, ("COUNTER", "RESTART WITH", "MARGIN", "BEYOND"))
        say_findings(report, found.findings)
        counters = f"The script lets each counter skip up to {margin} values." if found.estimates else ""
        report.say(msg.LOST(counters=counters or "There is no counter to restart."))
        deliver(job, [Delivery(found.plan, outputs)], run_now=False)
