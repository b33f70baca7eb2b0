"""The engine without Kafka: `value` against its baselines, the Python API, and the paper's network."""

import json
import os
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np

from ..tracking.examples import FULL_MATCH_FRAMES, match_lines, write_matches
from . import commands
from .harness import Bench, Figure, Section
from .timing import time_command, time_process

PEER_VARIABLE = "PITCHPULSE_PEER_PYTHON"
"""Names the Python of an environment that has silly-kicks. Without it the peer is left out."""


def value(bench: Bench) -> Iterator[Figure]:
    """`value` on a full match, start-up included, against the paper's network and the peer."""
    frames, runs = bench.size(FULL_MATCH_FRAMES, 3000), bench.size(3, 1)
    out = bench.scratch / "values.jsonl"
    tiny = write_matches(bench.scratch / "second.jsonl.gz", 25)
    time_command(bench, "value", tiny, "-o", out)  # Compiles the kernels, if nothing has yet.
    yield Figure("one second of play", time_command(bench, "value", tiny, "-o", out, runs=runs).seconds, "s")

    match = write_matches(bench.scratch / "match.jsonl.gz", frames)
    one = time_command(bench, "value", match, "-o", out, runs=runs)
    yield Figure(f"{frames:,} frames to .jsonl", one.seconds, "s")
    for suffix in (".csv", ".parquet"):
        took = time_command(bench, "value", match, "-o", out.with_suffix(suffix), runs=runs)
        yield Figure(f"{frames:,} frames to {suffix}", took.seconds, "s")

    # The baselines would take minutes, so they value part of the match, and are spared their start-up.
    part = bench.size(3000, 100)
    plain_s = _plain_s(part)
    yield Figure(f"the paper's network, plainly, on {part:,} frames", plain_s * 1e6, "µs/frame")
    yield Figure("against the paper's network", plain_s * frames / one.seconds, "x", at_least=40)
    if PEER_VARIABLE in os.environ:
        peer_s, scored = map(float, _peer(bench, "shots", part)[-2:])
        yield Figure(f"silly-kicks (a shot within 1 s), on {part:,} frames", peer_s * 1e6, "µs/frame")
        yield Figure("frames that silly-kicks scored", scored * 100, "%")
        yield Figure("against silly-kicks", peer_s * frames / one.seconds, "x", at_least=100)

    ten = time_command(bench, "value", write_matches(match, frames, 10), "-o", out)
    yield Figure("ten matches", ten.seconds, "s")
    yield Figure("ten matches against one", ten.seconds / one.seconds, "x", at_most=10)
    yield Figure("peak memory, one match", one.peak_mb, "MB")
    yield Figure("peak memory, ten matches", ten.peak_mb, "MB")


def _peer(bench: Bench, task: str, frames: int) -> list[str]:
    match = write_matches(bench.scratch / "part.jsonl", frames)
    argv = [os.environ[PEER_VARIABLE], "-I", Path(__file__).with_name("peer.py"), task, match]
    return time_process(bench, argv).output.split()


def players(bench: Bench) -> Iterator[Figure]:
    """A whole reading of 22 players, with its grid, against the peer's pitch control alone."""
    from ..schema.readings import READINGS_HZ
    from ..stream.engine.core import Engine

    frames = bench.size(15_000, 500)
    lines, each_s = list(match_lines(frames)), {}
    for size, how in ((256, "in batches"), (1, "a frame at a time")):
        engine, times_s = Engine(players_hz=READINGS_HZ), []
        engine.warm_up()
        for at in range(0, frames, size):
            engine.process(lines[at : at + size], in_haste=True)
            began_s = time.perf_counter()
            if made := len(engine.catch_up().readings):
                times_s.append((time.perf_counter() - began_s) / made)
        each_s[how] = median(times_s)
        yield Figure(f"a reading, {how}", each_s[how] * 1e6, "µs")
    if PEER_VARIABLE in os.environ:
        peer_s = float(_peer(bench, "control", min(frames, 3000))[-1])
        yield Figure("silly-kicks' pitch control", peer_s * 1e6, "µs")
        for how, ours_s in each_s.items():
            yield Figure(f"against silly-kicks, {how}", peer_s / ours_s, "x", at_least=10)
    match = write_matches(bench.scratch / "match.jsonl.gz", bench.size(FULL_MATCH_FRAMES, 500))
    took = time_command(bench, "value", match, "--players", bench.scratch / "players.parquet")
    yield Figure("value --players on a match, to Parquet", took.seconds, "s")


