"""The default model's inputs as a table, for models of the user's own."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ...encoders.registry import ENCODERS
from ...schema.outputs import Valuation
from ...schema.play import CONTROLLED
from ...stream.engine.stage import TrackedBatch

ENCODER = ENCODERS["situation/2"]
_KEYS = {"match": pa.string(), "run": pa.string(), "seq": pa.int64(), "frame_id": pa.int64()}
_KEYS |= {"period": pa.string(), "period_s": pa.float64(), "phase": pa.int64(), "team": pa.string()}


def input_units() -> dict[str, str]:
    """The name of each of a model's inputs, in their order, with its unit. "1" is a plain number."""
    return {feature.name: feature.unit for feature in ENCODER.features}


class Inputs:
    """Of each frame with the ball at a foot, which is all that a network is ever asked about."""

    def __init__(self) -> None:
        self._valuations: list[Valuation] = []
        self._parts: list[NDArray[np.float32]] = [np.empty((0, len(ENCODER.features)), np.float32)]

    def watch(self, tracked: TrackedBatch) -> None:
        rows = np.flatnonzero((tracked.states["ball_state"] == CONTROLLED) & ~tracked.states["placed"])
        self._valuations += [tracked.valuations[row] for row in rows]
        self._parts.append(ENCODER.encode(tracked.states[rows]))

    def table(self) -> pa.Table:
        keys = {
            name: pa.array([getattr(one, name) for one in self._valuations], kind)
            for name, kind in _KEYS.items()
        }
        return pa.table(keys | dict(zip(input_units(), np.concatenate(self._parts).T, strict=True)))
