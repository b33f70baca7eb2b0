"""Signality's files."""

import re
from dataclasses import replace
from typing import Any

import kloppy.signality
import msgspec

from ...errors import PitchpulseError
from ...schema.frames import PERIODS, SIDES
from ..recording import Recording, from_dataset, join
from .files import Files, Layout, Pitch, Role, first_match, read


def _load(files: Files, pitch_m: Pitch) -> Recording:
    match, venue = msgspec.json.decode(read(files["metadata"][0])), read(files["venue"][0])
    parts = []
    # kloppy takes the first file for the first half, whichever it is, so each is loaded alone.
    for path in files["tracking"]:
        raw = read(path)
        if re.search(rb'"jersey_number":\s*-1,\s*"role":\s*[12]\b', raw):
            raw = _number_unknown_players(raw, match)
        dataset = kloppy.signality.load(msgspec.json.encode(match), [raw], venue, coordinates="signality")
        part = from_dataset(dataset)
        period = int(first_match(rb'"phase":\s*(\d+)', raw) or 1) - 1
        if not 0 <= period < len(PERIODS):
            raise PitchpulseError(f"{path} is not from a period of the match")
        part.frames["period"] = period
        parts.append(replace(part, kick_offs={period: part.kick_offs[0]}))
    recording = join(parts)
    keepers = [(match.get(f"team_{side}_lineup") or {}).get("1", -1) for side in SIDES]
    people = [person._replace(keeper=person.number == keepers[person.side]) for person in recording.people]
    return replace(recording, match_id=str(match.get("id", "")) or None, people=people)


def _number_unknown_players(raw: bytes, match: dict[str, Any]) -> bytes:
    """kloppy drops whoever is not on the roster. Give each such track a negative number there."""
    frames = msgspec.json.decode(raw)
    for side in SIDES:
        roster, numbers = match[f"team_{side}_players"], {}
        for player in (player for frame in frames for player in frame[f"{side}_team"]):
            if player["jersey_number"] == -1:
                if player["track_id"] not in numbers:
                    numbers[player["track_id"]] = -len(roster) - 2
                    roster.append({"name": None, "jersey_number": numbers[player["track_id"]]})
                player["jersey_number"] = numbers[player["track_id"]]
    return msgspec.json.encode(frames)


LAYOUTS = (
    Layout(
        (
            Role("tracking", rb'"match_time"', many=True),
            Role("venue", rb'"pitch_size"'),
            Role("metadata", rb'"team_home_name"'),
        ),
        _load,
        "the metadata JSON, the venue JSON and each half's tracking JSON",
    ),
)
