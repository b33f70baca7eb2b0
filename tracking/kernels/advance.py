"""The tracking kernel: each message of a batch in turn moves its match's memory on."""

from math import isnan

import numpy as np
from numpy.typing import NDArray

from ...compiled import Record, inner, kernel
from ...schema.frames import MAX_LISTED_PLAYERS, PERIODS
from ...schema.pitch import GOAL_LINE_X
from ...schema.play import AFTER_GAP, CONTROLLED, KICK_OFF, LOOSE, SHOT
from ..states import ATTACK, DEFENCE, MAX_PLAYERS, NOBODY, States
from . import records as R
from .direction import find_keeper, update_direction, watch_keepers
from .goals import hear_of_goal, settle_net, watch_net
from .motion import is_frozen, move_ball, move_players, stopped_dead
from .phases import close_if_over, close_phase, extend_phase
from .possession import believed_flag, update_holder, update_play
from .records import Counts, Players
from .restarts import await_restart, is_kick_off, must_be_dead, restart_taken, taking_side
from .sighting import SIGHTING
from .strikes import header_chance, is_on_target
from .time import carry_over, keep_time, time_official
from .touches import follow_touches, row_of
from .units import drop_off_pitch, drop_stacked, wrong_units
from .unpack import Packed, unpack_sighting

MIN_A_SIDE, MIN_PLAYERS = 2, 6
_SHOOTOUT = PERIODS.index("shootout")


@inner
def _status(
    memory: Record, counts: Counts, dead: bool, has_ball: bool, frozen: bool, sure: bool, taker: int
) -> int:
    enough = min(counts[0], counts[1]) >= MIN_A_SIDE and counts[0] + counts[1] >= MIN_PLAYERS
    if memory.split:
        return R.SPLIT
    if memory.period == _SHOOTOUT:
        return R.SHOOTOUT
    if frozen and enough:
        return R.FROZEN
    if dead:
        fit = enough and max(counts[0], counts[1]) <= MAX_PLAYERS and sure
        return R.SET_PIECE if fit and taker != NOBODY else R.DEAD_BALL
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
    """Returns the row of the attacker on the ball, or NOBODY."""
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
    dead = _read_play(memory, seen, players, counts, step, has_ball, home_direction, dt_s)
    placed = dead and memory.placed and not stopped_dead(memory)
    taker = taking_side(memory, home_direction) if placed else NOBODY
    step.status = _status(memory, counts, dead, has_ball, frozen, sure, taker)
    close_if_over(memory, step, home_direction)
    if step.status == R.DEAD_BALL:
        step.restart = memory.restart
    elif step.status == R.SET_PIECE:
        step.restart, step.team, step.direction = (
            memory.restart,
            taker,
            -home_direction if taker else home_direction,
        )
    elif step.status == R.LIVE:
        return _play_on(memory, players, counts, step, home_direction, zones)
    return NOBODY


@inner
def _read_play(
    memory: Record,
    seen: Record,
    players: Players,
    counts: Counts,
    step: Record,
    has_ball: bool,
    home_direction: int,
    dt_s: float,
) -> bool:
    """Touches, possession, goals and restarts. Returns whether the ball is dead."""
    on_ball, home_goal_x = NOBODY, home_direction * memory.length_m / 2
    if has_ball:
        favoured = memory.holder if isnan(seen.holder) else int(seen.holder)
        on_ball = follow_touches(memory, step, players, counts, favoured, home_goal_x, dt_s)
    elif memory.flight != LOOSE:
        step.happened |= R.SHOT_OVER * (memory.flight == SHOT)
        memory.flight = LOOSE
    stated = believed_flag(memory, seen.holder, players, counts, on_ball, dt_s)
    update_holder(memory, stated, on_ball, dt_s)
    if memory.ball_known:
        watch_net(memory, step, home_direction, dt_s)
    was_dead, stopped = memory.dead, must_be_dead(memory, players, counts, home_direction, dt_s)
    dead = update_play(memory, seen.in_play, has_ball, stopped, dt_s)
    if memory.dead:
        await_restart(memory, players, counts, seen.holder, home_direction, dt_s)
    elif was_dead:
        if memory.holder == NOBODY and memory.placed:
            memory.holder = taking_side(memory, home_direction)
        memory.taken = memory.next_started_by = restart_taken(memory, not isnan(seen.in_play), home_direction)
    step.flight_s = memory.flight_s
    if step.happened or memory.flight == SHOT:
        _describe_touch(memory, players, counts, step, -home_goal_x if memory.touch.side else home_goal_x)
    return dead


