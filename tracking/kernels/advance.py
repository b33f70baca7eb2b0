"""The tracking kernel: each message of a batch in turn moves its match's memory on."""

from math import isnan

import numpy as np
from numpy.typing import NDArray

from ...compiled import Record, inner, kernel
from ...schema.frames import MAX_LISTED_PLAYERS, PERIODS
from ...schema.pitch import GOAL_LINE_X
from ..states import ATTACK, DEFENCE, MAX_PLAYERS, NOBODY, States
from . import records as R
from .direction import find_keeper, update_direction, watch_keepers
from .motion import is_frozen, move_ball, move_players
from .phases import close_if_over, close_phase, extend_phase
from .possession import believed_flag, in_control, update_holder, update_play
from .records import Counts, Players
from .sighting import SIGHTING
from .time import carry_over, keep_time
from .units import drop_off_pitch, drop_stacked, wrong_units
from .unpack import Packed, unpack_sighting

MIN_A_SIDE, MIN_PLAYERS = 2, 6
_SHOOTOUT = PERIODS.index("shootout")


@inner
def _status(memory: Record, counts: Counts, dead: bool, has_ball: bool, frozen: bool, sure: bool) -> int:
    enough = min(counts[0], counts[1]) >= MIN_A_SIDE and counts[0] + counts[1] >= MIN_PLAYERS
    if memory.split:
        return R.SPLIT
    if memory.period == _SHOOTOUT:
        return R.SHOOTOUT
    if frozen and enough:
        return R.FROZEN
    if dead:
        return R.DEAD_BALL
    if not has_ball:
        return R.NO_BALL
    if not enough:
        return R.TOO_FEW
    if max(counts[0], counts[1]) > MAX_PLAYERS:
        return R.TOO_MANY
    if not sure:
        return R.UNSURE_DIRECTION
    return R.NO_POSSESSION if memory.holder == NOBODY else R.LIVE


@inner
def _track(
    memory: Record,
    seen: Record,
    players: Players,
    counts: Counts,
    step: Record,
    zones: NDArray[np.void],
) -> int:
    """Returns the row of the player on the ball, or NOBODY."""
    length_m = memory.length_m if isnan(seen.length_m) else seen.length_m
    width_m = memory.width_m if isnan(seen.width_m) else seen.width_m
    drop_stacked(players, counts)
    step.status = wrong_units(memory, players, counts, length_m, width_m)
    if step.status:
        return NOBODY
    dt_s = keep_time(memory, seen, step)
    if dt_s < 0:
        return NOBODY
    memory.length_m, memory.width_m = length_m, width_m
    drop_off_pitch(players, counts, length_m, width_m)
    move_players(memory, players, counts, dt_s)
    has_ball = move_ball(memory, seen, players, counts, dt_s)
    # Providers may repeat their last frame on purpose while they flag the ball as dead.
    frozen = is_frozen(memory, seen, players, counts, dt_s) and seen.in_play != 0
    home_direction, sure = update_direction(memory, players, counts, dt_s)
    watch_keepers(memory, players, counts, home_direction, dt_s)
    home, away = in_control(memory, players, counts, 0), in_control(memory, players, counts, 1)
    if not has_ball:
        home = away = (NOBODY, np.inf)
    stated = believed_flag(memory, seen.holder, players, counts, home[1], away[1], dt_s)
    update_holder(memory, stated, home[1], away[1], dt_s)
    dead = update_play(memory, seen.in_play, has_ball, min(home[1], away[1]), dt_s)
    step.status = _status(memory, counts, dead, has_ball, frozen, sure)
    close_if_over(memory, step, home_direction)
    carrier = away[0] if memory.holder else home[0]
    if step.status == R.LIVE:
        extend_phase(memory, step, home_direction, carrier != NOBODY, zones)
    return carrier


@inner
def _write_state(memory: Record, players: Players, counts: Counts, carrier: int, state: Record) -> None:
    """The frame as the attacking team sees it, with the players ordered by their positions alone."""
    turn, shift_m = memory.direction, GOAL_LINE_X - memory.length_m / 2
    ball = state.ball
    ball.x, ball.y, ball.z = turn * memory.ball.x + shift_m, turn * memory.ball.y, memory.ball_z
    ball.vx, ball.vy = turn * memory.ball.vx, turn * memory.ball.vy
    state.height_known, state.length_m, state.width_m = memory.height_known, memory.length_m, memory.width_m
    keeper = find_keeper(memory, players, counts, 1 - memory.team, turn * memory.length_m / 2)
    state.keeper = state.carrier = NOBODY
    for role in range(2):
        side = memory.team ^ role
        state.counts[role] = counts[side]
        for i in range(counts[side]):
            seen = players[side, i]
            x, y = turn * seen.x, turn * seen.y
            lower = level = 0
            for j in range(counts[side]):
                lower += players[side, j].x < seen.x
                level += players[side, j].x == seen.x
            rank = lower if turn > 0 else counts[side] - lower - level
            for j in range(counts[side] if level > 1 else 0):
                other_y = turn * players[side, j].y
                if players[side, j].x == seen.x:
                    rank += abs(other_y) < abs(y) or (other_y == -y and other_y < y)
            player = state.players[role, rank]
            player.x, player.y, player.vx, player.vy = x + shift_m, y, turn * seen.vx, turn * seen.vy
            player.identity, player.id_at, player.id_end = seen.identity, seen.id_at, seen.id_end
            if role == DEFENCE and i == keeper:
                state.keeper = rank
            if role == ATTACK and i == carrier:
                state.carrier = rank


@inner
def _mark(memory: Record, kind: float, step: Record) -> None:
    step.status = R.MARKER
    if kind == R.PERIOD_END:
        memory.in_break = True
        close_phase(memory, step, R.BY_PERIOD_END)
    else:
        memory.split = kind == R.SPLIT_FOUND
        if memory.split:
            close_phase(memory, step, R.BY_GAP)


@kernel(nogil=True)
def advance(
    packed: Packed,
    memories: NDArray[np.void],
    zones: NDArray[np.void],
    steps: NDArray[np.void],
    states: States,
) -> int:
    """Fill a step for each packed sighting and a state for each live one, and return how many are live."""
    players = np.empty((2, MAX_LISTED_PLAYERS), R.SEEN_PLAYER)
    counts = np.zeros(2, np.int64)
    sighting = np.empty(1, SIGHTING)
    numbers = sighting.view(np.float64)
    seen: Record = sighting[0]
    at = live = 0
    for row in range(len(steps)):
        at = unpack_sighting(packed, at, numbers, players, counts)
        step: Record = steps[row]
        step.slot = seen.slot
        memory: Record = memories[step.slot]
        if seen.kind == R.REOPENING_FRAME:
            carry_over(memories[int(seen.ended_slot)], memory)
        elif seen.kind != R.FRAME:
            _mark(memory, seen.kind, step)
            continue
        carrier = _track(memory, seen, players, counts, step, zones)
        if step.status == R.LIVE:
            _write_state(memory, players, counts, carrier, states[live])
            step.state = live
            live += 1
            if carrier != NOBODY:
                on_ball = players[memory.team, carrier]
                step.carrier_at, step.carrier_end = on_ball.id_at, on_ball.id_end
    return live
