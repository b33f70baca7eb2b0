"""The default model's input: a smooth ball-centred raster, with football's own measures beside it.

Every number is a continuous function of the positions and velocities: nothing is counted in or out, and no
player is "the nearest". The pitch is mirrored so that the ball is at y >= 0, and whatever tells left from
right fades out as the ball nears y = 0. So a mirrored state has the same input, with no step at the middle.
"""

from math import exp, log, sqrt
from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

from ..compiled import Record, kernel
from ..schema.pitch import GOAL_LINE_X, STANDARD_PITCH_M
from ..tracking.states import ATTACK, DEFENCE, MAX_PLAYERS, States
from .situation_features import CELLS_X, CELLS_Y, LOOK_AHEAD_S, PROBES, SITUATION, first_column

PATH_S, OUT_S = 1.2, 0.45
"""How far ahead a ball's path is drawn, and how far ahead it is seen to go out."""
LOOSE_FROM_M, LOOSE_AT_M = 4.0, 13.0
"""A ball begins to be loose, and is wholly so, with the attackers this far from its path."""
SHOT_SPEED = 10.0
TOUCH_LINE_Y = STANDARD_PITCH_M[1] / 2
WIDTH = first_column("race")

Team = Record
"""One side as a _NEARBY: its players' places from the ball, and their velocities.

Loops run over all MAX_PLAYERS places, as the compiler then takes several players at a time. An unused place
is so far behind the ball that it adds nothing to any sum.
"""
_NEARBY = np.dtype(
    [
        *(
            (name, "f8", (MAX_PLAYERS,))
            for name in ("x", "y", "vx", "vy", "soon_x", "soon_y", "marked", "blocked")
        ),
        ("along", "f8", (len(CELLS_X), MAX_PLAYERS)),
        ("across", "f8", (len(CELLS_Y), MAX_PLAYERS)),
        ("count", "i8"),
    ],
    align=True,
)
_COLUMNS, _ROWS = len(CELLS_X), len(CELLS_Y)
_NOWHERE_X, _NOWHERE_Y = -1e9, 3e8
_OPTIONS: dict[str, Any] = {
    "error_model": "numpy",
    "fastmath": {"contract", "arcp", "reassoc", "nnan", "nsz"},
}
_kernel = njit(**_OPTIONS)


def encode(states: States, motion: float = 1.0, width: int = WIDTH) -> NDArray[np.float32]:
    """(n, width), with velocities times `motion`. Version 1 is wider, by its measures of a loose ball."""
    return _encode(states, motion, width)


@_kernel
def _near(squared_m: float, radius_m: float) -> float:
    """1 at no distance and about 0.4 at the radius: much like a Gaussian, at the cost of one division."""
    scale = 4 * radius_m * radius_m
    return (scale / (scale + squared_m)) ** 4


@_kernel
def _rise(excess: float) -> float:
    """A soft step from 0 to 1, half way at 0."""
    return 0.5 + 0.5 * excess / sqrt(1 + excess * excess)


@kernel(**_OPTIONS)
def _encode(states: States, motion: float, width: int) -> NDArray[np.float32]:
    situations = np.empty((len(states), width), np.float32)
    scratch = np.empty(1, SITUATION)
    out, numbers = scratch[0], scratch.view(np.float64)
    around = np.empty(2, _NEARBY)  # Without the defending keeper.
    for index in range(len(states)):
        state: Record = states[index]
        mirror = -1.0 if state.ball.y < 0 else 1.0
        x, y = np.float64(state.ball.x), mirror * state.ball.y
        for side in range(2):
            nearby: Record = around[side]
            size = 0
            for row in range(state.counts[side]):
                if side == ATTACK or row != state.keeper:
                    player = state.players[side, row]
                    nearby.x[size], nearby.y[size] = player.x - x, mirror * player.y - y
                    nearby.vx[size], nearby.vy[size] = motion * player.vx, motion * mirror * player.vy
                    size += 1
            nearby.count = size
            for unused in range(size, MAX_PLAYERS):
                nearby.x[unused], nearby.y[unused], nearby.vx[unused], nearby.vy[unused] = (
                    _NOWHERE_X,
                    _NOWHERE_Y,
                    0.0,
                    0.0,
                )
            for i in range(MAX_PLAYERS):
                nearby.soon_x[i] = nearby.x[i] + LOOK_AHEAD_S * nearby.vx[i]
                nearby.soon_y[i] = nearby.y[i] + LOOK_AHEAD_S * nearby.vy[i]
        numbers[:] = 0
        _situation(x, y, around[ATTACK], around[DEFENCE], out)
        if width > WIDTH:
            _race(state, motion, out.race)
        for column in range(width):
            situations[index, column] = numbers[column]
    return situations


