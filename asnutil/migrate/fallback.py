"""Falling back. It raises nothing and drops nothing: only levels, and the names that follow them, change."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from asnutil.control import features
from asnutil.control.findings import remedies
from asnutil.control.levels import V1021, V1140, Level
from asnutil.control.sides import QAPP, QCAP
from asnutil.control.state import Control, Levels, Survey
from asnutil.control.table_definitions import built_in
from asnutil.control.topology import Topology
from asnutil.db2 import catalog
from asnutil.db2.database import Record, same_server
from asnutil.db2.model import LOBS
from asnutil.db2.plan import Allow, Risk, count_is
from asnutil.db2.sql import equals, literals, update
from asnutil.messages import Message, nearest, some
from asnutil.messages import migrate as msg
from asnutil.migrate import backlog, in_transit, newer_functions, target_level
from asnutil.migrate.gaps import Gap, compare
from asnutil.migrate.migration import Migration, MigrationOptions, MigrationWork, assemble
from asnutil.migrate.value_changes import ValueChange, queue_rows, to_parameters, to_queues

_INLINE_LOBS = Level(1140, 100)


class Senders(NamedTuple):
    """How a Q Apply that falls back finds out about the Q Captures that send to it."""

    topology: Callable[[Control], Topology]
    own_falls_back: bool = False  # the job takes the Q Capture of the same schema back first
    allow_backlog: bool = False


def fall_back(survey: Survey, control: Control, level: Level, senders: Senders, options: MigrationOptions) -> Migration:
    stored, rows = control.supported_levels(), queue_rows(control)
    notes: list[Message] = []
    if stored.arch == V1021:
        after = stored._replace(compatibility=_lower(stored.compatibility, level))
        work = MigrationWork(changes=_capped(control, {"COMPATIBILITY": stored.compatibility}, level))
    elif level == V1021:
        after, work = _to_1021(control, stored, rows)
        notes += newer_functions.in_use(control)
    else:
        after, work = _to_function_level(survey, control, stored, rows, level)
    work = work._replace(queues=rows)
    if work.changes and control.side == QAPP and after.active < stored.active:
        work = _with_backlog(control, work, after.active, senders, notes)
    elif work.changes:
        notes += _undrained(control, rows)
    if work.changes and control.side == QCAP and level < _INLINE_LOBS:
        notes += _inline_lobs(control)
    return assemble(survey, control, work, options, (stored, after), notes)


def lower_queues(
    survey: Survey, control: Control, level: Level, queue: str | None, options: MigrationOptions
) -> Migration:
    """For when only the other end falls back."""
    stored, side, rows = control.supported_levels(), control.side, queue_rows(control)
    if queue:
        names = [row[side.queue] for row in rows]
        if queue not in names:
            raise msg.NO_SUCH_QUEUE.error(control=control, queue=queue, hint=nearest(queue, names))
        rows = [row for row in rows if row[side.queue] == queue]
    if stored.arch == V1021:
        raise msg.NO_QUEUE_LEVELS.error(control=control, column=side.queue_level)
    above = _above(control, rows, level)
    notes = list(_undrained(control, above))
    if above and level < V1140:
        notes += newer_functions.in_use_on(control, [row[side.queue] for row in above])
    conditions = _no_others_above(control, rows, level, *([equals(side.queue, queue)] if queue else []))
    work = MigrationWork(changes=to_queues(control, above, str(level)), queues=rows, conditions=conditions)
    return assemble(survey, control, work, options, (stored, stored), notes)


def _to_1021(control: Control, stored: Levels, rows: list[Record]) -> tuple[Levels, MigrationWork]:
    # 1021 code sends every queue the format of COMPATIBILITY, so that must suit the oldest Q Apply.
    replicating = [row for row in rows if row.get("MESSAGE_FORMAT") == "C"]
    oldest = min([V1021, *(control.level(row, QCAP.queue_level) or V1021 for row in replicating)])
    changes = _capped(control, {"ARCH_LEVEL": stored.arch}, V1021)
    changes += _capped(control, {"COMPATIBILITY": stored.compatibility}, oldest)
    after = Levels(V1021, compatibility=_lower(stored.compatibility, oldest))
    return after, MigrationWork(changes=changes, conditions=newer_functions.unused(control))


def _to_function_level(
    survey: Survey, control: Control, stored: Levels, rows: list[Record], level: Level
) -> tuple[Levels, MigrationWork]:
    target_level.check_exists(level, control.db.platform)
    after = stored._replace(current=_lower(stored.current, level), tables=_lower(stored.tables, level))
    changes = to_queues(control, _above(control, rows, level), str(level))
    changes += _capped(control, {"CONTROL_TABLES_LEVEL": stored.tables, "CURRENT_LEVEL": stored.current}, level)
    gaps = _misnamed(survey, control, after.tables) if after.tables else []
    return after, MigrationWork(gaps, changes, conditions=_no_others_above(control, rows, level))


def _misnamed(survey: Survey, control: Control, level: Level) -> list[Gap]:
    definition = built_in(control.side.name, control.db.platform, level)
    gaps = compare(definition, survey.tables, control.schema, everything=False).gaps
    return [gap._replace(columns=[], narrow=[], indexes=[], data_capture=False) for gap in gaps if gap.misnamed]


def _lower(held: Level | None, level: Level) -> Level | None:
    return min(held, level) if held else None


def _capped(control: Control, held: dict[str, Level | None], level: Level) -> list[ValueChange]:
    return to_parameters(control, {column: str(level) for column, now in held.items() if now and now > level})


def _above(control: Control, rows: list[Record], level: Level) -> list[Record]:
    return [row for row in rows if (control.level(row, control.side.queue_level) or level) > level]


def _no_others_above(control: Control, rows: list[Record], level: Level, *where: str) -> list[str]:
    """A condition: the engine has raised no other queue since the plan."""
    side = control.side
    if not control.has(side.queues, side.queue_level):
        return []
    above = [row[side.queue] for row in _above(control, rows, level)]
    fine = {str(level), "", *(row[side.queue_level] or "" for row in rows if row[side.queue] not in above)}
    others = [f"{side.queue} NOT IN ({literals(sorted(above))})"] if above else []
    raised = f"{side.queue_level} NOT IN ({literals(sorted(fine))})"
    return [count_is(control.name(side.queues), 0, *where, *others, raised)]


def _undrained(control: Control, rows: Sequence[Record]) -> Iterator[Message]:
    """Only a warning: the Q Apply that is to read them stays at its level."""
    depths = backlog.Depths(control, [row[control.side.queue] for row in rows])
    if waiting := depths.waiting():
        yield msg.NOT_DRAINED(queues=waiting)
    yield from depths.never_reported()


def _with_backlog(
    control: Control, work: MigrationWork, level: Level, senders: Senders, notes: list[Message]
) -> MigrationWork:
    """A Q Apply cannot read what is in a higher format than its own, whether that waits now or is yet to be sent."""
    depths = backlog.Depths(control, [row[QAPP.queue] for row in work.queues])
    refusals = [msg.BACKLOG(control=control, queues=waiting)] if (waiting := depths.waiting()) else []
    notes += depths.never_reported()
    topology = senders.topology(control)
    for queue_map in topology.queue_maps(topology.apply()) if work.queues else ():
        capture = queue_map.capture
        if not capture:
            notes.append(msg.SENDER_UNKNOWN(recvq=queue_map.recvq, level=level, reason=queue_map.unknown))
            continue
        is_own = capture.schema == control.schema and same_server(capture.db, control.db)
        sent = features.message_format(capture, queue_map.sendq)
        if sent > level and not (is_own and senders.own_falls_back):
            job = f"{remedies.at('asnqfall', capture)} APPLY_LEVEL={level} SENDQ={queue_map.sendq} RUNNOW=Y"
            refusals.append(msg.STILL_SENDING(capture=capture, sent=sent, recvq=queue_map.recvq, level=level, job=job))
        elif unreceived := in_transit.unreceived(queue_map):
            refusals.append(msg.UNRECEIVED(recvq=queue_map.recvq, capture=capture, unreceived=unreceived))
    drained = [] if senders.allow_backlog else backlog.none_waiting(control)
    risks = [Risk(Allow.BACKLOG, refusal) for refusal in refusals]
    return work._replace(conditions=[*work.conditions, *drained], risks=risks)


def _inline_lobs(control: Control) -> Iterator[Message]:
    has_subscriptions = control.has("IBMQREP_SUBS") and control.has("IBMQREP_SRC_COLS")
    if control.parms.get("LOB_SEND_OPTION") != "I" or not has_subscriptions:
        return
    join = f"S JOIN {control.name('IBMQREP_SRC_COLS')} C ON C.SUBNAME = S.SUBNAME"
    rows = control.read("IBMQREP_SUBS", "S.SOURCE_OWNER, S.SOURCE_NAME, C.SRC_COLNAME", join)
    replicated = {(row["SOURCE_OWNER"], row["SOURCE_NAME"], row["SRC_COLNAME"]) for row in rows}
    sources = catalog.tables(control.db, catalog.Selection({row["SOURCE_OWNER"] for row in rows})) if rows else {}
    lobs = [
        f"{table}.{column.name}"
        for table in sources.values()
        for column in table.columns.values()
        if column.type.name in LOBS and (table.schema, table.name, column.name) in replicated
    ]
    if lobs:
        yield msg.INLINE_LOBS(columns=some(lobs), sql=update(control.name(QCAP.parms), {"LOB_SEND_OPTION": "S"}))
