"""Has the servers sum their rows' checksums, to find the few rows of a range that are worth fetching.

Rows that have the same sum on both sides cancel, wherever each side keeps them. So the result never depends on the
two servers sorting alike; only the number of rows that are left does.
"""

from collections.abc import Sequence
from typing import NamedTuple

from asnutil.compare.pairs import MOST_TERMS, Operand, Pair, all_of, any_of, batches
from asnutil.compare.queries import where
from asnutil.compare.ranges import Range, Ranges, Span, can_bound
from asnutil.db2.database import SqlError
from asnutil.db2.sql import literals
from asnutil.db2.values import RANGE_KINDS, Values

Conditions = dict[Operand, list[str]]  # between them they select no row twice

STRETCH_ROWS = 64  # on average
SMALL_TABLE = 1000  # rows
BUCKET_ROWS = 256  # at most, until there are too many buckets
_LONG_STRETCH_ROWS = 1024  # in a range of very many rows
_MANY_ROWS = 2_000_000
_BUCKET_DIGITS = 4
_MOST_LISTED = 10_000


class _Stretch(NamedTuple):
    """Neighbouring rows, up to one that its checksum picks. So both sides cut at the same rows without being told."""

    end: Values
    checksum: str | int  # of that row
    total: int


def everything(pair: Pair, ranges: Ranges, part: Range) -> Conditions:
    return {operand: [ranges.condition(operand, part.span)] for operand in pair.operands}


def is_equal(pair: Pair, ranges: Ranges, part: Range) -> bool:
    """By one sum for the whole range. That needs no order and moves no rows, but cannot say where they differ."""

    def total(operand: Operand) -> int:
        rows = f"{operand.rows}{where(ranges.condition(operand, part.span))}"
        [(summed,)] = operand.all(f"SELECT SUM({pair.addend(operand, pair.checksum(operand))}) FROM {rows}")
        return int(summed or 0)

    source, target = pair.both(total)
    return source == target


def nothing(pair: Pair) -> Conditions:
    return {operand: [] for operand in pair.operands}


def unequal(pair: Pair, ranges: Ranges, part: Range) -> Conditions:
    """What to fetch of a range. All its other rows are the same on both sides."""
    if ranges.unlike_order or ranges.nullable or any(form.kind not in RANGE_KINDS for form in pair.key_forms):
        return _by_buckets(pair, ranges, part)
    source, target = pair.both(lambda operand: _stretches(pair, operand, ranges, part))
    matched = {(s.checksum, s.total) for s in source} & {(s.checksum, s.total) for s in target}
    most = max(len(source), len(target))
    if len(matched) < most * 7 / 8 and not _in_one_order(source, target):
        return _by_buckets(pair, ranges, part)
    if len(matched) <= most / 2:
        return everything(pair, ranges, part)
    conditions = {}
    for operand, stretches in zip(pair.operands, (source, target), strict=True):
        spans = _unmatched(stretches, matched, part.span)
        terms = (" OR ".join(ranges.condition(operand, piece) for piece in span.pieces()) for span in spans)
        conditions[operand] = [any_of(some) for some in batches(terms, MOST_TERMS)]
    return conditions


def _stretches(pair: Pair, operand: Operand, ranges: Ranges, part: Range) -> list[_Stretch]:
    """One ordered pass. The running sum takes in all rows of a key at once, so no stretch ends among duplicates."""
    key = ", ".join(f"C{n}" for n in pair.key)
    rows = f"{operand.rows}{where(ranges.condition(operand, part.span))}"
    # With its ORDER BY this is not merged into the outer selects, which would each work X out again.
    hashed = f"SELECT {key}, {pair.checksum(operand)} AS X FROM {rows} ORDER BY {key}"
    running = f"SUM({pair.addend(operand, 'X')}) OVER (ORDER BY {key})"
    summed = f"SELECT {key}, X, {running} AS S FROM ({hashed}) AS H"
    is_end = pair.hash.is_mark("X", STRETCH_ROWS if part.rows <= _MANY_ROWS else _LONG_STRETCH_ROWS)
    sql = f"SELECT {operand.listed(pair.key)}, X, S FROM ({summed}) AS R WHERE {is_end} ORDER BY {key}"
    stretches, before = [], 0
    for some in operand.select(sql):
        *columns, checksums, sums = zip(*some, strict=True)
        for end, checksum, so_far in zip(pair.keys(columns), checksums, map(int, sums), strict=True):
            if all(map(can_bound, end)):
                stretches.append(_Stretch(end, checksum, so_far - before))
                before = so_far
    return stretches


