"""Second Spectrum: JSON lines, each with its own period and clock."""

import re
from datetime import UTC, datetime
from functools import partial

from msgspec import Struct

from ..sightings import AWAY, HOME, Known, Person, Sheet, Sighting, Squad
from .layouts import TRACKING, Decoder, Files, Layout, Role, Words, json_reader, period_index
from .metadata import Node, pitch_of, read_metadata
from .tracab import match_element

_HOLDERS = Words[int | None]({"home": HOME, "away": AWAY})
_Place = list[float | None] | None


class _Player(Struct, rename="camel", gc=False):
    player_id: str | int | None = None
    number: int | None = None
    xyz: _Place = None


class _Ball(Struct, gc=False):
    xyz: _Place = None


class _Frame(Struct, rename="camel", gc=False):
    period: int | None
    frame_idx: int
    game_clock: float
    wall_clock: float | None = None
    home_players: list[_Player] | None = None
    away_players: list[_Player] | None = None
    ball: _Ball | None = None
    live: bool | None = None
    last_touch: str | None = None


_frame = json_reader(_Frame, "a Second Spectrum frame")


def point_of(place: _Place) -> tuple[float, float, float | None] | None:
    x, y, z, *_ = *(place or ()), None, None, None
    return None if x is None or y is None else (x, y, z)


def _person(squad: Squad, key: tuple[str | int | None, int | None]) -> Person:
    own_id, number = key
    by_number = None if number is None else squad.by_number.get(number)
    if listed := squad.by_id.get(str(own_id)) or by_number:
        return squad.person(
            listed.id, listed.number if number is None else number, listed.name, listed.keeper
        )
    return squad.person(own_id, number)


class SecondSpectrumDecoder(Decoder):
    keys = rb"period|frameIdx|gameClock|wallClock|homePlayers|awayPlayers|ball|live|lastTouch"

    def use(self, sheet: Sheet) -> None:
        super().use(sheet)
        self._people = [Known(partial(_person, squad)) for squad in sheet.squads]

    def decode(self, record: bytes) -> Sighting:
        frame = _frame(record)
        home, away = (
            [
                (people[one.player_id, one.number], point[0], point[1])
                for one in players or ()
                if (point := point_of(one.xyz))
            ]
            for people, players in zip(self._people, (frame.home_players, frame.away_players), strict=True)
        )
        return Sighting(
            frame.frame_idx,
            period_index(frame.period),
            frame.game_clock,
            home,
            away,
            point_of(frame.ball and frame.ball.xyz),
            frame.live,
            _HOLDERS[frame.last_touch],
            None if frame.wall_clock is None else frame.wall_clock / 1000 - frame.game_clock,
        )


def _squad(side: int, meta: Node, described: str | None) -> Squad:
    word = ("home", "away")[side]
    team = meta.find(f"{word}team")
    outside = team.get("externalids").get("optaid")
    team_id = meta.find(f"{word}optaid") or outside or meta.find(f"{word}ssiid") or team.get("id")
    squad = Squad(side, team_id.text, team.get("name").text or described)
    for player in (meta.find(f"{word}players") or team.get("players")).items():
        squad.add(
            [player.find(name).text for name in ("optaid", "ssiid", "id", "optauuid")],
            player.get("number", "jerseynumber").whole,
            player.get("name").text or player.full_name,
            player.get("position").text in ("GK", "Goalkeeper"),
        )
    return squad


def _kick_off_s(meta: Node) -> float | None:
    year, month, day = (meta.find(part).whole for part in ("year", "month", "day"))
    if start_ms := meta.find("starttime").number:
        return start_ms / 1000
    try:
        return datetime(year or 0, month or 0, day or 0, tzinfo=UTC).timestamp()
    except ValueError, OverflowError:
        return meta.find("kickofftime").find("datetime").time_s


def _sheet(files: Files) -> Sheet:
    meta, xml = read_metadata(*files["JSON metadata"]), match_element(read_metadata(*files["XML metadata"]))
    title = re.match(r"(.+?) - (.+?)(?: : .*)?$", meta.find("description").text or "")
    names = title.groups() if title else (None, None)
    about = next(meta.each("pitchlength", "homeplayers", "hometeam"), Node())
    return Sheet(
        about.get("ssiid", "matchid", "id", "optaid").text or xml.match_id,
        (_squad(HOME, meta, names[0]), _squad(AWAY, meta, names[1])),
        xml.pitch_m or pitch_of(meta.find("pitchlength").number, meta.find("pitchwidth").number),
        _kick_off_s(meta) or xml.kick_off_s,
    )


LAYOUTS = (
    Layout(
        (
            Role(TRACKING, rb'"frameIdx"'),
            Role("XML metadata", rb"iFrameRateFps|fPitchXSize", optional=True),
            Role("JSON metadata", rb'(?i)"(?:pitchLength|homePlayers|homeTeam)"', optional=True),
        ),
        "the tracking JSONL, and the metadata as XML, JSON or both",
        _sheet,
        SecondSpectrumDecoder,
    ),
)
