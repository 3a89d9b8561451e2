"""From the fixes of several tables to one plan and its undo."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import timedelta
from typing import NamedTuple

from asnutil.control.findings.losses import EXCEPTIONS
from asnutil.control.identity import identity
from asnutil.db2.dialect import dialect
from asnutil.db2.plan import COMMIT, Plan, Step, count_is, guard, on_server
from asnutil.db2.sql import equals
from asnutil.db2.times import ServerTime, shown, sql_time
from asnutil.repair.constraints import Constraints
from asnutil.repair.fixes import Fix, TableRepair
from asnutil.repair.order import ordered
from asnutil.repair.targets import RepairTarget

FRESH_FOR = timedelta(days=1)
_UNTOUCHED = "A row that has changed since is left alone."


class Repair(NamedTuple):
    plan: Plan
    statements: Mapping[RepairTarget, Counter[str]]  # by action


class _Conditions(NamedTuple):
    whole: list[str]
    tableless: list[str]  # those of them that read no table


class _Remade:
    """Steps that are made anew for each reading, so that only the rows are held, and not their SQL."""

    def __init__(self, make: Callable[[], Iterator[Step]]) -> None:
        self._make = make

    def __iter__(self) -> Iterator[Step]:
        return self._make()


def planned(tables: Sequence[TableRepair], read_at: ServerTime, commit_count: int) -> Repair:
    """Fixes that have no order move to their table's `left`. `read_at` is the target's time before they were read."""
    db, source = tables[0].target.db, tables[0].pair.source.db
    units = _units(_in_order(tables), commit_count)
    statements: dict[RepairTarget, Counter[str]] = defaultdict(Counter)
    for fix in (fix for unit in units for fix in unit):
        statements[fix.target].update(step.action for step in fix.steps())
    if not units:
        return Repair(Plan(db, "Nothing to repair.", [], users_data=True), statements)
    fresh = {target: _while_fresh(target, read_at) for target in statements}
    here = {target: _where_it_belongs(target) for target in statements}
    backwards = _Remade(lambda: _steps(([fix.reversed() for fix in unit[::-1]] for unit in units[::-1]), here))
    purpose = (
        f"Makes the target match the source on {source.name}. {_UNTOUCHED} It is stale, and its guard fails, "
        f"after {shown(read_at.utc + FRESH_FOR)} UTC or once a subscription in it has a new exception."
    )
    steps = _Remade(lambda: _steps(units, fresh))
    return Repair(Plan(db, purpose, steps, backwards, _UNTOUCHED, users_data=True), statements)


def _in_order(tables: Sequence[TableRepair]) -> list[list[Fix]]:
    fixes = [fix for table in tables for fix in table.fixes]
    if not fixes:
        return []
    order = ordered(fixes, Constraints(tables[0].target.db, {fix.target.table_key for fix in fixes}))
    by_target = {table.target: table for table in tables}
    for fix, reason in order.left:
        by_target[fix.target].left[reason].append(fix.key)
    left = {fix for fix, _ in order.left}
    for table in tables:
        table.fixes = [fix for fix in table.fixes if fix not in left]
    return order.groups


def _units(groups: Iterable[list[Fix]], commit_count: int) -> list[list[Fix]]:
    """The first detour starts a unit: should a check constraint refuse its value, the plain fixes are committed."""
    units: list[list[Fix]] = []
    had_detour = False
    for group in groups:
        is_first_detour = len(group) > 1 and not had_detour
        if not units or len(units[-1]) >= commit_count or is_first_detour:
            units.append([])
        units[-1] += group
        had_detour |= is_first_detour
    return units


def _steps(units: Iterable[list[Fix]], conditions: Mapping[RepairTarget, _Conditions]) -> Iterator[Step]:
    """The guard stands before each commit too, so that a unit which went stale midway is rolled back whole."""
    guards = {target: guard(target.db.server, its.whole) for target, its in conditions.items()}
    yield from dict.fromkeys(guards.values())
    for unit in units:
        for fix in unit:
            yield from _conditional(fix, conditions[fix.target])
        yield from dict.fromkeys(guards[fix.target] for fix in unit)
        yield COMMIT


def _conditional(fix: Fix, conditions: _Conditions) -> list[Step]:
    """Where naming a control table could cost a constant its characters, only the guard names them."""
    steps = fix.steps(conditions.whole)
    if dialect(fix.target.db.platform).CONSTANTS_FOLLOW_TABLES and not all(step.sql.isascii() for step in steps):
        return fix.steps(conditions.tableless)
    return steps


def _where_it_belongs(target: RepairTarget) -> _Conditions:
    """For an undo, which never goes stale."""
    subscription, server = target.pair.request.subscription, [on_server(target.db.server)]
    apply = subscription.queue_map.apply if subscription else None
    return _Conditions(identity(apply.control) if apply else server, server)


def _while_fresh(target: RepairTarget, read_at: ServerTime) -> _Conditions:
    in_time = f"CURRENT TIMESTAMP - CURRENT TIMEZONE < {sql_time(read_at.utc + FRESH_FOR)}"
    subscription, tableless = target.pair.request.subscription, [on_server(target.db.server), in_time]
    if not subscription or not subscription.queue_map.apply:
        return _Conditions(tableless, tableless)
    # A change to a row that is still wrong is a conflict at the target, so an exception shows that the source moved on.
    control, recvq = subscription.queue_map.apply.control, subscription.queue_map.recvq
    newer = (equals("RECVQ", recvq), equals("SUBNAME", subscription.name), f"EXCEPTION_TIME > {sql_time(read_at.now)}")
    no_exception = count_is(control.name(EXCEPTIONS), 0, *newer)
    return _Conditions([*identity(control, [recvq]), in_time, no_exception], tableless)
