"""The simulator's two sets of parameters. docs/shot-simulator.md gives the reason for each value."""

from typing import NamedTuple

from msgspec import json

from ...models.network import BUNDLED
from ...schema.pitch import BALL_RADIUS_M, GOAL_HEIGHT_M, GOAL_LINE_X, GOAL_WIDTH_M


class Game(NamedTuple):
    """Metres, seconds and radians. All are floats, so that both games share one compiled kernel."""

    # The pitch
    goal_x: float
    pitch_width_m: float
    goal_width_m: float
    goal_height_m: float
    ball_radius_m: float
    drag_per_m: float
    """The share of its speed that the ball loses to the air in a metre."""
    ground_pace: float
    """The share of its speed that a skidding or bouncing ball keeps."""
    position_error_m: float
    """How far the keeper may be from the recorded position, in each direction (standard deviation)."""

    # The shooter
    near_speed: float
    far_speed: float
    far_m: float
    """Mean kick speed rises from `near_speed` at the goal to `far_speed` at this distance."""
    speed_spread: float
    """Standard deviation, as a share of the mean."""
    top_speed: float
    steepest_rad: float
    scuff_share: float
    """Of balls that arrive along the ground, those that were hit weakly."""
    header_speed: float
    header_error: float
    """How many times further than a kick a header strays."""
    aim_wide_m: float
    """Shooters aim to one side, at most this far from the middle."""
    aim_high_m: float
    header_aim_high_m: float
    """The mean heights of their targets."""
    lob_share: float
    """Of high shots at a keeper who is far out, those that are lobbed."""
    aim_error_rad: float
    """Standard deviation to either side, for a clean strike with no defender near."""
    rise_error_rad: float
    mishit_share: float
    mishit_error: float
    """How many times greater the errors of a mishit are."""
    pressure_error: float
    """How much the errors grow with a defender at the ball."""

    # The keeper
    reaction_s: float
    late_share: float
    """Shots that the keeper sees late or misreads, as they swerve or come through a crowd."""
    late_s: float
    body_m: float
    """Half the width that is covered without moving, the ball's radius included."""
    height_m: float
    """The height that is covered without moving."""
    top_reach_m: float
    stretch_m: float
    stretch_s: float
    """Arms and legs add `stretch_m` with this time constant."""
    dive_speed: float
    push_off_s: float
    """The body reaches `dive_speed` with this time constant."""
    fingertips_m: float
    """The scale over which a save turns into a goal at the edge of the reach."""
    fumble_share: float
    """Of balls straight at the keeper. It is up to ten times more at full stretch."""
    squeeze_share: float
    """Of balls that meet a keeper who has had no time at all, those that go through or in off the body."""
    arc_radius_m: float
    line_depth_m: float

    # Defenders
    block_m: float
    lunge_m: float
    block_height_m: float


ESTIMATED = Game(
    goal_x=GOAL_LINE_X,
    pitch_width_m=68.0,
    goal_width_m=GOAL_WIDTH_M,
    goal_height_m=GOAL_HEIGHT_M,
    ball_radius_m=BALL_RADIUS_M,
    drag_per_m=0.013,
    ground_pace=0.95,
    position_error_m=0.3,
    near_speed=17.0,
    far_speed=27.0,
    far_m=24.0,
    speed_spread=0.14,
    top_speed=35.0,
    steepest_rad=0.8,
    scuff_share=0.25,
    header_speed=13.0,
    header_error=2.0,
    aim_wide_m=3.2,
    aim_high_m=0.9,
    header_aim_high_m=1.3,
    lob_share=0.7,
    aim_error_rad=0.09,
    rise_error_rad=0.075,
    mishit_share=0.35,
    mishit_error=2.4,
    pressure_error=0.7,
    reaction_s=0.2,
    late_share=0.15,
    late_s=0.3,
    body_m=0.7,
    height_m=1.95,
    top_reach_m=3.0,
    stretch_m=0.55,
    stretch_s=0.12,
    dive_speed=4.2,
    push_off_s=0.2,
    fingertips_m=0.18,
    fumble_share=0.015,
    squeeze_share=0.23,
    arc_radius_m=4.2,
    line_depth_m=1.0,
    block_m=0.35,
    lunge_m=0.5,
    block_height_m=1.85,
)

ROBOT = Game(
    goal_x=5.07,
    pitch_width_m=6.045,
    goal_width_m=1.3,
    goal_height_m=0.52,
    ball_radius_m=0.05,
    drag_per_m=0.013,
    ground_pace=0.95,
    position_error_m=0.0,
    near_speed=7.0,
    far_speed=7.0,
    far_m=5.0,
    speed_spread=0.03,
    top_speed=7.0,
    steepest_rad=0.698,
    scuff_share=0.0,
    header_speed=0.0,
    header_error=1.0,
    aim_wide_m=0.65,
    aim_high_m=0.26,
    header_aim_high_m=0.26,
    lob_share=0.0,
    aim_error_rad=0.01,
    rise_error_rad=0.005,
    mishit_share=0.0,
    mishit_error=1.0,
    pressure_error=0.0,
    reaction_s=0.25,
    late_share=0.0,
    late_s=0.0,
    body_m=0.175,
    height_m=0.42,
    top_reach_m=0.47,
    stretch_m=0.0,
    stretch_s=0.25,
    dive_speed=1.8,
    push_off_s=0.25,
    fingertips_m=0.02,
    fumble_share=0.015,
    squeeze_share=0.0,
    arc_radius_m=0.745,
    line_depth_m=0.15,
    block_m=0.125,
    lunge_m=0.0,
    block_height_m=0.14,
)

FITTED_FILE = "shot_simulator.json"


def fitted_game(content: bytes) -> Game:
    """Football, with the parameters that `shots train --actions` fitted to real shots."""
    return ESTIMATED._replace(**json.decode(content, type=dict[str, float]))


FOOTBALL = fitted_game((BUNDLED / FITTED_FILE).read_bytes())
GAMES = {"football": FOOTBALL, "robot": ROBOT}
