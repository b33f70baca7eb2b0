"""One shot from boot to goal line: the strike, the ball's flight, defenders' blocks and the keeper's dive."""

import math
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.random import Generator
from numpy.typing import NDArray

from ...compiled import Record, kernel
from ...encoders.goal_mouth import Flags, Floats, Situations
from ...schema.pitch import GRAVITY
from .games import Game

HEAD_HEIGHT_M = 1.9
# Where a keeper may meet the ball, as shares of the way from its nearest point back to the goal line.
RETREATS = (0.0, 0.1, 0.25, 0.5, 0.75, 1.0)
LOB_ERROR = 1.4
"""Lobs stray this many times further than other kicks."""
PENALTY_ERROR = 0.45
PENALTY_SPEED = 25.0
PENALTY_HEAD_START_M = 1.4
PENALTY_RIGHT_GUESS = 0.55


class ShotResult(IntEnum):
    GOAL = 0
    SAVED = 1
    BLOCKED = 2
    MISSED = 3


STRIKE = np.dtype([("blocked", "f8"), ("goal", "f8"), ("end_y", "f8"), ("end_z", "f8")])
"""Its chance of a block, and of a goal if unblocked, which is -1 off target. And where it is going."""


class Flight(NamedTuple):
    """A path that is straight seen from above."""

    start_z: float
    slope: float
    ground_speed: float
    """The horizontal part of the starting speed."""
    gravity: float
    """Zero for a ball that skids or bounces, which is taken to run straight to its end."""


@njit(inline="always")
def _ramp(value: float, low: float, high: float) -> float:
    return min(max((value - low) / (high - low), 0.0), 1.0)


@njit(inline="always")
def _inside(margin: float, scale: float) -> float:
    return 1 / (1 + math.exp(min(-margin / scale, 50.0)))


@njit
def _drop_m2(game: Game, along_m: float) -> float:
    """The fall below the line of launch, per unit of gravity / ground_speed²: along_m² / 2 without drag."""
    twice = 2 * game.drag_per_m * along_m
    return (math.expm1(twice) - twice) / (4 * game.drag_per_m**2)


@kernel()
def ball_at(game: Game, flight: Flight, along_m: float) -> tuple[float, float]:
    """The time and the ball's height after `along_m` over the ground, under quadratic drag."""
    time_s = math.expm1(game.drag_per_m * along_m) / (game.drag_per_m * flight.ground_speed)
    drop_m = flight.gravity * _drop_m2(game, along_m) / flight.ground_speed**2
    return time_s, flight.start_z + flight.slope * along_m - drop_m


@kernel()
def lob(game: Game, start_z: float, range_m: float, end_z: float, angle_rad: float) -> Flight:
    """The flight that leaves at this angle and drops onto the end point."""
    slope = max(math.tan(angle_rad), (end_z - start_z) / range_m + 0.2)
    fall_m = start_z + slope * range_m - end_z
    return Flight(start_z, slope, math.sqrt(GRAVITY * _drop_m2(game, range_m) / fall_m), GRAVITY)


@kernel()
def drive(game: Game, start_z: float, range_m: float, end_z: float, speed: float) -> Flight:
    """The flatter of the two flights to the end point at this speed, or a lob if it would not carry."""
    drop_m = GRAVITY * _drop_m2(game, range_m) / speed**2
    discriminant = range_m**2 - 4 * drop_m * (drop_m + end_z - start_z)
    if discriminant < 0:
        return lob(game, start_z, range_m, end_z, game.steepest_rad)
    slope = (range_m - math.sqrt(discriminant)) / (2 * drop_m)
    return Flight(start_z, slope, speed / math.sqrt(1 + slope**2), GRAVITY)


