"""Dick and Brefeld's network, evaluated only where the pitch image is not empty.

An empty pitch gives each layer a uniform background, worked out once. The 23 occupied cells disturb an eighth
of the first layer, so each layer adds up just the differences from the background of the layer before.
"""

from collections.abc import Mapping

import numpy as np
from numba import njit
from numpy.typing import NDArray

from ..compiled import kernel
from ..encoders.pitch import pixels
from ..tracking.states import States

KERNELS, SIZE, STRIDE, HIDDEN = 32, 6, 2, 256
REACH = SIZE // STRIDE
"""A cell feeds this many rows and columns of the next layer."""
PADDING_X = 2
"""Of the first layer. Without it the strides would never reach the last five metres of the pitch."""
MAPS = ((32, 52), (14, 24), (5, 10))
"""Rows and columns after each convolution."""

Floats = NDArray[np.float32]
Changed = NDArray[np.uint8]
"""Scratch space for the numbers of a cell's kernels."""


def weight_shapes(channels: int, outcomes: int) -> dict[str, tuple[int, ...]]:
    """The weights that the ONNX graph lists as outputs after its values, in PyTorch's layout."""
    weights = {
        "conv1": (KERNELS, channels, SIZE, SIZE),
        "conv2": (KERNELS, KERNELS, SIZE, SIZE),
        "conv3": (KERNELS, KERNELS, SIZE, SIZE),
        "dense": (HIDDEN, KERNELS * MAPS[2][0] * MAPS[2][1] + 1),  # The last input is possession.
        "output": (outcomes, HIDDEN),
    }
    return {f"{layer}.weight": shape for layer, shape in weights.items()} | {
        f"{layer}.bias": shape[:1] for layer, shape in weights.items()
    }


class SparseNetwork:
    def __init__(self, weights: Mapping[str, Floats]) -> None:
        first = np.zeros((9, SIZE, SIZE, KERNELS), np.float32)
        first[: weights["conv1.weight"].shape[1]] = weights["conv1.weight"].transpose(1, 2, 3, 0)
        later = [weights["conv2.weight"], weights["conv3.weight"]]
        backgrounds = [weights["conv1.bias"]]
        for weight, bias in zip(later, (weights["conv2.bias"], weights["conv3.bias"]), strict=True):
            backgrounds.append(bias + weight.sum(axis=(2, 3)) @ np.maximum(backgrounds[-1], 0))
        dense = weights["dense.weight"][:, :-1].reshape(HIDDEN, KERNELS, *MAPS[2])
        # Every state is in the attacking frame, so possession is +1 and joins the bias.
        hidden = weights["dense.bias"] + weights["dense.weight"][:, -1]
        hidden = hidden + dense.sum(axis=(2, 3)) @ np.maximum(backgrounds[-1], 0)
        # (layer, row parity, column parity, input kernel, what it adds to the 3 x 3 cells that it feeds)
        by_parity = np.stack(later).reshape(2, KERNELS, KERNELS, REACH, STRIDE, REACH, STRIDE)
        by_parity = by_parity.transpose(0, 4, 6, 2, 3, 5, 1).reshape(2, STRIDE, STRIDE, KERNELS, -1)
        self._arrays = [
            _aligned(array)
            for array in (
                first,
                by_parity,
                np.stack(backgrounds),
                dense.transpose(2, 3, 1, 0),
                hidden,
                weights["output.weight"],
                weights["output.bias"],
            )
        ]

    def __call__(self, states: States) -> Floats:
        return _evaluate(len(states), *pixels(states), *self._arrays)


