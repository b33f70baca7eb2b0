"""The graphics of play as it happens."""

from math import inf
from typing import Literal

from msgspec import Struct

from ....schema.frames import Side
from ....schema.outcomes import headline, headline_name
from ....schema.outputs import VALUED, Valuation
from ....schema.shot import Shot
from ..history import Surge
from ..timing import Caption
from .base import Graphic, Sight

HOLD_S, BRIDGE_S, BETWEEN_TOUCHES_S = 1.5, 8.0, 0.7
"""How long the meter keeps a lost value, a panel outlasts the data, and a shot stays on between touches."""
_MOMENTUM_EVERY_S, _MOMENTUM_FOR_S = 600, 10.0
_DANGEROUS_RESTART = 0.1


class Band(Struct, frozen=True):
    """The meter's caption. With a `team` it has figures."""

    team: Side | None = None
    restart: str | None = None
    dead_ball: bool = False


class Figures:
    """The on-air number, held through short drop-outs. The meter, the mini pitch and vMix all show it."""

    def __init__(self) -> None:
        self.band = Caption(Band())
        self.valuation: Valuation | None = None
        self.held = False
        """They are the last ones known, and must not look fresh."""
        self._valued_at = -inf

    def follow(self, sight: Sight) -> None:
        view, now, band = sight.view, sight.now, self.band
        play = view.valuation
        valued = play if play and play.status in VALUED and headline(play) is not None else None
        wanted = Band(dead_ball=bool(play and play.status == "dead_ball"))
        if valued:
            wanted = Band(valued.team, valued.restart if valued.status == "set_piece" else None)
        if band.shown.team and (play is None or now - self._valued_at > 2 * HOLD_S):
            band.put(wanted, now)
        elif valued or (
            play and (not band.shown.team or play.restart == "kick_off" or now - self._valued_at > HOLD_S)
        ):
            band.offer(wanted, now)
        if valued and valued.team == band.shown.team:
            self.valuation, self._valued_at = valued, now
        elif not band.shown.team:
            self.valuation = None
        is_overdue = view.age_s > view.fresh_for_s / 2
        self.held = self.valuation is not None and (self.valuation is not valued or is_overdue)


class Panel(Graphic):
    """Left to itself, it is on air while an attack is dangerous."""

    default, bridge_s = "on", BRIDGE_S
    from_value = 0.2

    def __init__(self, figures: Figures) -> None:
        super().__init__()
        self._figures = figures

    def is_due(self, sight: Sight, forced: bool) -> bool:
        if forced:
            return sight.view.state == "on_air" or (self.slot.up and sight.view.state == "stale")
        if self._figures.held and not self.slot.up:
            return False
        return (headline(self._figures.valuation) or 0) >= self.from_value / (2 if self.slot.up else 1)


class Meter(Panel):
    name = "meter"

    def __init__(self, figures: Figures) -> None:
        super().__init__(figures)
        self.caption = figures.band

    def begin(self, sight: Sight) -> None:
        self._figures.band.put(self._figures.band.shown, sight.now)


class Pitch(Panel):
    name, from_value = "pitch", 0.35


class Options(Panel):
    """A layer of the mini pitch."""

    name, default, takes_turns, from_value = "options", "auto", False, 0.1


class Control(Options):
    name, default = "control", "off"


class Momentum(Panel):
    name = "momentum"
    _shown_for, _since = 0, 0.0

    def is_due(self, sight: Sight, forced: bool) -> bool:
        if forced or sight.view.rebuilding:
            return not sight.view.rebuilding and super().is_due(sight, forced)
        if self.slot.up:
            return sight.now - self._since < _MOMENTUM_FOR_S
        return sight.view.state == "on_air" and self._spell(sight) != self._shown_for

    def begin(self, sight: Sight) -> None:
        self._shown_for, self._since = self._spell(sight), sight.now

    @staticmethod
    def _spell(sight: Sight) -> int:
        return int((sight.view.moment and sight.view.moment.clock_s) or 0) // _MOMENTUM_EVERY_S


def _is_over_for(team: Side, play: Valuation | None) -> bool:
    return play is None or play.team not in (None, team) or play.status in ("dead_ball", "set_piece")


class Aim(Struct):
    """`team` is None once the chance has gone, while the graphic sees out its time."""

    team: Side | None
    keeper_team: Side
    shot: Shot | None


