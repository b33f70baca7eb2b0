"""The outcomes that a model gives a chance of. Messages, exports, training and pages follow this list."""

from dataclasses import dataclass
from math import inf
from typing import Any, NamedTuple


@dataclass(frozen=True)
class Zones:
    """A model's sizes for the zones: the last `final_m` metres, and within `goal_m` of the goal's centre."""

    final_m: float = 25.0
    goal_m: float = 18.0


class Zone(NamedTuple):
    """A part of the pitch in which a possession may come to control the ball."""

    size: str
    """The field of `Zones` that has its size."""
    around_goal: bool
    """Measured from the goal's centre, not from the goal line."""
    label: str
    """Beside its chance, on air."""
    heading: str
    """Over the count of phases that reached it."""

    def bounds_m(self, zones: Zones) -> tuple[float, float]:
        """The depth and the radius that `is_within` takes."""
        size_m = float(getattr(zones, self.size))
        return (inf, size_m) if self.around_goal else (size_m, inf)


class Outcome(NamedTuple):
    """It has a horizon or a zone. In its words, `{}` stands for the seconds of one or metres of the other."""

    name: str
    title: str
    caption: str
    """With `title`, on air."""
    meaning: str
    horizon_s: float = inf
    zone: Zone | None = None

    def say(self, words: str, zones: Zones) -> str:
        return words.format(f"{getattr(zones, self.zone.size) if self.zone else self.horizon_s:g}")


# Models and snapshots hold their outcomes in this order, so a new one goes last.
OUTCOMES = (
    Outcome(
        "threat",
        title="Threat",
        caption="Chance of a shot in {} sec",
        meaning="the chance of a shot within {} seconds",
        horizon_s=10.0,
    ),
    Outcome(
        "final25",
        title="Progress",
        caption="Chance to reach final {} m",
        meaning="the chance that the possession reaches the last {} m",
        zone=Zone("final_m", around_goal=False, label="Final {} m", heading="Into the last {} m"),
    ),
    Outcome(
        "goal18",
        title="Danger",
        caption="Chance to get within {} m",
        meaning="the chance that the possession gets within {} m of the goal",
        zone=Zone("goal_m", around_goal=True, label="Within {} m", heading="Within {} m of goal"),
    ),
    Outcome(
        "goal",
        title="Goal",
        caption="Chance of a goal in {} sec",
        meaning="the chance of a goal within {} seconds",
        horizon_s=15.0,
    ),
)
OUTCOME_NAMES = tuple(outcome.name for outcome in OUTCOMES)
FIRST_OUTCOMES, LATER_OUTCOMES = OUTCOME_NAMES[:3], OUTCOME_NAMES[3:]
"""Tables and vMix rows are read by position too, so those added since 0.1.0 go at their ends."""
OUTCOME_BY_NAME = dict(zip(OUTCOME_NAMES, OUTCOMES, strict=True))
ZONES = {outcome.name: outcome.zone for outcome in OUTCOMES if outcome.zone}


def is_within(to_line_m: Any, y: Any, depth_m: float, radius_m: float) -> Any:
    """Whether a ball is in a zone. It takes numbers or arrays, and kernels compile it."""
    return (to_line_m <= depth_m) & (to_line_m**2 + y**2 <= radius_m**2)


def headline_name(values: object) -> str | None:
    """Which outcome is the on-air number: the first that the model has. None if there are no values."""
    for name in OUTCOME_NAMES:
        if getattr(values, name, None) is not None:
            return name
    return None


def headline(values: object) -> float | None:
    """The on-air number of a valuation, or of any set of values."""
    name = headline_name(values)
    return None if name is None else getattr(values, name)
