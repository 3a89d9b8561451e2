"""Whether MQ's objects will carry what the control tables say."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from asnutil.messages import Message
from asnutil.messages import mq as msg
from asnutil.mq.objects import (
    ALIAS,
    CHANNEL,
    LOCAL,
    MODEL,
    REMOTE,
    TRANSMISSION_HEADER,
    USUAL_MAXMSGL,
    Flow,
    Host,
    Manager,
    MqObject,
    Receiver,
    Sender,
)

_USUAL_DEPTH = 5000
# What an attribute is where a definition leaves it out.
_DEFAULTS = {
    "PUT": "ENABLED",
    "GET": "ENABLED",
    "USAGE": "NORMAL",
    "DEFTYPE": "TEMPDYN",
    "MAXDEPTH": str(_USUAL_DEPTH),
    "MAXMSGL": str(USUAL_MAXMSGL),
    "SHARE": "YES",
    "DEFSOPT": "SHARED",
    "INDXTYPE": "NONE",
    "DISCINT": "6000",
    "CONVERT": "NO",
}


class _On(NamedTuple):
    """An object, and its queue manager."""

    manager: Manager
    it: MqObject

    def __str__(self) -> str:
        return f"{'Channel' if self.it.kind == CHANNEL else 'Queue'} {self.it.name} on {self.manager.name}"


def check(senders: Iterable[Sender], flows: Iterable[Flow], managers: Mapping[str, Manager]) -> list[Message]:
    checker = _Checker(managers)
    for sender in senders:
        checker.sender(sender)
    for flow in flows:
        checker.flow(flow)
    return list(dict.fromkeys(checker.found))


class _Checker:
    def __init__(self, managers: Mapping[str, Manager]) -> None:
        self._managers = managers
        self.found: list[Message] = []

    def sender(self, sender: Sender) -> None:
        self._local(sender.place, sender.adminq, "administration queue")
        if restart := self._local(sender.place, sender.restartq, "restart queue"):
            self._advise(restart, "MAXDEPTH", "1", "a second restart message can make Q Capture lose changes")

    def flow(self, flow: Flow) -> None:
        if flow.receiver:
            self._replication(flow, flow.receiver)
        elif send := self._queue(flow.sender.place, flow.sendq, "send queue", LOCAL, REMOTE):
            carrier = send if send.it.kind == LOCAL else self._transmission_queue(send)
            if carrier:
                self._holds(carrier, flow.message_bytes + TRANSMISSION_HEADER * (carrier is not send))

    def _replication(self, flow: Flow, receiver: Receiver) -> None:
        source, target = flow.sender.place, receiver.place
        holders = [self._local(target, receiver.recvq, "receive queue")]
        for name in receiver.models:
            holders.append(model := self._queue(target, name, "model of spill queues", MODEL))
            if model:
                self._require(model, "DEFTYPE", "PERMDYN", "a temporary queue cannot hold persistent messages")
        for holder in filter(None, holders):
            self._holds(holder, flow.message_bytes)
            self._deep(holder)
            self._advise(holder, "SHARE", "YES", "several threads of Q Apply open it")
            self._advise(holder, "DEFSOPT", "SHARED", "several threads of Q Apply open it")
            if target.zos:
                self._advise(holder, "INDXTYPE", "MSGID", "Q Apply gets messages by their id")
        for carrier in self._way(source, flow.sendq, "send queue", target, receiver.recvq):
            self._holds(carrier, flow.message_bytes + TRANSMISSION_HEADER)
            if carrier.it.kind == LOCAL:
                self._deep(carrier)
            elif carrier.manager.name == source.manager:
                self._keeps_running(carrier, flow.heartbeat_seconds)
        self._way(target, receiver.adminq, "administration queue", source, flow.sender.adminq)

    # Where names lead

    def _manager(self, name: str) -> Manager | None:
        if name not in self._managers:
            self.found.append(msg.NO_MANAGER(manager=name))
        return self._managers.get(name)

    def _local(self, place: Host, name: str, role: str) -> _On | None:
        return self._queue(place, name, role, LOCAL)

    def _queue(self, place: Host, name: str, role: str, *kinds: str) -> _On | None:
        """The queue behind a name, if it is of one of these kinds and can be used."""
        manager = self._manager(place.manager)
        return self._resolved(manager, name, role, *kinds) if manager else None

    def _resolved(self, manager: Manager, name: str, role: str, *kinds: str) -> _On | None:
        queue = manager.queues.get(name)
        if queue and queue.kind == ALIAS:
            self._enabled(_On(manager, queue))
            name = self._value(_On(manager, queue), "TARGET") or name
            queue = manager.queues.get(name)
        if not queue:
            self.found.append(msg.NO_QUEUE(manager=manager.name, name=name, role=role))
            return None
        found = _On(manager, queue)
        if queue.kind not in kinds:
            self.found.append(msg.WRONG_KIND(queue=found, role=role, kind=queue.kind, wanted=" or ".join(kinds)))
            return None
        self._enabled(found)
        return found

    def _way(self, here: Host, name: str, role: str, there: Host, goal: str) -> list[_On]:
        """Check that a name leads to a queue. Returns the transmission queue and the channels in between."""
        start = self._queue(here, name, role, *([LOCAL] if here.manager == there.manager else [REMOTE]))
        if not start:
            return []
        remote = start.it.kind == REMOTE
        manager, queue = (
            (self._value(start, "RQMNAME"), self._value(start, "RNAME")) if remote else (here.manager, name)
        )
        if manager is None or queue is None:
            return []
        if manager != there.manager or self._behind(manager, queue) != self._behind(manager, goal):
            leads, wanted = f"{queue} on {manager}", f"{goal} on {there.manager}"
            self.found.append(msg.ASTRAY(queue=start, role=role, leads=leads, wanted=wanted))
            return []
        transmission = self._transmission_queue(start) if remote else None
        return [transmission, *self._channels(transmission, there.manager)] if transmission else []

    def _behind(self, manager: str, name: str) -> str:
        queue = self._managers[manager].queues.get(name) if manager in self._managers else None
        return queue.attributes.get("TARGET", name) if queue and queue.kind == ALIAS else name

    def _transmission_queue(self, remote: _On) -> _On | None:
        manager, far = remote.manager, remote.it.attributes.get("RQMNAME", "")
        fallback = far if far in manager.queues else manager.attributes.get("DEFXMITQ") or far
        name = remote.it.attributes.get("XMITQ") or fallback
        queue = self._resolved(manager, name, f"transmission queue of {remote.it.name}", LOCAL)
        if queue:
            self._require(queue, "USAGE", "XMITQ", f"it is the transmission queue of {remote.it.name}")
        return queue

    def _channels(self, transmission: _On, far_name: str) -> list[_On]:
        near = transmission.manager
        senders = [
            _On(near, channel)
            for channel in near.channels.values()
            if channel.attributes.get("CHLTYPE") in ("SDR", "SVR")
            and self._value(_On(near, channel), "XMITQ") == transmission.it.name
        ]
        if not senders:
            self.found.append(msg.NO_SENDER(queue=transmission))
            return []
        for sender in senders:
            self._advise(sender, "CONVERT", "NO", "the engines' messages are binary")
        far = self._manager(far_name)
        if not far:
            return senders
        for sender in senders:
            partner = far.channels.get(sender.it.name)
            if partner and partner.attributes.get("CHLTYPE") in ("RCVR", "RQSTR"):
                if dead_letters := far.attributes.get("DEADQ"):
                    self.found.append(msg.DEAD_LETTERS(manager=far.name, queue=dead_letters))
                return [sender, _On(far, partner)]
        self.found.append(msg.NO_RECEIVER(channel=senders[0], manager=far.name))
        return []

    # Attributes

    def _value(self, on: _On, name: str) -> str | None:
        """None if it is not known."""
        if name not in on.it.attributes and on.it.displayed:
            self.found.append(msg.NOT_SHOWN(object=on))
            return None
        return on.it.attributes.get(name, _DEFAULTS.get(name, ""))

    def _number(self, on: _On, name: str) -> int | None:
        value = self._value(on, name)
        if value is not None and not (value.isdecimal() and len(value) < 12):
            self.found.append(msg.WRONG_VALUE(object=on, has=f"{name}({value})", wanted="a number", why="MQ needs one"))
            return None
        return None if value is None else int(value)

    def _require(self, on: _On, name: str, wanted: str, why: str) -> None:
        if (value := self._value(on, name)) not in (None, wanted):
            self.found.append(msg.WRONG_VALUE(object=on, has=f"{name}({value})", wanted=f"{name}({wanted})", why=why))

    def _advise(self, on: _On, name: str, wanted: str, why: str) -> None:
        if (value := self._value(on, name)) not in (None, wanted):
            has, better = ("NOSHARE", "SHARE") if name == "SHARE" else (f"{name}({value})", f"{name}({wanted})")
            self.found.append(msg.POOR_VALUE(object=on, has=has, wanted=better, why=why))

    def _enabled(self, queue: _On) -> None:
        for operation in ("PUT",) if queue.it.kind == REMOTE else ("PUT", "GET"):
            self._require(queue, operation, "ENABLED", "replication stops at it")

    def _holds(self, on: _On, size: int) -> None:
        manager_limit = on.manager.attributes.get("MAXMSGL", "")
        ceiling = int(manager_limit) if manager_limit.isdecimal() else USUAL_MAXMSGL
        own = self._number(on, "MAXMSGL")
        if own == 0 and on.it.kind == CHANNEL:  # which means the queue manager's
            own = ceiling
        for holder, limit in ((str(on), own), (f"Queue manager {on.manager.name}", ceiling)):
            if limit is not None and limit < size:
                why = "a message of MAX_MESSAGE_SIZE does not fit"
                self.found.append(msg.WRONG_VALUE(object=holder, has=f"MAXMSGL({limit})", wanted=f"{size}", why=why))

    def _deep(self, queue: _On) -> None:
        depth = self._number(queue, "MAXDEPTH")
        if depth is not None and depth <= _USUAL_DEPTH:
            why = "it fills soon after its reader stops"
            self.found.append(msg.POOR_VALUE(object=queue, has=f"MAXDEPTH({depth})", wanted="500000 or more", why=why))

    def _keeps_running(self, sender: _On, heartbeat: float) -> None:
        idle = self._number(sender, "DISCINT")
        if idle and not 0 < heartbeat < idle:
            why = "it ends when no message or heartbeat comes for so long"
            self.found.append(msg.POOR_VALUE(object=sender, has=f"DISCINT({idle})", wanted="DISCINT(0)", why=why))
