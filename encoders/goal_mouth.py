"""The goal mouth as a shooter sees it: a grid of targets, and the geometry of a shot at each.

Every feature of a target is unchanged, to the bit, when the pitch is mirrored in y. Most are squashed into
a bounded range, so that a network has nothing to extrapolate however odd the positions.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from ..compiled import Record, kernel
from ..errors import PitchpulseError
from ..schema.pitch import GOAL_HEIGHT_M, GOAL_LINE_X, GOAL_WIDTH_M, PENALTY_SPOT_X
from ..schema.play import PENALTY
from ..tracking.states import DEFENCE, MAX_PLAYERS, NOBODY, States
from .features import UNITLESS, Feature, Layout, features_of, record_of

MAX_CELLS = 1024

_AT_KEEPER = (
    "penalty",
    "to_goal",
    "range",
    "keeper_gap",  # From the ball's path.
    "keeper_gap_in_reaches",
    "keeper_along_near",
    "keeper_along_far",
    "keeper_to_target",
    "keeper_gap_for_range",
    "height",
)
_AT_THE_REST = (
    "facing_goal",
    "pressure",
    "goal_angle",
    "room_to_nearer_post",
    "room_to_further_post",
    "cover",
    "cover_beside",
    "cover_near",
    "cover_midway",
    "cover_on_roomy_side",
    "keeper_on_roomy_side",
    "keeper_on_covered_side",
    "room_under_bar",
    "room_above_ground",
)
VIEW_RAYS = 7
_TARGET_LAYOUT: Layout = dict.fromkeys(_AT_KEEPER + _AT_THE_REST, UNITLESS)
_VIEW_LAYOUT: Layout = {
    **dict.fromkeys(("to_goal_near", "to_goal_far", "facing_goal", "angle", "wide", "pressure"), UNITLESS),
    "cover": [Feature(f"ray_{ray + 1}", UNITLESS) for ray in range(VIEW_RAYS)],
}
_TARGET, _VIEW = record_of(_TARGET_LAYOUT, np.float32), record_of(_VIEW_LAYOUT, np.float32)
TARGET_FEATURES, VIEW_FEATURES = features_of(_TARGET_LAYOUT), features_of(_VIEW_LAYOUT)
_TARGET_WIDTH, _VIEW_WIDTH = len(TARGET_FEATURES), len(VIEW_FEATURES)
KEEPER_FEATURES = len(_AT_KEEPER)
"""How many of a target's features come first, and owe nothing to defenders or to the posts."""

_POST_Y = GOAL_WIDTH_M / 2
_LAST_X = GOAL_LINE_X - 0.05
_SIDE_RAY_RAD = 0.12

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]


class Situations(NamedTuple):
    """n moments at which a shot could be taken, in the attacking frame."""

    ball: Floats
    """(n, 2)"""
    keeper: Floats
    """(n, 2)"""
    defenders: Floats
    """(n, any, 2): outfield players. NaN marks an empty place."""
    penalty: Flags
    """(n,)"""

    def take(self, rows: NDArray[np.intp] | slice) -> Situations:
        return Situations(self.ball[rows], self.keeper[rows], self.defenders[rows], self.penalty[rows])


class Grid(NamedTuple):
    """Cell centres: `y` for each column from the shooter's left, `z` for each row from the top."""

    y: Floats
    z: Floats

    def targets(self) -> Floats:
        """(cells, 2): y and z in reading order."""
        return np.stack(np.meshgrid(self.y, self.z), axis=-1).reshape(-1, 2)


def goal_grid(cells: int, width_m: float = GOAL_WIDTH_M, height_m: float = GOAL_HEIGHT_M) -> Grid:
    """Split the goal by the factor pair of `cells` with the least sum: 12 gives 3 rows of 4."""
    if not 1 <= cells <= MAX_CELLS:
        raise PitchpulseError(f"the goal grid must have 1 to {MAX_CELLS} cells, not {cells}")
    rows = max(factor for factor in range(1, math.isqrt(cells) + 1) if cells % factor == 0)
    columns = cells // rows
    return Grid(
        ((columns - 1) / 2 - np.arange(columns, dtype=np.float64)) * (width_m / columns),
        (rows - 0.5 - np.arange(rows, dtype=np.float64)) * (height_m / rows),
    )


def read_states(states: States) -> Situations:
    """Every keeper must be in view."""
    return Situations(*_read_states(states))


