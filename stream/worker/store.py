"""A worker's reads and writes beside the main flow: checkpoints, offsets and look-ups.

They have connections of their own, so that a large checkpoint never queues ahead of a valuation.
"""

import asyncio
import logging
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress

import msgspec
from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, ConsumerRecord, TopicPartition

from ...errors import PitchpulseError
from ...schema.codec import encode
from ...schema.frames import Marker
from ..kafka.guards import aiokafka_args
from ..kafka.ranges import read_ranges
from ..kafka.settings import KafkaSettings
from ..kafka.topics import MAX_CHECKPOINT_BYTES
from . import checkpoints
from .checkpoints import Checkpoint

log = logging.getLogger(__name__)

_FALLBACK_DEPTH = 10
_MAX_UNSAVED_OUTPUTS = 500_000

LastSeqs = dict[tuple[str, str | None], int]
"""The last `seq` of each match and run."""


class _Identity(msgspec.Struct):
    match: str
    seq: int
    run: str | None = None


class Store:
    def __init__(self, settings: KafkaSettings) -> None:
        self._settings = settings
        common = aiokafka_args(settings, client_id="pitchpulse-store")
        self._reader = AIOKafkaConsumer(
            **common, auto_offset_reset="earliest", isolation_level="read_committed", fetch_max_wait_ms=10
        )
        self._writer = AIOKafkaProducer(**common, acks="all", max_request_size=MAX_CHECKPOINT_BYTES)
        self._reading = asyncio.Lock()

    async def start(self) -> None:
        await asyncio.gather(self._reader.start(), self._writer.start())

    async def stop(self) -> None:
        await asyncio.gather(self._reader.stop(), self._writer.stop())

    async def topics(self) -> set[str]:
        return await self._reader.topics()

    async def starts(self, topic: str, numbers: Collection[int]) -> dict[int, int]:
        return _by_number(await self._reader.beginning_offsets(_named(topic, numbers)))

    async def ends(self, topic: str, numbers: Collection[int]) -> dict[int, int]:
        return _by_number(await self._reader.end_offsets(_named(topic, numbers)))

    async def write(self, topic: str, number: int, key: bytes, value: bytes) -> None:
        if number not in await self._writer.partitions_for(topic):  # It may have been added just now.
            await self._writer.client.force_metadata_update()
        await self._writer.send_and_wait(topic, value, key, number)

    async def mark(self, number: int, marker: Marker) -> None:
        """A marker goes through the frames topic, so a replay and a hot twin see it at the same point."""
        await self.write(self._settings.frames_topic, number, str(marker.match.id).encode(), encode(marker))

    async def save(self, number: int, checkpoint: Checkpoint) -> None:
        await self.write(
            self._settings.checkpoints_topic, number, b"%d" % number, checkpoints.encode(checkpoint)
        )

    async def load[T](self, numbers: Collection[int], opened: Callable[[int, Checkpoint], T]) -> dict[int, T]:
        """Each partition's newest checkpoint that can be decoded and `opened`, where there is one.

        An older one is as good as the newest, at the price of more repeats.
        """
        topic = self._settings.checkpoints_topic
        ends = await self.ends(topic, numbers)
        found: dict[int, T] = {}
        for first, last in ((1, 0), (_FALLBACK_DEPTH, 1)):
            spans = {n: range(max(end - first, 0), end - last) for n, end in ends.items() if n not in found}
            records: list[ConsumerRecord] = []
            await self._read(topic, spans, records.append)
            for record in reversed(records):
                if record.partition in found:
                    continue
                try:
                    found[record.partition] = opened(
                        record.partition, checkpoints.decode(record.value or b"")
                    )
                except PitchpulseError as error:
                    where = f"{topic} partition {record.partition} offset {record.offset}"
                    log.error("passing over the checkpoint at %s: %s", where, error)
        return found

    async def frames(self, spans: Mapping[int, range]) -> dict[int, list[ConsumerRecord]]:
        """What the frames topic still has of a span of offsets in each partition."""
        found: dict[int, list[ConsumerRecord]] = {number: [] for number in spans}
        await self._read(
            self._settings.frames_topic, spans, lambda record: found[record.partition].append(record)
        )
        return found

    async def published_since(self, topic: str, since_ms: Mapping[int, int]) -> dict[int, LastSeqs]:
        """How far each match has got, in the outputs stamped at or after a time for each partition."""
        published: dict[int, LastSeqs] = {number: {} for number in since_ms}
        decode = msgspec.json.Decoder(_Identity).decode

        def note(record: ConsumerRecord) -> None:
            with suppress(msgspec.DecodeError, UnicodeDecodeError):  # Not ours.
                output = decode(record.value or b"")
                last, identity = published[record.partition], (output.match, output.run)
                last[identity] = max(output.seq, last.get(identity, output.seq))

        ends = await self.ends(topic, since_ms)
        times = {TopicPartition(topic, number): time_ms for number, time_ms in since_ms.items()}
        firsts = _by_number(await self._reader.offsets_for_times(times))
        # Only what a dead worker wrote after its last checkpoint matters, and that comes first.
        spans = {n: range(at.offset, ends[n])[:_MAX_UNSAVED_OUTPUTS] for n, at in firsts.items() if at}
        await self._read(topic, spans, note)
        return published

    async def _read(
        self, topic: str, spans: Mapping[int, range], take: Callable[[ConsumerRecord], None]
    ) -> None:
        wanted = {TopicPartition(topic, number): span for number, span in spans.items() if span}
        if not wanted:
            return
        async with self._reading:
            self._reader.assign(list(wanted))
            try:
                async for record in read_ranges(self._reader, wanted):
                    take(record)
            finally:
                self._reader.unsubscribe()


def _named(topic: str, numbers: Collection[int]) -> list[TopicPartition]:
    return [TopicPartition(topic, number) for number in numbers]


def _by_number[T](found: Mapping[TopicPartition, T]) -> dict[int, T]:
    return {partition.partition: value for partition, value in found.items()}
