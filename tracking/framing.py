"""Sightings to frames: in metres, with home attacking +x, times that rise, and names now and then.

It looks only at the past, so a live feed and a file give the same frames.
"""

import hashlib
from collections import Counter
from collections.abc import Sequence
from datetime import date
from math import floor
from operator import itemgetter
from statistics import fmean

import msgspec

from ..errors import PitchpulseError
from ..schema.codec import encode, format_time
from ..schema.frames import (
    KICK_OFF_CLOCK_S,
    MAX_ID_LENGTH,
    MAX_LISTED_PLAYERS,
    PERIODS,
    Frame,
    Match,
)
from ..schema.pitch import STANDARD_PITCH_M
from .sightings import (
    AWAY,
    HOME,
    IMPOSSIBLE,
    LeftOut,
    Omissions,
    Person,
    Sheet,
    Sighting,
    Spot,
    plain_direction,
    xs_of,
)

NAMES_EVERY_MS = 10_000
OFF_PITCH_M = 8.0
"""Anything further outside the lines is a parked slot or a stray detection."""
OFF_PITCH = f"positions more than {OFF_PITCH_M:g} m off the pitch"
UNDATED_S = 12 * 3600
"""A frame must have a timestamp, so a match with no date is put on 1 January 1970."""
REAL_TIME_S = 1e9
"""September 2001. No tracking is older, so an earlier date stands for none."""
SHORTEST_BREAK_MS, ASSUMED_BREAK_MS = 30_000, 15 * 60_000
_WHOLE_VIEW = 16
_CLOCKS_MS = [1000 * KICK_OFF_CLOCK_S[period] for period in PERIODS]
_SHOOTOUT = PERIODS.index("shootout")
_LONGEST_PERIOD_S, _LAST_YEAR_S = 1e6, 2e11
_KEEPER_M = 25.0
_MOST_CM = 7500
_METRES = [repr(cm / 100) for cm in range(-_MOST_CM, _MOST_CM + 1)]
_THOUSANDTHS = [f"{ms:03}" for ms in range(1000)]
_STATUSES = {None: "", True: ',"status":true', False: ',"status":false'}
_TURNS = ("", ',"ends_swapped":true')
read_frame = msgspec.json.Decoder(Frame).decode
_person = itemgetter(0)


def day_of(days: Counter[str]) -> date | None:
    """The commonest of some frames' dates, so that no wild one counts. None for an undated match."""
    day = date.fromisoformat(max(days, key=days.__getitem__, default="1970-01-01"))
    return day if (day - date(1970, 1, 1)).total_seconds() > REAL_TIME_S else None


def home_direction(seen: Sighting) -> int:
    """1 if home attacks +x, -1 if not, and 0 if this frame leaves any doubt."""
    if direction := plain_direction(seen):
        return direction
    for towards, side in ((-1, seen.home), (1, seen.away)):
        for person, x, _ in side:
            if person.keeper and abs(x) * seen.unit_m > _KEEPER_M:
                return towards if x > 0 else -towards
    return 0


