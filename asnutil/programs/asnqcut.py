import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any

from asnutil.batch.job import Job, Program
from asnutil.batch.keywords import DB, SCHEMA, WAIT, Keyword, choice, folded, moment, seconds
from asnutil.batch.parameters import Parameters
from asnutil.control.sides import QAPP, QCAP
from asnutil.db2.times import duration, shown, stamp, zone_name
from asnutil.messages import Message, some
from asnutil.messages import cutover as msg
from asnutil.messages.batch import CONFLICT
from asnutil.operate import cutover, health, restart
from asnutil.operate.restart import position
from asnutil.operate.topology import Engine, Link
from asnutil.programs.shared.operate_keywords import HOURS, topology
from asnutil.programs.shared.picking import PEERS, RECVQ

_QUIET = 30  # seconds between progress lines


def _after(value: str) -> datetime | str:
    return "NOW" if folded(value) == "NOW" else moment(value)


def _offset(value: str) -> timedelta:
    match = re.fullmatch(r"UTC|(?:UTC)?([+-])(0?[0-9]|1[0-4])(?:[:.]?([0-5][0-9]))?", folded(value))
    if not match:
        raise ValueError("give UTC, or an offset from it such as -05:00 or +05:30")
    return timedelta(hours=int(match[2] or 0), minutes=int(match[3] or 0)) * (-1 if match[1] == "-" else 1)


ACTION = choice("ACTION", "READY|RESTART", "has the target caught up, or where to restart", required=True, bare=True)
FOR = choice("FOR", "RESEND|COPY", "RESTART: after lost messages, or before a bulk copy", default="RESEND")
MAXLAG = Keyword("MAXLAG", "seconds", seconds, "READY: how far behind a queue may be", default="60")
AFTER = Keyword("AFTER", "NOW|time", _after, "READY: a local time of the source that each queue has to pass")
TIMEZONE = Keyword("TIMEZONE", "+hh:mm", _offset, "READY: the source's offset from UTC, if it cannot be asked")
BEGAN = Keyword("BEGAN", "time", moment, "FOR=COPY: when the oldest open transaction began, in the source's local time")
_USES: dict[str, tuple[Keyword[Any], ...]] = {
    "READY": (RECVQ, MAXLAG, AFTER, TIMEZONE, WAIT, HOURS),
    "RESTART FOR=RESEND": (FOR, RECVQ),
    "RESTART FOR=COPY": (FOR, RECVQ, BEGAN),
}


def conflicts(given: Parameters) -> Iterator[Message]:
    action = "READY" if given[ACTION] == "READY" else f"RESTART FOR={given[FOR]}"
    for keyword in dict.fromkeys(keyword for used in _USES.values() for keyword in used):
        if keyword in given and keyword not in _USES[action]:
            yield CONFLICT(problem=f"{action} takes no {keyword.name}=")


def main(job: Job) -> None:
    network, recvq = topology(job), job.parameters.get(RECVQ)
    if job.parameters[ACTION] == "READY":
        job.report.result["ready"] = False
        _ready(job, network.receiving(recvq))
        return
    job.report.result["restart"] = []
    if job.parameters[FOR] == "COPY" and not recvq and (own := [e for e in network.home() if e.side == QCAP]):
        _copy(job, own[0], list(own[0].replicating))  # which needs no other end
        return
    links = network.receiving(recvq, QCAP)
    for link in links:
        if not link.capture:
            job.report.say(msg.NO_POINT(what=link, reason=f"its Q Capture is unknown: {link.unknown}"))
    for capture in dict.fromkeys(link.capture for link in links if link.capture):
        its = [link for link in links if link.capture is capture]
        with job.report.attempt():
            if job.parameters[FOR] == "COPY":
                _copy(job, capture, [link.sendq for link in its])
            else:
                _resend(job, capture, its)


