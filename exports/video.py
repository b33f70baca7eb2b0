"""Where a moment of a match lies in its video."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from ..schema.codec import event_time
from ..schema.events import Event
from ..schema.frames import Period
from ..schema.outputs import PhaseEvent, Valuation

ASSUMED_BREAK_S, LONGEST_BREAK_S = 15 * 60, 2 * 3600
_SETTLED_S = 30

Message = Valuation | PhaseEvent | Event


@dataclass
class _Stretch:
    """One period of one match."""

    kick_off_s: float
    """In the video."""
    first_s: float
    last: Message


class VideoClock:
    """Maps events to video seconds, given where each period's kick-off is in the video.

    The video is taken to start at the first kick-off, and to run on through a break, unless offsets say so.
    """

    def __init__(self, offsets: Mapping[Period, float]) -> None:
        self._offsets = offsets
        self._stretches: dict[tuple[str, str | None, Period], _Stretch] = {}
        self._playing: dict[tuple[str, str | None], _Stretch] = {}

    def see(self, messages: Iterable[Message]) -> None:
        """Follow the periods, in order. A message whose time the engine does not know counts for nothing."""
        stretch = match = run = period = None
        for message in messages:
            if message.period_s is None:
                continue
            if stretch is None or message.period != period or message.match != match or message.run != run:
                match, run, period = message.match, message.run, message.period
                stretch = self._enter(message)
            stretch.last = message

    def seconds(self, event: Message) -> float:
        stretch = self._stretches.get((event.match, event.run, event.period)) or self._enter(event)
        return round(stretch.kick_off_s + (event.period_s or 0.0), 3)

    def is_guess(self, period: Period) -> bool:
        """Whether times in this period rest on the break's length, where the user's offsets do not say."""
        return period not in self._offsets and (period != "first_half" or bool(self._offsets))

    def _enter(self, message: Message) -> _Stretch:
        run, period_s = (message.match, message.run), message.period_s or 0.0
        before, stretch = self._playing.get(run), self._stretches.get((*run, message.period))
        if stretch is None or (stretch is not before and not _carries_on(stretch, message)):
            kick_off_s = self._offsets.get(message.period, 0.0)
            if before and message.period not in self._offsets:
                ended_s = before.kick_off_s + (before.last.period_s or 0.0)
                break_s = _between_s(before.last, message)
                kick_off_s = (
                    ended_s + (break_s if 0 < break_s <= LONGEST_BREAK_S else ASSUMED_BREAK_S) - period_s
                )
            stretch = self._stretches[(*run, message.period)] = _Stretch(kick_off_s, period_s, message)
        self._playing[run] = stretch
        return stretch


def _carries_on(stretch: _Stretch, message: Message) -> bool:
    """Whether a period that comes back is the same one. If not, the feed had named it by mistake."""
    last_s = stretch.last.period_s or 0.0
    in_step = abs((message.period_s or 0.0) - last_s - _between_s(stretch.last, message)) < 1
    return in_step or last_s - stretch.first_s >= _SETTLED_S


def _between_s(earlier: Message, later: Message) -> float:
    return event_time(later.timestamp) - event_time(earlier.timestamp)
