"""Bidirectional replication: two nodes, and for each table a pair of Q subscriptions in one subgroup."""

from typing import NamedTuple

from asnutil.asnclp import conditions, subscriptions
from asnutil.asnclp.reader import Command
from asnutil.asnclp.session import End, Link, Node, Session
from asnutil.control.letters import State, Subtype
from asnutil.control.sides import QAPP, QCAP
from asnutil.db2.database import Record
from asnutil.db2.model import Key
from asnutil.definitions import shapes, subscribing, targets
from asnutil.definitions.planned_catalog import key_of, refuse
from asnutil.definitions.routes import Route, routes
from asnutil.definitions.shapes import Shape
from asnutil.definitions.subscribing import Names
from asnutil.definitions.targets import Target
from asnutil.messages import AsnError
from asnutil.messages import asnclp as msg

_NOT_FOR_PAIRS = {"SEARCH_CONDITION": "SEARCH CONDITION", "SUPPRESS_DELETES": "SUPPRESS DELETES"}


class Member(NamedTuple):
    """One direction of a pair."""

    origin: Node
    link: Link
    route: Route
    name: str


def _invalid(reason: str) -> AsnError:
    return msg.INVALID.error(subject="Bidirectional replication", reason=reason)


def set_node(session: Session, command: Command) -> None:
    if command.get("node") not in (1, 2):
        raise _invalid("its nodes are 1 and 2")
    session.nodes[command.get("node")] = session.add_server(command), command.get("schema") or session.settings.schema


def set_multidir_schema(session: Session, command: Command) -> None:
    if command.get("origin") not in session.nodes.values():
        session.nodes[max(session.nodes, default=0) + 1] = command.get("origin")


def set_subgroup(session: Session, command: Command) -> None:
    if session.remembered.get(command.kind, command).get("name") != command.get("name"):
        session.connections.clear()  # those of the last subgroup
    session.remembered[command.kind] = command


def set_connection(session: Session, command: Command) -> None:
    session.connections[command.get("origin"), command.get("destination")] = command


def _remembered(session: Session, kind: str, words: str) -> Command:
    if kind not in session.remembered:
        raise msg.NOT_SET.error(command=words)
    return session.remembered[kind]


def _subgroup(session: Session) -> str:
    return str(_remembered(session, "set_subgroup", "SET SUBGROUP name").get("name"))


def _link(session: Session, origin: Node, destination: Node) -> Link:
    return session.both([End(QCAP, *origin), End(QAPP, *destination)])


def _route(session: Session, origin: Node, destination: Node) -> Route:
    """The map of SET CONNECTION, or else the only one that leads there."""
    link = _link(session, origin, destination)
    if given := session.connections.get((origin, destination)):
        return Route(given.get("map"), *link).checked()
    if len(found := routes(*link)) == 1:
        return found[0].checked()
    raise msg.NOT_SET.error(command=f"SET CONNECTION SOURCE {'.'.join(origin)} TARGET {'.'.join(destination)} REPLQMAP")


def _options(command: Command, nodes: list[Node]) -> dict[Node, Record]:
    """By the node that the changes come from."""
    options = {item.get("origin"): item.columns for item in command.each("item")}
    if len(options) < len(command.each("item")) or not options.keys() <= set(nodes):
        raise _invalid(f"FROM NODE names {' or '.join(map('.'.join, nodes))}, once each")
    for column, words in _NOT_FOR_PAIRS.items():
        if any(given.get(column) not in (None, "N") for given in options.values()):
            raise _invalid(f"it takes no {words}")
    return {node: options.get(node, {}) for node in nodes}


def _copies(session: Session) -> dict[Node, Key]:
    """The table at each node, starting with the one that has the rows."""
    given = [item.values[0] for item in _remembered(session, "set_tables", "SET TABLES").each("item")]
    copies: dict[Node, Key] = {name[:2]: name[2:] for name in given}
    _, _, owner, table = given[0]
    for node in [node for ends in session.connections for node in ends] or session.nodes.values():
        copies.setdefault(node, (owner, f"TGT{table}"))
    if len(copies) != 2 or len({name[:2] for name in given}) < len(given):
        raise _invalid("SET TABLES and SET CONNECTION must name exactly two nodes, with one table at each")
    return copies


def _numbers(session: Session, subgroup: str, ways: dict[Node, Route]) -> dict[Node, int]:
    """A node keeps its number within a subgroup."""
    for (node, route), other in zip(ways.items(), reversed(ways), strict=True):
        for half in route.capture.halves.find(subgroup=subgroup)[:1]:
            if half.subtype != Subtype.BIDIRECTIONAL or half.sendq != route.sendq:
                raise _invalid(f"the subgroup {subgroup} already has another type or another queue map")
            return {node: half.options["SOURCE_NODE"], other: half.options["TARGET_NODE"]}
    declared = {node: number for number, node in session.nodes.items()}
    return {node: number for number, node in enumerate(sorted(ways, key=lambda node: declared.get(node, 0)), 1)}


