"""Providers' data: `convert` against the fastest loader, and what `ingest` adds to a frame's way."""

import os
import re
import socket
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from statistics import median
from urllib.request import ProxyHandler, build_opener

import numpy as np
from kafka import KafkaConsumer
from kafka.structs import TopicPartition

from ..stream.kafka.partitioning import partition_of
from ..stream.kafka.settings import KafkaSettings
from ..stream.replay.outgoing import Outgoing
from ..stream.replay.sender import FrameSender
from ..tracking.examples import kloppy_files, match_lines, tracab_lines
from .harness import PITCHPULSE, Bench, Figure, Section
from .timing import time_command, time_process

LOADER_VARIABLE = "PITCHPULSE_LOADER_PYTHON"
"""Names the Python of an environment that has fast-forward-football. Without it the loader is left out."""
_LOAD = """
import sys, time
from fastforward import tracab
for _ in range(3):
    began = time.perf_counter()
    tracab.load_tracking(*sys.argv[1:], only_alive=False)
    print(time.perf_counter() - began)
"""
_KICK_OFF_FRAME = 1_848_508
"""Of kloppy's Tracab metadata."""
_WARMING, _STEP_S = 200, 0.01


def _meta() -> Path:
    return kloppy_files() / "tracab_meta.xml"


def tracab(bench: Bench) -> Iterator[Figure]:
    """`convert` on 60,000 Tracab frames, as a whole command, against fast-forward-football's load alone."""
    frames, raw, runs = bench.size(60_000, 2000), bench.scratch / "raw.dat", bench.size(5, 1)
    raw.write_bytes(b"\n".join(tracab_lines(match_lines(frames), _KICK_OFF_FRAME)))
    ours = time_command(
        bench, "convert", "tracab", raw, _meta(), "-o", bench.scratch / "m.jsonl.gz", runs=runs
    )
    yield Figure(f"{frames:,} frames: convert", ours.seconds, "s")
    yield Figure("convert's peak memory", ours.peak_mb, "MB")
    if LOADER_VARIABLE in os.environ:
        argv = [os.environ[LOADER_VARIABLE], "-I", "-c", _LOAD, raw, _meta()]
        loads = [[*map(float, time_process(bench, argv).output.split()[-3:])] for _ in range(runs)]
        for how, index in (("first load", 0), ("third load in one process", 2)):
            load_s = median(one[index] for one in loads)
            yield Figure(f"the loader's {how}", load_s, "s")
            yield Figure(f"convert against the {how}", ours.seconds / load_s, "x", at_most=2)


def ingest(bench: Bench) -> Iterator[Figure]:
    """From a write to `ingest`'s socket until a consumer has the frame, against sending it directly."""
    count, settings = bench.size(3000, 100) + _WARMING, bench.topics()
    ready = [*match_lines(count, "1")]
    with socket.create_server(("127.0.0.1", 0)) as server, FrameSender(settings) as sender:
        server.settimeout(60)
        source = f"tcp://127.0.0.1:{server.getsockname()[1]}"
        metrics_port = _free_port()
        bench.start(
            [*PITCHPULSE, "ingest", "tracab", source, "--meta", _meta(), "--metrics-port", metrics_port],
            settings,
        )
        with server.accept()[0] as connection, closing(_reader(settings)) as reader:
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

            def took_ms(send: Callable[[], object]) -> float:
                sender.check()
                time.sleep(_STEP_S)
                began_s = time.perf_counter()
                send()
                while not reader.poll(1000):
                    sender.check()
                return 1000 * (time.perf_counter() - began_s)

            times_ms = [
                (
                    took_ms(lambda line=line: connection.sendall(line + b"\n")),
                    took_ms(lambda frame=frame: sender.send(Outgoing(0, "1", None, "frame", 0, frame))),
                )
                for line, frame in zip(tracab_lines(ready, _KICK_OFF_FRAME), ready, strict=True)
            ]
            yield Figure(
                "frames handed to the client within 1 ms", _share_within_1_ms(metrics_port), "%", at_least=99
            )
    for percentile in (50, 99):
        ours_ms, direct_ms = np.percentile(times_ms[_WARMING:], percentile, axis=0).tolist()
        yield Figure(f"through ingest, p{percentile}", ours_ms, "ms")
        yield Figure(f"directly, p{percentile}", direct_ms, "ms")
        yield Figure(f"added, p{percentile}", ours_ms - direct_ms, "ms", at_most=1)


def _reader(settings: KafkaSettings) -> KafkaConsumer:
    reader = KafkaConsumer(**settings.client_args(), auto_offset_reset="earliest")
    reader.assign([TopicPartition(settings.frames_topic, partition_of("1", settings.partitions))])
    return reader


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def _share_within_1_ms(port: int) -> float:
    with build_opener(ProxyHandler({})).open(f"http://127.0.0.1:{port}/metrics") as response:
        counts = dict(re.findall(r'delay_seconds_bucket\{le="(.+)"\} (\S+)', response.read().decode()))
    return 100 * float(counts["0.001"]) / float(counts["+Inf"])


SECTIONS: dict[str, Section] = {"tracab": tracab, "ingest": ingest}
