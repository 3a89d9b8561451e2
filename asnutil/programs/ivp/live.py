"""Probes of a schema in service. They only query, and the suite rolls back after each."""

from functools import partial

from asnutil.control.engines import AnyEngine
from asnutil.control.sides import QAPP, QCAP, Side
from asnutil.control.state import heartbeat
from asnutil.db2 import catalog
from asnutil.db2.catalog import Selection
from asnutil.db2.database import meets_a_lock
from asnutil.db2.dialect import dialect
from asnutil.programs.ivp.jobs import reference
from asnutil.programs.ivp.probe import MIGRATION, Fails, NotTried, Probe, expect
from asnutil.programs.ivp.rig import Rig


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
    count = f"SELECT COUNT(*) FROM {engine.control.name(engine.side.enq)} WITH RR"
    return meets_a_lock(engine.db, *dialect(engine.db.platform).SESSION, count)


_LOCK_USERS = "ASNQSTAT, and the test for a running engine in migration scripts"
PROBES = (
    Probe("live.catalog", _catalog_queries, MIGRATION),
    Probe("live.rows", _rows, "any program that reads subscriptions"),
    Probe("live.definitions", _definitions, MIGRATION, needs="live.rows"),
    Probe("live.capture-lock", partial(_holds_its_lock, QCAP), _LOCK_USERS, needs="live.rows"),
    Probe("live.apply-lock", partial(_holds_its_lock, QAPP), _LOCK_USERS, needs="live.rows"),
)
