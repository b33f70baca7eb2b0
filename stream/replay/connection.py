"""A kafka-python producer for the frames topic, and the messages that Kafka has yet to confirm."""

import time
from collections import deque
from contextlib import suppress
from typing import Any, NamedTuple

from kafka import KafkaProducer, errors

from ..kafka.partitioning import partition_of
from ..kafka.reaching import create_no_topics, explained
from ..kafka.rights import Rights
from ..kafka.settings import KafkaSettings
from ..kafka.topics import ensure_topics
from .outgoing import Outgoing

_NEVER_MS = 2**31 - 1
_LOST_STATE = (errors.OutOfOrderSequenceNumberError, errors.UnknownProducerIdError, errors.KafkaTimeoutError)


class Pending(NamedTuple):
    message: Outgoing
    future: Any
    sent_at_s: float


class _Producer(KafkaProducer):
    def flush(self, timeout: float | None = None) -> None:
        """`close` begins with this. If it raised, the producer would stay open, and raise again at exit."""
        with suppress(errors.KafkaTimeoutError):
            super().flush(timeout)


class Connection:
    """It tries each message for ever, with none lost, repeated or out of order. `bulk` favours throughput."""

    def __init__(self, settings: KafkaSettings, rights: Rights, bulk: bool) -> None:
        self.pending: deque[Pending] = deque()
        self.arrivals_ms: dict[int, int] = {}
        """On each partition, when Kafka stored the last frame that it has confirmed."""
        self._topic, self._partitions = settings.frames_topic, ensure_topics(settings, rights)
        with explained(settings):
            self._producer: Any = _Producer(
                **settings.client_args(),
                client_id="pitchpulse-replay",
                enable_idempotence=True,
                linger_ms=5 if bulk else 0,
                batch_size=512 * 1024,
                delivery_timeout_ms=_NEVER_MS,
                # A hung broker closes no connection, so only these two bring the producer to its successor.
                request_timeout_ms=4000,
                metadata_max_age_ms=2000,
                max_block_ms=4000,
                reconnect_backoff_max_ms=500,
                metrics_enabled=False,
            )
            create_no_topics(self._producer._metadata)
            self._producer.partitions_for(self._topic)

    def send(self, message: Outgoing) -> None:
        """Raises KafkaError."""
        partition = partition_of(message.match, self._partitions)
        try:
            future = self._producer.send(
                self._topic, message.value, message.match.encode(), partition=partition
            )
        except ValueError as error:  # The topic has been made again, with fewer partitions.
            raise errors.UnknownTopicOrPartitionError(str(error)) from None
        self.pending.append(Pending(message, future, time.monotonic()))

    def settle(self) -> int:
        """Count what Kafka has confirmed since the last call.

        Raises KafkaError if the oldest left has failed.
        """
        pending, count = self.pending, 0
        while pending and pending[0].future.succeeded():
            message, future, _ = pending.popleft()
            if message.kind == "frame":
                self.arrivals_ms[future.value.partition] = future.value.timestamp
            count += 1
        if not count and pending and (error := pending[0].future.exception):
            raise error
        return count

    def close(self) -> None:
        self._producer.close(timeout=0 if self.pending else 1)


def new_connection_may_help(error: errors.KafkaError) -> bool:
    """False if Kafka has refused the message itself."""
    return error.retriable or isinstance(error, _LOST_STATE)
