"""Seeded populations of shots: where ball, keeper and defenders stand, and where the shooter aims."""

import numpy as np
from numpy.random import Generator

from ...encoders.goal_mouth import Flags, Floats, Situations, keeper_spots
from ...schema.pitch import PENALTY_SPOT_X
from .games import FOOTBALL, Game

DEFENDERS = 8
_GROUND_M = np.array([58.0, 38.0])


def duels(ball: Floats, keeper: Floats) -> Situations:
    """Open play with no defenders."""
    return Situations(ball, keeper, np.empty((len(ball), 0, 2)), np.zeros(len(ball), np.bool_))


def attacking_half(game: Game, n: int, rng: Generator) -> Floats:
    """The paper's ball positions: anywhere in the half, but not inside the keeper's arc."""
    corner = np.array([game.goal_x - game.line_depth_m, game.pitch_width_m / 2])
    ball = rng.uniform((0, -corner[1]), corner, (2 * n + 20, 2))
    return ball[np.hypot(game.goal_x - ball[:, 0], ball[:, 1]) > 1.25 * game.arc_radius_m][:n]


def anywhere_in_goal(game: Game, n: int, rng: Generator) -> Floats:
    return rng.uniform((-game.goal_width_m / 2, 0), (game.goal_width_m / 2, game.goal_height_m), (n, 2))


def usual_targets(game: Game, head: Flags, rng: Generator, *, penalty: bool = False) -> Floats:
    """Where footballers aim: to one side, inside the post, and lower with a foot than with the head."""
    n, high_m = len(head), np.where(head, game.header_aim_high_m, game.aim_high_m)
    aside_m = rng.uniform(1.5, 3.2, n) if penalty else game.aim_wide_m * rng.uniform(0.15, 1, n)
    height_m = np.minimum(high_m * rng.gamma(3, 1 / 3, n), game.goal_height_m)
    return np.column_stack([rng.choice([-1, 1], n) * aside_m, height_m])


def usual_heads(ball: Floats, rng: Generator) -> Flags:
    """Half the shots from near the goal are headers, and next to none from outside the box."""
    goal_m = np.hypot(FOOTBALL.goal_x - ball[:, 0], ball[:, 1])
    return rng.random(len(ball)) < np.interp(goal_m, (10, 17), (0.5, 0))


def _around_goal(distance_m: Floats, angle_rad: Floats) -> Floats:
    spots = np.column_stack(
        [FOOTBALL.goal_x - distance_m * np.cos(angle_rad), distance_m * np.sin(angle_rad)]
    )
    return spots.clip(-_GROUND_M, _GROUND_M)


def _defenders(ball: Floats, rng: Generator) -> Floats:
    """One who closes the shooter down, and up to seven more.

    Near goal they are closer, but fewer in the way.
    """
    n = len(ball)
    to_goal = (FOOTBALL.goal_x, 0) - ball
    distance_m = np.linalg.norm(to_goal, axis=1)[:, None]
    ahead = to_goal / distance_m
    room_m = np.minimum(0.9 + 0.06 * distance_m, 3.0)
    along_m = rng.uniform(-4, 0.75 * distance_m - 2, (n, DEFENDERS)) + np.minimum(distance_m / 4, 4) - 1
    spots = ball[:, None] + along_m[..., None] * ahead[:, None] + rng.normal(0, (1.5, 5.5), (n, DEFENDERS, 2))
    goal_side_m = np.interp(distance_m, (6, 22), (-0.8, 1.8))
    spots[:, 0] = ball + goal_side_m * ahead + room_m * rng.normal(0, 0.9, (n, 2))
    spots[np.arange(DEFENDERS) >= rng.integers(2, DEFENDERS + 1, (n, 1))] = np.nan
    return spots.clip(-_GROUND_M, _GROUND_M)


def shots_from(ball: Floats, rng: Generator) -> Situations:
    """Open play about these places, with defenders and the keeper standing as they do in a match."""
    n = len(ball)
    stances = np.stack([rng.beta(2.8, 3.2, (n, 1)), rng.normal(0, 0.3, (n, 1))], axis=-1)
    keeper = keeper_spots(ball, stances, FOOTBALL.goal_x, FOOTBALL.goal_width_m / 2)[:, 0].copy()
    return Situations(ball, keeper, _defenders(ball, rng), np.zeros(n, np.bool_))


def match_shots(n: int, rng: Generator) -> Situations:
    """Open-play shots from the places that a match sees: 17 m out on average."""
    return shots_from(
        _around_goal(1 + rng.gamma(4.5, 3.55, n), rng.normal(0, 0.55, n).clip(-1.45, 1.45)), rng
    )


def penalties(n: int, rng: Generator) -> Situations:
    ball = rng.normal((PENALTY_SPOT_X, 0), 0.4, (n, 2))
    keeper = rng.normal((FOOTBALL.goal_x - 0.2, 0), 0.4, (n, 2))
    return Situations(ball, keeper, np.full((n, DEFENDERS, 2), np.nan), np.ones(n, np.bool_))


def varied_shots(n: int, rng: Generator) -> Situations:
    """Match shots, and all that a match seldom shows but a model must still get right."""

    def some(share: float) -> np.ndarray:
        return rng.random(n) < share

    distance_m = np.where(some(0.3), np.exp(rng.uniform(np.log(0.5), np.log(110), n)), 1 + rng.gamma(4, 4, n))
    angle = np.where(some(0.4), rng.uniform(-1.6, 1.6, n), rng.normal(0, 0.55, n)).clip(-np.pi / 2, np.pi / 2)
    ball = _around_goal(distance_m, angle)

    stances = rng.uniform((0, -1), (1, 1), (n, 1, 2))
    keeper = keeper_spots(ball, stances, FOOTBALL.goal_x, FOOTBALL.goal_width_m / 2)[:, 0]
    goal = np.array([FOOTBALL.goal_x, 0])
    rushing = goal + rng.uniform(0, 1.2, (n, 1)) * (ball - goal) + rng.normal(0, 1.2, (n, 2))
    in_goal = rng.uniform((FOOTBALL.goal_x - 3, -4.5), (FOOTBALL.goal_x + 1, 4.5), (n, 2))
    stranded = _around_goal(rng.exponential(14, n).clip(0, 105), rng.uniform(-1.7, 1.7, n))
    for spots, share in ((rushing, 0.25), (in_goal, 0.15), (stranded, 0.08)):
        keeper = np.where(some(share)[:, None], spots, keeper)

    defenders = _defenders(ball, rng)
    wall = ball[:, None] + rng.uniform(0, 1, (n, DEFENDERS, 1)) * (goal - ball)[:, None]
    wall += rng.normal(0, 1.5, wall.shape)
    defenders = np.where(rng.random((n, DEFENDERS, 1)) < 0.4 * some(0.3)[:, None, None], wall, defenders)
    defenders[rng.random((n, DEFENDERS)) < rng.choice([0, 0.7, 1], (n, 1), p=[0.5, 0.25, 0.25])] = np.nan

    situations = Situations(ball, keeper, defenders, np.zeros(n, np.bool_))
    spot_kicks = some(0.03)
    for field, values in zip(situations, penalties(int(spot_kicks.sum()), rng), strict=True):
        field[spot_kicks] = values
    return situations
