"""What the feed holds of one match: its runs, and for each the last minute of play.

Times called `arrived` are epoch seconds at which the frame behind a message reached Kafka.
"""

from array import array
from bisect import bisect_right
from collections import OrderedDict, deque
from itertools import count
from operator import attrgetter, itemgetter
from typing import Literal, NamedTuple

from ...analysis.momentum import MatchClock
from ...schema.frames import SIDES, Frame, Side
from ...schema.lineups import LineUps
from ...schema.outcomes import headline
from ...schema.outputs import Valuation
from ...schema.pitch import MARGIN_M
from . import clips
from .health import Health
from .history import SECOND_SHOWING_AFTER_S, History
from .moments import Dot, HeldFrame, PathPoint, Positions
from .settings import MAX_DELAY_S
from .story import Story

MAX_MOMENTS = 4096
MAX_WAITING_FRAMES = 1024
MAX_RUNS = 3
MAX_READINGS = 2048
READING_LASTS_S = 1.2
MAX_RETIRED_RUNS = 256
PATH_STEP_S = 0.4
PATH_POINTS = 50
ABANDONED_AFTER_S = 60.0
SPLIT_S = 3.0
NOWHERE = float("nan")

_numbers = count()


class Stop(NamedTuple):
    arrived: float
    state: Literal["break", "ended"]


class RunState:
    def __init__(self, run_id: str | None, arrived: float) -> None:
        self.id = run_id
        self.number = next(_numbers)
        self.began = self.heard = arrived
        self.line_ups = LineUps()
        self.recalled = LineUps()
        """From frames that were sent before the feed started, while those are being read."""
        self.stop: Stop | None = None
        self.moments: deque[HeldFrame] = deque(maxlen=MAX_MOMENTS)
        self.history = History()
        self.latencies_s: deque[float] = deque(maxlen=250)
        self.split_until = 0.0
        self.story, self.clips = Story(), clips.Clips()
        self.readings: deque[tuple[float, int, bytes]] = deque(maxlen=MAX_READINGS)
        self._partitions: dict[int | None, float] = {}
        self._partition: int | None = None
        self._clock = MatchClock()
        self._seq = 0
        self._phase: int | None = None
        self._path: tuple[PathPoint, ...] = ()
        self._ids: tuple[str | int | None, ...] = ()
        self._waiting: OrderedDict[int, Positions] = OrderedDict()

    def add_frame(self, frame: Frame, arrived: float) -> None:
        self.line_ups.learn(frame)
        home, away = frame.teams.home, frame.teams.away
        ids, xy = [], []
        for player in (*home.players, *away.players):
            ids.append(player.id)
            xy += (NOWHERE, NOWHERE) if player.x is None or player.y is None else (player.x, player.y)
        if (listed := tuple(ids)) != self._ids:
            self._ids = listed
        positions = Positions(arrived, self._ids, len(home.players), array("f", xy), frame.ends_swapped)
        self._waiting.setdefault(frame.frame_id, positions)
        if len(self._waiting) > MAX_WAITING_FRAMES:
            self._waiting.popitem(last=False)

    def note_partition(self, partition: int | None, arrived: float) -> None:
        """Frames that go back and forth between partitions are valued in two halves, each without the other.

        The workers find that too, but only after some seconds.
        """
        if partition != self._partition and arrived - self._partitions.get(partition, 0.0) < SPLIT_S:
            self.split_until = arrived + SPLIT_S
        self._partition, self._partitions[partition] = partition, arrived

    def add_valuation(self, valuation: Valuation, raw: bytes, arrived: float) -> bool:
        """False for a repeat."""
        if self.moments:
            last = self.moments[-1]
            if valuation.seq > self._seq:
                arrived = max(arrived, last.arrived)
            elif arrived > last.arrived + SECOND_SHOWING_AFTER_S:
                self.moments.clear()
                self.clips = clips.Clips()
                self._phase = None
            else:
                return False
        self._seq = valuation.seq
        self.moments.append(
            HeldFrame(
                arrived,
                raw,
                *self._clock.read(valuation),
                self._join(valuation, arrived),
                self._extend_path(valuation),
                *(valuation.seq, valuation.frame_id, valuation.period_s, valuation.phase, valuation.team),
            )
        )
        while len(self.moments) > 1 and self.moments[1].arrived < arrived - MAX_DELAY_S:
            self.moments.popleft()
        return True

    def add_reading(self, seq: int, raw: bytes, arrived: float, keep_s: float) -> None:
        if self.readings and seq <= self.readings[-1][1]:
            if arrived <= self.readings[-1][0] + SECOND_SHOWING_AFTER_S:
                return
            self.readings.clear()
        self.readings.append((arrived, seq, raw))
        while self.readings[0][0] < arrived - keep_s:
            self.readings.popleft()

    def reading_for(self, moment: HeldFrame) -> bytes | None:
        """The newest that is no later than the moment, and not much earlier."""
        index = bisect_right(self.readings, moment.seq, key=itemgetter(1))
        arrived, _, raw = self.readings[index - 1] if index else (0.0, 0, None)
        return raw if moment.arrived - arrived < READING_LASTS_S else None

    def cut_clips(self, now: float) -> None:
        def cut(wish: clips.Wish) -> clips.Clip | None:
            readings = {seq: raw for _, seq, raw in self.readings}
            return clips.cut(wish, [*self.moments], readings, self.dots, self.line_ups)

        self.clips.cut_those_due(now, cut)

    def keep_only_the_last_frame(self) -> None:
        """Once no delay reaches back to the others, they only take up memory."""
        self._waiting.clear()
        self.readings.clear()
        while len(self.moments) > 1:
            self.moments.popleft()

    def moment_at(self, until: float) -> HeldFrame | None:
        if self.moments and self.moments[-1].arrived <= until:
            return self.moments[-1]
        index = bisect_right(self.moments, until, key=attrgetter("arrived"))
        return self.moments[index - 1] if index else None

    def dots(self, moment: HeldFrame) -> list[Dot]:
        """Without the unused slots that the engine leaves out too."""
        if (positions := moment.positions) is None:
            return []
        reach_x, reach_y = (size_m / 2 + MARGIN_M for size_m in self.line_ups.pitch_m)
        by_spot: dict[tuple[Side, float, float], Dot | None] = {}
        for index, player_id in enumerate(positions.ids):
            x, y = positions.xy[2 * index], positions.xy[2 * index + 1]
            if abs(x) <= reach_x and abs(y) <= reach_y:
                side, name = (
                    SIDES[index >= positions.home_count],
                    f"?{index}" if player_id is None else str(player_id),
                )
                dot = Dot(side, name, self.line_ups[side].numbers.get(name), round(x, 2), round(y, 2))
                by_spot[side, x, y] = None if (side, x, y) in by_spot else dot
        return [*filter(None, by_spot.values())]

    def is_over(self, now: float) -> bool:
        if self.stop and self.stop.arrived >= self.heard:
            return self.stop.state == "ended" and now > self.stop.arrived
        return now - self.heard > ABANDONED_AFTER_S

    def _join(self, valuation: Valuation, arrived: float) -> Positions | None:
        if valuation.frame_id in self._waiting:
            while True:
                frame_id, positions = self._waiting.popitem(last=False)
                if frame_id == valuation.frame_id:
                    return positions
        # The topics are fetched apart, so a valuation can overtake its frame. The frame before will do.
        before = self.moments[-1].positions if self.moments else None
        if self._waiting and (newest := next(reversed(self._waiting.values()))).arrived <= arrived:
            before = newest
        return before if before and arrived - before.arrived < 0.5 else None

    def _extend_path(self, valuation: Valuation) -> tuple[PathPoint, ...]:
        value = headline(valuation)
        if valuation.phase is None or valuation.ball is None or value is None:
            return ()
        if valuation.phase != self._phase:
            self._phase, self._path = valuation.phase, ()
        elapsed_s = valuation.phase_s or 0.0
        if not self._path or round(elapsed_s - self._path[-1][0], 3) >= PATH_STEP_S:
            x, y = valuation.ball
            point = (elapsed_s, round(x, 1), round(y, 1), round(value, 3))
            self._path = (*self._path[1 - PATH_POINTS :], point)
        return self._path


