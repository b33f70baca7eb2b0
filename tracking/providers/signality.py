"""Signality: a JSON array of frames for each half."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import chain
from pathlib import Path

from msgspec import Struct

from ...schema.frames import SIDES
from ..sightings import AWAY, HOME, Known, Omissions, Person, Sheet, Sighting, Squad
from .files import read_head
from .layouts import TRACKING, Decoder, Files, Layout, Role, Words, json_reader, period_index
from .metadata import pitch_of, read_metadata
from .secondspectrum import point_of

_HOLDERS = Words[int | None]({"home_team": HOME, "away_team": AWAY})
_KEEPER = 1


class _Thing(Struct, gc=False):
    position: list[float | None] | None = None
    jersey_number: int | None = None
    role: int | None = None
    track_id: str | int | None = None
    team: str | None = None


class _Frame(Struct, gc=False):
    idx: int
    match_time: float
    phase: int | None = 1
    utc_time: float | None = None
    state: str | None = None
    home_team: list[_Thing] | None = None
    away_team: list[_Thing] | None = None
    ball: _Thing | None = None


_frame = json_reader(_Frame, "a Signality frame")


def _person(squad: Squad, key: tuple[int | None, str | int | None, bool]) -> Person:
    number, track, keeper = key
    listed = squad.unnamed[track] if number is None else squad.numbered[number]
    return Person(listed.id, keeper, listed.name, listed.number)


class _Decoder(Decoder):
    keys = rb"idx|match_time|phase|utc_time|state|home_team|away_team|referees|ball"

    def use(self, sheet: Sheet) -> None:
        super().use(sheet)
        self._people = [Known(partial(_person, squad)) for squad in sheet.squads]

    def decode(self, record: bytes) -> Sighting:
        frame = _frame(record)
        ball, seconds = frame.ball or _Thing(), frame.match_time / 1000
        seen = Sighting(frame.idx, period_index(frame.phase), seconds, [], [], point_of(ball.position))
        seen.in_play, seen.holder = (
            frame.state == "running" if frame.state else None,
            _HOLDERS[ball.team],
        )
        seen.kick_off_s = frame.utc_time and frame.utc_time / 1000 - seconds
        sides = ((frame.home_team, seen.home), (frame.away_team, seen.away))
        for people, (players, spots) in zip(self._people, sides, strict=True):
            for one in players or ():
                if point := point_of(one.position):
                    numbered = one.jersey_number is not None and one.jersey_number >= 0
                    known_as = (one.jersey_number, None) if numbered else (None, one.track_id)
                    spots.append((people[*known_as, one.role == _KEEPER], point[0], point[1]))
        return seen


def _sheet(files: Files) -> Sheet:
    meta, venue = read_metadata(*files["metadata"]), read_metadata(*files["venue"])
    home, away = (Squad(side, *[meta.find(f"team{word}name").text] * 2) for side, word in enumerate(SIDES))
    for squad in (home, away):
        for player in meta.find(f"team{squad.side}players").items():
            squad.add([], player.get("jerseynumber").whole, player.get("name").text, False)
    length, width, *_ = *(size.number for size in venue.find("pitchsize").items()), None, None
    about = next(meta.each("teamhomename"), meta)
    return Sheet(about.get("id").text, (home, away), pitch_of(length, width), meta.find("timestart").time_s)


def _read(files: Files, sheet: Sheet, left_out: Omissions) -> Iterator[Sighting]:
    def start_of(path: Path) -> list[int]:
        found = (re.search(rb'"%s":\s*(\d+)' % key, read_head(path)) for key in (b"phase", b"idx"))
        return [int(one[1]) if one else 0 for one in found]

    entries = chain.from_iterable(map(_Decoder(sheet, left_out).read, sorted(files[TRACKING], key=start_of)))
    return (entry for entry in entries if isinstance(entry, Sighting))


LAYOUTS = (
    Layout(
        (
            Role(TRACKING, rb'"match_time"', many=True),
            Role("venue", rb'"pitch_size"', optional=True),
            Role("metadata", rb'"team_home_(?:name|players)"', optional=True),
        ),
        "each half's tracking JSON and the venue JSON, and takes the metadata JSON",
        _sheet,
        read=_read,
    ),
)
