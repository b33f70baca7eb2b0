"""Filling a hub from Kafka.

One reader follows the end of the topics. After a start, a second reads the last hours for each match's
history, so the live value never waits for it. Neither joins a group or commits: every feed reads everything.
"""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Iterable
from contextlib import asynccontextmanager, suppress
from typing import NamedTuple

from aiokafka import AIOKafkaConsumer, ConsumerRecord, TopicPartition
from aiokafka.errors import KafkaError

from ..schema.lineups import may_have_names
from ..schema.topics import EVENTS, PHASES, PLAYERS, VALUATIONS
from ..stream.kafka.guards import aiokafka_args
from ..stream.kafka.ranges import read_ranges
from ..stream.kafka.reaching import BrokerUnreachable
from ..stream.kafka.rights import REFUSALS, explain_refusal, feed_rights
from ..stream.kafka.settings import KafkaSettings
from ..stream.kafka.topics import ensure_topics
from .skew import Skew
from .state.hub import REMEMBERED_S, Hub

log = logging.getLogger(__name__)

NAMES_EVERY_S = 12.0
"""Converted matches repeat their names, numbers and colours a little more often than this."""
PROBE_EVERY_S = 2.0
ANSWER_WITHIN_S = 5.0
RETRY_AFTER_S = 0.5
RECORDS_A_TURN = 128
"""Between these, sockets and the other reader get a turn."""

_OUTAGES = (KafkaError, BrokerUnreachable, TimeoutError, OSError)
Offsets = dict[TopicPartition, int]


class _Played(NamedTuple):
    """When frames that got a valuation reached Kafka."""

    first: dict[int, float]
    """On each partition."""
    last: dict[tuple[int, bytes | None], float]
    """Of each match on each partition."""


