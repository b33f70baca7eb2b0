"""What a stage is, and what the core gives it."""

from abc import ABC, abstractmethod
from typing import ClassVar, NamedTuple

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from ...models.passes import PassModel
from ...models.value import ValueModel
from ...schema.outputs import Valuation
from ...schema.shot import Shot
from ...tracking.memory import Memory
from ...tracking.open_matches import Batch
from ...tracking.states import States
from .results import Results


class Setup(NamedTuple):
    """What an engine was made with."""

    model: ValueModel
    shot_cells: int
    pass_model: PassModel
    players_hz: float


class TrackedBatch(Struct):
    """Frames and markers of any number of matches, in order."""

    batch: Batch
    steps: NDArray[np.void]
    """A STEP of tracking/kernels/records.py for each row of `batch`."""
    states: States
    """One for each frame that is to be valued. The three lists below go with it, row for row."""
    valuations: list[Valuation]
    """As far as the core and the earlier stages have filled them in."""
    slots: list[int]
    positions: list[int]
    by_row: list[Valuation | None]
    """For each row of `batch`: its valuation, if it has one."""

    # What stages leave for later ones. These too go with `states`.
    xg: NDArray[np.float64] | None = None
    """Of the shot that is in flight or on offer, or 0."""
    strikes: dict[int, tuple[float, Shot | None]] = {}
    """At a shot's first state: its xG, and the goal mouth as it was struck if the keeper was in view."""
    kept: NDArray[np.float64] | None = None
    """The chance that the team in possession has the next touch."""


class Stage(ABC):
    """Fills in fields of the valuations, or adds messages to a topic of its own, or both.

    All that it remembers of a match belongs in `memory`, which the core opens, closes and snapshots. It may
    use only the past and only event time, so that its output is the same however frames are batched.
    """

    name: ClassVar[str]
    """Snapshots and metrics know it by this."""
    can_wait: ClassVar[bool] = False
    """Whether a worker may send the other outputs first. Such stages come last, and change no valuation."""
    memory: Memory

    @abstractmethod
    def __init__(self, setup: Setup) -> None: ...

    @abstractmethod
    def run(self, tracked: TrackedBatch, out: Results) -> None: ...

    def is_sound(self, tracking: NDArray[np.void]) -> bool:
        """Whether the memory that has just been restored is safe to run on, beside the tracker's records."""
        return True
