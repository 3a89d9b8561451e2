"""What an upgrade from below 1021 leaves for a person to do."""

from collections.abc import Iterator

from asnutil.control.levels import Level
from asnutil.control.sides import QCAP
from asnutil.control.state import Control, Levels
from asnutil.db2.catalog import Catalog
from asnutil.messages import Message, some
from asnutil.messages import migrate as msg

_OLDEST_FORMAT = Level(1001)  # that 1021 and 1140 code sends
_POSITIONS = ("IBMSNAP_COMMITSEQ", "IBMSNAP_INTENTSEQ")
_POSITION_BYTES = 16


def warnings(control: Control, stored: Levels) -> Iterator[Message]:
    if control.side != QCAP:
        yield from _narrow_ccds(control)
    elif stored.compatibility and stored.compatibility < _OLDEST_FORMAT:
        yield msg.OLD_FORMAT(control=control, level=stored.compatibility)


def _narrow_ccds(control: Control) -> Iterator[Message]:
    from asnutil.control.letters import TargetType  # which no other upgrade needs

    if not control.has("IBMQREP_TARGETS"):
        return
    rows = control.read("IBMQREP_TARGETS", "TARGET_OWNER, TARGET_NAME", f"WHERE TARGET_TYPE = {TargetType.CCD.value}")
    keys = sorted({(row["TARGET_OWNER"], row["TARGET_NAME"]) for row in rows})
    catalog = Catalog(control.db)
    catalog.load(keys)
    narrow = [
        f"{table}.{column.name}"
        for table in filter(None, map(catalog.table, keys))
        for column in table.columns.values()
        if column.name in _POSITIONS and column.type.length < _POSITION_BYTES
    ]
    if narrow:
        yield msg.NARROW_CCD(columns=some(narrow, 100))
