"""Which partition a match belongs on."""

from functools import lru_cache

from kafka.partitioner import murmur2


@lru_cache(maxsize=65_536)
def partition_of(match: str, partitions: int) -> int:
    """Kafka's standard choice for the key. kafka-python would hash it again, in Python, for each message."""
    return (murmur2(match.encode()) & 0x7FFFFFFF) % partitions
