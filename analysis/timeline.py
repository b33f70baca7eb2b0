"""A match's time axis, and the xG race and missing play along it. Places on it are shares, from 0 to 1."""

from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from ..schema.events import Goal
from ..schema.frames import Period, Side
from .coverage import MISSING, Stretch
from .digest import Digest
from .momentum import Bar, Span

LONG_GAP_S = 30


class Band(NamedTuple):
    left: float
    right: float


class Timeline:
    def __init__(self, digest: Digest) -> None:
        self._digest, spans = digest, digest.spans()
        self._spans: dict[Period, Span] = {span.period: span for span in spans}
        self.minute = 1 / max(spans[-1].slot + spans[-1].minutes, 1)
        """A minute's width."""
        self.stretches = digest.coverage.stretches(spans)

    def at(self, period: Period, clock_s: float) -> float:
        if (span := self._spans.get(period)) is None:
            return 1.0
        return (span.slot + min(max(clock_s / 60 - span.minute, 0), span.minutes)) * self.minute

    def band(self, stretch: Stretch) -> Band:
        return Band(self.at(stretch.period, stretch.start_s), self.at(stretch.period, stretch.end_s))

    def periods(self) -> list[Band]:
        return [
            Band(one.slot * self.minute, (one.slot + one.minutes) * self.minute)
            for one in self._spans.values()
        ]

    def ticks(self) -> Iterator[tuple[float, int]]:
        """Each quarter of an hour. A period's end is left out where the next begins with the same number."""
        last = [*self._spans][-1]
        for period, span in self._spans.items():
            for minute in range(span.regular[0], span.regular[1] + (period == last), 15):
                yield self.at(period, 60 * minute), minute

    def bars(self) -> list[tuple[float, Bar]]:
        return [(self.at(bar.period, 60 * bar.minute), bar) for bar in self._digest.momentum.bars()]

    def long_gaps(self) -> list[Stretch]:
        return [one for one in self.stretches if one.kind == MISSING and one.length_s >= LONG_GAP_S]

    def race(self, side: Side) -> list[tuple[float, float]]:
        """The xG so far, at the start, after each shot, and at the end."""
        shots = sorted(
            (self.at(shot.period, self._digest.clock.seconds(shot)), shot.xg or 0.0)
            for shot in self._digest.scoring.shots
            if shot.team == side
        )
        totals = [*accumulate((xg for _, xg in shots), initial=0.0)]
        return [*zip((0.0, *(x for x, _ in shots), 1.0), (*totals, totals[-1]), strict=True)]

    def goals(self) -> Iterator[tuple[float, float, Goal]]:
        """Each with its team's xG by then."""
        for goal in self._digest.scoring.goals:
            x = self.at(goal.period, self._digest.clock.seconds(goal))
            yield x, max(xg for at, xg in self.race(goal.team or "home")[:-1] if at <= x), goal
