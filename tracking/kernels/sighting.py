"""A message on its way to the kernels. It is packed as MessagePack, which `unpack.py` reads."""

import numpy as np
from msgspec import Struct

from ...schema.frames import Player


class Sighting(Struct, gc=False, array_like=True):
    """The numbers come first, and then the players."""

    slot: int
    kind: int
    time_s: float | None = None
    period: int = 0
    frame_id: float | None = None
    clock_s: float | None = None
    ball_x: float | None = None
    ball_y: float | None = None
    ball_z: float | None = None
    in_play: int | None = None
    holder: int | None = None
    length_m: float | None = None
    width_m: float | None = None
    ended_slot: int | None = None
    """For a REOPENING_FRAME: that of the earlier match."""
    ends_swapped: bool = False
    home: list[Player] = []
    away: list[Player] = []


SIGHTING = np.dtype([(name, "f8") for name in Sighting.__struct_fields__ if name not in ("home", "away")])
"""Its numbers as a kernel reads them, with NaN for None."""
