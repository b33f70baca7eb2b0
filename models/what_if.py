"""States with one player changed, to ask a model what that player is worth."""

import numpy as np
from numpy.typing import NDArray

from ..compiled import Record, inner, kernel
from ..tracking.states import ATTACK, DEFENCE, MAX_PLAYERS, NOBODY, States

NOTHING, MOVE, STOP, REMOVE, ADD = range(5)
EDIT = np.dtype([*((name, "i8") for name in ("of", "does", "side", "row")), ("dx", "f8"), ("dy", "f8")])
"""A change to the state `of`. A carrier who moves takes the ball along. ADD measures from the ball."""


@inner
def set_edit(edit: Record, of: int, does: int, side: int, row: int, dx: float, dy: float) -> None:
    edit.of, edit.does, edit.side, edit.row, edit.dx, edit.dy = of, does, side, row, dx, dy


@inner
def _after_removal(index: int, row: int) -> int:
    return NOBODY if index == row else index - (index > row)


@kernel(nogil=True)
def edited(states: States, edits: NDArray[np.void]) -> States:
    out = np.empty(len(edits), states.dtype)
    for index in range(len(edits)):
        edit: Record = edits[index]
        out[index] = states[edit.of]
        state: Record = out[index]
        side, row = edit.side, edit.row
        player, count = state.players[side, row], state.counts[side]
        if edit.does == MOVE:
            player.x, player.y = player.x + edit.dx, player.y + edit.dy
            if side == ATTACK and row == state.carrier:
                state.ball.x, state.ball.y = state.ball.x + edit.dx, state.ball.y + edit.dy
        elif edit.does == STOP:
            player.vx = player.vy = 0.0
        elif edit.does == REMOVE:
            for later in range(row + 1, count):
                state.players[side, later - 1] = state.players[side, later]
            state.counts[side] = count - 1
            if side == DEFENCE:
                state.keeper = _after_removal(state.keeper, row)
            else:
                state.carrier = _after_removal(state.carrier, row)
        elif edit.does == ADD and count < MAX_PLAYERS:
            new, state.counts[side] = state.players[side, count], count + 1
            new.x, new.y = state.ball.x + edit.dx, state.ball.y + edit.dy
    return out
