from collections.abc import Iterator

from asnutil.batch.deliver import show_and_deliver
from asnutil.batch.job import Job, Program
from asnutil.batch.keywords import DB, RUNNOW, SCHEMA, SQLOUT, Keyword, choice, flag, last_moment, moment
from asnutil.batch.outputs import Outputs
from asnutil.batch.parameters import Parameters
from asnutil.batch.report import Report
from asnutil.control.findings import remedies
from asnutil.control.sides import QAPP
from asnutil.db2.times import shown
from asnutil.messages import Message, some
from asnutil.messages import exceptions as msg
from asnutil.messages.batch import CONFLICT
from asnutil.operate import exceptions
from asnutil.operate.exceptions import Group, Period, Review
from asnutil.programs.shared.findings import say_findings
from asnutil.programs.shared.picking import IGNORE, PEERS, SUBNAME, topology

ACTION = choice("ACTION", "LIST|CLEAR", "show them, or remove those of equal tables", default="LIST", bare=True)
FROM = Keyword("FROM", "time", moment, "the first exception, in this server's local time; without it, the oldest")
TO = Keyword("TO", "time", last_moment, "the last exception; without it, the newest")
COMPARE = flag("COMPARE", "LIST: compare the tables that have exceptions", default="Y")
TEXT = flag("TEXT", "LIST: show the last statement of each group, which holds business data")
_HEADING = ("TABLE", "REASON", "SQLCODE", "SOURCE JOB", "COUNT", "APPLIED", "LAST", "NOW")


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
        review = _reviewed(job, period)
        if review.settled:
            names = some(dict.fromkeys(group.subname for group in review.settled))
            report.say(msg.NOW_EQUAL(names=names, command=f"{remedies.at('asnqexc CLEAR', review.engine)} RUNNOW=Y"))
        return
    outputs = Outputs(job, given[DB], given[SCHEMA], report.program, QAPP.name)
    with outputs.log.recording():
        review = _reviewed(job, period)
        show_and_deliver(job, exceptions.clearing(review.engine, review.settled, period), outputs)


def _reviewed(job: Job, period: Period) -> Review:
    given, report = job.parameters, job.report
    network = topology(job)
    engine = network.apply()
    found = exceptions.named(engine, exceptions.groups(engine, period), given.get(SUBNAME) or ())
    if given[ACTION] == "CLEAR":
        exceptions.check_size(found)
    review = Review(engine, found, {})
    if given[COMPARE]:
        ignored, overlap = given.get(IGNORE) or (), not job.site.sandbox
        review = exceptions.with_comparison(review, network, job.connect, job.site.clock, ignored, overlap=overlap)
    texts = {group: exceptions.last_text(engine, group) for group in found} if given[TEXT] else {}

    report.result["groups"] = [_fields(review, group, texts) for group in found]
    if found:
        _show_groups(report, review, texts)
        _show_comparison(job, review)
    else:
        report.say(msg.NONE(engine=engine, among=" among those asked for" if any(period) or SUBNAME in given else ""))
    if engine.parameters.get("REPORT_EXCEPTIONS") == "N":
        report.say(msg.NOT_REPORTED(engine=engine))
    return review


def _fields(review: Review, group: Group, texts: dict[Group, str]) -> dict[str, object]:
    agreement = review.agreement(group)
    return {
        **group._asdict(),
        "table": review.table(group.subscription),
        "meaning": group.meaning,
        "now": agreement.value if agreement else None,
        **({"text": texts[group]} if texts else {}),
    }


def _show_groups(report: Report, review: Review, texts: dict[Group, str]) -> None:
    count = sum(group.rows for group in review.groups)
    report.say(msg.FOUND(engine=review.engine, count=count, tables=len(review.subscriptions)))
    report.table((_row(review, group) for group in review.groups), _HEADING)
    meanings = {f"{group.reason} {group.sqlcode or ''}".rstrip(): group.meaning for group in review.groups}
    report.say(*(msg.MEANING(kind=kind, meaning=meaning) for kind, meaning in meanings.items()))
    for group, text in texts.items():
        report.say(msg.TEXT(reason=group.reason, subname=group.subname, text=" ".join(text.split())))


def _row(review: Review, group: Group) -> tuple[object, ...]:
    table, now = review.table(group.subscription) or group.subname, review.agreement(group)
    return table, group.reason, group.sqlcode, group.job or None, group.rows, group.applied, shown(group.last), now


def _show_comparison(job: Job, review: Review) -> None:
    report = job.report
    for key, result in review.compared.items():
        if not result.equal:
            assert result.subscription
            report.say(*result.errors)
            say_findings(report, result.findings)
            table, repair = review.table(key), remedies.repair(result.subscription)
            report.say(msg.NOT_EQUAL(table=table, subname=result.name, agreement=result.agreement, command=repair))
    if review.not_compared:
        reason = "the subscriptions are gone" if job.parameters[COMPARE] else "COMPARE=N was given"
        report.say(msg.NOT_LOOKED(reason=reason, names=some(review.not_compared)))


PROGRAM = Program(
    "ASNQEXC",
    "list Q Apply's exceptions, and clear those of tables that are equal",
    (ACTION, DB, SCHEMA, SUBNAME, FROM, TO, COMPARE, TEXT, IGNORE, PEERS, RUNNOW, SQLOUT),
    main,
    conflicts=conflicts,
)
