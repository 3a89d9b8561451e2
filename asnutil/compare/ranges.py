"""Counts a comparison's rows, and cuts it into ranges of keys.

Each range starts where the one before ends, and the outer two are open. So in any collation, and whatever is
inserted meanwhile, every row is in at least one.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from decimal import Decimal
from itertools import pairwise, takewhile
from typing import NamedTuple

from asnutil.compare.pairs import Operand, Pair, all_of
from asnutil.compare.queries import where
from asnutil.db2.sql import quoted
from asnutil.db2.tokens import STRING
from asnutil.db2.values import RANGE_KINDS, Form, Value, Values, typed
from asnutil.messages import compare as msg

FIRST_RANGE = 25_000  # rows, so that it soon shows whether the tables differ, and how long they will take
LARGEST_RANGE = 1_000_000  # rows, unless there would be too many
MOST_RANGES = 100  # without an index on the key, each range is a scan of the table
_STRAYS = 1000  # rows that may fall into another range on the other side
_ITEM = rf"{STRING}|[^,'()\s]++"


class Window(NamedTuple):
    """RANGECOL: a column's values from one bound to the other, both included."""

    column: str
    low: str | None
    high: str | None


class Scope(NamedTuple):
    """The rows that a job was asked to compare, as its parameters give them."""

    start: str | None = None
    stop: str | None = None  # not included
    window: Window | None = None

    def __str__(self) -> str:
        column, low, high = self.window or (None, None, None)
        parts = {"keys from": self.start, "keys below": self.stop, f"{column} from": low, f"{column} up to": high}
        return ", ".join(f"{what} {value}" for what, value in parts.items() if value is not None)


class Span(NamedTuple):
    """The keys between two bounds. A bound gives the first columns of a key, and an empty one is open."""

    low: Values = ()
    high: Values = ()
    with_low: bool = True
    with_high: bool = False

    @property
    def fixed(self) -> int:
        """How many of the first columns have one value all through it."""
        low = self.low if self.with_low else self.low[:-1]
        high = self.high if self.with_high else self.high[:-1]
        return next((n for n, (a, b) in enumerate(zip(low, high, strict=False)) if a != b), min(len(low), len(high)))

    def pieces(self) -> list["Span"]:
        """From (1, 999) to (2, 3) an index reads all of 1 and 2, unless it is asked for each end apart."""
        first, last = self.low[: self.fixed + 1], self.high[: self.fixed + 1]
        if first in (self.low, last) or last == self.high:
            return [self]
        return [
            self._replace(high=first, with_high=True),
            Span(first, last, with_low=False),
            self._replace(low=last, with_low=True),
        ]


class Range(NamedTuple):
    span: Span
    rows: int  # about how many


def can_bound(value: Value) -> bool:
    """Whether a value means the same when it goes back to the server."""
    return value is not None and (not isinstance(value, str) or (value.isprintable() and "\ufffd" not in value))


def between(pair: Pair, operand: Operand, span: Span, nullable: Collection[int] = ()) -> str:
    """A condition that an index on the key can serve. A null in one of the `nullable` columns sorts first."""

    def beyond(bound: Values, sign: str, inclusive: bool) -> str:
        sql = ""
        for n, value in reversed(list(zip(pair.key, bound, strict=False))[span.fixed :]):
            column, constant = f"C{n}", pair.constant(operand, n, value)
            if sql:
                sql = f"{column} {sign}= {constant} AND ({column} {sign} {constant} OR {sql})"
            else:
                sql = f"{column} {sign}{'=' * inclusive} {constant}"
            if sign == "<" and n in nullable:
                sql = f"({sql} OR {column} IS NULL)"
        return sql

    same = pair.key_is(operand, span.low[: span.fixed])
    return all_of(same, beyond(span.low, ">", span.with_low), beyond(span.high, "<", span.with_high))


def in_order(key: Values, forms: Sequence[Form]) -> tuple[object, ...]:
    """What sorts a key as every server does, but for its strings."""
    return tuple(Decimal(str(v)) if form.kind == "decimal" else v for v, form in zip(key, forms, strict=False))


