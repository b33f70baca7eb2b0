"""What the players stage remembers of a match, and what it works out for each reading."""

import numpy as np

from ....tracking.states import MAX_PLAYERS

_EACH = (2, MAX_PLAYERS)

MEMORY = np.dtype(
    [
        ("tick", "<i8"),
        ("read_us", "<i8"),
        ("team", "<i8"),
        # Home and away, in the rows of the last reading. Directions are in the frame's own coordinates.
        ("counts", "<i8", (2,)),
        ("identity", "<i4", _EACH),
        ("slope", "<f4", (*_EACH, 2)),  # What a metre in x and in y gains the player's team.
        ("offset", "<f4", (*_EACH, 2)),  # From the player to the best spot.
        ("trust", "<f4", _EACH),  # The share of that offset which is shown.
    ],
    align=True,
)

FOUND = np.dtype(
    [
        ("before", "i8"),  # The player's row in the last reading, or NOBODY.
        ("fresh", "?"),  # Whether the slope is to be measured from nothing.
        ("probed", "?"),
        ("offside", "?"),
        ("stranded", "?"),  # Too far offside to get back.
        *((name, "f8") for name in ("contribution", "slope_x", "slope_y", "dx", "dy", "gain")),
    ],
    align=True,
)
"""For one player, in the attacking frame."""

WORK = np.dtype(
    [
        *((name, "i8") for name in ("row", "state", "slot", "team", "direction", "tick")),
        ("step_s", "f8"),  # Since the last reading.
        ("kept", "f8"),  # The chance that the attack has the next touch.
        ("value", "f8"),
        ("with_another_defender", "f8"),
        ("when_pressed", "f8"),
        ("players", FOUND, _EACH),  # ATTACK and DEFENCE.
    ],
    align=True,
)
"""For one reading."""