def _both_shapes(session: Session, route: Route, first: Key, second: Key) -> tuple[Shape, Shape]:
    """Of the table that has the rows, and of its copy, which is made if it is missing."""
    source = route.capture.catalog.existing(first)
    subscribing.check_apart(route, source, second)
    forth = shapes.shape(source)
    if route.apply.catalog.table(second):
        copy = route.apply.catalog.existing(second)
        targets.check_columns(forth, copy, session.say)
        forth = shapes.keyed(forth, session.say, copy)
    else:
        forth = shapes.keyed(forth, session.say)
        copy = targets.create(route.apply, forth, Target(second))
    back = shapes.shape(copy)._replace(key=forth.key)
    targets.check_columns(back, source, session.say)
    refuse(source, *(f"{c.name} is a ROWID" for c in source.columns.values() if c.type.name == "ROWID"))
    return forth, back


def create_pair(session: Session, command: Command) -> None:
    subgroup, copies = _subgroup(session), _copies(session)
    first, second = copies
    options = _options(command, [first, second])
    ways = {first: _route(session, first, second), second: _route(session, second, first)}
    numbers, names = _numbers(session, subgroup, ways), Names()
    shape_at = dict(zip(copies, _both_shapes(session, ways[first], copies[first], copies[second]), strict=True))
    # Only one side starts by itself. Its Q Capture then starts the other.
    for here, there, state in ((first, second, State.NEW), (second, first, State.INACTIVE)):
        route, shape, target = ways[here], shape_at[here], shape_at[there].source
        conditions.check(session, route.capture.db, shape.source, options[here])
        given = session.connections.get((here, there))
        name = names.subscription(route, shape.source, key_of(target), (given and given.get("name")) or "")
        values = {"STATE": state, **options[here], "SUBTYPE": Subtype.BIDIRECTIONAL, "SUBGROUP": subgroup}
        values |= {"SOURCE_NODE": numbers[here], "TARGET_NODE": numbers[there]}
        subscriptions.check_start(_link(session, here, there).capture, name, values)
        subscribing.define(route, name, shape, target, values)


def _other_nodes(session: Session, node: Node, subgroup: str) -> list[Node]:
    capture, apply = _link(session, node, node)
    halves = capture.halves.find(subgroup=subgroup)
    if any(half.subtype != Subtype.BIDIRECTIONAL for half in halves):
        raise _invalid(f"the subgroup {subgroup} is peer-to-peer")
    # After a run that failed between the servers, only the other node may have rows left.
    sent_to = {(end.apply_alias, end.apply_schema) for end in capture.queues}
    heard_from = {(end.capture_alias, end.capture_schema) for end in apply.queues}
    neighbours = {(alias, schema) for alias, schema in sent_to & heard_from if session.knows(alias)}
    return sorted(neighbours | {(half.target_alias, half.apply_schema) for half in halves})


def _members(session: Session, node: Node, table: Key | None) -> list[Member]:
    """Both directions of the subgroup's pairs at a node, or of one table's."""
    subgroup = _subgroup(session)
    found = []
    for other in _other_nodes(session, node, subgroup):
        for here, there, end in ((node, other, "source"), (other, node, "target")):
            link, of_the_table = _link(session, here, there), {end: table} if table else {}
            for route in routes(*link):
                found += [Member(here, link, route, name) for name in route.members(subgroup=subgroup, **of_the_table)]
    return found


def _of_reference(session: Session) -> list[Member]:
    reference = _remembered(session, "set_reference", "SET REFERENCE TABLE")
    node = reference.get("origin")
    return _members(session, node, session.qualified(session.server(node[0]), reference.get("table")))


def alter_pair(session: Session, command: Command) -> None:
    members = _of_reference(session)
    if len(members) != 2:
        raise _invalid(f"the subgroup {_subgroup(session)} has no whole pair for the reference table")
    options = _options(command, [member.origin for member in members])
    for member in members:
        subscriptions.alter(session, member.link, member.route, member.name, options[member.origin])


def _drop(session: Session, members: list[Member]) -> None:
    if not members:
        session.say(msg.NOTHING_TO_DROP(schema=f"The subgroup {_subgroup(session)}", what="such subscriptions"))
    for member in members:
        subscriptions.drop(member.link, member.route, member.name)


def drop_pair(session: Session, command: Command) -> None:
    _drop(session, _of_reference(session))


def drop_subgroup(session: Session, command: Command) -> None:
    if not session.nodes:
        raise msg.NOT_SET.error(command="SET MULTIDIR SCHEMA server.schema")
    _drop(session, _members(session, session.nodes[min(session.nodes)], None))
