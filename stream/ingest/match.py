"""One live match: a provider's records in, and the frames topic's messages out. No I/O but its metadata."""

import logging
from collections.abc import Iterator

from msgspec import structs

from ...errors import PitchpulseError
from ...schema.frames import KICK_OFF_CLOCK_S, PERIODS, Frame, Marker, Match
from ...tracking.framing import Framer
from ...tracking.providers import Delivery
from ...tracking.sightings import OUTSIDE_PERIODS, LeftOut, Omissions

log = logging.getLogger(__name__)

RESENT = "lines that were sent before"
_REMEMBERED = 200_000
"""Of lines, at the least: a whole match at 25 frames a second."""
_FULL_TIME_S = dict(zip(PERIODS, (*[*KICK_OFF_CLOCK_S.values()][1:], 0), strict=True))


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
        self._last: Frame | None = None
        """None during a break."""

    @property
    def is_playing(self) -> bool:
        return self._last is not None

    def take(self, record: bytes) -> Iterator[Frame | Marker]:
        self._lines += 1
        if not record or self._was_sent(record):
            return
        outside = self._left_out.counts[OUTSIDE_PERIODS]
        try:
            entry = self._decoder.take(record, "line", self._lines)
            if isinstance(entry, Marker):
                yield structs.replace(entry, match=Match(self.framer.match_id or entry.match.id))
            elif entry:
                frame = self.framer.frame(entry)
                if self._last and self._last.period != frame.period:
                    yield from self._end_period()
                self._last = frame
                yield frame
            elif self._left_out.counts[OUTSIDE_PERIODS] > outside:
                yield from self._end_period()
        except LeftOut as why:
            self._left_out.add(str(why))
        except PitchpulseError as why:
            self._left_out.bad(f"line {self._lines}", why)

    def on_silence(self) -> Iterator[Marker]:
        """A feed that stops once time is up, without the ball in play, has reached a break."""
        last = self._last
        if last and not last.ball.status and (last.clock or 0) >= _FULL_TIME_S[last.period]:
            yield from self._end_period()

    def _end_period(self) -> Iterator[Marker]:
        if self._last:
            log.info("the %s is over", self._last.period)
            yield Marker("period_end", Match(self._last.match.id))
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
