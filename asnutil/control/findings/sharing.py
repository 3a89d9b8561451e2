"""Q Captures that use one restart queue or send queue on one queue manager."""

from collections.abc import Iterable
from typing import NamedTuple

from asnutil.control.engines import Engine, QCapture
from asnutil.control.findings import Finding, finding
from asnutil.messages import findings as msg


class Claim(NamedTuple):
    """A queue that a Q Capture needs for itself."""

    capture: str  # DB.SCHEMA
    manager: str
    queue: str


def claims(engine: QCapture) -> list[Claim]:
    queues = filter(None, [engine.parameters.get("RESTARTQ"), *engine.queues])
    return [Claim(engine.name, engine.queue_manager, queue) for queue in queues]


def about_shared_queues(engines: Iterable[Engine], planned: Iterable[Claim] | None = None) -> list[Finding]:
    """Among these engines. With `planned`, only what those new claims would cause, so that a job can refuse them."""
    existing = [claim for engine in dict.fromkeys(engines) if isinstance(engine, QCapture) for claim in claims(engine)]
    judged = existing if planned is None else list(planned)
    owners: dict[tuple[str, str], dict[str, None]] = {}
    for claim in [*existing, *judged]:
        owners.setdefault((claim.manager, claim.queue), {})[claim.capture] = None
    found = []
    for manager, queue in dict.fromkeys((claim.manager, claim.queue) for claim in judged if claim.manager):
        first, *others = (f"Q Capture {name}" for name in owners[manager, queue])
        found += [
            finding(msg.SHARED_QUEUE, queue, first=first, second=other, queue=queue, manager=manager)
            for other in others
        ]
    return found
