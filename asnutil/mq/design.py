"""The queues and channels that queue maps need."""

from collections.abc import Iterable, Mapping
from zlib import crc32

from asnutil.messages import mq as msg
from asnutil.mq.objects import (
    ALIAS,
    CHANNEL,
    LARGEST_MAXMSGL,
    LOCAL,
    MODEL,
    REMOTE,
    USUAL_MAXMSGL,
    Attributes,
    Flow,
    Host,
    Manager,
    MqObject,
    Receiver,
    Sender,
)

SPILL_MODEL = "IBMQREP.SPILL.MODELQ"
USUAL_PORT = 1414
_PERSISTENT = {"DEFPSIST": "YES"}
_DEEP = {"MAXDEPTH": "999999999"}
_SHARED = {"SHARE": "", "DEFSOPT": "SHARED"}
_HEADERS = 4096  # bytes; generous
_CHANNEL_NAME = 20


def unknown_address(manager: str) -> str:
    """A CONNAME that can never lead anywhere."""
    return f"{manager}.invalid({USUAL_PORT})"


def design(senders: Iterable[Sender], flows: Iterable[Flow], addresses: Mapping[str, str]) -> dict[str, Manager]:
    """`addresses` gives the host(port) of each queue manager for which it is known."""
    made = _Design(addresses)
    for sender in senders:
        # A second restart message would make Q Capture lose its place.
        made.add(sender.place, LOCAL, sender.restartq, _PERSISTENT | {"MAXDEPTH": "1"})
        made.add(sender.place, LOCAL, sender.adminq, _PERSISTENT | _SHARED)
    for flow in flows:
        if flow.receiver:
            made.replication(flow, flow.receiver)
        else:
            made.add(flow.sender.place, LOCAL, flow.sendq, _PERSISTENT | _DEEP | _length(flow))
    return made.managers


def _length(flow: Flow) -> Attributes:
    size = flow.message_bytes + _HEADERS
    return {"MAXMSGL": str(min(size, LARGEST_MAXMSGL))} if size > USUAL_MAXMSGL else {}


def _channel_name(start: str, end: str) -> str:
    name = f"{start}_TO_{end}"
    return name if len(name) <= _CHANNEL_NAME else f"{start[:5]}_{end[:5]}_{crc32(name.encode()):08X}"


class _Design:
    def __init__(self, addresses: Mapping[str, str]) -> None:
        self._addresses = addresses
        self.managers: dict[str, Manager] = {}

    def replication(self, flow: Flow, receiver: Receiver) -> None:
        source, target, length = flow.sender.place, receiver.place, _length(flow)
        by_id = {"INDXTYPE": "MSGID"} if target.zos else {}  # Q Apply gets messages by their id
        holding = _SHARED | _DEEP | length | by_id
        self.add(target, LOCAL, receiver.recvq, _PERSISTENT | holding)
        self._lead(source, flow.sendq, target, receiver.recvq, length)
        self._lead(target, receiver.adminq, source, flow.sender.adminq, {})
        for model in sorted({SPILL_MODEL, *receiver.models}):
            self.add(target, MODEL, model, {"DEFTYPE": "PERMDYN", "MSGDLVSQ": "FIFO"} | holding)

    def _lead(self, here: Host, name: str, there: Host, queue: str, length: Attributes) -> None:
        """Make a name at one end lead to a local queue at the other."""
        if here.manager == there.manager:
            if name != queue:
                self.add(here, ALIAS, name, _PERSISTENT | {"TARGET": queue})
            return
        far, channel = there.manager, _channel_name(here.manager, there.manager)
        self.add(here, REMOTE, name, _PERSISTENT | {"RNAME": queue, "RQMNAME": far, "XMITQ": far})
        self.add(here, LOCAL, far, {"USAGE": "XMITQ"} | _PERSISTENT | _DEEP | length)
        address = self._addresses.get(far) or unknown_address(far)
        sender = {"CHLTYPE": "SDR", "TRPTYPE": "TCP", "CONNAME": address, "XMITQ": far, "DISCINT": "0", "CONVERT": "NO"}
        self.add(here, CHANNEL, channel, sender | length)
        self.add(there, CHANNEL, channel, {"CHLTYPE": "RCVR", "TRPTYPE": "TCP"} | length)

    def add(self, place: Host, kind: str, name: str, attributes: Attributes) -> None:
        """An object that several maps share gets the largest MAXMSGL that one of them needs."""
        manager = self.managers.setdefault(place.manager, Manager(place.manager))
        known = manager.objects(kind).setdefault(name, MqObject(kind, name, dict(attributes)))
        if known.kind != kind or _without_length(known.attributes) != _without_length(attributes):
            raise msg.TWO_USES.error(name=name, manager=place.manager)
        for holder in (known.attributes, manager.attributes):
            if int(attributes.get("MAXMSGL", 0)) > int(holder.get("MAXMSGL", 0)):
                holder["MAXMSGL"] = attributes["MAXMSGL"]


def _without_length(attributes: Attributes) -> Attributes:
    return {name: value for name, value in attributes.items() if name != "MAXMSGL"}
