"""Velocities of the players and the ball, from past frames and their timestamps alone."""

from math import exp, isnan, sqrt

import numpy as np

from ...compiled import Record, inner
from ..states import MAX_PLAYERS
from .direction import lined_up
from .records import Counts, Players

PLAYER_SMOOTHING_S, BALL_SMOOTHING_S, BALL_TREND_S = 0.2, 0.08, 0.3
BALL_BEFORE_S = 0.25
"""A slow track of the ball, which each touch starts anew. The next touch shows as a difference from it."""
PLAYER_TOP_SPEED, BALL_TOP_SPEED, _TOP_CLIMB = 11.0, 45.0, 25.0
JITTER_M = 0.6
BRIDGE_S = 0.6
"""How long a lost ball is taken to be where it was last seen."""
_BALL_MARGIN_M = 15.0
_BESIDE_M = 2.0
FROZEN_S, FROZEN_AT_REST_S = 1.0, 4.0
"""How long positions may stay exactly the same, if the players had been moving and if they had not."""
_WALKING_SPEED, _FEWEST_MOVING = 0.3, 4
_MOST_IDENTITIES = 2**30


@inner
def _blend(
    vx: float, vy: float, weight: float, dx: float, dy: float, dt_s: float, decay: float, top_speed: float
) -> tuple[float, float, float]:
    """An exponential mean of past steps, divided by its weight so that it is unbiased from the first step."""
    weight = weight * decay + (1 - decay)
    share = (1 - decay) / weight
    vx, vy = vx + share * (dx / dt_s - vx), vy + share * (dy / dt_s - vy)
    scale = top_speed / max(sqrt(vx * vx + vy * vy), top_speed)
    return vx * scale, vy * scale, weight


@inner
def _earlier_self(before: Players, count: int, players: Players, side: int, i: int, reach_m: float) -> int:
    """The row that this player had a frame ago, or -1.

    The same id within reach decides. Failing that, the nearest team-mate within reach does, which follows
    unnamed players and swapped ids. A newcomer finds nobody.
    """
    nearest, least = -1, reach_m * reach_m
    x, y, id_hash = players[side, i].x, players[side, i].y, players[side, i].id_hash
    same_row = id_hash != 0 and i < count and before[side, i].id_hash == id_hash  # The usual case.
    if same_row and (x - before[side, i].x) ** 2 + (y - before[side, i].y) ** 2 <= least:
        return i
    for j in range(count):
        distance = (x - before[side, j].x) ** 2 + (y - before[side, j].y) ** 2
        if distance <= reach_m * reach_m and id_hash != 0 and before[side, j].id_hash == id_hash:
            return j
        if distance < least:
            nearest, least = j, distance
    return nearest


@inner
def move_players(memory: Record, players: Players, counts: Counts, dt_s: float) -> None:
    """Fill in the velocities and identities of `players`, and remember them for the next frame."""
    before = memory.players
    decay, reach_m = exp(-dt_s / PLAYER_SMOOTHING_S), PLAYER_TOP_SPEED * dt_s + JITTER_M
    for side in range(2):
        taken = 0  # A bit for each earlier row whose identity has been passed on.
        for i in range(counts[side]):
            now = players[side, i]
            j = _earlier_self(before, memory.counts[side], players, side, i, reach_m)
            now.vx = now.vy = now.weight = 0.0
            if j >= 0:
                then = before[side, j]
                vx, vy, weight = np.float64(then.vx), np.float64(then.vy), np.float64(then.weight)
                now.vx, now.vy, now.weight = _blend(
                    vx, vy, weight, now.x - then.x, now.y - then.y, dt_s, decay, PLAYER_TOP_SPEED
                )
            if now.id_hash:
                now.identity = now.id_hash
            elif j >= 0 and before[side, j].identity < 0 and not (taken >> j) & 1:
                now.identity, taken = before[side, j].identity, taken | (1 << j)
            else:
                memory.unnamed_players = memory.unnamed_players % _MOST_IDENTITIES + 1
                now.identity = -memory.unnamed_players
        memory.counts[side] = counts[side] if counts[side] <= MAX_PLAYERS else 0
        for i in range(memory.counts[side]):
            now, kept = players[side, i], before[side, i]
            kept.x, kept.y, kept.vx, kept.vy, kept.weight = now.x, now.y, now.vx, now.vy, now.weight
            kept.id_hash, kept.identity = now.id_hash, now.identity


