"""Takes frames, valuations and phase events, and keeps every output up to date. It knows nothing of Kafka."""

import logging
import time
from collections.abc import Callable, Iterable

import msgspec

from ...schema.codec import BadMessage, decode
from ...schema.frames import MAX_ID_LENGTH, MAX_MESSAGE_BYTES, STOPS_OF_PLAY, Frame, Marker
from ...schema.lineups import LineUps
from ...schema.outputs import PhaseEvent, Valuation
from ...stream.engine.results import Results
from ..metrics import FeedMetrics
from . import views
from .channel import Channel, Client
from .match import MatchState, Stop, decode_valuation
from .settings import MAIN, MAX_DELAY_S, Change, Settings, SettingsStore
from .views import STALE_AFTER_S, View

log = logging.getLogger(__name__)

MAX_MATCHES = 512
REMEMBERED_S = 4 * 3600.0

_decode_phase = msgspec.json.Decoder(PhaseEvent).decode
_UNREADABLE = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)


class Hub:
    """Use it from one thread. After adding messages, call `flush`; for delays and fades, call `tick` often.

    `arrived` is when a message's frame reached Kafka, in epoch seconds. A valuation is due on air at that
    time plus the output's delay, and is never aired more than `stale_after_s` later.
    """

    def __init__(
        self,
        store: SettingsStore | None = None,
        stale_after_s: float = STALE_AFTER_S,
        now: Callable[[], float] = time.time,
    ) -> None:
        self.store = store or SettingsStore()
        self.stale_after_s = stale_after_s
        self.now = now
        self.metrics = FeedMetrics()
        self.matches: dict[str, MatchState] = {}
        self.client_count = 0
        self.problem: str | None = None
        """Why messages are not coming in, if whatever brings them knows."""
        self.rebuilding = False
        self._channels: dict[str, dict[str, Channel]] = {}
        self._touched: set[str] = set()
        self._warned_at = 0.0
        self.metrics.clients.set_function(lambda: self.client_count)
        self.metrics.matches.set_function(lambda: len(self.matches))
        self.metrics.rebuilding.set_function(lambda: self.rebuilding)

    def push(self, frames: Iterable[bytes], results: Results) -> None:
        """Air what an engine in this process has just made of `frames`."""
        now = self.now()
        for raw in frames:
            self.add_frame(raw, now)
        for event in results.phases:
            self.add_phase(msgspec.json.encode(event), now)
        for valuation in results.valuations:
            self.add_valuation(msgspec.json.encode(valuation), now)
        self.flush()

    def add_frame(
        self, raw: bytes, arrived: float, key: bytes | None = None, partition: int | None = None
    ) -> None:
        message = _read_frame(raw, key)
        if isinstance(message, Marker):
            self._mark(message, arrived)
        elif message and (match := self._match(str(message.match.id), valued=False)):
            run = match.run(message.run, arrived)
            run.add_frame(message, arrived)
            run.note_partition(partition, arrived)

    def add_past_frame(self, raw: bytes, arrived: float, key: bytes | None) -> None:
        """After a start: a message from before it, for the names and markers that are not sent again."""
        message = _read_frame(raw, key)
        if isinstance(message, Marker):
            self._mark(message, arrived)
        elif (
            message
            and (match := self.matches.get(str(message.match.id)))
            and (run := match.runs.get(message.run))
        ):
            run.recalled.learn(message)

    def finish_recalling(self) -> None:
        """What `add_past_frame` has learnt stands wherever nothing newer is known."""
        for match in self.matches.values():
            for run in match.runs.values():
                run.line_ups.fall_back_on(run.recalled)
                run.recalled = LineUps()

    def _mark(self, marker: Marker, arrived: float) -> None:
        match = self.matches.get(str(marker.match.id))
        for run in match.runs.values() if match and marker.event in STOPS_OF_PLAY else ():
            if marker.applies_to(run.id) and (run.stop is None or run.stop.arrived <= arrived):
                run.stop = Stop(arrived, "ended" if marker.event == "match_end" else "break")

    def add_valuation(self, raw: bytes, arrived: float) -> None:
        outcomes = self.metrics.valuations
        if (valuation := self._read_valuation(raw)) is None:
            return outcomes["unreadable"].inc()
        if (match := self._match(valuation.match, valued=True)) is None:
            return outcomes["over_limit"].inc()
        run = match.run(valuation.run, arrived)
        if not run.add_valuation(valuation, raw, arrived):
            return outcomes["repeat"].inc()
        match.valued(run, arrived)
        if not self.rebuilding:
            run.history.add_valuation(valuation, arrived)
        latency_s = max(self.now() - arrived, 0.0)
        outcomes["fresh" if latency_s < self.stale_after_s else "late"].inc()
        if self.problem is None:
            run.latencies_s.append(latency_s)
            self.metrics.latency.observe(latency_s)
        self._touched.add(match.id)

    def add_phase(self, raw: bytes, arrived: float) -> None:
        try:
            event = _decode_phase(raw)
        except _UNREADABLE:
            return
        if _within_limits(raw, event) and (match := self._match(event.match, valued=True)):
            match.run(event.run, arrived).history.add_phase(event, arrived)

    def add_past_valuation(self, raw: bytes, arrived: float) -> bool:
        """While `rebuilding`: the topic again from hours back. False if the message was of no use."""
        valuation = self._read_valuation(raw)
        if valuation is None or (match := self._match(valuation.match, valued=True, make_room=False)) is None:
            return False
        run = match.run(valuation.run, arrived)
        if not run.moments or run.moments[-1].arrived <= arrived:
            # A match in its interval, or over, has nothing in the recent part of the topic.
            run.add_valuation(valuation, raw, arrived)
            match.valued(run, arrived)
        run.history.add_valuation(valuation, arrived)
        return True

    def finish_rebuilding(self) -> None:
        """Add to each history what was aired while it was being read."""
        for match in self.matches.values():
            for run in match.runs.values():
                for moment in run.moments:
                    if moment.arrived >= run.history.reached:
                        run.history.add_valuation(decode_valuation(moment.raw_valuation), moment.arrived)
        self.rebuilding = False

    def view(self, match_id: str, output: str = MAIN) -> View:
        match, settings = self.matches.get(match_id), self.store.settings(match_id)
        until = self.now() - settings.delay_s(output)
        run = match and (match.on_air or next(iter(match.runs.values())))
        return views.look(run, settings, until, self.stale_after_s, self.rebuilding)

    def change(self, match_id: str, output: str, change: Change) -> Settings:
        settings = self.store.change(match_id, output, change)
        self._publish(match_id)
        return settings

    def join(self, match_id: str, output: str, client: Client) -> None:
        """A client may join before its match has begun."""
        outputs = self._channels.setdefault(match_id, {})
        outputs.setdefault(output, Channel(match_id, output)).join(client)
        self.client_count += 1
        self._publish(match_id)

    def leave(self, match_id: str, output: str, client: Client) -> None:
        outputs = self._channels[match_id]
        outputs[output].leave(client)
        self.client_count -= 1
        if not outputs[output].clients:
            del outputs[output]
        if not outputs:
            del self._channels[match_id]

    def watchers(self, match_id: str) -> int:
        return sum(len(channel.clients) for channel in self._channels.get(match_id, {}).values())

    def flush(self) -> None:
        for match_id in self._touched:
            self._publish(match_id)
        self._touched.clear()

    def tick(self, delayed_only: bool = False) -> None:
        for match_id in self._channels:
            if not delayed_only or any(self.store.settings(match_id).delays.values()):
                self._publish(match_id)

    def forget_old_matches(self) -> None:
        horizon = self.now() - REMEMBERED_S
        self.matches = {match.id: match for match in self.matches.values() if match.heard > horizon}
        for match in self.matches.values():
            if match.heard < self.now() - MAX_DELAY_S - self.stale_after_s:
                for run in match.runs.values():
                    run.keep_only_the_last_frame()

    def _publish(self, match_id: str) -> None:
        for channel in self._channels.get(match_id, {}).values():
            if missed := channel.publish(self.view(match_id, channel.output), self.now()):
                self.metrics.skipped.inc(missed)

    def _read_valuation(self, raw: bytes) -> Valuation | None:
        try:
            valuation = decode_valuation(raw)
        except _UNREADABLE:
            return None
        return valuation if _within_limits(raw, valuation) else None

    def _match(self, match_id: str, valued: bool, make_room: bool = True) -> MatchState | None:
        if match := self.matches.get(match_id):
            return match
        if len(self.matches) >= MAX_MATCHES and not (make_room and self._make_room(valued)):
            if valued and make_room and self.now() > self._warned_at + 60:
                self._warned_at = self.now()
                log.error(
                    "match %r is not on air: the feed has its limit of %d live ones", match_id, MAX_MATCHES
                )
            return None
        match = self.matches[match_id] = MatchState(match_id)
        return match

    def _make_room(self, valued: bool) -> bool:
        """Drop a match that has ended or long been silent. For one with values, also one that has none."""
        horizon = self.now() - MAX_DELAY_S - self.stale_after_s
        spare = [
            match
            for match in self.matches.values()
            if match.has_ended() or (valued and (match.on_air is None or match.heard < horizon))
        ]
        if not spare:
            return False
        del self.matches[
            min(
                spare,
                key=lambda m: (m.id in self._channels, m.on_air is not None, not m.has_ended(), m.heard),
            ).id
        ]
        return True


def _read_frame(raw: bytes, key: bytes | None) -> Frame | Marker | None:
    try:
        message = decode(raw)
    except BadMessage:
        return None  # The worker counts and reports these.
    return message if key is None or key == str(message.match.id).encode() else None


def _within_limits(raw: bytes, message: Valuation | PhaseEvent) -> bool:
    numbers = (message.seq, message.phase or 0)
    return (
        len(raw) <= MAX_MESSAGE_BYTES
        and len(message.match) <= MAX_ID_LENGTH
        and max(map(abs, numbers)) < 2**63
    )
