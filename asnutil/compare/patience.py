"""How long a difference is given to go away, because its change may still be on the way to the target."""

from collections.abc import Callable
from typing import NamedTuple

from asnutil.compare.pairs import Pair
from asnutil.db2.database import Database, read
from asnutil.db2.sql import qualified
from asnutil.messages import AsnError, Message
from asnutil.messages import compare as msg
from asnutil.zos.clock import Clock

_SHORTEST_WAIT, _LONGEST_WAIT = 1, 120
_LATENCY_LASTS = 60  # seconds, as Q Apply's usual monitor interval


class _Latencies(NamedTuple):
    until: float
    by_queue: dict[str, float]


class Patience:
    def __init__(self, clock: Clock, rechecks: int, wait: float | None, note: Callable[[Message], None]) -> None:
        """No rechecks say that the tables are still. Without a `wait`, it follows Q Apply's latency."""
        self.clock, self.rechecks, self._wait, self._note = clock, rechecks, wait, note
        self._latencies: dict[str, _Latencies] = {}
        self._noted: dict[tuple[str, str], float] = {}

    def seconds(self, pair: Pair) -> float:
        """Before the next look. Twice the latency, because Q Apply reports a mean."""
        if not self.rechecks:
            return 0
        if self._wait is not None:
            return self._wait
        latency = self._latency(pair)
        wait = min(max(_SHORTEST_WAIT, 2 * latency), _LONGEST_WAIT)
        if subscription := pair.request.subscription:
            db, queue = pair.target.db.name, subscription.queue_map.recvq
            if wait > self._noted.get((db, queue), _SHORTEST_WAIT):
                self._noted[db, queue] = wait
                self._note(msg.LAGGING(queue=queue, db=db, latency=latency, wait=wait))
        return wait

    def is_far_behind(self, pair: Pair) -> bool:
        """Whether changes take longer to arrive than a recheck waits by default."""
        return bool(self.rechecks) and self._wait is None and self._latency(pair) > _LONGEST_WAIT

    def _latency(self, pair: Pair) -> float:
        subscription = pair.request.subscription
        engine = subscription.queue_map.apply if subscription else None
        if not subscription or not engine:
            return 0
        known = self._latencies.get(engine.name)
        if not known or known.until <= self.clock.seconds():
            db, found = pair.target.db, known.by_queue if known else {}
            try:
                found = db.start(lambda: _reported(db, engine.schema)).result()
            except AsnError as error:
                if not known:
                    self._note(msg.NO_LATENCY(reason=error.messages[0].text))
            known = self._latencies[engine.name] = _Latencies(self.clock.seconds() + _LATENCY_LASTS, found)
        return known.by_queue.get(subscription.queue_map.recvq, 0)


def _reported(db: Database, schema: str) -> dict[str, float]:
    """By receive queue, the highest latency that Q Apply has reported of late, in seconds."""
    sql = f"SELECT RECVQ, MAX(END2END_LATENCY) FROM {qualified(schema, 'IBMQREP_APPLYMON')}"
    recent = "MONITOR_TIME > CURRENT TIMESTAMP - 5 MINUTES"
    rows = read(db, f"{schema}.IBMQREP_APPLYMON", f"{sql} WHERE {recent} GROUP BY RECVQ WITH UR")
    return {queue.rstrip(): (milliseconds or 0) / 1000 for queue, milliseconds in rows}
