"""The clauses of one subscription or publication, and what they leave unsaid."""

from collections.abc import Iterator
from typing import NamedTuple

from asnutil.asnclp.printing import columns, options
from asnutil.asnclp.printing.gathering import why_not_whole
from asnutil.asnclp.printing.options import Defaults, Retelling
from asnutil.asnclp.printing.words import Renaming, quoted
from asnutil.asnclp.values import KINDS
from asnutil.control import rows
from asnutil.control.letters import Action, LoadPhase, Subtype, TargetType
from asnutil.control.maps import Subscription
from asnutil.control.model import ApplyHalf, CaptureHalf
from asnutil.definitions import halves, peers

# Without one of these, other rows would be sent, or they would go to another place.
_ESSENTIAL = {"SEARCH_CONDITION", "CHANGE_CONDITION", "SUPPRESS_DELETES", "HAS_PARTS", "FEDERATED_TGT_SRVR"}
_ESSENTIAL |= {"TARGET_TYPE", "SUBTYPE"}
_OF_BOTH_HALVES = ("DESCRIPTION", "SEARCH_CONDITION", "HAS_LOADPHASE")
# The commands give these by naming the servers, the tables and the nodes.
_PLACES = ("SOURCE_SERVER", "TARGET_SERVER", "APPLY_SCHEMA", "SUBGROUP", "SOURCE_NODE", "TARGET_NODE")


class Told(NamedTuple):
    description: list[str]
    source: list[str]
    target: list[str]
    unsaid: list[str]
    obstacle: str = ""  # why it cannot be printed at all


def told(subscription: Subscription, defaults: Defaults, rename: Renaming) -> Told:
    if obstacle := why_not_whole(subscription) or next(_obstacles(subscription), ""):
        return Told([], [], [], [], obstacle)
    half, capture = subscription.capture, subscription.queue_map.capture
    assert half and capture
    usual = _usual_source(subscription, half)
    sent = Retelling(rows.CAPTURE_HALVES, half, usual, defaults.of(capture.control, rows.CAPTURE_HALVES))
    if subscription.apply:
        found, retellings = _of_subscription(subscription, sent, defaults, rename)
    else:
        found = Told(sent.clauses(options.DESCRIPTION, rename), sent.clauses(options.PUBLICATION, rename), [], [])
        retellings = [sent]
    for retelling in retellings:
        retelling.made |= {column: retelling.stored[column] for column in _PLACES if column in retelling.stored}
        for column, words in retelling.unsaid():
            if column in _ESSENTIAL and retelling.stored[column]:
                return Told([], [], [], [], words)
            found.unsaid.append(words)
    found.unsaid.extend(columns.unsaid(half, subscription.apply, sent.made["BEFORE_VALUES"] == "Y"))
    for condition in (half.search_condition, half.change_condition):
        found.unsaid.extend(f"its condition names {old}, which is not renamed" for old in rename.left_in(condition))
    return found


def _usual_source(subscription: Subscription, half: CaptureHalf) -> CaptureHalf:
    usual = CaptureHalf(half.name, half.sendq, *half.source, options=halves.CAPTURE_OPTIONS)
    if not subscription.apply:
        return usual._replace(load_phase=LoadPhase.NONE)
    owner, name = subscription.target
    kind = subscription.apply.target_type
    return usual._replace(target_owner=owner, target_name=name, target_type=kind, subtype=half.subtype)


def _usual_target(source: CaptureHalf, half: ApplyHalf) -> ApplyHalf:
    usual = ApplyHalf(half.name, half.recvq, *source.source, *half.target, options=halves.APPLY_OPTIONS)
    usual = usual._replace(subtype=source.subtype, ccd_condensed=half.ccd_condensed, ccd_complete=half.ccd_complete)
    if half.target_type == TargetType.CCD:
        return usual._replace(target_type=TargetType.CCD, conflict_action=Action.FORCE)
    return rows.APPLY_HALVES.with_values(usual, dict(peers.VALUES)) if source.subtype == Subtype.PEER_TO_PEER else usual


def _of_subscription(
    subscription: Subscription, sent: Retelling, defaults: Defaults, rename: Renaming
) -> tuple[Told, list[Retelling]]:
    source, half, apply = subscription.capture, subscription.apply, subscription.queue_map.apply
    assert source and half and apply
    usual = _usual_target(source, half)
    if half.target_type == TargetType.CCD and not half.ccd_complete:
        sent.made["HAS_LOADPHASE"] = LoadPhase.NONE.value
    received = Retelling(rows.APPLY_HALVES, half, usual, defaults.of(apply.control, rows.APPLY_HALVES))
    is_one_way = source.subtype == Subtype.UNIDIRECTIONAL
    description = sent.clauses(options.DESCRIPTION, rename) if is_one_way else []
    of_source = sent.clauses(options.SOURCE if is_one_way else options.TWO_WAY_SOURCE, rename)
    of_source += received.clauses(options.SPILL, rename)
    of_source += received.clauses(options.CCD if half.target_type == TargetType.CCD else (), rename)
    conflicts = () if source.subtype == Subtype.PEER_TO_PEER else options.CONFLICTS
    of_target = received.clauses((*conflicts, *options.TARGET), rename)
    received.made |= {column: sent.made[column] for column in _OF_BOTH_HALVES}
    sent.made |= halves.sent_values(rows.APPLY_HALVES.with_values(usual, received.made))
    return Told(description, of_source, of_target, []), [sent, received]


def _obstacles(subscription: Subscription) -> Iterator[str]:
    sent, received = subscription.capture, subscription.apply
    assert sent
    try:
        KINDS["SUB_NAME"](quoted(sent.name))
    except ValueError:
        yield "ASNCLP does not take its name"
    if not sent.key:
        yield "it has no key columns"
    if sent.subtype not in (Subtype.UNIDIRECTIONAL, Subtype.BIDIRECTIONAL, Subtype.PEER_TO_PEER):
        yield f"it has SUBTYPE {sent.subtype}"
    if received:
        yield from columns.obstacles(sent, received)
