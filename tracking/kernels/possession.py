"""Who has the ball and whether it is in play: the feed's flags where it has them, else the past frames."""

from math import isnan, nan, sqrt

from ...compiled import Record, inner
from ...schema.play import SHOT
from ..states import NOBODY
from .records import Counts, Players
from .touches import nearest_player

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
def believed_flag(
    memory: Record, stated: float, players: Players, counts: Counts, on_ball: int, dt_s: float
) -> float:
    """The feed's word on who has the ball, or NaN once the other team has plainly had it for a while.

    The flag is believed again when it changes, or when its team is back on the ball.
    """
    if isnan(stated):
        return stated
    side = int(stated)
    if side != memory.flagged or on_ball == side == memory.holder:
        memory.flagged, memory.contradicted_s = side, 0.0
    elif on_ball == 1 - side:
        unchallenged = nearest_player(players, counts, side, memory.ball.x, memory.ball.y)[1] > _CHALLENGE_M
        memory.contradicted_s += dt_s * unchallenged
    return nan if memory.contradicted_s > _STALE_FLAG_S else stated


@inner
def update_holder(memory: Record, stated: float, on_ball: int, dt_s: float) -> None:
    """`stated` is the feed's word, or NaN, and `on_ball` the side that is seen to be on it, or NOBODY."""
    shown = on_ball if isnan(stated) else int(stated)
    if memory.flight == SHOT and isnan(stated):  # Whoever shoots has the ball, however briefly.
        memory.holder = shown = memory.touch.side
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
def update_play(memory: Record, stated: float, has_ball: bool, stopped: bool, dt_s: float) -> bool:
    """Whether this frame is dead. `memory.dead`, which ends phases, changes only once that has lasted.

    `stopped` says that play must have stopped, which counts unless the feed says otherwise.
    """
    ball, trend = memory.ball, memory.ball_trend
    speed = sqrt(trend.vx**2 + trend.vy**2)
    # A placed ball is left alone, but a player may stand on a live one.
    still_s = (
        dt_s * _STILL_S / _STOOD_ON_S if memory.nearest.identity and memory.nearest_m < _STOOD_ON_M else dt_s
    )
    memory.still_s = memory.still_s + still_s if has_ball and speed < _STILL_SPEED else 0.0
    out = False
    if memory.net:  # Whether that is a goal is not known at once.
        return True
    if not isnan(stated):
        dead = stated == 0
    elif not has_ball:
        dead = memory.dead
    else:
        out = abs(ball.x) > memory.length_m / 2 + _OUT_M or abs(ball.y) > memory.width_m / 2 + _OUT_M
        dead = out or stopped or (speed < _RESTART_SPEED if memory.dead else memory.still_s > _STILL_S)
    memory.contrary_s = memory.contrary_s + dt_s if dead != memory.dead else 0.0
    # A ball that is out when it comes into sight, or with no phase open, needs no second look.
    at_once = dt_s == 0 or (out and (ball.weight == 0 or not memory.open))
    if at_once or memory.contrary_s > (STOPPAGE_S if dead else RESTART_S) - _EPSILON_S:
        memory.dead, memory.contrary_s = dead, 0.0
    if memory.dead and dead:
        memory.holder, memory.challenge_s = NOBODY, 0.0  # Whoever restarts has the ball at once.
    return memory.dead or stated == 0
