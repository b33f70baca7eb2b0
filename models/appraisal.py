"""Values for any state. A network knows a ball at a foot, and the rest is worked out from that.

A travelling ball is worth what each attacker who may get it would then have, weighted by that chance, and
nothing if it is lost. A placed ball has the real rates of its set piece.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from ..compiled import Record, inner, kernel
from ..schema.outcomes import ZONES, Zones, is_within
from ..schema.pitch import GOAL_LINE_X
from ..schema.play import CONTROLLED, PASS, SHOT
from ..tracking.states import DEFENCE, STATE, States
from .race import CLAIM, OPTIONS, UNSEEN, Race, imagine_reception, line_up, new_runners, run, unseen_share
from .set_pieces import RATED, Rates, placed_chances

Predict = Callable[[States], NDArray[np.float32]]

_MOST_RECEIVERS, _WORTH_A_LOOK = 3, 0.1
"""A lesser chance than this, as a share of the attack's, is taken to lead to much the same as the others."""
_REBOUND = 0.015
_NO_XG = np.zeros(0)
_IMAGINED = np.dtype([("of", "i8"), ("weight", "f8"), ("doubt", "f8")])
_COLUMN = np.dtype([("rated", "i8"), ("depth_m", "f8"), ("radius_m", "f8")])
"""A model's output: its place in RATED or -1, and its zone, which is empty if it has none."""
_is_within = inner(is_within)


class Appraisal(NamedTuple):
    values: NDArray[np.float32]
    """(n, outcomes)"""
    kept: NDArray[np.float64]
    """The chance that the attack has the next touch."""


class Appraiser:
    def __init__(
        self, predict: Predict, outcomes: Sequence[str], zones: Zones, race: Race, rates: Rates
    ) -> None:
        self._predict, self.race, self._weights = predict, race.record(), rates.weights()
        columns = [
            (
                RATED.index(name) if name in RATED else -1,
                *(ZONES[name].bounds_m(zones) if name in ZONES else (-1e9, 0)),
            )
            for name in outcomes
        ]
        self._columns = np.array(columns, _COLUMN)

    def __call__(self, states: States, xg: NDArray[np.float64] | None = None) -> Appraisal:
        """`xg` is that of each state's shot, in flight or on offer, or 0."""
        kept = np.empty(len(states))
        shown, sources = _imagine(states, self.race, kept)
        values = np.zeros((len(states), len(self._columns)), np.float32)
        predicted = self._predict(shown) if len(shown) else values[:0]
        _weigh(
            states,
            shown,
            sources,
            predicted,
            self._columns,
            self._weights,
            _NO_XG if xg is None else xg,
            values,
        )
        return Appraisal(values, kept)

    def at_a_foot(self, states: States) -> tuple[States, NDArray[np.float64]]:
        """Each travelling ball as its likeliest reception, with the chance that the attack has one at all."""
        kept = np.empty(len(states))
        return _likeliest(states, *_imagine(states, self.race, kept)), kept


@njit(inline="always")
def _travels(state: Record) -> bool:
    return state.ball_state != CONTROLLED and not state.placed


@kernel(nogil=True, **OPTIONS)
def _imagine(
    states: States, races: NDArray[np.void], kept: NDArray[np.float64]
) -> tuple[States, NDArray[np.void]]:
    """The states to show the network, and for each the state that it stands for and with what weight."""
    shown = np.empty(len(states) * _MOST_RECEIVERS, STATE)
    sources = np.empty(len(shown), _IMAGINED)
    claims, runners, race, count = np.empty(UNSEEN + 1, CLAIM), new_runners(), races[0], 0
    for index in range(len(states)):
        state: Record = states[index]
        if not _travels(state):
            shown[count], sources[count].of, sources[count].weight = state, index, 1.0
            sources[count].doubt, kept[index] = 0.0, 1.0
            count += 1
            continue
        line_up(state, race, state.ball_state == PASS, runners)
        kept[index] = run(state, state.ball, race, runners, claims)
        first, total = count, 0.0
        while count < first + _MOST_RECEIVERS:
            receiver = 0
            for row in range(UNSEEN + 1):
                if claims[row].chance > claims[receiver].chance:
                    receiver = row
            claim: Record = claims[receiver]
            # A weight fades in from nothing, so the value does not jump when a receiver joins the list.
            weight = min(claim.chance, 2 * (claim.chance - _WORTH_A_LOOK * kept[index]))
            if count == first:
                weight = claim.chance
            if weight <= 0:
                break
            shown[count], sources[count].of, sources[count].weight = state, index, weight
            sources[count].doubt = race.caution * claim.time_s * unseen_share(state, DEFENCE)
            imagine_reception(state, race, receiver, claim, shown[count])
            claim.chance, total, count = 0.0, total + weight, count + 1
        for row in range(first, count):
            sources[row].weight *= kept[index] / total
    return shown[:count], sources[:count]


@kernel(nogil=True)
def _likeliest(states: States, shown: States, sources: NDArray[np.void]) -> States:
    held = states.copy()
    for row in range(len(shown) - 1, -1, -1):  # The last to be written is the likeliest.
        held[sources[row].of] = shown[row]
    for index in range(len(held)):
        state: Record = held[index]
        if not state.placed:  # Also a ball that no attacker can get.
            state.ball_state = CONTROLLED
    return held


@kernel(nogil=True, error_model="numpy")
def _weigh(
    states: States,
    shown: States,
    sources: NDArray[np.void],
    predicted: NDArray[np.float32],
    columns: NDArray[np.void],
    weights: NDArray[np.float64],
    xg: NDArray[np.float64],
    values: NDArray[np.float32],
) -> None:
    for row in range(len(shown)):
        source: Record = sources[row]
        ball, state = shown[row].ball, states[source.of]
        for k in range(len(columns)):
            # For a ball at a foot, it is the tracker that says when a zone is reached.
            there = _is_within(GOAL_LINE_X - ball.x, ball.y, columns[k].depth_m, columns[k].radius_m)
            chance = 1.0 if there and (state.placed or _travels(state)) else predicted[row, k]
            if columns[k].rated >= 0:
                chance /= 1 + source.doubt * predicted[row, 0]
            values[source.of, k] += source.weight * chance
    for index in range(len(states)):
        state: Record = states[index]
        threat = goal = 0.0
        own_xg = xg[index] if len(xg) else 0.0
        for k in range(len(columns)):
            threat = values[index, k] if columns[k].rated == 0 else threat
            goal = values[index, k] if columns[k].rated == 1 else goal
        if state.placed:
            threat, goal = placed_chances(state, weights)
        elif state.ball_state == SHOT:
            threat, goal = 1.0, own_xg + _REBOUND * (1 - own_xg)
        else:  # The network does not see the keeper, so it would miss an open goal.
            goal = max(goal, threat * own_xg)
        for k in range(len(columns)):
            if columns[k].rated >= 0:
                values[index, k] = goal if columns[k].rated else threat
