"""The four kinds of definition, and what the differ needs to know of each."""

from collections.abc import Callable, Mapping
from operator import attrgetter
from typing import Any

from asnutil.control import rows
from asnutil.control.rows import Layout
from asnutil.control.sides import QAPP, QCAP
from asnutil.control.state import Control

Name = tuple[str, ...]  # what finds a definition: its name, and for Q Apply's half its receive queue too


class Kind:
    def __init__(
        self, noun: str, layout: Layout[Any], read: Callable[[Control], Mapping[Any, Any]], queue: str, *key: str
    ) -> None:
        """`queue` and `key` are fields of its records."""
        self.noun, self.layout, self.read = noun, layout, read
        self.queue_field = queue
        self.queue_of: Callable[[Any], str] = attrgetter(queue)
        self.key_columns = tuple(map(layout.column, key))
        self._key = key

    def name_of(self, record: Any) -> Name:
        return tuple([getattr(record, field) for field in self._key])


class HalfKind(Kind):
    """A half of a subscription, which has a row for each of its columns too."""

    columns: Layout[Any]
    columns_noun: str
    column_key: str  # the field that tells its columns apart

    def with_columns(self, noun: str, layout: Layout[Any], key: str) -> "HalfKind":
        self.columns_noun, self.columns, self.column_key = noun, layout, key
        return self

    def columns_by_name(self, half: Any) -> dict[str, Any]:
        return {getattr(column, self.column_key): column for column in half.columns}


SEND_END = Kind("send queue", rows.SEND_ENDS, rows.send_ends, "sendq", "map_name")
RECEIVE_END = Kind("receive queue", rows.RECEIVE_ENDS, rows.receive_ends, "recvq", "map_name")
CAPTURE_HALF = HalfKind("subscription", rows.CAPTURE_HALVES, rows.capture_halves, "sendq", "name").with_columns(
    "source columns", rows.SOURCE_COLUMNS, "name"
)
APPLY_HALF = HalfKind("target", rows.APPLY_HALVES, rows.apply_halves, "recvq", "name", "recvq").with_columns(
    "target columns", rows.COLUMN_MAPPINGS, "target"
)
QUEUES = {QCAP: SEND_END, QAPP: RECEIVE_END}
HALVES = {QCAP: CAPTURE_HALF, QAPP: APPLY_HALF}
TABLES = frozenset(
    [*(kind.layout.table for kind in (*QUEUES.values(), *HALVES.values())), *(k.columns.table for k in HALVES.values())]
)
