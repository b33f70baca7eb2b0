"""A match played through the engine and the hub, in real time on a clock that the test turns."""

from collections import defaultdict

import msgspec

from pitchpulse.feed.state import vmix
from pitchpulse.feed.state.hub import Hub
from pitchpulse.feed.state.settings import Change
from pitchpulse.schema.codec import event_time
from pitchpulse.stream import Engine
from support.scenes import lines_of

TICK_S = 0.1
PARTS = ("style", "board", "layers", "clip")


class Screen:
    """A client that keeps what it is sent, each picture with the parts as they then stood."""

    def __init__(self):
        self.pictures, self.parts = [], {}

    def offer(self, packet):
        picture = msgspec.json.decode(packet[packet.index(b'{"match"') :])
        self.parts |= {name: picture[name] for name in PARTS if name in picture}
        self.pictures.append(picture | self.parts)
        return True

    @property
    def now(self):
        return self.pictures[-1]

    def spells(self, read):
        """(what, from, until, the next picture) for each stretch in which `read` gave the same."""
        start = self.pictures[0]
        for picture in self.pictures:
            if read(picture) != read(start):
                yield read(start), start["sent"], picture["sent"], picture
                start = picture


class Rehearsal:
    def __init__(self, match="m", **hub_options):
        self.time, self.match, self._last_s = 1e9, match, None
        self.hub, self.engine = Hub(now=lambda: self.time, **hub_options), Engine(players_hz=5)
        self.screen = self.watch()

    def watch(self, output="main"):
        self.hub.join(self.match, output, screen := Screen())
        return screen

    def set(self, output="main", **change):
        self.hub.change(self.match, output, msgspec.convert(change, Change))
        return self

    def row(self, output="main"):
        return vmix.row(self.match, *self.hub.cued(self.match, output), self.hub.style)

    def wait(self, seconds):
        until = self.time + seconds
        while self.time + TICK_S < until:
            self.time += TICK_S
            self.hub.tick()
        self.time = until
        self.hub.tick()
        return self

    def play(self, messages, longest_gap_s=1e9):
        hub, lines = self.hub, lines_of(messages)
        takers = {"phases": hub.add_phase, "events": hub.add_event, "players": hub.add_reading}
        takers["valuations"] = hub.add_valuation
        results, outputs = self.engine.process(lines), defaultdict(list)
        for name, take in takers.items():
            for position, message in zip(
                results.topics[name].positions, results.topics[name].messages, strict=True
            ):
                outputs[position].append((take, msgspec.json.encode(message)))
        for position, line in enumerate(lines):
            if b'"teams"' in line:
                time_s = event_time(msgspec.json.decode(line)["timestamp"])
                self.wait(min(time_s - (self._last_s or time_s), longest_gap_s))
                self._last_s = time_s
            hub.add_frame(line, self.time)
            for take, raw in outputs[position]:
                take(raw, self.time)
            hub.flush()
        return self
