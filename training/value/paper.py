"""Dick and Brefeld, "Learning to Rate Player Positioning in Soccer" (2019): network and training."""

import copy
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count, islice, product

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from ...encoders.pitch import BALL, COLUMNS, ROWS, Pixels, pixels
from ...errors import PitchpulseError
from ...models.paper import HIDDEN, KERNELS, MAPS, PADDING_X, REACH, SIZE, STRIDE
from ..data.augment import shifted
from ..data.dataset import Dataset
from .returns import lambda_returns

STEP_S = 1.0
VELOCITY_SCALE = 0.1
"""Velocities in metres a second would drown the channels that say who is where."""
CHECK_EVERY = 50
"""Batches between two looks at a validation match."""
_AVERAGED_BATCHES = 100


@dataclass(frozen=True)
class PaperSettings:
    discount: float = 0.95
    trace: float = 0.7
    episodes: int = 30
    learning_rate: float = 5e-4
    blur_m: float = 1.5
    """Each state is shifted by about so much. Without that, the network learns cells by heart too soon."""
    weight_decay: float = 1.0
    batches: int = 3000
    """The most that early stopping may choose."""
    early_stopping: bool = True
    positions_only: bool = False
    seed: int = 0


class PaperNetwork(nn.Module):
    """Three convolutions, a dense layer that also takes possession, and an output for each outcome."""

    def __init__(self, channels: int, outcomes: int) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(channels, KERNELS, SIZE, STRIDE, padding=(0, PADDING_X))
        self.conv2 = nn.Conv2d(KERNELS, KERNELS, SIZE, STRIDE)
        self.conv3 = nn.Conv2d(KERNELS, KERNELS, SIZE, STRIDE)
        self.dense = nn.Linear(KERNELS * MAPS[2][0] * MAPS[2][1] + 1, HIDDEN)
        self.output = nn.Linear(HIDDEN, outcomes)
        for layer in (self.conv1, self.conv2, self.conv3, self.dense, self.output):
            nn.init.xavier_uniform_(layer.weight)
            nn.init.zeros_(layer.get_parameter("bias"))

    def first_kernel(self) -> Tensor:
        """The first layer's weights as they apply to the unscaled image."""
        return torch.cat([self.conv1.weight[:, :3], self.conv1.weight[:, 3:] * VELOCITY_SCALE], dim=1)

    def forward(self, pitch: Tensor, possession: Tensor) -> Tensor:
        first = functional.conv2d(pitch, self.first_kernel(), self.conv1.bias, STRIDE, (0, PADDING_X))
        return self._finish(self.conv2(first.relu()), possession)

    def sparse(self, image: Pixels, possession: Tensor) -> Tensor:
        """The same function as `forward`, computing the first two layers only around occupied cells."""
        state, kind, y, x = image.places.astype(np.int64).T
        x = x + PADDING_X
        entry, i, j, row, column = _fed(y, x, MAPS[0])
        # Cells of one parity meet the same kernel weights in the second layer, so they are kept together.
        shape = (STRIDE, STRIDE, len(possession), *MAPS[0])
        cell = np.ravel_multi_index((row % STRIDE, column % STRIDE, state[entry], row, column), shape)
        order = np.argsort(cell, kind="stable")
        cells, offsets = np.unique(cell[order], return_index=True)
        entry, tap = entry[order], (i * SIZE + j)[order]
        parts = self.conv1.in_channels // 3
        channel = np.column_stack([kind, 3 + 2 * kind, 4 + 2 * kind])[entry, :parts]
        amounts = np.column_stack([np.ones(len(kind), np.float32), image.velocities])[entry, :parts]
        sums = functional.embedding_bag(
            torch.from_numpy((channel * SIZE * SIZE + tap[:, None]).ravel()),
            self.first_kernel().permute(1, 2, 3, 0).reshape(-1, KERNELS).contiguous(),
            torch.from_numpy(offsets * parts),
            mode="sum",
            per_sample_weights=torch.from_numpy(amounts.ravel()),
        )
        bias = self.conv1.get_parameter("bias")
        changes = (sums + bias).relu() - bias.relu()

        odd_y, odd_x, state, y, x = np.unravel_index(cells, shape)
        # The second layer is built with a margin, which takes what falls off its edges.
        rows, columns, margin = MAPS[1][0] + 2 * (REACH - 1), MAPS[1][1] + 2 * (REACH - 1), REACH - 1
        corner = (state * rows + y // STRIDE + margin) * columns + x // STRIDE + margin
        fed = torch.from_numpy(
            corner[:, None] - (np.arange(REACH)[:, None] * columns + np.arange(REACH)).ravel()
        )
        sizes = np.bincount(odd_y * STRIDE + odd_x, minlength=STRIDE * STRIDE).tolist()
        second = torch.zeros(len(possession) * rows * columns, KERNELS)
        for (i, j), part, where in zip(
            product(range(STRIDE), repeat=2), changes.split(sizes), fed.split(sizes), strict=True
        ):
            kernel = self.conv2.weight[:, :, i::STRIDE, j::STRIDE].permute(1, 2, 3, 0).reshape(KERNELS, -1)
            second.scatter_add_(
                0, where.reshape(-1, 1).expand(-1, KERNELS), (part @ kernel).view(-1, KERNELS)
            )
        second = second.view(-1, rows, columns, KERNELS)[:, margin:-margin, margin:-margin]
        background = self.conv2.get_parameter("bias") + self.conv2.weight.sum(dim=(2, 3)) @ bias.relu()
        return self._finish((second + background).permute(0, 3, 1, 2), possession)

    def _finish(self, second: Tensor, possession: Tensor) -> Tensor:
        third = self.conv3(second.relu()).relu()
        return self.output(self.dense(torch.cat([third.flatten(1), possession], dim=1)).relu())


def _fed(y: NDArray[np.int64], x: NDArray[np.int64], shape: tuple[int, int]) -> list[NDArray[np.int64]]:
    """Every (entry, kernel row, kernel column, output row, output column) that the cells at y, x feed."""
    entry, up, left = np.indices((len(y), REACH, REACH)).reshape(3, -1)
    row, column = y[entry] // STRIDE - up, x[entry] // STRIDE - left
    inside = (row >= 0) & (row < shape[0]) & (column >= 0) & (column < shape[1])
    parts = (entry, y[entry] - STRIDE * row, x[entry] - STRIDE * column, row, column)
    return [part[inside] for part in parts]


def flipped(image: Pixels, in_x: NDArray[np.bool_], in_y: NDArray[np.bool_]) -> tuple[Pixels, Tensor]:
    """Flip chosen states, and give their possession. In x, the attack then plays right to left."""
    state, kind, row, column = image.places.T
    flips = np.column_stack([in_x, in_y])[state]
    places = np.column_stack(
        [
            state,
            np.where(flips[:, 0] & (kind != BALL), 1 - kind, kind),
            np.where(flips[:, 1], ROWS - 1 - row, row),
            np.where(flips[:, 0], COLUMNS - 1 - column, column),
        ]
    )
    possession = torch.from_numpy(np.where(in_x, -1, 1).astype(np.float32)[:, None])
    return Pixels(places, np.where(flips, -image.velocities, image.velocities)), possession


class PaperTrainer:
    """Trains on any subset of one dataset's matches. `on_batch` is called once for each batch learned."""

    def __init__(
        self,
        data: Dataset,
        outcomes: Sequence[str],
        settings: PaperSettings,
        on_batch: Callable[[], None],
    ) -> None:
        data = data.thinned(STEP_S)
        self.data = data.take(np.flatnonzero(np.isfinite(data.labels_of(outcomes)).any(axis=1)))
        self.outcomes, self.settings, self.on_batch = outcomes, settings, on_batch
        self._discount = np.full(len(outcomes), settings.discount)
        self._curves: dict[frozenset[str], dict[str, list[float]]] = {}

    def fit(self, left_out: Sequence[str] = ()) -> tuple[PaperNetwork, int]:
        """A network trained without those matches, and the number of batches that it was given."""
        batches = self._best_batches(left_out) if self.settings.early_stopping else self.settings.batches
        return next(islice(self._learn(self.data.without(*left_out)), batches - 1, None)), batches

    def _best_batches(self, left_out: Sequence[str]) -> int:
        """The inner loop: leave out each training match in turn, and stop where their mean error is least."""
        matches = [match for match in self.data.matches if match not in left_out]
        if len(matches) < 2:
            raise PitchpulseError(
                "early stopping needs labels in two matches: add more play, or give --no-early-stopping"
            )
        errors = np.mean(
            [self._validation(frozenset([*left_out, match]))[match] for match in matches], axis=0
        )
        return min(CHECK_EVERY * (int(errors.argmin()) + 1), self.settings.batches)

    def _validation(self, left_out: frozenset[str]) -> dict[str, list[float]]:
        # Testing on A and validating on B needs the same network as the reverse, which halves an evaluation.
        if left_out not in self._curves:
            held = {match: self.data.only(match) for match in sorted(left_out)}
            curves: dict[str, list[float]] = {match: [] for match in held}
            learning = islice(self._learn(self.data.without(*held)), self.settings.batches)
            for batch, network in enumerate(learning, 1):
                if batch % CHECK_EVERY == 0 or batch == self.settings.batches:
                    for match, data in held.items():
                        curves[match].append(self._error(network, data))
            self._curves[left_out] = curves
        return self._curves[left_out]

    @torch.no_grad()
    def _error(self, network: PaperNetwork, data: Dataset) -> float:
        """Squared error against the discounted reward that really came, which no network can bend."""
        parts = [data.states[start : start + 128] for start in range(0, len(data), 128)]
        values = torch.cat([network.sparse(pixels(part), torch.ones(len(part), 1)) for part in parts]).numpy()
        returns = lambda_returns(values, data.labels_of(self.outcomes), data.step_s, self._discount, 1.0)
        return float(np.nanmean((values - returns) ** 2))

    def _learn(self, data: Dataset) -> Iterator[PaperNetwork]:
        """Yield the running mean of the weights after each batch, for ever."""
        settings, labels = self.settings, data.labels_of(self.outcomes)
        random = np.random.default_rng(settings.seed)
        torch.manual_seed(settings.seed)
        network = PaperNetwork(3 if settings.positions_only else 9, len(self.outcomes))
        optimiser = torch.optim.AdamW(
            network.parameters(), settings.learning_rate, weight_decay=settings.weight_decay, fused=True
        )
        average = copy.deepcopy(network).requires_grad_(False)
        episodes = np.split(np.arange(len(data)), data.starts[1:])
        for learned in count(1):
            batch = [
                episodes[index]
                for index in random.choice(
                    len(episodes), min(settings.episodes, len(episodes)), replace=False
                )
            ]
            rows = np.concatenate(batch)
            in_x, in_y = np.repeat(
                random.random((2, len(batch))) < 0.5, [len(part) for part in batch], axis=1
            )
            values = network.sparse(
                *flipped(pixels(shifted(data.states[rows], settings.blur_m, random)), in_x, in_y)
            )
            returns = lambda_returns(
                values.detach().numpy(), labels[rows], data.step_s[rows], self._discount, settings.trace
            )
            known = torch.from_numpy(np.isfinite(returns))
            optimiser.zero_grad()
            functional.mse_loss(values[known], torch.from_numpy(returns)[known]).backward()
            optimiser.step()
            for mean, weight in zip(average.parameters(), network.parameters(), strict=True):
                mean.lerp_(weight.detach(), 1 / min(1 + learned / 5, _AVERAGED_BATCHES))
            self.on_batch()
            yield average
