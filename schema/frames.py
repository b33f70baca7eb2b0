"""The messages of the frames topic and of match files: CDF 0.3 frames with our optional fields."""

from math import nan
from typing import Annotated, Literal, get_args

from msgspec import Meta, Struct

Period = Literal["first_half", "second_half", "first_half_extratime", "second_half_extratime", "shootout"]
PERIODS: tuple[Period, ...] = get_args(Period)
Side = Literal["home", "away"]
SIDES: tuple[Side, ...] = get_args(Side)
OfficialEvent = Literal["shot", "goal", "red_card", "score"]
OFFICIAL_EVENTS: tuple[OfficialEvent, ...] = get_args(OfficialEvent)
MarkerEvent = Literal["period_end", "match_end", "split", "split_over", OfficialEvent]
STOPS_OF_PLAY = ("period_end", "match_end")
KICK_OFF_CLOCK_S: dict[Period, int] = dict(zip(PERIODS, (0, 2700, 5400, 6300, 7200), strict=True))

MAX_MESSAGE_BYTES = 65_536
MAX_LISTED_PLAYERS = 64
MAX_ID_LENGTH = 200

Int64 = Annotated[int, Meta(ge=-(2**63), le=2**63 - 1)]
Name = Annotated[str, Meta(max_length=MAX_ID_LENGTH)]
Id = Name | Int64
Goals = Annotated[int, Meta(ge=0, le=999)]


class Player(Struct, gc=False, omit_defaults=True):
    id: Id | None
    x: float | None
    y: float | None
    keeper: bool = False
    name: str | None = None
    number: Int64 | None = None


class Team(Struct, gc=False, omit_defaults=True):
    id: Id | None
    players: Annotated[list[Player], Meta(max_length=MAX_LISTED_PLAYERS)]
    name: str | None = None
    colour: str | None = None


class Teams(Struct, gc=False):
    home: Team
    away: Team


class Ball(Struct, gc=False, omit_defaults=True):
    x: float | None
    y: float | None
    z: float | None = nan
    """NaN when the feed has no such field. None is written as null, which CDF asks for."""
    status: bool | None = None
    poss_team_id: Id | None = None


class Match(Struct, gc=False, omit_defaults=True):
    id: Id
    pitch_length: float | None = None
    pitch_width: float | None = None


class Frame(Struct, gc=False, omit_defaults=True):
    """One instant of a match, in metres from the centre spot.

    Names, numbers and colours need not be on every frame: readers remember the last that they saw.
    """

    frame_id: Int64
    timestamp: str
    period: Period
    match: Match
    teams: Teams
    ball: Ball
    clock: float | None = None
    """Seconds on the match clock: 2700 at the start of the second half."""
    ends_swapped: bool = False
    """The real picture is these coordinates turned through 180 degrees."""
    run: Name | None = None
    ball_status: bool | Annotated[int, Meta(ge=0, le=1)] | None = None
    """Where CDF 0.2 has `ball.status`."""


class Marker(Struct, gc=False, omit_defaults=True):
    """Tells a break from a stall, says that a match is split, or brings an official event.

    Without `run`, it applies to every run. The fields after that are for official events.
    """

    event: MarkerEvent
    match: Match
    run: Name | None = None
    team: Side | None = None
    """For a goal, the team that it counts for."""
    player: Id | None = None
    timestamp: str | None = None
    frame_id: Int64 | None = None
    clock: float | None = None
    """The first of these three that is given says when. With none, it is the time of the last frame."""
    head: bool | None = None
    own_goal: bool = False
    home: Goals | None = None
    away: Goals | None = None

    def __post_init__(self) -> None:
        if self.event == "score":
            if self.home is None or self.away is None:
                raise ValueError("a score needs the numbers `home` and `away`")
        elif self.event in OFFICIAL_EVENTS and self.team is None:
            raise ValueError(f"a {self.event} needs a `team`, home or away")

    def applies_to(self, run: str | None) -> bool:
        return self.run is None or self.run == run
