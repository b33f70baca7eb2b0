"""`export`: from Kafka to files."""

from pathlib import Path
from typing import Annotated

import typer

from ..errors import PitchpulseError
from ..schema.readings import READINGS_HZ
from ..stream.kafka.settings import KafkaSettings
from . import outputs as shared
from .kafka_options import kafka_options
from .video import VideoOffsets, parse_video_offsets

app = typer.Typer()


@app.command()
@kafka_options
def export(
    settings: KafkaSettings,
    match: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="The match. Repeat it for several.")
    ] = None,
    every_match: Annotated[bool, typer.Option("--all", help="Every match that the topics hold.")] = False,
    run: Annotated[str | None, typer.Option(help="Only this run of the match.")] = None,
    output: shared.Valuations = None,
    phases: shared.Phases = None,
    events: shared.Events = None,
    players: shared.Players = None,
    summary: shared.Summary = None,
    frames: Annotated[
        Path | None, typer.Option(help="The frames, as a match file: .jsonl or .jsonl.gz.")
    ] = None,
    players_hz: shared.PlayersHz = READINGS_HZ,
    video_offset: VideoOffsets = None,
) -> None:
    """Read a match's outputs or frames back out of Kafka, into the files that `value` writes."""
    from ..analysis.exporting import Export
    from ..analysis.outputs import Targets

    targets, offsets = Targets(output, phases, events, players, summary), parse_video_offsets(video_offset)
    if bool(match) == every_match:
        raise PitchpulseError("give either --match ID or --all")
    if not (any(targets) or frames):
        raise PitchpulseError(
            "name a file to write, with --output, --phases, --events, --players, --summary or --frames"
        )
    if frames and not frames.name.lower().endswith((".jsonl", ".jsonl.gz")):
        raise PitchpulseError(f"cannot write {frames}: a match file's name ends in .jsonl or .jsonl.gz")
    targets.check(offsets, players_hz, *filter(None, [frames]))
    Export(settings, match or [], run).write(targets, frames, offsets, players_hz, shared.tell)