def _in_one_order(source: list[_Stretch], target: list[_Stretch]) -> bool:
    shared = {s.checksum for s in source} & {s.checksum for s in target}
    ours, theirs = ([s.end for s in side if s.checksum in shared] for side in (source, target))
    return list(dict.fromkeys(ours)) == list(dict.fromkeys(theirs))


def _unmatched(stretches: list[_Stretch], matched: set[tuple[str | int, int]], whole: Span) -> list[Span]:
    """Neighbours make one span. The rows after the last stretch have no sum, so they are always among them."""
    spans, rest = [], whole
    last_unmatched = None
    for stretch in stretches:
        if (stretch.checksum, stretch.total) not in matched:
            last_unmatched = stretch
            continue
        if last_unmatched:
            spans.append(rest._replace(high=last_unmatched.end, with_high=True))
        rest, last_unmatched = whole._replace(low=stretch.end, with_low=False), None
    return [*spans, rest]


def _by_buckets(pair: Pair, ranges: Ranges, part: Range) -> Conditions:
    """By the checksum's first bits. That needs no order, but finding the rows of a bucket takes a second scan."""
    digits = next((n for n in range(1, _BUCKET_DIGITS) if 16**n * BUCKET_ROWS >= part.rows), _BUCKET_DIGITS)

    def sums(operand: Operand) -> dict[str | int, int]:
        rows = f"{operand.rows}{where(ranges.condition(operand, part.span))}"
        hashed = f"SELECT {pair.checksum(operand)} AS X FROM {rows}"
        each = f"SELECT {pair.hash.bucket('X', digits)} AS B, {pair.addend(operand, 'X')} AS A FROM ({hashed}) AS H"
        sql = f"SELECT B, SUM(A) FROM ({each}) AS R GROUP BY B"
        return {bucket: int(total) for some in operand.select(sql) for bucket, total in some}

    source, target = pair.both(sums)
    buckets = sorted(bucket for bucket in source.keys() | target.keys() if source.get(bucket) != target.get(bucket))
    if not buckets:
        return nothing(pair)
    if len(buckets) > min(16**digits // 2, _MOST_LISTED):
        return everything(pair, ranges, part)
    listed = literals(buckets)

    def in_buckets(operand: Operand) -> str:
        bucket = pair.hash.bucket(pair.checksum(operand), digits)
        return all_of(ranges.condition(operand, part.span), f"{bucket} IN ({listed})")

    return {operand: [in_buckets(operand)] for operand in pair.operands}


def small_and_equal(pairs: Sequence[Pair]) -> dict[Pair, int]:
    """Those that are, with their numbers of rows, in one query for each side. All have the same two servers."""

    def totals(first: Operand) -> dict[int, tuple[int, int]]:
        selects = []
        for n, pair in enumerate(pairs):
            operand = pair.source if first.role == "source" else pair.target
            hashed = f"SELECT {pair.checksum(operand)} AS X FROM {operand.rows} FETCH FIRST {SMALL_TABLE + 1} ROWS ONLY"
            selects.append(f"SELECT {n}, COUNT(*), SUM({pair.addend(operand, 'X')}) FROM ({hashed}) AS H")
            operand.fetched += 1
        rows = first.db.execute(f"{' UNION ALL '.join(selects)} FOR READ ONLY").rows
        return {n: (count, int(total or 0)) for n, count, total in rows}

    try:
        source, target = pairs[0].both(totals)
    except SqlError:  # each is then compared alone, and the one at fault is named
        return {}
    return {pairs[n]: count for n, (count, _) in source.items() if count <= SMALL_TABLE and source[n] == target[n]}
