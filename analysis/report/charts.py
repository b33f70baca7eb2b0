"""The layout of the momentum chart."""

from collections.abc import Sequence
from typing import NamedTuple

from ...schema.frames import Period, Side
from ..momentum import Bar, axis
from .findings import PhaseLine

WIDTH = 1080
MARK_WIDTH = 20
SCALES = (0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.8, 1.0)


class Band(NamedTuple):
    """One period's stretch of the time axis."""

    period: Period
    left: float
    right: float
    ticks: list[tuple[float, int]]
    bars: list[tuple[float, Bar]]


class MomentumChart(NamedTuple):
    spans: list[Band]
    minute_width: float
    scale: float


def scale_for(highest: float) -> float:
    return next((scale for scale in SCALES if scale >= highest), 1.0)


def momentum_chart(bars: Sequence[Bar]) -> MomentumChart:
    spans = axis((bar.period, bar.minute) for bar in bars)
    width = WIDTH / max(spans[-1].slot + spans[-1].minutes if spans else 0, 1)
    bands = []
    for span in spans:
        lefts = {span.minute + slot: (span.slot + slot) * width for slot in range(span.minutes + 1)}
        ticks = [(lefts[minute], minute) for minute in range(span.regular[0], span.regular[1] + 1, 15)]
        placed = [(lefts[bar.minute], bar) for bar in bars if bar.period == span.period]
        bands.append(Band(span.period, lefts[span.minute], lefts[span.minute + span.minutes], ticks, placed))
    return MomentumChart(bands, width, scale_for(max((abs(bar.net) for bar in bars), default=0)))


def marks(chart: MomentumChart, ranked: Sequence[PhaseLine]) -> list[tuple[float, Side, int]]:
    """Where each phase's rank stands: by the bar of its peak, moved along if another is in the way."""
    lefts = {(bar.period, bar.minute): left for span in chart.spans for left, bar in span.bars}
    placed: list[tuple[float, Side, int]] = []
    for rank, line in enumerate(ranked, 1):
        left = lefts.get((line.period, int(line.peak_clock_s // 60)))
        if left is not None:
            x = left + chart.minute_width / 2
            places = (x + step * MARK_WIDTH / 2 for step in sorted(range(-10, 11), key=abs))
            others = [other for other, side, _ in placed if side == line.team]
            free = (place for place in places if all(abs(place - other) >= MARK_WIDTH for other in others))
            placed.append((next(free, x), line.team, rank))
    return placed
