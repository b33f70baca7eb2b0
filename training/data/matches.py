"""Match files as labelled states, by way of the engine's own tracker."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...errors import PitchpulseError
from ...schema.outcomes import OUTCOME_NAMES, ZONES, Zones
from ...schema.play import CONTROLLED, SHOT
from ...tracking.kernels.records import BY_DEAD_BALL, BY_GAP, BY_TURNOVER
from ...tracking.states import States
from .dataset import KEPT, LOST, SAMPLE_STEP_S, UNKNOWN, Dataset, first_of_each_step, step_number, zone_labels
from .event_labels import LivePlay, label_events
from .plays import Official, Play, track_file
from .shot_times import ShotTimes

CUTAWAY_S = 10.0
"""A broadcast leaves open play for a close-up for about this long at most. A longer gap hides a stoppage."""


class _Timeline(NamedTuple):
    """What labelling needs of every live frame. Only the `stored` frames have a state."""

    match: NDArray[np.str_]
    phase: NDArray[np.int64]
    last_ended_by: NDArray[np.int64]
    period: NDArray[np.int64]
    frame_id: NDArray[np.int64]
    seconds: NDArray[np.float64]
    team: NDArray[np.int64]
    reached: NDArray[np.bool_]
    ball_state: NDArray[np.int32]
    ball_x: NDArray[np.float32]
    sampled: NDArray[np.bool_]
    stored: NDArray[np.bool_]
    """Those that are sampled, and each first touch."""


def read_match_file(
    source: str, zones: Zones, shots: ShotTimes | None = None, tell: Callable[[str], None] = lambda _: None
) -> Dataset:
    officials: list[Official] = []
    parts = list(_thinned(track_file(source, zones), officials))
    if not parts:
        raise PitchpulseError(
            f"{source} has no live play in it: `pitchpulse value` shows why, frame by frame. "
            "If it is a table of states, save it as Parquet"
        )
    frames = _Timeline(*map(np.concatenate, zip(*(part[0] for part in parts), strict=True)))
    states = np.concatenate([part[1] for part in parts])

    order = np.lexsort((frames.seconds, frames.phase, frames.match))
    state_of_frame = (np.cumsum(frames.stored) - 1)[order]
    frames = _Timeline._make(column[order] for column in frames)
    possession = _possessions(frames)
    labels, seconds_left = np.full((2, len(order), len(OUTCOME_NAMES)), np.nan, np.float32)
    for name, reached in zip(ZONES, frames.reached.T, strict=True):
        column = OUTCOME_NAMES.index(name)
        labels[:, column], seconds_left[:, column] = zone_labels(possession, frames.seconds, reached)
    for match in np.unique(frames.match).tolist():
        rows = frames.match == match
        play = LivePlay(*(getattr(frames, name)[rows] for name in LivePlay._fields))
        told = [one for one in officials if one.match == match]
        for name, own in label_events(match, play, told, shots, tell).items():
            labels[rows, OUTCOME_NAMES.index(name)] = own

    fate, next_touch = _fates(frames)
    kept = frames.sampled & first_of_each_step(possession, frames.seconds, SAMPLE_STEP_S)
    columns = (frames.match, possession, frames.seconds, labels, seconds_left, frames.sampled, fate)
    thinned: list[NDArray] = [column[kept] for column in columns]
    thinned.append(states[state_of_frame[next_touch[kept]]])
    return Dataset(states[state_of_frame[kept]], *thinned)


def _possessions(frames: _Timeline) -> NDArray[np.int64]:
    """Phases, joined where hindsight shows that the team kept the ball through a short gap.

    Live, a gap has to end the phase. As a label, that would make every cutaway a failed attack.
    """
    same_match = frames.match[1:] == frames.match[:-1]
    after_gap = frames.last_ended_by[1:] == BY_GAP
    kept_ball = after_gap & (np.diff(frames.team) == 0) & (np.diff(frames.period) == 0)
    hole_s = np.diff(frames.seconds)
    resumes = kept_ball & (hole_s > 0) & (hole_s <= CUTAWAY_S)
    goes_on = same_match & ((np.diff(frames.phase) == 0) | resumes)
    return np.cumsum(np.r_[False, ~goes_on])


def _fates(frames: _Timeline) -> tuple[NDArray[np.int8], NDArray[np.intp]]:
    """What became of each travelling ball but a shot, and the frame of the phase's next touch, or its own."""
    rows, same_match = np.arange(len(frames.match)), np.r_[frames.match[1:] == frames.match[:-1], False]
    last = ~same_match | (np.diff(frames.phase, append=0) != 0)
    controlled = frames.ball_state == CONTROLLED
    stop = np.minimum.accumulate(np.where(controlled | last, rows, len(rows))[::-1])[::-1]
    lost = same_match & np.isin(np.roll(frames.last_ended_by, -1), (BY_TURNOVER, BY_DEAD_BALL))
    fate = np.where(controlled[stop], KEPT, np.where(lost[stop], LOST, UNKNOWN)).astype(np.int8)
    shots = np.cumsum(frames.ball_state == SHOT)
    fate[controlled | (frames.ball_state == SHOT) | (shots[stop] > shots)] = UNKNOWN
    return fate, np.where(fate == KEPT, stop, rows)


def _thinned(plays: Iterator[Play], officials: list[Official]) -> Iterator[tuple[_Timeline, States]]:
    for play in plays:
        officials += play.officials
        if not play.match:
            continue
        match, ball_state = np.array(play.match), play.states["ball_state"].copy()
        number = np.unique(match, return_inverse=True)[1]
        keys = np.column_stack([number, play.phase, step_number(play.seconds, SAMPLE_STEP_S)])
        sampled, first_touch = np.zeros((2, len(match)), np.bool_)
        sampled[np.unique(keys, axis=0, return_index=True)[1]] = True
        order = np.argsort(number, kind="stable")
        changes = np.diff(4 * number[order] + ball_state[order], prepend=-1) != 0
        first_touch[order] = changes & (ball_state[order] == CONTROLLED)
        timeline = _Timeline(
            match, play.phase, play.last_ended_by, play.period, play.frame_id, play.seconds, play.team,
            play.reached, ball_state, play.states["ball"]["x"].copy(), sampled, sampled | first_touch,
        )  # fmt: skip
        yield timeline, play.states[timeline.stored]
