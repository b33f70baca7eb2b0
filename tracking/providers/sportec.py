"""Sportec's files."""

import re
from io import BytesIO

import kloppy.sportec

from ..recording import Recording, from_dataset
from .files import Files, Layout, Pitch, Role, first_match, read, require_same_match, with_colours


def _load(files: Files, pitch_m: Pitch) -> Recording:
    meta, raw = read(files["match information"][0]), read(files["positions"][0])
    require_same_match(*(first_match(rb'\bMatchId="([^"]*)"', content) for content in (meta, raw)))
    recording = from_dataset(kloppy.sportec.load_tracking(BytesIO(meta), BytesIO(raw), coordinates="sportec"))
    teams = [dict(re.findall(rb'(\w+)="([^"]*)"', tag)) for tag in re.findall(rb"<Team\s[^>]*>", meta)]
    colours = {team.get(b"TeamId"): team.get(b"PlayerShirtMainColor", b"").decode() for team in teams}
    return with_colours(recording, [colours.get(club.id.encode()) for club in recording.clubs])


LAYOUTS = (
    Layout(
        (Role("positions", rb"<Positions\b"), Role("match information", rb"<MatchInformation\b")),
        _load,
        "the match information XML and the positions XML",
    ),
)
