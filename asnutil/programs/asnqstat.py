from typing import Any

from asnutil.batch.job import Job, Program
from asnutil.batch.keywords import DB, SCHEMA, Keyword, choice, number, seconds
from asnutil.batch.report import Report
from asnutil.control.sides import QAPP, QCAP
from asnutil.db2.times import shown
from asnutil.messages import REFUSED, WARNING
from asnutil.messages import status as msg
from asnutil.operate import handshake, health
from asnutil.operate.topology import Engine, Link
from asnutil.programs.shared.operate_keywords import HOURS, topology
from asnutil.programs.shared.picking import PEERS

PART = choice("PART", "LEVELS|HEALTH", "one part of the report; without it, both", bare=True)
LIMITS: tuple[Keyword[Any], ...] = (
    HOURS,
    Keyword("SILENCE", "seconds", seconds, "how old the last monitor row may be, if not two intervals"),
    Keyword("LATENCY", "seconds", seconds, "the limit of end-to-end latency", default="30"),
    Keyword("APPLY_LATENCY", "seconds", seconds, "the limit of apply latency"),
    Keyword("CAPTURE_LATENCY", "seconds", seconds, "how far the log reader may be behind", default="300"),
    Keyword("QDEPTH", "n", number(), "the limit of messages on a receive or transmission queue", default="10000"),
    Keyword("QFULL", "percent", number(0, 100), "how full a receive queue may be", default="50"),
    Keyword("SPILLQDEPTH", "n", number(), "the limit of rows on a spill queue", default="100000"),
    Keyword("MEMORY", "MB", number(), "the limit of memory of a Q Capture or a receive queue"),
    Keyword("TRANSIZE", "MB", number(), "the limit of a transaction's size"),
    Keyword("EXCEPTIONS", "n", number(), "the limit of a receive queue's exceptions", default="0"),
)
_LEVELS = ("arch_level", "current_level", "control_tables_level", "possible_level", "compatibility")
_USABLE = {True: "yes", False: "no", None: "unknown"}


def main(job: Job) -> None:
    report, part = job.report, job.parameters.get(PART)
    engines, links, failures = topology(job).whole()
    described = {e: {"engine": e.side.engine, "db": e.db.name, "schema": e.control.schema} for e in engines}
    queues = [{"sendq": k.sendq, "capture": k.end(QCAP), "recvq": k.recvq, "apply": k.end(QAPP)} for k in links]
    report.result.update(engines=list(described.values()), queues=queues)
    report.say(*(msg.UNKNOWN_PEER(reason=failure) for failure in failures))
    for link, queue in zip(links, queues, strict=True):
        queue["unknown"] = link.unknown
        report.say(*link.warnings)
    if part != "HEALTH":
        _levels(report, described, links, queues)
    if part != "LEVELS":
        limits = health.Limits._make(job.parameters.get(keyword) for keyword in LIMITS)
        _health(report, described, links, queues, limits)
    codes = [message.rc for message in report.messages]
    report.line()
    report.say(
        msg.STATUS(
            what=(part or "levels and health").lower(),
            engines=len(engines),
            queues=len(links),
            errors=sum(code >= REFUSED for code in codes),
            warnings=codes.count(WARNING),
        )
    )


def _text(level: object) -> str | None:
    return None if level is None else str(level)


def _table(report: Report, heading: str, rows: list[tuple[object, ...]]) -> None:
    if rows:
        report.line()
        report.table(rows, heading.split(", "))


def _levels(report: Report, engines: dict[Engine, Any], links: list[Link], queues: list[Any]) -> None:
    for engine, result in engines.items():
        arch, *functional, compatibility = engine.levels
        result.update(
            zip(_LEVELS, [arch.arch, *map(_text, functional), compatibility and compatibility.arch], strict=True)
        )
    _table(
        report,
        "ENGINE, ARCH, CURRENT, TABLES, POSSIBLE, COMPATIBILITY",
        [(str(engine), *(result[name] for name in _LEVELS)) for engine, result in engines.items()],
    )
    rows: list[tuple[object, ...]] = []
    for link, queue in zip(links, queues, strict=True):
        now, then = handshake.current(link), handshake.settled(link)
        queue.update({name: _text(level) for name, level in now._asdict().items()}, functions=handshake.functions(link))
        queue["next_start"] = then and {name: _text(level) for name, level in then._asdict().items()}
        rows.append(
            (link.sendq, link.end(QCAP), now.apply_level, now.format or "unknown", then.format if then else "unknown")
        )
        if not link.publishing:
            rows.append((f"> {link.recvq}", link.end(QAPP), now.capture_level, "", ""))
    _table(report, "SEND QUEUE > RECEIVE QUEUE, AT, OTHER END'S LEVEL, FORMAT, NEXT START", rows)
    names = list(dict.fromkeys(name for queue in queues for name in queue["functions"]))
    usable = [
        (q["sendq"], *(_USABLE[q["functions"][n]] if n in q["functions"] else None for n in names)) for q in queues
    ]
    _table(report, ", ".join(["USABLE ON", *names]), usable)
    report.line()
    for link in links:
        report.say(*handshake.link_findings(link))
    for engine in engines:
        report.say(*handshake.engine_findings(engine, links))
    advice = list(handshake.upgrades(list(engines), links))
    report.result["upgrade_next"] = [str(engine) for engine, _ in advice]
    report.say(*(message for _, message in advice))


def _health(
    report: Report, engines: dict[Engine, Any], links: list[Link], queues: list[Any], limits: health.Limits
) -> None:
    found = {}
    for engine, result in engines.items():
        result["status"] = "unknown"
        with report.attempt():
            found[engine] = health.examine(engine, limits)
            result["status"] = found[engine].status
    _table(report, "ENGINE, STATUS", [(str(engine), result["status"]) for engine, result in engines.items()])
    rows = []
    for link, queue in zip(links, queues, strict=True):
        for key, end, name in (("send", link.capture, link.sendq), ("receive", link.apply, link.recvq)):
            queue[key] = None
            if end in found and end:
                row = found[end].queues[name] or {}
                queue[key] = {
                    "state": end.queues[name]["STATE"],
                    "reported": shown(row["MONITOR_TIME"]) if row else "never reported",
                    "depth": row.get(end.side.queue_depth),
                    "latency": row["END2END_LATENCY"] if row.get("TRANS_APPLIED") else None,
                }
                rows.append((name if key == "send" else f"> {name}", end.name, *queue[key].values()))
    _table(report, "SEND QUEUE > RECEIVE QUEUE, AT, STATE, LAST REPORT, DEPTH, LATENCY MS", rows)
    report.line()
    for examined in found.values():
        report.say(*examined.findings)


PROGRAM = Program(
    "ASNQSTAT", "show the levels and health of every engine and queue", (PART, DB, SCHEMA, PEERS, *LIMITS), main
)
