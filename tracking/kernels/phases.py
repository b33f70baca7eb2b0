"""Phases: one team's unbroken possession, and the zones that it reaches."""

import numpy as np
from numpy.typing import NDArray

from ...compiled import Record, inner
from ...schema.outcomes import is_within
from ...schema.play import AFTER_GAP, AFTER_TURNOVER
from ..states import NOBODY
from ..timeline import GAP_US
from .records import BY_DEAD_BALL, BY_GAP, BY_MODEL_CHANGE, BY_TURNOVER

_is_within = inner(is_within)


@inner
def close_phase(memory: Record, step: Record, reason: int) -> None:
    if memory.open:
        memory.open, step.ended = False, reason
        memory.next_started_by = AFTER_TURNOVER if reason == BY_TURNOVER else AFTER_GAP


@inner
def close_if_over(memory: Record, step: Record, home_direction: int) -> None:
    """A frame or two without a value leaves a phase open. One that cannot be followed for longer ends."""
    direction = home_direction if memory.team == 0 else -home_direction
    if memory.model_changed:
        close_phase(memory, step, BY_MODEL_CHANGE)
    elif memory.dead:
        close_phase(memory, step, BY_DEAD_BALL)
    elif memory.holder != memory.team and memory.holder != NOBODY:
        close_phase(memory, step, BY_TURNOVER)
    elif memory.time_us - memory.live_us > GAP_US or direction != memory.direction:
        close_phase(memory, step, BY_GAP)


@inner
def extend_phase(
    memory: Record, step: Record, home_direction: int, controlled: bool, zones: NDArray[np.void]
) -> None:
    """Add a live frame to the open phase, or start one with it."""
    if not memory.open:
        step.starts_phase = True
        memory.open, memory.model_changed = True, False
        memory.phase, memory.team, memory.reached = memory.seq, memory.holder, 0
        memory.direction = home_direction if memory.holder == 0 else -home_direction
        step.started_by, memory.next_started_by = memory.next_started_by, AFTER_GAP
    memory.live_us = memory.time_us
    to_line_m = memory.length_m / 2 - memory.direction * memory.ball.x
    # While the opponents are winning the ball, or it is going out, nothing is reached.
    if controlled and memory.challenge_s == 0 and memory.contrary_s == 0:
        for bit in range(len(zones)):
            if _is_within(to_line_m, memory.ball.y, zones[bit].depth_m, zones[bit].radius_m):
                memory.reached |= 1 << bit
    step.phase, step.team, step.direction = memory.phase, memory.team, memory.direction
    step.reached = memory.reached
