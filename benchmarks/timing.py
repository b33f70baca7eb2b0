"""The time and memory of commands that run to their end."""

import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import psutil

from ..errors import PitchpulseError
from .harness import PITCHPULSE, Bench, memory_mb

SAMPLE_EVERY_S, FAMILY_EVERY_S = 0.005, 0.25


class Timing(NamedTuple):
    seconds: float
    """From launch to exit."""
    peak_mb: float
    output: str


def time_process(bench: Bench, argv: Sequence[Any], runs: int = 1, family: bool = False) -> Timing:
    """The median of `runs` by time. With `family`, the memory is that of its children too."""
    return sorted(_once(bench, argv, family) for _ in range(runs))[runs // 2]


def time_command(bench: Bench, *arguments: Any, runs: int = 1, family: bool = False) -> Timing:
    return time_process(bench, [*PITCHPULSE, *arguments], runs, family)


def _once(bench: Bench, argv: Sequence[Any], family: bool) -> Timing:
    began_s = time.perf_counter()
    child, peak_mb = bench.start(argv), 0.0
    # Sampled, because on Linux a child's own high-water mark starts from its parent's.
    while (status := child.poll()) is None:
        time.sleep(FAMILY_EVERY_S if family else SAMPLE_EVERY_S)
        with suppress(psutil.Error):
            peak_mb = max(peak_mb, _family_mb(child.pid) if family else memory_mb(child))
    seconds = time.perf_counter() - began_s
    if status:
        raise PitchpulseError(f"a process ended with status {status}:\n{child.output()[-2000:]}")
    return Timing(seconds, peak_mb, child.output())


def _family_mb(pid: int) -> float:
    """What a forked process shares with its parent counts once."""
    parent = psutil.Process(pid)
    return (parent.memory_info().rss + sum(one.memory_full_info().uss for one in parent.children())) / 1e6
