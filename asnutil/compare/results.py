"""What a comparison gives, as it goes and at its end."""

from enum import StrEnum
from typing import NamedTuple

from asnutil.compare.pairs import Pair
from asnutil.compare.ranges import Scope
from asnutil.compare.recheck import Difference
from asnutil.compare.requests import Declined, Request
from asnutil.db2.values import Values
from asnutil.messages import Message

KEPT = 1000  # differences in a result


class Agreement(StrEnum):
    EQUAL = "equal"
    DIFFERENT = "different"
    UNPROVEN = "not shown to be equal"
    NOT_COMPARED = "not compared"


class Compared:
    """The result for one subscription, or for two queries."""

    def __init__(self, request: Request | Declined, scope: Scope) -> None:
        self.name, self.subscription, self.scope = request.name, request.subscription, scope
        self.findings = request.findings if isinstance(request, Request) else ()
        self.pair: Pair | None = None
        self.errors: tuple[Message, ...] = ()  # why the comparison did not begin, or did not end
        self.source_rows = self.target_rows = 0  # when it began
        self.source_only = self.target_only = self.changed = 0  # rows
        self.first: list[Difference] = []
        self.truncated = False  # there are more differences than the limit
        self.cleared = 0  # keys that differed at first, but not when read again
        self.substituted = 0  # rows in which a substitution character may hide a difference
        self.far_behind = False  # the differences may be changes that no recheck could wait for

    @property
    def differences(self) -> int:
        return self.source_only + self.target_only + self.changed

    @property
    def saw_nothing(self) -> bool:
        """Whether the scope left out every row."""
        return self.scope != Scope() and not self.source_rows and not self.target_rows

    @property
    def agreement(self) -> Agreement:
        if self.errors:
            return Agreement.NOT_COMPARED
        if self.differences:
            return Agreement.DIFFERENT
        return Agreement.UNPROVEN if self.findings or self.substituted or self.saw_nothing else Agreement.EQUAL

    @property
    def equal(self) -> bool:
        return self.agreement == Agreement.EQUAL

    def add(self, difference: Difference) -> None:
        self.source_only += difference.source_only
        self.target_only += difference.target_only
        self.changed += difference.changed
        if len(self.first) < KEPT:
            self.first.append(difference)


class Began(NamedTuple):
    pair: Pair
    scope: Scope
    rows: int


class Found(NamedTuple):
    pair: Pair
    scope: Scope
    differences: list[Difference]


class Progress(NamedTuple):
    """Every earlier pair, and this one below `resume`, is compared, and their differences have been given."""

    pair: Pair
    done: int
    rows: int
    seconds: float
    resume: Values
    differences: int = 0


Event = Began | Found | Progress | Message | Compared  # a message is information, and a result is a pair's last
