from collections.abc import Iterator

from asnutil.batch.deliver import show_and_deliver
from asnutil.batch.job import Job, Program
from asnutil.batch.keywords import DB, RUNNOW, SCHEMA, SQLOUT, WAIT, Keyword, allow, choice, names
from asnutil.batch.outputs import Outputs
from asnutil.batch.parameters import Parameters
from asnutil.control.engines import QCapture
from asnutil.control.letters import SignalState
from asnutil.control.model import PLAIN, WITH_COLUMNS, SentSignal
from asnutil.control.sides import QCAP
from asnutil.db2.plan import Allow
from asnutil.messages import Message, some
from asnutil.messages import signals as msg
from asnutil.messages.batch import CONFLICT
from asnutil.operate.sending import Request, Sending, as_they_are_now
from asnutil.programs.shared.picking import PEERS, topology

SIGNAL = choice("SIGNAL", "|".join([*PLAIN, *WITH_COLUMNS]), "the signal", required=True, bare=True)
SUBNAME = Keyword(
    "SUBNAME",
    "name,...",
    names,
    "the subscriptions, where * matches any text; one, for a signal with columns",
    required=True,
)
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
    with outputs.log.recording():
        network = topology(job)
        capture = network.capture()
        sending = Sending(network, capture, Request(given[SIGNAL], given[SUBNAME], given.get(COLUMNS) or ()))
        report.say(*sending.notes)
        if sending.refused:
            return
        show_and_deliver(job, sending.plan(), outputs)
        if given[WAIT] and (awaited := sending.pending + sending.sent()):
            _wait(job, outputs, capture, awaited)


def _wait(job: Job, outputs: Outputs, capture: QCapture, awaited: list[SentSignal]) -> None:
    report, last_said = job.report, ""
    for waited, last in job.site.clock.polls(job.parameters[WAIT]):
        now = list(as_they_are_now(capture, awaited))
        still_open = some(f"{row.signal.subtype} {row.signal.input} ({row.state})" for row in now if row.state.open)
        if not still_open or last:
            break
        if still_open != last_said:
            report.say(msg.WAITING(seconds=waited, signals=still_open))
            outputs.log.flush()
            last_said = still_open
    report.result["signals"] = [_fields(row) for row in now]
    failed = [row for row in now if not row.state.open and row.state != SignalState.COMPLETE]
    report.say(*(msg.SIGNAL_FAILED(**_fields(row)) for row in failed))
    if still_open:
        report.say(msg.STILL_WAITING(seconds=waited, signals=still_open))
    elif not failed:
        report.say(msg.COMPLETE(count=len(now)))


def _fields(row: SentSignal) -> dict[str, str]:
    return {"signal": row.signal.subtype, "input": row.signal.input, "state": str(row.state)}


PROGRAM = Program(
    "ASNQSIG",
    "check a signal to Q Capture, and send it",
    (SIGNAL, SUBNAME, COLUMNS, DB, SCHEMA, PEERS, RUNNOW, WAIT, allow(Allow.GAP), SQLOUT),
    main,
    conflicts=conflicts,
)
