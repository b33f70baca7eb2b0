"""Load for a worker: many matches of real frames, as a backlog or in real time."""

import asyncio
import gc
import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager

import msgspec
import numpy as np
import uvloop
from aiokafka import AIOKafkaConsumer, AIOKafkaProducer
from aiokafka import TopicPartition as AsyncPartition
from kafka import KafkaConsumer
from kafka.structs import TopicPartition
from numpy.typing import NDArray

from ..stream.kafka.partitioning import partition_of
from ..stream.kafka.settings import KafkaSettings
from ..tracking.examples import match_lines

FPS = 25
_LOOP_FRAMES = 3000
_BATCH_BYTES = 256 * 1024


class Matches:
    """Each is at a different moment of the Hawk-Eye frames, so a batch holds every kind of play."""

    def __init__(self, count: int, frames: int) -> None:
        self.count, self.frames = count, frames
        self.ids = [f"match-{number}" for number in range(count)]
        self.first_frames = [211 * number % _LOOP_FRAMES for number in range(count)]
        self._lines = [line.split(b'"@"') for line in match_lines(_LOOP_FRAMES + frames, "@")]

    def __iter__(self) -> Iterator[tuple[str, bytes]]:
        """Each match's next frame in turn, with its id."""
        named = [(match, f'"{match}"'.encode()) for match in self.ids]
        for frame in range(self.frames):
            for (match, quoted), first in zip(named, self.first_frames, strict=True):
                yield match, quoted.join(self._lines[first + frame])


def fill(settings: KafkaSettings, messages: Iterable[tuple[str, bytes]]) -> None:
    """Put messages on the frames topic as fast as Kafka takes them."""

    async def send() -> None:
        async with AIOKafkaProducer(**settings.client_args(), max_batch_size=_BATCH_BYTES) as producer:
            await send_all(producer, settings, messages)

    uvloop.run(send())


async def send_all(
    producer: AIOKafkaProducer, settings: KafkaSettings, messages: Iterable[tuple[str, bytes]]
) -> None:
    batches, sent = defaultdict(producer.create_batch), []
    for match, value in messages:
        number = partition_of(match, settings.partitions)
        while batches[number].append(key=match.encode(), value=value, timestamp=None) is None:
            sent.append(
                await producer.send_batch(batches.pop(number), settings.frames_topic, partition=number)
            )
    for number, batch in batches.items():
        sent.append(await producer.send_batch(batch, settings.frames_topic, partition=number))
    await asyncio.gather(*sent)


@contextmanager
def counting(settings: KafkaSettings, topic: str) -> Iterator[Callable[[], int]]:
    """Gives a function that says how many messages a topic has had, without reading them."""
    with closing(KafkaConsumer(**settings.client_args())) as consumer:
        partitions = [TopicPartition(topic, number) for number in range(settings.partitions)]
        yield lambda: sum(consumer.end_offsets(partitions).values())


class _Seen(msgspec.Struct):
    match: str
    frame_id: int


def play(
    settings: KafkaSettings,
    matches: int,
    seconds: float,
    events: Mapping[float, Callable[[], object]] | None = None,
    patience_s: float = 5,
    together: bool = False,
) -> NDArray[np.floating]:
    """Send matches in real time and read their valuations back, as an outside producer and consumer.

    Returns (frames, matches) seconds from when each frame was due to be sent until its valuation was first
    read, so a sender that falls behind hides nothing. One that has not come `patience_s` after the last
    frame was due is infinite. The matches are spread evenly over the 40 ms between frames, as separate feeds
    are, or sent `together`, as `replay --copies` does. `events` are called at their second.
    """
    frames = round(seconds * FPS)
    places = np.arange(frames * matches)
    due_s = (places // matches if together else places / matches) / FPS
    gc.collect()
    gc.disable()  # A pause here would be counted against the worker.
    try:
        return uvloop.run(_play(settings, Matches(matches, frames), due_s, events or {}, patience_s))
    finally:
        gc.enable()


async def _play(
    settings: KafkaSettings,
    matches: Matches,
    due_s: NDArray[np.floating],
    events: Mapping[float, Callable[[], object]],
    patience_s: float,
) -> NDArray[np.floating]:
    total = len(due_s)
    read_at = np.full(total, math.inf)
    # A frame's place in the order of sending is its id times the number of matches, plus this.
    places = {match: n - matches.first_frames[n] * matches.count for n, match in enumerate(matches.ids)}
    decode = msgspec.json.Decoder(_Seen).decode
    partitions = [
        AsyncPartition(settings.topic("valuations"), number) for number in range(settings.partitions)
    ]

    async with (
        AIOKafkaProducer(**settings.client_args(), max_batch_size=_BATCH_BYTES) as producer,
        AIOKafkaConsumer(**settings.client_args(), auto_offset_reset="earliest") as consumer,
    ):
        consumer.assign(partitions)
        await asyncio.gather(
            producer.partitions_for(settings.frames_topic), *map(consumer.position, partitions)
        )
        start = time.perf_counter() + 0.1
        for at_s, event in events.items():
            asyncio.get_running_loop().call_later(at_s + 0.1, event)

        async def send() -> None:
            messages, sent = iter(matches), 0
            while sent < total:
                await asyncio.sleep(max(start + due_s[sent] - time.perf_counter(), 0))
                due = min(int(due_s.searchsorted(time.perf_counter() - start, "right")), sent + 5000)
                if due > sent:
                    await send_all(producer, settings, [next(messages) for _ in range(due - sent)])
                    sent = due

        sending, unread = asyncio.create_task(send()), total
        while unread and time.perf_counter() < start + due_s[-1] + patience_s:
            fetched = await consumer.getmany(timeout_ms=100)
            now = time.perf_counter()
            for records in fetched.values():
                for record in records:
                    seen = decode(record.value or b"")
                    place = seen.frame_id * matches.count + places[seen.match]
                    if read_at[place] == math.inf:
                        read_at[place] = now
                        unread -= 1
        if sending.done():
            sending.result()
        sending.cancel()
    return (read_at - (start + due_s)).reshape(matches.frames, matches.count)