def api(bench: Bench) -> Iterator[Figure]:
    """One frame at a time through Engine.value, from JSON bytes to a valuation."""
    from ..stream.engine.core import Engine

    engine = Engine()
    engine.warm_up()
    live, every = [], []
    for line in list(match_lines(bench.size(30_000, 1000))):
        began_s = time.perf_counter()
        valuation = engine.value(line)
        every.append((time.perf_counter() - began_s) * 1e6)
        if valuation and valuation.status == "live":
            live.append(every[-1])
    yield Figure("every frame, mean", float(np.mean(every)), "µs")
    yield Figure("live frames, mean", float(np.mean(live)), "µs", at_most=150)
    for percentile in (50, 99):
        yield Figure(f"live frames, p{percentile}", float(np.percentile(live, percentile)), "µs")


def paper(bench: Bench) -> Iterator[Figure]:
    """`--model paper` against dense evaluation of the same weights, on the same states."""
    from ..encoders.pitch import raster
    from ..models.session import open_session
    from ..models.value import WEIGHTS, load_model
    from ..tracking.states import States
    from ..training.data.plays import track_file

    match = write_matches(bench.scratch / "match.jsonl.gz", bench.size(13_500, 1000))
    parts = [play.states for play in track_file(str(match))]
    states = np.concatenate(parts)[: bench.size(2560, 64)]
    model, session = load_model("paper"), open_session((WEIGHTS / "paper.onnx").read_bytes())

    def dense(batch: States) -> Any:
        inputs = {"pitch": raster(batch, 9), "possession": np.ones((len(batch), 1), np.float32)}
        return session.run(["values"], inputs)[0]

    some = states[:32]
    difference = np.abs(np.clip(dense(some), 0, 1) - model.predict(some)).max()
    yield Figure("largest difference in value", float(difference), "", at_most=1e-4)
    for size, how in ((1, "a frame at a time"), (32, "32 at a time")):
        batches = [states[at : at + size] for at in range(0, len(states), size)]
        dense_s, sparse_s = (_each_s(run, batches) / size for run in (dense, model.predict))
        yield Figure(f"dense, {how}", dense_s * 1e6, "µs/frame")
        yield Figure(f"ours, {how}", sparse_s * 1e6, "µs/frame")
        yield Figure(f"against dense, {how}", dense_s / sparse_s, "x", at_least=2)
    took = time_command(bench, "value", match, "-o", bench.scratch / "values.jsonl", "--model", "paper")
    yield Figure(f"value --model paper on {bench.size(13_500, 1000):,} frames", took.seconds, "s")


def _plain_s(frames: int) -> float:
    """Seconds a frame of `json`, a NumPy raster and the dense network: the plain pipeline without Kafka."""
    from .baselines import plain_valuer

    valuer = plain_valuer()
    return _each_s(lambda line: json.dumps(valuer(json.loads(line))), list(match_lines(frames)))


def _each_s(run: Callable[[Any], object], items: list[Any]) -> float:
    """The median, so that a busy moment cannot flatter a ratio."""
    times_s = []
    for item in items:
        began_s = time.perf_counter()
        run(item)
        times_s.append(time.perf_counter() - began_s)
    return median(times_s)


SECTIONS: dict[str, Section] = {
    "value": value,
    "players": players,
    "api": api,
    "paper": paper,
    **commands.SECTIONS,
}
