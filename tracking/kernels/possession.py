"""Who has the ball and whether it is in play: the feed's flags where it has them, else the past frames."""

from math import isnan, nan, sqrt

from ...compiled import Record, inner
from ..states import NOBODY
from .records import Counts, Players

CONTROL_M = 2.0
_CONTROL_HEIGHT_M = 2.2
_CONTROL_SPEED = 6.0
_KICK_SPEED = 5.0
TURNOVER_S = 0.4
"""How long the other team must have the ball. A flicker or a deflection is shorter."""
_LOOSE_S = 10.0
_CHALLENGE_M, _STALE_FLAG_S = 2.5, 0.8

_OUT_M = 0.4
_STILL_SPEED, _STILL_S = 0.4, 3.0
_STOOD_ON_M, _STOOD_ON_S = 1.2, 15.0
_RESTART_SPEED = 3.0
STOPPAGE_S, RESTART_S = 0.3, 0.2
_EPSILON_S = 1e-6


@inner
def in_control(memory: Record, players: Players, counts: Counts, side: int) -> tuple[int, float]:
    """The row of this side's player on the ball and the distance to it, or NOBODY.

    A player is on the ball when it is close and either travels with them or has just been struck. One that
    merely flies past is not controlled.
    """
    ball, trend = memory.ball, memory.ball_trend
    nearest, least = NOBODY, CONTROL_M**2
    for i in range(counts[side]):
        distance = (players[side, i].x - ball.x) ** 2 + (players[side, i].y - ball.y) ** 2
        if distance < least:
            nearest, least = i, distance
    if nearest != NOBODY and memory.ball_z <= _CONTROL_HEIGHT_M and memory.ball_unseen_s == 0:
        relative = (ball.vx - players[side, nearest].vx) ** 2 + (ball.vy - players[side, nearest].vy) ** 2
        impulse = (ball.vx - trend.vx) ** 2 + (ball.vy - trend.vy) ** 2
        if relative < _CONTROL_SPEED**2 or impulse > _KICK_SPEED**2:
            return nearest, sqrt(least)
    return NOBODY, 2 * CONTROL_M


@inner
def believed_flag(
    memory: Record, stated: float, players: Players, counts: Counts, home_m: float, away_m: float, dt_s: float
) -> float:
    """The feed's word on who has the ball, or NaN once the other team has plainly had it for a while.

    The flag is believed again when it changes, or when its team is back on the ball.
    """
    if isnan(stated):
        return stated
    side = int(stated)
    own_m, other_m = (away_m, home_m) if side else (home_m, away_m)
    if side != memory.flagged or (own_m <= CONTROL_M and memory.holder == side):
        memory.flagged, memory.contradicted_s = side, 0.0
    elif other_m <= CONTROL_M:
        unchallenged = True
        for i in range(counts[side]):
            squared = (players[side, i].x - memory.ball.x) ** 2 + (players[side, i].y - memory.ball.y) ** 2
            unchallenged &= squared > _CHALLENGE_M**2
        memory.contradicted_s += dt_s * unchallenged
    return nan if memory.contradicted_s > _STALE_FLAG_S else stated


@inner
def update_holder(memory: Record, stated: float, home_m: float, away_m: float, dt_s: float) -> None:
    """`stated` is the feed's word, or NaN. The distances are those of `in_control`."""
    shown = NOBODY if isnan(stated) else int(stated)
    if shown == NOBODY and min(home_m, away_m) <= CONTROL_M:
        # In a duel the ball stays with its holder unless the challenger is clearly closer.
        bias_m = 0.0 if memory.holder == NOBODY else 0.5 - memory.holder
        shown = 0 if home_m - bias_m <= away_m else 1
    if shown == NOBODY:
        memory.loose_s += dt_s
        if memory.loose_s > _LOOSE_S:
            memory.holder = NOBODY
        return
    memory.loose_s = 0.0
    memory.challenge_s += dt_s
    if memory.holder == NOBODY or memory.holder == shown or memory.challenge_s > TURNOVER_S - _EPSILON_S:
        memory.holder, memory.challenge_s = shown, 0.0


@inner
def update_play(memory: Record, stated: float, has_ball: bool, on_ball_m: float, dt_s: float) -> bool:
    """Whether this frame is dead. `memory.dead`, which ends phases, changes only once that has lasted."""
    ball, trend = memory.ball, memory.ball_trend
    speed = sqrt(trend.vx**2 + trend.vy**2)
    # A placed ball is left alone, but a player may stand on a live one.
    still_s = dt_s * _STILL_S / _STOOD_ON_S if on_ball_m < _STOOD_ON_M else dt_s
    memory.still_s = memory.still_s + still_s if has_ball and speed < _STILL_SPEED else 0.0
    if not isnan(stated):
        dead = stated == 0
    elif not has_ball:
        dead = memory.dead
    else:
        out = abs(ball.x) > memory.length_m / 2 + _OUT_M or abs(ball.y) > memory.width_m / 2 + _OUT_M
        dead = out or (speed < _RESTART_SPEED if memory.dead else memory.still_s > _STILL_S)
    memory.contrary_s = memory.contrary_s + dt_s if dead != memory.dead else 0.0
    if dt_s == 0 or memory.contrary_s > (STOPPAGE_S if dead else RESTART_S) - _EPSILON_S:
        memory.dead, memory.contrary_s = dead, 0.0
    if memory.dead and dead:
        memory.holder, memory.challenge_s = NOBODY, 0.0  # Whoever restarts has the ball at once.
    return memory.dead or stated == 0
