"""Tracab's files."""

import re
from io import BytesIO

import kloppy.tracab

from ..recording import Recording, from_dataset
from .files import Files, Layout, Pitch, Role, file_of_lines, one_file


def _load(files: Files, pitch_m: Pitch) -> Recording:
    raw = file_of_lines(files, "tracking")
    # kloppy makes one player of all who have the number -1. Make their track's number part of it.
    raw = re.sub(rb"([:;][01],(\d+),-1),", rb"\1\2,", raw) if raw[:1].isdigit() else raw
    return from_dataset(kloppy.tracab.load(one_file(files, "metadata"), BytesIO(raw), coordinates="tracab"))


LAYOUTS = (
    Layout(
        (Role("tracking", rb'\A\d+:|"FrameData"'), Role("metadata", rb"iFrameRateFps|PitchLongSide")),
        _load,
        "the metadata (XML or JSON) and the tracking file (.dat or JSON)",
    ),
)
