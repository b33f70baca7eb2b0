"""Dick and Brefeld's input: a pitch image of one-metre cells, zero but for the players and the ball."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..compiled import kernel
from ..schema.pitch import GOAL_LINE_X
from ..tracking.states import MAX_PLAYERS, States
from .features import Feature

ROWS, COLUMNS = 68, 105
_KINDS = ("attack", "defence", "ball")
BALL, KINDS = _KINDS.index("ball"), len(_KINDS)
CHANNELS = (
    *(Feature(kind, "count") for kind in _KINDS),
    *(Feature(f"{kind}_{axis}", "m/s") for kind in _KINDS for axis in ("vx", "vy")),
)


class Pixels(NamedTuple):
    """The image in sparse form: one entry for each player and ball, in order of state."""

    places: NDArray[np.int32]
    """(m, 4): state, kind (ATTACK, DEFENCE or BALL), row, column."""
    velocities: NDArray[np.float32]
    """(m, 2)"""


def pixels(states: States) -> Pixels:
    return Pixels(*_pixels(states))


def raster(states: States, channels: int) -> NDArray[np.float32]:
    """(n, channels, ROWS, COLUMNS). Objects that share a cell add up; those off the pitch take its edge."""
    image = np.zeros((len(states), channels, ROWS, COLUMNS), np.float32)
    _paint(*pixels(states), image)
    return image


@kernel()
def _pixels(states: States) -> tuple[NDArray[np.int32], NDArray[np.float32]]:
    places = np.empty((len(states) * (2 * MAX_PLAYERS + 1), 4), np.int32)
    velocities = np.empty((len(places), 2), np.float32)
    entry = 0
    for state in range(len(states)):
        for kind in range(KINDS):
            for index in range(1 if kind == BALL else states[state].counts[kind]):
                if kind == BALL:
                    ball = states[state].ball
                    x, y, vx, vy = ball.x, ball.y, ball.vx, ball.vy
                else:
                    player = states[state].players[kind, index]
                    x, y, vx, vy = player.x, player.y, player.vx, player.vy
                places[entry, 0], places[entry, 1] = state, kind
                places[entry, 2] = min(max(int(y + ROWS / 2), 0), ROWS - 1)
                places[entry, 3] = min(max(int(x + GOAL_LINE_X), 0), COLUMNS - 1)
                velocities[entry, 0], velocities[entry, 1] = vx, vy
                entry += 1
    return places[:entry], velocities[:entry]


@kernel()
def _paint(places: NDArray[np.int32], velocities: NDArray[np.float32], image: NDArray[np.float32]) -> None:
    for entry in range(len(places)):
        state, kind, row, column = places[entry]
        image[state, kind, row, column] += 1
        if image.shape[1] > KINDS:
            image[state, KINDS + 2 * kind, row, column] += velocities[entry, 0]
            image[state, KINDS + 2 * kind + 1, row, column] += velocities[entry, 1]
