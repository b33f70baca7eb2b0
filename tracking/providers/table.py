"""A long table, with a row for each object in each frame, as computer vision and data frames give."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ...errors import PitchpulseError
from ...schema.frames import KICK_OFF_CLOCK_S, PERIODS
from ...schema.pitch import STANDARD_PITCH_M
from ...spreadsheets import plain_name
from ..framing import OFF_PITCH_M, REAL_TIME_S
from ..sightings import AWAY, HOME, OUTSIDE_PERIODS, Omissions, Person, Sheet, Sighting, Spot, Squad
from .long_rows import spots_by_frame
from .table_columns import Columns, Labels, read_table

UNITS_M = {"m": 1.0, "cm": 0.01, "mm": 0.001, "yd": 0.9144, "ft": 0.3048}
SHARES = {"fraction": 1.0, "percent": 100.0}
"""Of the pitch's length and width."""
ORIGINS = {"centre": 1, "center": 1, "centre-y-down": -1, "bottom-left": 1, "top-left": -1}
"""With the way that y runs."""
_BALL, _UNKNOWN = 2, 3
_SIDES = {
    "home": HOME,
    "h": HOME,
    "home_team": HOME,
    "away": AWAY,
    "a": AWAY,
    "away_team": AWAY,
    "guest": AWAY,
}
_BALLS = {"ball", "balls", "sports_ball", "football"}
_OFFICIALS = {
    "referee",
    "referees",
    "ref",
    "official",
    "officials",
    "linesman",
    "main_referee",
    "side_referee",
}
_KEEPERS = {"goalkeeper", "keeper", "gk"}
_FLAGS: dict[str, bool] = {
    **dict.fromkeys(("true", "1", "yes", "alive", "in", "live"), True),
    **dict.fromkeys(("false", "0", "no", "dead", "out"), False),
}
_PERIODS = {name: index for index, word in enumerate(PERIODS) for name in (word, str(index + 1))}
Rows = NDArray[np.intp]


@dataclass(frozen=True)
class TableOptions:
    columns: Mapping[str, str] = field(default_factory=dict)
    """The table's name for any of `table_columns.NAMES`."""
    units: str | None = None
    origin: str | None = None
    fps: float | None = None
    pitch_m: tuple[float, float] | None = None
    home: str | None = None
    away: str | None = None

    def __post_init__(self) -> None:
        for option, given, known in (
            ("units", self.units, UNITS_M | SHARES),
            ("origin", self.origin, ORIGINS),
        ):
            if given is not None and given not in known:
                raise PitchpulseError(f"--{option} {given}: choose one of {', '.join(known)}")
        if self.fps is not None and not 1 <= self.fps <= 200:
            raise PitchpulseError("--fps must be from 1 to 200")


def table_matches(
    source: Path | pa.Table, options: TableOptions, left_out: Omissions
) -> Iterator[tuple[Sheet, Iterator[Sighting]]]:
    """Each match of the table, in the order in which they first appear."""
    table = _Table(read_table(source, options.columns, left_out), options, left_out)
    matches = table.columns.labels("match")
    order = np.argsort(matches.codes, kind="stable")
    for rows in np.split(order, np.flatnonzero(np.diff(matches.codes[order])) + 1):
        if len(rows := rows[table.usable[rows]]):
            yield table.match(matches.names[matches.codes[rows[0]]] or None, rows)


