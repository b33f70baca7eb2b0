"""The shot model for real football.

It learned from a simulator that was fitted to real shots: see docs/shots.md.
"""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from ..compiled import Record, kernel
from ..encoders.goal_mouth import (
    KEEPER_FEATURES,
    Floats,
    Grid,
    Situations,
    encode_targets,
    encode_view,
    goal_grid,
    keeper_spots,
    read_states,
)
from ..encoders.shot_quality import USUAL_TARGETS, encode_quality
from ..schema.pitch import BALL_RADIUS_M, GOAL_HEIGHT_M, GOAL_LINE_X, GOAL_WIDTH_M
from ..schema.shot import Shot
from ..tracking.states import States
from .network import BUNDLED, Network, load_network, network_path

SHOOTING_RANGE_M = 30.0
"""From the goal's centre."""
ROLES = ("goal", "beats_keeper", "keeper_spot", "xg")
_CELLS_A_PASS = 2048
_SUMMARY = np.dtype(
    [
        *((name, "f8", (2,)) for name in ("target", "ball", "keeper", "keeper_best")),
        *((name, "f8") for name in ("chance", "keeper_saving", "xg")),
    ]
)
_WITH_BEST_KEEPER, _XG = -2, -1

Head = Floats | float

_bundled = cache(lambda role: load_network(BUNDLED, role))
_grid = cache(goal_grid)


class Look(NamedTuple):
    """n shots, before they are rounded and put into words."""

    chances: Floats
    """(n, cells + 2): each cell's, then the best with the keeper at the best spot, and xG."""
    ball: Floats
    keepers: Floats
    """(n, 2, 2): now, and at the best spot."""


