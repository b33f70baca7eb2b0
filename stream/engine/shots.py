"""The shots stage: the `shot` field while an attacker can strike the ball, and the xG of each real shot."""

from math import exp, hypot

import numpy as np
from numpy.typing import NDArray

from ...compiled import Record, inner, kernel
from ...encoders.goal_mouth import Floats, read_states
from ...models.shot import SHOOTING_RANGE_M, ShotModel
from ...schema.pitch import GOAL_LINE_X
from ...schema.play import CONTROLLED, FREE_KICK, PENALTY, SHOT
from ...schema.shot import Shot
from ...tracking.kernels.records import STRUCK
from ...tracking.memory import Memory, zeros
from ...tracking.states import DEFENCE, MAX_PLAYERS, NOBODY, States
from .results import Results
from .stage import Setup, Stage, TrackedBatch

REFRESH_US = 200_000
_STEADYING_US = 300_000
"""Time constant of the smoothing from one refresh to the next."""
_KEEPER_OUT_M = 2.0
_PLAN = np.dtype([("does", "i8"), ("slot", "i8"), ("kept", "f8"), ("header", "f8"), ("keeper_seen", "?")])
"""For each state. `kept` is the share of the last chances that stays in the new ones."""
_NOTHING, _SAME, _IN_FLIGHT, _NEW, _STRIKE = range(5)


class ShotsStage(Stage):
    """A match's note is the Shot that it shows."""

    name = "shots"

    def __init__(self, setup: Setup) -> None:
        self._model = ShotModel(setup.shot_cells)
        showing = [
            *(("has_shot", "?"), ("shot_us", "<i8"), ("in_flight", "?"), ("xg", "<f8")),
            *(("cells", "<i8"), ("chances", "<f4", (setup.shot_cells + 2,))),
        ]
        self.memory = Memory(np.dtype(showing, align=True), note=Shot)

    def run(self, tracked: TrackedBatch, out: Results) -> None:
        plan, records = zeros(len(tracked.states), _PLAN), self.memory.records
        if not _plan(tracked.steps, tracked.states, records, plan):
            return
        states, headers = _to_assess(tracked.steps, tracked.states, plan)
        look = (
            self._model.look(read_states(states), headers if headers.any() else 0.0) if len(states) else None
        )
        tracked.xg = _steady(plan, look.chances if look else np.empty((0, 0)), records)
        new, shown = iter(self._model.describe(look) if look else ()), self.memory.notes
        for index, does in enumerate(plan["does"].tolist()):
            if does == _STRIKE:
                shot = next(new)
                tracked.strikes[index] = shot.xg or 0.0, shot if plan[index]["keeper_seen"] else None
            elif does == _NEW:
                tracked.valuations[index].shot = shown[tracked.slots[index]] = next(new)
            elif does == _SAME:
                tracked.valuations[index].shot = shown.get(tracked.slots[index])


@inner
def _can_strike(step: Record, state: Record) -> bool:
    to_line_m = GOAL_LINE_X - state.ball.x
    if to_line_m <= 0 or hypot(to_line_m, state.ball.y) > SHOOTING_RANGE_M or state.keeper == NOBODY:
        return False
    if state.placed:
        return state.restart == PENALTY or state.restart == FREE_KICK
    return state.ball_state == CONTROLLED and step.flight_s == 0  # Not a ball that is on its way already.


@kernel()
def has_shot_on(steps: NDArray[np.void], states: States) -> bool:
    """For one frame."""
    return _can_strike(steps[0], states[0])


@kernel(nogil=True)
def _plan(steps: NDArray[np.void], states: States, records: NDArray[np.void], plan: NDArray[np.void]) -> int:
    """Say what each state needs, and count those that need anything."""
    count = 0
    for row in range(len(steps)):
        step: Record = steps[row]
        showing: Record = records[step.slot]
        if step.ended or step.happened & STRUCK:
            showing.in_flight = False
        if not step.valued:
            continue
        state: Record = states[step.state]
        out: Record = plan[step.state]
        age_us = step.time_us - showing.shot_us
        follows = showing.has_shot and not step.starts_phase and 0 <= age_us < 3 * REFRESH_US
        showing.has_shot, out.slot = _can_strike(step, state), step.slot
        if showing.has_shot and follows and age_us < REFRESH_US:
            out.does = _SAME
        elif showing.has_shot:
            out.does, out.kept = _NEW, exp(-age_us / _STEADYING_US) if follows else 0.0
            showing.shot_us = step.time_us
        elif state.ball_state == SHOT:
            out.does = _IN_FLIGHT if showing.in_flight else _STRIKE
            out.header, out.keeper_seen = step.header, state.keeper != NOBODY
        showing.in_flight = state.ball_state == SHOT
        count += out.does != _NOTHING
    return count


@kernel(nogil=True)
def _to_assess(steps: NDArray[np.void], states: States, plan: NDArray[np.void]) -> tuple[States, Floats]:
    """The states that need the model. A strike's has the ball where it was struck, and always a keeper."""
    chosen, headers, count = np.empty_like(states), np.zeros(len(states)), 0
    for row in range(len(steps)):
        step: Record = steps[row]
        wanted: Record = plan[step.state if step.valued else 0]
        if not step.valued or wanted.does < _NEW:
            continue
        chosen[count], headers[count] = states[step.state], wanted.header
        state: Record = chosen[count]
        count += 1
        if wanted.does == _STRIKE:
            ball = state.ball
            ball.x = step.direction * step.touch_x + GOAL_LINE_X - state.length_m / 2
            ball.y = step.direction * step.touch_y
            if state.keeper == NOBODY:
                state.keeper = min(state.counts[DEFENCE], MAX_PLAYERS - 1)
                keeper = state.players[DEFENCE, state.keeper]
                share = min(_KEEPER_OUT_M / (hypot(GOAL_LINE_X - ball.x, ball.y) + 1e-6), 0.5)
                keeper.x, keeper.y = GOAL_LINE_X + share * (ball.x - GOAL_LINE_X), share * ball.y
    return chosen[:count], headers[:count]


@kernel(nogil=True)
def _steady(plan: NDArray[np.void], chances: Floats, records: NDArray[np.void]) -> Floats:
    """Blend each new row of `chances`, whose last number is xG, with the one before.

    Returns each state's xG.
    """
    xg, row = np.zeros(len(plan)), 0
    for index in range(len(plan)):
        does = plan[index].does
        showing: Record = records[plan[index].slot]
        if does == _NEW:
            kept = plan[index].kept * (showing.cells == chances.shape[1])  # A snapshot may have had others.
            showing.cells = chances.shape[1]
            for cell in range(chances.shape[1]):
                showing.chances[cell] = chances[row, cell] + kept * (
                    showing.chances[cell] - chances[row, cell]
                )
                chances[row, cell] = showing.chances[cell]
        if does >= _NEW:
            showing.xg = chances[row, -1]
            row += 1
        if does != _NOTHING:
            xg[index] = showing.xg
    return xg
