"""Checks that need few labels or none: on travelling balls, on defenders and on the top of the scale."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...models.value import ValueModel
from ...schema.outcomes import ZONES, is_within
from ...schema.pitch import GOAL_LINE_X
from ..data.augment import less_one_defender
from ..data.dataset import KEPT, UNKNOWN, Dataset
from ..value.learner import predict
from .scores import Row

BANDS = (0.0, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 1.0)
ATTACK_X, HALF_A_POINT = GOAL_LINE_X - 35, 0.005
TABLES = ("flight", "defenders", "bands")


class Opinion(NamedTuple):
    """What a model makes of each state. Each is (n, outcomes) or, for one outcome, (n,)."""

    values: NDArray[np.float32]
    at_next_touch: NDArray[np.float32]
    """For a travelling ball: 0 if it was lost, and NaN if that is not known."""
    less_a_defender: NDArray[np.float32]


def opinion_of(model: ValueModel, data: Dataset) -> Opinion:
    values, kept = predict(model, data.states), data.fate == KEPT
    then = np.where(data.fate[:, None] == UNKNOWN, np.nan, np.zeros_like(values))
    touches = data.next_touch[kept]
    at_touch = predict(model, touches)
    for column, outcome in enumerate(model.outcomes):
        if zone := ZONES.get(outcome):
            ball = touches["ball"]
            at_touch[is_within(GOAL_LINE_X - ball["x"], ball["y"], *zone.bounds_m(model.zones)), column] = 1
    then[kept] = at_touch
    return Opinion(values, then, predict(model, less_one_defender(data.states, np.random.default_rng(0))))


class Sense:
    """The tables for one outcome."""

    def __init__(self, data: Dataset, outcome: str, opinions: Mapping[str, Opinion]) -> None:
        self._data, self._opinions, self._labels = data, opinions, data.labels_of([outcome])[:, 0]
        self._open = np.isfinite(self._labels) | (outcome not in ZONES)

    def flight(self) -> Iterator[Row]:
        """A chance must on average equal its next value."""
        for model, (values, then, _) in self._opinions.items():
            for row in _by_band(values, np.where(self._open, then, np.nan), "at_next_touch"):
                yield {"model": model, **row}

    def bands(self) -> Iterator[Row]:
        """Tenths of the states hide the few highest values, so these bands are of the value itself."""
        for model, opinion in self._opinions.items():
            for row in _by_band(
                opinion.values, np.where(self._data.in_flight, np.nan, self._labels), "observed"
            ):
                yield {"model": model, **row}

    def defenders(self) -> Iterator[Row]:
        attacks = self._open & ~self._data.in_flight & (self._data.states["ball"]["x"] > ATTACK_X)
        for model, (values, _, without) in self._opinions.items() if attacks.any() else ():
            change = (without - values)[attacks]
            lowered = float((change < -HALF_A_POINT).mean())
            yield {
                "model": model,
                "attacks": len(change),
                "lowered": lowered,
                "mean_change": float(change.mean()),
            }


def _by_band(values: NDArray[np.float32], truth: NDArray[np.floating], name: str) -> Iterator[Row]:
    band = np.searchsorted(BANDS[1:-1], values, side="right")
    for index in np.unique(band[np.isfinite(truth)]).tolist():
        rows = (band == index) & np.isfinite(truth)
        means = {"predicted": float(values[rows].mean()), name: float(truth[rows].mean())}
        yield {"from": BANDS[index], "to": BANDS[index + 1], "states": int(rows.sum()), **means}
