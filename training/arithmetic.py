"""PyTorch, set so that a seed gives the same weights."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch


@contextmanager
def steady_arithmetic() -> Iterator[None]:
    """One thread, so that a seed gives the same weights, and no slow denormals in weights that decay away."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)
        torch.set_num_threads(threads)
