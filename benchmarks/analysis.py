"""What an analyst runs: the notebook API, a season and highlights."""

import sys
from collections.abc import Iterator
from functools import partial

from ..tracking.convert import write_lines
from ..tracking.examples import FULL_MATCH_FRAMES, kloppy_files, match_lines, write_matches
from .harness import Bench, Figure, Section
from .timing import time_command, time_process


def notebook(bench: Bench) -> Iterator[Figure]:
    """From a kloppy dataset to a data frame, against kloppy's load, each in a new Python."""
    time_command(bench, "value", write_matches(bench.scratch / "m.jsonl", 25), "-o", bench.scratch / "v.csv")
    for name, load in [*_LOADS.items()][bench.size(0, 1) :]:
        argv = [sys.executable, "-P", "-c", _NOTEBOOK.format(load), kloppy_files()]
        load_s, value_s, at_s, what_if_s = map(float, time_process(bench, argv).output.split()[-4:])
        yield Figure(f"{name}: kloppy's load", load_s, "s")
        yield Figure(f"{name}: value and to_df, with their imports", value_s, "s")
        yield Figure(f"{name}: those against the load", value_s / load_s, "x", at_most=1)
        yield Figure(f"{name}: a moment", 1000 * at_s, "ms")
        yield Figure(f"{name}: a what-if", 1000 * what_if_s, "ms")


# In the provider's own coordinates, which is kloppy at its fastest.
_LOADS = {
    "a SkillCorner match": "skillcorner.load(files / 'skillcorner_match_data.json', "
    "files / 'skillcorner_structured_data.json', coordinates='skillcorner')",
    "2 minutes of Hawk-Eye": "hawkeye.load(sorted(files.glob('*.ball')), sorted(files.glob('*.centroids')), "
    "coordinates='hawkeye')",
}
_NOTEBOOK = """
import pathlib, sys, time, timeit, pitchpulse
from kloppy import hawkeye, skillcorner
files, began = pathlib.Path(sys.argv[1]), time.perf_counter()
dataset = {0}
loaded = time.perf_counter()
match = pitchpulse.value(dataset, progress=False)
frames = match.to_df()
valued = time.perf_counter()
row = frames[frames.ball_state == "controlled"].iloc[-1]
moment = match.at(row.frame_id, row.period)
player = moment.players.player.iloc[-1]
calls = lambda: match.at(row.frame_id, row.period).values, lambda: moment.move(player, 1, 1).values
print(loaded - began, valued - loaded, *(timeit.timeit(call, number=10) / 10 for call in calls))
"""


def season(bench: Bench) -> Iterator[Figure]:
    """`value` on a folder of full matches, on every core and on one."""
    folder, frames, count = bench.scratch / "season", bench.size(FULL_MATCH_FRAMES, 1500), bench.size(30, 4)
    folder.mkdir()
    files = [folder / f"{number:02}.jsonl.gz" for number in range(count)]
    for file in files:
        write_lines(match_lines(frames, file.name), file)
    output = ("-o", bench.scratch / "values.parquet", "--events", bench.scratch / "events.parquet")
    time_command(bench, "value", write_matches(bench.scratch / "m.jsonl", 25), *output)
    value = partial(time_command, bench, "value", family=True)
    took_s, peak_mb, _ = value(folder, *output)
    alone_s = value(*(some := files[: bench.size(10, 4)]), *output, "--jobs", 1).seconds
    yield Figure(f"{count} matches", took_s, "s")
    yield Figure(f"{len(some)} matches, one core", alone_s, "s")
    yield Figure(
        "matches a second, against one core", count / took_s / (len(some) / alone_s), "x", at_least=1.7
    )
    yield Figure(f"{count} matches: peak memory", peak_mb, "MB")
    yield Figure("4 matches: peak memory", value(*files[:4], *output).peak_mb, "MB")
    summary_s = value(*files[:4], "--summary", bench.scratch / "summary.csv").seconds
    yield Figure("4 matches with --summary", summary_s, "s")
    clips = time_command(bench, "clips", files[0], "-o", bench.scratch / "clips.edl")
    yield Figure("clips of one match", clips.seconds, "s")


SECTIONS: dict[str, Section] = {"notebook": notebook, "season": season}
