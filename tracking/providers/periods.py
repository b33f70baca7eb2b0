"""Periods for formats whose frames have only a number.

The metadata's frame numbers hold where it has them. A live feed's has no ends yet, and may lack a period
altogether, so the play itself must show the rest.
"""

from math import inf

from ...schema.frames import PERIODS
from ..sightings import OUTSIDE_PERIODS, LeftOut, Sheet, Sighting, is_lined_up, plain_direction

USUAL_FPS = 25.0
_HOLE_S, _BREAK_S, _HALF_S = 60.0, 240.0, 45 * 60.0
_SECOND_HALF = PERIODS.index("second_half")
_SURE_OF_ENDS = 25


class PeriodFinder:
    def __init__(self) -> None:
        self._period = -1
        self._origin = 0
        """The frame at which `seconds` is 0. It stays, so that timestamps never jump."""
        self._kick_off: int | None = None
        """None while a period that the metadata lacks has yet to have the ball in play."""
        self._overruns = False
        self._last_id = self._last_played_id = self._last_kept_id = -inf
        self._votes = 0
        """For the direction in which home plays this period."""

    def use(self, sheet: Sheet) -> None:
        self._stated, self._fps = sorted(sheet.periods.items(), reverse=True), sheet.fps or USUAL_FPS
        self._overruns = False

    def place(self, seen: Sighting) -> Sighting:
        """Fill in its period and times. Raises LeftOut."""
        frame_id, fps = seen.frame_id, self._fps
        period, span = -1, None
        for period, span in self._stated:  # noqa: B007
            if span.first <= frame_id:
                break
        else:
            period, span = -1, None
        inside = span is not None and span.last is not None and frame_id <= span.last
        try:
            if span and (period > self._period or (inside and period != self._period)):
                self._begin(period, span.first)
            if span and period == self._period:
                self._kick_off = span.first
            if not inside:
                self._follow_play(seen, span.last if span and period == self._period else None)
        finally:
            self._last_id = frame_id
        if self._kick_off is None and seen.in_play is not False:
            self._kick_off = frame_id
        if abs(self._votes) < _SURE_OF_ENDS:
            self._votes += plain_direction(seen)
        self._last_kept_id = frame_id
        if seen.in_play is not False:
            self._last_played_id = frame_id
        seen.period, seen.seconds = self._period, (frame_id - self._origin) / fps
        seen.kick_off_s = self._origin / fps
        if self._kick_off not in (None, self._origin):
            seen.late_s = (self._kick_off - self._origin) / fps
        return seen

    def _begin(self, period: int, frame_id: int) -> None:
        self._period, self._origin, self._kick_off = period, frame_id, None
        self._votes, self._overruns = 0, False

    def _follow_play(self, seen: Sighting, stated_end: int | None) -> None:
        following = self._period + 1
        unlisted = following < len(PERIODS) - 1 and all(period != following for period, _ in self._stated)
        if unlisted and self._starts_period(seen, stated_end is not None):
            self._begin(following, seen.frame_id)
        elif self._period < 0:
            raise LeftOut(OUTSIDE_PERIODS)
        elif stated_end is not None and not self._overruns:
            self._overruns = bool(seen.in_play) and seen.frame_id - self._last_kept_id < _HOLE_S * self._fps
            if not self._overruns:
                raise LeftOut(OUTSIDE_PERIODS)

    def _starts_period(self, seen: Sighting, is_over: bool) -> bool:
        if self._period < 0:
            return seen.in_play is not False and bool(seen.home and seen.away)
        after_hole = seen.frame_id - self._last_id > _HOLE_S * self._fps
        rested_s = (seen.frame_id - self._last_played_id) / self._fps
        if seen.in_play is False and not after_hole:
            return False
        if seen.in_play and rested_s < 1 and not is_over:
            return False
        direction = plain_direction(seen)
        if direction * self._votes < 0:  # The teams have changed ends.
            return bool(seen.in_play) or after_hole or is_lined_up(seen)
        if rested_s < _BREAK_S:
            return False
        # A toss decides the ends for extra time, so they may stay as they were.
        lasted = (seen.frame_id - self._origin) / self._fps > _HALF_S
        return (is_over and seen.in_play is not False and bool(direction)) or (
            self._period == _SECOND_HALF and lasted and is_lined_up(seen)
        )
