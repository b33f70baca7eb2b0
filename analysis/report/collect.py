"""What a report needs of a match beyond its digest: drawings, places, totals, set pieces and damage."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

from ...exports.video import VideoClock
from ...schema.events import Event, Restart
from ...schema.frames import Period, Side
from ...schema.outcomes import OUTCOME_NAMES, headline, headline_name
from ...schema.outputs import PhaseEvent, Valuation
from ...schema.readings import READINGS_HZ, Reading
from ...schema.topics import VALUATIONS
from ...stream.engine.results import Results
from ...tracking.archive import Chunk
from ..chances import Chance
from ..digest import Digest, Digests
from ..totals import MatchTotals
from . import scenes
from .scenes import Scene

DEFAULT_DEPTH_M = 35.0
SITUATIONS_SHOWN = 2
_ONE_LOSS_S = 10.0


@dataclass
class Loss:
    """A stretch in which lines were rejected."""

    after: Valuation | None
    until: Valuation | None = None
    lines: int = 0


class MatchRecord(Digest):
    def __init__(self, depth_m: float, first: Valuation, video: VideoClock) -> None:
        super().__init__(first, video)
        self.depth_m, self.totals = depth_m, MatchTotals(READINGS_HZ)
        self.outcome = OUTCOME_NAMES[0]
        """Which value is the model's headline."""
        self.scenes: dict[int, Scene] = {}
        """By phase."""
        self.situations: list[tuple[Scene, Scene]] = []
        """Each phase's best and worst at the depth."""
        self.places: defaultdict[tuple[Side, str], list[float]] = defaultdict(lambda: [0.0, 0.0, 0])
        """Sums of x and y, with each team attacking +x, and their count."""
        self.restarts: list[tuple[Restart, float | None]] = []
        """Each with its value as the ball was placed."""
        self.losses: list[Loss] = []
        self.last: Valuation | None = None
        self._placed: list[Valuation] = []
        self._directions: dict[int, int] = {}
        self._readings: defaultdict[int, dict[int, Reading]] = defaultdict(dict)

    def add_valuation(self, valuation: Valuation, line: bytes) -> None:
        super().add_valuation(valuation, line)
        self.totals.add_valuation(valuation)
        if valuation.period_s is not None:
            self.last = valuation
        if valuation.status == "set_piece":
            self._placed.append(valuation)
        elif valuation.phase is not None and valuation.direction:
            self._directions[valuation.phase] = valuation.direction

    def add_others(self, results: Results, key: tuple[str, str | None]) -> None:
        for reading in results.readings:
            if (reading.match, reading.run) == key and reading.phase is not None:
                self.totals.add_reading(reading)
                self._readings[reading.phase][reading.seq] = reading
                direction = self._directions[reading.phase]
                for player in reading.players:
                    if player.player is not None:
                        sums = self.places[player.team, player.player]
                        turn = direction if player.team == reading.team else -direction
                        sums[:] = sums[0] + turn * player.x, sums[1] + turn * player.y, sums[2] + 1
        super().add_others(results, key)

    def add_event(self, event: Event) -> None:
        super().add_event(event)
        self.totals.add_event(event)
        if isinstance(event, Restart):
            before = [one for one in self._placed if one.seq <= event.seq]
            same = before and (before[-1].team, before[-1].restart) == (event.team, event.kind)
            self.restarts.append((event, headline(before[-1]) if same else None))
            del self._placed[: len(before)]

    def end_phase(self, end: PhaseEvent, valuations: list[Valuation]) -> Chance | None:
        chance, readings = super().end_phase(end, valuations), self._readings.pop(end.phase, {})
        self.outcome = headline_name(end.start) or self.outcome
        if chance and chance.peak and (scene := scenes.key_moment(valuations, readings, chance.peak)):
            self.scenes[end.phase] = scene
        from_centre_m = self.line_ups.pitch_m[0] / 2 - self.depth_m
        if extremes := scenes.extremes_at_depth(valuations, readings, from_centre_m):
            self.situations.append(extremes)
        return chance

    def direction_of(self, phase: int | None) -> int | None:
        return None if phase is None else self._directions.get(phase)

    def lose(self, lines: int, after: Valuation | None, until: Valuation | None) -> None:
        last = self.losses[-1] if self.losses else None
        ended = last and (last.until or last.after)
        if last is None or (after and not (ended and _are_close(ended, after))):
            self.losses.append(last := Loss(after))
        last.lines, last.until = last.lines + lines, until


def _are_close(earlier: Valuation, later: Valuation) -> bool:
    return earlier.period == later.period and (later.period_s or 0) - (earlier.period_s or 0) < _ONE_LOSS_S


class Collector(Digests[MatchRecord]):
    def __init__(self, depth_m: float, video_offsets: Mapping[Period, float]) -> None:
        super().__init__(partial(MatchRecord, depth_m), video_offsets)
        self.has_video = bool(video_offsets)
        self.rejected = self.dropped = 0
        self.phases = 0
        self._last: Valuation | None = None
        self._unplaced = 0
        """Rejected lines since the last frame. The next one ends their stretch."""

    def add(self, chunk: Chunk, results: Results) -> None:
        super().add(chunk, results)
        self.rejected += len(results.rejects)
        self.dropped += results.dropped
        self.phases += sum(event.event == "end" for event in results.phases)
        valuations = results.topics[VALUATIONS.name]
        lines: list[tuple[int, Valuation | None]] = [
            *zip(valuations.positions, valuations.messages, strict=True)
        ]
        if results.rejects or self._unplaced:
            lines = sorted(
                lines + [(one.position, None) for one in results.rejects], key=lambda line: line[0]
            )
        for _, valuation in lines:
            if valuation is None:
                self._unplaced += 1
            elif valuation.period_s is not None:
                self._place_losses(valuation)
                self._last = valuation
        if not chunk.lines:
            self._place_losses(None)

    def _place_losses(self, until: Valuation | None) -> None:
        if self._unplaced and (near := self._last or until):
            same_match = until and (until.match, until.run) == (near.match, near.run)
            self.matches[near.match, near.run].lose(self._unplaced, self._last, until if same_match else None)
            self._unplaced = 0