class Framer:
    """`sheet` may be replaced between frames, as when a line-up changes."""

    def __init__(self, sheet: Sheet, left_out: Omissions, match_id: str | None = None) -> None:
        if match_id is not None and not (0 < len(match_id) <= MAX_ID_LENGTH and match_id.isprintable()):
            raise PitchpulseError(f"the match id must have from 1 to {MAX_ID_LENGTH} printable characters")
        self.match_id = match_id
        """If none is given, it is settled by the first frame."""
        self.left_out, self.frames = left_out, 0
        self.clock_s = 0.0
        """Of the last frame."""
        self.on_pitch, self.off_pitch = [0] * len(PERIODS), [0] * len(PERIODS)
        """How many positions each period has had."""
        self._swapped: dict[int, bool] = {_SHOOTOUT: False}
        self._starts_ms: dict[int, int] = {}
        self._last_ms, self._played_ms = [0] * len(PERIODS), 0
        self._zero_s: float | None = None
        self._second, self._second_text = -1, ""
        self.use(sheet)

    def use(self, sheet: Sheet) -> None:
        self.sheet, self._pieces = sheet, None
        length_m, width_m = sheet.pitch_m or STANDARD_PITCH_M
        self._reach_m = (
            min(length_m / 2 + OFF_PITCH_M, _MOST_CM / 100),
            min(width_m / 2 + OFF_PITCH_M, _MOST_CM / 100),
        )
        self._named: set[Person] = set()
        self._named_at_ms = -(2**62)

    @property
    def is_dated(self) -> bool:
        return max(self._last_ms) > 1000 * REAL_TIME_S

    def knows_ends(self, period: int) -> bool:
        return period in self._swapped

    def choose_ends(self, opening: Sequence[Sighting]) -> None:
        """From a period's first frames. Where none shows it, a team stands nearer its own goal."""
        direction = sum(map(home_direction, opening))
        # One partial view is worse evidence than the metadata.
        if not direction and len(opening) == 1 and sum(map(len, xs_of(opening[0]))) < _WHOLE_VIEW:
            period = opening[0].period
            before = self._swapped.get(period - 1) if period % 2 else None
            direction = self.sheet.directions.get(period, 0) if before is None else 1 if before else -1
        leads = [fmean(away) - fmean(home) for home, away in map(xs_of, opening) if home and away]
        if direction or leads:
            self._swapped[opening[0].period] = (direction or sum(leads)) < 0

    def line(self, seen: Sighting) -> bytes:
        """A frame as JSON. Raises LeftOut.

        It is put together from ready-made pieces, which is quicker than making and encoding a Frame.
        """
        period, unit_m, seconds = seen.period, seen.unit_m, seen.seconds
        if not (-_LONGEST_PERIOD_S < seconds < _LONGEST_PERIOD_S and abs(seen.frame_id) < 2**63):
            raise LeftOut(IMPOSSIBLE)
        if period not in self._swapped:
            self.choose_ends([seen])
        swapped = self._swapped.get(period, False)
        cm = -100.0 * unit_m if swapped else 100.0 * unit_m
        high_x, high_y = self._reach_m[0] / unit_m, self._reach_m[1] / unit_m
        low_x, low_y, text, zero = -high_x, -high_y, _METRES, _MOST_CM + 0.5

        sides, texts, named = [], [], False
        for spots in (seen.home, seen.away):
            players = [
                f'{who.before_x}{text[floor(x * cm + zero)]},"y":{text[floor(y * cm + zero)]}{who.after_y}'
                for who, x, y in spots
                if low_x <= x <= high_x and low_y <= y <= high_y
            ]
            if len(players) != len(spots):
                spots = self._near(spots, period, high_x, high_y)
            if len(players) > MAX_LISTED_PLAYERS:
                raise LeftOut(f"frames with over {MAX_LISTED_PLAYERS} players in a team")
            self.on_pitch[period] += len(players)
            named = named or not self._named.issuperset(map(_person, spots))
            sides.append(spots)
            texts.append(",".join(players))

        ball = '"x":null,"y":null,"z":null'
        if seen.ball:
            x, y, z = seen.ball
            # Second Spectrum sends a lost ball as (0, 0, -10).
            if low_x <= x <= high_x and low_y <= y <= high_y and not (z and z * unit_m < -1):
                height = text[floor(z * abs(cm) + zero)] if z is not None and z < high_y else "null"
                ball = f'"x":{text[floor(x * cm + zero)]},"y":{text[floor(y * cm + zero)]},"z":{height}'

        since_ms = round(seconds * 1000)
        if period not in self._starts_ms:
            self._starts_ms[period] = self._start_ms(seen, since_ms)
        time_ms = self._last_ms[period] = self._starts_ms[period] + since_ms
        if seen.in_play is not False:
            self._played_ms = time_ms
        second, ms = divmod(time_ms, 1000)
        if second != self._second:
            self._second, self._second_text = second, format_time(second)[:-4]
        self.clock_s = (_CLOCKS_MS[period] + since_ms - (seen.late_s and round(seen.late_s * 1000))) / 1000
        match, home, away, holders = self._pieces or self._make_pieces(texts)
        line = (
            f'{{"frame_id":{seen.frame_id},"timestamp":"{self._second_text}{_THOUSANDTHS[ms]}Z",'
            f'"period":"{PERIODS[period]}","match":{match},"teams":{{"home":{{"id":{home},"players":[{texts[0]}]}},'
            f'"away":{{"id":{away},"players":[{texts[1]}]}}}},"ball":{{{ball}{_STATUSES[seen.in_play]}'
            f'{holders[seen.holder]}}},"clock":{self.clock_s}{_TURNS[swapped or seen.turned]}}}'
        ).encode()
        self.frames += 1
        if named or abs(time_ms - self._named_at_ms) >= NAMES_EVERY_MS:
            self._named_at_ms = time_ms
            return self._with_names(line, sides)
        return line

    def _near(self, spots: list[Spot], period: int, high_x: float, high_y: float) -> list[Spot]:
        near = [spot for spot in spots if abs(spot[1]) <= high_x and abs(spot[2]) <= high_y]
        astray = sum(x == x and y == y for _, x, y in spots) - len(near)
        self.off_pitch[period] += astray
        self.left_out.add(OFF_PITCH, astray)
        return near

    def _with_names(self, line: bytes, sides: list[list[Spot]]) -> bytes:
        if len(self._named) > 100 * MAX_LISTED_PLAYERS:
            self._named.clear()
        frame = read_frame(line)
        for team, squad, spots in zip(
            (frame.teams.home, frame.teams.away), self.sheet.squads, sides, strict=True
        ):
            team.name, team.colour = squad.name, squad.colour
            for player, (person, _, _) in zip(team.players, spots, strict=True):
                player.name, player.number = person.name, person.number
                self._named.add(person)
        return encode(frame)

    def _make_pieces(self, players: list[str]) -> tuple[str, str, str, dict[int | None, str]]:
        """The match, each team's id, and what says that each has the ball."""
        self.match_id = self.match_id or (self.sheet.match_id or "")[:MAX_ID_LENGTH]
        if not self.match_id:
            # No two matches begin with everybody on the same spot.
            digest = hashlib.sha256(repr((players, self._last_ms)).encode()).hexdigest()
            self.match_id = f"match-{digest[:10]}"
        pitch_m = self.sheet.pitch_m
        match = Match(self.match_id, *(pitch_m if pitch_m and pitch_m != STANDARD_PITCH_M else ()))
        home, away = (encode(squad.id).decode() for squad in self.sheet.squads)
        holders = {None: "", HOME: f',"poss_team_id":{home}', AWAY: f',"poss_team_id":{away}'}
        self._pieces = encode(match).decode(), home, away, holders
        return self._pieces

    def _start_ms(self, seen: Sighting, since_ms: int) -> int:
        """The provider's time where that makes sense, else with a break after the period before."""
        start_s, stated_s = seen.kick_off_s, self.sheet.kick_off_s
        if start_s is None or not REAL_TIME_S < start_s < _LAST_YEAR_S:
            start_s = start_s if start_s and abs(start_s) < _LONGEST_PERIOD_S else 0.0
            if self._zero_s is None:
                usual_s = (_CLOCKS_MS[seen.period] + ASSUMED_BREAK_MS * seen.period) / 1000
                dated = stated_s is not None and REAL_TIME_S < stated_s < _LAST_YEAR_S
                self._zero_s = (stated_s if stated_s and dated else UNDATED_S) + usual_s - start_s
            start_s += self._zero_s
        start_ms, before_ms = round(start_s * 1000), max(self._last_ms[: seen.period], default=0)
        # A feed may run on through the break, with the ball dead.
        earliest_ms = max(before_ms + 1, min(self._played_ms, before_ms) + SHORTEST_BREAK_MS)
        if before_ms and start_ms + since_ms < earliest_ms:
            return before_ms + ASSUMED_BREAK_MS - min(since_ms, 0)
        return start_ms
