"""The race for a travelling ball: each player's chance of getting to it first, and where they would.

The ball's path is followed in short steps. At each, every player who could be there by then has some chance
of taking it, as in Spearman's "Physics-Based Modeling of Pass Probabilities in Soccer" (2017).
"""

from math import exp, hypot, sqrt
from typing import Any

import numpy as np
from msgspec import Struct, structs
from numba import njit
from numpy.typing import NDArray

from ..compiled import Record, kernel
from ..schema.pitch import GOAL_LINE_X, GRAVITY
from ..schema.play import CONTROLLED, PASS
from ..tracking.states import ATTACK, DEFENCE, MAX_PLAYERS, States


class Race(Struct, frozen=True):
    """What a model knows of the race. These defaults are estimates, from which `train` starts."""

    reach_m: float = 1.0
    top_speed: float = 6.5
    turn_s: float = 1.0
    """A player's velocity goes over to top speed, in any direction, with this time constant."""
    blur_m: float = 1.0
    blur_speed: float = 1.0
    """The edge of a player's range is this soft, and grows softer by so much a second."""
    aimed_m: float = 1.0
    """The start that a pass gives its own side, who know where it is going."""
    rate: float = 8.0
    """Takings a second by an attacker in range of a slow ball."""
    defence_share: float = 0.6
    blind_share: float = 0.6
    """Defenders' rate as a share of that, and again for a fast ball whose height is not known."""
    hard_speed: float = 20.0
    """A ball this fast halves every rate."""
    grass_per_s: float = 0.5
    unseen_attack: float = 0.5
    unseen_defence: float = 0.5
    """Takings a second, outside the view, by a side of which nobody is in it."""

    # How a reception is foreseen.
    closing: float = 0.5
    following: float = 0.3
    """How much of their range defenders use to close on the receiver, and all to follow the ball."""
    pace: float = 0.8
    """The share of their speed that a receiver keeps."""
    caution: float = 1.0
    """How fast a high value is doubted, for each second ahead, when defenders are out of view."""

    def record(self) -> NDArray[np.void]:
        return np.array([structs.astuple(self)], [(name, "f8") for name in self.__struct_fields__])


UNSEEN = MAX_PLAYERS
CLAIM = np.dtype([("chance", "f8"), ("x", "f8"), ("y", "f8"), ("time_s", "f8")])
"""An attacker's chance of being first, and the mean place and time. Row UNSEEN is for all out of view."""
_RUNNERS = 2 * MAX_PLAYERS
_X, _Y, _VX, _VY, _START, _RATE, _TAKES = range(7)
_LONGEST_S, _STEP_M, _STEPS_S, _DECIDED = 7.0, 1.5, (0.07, 0.3), 0.01
_AIR_PER_M, _BOUNCE, _BOUNCE_PACE, _ROLLS = 0.013, 0.55, 0.75, 1.5
_HEAD_M, _OUT_OF_REACH_M, _OUT_M = 2.0, 3.2, 0.5
_FULL_SIDE, _VIEW_MARGIN_M = 11, 3.0
OPTIONS: dict[str, Any] = {"error_model": "numpy", "fastmath": {"contract", "arcp", "nnan", "nsz"}}


@njit(inline="always")
def new_runners() -> NDArray[np.float32]:
    """Room for `line_up`, with a row for each quantity so that the players are raced side by side."""
    return np.zeros((_TAKES + 1, _RUNNERS), np.float32)


@njit(inline="always", **OPTIONS)
def range_at(race: Record, time_s: float) -> tuple[float, float]:
    """A player can be anywhere in a circle: for how long its centre drifts with them, and its radius."""
    drift_s = race.turn_s * (1 - exp(-time_s / race.turn_s))
    return drift_s, race.top_speed * (time_s - drift_s)


@njit(**OPTIONS)
def line_up(state: Record, race: Record, is_pass: bool, runners: NDArray[np.float32]) -> None:
    """The attackers come first, in their own order."""
    runner = 0
    for side in range(2):
        for row in range(state.counts[side]):
            player = state.players[side, row]
            runners[_X, runner], runners[_Y, runner] = player.x, player.y
            runners[_VX, runner], runners[_VY, runner] = player.vx, player.vy
            runners[_START, runner] = race.aimed_m if is_pass and side == ATTACK else 0.0
            runners[_RATE, runner] = 1.0 if side == ATTACK else race.defence_share
            runner += 1
    runners[:, runner:] = 0


@njit(inline="always")
def leave_to(runners: NDArray[np.float32], attackers: int, receiver: int) -> None:
    """Let only this attacker go for the ball."""
    runners[_RATE, :attackers] = 0
    runners[_RATE, receiver] = 1


