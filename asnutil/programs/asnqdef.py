from asnutil.asnclp.printing import gathering
from asnutil.asnclp.printing.script import PrintedScript, printed
from asnutil.asnclp.values import MAX_SCRIPT
from asnutil.batch.claims import claim_output
from asnutil.batch.job import Job, Program
from asnutil.batch.keywords import DB, FORMAT, SCHEMA, Keyword, folded, items, location, sql_name
from asnutil.control.maps import Subscription
from asnutil.db2.model import dotted
from asnutil.messages import asnqdef as msg
from asnutil.programs.shared.picking import PEERS, SUBNAME, topology

_MOST_GAPS_SHOWN = 50
_COLUMN_FIELDS = ("source", "target", "key", "mapping", "before_image")
_FILTERS = (
    *("search_condition", "change_condition", "suppress_deletes"),
    *("ignore_triggers", "ignore_cascades", "ignore_set_null"),
)


def _renamings(value: str) -> dict[str, str]:
    found = {}
    for item in items(value):
        names = [folded(name) for name in item.split(":")]
        if len(names) != 2 or not all(0 < len(name) <= 128 and name.isprintable() for name in names):
            raise ValueError("give old:new pairs, such as DB2T:DB2P")
        if names[0] in found:
            raise ValueError(f"{names[0]} is given twice")
        found[names[0]] = names[1]
    return found


OUTPUT = Keyword("OUTPUT", "file", location, "the ASNCLP script to write", required=True)
RENAME = Keyword("RENAME", "old:new,...", _renamings, "other names for servers, schemas, owners, queues and queue maps")
REVERSE = Keyword("REVERSE", "map", sql_name(), "write the way back, over this queue map from the target to the source")


def main(job: Job) -> None:
    given, report = job.parameters, job.report
    claim_output(job, OUTPUT)
    patterns, back = given.get(SUBNAME) or (), given.get(REVERSE)
    stored = topology(job)
    gathered = gathering.ways_back(stored, patterns, back) if back else gathering.definitions(stored, patterns)
    script = printed(gathered, given.get(RENAME) or {}, waiting=bool(back))
    job.files.write(given[OUTPUT], script.lines)
    report.outputs.append(job.files.shown(given[OUTPUT]))
    _summarize(job, script)
    if back:
        report.say(msg.WAY_BACK())
    if given[FORMAT] == "JSON":
        report.result["subscriptions"] = [
            _audited(s) for s in sorted([*gathered.singles, *_members(gathered)], key=str)
        ]
        report.result["gaps"] = [gap._asdict() for gap in script.gaps]


def _members(gathered: gathering.Gathered) -> list[Subscription]:
    return [member for group in gathered.groups for member in group]


def _summarize(job: Job, script: PrintedScript) -> None:
    report, name = job.report, job.files.shown(job.parameters[OUTPUT])
    for gap in script.gaps[:_MOST_GAPS_SHOWN]:
        report.say((msg.LEFT_OUT if gap.left_out else msg.NOT_SAID)(subject=gap.subject, reason=gap.reason))
    if len(script.gaps) > _MOST_GAPS_SHOWN:
        report.say(msg.MORE(count=len(script.gaps) - _MOST_GAPS_SHOWN))
    if sum(len(line) + 1 for line in script.lines) > MAX_SCRIPT:
        report.say(msg.TOO_LARGE(name=name, limit=MAX_SCRIPT >> 20))
    publications = sum(subscription.queue_map.publishes for subscription in script.subscriptions)
    others = len(script.subscriptions) - publications
    report.say(msg.PRINTED(name=name, maps=len(script.queue_maps), subscriptions=others, publications=publications))


def _audited(subscription: Subscription) -> dict[str, object]:
    """Which column goes where, under which filter. As it is stored, and also if the script leaves it out."""
    sent, received, queue_map = subscription.capture, subscription.apply, subscription.queue_map
    end, half = queue_map.send or queue_map.receive, sent or received
    assert half
    return {
        "name": subscription.name,
        "kind": "publication" if queue_map.publishes else half.subtype.name.lower(),
        "queue_map": end.map_name if end else None,
        "from": queue_map.source_name,
        "to": queue_map.target_name or queue_map.sendq,
        "source": dotted(subscription.source),
        "target": None if queue_map.publishes else dotted(subscription.target),
        "target_type": received.target_type.name.lower() if received else None,
        "filter": {name: getattr(sent, name) for name in _FILTERS} if sent else None,
        "columns": _columns(subscription),
    }


def _columns(subscription: Subscription) -> list[dict[str, object]]:
    if received := subscription.apply:
        found = [(c.source, c.target, c.is_key, c.mapping_type, c.before_image or None) for c in received.columns]
        return [dict(zip(_COLUMN_FIELDS, values, strict=True)) for values in found]
    assert subscription.capture
    sent = ({"source": column.name, "key": bool(column.key_position)} for column in subscription.capture.columns)
    return [dict.fromkeys(_COLUMN_FIELDS) | values for values in sent]


PROGRAM = Program(
    "ASNQDEF",
    "write queue maps, subscriptions and publications as an ASNCLP script",
    (DB, SCHEMA, OUTPUT, SUBNAME, RENAME, REVERSE, PEERS),
    main,
)
