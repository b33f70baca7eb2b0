"""Second Spectrum's files."""

from io import BytesIO

import kloppy.secondspectrum

from ...errors import PitchpulseError
from ..recording import Recording, from_dataset
from .files import Files, Layout, Pitch, Role, file_of_lines, one_file


def _load(files: Files, pitch_m: Pitch) -> Recording:
    metas = [one_file(files, role) for role in ("XML metadata", "JSON metadata") if files[role]]
    if not metas:
        raise PitchpulseError("the metadata file is missing: secondspectrum needs it as XML, JSON or both")
    if not files["XML metadata"] and b'"startFrameIdx"' not in metas[0].getvalue():
        raise PitchpulseError("this JSON metadata lacks the periods' frame numbers: add the XML metadata")
    extra = metas[1] if len(metas) > 1 else None
    return from_dataset(
        kloppy.secondspectrum.load(
            metas[0], BytesIO(file_of_lines(files, "tracking")), extra, coordinates="secondspectrum"
        )
    )


LAYOUTS = (
    Layout(
        (
            Role("tracking", rb'"frameIdx"'),
            Role("XML metadata", rb"iFrameRateFps", optional=True),
            Role("JSON metadata", rb'"pitchLength"', optional=True),
        ),
        _load,
        "the tracking JSONL, and the metadata as XML, JSON or both",
    ),
)
