"""`value`: the engine from file to file."""

import gc
from typing import Annotated

import typer

from ..errors import PitchpulseError
from ..schema.readings import READINGS_HZ
from . import outputs as shared
from .video import VideoOffsets, parse_video_offsets

app = typer.Typer()


@app.command()
def value(
    files: shared.Files,
    output: shared.Valuations = None,
    phases: shared.Phases = None,
    events: shared.Events = None,
    players: shared.Players = None,
    summary: shared.Summary = None,
    model: shared.Model = "default",
    shot_cells: Annotated[
        int, typer.Option(envvar="PITCHPULSE_SHOT_CELLS", help="Cells in the goal-mouth grid.")
    ] = 56,
    players_hz: shared.PlayersHz = READINGS_HZ,
    pass_model: shared.PassModel = "default",
    fps: Annotated[float | None, typer.Option(help="Resample to this frame rate first.")] = None,
    video_offset: VideoOffsets = None,
    jobs: shared.Jobs = None,
) -> None:
    """Value match files without Kafka."""
    from ..analysis.outputs import Targets
    from ..analysis.season import match_files
    from ..analysis.valuing import Options, value_one, value_season
    from ..tracking.archive import source_path

    targets, offsets = Targets(output, phases, events, players, summary), parse_video_offsets(video_offset)
    if not any(targets):
        raise PitchpulseError(
            "name a file to write, with --output, --phases, --events, --players or --summary"
        )
    sources = match_files(files, targets)
    targets.check(offsets, players_hz, *map(source_path, sources))
    options = Options(model, pass_model, shot_cells, players_hz * bool(players or summary), fps, offsets)
    if offsets and len(sources) > 1:
        raise PitchpulseError("--video-offset is for one match, and these are several files")
    gc.disable()  # Nothing here makes cycles, so a collection would find nothing.
    if len(sources) == 1:
        value_one(sources[0], targets, options, shared.tell)
    else:
        value_season(sources, targets, options, jobs, shared.tell)
    gc.freeze()  # Spares the collection at exit.
