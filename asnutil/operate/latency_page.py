"""ASNQLAT's page: one HTML file with inline SVG, no script, and nothing to fetch."""

import math
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from itertools import groupby
from typing import NamedTuple

from asnutil.control.sides import QAPP, QCAP, Side
from asnutil.db2.times import shown, timestamp
from asnutil.messages import Message
from asnutil.operate import joblog
from asnutil.operate.causes import Analysis
from asnutil.operate.latency import PARTS, STAGES, Sample
from asnutil.operate.pages import rendered

WIDTH, HEIGHT = 900, 140  # of a chart's plot
_TICK_MINUTES = (1, 5, 15, 30, 60, 180, 360, 720, 1440, 2880, 10080)


class Chart(NamedTuple):
    title: str
    top: float
    areas: list[tuple[str, str]]  # a series' name and its SVG path, the highest first


class Timeline:
    """One queue's time axis."""

    def __init__(self, analysis: Analysis) -> None:
        assert analysis.history and analysis.queue_map.apply
        self._periods = analysis.history.periods
        self._interval = analysis.queue_map.apply.monitor_interval
        self._start = timestamp(analysis.history.total.first) - self._interval
        self._length = timestamp(analysis.history.total.last) - self._start

    def _x(self, time: datetime) -> float:
        return round((time - self._start) / self._length * WIDTH, 1)

    def span(self, sample: Sample) -> tuple[float, float]:
        """A row tells of the interval before it."""
        return self._x(timestamp(sample.first) - self._interval), self._x(timestamp(sample.last))

    def ticks(self) -> list[tuple[float, str]]:
        least = self._length / timedelta(minutes=9)
        step = timedelta(minutes=next((m for m in _TICK_MINUTES if m >= least), math.ceil(least / 1440) * 1440))
        midnight = self._start.replace(hour=0, minute=0, second=0, microsecond=0)
        first = midnight + math.ceil((self._start - midnight) / step) * step
        times = (first + n * step for n in range(int((self._start + self._length - first) / step) + 1))
        return [
            (self._x(t), f"{t:%H:%M}" if t.hour or t.minute else f"{t:%m-%d}") for t in times if self._x(t) <= WIDTH
        ]

    def charts(self) -> list[Chart]:
        seconds = self._interval.total_seconds()
        return [
            self._chart("End-to-end latency, ms", STAGES, Sample.mean),
            self._chart("Apply latency, ms", list(PARTS), Sample.mean),
            self._chart("Transactions a second", ["rate"], lambda s, _: s.transactions / s.rows / seconds),
            self._chart("Messages on the receive queue", ["depth"], lambda s, _: s.depth / s.rows),
        ]

    def _chart(self, title: str, names: Sequence[str], value: Callable[[Sample, str], float]) -> Chart:
        stacks = [[max(0, value(period, name)) for name in names] for period in self._periods]
        highest = max(1, *map(sum, stacks))
        power = 10 ** math.floor(math.log10(highest))
        top = next(n * power for n in (1, 2, 3, 4, 6, 8, 10) if n * power >= highest)
        spans = [self.span(period) for period in self._periods]
        areas = []
        for n, name in enumerate(names, 1):
            path, end = [f"M0 {HEIGHT}"], 0.0
            for (left, right), stack in zip(spans, stacks, strict=True):
                gap = f"V{HEIGHT}H{left:g}" if left > end + 1 else ""  # no rows: draw nothing
                path.append(f"{gap}V{HEIGHT * (1 - sum(stack[:n]) / top):.1f}H{(end := right):g}")
            areas.append((name, "".join(path) + f"V{HEIGHT}Z"))
        return Chart(title, top, areas[::-1])


def _boxes(analyses: Sequence[Analysis], side: Side) -> list[tuple[str, str, int, int]]:
    """An engine's name and level, and the first row and number of rows of its queues."""
    boxes, row = [], 0
    for (name, engine), group in groupby(
        analyses,
        lambda a: (
            (a.queue_map.source_name, a.queue_map.capture)
            if side == QCAP
            else (a.queue_map.target_name, a.queue_map.apply)
        ),
    ):
        count = len(list(group))
        boxes.append((name, f"{side.engine} {engine.levels.active if engine else 'unknown'}", row, count))
        row += count
    return boxes


def page(analyses: Sequence[Analysis], log: joblog.Summary | None, limit: float, messages: Sequence[Message]) -> str:
    ordered = sorted(analyses, key=lambda analysis: (analysis.queue_map.source_name, analysis.queue_map.target_name))
    return rendered(
        "latency_page.html",
        analyses=ordered,
        sources=_boxes(ordered, QCAP),
        targets=_boxes(ordered, QAPP),
        log_tables=list(joblog.tables(log)) if log else [],
        limit=limit,
        messages=messages,
        Timeline=Timeline,
        shown=shown,
        WIDTH=WIDTH,
        HEIGHT=HEIGHT,
    )
