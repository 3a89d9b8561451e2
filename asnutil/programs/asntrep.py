from collections import Counter
from collections.abc import Iterable, Iterator

from asnutil.batch.deliver import Delivery, deliver, permit
from asnutil.batch.job import Job, Program
from asnutil.batch.keywords import RUNNOW, SQLOUT, Keyword, allow, number
from asnutil.batch.outputs import Outputs
from asnutil.batch.parameters import Parameters
from asnutil.compare.difftable import DiffTable, Listed
from asnutil.compare.pairs import Pair
from asnutil.compare.requests import Request
from asnutil.compare.results import Compared, Found
from asnutil.db2.plan import Allow, Plan, guard
from asnutil.db2.values import Values
from asnutil.messages import Message, some
from asnutil.messages import repair as msg
from asnutil.messages.batch import CONFLICT
from asnutil.messages.compare import FAR_BEHIND, NO_TABLE, SEVERAL
from asnutil.programs.shared import compare_keywords
from asnutil.programs.shared.compare_keywords import DIFF, DIFF_SCHEMA, KEYFROM, KEYTO, MAXDIFF, RANGECOL, SHARED
from asnutil.programs.shared.comparing import Work, output_name, working
from asnutil.repair import risks
from asnutil.repair.fixes import Repair, in_units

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
    with outputs.log.recording(), working(job, outputs.log, images=True) as work:
        servers = sorted({request.target.server for request in work.requests if isinstance(request, Request)})
        if len(servers) > 1:
            raise SEVERAL.error(what=f"targets on {some(servers)}", why="a script runs on one server")
        table = DiffTable(work.source, given[DIFF_SCHEMA], given[DIFF]) if DIFF in given else None
        if table and not table.exists:
            raise NO_TABLE.error(table=table.table, db=work.source.name)
        report.result.update(dict.fromkeys((*_ACTIONS, "left"), 0), ran=False)
        repairs = _repairs(job, work)
        found = [risk for repair in repairs.values() for risk in risks.of_replication(work.topology, repair.pair)]
        permit(job, found, run_now=given[RUNNOW])
        report.say(*risks.blind_spots(work.topology))
        listed = _recorded(job, work, repairs, table) if table else _found(work, repairs)
        work.say_findings()
        planned = []
        for name, keys in listed.items():  # only now, because the comparisons may have taken hours
            with report.attempt():
                planned.append(_plan(job, work, repairs[name], keys, table))
        for repair in planned:
            if deletes := sum(step.action == "delete" for fix in repair.fixes for step in fix.steps):
                permit(job, risks.Sizes(repair.pair).risks(deletes), run_now=given[RUNNOW])
        if planned:
            _deliver(job, work, planned, outputs)


def _repairs(job: Job, work: Work) -> dict[str, Repair]:
    """Before any row is read, so that a table that cannot be repaired is not compared either."""
    repairs = {}
    for request in work.requests:
        with job.report.attempt():
            repairs[request.name] = Repair(work.comparer.pair(request))
    return repairs


def _recorded(job: Job, work: Work, repairs: dict[str, Repair], table: DiffTable) -> dict[str, Listed]:
    listed = {}
    for name, repair in repairs.items():
        with job.report.attempt():
            listed[name] = table.listed(work.introduce(repair.pair))
    return listed


def _found(work: Work, repairs: dict[str, Repair]) -> dict[str, Listed]:
    listed = {name: Listed({}) for name in repairs}
    for event in work.compare([repair.pair.request for repair in repairs.values()], resumable=False):
        if isinstance(event, Found):
            listed[event.pair.name].keys.update((each.key, each.images) for each in event.differences)
        elif isinstance(event, Compared) and event.errors:
            del listed[event.name]
    return listed


def _deliver(job: Job, work: Work, repairs: list[Repair], outputs: Outputs) -> None:
    db, given = repairs[0].pair.target.db, job.parameters
    fixes = [fix for repair in repairs for fix in repair.fixes]
    if not fixes:  # so that a later step does not run an earlier script
        deliver(job, [Delivery(Plan(db, "Nothing to repair.", [], users_data=True), outputs)], run_now=False)
        return
    steps = [guard(db.server), *in_units((fix.steps for fix in fixes), given[COMMIT_COUNT])]
    undo = [guard(db.server), *in_units((fix.undo for fix in reversed(fixes)), given[COMMIT_COUNT])]
    untouched = "A row that has changed since is left alone."
    purpose = f"Makes the target match the source on {work.source.name}. {untouched}"
    plan = Plan(db, purpose, steps, undo, untouched, users_data=True)
    deliver(job, [Delivery(plan, outputs, lambda: _verify(job, work, repairs))], run_now=given[RUNNOW])
    if not given[RUNNOW]:
        job.report.say(msg.RUN_THE_SCRIPT(script=outputs.name("SQL"), db=db.name, undo=outputs.name("BAK")))


def _plan(job: Job, work: Work, repair: Repair, found: Listed, table: DiffTable | None) -> Repair:
    report, pair, listed = job.report, repair.pair, found.keys
    if table and found.doubt:
        report.say(msg.LIST_INCOMPLETE(pair=pair.name, table=table.table, reason=found.doubt))
    if listed and work.comparer.patience.is_far_behind(pair):
        report.say(FAR_BEHIND(pair=pair.name))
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
    if repair.defaulted and actions["insert"]:
        report.say(msg.PARTIAL_ROWS(pair=pair.name, columns=some(repair.defaulted), table=pair.target.table))
    return repair


def _verify(job: Job, work: Work, repairs: list[Repair]) -> None:
    job.report.result["ran"] = True
    repaired = {repair.pair: [fix.key for fix in repair.fixes] for repair in repairs if repair.fixes}
    for pair, left in work.comparer.still_different(repaired).items():
        job.report.result["left"] += len(left)
        if left:
            job.report.say(msg.STILL_DIFFERENT(pair=pair.name, count=len(left), keys=_keys(pair, left)))
        else:
            job.report.say(msg.REPAIRED(pair=pair.name, count=len(repaired[pair])))


def _keys(pair: Pair, keys: Iterable[Values]) -> str:
    return some(f"({', '.join(pair.shown(key))})" for key in keys)


PROGRAM = Program(
    "ASNTREP",
    "write or run the SQL that makes a target table match its source",
    (*SHARED, RUNNOW, allow(Allow.STOPPED, Allow.TWOWAY, Allow.DELETES), COMMIT_COUNT, SQLOUT),
    main,
    conflicts=conflicts,
)
