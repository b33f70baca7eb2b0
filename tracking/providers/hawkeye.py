"""Hawk-Eye's files."""

import gc
import re
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import kloppy.hawkeye
import msgspec

from ...errors import PitchpulseError
from ...schema.pitch import STANDARD_PITCH_M
from ..recording import Recording, from_dataset, join
from .files import Files, Layout, Pitch, Role, read


class _HawkEyeMinute(msgspec.Struct):
    sequences: dict[str, Any]
    segments: list[dict[str, Any]] = []
    time: dict[str, Any] = {}


def _load(files: Files, pitch_m: Pitch) -> Recording:
    """Load a minute at a time: kloppy numbers frames by the match minute, which added time repeats."""
    if pitch_m and files["metadata"]:
        raise PitchpulseError("give the pitch's size or the metadata file, not both")
    length, width = pitch_m or STANDARD_PITCH_M
    meta = next(iter(files["metadata"]), None)
    parts = []
    for ball in files["ball"]:
        people = [path for path in files["centroids"] if _stem(path) == _stem(ball)]
        if len(people) != 1:
            raise PitchpulseError(f"{ball} needs one .centroids file of the same name")
        content = read(ball)
        feeds = [content], [read(people[0])]
        part = from_dataset(kloppy.hawkeye.load(*feeds, meta, width, length, coordinates="hawkeye"))
        minute = msgspec.json.decode(content, type=_HawkEyeMinute)
        period = minute.sequences["segment"] - 1
        if len(part.frames) and "startUTC" in minute.time:
            start = datetime.fromisoformat(minute.time["startUTC"]).replace(tzinfo=UTC)
            seconds = part.frames["seconds"]
            seconds += (start - part.kick_offs[period]).total_seconds() - seconds[0] // 60 * 60
        parts.append(part)
        gc.collect()
    lone = sorted({_stem(path) for path in files["centroids"]} - {_stem(path) for path in files["ball"]})
    if lone:
        raise PitchpulseError(f"{lone[0]}.centroids needs a .ball file of the same name")
    if len({part.match_id for part in parts}) > 1:
        raise PitchpulseError("the hawkeye files are from more than one match")
    return join(parts)


def _stem(path: Path) -> str:
    return re.sub(r"\.(ball|centroids)\b.*$", "", path.name)


LAYOUTS = (
    Layout(
        (
            Role("centroids", rb'"jerseyNumber"|"centroid"', many=True),
            Role("ball", rb'"ball"\s*:\s*\[', many=True),
            Role("metadata", rb'"MatchId"|<kickOffTime', optional=True),
        ),
        _load,
        "a .ball and a .centroids file for each minute, and takes a metadata file for the pitch's size",
        takes_pitch=True,
    ),
)
