"""`pitchpulse convert`: a provider's files to a match file."""

import gc
import re
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from ..errors import PitchpulseError
from .options import MatchId, PitchSize, pitch_size

app = typer.Typer()

PROVIDER_HELP = (
    "cdf, epts, hawkeye, metrica, pff, secondspectrum, signality, skillcorner, sportec, statsperform or "
    "tracab; or table, for a CSV or Parquet file with a row for each object in each frame."
)
COLUMN_HELP = (
    "A column that has an unusual name, such as x=pos_x. Repeat it, or separate with commas. The roles are "
    "frame, time, period, match, team, player, x, y, z, class, is_ball, keeper, name, number, in_play and "
    "possession."
)


def _for_tables(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text, rich_help_panel="For a table")


@app.command()
def convert(
    provider: Annotated[str, typer.Argument(help=PROVIDER_HELP)],
    files: Annotated[list[Path], typer.Argument(help="The match's files in any order, or their folder.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The match file: .jsonl or .jsonl.gz.")],
    match_id: MatchId = None,
    pitch: PitchSize = None,
    events: Annotated[
        str | None,
        typer.Option(
            metavar="PROVIDER:FILE[,FILE]", help="Add the shots, goals and red cards of event data."
        ),
    ] = None,
    column: Annotated[list[str] | None, _for_tables("ROLE=NAME", COLUMN_HELP)] = None,
    units: Annotated[str | None, _for_tables("UNIT", "m, cm, mm, yd, ft, fraction or percent.")] = None,
    origin: Annotated[
        str | None,
        _for_tables("PLACE", "centre, bottom-left or, with y running down, top-left or centre-y-down."),
    ] = None,
    fps: Annotated[float | None, _for_tables("N", "Frames a second. It outranks a time column.")] = None,
    home: Annotated[str | None, _for_tables("TEAM", "The home team, as the table calls it.")] = None,
    away: Annotated[str | None, _for_tables("TEAM", "The away team, if there are more than two.")] = None,
) -> None:
    """Turn a tracking provider's files into a match file."""
    if not re.fullmatch(r".+\.jsonl(\.gz)?", output.name, re.IGNORECASE):
        raise PitchpulseError(f"cannot write {output}: a match file's name ends in .jsonl or .jsonl.gz")
    if not output.parent.is_dir():
        raise PitchpulseError(f"cannot write {output}: the folder {output.parent} does not exist")

    from ..tracking.conversion import convert_to_file
    from ..tracking.providers import identify

    if provider.lower() == "table":
        from ..tracking.providers.table import TableOptions, table_matches

        if len(files) != 1:
            raise PitchpulseError("table takes one CSV or Parquet file")
        options = TableOptions(_columns(column or []), units, origin, fps, pitch_size(pitch), home, away)
        matches = partial(table_matches, files[0], options)
    elif any(option is not None for option in (column, units, origin, fps, home, away)):
        raise PitchpulseError("--column, --units, --origin, --fps, --home and --away are only for a table")
    else:
        delivery = identify(provider, files, pitch_size(pitch))
        matches, files = delivery.matches, delivery.paths
    if output.exists() and any(path.exists() and output.samefile(path) for path in files):
        raise PitchpulseError(f"cannot write {output}: it is one of the input files")
    gc.disable()  # Frames hold no cycles, and looking for them takes a tenth of the time.
    try:
        typer.echo(
            "\n".join(convert_to_file(matches, output, match_id, events, partial(typer.echo, err=True)))
        )
    finally:
        gc.enable()


def _columns(options: list[str]) -> dict[str, str]:
    pairs = [pair.partition("=") for option in options for pair in re.split(r",(?=\s*\w+=)", option)]
    if not all(name for _, _, name in pairs):
        raise PitchpulseError("--column takes ROLE=NAME, such as x=pos_x")
    return {role.strip().lower(): name.strip() for role, _, name in pairs}