@inner
def _follow(track: Record, x: float, y: float, dt_s: float, smoothing_s: float) -> None:
    """Move a track of the ball to (x, y). It starts at rest if `dt_s` is 0 or the step is impossible."""
    dx, dy = x - track.x, y - track.y
    vx = vy = weight = 0.0
    if dt_s > 0 and sqrt(dx * dx + dy * dy) <= BALL_TOP_SPEED * dt_s + JITTER_M:
        decay = exp(-dt_s / smoothing_s)
        vx, vy, weight = _blend(track.vx, track.vy, track.weight, dx, dy, dt_s, decay, BALL_TOP_SPEED)
    track.x, track.y, track.vx, track.vy, track.weight = x, y, vx, vy, weight


@inner
def _follow_height(memory: Record, seen_z: float, dt_s: float) -> None:
    z, known = min(seen_z, 50.0) if seen_z > 0 else 0.0, not isnan(seen_z)
    if dt_s > 0 and known and memory.height_known:
        rising = min(max((z - memory.ball_z) / dt_s, -_TOP_CLIMB), _TOP_CLIMB)
        memory.ball_vz += (1 - exp(-dt_s / BALL_SMOOTHING_S)) * (rising - memory.ball_vz)
    else:
        memory.ball_vz = 0.0
    memory.ball_z, memory.height_known = z, known


@inner
def is_frozen(memory: Record, seen: Record, players: Players, counts: Counts, dt_s: float) -> bool:
    """Whether the feed is repeating its last positions under new timestamps."""
    total, moving = 0.0, 0
    for side in range(2):
        for i in range(counts[side]):
            player = players[side, i]
            total += 3 * np.float64(player.x) + player.y  # Exact, and so the same in any order.
            moving += player.vx**2 + player.vy**2 > _WALKING_SPEED**2
    ball = 3 * seen.ball_x + seen.ball_y if abs(seen.ball_x) + abs(seen.ball_y) < 1e9 else 0.0
    # Players who were moving cannot all stop dead, whatever the ball does.
    if total != memory.players_sum:
        memory.unchanged_s, memory.were_moving = 0.0, moving >= _FEWEST_MOVING
    elif ball == memory.ball_sum or memory.were_moving:
        memory.unchanged_s += dt_s
    else:
        memory.unchanged_s = 0.0
    memory.players_sum, memory.ball_sum = total, ball
    return memory.unchanged_s > (FROZEN_S if memory.were_moving else FROZEN_AT_REST_S) - 1e-6


@inner
def stopped_dead(memory: Record) -> bool:
    """Whether players who were moving have kept their places for too long to be real."""
    return memory.were_moving and memory.unchanged_s > FROZEN_S / 2


@inner
def _is_lost_at_centre(memory: Record, players: Players, counts: Counts) -> bool:
    """Whether a ball at exactly (0, 0) is a provider's way of writing a lost one."""
    if memory.ball_known and abs(memory.ball.x) + abs(memory.ball.y) > 5:
        memory.centre_means_lost = True
        return True
    if memory.ball_known and (memory.ball.x != 0 or memory.ball.y != 0):
        return False
    # Nothing shows how it came there, so it needs a player beside it or, in such a feed, a kick-off.
    beside = False
    for side in range(2):
        for i in range(counts[side]):
            beside |= players[side, i].x ** 2 + players[side, i].y ** 2 < _BESIDE_M**2
    return not (lined_up(players, counts) or (beside and not memory.centre_means_lost))


@inner
def move_ball(memory: Record, seen: Record, players: Players, counts: Counts, dt_s: float) -> bool:
    """Follow the ball, and say whether its place is known, by sight or by a short bridge."""
    x, y = seen.ball_x, seen.ball_y
    memory.ball_unseen_s += dt_s
    in_sight = (
        abs(x) <= memory.length_m / 2 + _BALL_MARGIN_M and abs(y) <= memory.width_m / 2 + _BALL_MARGIN_M
    )
    # Providers also write a lost ball as underground.
    if (
        in_sight
        and not seen.ball_z < -1
        and not (x == 0 and y == 0 and _is_lost_at_centre(memory, players, counts))
    ):
        since_s = (
            memory.ball_unseen_s if memory.ball_known and memory.ball_unseen_s <= dt_s + BRIDGE_S else 0.0
        )
        _follow(memory.ball, x, y, since_s, BALL_SMOOTHING_S)
        _follow(memory.ball_trend, x, y, since_s, BALL_TREND_S)
        _follow(memory.ball_before, x, y, since_s, BALL_BEFORE_S)
        _follow_height(memory, seen.ball_z, since_s)
        memory.ball_known, memory.ball_unseen_s = True, 0.0
    return memory.ball_known and memory.ball_unseen_s <= BRIDGE_S + 1e-6
