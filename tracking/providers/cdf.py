"""Football's Common Data Format, 0.2 and 0.3. Its meta file has the pitch, the names and the colours."""

import re
from functools import partial
from typing import NamedTuple

from msgspec import Struct

from ...schema.codec import decode, event_time
from ...schema.frames import KICK_OFF_CLOCK_S, OFFICIAL_EVENTS, PERIODS, SIDES, Id, Marker, Period, Player
from ..sightings import Entry, Known, LeftOut, Omissions, Person, Sheet, Sighting, Squad
from .files import read_head
from .layouts import TRACKING, BadLine, Decoder, Files, Layout, Role, json_reader, require_same_match
from .metadata import Node, pitch_of, read_metadata


class _Player(Player, gc=False):
    id: Id | None = None
    x: float | None = None
    y: float | None = None


class _Team(Struct, gc=False):
    players: list[_Player]
    id: Id | None = None
    name: str | None = None
    colour: str | None = None


class _Teams(Struct, gc=False):
    home: _Team
    away: _Team


class _Ball(Struct, gc=False):
    x: float | None = None
    y: float | None = None
    z: float | None = None
    status: bool | None = None
    poss_team_id: Id | None = None


class _Match(Struct, gc=False):
    id: Id | None = None


class _Frame(Struct, gc=False):
    """Looser than the frames of a match file: 0.2.0 has no timestamp."""

    frame_id: int
    period: Period
    teams: _Teams
    match: _Match | None = None
    ball: _Ball | None = None
    timestamp: str | None = None
    ball_status: bool | None = None
    clock: float | None = None
    ends_swapped: bool = False


class _Stated(NamedTuple):
    start_s: float | None
    first_frame: int | None
    turned: bool


_frame = json_reader(_Frame, "a CDF frame")
_UNSTATED = _Stated(None, None, False)
_LONGEST_PERIOD_S = 90 * 60


def _person(squad: Squad, key: tuple[Id, bool]) -> Person:
    listed = squad.by_id.get(str(key[0])) or Person("")
    return squad.person(key[0], listed.number, listed.name, key[1] or listed.keeper)


class CdfDecoder(Decoder):
    keys = rb"frame_id|timestamp|period|match|teams|ball"

    def __init__(self, sheet: Sheet, left_out: Omissions) -> None:
        self._match: Id | None = None
        self._origins: dict[int, float] = {}
        """Where each period's kick-off is, in the frames' own seconds."""
        super().__init__(sheet, left_out)

    def use(self, sheet: Sheet) -> None:
        super().use(sheet)
        self._people = [Known(partial(_person, squad)) for squad in sheet.squads]

    def decode(self, record: bytes) -> Entry:
        if b'"teams"' not in record and b'"event"' in record:
            marker = decode(record)
            if not (isinstance(marker, Marker) and marker.event in OFFICIAL_EVENTS):
                raise LeftOut("markers, which are worked out afresh")
            return marker
        frame = _frame(record)
        if frame.match and frame.match.id is not None:
            if self._match is None:
                self._match, self.sheet.match_id = frame.match.id, str(frame.match.id)
            if frame.match.id != self._match:
                raise LeftOut("frames of other matches")
        period, ball = PERIODS.index(frame.period), frame.ball or _Ball()
        stated: _Stated = self.sheet.own.get(frame.period, _UNSTATED)
        seen = Sighting(frame.frame_id, period, 0.0, [], [], None, turned=frame.ends_swapped or stated.turned)
        self._time(frame, stated, seen)
        if ball.x is not None and ball.y is not None:
            seen.ball = ball.x, ball.y, ball.z
        seen.in_play = frame.ball_status if ball.status is None else ball.status
        for side, (team, spots) in enumerate(((frame.teams.home, seen.home), (frame.teams.away, seen.away))):
            squad, people = self.sheet.squads[side], self._people[side]
            squad.name, squad.colour = squad.name or team.name, squad.colour or team.colour
            if team.id is not None and frame.teams.home.id != frame.teams.away.id:
                squad.id = str(team.id)
            if str(ball.poss_team_id) in (squad.id, squad.side):
                seen.holder = side
            for row, one in enumerate(team.players):
                if one.x is not None and one.y is not None:
                    person = squad.unnamed[row] if one.id is None else people[one.id, one.keeper]
                    if one.name or one.number is not None:
                        person.name = person.name or one.name
                        person.number = one.number if person.number is None else person.number
                    spots.append((person, one.x, one.y))
        return seen

    def _time(self, frame: _Frame, stated: _Stated, seen: Sighting) -> None:
        fps = self.sheet.fps
        by_number_s = None if not fps or stated.first_frame is None else stated.first_frame / fps
        if frame.timestamp:
            time_s, kick_off_s = event_time(frame.timestamp), stated.start_s
        elif fps:
            time_s, kick_off_s = frame.frame_id / fps, by_number_s
        else:
            raise BadLine("it has no timestamp, so the meta file must give the tracking's fps")
        clock_s = None if frame.clock is None else frame.clock - KICK_OFF_CLOCK_S[frame.period]
        if seen.period not in self._origins:
            believable = kick_off_s is not None and -60 <= time_s - kick_off_s < _LONGEST_PERIOD_S
            self._origins[seen.period] = kick_off_s if kick_off_s is not None and believable else time_s
        origin_s = self._origins[seen.period]
        seen.seconds = round(time_s - origin_s, 6)
        seen.kick_off_s = origin_s if frame.timestamp else stated.start_s or origin_s
        seen.late_s = 0.0 if clock_s is None or abs(clock_s) > 1e6 else seen.seconds - clock_s


