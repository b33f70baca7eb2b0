"""Where a worker carries on when it is given partitions, and with what state."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Collection
from typing import NamedTuple

from ..engine.core import Engine
from ..kafka.settings import KafkaSettings
from .checkpoints import Checkpoint
from .faust_driver import Output
from .model_change import change_model
from .partition import Partition
from .store import Store

log = logging.getLogger(__name__)


class TakenOver(NamedTuple):
    partitions: list[Partition]
    unclaimed: list[Partition]
    """Those whose checkpoint must be written before any output: it has to name the model that speaks."""
    unpublished: list[Output]
    """To publish before those checkpoints."""
    lost_frames: int
    new_topic: bool
    """Whether the frames topic has been made anew, perhaps with the wrong settings."""


async def take_over(
    numbers: Collection[int],
    settings: KafkaSettings,
    store: Store,
    new_engine: Callable[[], Engine],
    setup: str,
    committed: Callable[[int], Awaitable[int | None]],
    skip_backlog: bool,
) -> TakenOver:
    def opened(number: int, checkpoint: Checkpoint) -> tuple[Checkpoint, Partition]:
        return checkpoint, Partition.restored(number, new_engine(), checkpoint)

    topic = settings.frames_topic
    saved = await store.load(numbers, opened)
    starts, ends = await store.starts(topic, numbers), await store.ends(topic, numbers)
    if any(checkpoint.offset > ends[number] for number, (checkpoint, _) in saved.items()):
        # That would mean valuing a partition again from its start, so a broker that has only just come back
        # gets time to learn where its log ends.
        await asyncio.sleep(1)
        ends = await store.ends(topic, numbers)
    last_valued = await store.frames(
        {
            n: range(at.offset - 1, at.offset)
            for n, (at, _) in saved.items()
            if starts[n] < at.offset <= ends[n]
        }
    )

    partitions, unclaimed, remodelled, lost_frames = [], [], {}, 0
    new_topic = False
    for number in sorted(numbers):
        where = f"{topic} partition {number}"
        checkpoint, partition = saved.get(number, (None, None))
        if checkpoint is None or partition is None:
            offset = await committed(number)
            if offset is None or offset > ends[number]:
                offset = ends[number] if skip_backlog else starts[number]
            elif offset > 0:
                log.warning("%s has no checkpoint: its matches start afresh at offset %d", where, offset)
            partition = Partition(number, new_engine(), offset)
            unclaimed.append(partition)
        elif checkpoint.offset > ends[number] or partition.differs_from(last_valued.get(number, [])):
            log.warning(
                "%s was recreated or truncated since its checkpoint: valuing it from the start", where
            )
            partition, new_topic = Partition(number, new_engine(), starts[number]), True
            unclaimed.append(partition)
        elif (old := (checkpoint.model, checkpoint.setup)) != (new := (partition.engine.model.name, setup)):
            log.info("%s passes from model %s (%s) to %s (%s)", where, *old, *new)
            remodelled[partition] = checkpoint
            unclaimed.append(partition)
        if (missing := starts[number] - partition.offset) > 0:
            log.error(
                "FRAMES LOST: Kafka deleted %d messages of %s (offsets %d to %d) before they were valued. "
                "Raise the topic's retention, or keep a worker running",
                *(missing, where, partition.offset, starts[number] - 1),
            )
            lost_frames += missing
            partition.skip_to(starts[number])
        partitions.append(partition)

    unpublished = await change_model(remodelled, ends, store, settings)
    for partition in partitions:
        partition.lag = ends[partition.number] - partition.offset
    return TakenOver(partitions, unclaimed, unpublished, lost_frames, new_topic)
