"""The paper's attackers and keepers, and the anticipating keeper that it left for future work."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from ...encoders.goal_mouth import Floats, goal_grid, keeper_spots
from ...models.network import Network
from .games import Game

Keeper = Callable[[Game, Floats], Floats]
"""Ball positions (n, 2) to keeper positions (n, 2)."""
Attacker = Callable[[Game, Floats, Floats, Floats, Generator], NDArray[np.intp]]
"""Ball (n, 2), keeper (n, 2) and targets (cells, 2) to the chosen cell (n,)."""

STANCES = np.array(
    [
        (out, side)
        for out in np.linspace(0, 1, 7)
        for side in (-0.8, -0.5, -0.3, -0.15, 0, 0.15, 0.3, 0.5, 0.8)
    ]
)
"""The places that an anticipating keeper considers, in the terms of `keeper_spots`."""
_NEAR_TIE = 0.02
_LATTICE = (25, 31)


def line_keeper(game: Game, ball: Floats) -> Floats:
    """On a line just before the goal, between the ball and the goal's centre, and never outside a post."""
    post_y = game.goal_width_m / 2
    y = ball[:, 1] * game.line_depth_m / np.maximum(game.goal_x - ball[:, 0], game.line_depth_m)
    return np.column_stack([np.full(len(ball), game.goal_x - game.line_depth_m), y.clip(-post_y, post_y)])


def arc_keeper(game: Game, ball: Floats) -> Floats:
    """On an arc about the goal's centre, facing the ball."""
    to_ball = ball - (game.goal_x, 0)
    return (game.goal_x, 0) + game.arc_radius_m * to_ball / np.linalg.norm(to_ball, axis=1, keepdims=True)


def scattered_keeper(game: Game, ball: Floats, rng: Generator) -> Floats:
    """Anywhere that a keeper might stand: the data from which to learn where one should."""
    stances = rng.uniform((0, -1), (1, 1), (len(ball), 1, 2))
    return keeper_spots(ball, stances, game.goal_x, game.goal_width_m / 2)[:, 0].copy()


def least_risk(risks: NDArray[np.floating]) -> Floats:
    """(n, 2): the best of STANCES given their risks (n, stances), blended with those nearly as good.

    Blending falls between the stances that were tried, and keeps the answer from jumping as the ball moves.
    """
    weights = np.exp((1 - risks / risks.min(axis=1, keepdims=True).clip(1e-30)).clip(max=0) / _NEAR_TIE)
    return weights @ STANCES / weights.sum(axis=1, keepdims=True)


def anticipating_keeper(game: Game, network: Network) -> Keeper:
    """Stands where the best chance that `network` sees is least, searched once on a lattice of balls."""
    post_y, half_width_m = game.goal_width_m / 2, game.pitch_width_m / 2
    low, high = np.array([0, -half_width_m]), np.array([game.goal_x - game.line_depth_m, half_width_m])
    lattice = np.stack(
        np.meshgrid(*map(np.linspace, low, high, _LATTICE, strict=True), indexing="ij"), axis=-1
    ).reshape(-1, 2)
    spots = keeper_spots(lattice, np.tile(STANCES, (len(lattice), 1, 1)), game.goal_x, post_y)
    targets = goal_grid(56, game.goal_width_m, game.goal_height_m).targets()
    outputs = learned_outputs(
        game, network, lattice.repeat(len(STANCES), axis=0), spots.reshape(-1, 2), targets
    )
    stances = least_risk(outputs[..., 0].max(axis=1).reshape(len(lattice), -1)).reshape(*_LATTICE, 2)

    def keeper(game: Game, ball: Floats) -> Floats:
        node = np.rint((ball - low) / (high - low) * np.subtract(_LATTICE, 1)).astype(np.intp)
        i, j = node.clip(0, np.subtract(_LATTICE, 1)).T
        return keeper_spots(ball, stances[i, j, None], game.goal_x, post_y)[:, 0].copy()

    return keeper


def random_attacker(
    game: Game, ball: Floats, keeper: Floats, targets: Floats, rng: Generator
) -> NDArray[np.intp]:
    return rng.integers(len(targets), size=len(ball), dtype=np.intp)


def heuristic_attacker(
    game: Game, ball: Floats, keeper: Floats, targets: Floats, rng: Generator
) -> NDArray[np.intp]:
    """The greatest (keeper's distance from the ball's line, seen from above) x (1 + target height)."""
    dx, dy = game.goal_x - ball[:, :1], targets[:, 0] - ball[:, 1:]
    to_keeper = keeper - ball
    distance_m = np.abs(dx * to_keeper[:, 1:] - dy * to_keeper[:, :1]) / np.hypot(dx, dy)
    return (distance_m * (1 + targets[:, 1])).argmax(axis=1)


def paper_inputs(game: Game, ball: Floats, keeper: Floats, targets: Floats) -> NDArray[np.float32]:
    """(..., 8): ball x, y; keeper x, y and facing; target x, y, z. The keeper faces the ball."""
    facing = np.arctan2(ball[..., 1] - keeper[..., 1], keeper[..., 0] - ball[..., 0])
    parts = (ball[..., 0], ball[..., 1], keeper[..., 0], keeper[..., 1], facing, game.goal_x, *targets.T)
    return np.stack(np.broadcast_arrays(*parts), axis=-1, dtype=np.float32)


def learned_outputs(
    game: Game, network: Network, ball: Floats, keeper: Floats, targets: Floats
) -> NDArray[np.float32]:
    """(n, cells, 2): the paper's two outputs, goal and no goal."""
    parts = [
        network(paper_inputs(game, ball[i : i + 256, None], keeper[i : i + 256, None], targets))
        for i in range(0, len(ball), 256)
    ]
    return np.concatenate(parts).reshape(len(ball), len(targets), 2)


def learned_attacker(network: Network) -> Attacker:
    def attacker(
        game: Game, ball: Floats, keeper: Floats, targets: Floats, rng: Generator
    ) -> NDArray[np.intp]:
        outputs = learned_outputs(game, network, ball, keeper, targets)
        return (outputs[..., 0] - outputs[..., 1]).argmax(axis=1)

    return attacker
