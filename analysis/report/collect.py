"""Gathers a report's material in one pass over the engine's results. Only open phases are held whole."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field

from ...errors import PitchpulseError
from ...exports.video import VideoClock
from ...schema.codec import decode
from ...schema.frames import SIDES, Frame, Period, Side
from ...schema.lineups import LineUp, LineUps, may_have_names
from ...schema.outcomes import OUTCOME_NAMES, headline, headline_name
from ...schema.outputs import PhaseEvent, Valuation
from ...schema.topics import VALUATIONS
from ...stream.engine.results import Results
from ...tracking.archive import Chunk
from ..momentum import MatchClock, Momentum
from . import findings
from .findings import Credit, LiveFrame, Passage, PhaseLine

MAX_MATCHES = 100
PASSAGES_SHOWN = 6
SITUATIONS_SHOWN = 3
DEFAULT_DEPTH_M = 35.0


@dataclass
class TeamRecord:
    line_up: LineUp
    credits: defaultdict[str, Credit] = field(default_factory=lambda: defaultdict(Credit))
    surges: int = 0
    best_phase: Passage | None = None


class MatchRecord:
    """All that the report says of one run of one match."""

    def __init__(self, first: Valuation, depth_m: float) -> None:
        self.first = first
        self.depth_m = depth_m
        self.line_ups = LineUps()
        self.outcome = OUTCOME_NAMES[0]
        """Which value is the model's headline."""
        self.squads: dict[Side, TeamRecord] = {side: TeamRecord(self.line_ups[side]) for side in SIDES}
        self.statuses: Counter[str] = Counter()
        self.days: Counter[str] = Counter()
        """Live frames by their date, which a wild timestamp cannot outvote."""
        self.momentum = Momentum()
        self.phases: list[PhaseLine] = []
        self.passages: list[Passage] = []
        self.best: list[Passage] = []
        self.worst: list[Passage] = []
        self._clock = MatchClock()
        self._period: Period | None = None
        self._open: defaultdict[int, list[LiveFrame]] = defaultdict(list)

    def add_frame(self, valuation: Valuation, line: bytes) -> None:
        self.statuses[valuation.status] += 1
        self._clock.read(valuation)
        new_period = valuation.period != self._period
        if new_period:
            self._period = valuation.period
        if new_period or may_have_names(line):
            self._learn(line)
        if valuation.phase is not None:
            self._open[valuation.phase].append(
                LiveFrame(
                    round((valuation.phase_s or 0.0) * 1000), headline(valuation) or 0.0, valuation, line
                )
            )

    def end_phase(self, end: PhaseEvent, video_s: float) -> None:
        moments = self._open.pop(end.phase, None)
        if not moments:
            return
        first, squad = moments[0], self.squads[end.team]
        self.outcome = headline_name(first.valuation) or self.outcome
        clock_s = self._clock_s(first.valuation)
        line = findings.phase_line(moments, end, clock_s, video_s)
        self.phases.append(line)
        self.days[end.timestamp[:10]] += len(moments)
        for moment in moments:
            self.momentum.add(
                end.period, clock_s + (moment.at_ms - first.at_ms) / 1000, end.team, moment.value
            )
        for player, credit in findings.credits(moments):
            squad.credits[player].add(credit)

        if line.duration_s >= 2 and (squad.best_phase is None or line.gain > squad.best_phase.score):
            squad.best_phase = self._passage(line.gain, findings.each_second(moments))
        if rise := findings.largest_rise(moments):
            _keep(self.passages, self._passage(*rise), PASSAGES_SHOWN)
        if extremes := findings.extremes_at_depth(moments, self.line_ups.pitch_m[0] / 2 - self.depth_m):
            best, worst = extremes
            _keep(self.best, self._passage(best[-1].value, best), SITUATIONS_SHOWN)
            # Spares, because a phase among the best is not shown among the worst too.
            _keep(self.worst, self._passage(-worst[-1].value, worst), 2 * SITUATIONS_SHOWN)

    def _passage(self, score: float, moments: list[LiveFrame]) -> Passage:
        return Passage(score, self._clock_s(moments[-1].valuation), moments)

    def _clock_s(self, valuation: Valuation) -> float:
        return self._clock.seconds(valuation)

    def _learn(self, line: bytes) -> None:
        frame = decode(line)
        assert isinstance(frame, Frame)
        self.line_ups.learn(frame)


def _keep(top: list[Passage], passage: Passage, count: int) -> None:
    top.append(passage)
    top.sort(key=lambda kept: -kept.score)
    del top[count:]


class Collector:
    """Give it every chunk of a file with its results, the engine's `finish()` included."""

    def __init__(
        self, depth_m: float = DEFAULT_DEPTH_M, video_offsets: Mapping[Period, float] | None = None
    ) -> None:
        self.matches: dict[tuple[str, str | None], MatchRecord] = {}
        self.has_video = bool(video_offsets)
        self.rejected = 0
        self.dropped = 0
        self._depth_m = depth_m
        self._video = VideoClock(video_offsets or {})

    def add(self, chunk: Chunk, results: Results) -> None:
        self.rejected += len(results.rejects)
        self.dropped += results.dropped
        self._video.see(results.valuations)
        valuations = results.topics[VALUATIONS.name]
        for valuation, position in zip(valuations.messages, valuations.positions, strict=True):
            record = self.matches.get((valuation.match, valuation.run)) or self._admit(valuation)
            record.add_frame(valuation, chunk.lines[position])
        for event in results.phases:
            record = self.matches[event.match, event.run]
            if event.event == "end":
                record.end_phase(event, self._video.seconds(event))
            elif event.event == "surge" and (event.swing or 0) > 0:
                record.squads[event.team].surges += 1

    def _admit(self, first: Valuation) -> MatchRecord:
        if len(self.matches) >= MAX_MATCHES:
            raise PitchpulseError(f"the file has more than {MAX_MATCHES} matches, which is a report's limit")
        record = self.matches[first.match, first.run] = MatchRecord(first, self._depth_m)
        return record
