"""Metrica's files."""

from io import BytesIO

import kloppy.metrica

from ...errors import PitchpulseError
from ..recording import Recording, from_dataset
from .files import Files, Layout, Pitch, Role, file_of_lines, one_file


def _load_csv(files: Files, pitch_m: Pitch) -> Recording:
    home, away = file_of_lines(files, "home"), file_of_lines(files, "away")
    # kloppy would stop at the end of the shorter without a word.
    if home.count(b"\n") != away.count(b"\n"):
        raise PitchpulseError("the home and away files differ in length: are both whole, and of one match?")
    dataset = kloppy.metrica.load_tracking_csv(BytesIO(home), BytesIO(away), coordinates="metrica")
    return from_dataset(dataset, pitch_m)


def _load_epts(files: Files, pitch_m: Pitch) -> Recording:
    meta, raw = one_file(files, "metadata"), BytesIO(file_of_lines(files, "tracking"))
    return from_dataset(kloppy.metrica.load_tracking_epts(meta, raw, coordinates="metrica"), pitch_m)


LAYOUTS = (
    Layout(
        (Role("home", rb'(?i)\A,,,"?Home'), Role("away", rb'(?i)\A,,,"?Away')),
        _load_csv,
        "the home and the away team's CSV files",
        takes_pitch=True,
    ),
    Layout(
        (Role("metadata", rb"<GlobalConfig"), Role("tracking", rb"\A\d+:")),
        _load_epts,
        "the EPTS metadata XML and its tracking text file",
        takes_pitch=True,
    ),
)
