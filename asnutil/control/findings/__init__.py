"""What is wrong with a site, or not shown to be right. Programs choose among these; none has checks of its own.

definitions.py  the halves of subscriptions against each other, and against the two catalogs
constraints.py  keys, unique indexes, foreign keys and triggers
flow.py         engines, queues and states: whether changes move
losses.py       changes and values that were dropped
thresholds.py   figures of the monitor tables
sharing.py      Q Captures that use one queue
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from asnutil.control.maps import Subscription
from asnutil.control.patterns import TablePattern, covered
from asnutil.messages import Entry, Message

Ignored = Sequence[TablePattern]


class Finding(NamedTuple):
    id: str  # of its message
    rc: int
    subject: str  # a subscription, queue, engine or table; SUBNAME.COLUMN for a column
    cause: str
    remedy: str  # down to the command to type

    @property
    def message(self) -> Message:
        return Message(self.id, self.rc, f"{self.cause}\n{self.remedy}".rstrip())


def finding(entry: Entry, subject: object, /, **fields: object) -> Finding:
    """The first line of the entry's text is the cause, and the rest the remedy."""
    cause, _, remedy = entry.text.partition("\n")
    texts = (entry._replace(text=part)(**fields).text for part in (cause, remedy))
    return Finding(entry.id, entry.rc, str(subject), *texts)


def recoded(found: Finding, entry: Entry) -> Finding:
    """The same finding under another message, for a program to which it matters more or less."""
    return found._replace(id=entry.id, rc=entry.rc)


def wanted(subscriptions: Iterable[Subscription], ignored: Ignored) -> list[Subscription]:
    """Without those whose source or target is left out on purpose."""
    return [s for s in subscriptions if not covered(ignored, s.source) and not covered(ignored, s.target)]
