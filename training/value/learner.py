"""From labelled states to a model that the engine can load, for either network."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from math import comb

import numpy as np
import torch
from numpy.typing import NDArray

from ...errors import PitchpulseError
from ...models.metadata import Metadata, Source
from ...models.value import ValueModel
from ...schema.outcomes import OUTCOME_NAMES, ZONES, Zones
from ..data.dataset import Dataset
from .default import DefaultNetwork, DefaultSettings, fit_default
from .export import export
from .paper import PaperNetwork, PaperSettings, PaperTrainer

SMOOTHING_S = 0.2
SWING_S = 4.0
SURGE_SHARE = 0.02
"""Of possessions, which makes ten or twenty surges in a match of continuous play."""


def choose_outcomes(data: Dataset, names: Sequence[str]) -> tuple[str, ...]:
    """The named outcomes in their fixed order or, if none is named, all that the data can teach."""
    if unknown := [name for name in names if name not in OUTCOME_NAMES]:
        raise PitchpulseError(f"there is no outcome {unknown[0]!r}: choose from {', '.join(OUTCOME_NAMES)}")
    chosen: tuple[str, ...] = tuple(o for o in OUTCOME_NAMES if (o in names if names else _teaches(data, o)))
    _check_labels(data, chosen or tuple(ZONES)[:1])
    return chosen


def _teaches(data: Dataset, outcome: str) -> bool:
    labels = data.labels_of([outcome])
    return bool((labels == 0).any() and (labels == 1).any())


def _check_labels(data: Dataset, outcomes: Sequence[str], where: str = "") -> None:
    for outcome in outcomes:
        if not _teaches(data, outcome):
            advice = (
                f"give --shots, or a table with a {outcome} column"
                if outcome not in ZONES
                else "add more play"
            )
            raise PitchpulseError(
                f"{where}the data lacks successes or failures to learn {outcome} from: {advice}"
            )


@contextmanager
def _steady_arithmetic() -> Iterator[None]:
    """One thread, so that a seed gives the same weights, and no slow denormals in weights that decay away."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)
        torch.set_num_threads(threads)


class Learner:
    """Trains one kind of network on a dataset, or on all but one of its matches."""

    def __init__(
        self,
        data: Dataset,
        outcomes: tuple[str, ...],
        settings: DefaultSettings | PaperSettings,
        zones: Zones,
        sources: tuple[Source, ...] = (),
    ) -> None:
        self.data, self.outcomes, self.settings, self.zones, self.sources = (
            data,
            outcomes,
            settings,
            zones,
            sources,
        )
        self.on_batch: Callable[[], None] = lambda: None
        self.name = "paper" if isinstance(settings, PaperSettings) else "default"
        self.name += " positions" * settings.positions_only
        if isinstance(settings, PaperSettings):
            self._paper = PaperTrainer(data, outcomes, settings, lambda: self.on_batch())

    def most_batches(self, *, each_left_out: bool) -> int:
        """How long a progress bar should be. Early stopping may need fewer."""
        matches = len(self.data.matches)
        runs = matches if each_left_out else 1
        if isinstance(self.settings, PaperSettings) and self.settings.early_stopping:
            runs += comb(matches, 2) if each_left_out else len(self._paper.data.matches)
        return runs * self.settings.batches

    @_steady_arithmetic()
    def fit(self, *left_out: str) -> tuple[DefaultNetwork | PaperNetwork, bytes]:
        """The network, and its ONNX file."""
        data, settings = self.data.without(*left_out), self.settings
        _check_labels(data, self.outcomes, "".join(f"without the match {match}, " for match in left_out))
        if isinstance(settings, PaperSettings):
            network, batches = self._paper.fit(left_out)
            encoder = "pitch"
        else:
            network, batches = fit_default(data, self.outcomes, settings, self.on_batch), settings.batches
            encoder = "situation"

        def exported(surge: float) -> bytes:
            metadata = Metadata(
                encoder=f"{encoder}{'-positions' * settings.positions_only}/1",
                outcomes=self.outcomes,
                zones=self.zones,
                smoothing_s=SMOOTHING_S,
                surge=surge,
                data=self.sources,
                settings=asdict(settings) | {"batches_learned": batches},
            )
            return export(network, metadata)

        # Loading it here puts the model through every check that the engine will.
        return network, exported(surge_threshold(ValueModel(exported(1.0), self.name), data))


def surge_threshold(model: ValueModel, data: Dataset) -> float:
    """The rise of the first outcome within SWING_S that only SURGE_SHARE of the possessions have."""
    values = predict(model, data)[:, 0]
    if model.outcomes[0] in ZONES:
        values[np.isnan(data.labels_of(model.outcomes)[:, 0])] = 1  # As the engine shows a zone once reached.
    # One clock for all possessions, with room between them that no look back can cross.
    clock = np.cumsum(np.r_[0, np.minimum(data.step_s[:-1], 2 * SWING_S)], dtype=np.float64)
    rises = values - values[np.searchsorted(clock, clock - SWING_S)]
    threshold = np.quantile(np.maximum.reduceat(rises, data.starts), 1 - SURGE_SHARE)
    return round(float(np.clip(threshold, 0.02, 1)), 2)


def predict(model: ValueModel, data: Dataset) -> NDArray[np.float32]:
    parts = (data.states[start : start + 4096] for start in range(0, len(data), 4096))
    return np.concatenate([model.predict(part) for part in parts])
