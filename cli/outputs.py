"""The options of the commands that write the engine's outputs."""

import sys
from pathlib import Path
from typing import Annotated

import typer

_TABLES = ".jsonl, .csv or .parquet"
Files = Annotated[
    list[str], typer.Argument(metavar="FILE...", help="Match files, folders of them, or `sample`.")
]
Valuations = Annotated[Path | None, typer.Option("--output", "-o", help=f"Valuations: {_TABLES}.")]
Phases = Annotated[Path | None, typer.Option(help="Phase events: .jsonl, .csv, .parquet or .xml.")]
Events = Annotated[Path | None, typer.Option(help=f"Passes, shots, goals and more: {_TABLES}.")]
Players = Annotated[Path | None, typer.Option(help=f"Each player's options and positioning: {_TABLES}.")]
Summary = Annotated[Path | None, typer.Option(help=f"Totals for each match, team and player: {_TABLES}.")]
Model = Annotated[str, typer.Option(envvar="PITCHPULSE_MODEL", help="default, paper or an .onnx file.")]
PassModel = Annotated[
    str, typer.Option(envvar="PITCHPULSE_PASS_MODEL", help="default, or an .onnx file of `passes train`.")
]
PlayersHz = Annotated[
    float, typer.Option(envvar="PITCHPULSE_PLAYERS_HZ", help="Readings of the players each second.")
]
Jobs = Annotated[
    int | None, typer.Option(min=1, help="Files worked on at once.", show_default="one for each core")
]


def tell(text: str) -> None:
    print(text, file=sys.stderr)
