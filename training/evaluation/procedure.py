"""What `pitchpulse evaluate` does: each predictor in turn, then the tables and plots."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path

from ...errors import PitchpulseError
from ...models.value import ValueModel
from ...schema.outcomes import Zones
from ..data.dataset import Dataset
from ..value.default import DefaultSettings
from ..value.learner import Learner, predict
from ..value.paper import PaperSettings
from .plots import write_plots
from .predictions import TABLES, baselines, by_outcome, leave_each_out, score, write_tables
from .scores import Row

FILES = ("predictions.parquet", *(f"{table}.csv" for table in TABLES))
_FEWEST_PARTS = 3


def evaluate(
    data: Dataset,
    outcomes: tuple[str, ...],
    zones: Zones,
    models: Sequence[ValueModel],
    networks: Sequence[DefaultSettings | PaperSettings],
    folder: Path,
    tell: Callable[[str], None],
    watch: Callable[[Learner], AbstractContextManager[None]],
) -> list[Row]:
    """Score `models` as they are, and train `networks` with each match left out. Returns the summary."""
    for model in models:
        if model.zones != zones:
            own = f"--final-m {model.zones.final_m:g} --goal-m {model.zones.goal_m:g}"
            raise PitchpulseError(f"{model.name} was trained for other zones: give {own}")
        if seen := {match for source in model.metadata.data for match in source.matches} & {*data.matches}:
            tell(f"{model.name} was trained on {len(seen)} of these matches, so its figures flatter it")
    folder.mkdir(parents=True, exist_ok=True)

    if len(data.matches) < _FEWEST_PARTS:
        tell("with fewer than three matches, each is cut into three parts, which are left out in turn")
    data = data.in_parts(at_least=_FEWEST_PARTS)
    predictions = baselines(data, outcomes)
    for model in models:
        predictions[model.name] = by_outcome(model.outcomes, predict(model, data))
    for settings in networks:
        learner = Learner(data, outcomes, settings, zones)
        with watch(learner):
            predictions[learner.name] = leave_each_out(learner)
    tables = score(data, outcomes, predictions)
    write_tables(folder, tables, data, predictions)
    write_plots(folder, tables)
    return tables["summary"]
