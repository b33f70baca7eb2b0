"""The default network and its training: TD(λ), with the priors that scarce data needs."""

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
from ..data.augment import roughen
from ..data.dataset import SAMPLE_STEP_S, TOUCH_S, Dataset
from .returns import lambda_returns

RASTER, RACE = first_column("attack_raster"), first_column("race")
BATCH = 384
ROUND = 25
"""Batches between two refreshes of the λ-returns."""
ROUND_STATES = 40_000
AVERAGE_FROM = 0.6
"""The weights that are kept are the mean of those after this share of the batches."""
RASTER_EMPHASIS = 0.3
THREAT_DISCOUNT, THREAT_RETURN_SHARE = 0.9, 0.3
RACE_START = (-1.0, 2.0, -2.0, 3.0, 2.0)
"""Where the weights on the race for a loose ball start, and so stay if the data has no such ball."""


@dataclass(frozen=True)
class DefaultSettings:
    trace: float = 0.6
    members: int = 8
    hidden: int = 16
    batches: int = 1000
    learning_rate: float = 1e-2
    prior: float = 18.0
    """Weight decay times the amount of data, so that more matches get a freer network."""
    steadiness: float = 3.0
    """Weight of the penalty on flicker while a pass is in flight."""
    positions_only: bool = False
    seed: int = 0


class DefaultNetwork(nn.Module):
    """What is served: situations in, chances out."""

    def __init__(self, hidden: int, outcomes: int) -> None:
        super().__init__()
        self.hidden = nn.Linear(WIDTH, hidden)
        self.output = nn.Linear(hidden, outcomes)

    def forward(self, situations: Tensor) -> Tensor:
        return self.logits(situations).sigmoid()

    def logits(self, situations: Tensor) -> Tensor:
        return self.output(functional.silu(self.hidden(situations)))


