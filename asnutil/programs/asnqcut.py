import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any

from asnutil.batch.job import Job, Program
from asnutil.batch.keywords import DB, RUNNOW, SCHEMA, Keyword, choice, flag, folded, moment, number, seconds
from asnutil.batch.parameters import Parameters
from asnutil.batch.report import Report
from asnutil.control.sides import QAPP, QCAP
from asnutil.db2.times import duration, shown, stamp, zone_name
from asnutil.messages import Message, some
from asnutil.messages import cutover as msg
from asnutil.messages.batch import CONFLICT
from asnutil.operate import cutover, restart
from asnutil.operate.restart_points import position
from asnutil.programs.shared.findings import say_findings
from asnutil.programs.shared.operate_keywords import HOURS, SILENCE
from asnutil.programs.shared.picking import IGNORE, PEERS, RECVQ, SUBNAME, TABLES, topology


def _after(value: str) -> datetime | str:
    return "NOW" if folded(value) == "NOW" else moment(value)


def _offset(value: str) -> timedelta:
    match = re.fullmatch(r"UTC|(?:UTC)?([+-])(0?[0-9]|1[0-4])(?:[:.]?([0-5][0-9]))?", folded(value))
    if not match:
        raise ValueError("give UTC, or an offset from it such as -05:00 or +05:30")
    return timedelta(hours=int(match[2] or 0), minutes=int(match[3] or 0)) * (-1 if match[1] == "-" else 1)


ACTION = choice(
    "ACTION",
    "READY|RESTART|SWITCH|LOST",
    "has the target caught up; where to restart; take over here; the same with no source",
    required=True,
    bare=True,
)
FOR = choice("FOR", "RESEND|COPY", "RESTART: after lost messages, or before a bulk copy", default="RESEND")
DIRECTION = choice("DIRECTION", "OUT|IN", "RESTART: the queues out of this schema or into it, if it has both")
WAIT = Keyword("WAIT", "seconds", seconds, "how long to keep looking; without it, SWITCH takes 600", default="0")
MAXLAG = Keyword(
    "MAXLAG", "seconds", seconds, "READY: how far behind a queue may be, if not 60 or what idleness explains"
)
AFTER = Keyword("AFTER", "NOW|time", _after, "READY: a local time of the source that each queue has to pass")
TIMEZONE = Keyword("TIMEZONE", "+hh:mm", _offset, "READY: the source's offset from UTC, if it cannot be asked")
BEGAN = Keyword("BEGAN", "time", moment, "FOR=COPY: when the oldest open transaction began, in the source's local time")
COMPARE = flag("COMPARE", "SWITCH: compare every table; without that, the code is at best 4", "Y")
MARGIN = Keyword("MARGIN", "n", number(), "LOST: how many values each counter skips", default="100000")
_USES: dict[str, tuple[Keyword[Any], ...]] = {
    "READY": (RECVQ, SUBNAME, IGNORE, MAXLAG, AFTER, TIMEZONE, WAIT, HOURS, SILENCE),
    "RESTART FOR=RESEND": (FOR, RECVQ, DIRECTION, IGNORE),
    "RESTART FOR=COPY": (FOR, RECVQ, DIRECTION, IGNORE, BEGAN),
    "SWITCH": (RECVQ, TABLES, IGNORE, COMPARE, WAIT),
    "LOST": (RECVQ, IGNORE, MARGIN),
}
_OF_ACTIONS = tuple(dict.fromkeys(keyword for used in _USES.values() for keyword in used))


def conflicts(given: Parameters) -> Iterator[Message]:
    action = f"RESTART FOR={given[FOR]}" if given[ACTION] == "RESTART" else given[ACTION]
    for keyword in _OF_ACTIONS:
        if keyword in given and keyword not in _USES[action]:
            yield CONFLICT(problem=f"{action} takes no {keyword.name}=")
    if action == "LOST" and given[RUNNOW]:
        yield CONFLICT(problem="LOST takes no RUNNOW=Y: its values are estimates, so read its script before you run it")


def main(job: Job) -> None:
    job.report.result["findings"] = []
    {"READY": _ready, "RESTART": _restart, "SWITCH": _switch, "LOST": _lost}[job.parameters[ACTION]](job)


def _switch(job: Job) -> None:
    from asnutil.programs.shared import switching  # it brings in the comparison, which READY does without

    switching.switch(job, job.parameters[COMPARE])


def _lost(job: Job) -> None:
    from asnutil.programs.shared import switching

    switching.source_lost(job, job.parameters[MARGIN])


