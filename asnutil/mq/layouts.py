"""The queues of a site that has no control tables yet. The names are asnutil's own, and need not be IBM's."""

from collections.abc import Sequence
from itertools import permutations
from typing import NamedTuple

from asnutil.mq.objects import Flow, Host, Receiver, Sender

UNIDIRECTIONAL, BIDIRECTIONAL, PEER_TO_PEER, PUBLISHING = "U", "B", "P", "E"
USUAL_QUALIFIER = "ASN"
_USUAL_MESSAGE_BYTES = 64 * 1024


class Server(NamedTuple):
    database: str
    place: Host
    qualifier: str = USUAL_QUALIFIER

    @property
    def sender(self) -> Sender:
        stem = f"{self.qualifier}.{_in_mq_letters(self.database)}"
        return Sender(self.place, f"{stem}.RESTARTQ", f"{stem}.ADMINQ")

    def flow(self, target: "Server | None" = None) -> Flow:
        """With no target, it publishes."""
        way = f"{self.database}_TO_{target.database}" if target else f"{self.database}.PUB"
        data = f"{self.qualifier}.{_in_mq_letters(way)}.DATA"
        receiver = Receiver(target.place, data, self.sender.adminq) if target else None
        return Flow(self.sender, data, _USUAL_MESSAGE_BYTES, 0, receiver)


def usual_server(database: str) -> Server:
    return Server(database, Host(_in_mq_letters(database), zos=False))


def _in_mq_letters(name: str) -> str:
    return name.translate(str.maketrans("@#$", "%%%"))


def flows(layout: str, servers: Sequence[Server]) -> list[Flow]:
    """ValueError if the layout takes another number of servers."""
    count = len(servers)
    if layout == PUBLISHING and count == 1:
        return [servers[0].flow()]
    if layout == UNIDIRECTIONAL and count == 2:
        return [servers[0].flow(servers[1])]
    if (layout == BIDIRECTIONAL and count == 2) or (layout == PEER_TO_PEER and count >= 2):
        return [source.flow(target) for source, target in permutations(servers, 2)]
    wanted = {PUBLISHING: "one MQSERVER", PEER_TO_PEER: "two MQSERVERs or more"}.get(layout, "two MQSERVERs")
    raise ValueError(f"type {layout} takes {wanted}")
