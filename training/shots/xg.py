"""xG: real shots say what a place is worth, and the simulator how unusual a chance is for its place."""

import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit, logit

from ...encoders.goal_mouth import Flags, Floats
from ...encoders.shot_quality import FEATURES
from ...models.network import Network
from ...models.shot import shot_quality
from .network import to_onnx
from .real_shots import RealShots
from .situations import shots_from

TRUST = 0.85
"""The weight of the simulator's log odds. Real shots without their defenders cannot tell it."""
_PRIOR = 0.3
_PLACE = [column for column, feature in enumerate(FEATURES) if feature.name.startswith("place_")]
_NAMES = [feature.name for feature in FEATURES]


def fit_xg(goal: Network, real: RealShots, rng: Generator) -> bytes:
    """One linear layer, with a row for feet and one for headers."""
    quality = shot_quality(goal, shots_from(real.ball, rng))
    weights, bias = np.zeros((2, len(FEATURES))), np.zeros(2)
    for row, (part, rows) in enumerate((("foot", ~real.head), ("head", real.head))):
        simulated = _NAMES.index(f"simulated_{part}")
        bias[row], *weights[row, _PLACE] = _correction(
            TRUST * quality[rows, simulated], quality[rows][:, _PLACE], real.scored[rows]
        )
        weights[row, simulated] = TRUST
    weights[:, _NAMES.index("penalty")] = logit(real.penalty_rate) - bias
    layer = torch.nn.Linear(len(FEATURES), 2)
    layer.load_state_dict({"weight": torch.from_numpy(weights), "bias": torch.from_numpy(bias)})
    return to_onnx([layer], "xg")


def _correction(offset: NDArray[np.floating], place: NDArray[np.floating], scored: Flags) -> Floats:
    """A logistic regression on top of `offset`: its bias, and its weights."""
    inputs = np.column_stack([np.ones(len(place)), place])

    def loss(weights: Floats) -> tuple[float, Floats]:
        logits = offset + inputs @ weights
        misfit = np.sum(np.logaddexp(0, logits) - scored * logits)
        return float(misfit + _PRIOR * weights @ weights), inputs.T @ (
            expit(logits) - scored
        ) + 2 * _PRIOR * weights

    return minimize(loss, np.zeros(inputs.shape[1]), jac=True).x
