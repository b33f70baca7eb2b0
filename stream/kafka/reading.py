"""Reading back what the topics hold of some matches."""

import asyncio
import time
from collections.abc import Collection, Iterator
from contextlib import closing
from typing import Any

from kafka import KafkaConsumer, errors
from kafka.structs import TopicPartition

from .reaching import BrokerUnreachable, count_brokers, create_no_topics, explained
from .rights import MissingRights
from .settings import KafkaSettings

_PATIENCE_S = 30


def wait_for_kafka(settings: KafkaSettings) -> None:
    asyncio.run(count_brokers(settings, 10))


def stored_messages(settings: KafkaSettings, topic: str, matches: Collection[str]) -> Iterator[list[bytes]]:
    """Batches of all that it holds now, in order within each match. With no `matches`, of every match."""
    keys = {match.encode() for match in matches}
    options: dict[str, Any] = {
        "fetch_max_wait_ms": 50,
        "max_poll_records": 2000,
        "max_partition_fetch_bytes": 1 << 22,
    }
    with explained(settings):
        consumer: Any = KafkaConsumer(**settings.client_args(), **options, auto_offset_reset="earliest")
        create_no_topics(consumer._cluster)
        try:
            with closing(consumer):
                # Every partition, as a producer may place keys in its own way.
                for number in sorted(consumer.partitions_for_topic(topic) or ()):
                    for records in _partition(consumer, TopicPartition(topic, number)):
                        if wanted := [
                            one.value for one in records if one.value and (not keys or one.key in keys)
                        ]:
                            yield wanted
        except errors.TopicAuthorizationFailedError:
            raise MissingRights(settings, {topic: ("Read",)}) from None


def _partition(consumer: Any, partition: TopicPartition) -> Iterator[list[Any]]:
    consumer.assign([partition])
    consumer.seek_to_beginning(partition)
    end, heard_at_s = consumer.end_offsets([partition])[partition], time.monotonic()
    while consumer.position(partition) < end:
        if records := consumer.poll(200).get(partition):
            yield [record for record in records if record.offset < end]
            heard_at_s = time.monotonic()
        elif time.monotonic() > heard_at_s + _PATIENCE_S:
            raise BrokerUnreachable(f"Kafka has stopped answering for {partition.topic}")
