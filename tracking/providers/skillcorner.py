"""SkillCorner's files."""

from io import BytesIO

import kloppy.skillcorner
import msgspec

from ...errors import PitchpulseError
from ...schema.frames import SIDES
from ..recording import Recording, from_dataset
from .files import HEAD_BYTES, Files, Layout, Pitch, Role, file_of_lines, one_file, with_colours


def _load(files: Files, pitch_m: Pitch) -> Recording:
    meta, raw = one_file(files, "match"), BytesIO(file_of_lines(files, "tracking"))
    match = msgspec.json.decode(meta.getvalue())
    # Left to find the version, kloppy parses the whole file an extra time.
    version = "V3" if b'"player_data"' in raw.getvalue()[:HEAD_BYTES] else "V2"
    recording = from_dataset(
        kloppy.skillcorner.load(meta, raw, coordinates="skillcorner", data_version=version)
    )
    if recording.people and {person.side for person in recording.people if person.name} != {0, 1}:
        raise PitchpulseError("a team's line-up is not in the tracking file: are both from the same match?")
    kits = (match.get(f"{side}_team_kit") or {} for side in SIDES)
    return with_colours(recording, [kit.get("jersey_color") for kit in kits])


LAYOUTS = (
    Layout(
        (Role("match", rb'"pitch_length"'), Role("tracking", rb'"possession"\s*:\s*\{[^{}]*"group"')),
        _load,
        "the match JSON and the tracking JSON or JSONL",
    ),
)
