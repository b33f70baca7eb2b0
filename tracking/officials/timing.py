"""Finding each listed shot in the tracking, whose clock may differ from the event data's by many seconds."""

from array import array
from collections.abc import Iterable, Sequence
from math import hypot, nan
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...schema.frames import KICK_OFF_CLOCK_S, PERIODS, Frame, Marker
from ...schema.lineups import LineUps
from .reading import Happening

MOST_OFFSET_S, MOST_SLIP_S = 60.0, 4.0
"""How far a period's clocks may differ, and one shot beyond that."""
_STEP_S, _FLIGHT_S, _TO_THE_LINE_S = 0.2, 0.4, 3.0
_PLACE_M, _REACH_M, _SLIP_S = 7.0, 2.5, 2.5
_FIT, _OTHER_PLAYER = 0.05, 0.4
_SURE_OF_OFFSET = 1.5
"""How many times better than no offset one must fit."""


class Track:
    """The ball through one period, and who is nearest to it on each side."""

    def __init__(self) -> None:
        self._numbers = array("d")
        self.nearest: list[tuple[object, object]] = []

    def add(self, frame: Frame, seconds: float) -> None:
        x, y, gaps_m = frame.ball.x, frame.ball.y, [nan, nan]
        nearest: list[object] = [None, None]
        if x is not None and y is not None:
            for side, team in enumerate((frame.teams.home, frame.teams.away)):
                gaps = [
                    (hypot((one.x or 0) - x, (one.y or 0) - y), row) for row, one in enumerate(team.players)
                ]
                if gaps:
                    gaps_m[side], row = min(gaps)
                    nearest[side] = team.players[row].id
        self._numbers.extend((seconds, nan if x is None else x, nan if y is None else y, *gaps_m))
        self.nearest.append((nearest[0], nearest[1]))

    @property
    def columns(self) -> NDArray[np.float64]:
        """Seconds since kick-off, the ball's x and y, and its distance from home and from away."""
        return np.frombuffer(self._numbers).reshape(-1, 5).T


class Survey:
    """What one pass over a match's frames shows."""

    def __init__(self, messages: Iterable[Frame | Marker]) -> None:
        self.tracks: dict[int, Track] = {}
        self.line_ups = LineUps()
        self.team_ids = ("", "")
        for frame in messages:
            if isinstance(frame, Frame):
                if not self.tracks or any(one.number is not None for one in frame.teams.home.players):
                    self.line_ups.learn(frame)
                self.team_ids = str(frame.teams.home.id), str(frame.teams.away.id)
                period = PERIODS.index(frame.period)
                track = self.tracks.get(period) or self.tracks.setdefault(period, Track())
                track.add(frame, period_seconds(frame))

    def player(self, happening: Happening) -> str | None:
        """The tracking's id for the player: the same, or else that of the same shirt."""
        line_up = self.line_ups["away" if happening.side else "home"]
        if happening.number in (line_up.numbers.get(happening.player_id or "", -1), None):
            return happening.player_id if happening.player_id in line_up.numbers else None
        return next((one for one, number in line_up.numbers.items() if number == happening.number), None)


def period_seconds(frame: Frame) -> float:
    return (frame.clock or 0) - KICK_OFF_CLOCK_S[frame.period]


class Timed(NamedTuple):
    happening: Happening
    seconds: float
    """On the tracking's clock."""
    found: bool = False
    """Whether the tracking shows the strike. If not, it has moved only by its period's offset."""
    over_line_s: float | None = None


