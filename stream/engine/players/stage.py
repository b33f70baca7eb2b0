"""The stage itself: which frames get a reading, and how its numbers become a message."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from ....compiled import Record, inner, kernel
from ....models.control import COLUMNS, ROWS, attack_control
from ....models.pass_features import WAYS
from ....models.what_if import edited
from ....schema.frames import SIDES
from ....schema.lineups import LineUp
from ....schema.pitch import GOAL_LINE_X
from ....schema.readings import Control, PlayerReading, Reading
from ....schema.topics import PLAYERS
from ....tracking.memory import Memory, zeros
from ....tracking.states import ATTACK, MAX_PLAYERS, States
from ..results import Results
from ..stage import Setup, Stage, TrackedBatch
from . import positioning
from .reasons import find_facts, in_words
from .records import MEMORY, WORK

_READINGS_AT_A_TIME = 12
"""So that the changed states stay in the CPU's cache."""
_ROW = np.dtype(
    [
        *((name, "i8") for name in ("side", "id_at", "id_end", "has_spot", "way")),
        *((name, "f8") for name in ("x", "y", "contribution", "best_x", "best_y", "best_gain")),
        *((name, "f8") for name in ("pass_likely", "pass_chance", "pass_value")),
    ]
)
"""One player as the message has them. `way` is -1 for one who is no option for a pass."""


class PlayersStage(Stage):
    """A match's note has the names of its two sides."""

    name = "players"
    can_wait = True

    def __init__(self, setup: Setup) -> None:
        self.memory = Memory(MEMORY, note=tuple[LineUp, LineUp], tick=-1)
        self._model, self._passes = setup.model, setup.pass_model
        self._period_us = round(1e6 / setup.players_hz) if setup.players_hz else 0

    def run(self, tracked: TrackedBatch, out: Results) -> None:
        rows, notes = tracked.batch.rows, self.memory.notes
        names = tracked.batch.names[::-1]

        def learn_names(up_to_row: int) -> None:
            while names and names[-1][0] <= up_to_row:
                row, side, _, named = names.pop()
                notes.setdefault(rows[row].of.slot, (LineUp(), LineUp()))[side].learn_names(named)

        if self._period_us and len(tracked.states):
            work = zeros(len(tracked.states), WORK)
            due = positioning.plan(tracked.steps, tracked.states, self.memory.records, self._period_us, work)
            for start in range(0, due, _READINGS_AT_A_TIME):
                some = work[start : min(start + _READINGS_AT_A_TIME, due)]
                readings = self._read(tracked, some)
                for row in some["row"].tolist():
                    learn_names(row)
                    out.topics[PLAYERS.name].add(next(readings), rows[row].position)
        learn_names(len(rows))

    def _values(self, held: States, edits: NDArray[np.void]) -> NDArray[np.float32]:
        changed = edited(held, edits)
        if len(changed) and not held["placed"].any():
            return self._model.predict(changed)
        return self._model.appraise(changed).values

    def _read(self, tracked: TrackedBatch, work: NDArray[np.void]) -> Iterator[Reading]:
        states, memories = tracked.states.take(work["state"]), self.memory.records
        held, kept = self._model.appraise.at_a_foot(states)
        asked = positioning.first_questions(states, held, work)
        asked = positioning.second_questions(states, asked, self._values(held, asked), kept, memories, work)
        positioning.settle(states, asked, self._values(held, asked), memories, work)
        grids = attack_control(states, self._model.appraise.race)
        numbers = iter(_rows(states, work, self._passes.rate(states, self._model), grids).tolist())
        each = zip(
            work["state"].tolist(),
            states["counts"].tolist(),
            grids.reshape(len(states), -1).tolist(),
            find_facts(states, work).tolist(),
        )

        player_id = tracked.batch.player_id
        for index, counts, grid, facts in each:
            v, line_ups = tracked.valuations[index], self.memory.notes.get(tracked.slots[index])
            names = (line_ups[0].names, line_ups[1].names) if line_ups else ({}, {})
            players = []
            for (
                side,
                id_at,
                id_end,
                has_spot,
                way,
                x,
                y,
                adds,
                best_x,
                best_y,
                gain,
                likely,
                chance,
                value,
            ) in islice(numbers, sum(counts)):
                known_as = player_id(id_at, id_end)
                player = PlayerReading(
                    known_as, names[side].get(known_as), SIDES[side], x, y, adds, best_x, best_y, gain
                )
                if way >= 0:
                    player.pass_likely, player.pass_chance, player.pass_value, player.pass_way = (
                        likely,
                        chance,
                        value,
                        WAYS[way],
                    )
                if not has_spot:
                    player.best_x = player.best_y = player.best_gain = None
                players.append(player)
            assert v.team is not None
            yield Reading(
                v.match, v.run, v.seq, v.frame_id, v.period, v.timestamp, v.clock, v.period_s, v.model,
                v.phase, v.team, v.carrier, players, Control(ROWS, COLUMNS, grid), in_words(facts, players),
            )  # fmt: skip

    def is_sound(self, tracking: NDArray[np.void]) -> bool:
        counts = self.memory.records["counts"]
        return bool(np.all((counts >= 0) & (counts <= MAX_PLAYERS)))


@inner
def _rounded(number: float, scale: float) -> float:
    return np.rint(number * scale) / scale + 0.0  # Adding zero turns -0.0 into 0.0.


@kernel(nogil=True)
def _rows(
    states: States, work: NDArray[np.void], rated: NDArray[np.void], grids: NDArray[np.uint8]
) -> NDArray[np.void]:
    """A _ROW for each player, attackers first. Makes `grids` home's, in the frame's coordinates."""
    rows, at = np.empty(len(states) * 2 * MAX_PLAYERS, _ROW), 0
    for index in range(len(states)):
        state: Record = states[index]
        one: Record = work[index]
        turn, shift_m = one.direction, GOAL_LINE_X - state.length_m / 2
        for role in range(2):
            for row in range(state.counts[role]):
                player, found = state.players[role, row], one.players[role, row]
                out: Record = rows[at]
                option: Record = rated[index, row]
                at += 1
                out.side, out.id_at, out.id_end, out.has_spot = (
                    one.team ^ role,
                    player.id_at,
                    player.id_end,
                    not found.stranded,
                )
                out.x, out.y = _rounded(turn * (player.x - shift_m), 100), _rounded(turn * player.y, 100)
                out.best_x = _rounded(turn * (player.x + found.dx - shift_m), 100)
                out.best_y = _rounded(turn * (player.y + found.dy), 100)
                out.contribution, out.best_gain = _rounded(found.contribution, 1e5), _rounded(found.gain, 1e5)
                out.way = option.way if role == ATTACK and option.likely == option.likely else -1
                out.pass_likely, out.pass_chance = _rounded(option.likely, 1e4), _rounded(option.chance, 1e4)
                out.pass_value = _rounded(option.value, 1e4)
        cells = grids[index].reshape(-1)
        for cell in range(len(cells) // 2 if turn < 0 else 0):
            cells[cell], cells[-1 - cell] = cells[-1 - cell], cells[cell]
        for cell in range(len(cells) if one.team else 0):
            cells[cell] = 100 - cells[cell]
    return rows[:at]
