"""One frame, and what would change if its players stood elsewhere."""

from dataclasses import dataclass, replace
from functools import cached_property
from html import escape
from math import hypot, isfinite
from typing import TYPE_CHECKING, Any

import numpy as np
from msgspec import structs

from ...errors import PitchpulseError
from ...exports import shapes
from ...exports.names import Names
from ...models.shot import ShotModel
from ...models.what_if import EDIT, MOVE, REMOVE, edited
from ...schema.frames import SIDES, Side
from ...schema.outcomes import OUTCOME_BY_NAME, OUTCOME_NAMES, ZONES, is_within
from ...schema.outputs import Valuation
from ...schema.pitch import GOAL_LINE_X
from ...schema.play import CONTROLLED
from ...schema.readings import READINGS_HZ, Reading, Reason
from ...schema.shot import Shot
from ...stream.engine.players.stage import PlayersStage
from ...stream.engine.results import Results
from ...stream.engine.shots import has_shot_on
from ...stream.engine.stage import Setup, TrackedBatch
from ...tracking.open_matches import OpenRun
from ...tracking.states import ATTACK, DEFENCE
from ..digest import Digest
from .frames import data_frame

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_OFF_PITCH_M = 3.0


class Chances(dict[str, float | None]):
    """By outcome: `values["threat"]`, or `values.threat`."""

    def __getattr__(self, name: str) -> float | None:
        if name not in self:
            raise AttributeError(name)
        return self[name]


@dataclass(frozen=True)
class Explanation:
    """Printed, it is a sentence or two. `reasons` has the same facts as numbers."""

    summary: str
    reasons: list[Reason]

    def __repr__(self) -> str:
        return "\n".join([self.summary, *(f"- {self._line(reason)}" for reason in self.reasons)])

    def _repr_html_(self) -> str:
        items = "".join(f"<li>{escape(self._line(reason))}</li>" for reason in self.reasons)
        return f"<p>{escape(self.summary)}</p><ul>{items}</ul>"

    @staticmethod
    def _line(reason: Reason) -> str:
        return f"{reason.text} ({100 * reason.effect:+.1f} points)"


def moment_of(tracked: TrackedBatch, index: int, setup: Setup, digest: Digest) -> Moment:
    """Of one state, cut out as a batch of its own."""
    row = int(np.flatnonzero((tracked.steps["valued"] != 0) & (tracked.steps["state"] == index))[0])
    step, valuation = tracked.steps[row : row + 1].copy(), tracked.valuations[index]
    step["state"] = step["slot"] = 0
    own = structs.replace(tracked.batch.rows[row], of=OpenRun(valuation.match, valuation.run, 0))
    names = [(0, side, None, digest.line_ups[name].names) for side, name in enumerate(SIDES)]
    batch = structs.replace(tracked.batch, rows=[own], names=names)
    alone = TrackedBatch(
        batch, step, tracked.states[index : index + 1].copy(), [valuation], [0], [0], [valuation]
    )
    alone.xg = None if tracked.xg is None else tracked.xg[index : index + 1]
    return Moment(alone, setup, digest)


