"""Keeping a replay that is faster than real time out of the way of live matches on the same topics.

A partition is valued in order, so whatever a backfill has queued stands in front of the next live frame. It
therefore sends a little, and waits until the workers have valued that.
"""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from kafka import KafkaConsumer
from kafka.errors import KafkaError
from kafka.structs import TopicPartition

from ...schema.topics import VALUATIONS
from ..kafka.reaching import create_no_topics, explained
from ..kafka.settings import KafkaSettings
from .sender import FrameSender

log = logging.getLogger(__name__)

_FRAMES_ALONE, _FRAMES_BESIDE_LIVE = 2000, 200
"""Sent between two waits."""
_MOST_FRAMES_PER_S, _BUSY_SHARE = 4000, 0.3
"""Beside live matches. The first spares the feed, which reads everything, and the second a slow machine."""
_LIVE_FOR_S = 10
_FIRST_PATIENCE_S, _PATIENCE_S = 2, 15
"""With no valuation for this long, there is taken to be no worker. The second is longer than a failover."""


class Backfill:
    """Call `give_way` before each message."""

    def __init__(self, settings: KafkaSettings, sender: FrameSender, stopped: Callable[[], bool]) -> None:
        self._sender, self._stopped = sender, stopped
        with explained(settings):
            self._consumer: Any = KafkaConsumer(**settings.client_args(), request_timeout_ms=4000)
            create_no_topics(self._consumer._cluster)
            numbers = sorted(self._consumer.partitions_for_topic(settings.frames_topic))
            self._frames = [TopicPartition(settings.frames_topic, number) for number in numbers]
            self._valuations = [TopicPartition(settings.topic(VALUATIONS.name), number) for number in numbers]
            self._others, self._valued = self._total(self._frames), self._total(self._valuations)
        self._next_wait, self._began_s = _FRAMES_BESIDE_LIVE, time.monotonic()
        self._live_at_s = -float("inf")
        self._patience_s: float = _FIRST_PATIENCE_S
        self._earlier_ms: dict[int, int] = {}

    def close(self) -> None:
        with suppress(KafkaError):
            self._consumer.close()

    def give_way(self) -> None:
        sender = self._sender
        if sender.frames < self._next_wait:
            return
        sender.wait_until_fewer_than(1)
        sent_ms = dict(sender.connection.arrivals_ms) if sender.connection else {}
        with suppress(KafkaError):  # The sender decides how long an outage may last.
            self._look_for_others()
            # Alone, it keeps one step ahead, so that the workers are never idle.
            self._wait_for_workers(sent_ms if self._is_beside_live() else self._earlier_ms)
        if self._is_beside_live():
            busy_s = time.monotonic() - self._began_s
            time.sleep(min(max(busy_s / _BUSY_SHARE, _FRAMES_BESIDE_LIVE / _MOST_FRAMES_PER_S) - busy_s, 0.5))
        self._next_wait = sender.frames + (_FRAMES_BESIDE_LIVE if self._is_beside_live() else _FRAMES_ALONE)
        self._earlier_ms, self._began_s = sent_ms, time.monotonic()

    def _is_beside_live(self) -> bool:
        return time.monotonic() - self._live_at_s < _LIVE_FOR_S

    def _look_for_others(self) -> None:
        others = self._total(self._frames) - self._sender.confirmed
        if others > self._others:
            if not self._is_beside_live():
                log.info("other frames are coming in, so this replay slows down for them")
            self._live_at_s = time.monotonic()
        self._others = others

    def _wait_for_workers(self, arrivals_ms: dict[int, int]) -> None:
        """Each valuation has its frame's arrival as its timestamp."""
        awaited = {self._valuations[number]: at_ms for number, at_ms in arrivals_ms.items()}
        moved_at_s = began_s = time.monotonic()
        while awaited and not self._stopped():
            if (valued := self._total(self._valuations)) != self._valued:
                self._valued, self._patience_s = valued, _PATIENCE_S
                moved_at_s = time.monotonic()
            self._look_for_others()
            found = self._consumer.offsets_for_times(awaited)
            awaited = {where: at_ms for where, at_ms in awaited.items() if found[where] is None}
            patience_s = _PATIENCE_S if self._is_beside_live() else self._patience_s
            if time.monotonic() - moved_at_s >= patience_s:
                self._patience_s = 0
                return
            if self._is_beside_live() and time.monotonic() - began_s >= _PATIENCE_S:
                return  # Its own frames may all be rejected, on a partition that no live match is on.
            time.sleep(0.003 * bool(awaited))

    def _total(self, partitions: list[TopicPartition]) -> int:
        return sum(self._consumer.end_offsets(partitions).values())
