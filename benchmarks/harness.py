"""What every section of the benchmark is given, and what it gives back."""

import os
import sys
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from ..children import Child
from ..errors import PitchpulseError
from ..stream.broker.local import LocalBroker
from ..stream.kafka.settings import KafkaSettings
from ..stream.kafka.topics import ensure_topics

PITCHPULSE = (sys.executable, "-P", "-m", "pitchpulse")


class Figure(NamedTuple):
    name: str
    value: float
    unit: str
    at_least: float | None = None
    at_most: float | None = None
    """The target, if there is one."""

    @property
    def met(self) -> bool | None:
        if self.at_least is not None:
            return self.value >= self.at_least
        return None if self.at_most is None else self.value <= self.at_most


class Bench:
    """One section's surroundings. Its broker, processes and scratch files go when the section ends."""

    def __init__(self, quick: bool, scratch: Path, results: Path, cleanup: ExitStack) -> None:
        self.quick = quick
        self.scratch = scratch
        self.results = results
        """The folder for what is kept, such as a plot."""
        self.cleanup = cleanup
        self.broker: LocalBroker | None = None

    def size[T](self, full: T, quick: T) -> T:
        return quick if self.quick else full

    def topics(self) -> KafkaSettings:
        """Fresh topics, with default settings, on a real broker that starts at the first call."""
        if self.broker is None:
            self.broker = LocalBroker(self.scratch / "broker")
            self.broker.start()
            self.cleanup.callback(self.broker.kill)
        settings = KafkaSettings(broker=self.broker.address, prefix=f"bench-{uuid.uuid4().hex[:8]}")
        ensure_topics(settings, timeout_s=60)
        return settings

    def environment(self, settings: KafkaSettings | None) -> dict[str, str]:
        """The user's own PITCHPULSE_* variables are left out: they may point at a cluster that is on air."""
        env = {name: value for name, value in os.environ.items() if not name.startswith("PITCHPULSE_")}
        return env | (settings.environment() if settings else {})

    def start(self, argv: Sequence[Any], settings: KafkaSettings | None = None) -> Child:
        log = self.scratch / f"{uuid.uuid4().hex[:8]}.log"
        child = Child([str(arg) for arg in argv], log, self.environment(settings))
        self.cleanup.callback(child.kill)
        return child

    def worker(self, settings: KafkaSettings, *options: Any) -> Child:
        """A worker that is ready."""
        child = self.start([*PITCHPULSE, "worker", "--metrics-port", 0, *options], settings)
        wait_for(lambda: "ready: " in child.output(), child)
        return child


Section = Callable[[Bench], Iterator[Figure]]
"""A module of sections names them in `SECTIONS`. The first line of each one's docstring describes it."""


def wait_for[T](condition: Callable[[], T], *children: Child, timeout_s: float = 300) -> T:
    """The first true result of `condition`. Raises if one of `children` ends first."""
    deadline = time.monotonic() + timeout_s
    while not (result := condition()):
        for child in children:
            if (status := child.poll()) is not None:
                raise PitchpulseError(f"a process ended with status {status}:\n{child.output()[-2000:]}")
        if time.monotonic() > deadline:
            raise PitchpulseError(f"the benchmark waited {timeout_s:g} s for a process")
        time.sleep(0.02)
    return result


def cpu_s(child: Child) -> float:
    times = psutil.Process(child.pid).cpu_times()
    return times.user + times.system


def memory_mb(child: Child) -> float:
    """Resident, in millions of bytes."""
    return psutil.Process(child.pid).memory_info().rss / 1e6
