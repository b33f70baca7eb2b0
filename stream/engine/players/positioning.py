"""Each player's contribution and best spot, found by asking the value model about changed states.

The first questions give the contributions, and the slope of the value at each player. The slopes are smoothed
over readings and point to a spot, and the second questions give what each spot really gains.
"""

from math import exp, hypot

import numpy as np
from numpy.typing import NDArray

from ....compiled import Record, inner, kernel
from ....models.pass_features import offside_line
from ....models.what_if import ADD, EDIT, MOVE, NOTHING, REMOVE, STOP, set_edit
from ....schema.pitch import GOAL_LINE_X
from ....tracking.states import ATTACK, DEFENCE, MAX_PLAYERS, NOBODY, States

Records = NDArray[np.void]

RUN_M, DRIFT_S = 3.0, 0.4
"""In about a second a player can be this far from where their run takes them in that much time."""
_PROBE_M, _IN_PLAY_M = 2.0, 40.0
_SLOPE_S, _SPOT_SPEED, _TRUST_S = 0.6, 3.0, 0.8
_SLIGHT = 0.003
"""A slope of this share of the value in a metre is worth half the run."""
_FOLLOWS_US = 1_500_000
_INSIDE_M, _BACK_ONSIDE_M = 0.3, 6.0
_PRESS_M, _COVER_SHARE = 1.5, 0.4
_MOST_EDITS = 3 + 6 * MAX_PLAYERS


@kernel(nogil=True)
def plan(steps: Records, states: States, memories: Records, period_us: int, work: Records) -> int:
    """Begin the WORK of each reading that is due, and count them."""
    count = 0
    for row in range(len(steps)):
        step: Record = steps[row]
        memory: Record = memories[step.slot]
        tick = (step.time_us + 1000) // period_us  # A timestamp may have been rounded down.
        if not step.valued or tick == memory.tick:
            continue
        state: Record = states[step.state]
        out: Record = work[count]
        count += 1
        out.row, out.state, out.slot, out.tick = row, step.state, step.slot, tick
        out.team, out.direction, out.step_s = step.team, step.direction, (step.time_us - memory.read_us) / 1e6
        follows = 0 < step.time_us - memory.read_us <= max(_FOLLOWS_US, 2 * period_us)
        for role in range(2):
            side = step.team ^ role
            for i in range(state.counts[role]):
                player, found = state.players[role, i], out.players[role, i]
                found.before = NOBODY
                for j in range(memory.counts[side] if follows else 0):
                    if memory.identity[side, j] == player.identity:
                        found.before = j
                found.fresh = found.before == NOBODY or memory.team != step.team
                in_play = (
                    player.x > state.ball.x
                    or hypot(player.x - state.ball.x, player.y - state.ball.y) < _IN_PLAY_M
                )
                in_play &= not (role == DEFENCE and i == state.keeper)
                # Half the players are probed at a time, which smoothing would hide anyway.
                found.probed = in_play and (found.fresh or (tick + player.identity) % 2 == 0)
                found.fresh |= not in_play
            memory.counts[side] = state.counts[role]
            for i in range(state.counts[role]):
                memory.identity[side, i] = state.players[role, i].identity
        memory.tick, memory.read_us, memory.team = tick, step.time_us, step.team
    return count


@inner
def nearest_defender(state: Record, x: float, y: float) -> tuple[int, float]:
    nearest, least_m = NOBODY, 99.0
    for row in range(state.counts[DEFENCE]):
        distance_m = hypot(state.players[DEFENCE, row].x - x, state.players[DEFENCE, row].y - y)
        if distance_m < least_m:
            nearest, least_m = row, distance_m
    return nearest, least_m


