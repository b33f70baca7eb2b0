"""The shot model for real football. It learned from simulated shots: see docs/shots.md."""

from functools import cache
from pathlib import Path

import numpy as np
from numba import njit
from numpy.typing import NDArray

from ..compiled import Record, kernel
from ..encoders.goal_mouth import (
    BALL_RADIUS_M,
    GOAL_HEIGHT_M,
    GOAL_WIDTH_M,
    KEEPER_FEATURES,
    Floats,
    Situations,
    encode_targets,
    encode_view,
    goal_grid,
    keeper_spots,
    read_states,
)
from ..schema.pitch import GOAL_LINE_X
from ..schema.shot import Shot
from ..tracking.states import States
from .shot_network import Network, load_network

SHOOTING_RANGE_M = 30.0
"""From the goal's centre."""
BUNDLED = Path(__file__).parent / "weights"
ROLES = ("goal", "beats_keeper", "keeper_spot")
_CELLS_A_PASS = 2048
_SUMMARY = np.dtype(
    [
        *((name, "f8", (2,)) for name in ("target", "ball", "keeper", "keeper_best")),
        *((name, "f8") for name in ("chance", "keeper_saving")),
    ]
)

_bundled = cache(lambda role: load_network(BUNDLED, role))
_grid = cache(goal_grid)


class ShotModel:
    """Chances over a grid of `cells` targets. `folder` holds networks from `pitchpulse shots train`."""

    def __init__(self, cells: int = 56, folder: Path | None = None) -> None:
        self.grid = _grid(cells)
        self._cells = cells
        self._target_y, self._target_z = self.grid.y[None], self.grid.z[None]
        networks: list[Network] = [load_network(folder, role) if folder else _bundled(role) for role in ROLES]
        self._goal, self._beats_keeper, self._keeper_spot = networks

    def assess(self, states: States) -> list[Shot]:
        """One Shot for each state. Every state must have its keeper in view."""
        n, step = len(states), max(_CELLS_A_PASS // self._cells, 1)
        if n > step:
            return [shot for i in range(0, n, step) for shot in self.assess(states[i : i + step])]
        ball, keeper, defenders, penalty = read_states(states)
        keepers = _both_keepers(ball, keeper, penalty, self._keeper_spot(encode_view(ball, defenders)))
        chances = self._goal(
            encode_targets(ball, keepers, defenders, penalty, self._target_y, self._target_z)
        )
        grids, summaries = _summarise(chances.reshape(n, 2, self._cells), ball, keepers, *self.grid)
        rows, columns = len(self.grid.z), len(self.grid.y)
        fields = zip(
            grids.tolist(), *(summaries[name].tolist() for name in _SUMMARY.names or ()), strict=True
        )
        return [
            Shot(rows, columns, grid, tuple(target), chance, tuple(at), tuple(now), tuple(best), saving)
            for grid, target, at, now, best, chance, saving in fields
        ]

    def grid_chances(self, situations: Situations) -> NDArray[np.float32]:
        """(n, cells): the chance of a goal when aiming at each cell."""
        ball, keeper, defenders, penalty = situations
        features = encode_targets(
            ball, keeper[:, None].copy(), defenders, penalty, self._target_y, self._target_z
        )
        return self._goal(features).reshape(len(ball), self._cells)

    def best_spots(self, situations: Situations) -> Floats:
        """(n, 2): where the keeper should stand, wherever the keeper is now."""
        ball, keeper, defenders, penalty = situations
        return _both_keepers(ball, keeper, penalty, self._keeper_spot(encode_view(ball, defenders)))[
            :, 1
        ].copy()

    def score(self, situations: Situations, targets: Floats) -> tuple[Floats, Floats]:
        """`beats_keeper` and `goal` for one target (y, z) each."""
        features = encode_shots(situations, targets)
        beats_keeper = self._beats_keeper(features[:, :KEEPER_FEATURES].copy())[:, 0]
        # Outside the frame there is no goal. The fade over a ball's radius forgives a record's rounding.
        outside_m = np.maximum(np.abs(targets[:, 0]) - GOAL_WIDTH_M / 2, targets[:, 1] - GOAL_HEIGHT_M)
        in_frame = np.clip(1 - outside_m / BALL_RADIUS_M, 0, 1)
        return beats_keeper * in_frame, self._goal(features)[:, 0].astype(np.float64)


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
    chances: NDArray[np.float32], ball: Floats, keepers: Floats, grid_y: Floats, grid_z: Floats
) -> tuple[Floats, NDArray[np.void]]:
    """The rounded grid, and the rest of a Shot's numbers."""
    n, _, cells = chances.shape
    grids, summaries = np.empty((n, cells)), np.empty(n, _SUMMARY)
    for i in range(n):
        in_play = ball[i, 0] <= GOAL_LINE_X + BALL_RADIUS_M
        for cell in range(cells):
            grids[i, cell] = np.rint(chances[i, 0, cell] * 1000.0) / 1000 if in_play else 0.0
        best = int(chances[i, 0].argmax())
        saving = max(np.rint((grids[i, best] - chances[i, 1].max()) * 1000) / 1000, 0.0)
        out: Record = summaries[i]
        out.chance, out.keeper_saving = grids[i, best], saving + 0.0
        out.target[0], out.target[1] = _cm(grid_y[best % len(grid_y)]), _cm(grid_z[best // len(grid_y)])
        for axis in range(2):
            out.ball[axis], out.keeper[axis] = _cm(ball[i, axis]), _cm(keepers[i, 0, axis])
            out.keeper_best[axis] = _cm(keepers[i, 1 if saving > 0 else 0, axis])
    return grids, summaries


@njit
def _cm(metres: float) -> float:
    return np.rint(metres * 100) / 100 + 0.0  # Adding zero turns -0.0 into 0.0.
