"""Queue maps and subscriptions: what two engines know, put together. Either end may be unknown."""

from typing import NamedTuple

from asnutil.control.engines import QApply, QCapture
from asnutil.control.model import ApplyHalf, CaptureHalf, ReceiveEnd, SendEnd
from asnutil.db2.model import Key


class QueueMap(NamedTuple):
    """At least one engine is known. An end is None where its engine is unknown, or has no row for the queue."""

    sendq: str
    recvq: str
    capture: QCapture | None
    apply: QApply | None
    unknown: str = ""  # why an end is missing, unless the map publishes

    @property
    def send(self) -> SendEnd | None:
        return self.capture.queues.get(self.sendq) if self.capture else None

    @property
    def receive(self) -> ReceiveEnd | None:
        return self.apply.queues.get(self.recvq) if self.apply else None

    @property
    def ends(self) -> list[tuple[QCapture | QApply, str]]:
        """Each known engine that has a row for it, with its name for the queue."""
        both = ((self.capture, self.sendq), (self.apply, self.recvq))
        return [(engine, queue) for engine, queue in both if engine and queue in engine.queues]

    @property
    def publishes(self) -> bool:
        return self.send is not None and self.send.publishes

    @property
    def source_name(self) -> str:
        """Of its Q Capture, as far as that is known."""
        if self.capture:
            return self.capture.name
        return str(self.receive.other_end) if self.receive else "?"

    @property
    def target_name(self) -> str:
        """Of its Q Apply. Empty if it publishes."""
        if self.apply:
            return self.apply.name
        if self.publishes:
            return ""
        return str(self.send.other_end) if self.send else "?"

    def __str__(self) -> str:
        start = f"{self.sendq or '?'} of {self.source_name}"
        return start if self.publishes else f"{start} to {self.recvq or '?'} of {self.target_name}"


class Subscription(NamedTuple):
    """A Q subscription or a publication. A half is None where it is missing, or where its engine is unknown."""

    name: str
    queue_map: QueueMap
    capture: CaptureHalf | None
    apply: ApplyHalf | None

    @property
    def source(self) -> Key:
        half = self.capture or self.apply
        assert half
        return half.source

    @property
    def target(self) -> Key:
        """Q Apply's word, because that is the table which it writes."""
        half = self.apply or self.capture
        assert half
        return half.target

    def __str__(self) -> str:
        return self.name