def as_typed(pair: Pair, bound: Values) -> str:
    """For KEYFROM= and KEYTO=."""
    if len(pair.key) == 1:
        return str(bound[0])
    parts = (quoted(str(v)) if form.kind == "text" else str(v) for v, form in zip(bound, pair.key_forms, strict=False))
    return f"({','.join(parts)})"


class Ranges:
    def __init__(self, pair: Pair, scope: Scope) -> None:
        self._pair, self.scope = pair, scope
        self._whole = Span(self._bound("KEYFROM", scope.start), self._bound("KEYTO", scope.stop))
        if self._is_empty(self._whole):
            raise msg.BAD_BOUND.error(pair=pair.name, keyword="KEYTO", value=scope.stop, wanted="more than KEYFROM")
        self._window = self._windows(scope.window) if scope.window else dict.fromkeys(pair.operands, "")
        self.unlike_order = False
        self.nullable = [n for n in pair.key if any(_may_be_null(operand, n) for operand in pair.operands)]
        (self.source_rows, at_source), (self.target_rows, at_target) = pair.both(self._count)
        self.nullable = sorted(at_source | at_target)  # OR IS NULL can cost the index, so only where there are nulls
        self.rows = max(self.source_rows, self.target_rows)

    def _count(self, operand: Operand) -> tuple[int, set[int]]:
        """Its rows, and the key columns that hold a null."""
        counts = ", ".join(f"COUNT_BIG({item})" for item in ("*", *(f"C{n}" for n in self.nullable)))
        [(rows, *filled)] = operand.all(f"SELECT {counts} {self._from(operand, self._whole)}")
        return int(rows), {n for n, count in zip(self.nullable, filled, strict=True) if count != rows}

    def condition(self, operand: Operand, span: Span) -> str:
        return all_of(self._window[operand], between(self._pair, operand, span, self.nullable))

    def _from(self, operand: Operand, span: Span) -> str:
        return f"FROM {operand.rows}{where(self.condition(operand, span))}"

    # The job's own bounds

    def _bound(self, keyword: str, text: str | None) -> Values:
        if text is None:
            return ()
        pair, parts = self._pair, [text]
        if len(pair.key) > 1 and re.fullmatch(rf"\(\s*(?:{_ITEM})\s*(?:,\s*(?:{_ITEM})\s*)*\)", text):
            parts = [part[1:-1].replace("''", "'") if part[0] == "'" else part for part in re.findall(_ITEM, text)]
        if len(parts) > len(pair.key):
            wanted = f"no more than the key's {len(pair.key)} columns"
            raise msg.BAD_BOUND.error(pair=pair.name, keyword=keyword, value=text, wanted=wanted)
        return tuple(self._typed(keyword, part, n) for part, n in zip(parts, pair.key, strict=False))

    def _is_empty(self, span: Span) -> bool:
        if not span.low or not span.high:
            return False
        for low, high, form in zip(span.low, span.high, self._pair.key_forms, strict=False):
            if low != high:
                return _is_after(low, high, form)
        return len(span.low) >= len(span.high)

    def _typed(self, keyword: str, text: str | None, n: int) -> Value:
        try:
            return None if text is None else typed(text, self._pair.forms[n])
        except ValueError as wanted:
            raise msg.BAD_BOUND.error(pair=self._pair.name, keyword=keyword, value=text, wanted=wanted) from None

    def _windows(self, window: Window) -> dict[Operand, str]:
        pair, n = self._pair, self._pair.source.position(window.column)
        if n is None:
            wanted = "one of the source columns that are compared"
            raise msg.BAD_BOUND.error(pair=pair.name, keyword="RANGECOL", value=window.column, wanted=wanted)
        form = pair.forms[n]
        low, high = self._typed("RANGECOL", window.low, n), self._typed("RANGECOL", window.high, n)
        if form.kind == "timestamp" and len(window.high or "") == len("2027-01-04"):  # a date alone means its end
            high = f"{window.high}-23.59.59.{'9' * form.length}".rstrip(".")
        if _is_after(low, high, form):
            value = f"FROM:{window.low} TO:{window.high}"
            raise msg.BAD_BOUND.error(pair=pair.name, keyword="RANGECOL", value=value, wanted="the lower bound first")
        bounds = {sign: value for sign, value in ((">=", low), ("<=", high)) if value is not None}
        return {
            operand: all_of(*(f"C{n} {sign} {pair.constant(operand, n, value)}" for sign, value in bounds.items()))
            for operand in pair.operands
        }

    # Cutting

    def for_one_job(self) -> list[Range]:
        """Tables of unlike size need no small first range to show that they differ."""
        largest = max(LARGEST_RANGE, self.rows // MOST_RANGES)
        first = FIRST_RANGE if self.source_rows == self.target_rows else largest
        return self._cut(range(first, self.rows, largest))

    def split(self, parts: int) -> list[Range]:
        """Into about so many ranges of like size."""
        return self._cut(range(0, self.rows, -(-self.rows // parts) or 1))

    def _cut(self, places: Sequence[int]) -> list[Range]:
        larger = self._pair.source if self.source_rows >= self.target_rows else self._pair.target
        cuts = larger.db.start(lambda: list(self._cuts(larger, places))).result() if places else []
        ranges = self._ranges([(bound, place) for bound, place in cuts if place])
        if len(ranges) > 1 and not self._pair.has_one_order and not self._sorts_alike(ranges):
            self.unlike_order = True
            return self._ranges([])
        return ranges

    def _ranges(self, cuts: Iterable[tuple[Values, int]]) -> list[Range]:
        edges = [(self._whole.low, 0), *cuts, (self._whole.high, self.rows)]
        return [Range(Span(low, high), after - before) for (low, before), (high, after) in pairwise(edges)]

    def _cuts(self, operand: Operand, places: Iterable[int]) -> Iterator[tuple[Values, int]]:
        """The key at each place, by walking the index from the one before. It must be fit to type into a job."""
        pair, rest, passed = self._pair, self._whole, 0
        columns = list(takewhile(lambda n: pair.forms[n].kind in RANGE_KINDS, pair.key))
        order = ", ".join(f"C{n}" for n in columns)
        for place in places if columns else ():
            one = f"ORDER BY {order} OFFSET {place - passed} ROWS FETCH FIRST 1 ROW ONLY"
            for row in operand.all(f"SELECT {operand.listed(columns)} {self._from(operand, rest)} {one}"):
                [key] = pair.keys([[value] for value in row])
                bound = tuple(takewhile(lambda value: can_bound(value) and value != "", key))
                if bound != rest.low[: len(bound)]:
                    yield bound, place
                    rest, passed = rest._replace(low=bound), place

    def _sorts_alike(self, ranges: list[Range]) -> bool:
        """Whether the ranges hold the same numbers of rows on both sides. Digits sort alike even in EBCDIC."""

        def counts(operand: Operand) -> list[int]:
            each = (f"SELECT {n}, COUNT_BIG(*) {self._from(operand, part.span)}" for n, part in enumerate(ranges))
            return [int(count) for _, count in sorted(operand.all(" UNION ALL ".join(each)))]

        source, target = self._pair.both(counts)
        overlap = max(sum(source), sum(target)) - self.rows
        apart = sum(abs(a - b) for a, b in zip(source, target, strict=True)) - abs(sum(source) - sum(target))
        return max(apart, overlap) <= _STRAYS + self.rows // 1000


def _may_be_null(operand: Operand, n: int) -> bool:
    column = operand.columns[n]
    return column is None or column.nullable


def _is_after(one: Value, other: Value, form: Form) -> bool:
    """The order of text is each server's own."""
    if one is None or other is None or form.kind == "text":
        return False
    return Decimal(one) > Decimal(other) if form.kind in ("integer", "decimal") else str(one) > str(other)