@kernel(nogil=True, error_model="numpy")
def first_questions(states: States, held: States, work: Records) -> Records:
    """EDITs of `held`, which has each of the `states` with the ball at a foot."""
    edits, at = np.empty(len(work) * _MOST_EDITS, EDIT), 0
    for index in range(len(work)):
        state: Record = held[index]
        to_x, to_y = GOAL_LINE_X - state.ball.x, -state.ball.y
        share = _PRESS_M / (hypot(to_x, to_y) + _PRESS_M)
        presser = max(nearest_defender(state, state.ball.x, state.ball.y)[0], 0)
        dx, dy = (
            state.ball.x - state.players[DEFENCE, presser].x,
            state.ball.y - state.players[DEFENCE, presser].y,
        )
        set_edit(edits[at], index, NOTHING, 0, 0, 0.0, 0.0)
        set_edit(edits[at + 1], index, ADD, DEFENCE, 0, _COVER_SHARE * to_x, _COVER_SHARE * to_y)
        set_edit(edits[at + 2], index, MOVE, DEFENCE, presser, dx + share * to_x, dy + share * to_y)
        at += 3
        for role in range(2):
            for row in range(states[index].counts[role]):
                if role == DEFENCE and row == state.keeper:
                    continue
                set_edit(
                    edits[at],
                    index,
                    STOP if role == ATTACK and row == state.carrier else REMOVE,
                    role,
                    row,
                    0.0,
                    0.0,
                )
                at += 1
                if work[index].players[role, row].probed:
                    inwards = -1.0 if state.players[role, row].y > 0 else 1.0
                    set_edit(edits[at], index, MOVE, role, row, _PROBE_M, 0.0)
                    set_edit(edits[at + 1], index, MOVE, role, row, 0.0, inwards * _PROBE_M)
                    at += 2
    return edits[:at]


@inner
def _read_answers(
    edits: Records, values: NDArray[np.float32], kept: NDArray[np.float64], work: Records
) -> None:
    at = 0
    while at < len(edits):
        edit: Record = edits[at]
        out: Record = work[edit.of]
        if edit.does == NOTHING:
            out.kept, out.value = kept[edit.of], values[at, 0]
            out.with_another_defender, out.when_pressed = values[at + 1, 0], values[at + 2, 0]
            at += 3
            continue
        found = out.players[edit.side, edit.row]
        gain = (values[at, 0] - out.value) * out.kept * (1 if edit.side == ATTACK else -1)
        if edit.does != MOVE:
            found.contribution = -gain
        elif edit.dx:
            found.slope_x = gain / edit.dx
        else:
            found.slope_y = gain / edit.dy
        at += 1


@inner
def _follow_slope(found: Record, slope: NDArray[np.float32], turn: int, step_s: float) -> None:
    """Smooth the measured slope with the remembered one."""
    if not found.fresh:
        share = (1 - exp(-2 * step_s / _SLOPE_S)) * found.probed
        found.slope_x = turn * slope[0] + share * (found.slope_x - turn * slope[0])
        found.slope_y = turn * slope[1] + share * (found.slope_y - turn * slope[1])


@inner
def _aim(found: Record, player: Record, offset: NDArray[np.float32], out: Record) -> None:
    """Point the offset up the slope, no faster than an eye can follow."""
    steepness = hypot(found.slope_x, found.slope_y)
    scale = 1 / (steepness + _SLIGHT * out.value + 1e-9)
    found.dx = scale * (RUN_M * found.slope_x + steepness * DRIFT_S * player.vx)
    found.dy = scale * (RUN_M * found.slope_y + steepness * DRIFT_S * player.vy)
    if found.before != NOBODY:
        was_x, was_y = out.direction * offset[0], out.direction * offset[1]
        share = min(_SPOT_SPEED * out.step_s / (hypot(found.dx - was_x, found.dy - was_y) + 1e-9), 1.0)
        found.dx, found.dy = was_x + share * (found.dx - was_x), was_y + share * (found.dy - was_y)


