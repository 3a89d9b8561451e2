"""The commands that make all directions of one table's two-way definition."""

from collections.abc import Iterable, Iterator, Sequence

from asnutil.asnclp.printing.gathering import engines_of
from asnutil.asnclp.printing.subscriptions import Told
from asnutil.asnclp.printing.words import Renaming, command, listed, quoted
from asnutil.control.engines import Engine
from asnutil.control.letters import Subtype
from asnutil.control.maps import Subscription
from asnutil.control.model import CaptureHalf
from asnutil.db2.model import dotted
from asnutil.definitions import shapes
from asnutil.messages import AsnError

Group = Sequence[Subscription]


def _sent(member: Subscription) -> CaptureHalf:
    assert member.capture
    return member.capture


def _are_peers(group: Group) -> bool:
    return _sent(group[0]).subtype == Subtype.PEER_TO_PEER


def in_order(group: Group) -> list[Subscription]:
    """The first one's source loads the others. No column says which that was, so the default names must."""
    made_copies = {f"TGT{member.source[1]}" for member in group}

    def rank(member: Subscription) -> tuple[bool, str, int, str]:
        node = member.capture.options["SOURCE_NODE"] if member.capture else 0
        return member.source[1] in made_copies, member.name[-4:], node, member.name

    return sorted(group, key=rank)


def load_tables(groups: Iterable[Group]) -> None:
    """In one look at each server's catalog."""
    wanted: dict[Engine, list[tuple[str, str]]] = {}
    for member in (member for group in groups for member in group):
        if member.queue_map.capture:
            wanted.setdefault(member.queue_map.capture, []).append(member.source)
    for engine, keys in wanted.items():
        engine.catalog.load(keys)


def obstacles(group: Group, told: Sequence[Told]) -> Iterator[str]:
    """Of whole subscriptions. The commands name no columns, so the tables must give the same ones again."""
    sources = {(member.queue_map.source_name, member.source) for member in group}
    targets = {(member.queue_map.target_name, member.target) for member in group}
    if sources != targets or len(group) != len(sources) * (len(sources) - 1):
        yield "not all of its directions are there, with one schema for both engines of a node"
    yield from _obstacles_of_nodes(group)
    if _are_peers(group) and any((each.source, each.target) != (told[0].source, told[0].target) for each in told):
        yield "its directions have different options, and CREATE QSUB SUBTYPE P gives all the same"
    yield from _obstacles_of_tables(group)


def _obstacles_of_nodes(group: Group) -> Iterator[str]:
    numbers = {member.queue_map.source_name: _sent(member).options["SOURCE_NODE"] for member in group}
    if not _sent(group[0]).subgroup or len({_sent(member).subtype for member in group}) > 1:
        yield "it has no subgroup, or one of several types"
    if _are_peers(group) and any(engines_of(member.queue_map)[0].db.platform != "luw" for member in group):
        yield "IBM's triggers for a peer on z/OS are not published"
    if not _are_peers(group) and sorted(numbers.values()) != [1, 2]:
        yield "its nodes are not 1 and 2"
    for member in group:
        ends = numbers[member.queue_map.source_name], numbers.get(member.queue_map.target_name)
        halves = [half for half in (member.capture, member.apply) if half]
        if any((half.options["SOURCE_NODE"], half.options["TARGET_NODE"]) != ends for half in halves):
            yield f"{member.name} has other numbers for the nodes"


def _obstacles_of_tables(group: Group) -> Iterator[str]:
    for member in group:
        table = engines_of(member.queue_map)[0].catalog.table(member.source)
        assert member.apply
        if not table or set(table.columns) != set(_sent(member).column_names):
            yield f"{member.name} does not have exactly the columns of {dotted(member.source)}"
        elif any(column.source != column.target for column in member.apply.columns):
            yield f"{member.name} has a column with another name at the target"
    key = _key_by_the_tables(group[0])
    if any(_sent(member).key != key for member in group):
        yield "its key is not the one that its tables give"


def _key_by_the_tables(first: Subscription) -> tuple[str, ...]:
    capture, apply = engines_of(first.queue_map)
    source, target = capture.catalog.table(first.source), apply.catalog.table(first.target)
    try:
        return shapes.keyed(shapes.shape(source), lambda warning: None, target).key if source else ()
    except AsnError:
        return ()


def _node(engine: Engine, rename: Renaming) -> str:
    return f"{quoted(rename(engine.db.name))}.{quoted(rename(engine.schema))}"


def setting(group: Group, rename: Renaming) -> list[str]:
    """The subgroup and its nodes, which the tables of a subgroup share."""
    lines = command(f"SET SUBGROUP {quoted(_sent(group[0]).subgroup)}")
    word = "PEER" if _are_peers(group) else "BIDI"
    nodes = {_sent(member).options["SOURCE_NODE"]: engines_of(member.queue_map)[0] for member in group}
    for number, engine in sorted(nodes.items()):
        server, schema = quoted(rename(engine.db.name)), quoted(rename(engine.schema))
        lines += command(f"SET {word} NODE {number} SERVER DB {server} SCHEMA {schema}")
    return lines


def creation(group: Group, told: Sequence[Told], rename: Renaming) -> list[str]:
    lines, tables, directions = [], dict[str, str](), []
    for member, clauses in zip(group, told, strict=True):
        origin, destination = (_node(engine, rename) for engine in engines_of(member.queue_map))
        assert member.queue_map.send
        lines += command(
            f"SET CONNECTION SUBNAME {quoted(member.name)}",
            f"SOURCE {origin} TARGET {destination}",
            f"REPLQMAP {quoted(rename(member.queue_map.send.map_name))}",
        )
        tables.setdefault(origin, f"{origin}.{rename.table(*member.source)}")
        if clauses.source or clauses.target:
            directions += [f"FROM NODE {origin}", *_under("SOURCE", clauses.source), *_under("TARGET", clauses.target)]
    lines += command(f"SET TABLES {listed(tables.values())}")
    if _are_peers(group):
        options = [*_under("SOURCE", told[0].source), *_under("TARGET", told[0].target)]
        return lines + command("CREATE QSUB SUBTYPE P", *options)
    return lines + command("CREATE QSUB SUBTYPE B", *directions)


def _under(word: str, clauses: list[str]) -> list[str]:
    return [word, *clauses] if clauses else []
