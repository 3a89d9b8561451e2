"""The change of a subscription's load phase, as SQL."""

from collections.abc import Sequence

from asnutil.control import rows
from asnutil.control.identity import identity
from asnutil.control.letters import LoadPhase
from asnutil.control.model import ApplyHalf, CaptureHalf
from asnutil.control.state import Control
from asnutil.db2.plan import Edit, Step
from asnutil.db2.sql import equals, update

_COLUMN = "HAS_LOADPHASE"


def set_load_phase(
    control: Control, half: CaptureHalf | ApplyHalf, phase: LoadPhase, conditions: Sequence[str] = ()
) -> Step:
    """It counts from the next start. A value that someone has changed since the half was read is left alone."""
    if isinstance(half, CaptureHalf):
        table, queue = control.name(rows.CAPTURE_HALVES.table), equals("SENDQ", half.sendq)
    else:
        table, queue = control.name(rows.APPLY_HALVES.table), equals("RECVQ", half.recvq)
    before, after = {_COLUMN: str(half.load_phase)}, {_COLUMN: str(phase)}
    its_row = (equals("SUBNAME", half.name), queue, equals(_COLUMN, before[_COLUMN]))
    sql = update(table, dict(after), *its_row, *identity(control), *conditions)
    return Step(sql, f"load phase {phase}", half.name, edits=[Edit(table, half.name, before, after)])
