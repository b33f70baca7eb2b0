"""Match files as labelled states, by way of the engine's own tracker."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...errors import PitchpulseError
from ...schema.outcomes import OUTCOME_BY_NAME, OUTCOME_NAMES, ZONES, Zones
from ...tracking.states import States
from .dataset import SAMPLE_STEP_S, Dataset, first_of_each_step, step_number, zone_labels
from .plays import Play, track_file
from .shot_times import ShotTimes

THREAT = OUTCOME_BY_NAME["threat"]
CUTAWAY_S = 10.0
"""A broadcast leaves open play for a close-up for about this long at most. A longer gap hides a stoppage."""


class _Timeline(NamedTuple):
    """What labelling needs of every live frame. Only the `kept` frames have a state."""

    match: NDArray[np.str_]
    phase: NDArray[np.int64]
    after_gap: NDArray[np.bool_]
    period: NDArray[np.int64]
    frame_id: NDArray[np.int64]
    seconds: NDArray[np.float64]
    team: NDArray[np.int64]
    reached: NDArray[np.bool_]
    controlled: NDArray[np.bool_]
    kept: NDArray[np.bool_]


def read_match_file(source: str, zones: Zones, shots: ShotTimes | None = None) -> Dataset:
    parts = list(_thinned(track_file(source, zones)))
    if not parts:
        raise PitchpulseError(
            f"{source} has no live play in it: `pitchpulse value` shows why, frame by frame. "
            "If it is a table of states, save it as Parquet"
        )
    frames = _Timeline(*map(np.concatenate, zip(*(part[0] for part in parts), strict=True)))
    states = np.concatenate([part[1] for part in parts])
    state_of_frame = np.cumsum(frames.kept) - 1

    order = np.lexsort((frames.seconds, frames.phase, frames.match))
    frames = _Timeline._make(column[order] for column in frames)
    possession = _possessions(frames)
    labels, seconds_left = np.full((2, len(order), len(OUTCOME_NAMES)), np.nan, np.float32)
    for name, reached in zip(ZONES, frames.reached.T, strict=True):
        column = OUTCOME_NAMES.index(name)
        labels[:, column], seconds_left[:, column] = zone_labels(possession, frames.seconds, reached)
    if shots is not None:
        labels[:, OUTCOME_NAMES.index(THREAT.name)] = _threat(frames, shots)

    kept = frames.kept & first_of_each_step(possession, frames.seconds, SAMPLE_STEP_S)
    columns = (
        frames.match,
        possession,
        frames.seconds,
        labels,
        seconds_left,
        frames.kept,
        ~frames.controlled,
    )
    thinned: list[NDArray] = [column[kept] for column in columns]
    return Dataset(states[state_of_frame[order][kept]], *thinned)


def _possessions(frames: _Timeline) -> NDArray[np.int64]:
    """Phases, joined where hindsight shows that the team kept the ball through a short gap.

    Live, a gap has to end the phase. As a label, that would make every cutaway a failed attack.
    """
    same_match = frames.match[1:] == frames.match[:-1]
    kept_ball = frames.after_gap[1:] & (np.diff(frames.team) == 0) & (np.diff(frames.period) == 0)
    hole_s = np.diff(frames.seconds)
    resumes = kept_ball & (hole_s > 0) & (hole_s <= CUTAWAY_S)
    goes_on = same_match & ((np.diff(frames.phase) == 0) | resumes)
    return np.cumsum(np.r_[False, ~goes_on])


def _thinned(plays: Iterator[Play]) -> Iterator[tuple[_Timeline, States]]:
    for play in plays:
        match = np.array(play.match)
        keys = [
            np.unique(match, return_inverse=True)[1],
            play.phase,
            step_number(play.seconds, SAMPLE_STEP_S),
        ]
        kept = np.zeros(len(match), np.bool_)
        kept[np.unique(np.column_stack(keys), axis=0, return_index=True)[1]] = True
        columns = (
            play.phase,
            play.after_gap,
            play.period,
            play.frame_id,
            play.seconds,
            play.team,
            play.reached,
            play.controlled,
        )
        yield _Timeline(match, *columns, kept), play.states[kept]


def _threat(frames: _Timeline, shots: ShotTimes) -> NDArray[np.float32]:
    """Whether the team in possession shoots within the horizon. NaN in matches with no shot listed."""
    threat = np.full(len(frames.match), np.nan, np.float32)
    for match in np.unique(frames.match).tolist():
        rows = frames.match == match
        if match in shots.matches:
            teams, times = shots.placed(
                match, frames.period[rows], frames.frame_id[rows], frames.seconds[rows]
            )
            for team in range(2):
                ours = rows & (frames.team == team)
                coming = np.append(np.sort(times[teams == team]), np.inf)
                now = frames.seconds[ours]
                threat[ours] = coming[np.searchsorted(coming, now - 1e-3)] - now <= THREAT.horizon_s
    return threat
