"""The tracking kernel: each message of a batch in turn moves its match's memory on."""

from math import isnan

import numpy as np
from numpy.typing import NDArray

from ...compiled import Record, inner, kernel
from ...schema.frames import MAX_LISTED_PLAYERS, PERIODS
from ...schema.pitch import GOAL_LINE_X
from ..states import ATTACK, DEFENCE, MAX_PLAYERS, NOBODY, States
from . import records as R
from .direction import find_keeper, update_direction
from .motion import move_ball, move_players
from .phases import close_if_over, close_phase, extend_phase
from .possession import in_control, update_holder, update_play
from .records import Counts, Players
from .sighting import SIGHTING
from .timeline import LATE, RESUMED, UNCONFIRMED, place
from .units import drop_off_pitch, drop_stacked, wrong_units
from .unpack import Packed, unpack_sighting

MIN_A_SIDE, MIN_PLAYERS = 2, 6
_SHOOTOUT = PERIODS.index("shootout")
_CHANGE_OF_ENDS_US = 300_000_000


@inner
def _keep_time(memory: Record, seen: Record, step: Record) -> float:
    """Seconds since the last frame, 0 when play starts afresh, or -1 (status set) if it goes nowhere."""
    last_us, last_period, in_break = memory.time_us, memory.period, memory.in_break
    time_us, period = round(seen.time_s * 1e6), int(seen.period)
    verdict = place(memory, time_us, period)
    if verdict == LATE:
        step.status = R.DROPPED
        return -1.0
    # Following event time keeps seq rising even if the match is forgotten, and the same in every group.
    memory.seq = step.seq = max(memory.seq + 1, 0 if verdict == UNCONFIRMED else time_us // 1000)
    step.time_us = time_us
    if verdict == UNCONFIRMED:
        step.status = R.GAP
        return -1.0
    if verdict != RESUMED:
        return (time_us - last_us) / 1e6
    close_phase(memory, step, R.BY_GAP if period == last_period else R.BY_PERIOD_END)
    if in_break or period != last_period or abs(time_us - last_us) > _CHANGE_OF_ENDS_US:
        memory.belief = 0.0
    memory.counts[0] = memory.counts[1] = 0
    memory.ball_known = memory.dead = False
    memory.holder, memory.challenge_s, memory.still_s = NOBODY, 0.0, 0.0
    return 0.0


@inner
def _status(memory: Record, counts: Counts, dead: bool, has_ball: bool) -> int:
    if memory.period == _SHOOTOUT:
        return R.SHOOTOUT
    if dead:
        return R.DEAD_BALL
    if not has_ball:
        return R.NO_BALL
    if min(counts[0], counts[1]) < MIN_A_SIDE or counts[0] + counts[1] < MIN_PLAYERS:
        return R.TOO_FEW
    if max(counts[0], counts[1]) > MAX_PLAYERS:
        return R.TOO_MANY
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
    dt_s = _keep_time(memory, seen, step)
    if dt_s < 0:
        return NOBODY
    memory.length_m, memory.width_m = length_m, width_m
    drop_off_pitch(players, counts, length_m, width_m)
    move_players(memory, players, counts, dt_s)
    has_ball = move_ball(memory, seen, dt_s)
    home_direction = update_direction(memory, players, counts, dt_s)
    home, away = in_control(memory, players, counts, 0), in_control(memory, players, counts, 1)
    if not has_ball:
        home = away = (NOBODY, np.inf)
    update_holder(memory, seen.holder, home[1], away[1], dt_s)
    step.status = _status(memory, counts, update_play(memory, seen.in_play, has_ball, dt_s), has_ball)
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
        if seen.kind == R.PERIOD_END:
            step.status, memory.in_break = R.MARKER, True
            close_phase(memory, step, R.BY_PERIOD_END)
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
