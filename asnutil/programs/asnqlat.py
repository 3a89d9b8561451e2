import os
from collections.abc import Iterator
from typing import Any

from asnutil.batch.claims import claim_output
from asnutil.batch.job import Job, Program
from asnutil.batch.keywords import OPTIONAL_DB, SCHEMA, Keyword, last_moment, location, moment, seconds
from asnutil.batch.parameters import Parameters
from asnutil.batch.report import Report
from asnutil.control.findings.flow import about_unknown_end
from asnutil.db2.times import shown, stamp
from asnutil.messages import Message
from asnutil.messages import latency as msg
from asnutil.messages.batch import CONFLICT
from asnutil.operate import causes, joblog
from asnutil.operate.causes import Analysis
from asnutil.operate.latency import PARTS
from asnutil.programs.shared.findings import say_findings
from asnutil.programs.shared.operate_keywords import REPORT, write_page
from asnutil.programs.shared.picking import PEERS, RECVQ, topology

FROM = Keyword(
    "FROM", "time", moment, "the first monitor row, in the Q Apply server's local time; without it, the oldest"
)
TO = Keyword("TO", "time", last_moment, "the last monitor row; without it, the newest")
LATENCY = Keyword("LATENCY", "seconds", seconds, "the end-to-end latency above which an interval is slow", default="3")
JOBLOG = Keyword("JOBLOG", "file", location, "a program log or JES log, as a path or //'DATA.SET'")


def conflicts(given: Parameters) -> Iterator[Message]:
    if OPTIONAL_DB not in given:
        if JOBLOG not in given:
            yield CONFLICT(problem="Give DB= for the monitor tables, JOBLOG= for a log, or both")
        yield from (CONFLICT(problem=f"{k.name}= needs DB=") for k in (SCHEMA, PEERS, RECVQ, LATENCY) if k in given)
    if FROM in given and TO in given and given[FROM] > given[TO]:
        yield CONFLICT(problem="FROM= is later than TO=")
    if REPORT in given and JOBLOG in given and os.path.realpath(given[REPORT]) == os.path.realpath(given[JOBLOG]):
        yield CONFLICT(problem="REPORT= would overwrite the log in JOBLOG=")


def main(job: Job) -> None:
    given, report = job.parameters, job.report
    if REPORT in given:
        claim_output(job, REPORT)
    analyses = _monitor(job) if OPTIONAL_DB in given else []
    log = _log(job) if JOBLOG in given else None
    if REPORT in given:
        from asnutil.operate.latency_page import page

        write_page(job, page(analyses, log, given[LATENCY], report.messages))


def _monitor(job: Job) -> list[Analysis]:
    given, report = job.parameters, job.report
    queue_maps = topology(job).receiving(given.get(RECVQ))
    analyses = causes.analyse(queue_maps, given.get(FROM), given.get(TO), given[LATENCY])
    report.result["queues"] = []
    for analysis in analyses:
        report.line()
        say_findings(report, about_unknown_end(analysis.queue_map))
        report.result["queues"].append(_queue(report, analysis, given))
    return analyses


def _queue(report: Report, analysis: Analysis, given: Parameters) -> dict[str, Any]:
    queue_map, history, incidents = analysis
    names = {"recvq": queue_map.recvq, "engine": queue_map.target_name}
    result: dict[str, Any] = {**names, "rows": 0, "transactions": 0, "latency": None, "worst": [], "incidents": []}
    if not history:
        if queue_map.apply:
            ranged = FROM in given or TO in given
            report.say(msg.NO_ROWS(**names, what="has no monitor row in that time" if ranged else "has never reported"))
        return result
    total = history.total
    if analysis.description:
        report.say(msg.DESCRIPTION(recvq=queue_map.recvq, text=analysis.description))
    span = {**names, "first": shown(total.first), "last": shown(total.last)}
    result.update(span, rows=total.rows, transactions=total.transactions, worst=history.worst)
    if total.transactions:
        result["latency"] = total.means()
        report.say(msg.QUEUE(**span, transactions=total.transactions, total=total.mean("total")))
        heading, rows = history.table()
        report.table(rows, heading)
    else:
        report.say(msg.NO_TRAFFIC(**span))
    if total.skewed:
        report.say(msg.SKEW(recvq=queue_map.recvq, count=total.skewed))
    for sample, cause in incidents:
        found = {"first": shown(sample.first), "last": shown(sample.last), **cause._asdict()}
        result["incidents"].append({**found, "peak": sample.peak, "latency": sample.means()})
        figures = f", {sample.mean('total')} ms (peak {sample.peak})" if sample.transactions else ""
        report.say(msg.INCIDENT(recvq=queue_map.recvq, latency=figures, **found))
    if more := len(history.episodes) - len(incidents):
        report.say(msg.MORE_INCIDENTS(recvq=queue_map.recvq, count=more))
    if total.transactions and not incidents:
        report.say(msg.NO_INCIDENT(recvq=queue_map.recvq, limit=given[LATENCY]))
    return result


def _log(job: Job) -> joblog.Summary:
    given, report = job.parameters, job.report
    start, end = (stamp(given[limit]) if limit in given else "" for limit in (FROM, TO))
    log, name = joblog.summarise(job.files.lines(given[JOBLOG]), start, end), job.files.shown(given[JOBLOG])
    report.line()
    for values in log.starts.values():
        when, level = values["time"], values.get("maintenance")
        report.say(
            msg.STARTED(**{**values, "when": when and f" at {when}", "maintenance": f", and {level}" if level else ""})
        )
    if log.messages:
        report.say(msg.LOG(name=name, described=log.described, exceeded=log.exceeded))
    elif not log.unread:
        report.say(msg.LOG_EMPTY(name=name, when=" in that time" if start or end else ""))
    for heading, rows in joblog.tables(log):
        report.table(rows, heading)
        report.line()
    if log.unread:
        report.say(msg.LOG_UNREAD(name=name, count=log.unread, first=log.first_unread))
    if log.undated:
        report.say(msg.LOG_UNDATED(name=name, count=log.undated))
    report.result["joblog"] = _log_fields(log)
    return log


def _log_fields(log: joblog.Summary) -> dict[str, object]:
    return {
        "starts": list(log.starts.values()),
        "described": log.described,
        "exceeded": log.exceeded,
        "unread": log.unread,
        "parts": dict(zip(PARTS, log.parts, strict=True)),
        "transactions": [{**t._asdict(), "parts": dict(zip(PARTS, t.parts, strict=False))} for t in log.slowest],
        "in_flight": [t._asdict() for t in log.unfinished],
        "plans": [{"plan": plan, **total._asdict()} for plan, total in joblog.ranked(log.plans)],
        "tables": [{"table": table, **total._asdict()} for table, total in joblog.ranked(log.tables)],
    }


PROGRAM = Program(
    "ASNQLAT",
    "split latency into its parts, and name the likely cause",
    (OPTIONAL_DB, SCHEMA, PEERS, RECVQ, FROM, TO, LATENCY, JOBLOG, REPORT),
    main,
    conflicts=conflicts,
)
