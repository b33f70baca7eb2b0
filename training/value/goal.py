"""The chance of a goal, from that of a shot. Goals are too rare to teach a network of their own."""

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from torch.nn import functional

from ...encoders.situation import WIDTH, encode
from ...encoders.situation_features import FEATURES
from ...models.set_pieces import Rates
from ..data.dataset import Dataset
from .network import DefaultNetwork
from .rates import terms_of

PRIOR_GOALS = 300
"""The real rates by place count for as much as this many states that lead to a goal."""
_CLOSE_M, _RAMP_M = 15.0, 3.0
_TO_GOAL = [feature.name for feature in FEATURES].index("ball_to_goal")


@torch.no_grad()
def with_goal(network: DefaultNetwork, data: Dataset, rates: Rates, motion: float) -> DefaultNetwork:
    """Add a last output. Its log odds follow those of the first, `threat`, and rise close to the goal."""
    data = data.take(~data.in_flight).thinned(1.0)
    situations, ball = torch.from_numpy(encode(data.states, motion)), data.states["ball"]
    expected = network(situations)[:, 0].numpy() * expit(terms_of(ball["x"], ball["y"]) @ rates.conversion)
    labels = data.labels_of(["goal"])[:, 0]
    share = (found := data.weights @ (labels == 1)) / (found + PRIOR_GOALS)
    wanted: NDArray[np.float64] = np.where(np.isnan(labels), expected, expected + share * (labels - expected))

    ramp, ramp_bias = torch.zeros(1, WIDTH), torch.tensor([_CLOSE_M / _RAMP_M])
    ramp[0, _TO_GOAL] = -1 / _RAMP_M
    inputs = torch.hstack(
        [network.logits(situations)[:, :1], functional.silu(situations @ ramp.T + ramp_bias)]
    )
    line = LogisticRegression(alpha=0.01).fit(
        np.tile(inputs.numpy(), (2, 1)),
        np.arange(2 * len(data)) < len(data),
        np.r_[data.weights * wanted, data.weights * (1 - wanted)],
    )
    (slope, closeness), bias = line.coef_[0].tolist(), float(np.ravel(line.intercept_)[0])
    hidden, output = network.hidden, network.output
    return DefaultNetwork.of(
        torch.vstack([hidden.weight, ramp]),
        torch.cat([hidden.bias, ramp_bias]),
        torch.vstack(
            [
                functional.pad(output.weight, (0, 1)),
                functional.pad(slope * output.weight[:1], (0, 1), value=closeness),
            ]
        ),
        torch.cat([output.bias, slope * output.bias[:1] + bias]),
        functional.pad(network.ceiling, (0, 1), value=1.0),
    )
