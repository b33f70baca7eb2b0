"""The Faust worker: frames in, valuations out.

One batch is in hand at a time, from its fetch until Kafka has confirmed its outputs. Between batches
every engine's state therefore matches what has been sent, and that is when checkpoints are taken. Readings of
the players are made after that confirmation, and the next batch does not wait for theirs. A checkpoint does.
"""

import asyncio
import logging
import time
from collections.abc import AsyncIterable, Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from importlib.metadata import version
from typing import NamedTuple

from aiokafka import AIOKafkaConsumer, ConsumerRecord, TopicPartition
from aiokafka import errors as kafka_errors

from ...schema.topics import VALUATIONS
from ..engine.core import Engine
from ..kafka.guards import aiokafka_args
from ..kafka.reaching import BrokerUnreachable
from ..kafka.rights import REFUSALS
from ..kafka.settings import KafkaSettings
from ..kafka.topics import ensure_topics, output_topics
from .faust_driver import BatchApp, Output, outputs_of
from .metrics import WorkerMetrics
from .options import WorkerOptions
from .partition import Partition
from .store import Store
from .takeover import take_over

log = logging.getLogger(__name__)

# These bound how long a backlog on one partition keeps the others, and the heartbeat, waiting.
_MAX_BATCH_S = 0.1
_MIN_BATCH_MESSAGES, _MAX_BATCH_MESSAGES = 16, 2048
_MAX_PARTITION_FETCH_BYTES = 512 * 1024

KAFKA_TROUBLE = (kafka_errors.KafkaError, TimeoutError)


@contextmanager
def riding_out() -> Iterator[None]:
    """Pass over Kafka's trouble, for a job that will be tried again. A missing right is not such trouble."""
    try:
        yield
    except KAFKA_TROUBLE as error:
        if isinstance(error, REFUSALS):
            raise


class Fetched(NamedTuple):
    """Whatever had arrived."""

    records: list[tuple[Partition, list[ConsumerRecord]]]
    fetched_ms: int


