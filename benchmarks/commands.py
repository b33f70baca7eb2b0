"""`convert`, `report`, `train` and `shots` on small and large inputs, start-up included."""

import sys
from collections.abc import Iterator
from importlib.util import find_spec

import numpy as np

from ..tracking.examples import FULL_MATCH_FRAMES, kloppy_files, write_matches
from .harness import Bench, Figure, Section
from .timing import time_command, time_process

# In the provider's own coordinates, which is kloppy at its fastest.
KLOPPY_LOAD = """
import sys
from kloppy import {0} as provider
files = sys.argv[1:]
if "{0}" == "hawkeye":
    files = [files[0::2], files[1::2]]
provider.load(*files, coordinates="{0}")
"""


def convert(bench: Bench) -> Iterator[Figure]:
    """`convert` against a process that only loads the same files with kloppy."""
    folder, runs = kloppy_files(), bench.size(3, 1)
    skillcorner = [folder / "skillcorner_match_data.json", folder / "skillcorner_structured_data.json"]
    inputs = [
        ("7 Tracab frames", "tracab", [folder / "tracab_meta.xml", folder / "tracab_raw.dat"]),
        ("2 minutes of Hawk-Eye", "hawkeye", sorted(folder.glob("hawkeye_*.samples.*"))),
        ("a SkillCorner match", "skillcorner", skillcorner),
    ]
    for name, provider, files in inputs[: bench.size(3, 1)]:
        ours = time_command(bench, "convert", provider, *files, "-o", bench.scratch / "m.jsonl.gz", runs=runs)
        load = time_process(bench, [sys.executable, "-P", "-c", KLOPPY_LOAD.format(provider), *files], runs)
        yield Figure(f"{name}: convert", ours.seconds, "s")
        yield Figure(f"{name}: kloppy's load", load.seconds, "s")
        # Seven frames time nothing but the imports.
        target = None if provider == "tracab" else 1.25
        yield Figure(f"{name}: convert against the load", ours.seconds / load.seconds, "x", at_most=target)
        yield Figure(f"{name}: convert's peak memory", ours.peak_mb, "MB")
        yield Figure(f"{name}: kloppy's peak memory", load.peak_mb, "MB")


def report(bench: Bench) -> Iterator[Figure]:
    """`report` on a minute, a full match and three matches."""
    page, full = bench.scratch / "report.html", bench.size(FULL_MATCH_FRAMES, 3000)
    # Compiles the kernels, if nothing has yet.
    time_command(bench, "report", write_matches(bench.scratch / "second.jsonl", 25), "-o", page)
    for frames, matches in ((1500, 1), (full, 1), (full, 3)):
        name = f"{matches} x {frames:,} frames"
        took = time_command(
            bench, "report", write_matches(bench.scratch / "m.jsonl.gz", frames, matches), "-o", page
        )
        yield Figure(name, took.seconds, "s")
        yield Figure(f"{name}: peak memory", took.peak_mb, "MB")
        yield Figure(f"{name}: page", page.stat().st_size / 1e3, "kB")


def train(bench: Bench) -> Iterator[Figure]:
    """`train` on the sample and on a full match. It needs PyTorch, and is left out without it."""
    if not find_spec("torch"):
        return
    frames, model = bench.size(FULL_MATCH_FRAMES, 6000), bench.scratch / "model.onnx"
    match = write_matches(bench.scratch / "match.jsonl.gz", frames)
    took = time_command(bench, "train", match, "-o", model, "--batches", 1)
    yield Figure(f"{frames:,} frames, one batch", took.seconds, "s")
    if not bench.quick:
        for name, data in (("the sample", "sample"), (f"{frames:,} frames", match)):
            took = time_command(bench, "train", data, "-o", model)
            yield Figure(name, took.seconds, "s")
            yield Figure(f"{name}: peak memory", took.peak_mb, "MB")


def shots(bench: Bench) -> Iterator[Figure]:
    """`shots score` and `shots simulate`, and with PyTorch `shots train`."""
    rng, table, out = np.random.default_rng(0), bench.scratch / "in.csv", bench.scratch / "out.csv"
    header = "ball_x,ball_y,keeper_x,keeper_y,target_y,target_z"
    for warming, count in ((True, 10), (False, 10), (False, bench.size(500_000, 5000))):
        rows = rng.uniform((25, -20, 49, -2, -3.5, 0.1), (47, 20, 52, 2, 3.5, 2.3), (count, 6))
        np.savetxt(table, rows, "%.2f", ",", header=header, comments="")
        scoring = time_command(bench, "shots", "score", table, "-o", out)
        simulating = time_command(bench, "shots", "simulate", "--shots", count)
        if not warming:
            yield Figure(f"score {count:,} shots", scoring.seconds, "s")
            yield Figure(f"simulate {count:,} shots", simulating.seconds, "s")
    if find_spec("torch"):
        for count in bench.size((1000, 50_000), (1000,)):
            took = time_command(
                bench, "shots", "train", "--game", "robot", "-n", count, "-o", bench.scratch / "m"
            )
            yield Figure(f"train the robot game's attacker on {count:,} shots", took.seconds, "s")


SECTIONS: dict[str, Section] = {"convert": convert, "report": report, "train": train, "shots": shots}