@kernel()
def _read_states(states: States) -> tuple[Floats, Floats, Floats, Flags]:
    n = len(states)
    balls, keepers = np.empty((n, 2)), np.empty((n, 2))
    defenders = np.full((n, MAX_PLAYERS, 2), np.nan)
    penalty = np.empty(n, np.bool_)
    for i in range(n):
        state: Record = states[i]
        if state.keeper == NOBODY:
            raise ValueError("a shot cannot be assessed without the keeper: unseen is not an empty goal")
        x, y = state.ball.x, state.ball.y
        balls[i, 0], balls[i, 1] = x, y
        keepers[i, 0], keepers[i, 1] = (
            state.players[DEFENCE, state.keeper].x,
            state.players[DEFENCE, state.keeper].y,
        )
        nearest_m = np.inf
        for row in range(state.counts[DEFENCE]):
            if row != state.keeper:
                defenders[i, row, 0], defenders[i, row, 1] = (
                    state.players[DEFENCE, row].x,
                    state.players[DEFENCE, row].y,
                )
                nearest_m = min(nearest_m, _length(defenders[i, row, 0] - x, defenders[i, row, 1] - y))
        # The laws ask for 9.15 m and a keeper on the line. The slack is for tracking error.
        penalty[i] = state.restart == PENALTY or (
            _length(x - PENALTY_SPOT_X, y) < 0.75
            and _length(state.ball.vx, state.ball.vy) < 1.0
            and _length(keepers[i, 0] - GOAL_LINE_X, keepers[i, 1]) < 1.5
            and nearest_m > 7.0
        )
    return balls, keepers, defenders, penalty


@njit(inline="always")
def _length(x: float, y: float) -> float:
    return math.sqrt(x * x + y * y)


@njit(inline="always", error_model="numpy")
def _squash(value: float, scale: float) -> float:
    """Smooth and odd, from -1 to 1, and about value / scale near zero."""
    return value / math.sqrt(value * value + scale * scale)


@njit(error_model="numpy")
def _pressure(x: float, y: float, defenders: Floats) -> float:
    nearest_m2 = np.inf
    for j in range(len(defenders)):
        distance_m2 = (defenders[j, 0] - x) ** 2 + (defenders[j, 1] - y) ** 2
        if distance_m2 < nearest_m2:
            nearest_m2 = distance_m2
    return 1 / (1 + nearest_m2 / 6)


@njit(error_model="numpy")
def _cover(
    x: float, y: float, ux: float, uy: float, range_m: float, defenders: Floats
) -> tuple[float, float, float, float, float]:
    """How well defenders cover a ray, from 0 to 1.

    Gives the ray itself, its neighbours to the left and right, and the ray again, counting only players near
    the ball and only players in mid-flight, whom a high shot may clear.
    """
    centre = left = right = near = midway = 1.0
    for j in range(len(defenders)):
        dx, dy = defenders[j, 0] - x, defenders[j, 1] - y
        along = dx * ux + dy * uy
        if not 0 < along < range_m + 1:
            continue
        across = dy * ux - dx * uy
        weight = min(along / 0.5, 1.0) * min(range_m + 1 - along, 1.0)
        spread = 1 / (0.6 + 0.1 * along)
        on_ray = weight / (1 + (across * spread) ** 4)
        centre *= 1 - 0.8 * on_ray
        left *= 1 - 0.8 * weight / (1 + ((across - _SIDE_RAY_RAD * along) * spread) ** 4)
        right *= 1 - 0.8 * weight / (1 + ((across + _SIDE_RAY_RAD * along) * spread) ** 4)
        near *= 1 - on_ray / (1 + along * along / 9)
        midway *= 1 - on_ray * _squash(along * max(range_m - along, 0.0), 80.0)
    return 1 - centre, 1 - left, 1 - right, 1 - near, 1 - midway


