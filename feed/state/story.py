"""A match's events, and what they add up to as far as an output has got: the score, shots and totals."""

from bisect import bisect_left, bisect_right, insort
from collections.abc import Callable
from operator import itemgetter

import msgspec
from msgspec import Struct

from ...analysis.scoring import Scoring
from ...analysis.totals import MatchTotals
from ...schema.events import Attempt, Event, Goal, NewScore, Score
from ...schema.frames import PERIODS, SIDES, Period, Side
from ...schema.readings import READINGS_HZ
from .history import SECOND_SHOWING_AFTER_S
from .settings import Verdicts

MAX_EVENTS = 8192
CATCH_UP_S = 120.0
"""A goal that so soon brings the engine's score level with one that the operator set is the same goal."""

decode_event = msgspec.json.Decoder(Event).decode
_Entry = tuple[float, int, bytes]


class Story:
    """Events may repeat, and old ones may come after new ones while the history is being rebuilt."""

    def __init__(self) -> None:
        self.entries: list[_Entry] = []
        self.edition = 0
        """Rises whenever an entry goes anywhere but at the end."""
        self._arrivals: dict[int, float] = {}

    def add(self, seq: int, raw: bytes, arrived: float) -> bool:
        if abs(arrived - self._arrivals.get(seq, float("inf"))) < SECOND_SHOWING_AFTER_S:
            return False
        self._arrivals[seq], entry = arrived, (arrived, seq, raw)
        self.edition += bool(self.entries) and entry < self.entries[-1]
        insort(self.entries, entry)
        if len(self.entries) > MAX_EVENTS:
            del self.entries[: MAX_EVENTS // 4]
            self._arrivals, self.edition = {seq: at for at, seq, _ in self.entries}, self.edition + 1
        return True


class Scored(Struct):
    """A goal, or a ball in the net."""

    id: int
    arrived: float
    event: Goal
    counts: bool = False


class Struck(Struct):
    id: int
    arrived: float
    event: Attempt


class Told:
    """Reads on through a story as its output moves on, and starts again only if it must."""

    def __init__(self) -> None:
        self._start(())

    def _start(self, key: tuple[object, ...]) -> None:
        self._key, self._count = key, 0
        self._verdicts: tuple[Verdicts, bool] | None = None
        self._ids: dict[int, int] = {}
        self._scores: list[tuple[float, Score]] = []
        self.scoring, self.totals = Scoring(), MatchTotals(READINGS_HZ)
        self.goals: dict[int, Scored] = {}
        self.last_shot: Struck | None = None
        self.score: Score = (0, 0)

    def read(self, story: Story, began: float, until: float, verdicts: Verdicts) -> Told:
        entries, when = story.entries, itemgetter(0)
        first, end = bisect_left(entries, began, key=when), bisect_right(entries, until, key=when)
        if (key := (story, story.edition, first)) != self._key or end < first + self._count:
            self._start(key)
        for arrived, _, raw in (new := entries[first + self._count : end]):
            self._add(decode_event(raw), arrived)
        self._count += len(new)
        due = verdicts, verdicts.score_at <= until
        if new or due != self._verdicts:
            self._verdicts = due
            self._keep_score(*due)
        return self

    def marks(self, clock_of: Callable[[Event], float]) -> list[tuple[Side, Period, float, float]]:
        """Each shot's team, period, clock and xG, in order of time."""
        shots = [one for one in self.scoring.shots if one.team and one.xg is not None]
        shots.sort(key=lambda one: (PERIODS.index(one.period), one.period_s or 0.0))
        return [(one.team or "home", one.period, clock_of(one), one.xg or 0.0) for one in shots]

    def _add(self, event: Event, arrived: float) -> None:
        self.scoring.add(event)
        self.totals.add_event(event)
        if isinstance(event, NewScore):
            self._scores.append((arrived, event.score))
        elif isinstance(event, Attempt | Goal) and event.team:
            own = self._ids[event.seq] = self._ids.get(
                event.seq if event.replaces is None else event.replaces, event.seq
            )
            if isinstance(event, Goal):
                self.goals.setdefault(own, Scored(own, arrived, event)).event = event
            elif own == event.seq:
                self.last_shot = Struck(own, arrived, event)

    def _keep_score(self, verdicts: Verdicts, is_due: bool) -> None:
        """From the last score that was stated, by an official or the operator, and the goals since."""
        own = [(verdicts.score_at, verdicts.score)] if verdicts.score and is_due else []
        stated_at, stated = max([(0.0, (0, 0)), *self._scores, *own], key=itemgetter(0))
        score = [*stated]
        for goal in self.goals.values():
            goal.counts, side = (
                verdicts.goals.get(goal.id, goal.event.confirmed),
                SIDES.index(goal.event.team or "home"),
            )
            is_level = goal.event.confirmed and goal.event.score[side] == score[side]
            catches_up = (stated_at, stated) in own and is_level and goal.arrived < stated_at + CATCH_UP_S
            if goal.counts and goal.arrived > stated_at and not catches_up:
                score[side] += 1
        self.score = score[0], score[1]
