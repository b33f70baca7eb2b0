"""`passes`: learn a pass model, and judge one on matches that it did not see."""

from pathlib import Path
from typing import Annotated

import typer

from ..errors import PitchpulseError
from ..training.extra import require_training_extra
from .training import Data, Seed, keep_inputs, tell

app = typer.Typer()
group = typer.Typer(help="Whom a player passes to, and whether the pass arrives.", no_args_is_help=True)
app.add_typer(group, name="passes")

Batches = Annotated[int, typer.Option(min=1, max=1_000_000, help="How long to train.")]


@group.command()
def train(
    data: Data,
    output: Annotated[Path, typer.Option("--output", "-o", help="The model: an .onnx file.")],
    batches: Batches = 1500,
    seed: Seed = 0,
) -> None:
    """Train a pass model for --pass-model."""
    from ..files import whole_file

    if output.suffix.lower() != ".onnx":
        raise PitchpulseError(f"the model's name must end in .onnx, and {output} does not")
    keep_inputs([output], data)
    require_training_extra()
    from ..models.passes import PassModel
    from ..training.data.sources import read_passes
    from ..training.passes.learn import PassSettings, fit_passes
    from ..training.passes.scores import left_out_in_turn, score_passes

    with whole_file(output) as scratch:
        passes, settings = read_passes(data, tell), PassSettings(batches=batches, seed=seed)
        scratch.write_bytes(fit_passes(passes, settings))
    print(f"wrote {output}")
    held = left_out_in_turn(passes)[-1]
    try:
        scores = score_passes(
            passes, [held], lambda _: PassModel(fit_passes(passes.take(~held), settings), "")
        )
    except PitchpulseError as error:
        return tell(f"there is no held-out score: {error}")
    print(f"Trained once more without {held.sum():,} passes of {passes.match[held][-1]}, and scored there:")
    _print(scores)


@group.command()
def evaluate(
    data: Data,
    model: Annotated[str | None, typer.Option(help="Score this as it is: default or an .onnx file.")] = None,
    batches: Batches = 1500,
    seed: Seed = 0,
) -> None:
    """Train with each match left out in turn, and score it there."""
    require_training_extra()
    from ..models.passes import PassModel, load_pass_model
    from ..training.data.sources import read_passes
    from ..training.passes.learn import PassSettings, fit_passes
    from ..training.passes.scores import left_out_in_turn, score_passes

    given = load_pass_model(model) if model else None
    passes, settings = read_passes(data, tell), PassSettings(batches=batches, seed=seed)
    if not len(passes.match):
        raise PitchpulseError("there is no pass to score")
    _print(
        score_passes(
            passes,
            left_out_in_turn(passes),
            lambda held: given or PassModel(fit_passes(passes.take(~held), settings), ""),
        )
    )


def _print(scores: dict[str, tuple[float, float]]) -> None:
    print(f"  {'':<40}{'as given':>9}{'no velocities':>15}")
    for name, (moving, still) in scores.items():
        print(f"  {name:<40}{moving:>9.3f}{still:>15.3f}".replace("nan", "  -"))
