"""PFF's files."""

import re
from io import BytesIO

import kloppy.pff
import msgspec
import numpy as np

from ...schema.frames import SIDES
from ..recording import Recording, from_dataset
from .files import (
    Files,
    Layout,
    Pitch,
    Role,
    file_of_lines,
    first_match,
    one_file,
    read,
    require_same_match,
    with_colours,
)


def _load(files: Files, pitch_m: Pitch) -> Recording:
    meta, raw = read(files["metadata"][0]), file_of_lines(files, "tracking")
    match = msgspec.json.decode(meta)[0]
    require_same_match(str(match["id"]), first_match(rb'"gameRefId":\s*(\d+)', raw))
    dataset = kloppy.pff.load_tracking(
        BytesIO(meta), one_file(files, "roster"), BytesIO(raw), coordinates="pff"
    )
    recording = from_dataset(dataset)
    _restore_extra_time_ends(recording, raw)
    return with_colours(
        recording, [(match.get(f"{side}TeamKit") or {}).get("primaryColor") for side in SIDES]
    )


def _restore_extra_time_ends(recording: Recording, raw: bytes) -> None:
    """kloppy may turn extra time round to match the first half. The file itself shows whether it did."""
    frames, spots = recording.frames, recording.spots
    extra = frames["period"] >= 2
    found = re.search(rb'"period": ?3\b', raw) if extra.any() else None
    if not found:
        return
    start, stop = raw.rfind(b"\n", 0, found.start()) + 1, raw.find(b"\n", found.end())
    first = msgspec.json.decode(raw[start : stop if stop > 0 else None])
    extra_spots = np.repeat(extra, frames["players"])
    loaded = spots[extra_spots][: frames["players"][extra][0]]
    in_file = {int(player["jerseyNum"]): player["x"] or 0 for player in first["homePlayersSmoothed"] or []}
    people = [recording.people[person] for person in loaded["person"]]
    pairs = zip(people, loaded["x"], strict=True)
    if sum(x * in_file.get(person.number or 0, 0) for person, x in pairs if person.side == 0) < 0:
        spots["x"][extra_spots] *= -1
        spots["y"][extra_spots] *= -1
        frames["ball"][extra] *= (-1, -1, 1)


LAYOUTS = (
    Layout(
        (
            Role("tracking", rb'"frameNum"'),
            Role("roster", rb'"shirtNumber"'),
            Role("metadata", rb'"stadium"'),
        ),
        _load,
        "the metadata JSON, the roster JSON and the tracking JSONL",
    ),
)
