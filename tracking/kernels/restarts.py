"""Which restart is awaited, who will take it, and whether the ball has been placed for it."""

from math import hypot, isnan

from ...compiled import Record, inner
from ...schema.pitch import BOX_DEPTH_M, BOX_WIDTH_M, GOAL_LINE_X, PENALTY_SPOT_X
from ...schema.play import CORNER, FREE_KICK, GOAL_KICK, KICK_OFF, NO_RESTART, PENALTY, THROW_IN
from ..states import NOBODY
from .direction import lined_up
from .records import Counts, Players
from .touches import nearest_player

_REST_M, _REST_S, _LEFT_ALONE_S = 0.8, 0.6, 2.5
_SPOT_M, _CORNER_M, _TOUCH_LINE_M = 1.5, 2.5, 1.0
_GOAL_AREA_M, _GOAL_AREA_Y = 6.5, 10.0
_KEPT_BACK_M, _KEEPER_M, _TAKER_M, _RUN_UP_M = 6.0, 2.0, 3.0, 8.0
_OUT_M, _MOVED_M = 0.4, 2.0
_NOT_OUT, _TOUCH_LINE, _GOAL_LINE = range(3)
_SURE_OF_TAKER_S = 1.5


@inner
def forget_restart(memory: Record) -> None:
    memory.restart, memory.placed, memory.went_over, memory.taker = NO_RESTART, False, _NOT_OUT, 0.0
    memory.celebration_s = 0.0


@inner
def _attackers(x: float, home_direction: int) -> int:
    """The side that attacks this end."""
    return 0 if x * home_direction > 0 else 1


@inner
def _unmistakable(memory: Record, players: Players, counts: Counts, home_direction: int) -> int:
    """The restart that a ball at rest must be waiting for, as open play never looks like this."""
    x, y, line_m = memory.ball.x, memory.ball.y, memory.length_m / 2
    defence = 1 - _attackers(x, home_direction)
    if hypot(x, y) < _SPOT_M:
        return KICK_OFF if lined_up(players, counts) else NO_RESTART
    if hypot(line_m - abs(x), memory.width_m / 2 - abs(y)) < _CORNER_M:
        return CORNER if nearest_player(players, counts, defence, x, y)[1] > _KEPT_BACK_M else NO_RESTART
    if hypot(line_m - abs(x) - (GOAL_LINE_X - PENALTY_SPOT_X), y) < _SPOT_M:
        in_goal = nearest_player(players, counts, defence, line_m if x > 0 else -line_m, 0.0)[1] < _KEEPER_M
        in_box = 0
        for side in range(2):
            for i in range(counts[side]):
                player = players[side, i]
                in_box += (player.x if x > 0 else -player.x) > line_m - BOX_DEPTH_M + 1 and abs(player.y) < 18
        return PENALTY if in_goal and in_box <= 2 else NO_RESTART
    return NO_RESTART


@inner
def is_kick_off(memory: Record, players: Players, counts: Counts) -> bool:
    """For a ball that is already in play when it is first seen."""
    return hypot(memory.ball.x, memory.ball.y) < _TAKER_M and lined_up(players, counts) != 0


@inner
def must_be_dead(memory: Record, players: Players, counts: Counts, home_direction: int, dt_s: float) -> bool:
    """Watch the ball come to rest. It is dead after a goal, or when the players stand as for a restart."""
    ball, rest_at = memory.ball, memory.rest_at
    if memory.ball_unseen_s > 0:
        return memory.celebration_s > 0
    memory.rest_s += dt_s
    if dt_s == 0 or hypot(ball.x - rest_at[0], ball.y - rest_at[1]) > _REST_M:
        rest_at[0], rest_at[1], memory.rest_s = ball.x, ball.y, 0.0
    if memory.celebration_s > 0:
        return True
    if memory.rest_s >= _LEFT_ALONE_S:
        # Nobody is left alone for long with a live ball, over the touchline or in the opponents' half.
        opponent_m = nearest_player(players, counts, 1 - _attackers(ball.x, home_direction), ball.x, ball.y)[
            1
        ]
        if abs(ball.y) > memory.width_m / 2 or (opponent_m > _RUN_UP_M and abs(ball.x) > _RUN_UP_M):
            return True
    at_rest = memory.rest_s >= _REST_S or dt_s == 0
    return at_rest and _unmistakable(memory, players, counts, home_direction) != NO_RESTART


