"""Sending to the frames topic through any outage, and knowing that each message arrived."""

import logging
import math
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from typing import Self

from kafka.errors import KafkaError

from ...errors import PitchpulseError
from ..kafka.reaching import BrokerUnreachable
from ..kafka.rights import sender_rights
from ..kafka.settings import KafkaSettings
from .connection import Connection, new_connection_may_help
from .outgoing import Outgoing, match_end

log = logging.getLogger(__name__)

_MAX_UNCONFIRMED = 5000
"""kafka-python's own buffer has no limit."""
_OVERHEAD_BYTES = 250
_SLOW_S = 3
_PATIENCE_WHEN_STOPPED_S = 10


class FrameSender:
    """Rides out an outage of up to `patience_s` with nothing lost, repeated or out of order; then raises.

    Leaving its `with` block ends each match that it has begun, and waits for Kafka to confirm everything.

    Without `hold_bytes`, `send` waits while Kafka is behind. A live feed cannot wait, so with it `send` holds
    that much in memory, even if Kafka is not up yet, and past that drops the oldest frames.
    """

    def __init__(
        self,
        settings: KafkaSettings,
        *,
        backfill: bool = False,
        patience_s: float = 120,
        hold_bytes: int = 0,
        stopped: Callable[[], bool] = lambda: False,
    ) -> None:
        self.frames = self.dropped = 0
        """Frames taken, and those of them that there was no room to hold."""
        self.confirmed = 0
        """Frames and markers that Kafka has stored."""
        self._settings, self._patience_s, self._hold_bytes = settings, patience_s, hold_bytes
        self._stopped, self._stopped_at_s = stopped, math.inf
        self._connect = lambda: Connection(settings, sender_rights(settings, backfill=backfill), backfill)
        self._open: set[tuple[str, str | None]] = set()
        self._held: deque[Outgoing] = deque()
        self._held_bytes = 0
        self._passed_over: deque[Outgoing] = deque()
        """Markers from among the frames that were dropped. They go first."""
        self._heard_at_s, self._warned = time.monotonic(), False
        self._connecting: Future[Connection] | None = None
        self.connection = None if hold_bytes else self._connect()
        self.check()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        try:
            if kind not in (KeyboardInterrupt, _Unconfirmed) and (self.connection or kind is None):
                if not (self.connection or self.confirmed):  # The address may simply be wrong.
                    self._patience_s = min(self._patience_s, _PATIENCE_WHEN_STOPPED_S)
                for match, run in sorted(self._open, key=str):
                    self.send(match_end(0, match, run))
                self.wait_until_fewer_than(1)
        finally:
            if self.connection:
                self.connection.close()

    @property
    def unconfirmed(self) -> int:
        return (
            len(self._held)
            + len(self._passed_over)
            + (len(self.connection.pending) if self.connection else 0)
        )

    def send(self, message: Outgoing) -> None:
        if message.kind == "frame":
            self.frames += 1
            self._open.add((message.match, message.run))
        elif message.kind == "match_end":
            self._open.discard((message.match, message.run))
        self._held.append(message)
        self._held_bytes += _size(message)
        self._hand_over()
        if not self._hold_bytes:
            if self._held:
                self.wait_until_fewer_than(_MAX_UNCONFIRMED // 2)
            return
        while self._held_bytes > self._hold_bytes:
            self._drop(self._held.popleft())

    def check(self) -> None:
        """Count what Kafka has confirmed, and send what has been held. Raises if a message has failed.

        Call it often.
        """
        now_s = time.monotonic()
        try:
            confirmed = self.connection.settle() if self.connection else self._reconnect()
        except KafkaError as error:
            confirmed = self._start_again(error)
        self.confirmed += confirmed
        if confirmed or (self.connection and not self.unconfirmed):
            self._heard_at_s = now_s
        self._hand_over()

        silent_s = now_s - self._heard_at_s
        if self._stopped():
            self._stopped_at_s = min(self._stopped_at_s, now_s)
        if (
            silent_s > self._patience_s
            or min(silent_s, now_s - self._stopped_at_s) > _PATIENCE_WHEN_STOPPED_S
        ):
            raise self._failure(f"no answer in {silent_s:.0f} s")
        if silent_s > _SLOW_S and not self._warned:
            log.warning("Kafka at %s has not answered for %d s: still trying", self._settings.broker, _SLOW_S)
        elif self._warned and silent_s <= _SLOW_S:
            lost = f"{self.dropped:,} frames have been dropped" if self.dropped else "nothing was lost"
            log.warning("Kafka is answering again, and %s", lost)
        self._warned = silent_s > _SLOW_S

    def wait_until_fewer_than(self, count: int) -> None:
        self.check()
        while self.unconfirmed >= count:
            time.sleep(0.002)
            self.check()

    def _hand_over(self) -> None:
        while (queue := self._passed_over or self._held) and (connection := self.connection):
            if len(connection.pending) >= _MAX_UNCONFIRMED:
                return
            try:
                connection.send(queue[0])
            except KafkaError as error:
                self._start_again(error)
                return
            self._held_bytes -= _size(queue.popleft()) * (queue is self._held)

    def _drop(self, message: Outgoing) -> None:
        self._held_bytes -= _size(message)
        if message.kind != "frame" and len(self._passed_over) < _MAX_UNCONFIRMED:
            self._passed_over.append(message)
            return
        if not self.dropped:
            log.error("FRAMES LOST: no more can be held for Kafka, so the oldest are being dropped")
        self.dropped += 1

    def _start_again(self, error: KafkaError) -> int:
        """The engine drops any frame that Kafka had stored after all."""
        if not (self.connection and new_connection_may_help(error)):
            raise self._failure(error) from error
        log.warning("connecting to Kafka again, after %s", error)
        self._passed_over.extendleft(one.message for one in reversed(self.connection.pending))
        self.connection.close()
        self.connection = None
        return 0

    def _reconnect(self) -> int:
        """On a thread of its own, so that a live feed is read meanwhile."""
        if self._connecting is None:
            self._connecting = attempt = Future()

            def connect() -> None:
                try:
                    attempt.set_result(self._connect())
                except Exception as error:
                    attempt.set_exception(error)

            threading.Thread(target=connect, daemon=True).start()
        elif self._connecting.done():
            attempt, self._connecting = self._connecting, None
            if not isinstance(attempt.exception(), BrokerUnreachable):
                self.connection = attempt.result()
        return 0

    def _failure(self, cause: object) -> PitchpulseError:
        where, topic = f"Kafka at {self._settings.broker}", self._settings.frames_topic
        return _Unconfirmed(f"{where} did not confirm {self.unconfirmed:,} messages for {topic}: {cause}")


class _Unconfirmed(PitchpulseError):
    pass


def _size(message: Outgoing) -> int:
    return len(message.value) + _OVERHEAD_BYTES
