"""The values that ASNCLP infers, held against a live schema's own rows. Each rule gives a verdict for each case."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial

from asnutil.control.engines import QApply, QCapture
from asnutil.control.letters import Action, MappingType, State, Subtype, TargetType
from asnutil.control.model import ApplyHalf, CaptureHalf, ColumnMapping
from asnutil.db2.catalog import Catalog
from asnutil.db2.tokens import tokens
from asnutil.programs.ivp.probe import Fails, NotTried, Probe
from asnutil.programs.ivp.rig import Rig

Rule = Callable[[Rig], Iterator[bool]]
_LOGMARKER = "IBMSNAP_LOGMARKER"
_REGISTER = "IBMSNAP_REGISTER"


def _judge(rule: Rule, cases: str, rig: Rig) -> str:
    verdicts = list(rule(rig))
    if not verdicts:
        raise NotTried(f"Found no {cases}.")
    tally = f"The {cases} that agree: {sum(verdicts)} of {len(verdicts)}."
    if not all(verdicts):
        raise Fails(tally)
    return tally


def _captures(rig: Rig) -> list[CaptureHalf]:
    return [half for engine in rig.live_engines if isinstance(engine, QCapture) for half in engine.halves.values()]


def _applies(rig: Rig) -> list[ApplyHalf]:
    return [half for engine in rig.live_engines if isinstance(engine, QApply) for half in engine.halves.values()]


def _both_halves(rig: Rig) -> Iterator[tuple[CaptureHalf, ApplyHalf]]:
    for subscription in rig.live_subscriptions:
        if subscription.capture and subscription.apply:
            yield subscription.capture, subscription.apply


def _audit_columns(half: ApplyHalf) -> list[ColumnMapping]:
    return [column for column in half.columns if column.target.startswith("IBMSNAP_")]


def _logmarker(rig: Rig) -> Iterator[bool]:
    """A third tier, whose source sends the column, copies it like any other."""
    for capture, apply in _both_halves(rig):
        if apply.target_type == TargetType.USER_TABLE and _LOGMARKER not in capture.column_names:
            for column in apply.columns:
                if column.target == _LOGMARKER:
                    yield column.mapping_type == MappingType.AUDIT and column.source == _LOGMARKER


def _ccd_audit_mapping(rig: Rig) -> Iterator[bool]:
    for half in _applies(rig):
        if half.target_type == TargetType.CCD:
            columns = _audit_columns(half)
            yield bool(columns) and all(column.mapping_type == MappingType.AUDIT for column in columns)


def _ccd_key(rig: Rig) -> Iterator[bool]:
    for half in _applies(rig):
        if half.target_type == TargetType.CCD:
            yield bool(half.key) and not any(column.is_key for column in _audit_columns(half))


def _column_numbers(rig: Rig) -> Iterator[bool]:
    halves = [half for half in _applies(rig) if half.target_type == TargetType.USER_TABLE]
    catalog = Catalog(rig.db)
    catalog.load(half.target for half in halves)
    for half in halves:
        table = catalog.table(half.target)
        if verdicts := _counted_from_zero(half, list(table.columns) if table else []):
            yield all(verdicts)


def _counted_from_zero(half: ApplyHalf, order: list[str]) -> list[bool]:
    numbered = [column for column in half.columns if column.position not in (None, -1)]  # -1 is a version column
    return [column.position == order.index(column.target) for column in numbered if column.target in order]


def _changed_columns(rig: Rig) -> Iterator[bool]:
    for capture, apply in _both_halves(rig):
        if apply.conflict_action == Action.FORCE or apply.options.get("CONFLICT_RULE") == "A":
            yield not capture.changed_cols_only


def _before_values(rig: Rig) -> Iterator[bool]:
    for capture, apply in _both_halves(rig):
        if capture.subtype == Subtype.BIDIRECTIONAL or apply.options.get("CONFLICT_RULE") in ("C", "A"):
            yield capture.before_values


def _pair_states(rig: Rig) -> Iterator[bool]:
    """At most one direction of a pair is N."""
    states = defaultdict(list)
    for half, _ in _both_halves(rig):
        if half.subtype in (Subtype.BIDIRECTIONAL, Subtype.PEER_TO_PEER):
            states[half.options.get("SUBGROUP"), frozenset([half.source, half.target])].append(half.state)
    for pair in states.values():
        if len(pair) == 2 and State.NEW in pair:
            yield State.INACTIVE in pair


def _colons(rig: Rig) -> Iterator[bool]:
    for half in _captures(rig):
        found = tokens(half.search_condition)
        if found and not any(token.text == "SELECT" for token in found):
            named = [n for n, token in enumerate(found) if token.kind != "STRING" and token.name in half.column_names]
            yield all(found[n - 1].text == ":" for n in named)


def _sqlstates(rig: Rig) -> Iterator[bool]:
    for half in _applies(rig):
        if len(half.ok_sqlstates) > len("23505"):
            yield bool(re.fullmatch(r"\w{5}(?:, ?\w{5})+", half.ok_sqlstates))


def _letters(rig: Rig) -> Iterator[bool]:
    for capture in _captures(rig):
        yield all(letter.name != "UNKNOWN" for letter in (capture.subtype, capture.load_phase))
    for apply in _applies(rig):
        letters = (apply.subtype, apply.error_action, apply.conflict_action, *(c.mapping_type for c in apply.columns))
        yield all(letter.name != "UNKNOWN" for letter in letters)


def _state_info(rig: Rig) -> Iterator[bool]:
    ends = [end for engine in rig.live_engines for end in engine.queues.values()]
    infos = [each.state_info for group in (ends, _captures(rig), _applies(rig)) for each in group]
    return (bool(re.fullmatch(r"ASN\w{4}[IWE]", info)) for info in infos if info)


def _registrations(rig: Rig) -> Iterator[bool]:
    """Those of SQL Replication, where its Capture shares the schema."""
    control = rig.live_engines[0].control
    if control.has(_REGISTER):
        for row in control.read(_REGISTER, "ARCH_LEVEL", "WHERE GLOBAL_RECORD = 'N' WITH UR"):
            yield row["ARCH_LEVEL"] == "0801"


def _probe(name: str, rule: Rule, cases: str, distrust: str) -> Probe:
    return Probe(f"inferred.{name}", partial(_judge, rule, cases), distrust, needs="live.rows")


PROBES = (
    _probe("letters", _letters, "halves of subscriptions", "ASNQSTAT, ASNTDIFF, ASNTREP"),
    _probe("state-info", _state_info, "values of STATE_INFO", "ASNQSTAT's 4 for something that is stopped"),
    _probe("logmarker", _logmarker, "targets WITH LOGMARKER", "ASNCLP's WITH LOGMARKER"),
    _probe("ccd-mapping", _ccd_audit_mapping, "CCD targets", "ASNCLP's TYPE CCD"),
    _probe("ccd-key", _ccd_key, "CCD targets", "ASNCLP's TYPE CCD"),
    _probe("column-numbers", _column_numbers, "targets with numbered columns", "ASNCLP"),
    _probe("changed-columns", _changed_columns, "subscriptions with action F or rule A", "ASNCLP's CONFLICT options"),
    _probe("before-values", _before_values, "subscriptions that check old values", "ASNCLP's CONFLICT options"),
    _probe("pair-states", _pair_states, "pairs yet to start", "ASNCLP's SUBTYPE B and P"),
    _probe("registrations", _registrations, "registrations", "ASNCLP's CREATE REGISTRATION"),
    _probe("colons", _colons, "search conditions", "ASNCLP's SEARCH CONDITION"),
    _probe("sqlstates", _sqlstates, "lists of SQLSTATEs", "ASNCLP's OKSQLSTATES"),
)
