"""`train` and `evaluate`: learn value models, and judge them on matches that they did not see."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..errors import PitchpulseError
from ..schema.outcomes import OUTCOME_NAMES, Zones

if TYPE_CHECKING:
    from ..training.data.dataset import Dataset
    from ..training.evaluation.scores import Row
    from ..training.value.default import DefaultSettings
    from ..training.value.learner import Learner
    from ..training.value.paper import PaperSettings

app = typer.Typer()


class Network(StrEnum):
    default = "default"
    paper = "paper"


Data = Annotated[
    list[str],
    typer.Argument(
        help="Match files, .parquet tables of states, `sample`, or open:idsse|metrica|skillcorner."
    ),
]
Outcomes = Annotated[
    list[str] | None,
    typer.Option(
        help=f"Of {', '.join(OUTCOME_NAMES)}, between commas.", show_default="all that the data has"
    ),
]
Shots = Annotated[
    Path | None, typer.Option(help="A CSV file of shot times, for match files that have no official ones.")
]
FinalM = Annotated[float, typer.Option(help="Depth of the final25 zone, in metres.")]
GoalM = Annotated[float, typer.Option(help="Radius of the goal18 zone, in metres.")]
Batches = Annotated[
    int | None,
    typer.Option(
        min=1, max=1_000_000, help="How long to train.", show_default="1000; for paper, at most 1500"
    ),
]
EarlyStopping = Annotated[bool, typer.Option(help="For paper: choose the batches by leaving each match out.")]
From = Annotated[
    str | None, typer.Option("--from", help="A model to fine-tune: default, or an .onnx file of `train`.")
]
Seed = Annotated[int, typer.Option(min=0, max=2**32 - 1, help="The same seed gives the same model.")]


@app.command()
def train(
    data: Data,
    output: Annotated[Path, typer.Option("--output", "-o", help="The model: an .onnx file.")],
    network: Annotated[Network, typer.Option(help="Ours, or Dick and Brefeld's.")] = Network.default,
    outcomes: Outcomes = None,
    shots: Shots = None,
    base: From = None,
    actions: Annotated[
        Path | None,
        typer.Option(help="A Parquet table of real actions, for the rates of set pieces and goals."),
    ] = None,
    final_m: FinalM = 25,
    goal_m: GoalM = 18,
    positions_only: Annotated[bool, typer.Option("--positions-only", help="Ignore velocities.")] = False,
    batches: Batches = None,
    early_stopping: EarlyStopping = True,
    seed: Seed = 0,
) -> None:
    """Train a value model for --model."""
    from ..files import whole_file
    from ..training.extra import require_training_extra

    if output.suffix.lower() != ".onnx":
        raise PitchpulseError(f"the model's name must end in .onnx, and {output} does not")
    keep_inputs([output], [*data, shots, actions, base])
    zones = _zones(final_m, goal_m)
    require_training_extra()
    with whole_file(output) as scratch:
        from ..training.data.sources import read_sources

        dataset, sources = read_sources(data, zones, shots, tell)

        from ..models.value import ValueModel, load_model
        from ..training.data.actions import read_actions
        from ..training.evaluation.procedure import held_out_scores
        from ..training.value.learner import Learner, choose_outcomes
        from ..training.value.rates import fit_rates

        start, rates = (
            load_model(base) if base else None,
            fit_rates(read_actions(actions)) if actions else None,
        )
        chosen = choose_outcomes(dataset, _names(outcomes), start, paper=network is Network.paper)
        if network is Network.paper:
            dataset = dataset.in_parts(at_least=2)
        settings = _settings(network, positions_only, batches, early_stopping, seed)
        learner = Learner(dataset, chosen, settings, zones, sources, start, rates)
        with _progress(learner, each_left_out=False):
            content = learner.fit()[1]
            learned = int(ValueModel(content, learner.name).metadata.settings["batches_learned"])
            try:
                held, scores = held_out_scores(learner, learned)
            except PitchpulseError as error:
                held, scores = [], []
                tell(f"there is no held-out score: {error}")
        scratch.write_bytes(content)
    if scores:
        print(f"Trained once more without {', '.join(held)}, and scored there:")
        _print_summary(scores)
        print()
    print(f"wrote {output}, a model of {', '.join(chosen)}")


@app.command()
def evaluate(
    data: Data,
    output: Annotated[Path, typer.Option("--output", "-o", help="A folder for the tables and plots.")] = Path(
        "evaluation"
    ),
    network: Annotated[
        list[Network] | None,
        typer.Option(
            help="A network to train with each match left out. May be repeated.", show_default="default"
        ),
    ] = None,
    model: Annotated[
        list[str] | None,
        typer.Option(
            help="Score a trained model as it is: default, paper or an .onnx file. May be repeated."
        ),
    ] = None,
    outcomes: Outcomes = None,
    shots: Shots = None,
    base: From = None,
    final_m: FinalM = 25,
    goal_m: GoalM = 18,
    positions: Annotated[bool, typer.Option(help="Also train each network on positions only.")] = True,
    batches: Batches = None,
    early_stopping: EarlyStopping = True,
    seed: Seed = 0,
) -> None:
    """Judge value models on matches that they did not see, beside the ball's position alone."""
    from ..training.extra import require_training_extra

    zones = _zones(final_m, goal_m)
    require_training_extra()
    from ..models.value import load_model
    from ..training.data.sources import read_sources
    from ..training.evaluation import procedure
    from ..training.value.learner import GOAL, Learner, choose_outcomes

    keep_inputs([output / name for name in procedure.FILES], [*data, shots])
    models = [load_model(spec) for spec in model or []]
    dataset, _ = read_sources(data, zones, shots, tell)
    start = load_model(base) if base else None
    # A model that is only scored can be checked on travelling balls and defenders without labels.
    scored_only = models[0] if models and not (network or start) else None
    chosen = choose_outcomes(dataset, _names(outcomes), start or scored_only)

    def learners(parts: Dataset) -> list[Learner]:
        return [
            Learner(
                parts,
                tuple(name for name in chosen if name != GOAL or kind is not Network.paper),
                _settings(kind, positions_only, batches, early_stopping, seed),
                zones,
                base=start,
            )
            for kind in dict.fromkeys(network or ([] if models and not start else [Network.default]))
            for positions_only in (False, True)[: 1 + positions]
        ]

    watch = partial(_progress, each_left_out=True)
    tables = procedure.evaluate(dataset, chosen, zones, models, learners, output, tell, watch)
    _print_summary(tables["summary"])
    _print_sense(tables, chosen[0])
    print(f"wrote tables and plots to {output}")


