"""ONNX Runtime as every model here uses it."""

from collections.abc import Callable

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from ..errors import PitchpulseError


def open_session(content: bytes) -> onnxruntime.InferenceSession:
    """One thread, as these networks are too small to share out, and errors raised but not logged."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(content, options, providers=["CPUExecutionProvider"])


def check_batch_invariance(
    run: Callable[[slice], NDArray[np.float32]], count: int, within: float = 0
) -> bool:
    """Refuse a model unless `run(rows)`, over `count` inputs, gives the same in any batches, `within` this.

    Returns whether it gives the very same bits.
    """
    whole, furthest = run(slice(count)), 0.0
    for size in (1, 2, 3, 7, 16):
        parts = [run(slice(start, start + size)) for start in range(0, count, size)]
        furthest = np.maximum(furthest, np.abs(np.concatenate(parts) - whole).max())
    if not furthest <= within:
        raise PitchpulseError(
            "its values change with the size of the batch, so a replay would not repeat them"
        )
    return bool(furthest == 0)
