"""The one rendering of findings."""

from collections import defaultdict
from collections.abc import Iterable

from asnutil.batch.report import Report
from asnutil.control.findings import Finding
from asnutil.messages import findings as msg
from asnutil.messages import some


def say_findings(report: Report, findings: Iterable[Finding]) -> None:
    """Each goes into result.findings. The report gives a few of each kind, the worst first, and names the rest."""
    distinct = list(dict.fromkeys(findings))
    report.result.setdefault("findings", []).extend(each._asdict() for each in distinct)
    kinds: dict[str, list[Finding]] = defaultdict(list)
    for each in sorted(distinct, key=lambda each: -each.rc):
        kinds[each.id].append(each)
        if len(kinds[each.id]) <= _in_full(each):
            report.say(each.message)
    for message_id, alike in kinds.items():
        if rest := alike[_in_full(alike[0]) :]:
            report.say(msg.MORE(count=len(rest), id=message_id, subjects=some(each.subject for each in rest)))


def _in_full(each: Finding) -> int:
    return 5 if each.rc else 3
