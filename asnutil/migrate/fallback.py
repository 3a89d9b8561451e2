"""Falling back. It raises nothing and drops nothing: only levels, and the names that follow them, change."""

from collections.abc import Iterator

from asnutil.control.definitions import built_in
from asnutil.control.levels import V1021, V1140, Level
from asnutil.control.sides import QCAP
from asnutil.control.state import Control, Levels, Survey
from asnutil.db2 import catalog
from asnutil.db2.database import Record, read
from asnutil.db2.model import LOBS
from asnutil.db2.plan import count_is
from asnutil.db2.sql import equals, literals, update
from asnutil.messages import Message, nearest, some
from asnutil.messages import migrate as msg
from asnutil.migrate import functions, target
from asnutil.migrate.differences import compare
from asnutil.migrate.migration import Migration, Options, Work, assemble
from asnutil.migrate.values import Change, queue_rows, to_parameters, to_queues

_INLINE_LOBS = Level(1140, 100)


def fall_back(survey: Survey, control: Control, level: Level, options: Options) -> Migration:
    stored, rows = control.supported_levels(), queue_rows(control)
    notes: list[Message] = []
    if stored.arch == V1021:
        after = stored._replace(compatibility=stored.compatibility and min(stored.compatibility, level))
        work = Work(changes=_capped(control, {"COMPATIBILITY": stored.compatibility}, level))
    elif level == V1021:
        # 1021 code sends every queue the format of COMPATIBILITY, so that must suit the oldest Q Apply.
        replicating = [row for row in rows if row.get("MESSAGE_FORMAT") == "C"]
        oldest = min([V1021, *(control.level(row, QCAP.queue_level) or V1021 for row in replicating)])
        after = Levels(V1021, compatibility=stored.compatibility and min(stored.compatibility, oldest))
        changes = _capped(control, {"ARCH_LEVEL": stored.arch}, level)
        changes += _capped(control, {"COMPATIBILITY": stored.compatibility}, oldest)
        work = Work(changes=changes, conditions=functions.unused(control))
        notes += functions.in_use(control)
    else:
        target.check_exists(level, control.db.platform)
        after = stored._replace(
            current=stored.current and min(stored.current, level), tables=stored.tables and min(stored.tables, level)
        )
        caps = {"CONTROL_TABLES_LEVEL": stored.tables, "CURRENT_LEVEL": stored.current}
        changes = to_queues(control, _above(control, rows, level), str(level)) + _capped(control, caps, level)
        work = Work(changes=changes, conditions=_no_others_above(control, rows, level))
        if after.tables:
            definition = built_in(control.side.name, control.db.platform, after.tables)
            gaps = compare(definition, survey.tables, control.schema, everything=False).gaps
            misnamed = [g._replace(columns=[], narrow=[], indexes=[], data_capture=False) for g in gaps if g.misnamed]
            work = work._replace(gaps=misnamed)
    if work.changes:
        notes += _undrained(control, rows)
    if control.side == QCAP and level < _INLINE_LOBS and work.changes:
        notes += _inline_lobs(control)
    return assemble(survey, control, work, options, (stored, after), notes)


def lower_queues(survey: Survey, control: Control, level: Level, queue: str | None, options: Options) -> Migration:
    """For when only the other end falls back."""
    stored, side, rows = control.supported_levels(), control.side, queue_rows(control)
    if queue:
        names = [row[side.queue] for row in rows]
        if queue not in names:
            raise msg.NO_SUCH_QUEUE.error(control=control, queue=queue, hint=nearest(queue, names))
        rows = [row for row in rows if row[side.queue] == queue]
    if stored.arch == V1021:
        raise msg.NO_QUEUE_LEVELS.error(control=control, column=side.queue_level)
    changes = to_queues(control, _above(control, rows, level), str(level))
    lowered = [name for change in changes for name in change.queues]
    notes = list(_undrained(control, [row for row in rows if row[side.queue] in lowered]))
    if lowered and level < V1140:
        notes += functions.in_use_on(control, lowered)
    conditions = _no_others_above(control, rows, level, *([equals(side.queue, queue)] if queue else []))
    return assemble(survey, control, Work(changes=changes, conditions=conditions), options, (stored, stored), notes)


def _capped(control: Control, held: dict[str, Level | None], level: Level) -> list[Change]:
    return to_parameters(control, {column: str(level) for column, now in held.items() if now and now > level})


def _above(control: Control, rows: list[Record], level: Level) -> list[Record]:
    return [row for row in rows if (control.level(row, control.side.queue_level) or level) > level]


def _no_others_above(control: Control, rows: list[Record], level: Level, *where: str) -> list[str]:
    """A guard's condition: the engine has raised no other queue since the plan."""
    column = control.side.queue_level
    if not control.has(control.side.queues, column):
        return []
    above = _above(control, rows, level)
    fine = {str(level), "", *(row[column] or "" for row in rows)} - {row[column] for row in above}
    return [
        count_is(control.name(control.side.queues), len(above), *where, f"{column} NOT IN ({literals(sorted(fine))})")
    ]


def _undrained(control: Control, queues: list[Record]) -> Iterator[Message]:
    """Older code cannot read the messages that are still queued in the newer format."""
    side = control.side
    if not queues or not control.has(side.queue_monitor, side.queue_depth):
        return
    table, queue = control.name(side.queue_monitor), side.queue
    sql = (
        f"SELECT M.{queue}, M.{side.queue_depth} FROM {table} M JOIN "
        f"(SELECT {queue}, MAX(MONITOR_TIME) AS NEWEST FROM {table} GROUP BY {queue}) N "
        f"ON M.{queue} = N.{queue} AND M.MONITOR_TIME = N.NEWEST WITH UR"
    )
    depths = {name.rstrip(): depth for name, depth in read(control.db, f"{control.schema}.{side.queue_monitor}", sql)}
    names = [row[queue] for row in queues]
    if waiting := [f"{name} ({depths[name]} messages)" for name in names if depths.get(name)]:
        yield msg.NOT_DRAINED(queues=some(waiting, 100))
    if silent := [name for name in names if name not in depths]:
        yield msg.NEVER_REPORTED(queues=some(silent))


def _inline_lobs(control: Control) -> Iterator[Message]:
    if control.parms.get("LOB_SEND_OPTION") != "I" or not (
        control.has("IBMQREP_SUBS") and control.has("IBMQREP_SRC_COLS")
    ):
        return
    join = f"S JOIN {control.name('IBMQREP_SRC_COLS')} C ON C.SUBNAME = S.SUBNAME"
    rows = control.read("IBMQREP_SUBS", "S.SOURCE_OWNER, S.SOURCE_NAME, C.SRC_COLNAME", join)
    replicated = {tuple(row.values()) for row in rows}
    sources = catalog.tables(control.db, catalog.Selection({owner for owner, _, _ in replicated})) if rows else {}
    lobs = [
        f"{table}.{column.name}"
        for table in sources.values()
        for column in table.columns.values()
        if column.type.name in LOBS and (table.schema, table.name, column.name) in replicated
    ]
    if lobs:
        yield msg.INLINE_LOBS(columns=some(lobs), sql=update(control.name(QCAP.parms), {"LOB_SEND_OPTION": "S"}))
