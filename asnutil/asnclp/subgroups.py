"""A subgroup of two-way replication: its nodes and queue maps, from the SET commands and from what is stored."""

from collections.abc import Iterable
from itertools import chain, permutations
from typing import NamedTuple

from asnutil.asnclp.reader import Command
from asnutil.asnclp.session import End, Link, Node, Session
from asnutil.control.letters import Subtype
from asnutil.control.model import CaptureHalf
from asnutil.control.sides import QAPP, QCAP
from asnutil.db2.model import Key
from asnutil.definitions.peers import MAX_NODE
from asnutil.definitions.routes import Route, routes
from asnutil.messages import AsnError, some
from asnutil.messages import asnclp as msg

_TYPES = {Subtype.BIDIRECTIONAL: "bidirectional", Subtype.PEER_TO_PEER: "peer-to-peer"}


class Member(NamedTuple):
    """One direction."""

    origin: Node
    destination: Node
    link: Link
    route: Route
    name: str


def invalid(subtype: Subtype, reason: str) -> AsnError:
    return msg.INVALID.error(subject=f"{_TYPES[subtype].capitalize()} replication", reason=reason)


def set_node(session: Session, command: Command) -> None:
    number, is_peer = command.get("node"), "PEER" in command.words
    if is_peer and not 1 <= number <= MAX_NODE:
        raise invalid(Subtype.PEER_TO_PEER, f"its nodes are 1 to {MAX_NODE}")
    if not is_peer and number not in (1, 2):
        raise invalid(Subtype.BIDIRECTIONAL, "its nodes are 1 and 2")
    node = session.add_server(command), command.get("schema") or session.settings.schema
    session.nodes = {other: known for other, known in session.nodes.items() if known != node} | {number: node}


def set_multidir_schema(session: Session, command: Command) -> None:
    if command.get("origin") not in session.nodes.values():
        session.nodes[max(session.nodes, default=0) + 1] = command.get("origin")


def set_subgroup(session: Session, command: Command) -> None:
    if session.remembered.get(command.kind, command).get("name") != command.get("name"):
        session.connections.clear()  # those of the last subgroup
    session.remembered[command.kind] = command


def set_connection(session: Session, command: Command) -> None:
    session.connections[command.get("origin"), command.get("destination")] = command


def remembered(session: Session, kind: str, words: str) -> Command:
    if kind not in session.remembered:
        raise msg.NOT_SET.error(command=words)
    return session.remembered[kind]


def name_of(session: Session) -> str:
    return str(remembered(session, "set_subgroup", "SET SUBGROUP name").get("name"))


def given_name(session: Session, origin: Node, destination: Node) -> str:
    """Of the subscription in this direction, if SET CONNECTION has one."""
    given = session.connections.get((origin, destination))
    return (given and given.get("name")) or ""


def link(session: Session, origin: Node, destination: Node) -> Link:
    return session.both([End(QCAP, *origin), End(QAPP, *destination)])


def _leaving(session: Session, node: Node, subtype: Subtype | None) -> dict[Node, CaptureHalf]:
    """For each node that the subgroup already sends to from this one, one of those subscriptions."""
    halves = session.schema(End(QCAP, *node), writing=False).halves.find(subgroup=name_of(session))
    found = {(half.target_alias, half.apply_schema): half for half in halves}
    for half in found.values():
        if subtype and half.subtype != subtype:
            raise invalid(subtype, f"the subgroup {name_of(session)} is {_TYPES.get(half.subtype, 'of another type')}")
    return found


def _stored_numbers(session: Session, subtype: Subtype, nodes: Iterable[Node]) -> dict[Node, int]:
    """Of the nodes that the subgroup has already, as far as these nodes know them."""
    found: dict[Node, int] = {}
    for node in nodes:
        for other, half in _leaving(session, node, subtype).items():
            found |= {node: half.options["SOURCE_NODE"], other: half.options["TARGET_NODE"]}
    return found