def _ready(job: Job) -> None:
    given, report = job.parameters, job.report
    report.result["ready"] = False
    question = cutover.Question(
        recvq=given.get(RECVQ),
        max_lag=given.get(MAXLAG),
        after=given.get(AFTER),
        timezone=given.get(TIMEZONE),
        hours=given[HOURS],
        silence=given.get(SILENCE),
        subnames=given.get(SUBNAME) or (),
        ignored=given.get(IGNORE) or (),
    )

    def waiting(waited: int, behind: cutover.Behind) -> None:
        queues = (f"{queue_map.recvq}: {progress.obstacles[0]}" for queue_map, progress in behind)
        report.say(msg.WAITING(seconds=waited, queues=some(queues, 3)))

    readiness = cutover.wait_until_ready(topology(job), question, job.site.clock, given[WAIT], waiting)
    report.say(*(_verdict(queue, partial=SUBNAME in given or IGNORE in given) for queue in readiness.queues))
    say_findings(report, readiness.findings)
    report.result["ready"] = readiness.ready
    report.result["queues"] = [
        {"recvq": queue.queue_map.recvq, "ready": not queue.progress.obstacles, **queue.progress._asdict()}
        for queue in readiness.queues
    ]


def _verdict(queue: cutover.QueueVerdict, partial: bool) -> Message:
    name, progress = f"{queue.queue_map.recvq} of {queue.queue_map.target_name}", queue.progress
    if progress.obstacles:
        return msg.NOT_READY(recvq=name, reasons="\n".join(progress.obstacles))
    proof = ""
    if queue.goal.after:
        scope = ", for the tables and columns that were asked about" if partial else ""
        outcome = "has reached Q Apply" if any(each.rc for each in queue.findings) else "is applied"
        proof = f" All that the source committed by {shown(queue.goal.after)} {outcome}{scope}."
    return msg.READY(recvq=name, point=progress.point, lag=duration(progress.lag or 0), proof=proof)


def _restart(job: Job) -> None:
    given, report, network = job.parameters, job.report, topology(job)
    report.result["restart"] = []
    side = {"OUT": QCAP, "IN": QAPP}.get(given.get(DIRECTION) or "")
    ignored = given.get(IGNORE) or ()
    for asked in restart.by_capture(network, given.get(RECVQ), side):
        with report.attempt():
            if given[FOR] == "COPY":
                _say_copy(job, restart.for_copy(network, asked, given.get(BEGAN), ignored))
            else:
                _say_resend(report, restart.for_resend(network, asked, ignored))


def _say_resend(report: Report, resend: restart.Resend) -> None:
    capture, lsn, maxcmtseq = resend.capture, position(resend.point.lsn), position(resend.point.maxcmtseq)
    queues = [
        {"sendq": sendq, "lsn": position(own.lsn), "maxcmtseq": position(own.maxcmtseq), "basis": own.basis}
        for sendq, own in resend.queues.items()
    ]
    report.table([list(queue.values()) for queue in queues], ("SEND QUEUE", "LSN", "MAXCMTSEQ", "FROM"))
    report.say(msg.RESEND(engine=capture, parameters=restart.start_parameters(capture, lsn, maxcmtseq)))
    say_findings(report, resend.findings)
    report.result["restart"].append({"capture": capture.name, "lsn": lsn, "maxcmtseq": maxcmtseq, "queues": queues})


def _say_copy(job: Job, copy: restart.CopyRestart) -> None:
    report, capture, start = job.report, copy.capture, copy.start
    time = stamp(start.utc) if start.utc else None
    lsn = position(start.lsn) if start.lsn else None
    before = restart.holding(copy.queue_maps)
    after = restart.catching_up(capture, copy.queue_maps, copy.best, in_sandbox=bool(job.site.sandbox))
    queues = some(queue_map.sendq for queue_map in copy.queue_maps)
    report.say(msg.COPY(engine=capture, queues=queues, before="\n".join(before), after="\n".join(after)))
    if time and start.local:
        parameters, zone = restart.start_parameters(capture, time, "0"), zone_name(capture.time.offset)
        report.say(msg.COPY_TIME(parameters=parameters, local=shown(start.local), zone=zone, basis=start.basis))
    if lsn:
        report.say(msg.COPY_POSITION(parameters=restart.start_parameters(capture, lsn, "0")))
    say_findings(report, copy.findings)
    point = {"capture": capture.name, "lsn": copy.best, "maxcmtseq": "0", "utc": time, "position": lsn}
    report.result["restart"].append({**point, "before": before, "commands": after})


PROGRAM = Program(
    "ASNQCUT",
    "say whether a target has caught up or where to restart Q Capture, and switch sites",
    (ACTION, DB, SCHEMA, PEERS, *_OF_ACTIONS, RUNNOW),
    main,
    conflicts=conflicts,
)
