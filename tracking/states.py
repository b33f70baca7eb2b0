"""Game states as models see them, in serving and in training alike.

A state is in the attacking frame, in metres and metres a second. The team in possession attacks +x. The pitch
is turned, never mirrored or stretched, and shifted so that the attacked goal is at (GOAL_LINE_X, 0) whatever
its length.
"""

import numpy as np
from numpy.typing import NDArray

from ..schema.pitch import STANDARD_PITCH_M
from ..schema.play import CONTROLLED

MAX_PLAYERS = 16
ATTACK, DEFENCE = 0, 1
NOBODY = -1

BALL = np.dtype([("x", "f4"), ("y", "f4"), ("z", "f4"), ("vx", "f4"), ("vy", "f4"), ("vz", "f4")], align=True)

PLAYER = np.dtype(
    [
        ("x", "f4"),
        ("y", "f4"),
        ("vx", "f4"),
        ("vy", "f4"),
        # The same in every frame. With no id from the feed it is below 0, and lasts while in view.
        ("identity", "i4"),
        # Where the feed's own id is in the batch, for `Batch.player_id`.
        ("id_at", "i4"),
        ("id_end", "i4"),
    ],
    align=True,
)

STATE = np.dtype(
    [
        ("ball", BALL),
        ("height_known", "?"),  # If not, the ball's z is 0.
        ("players", PLAYER, (2, MAX_PLAYERS)),  # ATTACK and DEFENCE, in order of x. Unused rows are zero.
        ("counts", "i4", (2,)),  # How many of each side are in view, keepers included.
        ("keeper", "i4"),  # The defending keeper's row, or NOBODY if out of view.
        ("carrier", "i4"),  # The row of the attacker on the ball, or NOBODY.
        ("ball_state", "i4"),  # One of the BALL_STATES of schema/play.py.
        ("restart", "i4"),  # One of its RESTARTS: that of a placed ball, or of a ball just struck from one.
        ("placed", "?"),
        ("length_m", "f4"),
        ("width_m", "f4"),
    ],
    align=True,
)

States = NDArray[np.void]
"""(n,) of STATE, contiguous."""


def empty_states(count: int) -> States:
    """A standard pitch with nobody on it, and the ball on the centre spot."""
    states = np.zeros(count, STATE)
    states["keeper"] = states["carrier"] = NOBODY
    states["ball_state"] = CONTROLLED
    states["length_m"], states["width_m"] = STANDARD_PITCH_M
    return states


def in_view(states: States) -> NDArray[np.bool_]:
    """(n, 2, MAX_PLAYERS): which rows of `players` are in use."""
    return np.arange(MAX_PLAYERS) < states["counts"][..., None]