class Worker:
    """Make it on the loop that will run it. It adds the partitions that it is given to `held`."""

    def __init__(
        self,
        settings: KafkaSettings,
        options: WorkerOptions,
        new_engine: Callable[[], Engine],
        held: dict[int, Partition],
        metrics: WorkerMetrics,
    ) -> None:
        self.settings, self.options, self.held, self.metrics = settings, options, held, metrics
        self._new_engine = new_engine
        self._setup = f"release {version('pitchpulse')}, {options.shot_cells} shot cells, "
        self._setup += f"{options.players_hz:g} readings a second, pass model {new_engine().pass_model.name}"
        session_ms = round(options.session_timeout_s * 1000)
        self.consumer = AIOKafkaConsumer(
            # Joining the group is one request, which may have to wait out a dead member's session.
            **aiokafka_args(settings, request_timeout_ms=session_ms + 3000),
            client_id="pitchpulse-worker",
            group_id=settings.group_id,
            enable_auto_commit=False,
            auto_offset_reset="none",  # A reset would hide frames lost to retention.
            isolation_level="read_committed",
            session_timeout_ms=session_ms,
            rebalance_timeout_ms=session_ms,
            # A heartbeat is how a worker hears of a rebalance, so its interval adds to every failover.
            heartbeat_interval_ms=250,
            # A rebalance cannot recall a fetch in flight, and the next one queues behind it.
            fetch_max_wait_ms=100,
            max_partition_fetch_bytes=_MAX_PARTITION_FETCH_BYTES,
        )
        self.store = Store(settings)
        self.app = BatchApp(settings, self, self._value_frames)
        self.failure: asyncio.Future[BaseException] = asyncio.get_running_loop().create_future()
        self.joined = asyncio.Event()
        """Set once it has first been given its share of the partitions, even if that is none."""
        self.unsettled_since_s: float | None = time.monotonic()
        """On the monotonic clock, while it is joining the group or loading checkpoints."""
        self.batch_since_s: float | None = None
        """On the monotonic clock, while a batch is in hand."""
        self.turn = asyncio.Lock()
        """Held with each batch. Take it to see the engines between batches."""
        self._idle = asyncio.Event()
        self._idle.set()
        self._saving = asyncio.Lock()
        self._taking_over: asyncio.Task[None] | None = None
        self._sending_readings: asyncio.Task[None] | None = None
        self._draining = False
        self._batch_limit = 256

    def fail(self, error: BaseException) -> None:
        if not self.failure.done():
            self.failure.set_result(error)

    # The main flow

    async def fetch(self) -> Fetched:
        await self._idle.wait()  # Frames gather while the last batch is in hand.
        while not self.failure.done():
            try:
                fetched = await self.consumer.getmany(timeout_ms=500, max_records=self._batch_limit)
            except kafka_errors.OffsetOutOfRangeError:
                # Retention has overtaken us, or the topic is new. A takeover finds out which.
                await self._start_over()
                continue
            except kafka_errors.KafkaError as error:
                if not error.retriable:
                    self.fail(error)
                await asyncio.sleep(0.1)
                continue
            if fetched:
                self.batch_since_s, fetched_ms = time.monotonic(), time.time_ns() // 1_000_000
                found = [(self.held.get(where.partition), records) for where, records in fetched.items()]
                batch = Fetched([(one, records) for one, records in found if one], fetched_ms)
                if await self._is_same_topic(batch):
                    self._idle.clear()
                    return batch
                self.batch_since_s = None
                await self._start_over()
        return await asyncio.Future()

    async def _is_same_topic(self, batch: Fetched) -> bool:
        """A fetch names a topic and an offset, so it would go on in a new topic that had filled that far."""
        paused = [one for one, records in batch.records if one.had_paused(records[0], batch.fetched_ms)]
        if not paused:
            return True
        with riding_out():
            before = await self.store.frames(
                {one.number: range(one.offset - 1, one.offset) for one in paused}
            )
            return not any(one.differs_from(before[one.number]) for one in paused)
        return False

    async def _start_over(self) -> None:
        await self.on_revoked()
        self._begin_takeover(self.consumer.assignment())

    async def _value_frames(self, batches: AsyncIterable[Fetched]) -> None:
        """The agent."""
        async for batch in batches:
            async with self.turn:
                try:
                    await self._value(batch)
                except BaseException as error:
                    # The engines are now ahead of what was published. Once it has failed, nothing is saved.
                    self.fail(error)
                    if not isinstance(error, Exception):
                        raise
                self.batch_since_s = None
            self._idle.set()

    async def _value(self, batch: Fetched) -> None:
        metrics = self.metrics
        outputs, results, arrivals_ms, size = [], [], [], 0
        batch_began_s = time.perf_counter()
        # A partition may have been given up while the batch waited for its turn.
        still_held = [(one, records) for one, records in batch.records if self.held.get(one.number) is one]
        for partition, records in still_held:
            began_s = time.perf_counter()
            valued = partition.value(records, batch.fetched_ms, in_haste=True)
            metrics.take_stage_seconds(partition.engine, time.perf_counter() - began_s)
            outputs += outputs_of(valued.records, partition.number, self.settings)
            results.append(valued.results)
            arrivals_ms += [arrived_ms for _, _, arrived_ms in valued.records[VALUATIONS.name]]
            size += len(records)
        began_s = time.perf_counter()
        worked_s = began_s - batch_began_s
        await self.app.deliver(outputs)
        metrics.stage_seconds["confirm"] += time.perf_counter() - began_s
        metrics.confirmed(size, results, arrivals_ms)

        readings = []
        for partition, _ in still_held:
            began_s = time.perf_counter()
            readings += outputs_of(partition.catch_up(), partition.number, self.settings)
            metrics.take_stage_seconds(partition.engine, took_s := time.perf_counter() - began_s)
            worked_s += took_s
        if size >= _MIN_BATCH_MESSAGES:  # A slow model or machine gets smaller batches.
            affordable = int(size * _MAX_BATCH_S / worked_s)
            self._batch_limit = min(max(affordable, _MIN_BATCH_MESSAGES), _MAX_BATCH_MESSAGES)
        if readings:
            await _finished(self._sending_readings)
            self._sending_readings = asyncio.create_task(self._send_readings(readings))

    async def _send_readings(self, outputs: list[Output]) -> None:
        try:
            await self.app.deliver(outputs)
        except Exception as error:
            return self.fail(error)
        self.metrics.readings_confirmed([arrived_ms for one in outputs for _, _, arrived_ms in one.records])

    # Checkpoints

    async def save(self, partitions: Collection[Partition]) -> bool:
        """Checkpoint and commit. False if it has failed, or has been replaced. Raises `KAFKA_TROUBLE`."""
        async with self._saving:  # One at a time, so that they are written in the order taken.
            began_s, taken = time.monotonic(), []
            for partition in partitions:
                await asyncio.sleep(0)  # A frame waits for one snapshot at most.
                async with self.turn:
                    if self.failure.done():
                        return False
                    turn_began_s = time.perf_counter()
                    taken.append((partition, partition.checkpoint(self._setup)))
                    self.metrics.stage_seconds["checkpoint"] += time.perf_counter() - turn_began_s
            async with asyncio.timeout(self.options.session_timeout_s):
                await _finished(self._sending_readings)
                if self.failure.done():
                    return False
                # Lag monitors read the commit. It comes first because Kafka refuses it from a worker
                # that has been replaced, which then cannot overwrite its successor's checkpoint.
                try:
                    await self.consumer.commit({self.where(one.number): at.offset for one, at in taken})
                except kafka_errors.CommitFailedError, kafka_errors.IllegalStateError:
                    return False
                await asyncio.gather(*(self.store.save(one.number, at) for one, at in taken))
            for partition, checkpoint in taken:
                partition.unsaved_since_s = None if partition.offset == checkpoint.offset else began_s
            return True

    def where(self, number: int) -> TopicPartition:
        return TopicPartition(self.settings.frames_topic, number)

    # Rebalances

    def on_assigned(self, partitions: Iterable[TopicPartition]) -> None:
        self.metrics.rebalances.inc()
        self._begin_takeover(set(partitions))

    async def on_revoked(self) -> None:
        self.unsettled_since_s = self.unsettled_since_s or time.monotonic()
        if self._taking_over:
            self._taking_over.cancel()
        async with self.turn:
            unsaved = [partition for partition in self.held.values() if partition.unsaved_since_s]
            self.held.clear()
        try:
            if not unsaved or await self.save(unsaved) or self.failure.done():
                return
            reason = "the group has already replaced this worker"
        except KAFKA_TROUBLE as error:
            reason = repr(error)
        log.warning("no last checkpoint, so some outputs will be repeated: %s", reason)

    async def drain(self) -> None:
        """Finish the batch in hand, checkpoint, and take no more."""
        self._draining = True
        await self.on_revoked()
        async with self._saving:  # A rebalance may have begun the last checkpoint first.
            pass

    def _begin_takeover(self, assigned: Collection[TopicPartition]) -> None:
        self.held.clear()
        for where in assigned:
            self.consumer.pause(where)
            self.consumer.seek(where, 0)  # Else aiokafka looks for a commit, and fails if there is none.
        if self._taking_over:
            self._taking_over.cancel()
        if not self._draining:
            # A task, since no heartbeat is sent until the rebalance listener returns.
            self._taking_over = asyncio.create_task(self._take_over([where.partition for where in assigned]))

    async def _take_over(self, numbers: list[int]) -> None:
        while True:
            try:
                if not numbers or await self._load(numbers):
                    break
            except Exception as error:
                if not _may_pass(error):
                    return self.fail(error)
                log.debug("cannot load checkpoints yet: %r", error)
            await asyncio.sleep(0.2)
        log.info("valuing partitions %s", ", ".join(map(str, sorted(numbers))) or "none, as a spare")
        self.unsettled_since_s = None
        self.joined.set()

    async def _load(self, numbers: list[int]) -> bool:
        settings = self.settings
        if await self.app.count_partitions([*output_topics(settings), settings.checkpoints_topic]) <= max(
            numbers
        ):
            # The frames topic has grown, and the others must follow.
            await asyncio.to_thread(ensure_topics, settings, timeout_s=2)
            return False
        taken = await take_over(
            numbers,
            settings,
            self.store,
            self._new_engine,
            self._setup,
            lambda number: self.consumer.committed(self.where(number)),
            self.options.skip_backlog,
        )
        if taken.new_topic:
            await asyncio.to_thread(ensure_topics, settings, timeout_s=2)
        await self.app.deliver(taken.unpublished)
        if taken.unclaimed and not await self.save(taken.unclaimed):
            return False
        self.metrics.lost.inc(taken.lost_frames)
        for partition in taken.partitions:
            self.held[partition.number] = partition
            self.consumer.seek(self.where(partition.number), partition.offset)
            self.consumer.resume(self.where(partition.number))
        return True


async def _finished(task: asyncio.Task[None] | None) -> None:
    """Unlike awaiting the task, this leaves it running if the waiter is cancelled."""
    if task and not task.done():
        await asyncio.wait([task])


def _may_pass(error: Exception) -> bool:
    if isinstance(error, kafka_errors.KafkaError):
        return error.retriable or isinstance(error, kafka_errors.KafkaTimeoutError)
    return isinstance(error, TimeoutError | BrokerUnreachable)
