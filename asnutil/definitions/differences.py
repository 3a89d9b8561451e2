"""How two sets of definitions differ."""

import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any, NamedTuple

from asnutil.control.letters import TargetType
from asnutil.control.rows import Layout
from asnutil.control.state import Control
from asnutil.db2.database import Record
from asnutil.db2.model import Table
from asnutil.db2.sql import quoted
from asnutil.definitions.kinds import HalfKind, Kind, Name

# Set when a row is new, and no part of its definition: the engines change them, or they depend on the client.
INCIDENTAL = frozenset(
    """STATE STATE_TIME STATE_INFO STATE_TRANSITION SUB_ID APPLY_LEVEL CAPTURE_LEVEL SOURCE_TYPE TARGET_COLNO
    APPLY_ALIAS CAPTURE_ALIAS SOURCE_ALIAS TARGET_ALIAS""".split()  # noqa: SIM905
)
_NOT_OF_A_USER_TABLE = INCIDENTAL | {"CCD_CONDENSED", "CCD_COMPLETE"}


class Change(NamedTuple):
    """A definition that is made, altered or dropped."""

    control: Control
    kind: Kind
    old: Any  # a record of the model, or None
    new: Any
    dropped: bool = False  # the old one goes, even if a new one takes its name
    over_strays: bool = False  # rows for columns were left behind under the new one's name
    conditions: tuple[str, ...] = ()  # that its statements need, such as that the DDL before them has run
    hazards: tuple[str, ...] = ()
    undoes: bool = False

    @property
    def name(self) -> Name:
        return self.kind.name_of(self.new or self.old)

    def inverse(self) -> "Change":
        return Change(self.control, self.kind, self.new, self.old, dropped=self.dropped or not self.old, undoes=True)


def changes(control: Control, kind: Kind, before: Mapping[Name, Any], after: Mapping[Name, Any]) -> Iterator[Change]:
    """What leads from one model to the other. An option that a new record does not name keeps its value."""
    for name, new in after.items():
        old = before.get(name)
        if old is None or differs(kind, old, new):
            yield Change(control, kind, old, new)
    for name, old in before.items():
        if name not in after:
            yield Change(control, kind, old, None, dropped=True)


def new_values(old: Record, new: Record, ignored: Collection[str] = ()) -> Record:
    """The values of the new row that the old one lacks. Tools differ in writing null, an empty string or 0."""
    return {c: value for c, value in new.items() if (old.get(c) or None) != (value or None) and c not in ignored}


def altered(layout: Layout[Any], old: Any, new: Any, ignored: Collection[str] = ()) -> Record:
    """The same for two records."""
    return new_values(layout.to_row(old), layout.to_row(new), ignored)


def differs(kind: Kind, old: Any, new: Any) -> bool:
    return old is not new and any(_differences(kind, old, new, ()))


def described(kind: Kind, old: Any, new: Any) -> list[str]:
    """How two records differ as definitions, in words."""
    is_ccd = getattr(new, "target_type", None) is TargetType.CCD
    return list(_differences(kind, old, new, INCIDENTAL if is_ccd else _NOT_OF_A_USER_TABLE))


def _differences(kind: Kind, old: Any, new: Any, ignored: Collection[str]) -> Iterator[str]:
    yield from _in_words(kind.layout, old, new, ignored)
    if not isinstance(kind, HalfKind) or _plainly_equal(kind.columns, old.columns, new.columns):
        return
    olds, news = kind.columns_by_name(old), kind.columns_by_name(new)
    yield from (f"{name} is not in the script" for name in olds if name not in news)
    for name, column in news.items():
        if name in olds:
            yield from (f"{name} {words}" for words in _in_words(kind.columns, olds[name], column, ignored))
        else:
            yield f"{name} is only in the script"


def _plainly_equal(layout: Layout[Any], olds: Collection[Any], news: Collection[Any]) -> bool:
    """A short cut for the usual case, a second run."""
    if any(column.options for column in news):
        return olds == news
    return set(map(layout.field_values, olds)) == set(map(layout.field_values, news))


def _in_words(layout: Layout[Any], old: Any, new: Any, ignored: Collection[str]) -> Iterator[str]:
    old_row = layout.to_row(old)
    for column, value in new_values(old_row, layout.to_row(new), ignored).items():
        yield f"{column} is {shown(old_row.get(column))}, not {shown(value)}"


def shown(value: object) -> str:
    if value is None:
        return "null"
    return quoted(value) if isinstance(value, str) else str(value)


def defaults(table: Table) -> Record:
    """What an INSERT leaves in the columns that it does not name, where that is a constant."""
    found: Record = {}
    for name, column in table.columns.items():
        if column.default is None:
            found[name] = None
        elif constant := re.fullmatch(r"(-?[0-9]+)|'([^']*)'", column.default):
            found[name] = int(constant[1]) if constant[1] else constant[2].rstrip(" ")
    return found