@inner
def _keep_lawful(found: Record, player: Record, state: Record, line_x: float) -> None:
    """On the pitch, and not beyond `line_x`."""
    own_line_x, touch_y = GOAL_LINE_X - state.length_m, state.width_m / 2
    found.offside = player.x > line_x
    found.stranded = player.x - line_x > min(RUN_M - DRIFT_S * player.vx, _BACK_ONSIDE_M) + 1
    x = min(max(player.x + found.dx, own_line_x + _INSIDE_M), GOAL_LINE_X - _INSIDE_M)
    x = min(x, line_x - _INSIDE_M if found.offside else max(line_x - _INSIDE_M, player.x))
    y = min(max(player.y + found.dy, _INSIDE_M - touch_y), touch_y - _INSIDE_M)
    found.dx, found.dy = (0.0, 0.0) if found.stranded else (x - player.x, y - player.y)


@kernel(nogil=True, error_model="numpy")
def second_questions(
    states: States,
    asked: Records,
    values: NDArray[np.float32],
    kept: NDArray[np.float64],
    memories: Records,
    work: Records,
) -> Records:
    """Take the `values` of the states that were `asked` about, and give an EDIT for each best spot."""
    _read_answers(asked, values, kept, work)
    edits, at, before = np.empty(len(work) * 2 * MAX_PLAYERS, EDIT), 0, memories[:1].copy()
    for index in range(len(work)):
        state: Record = states[index]
        out: Record = work[index]
        memory: Record = memories[out.slot]
        before[0], line_x = memory, offside_line(state)
        for role in range(2):
            side = out.team ^ role
            for row in range(state.counts[role]):
                player, found = state.players[role, row], out.players[role, row]
                _follow_slope(found, before[0].slope[side, found.before], out.direction, out.step_s)
                _aim(found, player, before[0].offset[side, found.before], out)
                _keep_lawful(found, player, state, line_x if role == ATTACK and row != state.carrier else 1e9)
                memory.slope[side, row, 0], memory.slope[side, row, 1] = (
                    out.direction * found.slope_x,
                    out.direction * found.slope_y,
                )
                memory.offset[side, row, 0], memory.offset[side, row, 1] = (
                    out.direction * found.dx,
                    out.direction * found.dy,
                )
                if hypot(found.dx, found.dy) > 0.05:
                    set_edit(edits[at], index, MOVE, role, row, found.dx, found.dy)
                    at += 1
    return edits[:at]


@kernel(nogil=True, error_model="numpy")
def settle(
    states: States, asked: Records, values: NDArray[np.float32], memories: Records, work: Records
) -> None:
    """Take the values of the best spots. One that gains nothing after all glides back to its player."""
    for at in range(len(asked)):
        edit: Record = asked[at]
        out: Record = work[edit.of]
        out.players[edit.side, edit.row].gain = (values[at, 0] - out.value) * out.kept * (1 - 2 * edit.side)
    for index in range(len(work)):
        state: Record = states[index]
        out: Record = work[index]
        memory: Record = memories[out.slot]
        before = memory.trust.copy()
        for role in range(2):
            side = out.team ^ role
            for row in range(state.counts[role]):
                player, found = state.players[role, row], out.players[role, row]
                trust, most = 1.0 * (found.gain > 0), out.step_s / _TRUST_S
                if found.before != NOBODY:
                    trust = min(
                        max(trust, before[side, found.before] - most), before[side, found.before] + most
                    )
                off_pitch = (
                    abs(player.y) > state.width_m / 2 or not 0 <= GOAL_LINE_X - player.x <= state.length_m
                )
                if found.offside and state.carrier != NOBODY:  # The network takes little notice of the law.
                    found.contribution = min(found.contribution, 0.0)
                memory.trust[side, row] = trust = 1.0 if found.offside or off_pitch else trust
                found.dx, found.dy, found.gain = (
                    trust * found.dx,
                    trust * found.dy,
                    trust * max(found.gain, 0.0),
                )
