"""A whole match day through the whole chain, with things going wrong."""

import hashlib
import json
import random
import signal
import subprocess
import time
import urllib.request
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from itertools import zip_longest
from pathlib import Path
from typing import Any

import msgspec
from kafka import KafkaConsumer
from kafka.structs import TopicPartition

from ..children import Child, free_port
from ..errors import PitchpulseError
from ..schema.topics import OUTPUT_TOPICS, VALUATIONS
from ..stream.kafka.settings import KafkaSettings
from ..tracking.examples import FULL_MATCH_FRAMES, match_lines, with_clock_faults, without_clock
from .harness import PITCHPULSE, Bench, Figure, Section, memory_mb, wait_for
from .load import FPS
from .timing import time_command

_SEED = 0
_SPEED = 12
_FROZEN_S = 8
"""Longer than a worker's session."""


class _Chain:
    """`replay -`, two workers and a feed. The first worker is never restarted, so that a leak would show."""

    def __init__(self, bench: Bench) -> None:
        self._bench, self.settings, self.port = bench, bench.topics(), free_port()
        self.workers = [bench.worker(self.settings) for _ in range(2)]
        self.feed, self.replay = self._start_feed(), self._start_replay()
        self._thaw_at_s: dict[Child, float] = {}
        bench.cleanup.callback(lambda: self.replay.kill())

    def _start_feed(self) -> Child:
        state = self._bench.scratch / "feed.json"
        return self._bench.start([*PITCHPULSE, "feed", "--port", self.port, "--state", state], self.settings)

    def _start_replay(self) -> subprocess.Popen[bytes]:
        argv, quiet = [*PITCHPULSE, "replay", "-"], subprocess.DEVNULL
        environment = self._bench.environment(self.settings)
        return subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, env=environment)

    def send(self, lines: bytes) -> None:
        assert self.replay.stdin
        self.replay.stdin.write(lines)
        for worker in [worker for worker, at_s in self._thaw_at_s.items() if time.monotonic() > at_s]:
            worker.signal(signal.SIGCONT)
            del self._thaw_at_s[worker]

    def end_input(self) -> None:
        self.replay.communicate()
        if self.replay.returncode:
            raise PitchpulseError(f"replay ended with status {self.replay.returncode}")

    def restart_adapter(self) -> None:
        self.end_input()
        self.replay = self._start_replay()

    def kill_worker(self) -> None:
        self.workers[1].kill()
        self._replace_worker()

    def restart_worker(self) -> None:
        self.workers[1].stop()
        self._replace_worker()

    def _replace_worker(self) -> None:
        self.workers[1] = self._bench.start([*PITCHPULSE, "worker", "--metrics-port", 0], self.settings)

    def freeze_worker(self) -> None:
        self.workers[0].signal(signal.SIGSTOP)
        self._thaw_at_s[self.workers[0]] = time.monotonic() + _FROZEN_S

    def kill_kafka(self) -> None:
        assert self._bench.broker
        self._bench.broker.kill()
        self._bench.broker.launch()

    def kill_feed(self) -> None:
        self.feed.kill()
        self.feed = self._start_feed()

    def on_air(self, path: str = "") -> Any:
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(f"http://127.0.0.1:{self.port}/api/matches{path}") as response:
            return json.load(response)


