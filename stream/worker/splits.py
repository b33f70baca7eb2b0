"""Finding a match whose frames come on more than one partition, and keeping it off air while they do."""

import asyncio
import logging
import time
from collections import defaultdict

from ...schema.codec import encode
from ...schema.frames import Marker, Match
from ...schema.outputs import Rejection
from ..kafka.partitioning import partition_of
from .agent import Worker, riding_out
from .checkpoints import Activity

log = logging.getLogger(__name__)

_LOOK_EVERY_S = 0.5
_WHOLE_AFTER_S = 5
"""How long one part must have played alone, beyond the time that the others' checkpoints may be behind."""

Identity = tuple[str, str | None]
Parts = dict[int, Activity]
"""One run of one match, by partition."""


class SplitFinder:
    """Producers may choose partitions as they like, and each engine sees only its own.

    But of two partitions, at most one is the key's usual one. So a worker has nothing to look for while all
    its matches are there. It finds the other workers' matches in their checkpoints.
    """

    def __init__(self, worker: Worker) -> None:
        self._worker = worker
        self._elsewhere: dict[int, list[Activity]] = {}
        self._read_at_s = 0.0
        self._reported: set[Identity] = set()
        self._alone_since_s: dict[Identity, float] = {}

    async def run(self) -> None:
        while True:
            await asyncio.sleep(_LOOK_EVERY_S)
            with riding_out():
                await self._look()

    async def _look(self) -> None:
        worker = self._worker
        count = len(worker.consumer.partitions_for_topic(worker.settings.frames_topic) or [0])
        suspects = {
            identity
            for partition in worker.held.values()
            for identity, one in partition.activity.items()
            if one.split or partition_of(one.match, count) != partition.number
        }
        self._reported &= suspects
        self._alone_since_s = {one: at_s for one, at_s in self._alone_since_s.items() if one in suspects}
        if not suspects:
            return
        others = [number for number in range(count) if number not in worker.held]
        if others and time.monotonic() - self._read_at_s >= worker.options.checkpoint_s / 2:
            self._elsewhere = await worker.store.load(others, lambda _, checkpoint: checkpoint.activity)
            self._read_at_s = time.monotonic()
        everywhere = {number: self._elsewhere.get(number, []) for number in others}
        everywhere |= {number: list(partition.activity.values()) for number, partition in worker.held.items()}
        found: defaultdict[Identity, Parts] = defaultdict(dict)
        for number, matches in everywhere.items():
            for one in matches:
                if (one.match, one.run) in suspects:
                    found[one.match, one.run][number] = one
        for identity, parts in found.items():
            await self._decide(identity, parts)

    async def _decide(self, identity: Identity, parts: Parts) -> None:
        worker, now_s = self._worker, time.time()
        recent_s = 2 * worker.options.checkpoint_s + _LOOK_EVERY_S
        playing = [number for number, one in parts.items() if now_s - one.at_s < recent_s]
        unmarked = [number for number, one in parts.items() if not one.split]
        if len(playing) > 1 or len(unmarked) > 1:
            self._alone_since_s.pop(identity, None)
            await self._report(identity, parts)
            for number in unmarked:
                await worker.store.mark(number, Marker("split", Match(identity[0]), identity[1]))
        elif len(playing) == 1 and playing[0] in worker.held and parts[playing[0]].split and not unmarked:
            alone_s = parts[playing[0]].at_s - self._alone_since_s.setdefault(identity, now_s)
            if alone_s >= _WHOLE_AFTER_S:
                log.warning("match %r is whole again, on partition %d", identity[0], playing[0])
                del self._alone_since_s[identity]
                self._reported.discard(identity)
                await worker.store.mark(playing[0], Marker("split_over", Match(identity[0]), identity[1]))
        elif playing and unmarked and playing != unmarked:
            # The match has moved back to a part that is marked. Once both are, that one can be cleared.
            await worker.store.mark(unmarked[0], Marker("split", Match(identity[0]), identity[1]))
        else:
            self._alone_since_s.pop(identity, None)

    async def _report(self, identity: Identity, parts: Parts) -> None:
        worker = self._worker
        own = next((worker.held[number] for number in parts if number in worker.held), None)
        if identity in self._reported or own is None:
            return
        self._reported.add(identity)
        detail = (
            f"match {identity[0]!r} is on partitions {' and '.join(map(str, sorted(parts)))}, "
            "so it has no values. Send it through one partitioner, and add partitions only between matches"
        )
        log.error("%s", detail)
        worker.metrics.splits.inc()
        notice = encode(Rejection("split", detail, own.number, own.offset - 1, ""))
        await worker.store.write(worker.settings.rejects_topic, own.number, identity[0].encode(), notice)
