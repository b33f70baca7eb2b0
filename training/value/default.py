"""The default network and its training: TD(λ), with the priors that scarce data needs."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.special import expit
from torch import Tensor, nn
from torch.nn import functional

from ...encoders.situation import WIDTH, encode
from ...encoders.situation_features import first_column
from ...schema.outcomes import ZONES
from ...schema.pitch import GOAL_LINE_X
from ..data.augment import less_one_defender, roughen
from ..data.dataset import SAMPLE_STEP_S, TOUCH_S, Dataset
from .network import DefaultNetwork
from .returns import lambda_returns

RASTER = first_column("attack_raster")
BATCH, PAIRS = 384, 192
ROUND = 25
"""Batches between two refreshes of the λ-returns."""
ROUND_STATES = 40_000
AVERAGE_FROM = 0.6
"""The weights that are kept are the mean of those after this share of the batches."""
RASTER_EMPHASIS = 0.3
THREAT_DISCOUNT, THREAT_RETURN_SHARE = 0.9, 0.3
CEILINGS = {"threat": 0.85}
"""No position makes a shot certain: the ball may run away, or the player may look for a better one."""
TUNING_PRIOR = 10.0
"""How many times more firmly weights are held to a base model's than to zero."""


@dataclass(frozen=True)
class DefaultSettings:
    trace: float = 0.6
    members: int = 8
    hidden: int = 16
    batches: int = 1000
    learning_rate: float = 1e-2
    prior: float = 18.0
    """Weight decay times the amount of data, so that more matches get a freer network."""
    sense: float = 6.0
    """Weight of the penalty on any value that falls when a defender is taken away."""
    positions_only: bool = False
    seed: int = 0


class Ensemble(nn.Module):
    """Small networks that learn side by side. The mean of their logits is exactly one wider network.

    With a `base`, there is one, and it learns only changes to that. Weight decay then keeps them small.
    """

    def __init__(
        self, situations: Tensor, targets: Tensor, settings: DefaultSettings, base: DefaultNetwork | None
    ) -> None:
        super().__init__()
        self.centre = situations.mean(dim=0)
        # Weight decay is a prior on these scaled inputs: each of the raster's many cells matters less.
        emphasis = torch.where(torch.arange(WIDTH) < RASTER, 1.0, RASTER_EMPHASIS)
        spread = situations.std(dim=0, correction=0)
        self.scale = torch.where(spread > 1e-3, emphasis / spread, 0.0)
        members, hidden = (1, base.hidden.out_features) if base else (settings.members, settings.hidden)
        noise = 0.0 if base else 1.0
        self.first = nn.Parameter(torch.randn(WIDTH, members * hidden) * noise * 0.5 / WIDTH**0.5)
        self.first_bias = nn.Parameter(torch.randn(members * hidden) * noise * 0.3)
        self.second = nn.Parameter(torch.randn(members, hidden, targets.shape[1]) * noise * 0.3 / hidden**0.5)
        self.second_bias = nn.Parameter(targets.nanmean(dim=0).logit(1e-3).repeat(members, 1, 1))
        self.base = copy.deepcopy(base).requires_grad_(False) if base else None
        if base:
            self.second_bias.data[..., : base.output.out_features] = base.output.bias.data

    def _second(self) -> Tensor:
        if self.base is None:
            return self.second
        known = self.base.output.weight.T
        return self.second + functional.pad(known, (0, self.second.shape[2] - known.shape[1]))

    def forward(self, situations: Tensor) -> Tensor:
        """(members, n, targets) logits"""
        hidden = torch.addmm(self.first_bias, (situations - self.centre) * self.scale, self.first)
        hidden = functional.silu(hidden + self.base.hidden(situations) if self.base else hidden)
        return hidden.unflatten(1, self.second.shape[:2]).transpose(0, 1) @ self._second() + self.second_bias

    @torch.no_grad()
    def merged(self, outcomes: int) -> DefaultNetwork:
        weight, bias = self.first.T * self.scale, self.first_bias - (self.centre * self.scale) @ self.first
        if self.base:
            weight, bias = weight + self.base.hidden.weight, bias + self.base.hidden.bias
        second = self._second().flatten(0, 1).T[:outcomes] / len(self.second)
        return DefaultNetwork.of(weight, bias, second, self.second_bias.mean(dim=(0, 1))[:outcomes])


