"""The first proof of a switch: the definitions fit the tables, both ways, and no table is left behind."""

from collections.abc import Iterator, Sequence

from asnutil.control.findings import Finding, Ignored, finding, flow, recoded
from asnutil.control.findings.constraints import about_constraints
from asnutil.control.findings.definitions import about_definitions, about_unsubscribed
from asnutil.control.maps import Subscription
from asnutil.control.patterns import TablePattern, covered
from asnutil.control.topology import Topology
from asnutil.db2 import catalog
from asnutil.db2.database import Database
from asnutil.db2.model import Key, dotted
from asnutil.messages import WARNING, some
from asnutil.messages import switch as msg
from asnutil.switch.moves import Move


def expected_tables(db: Database, patterns: Sequence[TablePattern]) -> list[Key]:
    """Those of a source that TABLES= takes in, without views and aliases."""
    return [key for key in catalog.base_tables(db) if covered(patterns, key)] if patterns else []


def about_moves(
    topology: Topology, moves: Sequence[Move], patterns: Sequence[TablePattern], ignored: Ignored
) -> list[Finding]:
    forward = [each for move in moves for each in move.forward]
    back = [each for move in moves for each in move.back]
    found = [
        *map(_barring, about_definitions(forward, ignored)),
        *(_left_behind(moves, patterns, ignored) if patterns else _of_the_same_owners(moves, ignored)),
        *_filtered([*forward, *back]),
        *about_definitions(back, ignored),
        *about_constraints(back, ignored),
    ]
    nothing_rests = flow.Resting(topology, [])
    for queue_map in dict.fromkeys(each.queue_map for each in back):
        found += (each for engine, _ in queue_map.ends for each in flow.about_engine(engine, nothing_rests))
        found += map(_barring, flow.about_unknown_end(queue_map))
        found += flow.about_queue(queue_map, nothing_rests)
    if one_way := [dotted(each.target) for move in moves for each in move.one_way]:
        found.append(finding(msg.NO_WAY_BACK, topology.address, count=len(one_way), tables=some(one_way)))
    return found


def _barring(each: Finding) -> Finding:
    """What may be intended while the source is in use, such as a column that the target lacks, is lost with it."""
    return recoded(each, msg.BARS_SWITCH) if each.rc == WARNING else each


def _filtered(subscriptions: Sequence[Subscription]) -> Iterator[Finding]:
    for each in subscriptions:
        half, apply = each.capture, each.queue_map.apply
        if not half or not apply:
            continue
        filters = {"a search condition": half.search_condition, "SUPPRESS DELETES": half.suppress_deletes}
        if found := " and ".join(name for name, is_set in filters.items() if is_set):
            yield finding(
                msg.FILTERED, each, subname=each, filter=found, server=apply.db.name, table=dotted(each.source)
            )


def _of_the_same_owners(moves: Sequence[Move], ignored: Ignored) -> Iterator[Finding]:
    for server, capture in {move.capture.db.name: move.capture for move in moves}.items():
        moved = {each.source for move in moves if move.capture.db.name == server for each in move.forward}
        owners = {owner for owner, _ in moved}
        others = [table for table in catalog.base_tables(capture.db) if table[0] in owners and table not in moved]
        if staying := [dotted(table) for table in others if not covered(ignored, table)]:
            yield finding(msg.STAYS_BEHIND, server, count=len(staying), tables=some(staying))


def _left_behind(moves: Sequence[Move], patterns: Sequence[TablePattern], ignored: Ignored) -> Iterator[Finding]:
    every: list[Key] = []
    for server, capture in {move.capture.db.name: move.capture for move in moves}.items():
        moved = {each.source for move in moves if move.capture.db.name == server for each in move.forward}
        expected = expected_tables(capture.db, patterns)
        every += expected
        staying = [table for table in expected if table not in moved and not covered(ignored, table)]
        yield from about_unsubscribed(capture, staying)
        for table in staying:
            if table in capture.halves_by_source:
                yield finding(msg.GOES_ELSEWHERE, dotted(table), table=dotted(table))
    for pattern in patterns:
        if not any(map(pattern.covers, every)):
            yield finding(msg.NO_SUCH_TABLES, pattern, pattern=pattern)
