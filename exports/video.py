"""Where a moment of a match lies in its video."""

from collections.abc import Iterable, Mapping

from ..schema.codec import event_time
from ..schema.frames import KICK_OFF_CLOCK_S, Period
from ..schema.outputs import PhaseEvent, Valuation

BEFORE_KICK_OFF_S = 20 * 60
"""A clock further than this below its period's start is one that restarted from zero."""


class VideoClock:
    """Maps events to video seconds, given where each period's kick-off is in the video.

    The video is taken to start at the first kick-off, and to run on through a break, unless offsets say so.
    """

    def __init__(self, offsets: Mapping[Period, float]) -> None:
        self._offsets = offsets
        self._zeros: dict[tuple[str, str | None], dict[Period, float]] = {}

    def see(self, messages: Iterable[Valuation | PhaseEvent]) -> None:
        """Note each period's first message. Without a match clock, that moment counts as the kick-off."""
        match = run = period = None
        for message in messages:
            if message.period != period or message.match != match or message.run != run:
                match, run, period = message.match, message.run, message.period
                self._zero_s(message)

    def seconds(self, event: PhaseEvent) -> float:
        return round(event_time(event.timestamp) - self._zero_s(event), 3)

    def _zero_s(self, message: Valuation | PhaseEvent) -> float:
        """The event time at which this period's video would show 0 s."""
        zeros, period = self._zeros.setdefault((message.match, message.run), {}), message.period
        if period not in zeros:
            if zeros and period not in self._offsets:
                zeros[period] = next(reversed(zeros.values()))
            else:
                kick_off_s = event_time(message.timestamp) - _played_s(message)
                zeros[period] = kick_off_s - self._offsets.get(period, 0.0)
        return zeros[period]


def _played_s(message: Valuation | PhaseEvent) -> float:
    if message.clock is None:
        return 0.0
    played_s = message.clock - KICK_OFF_CLOCK_S[message.period]
    return played_s if played_s > -BEFORE_KICK_OFF_S else message.clock
