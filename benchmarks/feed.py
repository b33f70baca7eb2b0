"""What the feed adds between Kafka and a screen. This plays the worker, with the engine's own output."""

import asyncio
import gc
import json
import math
import sys
import time
import urllib.request
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import msgspec
import numpy as np
import uvloop
from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, TopicPartition
from numpy.typing import NDArray

from ..children import Child, free_port
from ..stream import Engine
from ..stream.kafka.partitioning import partition_of
from ..stream.kafka.settings import KafkaSettings
from ..tracking.examples import FULL_MATCH_FRAMES
from .harness import PITCHPULSE, Bench, Figure, Section, cpu_s, memory_mb, wait_for
from .load import FPS, Matches

CLIENTS = 100
WARM_UP_FRAMES = 2 * FPS
FRAME_LEAD_S = 0.005
"""A frame is sent this long before its valuation, about as a worker would take."""


class Step(NamedTuple):
    """One frame of one match, and what the engine made of it."""

    match: str
    frame: bytes
    valuation: bytes
    phases: list[bytes]


def feed(bench: Bench) -> Iterator[Figure]:
    """The feed's added latency with 100 clients, on one match and on 100, and its start-up."""
    yield from _fan_out(bench, 1, bench.size(60, 5), "one match")
    yield from _fan_out(bench, 100, bench.size(65, 5), "100 matches")
    yield from _restart(bench, bench.size(FULL_MATCH_FRAMES, 15_000))


def _fan_out(bench: Bench, count: int, seconds: int, name: str) -> Iterator[Figure]:
    settings, matches = bench.topics(), Matches(count, seconds * FPS)
    steps = _valued(matches)
    server, port = _start_feed(bench, settings)
    watched = [client % count for client in range(CLIENTS)]
    seen_path = bench.scratch / f"seen-{count}.npy"
    ids = [matches.ids[number] for number in watched]
    clients = bench.start([sys.executable, "-P", "-m", f"{__package__}.feed_clients", port, seen_path, *ids])
    wait_for(lambda: "ready" in clients.output(), clients, server)

    began_s, began_cpu_s = time.perf_counter(), cpu_s(server)
    gc.disable()
    try:
        written, read = uvloop.run(_play(settings, steps, count))
    finally:
        gc.enable()
    cores = (cpu_s(server) - began_cpu_s) / (time.perf_counter() - began_s)
    time.sleep(1)
    clients.stop()

    client, frame_id, at = np.load(seen_path).reshape(-1, 3).T
    client = client.astype(int)
    shown = np.full((matches.frames, CLIENTS), math.inf)
    frame = frame_id.astype(int) - np.array(matches.first_frames)[watched][client]
    np.minimum.at(shown, (frame, client), at)
    # A picture that was skipped for a newer one is late until that one comes.
    shown = np.minimum.accumulate(shown[::-1])[::-1][WARM_UP_FRAMES:]
    added_ms = 1000 * (shown - read[WARM_UP_FRAMES:, watched])
    whole_ms = 1000 * (shown - written[WARM_UP_FRAMES:, watched])

    name = f"{name}, {CLIENTS} clients"
    yield Figure(f"{name}: added, p50", _percentile(added_ms, 50), "ms")
    yield Figure(f"{name}: added, p99", _percentile(added_ms, 99), "ms", at_most=5 if count == 1 else None)
    # Keeping up: each value is on screen before the next frame's is due.
    yield Figure(f"{name}: write to screen, p99", _percentile(whole_ms, 99), "ms", at_most=1000 / FPS)
    yield Figure(f"{name}: CPU", cores, "cores")
    yield Figure(f"{name}: memory", memory_mb(server), "MB")
    server.kill()


def _restart(bench: Bench, frames: int) -> Iterator[Figure]:
    settings, steps = bench.topics(), _valued(Matches(1, frames))

    async def write_the_past() -> None:
        async with AIOKafkaProducer(**settings.client_args(), max_batch_size=2**18) as producer:
            kick_off_ms = round(time.time() * 1000) - frames * 1000 // FPS
            for n, step in enumerate(steps):
                stamp = kick_off_ms + n * 1000 // FPS
                await producer.send(
                    settings.topic("valuations"), step.valuation, step.match.encode(), 0, stamp
                )

    uvloop.run(write_the_past())
    began_s = time.perf_counter()
    server, port = _start_feed(bench, settings)
    yield Figure("restart: live again", time.perf_counter() - began_s, "s")
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    wait_for(lambda: not json.load(direct.open(f"http://127.0.0.1:{port}/api/feed"))["rebuilding"], server)
    yield Figure(f"restart: history of {frames:,} frames rebuilt", time.perf_counter() - began_s, "s")


def _start_feed(bench: Bench, settings: KafkaSettings) -> tuple[Child, int]:
    port = free_port()
    server = bench.start(
        [*PITCHPULSE, "feed", "--port", port, "--state", bench.scratch / "state.json"], settings
    )
    wait_for(lambda: "ready: " in server.output(), server)
    return server, port


def _valued(matches: Matches) -> list[Step]:
    engine, messages, steps = Engine(), iter(matches), []
    while batch := list(islice(messages, 2000)):
        results = engine.process([frame for _, frame in batch])
        phases = defaultdict(list)
        for position, event in zip(results.topics["phases"].positions, results.phases, strict=True):
            phases[position].append(msgspec.json.encode(event))
        for position, (message, valuation) in enumerate(zip(batch, results.valuations, strict=True)):
            steps.append(Step(*message, msgspec.json.encode(valuation), phases[position]))
    return steps


async def _play(
    settings: KafkaSettings, steps: list[Step], count: int
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Returns (frames, matches) times: when each valuation was written, and when a bare consumer read it."""
    written, read = np.zeros(len(steps)), np.zeros(len(steps))
    places = {step.valuation: place for place, step in enumerate(steps)}
    step_s = 1 / FPS / count
    async with (
        AIOKafkaProducer(**settings.client_args()) as producer,
        AIOKafkaConsumer(**settings.client_args(), auto_offset_reset="earliest") as consumer,
    ):
        consumer.assign([TopicPartition(settings.topic("valuations"), n) for n in range(settings.partitions)])
        start = time.time() + 0.5

        async def send(topic: str, step: Step, value: bytes) -> None:
            partition = partition_of(step.match, settings.partitions)
            await producer.send(topic, value, step.match.encode(), partition)

        async def send_frames() -> None:
            for place, step in enumerate(steps):
                await _sleep_until(start + place * step_s - FRAME_LEAD_S)
                await send(settings.frames_topic, step, step.frame)

        async def send_outputs() -> None:
            for place, step in enumerate(steps):
                await _sleep_until(start + place * step_s)
                written[place] = time.time()
                for event in step.phases:
                    await send(settings.topic("phases"), step, event)
                await send(settings.topic("valuations"), step, step.valuation)

        async def read_back() -> None:
            while places:
                fetched, now = await consumer.getmany(timeout_ms=100), time.time()
                for records in fetched.values():
                    read[[places.pop(record.value or b"") for record in records]] = now

        await asyncio.wait_for(asyncio.gather(send_frames(), send_outputs(), read_back()), 300)
    return written.reshape(-1, count), read.reshape(-1, count)


async def _sleep_until(due: float) -> None:
    if (wait_s := due - time.time()) > 0:
        await asyncio.sleep(wait_s)


def _percentile(values: NDArray[np.float64], rank: float) -> float:
    return float(np.percentile(values, rank, method="higher"))


SECTIONS: dict[str, Section] = {"feed": feed}