def tell(news: str) -> None:
    print(news, file=sys.stderr)


def _names(options: list[str] | None) -> list[str]:
    return " ".join(options or []).replace(",", " ").split()


def keep_inputs(outputs: Sequence[Path], inputs: Sequence[str | Path | None]) -> None:
    if both := {path.resolve() for path in outputs} & {Path(name).resolve() for name in inputs if name}:
        raise PitchpulseError(f"{min(both)} is an input, and would be overwritten: choose another --output")


def _zones(final_m: float, goal_m: float) -> Zones:

    if not (1 <= final_m <= 100 and 1 <= goal_m <= 100):
        raise PitchpulseError("--final-m and --goal-m must be from 1 to 100 metres")
    return Zones(float(final_m), float(goal_m))


def _settings(
    network: Network, positions_only: bool, batches: int | None, early_stopping: bool, seed: int
) -> DefaultSettings | PaperSettings:
    from dataclasses import replace

    from ..training.value.default import DefaultSettings
    from ..training.value.paper import PaperSettings

    settings = PaperSettings(early_stopping=early_stopping) if network is Network.paper else DefaultSettings()
    return replace(settings, positions_only=positions_only, batches=batches or settings.batches, seed=seed)


@contextmanager
def _progress(learner: Learner, *, each_left_out: bool) -> Iterator[None]:
    from rich.console import Console
    from rich.progress import Progress

    total = learner.most_batches(each_left_out=each_left_out)
    with Progress(console=Console(stderr=True)) as progress:
        task = progress.add_task(f"training {learner.name}", total=total)

        def advance() -> None:
            progress.advance(task)
            done = int(progress.tasks[0].completed)
            # A log file shows no moving bar, so it gets a line for each fifth.
            if (
                not progress.console.is_terminal
                and done < total
                and done * 5 // total > (done - 1) * 5 // total
            ):
                tell(f"training {learner.name}: {done:,} of {total:,} batches")

        learner.on_batch = advance
        yield
        progress.update(task, completed=total)


def _print_summary(rows: list[Row]) -> None:
    from itertools import groupby

    def cell(value: float) -> str:
        return f"{value:.3f}" if value == value else "-"

    columns = {
        "pooled": "pooled_auc",
        "in bands": "band_auc",
        "log-loss": "log_loss",
        "Brier": "brier",
        "calib.": "calibration_error",
    }
    for (kind, outcome), group in groupby(rows, lambda row: (row["data"], row["outcome"])):
        print(f"\n{f'{outcome}, {kind}':<22}{'AUC':<13}" + "".join(f"{name:>9}" for name in columns))
        for row in group:
            auc = f"{cell(row['auc'])} ± {cell(row['auc_error'])}"
            print(
                f"  {row['model']:<19} {auc:<13}"
                + "".join(f"{cell(row[key]):>9}" for key in columns.values())
            )


def _print_sense(tables: dict[str, list[Row]], outcome: str) -> None:
    if flights := [row for row in tables["flight"] if row["outcome"] == outcome]:
        print(f"\n{f'{outcome} of a travelling ball':<36}{'states':>8}{'mean':>8}{'at the next touch':>19}")
    for row in flights:
        band = f"{row['from']:.2f} to {row['to']:.2f}"
        means = f"{row['predicted']:>8.3f}{row['at_next_touch']:>19.3f}"
        print(f"  {row['model']:<19} {band:<14}{row['states']:>8,}{means}")
    if attacks := [row for row in tables["defenders"] if row["outcome"] == outcome]:
        print(f"\nAttacks in which a defender fewer lowers {outcome} by over half a point")
    for row in attacks:
        print(f"  {row['model']:<19} {row['data']:<14}{row['lowered']:>8.1%} of {row['attacks']:,}")
