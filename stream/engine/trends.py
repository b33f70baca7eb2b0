"""A model's raw values through a phase: smoothing, deltas, the swing, and what deserves an event."""

from math import exp

import numpy as np
from numpy.typing import NDArray

from ...compiled import Record, inner, kernel
from ...schema.outcomes import OUTCOMES, ZONES
from ...schema.play import SHOT
from ...tracking.kernels.records import SET_PIECE

SWING_US = 4_000_000
_TICK_US = 40_000
_LEVEL_US, _STILL_RISING = 200_000, 0.02
"""A surge is told once the swing has gone this long without rising by so much more."""
_SWING_TICKS = SWING_US // _TICK_US
_RING = _SWING_TICKS + 1
_SCALE = 10_000
"""Values have four decimals, and are held as whole numbers so that their differences are exact."""
UNKNOWN = -1
_EACH = (len(OUTCOMES),)
_ZONE_COUNT = len(ZONES)

TREND = np.dtype(
    [
        ("start_us", "<i8"),
        ("last_us", "<i8"),
        ("last_seq", "<i8"),
        ("event_seq", "<i8"),
        ("reached", "<i8"),
        ("weight", "<f8"),
        ("smooth", "<f8", _EACH),  # In the order of the model's columns.
        ("start", "<i2", _EACH),  # UNKNOWN for an outcome that the phase's model lacks.
        ("peak", "<i2", _EACH),
        ("headline", "<i2", (_RING,)),
        ("surging", "?"),
        ("rise", "<f8"),  # The greatest swing of a surge that has not been told yet, or 0.
        ("rise_us", "<i8"),
        ("smoothed_us", "<i8"),
        ("in_shot", "?"),
        ("placed", "<i8"),
        ("started_by", "<i8"),
    ],
    align=True,
)
"""What a match remembers of its open phase."""

COLUMN = np.dtype([("outcome", "i8"), ("zone_bit", "i8")])
"""What one column of a model's output is: an index into OUTCOMES, and its bit of `reached` or 0."""

VALUED = np.dtype([("values", "f8", _EACH), ("deltas", "f8", _EACH), ("swing", "f8"), ("phase_s", "f8")])
"""One valued frame's numbers. Those of an outcome that the model lacks are not set."""

EVENTS = ("start", "zone", "surge", "end")
START, ZONE, SURGE, END = range(len(EVENTS))
EVENT = np.dtype(
    [
        ("kind", "i8"),
        ("row", "i8"),
        ("live_before", "i8"),  # How many of the batch's valued frames came before it.
        ("seq", "i8"),
        ("zones", "i8"),  # Bits: the zone that has just been reached or, at the end, all that were.
        ("duration_s", "f8"),
        ("rise", "f8"),
        ("started_by", "i8"),
        ("start", "f8", _EACH),  # NaN for an outcome that the phase's model lacks.
        ("peak", "f8", _EACH),
    ]
)
MOST_EVENTS_A_ROW = len(EVENTS) - 1 + len(ZONES)


@inner
def _smooth(trend: Record, raw: NDArray[np.float32], dt_s: float, smoothing_s: float) -> None:
    """An exponential mean in event time, divided by its weight so that first frames do not linger."""
    decay = exp(-dt_s / smoothing_s) if smoothing_s > 0 else 0.0
    trend.weight = trend.weight * decay + (1 - decay)
    share = (1 - decay) / trend.weight if trend.weight > 0 else 1.0
    for k in range(len(raw)):
        trend.smooth[k] = (1 - share) * trend.smooth[k] + share * raw[k]


@inner
def _swing(trend: Record, headline: int, time_us: int) -> int:
    """The change over the last four seconds, from a ring that holds the value at each 40 ms of the phase."""
    ring = trend.headline
    before = (trend.last_us - trend.start_us) // _TICK_US
    now = (time_us - trend.start_us) // _TICK_US
    for tick in range(max(before + 1, now - _RING), now):
        ring[tick % _RING] = ring[before % _RING]
    if now > before or time_us == trend.start_us:
        ring[now % _RING] = headline
    return headline - ring[max(now - _SWING_TICKS, 0) % _RING]


@inner
def _note(event: Record, trend: Record, kind: int, row: int, live_before: int, zones: int) -> None:
    trend.event_seq = max(trend.event_seq + 1, trend.last_seq)
    event.kind, event.row, event.live_before = kind, row, live_before
    event.seq, event.zones, event.rise = trend.event_seq, zones, trend.rise
    event.started_by = trend.started_by
    event.duration_s = (trend.last_us - trend.start_us) / 1e6
    for k in range(len(trend.start)):
        known = trend.start[k] != UNKNOWN
        event.start[k] = trend.start[k] / _SCALE if known else np.nan
        event.peak[k] = trend.peak[k] / _SCALE if known else np.nan


