"""The course of each match, from one pass over the engine's results. Only open phases are held whole."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from datetime import date

from ..errors import PitchpulseError
from ..exports.video import VideoClock
from ..schema.codec import decode
from ..schema.events import Event
from ..schema.frames import SIDES, Frame, Period, Side
from ..schema.lineups import LineUps, may_have_names
from ..schema.outcomes import headline
from ..schema.outputs import PhaseEvent, Valuation
from ..schema.topics import VALUATIONS
from ..stream.engine.results import Results
from ..tracking.archive import Chunk
from ..tracking.framing import day_of
from .chances import Chance, chance_of, ranked
from .coverage import Coverage
from .momentum import MatchClock, Momentum, Span, axis, clock_text
from .scoring import Scoring

MAX_MATCHES = 100


class Digest:
    """Of one run of one match."""

    def __init__(self, first: Valuation, video: VideoClock) -> None:
        self.first, self.video = first, video
        self.line_ups, self.momentum = LineUps(), Momentum()
        self.scoring, self.coverage = Scoring(), Coverage()
        self.statuses: Counter[str] = Counter()
        self.possession_ms: Counter[Side] = Counter()
        self.clock = MatchClock()
        self._attacks: list[Chance] = []
        self._days: Counter[str] = Counter()
        self._period: Period | None = None
        self._open: defaultdict[int, list[Valuation]] = defaultdict(list)

    def add_valuation(self, valuation: Valuation, line: bytes) -> None:
        self.statuses[valuation.status] += 1
        period, clock_s = self.clock.read(valuation)
        if clock_s is not None:
            self.coverage.add(period, clock_s, valuation.status)
            if valuation.phase is not None and valuation.team:
                self.momentum.add(period, clock_s, valuation.team, headline(valuation) or 0.0)
                self._open[valuation.phase].append(valuation)
        if valuation.period != self._period or may_have_names(line):
            self._period, frame = valuation.period, decode(line)
            assert isinstance(frame, Frame)
            self.line_ups.learn(frame)

    def add_others(self, results: Results, key: tuple[str, str | None]) -> None:
        """A batch's events and phases, after its valuations."""
        for event in results.events:
            if (event.match, event.run) == key:
                self.add_event(event)
        for end in results.phases:
            if end.event == "end" and (end.match, end.run) == key:
                self.end_phase(end, self._open.pop(end.phase, []))

    def add_event(self, event: Event) -> None:
        self.scoring.add(event)

    def end_phase(self, end: PhaseEvent, valuations: list[Valuation]) -> Chance | None:
        self._days[end.timestamp[:10]] += len(valuations)
        self.possession_ms[end.team] += round(1000 * (end.duration_s or 0.0))
        if chance := chance_of(valuations, end.started_by):
            self._attacks.append(chance)
        return chance

    def chances(self) -> list[Chance]:
        return ranked(self._attacks, self.scoring)

    def spans(self) -> list[Span]:
        return axis(self.coverage.minutes(), ("first_half", "second_half"))

    def time_text(self, message: Valuation | Event) -> str:
        return clock_text(message.period, self.clock.seconds(message))

    def player_name(self, side: Side, player: str | None) -> str | None:
        """Or a shirt number. A bare id is given only where there is nothing better for anyone."""
        for line_up in (self.line_ups[one] for one in sorted(SIDES, key=lambda one: one != side)):
            if player in line_up.names or player in line_up.numbers:
                return line_up.names.get(player or "") or f"No. {line_up.numbers[player or '']}"
        return None if self.line_ups[side].names or self.line_ups[side].numbers else player

    @property
    def day(self) -> date | None:
        return day_of(self._days)

    @property
    def title(self) -> str:
        return " v ".join(map(self.line_ups.team_name, SIDES))


class Digests[D: Digest]:
    """Give it every chunk of a file with its results, the engine's `finish()` included."""

    def __init__(
        self, new: Callable[[Valuation, VideoClock], D], video_offsets: Mapping[Period, float]
    ) -> None:
        self.matches: dict[tuple[str, str | None], D] = {}
        self.video, self._new = VideoClock(video_offsets), new

    def add(self, chunk: Chunk, results: Results) -> None:
        self.video.see(results.valuations)
        valuations = results.topics[VALUATIONS.name]
        for valuation, position in zip(valuations.messages, valuations.positions, strict=True):
            digest = self.matches.get((valuation.match, valuation.run)) or self._admit(valuation)
            digest.add_valuation(valuation, chunk.lines[position])
        for key in {(one.match, one.run) for one in (*results.events, *results.phases, *results.readings)}:
            self.matches[key].add_others(results, key)

    def _admit(self, first: Valuation) -> D:
        if len(self.matches) >= MAX_MATCHES:
            raise PitchpulseError(
                f"the file has more than {MAX_MATCHES} matches, which is the limit: split it"
            )
        digest = self.matches[first.match, first.run] = self._new(first, self.video)
        return digest

    def one(self, match: str | None, option: str) -> D:
        """The match of this id, or with None the only one."""
        found = [
            digest for (own, run), digest in self.matches.items() if match in (None, own, f"{own}/{run}")
        ]
        if len(found) != 1:
            ids = ", ".join(f"{own}/{run}" if run else own for own, run in [*self.matches][:10])
            found = [digest for (own, run), digest in self.matches.items() if (own, run) == (match, None)]
            if not found:
                raise PitchpulseError(f"choose one match with {option}: there are {ids}")
        return found[0]
