"""Replication queue maps between two drafts."""

from typing import NamedTuple

from asnutil.control.model import ReceiveEnd, SendEnd
from asnutil.definitions.draft import ApplyDraft, CaptureDraft
from asnutil.messages import asnclp as msg


class Route(NamedTuple):
    """A queue map by its name. After a run that failed between its servers, it is on one side only."""

    name: str
    capture: CaptureDraft
    apply: ApplyDraft

    @property
    def send(self) -> SendEnd | None:
        return self.capture.queues.get(self.name)

    @property
    def receive(self) -> ReceiveEnd | None:
        return self.apply.queues.get(self.name)

    @property
    def sendq(self) -> str:
        end = self.send or self.receive
        return end.sendq if end else ""

    @property
    def recvq(self) -> str:
        end = self.receive or self.send
        return end.recvq if end else ""

    @property
    def astray(self) -> str:
        """Why the map of this name does not join these two schemas, if it does not."""
        if self.send and self.send.publishes:
            return "it is a publishing queue map"
        for end, far in ((self.send, self.apply.control), (self.receive, self.capture.control)):
            named = end.other_end if end else None
            if named and (named.server not in ("", far.db.server) or named.schema not in ("", far.schema)):
                return f"its other end is schema {named.schema} on {named.alias}, not {far}"
        return ""

    def checked(self, *, whole: bool = True) -> "Route":
        if reason := self.astray:
            raise msg.INVALID.error(subject=f"Queue map {self.name}", reason=reason)
        if whole:
            self.capture.queues.require(self.name)
            self.apply.queues.require(self.name)
        return self

    def members(self, **values: object) -> list[str]:
        """The names of the subscriptions that either side has on it, with these values."""
        sent = self.capture.halves.find(sendq=self.sendq, **values)
        received = self.apply.halves.find(recvq=self.recvq, **values)
        return sorted({half.name for half in sent} | {half.name for half in received})


def routes(capture: CaptureDraft, apply: ApplyDraft) -> list[Route]:
    names = sorted({*capture.queues.after, *apply.queues.after})
    return [route for (name,) in names if not (route := Route(name, capture, apply)).astray]
