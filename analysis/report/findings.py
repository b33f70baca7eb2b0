"""What one phase adds to a report: its line in the table, its best moments, and credit for its players."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from msgspec import Struct

from ...schema.frames import Period, Side
from ...schema.outputs import PhaseEvent, Valuation

PASSAGE_MS = 4000
TRAIL_STEP_MS = 400
DEPTH_BAND_M = 1.0
SETTLED_MS = 500
DRAWN_S = 24
ON_THE_SECOND_MS = 250
AFTER_PEAK_S = 3
SPARK_POINTS = 40


class LiveFrame(Struct, gc=False):
    """A live frame. It is kept as JSON, since few are ever drawn."""

    at_ms: int
    """Since its phase began."""
    value: float
    valuation: Valuation
    line: bytes


class Passage(NamedTuple):
    """Some moments of one phase, oldest first, to be drawn on a pitch."""

    score: float
    clock_s: float
    """At the last moment."""
    moments: Sequence[LiveFrame]


class PhaseLine(NamedTuple):
    phase: int
    team: Side
    period: Period
    clock_s: float
    duration_s: float
    start: float
    peak: float
    end: float
    zones: list[str]
    reason: str
    video_s: float
    spark: list[float]
    peak_clock_s: float

    @property
    def gain(self) -> float:
        return self.peak - self.start


@dataclass
class Credit:
    """The change in value while a player had the ball, and while it went on to a team-mate."""

    spells: int = 0
    seconds: float = 0.0
    carrying: float = 0.0
    passing: float = 0.0

    @property
    def total(self) -> float:
        return self.carrying + self.passing

    def add(self, other: Credit) -> None:
        self.spells += other.spells
        self.seconds += other.seconds
        self.carrying += other.carrying
        self.passing += other.passing


def phase_line(
    moments: Sequence[LiveFrame], end: PhaseEvent, clock_s: float, end_video_s: float
) -> PhaseLine:
    values = [moment.value for moment in moments]
    duration_s = end.duration_s or 0.0
    to_peak_s = (moments[values.index(max(values))].at_ms - moments[0].at_ms) / 1000
    step = -(-len(values) // SPARK_POINTS)
    spark = [values[0], *(max(values[at : at + step]) for at in range(0, len(values), step))]
    return PhaseLine(
        *(end.phase, end.team, end.period, clock_s, duration_s, values[0], max(values), values[-1]),
        *(end.zones or [], end.reason or "", end_video_s - duration_s, spark, clock_s + to_peak_s),
    )


def largest_rise(moments: Sequence[LiveFrame]) -> tuple[float, list[LiveFrame]] | None:
    """The whole four seconds with the greatest swing. Reaching a zone sets a value to 1, which is no rise."""
    whole = moments[_at(moments, moments[0].at_ms + PASSAGE_MS - 1) :]
    best = max((m for m in whole if m.value < 1), key=lambda m: m.valuation.swing or 0.0, default=None)
    if best is None or moments[-1].at_ms - moments[0].at_ms < PASSAGE_MS:
        return None
    trail = _every(moments, best.at_ms - PASSAGE_MS, best.at_ms, TRAIL_STEP_MS)
    rise = best.value - trail[0].value
    return (rise, trail) if rise > 0 else None


def extremes_at_depth(moments: Sequence[LiveFrame], from_centre_m: float) -> list[list[LiveFrame]]:
    """The best and worst moment on the ball at a depth, each led by an earlier one to show motion."""
    found = [
        moment
        for moment in moments[_at(moments, moments[0].at_ms + SETTLED_MS) :]
        if (at := moment.valuation).carrier is not None
        and at.ball
        and abs(at.ball[0] * (at.direction or 1) - from_centre_m) <= DEPTH_BAND_M
        and moment.value < 1
        and moment.at_ms - moments[0].at_ms >= SETTLED_MS
    ]
    picks = [pick(found, key=lambda moment: moment.value) for pick in (max, min)] if found else []
    return [[moments[_at(moments, pick.at_ms - TRAIL_STEP_MS)], pick] for pick in picks]


def each_second(moments: Sequence[LiveFrame]) -> list[LiveFrame]:
    """A moment a second, one of them the peak. Of a long phase, only the seconds that lead up to it."""
    peak = max(moments, key=lambda moment: moment.value)
    before, after = (peak.at_ms - moments[0].at_ms) // 1000, (moments[-1].at_ms - peak.at_ms) // 1000
    after = min(after, max(AFTER_PEAK_S, DRAWN_S - before))
    before = min(before, DRAWN_S - after)
    nearest = _every(moments, peak.at_ms - before * 1000, peak.at_ms + after * 1000, 1000)
    # A second that falls in a hole in the data is left out.
    return [moment for moment in nearest if (moment.at_ms - peak.at_ms) % 1000 < ON_THE_SECOND_MS]


def credits(moments: Sequence[LiveFrame]) -> Iterator[tuple[str, Credit]]:
    """One for each spell on the ball. A ball that leaves a player and comes back is still his spell."""
    touches = [moment for moment in moments if moment.valuation.carrier is not None]
    spells = [list(spell) for _, spell in groupby(touches, lambda moment: moment.valuation.carrier)]
    for spell, following in zip(spells, [*spells[1:], None], strict=False):
        first, last = spell[0], spell[-1]
        passing = following[0].value - last.value if following else 0.0
        credit = Credit(1, (last.at_ms - first.at_ms) / 1000, last.value - first.value, passing)
        yield str(first.valuation.carrier), credit


def _at(moments: Sequence[LiveFrame], at_ms: int) -> int:
    """The first moment at or after `at_ms`, else the last."""
    return min(bisect_left(moments, at_ms, key=lambda moment: moment.at_ms), len(moments) - 1)


def _every(moments: Sequence[LiveFrame], first_ms: int, last_ms: int, step_ms: int) -> list[LiveFrame]:
    places = dict.fromkeys(_at(moments, at_ms) for at_ms in range(first_ms, last_ms + 1, step_ms))
    return [moments[place] for place in places]
