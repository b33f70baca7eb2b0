"""The input `passes/1`: what a pass from the player on the ball to each team-mate would be like."""

from math import hypot, log, sqrt
from typing import get_args

import numpy as np
from numba import njit
from numpy.typing import NDArray

from ..compiled import Record, kernel
from ..encoders.features import UNITLESS, Layout, features_of, record_of
from ..schema.pitch import GOAL_LINE_X, GRAVITY
from ..schema.play import CORNER, GOAL_KICK, THROW_IN
from ..schema.readings import PassWay
from ..tracking.states import ATTACK, BALL, DEFENCE, MAX_PLAYERS, NOBODY, States
from .race import CLAIM, OPTIONS, UNSEEN, Race, leave_to, line_up, new_runners, run

ENCODER = "passes/1"
WAYS: tuple[PassWay, ...] = get_args(PassWay)
_LAYOUT: Layout = {
    "length": "m",
    "log_length": "log m",
    "forward": UNITLESS,
    "ahead": "m",
    "nearer_goal": "m",
    "outwards": "m",
    "mates_nearer": "players",
    "mates_in_lane": "players",
    "lane": UNITLESS,  # The least angle, more or less, between the pass and a defender.
    "race": dict.fromkeys(WAYS, UNITLESS),
    "mate": {
        **dict.fromkeys(("x", "wide", "offside"), "m"),
        **dict.fromkeys(("speed", "vx", "away"), "m/s"),
        **{"room": "log m", "crowd": "players", "in_goal": UNITLESS},
    },
    "passer": {
        "x": "m",
        "wide": "m",
        "room": "log m",
        "pressed_that_way": UNITLESS,
        "speed": "m/s",
        "that_way": "m/s",
    },
}
_FEATURES, FEATURES = record_of(_LAYOUT, np.float32), features_of(_LAYOUT)
_WIDTH, _WAYS = len(FEATURES), len(WAYS)
OPTION = np.dtype(
    [("of", "i8"), ("row", "i8"), ("onside", "f8"), ("way", "i8"), ("claim", CLAIM)], align=True
)
"""A team-mate, by state and row. `claim` is for the best of the WAYS."""
RACE = Race(
    reach_m=1.2, blur_m=0.4, rate=16.0, defence_share=0.9, unseen_attack=0.0, unseen_defence=0.0
).record()
"""Part of the input's definition, so it is never fitted. It is sharp, as these balls go just where aimed."""
_LEAD_S, _LEAD_M = (0.5, 1.3, 1.3), (0.0, 5.0, 2.0)
_SHORTEST_LOFT_M, _LEVEL_M, _PLAINLY_OFF_M = 12.0, 0.2, 1.0
_WORTH_PER_M = 0.012


@njit(inline="always")
def offside_line(state: Record) -> float:
    """The x beyond which an attacker is offside. A keeper who is out of view is taken to be in goal."""
    if state.placed and state.restart in (THROW_IN, GOAL_KICK, CORNER):
        return 2 * GOAL_LINE_X
    last, second = GOAL_LINE_X if state.keeper == NOBODY else -1e9, -1e9
    for row in range(state.counts[DEFENCE]):
        x = state.players[DEFENCE, row].x
        last, second = max(last, x), max(second, min(last, x))
    return max(second, state.ball.x, GOAL_LINE_X - state.length_m / 2)


@njit(**OPTIONS)
def _play(state: Record, mate: Record, way: int, ball: Record) -> bool:
    """Set `ball` off as a player would for this way of passing. False if it makes no sense."""
    goal_m = hypot(GOAL_LINE_X - mate.x, mate.y) + _LEAD_M[way] + 1
    x = mate.x + _LEAD_S[way] * mate.vx + _LEAD_M[way] * (GOAL_LINE_X - mate.x) / goal_m - state.ball.x
    y = mate.y + _LEAD_S[way] * mate.vy - _LEAD_M[way] * mate.y / goal_m - state.ball.y
    length_m = hypot(x, y) + 1e-3
    speed, ball.z, ball.vz = min((9.0, 6.0, 0.0)[way] + 0.5 * length_m, 26.0), 0.0, 0.0
    if way == _WAYS - 1:
        flight_s = 0.8 + length_m / 26
        speed, ball.z, ball.vz = length_m / flight_s * (1 + 0.006 * length_m), 0.7, GRAVITY * flight_s / 2
    ball.x, ball.y = state.ball.x + x / length_m, state.ball.y + y / length_m
    ball.vx, ball.vy = speed * x / length_m, speed * y / length_m
    return way < _WAYS - 1 or length_m > _SHORTEST_LOFT_M


