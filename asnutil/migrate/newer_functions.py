"""The functions that 1021 code cannot run, and whether a schema uses them."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from asnutil.control.sides import QAPP, QCAP, Side
from asnutil.control.state import Control
from asnutil.control.table_definitions import TableDefinition
from asnutil.db2.plan import count_is
from asnutil.db2.sql import literals
from asnutil.messages import Message, some
from asnutil.messages import migrate as msg


class _Sign(NamedTuple):
    side: Side
    function: str
    table: str
    column: str  # empty if any row of the table is a sign
    test: str
    named_by: str

    @property
    def condition(self) -> str:
        return f"{self.column} {self.test}" if self.column else "1 = 1"


_PARTITIONS = "partition subscriptions"
_SIGNS = (
    _Sign(QCAP, _PARTITIONS, "IBMQREP_SRC_COLS", "IS_PART_KEY", "> 0", "SUBNAME"),
    _Sign(QCAP, _PARTITIONS, "IBMQREP_SUB_PARTS", "", "", "'rows in IBMQREP_SUB_PARTS'"),
    _Sign(QCAP, "message format E", QCAP.queues, "MESSAGE_FORMAT", "= 'E'", "SENDQ"),
    _Sign(QCAP, "proxy log reading", QCAP.parms, "REMOTE_SOURCE_DB_LOC", "<> ''", "REMOTE_SOURCE_DB_LOC"),
    _Sign(QAPP, _PARTITIONS, "IBMQREP_TARGETS", "HAS_PARTS", "= 'Y'", "SUBNAME"),
    _Sign(QAPP, _PARTITIONS, "IBMQREP_TARGET_PARTS", "", "", "'rows in IBMQREP_TARGET_PARTS'"),
)


def in_use(control: Control) -> Iterator[Message]:
    for sign in _SIGNS:
        if sign.side == control.side and control.has(sign.table, sign.column):
            rows = control.read(sign.table, f"DISTINCT {sign.named_by} AS NAME", f"WHERE {sign.condition}")
            if rows:
                yield msg.IN_USE(control=control, function=sign.function, names=some(row["NAME"] for row in rows))


def unused(control: Control, coming: Mapping[str, TableDefinition] | None = None) -> list[str]:
    """A guard's conditions, because a function may come into use before a script runs. By then `coming` exists too."""
    later = control._replace(tables={name: t.table for name, t in (coming or {}).items() if t.table.columns})
    return [
        count_is(control.name(sign.table), 0, sign.condition)
        for sign in _SIGNS
        if sign.side == control.side and (control.has(sign.table, sign.column) or later.has(sign.table, sign.column))
    ]


def in_use_on(control: Control, queues: list[str]) -> Iterator[Message]:
    where = f"WHERE {control.side.queue} IN ({literals(queues)}) AND "
    rows = []
    if control.side == QAPP and control.has("IBMQREP_TARGETS", "HAS_PARTS"):
        rows = control.read("IBMQREP_TARGETS", "SUBNAME", where + "HAS_PARTS = 'Y'")
    elif control.side == QCAP and control.has("IBMQREP_SRC_COLS", "IS_PART_KEY"):
        keyed = f"SELECT SUBNAME FROM {control.name('IBMQREP_SRC_COLS')} WHERE IS_PART_KEY > 0"
        rows = control.read("IBMQREP_SUBS", "SUBNAME", where + f"SUBNAME IN ({keyed})")
    if rows:
        yield msg.IN_USE(control=control, function=_PARTITIONS, names=some(row["SUBNAME"] for row in rows))
