from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack

from asnutil.batch.deliver import Delivery, deliver
from asnutil.batch.job import Job, Program
from asnutil.batch.keywords import RUNNOW, SQLOUT, Keyword, number
from asnutil.batch.outputs import Outputs
from asnutil.batch.parameters import Parameters
from asnutil.compare.comparison import recheck
from asnutil.compare.difftable import DiffTable, Listed
from asnutil.compare.pairs import Pair
from asnutil.compare.repair import Repair, in_units
from asnutil.compare.turns import Task
from asnutil.db2.plan import Plan, guard
from asnutil.db2.values import Values
from asnutil.messages import Message, some
from asnutil.messages import compare as msg
from asnutil.messages.batch import CONFLICT
from asnutil.programs.shared import compare_keywords
from asnutil.programs.shared.compare_keywords import DIFF, DIFF_SCHEMA, KEYFROM, KEYTO, MAXDIFF, RANGECOL, SHARED
from asnutil.programs.shared.comparing import Work, output_name

COMMIT_COUNT = Keyword("COMMIT_COUNT", "n", number(1), "the keys that one unit of work repairs", default="500")
_ACTIONS = ("insert", "update", "delete")


def conflicts(given: Parameters) -> Iterator[Message]:
    yield from compare_keywords.conflicts(given)
    if DIFF in given and any(keyword in given for keyword in (KEYFROM, KEYTO, RANGECOL, MAXDIFF)):
        yield CONFLICT(
            problem="DIFF= lists the keys to repair; give KEYFROM=, KEYTO=, RANGECOL= or MAXDIFF= to ASNTDIFF"
        )


def main(job: Job) -> None:
    outputs, report, given = Outputs(job, *output_name(job)), job.report, job.parameters
    with outputs.log.recording(), ExitStack() as links:
        work = Work(job, links, outputs)
        servers = sorted({work.request(name).target_server for name in work.names})
        if len(servers) > 1:
            raise msg.SEVERAL.error(what=f"targets on {some(servers)}", why="a script runs on one server")
        table = DiffTable(work.source, given[DIFF_SCHEMA], given[DIFF]) if DIFF in given else None
        if table and not table.exists:
            raise msg.NO_TABLE.error(table=table.table, db=work.source.name)
        report.result.update(dict.fromkeys((*_ACTIONS, "left"), 0), ran=False)
        found: list[tuple[Repair, Listed]] = []
        work.each(work.names, lambda name: _find(work, Repair(work.pair(name)), table, found))
        repairs = []
        for repair, listed in found:  # only now, because the comparisons may have taken hours
            with report.attempt():
                repairs.append(_plan(job, work, repair, listed, table))
        if not repairs:
            return

        db, size = work.target(servers[0]), given[COMMIT_COUNT]
        fixes = [fix for repair in repairs for fix in repair.fixes]
        if not fixes:  # so that a later step does not run an earlier script
            deliver(job, [Delivery(Plan(db, "Nothing to repair.", []), outputs)], run_now=False)
            return
        steps = [guard(db.server), *in_units((fix.steps for fix in fixes), size)]
        undo = [guard(db.server), *in_units((fix.undo for fix in reversed(fixes)), size)]
        untouched = "A row that has changed since is left alone."
        purpose = f"Makes the target match the source on {work.source.name}. {untouched}"
        deliver(job, [Delivery(Plan(db, purpose, steps, undo, untouched), outputs)], run_now=given[RUNNOW])
        if not given[RUNNOW]:
            report.say(msg.RUN_THE_SCRIPT(script=outputs.name("SQL"), db=db.name, undo=outputs.name("BAK")))
            return
        report.result["ran"] = True
        work.each(repairs, lambda repair: _verify(job, work, repair))


def _find(work: Work, repair: Repair, table: DiffTable | None, found: list[tuple[Repair, Listed]]) -> Task[None]:
    listed = table.listed(repair.pair) if table else Listed({})
    if not table:
        yield from work.compare(
            repair.pair, lambda some: listed.keys.update((d.key, d.images) for d in some), resumable=False
        )
    found.append((repair, listed))


def _plan(job: Job, work: Work, repair: Repair, found: Listed, table: DiffTable | None) -> Repair:
    report, pair, listed = job.report, repair.pair, found.keys
    if table and found.doubt:
        report.say(msg.LIST_INCOMPLETE(pair=pair.name, table=table.table, reason=found.doubt))
    if listed and work.is_far_behind(pair):
        report.say(msg.FAR_BEHIND(pair=pair.name))
        report.result["left"] += len(listed)
        return repair
    repair.plan(listed)
    for reason, keys in repair.left.items():
        report.say(msg.NOT_REPAIRED(pair=pair.name, count=len(keys), reason=reason, keys=_keys(pair, keys)))
        report.result["left"] += len(keys)
    actions = Counter(step.action for fix in repair.fixes for step in fix.steps)
    report.result.update({action: report.result[action] + actions[action] for action in _ACTIONS})
    if repair.fixes:
        report.say(msg.PLANNED(pair=pair.name, table=pair.target.table, **{a: actions[a] for a in _ACTIONS}))
    elif not repair.left and not found.doubt:
        among = f" among the keys that {table.table} lists for it" if table else ""
        report.say(msg.NOTHING_TO_REPAIR(pair=pair.name, among=among))
    if repair.uncompared and actions["insert"]:
        report.say(msg.PARTIAL_ROWS(pair=pair.name, columns=some(repair.uncompared), table=pair.target.table))
    return repair


def _verify(job: Job, work: Work, repair: Repair) -> Task[None]:
    pair = repair.pair
    differences = yield from recheck(pair, {fix.key: {} for fix in repair.fixes}, work.patience(pair))
    yield None
    left = [found.key for found, _ in differences]
    job.report.result["left"] += len(left)
    if left:
        job.report.say(msg.STILL_DIFFERENT(pair=pair.name, count=len(left), keys=_keys(pair, left)))
    elif repair.fixes:
        job.report.say(msg.REPAIRED(pair=pair.name, count=len(repair.fixes)))


def _keys(pair: Pair, keys: Iterable[Values]) -> str:
    return some(f"({', '.join(pair.shown(key))})" for key in keys)


PROGRAM = Program(
    "ASNTREP",
    "write or run the SQL that makes a target table match its source",
    (*SHARED, RUNNOW, COMMIT_COUNT, SQLOUT),
    main,
    conflicts=conflicts,
)
