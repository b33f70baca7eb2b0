"""`report`: match files to HTML pages."""

from pathlib import Path
from typing import Annotated

import typer

from ..errors import PitchpulseError
from . import outputs as shared
from .video import VideoOffsets, parse_video_offsets

app = typer.Typer()


@app.command()
def report(
    files: shared.Files,
    output: Annotated[Path, typer.Option("--output", "-o", help="The report: an .html file.")],
    summary: shared.Summary = None,
    phases: Annotated[
        list[Path] | None,
        typer.Option(help="Also export the phases: .csv, .parquet, .xml or .jsonl. Repeatable."),
    ] = None,
    video_offset: VideoOffsets = None,
    depth: Annotated[
        float, typer.Option(help="Compare situations with the ball this many metres from the goal line.")
    ] = 35.0,
    model: shared.Model = "default",
    jobs: shared.Jobs = None,
) -> None:
    """Write a match report as one HTML file, or a season's with a page for each match."""
    from ..analysis.outputs import write_summary
    from ..analysis.season import MatchFile, match_files
    from ..exports.tables import PHASE_SUFFIXES, check_suffix
    from ..tracking.archive import source_path

    if output.suffix.lower() not in (".html", ".htm"):
        raise PitchpulseError(f"cannot write {output}: its name must end in .html")
    if not 1 <= depth <= 100:
        raise PitchpulseError(f"--depth must be from 1 to 100 metres, not {depth:g}")
    written = [output, *(phases or ()), *filter(None, [summary])]
    sources, offsets = match_files(files, written), parse_video_offsets(video_offset)
    paths = [path.resolve() for path in (*map(source_path, sources), *written)]
    if len(set(paths)) < len(paths):
        raise PitchpulseError("the match file, --output, --summary and each --phases must be different files")
    for path in phases or ():
        check_suffix(path, PHASE_SUFFIXES)
    if summary:
        check_suffix(summary)
    if len(sources) > 1 and (phases or offsets):
        raise PitchpulseError(
            "--phases and --video-offset are for one match file. `value` exports a season's phases"
        )

    from ..analysis.report.writing import Options, write_report, write_season

    options = Options(model, depth, offsets, phases or ())
    if len(sources) > 1:
        write_season(sources, output, summary, options, jobs, shared.tell)
        typer.echo(f"{output}: {len(sources):,} files")
        return
    problems, total, rows = write_report(options, (MatchFile(sources[0]), output))
    for problem in problems:
        shared.tell(problem)
    if summary:
        write_summary(summary, rows)
    typer.echo(total)
