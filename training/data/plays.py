"""A match file as the game states that a model would be shown, and its official events."""

import logging
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...schema.frames import OFFICIAL_EVENTS, PERIODS, SIDES
from ...schema.outcomes import ZONES, Zones
from ...tracking.archive import read_chunks, source_path
from ...tracking.kernels import records as R
from ...tracking.open_matches import FrameRow, MarkerRow, OpenMatches
from ...tracking.states import States
from ...tracking.tracker import WRONG_UNITS, Tracker

log = logging.getLogger(__name__)


class Official(NamedTuple):
    match: str
    event: str
    team: int
    """0 for home, 1 for away, and -1 for a score."""
    seconds: float


class Play(NamedTuple):
    """The live frames of a stretch of a file."""

    match: list[str]
    frame_id: NDArray[np.int64]
    period: NDArray[np.int64]
    """An index into PERIODS."""
    seconds: NDArray[np.float64]
    team: NDArray[np.int64]
    """0 for home, 1 for away."""
    phase: NDArray[np.int64]
    last_ended_by: NDArray[np.int64]
    """At a phase's first frame, why the one before it ended. A gap that hid a stoppage counts as a break."""
    reached: NDArray[np.bool_]
    """(n, ZONES): whether the phase has reached each by this frame."""
    states: States
    officials: list[Official]


def track_file(source: str, zones: Zones = Zones()) -> Iterator[Play]:  # noqa: B008 (Zones is frozen)
    """What the engine would show a model for this file, at its own frame rate. Rejected lines are logged."""
    matches, tracker = OpenMatches(), Tracker(zones)
    rejected, first = 0, ""
    ended_by: dict[int, int] = {}
    for chunk in read_chunks(str(source_path(source))):
        batch = matches.read(chunk.lines)
        tracked = tracker.advance(batch)
        problems = [(position, detail) for position, _, detail in batch.unreadable]
        officials = []
        for row, (status, time_us) in zip(
            batch.rows, tracked.steps[["status", "time_us"]].tolist(), strict=True
        ):
            if status in WRONG_UNITS:
                problems.append((row.position, WRONG_UNITS[status]))
            elif isinstance(row, MarkerRow) and (marker := row.marker).event in OFFICIAL_EVENTS:
                team = SIDES.index(marker.team) if marker.team else -1
                officials.append(Official(row.of.match, marker.event, team, time_us / 1e6))
        if problems and not rejected:
            position, detail = min(problems)
            first = f"line {chunk.numbers[position]}: {detail}"
        rejected += len(problems)
        live = np.flatnonzero(tracked.steps["status"] == R.LIVE)
        frames = [frame for i in live if isinstance(frame := batch.rows[i], FrameRow)]
        steps = tracked.steps[live]
        yield Play(
            [frame.of.match for frame in frames],
            np.array([frame.frame_id for frame in frames], np.int64),
            np.array([PERIODS.index(frame.period) for frame in frames], np.int64),
            steps["time_us"] / 1e6,
            steps["team"],
            steps["phase"],
            _last_ended_by(tracked.steps, ended_by)[live],
            steps["reached"][:, None] & (1 << np.arange(len(ZONES))) > 0,
            tracked.states[steps["state"]],
            officials,
        )
    if rejected:
        log.warning("%s: left out %s rejected lines, the first at %s", source, f"{rejected:,}", first)


def _last_ended_by(steps: NDArray[np.void], ended_by: dict[int, int]) -> NDArray[np.int64]:
    """`ended_by` has the reason for each slot that is between phases, and is kept up to date."""
    reasons = np.zeros(len(steps), np.int64)
    for row, (slot, status, ended) in enumerate(steps[["slot", "status", "ended"]].tolist()):
        if ended:
            ended_by[slot] = ended
        if status == R.LIVE:
            reasons[row] = ended_by.pop(slot, R.STILL_OPEN)
        elif status in (R.DEAD_BALL, R.SET_PIECE) and ended_by.get(slot) == R.BY_GAP:
            ended_by[slot] = R.BY_PERIOD_END
    return reasons
