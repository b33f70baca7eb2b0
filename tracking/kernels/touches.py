"""Who touched the ball last, and whether it is now at a foot, a pass, a shot or loose.

A player has touched it when it is close and travels with them, or when it changes course or gains speed
beside them. One that merely flies past is untouched.
"""

from math import hypot

from ...compiled import Record, inner
from ...schema.play import CONTROLLED, LOOSE, NO_RESTART, PASS, SHOT
from ..states import NOBODY
from .records import MISREAD, RELEASED, SHOT_OVER, STRUCK, TOUCHED, UNDER_WAY, Counts, Players
from .strikes import ends_shot, is_shot, struck_speed

CONTROL_M, _CARRY_M, _CLOSE_M = 2.0, 3.0, 1.2
"""A player gets the ball within the first distance, and may push it ahead as far as the second."""
_CLEARLY_M, _POST_M = 0.7, 3.0
_CONTROL_HEIGHT_M, _REACH_HEIGHT_M = 2.2, 2.9
_WITH_SPEED, _TRAPPED_SPEED = 3.5, 8.0
"""The most that a ball's velocity may differ from the player's, at CONTROL_M and at no distance."""
_LEAVING_SPEED, _PASS_SPEED, _ROLLING_SPEED = 6.0, 4.0, 1.5
_KICK_SPEED, _DRAG_SHARE = 3.5, 0.35
"""The change of velocity that takes a touch, beyond the share that air and grass may have taken."""
_NEAREST_S, _SETTLING_S, _DECIDED_S, _ON_BALL_S = 0.25, 0.2, 0.5, 0.15
_EPSILON_S = 1e-6


@inner
def nearest_player(players: Players, counts: Counts, side: int, x: float, y: float) -> tuple[int, float]:
    nearest, least = NOBODY, 1e9
    for i in range(counts[side]):
        distance = (players[side, i].x - x) ** 2 + (players[side, i].y - y) ** 2
        if distance < least:
            nearest, least = i, distance
    return nearest, least**0.5


@inner
def row_of(contact: Record, players: Players, counts: Counts) -> int:
    for i in range(counts[contact.side]):
        if players[contact.side, i].identity == contact.identity:
            return i
    return NOBODY


@inner
def forget_touches(memory: Record) -> None:
    memory.touch.identity = memory.nearest.identity = 0
    memory.flight, memory.flight_s, memory.taken = LOOSE, 0.0, NO_RESTART


@inner
def _set(contact: Record, identity: int, side: int, memory: Record) -> None:
    contact.identity, contact.side = identity, side
    contact.x, contact.y, contact.z = memory.ball.x, memory.ball.y, memory.ball_z


@inner
def _has_changed_course(memory: Record) -> bool:
    ball, before = memory.ball, memory.ball_before
    dx, dy, speed = ball.vx - before.vx, ball.vy - before.vy, hypot(before.vx, before.vy)
    along = (dx * before.vx + dy * before.vy) / speed if speed > 0 else 0.0
    unexplained = along if along > 0 else min(along + _DRAG_SHARE * speed, 0.0)
    return dx * dx + dy * dy - along**2 + unexplained**2 > (_KICK_SPEED + 0.1 * speed) ** 2


@inner
def _is_with(memory: Record, player: Record, distance_m: float) -> bool:
    """Whether this player has the ball under control."""
    ball = memory.ball
    dvx, dvy = ball.vx - player.vx, ball.vy - player.vy
    if memory.ball_z > _CONTROL_HEIGHT_M or distance_m > _CARRY_M:
        return False
    if memory.flight == CONTROLLED and player.identity == memory.touch.identity:
        leaving = ((ball.x - player.x) * dvx + (ball.y - player.y) * dvy) / max(distance_m, 0.1)
        if distance_m > CONTROL_M:
            return hypot(dvx, dvy) < _WITH_SPEED
        return leaving < _LEAVING_SPEED or distance_m < _CLOSE_M / 2
    most = _TRAPPED_SPEED + (_WITH_SPEED - _TRAPPED_SPEED) * distance_m / CONTROL_M
    return distance_m <= CONTROL_M and hypot(dvx, dvy) < (_WITH_SPEED if memory.flight == SHOT else most)


@inner
def _controller(memory: Record, players: Players, counts: Counts, favoured: int) -> tuple[int, int]:
    """The side and row of the player in control. In a duel it stays with whoever has it, or is `favoured`."""
    ball, found, found_row, least_m = memory.ball, NOBODY, NOBODY, 1e9
    carrying = row_of(memory.touch, players, counts) if memory.flight == CONTROLLED else NOBODY
    for side in range(2):
        row, distance_m = nearest_player(players, counts, side, ball.x, ball.y)
        if carrying != NOBODY and side == memory.touch.side:
            carried_m = hypot(players[side, carrying].x - ball.x, players[side, carrying].y - ball.y)
            if carried_m < max(distance_m + _CLEARLY_M, _CLOSE_M):
                row, distance_m = carrying, carried_m
        if row != NOBODY and _is_with(memory, players[side, row], distance_m):
            if side == (favoured if carrying == NOBODY else memory.touch.side):
                distance_m = -1.0 if distance_m < _CLOSE_M else distance_m - _CLEARLY_M
            if distance_m < least_m:
                found, found_row, least_m = side, row, distance_m
    return found, found_row


