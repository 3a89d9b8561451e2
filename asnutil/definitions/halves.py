"""The records of a new subscription or publication. `values` go by IBM's names, to each half that has the column."""

from collections.abc import Iterable, Sequence
from sys import intern
from types import MappingProxyType

from asnutil.control.letters import Action, LoadPhase, MappingType, Subtype, TargetType
from asnutil.control.model import VERSION_COLUMNS, ApplyHalf, CaptureHalf, ColumnMapping, SourceColumn
from asnutil.db2.database import Record
from asnutil.db2.model import Table
from asnutil.definitions.draft import CaptureDraft
from asnutil.definitions.routes import Route
from asnutil.definitions.shapes import Shape

SPILL_MODEL = "IBMQREP.SPILL.MODELQ"
_BOTH = {"SOURCE_NODE": 0, "TARGET_NODE": 0, "SUBGROUP": None, "DESCRIPTION": None}
CAPTURE_OPTIONS = MappingProxyType({**_BOTH, "CAPTURE_LOAD": "W", "ALL_CHANGED_ROWS": "N", "TOPIC": None})
APPLY_OPTIONS = MappingProxyType(
    {**_BOTH, "SEARCH_CONDITION": None, "CONFLICT_RULE": "K", "LOAD_TYPE": 0, "MODELQ": SPILL_MODEL, "SOURCE_TYPE": "D"}
)


def subscription(route: Route, name: str, shape: Shape, target: Table, values: Record) -> tuple[CaptureHalf, ApplyHalf]:
    received = _apply_half(route, name, shape, target, values)
    sent = CaptureHalf(
        name,
        route.sendq,
        shape.source.schema,
        shape.source.name,
        target_server=route.apply.db.server,
        target_alias=route.apply.db.name,
        target_owner=target.schema,
        target_name=target.name,
        target_type=TargetType.USER_TABLE,
        apply_schema=route.apply.control.schema,
        options=CAPTURE_OPTIONS,
    )
    sent = route.capture.halves.with_values(sent, values | sent_values(received))
    return with_source_columns(sent, shape.columns, shape.key), received


def publication(capture: CaptureDraft, name: str, sendq: str, shape: Shape, values: Record) -> CaptureHalf:
    source = shape.source
    half = CaptureHalf(name, sendq, source.schema, source.name, load_phase=LoadPhase.NONE, options=CAPTURE_OPTIONS)
    return with_source_columns(capture.halves.with_values(half, values), shape.columns, shape.key)


def _apply_half(route: Route, name: str, shape: Shape, target: Table, values: Record) -> ApplyHalf:
    half = ApplyHalf(
        name,
        route.recvq,
        shape.source.schema,
        shape.source.name,
        target.schema,
        target.name,
        source_server=route.capture.db.server,
        source_alias=route.capture.db.name,
        load_phase=LoadPhase.AUTOMATIC,
        options=APPLY_OPTIONS,
        columns=_mappings(shape, target, is_peer=values.get("SUBTYPE") == Subtype.PEER_TO_PEER),
    )
    halves = route.apply.halves
    unused = {column: halves.default(column) for column in ("CCD_CONDENSED", "CCD_COMPLETE")}
    return halves.with_values(half, {**unused, **values, "STATE": "I"})  # Q Capture's first message starts it


def sent_values(half: ApplyHalf) -> Record:
    """What Q Capture must send for Q Apply to find and settle conflicts in this way."""
    rule = half.options["CONFLICT_RULE"]
    is_ccd = half.target_type == TargetType.CCD
    # IBM's own repair of bidirectional subscriptions sets BEFORE_VALUES under every rule.
    needs_old_values = is_ccd or rule in ("C", "A") or half.subtype == Subtype.BIDIRECTIONAL
    needs_whole_rows = is_ccd or rule == "A" or half.conflict_action == Action.FORCE
    return {"BEFORE_VALUES": "Y" if needs_old_values else "N", "CHANGED_COLS_ONLY": "N" if needs_whole_rows else "Y"}


def with_before_values(half: CaptureHalf) -> CaptureHalf:
    """With each column's flags as the half's BEFORE_VALUES asks."""
    columns = [c._replace(flags=flags(bool(c.key_position) or half.before_values, c.flags[1:])) for c in half.columns]
    return half._replace(columns=tuple(columns))


def flags(sends_before_value: bool, others: str = "N" * 9) -> str:
    return intern(("Y" if sends_before_value else "N") + others)


def with_source_columns(half: CaptureHalf, names: Iterable[str], key: Sequence[str]) -> CaptureHalf:
    positions = {name: position for position, name in enumerate(key, 1)}
    of_a_key, of_others = flags(True), flags(half.before_values)
    columns = [
        SourceColumn(name, positions[name], of_a_key) if name in positions else SourceColumn(name, 0, of_others)
        for name in names
    ]
    return half._replace(columns=tuple(columns))


def _mappings(shape: Shape, target: Table, *, is_peer: bool) -> tuple[ColumnMapping, ...]:
    positions = {name: position for position, name in enumerate(target.columns)}
    positions |= dict.fromkeys(VERSION_COLUMNS if is_peer else (), -1)  # as IBM's tools write it
    plain, images = MappingType.COLUMN, shape.before_images
    found = [
        ColumnMapping(to, name, name in shape.key, plain, positions[to], images.get(name, ""))
        for name, to in shape.columns.items()
    ]
    found += [ColumnMapping(c.name, c.name, False, MappingType.AUDIT, positions[c.name]) for c in shape.audit]
    return tuple(found)
