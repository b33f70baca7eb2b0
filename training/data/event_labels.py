"""Labels for `threat` and `goal`, from official events or listed shots, checked against the play."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...errors import PitchpulseError
from ...schema.outcomes import OUTCOME_BY_NAME
from .plays import Official
from .shot_times import ShotTimes

NEAR_S, ATTACKING_X = 5.0, 12.5
"""A shot matches if its team had the ball in the last 40 m this close to its time."""
_FEWEST_JUDGED = 3


class LivePlay(NamedTuple):
    """The live frames of one match."""

    period: NDArray[np.int64]
    frame_id: NDArray[np.int64]
    seconds: NDArray[np.float64]
    team: NDArray[np.int64]
    ball_x: NDArray[np.float32]


def label_events(
    match: str,
    play: LivePlay,
    officials: Sequence[Official],
    listed: ShotTimes | None,
    tell: Callable[[str], None],
) -> dict[str, NDArray[np.bool_]]:
    """A match with no shot teaches no `threat`, and one with no official shot, goal or score no `goal`."""
    shots, goals = (
        {(one.team, one.seconds) for one in officials if one.event == kind} for kind in ("shot", "goal")
    )
    has_goals = any(one.event != "red_card" for one in officials)
    if listed and match in listed.matches:
        shots = set(zip(*listed.placed(match, play.period, play.frame_id, play.seconds), strict=True))
    labels = {}
    for outcome, noun, events, known in (
        ("threat", "shots", shots, bool(shots)),
        ("goal", "goals", goals, has_goals),
    ):
        if known:
            teams, times = np.array(sorted(events)).reshape(-1, 2).T
            tell(f"match {match}: {_check(match, noun, play, teams, times)}")
            labels[outcome] = _comes_within(play, teams, times, OUTCOME_BY_NAME[outcome].horizon_s)
    if "threat" in labels and goals:  # Some providers list a goal in place of its shot.
        teams, times = np.array(sorted(goals)).T
        labels["threat"] |= _comes_within(play, teams, times, OUTCOME_BY_NAME["threat"].horizon_s)
    return labels


def _comes_within(play: LivePlay, teams: NDArray, times: NDArray, horizon_s: float) -> NDArray[np.bool_]:
    labels = np.zeros(len(play.team), np.bool_)
    for team in range(2):
        coming, now = np.append(np.sort(times[teams == team]), np.inf), play.seconds[play.team == team]
        labels[play.team == team] = coming[np.searchsorted(coming, now - 1e-3)] - now <= horizon_s
    return labels


def _check(match: str, noun: str, play: LivePlay, teams: NDArray, times: NDArray) -> str:
    """How many fit the play. If most of those in view do not, the labels are refused."""

    def near(rows: NDArray[np.bool_]) -> NDArray[np.bool_]:
        seconds = np.sort(play.seconds[rows])
        return np.searchsorted(seconds, times + NEAR_S) > np.searchsorted(seconds, times - NEAR_S)

    by_side = np.array([near((play.team == team) & (play.ball_x > ATTACKING_X)) for team in range(2)])
    own, other = (
        np.take_along_axis(by_side, sides.astype(int)[None], 0).sum() for sides in (teams, 1 - teams)
    )
    seen = near(np.ones(len(play.team), np.bool_)).sum()
    if len(times) >= _FEWEST_JUDGED and (2 * own < seen or 4 * seen < len(times)):
        cause = (
            "are home and away swapped?"
            if other > own and 2 * other >= seen
            else "are they on the frames' clock?"
        )
        raise PitchpulseError(
            f"only {own} of the {len(times)} {noun} of the match {match} come while their team "
            f"is attacking: {cause}"
        )
    unseen = f" ({len(times) - seen} fall outside live play)" if seen < len(times) else ""
    return f"{own} of {len(times)} {noun} match the play{unseen}"
