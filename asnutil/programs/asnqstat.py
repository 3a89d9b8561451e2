from collections.abc import Iterator
from typing import Any

from asnutil.batch.claims import claim_output
from asnutil.batch.job import Job, Program
from asnutil.batch.keywords import DB, Keyword, choice, number, seconds
from asnutil.batch.parameters import Parameters
from asnutil.batch.report import Report
from asnutil.control.engines import Engine
from asnutil.control.findings.thresholds import Limits
from asnutil.control.maps import QueueMap
from asnutil.messages import Message
from asnutil.messages.batch import CONFLICT
from asnutil.operate import queue_levels
from asnutil.operate.health import Health
from asnutil.operate.overview import Overview, overview
from asnutil.programs.shared.findings import say_findings
from asnutil.programs.shared.migration_keywords import SCHEMAS
from asnutil.programs.shared.operate_keywords import HOURS, REPORT, SILENCE, write_page
from asnutil.programs.shared.picking import IGNORE, PEERS, SUBNAME, topology

PART = choice("PART", "LEVELS|HEALTH", "one part of the report; without it, both", bare=True)
LIMITS: tuple[Keyword[Any], ...] = (
    HOURS,
    SILENCE,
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
_USABLE = {True: "yes", False: "no", None: "unknown"}
Table = tuple[list[str], list[list[object]]]  # its heading and rows


def conflicts(given: Parameters) -> Iterator[Message]:
    if given.get(PART) == "LEVELS" and SUBNAME in given:
        yield CONFLICT(problem="LEVELS takes no SUBNAME=")


def main(job: Job) -> None:
    given, report, part = job.parameters, job.report, job.parameters.get(PART)
    if REPORT in given:
        claim_output(job, REPORT)
    values: dict[str, Any] = {keyword.name.lower(): given.get(keyword) for keyword in LIMITS}
    limits = None if part == "LEVELS" else Limits(**values)
    seen = overview(topology(job), part != "HEALTH", limits, given.get(SUBNAME) or (), given.get(IGNORE) or ())

    report.say(seen.verdict, *seen.failures)
    say_findings(report, seen.findings)
    engines = [_engine_result(seen, engine) for engine in seen.estate.engines]
    queues = [_queue_result(seen, queue_map) for queue_map in seen.estate.queue_maps]
    report.result.update(engines=engines, queues=queues)
    _show(report, _engine_table(seen), _queue_table(seen), *([_function_table(seen)] if part == "LEVELS" else []))
    if seen.with_levels:
        report.result["upgrade_next"] = [str(engine) for engine, _ in seen.upgrades]
        report.say(*(advice for _, advice in seen.upgrades))
    if REPORT in given:
        from asnutil.operate.estate_page import page

        write_page(job, page(seen, report.messages[0].text))


# JSON


def _texts(levels: queue_levels.QueueLevels) -> dict[str, str | None]:
    return {name: None if level is None else str(level) for name, level in levels._asdict().items()}


def _levels(engine: Engine) -> dict[str, str | None]:
    levels = engine.levels
    functional = {"current": levels.current, "control_tables": levels.tables, "possible": levels.possible}
    return {
        "arch_level": levels.arch.arch,
        **{f"{name}_level": str(level) if level else None for name, level in functional.items()},
        "compatibility": levels.compatibility.arch if levels.compatibility else None,
    }


def _engine_result(seen: Overview, engine: Engine) -> dict[str, Any]:
    result: dict[str, Any] = {"engine": engine.side.engine, "db": engine.db.name, "schema": engine.schema}
    if seen.with_levels:
        result.update(_levels(engine))
    if seen.health:
        result["status"] = str(seen.health.statuses[engine])
    return result


def _queue_result(seen: Overview, queue_map: QueueMap) -> dict[str, Any]:
    result: dict[str, Any] = {
        "sendq": queue_map.sendq,
        "capture": queue_map.source_name,
        "recvq": queue_map.recvq,
        "apply": queue_map.target_name,
        "unknown": queue_map.unknown,
    }
    if seen.with_levels:
        settled = queue_levels.settled(queue_map)
        result.update(_texts(queue_levels.current(queue_map)), functions=queue_levels.functions(queue_map))
        result["next_start"] = _texts(settled) if settled else None
    if seen.health:
        for name, engine, queue in _sides(queue_map):
            end = seen.health.ends.get((engine, queue)) if engine else None
            result[name] = end._asdict() if end else None
        result["lag"] = seen.health.lags.get(queue_map)
    return result


def _sides(queue_map: QueueMap) -> list[tuple[str, Engine | None, str]]:
    return [("send", queue_map.capture, queue_map.sendq), ("receive", queue_map.apply, queue_map.recvq)]


# Text


def _show(report: Report, *tables: Table) -> None:
    for heading, rows in tables:
        if rows:
            report.line()
            report.table(rows, heading)
    report.line()


def _engine_table(seen: Overview) -> Table:
    heading = ["ENGINE"]
    rows: dict[Engine, list[object]] = {engine: [str(engine)] for engine in seen.estate.engines}
    if seen.with_levels:
        heading += ["ARCH", "CURRENT", "TABLES", "POSSIBLE", "COMPATIBILITY"]
        for engine, row in rows.items():
            row += _levels(engine).values()
    if seen.health:
        heading.append("STATUS")
        for engine, row in rows.items():
            row.append(seen.health.statuses[engine])
    return heading, list(rows.values())


def _queue_table(seen: Overview) -> Table:
    heading = ["SEND QUEUE > RECEIVE QUEUE", "AT"]
    if seen.with_levels:
        heading += ["OTHER END'S LEVEL", "FORMAT", "NEXT START"] if not seen.health else ["FORMAT"]
    if seen.health:
        heading += ["STATE", "LAST REPORT", "DEPTH", "LATENCY MS"]
    rows = []
    for queue_map in seen.estate.queue_maps:
        send: list[object] = [queue_map.sendq, queue_map.source_name]
        receive: list[object] = [f"> {queue_map.recvq}", queue_map.target_name]
        now, settled = queue_levels.current(queue_map), queue_levels.settled(queue_map)
        if not seen.health:
            send += [now.apply_level, now.format or "unknown", settled.format if settled else "unknown"]
            receive += [now.capture_level, "", ""]
        else:
            if seen.with_levels:
                send.append(now.format or "unknown")
                receive.append("")
            send += _health_cells(seen.health, queue_map.capture, queue_map.sendq)
            receive += _health_cells(seen.health, queue_map.apply, queue_map.recvq)
        rows += [send] if queue_map.publishes else [send, receive]
    return heading, rows


def _health_cells(health: Health, engine: Engine | None, queue: str) -> list[object]:
    end = health.ends.get((engine, queue)) if engine else None
    return list(end) if end else ["?", "unknown", None, None]


def _function_table(seen: Overview) -> Table:
    usable = [(queue_map.sendq, queue_levels.functions(queue_map)) for queue_map in seen.estate.queue_maps]
    names = list(dict.fromkeys(name for _, functions in usable for name in functions))
    rows: list[list[object]] = [
        [sendq, *(_USABLE[functions[name]] if name in functions else None for name in names)]
        for sendq, functions in usable
    ]
    return ["USABLE ON", *names], rows


PROGRAM = Program(
    "ASNQSTAT",
    "show the levels and health of every engine and queue",
    (PART, DB, SCHEMAS, PEERS, SUBNAME, IGNORE, REPORT, *LIMITS),
    main,
    conflicts=conflicts,
)
