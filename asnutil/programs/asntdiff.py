import re
from collections import defaultdict

from asnutil.batch.job import Job, Program
from asnutil.batch.keywords import ASNPATH
from asnutil.batch.outputs import Outputs
from asnutil.batch.report import Report
from asnutil.compare.difftable import DiffTable
from asnutil.compare.pairs import Pair
from asnutil.compare.ranges import Ranges, as_typed
from asnutil.compare.recheck import Difference
from asnutil.compare.results import KEPT, Agreement, Began, Compared, Found
from asnutil.db2.model import Placement
from asnutil.db2.values import Values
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
)
from asnutil.programs.shared.comparing import Comparison, open_comparison, output_name
from asnutil.zos.files import is_data_set
from asnutil.zos.parm import parameter

_SHOWN = 20
_KINDS = ("source_only", "target_only", "changed")


def main(job: Job) -> None:
    name, given = output_name(job), job.parameters
    if is_data_set(given[ASNPATH]):  # a log may be shared, so any name can be cut to a qualifier
        name = [re.sub("^[0-9]+|[^A-Z0-9]", "", part.upper())[:8] or "X" for part in name]
    log = Outputs(job, *name).log
    with log.recording(), open_comparison(job, log, images=DIFF in given) as comparison:
        if SPLIT in given:
            _split(job, comparison)
        else:
            _compare(job, comparison)


def _compare(job: Job, comparison: Comparison) -> None:
    report, table = job.report, _difference_table(job, comparison)
    report.result.update(dict.fromkeys(_KINDS, 0), truncated=False, equal=False, pairs=[])
    results = []
    for event in comparison.compare(comparison.requests, resumable=True):
        if table:
            _record(report, table, event)
        if isinstance(event, Compared):
            results.append(event)
            if event.pair and not event.errors:
                _verdict(report, event, event.pair, alone=len(comparison.requests) == 1)
                _add_to_result(report, event, event.pair)
    comparison.say_findings()
    report.result["equal"] = all(result.equal for result in results)
    if table and any(result.differences for result in results):
        report.say(msg.RECORDED(table=table.table, db=comparison.source.name))
    if len(results) > 1:
        _summary(report, results)


def _difference_table(job: Job, comparison: Comparison) -> DiffTable | None:
    given = job.parameters
    if DIFF not in given:
        return None
    table = DiffTable(comparison.source, given[DIFF_SCHEMA], given[DIFF])
    if not table.exists:
        database, _, space = (given.get(DIFF_TABLESPACE) or "").rpartition(".")
        table.create(Placement(database, space), given.get(SQLID))
        job.report.committed(comparison.source.name)
    return table


def _record(report: Report, table: DiffTable, event: Began | Found | Compared) -> None:
    if isinstance(event, Began):
        table.begin(event.pair, event.scope)
        report.committed(table.db.name)
    elif isinstance(event, Found):
        table.add(event.pair, event.scope, event.differences)
    elif event.pair and not event.errors and not event.truncated:
        table.finish(event.pair, event.scope, equal=not event.differences)


def _by_kind(result: Compared) -> list[tuple[str, Difference]]:
    return [(kind, found) for found in result.first for kind in _KINDS if getattr(found, kind)][:KEPT]


def _verdict(report: Report, result: Compared, pair: Pair, *, alone: bool) -> None:
    within = str(result.scope) and f" in {result.scope}"
    if not result.differences:
        if alone and result.equal:
            report.say(msg.EQUAL(pair=pair.name, scope=within, rows=result.source_rows))
        elif not result.equal and not result.saw_nothing:
            report.say(msg.UNPROVEN(pair=pair.name, scope=within, rows=result.source_rows))
        return
    report.say(msg.DIFFERENT(pair=pair.name, scope=within, **{kind: getattr(result, kind) for kind in _KINDS}))
    rows = ((kind.replace("_", " "), *pair.shown(found.key)) for kind, found in _by_kind(result)[:_SHOWN])
    report.table(rows, ("", *pair.key_names))
    if result.far_behind:
        report.say(msg.FAR_BEHIND(pair=pair.name))
    if result.target_only and pair.request.keeps_rows:
        report.say(msg.KEEPS_ROWS(pair=pair.name, reason=pair.request.keeps_rows))


def _add_to_result(report: Report, result: Compared, pair: Pair) -> None:
    for kind in _KINDS:
        report.result[kind] += getattr(result, kind)
    report.result["truncated"] |= result.truncated
    report.result["pairs"].append(
        {
            "name": result.name,
            "equal": result.equal,
            **{field: getattr(result, field) for field in ("source_rows", "target_rows", *_KINDS, "truncated")},
            "method": "checksums" if pair.by_checksums else "rows",
            "hash": pair.hash.name if pair.by_checksums else None,
            "fetched": {operand.role: operand.fetched for operand in pair.operands},
            "key": pair.key_names,
            "differences": [
                {"kind": kind, "key": found.key, "persistence": found.persistence} for kind, found in _by_kind(result)
            ],
        }
    )


def _summary(report: Report, results: list[Compared]) -> None:
    groups = defaultdict(list)
    for result in results:
        groups[result.agreement].append(result)
    counts = {agreement: len(groups[agreement]) for agreement in Agreement}
    report.say(
        msg.SUMMARY(
            count=len(results),
            equal=counts[Agreement.EQUAL],
            different=counts[Agreement.DIFFERENT],
            failed=counts[Agreement.NOT_COMPARED],
            unproven=f", {counts[Agreement.UNPROVEN]} {Agreement.UNPROVEN}" if counts[Agreement.UNPROVEN] else "",
        )
    )
    fields = ("source_rows", "target_rows", "differences")
    rows = [
        (
            agreement,
            counts[agreement],
            *(sum(getattr(result, field) for result in groups[agreement]) for field in fields),
        )
        for agreement in Agreement
        if counts[agreement]
    ]
    report.table(rows, ("RESULT", "TABLES", "SOURCE ROWS", "TARGET ROWS", "DIFFERENCES"))


def _split(job: Job, comparison: Comparison) -> None:
    report, pair = job.report, comparison.introduce(comparison.comparer.pair(comparison.requests[0]))
    ranges = Ranges(pair, comparison.scopes[pair.name])
    parts = ranges.split(job.parameters[SPLIT])
    if ranges.unlike_order:
        report.say(msg.UNLIKE_ORDER(pair=pair.name))

    def for_json(bound: Values) -> object:
        return None if not bound else bound if len(pair.key) > 1 else bound[0]

    jobs = []
    for span, rows in parts:
        bounds = ((KEYFROM, span.low), (KEYTO, span.high))
        words = " ".join(parameter(keyword.name, as_typed(pair, bound)) for keyword, bound in bounds if bound)
        jobs.append({"from": for_json(span.low), "to": for_json(span.high), "rows": rows, "parameters": words})
    report.say(msg.SPLIT(pair=pair.name, count=len(jobs)))
    report.table([(each["rows"], each["parameters"]) for each in jobs], ("ROWS", "PARAMETERS"))
    report.result["ranges"] = jobs


PROGRAM = Program(
    "ASNTDIFF",
    "compare subscriptions' source and target tables, or two queries",
    (*SHARED, SPLIT),
    main,
    conflicts=conflicts,
)
