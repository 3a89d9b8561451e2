from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from asnutil.batch.deliver import Delivery, deliver, permit
from asnutil.batch.job import Job, Program
from asnutil.batch.keywords import RUNNOW, SQLOUT, Keyword, allow, number
from asnutil.batch.outputs import Outputs
from asnutil.batch.parameters import Parameters
from asnutil.batch.report import Report
from asnutil.compare.difftable import DiffTable, Listed
from asnutil.compare.pairs import Pair
from asnutil.compare.requests import Request
from asnutil.compare.results import Compared, Found
from asnutil.db2.plan import Allow, Risk
from asnutil.db2.times import server_time
from asnutil.db2.values import Values
from asnutil.messages import Message, some
from asnutil.messages import repair as msg
from asnutil.messages.batch import CONFLICT
from asnutil.messages.compare import FAR_BEHIND, NO_TABLE, SEVERAL
from asnutil.operate import arrival
from asnutil.programs.shared import compare_keywords
from asnutil.programs.shared.compare_keywords import DIFF, DIFF_SCHEMA, KEYFROM, KEYTO, MAXDIFF, RANGECOL, SHARED
from asnutil.programs.shared.comparing import Comparison, open_comparison, output_name
from asnutil.repair import risks
from asnutil.repair.fixes import TableRepair
from asnutil.repair.plans import Repair, planned
from asnutil.repair.targets import RepairTarget

COMMIT_COUNT = Keyword("COMMIT_COUNT", "n", number(1), "the keys that one unit of work repairs", default="500")
_ACTIONS = ("insert", "update", "delete")
_SHOWN_KEYS = 100
_BEHIND = "Q Apply is far behind"


def conflicts(given: Parameters) -> Iterator[Message]:
    yield from compare_keywords.conflicts(given)
    if DIFF in given and any(keyword in given for keyword in (KEYFROM, KEYTO, RANGECOL, MAXDIFF)):
        yield CONFLICT(
            problem="DIFF= lists the keys to repair; give KEYFROM=, KEYTO=, RANGECOL= or MAXDIFF= to ASNTDIFF"
        )


def main(job: Job) -> None:
    outputs, report, given = Outputs(job, *output_name(job)), job.report, job.parameters
    with outputs.log.recording(), open_comparison(job, outputs.log, images=True) as comparison:
        report.result.update(dict.fromkeys((*_ACTIONS, "left"), 0), ran=False, pairs=[])
        recorded, targets, sizes = _difference_table(job, comparison), _targets(job, comparison), risks.Sizes()
        permit(job, risks.of_replication(comparison.topology, targets), run_now=given[RUNNOW])
        report.say(*risks.blind_spots(comparison.topology, targets))
        listed = _recorded(job, comparison, targets, recorded) if recorded else _found(job, comparison, targets, sizes)
        comparison.say_findings()
        if not listed:
            return
        if Allow.STOPPED not in job.allowed:
            _await_evidence(job, listed)
        # The comparison may have taken hours, and a site may have switched meanwhile.
        _refuse(job, risks.of_replication(comparison.topology.again(), [each for each in listed if listed[each].keys]))
        read_at = server_time(targets[0].db)
        if tables := _read_again(job, comparison, listed):
            repair = planned(tables, read_at, given[COMMIT_COUNT])
            permit(job, sizes.of_deletes(repair.statements), run_now=given[RUNNOW])
            _show(report, tables, repair)
            _say_if_equal(report, tables, listed, recorded)
            _deliver(job, Delivery(repair.plan, outputs, lambda: _verify(report, comparison, tables)))


def _deliver(job: Job, delivery: Delivery) -> None:
    plan, outputs, run_now = delivery.plan, delivery.outputs, job.parameters[RUNNOW]
    deliver(job, [delivery], run_now=run_now)
    if plan.has_work and not run_now:
        job.report.say(msg.RUN_THE_SCRIPT(script=outputs.name("SQL"), db=plan.db.name, undo=outputs.name("BAK")))


def _refuse(job: Job, found: Iterable[Risk]) -> None:
    """For an extra look, which does not repeat what is allowed."""
    permit(job, [risk for risk in found if risk.word not in job.allowed], run_now=job.parameters[RUNNOW])


def _await_evidence(job: Job, listed: dict[RepairTarget, Listed]) -> None:
    """That the queues move now. Where a row may repeat, a change still on its way would be made a second time."""
    subscriptions = {target: target.pair.request.subscription for target in listed if listed[target].keys}
    queue_maps = {target: each.queue_map for target, each in subscriptions.items() if each}
    repeating = [target for target in queue_maps if target.may_repeat_rows]
    lacking = arrival.await_reports(set(queue_maps.values()), job.site.clock)
    lacking = lacking or arrival.await_arrival({queue_maps[target] for target in repeating}, job.site.clock)
    _refuse(job, risks.not_flowing({target: lacking.get(each, "") for target, each in queue_maps.items()}))


# Finding the keys


def _difference_table(job: Job, comparison: Comparison) -> DiffTable | None:
    given = job.parameters
    table = DiffTable(comparison.source, given[DIFF_SCHEMA], given[DIFF]) if DIFF in given else None
    if table and not table.exists:
        raise NO_TABLE.error(table=table.table, db=comparison.source.name)
    return table


