"""The messages of the events topic. docs/events.md describes each field."""

from typing import Literal

from msgspec import Struct

from .frames import Period, Side
from .outputs import Values
from .play import RestartKind
from .shot import Shot

Place = tuple[float, float]
"""In the frame's own coordinates."""
Deed = Literal["carry", "pass", "shot"]
Score = tuple[int, int]
"""Home and away."""


class _Event(Struct, tag_field="event"):
    """`seq` rises within a match and run. The frame and times are those of the deed, which may be past."""

    match: str
    run: str | None
    seq: int
    phase: int | None
    team: Side | None
    player: str | None
    frame_id: int
    period: Period
    timestamp: str
    clock: float | None
    period_s: float | None
    source: Literal["tracking", "official"] = "tracking"
    replaces: int | None = None
    """The `seq` of an earlier event of the same deed, which this one confirms or corrects."""

    @property
    def event(self) -> str:
        return str(self.__struct_config__.tag)


class Touch(_Event, tag="touch"):
    start: Place | None = None


class Pass(_Event, tag="pass"):
    receiver: str | None = None
    complete: bool = False
    start: Place | None = None
    end: Place | None = None
    duration_s: float | None = None
    chance: float | None = None
    delta: Values | None = None
    target: str | None = None
    value: float | None = None
    best_target: str | None = None
    best_chance: float | None = None
    best_value: float | None = None
    choice: float | None = None
    """`chance` times `value`, as a share of the same for the best option."""


class Attempt(_Event, tag="shot"):
    start: Place | None = None
    xg: float | None = None
    speed: float | None = None
    head: bool | None = None
    on_target: bool | None = None
    shot: Shot | None = None


class Goal(_Event, tag="goal"):
    confirmed: bool = False
    own_goal: bool | None = None
    score: Score = (0, 0)


class Turnover(_Event, tag="turnover"):
    after: Deed = "carry"
    lost: Values | None = None


class Restart(_Event, tag="restart"):
    kind: RestartKind | None = None
    start: Place | None = None


class RedCard(_Event, tag="red_card"):
    pass


class NewScore(_Event, tag="score"):
    score: Score = (0, 0)


Event = Touch | Pass | Attempt | Goal | Turnover | Restart | RedCard | NewScore
