"""Labelled game states, and the episodes that they form."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ...schema.outcomes import OUTCOME_NAMES
from ...schema.play import CONTROLLED
from ...tracking.states import States

Rows = NDArray[np.intp] | NDArray[np.bool_]
UNKNOWN, KEPT, LOST = range(3)
SAMPLE_STEP_S = 0.2
"""Between the states kept from a match file. Closer ones teach nothing new, and cost memory."""
TOUCH_S = 3.0
"""Continuous play tells about as much in this time as one state of a table does."""


@dataclass(frozen=True)
class Dataset:
    """n states, each possession's rows together and in order of time. Label columns follow OUTCOMES."""

    states: States
    match: NDArray[np.str_]
    possession: NDArray[np.int64]
    """Rises along the rows, and is never shared between matches."""
    seconds: NDArray[np.float64]
    labels: NDArray[np.float32]
    """(n, outcomes): 1, 0, or NaN where the outcome is unknown or the zone has been reached already."""
    seconds_left: NDArray[np.float32]
    """(n, outcomes): until the zone is reached or the possession ends. NaN where unknown."""
    continuous: NDArray[np.bool_]
    """Sampled steadily from a match file, passes in flight included, where a table has chosen moments."""
    fate: NDArray[np.int8]
    """What became of a travelling ball."""
    next_touch: States
    """For one that was KEPT, the state at which it was."""

    def __len__(self) -> int:
        return len(self.seconds)

    @cached_property
    def in_flight(self) -> NDArray[np.bool_]:
        return self.states["ball_state"] != CONTROLLED

    @cached_property
    def matches(self) -> list[str]:
        return list(dict.fromkeys(self.match.tolist()))

    @cached_property
    def starts(self) -> NDArray[np.intp]:
        """The first row of each possession."""
        return np.flatnonzero(np.diff(self.possession, prepend=-1))

    @cached_property
    def step_s(self) -> NDArray[np.float32]:
        """Seconds to the possession's next state: infinite at its last."""
        step_s = np.diff(self.seconds, append=np.inf).astype(np.float32)
        step_s[self.starts[1:] - 1] = np.inf
        return step_s

    @cached_property
    def unbroken(self) -> NDArray[np.bool_]:
        """Whether the next state is the next sample of continuous play, with no gap before it."""
        return self.continuous & (self.step_s < 1.5 * SAMPLE_STEP_S)

    @cached_property
    def weights(self) -> NDArray[np.float64]:
        """What each state counts for, so that a match weighs about the same in a table as in a match file."""
        return np.where(self.continuous, SAMPLE_STEP_S / TOUCH_S, 1.0)

    def labels_of(self, outcomes: Sequence[str]) -> NDArray[np.float32]:
        return np.ascontiguousarray(self.labels[:, [OUTCOME_NAMES.index(outcome) for outcome in outcomes]])

    def take(self, rows: Rows) -> Dataset:
        """The chosen rows, which must keep their order."""
        return Dataset(self.states[rows], *(column[rows] for column in self._columns()))

    def without(self, *matches: str) -> Dataset:
        return self.take(~np.isin(self.match, matches))

    def only(self, match: str) -> Dataset:
        return self.take(self.match == match)

    def in_parts(self, at_least: int) -> Dataset:
        """With too few matches to leave one out, cut each into three parts that stand for matches.

        Only match files have travelling balls, so those are cut if there are too few of them.
        """
        cut = (
            self.matches if len(self.matches) < at_least else np.unique(self.match[self.continuous]).tolist()
        )
        if not 0 < len(cut) < at_least:
            return self
        part = np.full(len(self), "", "<U7")
        for match in cut:
            rows = self.match == match
            rank = np.unique(self.possession[rows], return_inverse=True)[1]
            part[rows] = np.char.add(" part ", (1 + rank * 3 // (rank[-1] + 1)).astype(str))
        return replace(self, match=np.char.add(self.match, part))

    def thinned(self, step_s: float) -> Dataset:
        """Continuous play cut to one state in each `step_s`. A table's states all stay."""
        return self.take(~self.continuous | first_of_each_step(self.possession, self.seconds, step_s))

    def _columns(self) -> list[NDArray]:
        return [
            self.match,
            self.possession,
            self.seconds,
            self.labels,
            self.seconds_left,
            self.continuous,
            self.fate,
            self.next_touch,
        ]


def join(parts: Sequence[Dataset]) -> Dataset:
    states = np.concatenate([part.states for part in parts])
    match, _, *rest = map(np.concatenate, zip(*(part._columns() for part in parts), strict=True))
    begins = np.concatenate([np.diff(part.possession, prepend=-1) != 0 for part in parts])
    return Dataset(states, match, np.cumsum(begins) - 1, *rest)


def step_number(seconds: NDArray[np.float64], step_s: float) -> NDArray[np.int64]:
    # The millisecond keeps a time that is a whole number of steps from rounding into the step before.
    return np.floor((seconds + 1e-3) / step_s).astype(np.int64)


def first_of_each_step(
    possession: NDArray[np.int64], seconds: NDArray[np.float64], step_s: float
) -> NDArray[np.bool_]:
    return (np.diff(possession, prepend=-1) != 0) | (np.diff(step_number(seconds, step_s), prepend=0) != 0)


def zone_labels(
    possession: NDArray[np.int64], seconds: NDArray[np.float64], inside: NDArray[np.bool_]
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Labels and seconds left for one zone, from the states at which the ball is controlled inside it.

    An episode is a possession up to, and without, the first such state.
    """
    begins = np.diff(possession, prepend=-1) != 0
    starts, index = np.flatnonzero(begins), np.cumsum(begins) - 1
    reached_s = np.minimum.reduceat(np.where(inside, seconds, np.inf), starts)[index]
    end_s = np.minimum(reached_s, np.maximum.reduceat(seconds, starts)[index])
    in_episode = seconds < reached_s
    return (
        np.where(in_episode, np.isfinite(reached_s), np.nan).astype(np.float32),
        np.where(in_episode, end_s - seconds, np.nan).astype(np.float32),
    )
