"""How good predictions are. Every AUC comes as a mean over matches, with its standard error."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import roc_auc_score

from ...schema.outcomes import OUTCOME_NAMES
from ..data.dataset import Dataset

BALL_X = "ball x"
"""The one predictor that ranks states without giving chances."""
BANDS_M = ((-10, 0), (0, 10), (10, 20))
SECONDS_BEFORE = range(3, 16)
DEPTH_STEP_M = 5
CALIBRATION_BINS = 10

Row = dict[str, Any]
Floats = NDArray[np.floating]
Mask = NDArray[np.bool_]


def auc(labels: Floats, values: Floats) -> float:
    """The chance that a success is rated above a failure. NaN without one of each."""
    return np.asarray(roc_auc_score(labels, values)).item() if 0 < labels.sum() < len(labels) else np.nan


def mean_and_error(values: Floats) -> tuple[float, float]:
    values = values[np.isfinite(values)]
    error = values.std(ddof=1) / np.sqrt(len(values)) if len(values) > 1 else np.nan
    return float(values.mean() if len(values) else np.nan), float(error)


def reliability(labels: Floats, values: Floats) -> list[tuple[int, float, float]]:
    """States, mean chance and share of successes, in each tenth of the states from least to most likely."""
    parts = np.array_split(np.argsort(values, kind="stable"), CALIBRATION_BINS)
    return [
        (len(rows), float(values[rows].mean()), float(labels[rows].mean())) for rows in parts if len(rows)
    ]


def calibration_error(labels: Floats, values: Floats) -> float:
    bins = reliability(labels, values)
    return sum(count * abs(said - seen) for count, said, seen in bins) / len(labels) if bins else np.nan


class Scorer:
    """Scores several predictors of one outcome. `values` has a number from each for every state of `data`."""

    def __init__(self, data: Dataset, outcome: str, values: Mapping[str, Floats]) -> None:
        column = OUTCOME_NAMES.index(outcome)
        self.data, self.values, self.outcome = data, values, outcome
        self.labels, self.seconds_left = data.labels[:, column], data.seconds_left[:, column]
        self.known = np.isfinite(self.labels)
        self.x = data.states["ball"]["x"]
        self._matches = [np.flatnonzero(data.match == match) for match in data.matches]

    def summary(self) -> Iterator[Row]:
        bands = [self.known & (self.x >= low) & (self.x < high) for low, high in BANDS_M]
        labels = self.labels[self.known]
        for row in self._aucs(self.known):
            values = self.values[row["model"]]
            by_match = np.array(
                [
                    mean_and_error(match)[0]
                    for match in np.transpose([self._by_match(values, band) for band in bands])
                ]
            )
            row["band_auc"], row["band_auc_error"] = mean_and_error(by_match)
            row["pooled_auc"] = auc(labels, values[self.known])
            row["pooled_band_auc"] = float(np.mean([auc(self.labels[band], values[band]) for band in bands]))
            chances = values[self.known].astype(np.float64) * (np.nan if row["model"] == BALL_X else 1)
            row["log_loss"] = -np.log(np.clip(np.where(labels == 1, chances, 1 - chances), 1e-4, 1)).mean()
            row["brier"] = np.mean((chances - labels) ** 2)
            row["calibration_error"] = calibration_error(labels, chances)
            yield row

    def by_time(self) -> Iterator[Row]:
        """The paper's first test: one state from each episode, so many seconds before it ends."""
        for seconds in SECONDS_BEFORE:
            for row in self._aucs(self._nearest(np.abs(self.seconds_left - seconds), 0.5)):
                yield {"seconds_before": seconds, **row}

    def by_depth(self) -> Iterator[Row]:
        """Its second: one state from each episode with the ball at one depth, so that depth tells nothing."""
        for depth_m in range(0, 50, DEPTH_STEP_M):
            for row in self._aucs(self._nearest(np.abs(self.x - depth_m), DEPTH_STEP_M / 2)):
                yield {"ball_x": depth_m, **row}

    def calibration(self) -> Iterator[Row]:
        for model, values in self.values.items():
            if model != BALL_X:
                for count, said, seen in reliability(self.labels[self.known], values[self.known]):
                    yield {"model": model, "states": count, "predicted": said, "observed": seen}

    def steadiness(self) -> Iterator[Row]:
        """How far a value moves from one sampled state to the next, before the engine smooths it."""
        follows = np.flatnonzero(self.data.unbroken)
        for model, values in self.values.items():
            for ball, in_flight in (("in flight", True), ("at a foot", False)):
                rows = follows[self.data.in_flight[follows] == in_flight]
                if model != BALL_X and len(rows):
                    steps = np.abs(values[rows + 1] - values[rows])
                    yield {
                        "model": model,
                        "ball": ball,
                        "states": len(rows),
                        "mean_step": float(steps.mean()),
                        "p99_step": float(np.quantile(steps, 0.99)),
                    }

    def _nearest(self, distance: Floats, within: float) -> Mask:
        rows = np.flatnonzero(self.known & (distance <= within))
        rows = rows[np.argsort(distance[rows], kind="stable")]
        chosen = np.zeros(len(self.data), np.bool_)
        chosen[rows[np.unique(self.data.possession[rows], return_index=True)[1]]] = True
        return chosen

    def _by_match(self, values: Floats, chosen: Mask) -> Floats:
        parts = (rows[chosen[rows]] for rows in self._matches)
        return np.array([auc(self.labels[rows], values[rows]) for rows in parts])

    def _aucs(self, chosen: Mask) -> Iterator[Row]:
        aucs = {model: self._by_match(values, chosen) for model, values in self.values.items()}
        for model, by_match in aucs.items():
            if np.isfinite(by_match).any():
                row: Row = {
                    "model": model,
                    "states": int(chosen.sum()),
                    "matches": int(np.isfinite(by_match).sum()),
                }
                row["auc"], row["auc_error"] = mean_and_error(by_match)
                # Differences within each match have a far smaller error than the two means have.
                row["movement_gain"], row["movement_gain_error"] = mean_and_error(
                    by_match - aucs.get(f"{model} positions", np.nan)
                )
                yield row
