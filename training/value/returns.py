"""λ-returns over states that are unevenly spaced in time."""

import numpy as np
from numpy.typing import NDArray

from ...compiled import kernel


@kernel()
def lambda_returns(
    values: NDArray[np.float32],
    labels: NDArray[np.float32],
    step_s: NDArray[np.float32],
    discount: NDArray[np.float64],
    trace: float,
) -> NDArray[np.float32]:
    """G_t = γ((1 - λ) V(s_t+1) + λ G_t+1), with γ (`discount`, by outcome) and λ (`trace`) per second.

    `values` and `labels` are (n, outcomes); `step_s` is infinite at a possession's last state. An episode's
    last state has its label, the reward, as its target. It is last if the next state has no label, or has
    lost a true one: the shot was taken in between. States without a label get NaN.
    """
    returns = labels.copy()
    for row in range(len(labels) - 2, -1, -1):
        if np.isfinite(step_s[row]):
            kept = trace ** step_s[row]
            for outcome in range(labels.shape[1]):
                if labels[row, outcome] <= labels[row + 1, outcome]:  # False when either is NaN.
                    onward = (1 - kept) * values[row + 1, outcome] + kept * returns[row + 1, outcome]
                    returns[row, outcome] = discount[outcome] ** step_s[row] * onward
    return returns
