"""Subscriptions for tables that have none, made like those of their neighbours: the tables of the same owner."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from asnutil.control import questions, rows
from asnutil.control.engines import QApply
from asnutil.control.findings.catalogs import SubscribedTables
from asnutil.control.letters import LoadPhase, State, TargetType
from asnutil.control.maps import QueueMap, Subscription
from asnutil.control.model import CAPSTART, Signal
from asnutil.db2.model import Key, Placement, Table, dotted
from asnutil.db2.order import parents_first
from asnutil.definitions import shapes, subscribing
from asnutil.definitions.routes import Route
from asnutil.definitions.subscribing import Names
from asnutil.definitions.targets import WantedTarget
from asnutil.drift.drafts import LeftToDba, ReleaseDraft, SourceDraft
from asnutil.messages import REFUSED, AsnError, some
from asnutil.messages import findings as findings_msg

_INHERITED = """HAS_LOADPHASE LOAD_TYPE MODELQ CAPTURE_LOAD CONFLICT_RULE CONFLICT_ACTION ERROR_ACTION OKSQLSTATES
    SUPPRESS_DELETES ALL_CHANGED_ROWS IGNTRIG IGNCASDEL IGNSETNULL REPL_ADDCOL CAPTURE_TRUNCATE""".split()  # noqa: SIM905
_MADE_BY_DB2 = re.compile(r"DSN\d{5}")  # a z/OS database in which nobody else may create a table
_BY_HAND = "Define it with ASNCLP, or give IGNORE=."


class Style(NamedTuple):
    """What a new subscription takes from a neighbour."""

    owner: str  # of the target
    prefix: str  # of the target's name
    suffix: str
    logmarker: bool
    on_standby: bool
    values: tuple[tuple[str, object], ...]
    obstacle: str  # why the neighbour cannot be copied


class Newcomer(NamedTuple):
    source: Table
    queue_map: QueueMap
    apply: QApply
    style: Style
    target: WantedTarget


def subscribe_all(work: ReleaseDraft) -> None:
    """They start together and parents first, so none goes to the source until every target is ready."""
    newcomers = Neighbourhood(work).newcomers() if work.survey.unsubscribed else []
    for apply, draft in work.targets.items():
        draft.catalog.load(each.target.key for each in newcomers if each.apply is apply)
    # The first pass plans the targets' halves. If that leaves them nothing to do, the source's are for now.
    accepted = _subscribe(work, work.blank(), newcomers)
    source = work.source(target_is_ready=all(_is_at_target(work, each) for each in accepted))
    _subscribe(work, source, accepted)


def _is_at_target(work: ReleaseDraft, newcomer: Newcomer) -> bool:
    key, draft = newcomer.target.key, work.targets[newcomer.apply]
    stored = newcomer.apply.halves_by_target.get(key, ())
    source = newcomer.source.key
    return key not in draft.catalog.planned and any(half.source == source for half in stored)


def _subscribe(work: ReleaseDraft, source: SourceDraft, newcomers: Sequence[Newcomer]) -> list[Newcomer]:
    accepted, names = [], Names()
    for newcomer in newcomers:
        try:
            _subscribe_one(work, source, names, newcomer)
            accepted.append(newcomer)
        except LeftToDba as why:
            work.decline(newcomer.source, str(newcomer.source), why)
        except AsnError as error:
            if error.messages[0].rc > REFUSED:  # Db2 failed
                raise
            work.decline(newcomer.source, str(newcomer.source), LeftToDba(error.messages[0].text.rstrip("."), _BY_HAND))
    return accepted


def _subscribe_one(work: ReleaseDraft, source: SourceDraft, names: Names, newcomer: Newcomer) -> None:
    table, queue_map, apply, style, target = newcomer
    assert queue_map.send
    route = Route(queue_map.send.map_name, source.draft, work.targets[apply]).checked()
    values = {**dict(style.values), "STATE": State.INACTIVE if style.on_standby else State.NEW}
    existing = route.apply.catalog.table(target.key)
    if existing:
        target = WantedTarget(target.key, exists=True)
        if target.key not in route.apply.catalog.planned:
            _check_existing(work, route, newcomer, existing)
    name = names.subscription(route, table, target.key)
    subscribing.subscribe(route, name, shapes.shape(table, logmarker=style.logmarker), target, values, lambda _: None)
    half = source.draft.halves.require(name)
    work.resumed.add(name)
    if style.on_standby:
        return
    ready = source.draft.journal.ready_as_source.get(half.source, ())
    if not work.survey.capture.open_signals.get(name):
        whole = work.outbox.has_columns(name, half.column_names)
        source.send(work.survey.capture.standing(half), Signal(CAPSTART, name), [*ready, whole])
    if half.load_phase == LoadPhase.NONE:
        source.needs_repair(Subscription(name, queue_map, half, None), "like its neighbours, it has no load")


def _check_existing(work: ReleaseDraft, route: Route, newcomer: Newcomer, table: Table) -> None:
    here = (work.survey.capture.db, newcomer.source.key)
    back = questions.ways_between(work.survey.topology, (newcomer.apply.db, newcomer.target.key), here)
    started = [each.name for each in back if questions.is_started(each)]
    if started and not newcomer.style.on_standby:
        raise LeftToDba(f"it is itself the target of {started[0]}, and changes would go round", _BY_HAND)
    if not any(index.unique for index in table.indexes):  # as when an earlier script's CREATE INDEX failed
        remedy = "Create one on the source's key, and run this job again."
        raise LeftToDba(f"{table} at {newcomer.apply.db.name} has no unique index", remedy)
    loads = dict(newcomer.style.values)["HAS_LOADPHASE"] == LoadPhase.AUTOMATIC
    if loads and not newcomer.style.on_standby and route.apply.catalog.has_rows(table):
        raise LeftToDba(f"a load would replace the rows that {table} has at {newcomer.apply.db.name}", _BY_HAND)


class Neighbourhood:
    def __init__(self, work: ReleaseDraft) -> None:
        self.work, self.survey = work, work.survey
        self._standby = {each.subject for each in self.survey.states if each.id == findings_msg.STANDBY.id}
        self._by_owner: dict[str, dict[QueueMap, list[SubscribedTables]]] = defaultdict(lambda: defaultdict(list))
        self._maps_of: dict[Key, set[QueueMap]] = defaultdict(set)
        self._usual: dict[tuple[str, QueueMap], tuple[Style, Placement]] = {}
        for pair in self.survey.pairs:
            each = pair.subscription
            if each.capture and each.apply and pair.target:
                self._by_owner[each.capture.source_owner][each.queue_map].append(pair)
                self._maps_of[each.source].add(each.queue_map)

    def newcomers(self) -> list[Newcomer]:
        tables = self.survey.catalog_of(self.survey.capture)
        relatives = defaultdict(list)
        for key in tables.foreign_keys:
            relatives[key.child].append(key.parent)
            relatives[key.parent].append(key.child)
        found = []
        for group in parents_first(set(self.survey.unsubscribed), tables.foreign_keys):
            for table in filter(None, map(tables.table, group)):
                try:
                    found.append(self._newcomer(table, relatives[table.key]))
                except LeftToDba as why:
                    self.work.decline(table, str(table), why)
        return found

    def _newcomer(self, table: Table, relatives: Sequence[Key]) -> Newcomer:
        queue_map = self._queue_map(table, relatives)
        if (table.schema, queue_map) not in self._usual:
            self._usual[table.schema, queue_map] = self._most_common(self._by_owner[table.schema][queue_map])
        style, placement = self._usual[table.schema, queue_map]
        if style.obstacle:
            raise LeftToDba(f"its neighbours {style.obstacle}", _BY_HAND)
        if not any(index.unique for index in table.indexes):
            remedy = f"Create one, and run this job again. Or: {_BY_HAND}"
            raise LeftToDba("it has no unique index, and two equal rows would stop its subscription", remedy)
        self._maps_of[table.key].add(queue_map)
        assert queue_map.apply
        target = WantedTarget((style.owner, style.prefix + table.name + style.suffix), placement=placement)
        return Newcomer(table, queue_map, queue_map.apply, style, target)

    def _queue_map(self, table: Table, relatives: Sequence[Key]) -> QueueMap:
        """Only within one queue does a parent row arrive before its children."""
        candidates = list(self._by_owner[table.schema])
        related = [each for each in candidates if any(each in self._maps_of[key] for key in relatives)]
        candidates = related or candidates
        if not candidates:
            raise LeftToDba(f"no table of {table.schema} has a subscription to copy", _BY_HAND)
        if len(candidates) > 1:
            queues = some(each.sendq for each in candidates)
            raise LeftToDba(
                f"its neighbours use several queues: {queues}", "Pick the neighbours to copy with SUBNAME=."
            )
        return candidates[0]

    def _most_common(self, neighbours: Sequence[SubscribedTables]) -> tuple[Style, Placement]:
        styles = Counter(self._style(pair.subscription) for pair in neighbours)
        places = Counter(_placement(pair.target) for pair in neighbours if pair.target)
        # In a tie, the one that cannot be copied wins: a filter may be there to keep rows at home.
        return max(styles, key=lambda style: (styles[style], bool(style.obstacle))), places.most_common(1)[0][0]

    def _style(self, neighbour: Subscription) -> Style:
        assert neighbour.capture and neighbour.apply
        row = rows.APPLY_HALVES.to_row(neighbour.apply) | rows.CAPTURE_HALVES.to_row(neighbour.capture)
        owner, name = neighbour.target
        prefix, _, suffix = name.partition(neighbour.capture.source_name)
        return Style(
            owner,
            prefix,
            suffix,
            logmarker=any(each.target == shapes.LOGMARKER.name for each in neighbour.apply.columns),
            on_standby=neighbour.name in self._standby,
            values=tuple((column, row[column]) for column in _INHERITED if column in row),
            obstacle=_obstacle(neighbour),
        )


def _obstacle(neighbour: Subscription) -> str:
    assert neighbour.capture and neighbour.apply
    obstacles = {
        "are bidirectional or peer-to-peer": questions.is_two_way(neighbour),
        "fill CCD tables": neighbour.apply.target_type == TargetType.CCD,
        "have search or change conditions": neighbour.capture.search_condition or neighbour.capture.change_condition,
        f"have targets with names of their own, such as {dotted(neighbour.target)}": (
            neighbour.capture.source_name not in neighbour.apply.target_name
        ),
    }
    return next((reason for reason, holds in obstacles.items() if holds), "")


def _placement(neighbour: Table) -> Placement:
    """On z/OS a table space holds one table, so only the database is shared."""
    if not neighbour.database:
        return Placement(tablespace=neighbour.tablespace)
    return Placement() if _MADE_BY_DB2.fullmatch(neighbour.database) else Placement(neighbour.database)
