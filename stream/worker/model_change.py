"""Passing partitions from one model to another, with no repeat that differs from the first.

A worker that crashed had published beyond its checkpoint. Those messages stand, so the new model takes
over after the last of them. Tracking is the same under any model, so it can follow the play to that point.
"""

import asyncio
import time
from collections.abc import Mapping, Sequence
from typing import Any

from aiokafka import ConsumerRecord

from ...schema.topics import OUTPUT_TOPICS
from ..kafka.settings import KafkaSettings
from .checkpoints import Checkpoint
from .faust_driver import Output, outputs_of
from .partition import Partition
from .store import LastSeqs, Store

_STEP_MESSAGES = 500


async def change_model(
    changing: Mapping[Partition, Checkpoint], ends: Mapping[int, int], store: Store, settings: KafkaSettings
) -> list[Output]:
    """Move each partition past what was published. Returns any outputs up to there that were not."""
    since_ms = {one.number: at.arrived_ms for one, at in changing.items() if one.offset < ends[one.number]}
    if not since_ms:
        return []
    published = {
        topic.name: await store.published_since(settings.topic(topic.name), since_ms)
        for topic in OUTPUT_TOPICS
    }
    behind = {
        one.number: _Follower(one, at, {name: seqs[one.number] for name, seqs in published.items()}, settings)
        for one, at in changing.items()
        if one.number in since_ms
    }
    unpublished = []
    while behind:
        spans = {n: range(one.partition.offset, ends[n])[:_STEP_MESSAGES] for n, one in behind.items()}
        for number, records in (await store.frames(spans)).items():
            if done := behind[number].published_part(records):
                unpublished += behind[number].follow(done)
            else:
                behind.pop(number).switch()
            await asyncio.sleep(0)  # For heartbeats.
    return unpublished


class _Follower:
    """Keeps the old model's phases open, until `switch`."""

    def __init__(
        self, partition: Partition, at: Checkpoint, published: Mapping[str, LastSeqs], settings: KafkaSettings
    ) -> None:
        self.partition, self._engine, self._settings = partition, partition.engine, settings
        self._published = published
        self._is_other_model = at.model != self._engine.model.name
        self._engine.restore(at.engine, keep_phases=True)

    def switch(self) -> None:
        if self._is_other_model:
            self._engine.end_phases_for_new_model()

    def published_part(self, records: Sequence[ConsumerRecord]) -> Sequence[ConsumerRecord]:
        """The records up to the last that has a published output. No state changes."""
        state = self._engine.snapshot()
        tried = self._engine.process([one.value or b"" for one in records], [one.key for one in records])
        self._engine.restore(state)
        if not tried.valuations:
            return records
        published_at = [
            at
            for name, out in tried.topics.items()
            for message, at in zip(out.messages, out.positions, strict=True)
            if self._was_published(name, message)
        ]
        return records[: max(published_at, default=-1) + 1]

    def follow(self, records: Sequence[ConsumerRecord]) -> list[Output]:
        results, outgoing = self.partition.value(records, round(time.time() * 1000))
        for name, out in results.topics.items():
            pairs = zip(out.messages, outgoing[name], strict=True)
            outgoing[name] = [record for message, record in pairs if not self._was_published(name, message)]
        return outputs_of(outgoing, self.partition.number, self._settings)

    def _was_published(self, topic: str, message: Any) -> bool:
        last = self._published[topic].get((message.match, message.run))
        return last is not None and message.seq <= last
