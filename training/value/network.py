"""The default network, as it is served: situations in, chances out."""

from collections.abc import Sequence

import onnx
import torch
from onnx import numpy_helper
from torch import Tensor, nn
from torch.nn import functional

from ...encoders.situation import WIDTH
from ...errors import PitchpulseError
from ...models.value import ValueModel

_WEIGHTS = ("hidden.weight", "hidden.bias", "output.weight", "output.bias")


class DefaultNetwork(nn.Module):
    def __init__(self, hidden: int, outcomes: int) -> None:
        super().__init__()
        self.hidden = nn.Linear(WIDTH, hidden)
        self.output = nn.Linear(hidden, outcomes)
        self.ceiling = nn.Parameter(torch.ones(outcomes), requires_grad=False)
        """The most that each chance can be."""

    @classmethod
    def of(cls, *weights: Tensor) -> DefaultNetwork:
        """From the hidden layer's weight and bias, the output's, and the ceilings if they are not 1."""
        network = cls(len(weights[1]), len(weights[3]))
        network.load_state_dict(dict(zip((*_WEIGHTS, "ceiling"), weights, strict=False)), strict=False)
        return network

    def forward(self, situations: Tensor) -> Tensor:
        return self.ceiling * self.logits(situations).sigmoid()

    def logits(self, situations: Tensor) -> Tensor:
        return self.output(functional.silu(self.hidden(situations)))


def network_of(model: ValueModel, outcomes: Sequence[str]) -> DefaultNetwork:
    """The network in a model's file, with those of its outputs."""
    stored = {one.name: one for one in onnx.load_from_string(model.content).graph.initializer}
    if not model.metadata.encoder.startswith("situation") or not stored.keys() >= set(_WEIGHTS):
        raise PitchpulseError(
            f"{model.name} is not a default network that `train` wrote, so it cannot be tuned"
        )
    if lacking := [name for name in outcomes if name not in model.outcomes]:
        raise PitchpulseError(f"{model.name} has no {lacking[0]} to tune: leave that out of --outcomes")
    first, first_bias, second, second_bias = (
        torch.tensor(numpy_helper.to_array(stored[name])) for name in _WEIGHTS
    )
    rows = [model.outcomes.index(name) for name in outcomes]
    # The further inputs of `situation/1` are zero for a ball at a foot.
    network = DefaultNetwork.of(first[:, :WIDTH], first_bias, second[rows], second_bias[rows])
    if "ceiling" in stored:
        network.ceiling.data = torch.tensor(numpy_helper.to_array(stored["ceiling"]))[rows]
    return network
