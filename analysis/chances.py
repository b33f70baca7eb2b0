"""Each attack's best moment, by the chance of a goal that it made. Highlights and the report rank these."""

from collections import Counter
from collections.abc import Container, Iterable
from dataclasses import dataclass
from typing import Literal

from ..schema.events import Attempt, Event, Goal
from ..schema.frames import Side
from ..schema.outcomes import headline
from ..schema.outputs import Valuation
from ..schema.play import RESTARTS
from .scoring import Scoring

Kind = Literal["goal", "in_the_net", "shot", "chance"]
_BUILD_UP_S, _LOOKS = 6.0, 4
_TO_A_GOAL_S, _LATE_S = 12.0, 3.0
"""An attack led to a goal if it was seen so shortly before, or seems to go on so long after."""


@dataclass
class Chance:
    team: Side
    at: Valuation | Event
    """The goal, or else the best shot, or else the best moment."""
    value: float
    peak: Valuation | None = None
    """The best moment with the ball at a foot. One that travels may reach nobody, so it never counts."""
    last: Valuation | None = None
    shot: Attempt | None = None
    goal: Goal | None = None
    started_by: str | None = None

    @property
    def kind(self) -> Kind:
        if self.goal:
            return "goal" if self.goal.confirmed else "in_the_net"
        return "shot" if self.shot else "chance"

    @property
    def player(self) -> str | None:
        if self.goal and (self.goal.player or self.goal.own_goal):
            return self.goal.player
        # Whoever had the ball before an unseen shot need not be its scorer.
        return self.shot.player if self.shot else self.peak.carrier if self.peak and not self.goal else None

    @property
    def set_piece(self) -> str | None:
        return self.started_by if self.started_by in RESTARTS else None


def worth(valuation: Valuation) -> float:
    """The chance of a goal or, under a model that lacks it, its headline."""
    return (headline(valuation) if valuation.goal is None else valuation.goal) or 0.0


def chance_of(phase: Iterable[Valuation], started_by: str | None) -> Chance | None:
    """From a phase's valuations."""
    phase = list(phase)
    peak = max((one for one in phase if one.ball_state == "controlled"), key=worth, default=None)
    if peak is None or peak.team is None:
        return None
    return Chance(peak.team, peak, worth(peak), peak, phase[-1], started_by=started_by)


def before_key_pass(phase: Iterable[Valuation], read: Container[int], peak: Valuation) -> Valuation | None:
    """The last look before the pass that made an attack's best moment, or that moment if no pass did.

    `read` has the `seq` of each valuation whose players were read.
    """
    on_ball = [
        one
        for one in phase
        if one.seq in read
        and one.ball_state == "controlled"
        and -_BUILD_UP_S <= (one.phase_s or 0) - (peak.phase_s or 0) <= 0.2
    ]
    passers = [one for one in on_ball if one.carrier != peak.carrier and one.seq < peak.seq]
    # A first-time touch leaves no time to choose a pass.
    looks = Counter(one.carrier for one in passers)
    return ([one for one in passers if looks[one.carrier] >= _LOOKS] or passers or on_ball or [None])[-1]


def ranked(attacks: Iterable[Chance], scoring: Scoring) -> list[Chance]:
    """With their shots and goals: goals first, and then by the chance."""
    chances = [Chance(**vars(one)) for one in attacks]
    by_phase = {one.at.phase: one for one in chances}

    def attack_of(event: Attempt | Goal, before_s: float) -> Chance:
        assert event.team is not None
        if (own := by_phase.get(event.phase)) and own.team == event.team and not own.goal:
            return own

        def leads_to_it(one: Chance) -> bool:
            seen, at_s = one.shot or one.last, event.period_s or 0.0
            if one.team != event.team or one.goal or seen is None or seen.period != event.period:
                return False
            return -_LATE_S <= at_s - (seen.period_s or 0.0) <= before_s

        near = max(filter(leads_to_it, chances), key=lambda one: (bool(one.shot), one.value), default=None)
        if near is None:
            chances.append(near := Chance(event.team, event, 0.0))
        return near

    for shot in sorted((shot for shot in scoring.shots if shot.team), key=lambda shot: shot.xg or 0.0):
        chance = attack_of(shot, _LATE_S)
        chance.at, chance.shot, chance.value = shot, shot, max(chance.value, shot.xg or 0.0)
    for goal in (*scoring.goals, *scoring.in_the_net):
        if goal.team:
            chance = attack_of(goal, _TO_A_GOAL_S)
            chance.at = chance.goal = goal
    return sorted(chances, key=lambda one: (one.goal is None, -one.value))
