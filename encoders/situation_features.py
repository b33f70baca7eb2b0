"""The name and unit of each number of the `situation` encoders, in the order in which the model takes them.

Counts of players are soft, so they need not be whole. "Outside" is towards the ball's own touchline.
"""

import numpy as np

from ..tracking.states import ATTACK, DEFENCE
from .features import UNITLESS, Feature, Layout, features_of, record_of

LOOK_AHEAD_S = 0.6

_CELL = [("centre_m", "f8"), ("radius_m", "f8")]
CELLS_X = np.array([(-10, 8), (2, 6), (13, 7), (26, 9)], _CELL)
CELLS_Y = np.array([(-16, 10), (0, 7), (16, 10)], _CELL)
"""The raster's cells, from the ball."""

PROBES = np.array(
    [
        *[(DEFENCE, 0, 0, radius) for radius in (3, 6, 12)],
        *[(DEFENCE, LOOK_AHEAD_S, 0, radius) for radius in (3, 6)],
        *[(DEFENCE, 0, ahead, radius) for ahead, radius in ((4, 4), (10, 7), (20, 10))],
        *[(ATTACK, 0, 0, radius) for radius in (2.5, 6, 12)],
    ],
    [("side", "i8"), ("ahead_s", "f8"), ("ahead_m", "f8"), ("radius_m", "f8")],
)
"""Places at which a side's presence is felt: some time ahead, or some way from the ball towards the goal."""

_PRESENCE = [
    Feature(
        f"{'attack' if side == ATTACK else 'defence'}_within_{radius_m:g}m"
        + ("_soon" if ahead_s else f"_at_{ahead_m:g}m" if ahead_m else ""),
        "players",
    )
    for side, ahead_s, ahead_m, radius_m in PROBES.tolist()
]
_RASTER = [
    Feature(f"{column}_{row}{part}", unit)
    for column in ("behind", "level", "ahead", "far_ahead")
    for row in ("inside", "middle", "outside")
    for part, unit in (("", "players"), ("_vx", "m/s"))
]
_SHAPE: Layout = {
    "x": "m",  # Means, from the ball.
    "outside": "m",
    "vx": "m/s",
    "outwards": "m/s",
    "length": "m",  # Spreads.
    "width": "m",
    "stretching": "m²/s",
    "speed": "m/s",
    "distance": "m",
    "closing": "m/s",  # On the ball, summed over those near it.
    "ahead": "players",  # Of the ball.
    "behind": "players",
    "runners": "players",  # Towards the goal line, ahead of the ball.
    "in_the_way": "players",  # Between the ball and the goal.
    "near_goal": "players",
    "on_offside_line": "players",
}
_LAYOUT: Layout = {
    "ball": {
        "x": "m",
        "wide": "m",
        "to_goal": "m",
        "facing_goal": UNITLESS,  # The cosine of the angle between the line to the goal and +x.
        "close_to_goal": UNITLESS,
        "near_goal": UNITLESS,
        "in_last_third": UNITLESS,
        "past_halfway": UNITLESS,
        "in_own_quarter": UNITLESS,
        "by_touchline": UNITLESS,
    },
    "carrier": {"vx": "m/s", "outwards": "m/s", "goalwards": "m/s", "speed": "m/s", "behind_ball": "m"},
    "presence": _PRESENCE,
    "crowding": "log m⁻⁴",  # Of the ball, by defenders.
    "offside_line_ahead": "m",
    "offside_line_x": "m",
    "attack": _SHAPE,
    "defence": _SHAPE,
    # Free team-mates.
    "to_feet": dict.fromkeys(("anywhere", "forward", "far_forward", "near_goal"), "players"),
    "over_the_top": {
        **dict.fromkeys(("far_forward", "near_goal", "in_last_quarter", "on_offside_line"), "players"),
        "vx": "m/s",
    },
    "attack_raster": _RASTER,
    "defence_raster": _RASTER,
    # In version 1 alone. Each is multiplied by `loose`. The distances are from the ball's path.
    "race": {
        "loose": UNITLESS,
        "attack_distance": "log m",
        "defence_distance": "log m",
        "going_out": UNITLESS,
        "in_last_third": UNITLESS,
    },
}

SITUATION = record_of(_LAYOUT, np.float64)
FEATURES = features_of(_LAYOUT)


def first_column(group: str) -> int:
    return next(column for column, feature in enumerate(FEATURES) if feature.name.startswith(f"{group}_"))