@njit(**OPTIONS)
def _in_range(race: Record, runners: NDArray[np.float32], x: float, y: float, time_s: float) -> None:
    """Fill in the row _TAKES: how keenly each player can take a ball that is here at this time."""
    drift_s, radius_m = range_at(race, time_s)
    drift, radius, at_x, at_y = (
        np.float32(drift_s),
        np.float32(race.reach_m + radius_m),
        np.float32(x),
        np.float32(y),
    )
    sharpness, start = (
        np.float32(0.25 / (race.blur_m + race.blur_speed * time_s)),
        np.float32(min(2 * time_s, 1)),
    )
    zero, half, one = np.float32(0), np.float32(0.5), np.float32(1)
    for i in range(_RUNNERS):
        dx, dy = (
            runners[_X, i] + drift * runners[_VX, i] - at_x,
            runners[_Y, i] + drift * runners[_VY, i] - at_y,
        )
        margin = radius + start * runners[_START, i] - np.sqrt(dx * dx + dy * dy)
        share = min(max(half + margin * sharpness, zero), one)
        runners[_TAKES, i] = runners[_RATE, i] * (share * share) * (share * share)


@njit(**OPTIONS)
def _view(state: Record) -> tuple[float, float, float, float]:
    """The least and greatest x and y that a camera is known to see."""
    low_x = high_x = state.ball.x
    low_y = high_y = state.ball.y
    for side in range(2):
        for row in range(state.counts[side]):
            player = state.players[side, row]
            low_x, high_x = min(low_x, player.x), max(high_x, player.x)
            low_y, high_y = min(low_y, player.y), max(high_y, player.y)
    return low_x - _VIEW_MARGIN_M, high_x + _VIEW_MARGIN_M, low_y - _VIEW_MARGIN_M, high_y + _VIEW_MARGIN_M


@njit(inline="always")
def _add(claim: Record, chance: float, x: float, y: float, time_s: float) -> None:
    claim.chance += chance
    claim.x, claim.y, claim.time_s = (
        claim.x + chance * x,
        claim.y + chance * y,
        claim.time_s + chance * time_s,
    )


@njit(**OPTIONS)
def run(
    state: Record, ball: Record, race: Record, runners: NDArray[np.float32], claims: NDArray[np.void]
) -> float:
    """Race the runners for `ball`. Fills `claims`, and returns the chance that the attack gets it."""
    attackers, players = state.counts[ATTACK], state.counts[ATTACK] + state.counts[DEFENCE]
    for row in range(UNSEEN + 1):
        claim: Record = claims[row]
        claim.chance = claim.x = claim.y = claim.time_s = 0.0
    x, y, z, vz = np.float64(ball.x), np.float64(ball.y), np.float64(ball.z), np.float64(ball.vz)
    speed = sqrt(np.float64(ball.vx) ** 2 + np.float64(ball.vy) ** 2)
    ux, uy = ball.vx / max(speed, 1e-6), ball.vy / max(speed, 1e-6)
    low_x, high_x, low_y, high_y = _view(state)
    unseen_attack = race.unseen_attack * unseen_share(state, ATTACK)
    unseen_defence = race.unseen_defence * unseen_share(state, DEFENCE)
    left, time_s = 1.0, 0.0
    while left > _DECIDED and time_s < _LONGEST_S:
        dt_s = min(max(_STEP_M / max(speed, 1e-6), _STEPS_S[0]), _STEPS_S[1], _STEPS_S[0] + time_s / 2)
        inside_m = min(GOAL_LINE_X - x, x + state.length_m - GOAL_LINE_X, state.width_m / 2 - abs(y)) + _OUT_M
        left *= min(max(inside_m / _OUT_M, 0.0), 1.0)
        _in_range(race, runners, x, y, time_s)
        attack = defence = 0.0
        for i in range(attackers):
            attack += runners[_TAKES, i]
        for i in range(attackers, players):
            defence += runners[_TAKES, i]
        pace = (speed / race.hard_speed) ** 2
        if not state.height_known:
            defence *= 1 + (race.blind_share - 1) * min(speed / 10, 1.0)
        rate = race.rate / (1 + pace)
        out_of_view = min(max(low_x - x, x - high_x, low_y - y, y - high_y, 0.0) / _VIEW_MARGIN_M, 1.0)
        # Whoever is unseen beyond the last player in view is offside.
        behind = unseen_attack * out_of_view * min(max(1 + (high_x - x) / _VIEW_MARGIN_M, 0.0), 1.0)
        total = rate * (attack + defence) + behind + unseen_defence * out_of_view
        low_enough = min(max((_OUT_OF_REACH_M - z) / (_OUT_OF_REACH_M - _HEAD_M), 0.0), 1.0)
        if total * low_enough > 0:
            taken = left * (1 - exp(-total * low_enough * dt_s))
            for i in range(attackers):
                if runners[_TAKES, i] > 0:
                    _add(claims[i], taken * rate * runners[_TAKES, i] / total, x, y, time_s)
            _add(claims[UNSEEN], taken * behind / total, x, y, time_s)
            left -= taken

        airborne = min(max(z - 0.2, 0.0) / 0.4 + max(vz, 0.0) / 4, 1.0)
        slower = speed / (1 + dt_s * (airborne * _AIR_PER_M * speed + (1 - airborne) * race.grass_per_s))
        x, y = x + ux * dt_s * (speed + slower) / 2, y + uy * dt_s * (speed + slower) / 2
        z, vz, speed, time_s = (
            z + dt_s * (vz - GRAVITY * dt_s / 2),
            vz - GRAVITY * dt_s,
            slower,
            time_s + dt_s,
        )
        if z < 0:
            bounces = -vz > _ROLLS + GRAVITY * dt_s
            z, vz, speed = (
                (-_BOUNCE * z, -_BOUNCE * vz, _BOUNCE_PACE * speed) if bounces else (0.0, 0.0, speed)
            )

    kept, decided = 0.0, 1 - left if left <= _DECIDED else 1.0
    for row in range(UNSEEN + 1):
        claim: Record = claims[row]
        if claim.chance > 0:
            claim.x, claim.y, claim.time_s = (
                claim.x / claim.chance,
                claim.y / claim.chance,
                claim.time_s / claim.chance,
            )
            claim.chance /= decided
            kept += claim.chance
    return kept