@inner
def _begin(trend: Record, time_us: int) -> None:
    trend.start_us = trend.last_us = time_us
    trend.reached, trend.weight, trend.surging, trend.rise = 0, 0.0, False, 0.0
    for k in range(len(trend.start)):
        trend.smooth[k], trend.start[k], trend.peak[k] = 0.0, UNKNOWN, 0


@inner
def _has_surged(trend: Record, swing: float, surge: float, time_us: int) -> bool:
    """True once for each surge, when its rise is complete.

    A shot is an event of its own, and adds nothing.
    """
    if trend.in_shot:
        trend.surging = True
        return trend.rise > 0
    if swing >= surge and not trend.surging:
        trend.rise, trend.rise_us = swing, time_us
    trend.surging = swing >= (surge / 2 if trend.surging else surge)
    if trend.rise > 0 and swing < surge:  # It did not last.
        trend.rise, trend.surging = 0.0, False
    if trend.rise > 0 and swing >= trend.rise + _STILL_RISING:
        trend.rise, trend.rise_us = swing, time_us
    if trend.rise > 0 and time_us - trend.rise_us >= _LEVEL_US:
        trend.rise = max(trend.rise, swing)
        return True
    return False


@inner
def _rounded(chance: float) -> int:
    return round(min(max(chance, 0.0), 1.0) * _SCALE)


@kernel(nogil=True)
def follow(
    steps: NDArray[np.void],
    raw: NDArray[np.float32],
    columns: NDArray[np.void],
    trends: NDArray[np.void],
    smoothing_s: float,
    surge: float,
    valued: NDArray[np.void],
    events: NDArray[np.void],
) -> int:
    """Move each phase on by the model's `raw` values. Fills `valued` and `events`, and counts the events."""
    live = count = 0
    for row in range(len(steps)):
        step: Record = steps[row]
        trend: Record = trends[step.slot]
        if step.ended:
            _note(events[count], trend, END, row, live, trend.reached)
            count += 1
        if not step.valued:
            trend.placed = 0
            continue

        out: Record = valued[live]
        if step.starts_phase:
            _begin(trend, step.time_us)
            trend.started_by = step.started_by
        # A shot, and another set piece, are facts that take effect at once.
        in_shot, placed = step.ball_state == SHOT, (2 * step.restart + step.team) * (step.status == SET_PIECE)
        since_us = max(step.time_us - (trend.smoothed_us if placed else trend.last_us), 0)
        if in_shot or trend.in_shot or placed != trend.placed:
            trend.weight, since_us = 0.0, 0
        _smooth(trend, raw[live], since_us / 1e6, smoothing_s)
        trend.smoothed_us, trend.in_shot, trend.placed = step.time_us, in_shot, placed
        if placed:
            for k in range(len(columns)):
                out.values[columns[k].outcome] = _rounded(trend.smooth[k]) / _SCALE
            live += 1
            continue

        for k in range(len(columns)):
            outcome, reached = columns[k].outcome, step.reached & columns[k].zone_bit
            value = _SCALE if reached else _rounded(trend.smooth[k])
            if step.starts_phase:
                trend.start[outcome] = value
            trend.peak[outcome] = max(trend.peak[outcome], value)
            out.values[outcome], out.deltas[outcome] = value / _SCALE, (value - trend.start[outcome]) / _SCALE
            if k == 0:  # A model lists its outcomes in the order of OUTCOMES, so this is its headline.
                out.swing = _swing(trend, value, step.time_us) / _SCALE
        out.phase_s = round((step.time_us - trend.start_us) / 1000) / 1000
        new_zones, surged = step.reached & ~trend.reached, _has_surged(trend, out.swing, surge, step.time_us)
        trend.last_us, trend.last_seq, trend.reached = step.time_us, step.seq, step.reached

        if step.starts_phase:
            _note(events[count], trend, START, row, live, 0)
            count += 1
        for zone in range(_ZONE_COUNT):
            if new_zones & (1 << zone):
                _note(events[count], trend, ZONE, row, live, 1 << zone)
                count += 1
        if surged:
            _note(events[count], trend, SURGE, row, live, 0)
            trend.rise = 0.0
            count += 1
        live += 1
    return count
