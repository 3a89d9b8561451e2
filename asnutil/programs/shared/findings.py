"""The one rendering of findings."""

from collections import defaultdict
from collections.abc import Iterable

from asnutil.batch.report import Report
from asnutil.control.findings import Finding
from asnutil.messages import findings as msg
from asnutil.messages import some

IN_FULL = 5  # of one kind


def say_findings(report: Report, findings: Iterable[Finding]) -> None:
    """Each goes into result.findings. Of many of one kind, the report gives the first few and names the rest."""
    distinct = list(dict.fromkeys(findings))
    report.result.setdefault("findings", []).extend(each._asdict() for each in distinct)
    kinds: dict[str, list[Finding]] = defaultdict(list)
    for each in distinct:
        kinds[each.id].append(each)
    for message_id, alike in kinds.items():
        shown = IN_FULL if alike[0].rc else 1
        if len(alike) <= shown + 1:
            shown += 1  # naming one takes as many lines as giving it
        report.say(*(each.message for each in alike[:shown]))
        if rest := alike[shown:]:
            report.say(msg.MORE(count=len(rest), id=message_id, subjects=some(each.subject for each in rest)))
