"""One network learns whom a player passes to, and whether the pass arrives."""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ...errors import PitchpulseError
from ...models.pass_features import ENCODER, FEATURES, RACE, encode_passes
from ...models.passes import ENCODER_KEY
from ...tracking.states import MAX_PLAYERS, NOBODY
from ..arithmetic import steady_arithmetic
from ..data.augment import roughen
from ..data.passes import Passes, rows_of
from ..onnx_writer import write_dense

FEWEST_PASSES, _FEWEST_OF_EACH = 200, 10
_STILL_SHARE = 0.25
_MOST_ROUGH_PASSES = 60_000
_RACES = [column for column, feature in enumerate(FEATURES) if feature.name.startswith("race_")]
_LUCK, _EASE = 0.4, (1.0, 0.55, 0.5)
"""A pass may arrive this often though the race is lost, and each way of passing is played well this often."""


@dataclass(frozen=True)
class PassSettings:
    hidden: tuple[int, ...] = (64, 32)
    batches: int = 1500
    batch: int = 256
    learning_rate: float = 6e-3
    prior: float = 12.0
    """Weight decay times the number of passes."""
    physics: float = 0.5
    """Weight of the penalty on a chance that is far above what the race for the ball allows."""
    seed: int = 0


class _Examples(NamedTuple):
    features: Tensor
    """(n, MAX_PLAYERS, FEATURES)"""
    is_option: Tensor
    may_be_target: Tensor
    complete: Tensor


def _examples(passes: Passes, random: np.random.Generator) -> _Examples:
    """The passes as live feeds might show them, several times over. Some have no velocities."""
    copies = max(min(_MOST_ROUGH_PASSES // len(passes.match), 8), 1)
    passes = passes.take(np.tile(np.arange(len(passes.match)), copies))
    everyone = np.arange(len(passes.match))
    states = roughen(passes.states, random)
    still = random.random(len(states)) < _STILL_SHARE
    states["players"]["vx"][still] = states["players"]["vy"][still] = 0
    target = rows_of(states, passes.states["players"]["identity"][everyone, 0, passes.target])

    numbers, options = encode_passes(states, RACE)
    features = np.zeros((len(states), MAX_PLAYERS, len(FEATURES)), np.float32)
    is_option = np.zeros((len(states), MAX_PLAYERS), np.bool_)
    features[options["of"], options["row"]], is_option[options["of"], options["row"]] = numbers, True
    may_be = is_option & ((np.arange(MAX_PLAYERS) == target[:, None]) | (passes.target == NOBODY)[:, None])
    usable, width = may_be.any(axis=1), int(options["row"].max()) + 1
    parts = (
        features[usable, :width],
        is_option[usable, :width],
        may_be[usable, :width],
        passes.complete[usable],
    )
    return _Examples._make(map(torch.from_numpy, parts))


@steady_arithmetic()
def fit_passes(passes: Passes, settings: PassSettings) -> bytes:
    """The ONNX file. A pass whose target is not known counts for each team-mate, as far as each is likely."""
    counts = (passes.complete.sum(), (~passes.complete).sum(), (passes.target != NOBODY).sum())
    if len(passes.match) < FEWEST_PASSES or min(counts) < _FEWEST_OF_EACH:
        raise PitchpulseError(
            f"training needs {FEWEST_PASSES} passes, with some that arrive, some that fail and some with a "
            "target. There are {:,} complete, {:,} failed and {:,} with a target".format(*counts)
        )
    torch.manual_seed(settings.seed)
    features, is_option, may_be_target, complete = _examples(passes, np.random.default_rng(settings.seed))
    most = _LUCK + (1 - _LUCK) * (features[..., _RACES] * torch.tensor(_EASE)).amax(dim=2)
    mean, scale = features[is_option].mean(0), features[is_option].std(0).clamp(min=1e-3)
    features = (features - mean) / scale

    layers = [nn.Linear(*sizes) for sizes in pairwise([len(FEATURES), *settings.hidden, 2])]
    network = nn.Sequential(*[part for linear in layers for part in (linear, nn.ReLU())][:-1])
    average = torch.optim.swa_utils.AveragedModel(network)
    weights = {"params": [one.weight for one in layers], "weight_decay": settings.prior / len(passes.match)}
    optimiser = torch.optim.Adam([weights, {"params": [one.bias for one in layers]}], fused=True)
    for batch in range(settings.batches):
        rows = torch.randint(len(features), (settings.batch,))
        choice, arrives = network(features[rows]).unbind(dim=2)
        chosen = choice.masked_fill(~is_option[rows], -torch.inf).log_softmax(dim=1)
        ended_so = functional.logsigmoid(torch.where(complete[rows, None], arrives, -arrives))
        loss = -(chosen + ended_so).masked_fill(~may_be_target[rows], -torch.inf).logsumexp(dim=1).mean()
        # Players try only the passes that they can make, so the data is silent on a lane that is shut.
        loss = loss + settings.physics * (arrives.sigmoid() - most[rows]).relu()[is_option[rows]].mean()
        loss = loss + 1e-4 * choice[is_option[rows]].square().mean()  # Keeps the odds within a float's range.
        for group in optimiser.param_groups:
            group["lr"] = settings.learning_rate * min(1, 2 * (1 - batch / settings.batches))
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        if 2 * batch >= settings.batches - 1:
            average.update_parameters(network)

    network.load_state_dict(average.module.state_dict())
    with torch.no_grad():
        layers[0].weight.div_(scale)
        layers[0].bias.sub_(layers[0].weight @ mean)
    return write_dense("passes", layers, {ENCODER_KEY: ENCODER})
