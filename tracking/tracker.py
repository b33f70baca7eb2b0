"""Batches in; statuses, phases and game states out. Serving and training both come through here."""

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from ..schema.frames import PERIODS
from ..schema.outcomes import ZONES, Zones
from ..schema.pitch import STANDARD_PITCH_M
from ..schema.play import BALL_STATES, PHASE_STARTS, RESTARTS
from .kernels import records as R
from .kernels.advance import advance
from .memory import Memory, zeros
from .open_matches import Batch
from .states import MAX_PLAYERS, NOBODY, STATE, States

WRONG_UNITS = {
    R.CENTIMETRES: "the players are far off the pitch: are the coordinates in centimetres?",
    R.UNIT_SQUARE: "the players are within a metre or so of the centre: do coordinates run from 0 to 1?",
    R.CORNER_ORIGIN: "the players are all to one side, and off the pitch: is the origin at a corner?",
    R.AXES_SWAPPED: "the players are spread along y, not x: are length and width swapped?",
}


class Tracked(Struct):
    steps: NDArray[np.void]
    """A STEP for each row."""
    states: States
    """One for each row that is valued."""


class Tracker:
    """Give it every batch of one `OpenMatches`, in order."""

    def __init__(self, zones: Zones) -> None:
        length_m, width_m = STANDARD_PITCH_M
        self.memory = Memory(R.MEMORY, length_m=length_m, width_m=width_m)
        self._zones = np.array([zone.bounds_m(zones) for zone in ZONES.values()], R.ZONE)

    def advance(self, batch: Batch) -> Tracked:
        if batch.opened:
            self.memory.open(batch.opened)
        rows = len(batch.rows)
        steps, states = zeros(rows, R.STEP), zeros(rows, STATE)
        valued = advance(
            np.frombuffer(batch.packed, np.uint8), self.memory.records, self._zones, steps, states
        )
        return Tracked(steps, states if valued == rows else states[:valued])


def is_sound(memory: NDArray[np.void]) -> bool:
    """Whether records from a snapshot would keep the kernels within their arrays."""
    return bool(
        np.all((memory["counts"] >= 0) & (memory["counts"] <= MAX_PLAYERS))
        and np.isin(memory["holder"], (NOBODY, 0, 1)).all()
        and np.isin(memory["team"], (0, 1)).all()
        and np.isin((memory["touch"]["side"], memory["nearest"]["side"]), (0, 1)).all()
        and np.isin(memory["flight"], range(len(BALL_STATES))).all()
        and np.isin((memory["restart"], memory["taken"]), range(len(RESTARTS))).all()
        and np.isin(memory["next_started_by"], range(len(PHASE_STARTS))).all()
        and np.all(memory["unproven"] >= 0)
        and np.all((memory["period"] >= 0) & (memory["period"] < len(PERIODS)))
        and np.isin(memory["direction"], (-1, 0, 1)).all()
        and np.all(memory["phase"][memory["open"]] <= memory["seq"][memory["open"]])
    )
