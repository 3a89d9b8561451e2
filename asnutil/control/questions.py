"""Questions about the model that several programs ask. Each is answered here, once."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from asnutil.control.engines import QApply, QCapture
from asnutil.control.letters import LoadPhase, State, Subtype
from asnutil.control.maps import Subscription
from asnutil.control.model import CaptureHalf
from asnutil.control.patterns import pick
from asnutil.control.topology import Topology
from asnutil.db2.database import Database, same_server
from asnutil.db2.model import Key
from asnutil.db2.tokens import tokens
from asnutil.messages import findings as msg
from asnutil.messages import nearest, some


def named(subscriptions: Iterable[Subscription], patterns: Sequence[str]) -> list[Subscription]:
    """Those that SUBNAME= picks: all, if it is not given. A name or pattern that picks none is an error."""
    every = list(subscriptions)
    if not patterns:
        return every
    known = [subscription.name for subscription in every]
    picked = pick(patterns, known)
    if picked.unmatched:
        raise msg.NO_MATCH.error(names=some(picked.unmatched), hint=nearest(picked.unmatched[0], known))
    names = set(picked.names)
    return [subscription for subscription in every if subscription.name in names]


def writers(topology: Topology, db: Database, table: Key) -> list[Subscription]:
    """The subscriptions that write to a table, in any schema of its server."""
    return [
        topology.subscription(engine, half)
        for engine in topology.engines_on(db)
        if isinstance(engine, QApply) and _can_read(topology, engine)
        for half in engine.halves_by_target.get(table, ())
    ]


def readers(topology: Topology, db: Database, table: Key) -> list[Subscription]:
    """The subscriptions and publications that have a table as their source, in any schema of its server."""
    return [
        topology.subscription(engine, half)
        for engine in topology.engines_on(db)
        if isinstance(engine, QCapture) and not engine.remote_source and _can_read(topology, engine)
        for half in engine.halves_by_source.get(table, ())
    ]


def senders(topology: Topology, db: Database) -> list[Subscription]:
    """The subscriptions that replicate any table of a server."""
    captures = [engine for engine in topology.engines_on(db) if isinstance(engine, QCapture)]
    found = (each for engine in captures if _can_read(topology, engine) for each in topology.subscriptions(engine))
    return [each for each in found if not each.queue_map.publishes]


def _can_read(topology: Topology, engine: QCapture | QApply) -> bool:
    if reason := topology.halves_unread(engine):
        topology.unread[engine.name] = reason
    return not reason


def other_writers(topology: Topology, subscription: Subscription) -> list[Subscription]:
    """Who else writes to its target."""
    apply = subscription.queue_map.apply
    found = writers(topology, apply.db, subscription.target) if apply else []
    return [other for other in found if other.apply is not subscription.apply]


def ways_back(topology: Topology, subscription: Subscription) -> list[Subscription]:
    """The subscriptions out of its target that lead to its source, at once or round a ring, started or not."""
    capture, apply = subscription.queue_map.capture, subscription.queue_map.apply
    if not capture or not apply:
        return []
    return ways_between(topology, (apply.db, subscription.target), (capture.db, subscription.source))


def ways_between(topology: Topology, start: tuple[Database, Key], goal: tuple[Database, Key]) -> list[Subscription]:
    """The subscriptions out of one table whose changes can reach another."""
    start_db, start_table = start
    return [
        first
        for first in readers(topology, *start)
        if any(_may_write(onward, *goal) for onward in _onward(topology, first, {(start_db.name, start_table)}))
    ]


def untraced(topology: Topology, db: Database, table: Key) -> list[Subscription]:
    """The started subscriptions that take a table's changes to an end which is unknown, and so maybe further."""
    seen = {(db.name, table)}
    reached = (onward for first in readers(topology, db, table) for onward in _onward(topology, first, seen))
    return [each for each in reached if each.queue_map.unknown and is_started(each)]


def _onward(topology: Topology, first: Subscription, seen: set[tuple[str, Key]]) -> Iterator[Subscription]:
    """This subscription, and all that pass its changes on."""
    yield first
    apply = first.queue_map.apply
    if apply and (apply.db.name, first.target) not in seen:
        seen.add((apply.db.name, first.target))
        for following in readers(topology, apply.db, first.target):
            yield from _onward(topology, following, seen)


def _may_write(subscription: Subscription, db: Database, table: Key) -> bool:
    queue_map = subscription.queue_map
    if queue_map.publishes or subscription.target != table:
        return False
    if queue_map.apply:
        return same_server(queue_map.apply.db, db)
    named = queue_map.send.other_end if queue_map.send else None
    return not named or not named.database or named.database == db.name or named.server == db.server


def is_started(subscription: Subscription) -> bool:
    """Whether it carries changes, or will with no further command."""
    capture, apply = subscription.capture, subscription.apply
    return any(half.state != State.INACTIVE for half in (capture, apply) if half)


def replaces_its_target(half: CaptureHalf) -> bool:
    """Whether the start of this one-way subscription makes Q Apply load over the target's rows."""
    return half.subtype == Subtype.UNIDIRECTIONAL and half.load_phase == LoadPhase.AUTOMATIC


def may_echo(half: CaptureHalf) -> bool:
    """Whether it would return the changes of a way there. A change condition may leave out what Q Apply writes."""
    return half.subtype == Subtype.UNIDIRECTIONAL and not replaces_its_target(half) and not half.change_condition


def is_two_way(subscription: Subscription) -> bool:
    """Whether it is one direction of a bidirectional or peer-to-peer definition."""
    halves = (subscription.capture, subscription.apply)
    return any(half.subtype != Subtype.UNIDIRECTIONAL for half in halves if half)


def why_rows_may_stay(subscription: Subscription) -> str:
    """Why the target may rightly keep a row that the source no longer selects. Nothing if every delete is sent."""
    engine, half = subscription.queue_map.capture, subscription.capture
    if not engine or not half:
        return "its Q Capture half is not known"
    reasons = {
        "the subscription suppresses deletes": half.suppress_deletes,
        "the subscription has a change condition": bool(half.change_condition),
        "the subscription ignores cascading deletes": half.ignore_cascades,
        "the subscription ignores what triggers do": half.ignore_triggers,
        "the search condition can drop a row that has not changed": _reads_more_than_row(half.search_condition),
        f"{engine} ignores the transactions in IBMQREP_IGNTRAN": engine.ignores_transactions,
    }
    return next((reason for reason, holds in reasons.items() if holds), "")


def _reads_more_than_row(condition: str) -> bool:
    """Whether it has a subselect, or asks for the time or another special register."""
    found = tokens(f"({condition}")
    words = {token.text for before, token in pairwise(found) if token.kind == "WORD" and before.text != ":"}
    return any(word in ("SELECT", "CURRENT", "SYSDATE", "NOW") or word.startswith("CURRENT_") for word in words)