@inner
def _by_place(memory: Record, x: float, y: float, side: int, home_direction: int) -> int:
    """The restart that `side` could take from this place."""
    to_line_m, to_side_m = memory.length_m / 2 - abs(x), memory.width_m / 2 - abs(y)
    attacks = side == _attackers(x, home_direction)
    if hypot(to_line_m, to_side_m) < _CORNER_M and memory.went_over != _TOUCH_LINE:
        return CORNER
    if to_line_m < -_OUT_M or to_side_m < -2 * _TOUCH_LINE_M:
        return NO_RESTART
    if to_line_m < _GOAL_AREA_M and abs(y) < _GOAL_AREA_Y and memory.went_over != _TOUCH_LINE:
        return GOAL_KICK if memory.went_over or not attacks else NO_RESTART
    if memory.restart == KICK_OFF:
        return KICK_OFF if hypot(x, y) < _SPOT_M else NO_RESTART
    if to_side_m < _TOUCH_LINE_M and memory.went_over != _GOAL_LINE:
        return THROW_IN
    in_box = to_line_m < BOX_DEPTH_M and abs(y) < BOX_WIDTH_M / 2
    return NO_RESTART if memory.went_over or (in_box and attacks) else FREE_KICK


@inner
def _watch_taker(memory: Record, players: Players, counts: Counts, stated: float, dt_s: float) -> None:
    """`memory.taker` leans below 0 for home, and above for away.

    Opponents stand over the ball only briefly.
    """
    home_m = nearest_player(players, counts, 0, memory.ball.x, memory.ball.y)[1]
    away_m = nearest_player(players, counts, 1, memory.ball.x, memory.ball.y)[1]
    lean = 0.0 if isnan(stated) else 2 * stated - 1
    if min(home_m, away_m) < _RUN_UP_M and abs(home_m - away_m) > _TAKER_M:
        lean = 1.0 if away_m < home_m else -1.0
    elif lean == 0 and memory.taker == 0 and min(home_m, away_m) < _TAKER_M:
        lean = 0.1 if away_m < home_m else -0.1
    memory.taker = min(max(memory.taker + lean * max(dt_s, 0.01), -_SURE_OF_TAKER_S), _SURE_OF_TAKER_S)


@inner
def _nearer_side(memory: Record) -> int:
    return NOBODY if memory.taker == 0 else int(memory.taker > 0)


@inner
def taking_side(memory: Record, home_direction: int) -> int:
    if memory.restart == CORNER or memory.restart == PENALTY:
        return _attackers(memory.spot[0], home_direction)
    if memory.restart == GOAL_KICK:
        return 1 - _attackers(memory.spot[0], home_direction)
    return _nearer_side(memory)


@inner
def await_restart(
    memory: Record, players: Players, counts: Counts, stated: float, home_direction: int, dt_s: float
) -> None:
    """For each frame with a dead ball. `stated` is the side that the feed says has it, or NaN."""
    ball = memory.ball
    if memory.ball_unseen_s > 0 or memory.net or not memory.ball_known:
        return
    if memory.went_over == _NOT_OUT and memory.restart == NO_RESTART:
        past_line_m, past_side_m = abs(ball.x) - memory.length_m / 2, abs(ball.y) - memory.width_m / 2
        if past_side_m > max(past_line_m, 0.0) + _OUT_M and past_line_m < -_CORNER_M:
            memory.went_over, memory.restart = _TOUCH_LINE, THROW_IN
        elif past_line_m > max(past_side_m, 0.0) + _OUT_M:
            memory.went_over = _GOAL_LINE
    if memory.rest_s < _REST_S and dt_s > 0:
        # A ball that has just been kicked stays placed until play is seen to go on.
        moved_m = hypot(ball.x - memory.spot[0], ball.y - memory.spot[1])
        memory.placed &= moved_m < _MOVED_M or memory.contrary_s > 0
        return
    _watch_taker(memory, players, counts, stated, dt_s)
    kind = _unmistakable(memory, players, counts, home_direction)
    stays = memory.placed and hypot(ball.x - memory.spot[0], ball.y - memory.spot[1]) < _MOVED_M
    if kind == NO_RESTART and stays and (memory.restart == PENALTY or memory.restart == KICK_OFF):
        kind = memory.restart  # Players encroach.
    elif kind == NO_RESTART and dt_s > 0:
        kind = _by_place(memory, ball.x, ball.y, _nearer_side(memory), home_direction)
    memory.placed = kind != NO_RESTART
    if memory.placed:
        memory.restart, memory.celebration_s = kind, 0.0
        memory.spot[0], memory.spot[1] = ball.x, ball.y


@inner
def restart_taken(memory: Record, is_flagged: bool, home_direction: int) -> int:
    """The kind of restart by which the ball has come back into play, or NO_RESTART if it went unseen."""
    kind = memory.restart if memory.placed else NO_RESTART
    if kind == NO_RESTART and memory.ball_unseen_s == 0:
        # It was taken quickly, so its place is a moment back along the ball's path.
        trend = memory.ball_trend
        x, y = trend.x - 0.3 * trend.vx, trend.y - 0.3 * trend.vy
        kind = _by_place(memory, x, y, memory.touch.side, home_direction)
        if memory.holder == NOBODY and memory.touch.identity and memory.flight_s < 1:
            memory.holder = memory.touch.side
        if is_flagged and kind == NO_RESTART:
            kind = memory.restart
        elif not is_flagged and not (kind == THROW_IN and memory.touch.identity):
            kind = NO_RESTART  # Without the feed's word, it may only have been sent back to its place.
    forget_restart(memory)
    return kind