def _aligned(array: Floats) -> Floats:
    """A copy that starts on a cache line, so that no vector load straddles two."""
    room = np.empty(array.size + 16, np.float32)
    copy = room[-room.ctypes.data % 64 // 4 :][: array.size].reshape(array.shape)
    copy[...] = array
    return copy


@njit(fastmath={"contract"})
def _scatter(
    place: NDArray[np.int32], velocity: Floats, first: Floats, sums: Floats, touched: NDArray[np.bool_]
) -> None:
    """Add one player, or the ball, to the cells of the first layer that see it."""
    kind, y, x = place[1], place[2], place[3] + PADDING_X
    vx, vy = velocity[0], velocity[1]
    for row in range(max(y // STRIDE - REACH + 1, 0), min(y // STRIDE + 1, sums.shape[0])):
        for column in range(max(x // STRIDE - REACH + 1, 0), min(x // STRIDE + 1, sums.shape[1])):
            i, j = y - STRIDE * row, x - STRIDE * column
            touched[row, column] = True
            for k in range(KERNELS):
                sums[row, column, k] += (
                    first[kind, i, j, k]
                    + vx * first[3 + 2 * kind, i, j, k]
                    + vy * first[4 + 2 * kind, i, j, k]
                )


@njit(fastmath={"contract", "nnan", "nsz"})
def _drain(sums: Floats, background: Floats, weights: Floats, total: Floats, changed: Changed) -> None:
    """Add a cell's differences from the background, times their weights, to `total`, and clear the cell."""
    zero, count = np.float32(0), 0
    for k in range(KERNELS):
        sums[k] = max(background[k] + sums[k], zero) - max(background[k], zero)
    for k in range(KERNELS):
        changed[count] = k
        count += sums[k] != 0
    # Four kernels at a time, as reading and writing `total` costs more than the arithmetic does.
    for n in range(0, count, 4):
        last = count - 1
        i, j, k, m = (
            changed[n],
            changed[min(n + 1, last)],
            changed[min(n + 2, last)],
            changed[min(n + 3, last)],
        )
        a, b = sums[i], sums[j] if n + 1 < count else zero
        c, d = sums[k] if n + 2 < count else zero, sums[m] if n + 3 < count else zero
        for t in range(len(total)):
            total[t] += a * weights[i, t] + b * weights[j, t] + c * weights[k, t] + d * weights[m, t]
    for k in range(KERNELS):
        sums[k] = 0


@njit(error_model="numpy")
def _convolve(
    sums: Floats,
    touched: NDArray[np.bool_],
    background: Floats,
    by_parity: Floats,
    fed: Floats,
    fed_touched: NDArray[np.bool_],
) -> None:
    added, changed = np.empty((REACH, REACH, KERNELS), np.float32), np.empty(KERNELS, np.uint8)
    total = added.reshape(-1)
    for y in range(sums.shape[0]):
        for x in range(sums.shape[1]):
            if touched[y, x]:
                touched[y, x] = False
                for index in range(len(total)):
                    total[index] = 0
                _drain(sums[y, x], background, by_parity[y % STRIDE, x % STRIDE], total, changed)
                for row in range(max(y // STRIDE - REACH + 1, 0), min(y // STRIDE + 1, fed.shape[0])):
                    for column in range(max(x // STRIDE - REACH + 1, 0), min(x // STRIDE + 1, fed.shape[1])):
                        fed_touched[row, column] = True
                        for k in range(KERNELS):
                            fed[row, column, k] += added[y // STRIDE - row, x // STRIDE - column, k]


@kernel()
def _evaluate(
    count: int,
    places: NDArray[np.int32],
    velocities: Floats,
    first: Floats,
    by_parity: Floats,
    backgrounds: Floats,
    dense: Floats,
    hidden_background: Floats,
    output: Floats,
    output_bias: Floats,
) -> Floats:
    values = np.empty((count, len(output)), np.float32)
    sums = [np.zeros((rows, columns, KERNELS), np.float32) for rows, columns in MAPS]
    touched = [np.zeros(shape, np.bool_) for shape in MAPS]
    entry, changed = 0, np.empty(KERNELS, np.uint8)
    for state in range(count):
        while entry < len(places) and places[entry, 0] == state:
            _scatter(places[entry], velocities[entry], first, sums[0], touched[0])
            entry += 1
        for layer in range(2):
            _convolve(
                sums[layer],
                touched[layer],
                backgrounds[layer],
                by_parity[layer],
                sums[layer + 1],
                touched[layer + 1],
            )
        hidden = hidden_background.copy()
        for row in range(dense.shape[0]):
            for column in range(dense.shape[1]):
                _drain(sums[2][row, column], backgrounds[2], dense[row, column], hidden, changed)
        for outcome in range(len(output)):
            value = np.float64(output_bias[outcome])
            for unit in range(HIDDEN):
                value += max(hidden[unit], 0.0) * output[outcome, unit]
            values[state, outcome] = min(max(value, 0.0), 1.0)
    return values
