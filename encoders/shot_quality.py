"""What xG is made from: the chances at the targets that players pick, and the shot's place."""

import math

import numpy as np
from numpy.typing import NDArray

from ..compiled import Record, kernel
from ..schema.pitch import GOAL_LINE_X, GOAL_WIDTH_M
from .features import UNITLESS, Layout, features_of, record_of
from .goal_mouth import Flags, Floats, Grid

USUAL_TARGETS = Grid(np.array([2.7, 1.1, -1.1, -2.7]), np.array([1.5, 0.5]))
_LAYOUT: Layout = {
    "simulated": {"foot": "log odds", "head": "log odds"},
    "place": dict.fromkeys(("close", "near", "far", "facing_goal", "goal_angle"), UNITLESS),
    "penalty": UNITLESS,  # With it, all else is 0.
}
_QUALITY, FEATURES = record_of(_LAYOUT, np.float32), features_of(_LAYOUT)
_WIDTH = len(FEATURES)
_POST_Y = GOAL_WIDTH_M / 2


@kernel(error_model="numpy")
def encode_quality(ball: Floats, penalty: Flags, chances: NDArray[np.float32]) -> NDArray[np.float32]:
    """(n, FEATURES), from the chances (n, USUAL_TARGETS, 1 or 2) of a goal by foot and by head."""
    out = np.zeros(len(ball), _QUALITY)
    for i in range(len(ball)):
        f: Record = out[i]
        if penalty[i]:
            f.penalty = 1.0
            continue
        f.simulated.foot, f.simulated.head = _log_odds(chances[i, :, 0]), _log_odds(chances[i, :, -1])
        depth_m, y = max(GOAL_LINE_X - ball[i, 0], 0.05), abs(ball[i, 1])
        squared = depth_m**2 + y * y
        f.place.close, f.place.near, f.place.far = (
            36 / (36 + squared),
            196 / (196 + squared),
            900 / (900 + squared),
        )
        f.place.facing_goal = depth_m / math.sqrt(squared)
        f.place.goal_angle = min(math.atan2(_POST_Y - y, depth_m) + math.atan2(_POST_Y + y, depth_m), 1.5)
    return out.view(np.float32).reshape(len(ball), _WIDTH)


@kernel(error_model="numpy")
def _log_odds(chances: NDArray[np.float32]) -> float:
    """Players pick a target about as often as it would score.

    The sums are exact, so mirroring changes no bit.
    """
    total = squares = 0
    for chance in chances:
        millionths = int(chance * 1e6) + 1
        total, squares = total + millionths, squares + millionths**2
    mean = min(max(squares / total / 1e6, 1e-4), 0.999)
    return math.log(mean / (1 - mean))
