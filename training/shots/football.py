"""Teach the networks of the shot model for real football, from the simulator."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from msgspec import json
from numpy.random import Generator

from ...encoders.goal_mouth import (
    KEEPER_FEATURES,
    Floats,
    Situations,
    encode_targets,
    encode_view,
    goal_grid,
    keeper_spots,
)
from ...models.network import BUNDLED, Network, network_path
from ...models.shot import ShotModel, encode_shots
from ...schema.pitch import GOAL_HEIGHT_M, GOAL_WIDTH_M
from .games import FITTED_FILE, FOOTBALL, fitted_game
from .network import fit
from .players import STANCES, least_risk
from .real_shots import RealShots, fit_game, rates
from .simulator import ShotResult, chances
from .situations import anywhere_in_goal, match_shots, shots_from, varied_shots
from .xg import fit_xg

TRAINING_SHOTS = 2_000_000
STRIKES = 16
"""Simulated strikes behind each label. Simulating is cheaper than learning through the noise of one."""


def train_football(
    shots: int, seed: int, real: RealShots | None, report: Callable[[str], None]
) -> dict[str, bytes]:
    """The content of each file by its name, from `shots` situations for each network.

    Without `real` shots, the simulator and xG stay as the bundled ones were fitted.
    """
    rng = np.random.default_rng(seed)
    steps = shots // 25
    fitted = (BUNDLED / FITTED_FILE).read_bytes()
    if real:
        report(f"Fitting the simulator to {len(real.ball):,} real shots")
        fitted = json.format(json.encode(fit_game(real, rng))) + b"\n"
    game = fitted_game(fitted)

    def labels_of(situations: Situations, targets: Floats, strikes: int, exact: bool) -> Floats:
        by_part = (
            chances(game, situations, targets, rng, strikes, head=head, exact=exact) for head in (False, True)
        )
        return np.column_stack([shares[:, ShotResult.GOAL] for shares in by_part])

    report("Learning whether a shot on target beats the keeper")
    situations, targets = varied_shots(shots, rng), anywhere_in_goal(game, shots, rng)
    labels = labels_of(situations, targets, STRIKES // 2, exact=True)
    features = encode_shots(situations, targets)[:, :KEEPER_FEATURES]
    beats_keeper = fit(features, labels, (64, 64, 32), role="beats_keeper", steps=steps // 2, seed=seed)

    report("Learning the chance of a goal when aiming at a point")
    targets = _aims(shots, rng)
    labels = labels_of(situations, targets, STRIKES, exact=False)
    goal = fit(encode_shots(situations, targets), labels, (64, 64, 32), role="goal", steps=steps, seed=seed)
    xg = fit_xg(Network(goal), real, rng) if real else network_path(BUNDLED, "xg").read_bytes()

    report("Learning where the keeper should stand")
    situations = varied_shots(shots // 40, rng)
    situations.penalty[:] = False
    stances = search_stances(Network(goal), situations)
    views = encode_view(situations.ball, situations.defenders)
    # The network's outputs run from 0 to 1, so the step to the side is mapped there, for each mirror image.
    labels = np.stack([stances * (1, side / 2) + (0, 0.5) for side in (1, -1)], axis=1)
    views, labels = views.reshape(-1, views.shape[-1]), labels.reshape(-1, 2)
    keeper_spot = fit(views, labels, (48, 32), role="keeper_spot", steps=steps // 5, seed=seed)
    networks = {"goal": goal, "beats_keeper": beats_keeper, "keeper_spot": keeper_spot, "xg": xg}
    return {FITTED_FILE: fitted} | {network_path(Path(), role).name: file for role, file in networks.items()}


def _aims(n: int, rng: Generator) -> Floats:
    """Mostly in the goal, but some wide and some far wide, as a user may ask about any point."""
    near = rng.uniform((-GOAL_WIDTH_M, 0), (GOAL_WIDTH_M, 2 * GOAL_HEIGHT_M), (n, 2))
    far = rng.uniform((-40, 0), (40, 12), (n, 2))
    draw = rng.random((n, 1))
    return np.where(draw < 0.88, anywhere_in_goal(FOOTBALL, n, rng), np.where(draw < 0.98, near, far))


def search_stances(goal: Network, situations: Situations) -> Floats:
    """(n, 2): the stance that leaves the shooter's best chance least, by trying them all."""
    grid = goal_grid(56)
    risks = []
    for start in range(0, len(situations.ball), 16):
        ball, _, defenders, penalty = situations.take(slice(start, start + 16))
        keepers = keeper_spots(ball, np.tile(STANCES, (len(ball), 1, 1)), FOOTBALL.goal_x, GOAL_WIDTH_M / 2)
        features = encode_targets(ball, keepers, defenders, penalty, grid.y[None], grid.z[None])
        risks.append(goal(features)[:, 0].reshape(len(ball), len(STANCES), -1).max(axis=2))
    return least_risk(np.concatenate(risks))


def fidelity(folder: Path, seed: int, shots: int = 2000) -> dict[str, float]:
    """How closely a model follows the simulator on fresh shots, and what its keeper's spots are worth."""
    model, rng = ShotModel(folder=folder), np.random.default_rng([seed, 1])
    game, figures = fitted_game((folder / FITTED_FILE).read_bytes()), {}
    for name, situations in (("match", match_shots(shots, rng)), ("varied", varied_shots(shots, rng))):
        targets = anywhere_in_goal(FOOTBALL, shots, rng)
        for column, scores in zip(("beats_keeper", "goal"), model.score(situations, targets), strict=True):
            truth = chances(game, situations, targets, rng, 1000, exact=column == "beats_keeper")
            figures[f"mean error of {column}, {name} shots"] = np.abs(
                scores - truth[:, ShotResult.GOAL]
            ).mean()

    situations = match_shots(shots, rng)
    for name, keeper in (
        ("as in a match", situations.keeper),
        ("at the best spot", model.best_spots(situations)),
    ):
        placed = situations._replace(keeper=keeper)
        grid = model.grid_chances(placed)
        truth = chances(game, placed, model.grid.targets()[grid.argmax(axis=1)], rng, 200)
        figures[f"best target, keeper {name}: predicted goals"] = grid.max(axis=1).mean()
        figures[f"best target, keeper {name}: simulated goals"] = truth[:, ShotResult.GOAL].mean()
    return figures


def realism(folder: Path, real: RealShots, seed: int) -> dict[str, float]:
    """The simulator's rates beside the real ones, and how xG does on the real shots, which lack defenders."""
    rng = np.random.default_rng([seed, 2])
    situations = shots_from(real.ball, rng)
    simulated = rates(real.simulated(fitted_game((folder / FITTED_FILE).read_bytes()), situations, rng))
    xg, figures = ShotModel(folder=folder).xg(situations, real.head.astype(np.float64)), {}
    for column, part in enumerate(("feet", "headers")):
        for name, shares in rates(real.counts).items():
            figures[f"{part}, {name}: real"] = shares[column]
            figures[f"{part}, {name}: simulated"] = simulated[name][column]
        figures[f"{part}, mean xg"] = xg[real.head == column].mean()
    return figures