@_kernel
def _situation(x: float, y: float, attack: Team, defence: Team, out: Record) -> None:
    goal_m = sqrt((GOAL_LINE_X - x) ** 2 + y * y + 4)
    aim_x, aim_y = (GOAL_LINE_X - x) / goal_m, -y / goal_m
    wing = y / sqrt(y * y + 25)
    ball = out.ball
    ball.x, ball.wide, ball.to_goal, ball.facing_goal = x, sqrt(y * y + 9), goal_m, aim_x
    ball.close_to_goal, ball.near_goal = _near(goal_m**2, 15), _near(goal_m**2, 30)
    ball.in_last_third, ball.past_halfway = _rise((x - 22) / 6), _rise(x / 12)
    ball.in_own_quarter, ball.by_touchline = _rise((-25 - x) / 8), _rise((ball.wide - 29) / 3)

    # The carrier's run is that of the attackers, weighted steeply by how near the ball they are.
    total, run_x, run_y, touch_m = 1e-12, 0.0, 0.0, 0.0
    for i in range(MAX_PLAYERS):
        squared = attack.x[i] ** 2 + attack.y[i] ** 2
        weight = 1 / (squared + 6) ** 3
        touch_m -= _near(squared, 3) * attack.x[i]
        total, run_x, run_y = total + weight, run_x + weight * attack.vx[i], run_y + weight * attack.vy[i]
    run_x, run_y = run_x / total, run_y / total
    carrier = out.carrier
    carrier.vx, carrier.outwards, carrier.behind_ball = run_x, run_y * wing, touch_m
    carrier.goalwards, carrier.speed = run_x * aim_x + run_y * aim_y, sqrt(run_x**2 + run_y**2 + 1)

    for index in range(len(PROBES)):
        probe = PROBES[index]
        team, ahead_s = attack if probe.side == ATTACK else defence, probe.ahead_s
        spot_x, spot_y = ahead_s * run_x + probe.ahead_m * aim_x, ahead_s * run_y + probe.ahead_m * aim_y
        presence = 0.0
        for i in range(MAX_PLAYERS):
            dx, dy = team.x[i] + ahead_s * team.vx[i] - spot_x, team.y[i] + ahead_s * team.vy[i] - spot_y
            presence += _near(dx * dx + dy * dy, probe.radius_m)
        out.presence[index] = presence

    # The offside line is a soft maximum of the ball and the outfield defenders.
    crowding, depth = 1e-6, 1.0
    for i in range(defence.count):
        crowding += 1 / (defence.x[i] ** 2 + defence.y[i] ** 2 + 4) ** 2
        depth += exp(min(defence.x[i], 200.0) / 3)
    line_m = 3 * log(depth)
    out.crowding, out.offside_line_ahead, out.offside_line_x = log(crowding), line_m, x + line_m

    _shape(attack, GOAL_LINE_X - x, -y, aim_x, aim_y, line_m, wing, out.attack)
    _shape(defence, GOAL_LINE_X - x, -y, aim_x, aim_y, line_m, wing, out.defence)
    _raster(attack, wing, out.attack_raster)
    _raster(defence, wing, out.defence_raster)
    _options(attack, defence, x, y, line_m, out.to_feet, out.over_the_top)


