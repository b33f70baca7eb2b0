"""A few facts that explain a value. Each is weighed by what the model says would happen without it."""

from collections.abc import Sequence
from math import hypot

import numpy as np
from numpy.typing import NDArray

from ....compiled import Record, inner, kernel
from ....schema.pitch import GOAL_LINE_X
from ....schema.readings import PlayerReading, Reason, ReasonKind
from ....tracking.states import ATTACK, DEFENCE, NOBODY, States
from .positioning import nearest_defender

MOST_REASONS = 3
_NONE, _NUMBERS, _SPACE, _PRESSURE, _FREE_RUNNER, _FREE_PLAYER, _COVER = range(7)
_FACT = np.dtype([("kind", "i8"), ("effect", "f8"), ("player", "i8"), ("number", "f8"), ("against", "i8")])
"""`player` counts the attackers first, and then the defenders."""
_LEAST_EFFECT, _LEAST_SHARE = 0.002, 0.08
_FREE_M, _PRESSED_M, _RUNNING_SPEED = 4.0, 2.5, 3.5
_LEVEL_M, _MOST_DEFENDERS, _FROM_X = 2.0, 4, -10.0


@inner
def _offer(
    facts: NDArray[np.void], least: float, kind: int, effect: float, player: int, number: float, against: int
) -> None:
    """Keep it if it is among the strongest, which come first."""
    at = len(facts)
    while abs(effect) >= least and at > 0 and abs(effect) > abs(facts[at - 1].effect):
        at -= 1
        if at + 1 < len(facts):
            facts[at + 1] = facts[at]
    if at < len(facts):
        fact: Record = facts[at]
        fact.kind, fact.effect, fact.player, fact.number, fact.against = kind, effect, player, number, against


@inner
def _nearer_the_goal(state: Record, side: int) -> int:
    """Than the ball, or level with it. The keeper is not counted."""
    count, ball_m = 0, hypot(GOAL_LINE_X - state.ball.x, state.ball.y)
    for row in range(state.counts[side]):
        player = state.players[side, row]
        is_near = hypot(GOAL_LINE_X - player.x, player.y) < ball_m + _LEVEL_M or player.x > state.ball.x
        count += (is_near or row == state.carrier) if side == ATTACK else (is_near and row != state.keeper)
    return count


@kernel(nogil=True, error_model="numpy")
def find_facts(states: States, work: NDArray[np.void]) -> NDArray[np.void]:
    """(n, MOST_REASONS)"""
    all_facts = np.zeros((len(states), MOST_REASONS), _FACT)
    for index in range(len(states)):
        state: Record = states[index]
        out: Record = work[index]
        facts, least, attackers = (
            all_facts[index],
            max(_LEAST_EFFECT, _LEAST_SHARE * out.value * (1 - out.value)),
            state.counts[ATTACK],
        )
        presser = NOBODY
        if state.carrier != NOBODY:
            ours, theirs = _nearer_the_goal(state, ATTACK), _nearer_the_goal(state, DEFENCE)
            if theirs <= min(ours, _MOST_DEFENDERS) and state.ball.x > _FROM_X:
                _offer(
                    facts, least, _NUMBERS, max(out.value - out.with_another_defender, 0.0), 0, ours, theirs
                )
            nearest, room_m = nearest_defender(state, state.ball.x, state.ball.y)
            if room_m > _FREE_M:
                _offer(facts, least, _SPACE, max(out.value - out.when_pressed, 0.0), state.carrier, room_m, 0)
            elif room_m < _PRESSED_M:
                presser, effect = nearest, min(-out.players[DEFENCE, nearest].contribution, 0.0)
                _offer(facts, least, _PRESSURE, effect, attackers + nearest, room_m, 0)

        free, free_m, most = NOBODY, 0.0, 0.0
        for row in range(attackers):
            player, found = state.players[ATTACK, row], out.players[ATTACK, row]
            if row != state.carrier and not found.offside and found.contribution > most:
                room_m = nearest_defender(state, player.x, player.y)[1]
                if room_m > _FREE_M:
                    free, free_m, most = row, room_m, found.contribution
        if free != NOBODY:
            runs = state.players[ATTACK, free].vx > _RUNNING_SPEED
            _offer(facts, least, _FREE_RUNNER if runs else _FREE_PLAYER, most, free, free_m, 0)

        cover, most = NOBODY, 0.0
        for row in range(state.counts[DEFENCE]):
            goal_side = state.players[DEFENCE, row].x > state.ball.x
            if row != presser and goal_side and out.players[DEFENCE, row].contribution > most:
                cover, most = row, out.players[DEFENCE, row].contribution
        if cover != NOBODY:
            player = state.players[DEFENCE, cover]
            _offer(
                facts,
                least,
                _COVER,
                -most,
                attackers + cover,
                hypot(player.x - state.ball.x, player.y - state.ball.y),
                0,
            )
    return all_facts


def in_words(
    facts: Sequence[tuple[int, float, int, float, int]], players: Sequence[PlayerReading]
) -> list[Reason]:
    reasons = []
    for kind, effect, index, number, against in facts:
        if kind == _NONE:
            break
        who, effect, metres = players[index], round(effect, 4), round(number, 1)
        if kind == _NUMBERS:
            text = f"{number:.0f} against {against}"
            reasons.append(Reason("numbers", text, effect, attackers=int(number), defenders=against))
        else:
            name, words, somebody = _WORDS[kind]
            reasons.append(
                Reason(name, words.format(who.name or somebody, max(number, 1)), effect, who.player, metres)
            )
    return reasons


_WORDS: dict[int, tuple[ReasonKind, str, str]] = {
    _SPACE: ("space", "The nearest defender is {1:.0f} m off", ""),
    _PRESSURE: ("pressure", "{} is pressing the ball, {:.0f} m away", "A defender"),
    _FREE_RUNNER: ("free_runner", "{} is running free, {:.0f} m from a defender", "An attacker"),
    _FREE_PLAYER: ("free_player", "{} is unmarked, {:.0f} m from a defender", "An attacker"),
    _COVER: ("cover", "{} is covering, {:.0f} m from the ball", "A defender"),
}
