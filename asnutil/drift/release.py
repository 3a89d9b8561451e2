"""The plans that make subscriptions agree with their tables again: the targets' first, and then the source's."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from asnutil.control.engines import QApply
from asnutil.control.findings import Finding
from asnutil.control.findings.catalogs import SubscribedTables
from asnutil.control.letters import State
from asnutil.control.model import Signal
from asnutil.control.topology import Topology
from asnutil.db2.model import Key
from asnutil.db2.plan import Allow, Plan, Step
from asnutil.definitions import plans
from asnutil.drift.drafts import ReleaseDraft, SourceDraft
from asnutil.drift.mending import Mending
from asnutil.drift.new_tables import subscribe_all
from asnutil.drift.survey import DriftSurvey
from asnutil.drift.target_ddl import TargetChanges
from asnutil.messages import findings as findings_msg
from asnutil.messages import status

_FOR_A_TARGET = "Makes targets ready for their sources. Afterwards, or after an error, run ASNQDRFT again."
_FOR_THE_SOURCE = "For subscriptions whose targets were seen to be ready. After an error, run ASNQDRFT again."
_HALF_DONE = (findings_msg.HALF_MISSING.id, status.SUBSCRIPTIONS_INACTIVE.id)


class Release(NamedTuple):
    findings: list[Finding]  # the survey's, and what is not planned
    targets: dict[QApply, Plan]
    source: Plan
    signals: list[Signal]  # those of the source's plan
    repairs: list[Finding]  # that must follow these plans
    later: list[Step]  # in no script yet


def plan(survey: DriftSurvey, allowed: Collection[Allow] = ()) -> Release:
    work = ReleaseDraft(survey, allowed)
    _mend_all(work)
    subscribe_all(work)
    targets = {engine: draft.plan(_FOR_A_TARGET) for engine, draft in work.targets.items()}
    later: list[Step] = []
    if survey.foreseen:
        ahead = {step for steps in work.ahead.values() for step in steps}
        later = [step for each in targets.values() for step in _shown(each.steps) if step not in ahead]
        targets = {engine: _ahead(engine, work.ahead[engine]) for engine in targets}
    later += _shown(_source_plan(work, work.later).steps)
    found = [each for each in survey.findings if not _is_between_scripts(work, each)]
    source = _source_plan(work, work.now)
    return Release([*found, *work.declined], targets, source, work.now.signals, work.now.repairs, later)


def _is_between_scripts(work: ReleaseDraft, finding: Finding) -> bool:
    """Whether it only says that the source's script has yet to run. Its remedy would then mislead."""
    if finding.id == findings_msg.NOT_SENT.id:
        return finding.subject.rpartition(".")[0] in work.resumed
    lacks_its_half = finding.subject in work.resumed and finding.subject not in work.survey.capture.halves
    return lacks_its_half and finding.id in _HALF_DONE


def _shown(steps: Iterable[Step]) -> list[Step]:
    return [step._replace(edits=()) for step in steps if step.action]


def _ahead(engine: QApply, ddl: Sequence[Step]) -> Plan:
    steps = plans.Steps(engine.db, [], ddl, stored=[engine.control])
    return plans.plan(steps, "Widens targets. Run it before the release.")


def _source_plan(work: ReleaseDraft, source: SourceDraft) -> Plan:
    repairs = [f"{each.cause} {each.remedy}" for each in source.repairs]
    return source.draft.plan(" ".join([_FOR_THE_SOURCE, *repairs]), source.signal_steps(work.outbox), source.risks)


def _mend_all(work: ReleaseDraft) -> None:
    survey = work.survey
    failed = {each.subject for each in survey.states if each.id == findings_msg.STOPPED_BY_ERROR.id}
    unusable = {each.subject for each in survey.reorgs}
    tables: dict[tuple[str, Key], tuple[QApply, TargetChanges]] = {}  # with the engine whose script changes it
    mendings = []
    for pair in filter(_can_be_mended, survey.pairs):
        subscription, engine = pair.subscription, pair.subscription.queue_map.apply
        assert engine and pair.target
        place = (engine.db.name, subscription.target)
        _, changes = tables.setdefault(place, (engine, TargetChanges(engine.db, pair.target)))
        changes.awaits_reorg |= subscription.name in unusable
        mendings.append(Mending(work, pair, changes, failed=subscription.name in failed))
        mendings[-1].at_target()
    for engine, changes in tables.values():
        widening = changes.widening()
        work.ahead[engine] += widening
        work.targets[engine].journal.ddl += [*widening, *changes.the_rest()]
    for mending in mendings:
        mending.edit_target_half()
        mending.at_source()


def _can_be_mended(pair: SubscribedTables) -> bool:
    return bool(pair.subscription.capture and pair.source and pair.target and pair.target.kind == "T")


def unfinished(topology: Topology, signals: Iterable[Signal]) -> list[str]:
    """The subscriptions for which the engines have yet to carry out these signals."""
    capture = topology.capture()
    waiting = []
    for signal in signals:
        half = capture.halves.get(signal.subname)
        received = topology.subscription(capture, half).apply if half else None
        if signal.subname in capture.open_signals:
            waiting.append(signal.subname)
        elif half and received and not half.state.stopped and received.state != State.AWAITING_LOAD:
            arrived = {each.source for each in received.columns} >= set(signal.columns)
            waiting += [] if arrived and half.state == received.state == State.ACTIVE else [signal.subname]
    return waiting
