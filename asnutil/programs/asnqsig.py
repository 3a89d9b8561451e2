from collections.abc import Iterator

from asnutil.batch.deliver import Delivery, deliver, show_plan
from asnutil.batch.job import Job, Program
from asnutil.batch.keywords import DB, RUNNOW, SCHEMA, SQLOUT, WAIT, Keyword, choice, names
from asnutil.batch.outputs import Outputs
from asnutil.batch.parameters import Parameters
from asnutil.control.model import PLAIN, WITH_COLUMNS, Signal
from asnutil.control.sides import QCAP
from asnutil.db2.plan import Plan
from asnutil.db2.times import server_time, stamp
from asnutil.messages import Message, some
from asnutil.messages import signals as msg
from asnutil.messages.batch import CONFLICT
from asnutil.operate import sending
from asnutil.operate.topology import Engine
from asnutil.programs.shared.operate_keywords import topology
from asnutil.programs.shared.picking import PEERS

SIGNAL = choice("SIGNAL", "|".join([*PLAIN, *WITH_COLUMNS]), "the signal", required=True, bare=True)
SUBNAME = Keyword("SUBNAME", "name,...", names, "the subscriptions; one, for a signal with columns", required=True)
COLUMNS = Keyword("COLUMNS", "name,...", names, "the columns to add, or the whole new key in its order")


def conflicts(given: Parameters) -> Iterator[Message]:
    signal = given[SIGNAL]
    if (signal in WITH_COLUMNS) != (COLUMNS in given):
        yield CONFLICT(problem=f"{signal} {'takes no' if COLUMNS in given else 'needs'} COLUMNS=")
    elif COLUMNS in given and len(given[SUBNAME]) > 1:
        yield CONFLICT(problem=f"{signal} takes one subscription at a time")
    if given[WAIT] and not given[RUNNOW]:
        yield CONFLICT(problem="WAIT= needs RUNNOW=Y, or there is no signal to wait for")


def main(job: Job) -> None:
    given, report = job.parameters, job.report
    outputs = Outputs(job, given[DB], given[SCHEMA], report.program, QCAP.name)
    network = topology(job)
    [capture] = network.home(QCAP)
    with outputs.log.recording():
        wanted = [Signal(given[SIGNAL], name, given.get(COLUMNS) or ()) for name in dict.fromkeys(given[SUBNAME])]
        plan = sending.plan(network, capture, wanted)
        report.say(*plan.notes)
        if plan.refused:
            return
        report.result.update(steps=show_plan(job, plan.steps), ran=False)
        purpose = f"Sends {given[SIGNAL]} to {capture}." if plan.steps else "There is no signal to send."
        start = server_time(capture.db).now
        deliver(job, [Delivery(Plan(capture.db, purpose, plan.steps, plan.undo), outputs)], run_now=given[RUNNOW])
        awaited = plan.pending
        if given[RUNNOW] and plan.steps:
            report.result["ran"] = True
            awaited = awaited + [row for row in sending.sent_since(capture, stamp(start)) if row.signal in plan.rows]
        if given[WAIT] and awaited:
            _wait(job, outputs, capture, awaited)


def _wait(job: Job, outputs: Outputs, capture: Engine, awaited: list[sending.Sent]) -> None:
    report, last_states = job.report, ""
    for waited, last in job.site.clock.polls(job.parameters[WAIT]):
        now = sending.states(capture, awaited)
        capture.db.rollback()  # hold nothing while we sleep
        open_ones = [row for row in now if row.state in ("P", "R")]
        states = some(f"{row.signal.subtype} {row.signal.input} ({row.state})" for row in open_ones)
        if not open_ones or last:
            break
        if states != last_states:
            report.say(msg.WAITING(seconds=waited, signals=(last_states := states)))
            outputs.log.flush()
    report.result["signals"] = [{"signal": r.signal.subtype, "input": r.signal.input, "state": r.state} for r in now]
    failed = [row for row in now if row.state not in ("P", "R", "C")]
    report.say(*(msg.SIGNAL_FAILED(signal=r.signal.subtype, input=r.signal.input, state=r.state) for r in failed))
    if open_ones:
        report.say(msg.STILL_WAITING(seconds=waited, signals=states))
    elif not failed:
        report.say(msg.COMPLETE(count=len(now)))


PROGRAM = Program(
    "ASNQSIG",
    "check a signal to Q Capture, and send it",
    (SIGNAL, SUBNAME, COLUMNS, DB, SCHEMA, PEERS, RUNNOW, WAIT, SQLOUT),
    main,
    conflicts=conflicts,
)