class _Table:
    def __init__(self, columns: Columns, options: TableOptions, left_out: Omissions) -> None:
        self.columns, self.options, self.left_out = columns, options, left_out
        columns.require("x", "y", "team")
        if "frame" not in columns and "time" not in columns:
            columns.require("frame")
        if "time" not in columns and not options.fps:
            raise PitchpulseError("the table has no time column, so give its frame rate as --fps")
        self.frame = columns.numbers("frame") if "frame" in columns else None
        self.time_s = columns.seconds() if self.frame is None or not options.fps else self.frame / options.fps
        self.period = columns.labels("period").mapped(self._period_of, np.int8)
        self.x, self.y, self.z = self._metres()
        self.team, self.player, kind = (columns.labels(name) for name in ("team", "player", "class"))
        self.is_ball = columns.labels("is_ball").flags(_FLAGS) == 1
        self.keeper = columns.labels("keeper").flags(_FLAGS) == 1
        is_official = np.zeros(len(self.x), bool)
        for labels in (self.team, self.player, kind):
            self.is_ball |= labels.among(_BALLS)
            is_official |= labels.among(_OFFICIALS)
            self.keeper |= labels.among(_KEEPERS)
        self.names, self.numbers = columns.labels("name"), columns.labels("number")
        self.in_play, self.holder = columns.labels("in_play").flags(_FLAGS), columns.labels("possession")

        timed = np.isfinite(self.time_s) & (True if self.frame is None else np.abs(self.frame) < 2**53)
        left_out.add("rows with no frame or time", int((~timed & ~columns.is_bad).sum()))
        left_out.add(OUTSIDE_PERIODS.replace("frames", "rows"), int((timed & (self.period < 0)).sum()))
        self.usable = timed & (self.period >= 0) & ~columns.is_bad & ~is_official
        teamless = self.usable & self.team.mapped(lambda label: not label, np.bool_) & ~self.is_ball
        left_out.add("rows of neither team", int(teamless.sum()))
        self.usable &= ~teamless
        if not self.usable.any():
            raise PitchpulseError("; ".join(["the table has no usable row", *left_out.summary()]))

    def _period_of(self, label: str) -> int:
        name = plain_name(label)
        if "period" not in self.columns:
            return 0
        if name not in (*_PERIODS, "", "0"):
            raise PitchpulseError(f"the period {label!r} is not 1 to 5, or one of {', '.join(PERIODS)}")
        return _PERIODS.get(name, -1)

    def _metres(self) -> tuple[NDArray[np.float64], NDArray[np.float64], NDArray[np.float64]]:
        options, (x, y, z) = self.options, map(self.columns.numbers, "xyz")
        pitch_m, seen = np.array(options.pitch_m or STANDARD_PITCH_M), np.isfinite(x) & np.isfinite(y)
        if not seen.any():
            raise PitchpulseError("no row has both an x and a y")
        low, high = np.percentile([x[seen], y[seen]], [1, 99], axis=1)
        spans = f"x runs from {low[0]:g} to {high[0]:g} and y from {low[1]:g} to {high[1]:g}"
        # Only metres from the centre spot can be told from the numbers themselves.
        centred = bool(
            low.min() < -OFF_PITCH_M and (np.maximum(-low, high) < pitch_m / 2 + OFF_PITCH_M).all()
        )
        asked = [] if options.units or centred else [f"--units ({', '.join(UNITS_M | SHARES)})"]
        if not (options.origin or centred or (low < -0.2 * high).any()):
            asked += ["--origin (centre, bottom-left, or top-left with y running down)"]
        if asked:
            raise PitchpulseError(f"{spans}, so give {' and '.join(asked)}")
        units, origin = options.units or "m", options.origin or "centre"
        scale = pitch_m / SHARES[units] if units in SHARES else np.full(2, UNITS_M[units])
        shift = pitch_m / 2 * origin.endswith("left")
        return x * scale[0] - shift[0], (y * scale[1] - shift[1]) * ORIGINS[origin], z * UNITS_M.get(units, 1)

    def _squads(self, rows: Rows) -> tuple[tuple[Squad, Squad], dict[str, int]]:
        """And the side of each of the table's teams, by its plain name."""
        codes, firsts = np.unique(self.team.codes[rows], return_index=True)
        labels = [self.team.names[code] for code in codes[np.argsort(firsts)]]
        teams = {_team_key(label): label for label in labels if label}
        listed = ", ".join(map(repr, [*teams.values()][:8])) or "none"
        keys: list[str | None] = [None, None]
        for side, given in enumerate((self.options.home, self.options.away)):
            if given is not None and _team_key(given) not in teams:
                raise PitchpulseError(f"--{('home', 'away')[side]} {given}: the table's teams are {listed}")
            stated = (key for key in teams if _SIDES.get(key) == side and {*teams} != {"a", "b"})
            keys[side] = next(stated, None) if given is None else _team_key(given)
        others = [key for key in teams if key not in keys]
        if keys[0] == keys[1] is not None or (None in keys and len(others) != keys.count(None)):
            raise PitchpulseError(f"the table's teams are {listed}: name the two with --home and --away")
        if keys == [None, None]:
            self.left_out.tell(f"{teams[others[0]]!r} comes first, so it is taken for home: --home sets that")
        home, away = (others.pop(0) if key is None else key for key in keys)
        squads = [
            Squad(side, teams[key], None if key.isdecimal() or key in _SIDES else teams[key])
            for side, key in enumerate((home, away))
        ]
        return (squads[HOME], squads[AWAY]), {home: HOME, away: AWAY}

    def match(self, match_id: str | None, rows: Rows) -> tuple[Sheet, Iterator[Sighting]]:
        squads, sides = self._squads(rows[~self.is_ball[rows]])
        sheet = Sheet(match_id, squads, self.options.pitch_m)
        return sheet, self._sightings(sheet, sides, rows)

    def _sightings(self, sheet: Sheet, sides: dict[str, int], rows: Rows) -> Iterator[Sighting]:
        side = self.team.mapped(lambda label: sides.get(_team_key(label), _UNKNOWN), np.int8, rows)
        side[self.is_ball[rows]] = _BALL
        self.left_out.add("rows of neither team", int((side == _UNKNOWN).sum()))
        holders = _SIDES | sides
        for period in np.unique(self.period[rows]).tolist():
            here = self.period[rows] == period
            own, own_side = rows[here], side[here]
            by = self.time_s if self.frame is None else self.frame
            _, firsts, frame = np.unique(by[own], return_index=True, return_inverse=True)
            leaders, balls = own[firsts], np.full(len(firsts), -1)
            is_ball = (own_side == _BALL) & np.isfinite(self.x[own])
            balls[frame[is_ball][::-1]] = own[is_ball][::-1]
            self.left_out.add("further balls in a frame", int(is_ball.sum() - (balls >= 0).sum()))
            plays = own_side < _BALL
            spots = self._spots(sheet, len(firsts), frame[plays], own[plays], own_side[plays])
            flagged = np.where((balls >= 0) & (self.in_play[balls] >= 0), balls, leaders)
            seconds, kick_off_s = self._seconds(period, self.time_s[leaders])
            each = zip(
                range(len(firsts)) if self.frame is None else self.frame[leaders].astype(int).tolist(),
                seconds.tolist(),
                spots,
                np.where(balls >= 0, [self.x[balls], self.y[balls], self.z[balls]], np.nan).T.tolist(),
                self.in_play[flagged].tolist(),
                self.holder.mapped(
                    lambda label: holders.get(_team_key(label), -1), np.int8, flagged
                ).tolist(),
                strict=True,
            )
            for frame_id, since_s, (home, away), (x, y, z), in_play, holder in each:
                flags = None if in_play < 0 else bool(in_play), None if holder < 0 else holder
                yield Sighting(frame_id, period, since_s, home, away, (x, y, z), *flags, kick_off_s)

    def _seconds(self, period: int, times_s: NDArray[np.float64]) -> tuple[NDArray[np.float64], float | None]:
        """Since the period's kick-off, and when that was. Times may be real, or run on, or start again."""
        if len(times_s) > 1 and not 0.004 < (step_s := np.median(np.diff(times_s))) < 2:
            raise PitchpulseError(
                f"frames are {step_s:g} apart in the time column, which must be in seconds: give --fps"
            )
        first_s, kick_off_clock_s = float(times_s[0]), KICK_OFF_CLOCK_S[PERIODS[period]]
        if first_s > REAL_TIME_S or (period and first_s >= kick_off_clock_s + 60) or first_s > 3 * 3600:
            return times_s - first_s, first_s
        return times_s - kick_off_clock_s * (first_s >= kick_off_clock_s), None

    def _spots(
        self, sheet: Sheet, frames: int, frame: Rows, rows: Rows, side: NDArray[np.int8]
    ) -> Iterator[tuple[list[Spot], list[Spot]]]:
        known_by: Labels = self.player if "player" in self.columns else self.numbers
        codes = known_by.codes[rows].astype(np.int64)
        nameless = known_by.mapped(lambda label: label in ("", "-1"), np.bool_, rows)
        # Those with no id are told apart by their place in the frame.
        order = np.argsort(frame[nameless], kind="stable")
        ranks = np.arange(len(order)) - np.searchsorted(frame[nameless][order], frame[nameless][order])
        codes[np.flatnonzero(nameless)[order]] = len(known_by.names) + ranks
        _, firsts, who = np.unique(
            (codes * 2 + side) * 2 + self.keeper[rows], return_index=True, return_inverse=True
        )
        _, kept = np.unique(frame * len(firsts) + who, return_index=True)
        places = len(np.unique(np.round(self.x[rows], 2) + 1000.0 * (frame * len(firsts) + who)))
        if places > 1.2 * len(kept):
            raise PitchpulseError(
                "players are in several places in one frame. If the table has several matches or periods, "
                "name their column with --column match=NAME or --column period=NAME"
            )
        self.left_out.add("repeated rows", len(rows) - len(kept))
        shared = {*codes[firsts][side[firsts] == HOME]} & {*codes[firsts][side[firsts] == AWAY]}
        people: list[tuple[int, Person]] = []
        for first in firsts.tolist():
            row, code, squad = rows[first], codes[first], sheet.squads[side[first]]
            label = f"anon_{code - len(known_by.names)}" if nameless[first] else known_by.names[code]
            own_id = f"{squad.side}_{label}" if nameless[first] or code in shared else label
            name, number = (one.names[one.codes[row]] for one in (self.names, self.numbers))
            shirt = int(number) if number.isdecimal() and len(number) < 4 else None
            people.append(
                (int(side[first]), squad.person(own_id, shirt, name or None, bool(self.keeper[row])))
            )
        kept.sort()
        return spots_by_frame(frames, frame[kept], who[kept], self.x[rows[kept]], self.y[rows[kept]], people)


def _team_key(label: str) -> str:
    return label.casefold().replace(" ", "_")