@dataclass(frozen=True, repr=False)
class Moment:
    """What the model makes of one frame, with the velocities that play gave it and none of the smoothing.

    A what-if gives a new moment, so they can be chained. Places are in metres, as in the tables.
    """

    _tracked: TrackedBatch
    _setup: Setup
    digest: Digest
    changes: tuple[str, ...] = ()
    """The what-ifs that led to it, in words."""

    @property
    def valuation(self) -> Valuation:
        """The real frame's message, whose values are smoothed as on air."""
        return self._tracked.valuations[0]

    @property
    def ball(self) -> tuple[float, float]:
        ball = self._state["ball"]
        return self._on_pitch(ball["x"], ball["y"])

    @cached_property
    def shot(self) -> Shot | None:
        """With `xg`, if the player on the ball is in range."""
        states = self._tracked.states
        if not has_shot_on(self._tracked.steps, states):
            return None
        return ShotModel(self._setup.shot_cells).assess(states)[0]

    @cached_property
    def values(self) -> Chances:
        model, states = self._setup.model, self._tracked.states
        in_flight = self._tracked.xg if self.valuation.ball_state == "shot" else None
        xg = np.array([self.shot.xg or 0.0]) if self.shot else in_flight
        found = dict(zip(model.outcomes, model.appraise(states, xg).values[0].tolist(), strict=True))
        ball, reached = self._state["ball"], int(self._tracked.steps["reached"][0])
        for bit, (name, zone) in enumerate(ZONES.items()):
            inside = is_within(GOAL_LINE_X - ball["x"], ball["y"], *zone.bounds_m(model.zones))
            if name in found and (reached >> bit & 1 or (inside and self._state["ball_state"] == CONTROLLED)):
                found[name] = 1.0
        return Chances({name: round(found[name], 4) if name in found else None for name in OUTCOME_NAMES})

    @cached_property
    def reading(self) -> Reading:
        """As on the players topic, with pitch control. Best spots are not steadied over time."""
        stage, out = PlayersStage(self._setup._replace(players_hz=READINGS_HZ)), Results.empty()
        stage.run(self._tracked, out)
        return out.readings[0]

    @property
    def players(self) -> Any:
        """A pandas data frame, with the columns of the table `players`."""
        return self.to_df()

    def to_df(self, engine: str = "pandas") -> Any:
        names, at = Names(), self.valuation
        for side in SIDES:
            names.of(at.match, at.run, side).name = self.digest.line_ups[side].name
        return data_frame(shapes.readings(names).table([self.reading]), engine)

    def explain(self) -> Explanation:
        at, model = self.valuation, self._setup.model
        assert at.team is not None
        outcome, team = OUTCOME_BY_NAME[model.outcomes[0]], self.digest.line_ups.team_name(at.team)
        carrier = self.digest.player_name(at.team, at.carrier)
        if at.status == "set_piece":
            play = f"{team} have a {(at.restart or 'set piece').replace('_', ' ')}"
        elif at.ball_state == "controlled":
            play = f"{carrier} has the ball for {team}" if carrier else f"{team} have the ball"
        else:
            play = f"{team} have a " + (
                "loose ball" if at.ball_state == "loose" else f"{at.ball_state} under way"
            )
        meaning = outcome.say(outcome.meaning, model.zones)
        what_if = f" ({'; '.join(self.changes)})" if self.changes else ""
        summary = f"{self.digest.time_text(at)}: {play}{what_if}. {meaning[0].upper()}{meaning[1:]} is "
        return Explanation(f"{summary}{self.values[outcome.name]:.1%}.", self.reading.reasons)

    def move(self, player: object, dx: float, dy: float) -> Moment:
        """With this player, by id or name, so many metres further in x and y. A carrier takes the ball."""
        role, row, name = self._find(player)
        spot, turn = self._state["players"][role, row], self.valuation.direction or 1
        x, y = self._on_pitch(spot["x"] + turn * dx, spot["y"] + turn * dy)
        length_m, width_m = self._state["length_m"], self._state["width_m"]
        if not (isfinite(hypot(x, y)) and max(abs(x) - length_m / 2, abs(y) - width_m / 2) <= _OFF_PITCH_M):
            raise PitchpulseError(f"that would put {name} off the pitch, at ({x:.1f}, {y:.1f})")
        return self._edited(f"{name} moved by {dx:g}, {dy:g} m", MOVE, role, row, turn * dx, turn * dy)

    def without(self, player: object) -> Moment:
        role, row, name = self._find(player)
        if (role, row) == (ATTACK, self._state["carrier"]):
            raise PitchpulseError(f"{name} has the ball, so there is no play without them")
        if self._state["counts"][role] == 1:
            raise PitchpulseError(f"{name} is the last of their team")
        return self._edited(f"without {name}", REMOVE, role, row, 0.0, 0.0)

    def plot(
        self, ax: Axes | None = None, pitch: Any = None, *, control: bool = True, options: int = 3
    ) -> Axes:
        """Players, the best pass `options` and pitch control. `pitch` is an mplsoccer pitch to draw on."""
        from .pitch import draw_moment

        return draw_moment(self, ax, pitch, control, options)

    def runs(self) -> list[tuple[float, float]]:
        """The velocity of each of the reading's players, in metres a second."""
        turn, state = self.valuation.direction or 1, self._state
        own = [state["players"][role, : state["counts"][role]] for role in (ATTACK, DEFENCE)]
        return [(turn * vx, turn * vy) for side in own for vx, vy in side[["vx", "vy"]].tolist()]

    def __repr__(self) -> str:
        values = ", ".join(f"{name}={chance}" for name, chance in self.values.items() if chance is not None)
        return (
            f"<Moment frame {self.valuation.frame_id}{''.join(f', {one}' for one in self.changes)}: {values}>"
        )

    def _repr_html_(self) -> str:
        from .pitch import picture_html

        return self.explain()._repr_html_() + picture_html(self)

    @property
    def _state(self) -> Any:
        return self._tracked.states[0]

    def _on_pitch(self, x: float, y: float) -> tuple[float, float]:
        turn, shift_m = self.valuation.direction or 1, GOAL_LINE_X - self._state["length_m"] / 2
        return round(float(turn * (x - shift_m)), 2), round(float(turn * y), 2)

    def _edited(self, change: str, does: int, role: int, row: int, dx: float, dy: float) -> Moment:
        states = edited(self._tracked.states, np.array([(0, does, role, row, dx, dy)], EDIT))
        return replace(
            self, _tracked=structs.replace(self._tracked, states=states), changes=(*self.changes, change)
        )

    def _find(self, player: object) -> tuple[int, int, str]:
        """An id, a name or a part of one. ("home", id) settles an id that both teams have."""
        side, wanted = player if isinstance(player, tuple) else (None, player)
        wanted, state, people = str(wanted), self._state, list[tuple[int, int, str, str]]()
        for role in (ATTACK, DEFENCE):
            own: Side = SIDES[role ^ (self.valuation.team == "away")]
            for row, at in enumerate(
                state["players"][role, : state["counts"][role]][["id_at", "id_end"]].tolist()
            ):
                if side in (None, own) and (own_id := self._tracked.batch.player_id(*at)):
                    people.append((role, row, own_id, self.digest.line_ups[own].names.get(own_id, own_id)))
        found = [one for one in people if wanted in one[2:]]
        found = found or [
            one for one in people if one[2] != one[3] and wanted.casefold() in one[3].casefold()
        ]
        if len(found) != 1:
            names = ", ".join(one[3] for one in found or people)
            raise PitchpulseError(
                f"{wanted!r} could be any of {names}"
                if found
                else f"{wanted!r} is not in view. These are: {names}"
            )
        return found[0][0], found[0][1], found[0][3]
