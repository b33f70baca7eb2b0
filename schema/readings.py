"""The messages of the players topic. docs/players.md describes each field."""

from typing import Literal

from msgspec import Struct

from .frames import Period, Side

READINGS_HZ, MOST_READINGS_HZ = 5.0, 25.0
PassWay = Literal["to_feet", "into_space", "over_the_top"]
ReasonKind = Literal["numbers", "space", "pressure", "free_runner", "free_player", "cover"]


class PlayerReading(Struct, gc=False):
    """Places are in the frame's own coordinates, and values are changes in the model's headline."""

    player: str | None
    name: str | None
    team: Side
    x: float
    y: float
    contribution: float
    best_x: float | None
    best_y: float | None
    best_gain: float | None
    """All three are None for an attacker who cannot get onside in time."""
    pass_likely: float | None = None
    pass_chance: float | None = None
    pass_value: float | None = None
    pass_way: PassWay | None = None


class Control(Struct, gc=False):
    rows: int
    columns: int
    home: list[int]
    """Its chance in a hundred of being first to each cell. Rows run from least y, each from least x."""


class Reason(Struct, gc=False, omit_defaults=True):
    kind: ReasonKind
    text: str
    effect: float
    """What it adds to the value, or takes from it."""
    player: str | None = None
    metres: float | None = None
    attackers: int | None = None
    defenders: int | None = None


class Reading(Struct, gc=False):
    """Its `seq` and its times are those of the frame's valuation."""

    match: str
    run: str | None
    seq: int
    frame_id: int
    period: Period
    timestamp: str
    clock: float | None
    period_s: float | None
    model: str
    phase: int | None
    team: Side
    carrier: str | None
    players: list[PlayerReading]
    control: Control
    reasons: list[Reason]
