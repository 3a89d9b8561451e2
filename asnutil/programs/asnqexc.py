from collections.abc import Iterator

from asnutil.batch.deliver import show_and_deliver
from asnutil.batch.job import Job, Program
from asnutil.batch.keywords import DB, RUNNOW, SCHEMA, SQLOUT, Keyword, choice, flag, last_moment, moment
from asnutil.batch.outputs import Outputs
from asnutil.batch.parameters import Parameters
from asnutil.compare.comparer import Policy, compare
from asnutil.compare.results import Compared
from asnutil.control.engines import QApply
from asnutil.control.findings import remedies
from asnutil.control.patterns import pick
from asnutil.control.sides import QAPP
from asnutil.control.topology import Topology
from asnutil.db2.times import shown
from asnutil.messages import AsnError, Message, nearest, some
from asnutil.messages import exceptions as msg
from asnutil.messages.batch import CONFLICT
from asnutil.operate import exceptions
from asnutil.operate.exceptions import Group, Period
from asnutil.programs.shared.findings import say_findings
from asnutil.programs.shared.picking import IGNORE, PEERS, SUBNAME, topology

ACTION = choice("ACTION", "LIST|CLEAR", "show them, or remove those of equal tables", default="LIST", bare=True)
FROM = Keyword("FROM", "time", moment, "the first exception, in this server's local time; without it, the oldest")
TO = Keyword("TO", "time", last_moment, "the last exception; without it, the newest")
COMPARE = flag("COMPARE", "LIST: compare the tables that have exceptions", default="Y")
TEXT = flag("TEXT", "LIST: show the last statement of each group, which holds business data")
_HEADING = ("TABLE", "REASON", "SQLCODE", "SOURCE JOB", "COUNT", "APPLIED", "LAST", "NOW")

Results = dict[tuple[str, str], Compared]


def conflicts(given: Parameters) -> Iterator[Message]:
    if given[ACTION] == "CLEAR" and not given[COMPARE]:
        yield CONFLICT(problem="CLEAR removes only what a comparison has settled, so it takes no COMPARE=N")
    if given[ACTION] == "CLEAR" and given[TEXT]:
        yield CONFLICT(problem="TEXT=Y is for LIST, because CLEAR keeps a log")
    if FROM in given and TO in given and given[FROM] > given[TO]:
        yield CONFLICT(problem="FROM= is later than TO=")


def main(job: Job) -> None:
    given, report = job.parameters, job.report
    period = Period(given.get(FROM), given.get(TO))
    if given[ACTION] == "LIST":
        engine, settled = _list(job, period)
        if settled:
            names = some(dict.fromkeys(group.subname for group in settled))
            report.say(msg.NOW_EQUAL(names=names, command=f"{remedies.at('asnqexc CLEAR', engine)} RUNNOW=Y"))
        return
    outputs = Outputs(job, given[DB], given[SCHEMA], report.program, QAPP.name)
    with outputs.log.recording():
        plan = exceptions.clearing(*_list(job, period), period)
        show_and_deliver(job, plan, outputs)


def _list(job: Job, period: Period) -> tuple[QApply, list[Group]]:
    """Returns the groups whose tables are equal."""
    given, report = job.parameters, job.report
    network = topology(job)
    engine = network.apply()
    found = _picked(job, engine, exceptions.groups(engine, period))
    if given[ACTION] == "CLEAR":
        exceptions.check_size(found)
    results = _compared(job, network, engine, found) if given[COMPARE] else {}
    report.result["groups"] = [_fields(engine, group, results) for group in found]
    if found:
        _show(job, engine, found, results)
    else:
        report.say(msg.NONE(engine=engine, among=" among those asked for" if any(period) or SUBNAME in given else ""))
    if engine.parameters.get("REPORT_EXCEPTIONS") == "N":
        report.say(msg.NOT_REPORTED(engine=engine))
    return engine, [group for group in found if group.subscription in results and results[group.subscription].equal]


def _picked(job: Job, engine: QApply, found: list[Group]) -> list[Group]:
    if SUBNAME not in job.parameters:
        return found
    known = {group.subname for group in found} | {half.name for half in engine.halves.values()}
    names, unmatched = pick(job.parameters[SUBNAME], known)
    if unmatched:
        raise AsnError(*(msg.NO_SUCH(engine=engine, subname=name, hint=nearest(name, known)) for name in unmatched))
    chosen = set(names)
    return [group for group in found if group.subname in chosen]


def _compared(job: Job, network: Topology, engine: QApply, found: list[Group]) -> Results:
    keys = [key for key in dict.fromkeys(group.subscription for group in found) if key in engine.halves]
    subscriptions = [network.subscription(engine, engine.halves[key]) for key in keys]
    ignored, overlap = job.parameters.get(IGNORE) or (), not job.site.sandbox
    results = compare(network, subscriptions, job.connect, job.site.clock, Policy(limit=1), ignored, overlap=overlap)
    return dict(zip(keys, results, strict=True))


def _fields(engine: QApply, group: Group, results: Results) -> dict[str, object]:
    half, result = engine.halves.get(group.subscription), results.get(group.subscription)
    table = remedies.dotted(half.target) if half else None
    return {**group._asdict(), "table": table, "meaning": group.meaning, "now": result and str(result.agreement)}


def _show(job: Job, engine: QApply, found: list[Group], results: Results) -> None:
    report, shown_as = job.report, job.report.result["groups"]
    subscriptions = dict.fromkeys(group.subscription for group in found)
    report.say(msg.FOUND(engine=engine, count=sum(group.rows for group in found), tables=len(subscriptions)))
    rows = [
        (more["table"] or g.subname, g.reason, g.sqlcode, g.job or None, g.rows, g.applied, shown(g.last), more["now"])
        for g, more in zip(found, shown_as, strict=True)
    ]
    report.table(rows, _HEADING)
    meanings = {f"{group.reason} {group.sqlcode or ''}".rstrip(): group.meaning for group in found}
    report.say(*(msg.MEANING(kind=kind, meaning=meaning) for kind, meaning in meanings.items()))
    for group, fields in zip(found, shown_as, strict=True) if job.parameters[TEXT] else ():
        fields["text"] = exceptions.last_text(engine, group)
        report.say(msg.TEXT(reason=group.reason, subname=group.subname, text=" ".join(fields["text"].split())))
    for key, result in results.items():
        if not result.equal:
            _not_equal(job, engine, key, result)
    if unknown := [name for name, recvq in subscriptions if (name, recvq) not in results]:
        reason = "the subscriptions are gone" if job.parameters[COMPARE] else "COMPARE=N was given"
        report.say(msg.NOT_LOOKED(reason=reason, names=some(unknown)))


def _not_equal(job: Job, engine: QApply, key: tuple[str, str], result: Compared) -> None:
    assert result.subscription
    job.report.say(*result.errors)
    say_findings(job.report, result.findings)
    table, repair = (
        remedies.dotted(engine.halves[key].target),
        remedies.for_subscription("asntrep", result.subscription),
    )
    job.report.say(msg.NOT_EQUAL(table=table, subname=result.name, agreement=result.agreement, command=repair))


PROGRAM = Program(
    "ASNQEXC",
    "list Q Apply's exceptions, and clear those of tables that are equal",
    (ACTION, DB, SCHEMA, SUBNAME, FROM, TO, COMPARE, TEXT, IGNORE, PEERS, RUNNOW, SQLOUT),
    main,
    conflicts=conflicts,
)
