"""The records that the tracking kernels share: what a match remembers, and what each message yields."""

import numpy as np
from numpy.typing import NDArray

from ..states import MAX_PLAYERS
from ..timeline import TIMELINE

FRAME, REOPENING_FRAME, PERIOD_END, SPLIT_FOUND, SPLIT_OVER, OFFICIAL, OFFICIAL_GOAL = range(7)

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
    "set_piece",
)
LIVE, GAP, BAD_FRAME_RATE, SPLIT, FROZEN, UNSURE_DIRECTION = range(6)
SHOOTOUT, DEAD_BALL, NO_BALL, TOO_FEW, TOO_MANY, NO_POSSESSION, SET_PIECE = range(6, len(STATUSES))
# These get no valuation.
MARKER, DROPPED, CENTIMETRES, UNIT_SQUARE, CORNER_ORIGIN, AXES_SWAPPED = range(-1, -7, -1)

REASONS = (None, "turnover", "dead_ball", "period_end", "gap", "model_change", "goal")
STILL_OPEN, BY_TURNOVER, BY_DEAD_BALL, BY_PERIOD_END, BY_GAP, BY_MODEL_CHANGE, BY_GOAL = range(len(REASONS))

# Bits of a step's `happened`.
TOUCHED = 1
"""Somebody else has got to the ball."""
RELEASED = 2
UNDER_WAY = 4
"""The ball has flown for long enough to tell its course."""
STRUCK = 8
"""Its flight has been found to be a shot."""
SHOT_OVER = 16
IN_THE_NET = 32
MISREAD = 64
"""What seemed a shot is a pass."""

_MOTION = ("x", "y", "vx", "vy", "weight")
"""`weight` is how much motion the velocity rests on."""
_TRACK = [*((name, "<f4") for name in _MOTION), ("id_hash", "<i4"), ("identity", "<i4")]
"""`id_hash` is 0 for a player with no id. states.py describes `identity`."""
_BALL = np.dtype([(name, "<f8") for name in _MOTION], align=True)
_CONTACT = np.dtype([("identity", "<i8"), ("side", "<i8"), *((axis, "<f8") for axis in "xyz")], align=True)
"""A player, whose `identity` is 0 if there is none, and where the ball was."""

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
        ("ball_vz", "<f8"),
        ("ball_trend", _BALL),
        # touches.py
        ("ball_before", _BALL),
        ("nearest", _CONTACT),
        ("nearest_m", "<f8"),
        ("nearest_s", "<f8"),
        ("touch", _CONTACT),
        ("flight", "<i8"),
        ("flight_s", "<f8"),
        ("held_s", "<f8"),
        ("came_m", "<f8"),
        ("top_speed", "<f8"),
        # goals.py
        ("ball_was_at", "<f8", (3,)),
        ("net", "<i8"),
        ("net_s", "<f8"),
        ("celebration_s", "<f8"),
        # restarts.py
        ("rest_at", "<f8", (2,)),
        ("rest_s", "<f8"),
        ("went_over", "<i8"),
        ("restart", "<i8"),
        ("placed", "?"),
        ("spot", "<f8", (2,)),
        ("taker", "<f8"),
        ("taken", "<i8"),
        # direction.py
        ("belief", "<f8"),
        ("belief_across", "<f8"),
        ("turn", "<i8"),  # -1 while frames have `ends_swapped`, 1 while they do not, and 0 at first.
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
        ("next_started_by", "<i8"),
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
        ("frames_ahead", "f8"),  # For an official event, which has its own `time_us`: from the last frame.
        ("restart", "i8"),  # The one that is awaited.
        ("happened", "i8"),
        ("notable", "i8"),  # Whether it is a marker, anything has happened, or a phase starts or ends.
        ("flight_s", "f8"),  # Since the last touch.
        # These are set if anything has happened, and during a shot. They describe the last touch.
        ("toucher", "i8"),  # An identity.
        ("toucher_side", "i8"),
        ("toucher_at", "i8"),  # For `Batch.player_id`. Both are 0 if the player has no id, or is out of view.
        ("toucher_end", "i8"),
        ("touch_x", "f8"),  # In the frame's own coordinates.
        ("touch_y", "f8"),
        ("speed", "f8"),  # The greatest since.
        ("header", "f8"),  # The chance that it was one.
        ("on_target", "i8"),
        ("scorer", "i8"),  # The side that a ball IN_THE_NET counts for.
        # The rest is set when the frame is valued, as it is if LIVE or a SET_PIECE.
        ("valued", "i8"),
        ("state", "i8"),  # Its row in the batch's states.
        ("ball_state", "i8"),
        ("phase", "i8"),  # A SET_PIECE is in none.
        ("started_by", "i8"),  # At its start.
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
