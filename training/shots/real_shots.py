"""Fit the simulator's aim, speed, keeper and blocks to where real shots went and how they ended."""

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from ...encoders.goal_mouth import Floats, Situations
from ...errors import PitchpulseError
from ...schema.pitch import GOAL_HEIGHT_M, GOAL_LINE_X, GOAL_WIDTH_M
from ..data.actions import Actions
from .games import ESTIMATED, Game
from .simulator import strikes
from .situations import shots_from, usual_targets

FITTED = {
    **dict.fromkeys(("near_speed", "far_speed"), 0.03),
    **dict.fromkeys(("header_speed", "reaction_s", "dive_speed"), 0.06),
    **dict.fromkeys(("aim_wide_m", "aim_high_m", "header_aim_high_m", "block_m", "lunge_m"), 0.15),
    **dict.fromkeys(("aim_error_rad", "rise_error_rad", "header_error", "mishit_share"), 0.25),
    **dict.fromkeys(("scuff_share", "late_share", "fumble_share", "squeeze_share"), 0.25),
}
"""The prior spread of each one's logarithm. Speeds are known well, and endings tell only their ratios."""
FEWEST_SHOTS = 2000
BANDS_M = (5, 8, 11, 14, 18, 23, 28)
_FURTHEST_M = 35.0
_BY_EYE_M = (0.6, 0.25)
"""How far from its true place in the goal mouth a shot is tagged, across and up (standard deviations)."""
_EVIDENCE = 0.05
"""What a shot counts for against the prior, as no simulator is exact."""
_CANDIDATES, _KEPT = 40, 10

_ROWS = ("low", "mid", "high")
BLOCKED, OVER, WIDE, SAVED = range(4)
SCORED = SAVED + 2 * len(_ROWS)
_ENDINGS = SCORED + 2 * len(_ROWS)
"""SAVED and SCORED each have six: three rows of the goal mouth, at its centre or a side."""


class RealShots:
    """Open-play shots from within range, counted by body part, distance and ending."""

    def __init__(self, actions: Actions) -> None:
        shots = actions.of_kind("shot")
        goal_m = np.hypot(GOAL_LINE_X - shots.x, shots.y)
        zones, zone = np.unique(shots.zone, return_inverse=True)
        ending = np.where(shots.blocked, BLOCKED, np.array([_ending(name) for name in zones])[zone])
        ending += (SCORED - SAVED) * (shots.scored & (ending >= SAVED))
        usable = (goal_m < _FURTHEST_M) & (ending >= 0)
        if usable.sum() < FEWEST_SHOTS:
            raise PitchpulseError(
                f"fitting needs {FEWEST_SHOTS:,} shots that have a zone, and the table has {usable.sum():,}"
            )
        self.ball = np.column_stack([np.minimum(shots.x, GOAL_LINE_X - 0.5), shots.y])[usable]
        self.head, self.scored = shots.head[usable], shots.scored[usable]
        self.penalty_rate = float(actions.of_kind("penalty").scored.mean())
        self._group = (np.searchsorted(BANDS_M, goal_m) * 2 + shots.head)[usable]
        self.counts = self._count(ending[usable], np.ones(len(self.ball)))

    def simulated(self, game: Game, situations: Situations, rng: Generator) -> Floats:
        """The same counts, from one strike at each of these shots' places."""
        struck = strikes(game, situations, usual_targets(game, self.head, rng), rng, head=self.head)
        y, z = (
            np.column_stack([struck["end_y"], struck["end_z"]]) + rng.normal(0, _BY_EYE_M, self.ball.shape)
        ).T
        place = 2 * np.clip(3 * z // GOAL_HEIGHT_M, 0, 2).astype(np.intp) + (np.abs(y) > GOAL_WIDTH_M / 6)
        clear, goal = 1 - struck["blocked"], struck["goal"].clip(0)
        missed = np.where(struck["end_z"] > GOAL_HEIGHT_M - 0.1, OVER, WIDE)
        return (
            self._count(np.full(len(y), BLOCKED), struck["blocked"])
            + self._count(np.where(struck["goal"] < 0, missed, SAVED + place), clear * (1 - goal))
            + self._count(SCORED + place, clear * goal)
        )

    def _count(self, ending: NDArray[np.integer], weights: Floats) -> Floats:
        """(bands, foot and head, endings)"""
        shape = (len(BANDS_M) + 1, 2, _ENDINGS)
        return np.bincount(self._group * _ENDINGS + ending, weights, np.prod(shape)).reshape(shape) * 1.0


def _ending(zone: str) -> int:
    """As if it were not a goal. -1 for a zone that is not known."""
    *outside, row, side = ["", *zone.split("_")] if zone else ("", "", "")
    if row not in _ROWS:
        return -1
    if any(outside):
        return OVER if row == "high" else WIDE
    return SAVED + 2 * _ROWS.index(row) + (side != "centre")


def fit_game(real: RealShots, rng: Generator, rounds: int = 40) -> dict[str, float]:
    """The most likely FITTED parameters, by the cross-entropy method, which does not mind a noisy loss."""
    situations = shots_from(real.ball, rng)
    estimates, doubts = np.array([(getattr(ESTIMATED, name), doubt) for name, doubt in FITTED.items()]).T

    def parameters(change: Floats) -> dict[str, float]:
        return dict(zip(FITTED, (estimates * np.exp(change)).round(4).tolist(), strict=True))

    def loss(change: Floats) -> float:
        counts = real.simulated(ESTIMATED._replace(**parameters(change)), situations, rng) + 0.5
        misfit = -np.sum(real.counts * np.log(counts / counts.sum(axis=2, keepdims=True)))
        return _EVIDENCE * misfit + np.sum((change / doubts) ** 2) / 2

    mean, spread = np.zeros(len(FITTED)), doubts / 2
    for _ in range(rounds):
        tried = rng.normal(mean, spread, (_CANDIDATES, len(FITTED)))
        best = tried[np.argsort([loss(change) for change in tried])[:_KEPT]]
        spread = 0.8 * spread + 0.2 * np.sqrt(np.mean((best - mean) ** 2, axis=0))
        mean = best.mean(axis=0)
    return parameters(mean)


def rates(counts: Floats) -> dict[str, Floats]:
    """For feet and for headers."""
    endings = counts.sum(axis=0)
    shots, on_target, goals = (endings[:, first:].sum(axis=1) for first in (BLOCKED, SAVED, SCORED))
    return {"blocked": endings[:, BLOCKED] / shots, "on target": on_target / shots, "goals": goals / shots}