def in_step(happenings: Sequence[Happening], survey: Survey) -> tuple[list[Timed], dict[int, float]]:
    """Each happening on the tracking's clock, and each period's offset from the event data's clock."""
    timed, offsets_s = [], {}
    for period in sorted({one.period for one in happenings}):
        own, track = [one for one in happenings if one.period == period], survey.tracks.get(period)
        if track is None:
            timed += [Timed(one, one.seconds) for one in own]
            continue
        fits = [_fits(one, track, survey) for one in own]
        offsets_s[period] = offset_s = _offset_s(fits)
        taken_s = -np.inf
        for one, (moves_s, fit) in zip(own, fits, strict=True):
            fit = fit * _near(moves_s - offset_s) * (one.seconds + moves_s > taken_s + _FLIGHT_S)
            if len(fit) and fit.max() > _FIT:
                taken_s = one.seconds + float(moves_s[fit.argmax()])
                timed.append(Timed(one, taken_s, True, _over_line_s(track, taken_s, survey)))
            else:
                timed.append(Timed(one, one.seconds + offset_s))
    return timed, offsets_s


def _near(slip_s: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.exp(-0.5 * (slip_s / _SLIP_S) ** 2) * (np.abs(slip_s) <= MOST_SLIP_S)


def _fits(one: Happening, track: Track, survey: Survey) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """For the frames around a shot: how far each is from its stated time, and how like its strike, 0 to 1."""
    seconds, x, y, *gaps_m = track.columns
    reach_s = MOST_OFFSET_S + MOST_SLIP_S if one.kind in ("shot", "goal") else -1
    rows = np.flatnonzero(np.abs(seconds - one.seconds) <= reach_s)
    (length_m, width_m), towards = survey.line_ups.pitch_m, -1 if one.side else 1
    to_goal_m = np.hypot(length_m / 2 - towards * x, y)

    def closing(step_s: float) -> NDArray[np.float64]:
        others = np.searchsorted(seconds, seconds[rows] + step_s - 1e-3).clip(0, len(seconds) - 1)
        span_s = seconds[others] - seconds[rows]
        span_s = np.where((span_s != 0) & (np.abs(span_s) < 3 * abs(step_s)), span_s, np.nan)
        return (to_goal_m[rows] - to_goal_m[others]) / span_s

    after = closing(_FLIGHT_S)
    gained = after - np.nan_to_num(closing(-_STEP_S)).clip(0)
    fit = np.tanh((after - 3).clip(0) / 12) * np.tanh(gained.clip(0) / 15)
    fit *= np.exp(-0.5 * (gaps_m[one.side][rows] / _REACH_M) ** 2)
    if one.place:
        off_m = np.hypot(
            towards * x[rows] - one.place[0] * length_m, np.abs(y[rows]) - one.place[1] * width_m
        )
        fit *= np.exp(-0.5 * (off_m / _PLACE_M) ** 2)
    else:
        fit *= to_goal_m[rows] < 40
    if player := survey.player(one):
        fit *= [1.0 if track.nearest[row][one.side] == player else _OTHER_PLAYER for row in rows.tolist()]
    return seconds[rows] - one.seconds, np.nan_to_num(fit)


def _offset_s(fits: Sequence[tuple[NDArray[np.float64], NDArray[np.float64]]]) -> float:
    offsets_s = np.arange(-MOST_OFFSET_S, MOST_OFFSET_S + _STEP_S, _STEP_S)
    total = np.zeros(len(offsets_s))
    for moves_s, fit in fits:
        if (likely := fit > _FIT).any():
            total += np.sqrt(fit[likely] * _near(moves_s[likely] - offsets_s[:, None])).max(axis=1)
    best = total.argmax()
    # One shot can resemble any hard pass, so a large offset must fit much better than a small one.
    small = np.where(np.abs(offsets_s) <= MOST_SLIP_S, total, 0).argmax()
    best = best if total[best] > _SURE_OF_OFFSET * total[small] else small
    return round(float(offsets_s[best]), 1) + 0.0 if total[best] > 0 else 0.0


def _over_line_s(track: Track, struck_s: float, survey: Survey) -> float | None:
    seconds, x, *_ = track.columns
    over = (seconds > struck_s) & (seconds < struck_s + _TO_THE_LINE_S)
    over &= np.abs(x) > survey.line_ups.pitch_m[0] / 2
    return float(seconds[over.argmax()]) if over.any() else None
