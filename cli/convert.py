"""`pitchpulse convert`: a provider's files to a match file."""

import re
from pathlib import Path
from typing import Annotated

import typer

from ..errors import PitchpulseError
from ..schema.pitch import PITCH_SIZES, is_pitch

app = typer.Typer()

PROVIDER_HELP = (
    "hawkeye, metrica, pff, secondspectrum, signality, skillcorner, sportec, statsperform or tracab."
)
PITCH_HELP = (
    "The pitch in metres, such as 105x68, where the files lack it (Hawk-Eye, Metrica, Stats Perform)."
)


@app.command()
def convert(
    provider: Annotated[str, typer.Argument(help=PROVIDER_HELP)],
    files: Annotated[list[Path], typer.Argument(help="The match's files in any order, or their folder.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The match file: .jsonl or .jsonl.gz.")],
    match_id: Annotated[
        str | None, typer.Option(help="By default the provider's id, or else the output's name.")
    ] = None,
    pitch: Annotated[str | None, typer.Option(metavar="LENGTHxWIDTH", help=PITCH_HELP)] = None,
) -> None:
    """Turn a tracking provider's files into a match file."""
    name = re.fullmatch(r"(.+)\.jsonl(\.gz)?", output.name, re.IGNORECASE)
    if not name:
        raise PitchpulseError(f"cannot write {output}: a match file's name ends in .jsonl or .jsonl.gz")
    if not output.parent.is_dir():
        raise PitchpulseError(f"cannot write {output}: the folder {output.parent} does not exist")
    pitch_m = _pitch_size(pitch) if pitch else None

    from ..tracking.convert import recording_frames, write_match
    from ..tracking.providers import read_provider

    recording = read_provider(provider, files, pitch_m, output)
    match_id = match_id or recording.match_id or name[1]
    count = write_match(recording_frames(recording, match_id), output)
    home, away = recording.clubs
    length, width = recording.pitch_m
    typer.echo(
        f"{output}: {count:,} frames of match {match_id}, {home.name or 'home'} v {away.name or 'away'}, "
        f"on a pitch of {length:g} x {width:g} m"
    )


def _pitch_size(text: str) -> tuple[float, float]:
    found = re.fullmatch(r"\s*(\d+(?:\.\d+)?)\s*[x×]\s*(\d+(?:\.\d+)?)\s*m?\s*", text, re.IGNORECASE)
    if not found or not is_pitch(float(found[1]), float(found[2])):
        raise PitchpulseError(f"--pitch {text}: give the length and width, within {PITCH_SIZES}, as 105x68")
    return float(found[1]), float(found[2])
