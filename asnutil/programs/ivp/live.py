"""Probes of a schema in service. They only query, and the suite rolls back after each."""

from functools import partial
from itertools import pairwise

from asnutil.control.engines import AnyEngine
from asnutil.control.sides import QAPP, QCAP, Side
from asnutil.control.state import heartbeat
from asnutil.db2 import catalog
from asnutil.db2.catalog import Selection
from asnutil.db2.database import LOCKED, SqlError, run
from asnutil.db2.dialect import dialect
from asnutil.db2.times import duration, timestamp
from asnutil.programs.ivp.jobs import reference
from asnutil.programs.ivp.probe import MIGRATION, Fails, NotTried, Probe, expect
from asnutil.programs.ivp.rig import Rig

_MONITOR_ROWS = 20


def _catalog_queries(rig: Rig) -> str:
    db, selection = rig.db, Selection([rig.live_schema])
    tables = catalog.tables(db, selection).values()
    for query in (catalog.grants, catalog.dependents, catalog.pending_changes, catalog.reorg_pending):
        query(db, selection)
    spaces = catalog.tablespaces(db)
    control = [table for table in tables if table.name.startswith("IBMQREP_") and table.kind == "T"]
    expect("the control tables with no column", sum(not table.columns for table in control), 0)
    homeless = sum((table.database, table.tablespace) not in spaces for table in control if table.tablespace)
    expect("the control tables in an unknown table space", homeless, 0)
    return f"It has {len(control)} control tables."


def _rows(rig: Rig) -> str:
    levels = (f"{engine.side.engine} is at {engine.levels.active}." for engine in rig.live_engines)
    halves = sum(len(engine.halves) for engine in rig.live_engines)
    return f"{' '.join(levels)} Halves of subscriptions: {halves}."


def _definitions(rig: Rig) -> None:
    for engine in rig.live_engines:
        rig.run(f"ASNCATM CHECK {engine.side.name} RUNNOW=N", SCHEMA=engine.schema, REFERENCE=reference(rig))


def _engine(rig: Rig, side: Side) -> AnyEngine:
    for engine in rig.live_engines:
        if engine.side == side:
            return engine
    raise NotTried(f"The schema has no {side.engine}.")


def _holds_its_lock(side: Side, rig: Rig) -> None:
    engine = _engine(rig, side)
    before = heartbeat(engine.control)
    if not before.fresh:
        raise NotTried(f"{side.engine} is not running.")
    if _is_locked(engine):
        return
    rig.clock.wait(before.next_due.total_seconds())  # an engine that has just stopped looks alive for one interval
    if heartbeat(engine.control).newest == before.newest:
        raise NotTried(f"{side.engine} is not running.")
    if not _is_locked(engine):  # it may have been started during the wait
        raise Fails(f"{side.engine} writes monitor rows, and {side.enq} is not locked.")


def _is_locked(engine: AnyEngine) -> bool:
    """By a query, and not by LOCK TABLE. Under RR it cannot avoid the lock, as it may under CS on z/OS."""
    try:
        for setting in dialect(engine.db.platform).SESSION:
            engine.db.execute(setting)
        run(engine.db, f"SELECT COUNT(*) FROM {engine.control.name(engine.side.enq)} WITH RR")
    except SqlError as error:
        if error.sqlcode in LOCKED:
            return True
        raise
    finally:
        engine.db.rollback()
    return False


def _monitor_interval(rig: Rig) -> None:
    """A mistaken unit would be a factor of 1,000. An interval that a command has changed is within 100."""
    judged = 0
    for engine in rig.live_engines:
        newest = f"ORDER BY MONITOR_TIME DESC FETCH FIRST {_MONITOR_ROWS} ROWS ONLY"
        rows = engine.rows(engine.side.monitor, "DISTINCT MONITOR_TIME", rest=newest)
        times = [timestamp(row["MONITOR_TIME"]) for row in rows]
        gaps = [(later - earlier).total_seconds() for later, earlier in pairwise(times)]
        interval = engine.monitor_interval.total_seconds()
        if len(rows) < _MONITOR_ROWS:
            continue
        judged += 1
        if min(gaps) > interval * 100:
            apart = f"{engine.side.engine}'s monitor rows are {duration(min(gaps))} or more apart"
            raise Fails(f"{apart}, and MONITOR_INTERVAL is read as {duration(interval)}.")
    if not judged:
        raise NotTried("There are too few monitor rows.")


_LOCK_USERS = "ASNQSTAT, and the test for a running engine in migration scripts"
PROBES = (
    Probe("live.catalog", _catalog_queries, MIGRATION),
    Probe("live.rows", _rows, "any program that reads subscriptions"),
    Probe("live.definitions", _definitions, MIGRATION, needs="live.rows"),
    Probe("live.capture-lock", partial(_holds_its_lock, QCAP), _LOCK_USERS, needs="live.rows"),
    Probe("live.apply-lock", partial(_holds_its_lock, QAPP), _LOCK_USERS, needs="live.rows"),
    Probe("live.monitor-interval", _monitor_interval, "ASNQSTAT, ASNQCUT, ASNQLAT", needs="live.rows"),
)
