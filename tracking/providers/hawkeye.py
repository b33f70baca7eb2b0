"""Hawk-Eye: for each minute, a file of the ball's samples and one of the players' centroids."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from msgspec import Struct, field

from ...errors import PitchpulseError
from ...schema.frames import KICK_OFF_CLOCK_S, PERIODS
from ..sightings import AWAY, HOME, Omissions, Person, Sheet, Sighting, Squad
from .files import read_whole
from .layouts import BadLine, Files, Layout, Role, json_reader
from .metadata import Node, pitch_of, read_metadata
from .secondspectrum import point_of

_Ids = dict[str, str | int | None]
_USUAL_FPS = 50


class _Sample(Struct, gc=False):
    time: float
    pos: list[float | None] | None = None


class _Named(Struct, gc=False):
    name: str | None = None
    id: _Ids | int | None = None
    home: bool = False


class _Track(Struct, rename="camel", gc=False):
    centroid: list[_Sample] = []
    person_id: _Ids | None = None
    role: _Named | None = None


class _Listed(Struct, rename="camel"):
    id: _Ids = {}
    team_id: _Ids = {}
    jersey_number: Any = None


class _Details(Struct):
    match: _Named | None = None
    teams: list[_Named] = []
    players: list[_Listed] = []


class _Sequences(Struct):
    segment: int
    minute: int = field(name="match-minute")


class _About(Struct):
    sequences: _Sequences
    details: _Details = field(default_factory=_Details)
    time: dict[str, Any] = {}
    segments: list[dict[str, Any]] = []


class _Samples(Struct):
    ball: list[_Sample] = []
    people: list[_Track] = []


class _Minute(_About):
    samples: _Samples = field(default_factory=_Samples)


class _Pair(NamedTuple):
    about: _About
    paths: list[Path]


_about, _minute = json_reader(_About, "a Hawk-Eye minute"), json_reader(_Minute, "a Hawk-Eye minute")


def _ids(ids: _Ids | int | None) -> list[str]:
    """FIFA's, then UEFA's, then Hawk-Eye's own."""
    named = ids if isinstance(ids, dict) else {}
    return [str(named[kind]) for kind in ("fifaId", "uefaId", "heId") if named.get(kind)]


def _pairs(files: Files, left_out: Omissions) -> list[_Pair]:
    """In order of play. The match minute alone would not do, as added time repeats it."""
    by_name: dict[str, list[Path]] = defaultdict(list)
    for path in (*files["ball"], *files["centroids"]):
        by_name[re.sub(r"\.(ball|centroids)\b.*$", "", path.name)].append(path)
    pairs = []
    for paths in by_name.values():
        for path in paths:
            try:
                pairs.append(_Pair(_about(read_whole(path)), paths))
                break
            except (BadLine, PitchpulseError) as why:
                if path == paths[-1]:
                    left_out.bad(str(path), why)
    return sorted(pairs, key=lambda pair: (pair.about.sequences.segment, pair.about.sequences.minute))


def _sheet(files: Files) -> Sheet:
    meta, pairs = read_metadata(*files["metadata"]), _pairs(files, Omissions())
    matches = {(*_ids(pair.about.details.match and pair.about.details.match.id), None)[0] for pair in pairs}
    if len(matches - {None}) > 1:
        raise PitchpulseError("the hawkeye files are from more than one match")
    teams = {not team.home: team for pair in pairs[::-1] for team in pair.about.details.teams}
    home, away = (
        Squad(side, next(iter(_ids(team.id)), None), team.name)
        for side, team in ((side, teams.get(bool(side), _Named())) for side in (HOME, AWAY))
    )
    length, width = (meta.find(f"pitch{way}", way).number for way in ("length", "width"))
    return Sheet(
        next(iter(matches - {None}), None) or meta.find("matchid", "id").text,
        (home, away),
        pitch_of(length, width),
        meta.find("kickofftime").find("datetime").time_s,
        own={own_id: int(away) for away, team in teams.items() for own_id in _ids(team.id)},
    )


