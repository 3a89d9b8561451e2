"""Bidirectional and peer-to-peer replication: for each table, a Q subscription from every node to every other."""

from collections.abc import Iterator, Sequence

from asnutil.asnclp import conditions, subgroups, subscriptions
from asnutil.asnclp.reader import Command
from asnutil.asnclp.schemas import ApplySchema
from asnutil.asnclp.session import Link, Node, Session
from asnutil.asnclp.subgroups import Member, invalid
from asnutil.control.letters import LoadPhase, State, Subtype
from asnutil.control.model import NO_OPTIONS
from asnutil.db2.database import Record
from asnutil.db2.model import Key, Table
from asnutil.db2.plan import Allow, Risk
from asnutil.definitions import peers, shapes, subscribing, targets
from asnutil.definitions.planned_catalog import PlannedCatalog, refuse
from asnutil.definitions.routes import Route
from asnutil.definitions.shapes import Shape
from asnutil.definitions.subscribing import Names
from asnutil.definitions.targets import WantedTarget
from asnutil.messages import AsnError
from asnutil.messages import asnclp as msg

Ways = dict[tuple[Node, Node], Route]
_ONLY_ONE_WAY = {"SEARCH_CONDITION": "SEARCH CONDITION", "SUPPRESS_DELETES": "SUPPRESS DELETES"}
_NOT_FOR_PEERS = {**_ONLY_ONE_WAY, "CONFLICT_RULE": "CONFLICT RULE", "CONFLICT_ACTION": "CONFLICT ACTION"}


def _subtype(command: Command) -> Subtype:
    return Subtype.PEER_TO_PEER if command.kind.endswith("peers") else Subtype.BIDIRECTIONAL


def _options(command: Command, nodes: Sequence[Node]) -> dict[Node, Record]:
    """By the node that the changes come from. Peers all have the same."""
    subtype = _subtype(command)
    options = {item.get("origin"): item.columns for item in command.each("item")}
    if len(options) < len(command.each("item")) or not options.keys() <= set(nodes):
        raise invalid(subtype, f"FROM NODE names {' or '.join(map('.'.join, nodes))}, once each")
    found = {node: options.get(node, command.columns) for node in nodes}
    for column, words in (_NOT_FOR_PEERS if subtype == Subtype.PEER_TO_PEER else _ONLY_ONE_WAY).items():
        if any(given.get(column) not in (None, "N") for given in found.values()):
            raise invalid(subtype, f"it takes no {words}")
    return found


def _directions(nodes: Sequence[Node]) -> Iterator[tuple[Node, Node]]:
    """In the order in which IBM's tools number the subscriptions of three peers."""
    first, second = nodes[:2]
    yield from ((first, second), (second, first))
    for count, joining in enumerate(nodes[2:], 2):
        for member in reversed(nodes[:count]):
            yield from ((joining, member), (member, joining))


def create_two_way(session: Session, command: Command) -> None:
    subtype, subgroup = _subtype(command), subgroups.name_of(session)
    copies = subgroups.copies(session, subtype)
    nodes = list(copies)
    options, numbers = _options(command, nodes), subgroups.numbers(session, subtype, nodes)
    ways = {ends: subgroups.route(session, subtype, *ends) for ends in _directions(nodes)}
    are_peers = subtype == Subtype.PEER_TO_PEER
    shape_at = _peers(session, ways, copies, numbers) if are_peers else _shapes(session, ways, copies)
    # Peers are all named after the first table, so that their numbers show which that was.
    names, usual = (Names(copies[nodes[0]][1]), peers.VALUES) if are_peers else (Names(), NO_OPTIONS)
    for (here, there), route in ways.items():
        shape, target, link = shape_at[here], shape_at[there].source, subgroups.link(session, here, there)
        conditions.check(session, route.capture.db, shape.source, options[here])
        name = names.subscription(route, shape.source, target.key, subgroups.given_name(session, here, there))
        # Of two nodes one starts by itself, and its Q Capture then starts the other. More join one at a time.
        state = State.NEW if len(nodes) == 2 and here == nodes[0] else State.INACTIVE
        values = {"STATE": state, **usual, **options[here], "SUBTYPE": subtype, "SUBGROUP": subgroup}
        values |= {"SOURCE_NODE": numbers[here], "TARGET_NODE": numbers[there]}
        subscriptions.check_start(link.capture, name, values)
        if here == nodes[0] and not link.capture.halves.get(name):
            link.capture.journal.risks += _load_from_nothing(link, shape.source, target, values)
            if len(nodes) > 2:
                session.say(msg.PEER_JOINS(node=".".join(there), name=name, first=".".join(here)))
        subscribing.define(route, name, shape, target, values)