@_kernel
def _shape(
    team: Team,
    goal_x: float,
    goal_y: float,
    aim_x: float,
    aim_y: float,
    line_m: float,
    wing: float,
    out: Record,
) -> None:
    """One side's shape and movement. Means favour players near the ball, whom a camera sees too."""
    total = 0.1
    closing = in_front = behind = runners = in_the_way = near_goal = on_line = 0.0
    sum_x = sum_y = sum_vx = sum_vy = sum_xx = sum_yy = sum_xvx = sum_speed = sum_distance = 0.0
    for i in range(MAX_PLAYERS):
        x, y, vx, vy = team.x[i], team.y[i], team.vx[i], team.vy[i]
        squared = x * x + y * y
        weight, distance_m, ahead = _near(squared, 30), sqrt(squared + 1), _rise(x / 3)
        total += weight
        sum_x, sum_y, sum_vx, sum_vy = (
            sum_x + weight * x,
            sum_y + weight * y,
            sum_vx + weight * vx,
            sum_vy + weight * vy,
        )
        sum_xx, sum_yy, sum_xvx = (
            sum_xx + weight * (x * x),
            sum_yy + weight * (y * y),
            sum_xvx + weight * (x * vx),
        )
        sum_speed += weight * sqrt(vx * vx + vy * vy + 1)
        sum_distance += weight * distance_m
        closing -= _near(squared, 10) * (x * vx + y * vy) / distance_m
        in_front += ahead
        behind += (1 - ahead) * weight
        runners += _rise(vx - 3.5) * ahead
        in_the_way += _rise((x * aim_x + y * aim_y) / 2) * _near((y * aim_x - x * aim_y) ** 2, 8)
        near_goal += _near((x - goal_x) ** 2 + (y - goal_y) ** 2, 18)
        on_line += _near((x - line_m) ** 2, 5)
    out.closing, out.ahead, out.behind, out.runners = closing, in_front, behind, runners
    out.in_the_way, out.near_goal, out.on_offside_line = in_the_way, near_goal, on_line
    mean_x, mean_y, mean_vx = sum_x / total, sum_y / total, sum_vx / total
    out.x, out.outside, out.vx, out.outwards = mean_x, mean_y * wing, mean_vx, sum_vy / total * wing
    out.length, out.width = sqrt(sum_xx / total - mean_x**2 + 1), sqrt(sum_yy / total - mean_y**2 + 1)
    out.stretching = sum_xvx / total - mean_x * mean_vx
    out.speed, out.distance = sum_speed / total, sum_distance / total


@_kernel
def _raster(team: Team, wing: float, out: NDArray[np.float64]) -> None:
    """(CELLS_X, CELLS_Y, 2): where a side is about to be, and its speed towards the goal line there."""
    for i in range(MAX_PLAYERS):
        y = team.soon_y[i]
        inside = _near((y - CELLS_Y[0].centre_m) ** 2, CELLS_Y[0].radius_m)
        level = _near((y - CELLS_Y[1].centre_m) ** 2, CELLS_Y[1].radius_m)
        outside = _near((y - CELLS_Y[2].centre_m) ** 2, CELLS_Y[2].radius_m)
        mean, lean = (inside + outside) / 2, wing * (outside - inside) / 2
        team.across[0, i], team.across[1, i], team.across[2, i] = mean - lean, level, mean + lean
    for column in range(_COLUMNS):
        for i in range(MAX_PLAYERS):
            team.along[column, i] = _near(
                (team.soon_x[i] - CELLS_X[column].centre_m) ** 2, CELLS_X[column].radius_m
            )
        for row in range(_ROWS):
            presence = speed = 0.0
            for i in range(MAX_PLAYERS):
                there = team.along[column, i] * team.across[row, i]
                presence, speed = presence + there, speed + there * team.vx[i]
            cell = 2 * (column * _ROWS + row)
            out[cell], out[cell + 1] = presence, speed


