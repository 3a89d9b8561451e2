from collections.abc import Iterator

from asnutil.batch.deliver import show_and_deliver
from asnutil.batch.job import Job, Program
from asnutil.batch.keywords import DB, RUNNOW, SCHEMA, SQLOUT, WAIT, Keyword, allow, choice, names
from asnutil.batch.outputs import Outputs
from asnutil.batch.parameters import Parameters
from asnutil.control.engines import QCapture
from asnutil.control.model import PLAIN, WITH_COLUMNS, SentSignal
from asnutil.control.sides import QCAP
from asnutil.db2.plan import Allow
from asnutil.messages import Message, some
from asnutil.messages import signals as msg
from asnutil.messages.batch import CONFLICT
from asnutil.operate.sending import Answers, Sending, SignalRequest, follow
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
        sending = Sending(network, capture, SignalRequest(given[SIGNAL], given[SUBNAME], given.get(COLUMNS) or ()))
        report.say(*sending.notes)
        if sending.refused:
            return
        show_and_deliver(job, sending.plan(), outputs)
        if given[WAIT] and (awaited := sending.pending + sending.sent()):
            _wait(job, outputs, capture, awaited)


def _wait(job: Job, outputs: Outputs, capture: QCapture, awaited: list[SentSignal]) -> None:
    report = job.report

    def waiting(so_far: Answers) -> None:
        report.say(msg.WAITING(seconds=so_far.waited, signals=_listed(so_far.still_open)))
        outputs.log.flush()

    answers = follow(capture, awaited, job.site.clock, job.parameters[WAIT], waiting)
    report.result["signals"] = [_fields(row) for row in answers.signals]
    report.say(*(msg.SIGNAL_FAILED(**_fields(row)) for row in answers.failed))
    if answers.still_open:
        report.say(msg.STILL_WAITING(seconds=answers.waited, signals=_listed(answers.still_open)))
    elif not answers.failed:
        report.say(msg.COMPLETE(count=len(answers.signals)))


def _listed(rows: list[SentSignal]) -> str:
    return some(f"{row.signal.subtype} {row.signal.input} ({row.state})" for row in rows)


def _fields(row: SentSignal) -> dict[str, str]:
    return {"signal": row.signal.subtype, "input": row.signal.input, "state": str(row.state)}


PROGRAM = Program(
    "ASNQSIG",
    "check a signal to Q Capture, and send it",
    (SIGNAL, SUBNAME, COLUMNS, DB, SCHEMA, PEERS, RUNNOW, WAIT, allow(Allow.TWOWAY, Allow.GAP), SQLOUT),
    main,
    conflicts=conflicts,
)
