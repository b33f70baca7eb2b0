"""Periods for formats whose frames have only a number.

The metadata's frame numbers hold where it has them. A live feed's has no ends yet, and may lack a period
altogether, so the play itself must show the rest.
"""

from math import inf

from ...schema.frames import PERIODS
from ..sightings import (
    IMPOSSIBLE,
    OUTSIDE_PERIODS,
    LeftOut,
    Sheet,
    Sighting,
    Span,
    is_lined_up,
    plain_direction,
)

USUAL_FPS = 25.0
_HOLE_S, _BREAK_S, _HALF_S = 60.0, 240.0, 45 * 60.0
_SECOND_HALF = PERIODS.index("second_half")
_SURE_OF_ENDS = 25


class PeriodFinder:
    def __init__(self) -> None:
        self._period = -1
        self._origins: dict[int, int] = {}
        """The frame at which each period's `seconds` is 0. It stays, so that timestamps never jump."""
        self._kick_offs: dict[int, int] = {}
        """Of periods that the metadata lacks: the first frame with the ball in play."""
        self._overruns = False
        self._last_id = self._last_played_id = self._last_kept_id = -inf
        self._votes = 0
        """For the direction in which home plays this period."""

    def use(self, sheet: Sheet) -> None:
        self._stated, self._fps = sheet.periods, sheet.fps or USUAL_FPS
        self._overruns = False
        self._list_periods()

    def _list_periods(self) -> None:
        found = {period: Span(origin, None) for period, origin in self._origins.items()}
        self._latest_first = sorted((found | self._stated).items(), reverse=True)

    def place(self, seen: Sighting) -> Sighting:
        """Fill in its period and times. Raises LeftOut."""
        frame_id, fps = seen.frame_id, self._fps
        if not 0 <= frame_id < 2**53:
            raise LeftOut(IMPOSSIBLE)
        period, last = -1, None
        for listed, span in self._latest_first:
            if span.first <= frame_id:
                period, last = listed, span.last
                if period != self._period:
                    self._begin(period, self._origins.get(period, span.first))
                break
        try:
            if last is None or frame_id > last:
                self._follow_play(seen, period, last is not None)
        finally:
            self._last_id = frame_id
        period = seen.period = self._period
        if abs(self._votes) < _SURE_OF_ENDS:
            self._votes += plain_direction(seen)
        self._last_kept_id, origin = frame_id, self._origins[period]
        if seen.in_play is not False:
            self._last_played_id = frame_id
            self._kick_offs.setdefault(period, frame_id)
        kick_off = (
            self._stated[period].first if period in self._stated else self._kick_offs.get(period, origin)
        )
        seen.seconds, seen.kick_off_s, seen.late_s = (
            (frame_id - origin) / fps,
            origin / fps,
            (kick_off - origin) / fps,
        )
        return seen

    def _begin(self, period: int, origin: int) -> None:
        self._period, self._origins[period] = period, origin
        self._votes, self._overruns = 0, False
        self._list_periods()

    def _follow_play(self, seen: Sighting, period: int, is_over: bool) -> None:
        """For a frame that comes after the start of `period`, or before all if that is -1."""
        following = period + 1
        unlisted = following < len(PERIODS) - 1 and following not in self._stated
        if unlisted and period == self._period and self._starts_period(seen, is_over):
            self._begin(following, seen.frame_id)
            self._kick_offs.pop(following, None)
        elif period < 0:
            raise LeftOut(OUTSIDE_PERIODS)
        elif is_over and not self._overruns:
            self._overruns = (
                bool(seen.in_play) and 0 < seen.frame_id - self._last_kept_id < _HOLE_S * self._fps
            )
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
        lasted = (seen.frame_id - self._origins[self._period]) / self._fps > _HALF_S
        return (is_over and seen.in_play is not False and bool(direction)) or (
            self._period == _SECOND_HALF and lasted and is_lined_up(seen)
        )
