"""Where a frame falls in its match's time, whatever the feed's timestamps do.

This is plain Python on any object with the fields of `TIMELINE`. The engine compiles it and `replay` runs it
as it is, so the two always agree. Everything downstream reads the result from a valuation's `period_s`.

A timestamp may jump because play went unseen, or because the feed's clock is at fault. Frame ids or the match
clock usually tell which, as they jump too in the first case. A fault moves the period's `origin_us`, so that
the time since the kick-off goes on smoothly.
"""

from math import inf, isnan
from typing import Any

from ..schema.frames import KICK_OFF_CLOCK_S, PERIODS

GAP_US = 2_000_000
"""A frame that is further than this from the last does not follow on from it."""
_SECOND_US = 1_000_000
_GO_BACK_US = 1_200_000
"""How long frames must go on in the past for the match to follow. It spans two fingerprints."""
_FINGERPRINTS, _UNPROVEN = 256, 4
_CUTAWAY_US = 60 * _SECOND_US
"""A jump this short is believed without evidence."""
_LONGEST_HOLE_US = 45 * 60 * _SECOND_US
_RESENT_US = _FINGERPRINTS * _SECOND_US
"""A source that restarts may go back this far, to send again what may have been lost."""
_LASTING_US, _FIRST_FRAMES = 30 * _SECOND_US, 50
_MAX_ID_STEP = 2000
_KICK_OFFS_S = tuple(float(KICK_OFF_CLOCK_S[period]) for period in PERIODS)
_BEFORE_KICK_OFF_S, _LONGEST_PERIOD_S = 20 * 60, 200 * 60
_SHORTEST_STEP_US = 4900
"""Over 200 frames a second."""
_JUMPS_FOR_TOO_SLOW = 4

NEXT, RESUMED, UNCONFIRMED, LATE = range(4)

TIMELINE = [
    # The last frame that was accepted.
    ("frames", "<i8"),
    ("time_us", "<i8"),
    ("period", "<i8"),
    ("frame_id", "<f8"),
    ("clock_s", "<f8"),
    ("has_clock", "?"),
    ("in_break", "?"),
    # The timestamp of this period's kick-off, as the feed now counts time.
    ("anchored", "?"),
    ("origin_us", "<i8"),
    ("period_frames", "<i8"),
    # The feed's pace: the recent step between frames, and how far frame ids and time have gone together.
    ("step_us", "<f8"),
    ("counted_ids", "<f8"),
    ("counted_us", "<f8"),
    # Frames that follow one another, but not the last accepted one.
    ("jumped", "?"),
    ("announced", "?"),
    ("jumps_in_a_row", "<i8"),
    ("run_us", "<i8"),
    ("jump_us", "<i8"),
    ("jump_period", "<i8"),
    # Recent jumps that nothing bore out, in case the feed takes them back.
    ("unproven", "<i8"),
    ("unproven_us", "<i8", (_UNPROVEN,)),  # Newest first, each with the origin as it was before.
    ("unproven_origin_us", "<i8", (_UNPROVEN,)),
    ("unnumbered_holes", "<i8"),
    ("believe_at_us", "<i8"),  # If not 0, when the newest will have lasted long enough.
    # The period before this one, in case the change was a mistake.
    ("left_period", "<i8"),
    ("left_us", "<i8"),
    ("left_origin_us", "<i8"),
    ("left_frames", "<i8"),
    # Of the first frame in each recent second, to tell frames that are sent again from a clock that went
    # back.
    ("fingerprints", "<u2", (_FINGERPRINTS,)),
]


class Timeline:
    """A new match's timeline, for use outside the engine."""

    def __init__(self) -> None:
        for name, _, *shape in TIMELINE:
            setattr(self, name, [0] * shape[0][0] if shape else 0)


