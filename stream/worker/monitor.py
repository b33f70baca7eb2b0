"""What a worker does by the clock: checkpoints, watching Kafka and itself, and closing silent matches."""

import asyncio
import logging
import time

from ...errors import PitchpulseError
from ...schema.frames import Marker, Match
from ..kafka.rights import REFUSALS
from ..kafka.topics import output_topics
from .agent import KAFKA_TROUBLE, Worker, riding_out
from .partition import Partition
from .splits import SplitFinder

log = logging.getLogger(__name__)

_TICK_S = 0.5
_PROBE_S = 1
_PROBE_TIMEOUT_S = 3
_FROZEN_S = 2
# After an outage or a takeover, producers get this long to speak before their matches count as silent.
_GRACE_S = 60


class Monitor:
    def __init__(self, worker: Worker) -> None:
        self._worker = worker
        self._settings, self._options = worker.settings, worker.options
        self._ticked_at_s = self._woke_at_s = time.monotonic()
        self.connected_since_s: float | None = time.monotonic()
        self._caught_up_at_s: dict[Partition, float] = {}
        self._progress: dict[Partition, tuple[int, float]] = {}

    async def run(self) -> None:
        """Each job has its own task, as any of them may be left waiting for Kafka."""
        await asyncio.gather(
            self._tick(), self._keep_checkpoints(), self._watch_kafka(), SplitFinder(self._worker).run()
        )

    def stuck_on(self, for_s: float) -> str | None:
        """What has made no progress for that long, if anything. Safe to call from another thread."""
        cutoff_s, connected_since_s = time.monotonic() - for_s, self.connected_since_s
        if self._ticked_at_s < cutoff_s:
            return "the event loop is blocked"
        # Time spent waiting for Kafka to come back does not count, nor does time spent frozen.
        if connected_since_s is None or max(connected_since_s, self._woke_at_s) > cutoff_s:
            return None
        joining_since_s = self._worker.unsettled_since_s
        clocks = {
            "Kafka has not confirmed a batch": self._worker.batch_since_s,
            # A rebalance may first wait out a dead member's session.
            "it cannot join its group": joining_since_s and joining_since_s + self._options.session_timeout_s,
        }
        for partition, (_, since_s) in self._progress.items():
            clocks[f"frames wait on partition {partition.number}"] = since_s
        return next((what for what, since_s in clocks.items() if since_s and since_s < cutoff_s), None)

    def _note_tick(self) -> None:
        now_s = time.monotonic()
        if now_s - self._ticked_at_s > _FROZEN_S:
            self._woke_at_s = now_s
        self._ticked_at_s = now_s

    async def _tick(self) -> None:
        while True:
            self._note_tick()
            self._worker.metrics.count()
            for partition in list(self._worker.held.values()):
                partition.review_matches()
                await asyncio.sleep(0)
            await asyncio.sleep(_TICK_S)

    async def _keep_checkpoints(self) -> None:
        """All partitions together: two requests in all, where each request delays the frames around it."""
        failing = False
        while True:
            await asyncio.sleep(self._options.checkpoint_s)
            try:
                if unsaved := [one for one in self._worker.held.values() if one.unsaved_since_s]:
                    await self._worker.save(unsaved)
                failing = False
            except REFUSALS:
                raise
            except KAFKA_TROUBLE as error:
                # The last checkpoint still holds, so this costs only repeats after a crash.
                if not failing:
                    log.warning("cannot write a checkpoint: %r", error)
                failing = True

    async def _watch_kafka(self) -> None:
        while True:
            asked_at_s = time.monotonic()
            try:
                async with asyncio.timeout(_PROBE_TIMEOUT_S):
                    await self._measure_lag()
            except REFUSALS:
                raise
            except KAFKA_TROUBLE:
                self._note_tick()
                if self._woke_at_s < asked_at_s:  # Else the time-out says nothing about Kafka.
                    await self._require_topics()
                    self._note_connection(False)
            else:
                self._note_connection(True)
                await self._require_progress()
                with riding_out():
                    await self._close_silent_matches()
            await asyncio.sleep(_PROBE_S)

    def _note_connection(self, connected: bool) -> None:
        if connected and self.connected_since_s is None:
            log.info("Kafka at %s is back", self._settings.broker)
            self.connected_since_s = time.monotonic()
        elif not connected and self.connected_since_s is not None:
            log.error("Kafka at %s does not answer: waiting for it", self._settings.broker)
            self.connected_since_s, self._progress, self._caught_up_at_s = None, {}, {}

    async def _measure_lag(self) -> None:
        worker = self._worker
        held = list(worker.held.values())
        ends = await worker.store.ends(self._settings.frames_topic, [one.number for one in held] or [0])
        now_s, progress, caught_up_at_s = time.monotonic(), {}, {}
        for partition in held:
            offset = await self._valued_to(partition)
            partition.lag = max(ends[partition.number] - offset, 0)
            if partition.lag:
                last = self._progress.get(partition)
                progress[partition] = last if last and last[0] == offset else (offset, now_s)
            if partition in self._caught_up_at_s or not partition.lag:
                caught_up_at_s[partition] = self._caught_up_at_s.get(partition, now_s)
        self._progress, self._caught_up_at_s = progress, caught_up_at_s

    async def _require_progress(self) -> None:
        if self.stuck_on(_PROBE_TIMEOUT_S):
            await self._require_topics()
        self._note_tick()
        if what := self.stuck_on(limit_s := 2 * self._options.stuck_s):
            raise PitchpulseError(f"stuck for {limit_s:g} s although Kafka answers: {what}")

    async def _require_topics(self) -> None:
        settings = self._settings
        missing = {*output_topics(settings), settings.frames_topic, settings.checkpoints_topic}
        try:
            for _ in range(2):  # A broker that has just started may not know them yet.
                async with asyncio.timeout(_PROBE_TIMEOUT_S):
                    missing -= await self._worker.store.topics()
                if not missing:
                    return
                await asyncio.sleep(_PROBE_S)
        except KAFKA_TROUBLE:
            return
        raise PitchpulseError(f"{', '.join(sorted(missing))} was deleted. A restart creates it again")

    async def _close_silent_matches(self) -> None:
        worker, topic, silence_s = self._worker, self._settings.frames_topic, self._options.silence_s
        for partition, caught_up_at_s in list(self._caught_up_at_s.items()):
            if time.monotonic() - caught_up_at_s < min(silence_s, _GRACE_S):
                continue
            # Saving proves that the partition is still ours.
            if not partition.silent_matches(silence_s) or not await worker.save([partition]):
                continue
            # A match is not silent if its frames are only waiting to be read.
            end = (await worker.store.ends(topic, [partition.number]))[partition.number]
            async with asyncio.timeout(_TICK_S):
                while await self._valued_to(partition) < end:
                    await asyncio.sleep(0.02)
            partition.review_matches()
            markers = []
            for one in partition.silent_matches(silence_s):
                log.warning("closing match %r: it has been silent for %g s", one.match, silence_s)
                markers.append(
                    worker.store.mark(partition.number, Marker("match_end", Match(one.match), one.run))
                )
            await asyncio.gather(*markers)

    async def _valued_to(self, partition: Partition) -> int:
        worker = self._worker
        if worker.batch_since_s or worker.held.get(partition.number) is not partition:
            return partition.offset
        # The consumer is further on if the log ends with a transaction's marker.
        return await worker.consumer.position(worker.where(partition.number))
