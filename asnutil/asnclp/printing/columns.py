"""The clauses for a subscription's columns and the kind of its target, and what they cannot say."""

from collections.abc import Iterator

from asnutil.asnclp.printing.options import unsaid_options
from asnutil.asnclp.printing.words import listed, quoted
from asnutil.control import rows
from asnutil.control.letters import MappingType, TargetType
from asnutil.control.model import ApplyHalf, CaptureHalf, ColumnMapping
from asnutil.definitions import halves
from asnutil.definitions.shapes import CCD_COLUMNS, LOGMARKER, UOW_COLUMNS

_ALWAYS_IN_A_CCD = {column.name for column in CCD_COLUMNS}
_AUDIT_NAMES = {TargetType.USER_TABLE: {LOGMARKER.name}, TargetType.CCD: {*_ALWAYS_IN_A_CCD, *UOW_COLUMNS}}
_SWITCH = {True: "ON", False: "OFF"}


def _plain(half: ApplyHalf) -> list[ColumnMapping]:
    return [column for column in half.columns if column.mapping_type == MappingType.COLUMN]


def _audited(half: ApplyHalf) -> list[str]:
    known = _AUDIT_NAMES.get(half.target_type, ())
    from_the_log = (column for column in half.columns if column.mapping_type == MappingType.AUDIT)
    return sorted(column.target for column in from_the_log if column.target == column.source in known)


def _before_prefix(half: ApplyHalf) -> str:
    """That all before images of a CCD target have, if there is one."""
    images = [column for column in half.columns if column.before_image]
    prefixes = {column.before_image.removesuffix(column.target) for column in images}
    fits = len(prefixes) == 1 and all(column.before_image.endswith(column.target) for column in images)
    return prefixes.pop() if fits and half.target_type == TargetType.CCD else ""


def obstacles(sent: CaptureHalf, received: ApplyHalf) -> Iterator[str]:
    if received.target_type not in _AUDIT_NAMES:
        yield f"its target has TARGET_TYPE {int(received.target_type)}"
    audited = _audited(received)
    for column in received.columns:
        if column.mapping_type != MappingType.COLUMN and column.target not in audited:
            yield f"its column {column.target} is filled by {column.source}"
    if received.target_type == TargetType.CCD and None in (received.ccd_condensed, received.ccd_complete):
        yield "CCD_CONDENSED or CCD_COMPLETE is null"
    yield from _obstacles_of_pairs(sent, _plain(received))


def _obstacles_of_pairs(sent: CaptureHalf, plain: list[ColumnMapping]) -> Iterator[str]:
    sources, targets = {column.source for column in plain}, {column.target for column in plain}
    if len(sources) < len(plain):
        yield "a source column fills two target columns"
    if {column.source for column in plain if column.is_key} != set(sent.key):
        yield "Q Capture and Q Apply have different keys for it"
    if targets <= sources and any(column.source != column.target for column in plain):
        yield "its columns change places, which TRGCOLS cannot say"


def unsaid(sent: CaptureHalf, received: ApplyHalf | None, before_values: bool) -> Iterator[str]:
    for column in sent.columns:
        if column.flags != (usual := halves.flags(before_values or bool(column.key_position))):
            yield f"the flags of its column {column.name} are {column.flags}, and the script makes them {usual}"
        yield from unsaid_options(rows.SOURCE_COLUMNS, column.name, column.options)
    if received:
        for name in sorted({column.source for column in _plain(received)} ^ set(sent.column_names)):
            yield f"only one of Q Capture and Q Apply has its column {name}"
        yield from _unsaid_of_target(received)


def _unsaid_of_target(half: ApplyHalf) -> Iterator[str]:
    prefix = _before_prefix(half)
    for column in sorted(half.columns, key=lambda column: column.target):
        if column.before_image and not prefix:
            yield f"the old value of its column {column.target} goes to {column.before_image}"
        if column.is_key and column.mapping_type == MappingType.AUDIT:
            yield f"its column {column.target} is in Q Apply's key"
        yield from unsaid_options(rows.COLUMN_MAPPINGS, column.target, column.options)
    if half.target_type == TargetType.CCD:
        for name in sorted(_ALWAYS_IN_A_CCD - set(_audited(half))):
            yield f"it has no row for {name}, and the script makes one"


def clauses(sent: CaptureHalf, received: ApplyHalf | None) -> list[str]:
    """Every column is named, and in the order of the names, so that the text does not depend on the tables."""
    if not received:
        return [f"COLS INCLUDE {listed(map(quoted, sent.column_names))}", f"KEYS {listed(map(quoted, sent.key))}"]
    at_target = dict(sorted((column.source, column.target) for column in _plain(received)))
    pairs = [quoted(here) if here == there else f"{quoted(there)} {quoted(here)}" for here, there in at_target.items()]
    key = listed(quoted(at_target[name]) for name in sent.key)
    return [*_kind(received), f"TRGCOLS INCLUDE {listed(pairs)}", *_before_images(received), f"KEYS {key}"]


def _kind(half: ApplyHalf) -> Iterator[str]:
    audited = _audited(half)
    if half.target_type == TargetType.CCD:
        yield f"TYPE CCD CONDENSED {_SWITCH[bool(half.ccd_condensed)]} COMPLETE {_SWITCH[bool(half.ccd_complete)]}"
        if optional := [name for name in audited if name in UOW_COLUMNS]:
            yield f"WITH UOW COLS {listed(optional)}"
    elif audited:
        yield "TYPE USERTABLE WITH LOGMARKER"


def _before_images(half: ApplyHalf) -> Iterator[str]:
    if prefix := _before_prefix(half):
        names = sorted(column.target for column in half.columns if column.before_image)
        yield f"BEFORE IMAGE COLUMNS PREFIX {quoted(prefix)} INCLUDE {listed(map(quoted, names))}"