def _ready(job: Job, links: list[Link]) -> None:
    given, report, said = job.parameters, job.report, -_QUIET
    goals = [cutover.goal(link, given[MAXLAG], given.get(AFTER), given.get(TIMEZONE)) for link in links]
    for waited, last in job.site.clock.polls(given[WAIT]):
        found = [(link, cutover.progress(link, goal)) for link, goal in zip(links, goals, strict=True)]
        behind = [(link, progress) for link, progress in found if progress.obstacles]
        if last or not behind or any(progress.hopeless for _, progress in behind):
            break
        if waited - said >= _QUIET:
            report.say(
                msg.WAITING(
                    seconds=(said := waited), queues=some((f"{k.recvq}: {p.obstacles[0]}" for k, p in behind), 3)
                )
            )
        for db in {end.db for link in links for end in (link.capture, link.apply) if end}:
            db.rollback()  # hold nothing while we sleep
    for (link, progress), goal in zip(found, goals, strict=True):
        name = f"{link.recvq} of {link.end(QAPP)}"
        proof = f" All that the source committed by {shown(goal.after)} is applied." if goal.after else ""
        report.say(
            msg.NOT_READY(recvq=name, reasons="\n".join(progress.obstacles))
            if progress.obstacles
            else msg.READY(recvq=name, point=progress.point, lag=duration(progress.lag or 0), proof=proof)
        )
    report.result["ready"] = not behind
    report.result["queues"] = [{"recvq": k.recvq, "ready": not p.obstacles, **p._asdict()} for k, p in found]
    report.say(*cutover.cautions(links, given[HOURS]))


def _parameters(capture: Engine, lsn: str, maxcmtseq: str) -> str:
    where = f"capture_server={capture.db.name} capture_schema={capture.control.schema}"
    return f"{where} startmode=warmns\nlsn={lsn}\nmaxcmtseq={maxcmtseq}"


def _resend(job: Job, capture: Engine, lost: list[Link]) -> None:
    points = restart.points(capture, lost)
    point = restart.earliest(capture, list(points.values()))
    rows = [(sendq, position(p.lsn), position(p.maxcmtseq), p.basis) for sendq, p in points.items()]
    job.report.table(rows, ("SEND QUEUE", "LSN", "MAXCMTSEQ", "FROM"))
    lsn, maxcmtseq = position(point.lsn), position(point.maxcmtseq)
    job.report.say(msg.RESEND(engine=capture, parameters=_parameters(capture, lsn, maxcmtseq)))
    if ahead := [sendq for sendq, own in points.items() if own.maxcmtseq > point.maxcmtseq]:
        job.report.say(msg.REPEATS(engine=capture, queues=some(ahead)))
    job.report.say(*(warning for link in lost for warning in health.inactive(capture, link.sendq)))
    queues = [dict(zip(("sendq", "lsn", "maxcmtseq", "basis"), row, strict=True)) for row in rows]
    job.report.result["restart"].append({"capture": capture.name, "lsn": lsn, "maxcmtseq": maxcmtseq, "queues": queues})


def _copy(job: Job, capture: Engine, copied: list[str]) -> None:
    report, start = job.report, restart.before_copy(capture, copied, job.parameters.get(BEGAN))
    time, lsn = start.utc and stamp(start.utc), start.lsn and position(start.lsn)
    report.say(msg.COPY(engine=capture, queues=some(copied) or "its queues"))
    if time and start.local:
        local, zone = shown(start.local), zone_name(capture.clock.offset)
        report.say(msg.COPY_TIME(parameters=_parameters(capture, time, "0"), local=local, zone=zone, basis=start.basis))
    if lsn:
        report.say(msg.COPY_POSITION(parameters=_parameters(capture, lsn, "0")))
    if start.others:
        report.say(msg.REPEATS(engine=capture, queues=some(start.others)))
    best = (lsn or time) if capture.db.platform == "zos" else (time or lsn)
    report.result["restart"].append(
        {"capture": capture.name, "lsn": best, "maxcmtseq": "0", "utc": time, "position": lsn}
    )


PROGRAM = Program(
    "ASNQCUT",
    "say whether a target has caught up, or where to restart Q Capture",
    (ACTION, DB, SCHEMA, PEERS, RECVQ, MAXLAG, AFTER, WAIT, TIMEZONE, HOURS, FOR, BEGAN),
    main,
    conflicts=conflicts,
)
