"""The pitch: its standard size and markings, and the sizes that are believed."""

STANDARD_PITCH_M = (105.0, 68.0)
"""Length and width, until a frame gives others."""
GOAL_LINE_X = STANDARD_PITCH_M[0] / 2
PENALTY_SPOT_X = GOAL_LINE_X - 11.0
GOAL_WIDTH_M, GOAL_HEIGHT_M = 7.32, 2.44
BOX_DEPTH_M, BOX_WIDTH_M = 16.5, 40.32
MARGIN_M = 3.0
"""A player this far over a line, taking a throw-in say, is still playing."""
BALL_RADIUS_M = 0.11
GRAVITY = 9.81

_LENGTHS_M, _WIDTHS_M = (85, 130), (40, 90)
PITCH_SIZES = "{}-{} by {}-{} metres".format(*_LENGTHS_M, *_WIDTHS_M)


def is_pitch(length_m: float | None, width_m: float | None) -> bool:
    """Whether football could be played on it. A side that is not given is no objection."""
    return (length_m is None or _LENGTHS_M[0] <= length_m <= _LENGTHS_M[1]) and (
        width_m is None or _WIDTHS_M[0] <= width_m <= _WIDTHS_M[1]
    )
