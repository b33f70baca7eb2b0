"""The shots stage: the `shot` field, in shooting range, worked out five times a second."""

import numpy as np
from numpy.typing import NDArray

from ...compiled import Record, kernel
from ...models.shot import SHOOTING_RANGE_M, ShotModel
from ...schema.pitch import GOAL_LINE_X
from ...schema.shot import Shot
from ...tracking.kernels.records import LIVE
from ...tracking.memory import Memory
from ...tracking.states import NOBODY, States
from .results import Results
from .stage import Setup, Stage, TrackedBatch

REFRESH_US = 200_000
_SHOWING = np.dtype([("has_shot", "?"), ("shot_us", "<i8")], align=True)
_NONE, _SAME, _NEW = range(3)


class ShotsStage(Stage):
    name = "shots"

    def __init__(self, setup: Setup) -> None:
        self.memory = Memory(_SHOWING, note=Shot)
        self._model = ShotModel(setup.shot_cells)

    def run(self, tracked: TrackedBatch, out: Results) -> None:
        plan = np.zeros(len(tracked.states), np.int8)
        if not _plan(tracked.steps, tracked.states, self.memory.records, plan):
            return
        wanted, shown = plan.tolist(), self.memory.notes
        new = iter(self._model.assess(tracked.states.compress(plan == _NEW)) if _NEW in wanted else ())
        for valuation, slot, want in zip(tracked.valuations, tracked.slots, wanted):
            if want == _NEW:
                shown[slot] = next(new)
            if want != _NONE:
                valuation.shot = shown.get(slot)


@kernel(nogil=True)
def _plan(steps: NDArray[np.void], states: States, records: NDArray[np.void], plan: NDArray[np.int8]) -> int:
    """Mark each state that shows a new shot or the same one again, and count them."""
    count = 0
    for row in range(len(steps)):
        step: Record = steps[row]
        if step.status != LIVE:
            continue
        state: Record = states[step.state]
        showing: Record = records[step.slot]
        to_line_m = GOAL_LINE_X - state.ball.x
        in_range = to_line_m > 0 and to_line_m**2 + state.ball.y**2 <= SHOOTING_RANGE_M**2
        fresh = showing.has_shot and not step.starts_phase and step.time_us - showing.shot_us < REFRESH_US
        showing.has_shot = in_range and state.keeper != NOBODY
        if showing.has_shot:
            plan[step.state] = _SAME if fresh else _NEW
            if not fresh:
                showing.shot_us = step.time_us
            count += 1
    return count
