"""Sending to the frames topic with kafka-python, and knowing that each message arrived."""

import logging
import time
from collections import deque
from typing import Any, Self

from kafka import KafkaProducer
from kafka.errors import KafkaError

from ...errors import PitchpulseError
from ..kafka.partitioning import partition_of
from ..kafka.settings import KafkaSettings
from ..kafka.topics import ensure_topics, explained
from .outgoing import Outgoing, outgoing_marker

log = logging.getLogger(__name__)

_MAX_UNCONFIRMED = 20_000
"""kafka-python's own buffer has no limit."""
_SLOW_S = 3


class FrameSender:
    """Rides out an outage of up to `patience_s` with nothing lost, repeated or out of order; then raises.

    Leaving its `with` block ends each match that it has begun, and waits for Kafka to confirm everything.
    `bulk` trades latency for throughput.
    """

    def __init__(self, settings: KafkaSettings, *, bulk: bool = False, patience_s: float = 120) -> None:
        self.frames = 0
        """Handed to the producer."""
        self.confirmed = 0
        """Frames and markers that Kafka has stored."""
        self._settings, self._topic, self._patience_s = settings, settings.frames_topic, patience_s
        self._partitions = ensure_topics(settings, only=[self._topic])
        self._open: set[tuple[str, str | None]] = set()
        self._pending: deque[tuple[Any, float]] = deque()
        self._waiting = False
        patience_ms = round(patience_s * 1000)
        with explained(settings):
            self._producer = KafkaProducer(
                **settings.client_args(),
                client_id="pitchpulse-replay",
                enable_idempotence=True,
                allow_auto_create_topics=False,
                linger_ms=20 if bulk else 0,
                batch_size=512 * 1024,
                delivery_timeout_ms=patience_ms,
                request_timeout_ms=min(10_000, patience_ms // 2),
                reconnect_backoff_max_ms=500,
                metrics_enabled=False,
            )
            self._producer.partitions_for(self._topic)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        try:
            if kind is not KeyboardInterrupt:
                self.check()
                for match, run in sorted(self._open, key=str):
                    self.send(outgoing_marker(0, "match_end", match, run))
                self._wait_until_fewer_than(1)
        finally:
            self._producer.close(timeout=1)

    @property
    def unconfirmed(self) -> int:
        return len(self._pending)

    def send(self, message: Outgoing) -> None:
        if message.kind == "frame":
            self.frames += 1
            self._open.add((message.match, message.run))
        elif message.kind == "match_end":
            self._open.discard((message.match, message.run))
        partition = partition_of(message.match, self._partitions)
        try:
            future = self._producer.send(
                self._topic, message.value, message.match.encode(), partition=partition
            )
        except KafkaError as error:
            raise self._failure(error) from error
        self._pending.append((future, time.monotonic()))
        if len(self._pending) >= _MAX_UNCONFIRMED:
            self._wait_until_fewer_than(_MAX_UNCONFIRMED // 2)

    def check(self) -> None:
        """Count what Kafka has confirmed, and raise if a message has failed. Call it often."""
        pending = self._pending
        while pending and pending[0][0].is_done:
            if error := pending[0][0].exception:
                raise self._failure(error)
            pending.popleft()
            self.confirmed += 1
        waited_s = time.monotonic() - pending[0][1] if pending else 0
        # kafka-python times a message out only once it has a producer id, which needs a broker.
        if waited_s > self._patience_s + _SLOW_S:
            raise self._failure(f"no answer in {self._patience_s:g} s")
        if waited_s > _SLOW_S and not self._waiting:
            log.warning("Kafka has not answered for %d s; trying for %g s in all", _SLOW_S, self._patience_s)
        elif self._waiting and waited_s <= _SLOW_S:
            log.warning("Kafka is answering again, and nothing was lost")
        self._waiting = waited_s > _SLOW_S

    def _wait_until_fewer_than(self, count: int) -> None:
        self.check()
        while len(self._pending) >= count:
            time.sleep(0.005)
            self.check()

    def _failure(self, cause: object) -> PitchpulseError:
        lost = sum(not future.succeeded() for future, _ in self._pending)
        return PitchpulseError(
            f"Kafka at {self._settings.broker} did not confirm {lost:,} messages for {self._topic}: {cause}"
        )
