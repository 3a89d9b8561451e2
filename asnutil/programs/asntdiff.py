import re
from collections import Counter
from contextlib import ExitStack

from asnutil.batch.job import Job, Program
from asnutil.batch.keywords import ASNPATH
from asnutil.batch.outputs import Outputs
from asnutil.compare.comparison import Difference
from asnutil.compare.difftable import DiffTable
from asnutil.compare.ranges import Ranges
from asnutil.compare.turns import Task
from asnutil.db2.model import Placement
from asnutil.messages import compare as msg
from asnutil.programs.shared.compare_keywords import (
    DIFF,
    DIFF_SCHEMA,
    DIFF_TABLESPACE,
    KEYFROM,
    KEYTO,
    SHARED,
    SPLIT,
    SQLID,
    conflicts,
    parameter,
)
from asnutil.programs.shared.comparing import Work, output_name
from asnutil.zos.files import is_data_set

_SHOWN, _IN_RESULT = 20, 1000
_COUNTS = ("source_only", "target_only", "changed")


def main(job: Job) -> None:
    name, report, given = output_name(job), job.report, job.parameters
    if is_data_set(given[ASNPATH]):  # a log may be shared, so any name can be cut to a qualifier
        name = [re.sub("^[0-9]+|[^A-Z0-9]", "", part.upper())[:8] or "X" for part in name]
    log = Outputs(job, *name)
    with log.log.recording(), ExitStack() as links:
        work = Work(job, links, log)
        if SPLIT in given:
            _split(job, work)
            return
        table = DiffTable(work.source, given[DIFF_SCHEMA], given[DIFF]) if DIFF in given else None
        if table and not table.exists:
            database, _, space = (given.get(DIFF_TABLESPACE) or "").rpartition(".")
            table.create(Placement(database, space), given.get(SQLID))
            report.committed(work.source.name)
        report.result.update(dict.fromkeys(_COUNTS, 0), truncated=False, equal=False, pairs=[])
        work.each(work.names, lambda name: _compare(job, work, name, table))
        outcomes = Counter(pair["equal"] for pair in report.result["pairs"])
        report.result["equal"] = outcomes[True] == len(work.names)
        if len(work.names) > 1:
            count = len(work.names)
            failed = count - outcomes.total()
            report.say(msg.SUMMARY(count=count, equal=outcomes[True], different=outcomes[False], failed=failed))
        if table and outcomes[False]:
            report.say(msg.RECORDED(table=table.table, db=work.source.name))


def _compare(job: Job, work: Work, name: str, table: DiffTable | None) -> Task[None]:
    report, pair = job.report, work.pair(name)
    scope = work.scope(pair)
    first: list[tuple[str, Difference]] = []

    def keep(found: list[Difference]) -> None:
        first.extend((kind, d) for d in found[: _IN_RESULT - len(first)] for kind in _COUNTS if getattr(d, kind))
        del first[_IN_RESULT:]
        if table:
            table.add(pair, scope, found)

    if table:
        table.begin(pair, scope)
        report.committed(work.source.name)
    done = yield from work.compare(pair, keep, resumable=True)
    if table and not done.truncated:
        table.finish(pair, scope, equal=not done.differences)
    counts, names = {kind: done.counts[kind] for kind in _COUNTS}, [pair.source.names[n] for n in pair.key]
    within = str(scope) and f" in {scope}"
    if done.differences:
        report.say(msg.DIFFERENT(pair=pair.name, scope=within, **counts))
        rows = ((kind.replace("_", " "), *pair.shown(found.key)) for kind, found in first[:_SHOWN])
        report.table(rows, ("", *names))
        if work.is_far_behind(pair):
            report.say(msg.FAR_BEHIND(pair=name))
        if counts["target_only"] and pair.request.keeps_rows:
            report.say(msg.KEEPS_ROWS(pair=pair.name, reason=pair.request.keeps_rows))
    else:
        report.say(msg.EQUAL(pair=pair.name, scope=within, rows=done.counts["source_rows"]))
    report.result.update({kind: report.result[kind] + count for kind, count in counts.items()})
    report.result["truncated"] |= done.truncated
    report.result["pairs"].append(
        {
            "name": pair.name,
            "equal": not done.differences,
            **done.counts,
            "truncated": done.truncated,
            "method": done.method,
            "fetched": {side.role: side.fetched for side in pair.sides},
            "key": names,
            "differences": [
                {"kind": kind, "key": found.key, "persistence": found.persistence} for kind, found in first
            ],
        }
    )


def _split(job: Job, work: Work) -> None:
    pair = work.pair(work.names[0])
    ranges = Ranges(pair, work.scope(pair))
    parts = ranges.cut(job.parameters[SPLIT])
    if ranges.unlike_order:
        job.report.say(msg.UNLIKE_ORDER(pair=pair.name))
    job.report.say(msg.SPLIT(pair=pair.name, count=len(parts)))
    bounds = [{k: v for k, v in ((KEYFROM, part.start), (KEYTO, part.stop)) if v is not None} for part in parts]
    words = [" ".join(parameter(*bound) for bound in each.items()) for each in bounds]
    job.report.table([(part.rows, text) for part, text in zip(parts, words, strict=True)], ("ROWS", "PARAMETERS"))
    job.report.result["ranges"] = [
        {"from": part.start, "to": part.stop, "rows": part.rows, "parameters": text}
        for part, text in zip(parts, words, strict=True)
    ]


PROGRAM = Program(
    "ASNTDIFF",
    "compare subscriptions' source and target tables, or two queries",
    (*SHARED, SPLIT),
    main,
    conflicts=conflicts,
)
