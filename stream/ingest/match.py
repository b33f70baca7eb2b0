"""One live match: a provider's records in, and the frames topic's messages out. No I/O but its metadata."""

import logging
from collections.abc import Iterator

from ...errors import PitchpulseError
from ...schema.frames import KICK_OFF_CLOCK_S, PERIODS, Marker, Match
from ...tracking.framing import Framer
from ...tracking.providers import Delivery
from ...tracking.sightings import OUTSIDE_PERIODS, LeftOut, Omissions, Sighting
from ..replay.live_input import LIVE_RUN
from ..replay.outgoing import Outgoing, outgoing_marker

log = logging.getLogger(__name__)

RESENT = "lines that were sent before"
_REMEMBERED = 200_000
"""Of lines, at the least: a whole match at 25 frames a second."""
_FULL_TIME_S = [*(KICK_OFF_CLOCK_S[period] for period in PERIODS[1:]), 0]
_RUN = f',"run":"{LIVE_RUN}"}}'.encode()


class LiveMatch:
    def __init__(self, delivery: Delivery, match_id: str | None, left_out: Omissions) -> None:
        assert delivery.layout.decoder
        self._delivery, self._left_out = delivery, left_out
        self._versions = self._metadata_versions()
        sheet = delivery.sheet()
        self._decoder, self.framer = (
            delivery.layout.decoder(sheet, left_out),
            Framer(sheet, left_out, match_id),
        )
        self.described_id, self._lines = sheet.match_id, 0
        self._recent: set[int] = set()
        self._older: set[int] = set()
        self._last: Sighting | None = None
        """None during a break."""

    @property
    def is_playing(self) -> bool:
        return self._last is not None

    def take(self, record: bytes) -> Iterator[Outgoing]:
        self._lines += 1
        if not record or self._was_sent(record):
            return
        outside = self._left_out.counts[OUTSIDE_PERIODS]
        try:
            entry = self._decoder.take(record, "line", self._lines)
            if isinstance(entry, Marker):
                yield outgoing_marker(0, entry, self.framer.match_id or str(entry.match.id), LIVE_RUN)
            elif entry:
                line = self.framer.line(entry)[:-1] + _RUN
                if self._last and self._last.period != entry.period:
                    yield from self._end_period()
                self._last = entry
                yield Outgoing(0, self.framer.match_id or "", LIVE_RUN, "frame", entry.frame_id, line)
            elif self._left_out.counts[OUTSIDE_PERIODS] > outside:
                yield from self._end_period()
        except LeftOut as why:
            self._left_out.add(str(why))
        except PitchpulseError as why:
            self._left_out.bad(f"line {self._lines}", why)

    def on_silence(self) -> Iterator[Outgoing]:
        """A feed that stops once time is up, without the ball in play, has reached a break."""
        last = self._last
        if last and not last.in_play and self.framer.clock_s >= _FULL_TIME_S[last.period]:
            yield from self._end_period()

    def _end_period(self) -> Iterator[Outgoing]:
        if self._last:
            log.info("the %s is over", PERIODS[self._last.period])
            yield outgoing_marker(0, Marker("period_end", Match("")), self.framer.match_id or "", LIVE_RUN)
            self._last = None

    def _was_sent(self, record: bytes) -> bool:
        """A server may start again from the top for a client that reconnects."""
        digest = hash(record)
        if digest in self._recent or digest in self._older:
            self._left_out.add(RESENT)
            return True
        if len(self._recent) >= _REMEMBERED:
            self._recent, self._older = set(), self._recent
        self._recent.add(digest)
        return False

    def reread_metadata(self) -> None:
        """If a file has changed. One that is half written, or of another match, is passed over."""
        if (versions := self._metadata_versions()) == self._versions:
            return
        self._versions = versions
        try:
            sheet = self._delivery.sheet()
            if self.described_id and sheet.match_id not in (None, self.described_id):
                raise PitchpulseError(f"it is now of match {sheet.match_id}: start ingest again for that")
        except (PitchpulseError, OSError) as error:
            log.warning("the metadata has changed, and the old is kept: %s", error)
            return
        self._decoder.use(sheet)
        self.framer.use(sheet)
        log.info("the metadata has changed, and has been read again")

    def _metadata_versions(self) -> list[tuple[int, int] | None]:
        found = [path.stat() if path.exists() else None for path in self._delivery.paths]
        return [one and (one.st_mtime_ns, one.st_size) for one in found]
