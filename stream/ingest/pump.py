"""The loop of `ingest`. One thread reads, decodes and sends, so that no frame waits for a handover."""

import logging
import time
from collections.abc import Callable, Iterable
from contextlib import closing

from ...tracking.providers.layouts import Decoder
from ...tracking.sightings import Omissions
from ..replay.outgoing import Outgoing
from ..replay.sender import FrameSender
from .assembly import Assembler
from .match import LiveMatch
from .recorder import Recorder
from .sources import WAIT_S, Source, Unreachable

log = logging.getLogger(__name__)

BREAK_AFTER_S, RECONNECT_AFTER_S = 3.0, 8.0
"""Of silence. The second is for a connection that has died without a word."""
TORN = "lines torn off by a lost connection"
_CHORES_EVERY_S, _RETRY_S, _REMIND_S = 0.5, (0.05, 1.0), 30.0
_MOST_AHEAD = 5000


class Pump:
    def __init__(
        self,
        source: Source,
        decoder: type[Decoder],
        match: LiveMatch,
        left_out: Omissions,
        sender: FrameSender,
        recorder: Recorder | None,
    ) -> None:
        self.source, self.match, self.left_out = source, match, left_out
        self.sender, self.recorder, self._decoder = sender, recorder, decoder
        self.connected, self.connections = False, 0
        self.framed_at_s = time.monotonic()
        """When the last frame was sent, or else when this began."""
        self.on_sent: Callable[[float], None] = lambda took_s: None
        self._chores_at_s = self._reminded_at_s = 0.0
        self._told: set[str] = set()

    def run(self, stopped: Callable[[], bool]) -> None:
        """Until it is stopped, or standard input ends."""
        wait_s, last_fault = _RETRY_S[0], None
        while not stopped():
            frames = self.sender.frames
            try:
                fault = self._follow(stopped)
            except Unreachable as error:
                fault = str(error)
            except OSError as error:
                fault = error.strerror or type(error).__name__
            self.connected = False
            if self.source.ends or stopped():
                return
            if self.sender.frames > frames:
                wait_s, last_fault = _RETRY_S[0], None
            if fault != last_fault or time.monotonic() > self._reminded_at_s + _REMIND_S:
                log.warning("%s: %s. Trying again", self.source.name, fault)
                last_fault, self._reminded_at_s = fault, time.monotonic()
            until_s, wait_s = time.monotonic() + wait_s, min(2 * wait_s, _RETRY_S[1])
            while not stopped() and (left_s := until_s - time.monotonic()) > 0:
                time.sleep(min(left_s, WAIT_S))
                self._chores()

    def _follow(self, stopped: Callable[[], bool]) -> str:
        """Read one connection, and say why it ended."""
        source, assembler = self.source, Assembler(self._decoder, self.source.in_messages)
        try:
            with closing(source.connect()) as blocks:
                heard_at_s = None
                for block in blocks:
                    now_s = time.monotonic()
                    if heard_at_s is None:
                        self.connected, self.connections, heard_at_s = True, self.connections + 1, now_s
                        log.log(
                            logging.INFO if self.connections < 10 else logging.DEBUG,
                            "reading %s",
                            source.name,
                        )
                    if block:
                        heard_at_s = now_s
                        self._take(assembler.feed(block), now_s)
                    self._chores()
                    if source.can_wait:
                        self.sender.wait_until_fewer_than(_MOST_AHEAD)
                    if stopped():
                        break
                    # In a break there is nothing to miss, but a dead connection must be found before play.
                    patience_s = RECONNECT_AFTER_S * (1 if self.match.is_playing else 8)
                    if source.is_network and now_s - heard_at_s > patience_s:
                        return f"nothing has come for {patience_s:.0f} s"
            return "the connection was closed" if source.is_network else "it has been replaced"
        finally:
            records, torn = assembler.finish()
            self._take(records, time.monotonic())
            self.left_out.add(TORN, torn)

    def _take(self, records: list[bytes], arrived_s: float) -> None:
        frames = self.sender.frames
        for record in records:
            self._send(self.match.take(record))
        if self.sender.frames > frames:
            self.framed_at_s = time.monotonic()
            self.on_sent(self.framed_at_s - arrived_s)

    def _send(self, messages: Iterable[Outgoing]) -> None:
        for message in messages:
            self.sender.send(message)
            if self.recorder:
                self.recorder.add(message.value)

    def _chores(self) -> None:
        self.sender.check()
        now_s = time.monotonic()
        if now_s < self._chores_at_s:
            return
        self._chores_at_s = now_s + _CHORES_EVERY_S
        self.match.reread_metadata()
        if now_s - self.framed_at_s > BREAK_AFTER_S:
            self._send(self.match.on_silence())
        if self.recorder:
            self.recorder.flush()
        for what in self.left_out.counts.keys() - self._told:
            self._told.add(what)
            log.info("leaving out %s", what)
