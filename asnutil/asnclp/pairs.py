"""Bidirectional replication: two nodes, and for each table a pair of Q subscriptions in one subgroup."""

from asnutil.asnclp import conditions, maps, subscriptions, tables
from asnutil.asnclp.maps import Route
from asnutil.asnclp.picture import RECVQUEUES, SENDQUEUES, SUBS, Schema
from asnutil.asnclp.reader import Command
from asnutil.asnclp.session import End, Node, Session
from asnutil.asnclp.subscriptions import Names, named
from asnutil.control.sides import QAPP, QCAP
from asnutil.db2.database import Record
from asnutil.db2.model import Key
from asnutil.messages import AsnError
from asnutil.messages import asnclp as msg

_NOT_FOR_PAIRS = {"SEARCH_CONDITION": "SEARCH CONDITION", "SUPPRESS_DELETES": "SUPPRESS DELETES"}


def _invalid(reason: str) -> AsnError:
    return msg.INVALID.error(subject="Bidirectional replication", reason=reason)


def set_node(session: Session, command: Command) -> None:
    if command.get("node") not in (1, 2):
        raise _invalid("its nodes are 1 and 2")
    session.nodes[command.get("node")] = session.add_server(command), command.get("schema") or session.world.schema


def set_multidir_schema(session: Session, command: Command) -> None:
    if command.get("origin") not in session.nodes.values():
        session.nodes[max(session.nodes, default=0) + 1] = command.get("origin")


def set_subgroup(session: Session, command: Command) -> None:
    if session.remembered.get(command.kind, command).get("name") != command.get("name"):
        session.connections.clear()  # those of the last subgroup
    session.remembered[command.kind] = command


def set_connection(session: Session, command: Command) -> None:
    session.connections[command.get("origin"), command.get("destination")] = command.get("map")


def _remembered(session: Session, kind: str, words: str) -> Command:
    if kind not in session.remembered:
        raise msg.NOT_SET.error(command=words)
    return session.remembered[kind]


def _subgroup(session: Session) -> str:
    return str(_remembered(session, "set_subgroup", "SET SUBGROUP name").get("name"))


def _sides(session: Session, origin: Node, destination: Node) -> tuple[Schema, Schema]:
    return session.both([End(QCAP, *origin), End(QAPP, *destination)])


def _route(session: Session, origin: Node, destination: Node) -> Route:
    """The map of SET CONNECTION, or else the only one that leads there."""
    sides = _sides(session, origin, destination)
    if name := session.connections.get((origin, destination)):
        return Route(name, *sides).checked()
    if len(found := maps.routes(*sides)) == 1:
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


def _numbers(session: Session, subgroup: str, routes: dict[Node, Route]) -> dict[Node, int]:
    """A node keeps its number within a subgroup."""
    for (node, route), other in zip(routes.items(), reversed(routes), strict=True):
        for key in route.capture.find(SUBS, SUBGROUP=subgroup)[:1]:
            row = route.capture.row(SUBS, *key)
            if row["SUBTYPE"] != "B" or row["SENDQ"] != route.sendq:
                raise _invalid(f"the subgroup {subgroup} already has another type or another queue map")
            return {node: row["SOURCE_NODE"], other: row["TARGET_NODE"]}
    declared = {node: number for number, node in session.nodes.items()}
    return {node: number for number, node in enumerate(sorted(routes, key=lambda node: declared.get(node, 0)), 1)}


