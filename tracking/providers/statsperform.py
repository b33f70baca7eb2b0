"""Stats Perform's files."""

from io import BytesIO

import kloppy.statsperform

from ...schema.pitch import STANDARD_PITCH_M
from ..recording import Recording, from_dataset
from .files import Files, Layout, Pitch, Role, file_of_lines, one_file


def _load(files: Files, pitch_m: Pitch) -> Recording:
    length, width = pitch_m or STANDARD_PITCH_M
    meta, raw = one_file(files, "MA1"), BytesIO(file_of_lines(files, "MA25"))
    return from_dataset(
        kloppy.statsperform.load_tracking(meta, raw, "sportvu", length, width, coordinates="sportvu")
    )


LAYOUTS = (
    Layout(
        (Role("MA25", rb"\A\d+;-?\d+,\d+,\d+:"), Role("MA1", rb'<matchInfo\b|"matchInfo"')),
        _load,
        "the MA1 line-ups (XML or JSON) and the MA25 tracking text file",
        takes_pitch=True,
    ),
)
