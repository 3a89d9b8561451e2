"""The likely cause of a run of slow monitor rows, with the figures that show it and what to change."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from asnutil.control.engines import Engine
from asnutil.control.maps import QueueMap
from asnutil.control.model import Options
from asnutil.control.sides import QCAP
from asnutil.db2.database import Record
from asnutil.db2.sql import equals
from asnutil.db2.times import duration, shown, sql_time, timestamp
from asnutil.operate.latency import PARTS, STAGES, Episode, History, Sample, histories

MAX_INCIDENTS = 20  # of one queue; each costs two queries at the source
_BUSY = 0.5  # of the time: a step that takes this share is the limit
_SLOWER = 10  # times its usual DBMS_TIME: agents are then busy because of Db2, and more will not help


class Cause(NamedTuple):
    name: str
    evidence: str
    remedy: str


class Incident(NamedTuple):
    sample: Sample
    cause: Cause


class Analysis(NamedTuple):
    queue_map: QueueMap
    history: History | None  # None if the queue has no row, or its Q Apply is unknown
    incidents: list[Incident]

    @property
    def description(self) -> str:
        receive = self.queue_map.receive
        return (receive.options.get("DESCRIPTION") if receive else "") or ""


def analyse(
    queue_maps: Sequence[QueueMap], start: datetime | None, end: datetime | None, limit: float
) -> list[Analysis]:
    found = {
        apply: histories(
            apply, [queue_map.recvq for queue_map in queue_maps if queue_map.apply is apply], start, end, limit
        )
        for apply in dict.fromkeys(queue_map.apply for queue_map in queue_maps if queue_map.apply)
    }
    own = [found[queue_map.apply].get(queue_map.recvq) if queue_map.apply else None for queue_map in queue_maps]
    return [
        Analysis(queue_map, h, _incidents(queue_map, h) if h else [])
        for queue_map, h in zip(queue_maps, own, strict=True)
    ]


def _incidents(queue_map: QueueMap, history: History) -> list[Incident]:
    """In order of time. Of too many, those that lasted longest at the highest latency."""
    chosen = sorted(history.episodes, key=lambda e: (e.kind != "stalled", -e.sample.rows * e.sample.mean("total")))
    found = [Incident(e.sample, _cause(queue_map, e, history.normal)) for e in chosen[:MAX_INCIDENTS]]
    return sorted(found, key=lambda incident: incident.sample.first)


def _cause(queue_map: QueueMap, episode: Episode, normal: Sample | None) -> Cause:
    kind, sample = episode
    depth = sample.depth // sample.rows
    if kind == "stalled":
        return Cause(
            "Q Apply stalled",
            f"no transaction was applied while QDEPTH was {depth}",
            "Look for a lock or a huge transaction at the target, and read IBMQREP_APPLYTRACE",
        )
    if kind not in ("capture", "queue") and max(STAGES, key=sample.mean) == "apply":
        return _in_apply(queue_map, kind, sample, normal)
    source = _source(queue_map, sample)
    if kind == "capture":
        return _in_capture(queue_map, sample, source)
    if kind == "queue" or (source.get("XMITQDEPTH") or 0) > sample.depth / sample.rows:
        return _in_transit(queue_map, sample, source)
    return _in_apply(queue_map, kind, sample, normal)


def _in_apply(queue_map: QueueMap, kind: str, sample: Sample, normal: Sample | None) -> Cause:
    assert queue_map.apply and queue_map.receive
    settings, interval = queue_map.receive.options, queue_map.apply.monitor_interval.total_seconds()
    agents, elapsed = settings["NUM_APPLY_AGENTS"], sample.rows * interval * 1000
    idle = min(1.0, sample.sleep / (elapsed * max(1, agents)))
    backlog = f"QDEPTH {sample.depth // sample.rows}"

    since_start = (timestamp(sample.first) - timestamp(sample.started)).total_seconds()
    if since_start <= 2 * interval and sample.mean("queue") > max(sample.mean("apply"), since_start * 1000):
        evidence = f"the queue was started at {shown(sample.started)}, {backlog}"
        return Cause("backlog after a stop", evidence, "Nothing needs tuning if it drained in time")
    if sample.monsters:
        evidence = f"MONSTER_TRANS {sample.monsters}, memory full for {duration(sample.memory_full / 1000)}, {backlog}"
        return Cause(
            "monster transaction", evidence, f"Raise the queue's MEMORY_LIMIT, now {settings['MEMORY_LIMIT']} MB"
        )
    if sample.mqget >= _BUSY * elapsed and sample.mean("queue") > sample.mean("apply"):
        evidence = f"MQGET_TIME {sample.mqget / elapsed:.0%} of the time, {backlog}, agents idle {idle:.0%}"
        return Cause(
            "reading the receive queue", evidence, "Enlarge the queue's MQ buffer pool, and check INDXTYPE(MSGID)"
        )
    return _by_part(kind, sample, normal, settings, idle)


def _by_part(kind: str, sample: Sample, normal: Sample | None, settings: Options, idle: float) -> Cause:
    """By the part of apply latency that took longest. `idle` is the share of their time that the agents slept."""
    usual = normal.mean("dbms") if normal and normal.transactions else None
    agents, backlog = settings["NUM_APPLY_AGENTS"], f"QDEPTH {sample.depth // sample.rows}"

    def part(name: str) -> str:
        return f"{PARTS[name]} {sample.mean(name)} of {sample.mean('apply')} ms apply latency"

    if kind == "dbms" or (kind == "workq" and usual is not None and sample.mean("dbms") >= _SLOWER * max(usual, 10)):
        return Cause(
            "slow target",
            part("dbms") + ("" if usual is None else f", usually {usual} ms") + f", {backlog}",
            "Look for a missing index, lock waits or a CPU shortage at the target; "
            "set WARNTXLATENCY and give JOBLOG= to find the tables and plans",
        )
    if kind == "dependency":
        return Cause(
            "hot rows",
            f"{part(kind)}, {sample.dependencies} dependencies, agents idle {idle:.0%}",
            "More agents will not help: review keys and unique indexes, or give the hot table its own queue",
        )
    if kind == "workq":
        return Cause("too few agents", f"{part(kind)}, agents idle {idle:.0%}", f"Raise NUM_APPLY_AGENTS, now {agents}")
    if kind == "retry":
        now = settings.get("MAXAGENTS_CORRELID") or "not set"
        return Cause(
            "agents in contention", f"{part(kind)}, {sample.retries} retries", f"Limit MAXAGENTS_CORRELID, now {now}"
        )
    evidence = f"apply latency {sample.mean('apply')} ms, {backlog}, and the rows do not give its parts"
    return Cause("Q Apply", evidence, "Set WARNTXLATENCY and give JOBLOG=")


def _source(queue_map: QueueMap, sample: Sample) -> Record:
    """Q Capture's figures for the time in which the sample's transactions passed through it."""
    capture, apply = queue_map.capture, queue_map.apply
    if not capture or not apply:
        return {}
    shift = capture.time.offset - apply.time.offset
    early = apply.monitor_interval + timedelta(milliseconds=max(0, sample.mean("total")))
    within = (
        f"MONITOR_TIME > {sql_time(timestamp(sample.first) + shift - early)}",
        f"MONITOR_TIME < {sql_time(timestamp(sample.last) + shift + capture.monitor_interval)}",
    )
    summed = ("TRANS_SPILLED", "LOGREAD_API_TIME", "NUM_END_OF_LOGS", "MQCMIT_TIME")
    whole = _figures(capture, QCAP.monitor, summed, ("MAX_TRANS_SIZE",), within)
    summed_here = ("MQPUT_TIME", "MQ_MESSAGES", "QFULL_ERROR_COUNT")
    queue = _figures(
        capture, QCAP.queue_monitor, summed_here, ("XMITQDEPTH",), (*within, equals("SENDQ", queue_map.sendq))
    )
    return {
        **queue,
        **whole,
        "elapsed": max(whole["N"], queue["N"]) * capture.monitor_interval / timedelta(milliseconds=1),
    }


def _figures(
    engine: Engine, table: str, sums: tuple[str, ...], peaks: tuple[str, ...], where: tuple[str, ...]
) -> Record:
    columns = {**{name: f"SUM(BIGINT({name}))" for name in sums}, **{name: f"MAX({name})" for name in peaks}}
    present = [f"{sql} AS {name}" for name, sql in columns.items() if engine.control.has(table, name)]
    return engine.rows(table, ", ".join(["COUNT(*) AS N", *present]), *where)[0]


def _in_transit(queue_map: QueueMap, sample: Sample, source: Record) -> Cause:
    evidence = f"QLATENCY {sample.mean('queue')} ms with QDEPTH only {sample.depth // sample.rows}"
    if source.get("XMITQDEPTH") is not None:
        evidence += f", XMITQDEPTH up to {source['XMITQDEPTH']}"
    if source.get("MQPUT_TIME") and source.get("MQ_MESSAGES"):
        evidence += f", MQPUT_TIME {source['MQPUT_TIME'] / source['MQ_MESSAGES']:.2f} ms a message"
    commit = queue_map.capture.parameters.get("COMMIT_INTERVAL") if queue_map.capture else None
    if commit and sample.mean("queue") <= 1.5 * commit:
        return Cause("MQ commit wait", evidence, f"Lower commit_interval, now {commit} ms")
    remedy = "Check the channel and the network"
    if not queue_map.capture or queue_map.capture.db.platform == "zos":
        parallel = queue_map.send.options.get("NUM_PARALLEL_SENDQS") if queue_map.send else None
        now = "" if parallel is None else f", now {parallel},"
        remedy += f"; on z/OS raise NUM_PARALLEL_SENDQS{now} and set PARALLEL_SENDQS to Y"
    return Cause("transmission queue", evidence, remedy)


def _in_capture(queue_map: QueueMap, sample: Sample, source: Record) -> Cause:
    latency = f"capture latency {sample.mean('capture')} ms"
    if not queue_map.capture or not source["elapsed"]:
        why = "it has no monitor row for that time" if queue_map.capture else "its end is unknown"
        return Cause("Q Capture", f"{latency}; {why}", "Read its log" if queue_map.capture else "Give PEERS=")
    parms = queue_map.capture.parameters
    if source.get("TRANS_SPILLED"):
        evidence = (
            f"{latency}, TRANS_SPILLED {source['TRANS_SPILLED']}, largest {source['MAX_TRANS_SIZE'] / 2**20:.0f} MB"
        )
        return Cause("Capture spill", evidence, f"Raise memory_limit, now {parms.get('MEMORY_LIMIT')} MB")
    if source.get("QFULL_ERROR_COUNT"):
        remedy = "Check the channel and the queue's reader; raise MAXDEPTH or the page set's space"
        return Cause("queue full", f"{latency}, QFULL_ERROR_COUNT {source['QFULL_ERROR_COUNT']}", remedy)
    return _by_time_spent(sample, source, parms, latency)


def _by_time_spent(sample: Sample, source: Record, parms: Options, latency: str) -> Cause:
    """By what Q Capture spent its time on."""
    elapsed = source["elapsed"]
    reading = (source.get("LOGREAD_API_TIME") or 0) / elapsed
    publishing = ((source.get("MQPUT_TIME") or 0) + (source.get("MQCMIT_TIME") or 0)) / elapsed
    ends = source.get("NUM_END_OF_LOGS")
    if publishing >= max(_BUSY, reading):
        return Cause(
            "publishing",
            f"{latency}, MQPUT_TIME and MQCMIT_TIME {publishing:.0%} of the time",
            f"Tune MQ's logs and buffer pools, or raise trans_batch_sz, now {parms.get('TRANS_BATCH_SZ')}",
        )
    if reading >= _BUSY or (ends == 0 and reading > publishing):
        return Cause(
            "log reading",
            f"{latency}, LOGREAD_API_TIME {reading:.0%} of the time",
            f"Check archive log reads and decompression; raise logrdbufsz, now {parms.get('LOGRDBUFSZ')} KB",
        )
    if ends and sample.mean("capture") <= 1.5 * (parms.get("SLEEP_INTERVAL") or 0):
        evidence = f"{latency}, the end of the log reached {ends} times"
        return Cause("log reader asleep", evidence, f"Lower sleep_interval, now {parms['SLEEP_INTERVAL']} ms")
    evidence = f"{latency}, but log reading took {reading:.0%} of the time and MQ {publishing:.0%}"
    return Cause("Q Capture", evidence, "Check in its log whether it was stopped, and its dispatching priority")
