"""What `pitchpulse evaluate` does: each predictor in turn, then the tables and plots."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path

import numpy as np

from ...errors import PitchpulseError
from ...models.value import ValueModel
from ...schema.outcomes import Zones
from ..data.dataset import Dataset
from ..value.learner import Learner, predict, zone_options
from .plots import write_plots
from .predictions import TABLES, Opinions, baselines, by_outcome, leave_each_out, score, write_tables
from .scores import Row
from .sense import opinion_of

FILES = ("predictions.parquet", *(f"{table}.csv" for table in TABLES))
_FEWEST_PARTS = 3


def evaluate(
    data: Dataset,
    outcomes: tuple[str, ...],
    zones: Zones,
    models: Sequence[ValueModel],
    learners: Callable[[Dataset], Sequence[Learner]],
    folder: Path,
    tell: Callable[[str], None],
    watch: Callable[[Learner], AbstractContextManager[None]],
) -> dict[str, list[Row]]:
    """Score `models` as they are, and train `learners` with each match left out. Returns the tables."""
    for model in models:
        if model.zones != zones:
            raise PitchpulseError(
                f"{model.name} was trained for other zones: give {zone_options(model.zones)}"
            )
        if seen := {match for source in model.metadata.data for match in source.matches} & {*data.matches}:
            tell(f"{model.name} was trained on {len(seen)} of these matches, so its figures flatter it")
    folder.mkdir(parents=True, exist_ok=True)

    whole, data = data, data.in_parts(at_least=_FEWEST_PARTS)
    if data is not whole:
        tell("with fewer than three match files or matches, each is cut into three parts, left out in turn")
    opinions: Opinions = {model.name: (model.outcomes, opinion_of(model, data)) for model in models}
    for learner in learners(data):
        with watch(learner):
            opinions[learner.name] = learner.outcomes, leave_each_out(learner)
    predictions = baselines(data, outcomes)
    predictions |= {name: by_outcome(known, opinion.values) for name, (known, opinion) in opinions.items()}
    tables = score(data, outcomes, predictions, opinions)
    write_tables(folder, tables, data, predictions)
    write_plots(folder, tables)
    return tables


def held_out_scores(learner: Learner, batches: int) -> tuple[list[str], list[Row]]:
    """Train once more without the last fifth or so of the matches, and score those.

    Returns their names too.
    """
    data = learner.data.in_parts(at_least=_FEWEST_PARTS)
    labelled = [
        match for match in data.matches if np.isfinite(data.only(match).labels[:, 0]).any()
    ] or data.matches
    held = labelled[-max(len(labelled) // 5, 1) :]
    trial = learner.again(data, batches)
    models = {learner.name: ValueModel(trial.fit(*held)[1], learner.name)}
    models |= {learner.base.name: learner.base} if learner.base else {}
    rows = np.isin(data.match, held)
    predictions = {
        name: {outcome: values[rows] for outcome, values in own.items()}
        for name, own in baselines(data, learner.outcomes).items()
    }
    data = data.take(rows)
    predictions |= {
        name: by_outcome(model.outcomes, predict(model, data.states)) for name, model in models.items()
    }
    return held, score(data, learner.outcomes, predictions, {})["summary"]
