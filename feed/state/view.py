"""What an output has to go on at one instant. Staleness and hiding are decided here."""

from typing import Literal

from msgspec import Struct

from ...schema.outputs import Valuation
from .match import RunState
from .moments import HeldFrame, decode_valuation
from .settings import Settings, Verdicts

STALE_AFTER_S = 1.5
_FULL_TIME_FROM_S, _LONGEST_INTERVAL_S = 89 * 60, 30 * 60
_NO_VERDICTS = Verdicts()

State = Literal["on_air", "waiting", "stale", "break", "ended", "hidden", "split"]
Interval = Literal["half_time", "full_time"]


class View(Struct):
    """`until` is the arrival time that the output has reached: now, less its delay."""

    state: State
    run: RunState | None
    moment: HeldFrame | None
    settings: Settings
    until: float
    fresh_for_s: float
    rebuilding: bool
    valuation: Valuation | None
    """The moment's, if it is on air."""

    @property
    def age_s(self) -> float:
        return self.until - self.moment.arrived if self.moment else 0.0

    @property
    def interval(self) -> Interval | None:
        """A feed that merely ends, in the middle of a half, has reached neither."""
        last = self.moment
        if self.state not in ("break", "ended") or last is None or self.age_s > _LONGEST_INTERVAL_S:
            return None
        if last.period in ("first_half", "first_half_extratime"):
            return "half_time" if self.state == "break" else None
        return "full_time" if last.period == "shootout" or (last.clock_s or 0) >= _FULL_TIME_FROM_S else None

    @property
    def verdicts(self) -> Verdicts:
        given, run = self.settings.verdicts, self.run
        return given if run and given.run == run.id and given.at >= run.history.began else _NO_VERDICTS


def look(
    run: RunState | None, settings: Settings, until: float, stale_after_s: float, rebuilding: bool
) -> View:
    moment = run.moment_at(until) if run else None
    fresh_for_s = 0.0
    state: State
    if settings.hidden:
        state = "hidden"
    elif run is None or moment is None:
        state = "waiting"
    elif run.stop and moment.arrived <= run.stop.arrived <= until:
        state = run.stop.state
    elif until < run.split_until:
        state = "split"
    else:
        fresh_for_s = max(moment.arrived + stale_after_s - until, 0.0)
        state = "on_air" if fresh_for_s else "stale"
    valuation = decode_valuation(moment.raw_valuation) if moment and state == "on_air" else None
    return View(state, run, moment, settings, until, fresh_for_s, rebuilding, valuation)