def _targets(job: Job, comparison: Comparison) -> list[RepairTarget]:
    """Before any row is read, so that a table that cannot be repaired is not compared either."""
    servers = sorted({request.target.server for request in comparison.requests if isinstance(request, Request)})
    if len(servers) > 1:
        raise SEVERAL.error(what=f"targets on {some(servers)}", why="a script runs on one server")
    targets = []
    for request in comparison.requests:
        with job.report.attempt():
            targets.append(RepairTarget(comparison.comparer.pair(request)))
    return targets


def _recorded(
    job: Job, comparison: Comparison, targets: list[RepairTarget], table: DiffTable
) -> dict[RepairTarget, Listed]:
    listed = {}
    for target in targets:
        with job.report.attempt():
            found = listed[target] = table.listed(target.pair)
            if found.keys or len(targets) == 1:
                comparison.introduce(target.pair)
            if found.doubt:
                job.report.say(msg.LIST_INCOMPLETE(pair=target.pair.name, table=table.table, reason=found.doubt))
    return listed


def _found(
    job: Job, comparison: Comparison, targets: list[RepairTarget], sizes: risks.Sizes
) -> dict[RepairTarget, Listed]:
    named = {target.pair.name: target for target in targets}
    listed = {target: Listed({}) for target in targets}
    for event in comparison.compare([target.pair.request for target in targets], resumable=False):
        if isinstance(event, Found):
            target = named[event.pair.name]
            listed[target].keys.update((each.key, each.images) for each in event.differences)
            if any(each.target_only for each in event.differences):
                _refuse(job, sizes.of_table(target.pair))
        elif isinstance(event, Compared) and event.errors:
            del listed[named[event.name]]
    return listed


def _read_again(job: Job, comparison: Comparison, listed: dict[RepairTarget, Listed]) -> list[TableRepair]:
    tables = []
    for target, found in listed.items():
        with job.report.attempt():
            table = TableRepair(target)
            if found.keys and comparison.comparer.patience.is_far_behind(target.pair):
                table.left[_BEHIND] = list(found.keys)
            elif found.keys and (echo := risks.harmful_echo(comparison.topology, target)):
                table.left[echo] = list(found.keys)
            else:
                table.plan(found.keys)
            tables.append(table)
    return tables


# The report


def _show(report: Report, tables: Sequence[TableRepair], repair: Repair) -> None:
    lines = []
    for table in tables:
        pair, statements = table.pair, repair.statements.get(table.target) or Counter()
        _say_left(report, table)
        report.say(*risks.side_effects(table.target, statements))
        counts = {action: statements[action] for action in _ACTIONS} | {"left": sum(map(len, table.left.values()))}
        report.result.update({name: report.result[name] + count for name, count in counts.items()})
        if any(counts.values()):
            lines.append((pair.name, str(table.target.table), *counts.values()))
            left_keys = [{"key": key, "reason": reason} for reason, keys in table.left.items() for key in keys]
            report.result["pairs"].append({"name": pair.name, **counts, "key": pair.key_names, "left_keys": left_keys})
    if changed := [table for table in tables if table.fixes]:
        what = changed[0].target.table if len(changed) == 1 else f"{len(changed)} tables"
        report.say(msg.PLANNED(pair=_names(tables), table=what, **{name: report.result[name] for name in _ACTIONS}))
    if lines and len(tables) > 1:
        report.table(lines, ("SUBSCRIPTION", "TARGET", "INSERT", "UPDATE", "DELETE", "LEFT"))


def _say_left(report: Report, table: TableRepair) -> None:
    pair = table.pair
    for reason, keys in table.left.items():
        if reason == _BEHIND:
            report.say(FAR_BEHIND(pair=pair.name))
        else:
            report.say(msg.NOT_REPAIRED(pair=pair.name, count=len(keys), reason=reason, keys=_keys(pair, keys)))


def _say_if_equal(
    report: Report, tables: Sequence[TableRepair], listed: dict[RepairTarget, Listed], recorded: DiffTable | None
) -> None:
    if not any(table.fixes or table.left or listed[table.target].doubt for table in tables):
        among = f" among the keys that {recorded.table} lists" if recorded else ""
        report.say(msg.NOTHING_TO_REPAIR(pair=_names(tables), among=among))


def _verify(report: Report, comparison: Comparison, tables: Sequence[TableRepair]) -> None:
    report.result["ran"] = True
    repaired = {table.pair: [fix.key for fix in table.fixes] for table in tables if table.fixes}
    different = {pair: keys for pair, keys in comparison.comparer.still_different(repaired).items() if keys}
    results = {result["name"]: result for result in report.result["pairs"]}
    for pair, keys in different.items():
        report.say(msg.STILL_DIFFERENT(pair=pair.name, count=len(keys), keys=_keys(pair, keys)))
        report.result["left"] += len(keys)
        results[pair.name]["left"] += len(keys)
        results[pair.name]["left_keys"] += [{"key": key, "reason": "still different"} for key in keys]
    if not different:
        report.say(msg.REPAIRED(pair=_names(tables), count=sum(map(len, repaired.values()))))


def _names(tables: Sequence[TableRepair]) -> str:
    return tables[0].pair.name if len(tables) == 1 else f"{len(tables)} subscriptions"


def _keys(pair: Pair, keys: Iterable[Values]) -> str:
    return some((f"({', '.join(pair.shown(key))})" for key in keys), _SHOWN_KEYS)


PROGRAM = Program(
    "ASNTREP",
    "write or run the SQL that makes a target table match its source",
    (*SHARED, RUNNOW, allow(Allow.STOPPED, Allow.TWOWAY, Allow.DELETES), COMMIT_COUNT, SQLOUT),
    main,
    conflicts=conflicts,
)
