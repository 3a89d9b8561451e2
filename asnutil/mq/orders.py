"""The MQ objects that a script has asked for so far."""

from asnutil.mq.design import design
from asnutil.mq.layouts import Server
from asnutil.mq.objects import Flow, Manager, Sender


class Orders:
    def __init__(self) -> None:
        self.senders: list[Sender] = []
        self.flows: list[Flow] = []
        self.addresses: dict[str, str] = {}  # host(port), by queue manager
        self.servers: dict[str, Server] = {}  # by database, those whose queues get asnutil's names

    def managers(self) -> dict[str, Manager]:
        return design(self.senders, self.flows, self.addresses)

    @property
    def on_zos(self) -> list[str]:
        places = [sender.place for sender in self.senders] + [f.receiver.place for f in self.flows if f.receiver]
        return sorted({place.manager for place in places if place.zos})

    @property
    def without_address(self) -> list[str]:
        """The queue managers that a channel leads to, and whose host is not known."""
        return sorted(name for name, its in self.managers().items() if its.channels and name not in self.addresses)
