"""Shots described in a line, for the tests of the simulator and of the model."""

import numpy as np

from pitchpulse.encoders.goal_mouth import Situations
from pitchpulse.models.shot import ShotModel
from pitchpulse.tracking.states import DEFENCE, empty_states
from pitchpulse.training.shots.games import FOOTBALL
from pitchpulse.training.shots.simulator import ShotResult, chances


def situation(ball, keeper, defenders=(), penalty=False):
    return Situations(
        np.array([ball], float),
        np.array([keeper], float),
        np.array(defenders, float).reshape(1, len(defenders), 2),
        np.array([penalty]),
    )


def simulated(ball, keeper, target, defenders=(), penalty=False):
    """beats_keeper and goal."""
    shot = FOOTBALL, situation(ball, keeper, defenders, penalty), np.array([target]), np.random.default_rng(0)
    return tuple(chances(*shot, 8000, exact=exact)[0, ShotResult.GOAL] for exact in (True, False))


def modelled(ball, keeper, target, defenders=(), penalty=False):
    scores = ShotModel().score(situation(ball, keeper, defenders, penalty), np.array([target], float))
    return tuple(score[0] for score in scores)


def as_states(situations):
    states = empty_states(len(situations.ball))
    states["ball"]["x"], states["ball"]["y"] = situations.ball.T
    for i, (keeper, defenders) in enumerate(zip(situations.keeper, situations.defenders, strict=True)):
        players = np.vstack([keeper, defenders[~np.isnan(defenders[:, 0])]])
        order = np.argsort(players[:, 0])
        seen = states["players"][i, DEFENCE, : len(players)]
        seen["x"], seen["y"] = players[order].T
        states["counts"][i, DEFENCE], states["keeper"][i] = len(players), order.argmin()
    return states