def place(line: Any, time_us: int, period: int, frame_id: float, clock_s: float, ball_x: float) -> int:
    """NEXT follows on from the last frame, and RESUMED starts play afresh. Only these move time on.

    In a running match, every break in time begins with a frame that is UNCONFIRMED. What the frame lacks is
    NaN.
    """
    second = time_us // _SECOND_US
    ball_cm = int(ball_x * 100) if abs(ball_x) < 1000 else 0
    fingerprint = (time_us // 1000 + 31 * int(frame_id % 65_521) + 1009 * ball_cm + 7 * period) % 65_535 + 1
    ahead_us, verdict = time_us - line.time_us, RESUMED
    if line.frames == 0 or (line.frames == 1 and ahead_us < -GAP_US):
        # Nothing has confirmed a first frame: if the second is far earlier, the first was wild.
        carries_on = line.frames == 0 and period == line.period and -_RESENT_US < ahead_us <= _LONGEST_HOLE_US
        line.frames, line.anchored = 0, line.anchored and carries_on
        line.run_us = time_us
    elif period == line.period and 0 < ahead_us <= GAP_US:
        _learn_pace(line, ahead_us, frame_id - line.frame_id)
        line.run_us, verdict = time_us, RESUMED if line.in_break else NEXT
    else:
        sent_again = ahead_us <= 0 and line.fingerprints[second % _FINGERPRINTS] == fingerprint
        verdict = _follow_jump(line, time_us, period, sent_again)
        if verdict != RESUMED:
            return verdict
        if line.frames == 1:
            line.anchored = False
        elif period != line.period:
            _change_period(line, period, ahead_us)
        else:
            _judge_jump(line, time_us, frame_id, clock_s)

    if not line.anchored or line.period_frames < _FIRST_FRAMES or line.believe_at_us:
        _keep_anchor(line, time_us, period, clock_s)
    if verdict == RESUMED or second != line.time_us // _SECOND_US:
        line.fingerprints[second % _FINGERPRINTS] = fingerprint
    line.frames, line.period_frames = line.frames + 1, line.period_frames + 1
    line.time_us, line.period, line.frame_id = time_us, period, frame_id
    line.has_clock = abs(clock_s) < 1e9
    line.clock_s = clock_s if line.has_clock else 0.0
    line.jumped, line.in_break, line.jumps_in_a_row = False, False, 0
    return verdict


def period_us(line: Any) -> int:
    """From the period's kick-off to the last accepted frame."""
    return line.time_us - line.origin_us


def has_impossible_rate(line: Any) -> bool:
    """Timestamps in the wrong unit put frames far too close, or each too far from the last."""
    return line.jumps_in_a_row >= _JUMPS_FOR_TOO_SLOW or 0 < line.step_us < _SHORTEST_STEP_US


def _learn_pace(line: Any, ahead_us: int, ids: float) -> None:
    line.step_us = 0.75 * line.step_us + 0.25 * ahead_us if line.step_us else ahead_us
    if 0 < ids <= _MAX_ID_STEP:
        line.counted_ids, line.counted_us = line.counted_ids + ids, line.counted_us + ahead_us


def _follow_jump(line: Any, time_us: int, period: int, sent_again: bool) -> int:
    """RESUMED once frames that do not follow the last accepted one have agreed for long enough."""
    ahead_us, onward_us = time_us - line.time_us, time_us - line.jump_us
    in_run = line.jumped and period == line.jump_period and abs(onward_us) <= GAP_US
    if in_run and onward_us <= 0:
        return LATE
    if in_run and line.announced and not sent_again:
        return RESUMED
    if sent_again or not in_run:
        line.run_us = time_us
    line.jumped, line.jump_us, line.jump_period = True, time_us, period
    # A frame in the past is most often merely late. A later period, though, may restart the clock.
    line.announced = not sent_again and (
        ahead_us > 0
        or period > line.period
        or time_us - line.run_us >= _GO_BACK_US
        or (period == line.period and _taken_back(line) > 0)
    )
    line.jumps_in_a_row += line.announced
    return UNCONFIRMED if line.announced else LATE


def _size_us(line: Any) -> int:
    """How far the frames of this run have jumped, beyond the time that they took."""
    return line.run_us - line.time_us - round(line.step_us)


def _taken_back(line: Any) -> int:
    """How many of the newest unproven jumps this run undoes."""
    total_us = _size_us(line)
    for count in range(min(line.unproven, _UNPROVEN)):
        total_us += line.unproven_us[count]
        if abs(total_us) < _SECOND_US:
            return count + 1
    return 0


def _note_unproven(line: Any) -> None:
    for at in range(_UNPROVEN - 1, 0, -1):
        line.unproven_us[at] = line.unproven_us[at - 1]
        line.unproven_origin_us[at] = line.unproven_origin_us[at - 1]
    line.unproven_us[0] = _size_us(line)
    line.unproven_origin_us[0] = line.origin_us
    line.unproven = min(line.unproven + 1, _UNPROVEN)


def _take_back(line: Any, count: int) -> None:
    for at in range(count):
        if line.origin_us == line.unproven_origin_us[at]:  # It had been believed.
            line.unnumbered_holes -= 1
        line.origin_us = line.unproven_origin_us[at]
    for at in range(_UNPROVEN - count):
        line.unproven_us[at] = line.unproven_us[at + count]
        line.unproven_origin_us[at] = line.unproven_origin_us[at + count]
    line.unproven -= count


def _judge_jump(line: Any, time_us: int, frame_id: float, clock_s: float) -> None:
    """Decide how much play a confirmed jump has skipped, and move the origin by the rest."""
    ahead_us = time_us - line.time_us
    by_ids_us = (frame_id - line.frame_id) * line.counted_us / line.counted_ids if line.counted_ids else inf
    by_clock_us = (clock_s - line.clock_s) * 1e6 if line.has_clock and not isnan(clock_s) else inf
    slack_us = _SECOND_US + 0.02 * abs(ahead_us)
    if abs(by_ids_us - ahead_us) < slack_us and abs(ahead_us) <= _LONGEST_HOLE_US:
        return
    line.believe_at_us = 0
    if _taken_back(line) > 0:
        _take_back(line, _taken_back(line))
        return

    _note_unproven(line)
    run_us = ahead_us - _size_us(line)
    # Some feeds number only the frames that they send, so their ids never bear a hole out.
    ids_deny_it = line.unnumbered_holes < 2 and 0 <= by_ids_us < run_us + GAP_US
    clock_agrees, may_be_hole = abs(by_clock_us - ahead_us) < _SECOND_US, 0 < ahead_us <= _LONGEST_HOLE_US
    if not clock_agrees and 0 < by_clock_us <= _LONGEST_HOLE_US:
        line.origin_us += ahead_us - round(by_clock_us)
    elif 0 < ahead_us <= _CUTAWAY_US or (not ids_deny_it and (clock_agrees or may_be_hole)):
        line.unnumbered_holes += 1
    else:
        line.origin_us += ahead_us - run_us
        if clock_agrees and may_be_hole:  # The clock may be counted from the same timestamps.
            line.believe_at_us = time_us + _LASTING_US


def _keep_anchor(line: Any, time_us: int, period: int, clock_s: float) -> None:
    """Set the origin at a period's first frame, and mend it if later frames show that it was wrong."""
    played_s = clock_s - _KICK_OFFS_S[period]
    if played_s <= -_BEFORE_KICK_OFF_S:  # The feed's clock restarts each period.
        played_s = clock_s
    by_clock_us = time_us - round(played_s * 1e6) if abs(played_s) < _LONGEST_PERIOD_S else line.run_us
    if not line.anchored:
        line.anchored, line.origin_us, line.unproven, line.period_frames = True, by_clock_us, 0, 0
        line.believe_at_us = 0
    elif (
        line.period_frames < _FIRST_FRAMES and abs(played_s * 1e6 - (time_us - line.origin_us)) > _CUTAWAY_US
    ):
        line.origin_us = by_clock_us if abs(played_s) < _LONGEST_PERIOD_S else line.origin_us
    elif line.believe_at_us and time_us >= line.believe_at_us:
        line.origin_us, line.believe_at_us = line.unproven_origin_us[0], 0
        line.unnumbered_holes += 1


def _change_period(line: Any, period: int, ahead_us: int) -> None:
    origin_us, frames = line.origin_us, line.period_frames
    since_left_us = line.time_us + ahead_us - line.left_us
    if period == line.left_period and line.left_frames > frames and 0 < since_left_us <= _LONGEST_HOLE_US:
        line.origin_us, line.period_frames = line.left_origin_us, line.left_frames
    else:
        line.anchored = False
    line.left_period, line.left_us, line.left_origin_us, line.left_frames = (
        line.period,
        line.time_us,
        origin_us,
        frames,
    )