def _read(files: Files, sheet: Sheet, left_out: Omissions) -> Iterator[Sighting]:
    people: dict[tuple[str, bool], tuple[int, Person]] = {}
    for about, paths in _pairs(files, left_out):
        if not 1 <= about.sequences.segment <= len(PERIODS):
            left_out.add("minutes outside the periods of play")
            continue
        if len(paths) == 1:
            lacks = "players" if paths[0] in files["ball"] else "ball"
            left_out.tell(f"{paths[0]} has no partner of the same name, so that minute has no {lacks}")
        samples = _Samples()
        for path in paths:
            try:
                minute = _minute(read_whole(path))
            except (BadLine, PitchpulseError) as why:
                left_out.bad(str(path), why)
                continue
            _learn_line_ups(minute.details, sheet, people)
            samples.ball += minute.samples.ball
            samples.people += minute.samples.people
        yield from _sightings(about, samples, people, left_out)


def _learn_line_ups(
    details: _Details, sheet: Sheet, people: dict[tuple[str, bool], tuple[int, Person]]
) -> None:
    for player in details.players:
        ids = _ids(player.id)
        side = next((sheet.own[team] for team in _ids(player.team_id) if team in sheet.own), None)
        if ids and side is not None:
            for keeper in (False, True):
                person = sheet.squads[side].person(ids[0], Node(player.jersey_number).whole, None, keeper)
                for own_id in ids:
                    people.setdefault((own_id, keeper), (side, person))


def _sightings(
    about: _About, samples: _Samples, people: dict[tuple[str, bool], tuple[int, Person]], left_out: Omissions
) -> list[Sighting]:
    times = {round(one.time, 3) for track in samples.people for one in track.centroid}
    times = sorted(times or {round(one.time, 3) for one in samples.ball})
    fps = round(1 / median(b - a for a, b in pairwise(times))) if len(times) > 1 else _USUAL_FPS
    period, minute_s = about.sequences.segment - 1, 60 * (about.sequences.minute - 1)
    segments = {one.get("segment"): Node(one.get("startTimeUTC")).time_s for one in about.segments}
    start_s, kick_off_s = Node(about.time.get("startUTC")).time_s, segments.get(period + 1)
    since_s = start_s - kick_off_s if start_s and kick_off_s else minute_s - KICK_OFF_CLOCK_S[PERIODS[period]]
    frames: dict[int, Sighting] = {}

    def frame_at(time_s: float) -> Sighting:
        number = round((minute_s + time_s) * max(fps, 1))
        if number not in frames:
            frames[number] = Sighting(number, period, since_s + time_s, [], [], None)
            frames[number].kick_off_s = start_s and start_s - since_s
        return frames[number]

    for sample in samples.ball:
        frame_at(sample.time).ball = point_of(sample.pos)
    for track in samples.people:
        role = track.role and track.role.name
        if role not in ("Outfielder", "Goalkeeper"):
            continue
        known = people.get((next(iter(_ids(track.person_id)), ""), role == "Goalkeeper"))
        if known is None:
            left_out.add("positions of players of no known team", len(track.centroid))
            continue
        for sample in track.centroid:
            if point := point_of(sample.pos):
                seen = frame_at(sample.time)
                (seen.away if known[0] else seen.home).append((known[1], point[0], point[1]))
    return [frames[number] for number in sorted(frames)]


LAYOUTS = (
    Layout(
        (
            Role("joints", rb'"joints"\s*:', optional=True, many=True),
            Role("centroids", rb'"jerseyNumber"|"centroid"', many=True),
            Role("ball", rb'"ball"\s*:\s*\[|samples\.ball"', optional=True, many=True),
            Role("metadata", rb'"MatchId"|"Stadium"|<kickOffTime|<stadium', optional=True),
        ),
        "a .ball and a .centroids file for each minute, and takes a metadata file for the pitch's size",
        _sheet,
        read=_read,
        states_pitch=False,
    ),
)
