"""Takes frames and the engine's outputs, and keeps every output up to date. It knows nothing of Kafka."""

import logging
import time
from collections.abc import Callable, Iterable

import msgspec

from ...schema.codec import BadMessage, decode
from ...schema.events import Attempt, Event, Goal
from ...schema.frames import MAX_ID_LENGTH, MAX_MESSAGE_BYTES, STOPS_OF_PLAY, Frame, Marker
from ...schema.lineups import LineUps
from ...schema.outcomes import headline
from ...schema.outputs import PhaseEvent, Valuation
from ...stream.engine.results import Results
from ..metrics import FeedMetrics
from ..style import Style
from . import desk
from .channel import Channel, Client
from .clips import AFTER_S, MAX_CLIPS, Wish
from .director import Cue, Director
from .health import Link
from .match import MatchState, RunState, Stop
from .moments import decode_valuation
from .settings import MAIN, MAX_DELAY_S, Change, Settings, SettingsStore
from .story import decode_event
from .view import STALE_AFTER_S, View, look

log = logging.getLogger(__name__)

MAX_MATCHES = 512
REMEMBERED_S = 4 * 3600.0
MAX_DIRECTORS = 2048
READINGS_KEPT_S, WORTH_A_REPLAY = 20.0, 0.25


class _Head(msgspec.Struct):
    match: str
    run: str | None
    seq: int
    phase: int | None