def side_targets(data: Dataset) -> NDArray[np.float32]:
    """What else became of each state, in 0..1: the ball kept, ground gained, the goal approached.

    Shots and zones are rare, but every state has these, and they call for the same reading of the game.
    """
    goal_m = np.hypot(GOAL_LINE_X - data.states["ball"]["x"], data.states["ball"]["y"]).astype(np.float64)
    index = np.cumsum(np.diff(data.possession, prepend=-1) != 0) - 1
    left_s = np.maximum.reduceat(data.seconds, data.starts)[index] - data.seconds
    # A table's possession goes on for about one touch after its last state.
    left_s += np.where(data.continuous, 0, TOUCH_S - 0.5)
    gains, nears = np.zeros((2, len(data), 3))
    rows = np.arange(len(data))
    stride = np.where(data.continuous, round(1 / SAMPLE_STEP_S), 1)
    for step in range(1, 25):
        later = np.minimum(rows + step * stride, len(data) - 1)
        same = (index[later] == index) & (later > rows)
        wait_s = np.where(same, data.seconds[later] - data.seconds, np.inf)[:, None]
        gained = 0.5 + 0.5 * np.tanh(((goal_m - goal_m[later])[:, None] - (5, 15, 30)) / 6)
        near = 0.5 + 0.5 * np.tanh(((20, 32, 45) - goal_m[later, None]) / 6)
        gains = np.maximum(gains, gained * np.exp(-wait_s / (5, 10, 15)))
        nears = np.maximum(nears, near * np.exp(-wait_s / 15))
    return np.column_stack([left_s[:, None] > (TOUCH_S, 6, 12), gains, nears]).astype(np.float32)


def fit_default(
    data: Dataset,
    outcomes: Sequence[str],
    settings: DefaultSettings,
    on_batch: Callable[[], None],
    base: DefaultNetwork | None = None,
) -> DefaultNetwork:
    """It learns from balls at a foot alone.

    Where the data has no labels for an outcome, `base` teaches it.
    """
    random = np.random.default_rng(settings.seed)
    torch.manual_seed(settings.seed)
    motion = 0.0 if settings.positions_only else 1.0
    side = side_targets(data)[~data.in_flight]
    data = data.take(~data.in_flight)
    situations = torch.from_numpy(encode(data.states, motion))
    labels, count = data.labels_of(outcomes), len(outcomes)
    targets = np.column_stack([labels, side])
    taught = np.isfinite(labels).any(axis=0)
    ceiling = base.ceiling if base else torch.tensor([CEILINGS.get(name, 1.0) for name in outcomes])
    if base:
        with torch.no_grad():
            targets[:, np.flatnonzero(~taught)] = base(situations).numpy()[:, ~taught]
    match = torch.from_numpy(np.unique(data.match, return_inverse=True)[1])

    ensemble = Ensemble(situations, torch.from_numpy(targets), settings, base)
    most = functional.pad(ceiling, (0, side.shape[1]), value=1.0)
    average = torch.optim.swa_utils.AveragedModel(ensemble)
    # Matches differ in their teams and their breaks in the feed. An offset, never served, takes that up.
    offsets = nn.Parameter(torch.zeros(len(data.matches), targets.shape[1]))
    prior = settings.prior * (TUNING_PRIOR if base else 1) / data.weights.sum()
    decayed = {
        "params": [ensemble.first, ensemble.second, *[ensemble.first_bias] * bool(base)],
        "weight_decay": prior,
    }
    free = {"params": [ensemble.second_bias, offsets, *[ensemble.first_bias] * (not base)]}
    optimiser = torch.optim.Adam([decayed, free], fused=True)
    learning_rate = settings.learning_rate / (TUNING_PRIOR if base else 1)

    for start in range(0, settings.batches, ROUND):
        chosen = _some_possessions(data, random)
        if start:
            with torch.no_grad():
                logits = ensemble.merged(count).logits(situations[chosen])
                values = ceiling * (logits + (offsets - offsets.mean(dim=0))[match[chosen], :count]).sigmoid()
            returns = _returns(values.numpy(), labels[chosen], data.step_s[chosen], outcomes, settings.trace)
            targets[chosen, :count] = np.where(taught, returns, targets[chosen, :count])
        drawn = random.choice(chosen, (ROUND, BATCH), p=data.weights[chosen] / data.weights[chosen].sum())
        rough = torch.from_numpy(encode(roughen(data.states[drawn.ravel()], random), motion))
        pairs = _with_and_without(data, chosen, random, motion)

        for batch, rows, inputs, pair in zip(
            range(start, settings.batches), drawn, rough.split(BATCH), pairs, strict=False
        ):
            wanted = torch.from_numpy(targets[rows])
            chances = most * (ensemble(inputs) + (offsets - offsets.mean(dim=0))[match[rows]]).sigmoid()
            known = wanted.isfinite().float().expand_as(chances)
            loss = (
                functional.binary_cross_entropy(
                    chances, wanted.nan_to_num().expand_as(chances), known, reduction="sum"
                )
                / BATCH
            )
            with_him, without = ensemble(pair)[..., :count].mean(dim=0).sigmoid().chunk(2)
            loss = loss + settings.sense * len(chances) * (with_him - without).relu().mean()
            for group in optimiser.param_groups:
                group["lr"] = learning_rate * min(1, 2 * (1 - batch / settings.batches))
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            if batch + 1 >= AVERAGE_FROM * settings.batches:
                average.update_parameters(ensemble)
            on_batch()

    ensemble.load_state_dict(average.module.state_dict())
    network = ensemble.merged(count)
    network.ceiling.data = ceiling.clone()
    _calibrate(network, situations, labels, data)
    return network