def _squad(side: int, team: Node) -> Squad:
    colour = team.get("jerseycolour", "jerseycolor", "colour").text
    squad = Squad(side, team.get("id").text, team.get("name").text, colour)
    for player in team.get("players").items():
        name = player.full_name or player.get("name", "shortname").text
        keeper = player.get("position", "positiongroup").text in ("GK", "Goalkeeper", "goalkeeper")
        squad.add([player.get("id").text], player.get("jerseynumber").whole, name, keeper)
    return squad


def _sheet(files: Files) -> Sheet:
    meta = read_metadata(*files["meta"])
    match = meta.find("match")
    home, away = (_squad(side, meta.find("teams").get(word)) for side, word in enumerate(SIDES))
    head = b"".join(map(read_head, files.get(TRACKING, [])))
    found = re.search(rb'"match"\s*:\s*\{[^{}]*?"id"\s*:\s*"?([^",}\\]+)[",}]', head)
    tracked = found[1].decode(errors="replace").strip() if found else None
    if not any(own_id.encode() in head for own_id in (*home.by_id, *away.by_id)):
        require_same_match(match.get("id").text, tracked)
    sizes = [
        pitch_of(source.find("pitchlength").number, source.find("pitchwidth").number)
        for source in (meta, _first_match_field(head))
    ]
    periods = {
        period.get("period", "type").text: _Stated(
            period.get("starttime", "timestart").time_s,
            period.get("frameidstart", "startframeid").whole,
            period.get("playdirection").text == "right_left",
        )
        for period in match.get("periods").items()
    }
    return Sheet(
        match.get("id").text,
        (home, away),
        sizes[1] or sizes[0],
        match.get("kickofftime").time_s,
        meta.find("tracking").get("fps").number,
        own=periods,
    )


def _first_match_field(head: bytes) -> Node:
    """Our own frames may give the pitch's size."""
    sizes = re.findall(rb'"pitch_(length|width)"\s*:\s*([\d.]+)', head)[:2]
    return Node({f"pitch{name.decode()}": size.decode() for name, size in sizes})


LAYOUTS = (
    Layout(
        (Role(TRACKING, rb'"frame_id"\s*:'), Role("meta", rb'"teams"\s*:|"pitch_length"', optional=True)),
        "the meta JSON and the tracking JSONL",
        _sheet,
        CdfDecoder,
    ),
)