_decode_phase = msgspec.json.Decoder(PhaseEvent).decode
_decode_head = msgspec.json.Decoder(_Head).decode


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
        style: Style | None = None,
    ) -> None:
        self.store = store or SettingsStore()
        self.stale_after_s = stale_after_s
        self.now = now
        self.style = style or Style()
        self.metrics = FeedMetrics()
        self.matches: dict[str, MatchState] = {}
        self.client_count = 0
        self.problem: str | None = None
        """Why messages are not coming in, if whatever brings them knows."""
        self.rebuilding = False
        self._channels: dict[str, dict[str, Channel]] = {}
        self._directors: dict[tuple[str, str], Director] = {}
        self._cutting: set[RunState] = set()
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
        for deed in results.events:
            self.add_event(msgspec.json.encode(deed), now)
        for reading in results.readings:
            self.add_reading(msgspec.json.encode(reading), now)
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
            match.health.framed(arrived)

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
        if (valuation := _read(decode_valuation, raw)) is None:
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
        if (event := _read(_decode_phase, raw)) and (run := self._run_of(event, arrived)):
            run.history.add_phase(event, arrived)
            if event.event == "end" and (headline(event.peak) or 0) >= WORTH_A_REPLAY:
                self._wish(run, arrived, "chance", event, event.phase, None)

    def add_event(self, raw: bytes, arrived: float) -> None:
        if b'"event":"touch"' in raw or (event := _read(decode_event, raw)) is None:
            return
        if (run := self._run_of(event, arrived)) and run.story.add(event.seq, raw, arrived):
            self._touched.add(event.match)
            if isinstance(event, Attempt | Goal):
                is_goal = isinstance(event, Goal) and event.confirmed
                player = None if isinstance(event, Goal) and event.own_goal else event.player
                self._wish(run, arrived, "goal" if is_goal else "shot", event, None, player)

    def add_reading(self, raw: bytes, arrived: float) -> None:
        """Only its head is decoded, as few readings are ever drawn."""
        if (head := _read(_decode_head, raw)) and (run := self._run_of(head, arrived)):
            delays = self.store.settings(head.match).delays.values()
            run.add_reading(head.seq, raw, arrived, max(READINGS_KEPT_S, *(2 + one for one in delays), 0))

    def _run_of(self, message: _Head | PhaseEvent | Event, arrived: float) -> RunState | None:
        match = self._match(message.match, valued=True)
        return match and match.run(message.run, arrived)

    def _wish(
        self,
        run: RunState,
        arrived: float,
        kind: str,
        deed: PhaseEvent | Event,
        phase: int | None,
        player: str | None,
    ) -> None:
        if deed.team and self.now() - arrived < MAX_DELAY_S and len(run.clips.wishes) < MAX_CLIPS:
            when = deed.period, deed.period_s or 0.0, run.history.clock_of(deed)
            run.clips.wishes.append(Wish(self.now() + AFTER_S, kind, deed.team, phase, *when, player))
            self._cutting.add(run)

    def add_past_valuation(self, raw: bytes, arrived: float) -> bool:
        """While `rebuilding`: the topic again from hours back. False if the message was of no use."""
        valuation = _read(decode_valuation, raw)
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
        return look(run, settings, until, self.stale_after_s, self.rebuilding)

    def cued(self, match_id: str, output: str = MAIN) -> tuple[View, Cue]:
        """Each call moves the output's director on."""
        view = self.view(match_id, output)
        director = self._director(match_id, output, view)
        return view, director.cue(view, output, self.now()) if director else Cue()

    def _director(self, match_id: str, output: str, view: View) -> Director | None:
        director = self._directors.pop((match_id, output), None)
        if view.run is None:
            return None
        if director is None or director.run is not view.run:
            director = Director(view.run)
        self._directors[match_id, output] = director
        if len(self._directors) > MAX_DIRECTORS:
            del self._directors[next(iter(self._directors))]
        return director

    def health(self, match_id: str) -> dict[str, Link]:
        match = self.matches[match_id]
        run = match.on_air
        has_stopped = bool(run and run.stop and run.stop.arrived >= run.heard)
        return match.health.links(self.now(), has_stopped, self.problem is None)

    def change(self, match_id: str, output: str, change: Change) -> Settings:
        """All of it or, if it raises, none."""
        if self.store.is_repeat(change):
            return self.store.settings(match_id)
        desk.check_graphics(change)
        view, cue = self.cued(match_id, output)
        director = self._director(match_id, output, view)
        playhead = change.replay and desk.playhead_after(change.replay, director, self.now())
        settings = self.store.change(match_id, output, change, desk.verdicts_after(change, view, cue.told))
        if director and change.replay:
            director.replay = playhead
        self._publish(match_id)
        return settings

    def join(self, match_id: str, output: str, client: Client) -> None:
        """A client may join before its match has begun."""
        outputs = self._channels.setdefault(match_id, {})
        outputs.setdefault(output, Channel(match_id, output, self.style)).join(client)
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
        if not delayed_only:
            for run in self._cutting:
                run.cut_clips(self.now())
            self._cutting = {run for run in self._cutting if run.clips.wishes}
        for match_id in self._channels:
            if not delayed_only or any(self.store.settings(match_id).delays.values()):
                self._publish(match_id)

    def forget_old_matches(self) -> None:
        horizon = self.now() - REMEMBERED_S
        self.matches = {match.id: match for match in self.matches.values() if match.heard > horizon}
        self._directors = {key: one for key, one in self._directors.items() if key[0] in self.matches}
        for match in self.matches.values():
            if match.heard < self.now() - MAX_DELAY_S - self.stale_after_s:
                for run in match.runs.values():
                    run.keep_only_the_last_frame()

    def _publish(self, match_id: str) -> None:
        for channel in self._channels.get(match_id, {}).values():
            if missed := channel.publish(*self.cued(match_id, channel.output), self.now()):
                self.metrics.skipped.inc(missed)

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


def _read[M: Valuation | PhaseEvent | Event | _Head](decode: Callable[[bytes], M], raw: bytes) -> M | None:
    """None for a message that is unreadable, or beyond the limits."""
    try:
        message = decode(raw)
    except msgspec.DecodeError, UnicodeDecodeError, RecursionError:
        return None
    is_small = len(raw) <= MAX_MESSAGE_BYTES and len(message.match) <= MAX_ID_LENGTH
    return message if is_small and max(abs(message.seq), abs(message.phase or 0)) < 2**63 else None
