"""Whether an engine is running, which is when its tables must not change."""

from collections.abc import Callable

from asnutil.control.state import Control, heartbeat
from asnutil.db2.database import meets_a_lock
from asnutil.db2.plan import Allow, Risk
from asnutil.messages import Message
from asnutil.messages import migrate as msg
from asnutil.migrate.migration import lock_statement
from asnutil.zos.clock import Clock


def running(control: Control, clock: Clock, say: Callable[[Message], None]) -> list[Risk]:
    """The risk of changing its tables now, if there is one. Finding out may take a monitor interval."""
    sign = _sign_of_life(control, clock, say)
    return [Risk(Allow.RUNNING, msg.RUNNING(control=control, sign=sign))] if sign else []


def _sign_of_life(control: Control, clock: Clock, say: Callable[[Message], None]) -> str:
    if not control.parameter_rows or not control.has(control.side.enq):
        return ""  # it cannot have started
    if meets_a_lock(control.db, lock_statement(control)):
        return f"it, or another job, holds the lock on {control.side.enq}"
    before = heartbeat(control)
    if before.fresh:
        # An engine that has just stopped looks alive for one interval.
        control.db.rollback()
        say(msg.WAITING(control=control, newest=before.newest, seconds=round(before.next_due.total_seconds())))
        clock.wait(before.next_due.total_seconds())
        if (heartbeat(control).newest or before.newest) != before.newest:
            return "it wrote another monitor row"
    return ""
