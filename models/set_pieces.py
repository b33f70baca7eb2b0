"""The chance of a shot and of a goal from a placed ball: real rates for its place, moved by the players."""

from math import exp, log, sqrt
from typing import Annotated

import numpy as np
from msgspec import Meta, Struct
from numba import njit
from numpy.typing import NDArray

from ..compiled import Record, kernel
from ..schema.pitch import GOAL_LINE_X, PENALTY_SPOT_X
from ..schema.play import CORNER, FREE_KICK, KICK_OFF, PENALTY, RESTARTS, RestartKind
from ..tracking.states import ATTACK, DEFENCE

RATED = ("threat", "goal")
PLACE_TERMS = 7
Weights = Annotated[tuple[float, ...], Meta(min_length=PLACE_TERMS, max_length=PLACE_TERMS)]
_IN_THE_BOX, _AT_HALFWAY, _FALL_PER_M = 0.62, 0.72, 0.008
"""The usual attackers for each outfield defender: for a delivery, and ahead of the ball up the pitch."""
_WEIGHT, _MOST, _FURTHER_BACK = 0.9, 1.2, 0.5
"""How far the log odds follow that ratio's logarithm. These are estimates: no open data has both."""
_DELIVERY_M, _AHEAD_M, _AREA_M = 42.0, 12.0, 13.0


class Rates(Struct, frozen=True):
    """What `train --actions` learns from a table of real actions."""

    set_pieces: dict[RestartKind, tuple[Weights, Weights]]
    """For each of RATED, the weights on `place_terms` that give its log odds."""
    conversion: Weights
    """The same for open play, and the number of goals for each state that leads to a shot."""

    def weights(self) -> NDArray[np.float64]:
        """(RESTARTS, RATED, PLACE_TERMS)"""
        weights = np.zeros((len(RESTARTS), len(RATED), PLACE_TERMS))
        for index, kind in enumerate(RESTARTS):
            if kind is not None:
                weights[index] = self.set_pieces[kind]
        return weights


@kernel(error_model="numpy")
def place_terms(x: float, y: float) -> tuple[float, float, float, float, float, float, float]:
    squared = (GOAL_LINE_X - x) ** 2 + y * y
    near, far, further = (
        1 / (1 + (squared / 625) ** 2),
        1 / (1 + (squared / 1764) ** 3),
        1 / (1 + (squared / 3600) ** 2),
    )
    return 1.0, 1 / (1 + squared / 49), near, far, further, x / GOAL_LINE_X, far * y * y / (squared + 1)


@njit(error_model="numpy")
def _advantage(state: Record) -> float:
    """The change in log odds from each side's numbers in the box or, further back, ahead of the ball."""
    ball = state.ball
    goal_m = sqrt((GOAL_LINE_X - ball.x) ** 2 + ball.y**2) + 1e-6
    if state.restart == CORNER or (state.restart == FREE_KICK and goal_m < _DELIVERY_M):
        x, y = PENALTY_SPOT_X + 2 - max(goal_m - 34, 0.0), 0.0
        usual, weight = _IN_THE_BOX, 1.0
    else:
        x, y = ball.x + _AHEAD_M * (GOAL_LINE_X - ball.x) / goal_m, ball.y * (1 - _AHEAD_M / goal_m)
        usual, weight = _AT_HALFWAY * exp(-_FALL_PER_M * ball.x), _FURTHER_BACK
    attack, defence = usual, 1.0  # An empty view is taken for a usual one.
    for side in range(2):
        for row in range(state.counts[side]):
            player = state.players[side, row]
            there = 1 / (1 + (((player.x - x) ** 2 + (player.y - y) ** 2) / _AREA_M**2) ** 3)
            attack += there * (side == ATTACK)
            defence += there * (side == DEFENCE and row != state.keeper)
    return weight * min(max(_WEIGHT * log(attack / defence / usual), -_MOST), _MOST)


@njit(error_model="numpy")
def placed_chances(state: Record, weights: NDArray[np.float64]) -> tuple[float, float]:
    """`threat` and `goal`, counted from when the ball will be played."""
    terms = place_terms(np.float64(state.ball.x), np.float64(state.ball.y))
    threat = goal = 0.0 if state.restart in (PENALTY, KICK_OFF) else _advantage(state)
    for k in range(PLACE_TERMS):
        threat += weights[state.restart, 0, k] * terms[k]
        goal += weights[state.restart, 1, k] * terms[k]
    return 1.0 if state.restart == PENALTY else 1 / (1 + exp(-threat)), 1 / (1 + exp(-goal))
