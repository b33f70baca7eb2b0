"""`shots`: the shot simulator, its models and the paper's experiment."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from ..errors import PitchpulseError
from ..training.extra import require_training_extra

app = typer.Typer()
group = typer.Typer(
    help="Where to score: simulate shots, learn from them, score your own.", no_args_is_help=True
)
app.add_typer(group, name="shots")

MAX_SHOTS = 5_000_000
GameName = Literal["football", "robot"]
GAME_HELP = "Real football, or the paper's robot game."
Seed = Annotated[int, typer.Option(min=0, max=2**32 - 1, help="The same seed gives the same result.")]


def _tell(step: str) -> None:
    print(step, file=sys.stderr)


@group.command()
def simulate(
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="The shots: .csv or .parquet.")
    ] = None,
    game: Annotated[GameName, typer.Option(help=GAME_HELP)] = "football",
    keeper: Annotated[
        Literal["arc", "line", "mixed"] | None,
        typer.Option(
            help="Shoot from random places at random targets against this keeper, as the paper does. "
            "Without it, football's shots are like a match's and the robot game's keeper is mixed."
        ),
    ] = None,
    shots: Annotated[int, typer.Option("--shots", "-n", min=1, max=MAX_SHOTS)] = 200_000,
    seed: Seed = 0,
) -> None:
    """Simulate shots and print how they end."""
    import numpy as np

    from ..training.shots import datasets
    from ..training.shots.games import GAMES

    if output:
        datasets.is_parquet(output)
    rng = np.random.default_rng(seed)
    like_a_match = game == "football" and keeper is None
    if like_a_match:
        taken = datasets.football_shots(shots, rng)
    else:
        taken = datasets.paper_shots(GAMES[game], datasets.KEEPERS.get(keeper or "mixed"), shots, rng)
    if output:
        datasets.write_shots(output, game, taken)

    goal, saved, blocked, _ = taken.shares()
    rates = [
        ("goals", goal, "a tenth"),
        ("on target", goal + saved, "36%"),
        ("blocked", blocked, "a quarter"),
        ("goals, of those on target", goal / (goal + saved or 1), "30%"),
    ]
    if like_a_match:
        rates.append(
            ("penalties scored", datasets.football_shots(shots, rng, penalty=True).shares()[0], "75%")
        )
    print(f"{shots:,} simulated shots" + (f" written to {output}" if output else ""))
    for name, share, real in rates:
        print(f"  {name:<26}{share:6.1%}" + (f"   real football: about {real}" if like_a_match else ""))


@group.command()
def train(
    output: Annotated[Path, typer.Option("--output", "-o", help="A folder for the ONNX files.")],
    data: Annotated[
        Path | None, typer.Argument(help="Shots from `shots simulate`, to train the paper's attacker on.")
    ] = None,
    game: Annotated[GameName | None, typer.Option(help=GAME_HELP, show_default="football")] = None,
    shots: Annotated[
        int | None, typer.Option("--shots", "-n", min=1000, max=MAX_SHOTS, help="Training shots to simulate.")
    ] = None,
    actions: Annotated[
        Path | None, typer.Option(help="A Parquet table of real actions, to fit the simulator and xG to.")
    ] = None,
    seed: Seed = 0,
) -> None:
    """Train a football shot model, or the paper's 8-64-32-2 attacker (with DATA or --game robot)."""
    require_training_extra()
    if data and shots:
        raise PitchpulseError("give DATA or --shots, not both")
    if actions and (data or game == "robot"):
        raise PitchpulseError("--actions is for the football model, not for the paper's attacker")
    if output.suffix == ".onnx" or output.is_file():
        raise PitchpulseError(
            f"--output is a folder, as a shot model may be several files: {output} will not do"
        )

    import numpy as np

    from ..files import whole_file
    from ..models.network import network_path
    from ..training.data.actions import read_actions
    from ..training.shots import datasets, experiment, football
    from ..training.shots.games import ROBOT
    from ..training.shots.real_shots import RealShots

    name, taken = datasets.read_shots(data) if data else (game or "football", None)
    if game and game != name:
        raise PitchpulseError(f"{data} holds shots of the {name} game, not the {game} game")
    real = RealShots(read_actions(actions)) if actions else None
    output.mkdir(parents=True, exist_ok=True)
    if not taken and name == "robot":
        taken = datasets.paper_shots(
            ROBOT, None, shots or experiment.TRAINING_SHOTS, np.random.default_rng(seed)
        )
    if taken:
        path = network_path(output, experiment.attacker_role(name))
        files = {path.name: experiment.train_attacker(name, taken, seed)}
    else:
        files = football.train_football(shots or football.TRAINING_SHOTS, seed, real, _tell)
    for file, content in files.items():
        with whole_file(output / file) as scratch:
            scratch.write_bytes(content)
        print(f"wrote {output / file}")
    if not taken:
        figures = football.fidelity(output, seed) | (football.realism(output, real, seed) if real else {})
        for check, figure in figures.items():
            print(f"  {check:<58}{figure:.3f}")


@group.command()
def table(
    game: Annotated[GameName, typer.Option(help=GAME_HELP)] = "robot",
    shots: Annotated[int, typer.Option("--shots", "-n", min=1, max=100_000, help="For each setting.")] = 5000,
    training_shots: Annotated[
        int | None, typer.Option(min=1000, max=MAX_SHOTS, help="For each attacker that is trained.")
    ] = None,
    attacker: Annotated[
        Path | None, typer.Option(help="A folder from `shots train`, to stand as the learned attacker.")
    ] = None,
    heat_maps: Annotated[
        Path | None, typer.Option(help="Also draw the heat maps: .png, .svg or .pdf.")
    ] = None,
    seed: Seed = 0,
) -> None:
    """Run the paper's experiment: each attacker against each keeper, on four grids."""
    require_training_extra()
    if heat_maps and (
        heat_maps.suffix.lower() not in (".png", ".svg", ".pdf") or not heat_maps.parent.is_dir()
    ):
        raise PitchpulseError("--heat-maps must be a .png, .svg or .pdf file in a folder that exists")

    from rich.console import Console

    from ..models.network import load_network
    from ..training.shots import experiment, findings

    results = experiment.run_experiment(
        game,
        shots=shots,
        training_shots=training_shots or experiment.TRAINING_SHOTS,
        seed=seed,
        learned=load_network(attacker, experiment.attacker_role(game)) if attacker else None,
        report=_tell,
    )
    # At a fixed width a narrow terminal wraps the lines, where Rich would cut the figures short.
    console = Console(width=110, highlight=False)
    for part in findings.describe(results, published=game == "robot"):
        console.print(part)
    if heat_maps:
        findings.draw_heat_maps(results, heat_maps)


@group.command()
def score(
    file: Annotated[
        Path,
        typer.Argument(help="CSV with ball_x, ball_y, keeper_x and keeper_y, in metres."),
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help="The same CSV with the scores.")],
    model: Annotated[Path | None, typer.Option(help="A folder from `shots train`.")] = None,
) -> None:
    """Add xg to each shot of a CSV file and, given its target, the chance of beating the keeper."""
    from ..models.shot import ShotModel
    from ..models.shot_csv import score_csv

    scored = score_csv(file, output, ShotModel(folder=model))
    for old, new in scored.renamed.items():
        _tell(f"your column {old!r} is kept as {new!r}")
    _tell(f"scored {scored.shots:,} shots into {output}")
