"""Cuts a comparison into ranges of the first key column.

Each range starts where the one before ends, and the outer two are open. So in any collation, and whatever is
inserted meanwhile, every row is in at least one.
"""

from decimal import Decimal
from itertools import pairwise
from typing import NamedTuple

from asnutil.compare.pairs import ROWS, Pair, Side, all_of, where
from asnutil.db2.values import RANGE_KINDS, Form, Value, plain, typed, unpadded
from asnutil.messages import compare as msg

RANGE_ROWS = 100_000
MOST_RANGES = 100  # without an index on the key, each range is a scan of the table
_STRAYS = 1000  # rows that may fall into another range on the other side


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


class Range(NamedTuple):
    start: Value
    stop: Value
    rows: int  # about how many
    span: tuple[int, int] | None  # where its keys are expected, if they are numbers


class Ranges:
    def __init__(self, pair: Pair, scope: Scope) -> None:
        self._pair, self._n = pair, pair.key[0]
        self._column, self._form = f"C{self._n}", pair.forms[self._n]
        self._start, self._stop = (
            self._typed("KEYFROM", scope.start, self._n),
            self._typed("KEYTO", scope.stop, self._n),
        )
        if scope.start and (self._start == self._stop or _is_after(self._start, self._stop, self._form)):
            raise msg.BAD_BOUND.error(pair=pair.name, keyword="KEYTO", value=scope.stop, wanted="more than KEYFROM")
        self._window = dict.fromkeys(pair.sides, "") if scope.window is None else self._windows(scope.window)
        self._nulls = True
        self.unlike_order = False

        def survey(side: Side) -> tuple[int, int, list[int]]:
            key, count = self._column, side.engine.count
            ends = f", MIN({key}), MAX({key})" if self._form.numbered else ""
            [(rows, keyed, *span)] = side.all(f"SELECT {count}(*), {count}({key}){ends} {self._from(side)}")
            return int(rows), int(keyed), [whole(end) for end in span if end is not None]

        source, target = pair.both(survey)
        self._larger = pair.source if source[0] >= target[0] else pair.target
        self.rows = max(source[0], target[0])
        self._nulls = source[0] > source[1] or target[0] > target[1]  # OR IS NULL can cost the index
        self._span = source[2] if self._larger is pair.source else target[2]

    def _typed(self, keyword: str, text: str | None, n: int) -> Value:
        try:
            return None if text is None else typed(text, self._pair.forms[n])
        except ValueError as wanted:
            raise msg.BAD_BOUND.error(pair=self._pair.name, keyword=keyword, value=text, wanted=wanted) from None

    def _windows(self, window: Window) -> dict[Side, str]:
        pair, n = self._pair, self._pair.source.position(window.column)
        if n is None:
            wanted = "one of the source columns that are compared"
            raise msg.BAD_BOUND.error(pair=pair.name, keyword="RANGECOL", value=window.column, wanted=wanted)
        bounds = {">=": self._typed("RANGECOL", window.low, n), "<=": self._typed("RANGECOL", window.high, n)}
        if pair.forms[n].kind == "timestamp" and len(window.high or "") == len("2027-01-04"):
            bounds["<="] = f"{window.high}-23.59.59.{'9' * pair.forms[n].length}".rstrip(".")
        if _is_after(bounds[">="], bounds["<="], pair.forms[n]):
            value = f"FROM:{window.low} TO:{window.high}"
            raise msg.BAD_BOUND.error(pair=pair.name, keyword="RANGECOL", value=value, wanted="the lower bound first")
        return {
            side: all_of(*(f"C{n} {op} {pair.constant(side, n, v)}" for op, v in bounds.items() if v is not None))
            for side in pair.sides
        }

    def condition(self, side: Side, start: Value, stop: Value) -> str:
        """Null keys belong to the range that has no start."""
        key = self._column
        low = "" if start is None else f"{key} >= {self._pair.constant(side, self._n, start)}"
        high = "" if stop is None else f"{key} < {self._pair.constant(side, self._n, stop)}"
        if high and not low and self._nulls:
            high = f"({high} OR {key} IS NULL)"
        return all_of(self._window[side], low, high)

    def _from(self, side: Side) -> str:
        return f"FROM {ROWS}{where(self.condition(side, self._start, self._stop))}"

    def cut(self, parts: int = 0) -> list[Range]:
        """Into about so many ranges of like size."""
        step = -(-self.rows // parts) if parts else max(RANGE_ROWS, -(-self.rows // MOST_RANGES))
        cuts = self._cuts(step) if step < self.rows and self._form.kind in RANGE_KINDS else {}
        if cuts and self._form.kind == "text" and not self._sorts_alike(self._ranges(cuts)):
            cuts, self.unlike_order = {}, True
        return self._ranges(cuts)

    def _ranges(self, cuts: dict[Value, int]) -> list[Range]:
        edges = [(self._start, 0), *cuts.items(), (self._stop, self.rows)]
        ends = [self._span[0], *map(whole, cuts), self._span[1]] if self._span else []
        return [
            Range(start, stop, after - before, (ends[n], ends[n + 1]) if ends else None)
            for n, ((start, before), (stop, after)) in enumerate(pairwise(edges))
        ]

    def _cuts(self, step: int) -> dict[Value, int]:
        """Key values in order, each with the number of rows before it."""
        places = range(step, self.rows, step)
        low, high = self._span or (0, 0)
        if self._form.kind == "integer" and self.rows <= high - low + 1 <= 1.5 * self.rows:
            return {low + (high - low + 1) * place // self.rows: place for place in places}
        key = self._column
        numbered = f"SELECT {key} AS K, ROW_NUMBER() OVER (ORDER BY {key}) AS N {self._from(self._larger)}"
        cut = self._larger.engine.fetched("K", self._larger.types[self._n])
        found = self._larger.all(f"SELECT N, {cut} FROM ({numbered}) AS R WHERE MOD(N - 1, {step}) = 0 ORDER BY N")
        cuts: dict[Value, int] = {}
        for place, value in found:
            cuts.setdefault(unpadded(plain(self._form)(value)), int(place) - 1)
        # A cut must be fit to type into the job that resumes there.
        return {v: place for v, place in cuts.items() if place and v not in (None, "") and str(v).isprintable()}

    def _sorts_alike(self, ranges: list[Range]) -> bool:
        """Whether the ranges hold the same numbers of rows on both sides. Digits sort alike even in EBCDIC."""

        def counts(side: Side) -> list[int]:
            conditions = (where(self.condition(side, part.start, part.stop)) for part in ranges)
            return [int(side.all(f"SELECT {side.engine.count}(*) FROM {ROWS}{c}")[0][0]) for c in conditions]

        source, target = self._pair.both(counts)
        allowed = _STRAYS + self.rows // 1000
        overlap = max(sum(source), sum(target)) - self.rows
        apart = sum(abs(a - b) for a, b in zip(source, target, strict=True)) - abs(sum(source) - sum(target))
        return max(apart, overlap) <= allowed


def _is_after(one: Value, other: Value, form: Form) -> bool:
    """The order of text is each server's own."""
    if one is None or other is None or form.kind == "text":
        return False
    return Decimal(one) > Decimal(other) if form.kind in ("integer", "decimal") else str(one) > str(other)


def whole(number: object) -> int:
    return int(Decimal(str(number).replace(",", ".")))