def soak(bench: Bench) -> Iterator[Figure]:
    """Six full matches at 12 times real time, with seeded kills, freezes, restarts and clock faults."""
    matches, frames = bench.size(6, 2), bench.size(FULL_MATCH_FRAMES, 30_000)
    began_s, chain = time.monotonic(), _Chain(bench)
    kinds = [
        chain.kill_worker,
        chain.restart_worker,
        chain.freeze_worker,
        chain.kill_kafka,
        chain.restart_adapter,
    ]
    mishaps: list[Callable[[], None]] = kinds * bench.size(3, 1)
    random.Random(_SEED).shuffle(mishaps)
    mishaps.insert(1, chain.kill_feed)  # Early, so that the feed too runs for long enough to show a leak.
    due = {frames * (n + 1) // (len(mishaps) + 2): mishap for n, mishap in enumerate(mishaps)}
    memory: list[tuple[float, float]] = []
    playing_s = time.monotonic()
    for tick, lines in enumerate(zip_longest(*(_match(number, frames) for number in range(matches)))):
        chain.send(b"".join(line + b"\n" for line in lines if line))
        due.get(tick, lambda: None)()
        if tick in (frames * 4 // 10, frames - 1):
            memory.append((memory_mb(chain.workers[0]), memory_mb(chain.feed)))
        time.sleep(max(playing_s + tick / FPS / _SPEED - time.monotonic(), 0))
    chain.end_input()
    wait_for(
        lambda: [row["state"] for row in chain.on_air()] == ["ended"] * matches, chain.feed, *chain.workers
    )
    last = [f"/{row['id']}/latest" for row in chain.on_air()]
    wait_for(lambda: all(chain.on_air(path)["frame_id"] == frames - 1 for path in last), *chain.workers)
    clock_error_s = max(abs(row["clock"] - (frames - 1) / FPS) for row in chain.on_air())
    for worker in chain.workers:
        worker.stop()

    lines = (line for log in bench.scratch.glob("*.log") for line in log.read_text().splitlines(True))
    (bench.results / "soak.log").write_text("".join(sorted(lines)))
    yield Figure("mishaps", len(mishaps), "")
    yield from _compare(bench, chain.settings, matches * frames)
    yield Figure("largest error of a clock on air at full time", clock_error_s, "s", at_most=2)
    for name, (early_mb, late_mb) in zip(("worker", "feed"), zip(*memory, strict=True), strict=True):
        yield Figure(f"{name}: memory after 40% of the play", early_mb, "MB")
        yield Figure(f"{name}: memory at full time", late_mb, "MB", at_most=round(1.1 * early_mb))
    yield Figure("all of it took", (time.monotonic() - began_s) / 60, "min", at_most=15)


def _match(number: int, frames: int) -> Iterator[bytes]:
    """Every other one has no match clock, so that its timestamps are all there is to go by."""
    lines = match_lines(frames, f"match-{number}")
    return with_clock_faults(map(without_clock, lines) if number % 2 else lines, _SEED + number, every=4000)


class _Identity(msgspec.Struct):
    match: str
    seq: int


def _compare(bench: Bench, settings: KafkaSettings, frames: int) -> Iterator[Figure]:
    """What a reader of the topics keeps, against `value` on all that the frames topic holds."""
    archive, seen = bench.scratch / "day.jsonl", set()
    with archive.open("wb") as file:
        for line in _read(settings, settings.frames_topic):
            file.write(line + b"\n")
            if (frame := msgspec.json.decode(line, type=_Frame)).frame_id is not None:
                seen.add((frame.match["id"], frame.frame_id))
    yield Figure("frames played", frames, "")
    yield Figure("frames that did not reach Kafka", frames - len(seen), "", at_most=0)
    files = {topic.name: bench.scratch / f"{topic.name}.jsonl" for topic in OUTPUT_TOPICS}
    options = [
        part
        for name, path in files.items()
        for part in ("-o" if name == VALUATIONS.name else f"--{name}", path)
    ]
    time_command(bench, "value", archive, *options)
    for name, path in files.items():
        (ours, repeats), (wanted, _) = _digests(_read(settings, settings.topic(name))), _digests(_lines(path))
        differing = sum(ours.get(match) != digest for match, digest in wanted.items())
        yield Figure(f"matches whose {name} differ from those of `value`", differing, "", at_most=0)
        yield Figure(f"{name} that were repeated", repeats, "")


class _Frame(msgspec.Struct):
    match: dict[str, Any]
    frame_id: int | None = None


def _digests(messages: Iterable[bytes]) -> tuple[dict[str, bytes], int]:
    """A hash of each match's messages that the documented reader keeps, and how many it drops."""
    hashes, last, repeats = defaultdict(hashlib.sha256), {}, 0
    for message in messages:
        one = msgspec.json.decode(message, type=_Identity)
        if one.match in last and one.seq <= last[one.match]:
            repeats += 1
        else:
            last[one.match] = one.seq
            hashes[one.match].update(message)
    return {match: hashed.digest() for match, hashed in hashes.items()}, repeats


def _lines(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield from map(bytes.rstrip, file)


def _read(settings: KafkaSettings, topic: str) -> Iterator[bytes]:
    with closing(KafkaConsumer(**settings.client_args(), max_poll_records=10_000)) as consumer:
        partitions = [TopicPartition(topic, number) for number in range(settings.partitions)]
        consumer.assign(partitions)
        consumer.seek_to_beginning()
        ends = consumer.end_offsets(partitions)
        while any((consumer.position(partition) or 0) < ends[partition] for partition in partitions):
            for records in consumer.poll(200).values():
                yield from (record.value for record in records)


SECTIONS: dict[str, Section] = {"soak": soak}
