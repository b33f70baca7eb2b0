"""Parquet tables of on-ball actions, which have real rates but no other players. See docs/training.md."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet
from numpy.typing import NDArray

from ...errors import PitchpulseError
from ...schema.pitch import GOAL_LINE_X, PENALTY_SPOT_X

_FLAGS = ("head", "blocked", "scored", "shot_10s", "goal_15s")
_FEWEST_PENALTIES = 100


class Actions(NamedTuple):
    """The acting team attacks +x."""

    kind: NDArray[np.object_]
    zone: NDArray[np.object_]
    """Where a shot went, such as low_left or out_high_centre. Empty if it has none."""
    x: NDArray[np.float64]
    y: NDArray[np.float64]
    head: NDArray[np.bool_]
    blocked: NDArray[np.bool_]
    scored: NDArray[np.bool_]
    shot_10s: NDArray[np.bool_]
    goal_15s: NDArray[np.bool_]

    def of_kind(self, *kinds: str) -> Actions:
        rows = np.isin(self.kind, kinds)
        if not rows.any():
            raise PitchpulseError(f"the table of actions has no {' or '.join(kinds)}")
        return Actions._make(column[rows] for column in self)


def read_actions(path: Path) -> Actions:
    try:
        file = pyarrow.parquet.ParquetFile(path)
        if missing := [name for name in Actions._fields if name not in file.schema_arrow.names]:
            raise PitchpulseError(f"it has no column {', '.join(missing)}")
        table = file.read(list(Actions._fields))
        kind, zone = (table[name].cast(pa.string()).fill_null("").to_numpy() for name in ("kind", "zone"))
        x, y = (table[name].cast(pa.float64()).to_numpy() for name in "xy")
        flags = [table[name].cast(pa.bool_()).fill_null(False).to_numpy() for name in _FLAGS]
        if (wrong := ~((np.abs(x) <= GOAL_LINE_X + 5) & (np.abs(y) <= 50))).any():
            raise PitchpulseError(f"row {wrong.argmax() + 1} has no position in metres from the centre spot")
    except (PitchpulseError, pa.ArrowException) as error:
        raise PitchpulseError(f"cannot use the table of actions {path}: {error}") from None
    scale = _true_scale(GOAL_LINE_X - x[kind == "penalty"])
    return Actions(kind, zone, GOAL_LINE_X - scale * (GOAL_LINE_X - x), y, *flags)


def _true_scale(penalties_m: NDArray[np.float64]) -> float:
    """Places that are judged by eye come out too far from the goal line. The penalty spot shows how much."""
    near = penalties_m[np.abs(penalties_m - (GOAL_LINE_X - PENALTY_SPOT_X)) < 2]
    return (GOAL_LINE_X - PENALTY_SPOT_X) / float(near.mean()) if len(near) >= _FEWEST_PENALTIES else 1.0
