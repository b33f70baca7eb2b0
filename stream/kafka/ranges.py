"""Reading a known range of offsets, and then stopping."""

import asyncio
from collections.abc import AsyncIterator, Mapping

from aiokafka import AIOKafkaConsumer, ConsumerRecord, TopicPartition

_PATIENCE_S = 10


async def read_ranges(
    consumer: AIOKafkaConsumer, spans: Mapping[TopicPartition, range], at_a_time: int | None = None
) -> AsyncIterator[ConsumerRecord]:
    """What the partitions still hold of these offsets. They must be assigned to the consumer.

    Other tasks get a turn after each `at_a_time` records. Raises TimeoutError if the records stop coming.
    """
    unread = {partition for partition, span in spans.items() if span}
    consumer.pause(*consumer.assignment())
    for partition in unread:
        consumer.seek(partition, spans[partition].start)
        consumer.resume(partition)
    while unread:
        fetched, waiting = {}, len(unread)
        async with asyncio.timeout(_PATIENCE_S):
            while not fetched and len(unread) == waiting:
                fetched = await consumer.getmany(*unread, timeout_ms=100, max_records=at_a_time)
                # Compaction and transactions leave offsets with no record, so the position decides.
                for partition in list(fetched or unread):
                    if await consumer.position(partition) >= spans[partition].stop:
                        unread.remove(partition)
                        consumer.pause(partition)
        for partition, records in fetched.items():
            for record in records:
                if record.offset in spans[partition]:
                    yield record
        await asyncio.sleep(0)
