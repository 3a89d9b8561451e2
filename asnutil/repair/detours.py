"""States that a row can pass through, so that rows which wait for each other can go on."""

from collections.abc import Iterable, Iterator, Mapping

from asnutil.db2.model import Column
from asnutil.db2.values import Value, Values, fits, kind_of, stored
from asnutil.repair.constraints import FEWER, Rule
from asnutil.repair.fixes import Fix

_SPARE_NUMBERS = (0, -1, -2, -3, 32767, 32766)
_SPARE_VALUES: Mapping[str, tuple[Value, ...]] = {
    **dict.fromkeys(("integer", "decimal", "decfloat", "float"), _SPARE_NUMBERS),
    "text": tuple("?*%=<>"),  # the same in every code page
    "date": ("0001-01-01", "0001-01-02"),
    "timestamp": ("0001-01-01-00.00.00", "0001-01-02-00.00.00"),
}


def halves(fix: Fix, awaited: Rule, broken: Iterable[Rule]) -> Iterator[tuple[Fix, Fix]]:
    """Ways to split a fix whose rules are `broken`, of which the first half may give another what it has `awaited`."""
    if len(fix.before) > 1 or len(fix.after) > 1:
        return
    rows = _letting_go(fix, awaited) if awaited.needs == FEWER else _arriving(fix, awaited, broken)
    for row in rows:
        if (row,) not in (fix.before, fix.after):
            yield (
                fix._replace(after=(row,), in_place=bool(fix.before)),
                fix._replace(before=(row,), in_place=bool(fix.after)),
            )


def _letting_go(fix: Fix, awaited: Rule) -> Iterator[Values]:
    """The old row with a null in place of the value. For a unique index, a value that no row has will do too."""
    for n, column in _free_columns(fix, awaited.slot.columns.names):
        spare = _SPARE_VALUES.get(kind_of(column.type), ()) if awaited.is_unique else ()
        for value in (None, *spare):
            if fits(value, column, fix.target.db.platform):
                yield _with(fix.before[0], {n: stored(value, column.type)})


def _arriving(fix: Fix, awaited: Rule, broken: Iterable[Rule]) -> Iterator[Values]:
    """The new row with nulls for the parents that it still lacks; or the old one with just the awaited value."""
    [new] = fix.after
    orphaned = [name for rule in broken if rule.needs != FEWER for name in rule.own.names]
    yield _with(new, {n: None for n, column in _free_columns(fix, orphaned) if column.nullable})
    if fix.before:
        yield _with(fix.before[0], {n: new[n] for n, _ in _free_columns(fix, awaited.slot.columns.names)})


def _free_columns(fix: Fix, names: Iterable[str]) -> Iterator[tuple[int, Column]]:
    """Those that can change while the next statement still finds the row."""
    target = fix.target
    for n, column in enumerate(target.columns[: target.width]):
        finds_row = n in target.pair.key or column.name in target.filtered_by
        if column.name in names and not finds_row and column.generated != "ALWAYS":
            yield n, column


def _with(row: Values, values: Mapping[int, Value]) -> Values:
    return tuple(values.get(n, value) for n, value in enumerate(row))