def _load_from_nothing(link: Link, source: Table, target: Table, values: Record) -> Iterator[Risk]:
    """As when SET TABLES has its tables the wrong way round."""
    loads = values.get("HAS_LOADPHASE", LoadPhase.AUTOMATIC) == LoadPhase.AUTOMATIC
    if loads and _has_rows(link.apply.catalog, target) and _has_rows(link.capture.catalog, source) is False:
        first, other = f"{source} on {link.capture.db.name}", f"{target} on {link.apply.db.name}"
        yield Risk(Allow.TWOWAY, msg.EMPTY_FIRST(first=first, other=other))


def _has_rows(server: PlannedCatalog, table: Table) -> bool | None:
    """None if it may not be read. Whoever defines replication need not be allowed to."""
    try:
        return table.key not in server.planned and server.has_rows(table)
    except AsnError:
        return None


def _peers(session: Session, ways: Ways, copies: dict[Node, Key], numbers: dict[Node, int]) -> dict[Node, Shape]:
    """The same as _shapes, with version columns and triggers at each node."""
    applies: dict[Node, ApplySchema] = {node: subgroups.link(session, node, node).apply for node in copies}
    for node, apply in applies.items():
        if apply.db.platform != "luw":
            reason = f"{apply.db.name} is on z/OS, for which IBM's triggers are not published"
            raise invalid(Subtype.PEER_TO_PEER, reason)
        if apply.catalog.table(copies[node]):
            peers.add_version_columns(apply, copies[node])
    found = _shapes(session, ways, copies)
    for node, apply in applies.items():
        peers.add_tombstones(apply)
        key, capture = copies[node], subgroups.link(session, node, node).capture
        made = peers.add_triggers(apply, key, numbers[node], session.say)
        for ready in (capture.journal.ready_as_source, apply.journal.ready_as_target):
            ready[key] = (*ready.get(key, ()), *made)
    return found


def _shapes(session: Session, ways: Ways, copies: dict[Node, Key]) -> dict[Node, Shape]:
    """Of the table at each node, with one key for all. A copy that is missing is made."""
    first, *others = copies
    source = ways[first, others[0]].capture.catalog.existing(copies[first])
    refuse(source, *(f"{c.name} is a ROWID" for c in source.columns.values() if c.type.name == "ROWID"))
    found = {first: shapes.shape(source)}
    for node in others:
        route = ways[first, node]
        subscribing.check_apart(route, source, copies[node])
        copy = route.apply.catalog.table(copies[node]) and route.apply.catalog.existing(copies[node])
        if copy:
            targets.check_columns(found[first], copy, session.say)
        found[first] = shapes.keyed(found[first], session.say, copy)
        copy = copy or targets.create(route.apply, found[first], WantedTarget(copies[node]))
        found[node] = shapes.shape(copy)._replace(key=found[first].key)
        targets.check_columns(found[node], source, session.say)
    return found


def _of_reference(session: Session, subtype: Subtype) -> list[Member]:
    reference = subgroups.remembered(session, "set_reference", "SET REFERENCE TABLE")
    node = reference.get("origin")
    return subgroups.members(session, node, subtype, session.qualified(session.server(node[0]), reference.get("table")))


def alter_two_way(session: Session, command: Command) -> None:
    subtype = _subtype(command)
    members = _of_reference(session, subtype)
    nodes = list(dict.fromkeys(node for member in members for node in (member.origin, member.destination)))
    if not members or len(members) != len(nodes) * (len(nodes) - 1):
        whole = "pair" if subtype == Subtype.BIDIRECTIONAL else "set of subscriptions"
        raise invalid(
            subtype, f"the subgroup {subgroups.name_of(session)} has no whole {whole} for the reference table"
        )
    options = _options(command, nodes)
    for member in members:
        subscriptions.alter(session, member.link, member.route, member.name, options[member.origin])


def _drop(session: Session, members: list[Member]) -> None:
    if not members:
        session.say(msg.NOTHING_TO_DROP(schema=f"The subgroup {subgroups.name_of(session)}", what="such subscriptions"))
    for member in members:
        half = member.link.capture.halves.get(member.name)
        subscriptions.drop(member.link, member.route, member.name)
        if half and half.subtype == Subtype.PEER_TO_PEER:
            session.say(msg.VERSIONS_STAY())


def drop_two_way(session: Session, command: Command) -> None:
    _drop(session, _of_reference(session, _subtype(command)))


def drop_subgroup(session: Session, command: Command) -> None:
    if not session.nodes:
        raise msg.NOT_SET.error(command="SET MULTIDIR SCHEMA server.schema")
    _drop(session, subgroups.members(session, session.nodes[min(session.nodes)], None))