@kernel()
def save_chance(
    game: Game, flight: Flight, range_m: float, along_m: float, across_m: float, reaction_s: float
) -> float:
    """The chance that a keeper, `along_m` down the ball's path and `across_m` beside it, keeps it out.

    The keeper covers an ellipse about the waist that grows once the reaction time has passed, and meets the
    ball wherever that is easiest, so a slow lob can be chased back.
    """
    waist_m = 0.55 * game.height_m
    nearest_m = min(max(along_m, 0.0), range_m)
    best = 0.0
    for retreat in RETREATS:
        meet_m = nearest_m + retreat * (range_m - nearest_m)
        time_s, z = ball_at(game, flight, meet_m)
        moving_s = max(time_s - reaction_s, 0.0)
        stretch = -math.expm1(-moving_s / game.stretch_s)
        travel_m = game.stretch_m * stretch + game.dive_speed * (
            moving_s + game.push_off_s * math.expm1(-moving_s / game.push_off_s)
        )
        wide_m = game.body_m + travel_m
        if z > waist_m:
            tall_m = min(game.height_m + travel_m, game.top_reach_m) - waist_m
        else:
            # The feet always reach the ground, but a dive gets down no faster than it falls.
            tall_m = 1.6 * waist_m + 0.5 * travel_m
        # Backing up is slower than diving sideways.
        gap_m = math.sqrt(across_m**2 + (1.3 * (meet_m - along_m)) ** 2)
        extent = math.sqrt((gap_m / wide_m) ** 2 + ((z - waist_m) / tall_m) ** 2)
        # The margin in metres is measured along the way to the ball, and a long dive is less exact.
        radius_m = math.sqrt(gap_m**2 + (z - waist_m) ** 2) / extent if extent > 0 else wide_m
        touch = _inside((1 - extent) * radius_m, game.fingertips_m * math.sqrt(radius_m / (2 * game.body_m)))
        # A hand at the end of a dive is less sure than two with the body behind them.
        fumble = game.fumble_share * (1 + min(gap_m / (2 * game.body_m), 3.0) ** 2)
        squeeze = game.squeeze_share * math.exp(-moving_s / game.reaction_s)
        best = max(best, touch * (1 - fumble) * (1 - squeeze))
    return best


@kernel()
def block_chance(game: Game, flight: Flight, range_m: float, along_m: float, across_m: float) -> float:
    """The chance that one defender stops the ball, with the body or, given time, a leg."""
    if not 0 < along_m < range_m or abs(across_m) > 2 * (game.block_m + game.lunge_m):
        return 0.0
    time_s, z = ball_at(game, flight, along_m)
    wide_m = game.block_m + game.lunge_m * _ramp(time_s, game.reaction_s, 3 * game.reaction_s)
    edge_m = game.block_m / 4
    return _inside(wide_m - abs(across_m), edge_m) * _inside(game.block_height_m - z, edge_m)


@njit
def _aim_spread(game: Game, x: float, y: float, defenders: Floats, rng: Generator) -> float:
    """This strike's errors, as a multiple of a clean and unhurried one's."""
    nearest_m = np.inf
    for j in range(len(defenders)):
        distance_m = math.sqrt((defenders[j, 0] - x) ** 2 + (defenders[j, 1] - y) ** 2)
        if distance_m < nearest_m:
            nearest_m = distance_m
    spread = 1 + game.pressure_error * math.exp(-nearest_m / (7 * game.block_m))
    return spread * game.mishit_error if rng.random() < game.mishit_share else spread


@njit
def _strike(game: Game, speed: float, start_z: float, range_m: float, end_z: float, rng: Generator) -> Flight:
    """A driven ball. The lower it arrives, the likelier that it came along the ground, or was scuffed."""
    speed = min(speed * max(1 + game.speed_spread * rng.standard_normal(), 0.5), game.top_speed)
    height = end_z / game.goal_height_m
    if rng.random() < game.scuff_share * (1 - 0.8 * _ramp(height, 0.0, 0.6)):
        speed *= rng.uniform(0.5, 0.8)
    if rng.random() > _ramp(height, 0.1, 0.35):
        return Flight(start_z, (end_z - start_z) / range_m, speed * game.ground_pace, 0.0)
    return drive(game, start_z, range_m, end_z, speed)