@inner
def _describe_touch(memory: Record, players: Players, counts: Counts, step: Record, goal_x: float) -> None:
    touch, row = memory.touch, row_of(memory.touch, players, counts)
    step.toucher, step.toucher_side = touch.identity, touch.side
    step.touch_x, step.touch_y = _cm(touch.x), _cm(touch.y)
    step.speed, step.header = memory.top_speed, header_chance(memory, goal_x)
    step.on_target = is_on_target(memory, goal_x)
    if row != NOBODY:
        step.toucher_at, step.toucher_end = players[touch.side, row].id_at, players[touch.side, row].id_end


@inner
def _play_on(
    memory: Record,
    players: Players,
    counts: Counts,
    step: Record,
    home_direction: int,
    zones: NDArray[np.void],
) -> int:
    """Add a live frame to its phase, and return the row of the attacker on the ball."""
    if not memory.open and memory.next_started_by == AFTER_GAP and is_kick_off(memory, players, counts):
        memory.next_started_by = KICK_OFF
    step.ball_state = memory.flight if memory.touch.side == memory.holder else LOOSE
    carrier = row_of(memory.touch, players, counts) if step.ball_state == CONTROLLED else NOBODY
    if step.ball_state == CONTROLLED and carrier == NOBODY:
        step.ball_state = LOOSE
    extend_phase(memory, step, home_direction, carrier != NOBODY, zones)
    return carrier


@inner
def _cm(metres: float) -> float:
    return np.rint(metres * 100) / 100


@inner
def _write_state(
    memory: Record, players: Players, counts: Counts, step: Record, carrier: int, state: Record
) -> None:
    """The frame as the attacking team sees it, with the players ordered by their positions alone."""
    turn, shift_m, ball = step.direction, GOAL_LINE_X - memory.length_m / 2, state.ball
    state.placed, state.ball_state = step.status == R.SET_PIECE, step.ball_state
    if state.placed:
        (x, y), state.restart = memory.spot, step.restart
    else:
        x, y, state.restart = memory.ball.x, memory.ball.y, memory.taken
        ball.z, ball.vx, ball.vy = memory.ball_z, turn * memory.ball.vx, turn * memory.ball.vy
        ball.vz = memory.ball_vz
    ball.x, ball.y, step.ball_x, step.ball_y = turn * x + shift_m, turn * y, _cm(x), _cm(y)
    state.height_known, state.length_m, state.width_m = memory.height_known, memory.length_m, memory.width_m
    keeper = find_keeper(memory, players, counts, 1 - step.team, turn * memory.length_m / 2)
    state.keeper = state.carrier = NOBODY
    for role in range(2):
        side = step.team ^ role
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
def _mark(memory: Record, seen: Record, step: Record) -> None:
    kind, home_direction = seen.kind, 1 if memory.belief >= 0 else -1
    step.status, step.seq, step.notable = R.MARKER, memory.seq, True
    if kind >= R.OFFICIAL:
        time_official(memory, seen, step)
        if kind == R.OFFICIAL_GOAL:
            hear_of_goal(memory, step, int(seen.holder), home_direction)
    elif kind == R.PERIOD_END:
        settle_net(memory, step, home_direction)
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
    """Fill a step for each packed sighting and a state for each that is to be valued, and count those."""
    players = np.empty((2, MAX_LISTED_PLAYERS), R.SEEN_PLAYER)
    counts = np.zeros(2, np.int64)
    sighting = np.empty(1, SIGHTING)
    numbers = sighting.view(np.float64)
    seen: Record = sighting[0]
    at = valued = 0
    for row in range(len(steps)):
        at = unpack_sighting(packed, at, numbers, players, counts)
        step: Record = steps[row]
        step.slot = seen.slot
        memory: Record = memories[step.slot]
        if seen.kind == R.REOPENING_FRAME:
            carry_over(memories[int(seen.ended_slot)], memory)
        elif seen.kind != R.FRAME:
            _mark(memory, seen, step)
            continue
        carrier = _track(memory, seen, players, counts, step, zones)
        step.notable = step.happened or step.starts_phase or step.ended
        if step.status == R.LIVE or step.status == R.SET_PIECE:
            _write_state(memory, players, counts, step, carrier, states[valued])
            step.valued, step.state = True, valued
            valued += 1
            if carrier != NOBODY:
                on_ball = players[memory.team, carrier]
                step.carrier_at, step.carrier_end = on_ball.id_at, on_ball.id_end
    return valued