class GoalMouth(Graphic):
    name = "goal"

    def __init__(self) -> None:
        super().__init__()
        self.caption = self._shot = Caption[Shot | None](None)
        self._team: Side = "home"
        self._seen_at, self._is_over = -inf, False

    def is_due(self, sight: Sight, forced: bool) -> bool:
        play = sight.view.valuation
        return bool(play and play.status == "live" and play.team and play.shot)

    def begin(self, sight: Sight) -> None:
        play = sight.view.valuation
        assert play and play.team
        self._team, self._seen_at, self._is_over = play.team, sight.now, False
        self._shot.put(play.shot, sight.now)

    def follow(self, sight: Sight, forced: bool, leaving: bool) -> bool:
        play = sight.view.valuation
        self._is_over |= _is_over_for(self._team, play)
        if play and play.shot and not (self._is_over or leaving):
            self._seen_at = sight.now
            self._shot.offer(play.shot, sight.now)
        return not self._is_over and sight.now - self._seen_at < BETWEEN_TOUCHES_S

    def card(self) -> Aim:
        return Aim(
            None if self._is_over else self._team,
            "away" if self._team == "home" else "home",
            self._shot.shown,
        )


class Alert(Struct):
    """`team` goes as soon as the alert is no longer true. Its words follow, once they have been read."""

    team: Side | None
    swing: float
    says: Literal["rising", "over"]


class SurgeAlert(Graphic):
    name = "surge"

    def __init__(self) -> None:
        super().__init__()
        self.caption = self._words = Caption[tuple[float, Literal["rising", "over"]]]((0.0, "rising"))
        self._surge: Surge | None = None
        self._floor, self._is_over = 0.0, False

    @property
    def surge(self) -> Surge | None:
        return self._surge if self.slot.up and not self._is_over else None

    def is_due(self, sight: Sight, forced: bool) -> bool:
        new, play = sight.run.history.surge(sight.view.until), sight.view.valuation
        if new is None or new == self._surge or play is None or play.status != "live":
            return False
        return play.team == new.team and (headline(play) or 0) >= new.swing / 2

    def begin(self, sight: Sight) -> None:
        surge = self._surge = sight.run.history.surge(sight.view.until)
        assert surge
        # It is true until half of the rise has gone.
        self._floor, self._is_over = (
            max((headline(sight.view.valuation) or 0) - surge.swing, 0) + surge.swing / 2,
            False,
        )
        self._words.put((surge.swing, "rising"), sight.now)

    def follow(self, sight: Sight, forced: bool, leaving: bool) -> bool:
        assert self._surge
        value = headline(sight.view.valuation)
        self._is_over |= _is_over_for(self._surge.team, sight.view.valuation) or (
            value is not None and value < self._floor
        )
        if self._is_over and not self.slot.may_change(sight.now):
            self._words.offer((self._surge.swing, "over"), sight.now)
        elif not (self._is_over or leaving) and self.has_been_read(sight.now) and self.is_due(sight, forced):
            self.begin(sight)
        return not self._is_over and sight.run.history.surge(sight.view.until) is not None

    def card(self) -> Alert:
        return Alert(self.surge and self.surge.team, *self._words.shown)


class Placed(Struct):
    team: Side | None
    restart: str | None
    outcome: str | None
    value: float
    goal: float | None


class SetPiece(Graphic):
    name = "set_piece"

    def __init__(self) -> None:
        super().__init__()
        self.caption = self._placed = Caption[Placed | None](None)

    def is_due(self, sight: Sight, forced: bool) -> bool:
        placed = self._read(sight)
        return placed is not None and (forced or self.slot.up or placed.value >= _DANGEROUS_RESTART)

    def begin(self, sight: Sight) -> None:
        self._placed.put(self._read(sight), sight.now)

    def follow(self, sight: Sight, forced: bool, leaving: bool) -> bool:
        if (placed := self._read(sight)) and not leaving:
            self._placed.offer(placed, sight.now)
        return placed is not None

    def card(self) -> Placed | None:
        return self._placed.shown

    @staticmethod
    def _read(sight: Sight) -> Placed | None:
        play = sight.view.valuation
        if not (play and play.status == "set_piece" and play.team and play.restart):
            return None
        goal = None if play.goal is None else round(play.goal, 2)
        return Placed(play.team, play.restart, headline_name(play), round(headline(play) or 0, 2), goal)