@njit(**OPTIONS)
def _describe(state: Record, row: int, line_x: float, f: Record) -> None:
    ball, mate, passer = state.ball, state.players[ATTACK, row], state.players[ATTACK, state.carrier]
    dx, dy = mate.x - ball.x, mate.y - ball.y
    length_m = sqrt(dx * dx + dy * dy + 0.25)
    ux, uy = dx / length_m, dy / length_m
    f.length, f.log_length, f.forward, f.ahead = length_m, log(length_m), ux, dx
    f.nearer_goal = hypot(GOAL_LINE_X - ball.x, ball.y) - hypot(GOAL_LINE_X - mate.x, mate.y)
    f.outwards = abs(mate.y) - abs(ball.y)
    f.mates_nearer = f.mates_in_lane = f.mate.crowd = f.passer.pressed_that_way = 0.0
    lane, mate_m2, passer_m2 = 1.5, 400.0, 400.0
    for side in range(2):
        for other in range(state.counts[side]):
            player = state.players[side, other]
            x, y = player.x - ball.x, player.y - ball.y
            along, squared = x * ux + y * uy, x * x + y * y
            share = min(max(along, 0.0), length_m)
            angle = sqrt((x - share * ux) ** 2 + (y - share * uy) ** 2) / (2 + 0.4 * share)
            if side == DEFENCE:
                marking = (x - dx) ** 2 + (y - dy) ** 2
                lane, mate_m2, passer_m2 = min(lane, angle), min(mate_m2, marking), min(passer_m2, squared)
                f.mate.crowd += 1 / (1 + (marking / 64) ** 2)
                f.passer.pressed_that_way += along / sqrt(squared + 1) / (1 + (squared / 16) ** 2)
            elif other != row and other != state.carrier:
                nearer = min(max(0.5 + (length_m - sqrt(squared)) / 6, 0.0), 1.0)
                f.mates_nearer += nearer
                f.mates_in_lane += nearer * (along > 0) / (1 + (1.5 * angle) ** 4)
    f.lane, f.mate.room, f.passer.room = lane, log(mate_m2 + 1) / 2, log(passer_m2 + 1) / 2
    f.mate.x, f.mate.wide, f.mate.offside = mate.x, abs(mate.y), min(max(mate.x - line_x, -8.0), 4.0)
    f.mate.speed, f.mate.vx, f.mate.away = hypot(mate.vx, mate.vy), mate.vx, mate.vx * ux + mate.vy * uy
    f.mate.in_goal = row == 0 and mate.x < GOAL_LINE_X - state.length_m + 25 and abs(mate.y) < 15
    f.passer.x, f.passer.wide = ball.x, abs(ball.y)
    f.passer.speed, f.passer.that_way = hypot(passer.vx, passer.vy), passer.vx * ux + passer.vy * uy


@kernel(nogil=True, **OPTIONS)
def encode_passes(states: States, races: NDArray[np.void]) -> tuple[NDArray[np.float32], NDArray[np.void]]:
    """FEATURES and an OPTION for each team-mate of each state's carrier. `races` is RACE."""
    features, options = (
        np.zeros(len(states) * MAX_PLAYERS, _FEATURES),
        np.zeros(len(states) * MAX_PLAYERS, OPTION),
    )
    claims, runners, balls, count = np.empty(UNSEEN + 1, CLAIM), new_runners(), np.zeros(1, BALL), 0
    seen, chances = states[:1].copy(), np.zeros(_WAYS)
    for index in range(len(states)):
        seen[0] = states[index]
        state: Record = seen[0]
        if state.carrier == NOBODY:
            continue
        state.height_known, line_x = True, offside_line(state)
        line_up(state, races[0], True, runners)
        for row in range(state.counts[ATTACK]):
            if row == state.carrier:
                continue
            f: Record = features[count]
            option: Record = options[count]
            mate, best = state.players[ATTACK, row], 0.0
            _describe(state, row, line_x, f)
            option.of, option.row, option.claim.x, option.claim.y = index, row, mate.x, mate.y
            option.onside = min(
                max((line_x + _PLAINLY_OFF_M - mate.x) / (_PLAINLY_OFF_M - _LEVEL_M), 0.0), 1.0
            )
            leave_to(runners, state.counts[ATTACK], row)
            for way in range(_WAYS):
                chances[way] = (
                    run(state, balls[0], races[0], runners, claims)
                    if _play(state, mate, way, balls[0])
                    else 0.0
                )
                worth = chances[way] * (1 + _WORTH_PER_M * (claims[row].x - mate.x)) * (1.0, 0.95, 0.8)[way]
                if worth > best:
                    best, option.way, option.claim = worth, way, claims[row]
            f.race.to_feet, f.race.into_space, f.race.over_the_top = chances[0], chances[1], chances[2]
            count += 1
    return features[:count].view(np.float32).reshape(count, _WIDTH), options[:count]
