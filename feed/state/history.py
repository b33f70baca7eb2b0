"""The story of a match so far. It can be read as it stood earlier, so a delayed output spoils nothing."""

from collections import Counter, deque
from typing import NamedTuple

from msgspec import Struct

from ...analysis.momentum import MAX_MINUTE, Bar, MatchClock, Momentum
from ...schema.events import Event
from ...schema.frames import PERIODS, Period, Side
from ...schema.outcomes import Zones, headline
from ...schema.outputs import PhaseEvent, Valuation
from .settings import MAX_DELAY_S

SURGE_SHOWN_S = 4.0
TOP_PHASES_SHOWN = 8
TOP_PHASES_KEPT = 64
MAX_RECENT = 4096
SECOND_SHOWING_AFTER_S = 30.0
"""A repeat has the first one's arrival time. An old `seq` this much later is the match being sent again."""


class Surge(Struct, gc=False):
    seq: int
    team: Side
    swing: float


class TopPhase(Struct, gc=False):
    phase: int
    team: Side
    period: Period
    clock: float
    """When it ended."""
    duration_s: float
    peak: float
    gain: float
    """From its first value to its peak."""
    reason: str | None


class _Place(NamedTuple):
    period: int
    seconds: float


class _Rise(NamedTuple):
    arrived: float
    period: Period
    clock_s: float
    team: Side
    value: float


class _Ended(NamedTuple):
    arrived: float
    end: PhaseEvent
    peak: float
    gain: float


class History:
    def __init__(self) -> None:
        self._top: dict[int, _Ended] = {}
        self.zones = Zones()
        self._begin(0.0)

    def _begin(self, arrived: float) -> None:
        self.began = arrived
        self.possession: Counter[Side] = Counter()
        """In frames."""
        self.reached = 0.0
        """When the last valuation counted had arrived."""
        self._seq: int | None = None
        self._place: _Place | None = None
        self._first_place: _Place | None = None
        self._clock = MatchClock()
        self._newest = Momentum()
        # The chart as it stood before the longest delay, and each rise of a bar since.
        self._settled = Momentum()
        self._rises: deque[_Rise] = deque()
        self._surges: deque[tuple[float, Surge]] = deque(maxlen=64)

    def add_valuation(self, valuation: Valuation, arrived: float) -> None:
        if self._seq is not None and valuation.seq <= self._seq:
            if arrived <= self.reached + SECOND_SHOWING_AFTER_S:
                return
            self._begin(arrived)
        place = (
            None
            if valuation.period_s is None
            else _Place(PERIODS.index(valuation.period), valuation.period_s)
        )
        if place and self._starts_again(place):
            self._begin(arrived)
        self._seq, self._place, self.reached = valuation.seq, place, arrived
        self._first_place = self._first_place or place
        (period, clock_s), team, value = self._clock.read(valuation), valuation.team, headline(valuation)
        if team and valuation.phase is not None:
            self.possession[team] += 1
        if (
            team is None
            or valuation.phase is None  # The wait for a set piece is not pressure.
            or value is None
            or clock_s is None
            or not self._newest.add(period, clock_s, team, value)
        ):
            return
        self._rises.append(_Rise(arrived, period, clock_s, team, value))
        while self._rises[0].arrived < arrived - MAX_DELAY_S or len(self._rises) > MAX_RECENT:
            self._settled.add(*self._rises.popleft()[1:])

    def _starts_again(self, place: _Place) -> bool:
        """Within one match, the engine announces any step back with a valuation that has no time.

        Without that, the match has ended and opened again. It is the same one unless it is back at its start.
        """
        last, first = self._place, self._first_place
        if last is None or first is None or place >= last:
            return False
        return place <= first or place.period < last.period

    def add_phase(self, event: PhaseEvent, arrived: float) -> None:
        """Events may repeat, and old ones may come after new ones while the history is being rebuilt."""
        if event.event == "surge" and event.swing is not None and event.swing > 0:
            if not self._surges or event.seq > self._surges[-1][1].seq:
                self._surges.append((arrived, Surge(event.seq, event.team, event.swing)))
        elif event.event == "start":
            self.zones = Zones(*event.zones_m or ())
        elif event.event == "end":
            start, peak = headline(event.start), headline(event.peak)
            known = self._top.get(event.phase)
            is_new = known is None or arrived > known.arrived + SECOND_SHOWING_AFTER_S
            if is_new and start is not None and peak is not None:
                self._top[event.phase] = _Ended(arrived, event, peak, peak - start)
            if len(self._top) > TOP_PHASES_KEPT:
                del self._top[min(self._top, key=lambda phase: self._top[phase].gain)]

    def clock_of(self, event: Event | PhaseEvent) -> float:
        return self._clock.seconds(event)

    def bars(self, until: float) -> list[Bar]:
        momentum = self._settled.copy()
        for rise in self._rises:
            if rise.arrived <= until:
                momentum.add(*rise[1:])
        return momentum.bars()

    def surge(self, until: float) -> Surge | None:
        for arrived, surge in reversed(self._surges):
            if arrived <= until:
                return surge if until - arrived < SURGE_SHOWN_S else None
        return None

    def top_phases(self, until: float) -> list[TopPhase]:
        ended = [top for top in self._top.values() if self.began <= top.arrived <= until]
        ended.sort(key=lambda top: -top.gain)
        return [self._describe(top.end, top.peak, top.gain) for top in ended[:TOP_PHASES_SHOWN]]

    def _describe(self, end: PhaseEvent, peak: float, gain: float) -> TopPhase:
        duration_s = min(max(end.duration_s or 0.0, 0.0), MAX_MINUTE * 60)
        clock_s = self._clock.seconds(end)
        return TopPhase(
            end.phase, end.team, end.period, clock_s, duration_s, peak, round(gain, 4), end.reason
        )
