"""`clips`: a match's highlights."""

import math
from pathlib import Path
from typing import Annotated

import typer

from ..errors import PitchpulseError
from ..schema.frames import Period
from . import outputs as shared
from .video import VideoOffsets, parse_period, parse_video_offsets

app = typer.Typer()

_SUFFIXES = (".edl", ".xml", ".csv", ".mp4")
_PROBLEMS_SHOWN = 10


@app.command()
def clips(
    file: Annotated[str, typer.Argument(help="A match file, or `sample`.")],
    output: Annotated[
        Path,
        typer.Option(
            "--output", "-o", help="An .edl, Sportscode .xml or .csv file, or with --video an .mp4."
        ),
    ],
    video: Annotated[Path | None, typer.Option(help="Your video of the match.")] = None,
    video_offset: VideoOffsets = None,
    top: Annotated[int, typer.Option(min=1, max=999, help="How many moments. No goal is left out.")] = 10,
    before: Annotated[float, typer.Option(min=0, max=600, help="Seconds of lead-in.")] = 10,
    after: Annotated[float, typer.Option(min=0.1, max=600, help="Seconds after the moment.")] = 4,
    team: Annotated[str | None, typer.Option(help="Only this team's: home, away or its name.")] = None,
    player: Annotated[str | None, typer.Option(help="Only this player's: an id or a name.")] = None,
    period: Annotated[list[str] | None, typer.Option(help="Only this period: 1 to 5. Repeatable.")] = None,
    kind: Annotated[
        list[str] | None, typer.Option(help="Only goal, shot, chance or set_piece. Repeatable.")
    ] = None,
    min_chance: Annotated[float, typer.Option(min=0, max=1, help="The least chance of a goal.")] = 0,
    match: Annotated[
        str | None, typer.Option(metavar="ID", help="Which match, if the file has several.")
    ] = None,
    video_fps: Annotated[
        float | None,
        typer.Option(min=1, max=120, help="For an edit list's timecodes.", show_default="the video's, or 25"),
    ] = None,
    model: shared.Model = "default",
) -> None:
    """Pick a match's best moments, and write them as an edit list or cut them from your video."""
    from ..analysis.clips import choosing, cutting, lists
    from ..analysis.digest import Digest, Digests
    from ..analysis.outputs import guessed_periods
    from ..exports.tables import check_suffix
    from ..files import whole_file
    from ..stream.engine.core import Engine
    from ..stream.offline import value_file
    from ..tracking.archive import source_path

    suffix, kinds = check_suffix(output, _SUFFIXES), [one.lower().replace("-", "_") for one in kind or ()]
    if suffix == ".mp4" and video is None:
        raise PitchpulseError("an .mp4 is cut from your video of the match: give it as --video")
    if output.resolve() in {path.resolve() for path in (source_path(file), video) if path}:
        raise PitchpulseError(f"cannot write {output}: it is one of the input files")
    if unknown := {*kinds} - {*choosing.KINDS}:
        raise PitchpulseError(f"--kind {min(unknown)}: choose from {', '.join(choosing.KINDS)}")
    if math.isnan(before + after + min_chance + (video_fps or 0)):
        raise PitchpulseError("nan is not a number")
    periods: list[Period] = [parse_period(one, f"--period {one}") for one in period or ()]
    wishes = choosing.Wishes(top, before, after, min_chance, team, player, periods, kinds)
    digests, source, problems = (
        Digests(Digest, parse_video_offsets(video_offset)),
        video and cutting.probe(video),
        [],
    )

    with whole_file(output) as scratch:
        for chunk, results in value_file(file, Engine(model), on_problem=problems.append):
            digests.add(chunk, results)
            del problems[_PROBLEMS_SHOWN:]
        digest = digests.one(match, "--match")
        chosen = choosing.highlights(digest, wishes)
        found = choosing.clips_of(chosen, wishes, source.seconds if source else math.inf)
        shown = [one for clip in found for one in clip.highlights]
        if len(shown) < len(chosen):
            problems.append(
                f"the video lacks {len(chosen) - len(shown)} of the moments: check --video-offset"
            )
        for line in (*problems, *guessed_periods(digests.video, {one.chance.at.period for one in shown})):
            shared.tell(line)
        if not found:
            raise PitchpulseError("there is no moment to show, so nothing is written")
        if suffix == ".mp4" and source:
            cutting.cut(source, found, scratch)
        elif suffix == ".edl":
            lists.write_edl(
                scratch,
                found,
                digest.title,
                video_fps or (source.fps if source else 25),
                video and video.name,
            )
        else:
            (lists.write_csv if suffix == ".csv" else lists.write_xml)(scratch, found)
    seconds = sum(clip.end_s - clip.start_s for clip in found)
    typer.echo(f"{output}: {len(found)} clip{'s' * (len(found) > 1)}, {seconds:.0f} s in all")
    for one in shown:
        typer.echo(f"  {one.title}" + ("" if one.chance.goal else f": {one.chance.value:.0%}"))
