"""Whether a ball that has just been struck is a shot, and what can be said of it."""

from math import hypot

from ...compiled import Record, inner
from ...schema.pitch import GOAL_HEIGHT_M, GOAL_WIDTH_M, GRAVITY
from ...schema.play import CORNER, THROW_IN
from .records import Counts, Players

_POST_Y = GOAL_WIDTH_M / 2
_RANGE_M, _CROSSING_Y = 36.0, 15.0
_SLOWEST, _SPEED_PER_M, _FIERCE = 6.0, 0.5, 20.0
"""A shot has at least the first speed, and more from further out.

No pass in the box is as fast as the last.
"""
_WIDE_M, _WIDE_PER_M, _OVER_M = 1.0, 0.14, 3.0
_MATE_M, _PLAIN_S = 1.8, 0.25
_SPENT_SPEED, _LONGEST_S = 3.0, 3.0
_HEAD_M, _HEADER_RANGE_M, _CROSS_M, _FIRST_TIME_S = 1.35, 14.0, 14.0, 0.25


@inner
def struck_speed(memory: Record) -> float:
    """The ball's smoothed speed lags a kick, which its mean speed since the kick does not."""
    ball, touch = memory.ball, memory.touch
    return max(
        hypot(ball.vx, ball.vy), hypot(ball.x - touch.x, ball.y - touch.y) / max(memory.flight_s, 0.04)
    )


@inner
def _at_the_line(memory: Record, goal_x: float) -> tuple[float, float]:
    """The y and z at which the ball will cross the goal line. They are far off if it is going away."""
    ball = memory.ball
    if (goal_x - ball.x) * goal_x <= 0:
        return ball.y, memory.ball_z
    if ball.vx * goal_x <= 0:
        return 1e9, 1e9
    time_s = (goal_x - ball.x) / ball.vx
    return ball.y + ball.vy * time_s, memory.ball_z + (memory.ball_vz - GRAVITY * time_s / 2) * time_s


@inner
def _is_for_a_team_mate(memory: Record, players: Players, counts: Counts, goal_x: float) -> bool:
    ball, side, speed = memory.ball, memory.touch.side, hypot(memory.ball.vx, memory.ball.vy)
    for i in range(counts[side]):
        mate = players[side, i]
        along_m = ((mate.x - ball.x) * ball.vx + (mate.y - ball.y) * ball.vy) / speed
        time_s = min(along_m / speed, 1.0)
        x, y = mate.x + mate.vx * time_s, mate.y + mate.vy * time_s
        across_m = abs((y - ball.y) * ball.vx - (x - ball.x) * ball.vy) / speed
        on_pitch = (goal_x - x) * goal_x > 0
        if (
            mate.identity != memory.touch.identity
            and along_m > 1
            and on_pitch
            and across_m < _MATE_M + time_s
        ):
            return True
    return False


@inner
def is_shot(memory: Record, players: Players, counts: Counts, goal_x: float) -> bool:
    touch, speed = memory.touch, struck_speed(memory)
    range_m = hypot(goal_x - touch.x, touch.y)
    if range_m > _RANGE_M or speed < _SLOWEST + _SPEED_PER_M * range_m or (goal_x - touch.x) * goal_x <= 0:
        return False
    if memory.taken == CORNER or memory.taken == THROW_IN:
        return False
    y, z = _at_the_line(memory, goal_x)
    # From the wing, or along the goal line, a ball that is not plainly going in is a cross.
    crossing = abs(touch.y) > min(_CROSSING_Y, 2.5 * abs(goal_x - touch.x) + _POST_Y)
    if abs(y) > _POST_Y + (0 if crossing else _WIDE_M + _WIDE_PER_M * range_m) or z > GOAL_HEIGHT_M + _OVER_M:
        return False
    if crossing:
        return (
            memory.flight_s >= _PLAIN_S
            and speed > _FIERCE
            and z < GOAL_HEIGHT_M
            and not _is_for_a_team_mate(memory, players, counts, goal_x)
        )
    return speed > _FIERCE or not _is_for_a_team_mate(memory, players, counts, goal_x)


@inner
def ends_shot(memory: Record, goal_x: float) -> bool:
    """Whether a shot has been stopped or turned away.

    One that is over the line lasts until the ball is dead.
    """
    ball = memory.ball
    if (goal_x - ball.x) * goal_x <= 0:
        return False
    astray = abs(_at_the_line(memory, goal_x)[0]) > 3 * _POST_Y + _WIDE_M
    return astray or hypot(ball.vx, ball.vy) < _SPENT_SPEED or memory.flight_s > _LONGEST_S


@inner
def is_on_target(memory: Record, goal_x: float) -> bool:
    y, z = _at_the_line(memory, goal_x)
    return abs(y) < _POST_Y and z < GOAL_HEIGHT_M


@inner
def header_chance(memory: Record, goal_x: float) -> float:
    """Without the ball's height, a first-time touch of a long ball near goal may be either."""
    touch = memory.touch
    if memory.height_known:
        return 1.0 if touch.z > _HEAD_M else 0.0
    near = hypot(goal_x - touch.x, touch.y) < _HEADER_RANGE_M and memory.top_speed < _FIERCE
    return 0.5 if near and memory.came_m > _CROSS_M and memory.held_s < _FIRST_TIME_S else 0.0
