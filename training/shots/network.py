"""Small dense networks: fitting them with PyTorch, and writing them as ONNX."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from ...models.network import FORMAT, FORMAT_KEY, ROLE_KEY, Network
from ...models.session import check_batch_invariance
from ..onnx_writer import write_dense


def fit(
    inputs: NDArray[np.floating],
    labels: NDArray[np.floating],
    hidden: Sequence[int],
    *,
    role: str,
    steps: int,
    seed: int,
    learning_rate: float = 6e-3,
    batch: int = 512,
) -> bytes:
    """The ONNX file of ReLU layers and sigmoid outputs, fitted to labels from 0 to 1 by cross-entropy."""
    torch.set_num_threads(1)
    torch.manual_seed(seed)
    x, y = torch.tensor(inputs, dtype=torch.float32), torch.tensor(labels, dtype=torch.float32)
    mean, scale = x.mean(0), x.std(0, correction=0)
    scale[scale < 1e-6] = 1
    x.sub_(mean).div_(scale)

    layers = [nn.Linear(*sizes) for sizes in pairwise([x.shape[1], *hidden, y.shape[1]])]
    network = nn.Sequential(*[part for linear in layers for part in (linear, nn.ReLU())][:-1])
    optimiser = torch.optim.Adam(network.parameters(), learning_rate, fused=True)
    for step in range(steps):
        optimiser.param_groups[0]["lr"] = learning_rate * min(1, 2 * (1 - step / steps))
        rows = torch.randint(len(x), (batch,))
        loss = nn.functional.binary_cross_entropy_with_logits(network(x[rows]), y[rows])
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()

    with torch.no_grad():
        # The first layer takes over the scaling, so that the file reads the inputs as they are.
        layers[0].weight.div_(scale)
        layers[0].bias.sub_(layers[0].weight @ mean)
    content, sample = to_onnx(layers, role), inputs[:100].astype(np.float32)
    served = Network(content)
    check_batch_invariance(lambda rows: served(sample[rows]), len(sample))
    return content


def to_onnx(layers: list[nn.Linear], role: str) -> bytes:
    return write_dense(role, layers, {FORMAT_KEY: FORMAT, ROLE_KEY: role})