def create_pair(session: Session, command: Command) -> None:
    subgroup, copies = _subgroup(session), _copies(session)
    first, second = copies
    options = _options(command, [first, second])
    routes = {first: _route(session, first, second), second: _route(session, second, first)}
    numbers, apply = _numbers(session, subgroup, routes), routes[first].apply
    source = tables.existing(routes[first].capture, copies[first])
    if routes[first].capture.server.same_as(apply.server) and copies[first] == copies[second]:
        tables.refuse(source, "it would be its own target")
    forth = tables.shape(source, command)
    if apply.server.table(copies[second]):
        target = tables.existing(apply, copies[second])
        tables.check_target(session, forth, target)
        forth = tables.keyed(session, forth, target)
    else:
        forth = tables.keyed(session, forth)
        target = tables.create_target(apply, forth, tables.designed(forth, copies[second]), command)
    back = tables.shape(target, command)._replace(key=forth.key)
    tables.check_target(session, back, source)
    tables.refuse(source, *(f"{c.name} is a ROWID" for c in source.columns.values() if c.type.name == "ROWID"))
    names = Names()
    # Only one side starts by itself. Its Q Capture then starts the other.
    for here, there, shape, table, state in ((first, second, forth, target, "N"), (second, first, back, source, "I")):
        route, nodes = routes[here], {"SOURCE_NODE": numbers[here], "TARGET_NODE": numbers[there]}
        conditions.check(session, route.capture.server, shape.source, options[here])
        same = subscriptions.same_job(route, shape.source, copies[there])
        name = names.choose(command, shape.source, same, route.capture, route)
        values = {"STATE": state, **options[here], "SUBTYPE": "B", "SUBGROUP": subgroup, **nodes}
        subscriptions.subscribe(route, name, shape, table, values, command.place)


def _members(session: Session, node: Node, table: Key | None) -> list[tuple[Node, Route, str]]:
    """Both directions of the subgroup's pairs at a node, or of one table's, with the node that each comes from."""
    subgroup, (capture, apply) = _subgroup(session), _sides(session, node, node)
    rows = [capture.row(SUBS, *key) for key in capture.find(SUBS, SUBGROUP=subgroup)]
    if any(row["SUBTYPE"] != "B" for row in rows):
        raise _invalid(f"the subgroup {subgroup} is peer-to-peer")
    # After a run that failed between the servers, only the other node may have rows left.
    others = {(row["APPLY_ALIAS"], row["APPLY_SCHEMA"]) for _, row in capture.heads(SENDQUEUES)}
    others &= {(row["CAPTURE_ALIAS"], row["CAPTURE_SCHEMA"]) for _, row in apply.heads(RECVQUEUES)}
    others = {other for other in others if session.knows(other[0])}
    others |= {(row["TARGET_ALIAS"], row["APPLY_SCHEMA"]) for row in rows}
    found = []
    for other in sorted(others):
        for here, there, end in ((node, other, "SOURCE"), (other, node, "TARGET")):
            wanted = {"SUBGROUP": subgroup, **(named(end, table) if table else {})}
            for route in maps.routes(*_sides(session, here, there)):
                found += [(here, route, name) for name in subscriptions.members(route, **wanted)]
    return found


def _of_reference(session: Session) -> list[tuple[Node, Route, str]]:
    reference = _remembered(session, "set_reference", "SET REFERENCE TABLE")
    node = reference.get("origin")
    return _members(session, node, session.qualified(session.server(node[0]), reference.get("table")))


def alter_pair(session: Session, command: Command) -> None:
    members = _of_reference(session)
    if len(members) != 2:
        raise _invalid(f"the subgroup {_subgroup(session)} has no whole pair for the reference table")
    options = _options(command, [node for node, _, _ in members])
    for node, route, name in members:
        maps.require(route.capture, SUBS, name)
        subscriptions.alter(session, route, name, options[node])


def _drop(session: Session, members: list[tuple[Node, Route, str]]) -> None:
    if not members:
        session.say(msg.NOTHING_TO_DROP(schema=f"The subgroup {_subgroup(session)}", what="such subscriptions"))
    for _, route, name in members:
        subscriptions.drop(route.capture, name, route)


def drop_pair(session: Session, command: Command) -> None:
    _drop(session, _of_reference(session))


def drop_subgroup(session: Session, command: Command) -> None:
    if not session.nodes:
        raise msg.NOT_SET.error(command="SET MULTIDIR SCHEMA server.schema")
    _drop(session, _members(session, session.nodes[min(session.nodes)], None))