class KafkaSource:
    def __init__(self, hub: Hub, settings: KafkaSettings) -> None:
        self._hub = hub
        self._settings = settings
        self._skew = Skew()
        self._positions: Offsets = {}
        self._since = hub.now() - hub.store.longest_delay_s() - NAMES_EVERY_S
        self.ready = asyncio.Event()
        hub.problem, hub.rebuilding = "connecting to Kafka", True
        hub.metrics.clock_skew.set_function(self._skew.largest_s)
        takers = {
            VALUATIONS: hub.add_valuation,
            PHASES: hub.add_phase,
            EVENTS: hub.add_event,
            PLAYERS: hub.add_reading,
        }
        self._takers = {settings.topic(topic.name): take for topic, take in takers.items()}
        counted = hub.metrics.messages
        self._topics = {topic: counted.labels(topic.rpartition(".")[2]) for topic in feed_rights(settings)}

    async def run(self) -> None:
        """Runs through any outage.

        Raises PitchpulseError if Kafka refuses its login or rights at the start.
        """
        await _first_to_fail(self._keep_following(), self._keep_rebuilding())

    async def _keep_following(self) -> None:
        hub, lost = self._hub, False
        while True:
            try:
                if not self.ready.is_set():
                    await asyncio.to_thread(ensure_topics, self._settings, feed_rights(self._settings), 2)
                async with self._consumer(self._topics) as consumer:
                    hub.metrics.kafka_connected.set(1)
                    if lost:
                        log.info("Kafka answers again")
                    lost = False
                    await _first_to_fail(self._follow(consumer), self._probe(consumer))
            except _NewPartitions:
                log.info("the topics have more partitions; reading those too")
                continue
            except _OUTAGES as error:
                refused = isinstance(error, REFUSALS)
                hub.problem = "Kafka refuses this user" if refused else "Kafka does not answer"
                hub.metrics.kafka_connected.set(0)
                if not lost:
                    reason = str(error) or "no answer in time"
                    if refused:
                        reason = explain_refusal(error, self._settings, feed_rights(self._settings))
                    log.warning(
                        "cannot read Kafka at %s, and will keep trying: %s", self._settings.broker, reason
                    )
                lost = True
            await asyncio.sleep(RETRY_AFTER_S)

    async def _follow(self, consumer: AIOKafkaConsumer) -> None:
        hub = self._hub
        partitions = list(consumer.assignment())
        async with asyncio.timeout(2 * ANSWER_WITHIN_S):
            ends: Offsets = await consumer.end_offsets(partitions)
            starts = await _offsets_at(consumer, self._since, ends)
        for partition in partitions:
            known = self._positions.get(partition, 0)
            # A position past the end means that the topic has been made anew.
            self._positions[partition] = max(starts[partition], known if known <= ends[partition] else 0)
            consumer.seek(partition, self._positions[partition])
        behind = {partition for partition in partitions if self._positions[partition] < ends[partition]}
        hub.problem = "catching up with Kafka"
        order = list(self._topics)
        while True:
            if hub.problem:
                behind = {p for p in behind if await consumer.position(p) < ends[p]}
                if not behind:
                    hub.problem = None
                    self.ready.set()
            fetched = await consumer.getmany(timeout_ms=200, max_records=16 * RECORDS_A_TURN)
            taken = 0
            for partition in sorted(fetched, key=lambda partition: order.index(partition.topic)):
                records = fetched[partition]
                self._positions[partition] = records[-1].offset + 1
                at_end = not hub.problem and self._positions[partition] >= (
                    consumer.highwater(partition) or 0
                )
                self._topics[partition.topic].inc(len(records))
                for record in records:
                    self._take(record, at_end)
                    if (taken := taken + 1) % (4 * RECORDS_A_TURN) == 0:
                        await asyncio.sleep(0)
            hub.flush()

    def _take(self, record: ConsumerRecord, at_end: bool) -> None:
        hub, now, stamp = self._hub, self._hub.now(), record.timestamp / 1000
        is_frame = record.topic == self._settings.frames_topic
        if is_frame and at_end:
            self._skew.sample(record.key, stamp, now)
        arrived, raw = self._skew.local(record.key, stamp, now), record.value or b""
        if is_frame:
            hub.add_frame(raw, arrived, record.key, record.partition)
        else:
            self._takers[record.topic](raw, arrived)

    async def _probe(self, consumer: AIOKafkaConsumer) -> None:
        """A consumer retries for ever in silence, so ask something that needs an answer."""
        while True:
            await asyncio.sleep(PROBE_EVERY_S)
            async with asyncio.timeout(ANSWER_WITHIN_S):
                await consumer.topics()
            if _partitions(consumer, self._topics) - consumer.assignment():
                raise _NewPartitions

    async def _keep_rebuilding(self) -> None:
        await self.ready.wait()
        played = None
        while True:
            try:
                played = played or await self._rebuild()
                return await self._recall(played)
            except _OUTAGES as error:
                log.debug("reading the history again, after %r", error)
                await asyncio.sleep(PROBE_EVERY_S)

    async def _rebuild(self) -> _Played:
        hub, settings = self._hub, self._settings
        last_valued: dict[tuple[int, bytes | None], float] = {}
        first_valued: dict[int, float] = {}
        async with self._consumer(self._topics) as consumer:
            outputs = list(
                _partitions(consumer, [settings.topic(one.name) for one in (PHASES, EVENTS, VALUATIONS)])
            )
            starts = await _offsets_at(
                consumer, hub.now() - REMEMBERED_S, await consumer.end_offsets(outputs)
            )
            # Play goes on meanwhile. The hub holds a minute of it, so go round until what is left is less.
            while True:
                began, ends = hub.now(), await consumer.end_offsets(outputs)
                async for record in _read(consumer, starts, ends):
                    arrived = self._skew.local(record.key, record.timestamp / 1000, hub.now())
                    if record.topic != settings.topic(VALUATIONS.name):
                        self._takers[record.topic](record.value or b"", arrived)
                    elif hub.add_past_valuation(record.value or b"", arrived):
                        first_valued.setdefault(record.partition, record.timestamp / 1000)
                        last_valued[record.partition, record.key] = record.timestamp / 1000
                starts = ends
                if hub.now() - began < NAMES_EVERY_S:
                    break
            hub.finish_rebuilding()
        return _Played(first_valued, last_valued)

    async def _recall(self, played: _Played) -> None:
        """Read the frames from before the start, for names and markers, which are not sent again.

        Most feeds repeat their names, so the last seconds of each match come first, and then all the rest.
        """
        topic = self._settings.frames_topic
        async with self._consumer([topic]) as consumer:
            ends = await consumer.end_offsets(list(_partitions(consumer, [topic])))
            for (number, _), stamp in played.last.items():
                if stamp < self._since + NAMES_EVERY_S:
                    await self._recall_between(
                        consumer, ends, number, stamp - NAMES_EVERY_S, stamp + NAMES_EVERY_S
                    )
            for number, stamp in played.first.items():
                await self._recall_between(consumer, ends, number, stamp - NAMES_EVERY_S, self._since)

    async def _recall_between(
        self, consumer: AIOKafkaConsumer, ends: Offsets, number: int, from_stamp: float, to_stamp: float
    ) -> None:
        hub, own = self._hub, {where: end for where, end in ends.items() if where.partition == number}
        if not own:
            return
        starts, stops = [
            await _offsets_at(consumer, at, own) for at in (from_stamp, min(to_stamp, self._since))
        ]
        seen: set[bytes | None] = set()
        async for record in _read(consumer, starts, stops):
            raw = record.value or b""
            # A match's first frame is the likeliest to give the pitch's size.
            if record.key not in seen or may_have_names(raw) or b'"event"' in raw:
                seen.add(record.key)
                hub.add_past_frame(
                    raw, self._skew.local(record.key, record.timestamp / 1000, hub.now()), record.key
                )
        hub.finish_recalling()

    @asynccontextmanager
    async def _consumer(self, topics: Iterable[str]) -> AsyncIterator[AIOKafkaConsumer]:
        # Subscribing is the public way to fetch the topics' metadata at once. It is then undone, since a
        # subscription forgets its positions whenever the partitions change.
        consumer = AIOKafkaConsumer(
            *topics,
            **aiokafka_args(self._settings),
            client_id="pitchpulse-feed",
            enable_auto_commit=False,
            auto_offset_reset="earliest",
            isolation_level="read_committed",
            fetch_max_wait_ms=100,
            fetch_max_bytes=2**21,
            max_partition_fetch_bytes=2**18,
        )
        try:
            async with asyncio.timeout(2 * ANSWER_WITHIN_S):
                await consumer.start()
                while not all(consumer.partitions_for_topic(topic) for topic in topics):
                    await asyncio.sleep(0.1)
            partitions = _partitions(consumer, topics)
            consumer.unsubscribe()
            consumer.assign(list(partitions))
            yield consumer
        finally:
            await asyncio.wait([asyncio.ensure_future(_close(consumer))], timeout=2)