class ShotModel:
    """Chances over a grid of `cells` targets. `folder` holds networks from `pitchpulse shots train`.

    `head` is 0 for a foot and 1 for the head, or the chance that it is a header, for each shot or for all.
    """

    def __init__(self, cells: int = 56, folder: Path | None = None) -> None:
        self.grid = _grid(cells)
        self.cells = cells
        self._target_y, self._target_z = self.grid.y[None], self.grid.z[None]
        # 0.1.0's folders have no network for xG.
        own = [role for role in ROLES if folder and (role != "xg" or network_path(folder, role).exists())]
        networks = [
            load_network(folder, role) if folder and role in own else _bundled(role) for role in ROLES
        ]
        self._goal, self._beats_keeper, self._keeper_spot, self._xg = networks

    def assess(self, states: States, head: Head = 0.0) -> list[Shot]:
        """One Shot for each state. Every state must have its keeper in view."""
        return self.describe(self.look(read_states(states), head))

    def look(self, situations: Situations, head: Head = 0.0) -> Look:
        ball, keeper, defenders, penalty = situations
        n, step = len(ball), max(_CELLS_A_PASS // self.cells, 1)
        if n > step:
            heads, parts = np.broadcast_to(head, n), [slice(i, i + step) for i in range(0, n, step)]
            looks = [self.look(situations.take(part), heads[part]) for part in parts]
            return Look._make(map(np.concatenate, zip(*looks, strict=True)))
        keepers = _both_keepers(ball, keeper, penalty, self._keeper_spot(encode_view(ball, defenders)))
        features = encode_targets(ball, keepers, defenders, penalty, self._target_y, self._target_z)
        outputs = self._goal(features).reshape(n, 2 * self.cells, self._goal.outputs)
        grids = _by_part(outputs, head).reshape(n, 2, self.cells)
        chances = np.empty((n, self.cells + 2))
        chances[:, : self.cells], chances[:, _WITH_BEST_KEEPER] = grids[:, 0], grids[:, 1].max(axis=1)
        chances[:, _XG] = self.xg(situations, head)
        return Look(chances, ball, keepers)

    def describe(self, look: Look) -> list[Shot]:
        grids, summaries = _summarise(*look, *self.grid)
        rows, columns = len(self.grid.z), len(self.grid.y)
        fields = zip(
            grids.tolist(), *(summaries[name].tolist() for name in _SUMMARY.names or ()), strict=True
        )
        return [
            Shot(rows, columns, grid, tuple(target), chance, tuple(at), tuple(now), tuple(best), saving, xg)
            for grid, target, at, now, best, chance, saving, xg in fields
        ]

    def grid_chances(self, situations: Situations) -> NDArray[np.float32]:
        """(n, cells): the chance of a goal when aiming at each cell with a foot."""
        return chances_at(self._goal, situations, self.grid)[..., 0]

    def best_spots(self, situations: Situations) -> Floats:
        """(n, 2): where the keeper should stand, wherever the keeper is now."""
        ball, keeper, defenders, penalty = situations
        return _both_keepers(ball, keeper, penalty, self._keeper_spot(encode_view(ball, defenders)))[
            :, 1
        ].copy()

    def xg(self, situations: Situations, head: Head = 0.0) -> Floats:
        return _by_part(self._xg(shot_quality(self._goal, situations))[:, None], head)[:, 0]

    def score(self, situations: Situations, targets: Floats, head: Head = 0.0) -> tuple[Floats, Floats]:
        """`beats_keeper` and `goal` for one target (y, z) each."""
        features = encode_shots(situations, targets)
        beats_keeper = _by_part(self._beats_keeper(features[:, :KEEPER_FEATURES].copy())[:, None], head)[:, 0]
        # Outside the frame there is no goal. The fade over a ball's radius forgives a record's rounding.
        outside_m = np.maximum(np.abs(targets[:, 0]) - GOAL_WIDTH_M / 2, targets[:, 1] - GOAL_HEIGHT_M)
        in_frame = np.clip(1 - outside_m / BALL_RADIUS_M, 0, 1)
        return beats_keeper * in_frame, _by_part(self._goal(features)[:, None], head)[:, 0]


def _by_part(outputs: NDArray[np.float32], head: Head) -> Floats:
    """(n, any) from (n, any, foot and head). A network of format 1 has one output for both."""
    foot = outputs[..., 0].astype(np.float64)
    if isinstance(head, float) and not head:
        return foot
    return foot + np.reshape(head, (-1, 1)) * (outputs[..., -1] - foot)


def chances_at(goal: Network, situations: Situations, grid: Grid) -> NDArray[np.float32]:
    """(n, cells, foot and head)"""
    ball, keeper, defenders, penalty = situations
    features = encode_targets(ball, keeper[:, None].copy(), defenders, penalty, grid.y[None], grid.z[None])
    return goal(features).reshape(len(ball), len(grid.y) * len(grid.z), goal.outputs)


def shot_quality(goal: Network, situations: Situations) -> NDArray[np.float32]:
    """The inputs of the xG network."""
    return encode_quality(situations.ball, situations.penalty, chances_at(goal, situations, USUAL_TARGETS))


def encode_shots(situations: Situations, targets: Floats) -> NDArray[np.float32]:
    """(n, TARGET_FEATURES) for one target (y, z) each."""
    ball, keeper, defenders, penalty = situations
    y, z = targets[:, :1].copy(), targets[:, 1:].copy()
    return encode_targets(ball, keeper[:, None].copy(), defenders, penalty, y, z)[:, 0, 0, 0]


@kernel()
def _both_keepers(
    ball: Floats, keeper: Floats, penalty: NDArray[np.bool_], outputs: NDArray[np.float32]
) -> Floats:
    """(n, 2, 2): the keeper now and at the best spot, from the network's answers for both mirror images."""
    stances = np.zeros((len(ball), 2, 2))
    for i in range(len(ball)):
        stances[i, 1, 0] = (outputs[2 * i, 0] + outputs[2 * i + 1, 0]) / 2
        stances[i, 1, 1] = outputs[2 * i, 1] - outputs[2 * i + 1, 1]
    keepers = keeper_spots(ball, stances, GOAL_LINE_X, GOAL_WIDTH_M / 2)
    for i in range(len(ball)):
        keepers[i, 0, 0], keepers[i, 0, 1] = keeper[i, 0], keeper[i, 1]
        if penalty[i]:  # The laws keep the keeper on the line.
            keepers[i, 1, 0], keepers[i, 1, 1] = GOAL_LINE_X, 0.0
    return keepers


@kernel()
def _summarise(
    chances: Floats, ball: Floats, keepers: Floats, grid_y: Floats, grid_z: Floats
) -> tuple[Floats, NDArray[np.void]]:
    """The rounded grid, and the rest of a Shot's numbers."""
    n, cells = len(chances), len(grid_y) * len(grid_z)
    grids, summaries = np.empty((n, cells)), np.empty(n, _SUMMARY)
    for i in range(n):
        in_play = ball[i, 0] <= GOAL_LINE_X + BALL_RADIUS_M
        for cell in range(cells):
            grids[i, cell] = np.rint(chances[i, cell] * 1000.0) / 1000 if in_play else 0.0
        best = int(chances[i, :cells].argmax())
        saving = max(np.rint((grids[i, best] - chances[i, _WITH_BEST_KEEPER]) * 1000) / 1000, 0.0)
        out: Record = summaries[i]
        out.chance, out.keeper_saving = grids[i, best], saving + 0.0
        out.xg = np.rint(chances[i, _XG] * 1000.0) / 1000 if in_play else 0.0
        out.target[0], out.target[1] = _cm(grid_y[best % len(grid_y)]), _cm(grid_z[best // len(grid_y)])
        for axis in range(2):
            out.ball[axis], out.keeper[axis] = _cm(ball[i, axis]), _cm(keepers[i, 0, axis])
            out.keeper_best[axis] = _cm(keepers[i, 1 if saving > 0 else 0, axis])
    return grids, summaries


@njit
def _cm(metres: float) -> float:
    return np.rint(metres * 100) / 100 + 0.0  # Adding zero turns -0.0 into 0.0.
