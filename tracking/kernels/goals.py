"""The ball in the net, and the pause that follows a goal."""

from math import hypot

from ...compiled import Record, inner
from ...schema.pitch import BALL_RADIUS_M, GOAL_HEIGHT_M, GOAL_WIDTH_M
from ...schema.play import CONTROLLED, KICK_OFF
from .phases import close_phase
from .records import BY_DEAD_BALL, BY_GOAL, IN_THE_NET

_POST_Y, _BAR_Z = GOAL_WIDTH_M / 2 + 0.25, GOAL_HEIGHT_M + 0.15
"""With room for tracking error."""
_NET_DEPTH_M, _BULGE_M, _HELD_M = 3.0, 0.6, 0.6
_STAYS_S = 0.3
"""A ball that went over the bar has flown on by then."""
_CELEBRATION_S = 30.0
_IN_STEP_US, _NEAR_GOAL_M = 10_000_000, 35.0


@inner
def _has_entered(memory: Record, end: int) -> bool:
    """Whether the ball, which is behind the line, came there from the pitch through the goal mouth."""
    ball, line_m = memory.ball, memory.length_m / 2
    x, y, z = memory.ball_was_at
    if end * x > line_m + BALL_RADIUS_M or hypot(line_m - end * x, y) > _NEAR_GOAL_M:
        return False
    share = max(line_m - end * x, 0.0) / (end * (ball.x - x))
    return abs(y + share * (ball.y - y)) < _POST_Y and z + share * (memory.ball_z - z) < _BAR_Z


@inner
def watch_net(memory: Record, step: Record, home_direction: int, dt_s: float) -> None:
    """`memory.net` is the end, 1 or -1, at which the ball lies in the net, or 0."""
    ball = memory.ball
    memory.celebration_s = max(memory.celebration_s - dt_s, 0.0)
    end, behind_m = 1 if ball.x > 0 else -1, abs(ball.x) - memory.length_m / 2
    if memory.ball_unseen_s == 0:
        inside = BALL_RADIUS_M < behind_m < _NET_DEPTH_M and abs(ball.y) < _POST_Y + _BULGE_M
        held_on_line = memory.flight == CONTROLLED and behind_m < _HELD_M
        if not inside or memory.ball_z > _BAR_Z:
            memory.net = 0
        elif not (memory.net or memory.dead or held_on_line or dt_s == 0) and _has_entered(memory, end):
            memory.net, memory.net_s = end, 0.0
        if not (inside and held_on_line):
            memory.ball_was_at[0], memory.ball_was_at[1], memory.ball_was_at[2] = (
                ball.x,
                ball.y,
                memory.ball_z,
            )
    elif not memory.height_known and memory.net_s < _STAYS_S:
        memory.net = 0  # Lost behind the goal: it may have gone over.
    if memory.net:
        if memory.net_s + dt_s >= _STAYS_S:
            settle_net(memory, step, home_direction)
        memory.net_s += dt_s


@inner
def settle_net(memory: Record, step: Record, home_direction: int) -> None:
    """Take a ball that has just gone into the net for a goal."""
    if memory.net and memory.net_s < _STAYS_S:
        step.happened |= IN_THE_NET
        step.scorer = 0 if memory.net == home_direction else 1
        memory.net_s = _STAYS_S
        _stop_for_goal(memory, step, step.scorer)


@inner
def hear_of_goal(memory: Record, step: Record, side: int, home_direction: int) -> None:
    """An official goal stops play if it is in step with the frames. One that comes late changes nothing."""
    goal_x = (-home_direction if side else home_direction) * memory.length_m / 2
    near = hypot(goal_x - memory.ball.x, memory.ball.y) < _NEAR_GOAL_M
    if near and abs(step.time_us - memory.time_us) < _IN_STEP_US:
        memory.net_s = _STAYS_S
        _stop_for_goal(memory, step, side)


@inner
def _stop_for_goal(memory: Record, step: Record, side: int) -> None:
    close_phase(memory, step, BY_GOAL if side == memory.team else BY_DEAD_BALL)
    memory.dead, memory.contrary_s, memory.celebration_s = True, 0.0, _CELEBRATION_S
    memory.restart, memory.placed = KICK_OFF, False
