"""What is wrong with a site, or not shown to be right. Programs choose among these; none has checks of its own."""

from typing import NamedTuple

from asnutil.messages import Message


class Finding(NamedTuple):
    id: str  # of its message
    rc: int
    subject: str
    cause: str
    remedy: str  # down to the command to type

    @property
    def message(self) -> Message:
        return Message(self.id, self.rc, f"{self.cause} {self.remedy}".rstrip())
