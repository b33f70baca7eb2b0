"""Moments laid out on a pitch, in SVG units of one metre: the attack runs left to right, and y runs down."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from math import dist
from typing import NamedTuple

from ...schema.outcomes import headline
from ...schema.outputs import Valuation
from ...schema.readings import PlayerReading, Reading
from ..chances import before_key_pass

Point = tuple[float, float]
VIEW_M, MARGIN_M = 74.0, 3.0
"""Every drawing shows this much across, so that its shirt numbers are the same size, and legible on paper."""
APART_M, _LEGIBLE_M, _RIM_M = 4.4, 3.4, 2.5
_AFTERWARDS_S, _RUN_S, _SETTLED_S = 1.5, 0.6, 0.5
_DEPTH_BAND_M, _BEHIND_BALL_M, _LONGEST_RUN_M = 1.0, 10.0, 12.0


class Scene(NamedTuple):
    at: Valuation
    reading: Reading
    earlier: Reading | None
    """A little before, to show who is running where."""
    path: list[Point]
    """Of the ball, from this moment on."""

    @property
    def value(self) -> float:
        return headline(self.at) or 0.0

    def markers(self) -> list[tuple[PlayerReading, Point]]:
        """Eased apart just enough for each number to be read."""
        players = self.reading.players
        return [
            *zip(players, spread([turned(self.at, one.x, one.y) for one in players], _LEGIBLE_M), strict=True)
        ]

    def ball(self) -> Point:
        """At the rim of the marker that it would hide."""
        ball = self.path[0]
        x, y = min((place for _, place in self.markers()), key=lambda place: dist(place, ball))
        if (gap_m := dist(ball, (x, y))) >= _RIM_M:
            return ball
        return (
            (x + (ball[0] - x) * _RIM_M / gap_m, y + (ball[1] - y) * _RIM_M / gap_m)
            if gap_m
            else (x + _RIM_M, y)
        )

    def run(self, player: PlayerReading) -> Point | None:
        """How far the player would go in the next second."""
        seconds = self.earlier and (self.at.period_s or 0.0) - (self.earlier.period_s or 0.0)
        for before in self.earlier.players if self.earlier and player.player else ():
            if seconds and (before.team, before.player) == (player.team, player.player):
                step = turned(self.at, (player.x - before.x) / seconds, (player.y - before.y) / seconds)
                return step if dist(step, (0, 0)) < _LONGEST_RUN_M else None
        return None

    def left(self, length_m: float) -> float:
        """Where the drawing is cut off: it has the goal, unless that would lose the ball."""
        return max(
            min(length_m / 2 + MARGIN_M - VIEW_M, self.path[0][0] - _BEHIND_BALL_M), -length_m / 2 - MARGIN_M
        )


def turned(at: Valuation, x: float, y: float) -> Point:
    direction = at.direction or 1
    return x * direction + 0.0, -y * direction + 0.0


def key_moment(phase: Sequence[Valuation], readings: Mapping[int, Reading], peak: Valuation) -> Scene | None:
    if (at := before_key_pass(phase, readings, peak)) is None:
        return None
    peak_s = peak.phase_s or 0.0
    onwards = [one for one in phase if one.seq >= at.seq and (one.phase_s or 0.0) <= peak_s + _AFTERWARDS_S]
    return _scene(at, readings, [one for one in onwards if one.seq in readings or one is onwards[-1]])


def extremes_at_depth(
    phase: Sequence[Valuation], readings: Mapping[int, Reading], from_centre_m: float
) -> tuple[Scene, Scene] | None:
    """The best and the worst moment on the ball at a depth."""
    found = [
        one
        for one in phase
        if one.seq in readings
        and one.ball_state == "controlled"
        and (one.phase_s or 0.0) >= _SETTLED_S
        and one.ball
        and abs(turned(one, *one.ball)[0] - from_centre_m) <= _DEPTH_BAND_M
        and (headline(one) or 0.0) < 1
    ]
    if not found:
        return None
    best, worst = (pick(found, key=lambda one: headline(one) or 0.0) for pick in (max, min))
    return _scene(best, readings, [best]), _scene(worst, readings, [worst])


def _scene(at: Valuation, readings: Mapping[int, Reading], onwards: Sequence[Valuation]) -> Scene:
    before = [
        one for one in readings.values() if 0 < (at.period_s or 0.0) - (one.period_s or 0.0) <= _RUN_S + 0.01
    ]
    path = [turned(one, *one.ball) for one in onwards if one.ball]
    return Scene(at, readings[at.seq], next(iter(before), None), path)


def spread(points: Sequence[Point], apart_m: float = APART_M) -> list[Point]:
    """Nudged apart, until no marker hides another."""
    moved = [[x, y + 1e-3 * index] for index, (x, y) in enumerate(points)]
    for _ in range(30):
        for one, other in combinations(moved, 2):
            if (gap_m := dist(one, other)) < apart_m:
                for axis in (0, 1):
                    step = (one[axis] - other[axis]) * (apart_m / gap_m - 1) / 2
                    one[axis], other[axis] = one[axis] + step, other[axis] - step
    return [(x, y) for x, y in moved]