def copies(session: Session, subtype: Subtype) -> dict[Node, Key]:
    """The table at each node, starting with the one that has the rows."""
    given = [item.values[0] for item in remembered(session, "set_tables", "SET TABLES").each("item")]
    named: dict[Node, Key] = {name[:2]: name[2:] for name in given}
    stored = _stored_numbers(session, subtype, named)
    others = [*chain.from_iterable(session.connections), *stored] or session.nodes.values()
    _, _, owner, table = given[0]
    found = {node: named.get(node, (owner, f"TGT{table}")) for node in (*named, *others)}
    is_a_pair = subtype == Subtype.BIDIRECTIONAL
    if len(named) < len(given) or len(found) < 2 or (is_a_pair and len(found) > 2):
        count = "exactly two nodes" if is_a_pair else "two nodes or more"
        raise invalid(subtype, f"SET TABLES and SET CONNECTION must name {count}, with one table at each")
    return found


def numbers(session: Session, subtype: Subtype, nodes: list[Node]) -> dict[Node, int]:
    """A node keeps its number within a subgroup."""
    if stored := _stored_numbers(session, subtype, nodes):
        if stored.keys() != set(nodes):
            its_nodes = some(map(".".join, stored))
            raise invalid(subtype, f"the subgroup {name_of(session)} has the nodes {its_nodes}, and takes no others")
        return stored
    declared = {node: number for number, node in session.nodes.items()}
    if subtype == Subtype.PEER_TO_PEER and declared.keys() >= set(nodes):
        return declared
    return {node: number for number, node in enumerate(sorted(nodes, key=lambda node: declared.get(node, 0)), 1)}


def route(session: Session, subtype: Subtype, origin: Node, destination: Node) -> Route:
    """The map of SET CONNECTION, or else the subgroup's own, or else the only one that leads there."""
    ends, stored = link(session, origin, destination), _leaving(session, origin, subtype).get(destination)
    if given := session.connections.get((origin, destination)):
        found = [Route(given.get("map"), *ends)]
    else:
        found = [way for way in routes(*ends) if not stored or way.sendq == stored.sendq]
    if len(found) != 1:
        words = f"SET CONNECTION SOURCE {'.'.join(origin)} TARGET {'.'.join(destination)} REPLQMAP"
        raise msg.NOT_SET.error(command=words)
    if stored and found[0].checked().sendq != stored.sendq:
        raise invalid(subtype, f"the subgroup {name_of(session)} already has another queue map")
    return found[0].checked()


def _other_nodes(session: Session, node: Node, subtype: Subtype | None) -> list[Node]:
    capture, apply = link(session, node, node)
    # After a run that failed between the servers, only another node may have rows left.
    sent_to = {(end.apply_alias, end.apply_schema) for end in capture.queues}
    heard_from = {(end.capture_alias, end.capture_schema) for end in apply.queues}
    neighbours = {(alias, schema) for alias, schema in sent_to & heard_from if session.knows(alias)}
    return sorted({*neighbours, *_leaving(session, node, subtype)} - {node})


def members(session: Session, node: Node, subtype: Subtype | None, table: Key | None = None) -> list[Member]:
    """Every direction of the subgroup that a node is in, or those of one of its tables."""
    found = []
    for origin, destination in permutations([node, *_other_nodes(session, node, subtype)], 2):
        ends = link(session, origin, destination)
        # Between two other nodes only peers belong to it: a pair there may have a subgroup of the same name.
        kind = {} if node in (origin, destination) else {"subtype": Subtype.PEER_TO_PEER}
        for way in routes(*ends):
            names = way.members(subgroup=name_of(session), **kind)
            found += [Member(origin, destination, ends, way, name) for name in names]
    if not table:
        return found
    its_tables = {end for member in found if (node, table) in _tables(member) for end in _tables(member)}
    return [member for member in found if its_tables.intersection(_tables(member))]


def _tables(member: Member) -> tuple[tuple[Node, Key], tuple[Node, Key]]:
    capture, apply = member.link
    half = capture.halves.get(member.name) or apply.halves.require(member.name, member.route.recvq)
    return (member.origin, half.source), (member.destination, half.target)