class Ensemble(nn.Module):
    """Small networks that learn side by side. The mean of their logits is exactly one wider network.

    One more unit alone sees the race for a loose ball, and lowers every logit alike, as a lost ball ends
    every hope. So `threat` learns it from the zones, though its labels may all be from receptions.
    """

    def __init__(self, situations: Tensor, targets: Tensor, settings: DefaultSettings) -> None:
        super().__init__()
        self.centre = situations.mean(dim=0)
        # Weight decay is a prior on these scaled inputs: each of the raster's many cells matters less.
        emphasis = torch.where(torch.arange(WIDTH) < RASTER, 1.0, RASTER_EMPHASIS)
        emphasis[RACE:] = 0
        spread = situations.std(dim=0, correction=0)
        self.scale = torch.where(spread > 1e-3, emphasis / spread, 0.0)
        members, hidden = settings.members, settings.hidden
        self.first = nn.Parameter(torch.randn(WIDTH, members * hidden) * 0.5 / WIDTH**0.5)
        self.first_bias = nn.Parameter(torch.randn(members * hidden) * 0.3)
        self.second = nn.Parameter(torch.randn(members, hidden, targets.shape[1]) * 0.3 / hidden**0.5)
        self.second_bias = nn.Parameter(targets.nanmean(dim=0).logit(1e-3).repeat(members, 1, 1))
        self.race = nn.Parameter(torch.tensor(RACE_START))

    def forward(self, situations: Tensor) -> Tensor:
        """(members, n, targets) logits, before `slipping`."""
        hidden = functional.silu(
            torch.addmm(self.first_bias, (situations - self.centre) * self.scale, self.first)
        )
        return hidden.unflatten(1, self.second.shape[:2]).transpose(0, 1) @ self.second + self.second_bias

    def slipping(self, situations: Tensor) -> Tensor:
        """(n, 1): what the race for a loose ball takes from each outcome's logit."""
        return functional.silu(situations[:, RACE:] @ self.race)[:, None]

    @torch.no_grad()
    def merged(self, outcomes: int) -> DefaultNetwork:
        network = DefaultNetwork(self.first.shape[1] + 1, outcomes)
        bias = self.first_bias - (self.centre * self.scale) @ self.first
        second = self.second.flatten(0, 1).T[:outcomes] / len(self.second)
        network.hidden.weight.copy_(
            torch.vstack([self.first.T * self.scale, functional.pad(self.race, (RACE, 0))])
        )
        network.hidden.bias.copy_(functional.pad(bias, (0, 1)))
        network.output.weight.copy_(functional.pad(second, (0, 1), value=-1))
        network.output.bias.copy_(self.second_bias.mean(dim=(0, 1))[:outcomes])
        return network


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
    data: Dataset, outcomes: Sequence[str], settings: DefaultSettings, on_batch: Callable[[], None]
) -> DefaultNetwork:
    random = np.random.default_rng(settings.seed)
    torch.manual_seed(settings.seed)
    motion = 0.0 if settings.positions_only else 1.0
    situations = torch.from_numpy(encode(data.states, motion))
    labels, count = data.labels_of(outcomes), len(outcomes)
    targets = np.column_stack([labels, side_targets(data)])
    is_outcome = torch.arange(targets.shape[1]) < count
    match = torch.from_numpy(np.unique(data.match, return_inverse=True)[1])
    mid_flight = np.flatnonzero(data.in_flight & data.unbroken & np.roll(data.unbroken, 1))

    ensemble = Ensemble(situations, torch.from_numpy(targets), settings)
    average = torch.optim.swa_utils.AveragedModel(ensemble)
    # Matches differ in their teams and their breaks in the feed. An offset, never served, takes that up.
    offsets = nn.Parameter(torch.zeros(len(data.matches), targets.shape[1]))
    decayed = {
        "params": [ensemble.first, ensemble.second],
        "weight_decay": settings.prior / data.weights.sum(),
    }
    optimiser = torch.optim.Adam(
        [decayed, {"params": [ensemble.first_bias, ensemble.second_bias, ensemble.race, offsets]}], fused=True
    )

    for start in range(0, settings.batches, ROUND):
        chosen = _some_possessions(data, random)
        if start:
            with torch.no_grad():
                logits = ensemble.merged(count).logits(situations[chosen])
                values = (logits + (offsets - offsets.mean(dim=0))[match[chosen], :count]).sigmoid().numpy()
            targets[chosen, :count] = _returns(
                values, labels[chosen], data.step_s[chosen], outcomes, settings.trace
            )
        drawn = random.choice(chosen, (ROUND, BATCH), p=data.weights[chosen] / data.weights[chosen].sum())
        rough = torch.from_numpy(encode(roughen(data.states[drawn.ravel()], random), motion))

        for batch, rows, inputs in zip(
            range(start, settings.batches), drawn, rough.split(BATCH), strict=False
        ):
            wanted = torch.from_numpy(targets[rows])
            # A table has no ball in flight: where one seems loose, its place was recorded badly.
            slipping = ensemble.slipping(inputs) * torch.from_numpy(data.in_flight[rows, None])
            logits = ensemble(inputs) - slipping * is_outcome + (offsets - offsets.mean(dim=0))[match[rows]]
            loss = (
                functional.binary_cross_entropy_with_logits(
                    logits, wanted.nan_to_num().expand_as(logits), wanted.isfinite().float(), reduction="sum"
                )
                / BATCH
            )
            if len(mid_flight):
                # A value may climb or fall with a pass, but a bend in its path is a flicker. Losing the
                # ball is no flicker, so `slipping` is left out.
                now = random.choice(mid_flight, BATCH // 6)
                three = ensemble(situations[np.r_[now - 1, now, now + 1]])[..., :count].mean(dim=0)
                before, during, after = three.sigmoid().chunk(3)
                bend = (before - 2 * during + after).square().sum(dim=1).mean()
                loss = loss + settings.steadiness * settings.members * bend
            for group in optimiser.param_groups:
                group["lr"] = settings.learning_rate * min(1, 2 * (1 - batch / settings.batches))
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            if batch + 1 >= AVERAGE_FROM * settings.batches:
                average.update_parameters(ensemble)
            on_batch()

    ensemble.load_state_dict(average.module.state_dict())
    network = ensemble.merged(count)
    _calibrate(network, situations, labels, data)
    return network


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
        logit, label, weights = logit[rows], label[rows], data.weights[rows]
        shift = 0.0
        for _ in range(8):  # Newton's method, until the mean chance is the rate of success.
            chance = expit(logit + shift)
            shift += np.clip(weights @ (label - chance) / (weights @ (chance * (1 - chance)) + 1e-9), -1, 1)
        network.output.bias[column] += float(shift)
