"""Game states as plain arrays, for tests that check a kernel against NumPy."""

import numpy as np
from numpy.lib.recfunctions import structured_to_unstructured

from pitchpulse.schema.outcomes import Zones
from pitchpulse.tracking.open_matches import OpenMatches
from pitchpulse.tracking.states import empty_states
from pitchpulse.tracking.tracker import Tracker

MOTION = ["x", "y", "vx", "vy"]


def tracked_states(lines):
    return Tracker(Zones()).advance(OpenMatches().read(lines)).states


def motion(things):
    """x, y, vx and vy of balls or of players, on a last axis."""
    return structured_to_unstructured(things[MOTION], np.float32, copy=True)


def scaled(states, ball=(1, 1, 1, 1), players=(1, 1, 1, 1)):
    states = states.copy()
    for part, factors in (("ball", ball), ("players", players)):
        for name, factor in zip(MOTION, factors, strict=True):
            states[part][name] *= factor
    return states


def staged(ball, attack, defence):
    """One state, with the keeper on the goal line. Players are (x, y, vx)."""
    states = empty_states(1)
    states["ball"][["x", "y"]] = ball
    for side, team in enumerate((attack, [*defence, (51, 0, 0)])):
        states["players"][["x", "y", "vx"]][0, side, : len(team)] = sorted(team)
        states["counts"][0, side] = len(team)
    states["keeper"][0] = len(defence)
    return states
