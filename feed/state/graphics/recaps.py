"""The graphics of what has happened. They stay true when the data stops, as it often does after a goal."""

from math import dist, inf

from msgspec import Struct, structs

from ....schema.events import Attempt, Goal
from ....schema.frames import Side
from ....schema.pitch import GOAL_LINE_X
from ....schema.shot import Shot
from ..moments import decode_valuation
from ..settings import Who
from ..story import Scored
from ..timing import Caption
from .base import Graphic, Sight

_SHOT_TO_GOAL_S, _LAST_TOUCH_S, _RECENT_S = 10.0, 4.0, 180.0


class Recap(Graphic):
    """Left to itself, it is shown once for each piece of news, if its turn comes while that is fresh."""

    bridge_s = inf
    shown_for_s, news_for_s = 7.0, 45.0

    def __init__(self) -> None:
        super().__init__()
        self._told: object = None
        self._since = -inf

    def news(self, sight: Sight) -> tuple[object, float] | None:
        """What the latest is known by, and the arrival time from which it is news."""
        raise NotImplementedError

    def has_something(self, sight: Sight) -> bool:
        return not sight.view.rebuilding

    def is_due(self, sight: Sight, forced: bool) -> bool:
        if forced or not self.has_something(sight):
            return self.has_something(sight)
        if self.slot.up:
            return sight.now - self._since < self.shown_for_s
        news = self.news(sight)
        return news is not None and news[0] != self._told and sight.view.until - news[1] < self.news_for_s

    def begin(self, sight: Sight) -> None:
        news = self.news(sight)
        self._told, self._since = news and news[0], sight.now


def _is_recent(sight: Sight, event: Attempt | Goal) -> bool:
    """In the match's own time: what a fast replay has only just sent may be long past."""
    now = sight.view.moment
    if now is None or now.period_s is None:
        return now is not None and now.period == event.period
    return now.period == event.period and now.period_s - (event.period_s or 0.0) < _RECENT_S


def _last_goal(sight: Sight) -> Scored | None:
    return next((one for one in reversed(sight.told.goals.values()) if one.counts), None)


class Strike(Struct):
    team: Side
    keeper_team: Side
    name: str | None
    goal: bool
    head: bool
    xg: float | None
    speed_kmh: float | None
    distance_m: float
    shot: Shot


class ShotCard(Recap):
    name, news_for_s = "shot", 8.0

    def __init__(self) -> None:
        super().__init__()
        self.caption = self._card = Caption[Strike | None](None)
        self._found: tuple[object, tuple[int, float, Strike] | None] = (None, None)

    def news(self, sight: Sight) -> tuple[object, float] | None:
        found, deeds = self._latest(sight), (sight.told.last_shot, _last_goal(sight))
        is_recent = found and any(
            one and one.id == found[0] and _is_recent(sight, one.event) for one in deeds
        )
        return found[:2] if found and is_recent else None

    def has_something(self, sight: Sight) -> bool:
        return self._latest(sight) is not None

    def begin(self, sight: Sight) -> None:
        super().begin(sight)
        found = self._latest(sight)
        self._card.put(found and found[2], sight.now)

    def follow(self, sight: Sight, forced: bool, leaving: bool) -> bool:
        found = self._latest(sight)
        if found and found[2] != self._card.shown and not leaving and self.has_been_read(sight.now):
            self.begin(sight)
        return self.is_due(sight, forced)

    def card(self) -> Strike | None:
        return self._card.shown

    def _latest(self, sight: Sight) -> tuple[int, float, Strike] | None:
        struck, goal = sight.told.last_shot, _last_goal(sight)
        if (key := (struck and struck.id, goal and (goal.id, goal.event.seq))) != self._found[0]:
            self._found = key, self._find(sight, goal)
        return self._found[1]

    def _find(self, sight: Sight, goal: Scored | None) -> tuple[int, float, Strike] | None:
        struck, found = sight.told.last_shot, None
        if struck and (event := struck.event).shot and event.team:
            speed_kmh = event.speed and round(3.6 * event.speed, 0)
            card = _strike(sight, event.team, event.player, event.shot)
            found = (
                struck.id,
                struck.arrived,
                structs.replace(card, head=bool(event.head), xg=event.xg, speed_kmh=speed_kmh),
            )
        if goal is None or goal.event.own_goal or not (scored := goal.event).team:
            return found
        if struck and found and (struck.event.team, struck.event.period) == (scored.team, scored.period):
            after_s = (scored.period_s or 0.0) - (struck.event.period_s or 0.0)
            if -1 <= after_s <= _SHOT_TO_GOAL_S:
                name = sight.run.line_ups[scored.team].names.get(scored.player or "") or found[2].name
                return found[0], found[1], structs.replace(found[2], goal=True, name=name)
        if found and found[1] > goal.arrived:
            return found
        # Tracking missed the strike, so the card has the scorer's last sight of goal.
        names = sight.run.line_ups[scored.team].names
        for moment in reversed(sight.run.moments):
            before_s = (scored.period_s or 0.0) - (moment.period_s or 0.0)
            is_near = (moment.period, moment.team) == (
                scored.period,
                scored.team,
            ) and 0 <= before_s <= _LAST_TOUCH_S
            if is_near and (shot := (play := decode_valuation(moment.raw_valuation)).shot):
                if scored.player and play.carrier != scored.player and play.carrier in names:
                    break  # That was the pass before it.
                return (
                    goal.id,
                    goal.arrived,
                    structs.replace(_strike(sight, scored.team, scored.player, shot), goal=True),
                )
        return found


