"""`report`: a match file to one HTML page."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from ..errors import PitchpulseError
from .video import VideoOffsets, parse_video_offsets

app = typer.Typer()

_PROBLEMS_SHOWN = 10


@app.command()
def report(
    file: Annotated[str, typer.Argument(help="A match file, or `sample`.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The report: an .html file.")],
    phases: Annotated[
        list[Path] | None,
        typer.Option(help="Also export the phases: .csv, .parquet, .xml or .jsonl. Repeatable."),
    ] = None,
    video_offset: VideoOffsets = None,
    depth: Annotated[
        float, typer.Option(help="Compare situations with the ball this many metres from the goal line.")
    ] = 35.0,
    model: Annotated[
        str, typer.Option(envvar="PITCHPULSE_MODEL", help="default, paper or an .onnx file.")
    ] = "default",
) -> None:
    """Write a match report as one HTML file."""
    from contextlib import ExitStack

    from ..exports.tables import phase_writer
    from ..files import whole_file
    from ..tracking.archive import source_path

    if output.suffix.lower() not in (".html", ".htm"):
        raise PitchpulseError(f"cannot write {output}: its name must end in .html")
    if not 1 <= depth <= 100:
        raise PitchpulseError(f"--depth must be from 1 to 100 metres, not {depth:g}")
    paths = [path.resolve() for path in (source_path(file), output, *(phases or ()))]
    if len(set(paths)) < len(paths):
        raise PitchpulseError("the match file, --output and each --phases must be different files")
    offsets = parse_video_offsets(video_offset)
    exports = [
        phase_writer(path, None if path.suffix.lower() == ".jsonl" else offsets) for path in phases or ()
    ]

    from ..analysis.report.collect import Collector
    from ..analysis.report.page import render
    from ..stream.engine.core import Engine
    from ..stream.offline import value_file

    problems: list[str] = []

    def tell(problem: str) -> None:
        # A cut in the file is told last, and must not be crowded out by rejected lines.
        if len(problems) < _PROBLEMS_SHOWN or not problem.startswith(f"{file}, line "):
            problems.append(problem.replace(file, Path(file).name, 1))
            print(problem, file=sys.stderr)

    engine, collector = Engine(model), Collector(depth, offsets)
    with ExitStack() as stack:
        scratch = stack.enter_context(whole_file(output))
        writers = [stack.enter_context(export) for export in exports]
        for chunk, results in value_file(file, engine, on_problem=tell):
            collector.add(chunk, results)
            for write in writers:
                write(results.phases, results.valuations)
        with scratch.open("w", encoding="utf-8", errors="replace") as page:
            page.writelines(render(collector, engine.model.metadata, Path(file).name, problems))
    records = collector.matches.values()
    typer.echo(
        f"{output}: {len(records):,} match{'es' * (len(records) > 1)}, "
        f"{sum(len(record.phases) for record in records):,} phases, {collector.rejected:,} lines rejected"
    )