class _NewPartitions(Exception):
    pass


async def _close(consumer: AIOKafkaConsumer) -> None:
    """Run it as its own task: `stop` can let a fetch's cancellation escape, as if it were the caller's."""
    with suppress(*_OUTAGES):
        if consumer.assignment():
            # The consumer ends its fetches cleanly when it loses its partitions.
            consumer.unsubscribe()
            await asyncio.sleep(0.05)
        await consumer.stop()


def _partitions(consumer: AIOKafkaConsumer, topics: Iterable[str]) -> set[TopicPartition]:
    return {TopicPartition(t, number) for t in topics for number in consumer.partitions_for_topic(t) or ()}


async def _offsets_at(consumer: AIOKafkaConsumer, stamp: float, ends: Offsets) -> Offsets:
    found = await consumer.offsets_for_times(dict.fromkeys(ends, max(int(stamp * 1000), 0)))
    return {p: min(at.offset, end) if (at := found[p]) else end for p, end in ends.items()}


def _read(consumer: AIOKafkaConsumer, starts: Offsets, ends: Offsets) -> AsyncIterator[ConsumerRecord]:
    return read_ranges(
        consumer, {where: range(starts[where], end) for where, end in ends.items()}, RECORDS_A_TURN
    )


async def _first_to_fail(*jobs: Awaitable[None]) -> None:
    """Like a task group, but raises the failure itself and not a group of them."""
    tasks = [asyncio.ensure_future(job) for job in jobs]
    try:
        await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)
