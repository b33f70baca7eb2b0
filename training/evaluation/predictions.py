"""Leave-one-match-out predictions, and the tables made from them."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression

from ...files import whole_file
from ...models.value import ValueModel
from ...schema.pitch import GOAL_LINE_X
from ..data.dataset import Dataset
from ..value.learner import Learner
from . import sense
from .scores import BALL_X, Row, Scorer
from .sense import Opinion, Sense, opinion_of

_SCORES = ("summary", "by_time", "by_depth", "calibration", "steadiness")
TABLES = (*_SCORES, *sense.TABLES)

Predictions = dict[str, dict[str, NDArray[np.float32]]]
"""For each predictor and outcome, a value for every state."""
Opinions = dict[str, tuple[Sequence[str], Opinion]]
"""For each model, its outcomes and what it makes of every state."""


def by_outcome(outcomes: Sequence[str], values: NDArray[np.float32]) -> dict[str, NDArray[np.float32]]:
    return dict(zip(outcomes, values.T, strict=True))


def leave_each_out(learner: Learner) -> Opinion:
    """Each match as valued, through the exported file, by a model that never saw it."""
    data = learner.data
    parts = np.empty((len(Opinion._fields), len(data), len(learner.outcomes)), np.float32)
    for match in data.matches:
        parts[:, data.match == match] = opinion_of(
            ValueModel(learner.fit(match)[1], learner.name), data.only(match)
        )
    return Opinion(*parts)


def baselines(data: Dataset, outcomes: Sequence[str]) -> Predictions:
    """The ball's x alone, and a logistic regression on its position that leaves each match out too."""
    x, y = data.states["ball"]["x"], np.abs(data.states["ball"]["y"])
    goal_m = np.hypot(GOAL_LINE_X - x, y)
    position = np.column_stack([x / 25, y / 15, goal_m / 25 - 2, np.exp(-goal_m / 20) * 4]).astype(np.float64)
    values = np.full((len(data), len(outcomes)), 0.5, np.float32)
    for column, labels in enumerate(data.labels_of(outcomes).T):
        for match in data.matches:
            held = data.match == match
            rows = ~held & np.isfinite(labels)
            if len(np.unique(labels[rows])) == 2:
                line = LogisticRegression().fit(position[rows], labels[rows], data.weights[rows])
                values[held, column] = line.predict_proba(position[held])[:, 1]
    return {BALL_X: dict.fromkeys(outcomes, x), "ball position": by_outcome(outcomes, values)}


def score(
    data: Dataset, outcomes: Sequence[str], predictions: Predictions, opinions: Opinions
) -> dict[str, list[Row]]:
    """Tables and match files are scored apart, as chosen moments and continuous play are not comparable."""
    tables: dict[str, list[Row]] = {name: [] for name in TABLES}
    for kind, rows in (("tables", ~data.continuous), ("match files", data.continuous)):
        if rows.any():
            part = data.take(rows)
            for outcome in outcomes:
                values = {name: own[outcome][rows] for name, own in predictions.items() if outcome in own}
                own = {
                    name: Opinion._make(column[rows, known.index(outcome)] for column in opinion)
                    for name, (known, opinion) in opinions.items()
                    if outcome in known
                }
                scorers = dict.fromkeys(_SCORES, Scorer(part, outcome, values))
                for name, scorer in (
                    scorers | dict.fromkeys(sense.TABLES, Sense(part, outcome, own))
                ).items():
                    tables[name] += (
                        {"data": kind, "outcome": outcome, **row} for row in getattr(scorer, name)()
                    )
    return tables


def write_tables(
    folder: Path, tables: Mapping[str, list[Row]], data: Dataset, predictions: Predictions
) -> None:
    for name, rows in tables.items():
        tidy = [{key: _rounded(value) for key, value in row.items()} for row in rows]
        with whole_file(folder / f"{name}.csv") as scratch:
            pyarrow.csv.write_csv(pa.Table.from_pylist(tidy), scratch)  # pyright: ignore[reportPrivateImportUsage]
    columns: dict[str, NDArray] = {
        "match": data.match,
        "possession": data.possession,
        "seconds": data.seconds,
    }
    for name, own in predictions.items():
        for outcome, values in own.items():
            columns[outcome] = data.labels_of([outcome])[:, 0]
            columns[f"{outcome}: {name}"] = np.ascontiguousarray(values)
    with whole_file(folder / "predictions.parquet") as scratch:
        pyarrow.parquet.write_table(pa.table(columns), scratch)


def _rounded(value: object) -> object:
    if isinstance(value, float):
        return round(float(value), 4) if np.isfinite(value) else None
    return value