class MatchState:
    """Airs the run that began last. An older one comes back only if it outlives that one."""

    def __init__(self, match_id: str) -> None:
        self.id = match_id
        self.runs: dict[str | None, RunState] = {}
        self.on_air: RunState | None = None
        self.heard = 0.0
        self.health = Health()
        self._retired: OrderedDict[str | None, float] = OrderedDict()

    def run(self, run_id: str | None, arrived: float) -> RunState:
        run = self.runs.get(run_id)
        if run is None:
            if len(self.runs) >= MAX_RUNS:
                self._retire()
            run = self.runs[run_id] = RunState(run_id, arrived)
            run.began = self._retired.pop(run_id, arrived)
        if arrived < run.began:
            run.began = arrived
        if arrived > self.heard:
            self.heard = arrived
        return run

    def valued(self, run: RunState, arrived: float) -> None:
        """Only valuations move a run on air: frames that the worker rejects must not take a match off it."""
        run.heard = max(run.heard, arrived)
        self.health.valued(arrived)
        current = self.on_air
        if run is current:
            return
        if (
            current is None
            or (run.began, run.number) > (current.began, current.number)
            or current.is_over(arrived)
        ):
            self.on_air = run

    def has_ended(self) -> bool:
        run = self.on_air
        return bool(run and run.stop and run.stop.state == "ended" and run.stop.arrived >= self.heard)

    def _retire(self) -> None:
        spare = (run for run in self.runs.values() if run is not self.on_air)
        run = min(spare, key=lambda run: (bool(run.moments), run.heard))
        self._retired[run.id] = self.runs.pop(run.id).began
        if len(self._retired) > MAX_RETIRED_RUNS:
            self._retired.popitem(last=False)
