"""Words for what the ball is doing. Kernels and snapshots hold their positions, so a new one goes last."""

from typing import Literal, get_args

BallState = Literal["loose", "controlled", "pass", "shot"]
BALL_STATES: tuple[BallState, ...] = get_args(BallState)
LOOSE, CONTROLLED, PASS, SHOT = range(len(BALL_STATES))

RestartKind = Literal["kick_off", "throw_in", "goal_kick", "corner", "free_kick", "penalty"]
RESTARTS: tuple[RestartKind | None, ...] = (None, *get_args(RestartKind))
NO_RESTART, KICK_OFF, THROW_IN, GOAL_KICK, CORNER, FREE_KICK, PENALTY = range(len(RESTARTS))

PhaseStart = Literal["gap", RestartKind, "turnover"]
PHASE_STARTS: tuple[PhaseStart, ...] = get_args(PhaseStart)
"""A restart has the same position here as in RESTARTS."""
AFTER_GAP, AFTER_TURNOVER = PHASE_STARTS.index("gap"), PHASE_STARTS.index("turnover")
