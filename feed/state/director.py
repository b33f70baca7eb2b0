"""Decides what one output airs. Its overlays, its socket and its vMix rows all follow the same cue."""

from math import inf

from msgspec import Struct

from ...schema.outputs import Valuation
from .clips import Playhead
from .graphics import live, recaps
from .graphics.base import Graphic, Sight
from .history import Surge
from .match import RunState
from .settings import Mode
from .story import Told
from .view import View

CLEAR_S = 0.4
"""Between two automatic graphics, for the first to fade."""


class Cue(Struct):
    graphics: dict[str, object] = {}
    """Those on air, each with what it says."""
    band: live.Band = live.Band()
    figures: Valuation | None = None
    held: bool = False
    surge: Surge | None = None
    """While its alert is on air and true."""
    replay: Playhead | None = None
    told: Told | None = None


def _graphics(figures: live.Figures) -> list[Graphic]:
    """When several automatic ones are due, the first of these has the turn."""
    return [
        *(recaps.Board(), recaps.ShotCard(), live.SetPiece(), live.GoalMouth(), live.SurgeAlert()),
        *(recaps.Score(), recaps.PlayerCard()),
        *(kind(figures) for kind in (live.Pitch, live.Meter, live.Momentum, live.Options, live.Control)),
    ]


DEFAULT_MODES: dict[str, Mode] = {one.name: one.default for one in _graphics(live.Figures())}


class Director:
    def __init__(self, run: RunState) -> None:
        self.run, self._told = run, Told()
        self.replay: Playhead | None = None
        self._clear()

    def _clear(self) -> None:
        self._figures = live.Figures()
        self._graphics = {one.name: one for one in _graphics(self._figures)}
        self._clear_at, self._is_clear = -inf, True

    def cue(self, view: View, output: str, now: float) -> Cue:
        told = self._told.read(self.run.story, self.run.history.began, view.until, view.verdicts)
        if view.state == "hidden" or (self.replay and self.replay.has_ended(now)):
            self.replay = None
        if view.state in ("hidden", "waiting", "split"):
            if not self._is_clear:
                self._clear()
            return Cue(replay=self.replay, told=told)
        sight, figures, self._is_clear = Sight(view, self.run, told, now), self._figures, False
        figures.follow(sight)
        self._choose(sight, DEFAULT_MODES | view.settings.graphics.get(output, {}))
        alert = self._graphics["surge"]
        return Cue(
            {name: one.card() for name, one in self._graphics.items() if one.slot.up},
            figures.band.shown,
            figures.valuation,
            figures.held,
            alert.surge if isinstance(alert, live.SurgeAlert) else None,
            self.replay,
            told,
        )

    def _choose(self, sight: Sight, modes: dict[str, Mode]) -> None:
        view, now, graphics = sight.view, sight.now, self._graphics
        turns = [name for name, one in graphics.items() if one.takes_turns and modes[name] == "auto"]
        is_awaited = False
        for name, graphic in graphics.items():
            slot, forced = graphic.slot, modes[name] == "on"
            # These two are drawn in one place.
            rival = graphics.get({"shot": "goal", "goal": "shot"}.get(name, ""))
            if (
                modes[name] == "off"
                or self.replay
                or (view.state == "stale" and view.age_s > graphic.bridge_s)
            ):
                slot.cut(now)
            elif slot.up:
                leaving = (is_awaited and name in turns) or (
                    name == "goal" and self._shot_waits(sight, modes)
                )
                stays = graphic.follow(sight, forced, leaving) and not leaving
                slot.want(stays or not graphic.has_been_read(now), now)
                if not slot.up and (name in turns or rival):
                    self._clear_at = now + CLEAR_S
            elif slot.may_change(now) and graphic.is_due(sight, forced):
                is_taken = now < self._clear_at or any(graphics[one].slot.up for one in turns)
                if (name in turns and (is_taken or is_awaited)) or (
                    rival and (rival.slot.up or now < self._clear_at)
                ):
                    is_awaited |= name in turns
                else:
                    slot.want(True, now)
                    graphic.begin(sight)

    def _shot_waits(self, sight: Sight, modes: dict[str, Mode]) -> bool:
        return modes["shot"] != "off" and self._graphics["shot"].is_due(sight, modes["shot"] == "on")
