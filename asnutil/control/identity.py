"""What tells one engine from another, for scripts that must change nothing elsewhere."""

from collections.abc import Collection

from asnutil.control.state import Control
from asnutil.db2.plan import count_is, on_server
from asnutil.db2.sql import equals, literals

OWN_NAMES = ("QMGR", "RESTARTQ", "ADMINQ")


def identity(control: Control, queues: Collection[str] = ()) -> list[str]:
    """Conditions for a guard or a statement: the server, and the engine's queue manager and queues.

    Test and production databases on LUW often share a name, so the server alone is not enough. `queues` are send or
    receive queues that the script leaves in place. Tables that are yet to be made have only their server.
    """
    conditions = [on_server(control.db.server)]
    if len(control.parameter_rows) == 1:
        names = [equals(column, control.parms[column]) for column in OWN_NAMES if column in control.parms]
        conditions.append(count_is(control.name(control.side.parms), 1, *names))
    if queues:
        named = f"{control.side.queue} IN ({literals(sorted(queues))})"
        conditions.append(count_is(control.name(control.side.queues), len(queues), named))
    return conditions
