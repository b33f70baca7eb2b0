"""`value`: the engine from file to file."""

import sys
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from ..errors import PitchpulseError
from ..schema.faults import DOUBTS, STATUS_FAULTS
from ..schema.readings import READINGS_HZ
from .video import VideoOffsets, parse_video_offsets

app = typer.Typer()

_PROBLEMS_SHOWN = 100


@app.command()
def value(
    file: Annotated[str, typer.Argument(help="A match file, or `sample`.")],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Valuations: .jsonl, .csv or .parquet.")
    ] = None,
    phases: Annotated[Path | None, typer.Option(help="Phase events: .jsonl, .csv, .parquet or .xml.")] = None,
    events: Annotated[
        Path | None, typer.Option(help="Passes, shots, goals and more: .jsonl, .csv or .parquet.")
    ] = None,
    players: Annotated[
        Path | None, typer.Option(help="Each player's options and positioning: .jsonl, .csv or .parquet.")
    ] = None,
    summary: Annotated[
        Path | None, typer.Option(help="Totals for each team and player: .jsonl, .csv or .parquet.")
    ] = None,
    model: Annotated[
        str, typer.Option(envvar="PITCHPULSE_MODEL", help="default, paper or an .onnx file.")
    ] = "default",
    shot_cells: Annotated[
        int, typer.Option(envvar="PITCHPULSE_SHOT_CELLS", help="Cells in the goal-mouth grid.")
    ] = 56,
    players_hz: Annotated[
        float, typer.Option(envvar="PITCHPULSE_PLAYERS_HZ", help="Readings of the players each second.")
    ] = READINGS_HZ,
    pass_model: Annotated[
        str, typer.Option(envvar="PITCHPULSE_PASS_MODEL", help="default, or an .onnx file of `passes train`.")
    ] = "default",
    fps: Annotated[float | None, typer.Option(help="Resample to this frame rate first.")] = None,
    video_offset: VideoOffsets = None,
) -> None:
    """Value a match file without Kafka."""
    import gc
    from contextlib import nullcontext

    from ..analysis import totals
    from ..exports.tables import event_writer, phase_writer, reading_writer, row_writer, valuation_writer
    from ..tracking.archive import source_path
    from ..tracking.batches import read_ahead

    paths = [path.resolve() for path in (source_path(file), output, phases, events, players, summary) if path]
    if len(paths) == 1:
        raise PitchpulseError(
            "name a file to write, with --output, --phases, --events, --players or --summary"
        )
    if len(set(paths)) < len(paths):
        raise PitchpulseError("the match file and each output must be different files")
    if video_offset and not (phases or (events and events.suffix.lower() != ".jsonl")):
        raise PitchpulseError("--video-offset applies to phases, or a table of events: give --phases too")
    if (players or summary) and not players_hz:
        raise PitchpulseError("--players and --summary need readings, so --players-hz cannot be 0")
    offsets = parse_video_offsets(video_offset)
    valuations_out = valuation_writer(output) if output else nullcontext()
    phases_out = phase_writer(phases, offsets) if phases else nullcontext()
    events_out = event_writer(events, offsets) if events else nullcontext()
    players_out = reading_writer(players) if players else nullcontext()
    summary_out = row_writer(summary, totals.COLUMNS) if summary else nullcontext()

    gc.disable()  # Nothing here makes cycles, so a collection would find nothing.
    batches = read_ahead(file, fps)
    from ..stream.engine.core import Engine
    from ..stream.offline import value_batches

    players_hz *= bool(players or summary)
    engine = Engine(model, shot_cells=shot_cells, players_hz=players_hz, pass_model=pass_model)
    sums = totals.Totals(players_hz)
    tally: Counter[str] = Counter()

    def tell(problem: str) -> None:
        tally["problems"] += 1
        if tally["problems"] <= _PROBLEMS_SHOWN:
            print(problem, file=sys.stderr)
        elif tally["problems"] == _PROBLEMS_SHOWN + 1:
            print("further problems are only counted", file=sys.stderr)

    causes: Counter[str] = Counter()
    statuses: Counter[str] = Counter()
    with (
        valuations_out as write_valuations,
        phases_out as write_phases,
        events_out as write_events,
        players_out as write_players,
        summary_out as write_summary,
    ):
        for _, results in value_batches(file, batches, engine, tell):
            if write_valuations:
                write_valuations(results.valuations)
            if write_events:
                write_events(results.events, results.valuations)
            if write_phases:
                write_phases(results.phases, results.valuations)
            if write_players:
                write_players(results.readings)
            if write_summary:
                sums.add(results)
            statuses.update([valuation.status for valuation in results.valuations])
            tally.update(results.doubts)
            tally["phases"] += sum(event.event == "end" for event in results.phases)
            tally["dropped"] += results.dropped
            causes.update(reject.cause for reject in results.rejects)
        if write_summary:
            write_summary(sums.rows())
    gc.freeze()  # Spares the collection at exit.
    for status, fault in STATUS_FAULTS.items():
        if statuses[status]:
            print(f"{statuses[status]:,} frames have no value ({status}): {fault}", file=sys.stderr)
    for name, doubt in DOUBTS.items():
        if tally[name]:
            print(f"in {tally[name]:,} frames, {doubt}", file=sys.stderr)
    rejected = ", ".join(f"{count:,} {cause}" for cause, count in causes.most_common())
    rejected = f" ({rejected})" if causes else ""
    print(
        f"{statuses.total():,} frames valued, {statuses['live']:,} of them live, "
        f"in {tally['phases']:,} phases; "
        f"{tally['dropped']:,} repeated or late; {causes.total():,} rejected{rejected}",
        file=sys.stderr,
    )
