"""What the Kafka commands take: a worker's memory and start-up, and a replay's share of a core."""

import time
from collections.abc import Iterator
from statistics import median

from ..stream.replay.outgoing import match_end
from ..tracking.examples import FULL_MATCH_FRAMES, match_lines, write_matches
from .harness import PITCHPULSE, Bench, Figure, Section, cpu_s, memory_mb, wait_for
from .load import FPS, Matches, counting, fill


def memory(bench: Bench) -> Iterator[Figure]:
    """A worker's resident memory over ten full matches in a row, and with 500 at once."""
    settings = bench.topics()
    worker = bench.worker(settings)
    yield Figure("when ready", memory_mb(worker), "MB")
    frames, after_mb = bench.size(FULL_MATCH_FRAMES, 5000), []
    with counting(settings, settings.topic("valuations")) as count:
        for number in range(1, 11):
            match = f"full-{number}"
            fill(settings, ((match, line) for line in match_lines(frames, match)))
            fill(settings, [(match, match_end(0, match, None).value)])
            wait_for(lambda valued=number * frames: count() >= valued, worker)
            after_mb.append(memory_mb(worker))
    for number in (1, 5, 10):
        yield Figure(f"after match {number} of {frames:,} frames", after_mb[number - 1], "MB")
    worker.kill()

    # A backlog on every partition is the worst case: the largest fetches, and all the matches open.
    settings, matches = bench.topics(), Matches(500, bench.size(20, 3) * FPS)
    fill(settings, matches)
    worker, samples_mb = bench.worker(settings), []
    with counting(settings, settings.topic("valuations")) as count:

        def cleared() -> bool:
            samples_mb.append(memory_mb(worker))
            return count() >= matches.count * matches.frames

        wait_for(cleared, worker)
    yield Figure("peak with 500 matches at once", max(samples_mb), "MB", at_most=400)


def startup(bench: Bench) -> Iterator[Figure]:
    """From launch to the end of --help, and to a worker that is ready, with kernels cached."""
    settings, runs = bench.topics(), bench.size(5, 1)
    bench.worker(settings).stop()  # Compiles the kernels, if nothing has yet.
    help_s, ready_s = [], []
    for _ in range(runs):
        began_s = time.perf_counter()
        child = bench.start([*PITCHPULSE, "--help"])
        child.wait()
        help_s.append(time.perf_counter() - began_s)
        began_s = time.perf_counter()
        child = bench.worker(settings)
        ready_s.append(time.perf_counter() - began_s)
        child.stop()
    yield Figure(f"--help, median of {runs}", median(help_s), "s", at_most=0.3)
    yield Figure(f"worker ready, median of {runs}", median(ready_s), "s", at_most=3)


def replay(bench: Bench) -> Iterator[Figure]:
    """The CPU that `replay` takes to send 100 matches in real time."""
    settings, seconds = bench.topics(), bench.size(20, 3)
    file = write_matches(bench.scratch / "match.jsonl.gz", (seconds + 30) * FPS)
    child = bench.start([*PITCHPULSE, "replay", file, "--copies", 100], settings)
    with counting(settings, settings.frames_topic) as count:
        wait_for(lambda: count() > 100 * FPS, child)
        began_s, began_cpu_s, before = time.perf_counter(), cpu_s(child), count()
        time.sleep(seconds)
        took_s = time.perf_counter() - began_s
        yield Figure("100 matches: sent", (count() - before) / took_s, "frames/s")
        yield Figure("100 matches: CPU", (cpu_s(child) - began_cpu_s) / took_s, "cores", at_most=0.5)


SECTIONS: dict[str, Section] = {"memory": memory, "startup": startup, "replay": replay}
