"""A match file as the game states that a model would be shown."""

import logging
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...schema.frames import PERIODS
from ...schema.outcomes import ZONES, Zones
from ...tracking.archive import read_chunks, source_path
from ...tracking.kernels import records as R
from ...tracking.open_matches import FrameRow, OpenMatches
from ...tracking.states import NOBODY, States
from ...tracking.tracker import WRONG_UNITS, Tracker

log = logging.getLogger(__name__)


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
    after_gap: NDArray[np.bool_]
    """Whether this is the first live frame since a phase was lost in a gap, with no dead ball in between."""
    reached: NDArray[np.bool_]
    """(n, ZONES): whether the phase has reached each by this frame."""
    controlled: NDArray[np.bool_]
    """Whether an attacker is on the ball."""
    states: States


def track_file(source: str, zones: Zones = Zones()) -> Iterator[Play]:  # noqa: B008 (Zones is frozen)
    """What the engine would show a model for this file, at its own frame rate. Rejected lines are logged."""
    matches, tracker = OpenMatches(), Tracker(zones)
    rejected, first = 0, ""
    in_gap: set[int] = set()
    for chunk in read_chunks(str(source_path(source))):
        batch = matches.read(chunk.lines)
        tracked = tracker.advance(batch)
        problems = [(position, detail) for position, _, detail in batch.unreadable]
        statuses = zip(batch.rows, tracked.steps["status"].tolist(), strict=True)
        problems += [(row.position, WRONG_UNITS[status]) for row, status in statuses if status in WRONG_UNITS]
        if problems and not rejected:
            position, detail = min(problems)
            first = f"line {chunk.numbers[position]}: {detail}"
        rejected += len(problems)
        live = np.flatnonzero(tracked.steps["status"] == R.LIVE)
        frames = [frame for i in live if isinstance(frame := batch.rows[i], FrameRow)]
        steps = tracked.steps[live]
        after_gap = _after_gaps(tracked.steps, in_gap)[live]
        if frames:
            yield Play(
                [frame.of.match for frame in frames],
                np.array([frame.frame_id for frame in frames]),
                np.array([PERIODS.index(frame.period) for frame in frames]),
                steps["time_us"] / 1e6,
                steps["team"],
                steps["phase"],
                after_gap,
                steps["reached"][:, None] & (1 << np.arange(len(ZONES))) > 0,
                tracked.states["carrier"] != NOBODY,
                tracked.states,
            )
    if rejected:
        log.warning("%s: left out %s rejected lines, the first at %s", source, f"{rejected:,}", first)


def _after_gaps(steps: NDArray[np.void], in_gap: set[int]) -> NDArray[np.bool_]:
    """`in_gap` holds the slots whose last phase was lost from sight, and is kept up to date."""
    after_gap = np.zeros(len(steps), np.bool_)
    for row, (slot, status, ended) in enumerate(steps[["slot", "status", "ended"]].tolist()):
        if ended == R.BY_GAP:
            in_gap.add(slot)
        if slot in in_gap and status in (R.LIVE, R.DEAD_BALL, R.MARKER):
            in_gap.remove(slot)
            after_gap[row] = status == R.LIVE
    return after_gap
