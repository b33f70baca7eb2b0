"""Simulated shots as tables: what `shots simulate` writes and `shots train` reads."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
from numpy.random import Generator
from numpy.typing import NDArray

from ...encoders.goal_mouth import Flags, Floats, Situations
from ...errors import PitchpulseError
from ...files import whole_file
from ...models.shot_scores import COLUMNS
from .games import FOOTBALL, GAMES, Game
from .players import Keeper, arc_keeper, line_keeper, scattered_keeper
from .simulator import ShotResult, play
from .situations import (
    anywhere_in_goal,
    attacking_half,
    duels,
    match_shots,
    penalties,
    usual_heads,
    usual_targets,
)

KEEPER_LAG = 0.03
"""A keeper follows a moving ball, so is off the ideal spot by about this share of the goal's width."""
KEEPERS: dict[str, Keeper] = {"arc": arc_keeper, "line": line_keeper}


class Shots(NamedTuple):
    situations: Situations
    targets: Floats
    outcomes: NDArray[np.intp]
    head: Flags | bool = False

    def shares(self) -> Floats:
        """The share of each ShotResult."""
        return np.bincount(self.outcomes, minlength=len(ShotResult)) / len(self.outcomes)


def face(game: Game, keeper: Keeper | None, n: int, rng: Generator) -> Situations:
    """The paper's situations. With no `keeper`, a mix: a quarter arc, a quarter line, half scattered."""
    ball = attacking_half(game, n, rng)
    if keeper:
        spots = keeper(game, ball)
    else:
        draw = rng.random((n, 1))
        classic = np.where(draw < 0.25, arc_keeper(game, ball), line_keeper(game, ball))
        spots = np.where(draw < 0.5, classic, scattered_keeper(game, ball, rng))
    return duels(ball, spots + rng.normal(0, KEEPER_LAG * game.goal_width_m, (n, 2)))


def paper_shots(game: Game, keeper: Keeper | None, n: int, rng: Generator) -> Shots:
    """From random places at random targets."""
    situations, targets = face(game, keeper, n, rng), anywhere_in_goal(game, n, rng)
    return Shots(situations, targets, play(game, situations, targets, rng))


def football_shots(n: int, rng: Generator, *, penalty: bool = False) -> Shots:
    """From the places, and at the targets, that a match sees."""
    situations = penalties(n, rng) if penalty else match_shots(n, rng)
    head = usual_heads(situations.ball, rng) & ~situations.penalty
    targets = usual_targets(FOOTBALL, head, rng, penalty=penalty)
    return Shots(situations, targets, play(FOOTBALL, situations, targets, rng, head=head), head)


def is_parquet(path: Path) -> bool:
    if path.suffix.lower() not in (".csv", ".parquet"):
        raise PitchpulseError(f"{path} must end in .csv or .parquet")
    return path.suffix.lower() == ".parquet"


def write_shots(path: Path, game: str, shots: Shots) -> None:
    ball, keeper, defenders, _ = shots.situations
    numbers: dict[str, Floats] = dict(
        zip(COLUMNS, np.column_stack([ball, keeper, shots.targets]).T, strict=True)
    )
    for j in range(defenders.shape[1]):
        numbers[f"defender{j + 1}_x"], numbers[f"defender{j + 1}_y"] = defenders[:, j].T
    table = pa.table(
        {
            "game": pa.repeat(game, len(ball)),
            **{name: pa.array(column.round(3), from_pandas=True) for name, column in numbers.items()},
            "head": pa.array(np.broadcast_to(shots.head, len(ball))),
            "outcome": pa.array([outcome.name.lower() for outcome in ShotResult]).take(shots.outcomes),
        }
    )
    with whole_file(path) as scratch:
        (pyarrow.parquet.write_table if is_parquet(path) else pyarrow.csv.write_csv)(table, scratch)


def read_shots(path: Path) -> tuple[str, Shots]:
    """The game's name and the shots, less their defenders, whom the paper's network does not see."""
    try:
        table = pyarrow.parquet.ParquetFile(path).read() if is_parquet(path) else pyarrow.csv.read_csv(path)
        games = table["game"].unique().to_pylist()
        numbers = np.column_stack([table[name].cast(pa.float64()).to_numpy() for name in COLUMNS])
        outcomes = np.array([ShotResult[str(name).upper()] for name in table["outcome"].to_pylist()], np.intp)
    except (KeyError, pa.ArrowException) as error:
        raise PitchpulseError(f"{path} is not a table from `pitchpulse shots simulate`: {error}") from None
    if len(games) != 1 or games[0] not in GAMES:
        raise PitchpulseError(f"{path} must hold shots of one game, {' or '.join(GAMES)}")
    for row, column in np.argwhere(~np.isfinite(numbers))[:1]:
        raise PitchpulseError(f"{path}: shot {row + 1}, column {COLUMNS[column]}: there is no number")
    return games[0], Shots(duels(numbers[:, :2], numbers[:, 2:4]), numbers[:, 4:], outcomes)