def _with_and_without(
    data: Dataset, rows: NDArray[np.intp], random: np.random.Generator, motion: float
) -> Tensor:
    """For each batch of a round: some states, most of them attacks, and then the same less one defender."""
    weights = data.weights[rows] * expit((data.states["ball"]["x"][rows] - 15) / 10)
    states = roughen(data.states[random.choice(rows, ROUND * PAIRS, p=weights / weights.sum())], random)
    both = [
        encode(some, motion).reshape(ROUND, PAIRS, -1) for some in (states, less_one_defender(states, random))
    ]
    return torch.from_numpy(np.concatenate(both, axis=1))


def _some_possessions(data: Dataset, random: np.random.Generator) -> NDArray[np.intp]:
    """The rows of whole possessions, about ROUND_STATES of them at most, so a round's cost has a limit."""
    chosen = random.permutation(len(data.starts)) <= len(data.starts) * ROUND_STATES / len(data)
    return np.flatnonzero(np.repeat(chosen, np.diff(data.starts, append=len(data))))


def _returns(
    values: NDArray[np.float32],
    labels: NDArray[np.float32],
    step_s: NDArray[np.float32],
    outcomes: Sequence[str],
    trace: float,
) -> NDArray[np.float32]:
    """Zones have no deadline, so γ = 1. For the others, a discount stands in for the horizon."""
    has_horizon = np.array([outcome not in ZONES for outcome in outcomes])
    returns = lambda_returns(values, labels, step_s, np.where(has_horizon, THREAT_DISCOUNT, 1.0), trace)
    return np.where(has_horizon, THREAT_RETURN_SHARE * returns + (1 - THREAT_RETURN_SHARE) * labels, returns)


@torch.no_grad()
def _calibrate(
    network: DefaultNetwork, situations: Tensor, labels: NDArray[np.float32], data: Dataset
) -> None:
    """Bootstrapping leaves the values a little low. A shift, fitted to the labels, undoes that."""
    logits = torch.cat([network.logits(part) for part in situations.split(ROUND_STATES)]).numpy()
    for column, (logit, label) in enumerate(zip(logits.T, labels.T, strict=True)):
        rows = np.isfinite(label)
        logit, label, weights = logit[rows], label[rows] / float(network.ceiling[column]), data.weights[rows]
        shift = 0.0
        for _ in range(8):  # Newton's method, until the mean chance is the rate of success.
            chance = expit(logit + shift)
            shift += np.clip(weights @ (label - chance) / (weights @ (chance * (1 - chance)) + 1e-9), -1, 1)
        network.output.bias[column] += float(shift)
