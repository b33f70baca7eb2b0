"""Pitch control: each side's chance of being first to a ball at each place, by the race's own running."""

from math import exp, sqrt

import numpy as np
from numpy.typing import NDArray

from ..compiled import Record, kernel
from ..schema.pitch import GOAL_LINE_X
from ..tracking.states import ATTACK, DEFENCE, States
from .race import OPTIONS, range_at

ROWS, COLUMNS = 14, 21
_AHEAD_S = 1.0
_BLUR_M, _BLUR_PER_M = 1.2, 0.08
"""The lead that gives odds of e to 1, which is longer for a longer run."""


@kernel(nogil=True, **OPTIONS)
def attack_control(states: States, races: NDArray[np.void]) -> NDArray[np.uint8]:
    """(n, ROWS, COLUMNS): the attack's chance in a hundred at each cell's centre, from least y and x."""
    grids = np.empty((len(states), ROWS, COLUMNS), np.uint8)
    xs, ys = np.empty((2, ROWS * COLUMNS), np.float32)
    least = np.empty((2, ROWS * COLUMNS), np.float32)
    drift_s, _ = range_at(races[0], _AHEAD_S)
    for index in range(len(states)):
        state: Record = states[index]
        for row in range(ROWS):
            for column in range(COLUMNS):
                xs[row * COLUMNS + column] = GOAL_LINE_X - state.length_m * (1 - (column + 0.5) / COLUMNS)
                ys[row * COLUMNS + column] = state.width_m * ((row + 0.5) / ROWS - 0.5)
        least[:] = 1e6
        for side in range(2):
            for row in range(state.counts[side]):
                player, own = state.players[side, row], least[side]
                x, y = np.float32(player.x + drift_s * player.vx), np.float32(player.y + drift_s * player.vy)
                for cell in range(ROWS * COLUMNS):
                    own[cell] = min(own[cell], (xs[cell] - x) ** 2 + (ys[cell] - y) ** 2)
        for cell in range(ROWS * COLUMNS):
            attack_m, defence_m = sqrt(least[ATTACK, cell]), sqrt(least[DEFENCE, cell])
            lead = (defence_m - attack_m) / (_BLUR_M + _BLUR_PER_M * min(attack_m, defence_m))
            grids[index, cell // COLUMNS, cell % COLUMNS] = round(100 / (1 + exp(-min(max(lead, -9), 9))))
    return grids
