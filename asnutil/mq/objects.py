"""MQ's queue managers, queues and channels, and what replication asks of them."""

from typing import NamedTuple

LOCAL, REMOTE, ALIAS, MODEL = QUEUE_KINDS = ("QLOCAL", "QREMOTE", "QALIAS", "QMODEL")
CHANNEL, MANAGER = "CHANNEL", "QMGR"

USUAL_MAXMSGL = 4 * 2**20
LARGEST_MAXMSGL = 100 * 2**20
TRANSMISSION_HEADER = 428  # bytes that a message gains on its way to another queue manager

Attributes = dict[str, str]  # a flag such as SHARE has an empty value


class MqObject(NamedTuple):
    kind: str
    name: str
    attributes: Attributes
    displayed: bool = False  # it comes from a DISPLAY, where an attribute that is left out is not known


class Manager:
    def __init__(self, name: str) -> None:
        self.name = name
        self.attributes: Attributes = {}
        self.queues: dict[str, MqObject] = {}
        self.channels: dict[str, MqObject] = {}

    def objects(self, kind: str) -> dict[str, MqObject]:
        """The name space of that kind of object."""
        return self.channels if kind == CHANNEL else self.queues


class Host(NamedTuple):
    """An engine's queue manager."""

    manager: str
    zos: bool


class Sender(NamedTuple):
    """A Q Capture's own queues."""

    place: Host
    restartq: str
    adminq: str


class Receiver(NamedTuple):
    """The Q Apply end of a queue map."""

    place: Host
    recvq: str
    adminq: str
    models: tuple[str, ...] = ()  # of the spill queues of subscriptions that load


class Flow(NamedTuple):
    """A queue map. One that publishes has no receiver."""

    sender: Sender
    sendq: str
    message_bytes: int
    heartbeat_seconds: float
    receiver: Receiver | None = None
