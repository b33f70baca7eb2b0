"""Throughput: how fast a backlog is cleared."""

import re
import sys
import time
import urllib.request
from collections.abc import Iterator
from typing import NamedTuple

import psutil

from ..children import Child
from ..stream.kafka.settings import KafkaSettings
from .harness import PITCHPULSE, Bench, Figure, Section, cpu_s, wait_for
from .load import Matches, counting, fill

_MATCHES = 48
_BASELINES = {"bare": "bare aiokafka", "plain": "plain pipeline", "stock": "stock Faust with our model"}


class Rate(NamedTuple):
    frames_per_s: float
    cpu_us: float


def backlog(bench: Bench) -> Iterator[Figure]:
    """A worker, the baselines and two workers clear the same backlog of 48 matches."""
    matches = Matches(_MATCHES, bench.size(7500, 1250))
    total, limit_s = matches.count * matches.frames, bench.size(15, 2)
    source = bench.topics()
    fill(source, matches)

    rates = {}
    # The bare copy goes first, and so warms the broker for the others.
    for name, label in _BASELINES.items():
        sink = bench.topics()
        where = (source.broker, source.frames_topic, sink.topic("valuations"), bench.scratch)
        child = bench.start([sys.executable, "-P", "-m", f"{__package__}.baselines", name, *where])
        rates[name] = _rate(sink, total, limit_s, child)
        child.kill()
        yield from _figures(label, rates[name])

    worker = bench.start([*PITCHPULSE, "worker", "--metrics-port", 0], source)
    ours = _rate(source, total, limit_s, worker)
    worker.kill()
    yield from _figures("one worker", ours)
    yield Figure("one worker / plain pipeline", ours.frames_per_s / rates["plain"].frames_per_s, "x", 25)
    yield Figure(
        "one worker / stock Faust with our model", ours.frames_per_s / rates["stock"].frames_per_s, "x", 8
    )

    lean = bench.topics()
    fill(lean, matches)
    worker = bench.start([*PITCHPULSE, "worker", "--metrics-port", 0, "--players-hz", 0], lean)
    without = _rate(lean, total, limit_s, worker)
    worker.kill()
    yield from _figures("one worker, players off", without)
    yield Figure("players off / plain pipeline", without.frames_per_s / rates["plain"].frames_per_s, "x", 40)

    shared = bench.topics()
    workers = [bench.worker(shared, "--session-timeout", 120) for _ in range(2)]
    wait_for(lambda: all(_metric(one, "partitions") == shared.partitions / 2 for one in workers), *workers)
    # They are held still while the backlog builds, or the first to join would have a head start.
    for one in workers:
        psutil.Process(one.pid).suspend()
    fill(shared, matches)
    for one in workers:
        psutil.Process(one.pid).resume()
    yield from _figures("two workers", _rate(shared, total, limit_s, *workers))
    wait_for(lambda: sum(_metric(one, "frames_total") for one in workers) == total, *workers)
    for number, one in enumerate(workers, 1):
        yield Figure(
            f"two workers: share of worker {number}", 100 * _metric(one, "frames_total") / total, "%"
        )


def _rate(settings: KafkaSettings, total: int, limit_s: float, *children: Child) -> Rate:
    """Counted on the broker, from the first output until the last or `limit_s`, so start-up is left out."""
    with counting(settings, settings.topic("valuations")) as count:
        first = wait_for(count, *children)
        began_s, began_cpu_s = time.perf_counter(), sum(map(cpu_s, children))
        wait_for(lambda: count() >= total or time.perf_counter() > began_s + limit_s, *children)
        frames = count() - first
        return Rate(
            frames / (time.perf_counter() - began_s), 1e6 * (sum(map(cpu_s, children)) - began_cpu_s) / frames
        )


def _figures(label: str, rate: Rate) -> Iterator[Figure]:
    yield Figure(f"{label}: rate", rate.frames_per_s, "frames/s")
    yield Figure(f"{label}: CPU", rate.cpu_us, "µs/frame")


def _metric(worker: Child, name: str) -> float:
    url = re.findall(r"http://\S+/metrics", worker.output())[0]
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as response:
        values = re.findall(rf"^pitchpulse_worker_{name}\b.* (\S+)$", response.read().decode(), re.MULTILINE)
    return sum(map(float, values))


SECTIONS: dict[str, Section] = {"backlog": backlog}
