"""Finding a match whose frames come on more than one partition."""

import asyncio
import logging
from contextlib import suppress

import msgspec

from ...schema.outputs import Rejection
from ..kafka.partitioning import partition_of
from .agent import KAFKA_TROUBLE, Worker
from .checkpoints import Activity
from .partition import Partition

log = logging.getLogger(__name__)

_AUDIT_S = 5


class SplitFinder:
    def __init__(self, worker: Worker) -> None:
        self._worker = worker
        self._settings, self._options = worker.settings, worker.options
        self._splits: set[tuple[str, str | None]] = set()

    async def run(self) -> None:
        """Look for a match that is on two partitions, in the other partitions' checkpoints.

        Producers may choose partitions as they like. But of two partitions, at most one is the key's
        usual one, so a worker whose matches are all there has nothing to look for.
        """
        worker, topic = self._worker, self._settings.frames_topic
        while True:
            await asyncio.sleep(min(_AUDIT_S, 2 * self._options.checkpoint_s))
            count = len(worker.consumer.partitions_for_topic(topic) or [0])
            strays = {
                identity: partition
                for partition in worker.held.values()
                for identity in partition.activity
                if partition_of(identity[0], count) != partition.number
            }
            self._splits &= strays.keys()
            if not strays:
                continue
            with suppress(*KAFKA_TROUBLE):
                everywhere = await worker.store.load(range(count), lambda _, checkpoint: checkpoint.activity)
                for number, matches in everywhere.items():
                    for one in matches:
                        partition = strays.get((one.match, one.run))
                        if partition and partition.number != number:
                            await self._report_split(one, partition, number)

    async def _report_split(self, one: Activity, partition: Partition, other: int) -> None:
        if (one.match, one.run) in self._splits:
            return
        self._splits.add((one.match, one.run))
        detail = (
            f"match {one.match!r} is on partitions {partition.number} and {other}, so each part is valued "
            "without the other. Send a match through one partitioner, and add partitions only between matches"
        )
        log.error("%s", detail)
        self._worker.metrics.splits.inc()
        notice = msgspec.json.encode(Rejection("split", detail, partition.number, partition.offset - 1, ""))
        await self._worker.store.write(
            self._settings.rejects_topic, partition.number, one.match.encode(), notice
        )