def _strike(sight: Sight, team: Side, player: str | None, shot: Shot) -> Strike:
    name, distance_m = sight.run.line_ups[team].names.get(player or ""), dist(shot.ball, (GOAL_LINE_X, 0))
    return Strike(
        team,
        "away" if team == "home" else "home",
        name,
        False,
        False,
        shot.xg,
        None,
        round(distance_m, 1),
        shot,
    )


class Score(Recap):
    """The score and the xG race, which are on the board."""

    name = "score"

    def __init__(self) -> None:
        super().__init__()
        self._known: tuple[object, float] | None = None

    def news(self, sight: Sight) -> tuple[object, float] | None:
        if self._known is None or sight.view.rebuilding:
            goal = _last_goal(sight)
            self._known = sight.told.score, goal.arrived if goal and _is_recent(sight, goal.event) else -inf
        elif self._known[0] != sight.told.score:
            self._known = sight.told.score, sight.view.until
        return self._known


class Figures(Struct):
    team: Side
    name: str | None
    number: int | None
    passes: int
    passes_completed: int
    pass_value: float
    shots: int
    xg: float
    goals: int


class PlayerCard(Recap):
    """When it is on, of the operator's choice or else of whoever has the ball. Otherwise of a scorer."""

    name = "player"
    _CARRIER_S = 5.0

    def __init__(self) -> None:
        super().__init__()
        self.caption = self._card = Caption[Figures | None](None)
        self._who: Who | None = None
        self._chosen_at = -inf

    def news(self, sight: Sight) -> tuple[object, float] | None:
        goal = _last_goal(sight)
        if goal and goal.event.player and not goal.event.own_goal and _is_recent(sight, goal.event):
            return goal.id, goal.arrived
        return None

    def is_due(self, sight: Sight, forced: bool) -> bool:
        play, goal = sight.view.valuation, _last_goal(sight)
        if not forced:
            if not self.slot.up:
                self._who = goal and (goal.event.team or "home", goal.event.player or "")
        elif sight.view.settings.player:
            self._who = sight.view.settings.player
        elif play and play.team and play.carrier and sight.now - self._chosen_at > self._CARRIER_S:
            line_up = sight.run.line_ups[play.team]
            if play.carrier in line_up.numbers or play.carrier in line_up.names:
                self._who, self._chosen_at = (play.team, play.carrier), sight.now
        return self._who is not None and super().is_due(sight, forced)

    def begin(self, sight: Sight) -> None:
        super().begin(sight)
        self._card.put(self._figures(sight), sight.now)

    def follow(self, sight: Sight, forced: bool, leaving: bool) -> bool:
        stays = self.is_due(sight, forced)
        if stays and not leaving and self.has_been_read(sight.now):
            self._card.offer(self._figures(sight), sight.now)
        return stays

    def card(self) -> Figures | None:
        return self._card.shown

    def _figures(self, sight: Sight) -> Figures:
        assert self._who
        (side, player), told = self._who, sight.told
        sums, line_up = told.totals.of(side, player), sight.run.line_ups[side]
        goals = [one.event for one in told.goals.values() if one.counts and not one.event.own_goal]
        return Figures(
            side,
            line_up.names.get(player),
            line_up.numbers.get(player),
            int(sums["passes"]),
            int(sums["passes_completed"]),
            round(sums["pass_value"], 2),
            int(sums["shots"]),
            round(sums["xg"], 2),
            sum((one.team, one.player) == self._who for one in goals),
        )


class Board(Recap):
    """The half-time and full-time board."""

    name, shown_for_s = "board", 30.0

    def news(self, sight: Sight) -> tuple[object, float] | None:
        view, stop = sight.view, sight.run.stop
        return (
            ((view.interval, view.moment.period), stop.arrived)
            if view.interval and view.moment and stop
            else None
        )

    def follow(self, sight: Sight, forced: bool, leaving: bool) -> bool:
        return self.is_due(sight, forced) and (forced or sight.view.interval is not None)
