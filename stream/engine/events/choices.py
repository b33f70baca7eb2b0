"""The options that a player had when the ball left them, and which of them the pass was for."""

from math import atan2, cos, exp

import numpy as np
from numpy.typing import NDArray

from ....compiled import Record, kernel
from ....schema.events import Pass
from ....schema.pitch import GOAL_LINE_X
from ....tracking.kernels.records import RELEASED
from ....tracking.states import ATTACK, NOBODY, States
from ..stage import Setup, TrackedBatch
from .book import Option

_AIM_RAD, _LEAD_S, _NEAR_ENOUGH_RAD = 0.25, 0.8, 0.8


def options_by_state(tracked: TrackedBatch, setup: Setup) -> dict[int, list[Option]]:
    """For each state of the batch at which the ball has just left an attacker."""
    states, origins = _as_struck(tracked.steps, tracked.states)
    if not len(states):
        return {}
    rated = setup.pass_model.rate(states, setup.model).tolist()
    players = states["players"][:, ATTACK][["identity", "id_at", "id_end", "x", "y", "vx", "vy"]].tolist()
    balls, found = states["ball"][["x", "y"]].tolist(), {}
    for (index, turn), mates, ratings, (ball_x, ball_y) in zip(origins.tolist(), players, rated, balls):
        found[index] = [
            Option(
                identity,
                tracked.batch.player_id(id_at, id_end),
                atan2(turn * (y + _LEAD_S * vy - ball_y), turn * (x + _LEAD_S * vx - ball_x)),
                likely,
                chance,
                value,
            )
            for (identity, id_at, id_end, x, y, vx, vy), (likely, chance, value, _) in zip(mates, ratings)
            if likely == likely
        ]
    return found


@kernel(nogil=True)
def _as_struck(steps: NDArray[np.void], states: States) -> tuple[States, NDArray[np.int64]]:
    """Those states with the ball back at the player's foot, and the row and direction of each."""
    count = 0
    for row in range(len(steps)):
        count += steps[row].valued and steps[row].happened & RELEASED > 0
    struck, origins, count = np.empty(count, states.dtype), np.empty((count, 2), np.int64), 0
    for row in range(len(steps)):
        step: Record = steps[row]
        if not (step.valued and step.happened & RELEASED and step.toucher_side == step.team):
            continue
        struck[count] = states[step.state]
        state: Record = struck[count]
        state.ball.x = step.direction * step.touch_x + GOAL_LINE_X - state.length_m / 2
        state.ball.y = step.direction * step.touch_y
        for player in range(state.counts[ATTACK]):
            if state.players[ATTACK, player].identity == step.toucher:
                state.carrier = player
        origins[count, 0], origins[count, 1] = step.state, step.direction
        count += state.carrier != NOBODY
    return struck[:count], origins[:count]


def judge(sent: Pass, options: list[Option], receiver: int | None) -> None:
    """Fill in the target and how it compares. A failed pass was for the likeliest player in its line."""
    if sent.complete:
        chosen = next((one for one in options if one.identity == receiver), None)
    elif sent.start and sent.end:
        heading = atan2(sent.end[1] - sent.start[1], sent.end[0] - sent.start[0])
        in_line = [one for one in options if cos(one.heading - heading) > cos(_NEAR_ENOUGH_RAD)]
        chosen = max(
            in_line, key=lambda one: one.likely * exp(cos(one.heading - heading) / _AIM_RAD**2), default=None
        )
    else:
        return
    if chosen:
        best = max(options, key=lambda one: one.chance * one.value)
        sent.target, sent.chance, sent.value = chosen.player, round(chosen.chance, 4), round(chosen.value, 4)
        sent.best_target, sent.best_chance, sent.best_value = (
            best.player,
            round(best.chance, 4),
            round(best.value, 4),
        )
        sent.choice = (
            round(chosen.chance * chosen.value / (best.chance * best.value), 3)
            if best.chance * best.value
            else 1.0
        )
