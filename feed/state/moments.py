"""What the feed keeps of each frame."""

from array import array

import msgspec
from msgspec import Struct

from ...schema.frames import Period, Side
from ...schema.outputs import Valuation

PathPoint = tuple[float, float, float, float]
"""Seconds into the phase, the ball's x and y, and the value there."""

decode_valuation = msgspec.json.Decoder(Valuation).decode


class Dot(Struct, gc=False, array_like=True):
    """A player on the mini pitch."""

    team: Side
    id: str
    number: int | None
    x: float
    y: float


class Positions(Struct, gc=False):
    """A frame, cut down to what is drawn. A minute of them is kept for every match, so they are packed."""

    arrived: float
    ids: tuple[str | int | None, ...]
    home_count: int
    xy: array[float]
    ends_swapped: bool


class HeldFrame(Struct, gc=False, eq=False):
    arrived: float
    raw_valuation: bytes
    period: Period
    clock_s: float | None
    positions: Positions | None
    path: tuple[PathPoint, ...]
    seq: int
    frame_id: int
    period_s: float | None
    phase: int | None
    team: Side | None
