"""The records that the tracking kernels share: what a match remembers, and what each message yields."""

import numpy as np
from numpy.typing import NDArray

from ..states import MAX_PLAYERS
from ..timeline import TIMELINE

FRAME, REOPENING_FRAME, PERIOD_END, SPLIT_FOUND, SPLIT_OVER = range(5)

STATUSES = (
    "live",
    "gap",
    "bad_frame_rate",
    "split",
    "frozen",
    "unsure_direction",
    "shootout",
    "dead_ball",
    "no_ball",
    "too_few_players",
    "too_many_players",
    "no_possession",
)
LIVE, GAP, BAD_FRAME_RATE, SPLIT, FROZEN, UNSURE_DIRECTION = range(6)
SHOOTOUT, DEAD_BALL, NO_BALL, TOO_FEW, TOO_MANY, NO_POSSESSION = range(6, len(STATUSES))
# These get no valuation.
MARKER, DROPPED, CENTIMETRES, UNIT_SQUARE, CORNER_ORIGIN, AXES_SWAPPED = range(-1, -7, -1)

REASONS = (None, "turnover", "dead_ball", "period_end", "gap", "model_change")
STILL_OPEN, BY_TURNOVER, BY_DEAD_BALL, BY_PERIOD_END, BY_GAP, BY_MODEL_CHANGE = range(len(REASONS))

_MOTION = ("x", "y", "vx", "vy", "weight")
"""`weight` is how much motion the velocity rests on."""
_TRACK = [*((name, "<f4") for name in _MOTION), ("id_hash", "<i4"), ("identity", "<i4")]
"""`id_hash` is 0 for a player with no id. states.py describes `identity`."""
_BALL = np.dtype([(name, "<f8") for name in _MOTION], align=True)

SEEN_PLAYER = np.dtype([*_TRACK, ("keeper", "i4"), ("id_at", "i4"), ("id_end", "i4")], align=True)
Players = NDArray[np.void]
"""(2, any) of SEEN_PLAYER: home and away, in the frame in hand."""
Counts = NDArray[np.int64]

ZONE = np.dtype([("depth_m", "f8"), ("radius_m", "f8")])

# Snapshots store these fields by name. One that a snapshot lacks starts as in a new match.
MEMORY = np.dtype(
    [
        ("seq", "<i8"),
        ("length_m", "<f8"),
        ("width_m", "<f8"),
        # units.py
        ("wrong_units", "<i8"),
        ("units_proven", "?"),
        *TIMELINE,
        ("split", "?"),
        # motion.py
        ("counts", "<i8", (2,)),
        ("players", np.dtype(_TRACK, align=True), (2, MAX_PLAYERS)),
        ("unnamed_players", "<i4"),
        ("players_sum", "<f8"),
        ("ball_sum", "<f8"),
        ("were_moving", "?"),
        ("unchanged_s", "<f8"),
        ("centre_means_lost", "?"),
        ("ball_known", "?"),
        ("ball_unseen_s", "<f8"),
        ("ball", _BALL),
        ("ball_z", "<f8"),
        ("height_known", "?"),
        ("ball_trend", _BALL),
        # direction.py
        ("belief", "<f8"),
        ("belief_across", "<f8"),
        ("direction_known", "?"),
        ("names_keeper", "u1", (2,)),
        ("stand_in_s", "<f8", (2,)),
        # possession.py
        ("holder", "<i8"),
        ("challenge_s", "<f8"),
        ("flagged", "<i8"),
        ("contradicted_s", "<f8"),
        ("loose_s", "<f8"),
        ("dead", "?"),
        ("contrary_s", "<f8"),
        ("still_s", "<f8"),
        # phases.py
        ("open", "?"),
        ("phase", "<i8"),
        ("team", "<i8"),
        ("direction", "<i8"),
        ("live_us", "<i8"),
        ("reached", "<i8"),
        ("model_changed", "?"),
    ],
    align=True,
)

ENDED_FIELDS = ["seq", "time_us", "period", "anchored", "origin_us"]
"""What is kept of a match that has ended."""

STEP = np.dtype(
    [
        ("status", "i8"),
        ("slot", "i8"),
        ("seq", "i8"),
        ("time_us", "i8"),
        ("period_s", "f8"),  # Not set for GAP and BAD_FRAME_RATE.
        ("ended", "i8"),  # Why the phase before this message ended, or STILL_OPEN.
        # The rest is set when the status is LIVE.
        ("state", "i8"),  # Its row in the batch's states.
        ("phase", "i8"),
        ("starts_phase", "i8"),
        ("team", "i8"),
        ("direction", "i8"),
        ("reached", "i8"),  # A bit for each of the ZONES in schema/outcomes.py that the phase has reached.
        ("carrier_at", "i8"),  # For `Batch.player_id`. Both are 0 if nobody is on the ball.
        ("carrier_end", "i8"),
        ("ball_x", "f8"),  # In the frame's own coordinates, to the centimetre.
        ("ball_y", "f8"),
    ]
)
"""What one message did to its match."""
