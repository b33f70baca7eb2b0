"""Passes, with the players as they stood before each."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...schema.play import PASS
from ...tracking.states import ATTACK, NOBODY, States, in_view
from .dataset import KEPT, UNKNOWN, Dataset


class Passes(NamedTuple):
    states: States
    match: NDArray[np.str_]
    target: NDArray[np.intp]
    """The row of the attacker that it was meant for, or NOBODY if that is not known."""
    complete: NDArray[np.bool_]

    def take(self, rows: NDArray[np.bool_] | NDArray[np.intp]) -> Passes:
        return Passes._make(column[rows] for column in self)


def join_passes(parts: Sequence[Passes]) -> Passes:
    return Passes._make(map(np.concatenate, zip(*parts, strict=True)))


def rows_of(states: States, identities: NDArray) -> NDArray[np.intp]:
    """The row of each state's attacker with that identity, or NOBODY."""
    found = (states["players"]["identity"][:, ATTACK] == identities[:, None]) & in_view(states)[:, ATTACK]
    return np.where(found.any(axis=1), found.argmax(axis=1), NOBODY)


def carriers(states: States) -> NDArray[np.int32]:
    """The identity of each state's carrier."""
    return states["players"]["identity"][np.arange(len(states)), ATTACK, states["carrier"]]


def passes_in(data: Dataset) -> Passes:
    """Those that the tracker saw in match files, unless the receiver was out of view when one was struck."""
    flying = np.roll((data.states["ball_state"] == PASS) & (data.fate != UNKNOWN), -1)
    rows = np.flatnonzero(data.unbroken & ~data.in_flight & flying)
    states, complete = data.states[rows], data.fate[rows + 1] == KEPT
    target = np.where(complete, rows_of(states, carriers(data.next_touch[rows + 1])), NOBODY)
    usable = (target != states["carrier"]) & ~(complete & (target == NOBODY))
    return Passes(states, data.match[rows], target, complete).take(usable)