@kernel(**OPTIONS)
def claims_of(states: States, races: NDArray[np.void]) -> NDArray[np.void]:
    """(n, UNSEEN + 1) of CLAIM, for the ball of each state."""
    claims, runners = np.empty((len(states), UNSEEN + 1), CLAIM), new_runners()
    for index in range(len(states)):
        state: Record = states[index]
        line_up(state, races[0], state.ball_state == PASS, runners)
        run(state, state.ball, races[0], runners, claims[index])
    return claims


@njit(inline="always")
def unseen_share(state: Record, side: int) -> float:
    return max(1 - state.counts[side] / _FULL_SIDE, 0.0)


@njit(**OPTIONS)
def imagine_reception(state: Record, race: Record, receiver: int, claim: Record, out: Record) -> None:
    """Make `out`, a copy of `state`, the moment at which this attacker has taken the ball."""
    drift_s, radius_m = range_at(race, claim.time_s)
    fading = 1 - drift_s / race.turn_s / 2
    for side in range(2):
        for row in range(state.counts[side]):
            player = out.players[side, row]
            x, y = player.x + drift_s * player.vx, player.y + drift_s * player.vy
            if side == ATTACK or row != state.keeper:
                x += race.following * min(max(claim.x - state.ball.x - (x - player.x), -radius_m), radius_m)
            dx, dy = claim.x - x, claim.y - y
            away_m = hypot(dx, dy) + 1e-6
            if side == ATTACK and row == receiver:
                run_m = away_m
            elif side == DEFENCE:
                run_m = min(race.closing * radius_m / (1 + (away_m / 12) ** 4), max(away_m - 1.5, 0.0))
            else:
                run_m = 0.0
            player.x, player.y = x + run_m * dx / away_m, y + run_m * dy / away_m
            gained = run_m / away_m / (claim.time_s + race.turn_s / 2)
            player.vx, player.vy = fading * player.vx + gained * dx, fading * player.vy + gained * dy
    if receiver == UNSEEN:
        receiver = min(state.counts[ATTACK], MAX_PLAYERS - 1)
        out.counts[ATTACK] = receiver + 1
        player = out.players[ATTACK, receiver]
        player.x, player.y, player.vx, player.vy = claim.x, claim.y, 0.0, 0.0
    ball, taker = out.ball, out.players[ATTACK, receiver]
    taker.vx, taker.vy = race.pace * taker.vx, race.pace * taker.vy
    ball.x, ball.y, ball.z, ball.vx, ball.vy, ball.vz = claim.x, claim.y, 0.0, taker.vx, taker.vy, 0.0
    out.carrier, out.ball_state = receiver, CONTROLLED
