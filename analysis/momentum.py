"""Momentum: a bar a minute, comparing each side's most threatening moment in it."""

from collections.abc import Iterable
from typing import NamedTuple

from msgspec import Struct

from ..schema.codec import BadMessage, event_time
from ..schema.events import Event
from ..schema.frames import KICK_OFF_CLOCK_S, PERIODS, Period, Side
from ..schema.outputs import TIME_UNKNOWN, PhaseEvent, Valuation

PERIOD_MINUTES: dict[Period, tuple[int, int]] = {
    "first_half": (0, 45),
    "second_half": (45, 90),
    "first_half_extratime": (90, 105),
    "second_half_extratime": (105, 120),
    "shootout": (120, 120),
}
"""Where the match clock starts each period, and where added time begins."""

_CLOCK_JUMP_S, _CORRECTION_S = 20, 30
"""A clock that jumps by over the first is taken as corrected only once that has lasted for the second."""
BREAK_SLOTS = 2
MAX_MINUTE = 200
"""A clock beyond this is wrong. The limit also bounds the number of bars."""


class Bar(NamedTuple):
    period: Period
    minute: int
    """Whole minutes on the match clock, from 0. Added time counts on, so 46 may stand in both halves."""
    home: float
    away: float

    @property
    def net(self) -> float:
        """The bar's height: above zero when the home side had the better moment."""
        return self.home - self.away


class Span(Struct, frozen=True):
    """One period's stretch of the time axis, which has a slot for each minute."""

    period: Period
    slot: int
    """Its first."""
    minute: int
    """On the match clock, in that slot."""
    minutes: int
    """How many slots it has, added time included."""
    regular: tuple[int, int]
    """Where the match clock starts the period, and where added time begins."""


PERIOD_NAMES: dict[Period, str] = {
    "first_half": "First half",
    "second_half": "Second half",
    "first_half_extratime": "Extra time 1",
    "second_half_extratime": "Extra time 2",
    "shootout": "Shoot-out",
}


def clock_text(period: Period, clock_s: float) -> str:
    """As 37:05, or 45+1:20 in added time, so that no two moments of a match read the same."""
    if not 0 <= clock_s < MAX_MINUTE * 60:
        return "–"
    (minutes, seconds), (start, end) = divmod(int(clock_s), 60), PERIOD_MINUTES[period]
    return f"{end}+{minutes - end}:{seconds:02}" if minutes >= end > start else f"{minutes}:{seconds:02}"


def axis(played: Iterable[tuple[Period, int]], at_least: Iterable[Period] = ()) -> list[Span]:
    """Room for each period and minute that is `played`, and for the periods of `at_least` in any case."""
    minutes: dict[Period, list[int]] = {period: [] for period in at_least}
    for period, minute in played:
        minutes.setdefault(period, []).append(min(max(minute, 0), MAX_MINUTE - 1))
    spans, slot = [], 0
    for period in sorted(minutes, key=PERIODS.index):
        start, end = PERIOD_MINUTES[period]
        if min(minutes[period], default=start) < start - 5:  # The feed's clock restarts each period.
            start, end = 0, end - start
        first, last = min([start, *minutes[period]]), max([end - 1, *minutes[period]])
        spans.append(Span(period, slot, first, last + 1 - first, (start, end)))
        slot += last + 1 - first + BREAK_SLOTS
    return spans


class MatchClock:
    """The period and the match clock of one run, from its valuations in order."""

    def __init__(self) -> None:
        self._last: tuple[Period, float | None] | None = None
        self._first_s: dict[Period, float] = {}
        self._leads_s: dict[Period, float] = {}
        """How far the frames' clock is ahead of `period_s`."""
        self._agreed_s = 0.0

    def read(self, valuation: Valuation) -> tuple[Period, float | None]:
        """A frame whose time is in doubt leaves both as they were."""
        if valuation.clock is not None and (period_s := valuation.period_s) is not None:
            lead_s = valuation.clock - period_s
            jumped = abs(lead_s - self._leads_s.get(valuation.period, lead_s)) > _CLOCK_JUMP_S
            if not jumped or abs(period_s - self._agreed_s) > _CORRECTION_S:
                self._leads_s[valuation.period], self._agreed_s = lead_s, period_s
        if valuation.status not in TIME_UNKNOWN:
            self._last = valuation.period, self.seconds(valuation)
        return self._last or (valuation.period, None)

    def seconds(self, message: Valuation | PhaseEvent | Event) -> float:
        """The frame's own clock, unless it has just jumped. With none, counted from the period's kick-off."""
        period_s, lead_s = message.period_s, self._leads_s.get(message.period)
        if message.clock is not None:
            steady_s = message.clock if period_s is None or lead_s is None else period_s + lead_s
            return message.clock if abs(message.clock - steady_s) <= _CLOCK_JUMP_S else round(steady_s, 3)
        if period_s is None:  # As 0.1.0 stored it.
            try:
                time_s = event_time(message.timestamp)
            except BadMessage:
                time_s = 0.0
            period_s = time_s - self._first_s.setdefault(message.period, time_s)
        return round(KICK_OFF_CLOCK_S[message.period] + period_s, 3)


class Momentum:
    """The bars of one match."""

    def __init__(self) -> None:
        self._bars: dict[tuple[Period, int], Bar] = {}

    def add(self, period: Period, clock_s: float, team: Side, value: float) -> Bar | None:
        """Count one live value. Returns the minute's bar if this changed it."""
        if not 0 <= clock_s < MAX_MINUTE * 60:
            return None
        minute = int(clock_s // 60)
        bar = self._bars.get((period, minute)) or Bar(period, minute, 0.0, 0.0)
        if value <= (bar.home if team == "home" else bar.away):
            return None
        bar = self._bars[period, minute] = (
            bar._replace(home=value) if team == "home" else bar._replace(away=value)
        )
        return bar

    def bars(self) -> list[Bar]:
        """In the order of play. A minute with no live value has no bar."""
        return sorted(self._bars.values(), key=lambda bar: (PERIODS.index(bar.period), bar.minute))

    def copy(self) -> Momentum:
        twin = Momentum()
        twin._bars = self._bars.copy()
        return twin
