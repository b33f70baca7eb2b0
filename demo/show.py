"""Running the demo: through Kafka with a worker and a feed, or, failing that, in this process."""

import asyncio
import math
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
from kafka import KafkaConsumer
from kafka.structs import TopicPartition

from ..children import Child, free_port
from ..errors import PitchpulseError
from ..schema.outputs import PhaseEvent, Valuation
from ..schema.readings import READINGS_HZ
from ..stream.broker.jars import KafkaUnavailable
from ..stream.broker.local import LocalBroker
from ..stream.kafka.settings import KafkaSettings
from ..stream.kafka.topics import ensure_topics
from ..stream.replay.outgoing import Outgoing
from ..stream.replay.pacing import pace, replay
from ..stream.replay.sender import FrameSender
from .screen import Scoreboard, Screen

_LAST_VALUES_S = 20
"""How long the valuations of the last frames may take."""


@dataclass
class Show:
    messages: Iterator[Outgoing]
    speed: float
    model: str
    port: int
    lead_in: list[Outgoing] = field(default_factory=list)
    board: Scoreboard = field(default_factory=Scoreboard)
    listening: threading.Event = field(default_factory=threading.Event)
    playing: threading.Event = field(default_factory=threading.Event)
    stop: threading.Event = field(default_factory=threading.Event)
    """Send no more frames."""
    over: threading.Event = field(default_factory=threading.Event)
    """Read no more valuations."""


def run_show(show: Show, broker: str | None, seconds: float | None) -> None:
    # A file that cannot be played is refused before anything starts.
    while math.isinf((message := next(show.messages)).at_s):
        show.lead_in.append(message)
    show.messages = chain([message], show.messages)
    # Drawing the screen must not hold up a frame for Python's usual 5 ms.
    sys.setswitchinterval(0.0005)
    with Screen(show.board) as screen, ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory(prefix="pitchpulse-demo-")))
        try:
            settings, children = _start_processes(show, broker, folder, stack, screen)
            jobs = [lambda: _send(show, settings), lambda: _read(show, settings)]
            route = "through Kafka"
        except KafkaUnavailable as error:
            stack.close()
            screen.say(f"{error}\nShowing the match with the same engine, WITHOUT KAFKA.")
            screen.waiting("warming up the engine (the first run compiles it)")
            children, jobs, route = {}, [lambda: asyncio.run(_without_kafka(show))], "without Kafka"
        pool = stack.enter_context(ThreadPoolExecutor())
        stack.callback(show.over.set)
        stack.callback(show.stop.set)
        running = [pool.submit(job) for job in jobs]

        def watch(done: Callable[[], object], timeout_s: float | None = None) -> None:
            _watch(done, timeout_s, children, running, screen)

        watch(lambda: (show.playing.is_set() and show.board.sent) or running[0].done())
        screen.playing(f"http://127.0.0.1:{show.port}/", route)
        watch(running[0].done, seconds)
        show.stop.set()
        watch(running[0].done)
        watch(show.board.caught_up, _LAST_VALUES_S)


def _start_processes(
    show: Show, broker: str | None, folder: Path, stack: ExitStack, screen: Screen
) -> tuple[KafkaSettings, dict[str, Child]]:
    children: dict[str, Child] = {}
    if broker is None:
        screen.waiting("starting Kafka")
        kafka = LocalBroker(folder / "kafka", free_port())
        children["Kafka"] = kafka.launch()
        stack.callback(kafka.kill)
        settings, kafka_is_ready = KafkaSettings(broker=kafka.address, partitions=1), kafka.is_ready
    else:
        settings = KafkaSettings(broker=broker, prefix="pitchpulse-demo", partitions=1, retention_hours=1)
        kafka_is_ready = lambda: True  # noqa: E731
    # None of the user's own settings: they could point the demo at topics that are on air.
    env = {name: value for name, value in os.environ.items() if not name.startswith("PITCHPULSE_")}
    commands = {
        "worker": ["--model", show.model, "--metrics-port", "0", "--skip-backlog"],
        "feed": ["--port", str(show.port), "--state", str(folder / "feed.json")],
    }
    # Both wait for Kafka by themselves, so all three start at once.
    for name, args in commands.items():
        argv = [sys.executable, "-P", "-m", "pitchpulse", name, *args]
        children[name] = Child(argv, folder / f"{name}.log", env | settings.environment())
        stack.callback(children[name].stop, 3)
    _watch(kafka_is_ready, None, children, [], screen)
    ensure_topics(settings)
    screen.waiting("starting the worker and the feed (the first run compiles the engine)")
    _watch(lambda: all("ready:" in children[name].output() for name in commands), None, children, [], screen)
    return settings, children


def _watch(
    done: Callable[[], object],
    timeout_s: float | None,
    children: dict[str, Child],
    jobs: list[Future[None]],
    screen: Screen,
) -> None:
    """Keep the screen fresh until `done()` or the timeout. Raises if a process or a thread fails."""
    began = time.monotonic()
    while True:
        for name, child in children.items():
            if (status := child.poll()) is not None:
                last_words = "\n".join(child.output().splitlines()[-15:])
                raise PitchpulseError(f"the demo's {name} ended with status {status}\n{last_words}".strip())
        finished = done() or (timeout_s is not None and time.monotonic() - began >= timeout_s)
        for job in jobs:
            if job.done():
                job.result()
        screen.refresh()
        if finished:
            return
        time.sleep(0.1)


def _send(show: Show, settings: KafkaSettings) -> None:
    with FrameSender(settings, patience_s=10) as sender:
        show.listening.wait(30)
        replay(show.lead_in, sender, stopped=show.stop.is_set, on_due=show.board.frame_due)
        while not show.board.caught_up() and not show.stop.wait(0.02):
            sender.check()
        show.board.clear_counts()
        show.playing.set()
        replay(show.messages, sender, show.speed, stopped=show.stop.is_set, on_due=show.board.frame_due)


def _read(show: Show, settings: KafkaSettings) -> None:
    valuation, phase = msgspec.json.Decoder(Valuation).decode, msgspec.json.Decoder(PhaseEvent).decode
    with closing(KafkaConsumer(**settings.client_args(), fetch_max_wait_ms=100)) as consumer:
        topics = (settings.topic("valuations"), settings.topic("phases"))
        partitions = [TopicPartition(t, n) for t in topics for n in consumer.partitions_for_topic(t)]
        consumer.assign(partitions)
        for partition, end in consumer.end_offsets(partitions).items():
            consumer.seek(partition, end)
        show.listening.set()
        while not show.over.is_set():
            for partition, records in consumer.poll(100).items():
                for record in records:
                    if partition.topic == settings.topic("valuations"):
                        show.board.add_valuation(valuation(record.value))
                    else:
                        show.board.add_phase(phase(record.value))


async def _without_kafka(show: Show) -> None:
    from ..feed.state.hub import Hub
    from ..feed.web.server import serving
    from ..stream.engine.core import Engine

    engine, hub, steps = Engine(show.model, players_hz=READINGS_HZ), Hub(), pace(show.messages, show.speed)
    engine.warm_up()
    past = [message.value for message in show.lead_in]
    hub.push(past, engine.process(past))
    show.playing.set()
    async with serving(hub, port=show.port):
        while not show.stop.is_set() and (step := await asyncio.to_thread(next, steps, False)) is not False:
            if isinstance(step, tuple):
                show.board.frame_due(*step)
                results = engine.process([step[0].value])
                show.board.add_results(results)
                hub.push([step[0].value], results)