@inner
def _watch_nearest(memory: Record, players: Players, counts: Counts, dt_s: float) -> None:
    """Keep who has lately been nearest, as a change of course shows only once the ball has gone on."""
    memory.nearest_s += dt_s
    if memory.nearest_s > _NEAREST_S or memory.nearest.identity == 0:
        memory.nearest.identity, memory.nearest_m = 0, CONTROL_M
    for side in range(2 if memory.ball_z <= _REACH_HEIGHT_M else 0):
        row, distance_m = nearest_player(players, counts, side, memory.ball.x, memory.ball.y)
        if distance_m < memory.nearest_m:
            _set(memory.nearest, players[side, row].identity, side, memory)
            memory.nearest_m, memory.nearest_s = distance_m, 0.0


@inner
def _note_touch(memory: Record, step: Record, identity: int, side: int) -> None:
    touch = memory.touch
    if memory.flight == SHOT:
        step.happened |= SHOT_OVER
    if identity != touch.identity or side != touch.side:
        step.happened |= TOUCHED
        memory.held_s, memory.taken = 0.0, NO_RESTART
        memory.came_m = hypot(memory.ball.x - touch.x, memory.ball.y - touch.y) if touch.identity else 0.0
    memory.flight, memory.flight_s, memory.top_speed = CONTROLLED, 0.0, 0.0


@inner
def _fly(memory: Record, step: Record, players: Players, counts: Counts, goal_x: float, dt_s: float) -> None:
    """Move on a ball that nobody has. `goal_x` is the line that the last player to touch it attacks."""
    speed, before_s = hypot(memory.ball.vx, memory.ball.vy), memory.flight_s
    memory.flight_s += dt_s
    if memory.flight == CONTROLLED:
        step.happened |= RELEASED
        memory.flight, before_s = LOOSE, 0.0
    if before_s < _SETTLING_S - _EPSILON_S <= memory.flight_s:
        step.happened |= UNDER_WAY
    if memory.flight == SHOT:
        if ends_shot(memory, goal_x):
            # With no player and no post to turn it, it was never going there.
            misread = memory.flight_s < 2 * _DECIDED_S and abs(goal_x - memory.ball.x) > _POST_M
            step.happened |= MISREAD if misread else SHOT_OVER
            memory.flight = PASS if misread else LOOSE
    elif before_s < _DECIDED_S and memory.touch.identity:
        if is_shot(memory, players, counts, goal_x):
            step.happened |= STRUCK
            memory.flight = SHOT
        elif speed > _PASS_SPEED:
            memory.flight = PASS
    elif speed < _ROLLING_SPEED:
        memory.flight = LOOSE
    if before_s < _DECIDED_S:
        memory.top_speed = max(memory.top_speed, hypot(struck_speed(memory), memory.ball_vz))


@inner
def follow_touches(
    memory: Record,
    step: Record,
    players: Players,
    counts: Counts,
    favoured: int,
    home_goal_x: float,
    dt_s: float,
) -> int:
    """Returns the side that is on the ball, or NOBODY. `home_goal_x` is the goal line that home attacks."""
    touch, nearest, ball = memory.touch, memory.nearest, memory.ball
    if memory.ball_unseen_s > 0:  # A ball that is hidden for a moment goes on as it was.
        memory.flight_s += dt_s * (memory.flight != CONTROLLED)
        return NOBODY
    _watch_nearest(memory, players, counts, dt_s)
    side, row = _controller(memory, players, counts, favoured)
    goal_x = -home_goal_x if touch.side else home_goal_x
    settling = memory.flight == CONTROLLED or memory.flight_s < _SETTLING_S
    if side != NOBODY:
        _note_touch(memory, step, players[side, row].identity, side)
        memory.held_s += dt_s
        _set(touch, players[side, row].identity, side, memory)
    elif (
        not settling
        and nearest.identity
        and _has_changed_course(memory)
        and not (memory.flight == SHOT and nearest.side != touch.side and not ends_shot(memory, goal_x))
    ):
        _note_touch(memory, step, nearest.identity, nearest.side)
        memory.touch, memory.flight_s, settling = nearest, memory.nearest_s, True
    else:
        if memory.flight == CONTROLLED and nearest.identity == touch.identity:
            # The kick came when the ball was nearest, and not when it was last within reach.
            memory.touch, memory.flight_s = nearest, max(memory.nearest_s - dt_s, 0.0)
        _fly(memory, step, players, counts, goal_x, dt_s)
    if settling:
        memory.ball_before.vx, memory.ball_before.vy = ball.vx, ball.vy
    on_ball = touch.identity and (memory.flight == CONTROLLED or memory.flight_s < _ON_BALL_S)
    return touch.side if on_ball else NOBODY
