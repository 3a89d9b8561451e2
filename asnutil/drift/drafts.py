"""What a release is built in: a draft for each engine, the signals to send, and the notes for the report."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from asnutil.control.engines import Engine, QApply
from asnutil.control.findings import Finding, finding
from asnutil.control.findings.remedies import for_subscription
from asnutil.control.maps import Subscription
from asnutil.control.model import Signal
from asnutil.control.outbox import Outbox
from asnutil.control.signals import Standing
from asnutil.db2.model import dotted
from asnutil.db2.plan import Allow, Risk, Step
from asnutil.definitions.draft import ApplyDraft, CaptureDraft, Draft
from asnutil.definitions.planned_catalog import PlannedCatalog
from asnutil.drift.survey import DriftSurvey
from asnutil.messages import drift as msg


class LeftToDba(Exception):
    """Why something is left to the DBA, and what to do."""

    def __init__(self, reason: str, remedy: str) -> None:
        super().__init__(reason)
        self.reason, self.remedy = reason, remedy


class SourceDraft:
    """Edits of Q Capture's definitions, and the signals that follow them."""

    def __init__(self, draft: CaptureDraft) -> None:
        self.draft = draft
        self.risks: list[Risk] = []
        self.repairs: list[Finding] = []  # that these steps will make necessary
        self.signals: list[Signal] = []
        self._standings: dict[str, Standing] = {}
        self._conditions: dict[str, Sequence[str]] = {}

    def send(self, standing: Standing, signal: Signal, conditions: Sequence[str] = ()) -> None:
        self._standings[standing.name], self._conditions[standing.name] = standing, conditions
        self.signals.append(signal)

    def needs_repair(self, subscription: Subscription, why: str, allow: str = "") -> None:
        repair = for_subscription("asntrep", subscription) + (f" ALLOW={allow}" if allow else "")
        target = dotted(subscription.target)
        self.repairs.append(finding(msg.NOT_WHOLE, subscription, target=target, why=why, repair=f"{repair} RUNNOW=Y"))

    def signal_steps(self, outbox: Outbox) -> list[Step]:
        return outbox.steps(self._standings, self.signals, self._conditions)


class ReleaseDraft:
    """`now` goes into the source's script. `later` waits for a target or for the release, and is only shown."""

    def __init__(self, survey: DriftSurvey, allowed: Collection[Allow]) -> None:
        self.survey, self.allowed = survey, allowed
        self.outbox = Outbox(survey.capture.control)
        self.declined: list[Finding] = []
        self.resumed: set[str] = set()  # the subscriptions whose halves it makes agree
        self._catalogs: dict[str, PlannedCatalog] = {}
        self.targets: dict[QApply, ApplyDraft] = {e: Draft(e.control, self._catalog(e)) for e in survey.applies}
        self.ahead: dict[QApply, list[Step]] = defaultdict(list)  # the DDL that may come before the release
        self.now, self.later = self.blank(), self.blank()

    def blank(self) -> SourceDraft:
        """On a catalog of its own, which holds the source tables as the survey saw them."""
        capture = self.survey.capture
        tables, seen = PlannedCatalog(capture.db), self.survey.catalog_of(capture)
        uncaptured = [pair.source for pair in self.survey.pairs if pair.source and not pair.source.data_capture]
        for table in filter(None, [*uncaptured, *map(seen.table, self.survey.unsubscribed)]):
            tables.restore(table)
        return SourceDraft(Draft(capture.control, tables))

    def _catalog(self, engine: Engine) -> PlannedCatalog:
        return self._catalogs.setdefault(engine.db.name, PlannedCatalog(engine.db))

    def source(self, *, target_is_ready: bool) -> SourceDraft:
        return self.now if target_is_ready and not self.survey.foreseen else self.later

    def decline(self, subject: object, what: str, why: LeftToDba) -> None:
        self.declined.append(finding(msg.NOT_PLANNED, subject, what=what, reason=why.reason, remedy=why.remedy))
