"""SkillCorner, versions 2 and 3: JSON, ten frames a second, with no flag for the ball in play."""

from typing import NamedTuple

from msgspec import Struct

from ...errors import PitchpulseError
from ...schema.frames import KICK_OFF_CLOCK_S, PERIODS, SIDES
from ..sightings import AWAY, HOME, OUTSIDE_PERIODS, LeftOut, Person, Sheet, Sighting, Spot, Squad
from .layouts import TRACKING, BadLine, Decoder, Files, Layout, Role, Words, json_reader, period_index
from .metadata import pitch_of, read_metadata

_GROUPS = Words[int | None]({"home team": HOME, "away team": AWAY})
_USUAL_BALL, _USUAL_FPS, _FULL_SIDE = "55", 10, 11
_NO_TEAM = "positions of people in neither line-up"


class _Thing(Struct, gc=False):
    x: float | None = None
    y: float | None = None
    z: float | None = None
    player_id: int | str | None = None
    trackable_object: int | str | None = None
    track_id: int | str | None = None
    group_name: str | None = None


class _Possession(Struct, gc=False):
    group: str | None = None


class _Frame(Struct, gc=False):
    frame: int
    period: int | None = None
    time: str | None = None
    timestamp: str | None = None
    possession: _Possession | None = None
    data: list[_Thing] | None = None
    player_data: list[_Thing] | None = None
    ball_data: _Thing | None = None


class _Objects(NamedTuple):
    """Version 2 knows everything by a number of its own."""

    players: dict[str, tuple[int, Person]]
    referees: set[str | None]
    ball: str


_frame = json_reader(_Frame, "a SkillCorner frame")


class SkillCornerDecoder(Decoder):
    keys = rb"frame|period|time|timestamp|possession|data|player_data|ball_data|image_corners_projection"

    def use(self, sheet: Sheet) -> None:
        super().use(sheet)
        self._by_id = {
            own_id: (side, person)
            for side, squad in enumerate(sheet.squads)
            for own_id, person in squad.by_id.items()
        }

    def decode(self, record: bytes) -> Sighting:
        frame = _frame(record)
        period, clock = period_index(frame.period), frame.time or frame.timestamp
        if clock is None:
            raise LeftOut(OUTSIDE_PERIODS)
        try:
            clock_s = sum(float(part) * 60**power for power, part in enumerate(clock.split(":")[::-1][:3]))
        except ValueError:
            raise BadLine("its time is not like 00:45:01.20") from None
        seconds = clock_s - KICK_OFF_CLOCK_S[PERIODS[period]]
        holder = _GROUPS[frame.possession and frame.possession.group]
        seen = Sighting(frame.frame, period, seconds, [], [], None, None, holder)
        seen.kick_off_s = round(frame.frame / _USUAL_FPS - seconds, 3)
        if frame.data:
            self._read_version_2(frame.data, seen)
        else:
            self._read_version_3(frame, seen)
            if not (seen.home or seen.away or seen.ball):
                raise LeftOut("frames with nothing in view")
        return seen

    def _read_version_2(self, things: list[_Thing], seen: Sighting) -> None:
        objects: _Objects = self.sheet.own
        sides, strangers = (seen.home, seen.away), 0
        for thing in things:
            known_as = str(thing.trackable_object)
            if thing.x is None or thing.y is None:
                continue
            if known_as == objects.ball or thing.group_name == "balls":
                seen.ball = thing.x, thing.y, thing.z
            elif known := objects.players.get(known_as):
                sides[known[0]].append((known[1], thing.x, thing.y))
            elif (side := _GROUPS[thing.group_name]) is not None:
                sides[side].append((self.sheet.squads[side].unnamed[thing.track_id], thing.x, thing.y))
            elif known_as not in objects.referees and thing.group_name != "referee":
                strangers += 1
        self._count_strangers(strangers, seen)

    def _read_version_3(self, frame: _Frame, seen: Sighting) -> None:
        sides: tuple[list[Spot], list[Spot]] = seen.home, seen.away
        strangers = []
        if (ball := frame.ball_data) and ball.x is not None and ball.y is not None:
            seen.ball = ball.x, ball.y, ball.z
        for thing in frame.player_data or ():
            if thing.x is not None and thing.y is not None:
                if known := self._by_id.get(str(thing.player_id)):
                    sides[known[0]].append((known[1], thing.x, thing.y))
                else:
                    strangers.append((thing.player_id, thing.x, thing.y))
        for side in (HOME, AWAY):
            # Players whom the line-up lacks must be of the side that is short of just so many.
            if strangers and len(sides[1 - side]) == _FULL_SIDE >= len(sides[side]) + len(strangers):
                for own_id, x, y in strangers:
                    person = self.sheet.squads[side].person(own_id)
                    self._by_id[str(own_id)] = side, person
                    sides[side].append((person, x, y))
                strangers = []
        self._count_strangers(len(strangers), seen)

    def _count_strangers(self, count: int, seen: Sighting) -> None:
        if count >= _FULL_SIDE - 2 and count > 2 * sum(bool(p.name) for p, _, _ in seen.home + seen.away):
            raise PitchpulseError("the line-ups are not those in the tracking: are both of the same match?")
        self.left_out.add(_NO_TEAM, count)


def _sheet(files: Files) -> Sheet:
    meta = next(read_metadata(*files["match"]).each("hometeam"), None)
    if meta is None:
        raise PitchpulseError(f"{files['match'][0]} does not name the home team")
    home, away = (
        Squad(
            side,
            meta.get(f"{word}team").get("id").text,
            meta.get(f"{word}team").get("name", "shortname").text,
            meta.get(f"{word}teamkit").get("jerseycolor").text,
        )
        for side, word in enumerate(SIDES)
    )
    objects = _Objects(
        {},
        {referee.get("trackableobject").text for referee in meta.get("referees").items()},
        meta.get("ball").get("trackableobject").text or _USUAL_BALL,
    )
    for player in meta.get("players").items():
        own_id, role = player.get("id", "trackableobject").text, player.get("playerrole")
        for side, squad in enumerate((home, away)):
            if own_id and player.get("teamid").text == squad.id:
                keeper = role.get("id").whole == 0 or role.get("acronym").text == "GK"
                name = player.full_name or player.get("shortname").text
                squad.add([own_id], player.get("number").whole, name, keeper)
                if known_as := player.get("trackableobject").text:
                    objects.players[known_as] = side, squad.by_id[own_id]
    pitch_m = pitch_of(meta.find("pitchlength").number, meta.find("pitchwidth").number)
    sheet = Sheet(meta.get("id").text, (home, away), pitch_m, meta.get("datetime").time_s, own=objects)
    for period, way in enumerate(meta.get("hometeamside").items()):
        sheet.directions[period] = {"left_to_right": 1, "right_to_left": -1}.get(way.text or "", 0)
    return sheet


LAYOUTS = (
    Layout(
        (
            Role("match", rb'"(?:pitch_length|home_team)"\s*:'),
            Role(TRACKING, rb'"possession"\s*:\s*\{[^{}]*"group"|"player_data"|"trackable_object"'),
        ),
        "the match JSON and the tracking JSON or JSONL",
        _sheet,
        SkillCornerDecoder,
    ),
)
