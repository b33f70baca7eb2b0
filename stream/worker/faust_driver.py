"""A Faust transport that hands an agent each fetch as one event.

Every private name of Faust, and of aiokafka's producer, that pitchpulse uses is in this module, and
tests/stream/worker/test_faust_driver.py fails if an upgrade moves one.

Stock Faust makes four tasks a message, runs its consumer on a second thread, commits what an agent
has merely seen, and on a rebalance rewinds to those commits. Here the consumer shares the agent's
loop, and positions belong to the `Source`, which takes them from its checkpoints.
"""

import asyncio
import logging
import math
from collections.abc import Awaitable, Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple, Protocol, cast

import faust
import mode
from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, ConsumerRebalanceListener, TopicPartition
from aiokafka.errors import KafkaTimeoutError
from faust.tables import TableManager
from faust.transport.drivers import aiokafka as stock
from faust.types import TP
from faust.types.tuples import ConsumerMessage

from ..kafka.guards import aiokafka_args
from ..kafka.settings import KafkaSettings
from .partition import Record

# Faust logs each start and stop of a service under the module of its class.
logging.getLogger(__name__).setLevel(logging.WARNING)

# Half of the 1 MB that a broker accepts in one batch by default.
MAX_BATCH_BYTES = 512 * 1024


class Output(NamedTuple):
    topic: str
    partition: int
    records: Sequence[Record]


def outputs_of(
    records: Mapping[str, Sequence[Record]], partition: int, settings: KafkaSettings
) -> list[Output]:
    return [Output(settings.topic(name), partition, some) for name, some in records.items() if some]


class Source(Protocol):
    """What the transport asks of the worker."""

    consumer: AIOKafkaConsumer

    async def fetch(self) -> Any:
        """The agent's next event. It is awaited again at once, so it sets the pace."""

    def on_assigned(self, partitions: Iterable[TopicPartition]) -> None: ...

    async def on_revoked(self) -> None: ...


class BatchApp(faust.App):
    """A Faust app with one agent, which reads the frames topic. A failure of the agent crashes it."""

    def __init__(
        self, settings: KafkaSettings, source: Source, agent: Callable[[faust.StreamT], Awaitable[None]]
    ) -> None:
        super().__init__(
            settings.group_id,
            broker=[f"kafka://{address}" for address in settings.addresses],
            env={},  # Else BROKER_URL and the like would override these arguments.
            web_enabled=False,  # It would listen on every interface.
            topic_allow_declare=False,
            topic_disable_leader=True,
            stream_wait_empty=False,
            agent_supervisor=mode.CrashingSupervisor,
            TableManager=_NoTables,
        )
        self.kafka_settings = settings
        self.source = source
        self.transport = _Transport(self.conf.broker, self)
        frames = self.topic(settings.frames_topic, key_serializer="raw", value_serializer="raw", acks=False)
        self.agent(frames, name="value_frames")(agent)

    async def on_first_start(self) -> None:
        """Faust would make folders for tables in the working directory."""

    async def on_started(self) -> None:
        self.flow_control.resume()
        await self.add_runtime_dependency(self._fetcher)

    async def deliver(self, outputs: Iterable[Output]) -> None:
        """Return once Kafka has confirmed every record, however long an outage lasts."""
        await cast(_Producer, self.producer).deliver(outputs)

    async def count_partitions(self, topics: Collection[str]) -> int:
        """The fewest that any has. It asks Kafka, so the first valuation need not."""
        client = cast(_Producer, self.producer)._ensure_producer().client
        await client.set_topics(topics)
        await client.force_metadata_update()
        return min(len(client.cluster.partitions_for_topic(topic) or ()) for topic in topics)


class _NoTables(TableManager):
    """Faust's own sleeps for a second before it lets the app subscribe."""

    async def on_start(self) -> None:
        pass

    async def wait_until_tables_registered(self) -> None:
        pass


class _SameLoop(mode.Service, ConsumerRebalanceListener):
    """Stands in for Faust's consumer thread: each hand-over between threads can wait for the GIL."""

    def __init__(self, app: BatchApp, **options: Any) -> None:
        super().__init__(**options)
        self.app = app

    async def on_start(self) -> None:
        await self.app.source.consumer.start()

    async def on_stop(self) -> None:
        await self.app.source.consumer.stop()

    async def subscribe(self, topics: Iterable[str]) -> None:
        self.app.source.consumer.subscribe(list(topics), listener=self)

    def assignment(self) -> set[TP]:
        """Empty, so that Faust neither commits, pauses nor watches a partition."""
        return set()

    async def on_partitions_revoked(self, revoked: Iterable[TopicPartition]) -> None:  # pyright: ignore[reportIncompatibleMethodOverride]
        await self.app.source.on_revoked()

    def on_partitions_assigned(self, assigned: Iterable[TopicPartition]) -> None:
        self.app.source.on_assigned(assigned)


class _Consumer(stock.Consumer):
    def _new_consumer_thread(self) -> Any:
        return _SameLoop(cast(BatchApp, self.app), loop=self.loop, beacon=self.beacon)

    async def _drain_messages(self, fetcher: mode.ServiceT) -> None:
        app = cast(BatchApp, self.app)
        # A fetch spans partitions, and there is one agent, so every event takes the same route.
        route = TP(app.kafka_settings.frames_topic, 0)
        await app.topics.on_partitions_assigned({route})
        generation = app.consumer_generation_id
        while True:
            batch = await app.source.fetch()
            message = ConsumerMessage(
                *route, 0, 0, 0, None, None, batch, None, 0, 0, route, generation_id=generation
            )
            await self.callback(message)


class _Producer(stock.Producer):
    def _new_producer(self, transactional_id: str | None = None) -> AIOKafkaProducer:
        producer = AIOKafkaProducer(
            **aiokafka_args(cast(BatchApp, self.app).kafka_settings),
            client_id="pitchpulse-worker",
            enable_idempotence=True,
            max_batch_size=MAX_BATCH_BYTES,
        )
        # aiokafka drops a batch whose partition has had no leader for the request timeout. That would
        # end the worker in an outage, just as the broker comes back.
        producer._message_accumulator._batch_ttl = math.inf
        return producer

    async def deliver(self, outputs: Iterable[Output]) -> None:
        producer = self._ensure_producer()
        confirmations = []
        for topic, partition, records in outputs:
            while records:
                batch = producer.create_batch()
                records = records[_fill(batch, records) :]
                confirmations.append(await self._enqueue(batch, topic, partition))
        await asyncio.gather(*confirmations)

    async def _enqueue(self, batch: Any, topic: str, partition: int) -> Awaitable[Any]:
        while True:
            with suppress(KafkaTimeoutError):  # The partition's last batch is still waiting to be sent.
                return await self._ensure_producer().send_batch(batch, topic, partition=partition)


def _fill(batch: Any, records: Sequence[Record]) -> int:
    """Add records until the batch is full, and count them. The public `append` takes twice as long."""
    append, headers, count = batch._builder.append, [], 0
    for key, value, timestamp_ms in records:
        if append(count, timestamp_ms, key, value, headers) is None:
            break
        count += 1
    batch._relative_offset = count
    return count


class _Transport(stock.Transport):
    Consumer = _Consumer
    Producer = _Producer
