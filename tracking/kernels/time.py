"""The timeline, compiled, and what a break in it does to a match."""

import inspect
from math import inf, isnan

from numba.extending import register_jitable

from ...compiled import Record, inner
from ...schema.play import AFTER_GAP
from .. import timeline
from ..states import NOBODY
from ..timeline import LATE, RESUMED, UNCONFIRMED, period_us
from . import records as R
from .phases import close_phase
from .restarts import forget_restart
from .touches import forget_touches

for _, _function in inspect.getmembers(timeline, inspect.isfunction):  # They call one another.
    register_jitable(_function)
_place, _has_impossible_rate = inner(timeline.place), inner(timeline.has_impossible_rate)
_CHANGE_OF_ENDS_US = 300_000_000
_LONGEST_MATCH_US = 4 * 3600 * 1_000_000
_SEQ_MARGIN = 1000
"""An event's `seq` can be a few above its valuation's."""


@inner
def carry_over(ended: Record, memory: Record) -> None:
    """What a match takes from an earlier one of its id and run: a rising `seq`, and the kick-off."""
    memory.seq = ended.seq + _SEQ_MARGIN
    memory.time_us, memory.period = ended.time_us, ended.period
    memory.anchored, memory.origin_us = ended.anchored, ended.origin_us


@inner
def keep_time(memory: Record, seen: Record, step: Record) -> float:
    """Seconds since the last frame, 0 when play starts afresh, or -1 (status set) if it goes nowhere."""
    last_us, last_period, in_break = memory.time_us, memory.period, memory.in_break
    time_us, period = round(seen.time_s * 1e6), int(seen.period)
    verdict = _place(memory, time_us, period, seen.frame_id, seen.clock_s, seen.ball_x)
    if verdict == LATE:
        step.status = R.DROPPED
        return -1.0
    # Following event time keeps seq rising even if the match is forgotten, and the same in every group.
    memory.seq = step.seq = max(memory.seq + 1, 0 if verdict == UNCONFIRMED else time_us // 1000)
    step.time_us = time_us
    if _has_impossible_rate(memory):
        step.status = R.BAD_FRAME_RATE
        close_phase(memory, step, R.BY_GAP)
        return -1.0
    if verdict == UNCONFIRMED:
        step.status = R.GAP
        return -1.0
    step.period_s = round(period_us(memory) / 1000) / 1000
    turn = -1 if seen.ends_swapped else 1
    turned_round, memory.turn = memory.turn == -turn, turn
    if verdict != RESUMED and not turned_round:
        return (time_us - last_us) / 1e6
    if turned_round:
        memory.belief, memory.belief_across = -memory.belief, -memory.belief_across
    close_phase(memory, step, R.BY_GAP if period == last_period else R.BY_PERIOD_END)
    if in_break or period != last_period or abs(time_us - last_us) > _CHANGE_OF_ENDS_US:
        memory.belief, memory.belief_across, memory.direction_known = 0.0, 0.0, False
    memory.counts[0] = memory.counts[1] = 0
    memory.ball_known = memory.dead = False
    memory.holder, memory.challenge_s, memory.still_s, memory.contradicted_s = NOBODY, 0.0, 0.0, 0.0
    memory.net, memory.next_started_by = 0, AFTER_GAP
    forget_touches(memory)
    forget_restart(memory)
    return 0.0


@inner
def time_official(memory: Record, seen: Record, step: Record) -> None:
    """Place an official event in the match's time, by its timestamp, frame id or clock."""
    us_per_id = memory.counted_us / memory.counted_ids if memory.counted_ids else inf
    ahead_us = 0.0
    if not isnan(seen.time_s):
        ahead_us = seen.time_s * 1e6 - memory.time_us
    elif memory.counted_ids and not isnan(seen.frame_id):
        ahead_us = (seen.frame_id - memory.frame_id) * us_per_id
    elif memory.has_clock and not isnan(seen.clock_s):
        ahead_us = (seen.clock_s - memory.clock_s) * 1e6
    if not abs(ahead_us) < _LONGEST_MATCH_US:  # It is not on the frames' clock.
        ahead_us = 0.0
    step.time_us = memory.time_us + round(ahead_us)
    step.frames_ahead = round(ahead_us / us_per_id)
