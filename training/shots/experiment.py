"""The experiment of Birkhoff, Prakash and Bidarra, "Where to Score in AI World Cup Football?" (2021)."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...encoders.goal_mouth import goal_grid
from ...models.network import Network
from .datasets import KEEPERS, Shots, face, paper_shots
from .games import GAMES, Game
from .network import fit
from .players import (
    Attacker,
    Keeper,
    anticipating_keeper,
    heuristic_attacker,
    learned_attacker,
    paper_inputs,
    random_attacker,
)
from .simulator import ShotResult, play

GRIDS = (12, 25, 56, 100)
TRAINING_SHOTS = 600_000
PUBLISHED = {
    "arc": {"random": 38.8, "heuristic": 72.0, "learned": 53.8},
    "line": {"random": 34.5, "heuristic": 63.8, "learned": 46.3},
}
"""Goals in 100 shots of the robot game, averaged over the grids."""
_Z95 = 1.96


class Rate(NamedTuple):
    goals: int
    shots: int

    @property
    def percent(self) -> float:
        return 100 * self.goals / self.shots

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval, in percent."""
        share, extra = self.goals / self.shots, _Z95**2 / self.shots
        half = _Z95 * math.sqrt((share * (1 - share) + extra / 4) / self.shots)
        return 100 * (share + extra / 2 - half) / (1 + extra), 100 * (share + extra / 2 + half) / (1 + extra)


class Setting(NamedTuple):
    keeper: str
    attacker: str
    cells: int


class Standings(NamedTuple):
    rates: dict[Setting, Rate]
    choices: dict[Setting, NDArray[np.intp]]
    """(rows, columns): how often each cell was chosen."""

    def pooled(self, keeper: str, attacker: str) -> Rate:
        """Over the four grids."""
        rates = [self.rates[Setting(keeper, attacker, cells)] for cells in GRIDS]
        return Rate(sum(rate.goals for rate in rates), sum(rate.shots for rate in rates))


def attacker_role(game: str) -> str:
    return f"attacker_{game}"


def train_attacker(game: str, shots: Shots, seed: int) -> bytes:
    """The paper's 8-64-32-2 network, with Adam at its rate of 0.001, for about 12 passes over the shots."""
    inputs = paper_inputs(GAMES[game], shots.situations.ball, shots.situations.keeper, shots.targets)
    scored = shots.outcomes == ShotResult.GOAL
    labels = np.column_stack([scored, ~scored]).astype(np.float32)
    steps = max(len(inputs) // 40, 200)
    return fit(inputs, labels, (64, 32), role=attacker_role(game), steps=steps, seed=seed, learning_rate=1e-3)


def contest(
    game: Game, keeper: Keeper, attacker: Attacker, cells: int, shots: int, seed: int
) -> tuple[Rate, NDArray[np.intp]]:
    """With one seed and grid, every attacker and keeper meets the same ball positions."""
    rng = np.random.default_rng([seed, cells])
    grid = goal_grid(cells, game.goal_width_m, game.goal_height_m)
    situations, targets = face(game, keeper, shots, rng), grid.targets()
    chosen = attacker(game, situations.ball, situations.keeper, targets, rng)
    goals = int((play(game, situations, targets[chosen], rng) == ShotResult.GOAL).sum())
    return Rate(goals, shots), np.bincount(chosen, minlength=cells).reshape(len(grid.z), len(grid.y))


def run_experiment(
    game: str,
    *,
    shots: int,
    training_shots: int,
    seed: int,
    learned: Network | None = None,
    report: Callable[[str], None] = lambda step: None,
) -> Standings:
    """Every attacker against every keeper on every grid.

    "learned" trains against all kinds of keeper, and the anticipating keeper is built on it. "learned on X"
    trains against keeper X alone: "learned on line" is the paper's recipe.
    """
    rules, rng = GAMES[game], np.random.default_rng(seed)

    def train(name: str, keeper: Keeper | None) -> Network:
        report(f"Training an attacker against {name}")
        return Network(train_attacker(game, paper_shots(rules, keeper, training_shots, rng), seed))

    learned = learned or train("all kinds of keeper", None)
    keepers = {**KEEPERS, "anticipating": anticipating_keeper(rules, learned)}
    attackers = {
        "random": random_attacker,
        "heuristic": heuristic_attacker,
        "learned": learned_attacker(learned),
    }
    for name, keeper in keepers.items():
        attackers[f"learned on {name}"] = learned_attacker(train(f"the {name} keeper", keeper))

    report("Shooting")
    results = Standings({}, {})
    for keeper_name, keeper in keepers.items():
        for attacker_name, attacker in attackers.items():
            for cells in GRIDS:
                setting = Setting(keeper_name, attacker_name, cells)
                results.rates[setting], results.choices[setting] = contest(
                    rules, keeper, attacker, cells, shots, seed
                )
    return results