@njit
def _shoot(
    game: Game,
    ball: Floats,
    keeper: Floats,
    defenders: Floats,
    penalty: bool,
    headed: bool,
    target: Floats,
    exact: bool,
    rng: Generator,
) -> tuple[float, float, float, float]:
    """Draw one strike, and give the numbers of a STRIKE."""
    depth_m, y = max(game.goal_x - ball[0], 0.05), ball[1]
    x = game.goal_x - depth_m
    goal_m = math.sqrt(depth_m**2 + y**2)
    end_y, end_z = target[0], target[1]
    range_m = math.sqrt(depth_m**2 + (end_y - y) ** 2)
    ux, uy = depth_m / range_m, (end_y - y) / range_m
    keeper_x = keeper[0] + game.position_error_m * rng.standard_normal() - x
    keeper_y = keeper[1] + game.position_error_m * rng.standard_normal() - y

    # A lob needs room behind a keeper who is in the way.
    along_m = keeper_x * ux + keeper_y * uy
    lob_share = (
        game.lob_share
        * _ramp(range_m - along_m, game.goal_height_m, 3 * game.goal_height_m)
        * _ramp(along_m, 0.0, game.height_m)
        * (0.15 + 0.85 * _ramp(end_z / game.goal_height_m, 0.1, 0.8))
    )
    lobbed = not penalty and rng.random() < lob_share

    on_target = True
    if not exact:
        spread = PENALTY_ERROR if penalty else _aim_spread(game, x, y, defenders, rng)
        spread *= game.header_error if headed else LOB_ERROR if lobbed else 1.0
        rise = (end_z - game.ball_radius_m) / range_m + spread * game.rise_error_rad * rng.standard_normal()
        heading = math.atan2(uy, ux) + spread * game.aim_error_rad * rng.standard_normal()
        ux, uy = math.cos(heading), math.sin(heading)
        end_y = y + uy * depth_m / ux
        on_target = ux > 0 and abs(end_y) < game.goal_width_m / 2 - game.ball_radius_m / 2
        if on_target:
            range_m = depth_m / ux
        # A ball that is hit into the ground comes up again, much lower.
        end_z = game.ball_radius_m + range_m * (rise if rise > 0 else -0.2 * rise)
        on_target = on_target and end_z < game.goal_height_m - game.ball_radius_m / 2

    start_z = HEAD_HEIGHT_M if headed else game.ball_radius_m
    if lobbed:
        flight = lob(game, start_z, range_m, end_z, game.steepest_rad * rng.uniform(0.6, 1.0))
    elif penalty:
        flight = drive(game, start_z, range_m, end_z, PENALTY_SPEED * (1 + 0.1 * rng.standard_normal()))
    else:
        kick_speed = game.near_speed + (game.far_speed - game.near_speed) * _ramp(goal_m, 0.0, game.far_m)
        flight = _strike(game, game.header_speed if headed else kick_speed, start_z, range_m, end_z, rng)

    clear = 1.0
    if not exact:
        for j in range(len(defenders)):
            dx, dy = defenders[j, 0] - x, defenders[j, 1] - y
            along_m, across_m = dx * ux + dy * uy, dy * ux - dx * uy
            if along_m > 0:
                across_m += game.position_error_m * rng.standard_normal()
                clear *= 1 - block_chance(game, flight, range_m, along_m, across_m)
    if not on_target:
        return 1 - clear, -1.0, end_y, end_z

    reaction_s = game.reaction_s * math.exp(0.2 * rng.standard_normal())
    if penalty:
        # There is no time to wait and see: the keeper has picked a side, and can adjust only late.
        side = math.copysign(1.0, end_y - y - keeper_y)
        keeper_y += PENALTY_HEAD_START_M * (side if rng.random() < PENALTY_RIGHT_GUESS else -side)
        reaction_s *= 2
    elif rng.random() < game.late_share:
        # Only a ball with some way to fly has room to swerve or to pass behind others.
        reaction_s += game.late_s * rng.uniform(0.0, 2.0) * _ramp(range_m, 0.0, game.far_m)
    along_m, across_m = keeper_x * ux + keeper_y * uy, keeper_y * ux - keeper_x * uy
    return 1 - clear, 1 - save_chance(game, flight, range_m, along_m, across_m, reaction_s), end_y, end_z


@kernel()
def _strikes(
    game: Game, situations: Situations, heads: Flags, targets: Floats, exact: bool, rng: Generator
) -> NDArray[np.void]:
    ball, keeper, defenders, penalty = situations
    out = np.empty(len(ball), STRIKE)
    for i in range(len(ball)):
        one: Record = out[i]
        one.blocked, one.goal, one.end_y, one.end_z = _shoot(
            game, ball[i], keeper[i], defenders[i], penalty[i], heads[i], targets[i], exact, rng
        )
    return out


def strikes(
    game: Game,
    situations: Situations,
    targets: Floats,
    rng: Generator,
    *,
    head: Flags | bool = False,
    exact: bool = False,
) -> NDArray[np.void]:
    """A STRIKE at each of the targets (n, 2).

    With `exact`, the ball crosses the line at the target, unblocked, and only the keeper can stop it.
    """
    heads = head & ~situations.penalty
    return _strikes(game, situations, heads, np.ascontiguousarray(targets, np.float64), exact, rng)


def chances(
    game: Game,
    situations: Situations,
    targets: Floats,
    rng: Generator,
    repeats: int,
    *,
    head: Flags | bool = False,
    exact: bool = False,
) -> Floats:
    """(n, 4): the chance of each ShotResult, over `repeats` strikes each."""
    shares = np.zeros((len(ShotResult), len(targets)))
    for _ in range(repeats):
        struck = strikes(game, situations, targets, rng, head=head, exact=exact)
        clear, goal = 1 - struck["blocked"], struck["goal"]
        shares += clear * goal.clip(0), clear * (1 - goal) * (goal >= 0), 1 - clear, clear * (goal < 0)
    return shares.T / repeats


def play(
    game: Game, situations: Situations, targets: Floats, rng: Generator, *, head: Flags | bool = False
) -> NDArray[np.intp]:
    """Take each shot once and give its ShotResult."""
    edges = chances(game, situations, targets, rng, 1, head=head).cumsum(axis=1)[:, :-1]
    return (rng.random((len(edges), 1)) >= edges).sum(axis=1)
