"""Stats Perform's MA25 lines from SportVU: in metres from the top left corner, with y running down."""

import re
from functools import partial
from math import nan

from ...schema.pitch import STANDARD_PITCH_M
from ..sightings import AWAY, HOME, Known, Person, Sheet, Sighting, Spot, Squad
from .layouts import TRACKING, BadLine, Decoder, Files, Layout, Role, period_index
from .metadata import Node, read_metadata

_SIDES = {b"0": HOME, b"1": AWAY, b"3": HOME, b"4": AWAY}
"""3 and 4 are the keepers, and 2 is an official."""


def _person(squads: tuple[Squad, Squad], key: tuple[bytes, bytes, bytes]) -> Person:
    kind, own_id, number = key
    squad, text = squads[_SIDES[kind]], own_id.decode()
    listed = squad.by_id.get(text)
    shirt = int(number) if number.strip() else listed and listed.number
    return squad.person(text or None, shirt, listed and listed.name, kind in (b"3", b"4"))


class StatsPerformDecoder(Decoder):
    whole = re.compile(rb".*:.*:.*;$")

    def use(self, sheet: Sheet) -> None:
        super().use(sheet)
        self._people = Known(partial(_person, sheet.squads))

    def decode(self, record: bytes) -> Sighting:
        length_m, width_m = self.sheet.pitch_m or STANDARD_PITCH_M
        centre_x, centre_y = length_m / 2, width_m / 2
        sides: tuple[list[Spot], list[Spot]] = [], []
        try:
            head, listed, *balls = record.split(b":")
            frame_id, when = head.split(b";")
            since_ms, period, status = map(int, when.split(b",")[:3])
            if not record.endswith((b";", b":")) or any(balls[1:]):
                raise ValueError
            for row in filter(None, listed.split(b";")):
                kind, own_id, number, x, y, *_ = row.split(b",")
                if kind in _SIDES:
                    who = self._people[kind, own_id, number]
                    sides[_SIDES[kind]].append((who, float(x or nan) - centre_x, centre_y - float(y or nan)))
            ball = None
            if balls and (row := balls[0].partition(b";")[0]):
                x, y, z, *_ = *row.split(b","), b""
                ball = float(x or nan) - centre_x, centre_y - float(y or nan), float(z or nan)
            # A frame's id is its time in milliseconds since 1970.
            kick_off_s, seconds = (int(frame_id) - since_ms) / 1000, since_ms / 1000
        except ValueError, OverflowError:
            raise BadLine("not a whole MA25 line, TIME;CLOCK,PERIOD,STATUS:PLAYERS:BALL;") from None
        return Sighting(
            int(frame_id), period_index(period), seconds, *sides, ball, status == 0, kick_off_s=kick_off_s
        )


def _squad(side: int, meta: Node) -> Squad:
    teams = [*meta.find("contestants", "contestant").each("id", "name")]
    stated = [team for team in teams if team.get("position").text == ("home", "away")[side]]
    team = (stated or teams[side:] or [Node()])[0]
    squad = Squad(side, team.get("id").text, team.get("name").text)
    for line_up in meta.find("lineup").items():
        if line_up.get("contestantid").text == squad.id:
            for player in line_up.each("playerid"):
                name = player.get("matchname").text or player.full_name
                squad.add([player.get("playerid").text], player.get("shirtnumber").whole, name, False)
    return squad


def _sheet(files: Files) -> Sheet:
    meta = read_metadata(*files["MA1"])
    about = meta.find("matchinfo")
    kick_off = Node(f"{(about.get('date').text or '').removesuffix('Z')}T{about.get('time').text or '00:00'}")
    return Sheet(about.get("id").text, (_squad(HOME, meta), _squad(AWAY, meta)), None, kick_off.time_s)


LAYOUTS = (
    Layout(
        (
            Role(TRACKING, rb"(?m)(?:^|\r)\d+;-?\d+,\d+,\d+:"),
            Role("MA1", rb'<(?:\w+:)?matchInfo\b|"matchInfo"', optional=True),
        ),
        "the MA25 tracking text file, and takes the MA1 line-ups (XML or JSON)",
        _sheet,
        StatsPerformDecoder,
        states_pitch=False,
    ),
)