@_kernel
def _options(
    attack: Team, defence: Team, ball_x: float, ball_y: float, line_m: float, short: Record, long: Record
) -> None:
    """Team-mates who are onside and unmarked: to feet through an open lane, or to a longer ball over it."""
    for i in range(MAX_PLAYERS):
        attack.marked[i] = attack.blocked[i] = 0.0
    for i in range(attack.count):
        x, y = attack.soon_x[i], attack.soon_y[i]
        squared = x * x + y * y + 1
        length_m, marked, blocked = sqrt(squared), 0.0, 0.0
        for j in range(MAX_PLAYERS):
            dx, dy = defence.soon_x[j], defence.soon_y[j]
            marked += _near((dx - x) ** 2 + (dy - y) ** 2, 5)
            # The further down the lane, the more time a defender has to step into it.
            share = min(max((dx * x + dy * y) / squared, 0.0), 1.0)
            blocked += _near((dx - share * x) ** 2 + (dy - share * y) ** 2, 1.2 + 0.15 * share * length_m)
        attack.marked[i], attack.blocked[i] = marked, blocked

    anywhere = forward = short_far = short_near_goal = 0.0
    long_far = long_near_goal = last_quarter = on_line = long_vx = 0.0
    for i in range(MAX_PLAYERS):
        x, y = attack.soon_x[i], attack.soon_y[i]
        squared = x * x + y * y + 1
        onside = _rise((max(line_m, -ball_x) + 1 - attack.x[i]) / 1.5)
        free = onside * (1 - _near(squared - 1, 3)) / (1 + 3 * attack.marked[i])
        to_feet, over = free * _near(squared, 30) / (1 + 3 * attack.blocked[i]), free * _near(squared, 45)
        danger = _near((GOAL_LINE_X - ball_x - x) ** 2 + (ball_y + y) ** 2, 25)
        far_forward = _rise((x - 12) / 4)
        anywhere += to_feet
        forward += to_feet * _rise((x - 3) / 3)
        short_far += to_feet * far_forward
        short_near_goal += to_feet * danger
        long_far += over * far_forward
        long_near_goal += over * danger
        last_quarter += over * _rise((ball_x + x - 25) / 4)
        on_line += over * _near((x - line_m) ** 2, 6)
        long_vx += over * attack.vx[i]
    short.anywhere, short.forward, short.far_forward, short.near_goal = (
        anywhere,
        forward,
        short_far,
        short_near_goal,
    )
    long.far_forward, long.near_goal, long.in_last_quarter = long_far, long_near_goal, last_quarter
    long.on_offside_line, long.vx = on_line, long_vx


@_kernel
def _off_path(x: float, y: float, path_x: float, path_y: float) -> float:
    """The squared distance of a place from the ball's path. Both are measured from the ball."""
    share = min(max((x * path_x + y * path_y) / (path_x * path_x + path_y * path_y + 4), 0.0), 1.0)
    return (x - share * path_x) ** 2 + (y - share * path_y) ** 2


@_kernel
def _log_distance(state: Record, side: int, x: float, y: float, path_x: float, path_y: float) -> float:
    """The logarithm of a side's soft least distance from the ball's path."""
    crowding = 1e-6
    for i in range(state.counts[side]):
        player = state.players[side, i]
        crowding += 1 / (_off_path(player.x - x, player.y - y, path_x, path_y) + 4) ** 2
    return -log(crowding) / 4


@_kernel
def _race(state: Record, motion: float, out: Record) -> None:
    """Who gets to a loose ball, keepers included. It fades out at a foot, in a good pass and in a shot."""
    ball = state.ball
    x, y, vx, vy = np.float64(ball.x), np.float64(ball.y), motion * ball.vx, motion * ball.vy
    path_x, path_y = PATH_S * vx, PATH_S * vy
    attack = _log_distance(state, ATTACK, x, y, path_x, path_y)
    defence = _log_distance(state, DEFENCE, x, y, path_x, path_y)
    over_m = max(abs(x + OUT_S * vx) - GOAL_LINE_X, abs(y + OUT_S * vy) - TOUCH_LINE_Y)

    loose = min(max((exp(attack) - LOOSE_FROM_M) / (LOOSE_AT_M - LOOSE_FROM_M), 0.0), 1.0)
    wide_m = sqrt(_off_path(GOAL_LINE_X - x, -y, path_x, path_y))
    shot = _rise((sqrt(vx * vx + vy * vy) - SHOT_SPEED) / 2) * _rise((7 - wide_m) / 2)
    out.loose = fade = loose * loose * (3 - 2 * loose) * (1 - shot)
    out.attack_distance, out.defence_distance = attack * fade, defence * fade
    out.going_out, out.in_last_third = _rise(over_m / 4) * fade, _rise((x - 22) / 8) * fade