@kernel(error_model="numpy")
def encode_targets(
    ball: Floats,
    keepers: Floats,
    defenders: Floats,
    penalty: Flags,
    target_y: Floats,
    target_z: Floats,
) -> NDArray[np.float32]:
    """(n, spots, rows, columns, TARGET_FEATURES) for keepers (n, spots, 2).

    `target_y` is (n, columns) and `target_z` (n, rows); with one row instead of n, all share the targets.
    """
    n, spots, rows, columns = len(ball), keepers.shape[1], target_z.shape[1], target_y.shape[1]
    out = np.empty((n, spots, rows, columns, _TARGET_WIDTH), np.float32)
    scratch = np.zeros(1, _TARGET)
    f, numbers = scratch[0], scratch.view(np.float32)
    for i in range(n):
        x, y = min(ball[i, 0], _LAST_X), ball[i, 1]
        depth_m = GOAL_LINE_X - x
        goal_m = _length(depth_m, y)
        own = i if len(target_y) > 1 else 0
        f.penalty = penalty[i]
        f.to_goal = _squash(goal_m, 15.0)
        f.facing_goal = depth_m / goal_m
        f.pressure = _pressure(x, y, defenders[i])
        left_post, right_post = math.atan2(_POST_Y - y, depth_m), math.atan2(-_POST_Y - y, depth_m)
        f.goal_angle = _squash(left_post - right_post, 0.5)
        for column in range(columns):
            dy = target_y[own, column] - y
            range_m = _length(depth_m, dy)
            ux, uy = depth_m / range_m, dy / range_m
            heading = math.atan2(dy, depth_m)
            room_left, room_right = _squash(left_post - heading, 0.2), _squash(heading - right_post, 0.2)
            centre, left, right, near, midway = _cover(x, y, ux, uy, range_m, defenders[i])
            f.range = _squash(range_m, 30.0)
            f.room_to_nearer_post, f.room_to_further_post = (
                min(room_left, room_right),
                max(room_left, room_right),
            )
            f.cover, f.cover_beside, f.cover_near, f.cover_midway = centre, left + right, near, midway
            f.cover_on_roomy_side = (left - right) * (room_left - room_right)
            for spot in range(spots):
                kx, ky = keepers[i, spot, 0] - x, keepers[i, spot, 1] - y
                along, across = kx * ux + ky * uy, ky * ux - kx * uy
                nearest = min(max(along, 0.0), range_m)
                gap_m = _length(across, along - nearest)
                # A keeper's reach grows with the ball's flight, so this ratio decides most shots.
                reach_m = 0.8 + 0.1 * nearest
                f.keeper_gap = _squash(gap_m, 3.0)
                f.keeper_gap_in_reaches = _squash(gap_m, 1.5 * reach_m)
                f.keeper_along_near = _squash(along, 6.0)
                f.keeper_along_far = _squash(along, 25.0)
                f.keeper_to_target = _squash(range_m - along, 6.0)
                f.keeper_gap_for_range = _squash(gap_m, 0.3 * range_m + 2.0)
                side = _squash(across, reach_m)
                f.keeper_on_roomy_side = side * (room_left - room_right)
                f.keeper_on_covered_side = side * (left - right)
                for row in range(rows):
                    z = target_z[own, row]
                    f.height = min(z, 4.0) / GOAL_HEIGHT_M
                    f.room_under_bar = _squash(GOAL_HEIGHT_M - z, 0.12 * range_m)
                    f.room_above_ground = _squash(z, 0.12 * range_m)
                    for k in range(_TARGET_WIDTH):
                        out[i, spot, row, column, k] = numbers[k]
    return out


@kernel(error_model="numpy")
def encode_view(ball: Floats, defenders: Floats) -> NDArray[np.float32]:
    """(n, 2, VIEW_FEATURES): the ball's view of the goal without its keeper, as it is and mirrored."""
    out = np.empty(2 * len(ball), _VIEW)
    for i in range(len(ball)):
        x, y = min(ball[i, 0], _LAST_X), ball[i, 1]
        depth_m = GOAL_LINE_X - x
        goal_m = _length(depth_m, y)
        pressure = _pressure(x, y, defenders[i])
        for view, sign in enumerate((1.0, -1.0)):
            f = out[2 * i + view]
            f.to_goal_near, f.to_goal_far, f.facing_goal = (
                _squash(goal_m, 8.0),
                _squash(goal_m, 25.0),
                depth_m / goal_m,
            )
            f.angle, f.wide, f.pressure = sign * y / goal_m, sign * _squash(y, 5.0), pressure
        for ray in range(VIEW_RAYS):
            dy = _POST_Y * (ray - VIEW_RAYS // 2) / (VIEW_RAYS // 2) - y
            range_m = _length(depth_m, dy)
            cover = _cover(x, y, depth_m / range_m, dy / range_m, range_m, defenders[i])[0]
            out[2 * i].cover[ray] = out[2 * i + 1].cover[VIEW_RAYS - 1 - ray] = cover
    return out.view(np.float32).reshape(len(ball), 2, _VIEW_WIDTH)


@kernel(error_model="numpy")
def keeper_spots(ball: Floats, stances: Floats, goal_x: float, post_y: float) -> Floats:
    """Pitch positions (n, k, 2) from stances (n, k, 2), which are a keeper's own terms.

    A stance is how far out, from 0 to 1, along the line that halves the ball's view of the goal, and how far
    to the side of that line, from -1 to 1. The furthest out is 5.5 m in football, and never over half way to
    the ball: beyond that the attacker would not shoot, but pass or go round.
    """
    out = np.empty_like(stances)
    for i in range(len(ball)):
        depth_m, y = max(goal_x - ball[i, 0], 0.05), ball[i, 1]
        left_m, right_m = _length(depth_m, post_y - y), _length(depth_m, post_y + y)
        foot_y = post_y * (right_m - left_m) / (right_m + left_m)
        range_m = _length(depth_m, y - foot_y)
        ux, uy = -depth_m / range_m, (y - foot_y) / range_m
        for k in range(stances.shape[1]):
            out_m = min(max(stances[i, k, 0], 0.0), 1.0) * min(1.5 * post_y, range_m / 2)
            side_m = min(max(stances[i, k, 1], -1.0), 1.0) * 0.4 * post_y
            out[i, k, 0] = min(goal_x + out_m * ux + side_m * uy, goal_x)
            out[i, k, 1] = foot_y + out_m * uy - side_m * ux
    return out
